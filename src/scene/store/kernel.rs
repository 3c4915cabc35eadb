//! The frame's inner loop: local transform to world matrix, to world box, to verdict.
//!
//! Where many slots changed, whole blocks are done in place. Where few did, that would mostly wait for the memory of
//! slots that did not, so the changed ones are packed eight at a time. Both ways run the same arithmetic.

use super::Rules;
use super::group::GROUP;
use super::local::LocalBlock;
use super::stretch::{Stretch, groups_of};
use crate::bounds::{BoxBlock, BoxLanes, Matrix, MatrixBlock, MatrixLanes};
use crate::simd::{Kernel, LANES, Lanes, ones};

const BLOCKS_IN_GROUP: usize = GROUP / LANES;
/// How many scattered slots have their memory requested before the first is used.
const PREFETCHED: usize = 32;
/// The CPU cannot foresee which parents a block will need, so they are requested this many blocks early.
const BLOCKS_AHEAD: usize = 8;

/// Does every block that has a changed slot. Its other slots come out as they were.
pub(super) struct ByBlock<'a>(pub Stretch<'a>);

/// Does the changed slots alone.
pub(super) struct BySlot<'a>(pub Stretch<'a>);

/// What eight entities are made from.
struct Inputs<'a> {
    locals: &'a LocalBlock,
    parents: &'a [u16; LANES],
    has_parts: u8,
    has_stored_box: u8,
    stored_boxes: Option<&'a BoxBlock>,
}

impl Kernel for ByBlock<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self(mut stretch) = self;
        for index in groups_of(stretch.changed_spans, stretch.groups.len()) {
            let group = &stretch.groups[index];
            let (mut waiting, mut passed) = (group.changed, 0);
            while waiting != 0 {
                let first = waiting.trailing_zeros() as usize / LANES * LANES;
                waiting &= !(0xFF << first);
                let block = index * BLOCKS_IN_GROUP + first / LANES;
                prefetch_block(lanes, &stretch, block + BLOCKS_AHEAD);
                let inputs = Inputs {
                    locals: &stretch.locals[block],
                    parents: &group.parents.as_chunks().0[first / LANES],
                    has_parts: (group.has_parts >> first) as u8,
                    has_stored_box: (group.has_stored_box >> first) as u8,
                    stored_boxes: stretch.shapes.get(block),
                };
                let outputs = (&mut stretch.matrices[block], &mut stretch.boxes[block]);
                passed |= u64::from(compute(lanes, stretch.rules, stretch.parents, inputs, outputs)) << first;
            }
            stretch.groups[index].failed = group.changed & group.judged & !passed;
            test_parts(lanes, &mut stretch, index);
        }
    }
}

impl Kernel for BySlot<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self(mut stretch) = self;
        let groups = || groups_of(stretch.changed_spans, stretch.groups.len());
        let (first_pass, second_pass) = (groups(), groups());
        let (mut slots, mut waiting) = ([0; PREFETCHED + GROUP], 0);
        for index in first_pass {
            for slot in ones(stretch.groups[index].changed).map(|offset| index * GROUP + offset) {
                prefetch_slot(lanes, &stretch, slot);
                slots[waiting] = slot;
                waiting += 1;
            }
            while waiting >= PREFETCHED {
                update_slots(lanes, &mut stretch, &slots[..LANES]);
                slots.copy_within(LANES..waiting, 0);
                waiting -= LANES;
            }
        }
        for slots in slots[..waiting].chunks(LANES) {
            update_slots(lanes, &mut stretch, slots);
        }
        for index in second_pass {
            test_parts(lanes, &mut stretch, index);
        }
    }
}

#[inline(always)]
fn prefetch_block<L: Lanes>(lanes: L, stretch: &Stretch, block: usize) {
    if block < stretch.locals.len() {
        lanes.prefetch(&stretch.locals[block]);
        lanes.prefetch(&stretch.matrices[block]);
        lanes.prefetch(&stretch.boxes[block]);
        for lane in 0..LANES {
            prefetch_parent(lanes, stretch, block * LANES + lane);
        }
    }
}

#[inline(always)]
fn prefetch_slot<L: Lanes>(lanes: L, stretch: &Stretch, slot: usize) {
    lanes.prefetch(&stretch.locals[slot / LANES]);
    lanes.prefetch(&stretch.matrices[slot / LANES].0[slot % LANES]);
    lanes.prefetch(&stretch.boxes[slot / LANES]);
    prefetch_parent(lanes, stretch, slot);
}

