use super::group::{GROUP, Group, Shape, bit, set_flag};
use super::local::LocalBlock;
use crate::bounds::{Aabb, BoxBlock, Matrix, MatrixBlock};
use crate::protocol::{Entity, Transform};
use crate::simd::LANES;

/// The slots under one bit of [`Level::changed_spans`]. A level has at most 64 times as many.
pub(super) const SPAN: usize = 1024;

/// The entities at one depth. Slots stay put as others come and go, since children point at them.
#[derive(Debug, Default)]
pub(super) struct Level {
    pub groups: Vec<Group>,
    pub locals: Vec<LocalBlock>,
    /// Local boxes. It ends after the last block that has stored one.
    pub shapes: Vec<BoxBlock>,
    pub matrices: Vec<MatrixBlock>,
    pub boxes: Vec<BoxBlock>,
    /// Where changed slots may be, so that a few changes do not cost a walk over every group.
    pub changed_spans: u64,
    pub changed_count: usize,
    pub thinned: bool,
    /// Slots ever used, the free ones among them.
    slots: usize,
    free: Vec<u16>,
}

/// All that an entity takes with it to another slot.
#[derive(Clone, Copy)]
pub(super) struct Occupant {
    pub entity: Entity,
    local: [f32; 10],
    shape: Shape,
    judged: bool,
    outside: bool,
}

impl Occupant {
    pub fn new(entity: Entity) -> Self {
        Self { entity, local: Transform::IDENTITY.floats(), shape: Shape::Point, judged: false, outside: false }
    }
}

#[inline]
fn block_and_lane(slot: u16) -> (usize, usize) {
    (usize::from(slot) / LANES, usize::from(slot) % LANES)
}

/// `Vec` starts with room for four, which would quadruple a deep chain, with its one entity to a level.
fn push<T>(column: &mut Vec<T>, value: T) {
    if column.capacity() < 2 {
        column.reserve_exact(1);
    }
    column.push(value);
}

impl Level {
    pub fn len(&self) -> usize {
        self.slots - self.free.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn has_changes(&self) -> bool {
        self.changed_spans != 0
    }

    pub fn changes(&self) -> usize {
        self.changed_count
    }

    #[inline]
    pub fn mark(&mut self, slot: u16) {
        let group = &mut self.groups[usize::from(slot) / GROUP];
        self.changed_count += usize::from(group.changed & bit(slot) == 0);
        group.changed |= bit(slot);
        self.changed_spans |= 1 << (usize::from(slot) / SPAN);
    }

    pub fn insert(&mut self, occupant: &Occupant) -> u16 {
        let slot = self.free.pop().unwrap_or_else(|| self.add_slot());
        self.write(slot, occupant);
        // Until the next update, a reader must not see the last occupant's.
        let (block, lane) = block_and_lane(slot);
        self.matrices[block].0[lane] = Matrix::IDENTITY;
        self.boxes[block].set(lane, &Aabb::default());
        self.group_mut(slot).live |= bit(slot);
        slot
    }

    pub fn take(&mut self, slot: u16) -> Occupant {
        let (group, (block, lane)) = (self.group(slot), block_and_lane(slot));
        let occupant = Occupant {
            entity: group.entities[usize::from(slot) % GROUP],
            local: self.local(slot),
            shape: group.shape(slot, || self.shapes[block].get(lane)),
            judged: group.judged & bit(slot) != 0,
            outside: group.outside & bit(slot) != 0,
        };
        self.changed_count -= usize::from(group.changed & bit(slot) != 0);
        self.write(slot, &Occupant::new(Entity::ROOT));
        let group = self.group_mut(slot);
        set_flag(&mut group.live, slot, false);
        set_flag(&mut group.changed, slot, false);
        self.free.push(slot);
        occupant
    }

    /// If three slots in four are free, gives back the memory beyond what the rest need, and returns those who were in it.
    pub fn evict_stragglers(&mut self) -> Vec<Occupant> {
        self.thinned = false;
        let keep = self.len().next_multiple_of(LANES).max(LANES);
        if self.slots < 4 * keep {
            return Vec::new();
        }
        let mut evicted = Vec::new();
        for slot in (keep..self.slots).map(|slot| slot as u16) {
            if self.group(slot).live & bit(slot) != 0 {
                evicted.push(self.take(slot));
            }
        }
        self.slots = keep;
        self.free.retain(|&slot| usize::from(slot) < keep);
        self.free.shrink_to_fit();
        shrink(&mut self.groups, keep.div_ceil(GROUP));
        shrink(&mut self.locals, keep / LANES);
        shrink(&mut self.shapes, keep / LANES);
        shrink(&mut self.matrices, keep / LANES);
        shrink(&mut self.boxes, keep / LANES);
        self.changed_spans &= self.all_spans();
        evicted
    }

    pub fn all_spans(&self) -> u64 {
        ((1u128 << self.slots.div_ceil(SPAN)) - 1) as u64
    }

    pub fn group(&self, slot: u16) -> &Group {
        &self.groups[usize::from(slot) / GROUP]
    }

    pub fn group_mut(&mut self, slot: u16) -> &mut Group {
        &mut self.groups[usize::from(slot) / GROUP]
    }

    pub fn set_parent(&mut self, slot: u16, parent: u16) {
        self.group_mut(slot).parents[usize::from(slot) % GROUP] = parent;
    }

    #[inline]
    pub fn local(&self, slot: u16) -> [f32; 10] {
        let (block, lane) = block_and_lane(slot);
        self.locals[block].get(lane)
    }

    #[inline]
    pub fn set_local(&mut self, slot: u16, floats: &[f32; 10]) {
        let (block, lane) = block_and_lane(slot);
        self.locals[block].set(lane, floats);
    }

    pub fn set_shape(&mut self, slot: u16, shape: Shape, judged: bool) {
        self.group_mut(slot).set_shape(slot, shape, judged);
        if let Shape::Box(aabb) | Shape::Hull(aabb) = shape {
            let (block, lane) = block_and_lane(slot);
            while self.shapes.len() <= block {
                push(&mut self.shapes, BoxBlock::default());
            }
            self.shapes[block].set(lane, &aabb);
        }
    }

    pub fn matrix(&self, slot: u16) -> &Matrix {
        let (block, lane) = block_and_lane(slot);
        &self.matrices[block].0[lane]
    }

    pub fn world_box(&self, slot: u16) -> Aabb {
        let (block, lane) = block_and_lane(slot);
        self.boxes[block].get(lane)
    }

    fn add_slot(&mut self) -> u16 {
        if self.slots.is_multiple_of(GROUP) {
            push(&mut self.groups, Group::EMPTY);
        }
        if self.slots.is_multiple_of(LANES) {
            push(&mut self.locals, LocalBlock::identity());
            push(&mut self.matrices, MatrixBlock([Matrix::IDENTITY; LANES]));
            push(&mut self.boxes, BoxBlock::default());
        }
        self.slots += 1;
        (self.slots - 1) as u16
    }

    fn write(&mut self, slot: u16, occupant: &Occupant) {
        self.set_local(slot, &occupant.local);
        self.set_shape(slot, occupant.shape, occupant.judged);
        self.set_parent(slot, 0);
        let group = self.group_mut(slot);
        group.entities[usize::from(slot) % GROUP] = occupant.entity;
        group.set_outside(slot, occupant.outside);
    }
}

fn shrink<T>(column: &mut Vec<T>, length: usize) {
    column.truncate(length);
    column.shrink_to_fit();
}
