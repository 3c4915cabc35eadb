//! The curves that are under way, packed in blocks with one in each lane, and the kernel that samples them.

use std::mem::offset_of;

use super::curve::Line;
use super::easing::{cosine, ease, sine};
use super::timeline::Segment;
use crate::simd::{Arithmetic, CACHE_LINE, WIDEST, WideKernel, ones};
use crate::transforms::Transforms;

type Columns<const N: usize> = [[f32; WIDEST]; N];

#[derive(Debug, Default)]
pub(super) struct Running {
    blocks: Vec<Block>,
    len: usize,
}

#[derive(Clone, Debug, Default)]
#[repr(C, align(64))]
struct Block {
    numbers: [u16; WIDEST],
    easings: [u8; WIDEST],
    /// A bit for each lane that sets a position, a rotation or a scale, that wraps, and that is eased.
    masks: [u16; 5],
    /// The time at which the share is 0, and the share that passes in a second.
    origins: [f64; WIDEST],
    rates: [f64; WIDEST],
    /// Each has a start, and then a change.
    positions: Columns<6>,
    /// Each has a start, a rotation across it, and an angle.
    rotations: Columns<9>,
    scales: Columns<6>,
    ends: [f64; WIDEST],
}

impl Running {
    pub fn len(&self) -> usize {
        self.len
    }

    /// Requests the first block, as far as its positions.
    #[inline(always)]
    pub fn prefetch(&self, lanes: impl Arithmetic) {
        lanes.prefetch_lines(self.blocks.as_ptr().cast(), offset_of!(Block, rotations) / CACHE_LINE);
    }

    /// Adds a segment of a timeline that started at `started`, and gives its slot.
    pub fn push(&mut self, number: u16, started: f64, Segment { curve, start, is_reversed }: Segment) -> u16 {
        let (slot, lane) = (self.len, self.len % WIDEST);
        self.len += 1;
        self.blocks.resize_with(self.len.div_ceil(WIDEST), Block::default);
        let block = &mut self.blocks[slot / WIDEST];
        (block.numbers[lane], block.easings[lane]) = (number, curve.easing);
        block.ends[lane] = started + start + curve.seconds;
        (block.origins[lane], block.rates[lane]) =
            if is_reversed { (block.ends[lane], -curve.rate) } else { (started + start, curve.rate) };
        let has = [
            curve.position.is_some(),
            curve.rotation.is_some(),
            curve.scale.is_some(),
            curve.wraps(),
            curve.easing != 0,
        ];
        for (mask, has) in block.masks.iter_mut().zip(has) {
            *mask |= u16::from(has) << lane;
        }
        let line = |line: Line| line.start.to_array().into_iter().chain(line.change.to_array());
        let turn = curve.rotation.into_iter().flat_map(|it| it.start.into_iter().chain(it.across).chain([it.angle]));
        block.positions.iter_mut().zip(curve.position.into_iter().flat_map(line)).for_each(|(to, it)| to[lane] = it);
        block.scales.iter_mut().zip(curve.scale.into_iter().flat_map(line)).for_each(|(to, it)| to[lane] = it);
        block.rotations.iter_mut().zip(turn).for_each(|(to, it)| to[lane] = it);
        slot as u16
    }

    /// Fills the slot with the last one, and gives the number of the entity that then has it.
    pub fn swap_remove(&mut self, slot: u16) -> u16 {
        self.len -= 1;
        let (to, from) = (usize::from(slot), self.len);
        let (to_block, to, from_block, from) = (to / WIDEST, to % WIDEST, from / WIDEST, from % WIDEST);
        let blocks = &mut self.blocks;
        macro_rules! copy {
            ($($column:ident $([$index:ident])?),*) => {$(
                blocks[to_block].$column$([$index])?[to] = blocks[from_block].$column$([$index])?[from];
            )*};
        }
        copy!(numbers, easings, origins, rates, ends);
        for column in 0..6 {
            copy!(positions[column], scales[column]);
        }
        for column in 0..9 {
            copy!(rotations[column]);
        }
        for index in 0..5 {
            let bit = blocks[from_block].masks[index] >> from & 1;
            blocks[to_block].masks[index] = blocks[to_block].masks[index] & !(1 << to) | bit << to;
            blocks[from_block].masks[index] &= !(1 << from);
        }
        let number = blocks[to_block].numbers[to];
        blocks.truncate(self.len.div_ceil(WIDEST));
        number
    }

