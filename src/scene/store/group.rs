use glam::Vec3;

use crate::bounds::Aabb;

pub(super) const GROUP: usize = 64;
pub(super) const CUBE: Aabb = Aabb { min: Vec3::splat(-0.5), max: Vec3::splat(0.5) };

/// What an entity is judged by, in its own space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::scene) enum Shape {
    /// It has no parts.
    Point,
    /// The metre cube, which most primitives share. It is not stored.
    Cube,
    Box(Aabb),
    /// A box around several parts. If it fits they all do, and if not they are tested one by one.
    Hull(Aabb),
}

/// The flags and links of 64 slots. Each flag is a bit for each slot, so one instruction serves them all.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(super) struct Group {
    pub changed: u64,
    pub live: u64,
    pub judged: u64,
    /// Not yet through an update.
    pub fresh: u64,
    /// Boxes and hulls.
    pub has_stored_box: u64,
    /// Points and hulls. The four shapes take two flags, so that all the flags fit one cache line.
    inexact: u64,
    pub outside: u64,
    /// The changed slots that failed this update's test.
    pub failed: u64,
    /// Slots of the level above. An empty slot has 0, so that it is safe to compute.
    pub parents: [u16; GROUP],
}

#[inline]
pub(super) fn bit(slot: u16) -> u64 {
    1 << (usize::from(slot) % GROUP)
}

#[inline]
pub(super) fn set_flag(flags: &mut u64, slot: u16, value: bool) {
    *flags = *flags & !bit(slot) | if value { bit(slot) } else { 0 };
}

impl Group {
    pub const EMPTY: Self = Self {
        changed: 0,
        live: 0,
        judged: 0,
        fresh: 0,
        has_stored_box: 0,
        inexact: 0,
        outside: 0,
        failed: 0,
        parents: [0; GROUP],
    };

    #[inline(always)]
    pub fn points(&self) -> u64 {
        self.inexact & !self.has_stored_box
    }

    #[inline(always)]
    pub fn hulls(&self) -> u64 {
        self.inexact & self.has_stored_box
    }

    pub fn set_shape(&mut self, slot: u16, shape: Shape, judged: bool) {
        // Its old verdict, if it has one, is from before the pause.
        self.fresh |= bit(slot) & !self.judged;
        set_flag(&mut self.judged, slot, judged);
        set_flag(&mut self.has_stored_box, slot, matches!(shape, Shape::Box(_) | Shape::Hull(_)));
        set_flag(&mut self.inexact, slot, matches!(shape, Shape::Point | Shape::Hull(_)));
    }

    #[inline]
    pub fn shape(&self, slot: u16, stored_box: impl FnOnce() -> Aabb) -> Shape {
        match (self.has_stored_box & bit(slot) != 0, self.inexact & bit(slot) != 0) {
            (false, true) => Shape::Point,
            (false, false) => Shape::Cube,
            (true, false) => Shape::Box(stored_box()),
            (true, true) => Shape::Hull(stored_box()),
        }
    }

    #[inline]
    pub fn is_outside(&self, slot: u16) -> Option<bool> {
        (self.judged & !self.fresh & bit(slot) != 0).then_some(self.outside & bit(slot) != 0)
    }

    pub fn set_outside(&mut self, slot: u16, outside: bool) -> bool {
        let before = self.outside;
        set_flag(&mut self.outside, slot, outside);
        self.outside != before
    }
}