#[inline(always)]
fn prefetch_parent<L: Lanes>(lanes: L, stretch: &Stretch, slot: usize) {
    let parent = usize::from(stretch.groups[slot / GROUP].parents[slot % GROUP]);
    if let Some(block) = stretch.parents.get(parent / LANES) {
        lanes.prefetch(&block.0[parent % LANES]);
    }
}

/// Packs up to eight slots into a block, does it, and unpacks the results.
#[inline(always)]
fn update_slots<L: Lanes>(lanes: L, stretch: &mut Stretch, slots: &[usize]) {
    let (mut locals, mut stored_boxes, mut parents) = (LocalBlock::identity(), BoxBlock::default(), [0; LANES]);
    let (mut has_parts, mut has_stored_box) = (0, 0);
    for (lane, &slot) in (0..LANES).zip(slots) {
        let group = &stretch.groups[slot / GROUP];
        locals.set(lane, &stretch.locals[slot / LANES].get(slot % LANES));
        parents[lane] = group.parents[slot % GROUP];
        has_parts |= (group.has_parts >> (slot % GROUP) & 1) << lane;
        if group.has_stored_box >> (slot % GROUP) & 1 == 1 {
            has_stored_box |= 1 << lane;
            stored_boxes.set(lane, &stretch.shapes[slot / LANES].get(slot % LANES));
        }
    }

    let has_parts = has_parts as u8;
    let inputs =
        Inputs { locals: &locals, parents: &parents, has_parts, has_stored_box, stored_boxes: Some(&stored_boxes) };
    let (mut matrices, mut boxes) = (MatrixBlock([Matrix::IDENTITY; LANES]), BoxBlock::default());
    let passed = compute(lanes, stretch.rules, stretch.parents, inputs, (&mut matrices, &mut boxes));

    for (lane, &slot) in (0..LANES).zip(slots) {
        stretch.matrices[slot / LANES].0[slot % LANES] = matrices.0[lane];
        stretch.boxes[slot / LANES].set(slot % LANES, &boxes.get(lane));
        let group = &mut stretch.groups[slot / GROUP];
        group.failed |= u64::from(!passed >> lane & 1) << (slot % GROUP) & group.judged;
    }
}

/// Makes eight matrices and boxes, and gives the lanes that pass the test.
#[inline(always)]
fn compute<L: Lanes>(
    lanes: L,
    rules: &Rules,
    level_above: &[MatrixBlock],
    inputs: Inputs,
    (matrices, boxes): (&mut MatrixBlock, &mut BoxBlock),
) -> u8 {
    let mut world = inputs.locals.matrices(lanes);
    if !level_above.is_empty() {
        let mut parents = [&Matrix::IDENTITY; LANES];
        for (parent, &slot) in parents.iter_mut().zip(inputs.parents) {
            *parent = &level_above[usize::from(slot) / LANES].0[usize::from(slot) % LANES];
        }
        world = MatrixLanes::gather(lanes, parents).then_local(&world);
    }
    world.store(lanes, matrices);

    let mut local = BoxLanes { min: [lanes.splat(-0.5); 3], max: [lanes.splat(0.5); 3] };
    if let Some(stored) = inputs.stored_boxes.filter(|_| inputs.has_stored_box != 0) {
        local = stored.load(lanes).or_else(lanes, inputs.has_stored_box, &local);
    }
    let mut carried = world.carry(lanes, &local);
    if inputs.has_parts != u8::MAX {
        // Not a box of no size: an infinite scale would turn that to NaN, though the position is sound.
        let position = BoxLanes { min: world.translation(), max: world.translation() };
        carried = carried.or_else(lanes, inputs.has_parts, &position);
    }
    *boxes = carried.store(lanes);
    rules.test(lanes, &carried)
}

/// Gives each entity of a group whose hull failed a second chance, part by part.
#[inline(always)]
fn test_parts<L: Lanes>(lanes: L, stretch: &mut Stretch, index: usize) {
    let group = &mut stretch.groups[index];
    'entities: for offset in ones(group.failed & group.is_hull) {
        let world =
            MatrixLanes::splat(lanes, &stretch.matrices[index * BLOCKS_IN_GROUP + offset / LANES].0[offset % LANES]);
        let (primitives, model) = stretch.rules.bodies.part_blocks(group.entities[offset].number());
        for block in primitives.iter().chain(model) {
            if stretch.rules.test(lanes, &block.carried_by(lanes, &world)) != u8::MAX {
                continue 'entities;
            }
        }
        group.failed ^= 1 << offset;
    }
}
