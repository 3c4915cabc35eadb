//! Transforms, matrices, boxes and verdicts, as structures of arrays.
//!
//! Entities are kept by their depth in the hierarchy, a [`Level`] for each. A level reads only the one above it, so
//! its slots need no order among themselves: they can be done in any order, or in parallel, or skipped.
//! One pass over memory makes matrices, boxes and verdicts. World boxes are not kept: they are cheaper to work out
//! again than to write.

mod batch;
mod group;
mod inherit;
mod kernel;
mod level;
mod local;
mod parts;
mod prefetch;
mod stretch;
mod update;

use glam::Affine3A;
use smallvec::SmallVec;

pub(super) use self::group::Shape;
pub(crate) use self::kernel::Scratch;
use self::level::{Level, Occupant};
pub(super) use self::update::{Judge, Rules};
use crate::bounds::{Aabb, Matrix};
use crate::protocol::{Entity, Transform};

/// Empty levels down to this depth keep their memory, since scenes spawn into them again and again.
const LEVELS_KEPT: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Place {
    pub depth: u16,
    pub slot: u16,
}

#[derive(Debug, Default)]
pub(super) struct Store {
    levels: Vec<Level>,
    /// The depths that have changed slots, in any order.
    changed_levels: SmallVec<[u16; 8]>,
    /// The depths that have lost a slot since they were last compacted.
    thinned_levels: Vec<u16>,
}

impl Store {
    /// Adds an entity at the origin, with no parts and no verdict.
    pub fn insert(&mut self, depth: u16, entity: Entity) -> Place {
        self.put(depth, &Occupant::new(entity))
    }

    pub fn remove(&mut self, place: Place) {
        let level = &mut self.levels[usize::from(place.depth)];
        if !std::mem::replace(&mut level.thinned, true) {
            self.thinned_levels.push(place.depth);
        }
        level.vacate(place.slot);
    }

    /// Hangs an entity under `parent`, or under the root, and returns where it then is.
    pub fn hang(&mut self, mut place: Place, parent: Option<Place>) -> Place {
        let depth = parent.map_or(0, |parent| parent.depth + 1);
        if depth != place.depth {
            let occupant = self.level(place).occupant(place.slot);
            self.remove(place);
            place = self.put(depth, &occupant);
        }
        self.changing(place).set_parent(place.slot, parent.map_or(0, |parent| parent.slot));
        place
    }

    /// Closes the gaps in a level that is mostly empty. The entities that moved are left for the caller to rehang.
    pub fn compact(&mut self, mut moved: impl FnMut(Entity, Place)) {
        while let Some(depth) = self.thinned_levels.pop() {
            for occupant in self.levels[usize::from(depth)].evict_stragglers() {
                moved(occupant.entity, self.put(depth, &occupant));
            }
        }
        while self.levels.len() > LEVELS_KEPT && self.levels.last().is_some_and(Level::is_empty) {
            self.levels.pop();
        }
    }

    #[inline]
    pub fn set_local(&mut self, place: Place, transform: &Transform) {
        self.changing(place).locals[usize::from(place.slot)] = transform.floats();
    }

    /// Gives the Transform as `change` left it.
    #[inline]
    pub fn change_local(&mut self, place: Place, parent: Entity, change: impl FnOnce(&mut Transform)) -> Transform {
        let local = &mut self.changing(place).locals[usize::from(place.slot)];
        let mut transform = Transform::from_floats(*local, parent);
        change(&mut transform);
        *local = transform.floats();
        transform
    }

    /// An entity that is not `judged` keeps its verdict as it is.
    pub fn set_shape(&mut self, place: Place, shape: Shape, judged: bool) {
        self.changing(place).set_shape(place.slot, shape, judged);
    }

    /// Sets the verdict, and says whether that changed it.
    pub fn set_outside(&mut self, place: Place, outside: bool) -> bool {
        self.levels[usize::from(place.depth)].group_mut(place.slot).set_outside(place.slot, outside)
    }

    #[inline]
    pub fn local(&self, place: Place, parent: Entity) -> Transform {
        Transform::from_floats(self.level(place).locals[usize::from(place.slot)], parent)
    }

    #[inline]
    pub fn matrix(&self, place: Place) -> &Matrix {
        &self.level(place).matrices[usize::from(place.slot)]
    }

    #[inline]
    pub fn affine(&self, place: Place) -> Affine3A {
        (*self.matrix(place)).into()
    }

    /// A box around the entity's parts, which for a model may be loose.
    #[inline]
    pub fn world_box(&self, place: Place) -> Aabb {
        self.level(place).world_box(place.slot)
    }

    /// `None` until the entity has been judged, and while it is not to be.
    #[inline]
    pub fn is_outside(&self, place: Place) -> Option<bool> {
        self.level(place).group(place.slot).is_outside(place.slot)
    }

    /// About how many entities the next update will do, leaving out their descendants.
    pub fn changes(&self) -> usize {
        self.changed_levels.iter().filter_map(|&depth| self.levels.get(usize::from(depth))).map(Level::changes).sum()
    }

    #[inline]
    fn level(&self, place: Place) -> &Level {
        &self.levels[usize::from(place.depth)]
    }

    #[inline(always)]
    fn changing(&mut self, place: Place) -> &mut Level {
        let level = &mut self.levels[usize::from(place.depth)];
        if !level.has_changes() {
            note(&mut self.changed_levels, place.depth);
        }
        level.mark(place.slot);
        level
    }

    fn put(&mut self, depth: u16, occupant: &Occupant) -> Place {
        if self.levels.len() <= usize::from(depth) {
            self.levels.resize_with(usize::from(depth) + 1, Level::default);
        }
        let place = Place { depth, slot: self.levels[usize::from(depth)].insert(occupant) };
        self.changing(place);
        place
    }
}

/// Out of line, so that what calls it for every change stays small.
#[cold]
fn note(depths: &mut SmallVec<[u16; 8]>, depth: u16) {
    depths.push(depth);
}
