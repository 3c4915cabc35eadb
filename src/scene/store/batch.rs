//! The frame's inner loops: up to 64 local transforms to world matrices, to world boxes, to verdicts.
//!
//! The work is short loops over scratch memory. As one loop it is longer than the CPU can look ahead, so each turn
//! waits out its own division and transposes.

use super::Rules;
use super::group::GROUP;
use super::level::StoredBox;
use super::local::{self, Local, four};
use crate::bounds::{BoxLanes, Matrix, MatrixLanes};
use crate::simd::{Arithmetic, PrefetchQueue};

/// How far ahead of the slot in hand memory is requested.
const AHEAD: usize = 2 * GROUP;

/// What one loop hands to the next.
#[repr(C, align(64))]
pub(super) struct Relay {
    parents: [Matrix; GROUP],
    locals: [[f32; GROUP]; 12],
    min: [[f32; GROUP]; 3],
    max: [[f32; GROUP]; 3],
    pub wishes: PrefetchQueue,
}

/// Neighbours in memory, no more than a group and no fewer than the lanes. The columns may go on beyond them.
pub(super) struct Batch<'a> {
    pub len: usize,
    pub locals: &'a [Local],
    pub matrices: &'a mut [Matrix],
    pub boxes: &'a [StoredBox],
    pub points: u64,
    pub has_stored_box: u64,
    /// Slots of `above`, which is empty for roots.
    pub parents: &'a [u16],
    pub above: &'a [Matrix],
    /// The parents of the batch after this.
    pub next_parents: Option<&'a [u16; GROUP]>,
}

impl Batch<'_> {
    /// Stores the matrices, and gives a bit for each entity whose box passes the test.
    #[inline(always)]
    pub fn run<L: Arithmetic>(self, lanes: L, rules: &Rules, relay: &mut Relay) -> u64 {
        let len = self.len.clamp(L::WIDTH, GROUP);
        // The last turn overlaps the one before it, rather than run past the end.
        let turns = || (0..len.div_ceil(L::WIDTH)).map(|turn| (turn * L::WIDTH, (turn * L::WIDTH).min(len - L::WIDTH)));
        if !self.above.is_empty() {
            for (copy, &parent) in relay.parents.iter_mut().zip(self.parents) {
                self.above[usize::from(parent)].copy_to(copy);
            }
        }
        for (turn, first) in turns() {
            relay.wishes.request(lanes, L::WIDTH / 2);
            prefetch(lanes, self.locals, first + AHEAD);
            relay.put_locals(lanes, turn, &local::matrices(lanes, &self.locals[first..]));
        }
        for (turn, first) in turns() {
            relay.wishes.request(lanes, L::WIDTH / 2);
            prefetch(lanes, self.matrices, first + AHEAD);
            let mut world = relay.locals(lanes, turn);
            if !self.above.is_empty() {
                for &parent in self.next_parents.map_or(&[][..], |next| &next[turn..turn + L::WIDTH]) {
                    lanes.prefetch_item(self.above, parent.into());
                }
                world = MatrixLanes::load(lanes, &relay.parents[first..]).multiply(&world);
            }
            relay.put_boxes(lanes, turn, &self.boxes(lanes, first, &world));
            world.store(lanes, &mut self.matrices[first..]);
        }
        let mut passed = 0;
        for (turn, first) in turns() {
            passed |= u64::from(rules.test(lanes, &relay.boxes(lanes, turn))) << first;
        }
        passed
    }

    #[inline(always)]
    fn boxes<L: Arithmetic>(&self, lanes: L, first: usize, world: &MatrixLanes<L>) -> BoxLanes<L> {
        let (has_stored_box, points) =
            ((self.has_stored_box >> first) as u16 & L::ALL, (self.points >> first) as u16 & L::ALL);
        let mut boxes = world.transform_unit_cube(lanes);
        if has_stored_box != 0 {
            prefetch(lanes, self.boxes, first + AHEAD);
            let stored = &self.boxes[first..][..L::WIDTH];
            let [west, bottom, south, east] = lanes.columns(|lane| four(&stored[lane], 0));
            let [_, _, top, north] = lanes.columns(|lane| four(&stored[lane], 2));
            let carried =
                world.transform_aabb(lanes, &BoxLanes { min: [west, bottom, south], max: [east, top, north] });
            boxes = carried.select(lanes, has_stored_box, &boxes);
        }
        if points != 0 {
            // Not a box of no size: an infinite scale would turn that to NaN, though the position is sound.
            boxes = BoxLanes { min: world.translation(), max: world.translation() }.select(lanes, points, &boxes);
        }
        boxes
    }
}

#[inline(always)]
fn prefetch<L: Arithmetic, T>(lanes: L, column: &[T], first: usize) {
    if let Some(items) = column.get(first..first + L::WIDTH) {
        lanes.prefetch(items);
    }
}

impl Relay {
    pub const EMPTY: Self = Self {
        parents: [Matrix([[0.0; 4]; 3]); GROUP],
        locals: [[0.0; GROUP]; 12],
        min: [[0.0; GROUP]; 3],
        max: [[0.0; GROUP]; 3],
        wishes: PrefetchQueue::EMPTY,
    };

    #[inline(always)]
    fn put_locals<L: Arithmetic>(&mut self, lanes: L, first: usize, matrices: &MatrixLanes<L>) {
        for (field, &values) in self.locals.iter_mut().zip(matrices.0.as_flattened()) {
            lanes.store_to(values, &mut field[first..]);
        }
    }

    #[inline(always)]
    fn locals<L: Arithmetic>(&self, lanes: L, first: usize) -> MatrixLanes<L> {
        let mut matrices = [[lanes.splat(0.0); 4]; 3];
        for (values, field) in matrices.as_flattened_mut().iter_mut().zip(&self.locals) {
            *values = lanes.load_from(&field[first..]);
        }
        MatrixLanes(matrices)
    }

    #[inline(always)]
    fn put_boxes<L: Arithmetic>(&mut self, lanes: L, first: usize, boxes: &BoxLanes<L>) {
        for axis in 0..3 {
            lanes.store_to(boxes.min[axis], &mut self.min[axis][first..]);
            lanes.store_to(boxes.max[axis], &mut self.max[axis][first..]);
        }
    }

    #[inline(always)]
    fn boxes<L: Arithmetic>(&self, lanes: L, first: usize) -> BoxLanes<L> {
        let mut boxes = BoxLanes { min: [lanes.splat(0.0); 3], max: [lanes.splat(0.0); 3] };
        for axis in 0..3 {
            boxes.min[axis] = lanes.load_from(&self.min[axis][first..]);
            boxes.max[axis] = lanes.load_from(&self.max[axis][first..]);
        }
        boxes
    }
}