    /// Visits the entities whose segments end by `time`, and gives the earliest end among the others.
    pub fn find_ended(&self, time: f64, mut visit: impl FnMut(u16)) -> f64 {
        let mut earliest = f64::INFINITY;
        for (index, block) in self.blocks.iter().enumerate() {
            for (&end, &number) in block.ends.iter().zip(&block.numbers).take(self.len - index * WIDEST) {
                if end <= time {
                    visit(number);
                } else if end < earliest {
                    earliest = end;
                }
            }
        }
        earliest
    }
}

/// Writes the value of every running curve at a time into its entity's Transform.
pub(super) struct Sample<'a>(pub &'a Running, pub f64, pub &'a mut Transforms);

impl WideKernel for Sample<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self(running, now, transforms) = self;
        let mut values: Columns<10> = [[0.0; WIDEST]; 10];
        for (index, block) in running.blocks.iter().enumerate() {
            if let Some(ahead) = running.blocks.get(index + 2) {
                ahead.prefetch(lanes);
            }
            if let Some(next) = running.blocks.get(index + 1) {
                next.numbers.iter().for_each(|&number| transforms.prefetch_local(lanes, number));
            }
            let [moves, turns, scales, ..] = block.masks;
            let shares = block.shares(lanes, now);
            for first in (0..WIDEST).step_by(L::WIDTH) {
                let share = lanes.load_from(&shares[first..]);
                for (has, line, out) in [(moves, &block.positions, 0), (scales, &block.scales, 7)] {
                    for axis in 0..if has == 0 { 0 } else { 3 } {
                        let (start, change) = (&line[axis][first..], &line[axis + 3][first..]);
                        let value = lanes.load_from(start) + lanes.load_from(change) * share;
                        lanes.store_to(value, &mut values[out + axis][first..]);
                    }
                }
                if turns != 0 {
                    let angle = lanes.load_from(&block.rotations[8][first..]) * share;
                    let (cosine, sine) = (cosine(lanes, angle), sine(lanes, angle));
                    for part in 0..4 {
                        let (start, across) = (&block.rotations[part][first..], &block.rotations[part + 4][first..]);
                        let value = lanes.load_from(start) * cosine + lanes.load_from(across) * sine;
                        lanes.store_to(value, &mut values[3 + part][first..]);
                    }
                }
            }
            for (has, fields) in [(moves, 0..3), (turns, 3..7), (scales, 7..10)] {
                for lane in ones(has.into()).map(|lane| lane % WIDEST) {
                    let local = transforms.local_mut(block.numbers[lane]);
                    fields.clone().for_each(|field| local[field] = values[field][lane]);
                }
            }
        }
    }
}

impl Block {
    /// Requests the columns that are in use.
    #[inline(always)]
    fn prefetch(&self, lanes: impl Arithmetic) {
        lanes.prefetch(&self.origins);
        lanes.prefetch(&self.rates);
        for (has, columns) in self.masks.into_iter().zip([&self.positions[..], &self.rotations, &self.scales]) {
            if has != 0 {
                lanes.prefetch(columns);
            }
        }
    }

    #[inline(always)]
    fn shares<L: Arithmetic>(&self, lanes: L, now: f64) -> [f32; WIDEST] {
        let [.., wraps, mut eased] = self.masks;
        let exact = |lane: usize| (now - self.origins[lane]) * self.rates[lane];
        let mut shares = [0.0; WIDEST];
        for (lane, share) in shares.iter_mut().enumerate() {
            *share = exact(lane) as f32;
        }
        for lane in ones(wraps.into()).map(|lane| lane % WIDEST) {
            shares[lane] = (exact(lane) - exact(lane).floor()) as f32;
        }
        // A block has few kinds of easing, so each kind is computed for all the lanes and kept where it is wanted.
        while eased != 0 {
            let easing = self.easings[eased.trailing_zeros() as usize % WIDEST];
            let same = eased & self.easings.iter().rfold(0, |bits, &other| 2 * bits + u16::from(other == easing));
            eased &= !same;
            for first in (0..WIDEST).step_by(L::WIDTH) {
                let (share, wanted) = (lanes.load_from(&shares[first..]), lanes.mask(same >> first & L::ALL));
                lanes.store_to(lanes.select(wanted, ease(lanes, easing, share), share), &mut shares[first..]);
            }
        }
        shares
    }
}
