use super::group::{CUBE, GROUP, Group, Shape, bit, set_flag};
use super::local::Local;
use crate::bounds::{Aabb, Matrix};
use crate::protocol::{Entity, Transform};
use crate::simd::LANES;

/// The slots under one bit of [`Level::changed_spans`]. A level has at most 64 times as many.
pub(super) const SPAN: usize = 1024;

/// The least corner and the greatest.
pub(super) type StoredBox = [f32; 6];

/// The entities at one depth, a column for each thing known of them. Slots stay put as others come and go, since
/// children point at them.
#[derive(Debug, Default)]
pub(super) struct Level {
    pub groups: Vec<Group>,
    pub locals: Vec<Local>,
    pub matrices: Vec<Matrix>,
    /// Local boxes. It is empty until a slot stores one.
    pub boxes: Vec<StoredBox>,
    pub entities: Vec<Entity>,
    /// Where changed slots may be, so that a few changes do not cost a walk over every group.
    pub changed_spans: u64,
    pub changed_count: u32,
    pub thinned: bool,
    free: Vec<u16>,
}

/// All that an entity takes with it to another slot.
#[derive(Clone, Copy)]
pub(super) struct Occupant {
    pub entity: Entity,
    local: Local,
    shape: Shape,
    judged: bool,
    outside: bool,
}

impl Occupant {
    pub fn new(entity: Entity) -> Self {
        Self { entity, local: Transform::IDENTITY.floats(), shape: Shape::Point, judged: false, outside: false }
    }
}

/// `Vec` starts with room for four and then doubles. That would quadruple a deep chain, with its one entity to a
/// level, and leave a large level up to half empty.
fn push<T>(column: &mut Vec<T>, value: T) {
    if column.len() == column.capacity() {
        column.reserve_exact(if column.len() < SPAN { column.len().max(1) } else { column.len() / 4 });
    }
    column.push(value);
}

impl Level {
    /// Slots ever used, the free ones among them.
    #[inline]
    pub fn slots(&self) -> usize {
        self.locals.len()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.slots() - self.free.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn has_changes(&self) -> bool {
        self.changed_spans != 0
    }

    #[inline]
    pub fn changes(&self) -> usize {
        self.changed_count as usize
    }

    #[inline]
    pub fn mark(&mut self, slot: u16) {
        let group = &mut self.groups[usize::from(slot) / GROUP];
        self.changed_count += u32::from(group.changed & bit(slot) == 0);
        group.changed |= bit(slot);
        self.changed_spans |= 1 << (usize::from(slot) / SPAN);
    }

    pub fn insert(&mut self, occupant: &Occupant) -> u16 {
        let slot = self.free.pop().unwrap_or_else(|| self.add_slot());
        self.locals[usize::from(slot)] = occupant.local;
        self.entities[usize::from(slot)] = occupant.entity;
        // Until the next update, a reader must not see the last occupant's.
        self.matrices[usize::from(slot)] = Matrix::IDENTITY;
        self.set_shape(slot, occupant.shape, occupant.judged);
        let group = self.group_mut(slot);
        group.set_outside(slot, occupant.outside);
        group.live |= bit(slot);
        slot
    }

    pub fn occupant(&self, slot: u16) -> Occupant {
        let group = self.group(slot);
        Occupant {
            entity: self.entities[usize::from(slot)],
            local: self.locals[usize::from(slot)],
            shape: self.shape(slot),
            judged: group.judged & bit(slot) != 0,
            outside: group.outside & bit(slot) != 0,
        }
    }

    pub fn vacate(&mut self, slot: u16) {
        self.set_parent(slot, 0);
        let group = &mut self.groups[usize::from(slot) / GROUP];
        self.changed_count -= u32::from(group.changed & bit(slot) != 0);
        group.set_shape(slot, Shape::Cube, false);
        for flags in [&mut group.live, &mut group.changed, &mut group.outside] {
            set_flag(flags, slot, false);
        }
        self.free.push(slot);
    }

    /// If three slots in four are free, gives back the memory beyond what the rest need, and returns those who were in it.
    pub fn evict_stragglers(&mut self) -> Vec<Occupant> {
        self.thinned = false;
        let keep = self.len().next_multiple_of(LANES).max(LANES);
        if self.slots() < 4 * keep {
            return Vec::new();
        }
        let mut evicted = Vec::new();
        for slot in (keep..self.slots()).map(|slot| slot as u16) {
            if self.group(slot).live & bit(slot) != 0 {
                evicted.push(self.occupant(slot));
                self.vacate(slot);
            }
        }
        self.free.retain(|&slot| usize::from(slot) < keep);
        self.free.shrink_to_fit();
        shrink(&mut self.groups, keep.div_ceil(GROUP));
        shrink(&mut self.locals, keep);
        shrink(&mut self.matrices, keep);
        shrink(&mut self.boxes, keep);
        shrink(&mut self.entities, keep);
        self.changed_spans &= self.all_spans();
        evicted
    }

    #[inline]
    pub fn all_spans(&self) -> u64 {
        ((1u128 << self.slots().div_ceil(SPAN)) - 1) as u64
    }

    #[inline]
    pub fn group(&self, slot: u16) -> &Group {
        &self.groups[usize::from(slot) / GROUP]
    }

    #[inline]
    pub fn group_mut(&mut self, slot: u16) -> &mut Group {
        &mut self.groups[usize::from(slot) / GROUP]
    }

    pub fn set_parent(&mut self, slot: u16, parent: u16) {
        self.group_mut(slot).parents[usize::from(slot) % GROUP] = parent;
    }

    pub fn set_shape(&mut self, slot: u16, shape: Shape, judged: bool) {
        self.group_mut(slot).set_shape(slot, shape, judged);
        if let Shape::Box(Aabb { min, max }) | Shape::Hull(Aabb { min, max }) = shape {
            self.boxes.resize(self.locals.len(), StoredBox::default());
            self.boxes[usize::from(slot)] = [min.x, min.y, min.z, max.x, max.y, max.z];
        }
    }

    /// The box that the last update tested, unless the shape has changed since.
    #[inline]
    pub fn world_box(&self, slot: u16) -> Aabb {
        let matrix = &self.matrices[usize::from(slot)];
        match self.shape(slot) {
            Shape::Point => Aabb::new(matrix.translation(), matrix.translation()),
            Shape::Cube => matrix.transform_aabb(&CUBE),
            Shape::Box(local) | Shape::Hull(local) => matrix.transform_aabb(&local),
        }
    }

    #[inline]
    fn shape(&self, slot: u16) -> Shape {
        self.group(slot).shape(slot, || {
            let [a, b, c, d, e, f] = self.boxes[usize::from(slot)];
            Aabb::new([a, b, c], [d, e, f])
        })
    }

    fn add_slot(&mut self) -> u16 {
        if self.slots().is_multiple_of(GROUP) {
            push(&mut self.groups, Group::EMPTY);
        }
        push(&mut self.locals, Transform::IDENTITY.floats());
        push(&mut self.matrices, Matrix::IDENTITY);
        push(&mut self.entities, Entity::ROOT);
        if !self.boxes.is_empty() {
            self.boxes.push(StoredBox::default());
        }
        (self.slots() - 1) as u16
    }
}

fn shrink<T>(column: &mut Vec<T>, length: usize) {
    column.truncate(length);
    column.shrink_to_fit();
}
