//! Builds a tree from the top, by the surface area heuristic over bins (Wald, 2007).

use glam::Vec3A;

use super::{Bvh, Child, Entry, Extent, MAX_DEPTH, Node};
use crate::simd::LANES;

const BINS: usize = 16;
/// From this level on ranges are halved, which ends within the depth limit however the leaves lie.
const FIRST_BALANCED_LEVEL: usize = MAX_DEPTH - 10;

impl Bvh {
    /// A tree over `leaves`, whose boxes must be finite. It reorders them, and keeps its own memory.
    pub fn rebuild(&mut self, leaves: &mut [Entry]) {
        self.build(leaves, &mut |nodes, group| match group {
            [only] => only.child,
            _ => {
                nodes.push(Node::of(group));
                Child(nodes.len() as u32 - 1)
            }
        });
    }

    /// `pack` makes one child of each group of up to eight leaves.
    pub(super) fn build(&mut self, leaves: &mut [Entry], pack: &mut dyn FnMut(&mut Vec<Node>, &[Entry]) -> Child) {
        self.nodes.clear();
        self.root = build_node(&mut self.nodes, leaves, 1, pack);
    }
}

fn build_node(
    nodes: &mut Vec<Node>,
    leaves: &mut [Entry],
    level: usize,
    pack: &mut dyn FnMut(&mut Vec<Node>, &[Entry]) -> Child,
) -> Entry {
    let is_balanced = level >= FIRST_BALANCED_LEVEL;
    // Each range's start, end and claim to be split next.
    let mut ranges = [(0, leaves.len(), 0.0_f32); LANES];
    let mut count = usize::from(!leaves.is_empty());
    while count < LANES {
        let large = (0..count).filter(|&lane| ranges[lane].1 - ranges[lane].0 > LANES);
        let Some(lane) = large.max_by(|&a, &b| ranges[a].2.total_cmp(&ranges[b].2)) else { break };
        let (start, end, _) = ranges[lane];
        let middle = start + split(&mut leaves[start..end], is_balanced);
        let claim = |range: &[Entry]| if is_balanced { range.len() as f32 } else { extent_of(range).area() };
        ranges[lane] = (start, middle, claim(&leaves[start..middle]));
        ranges[count] = (middle, end, claim(&leaves[middle..end]));
        count += 1;
    }

    let index = nodes.len();
    nodes.push(Node::EMPTY);
    for (lane, &(start, end, _)) in ranges[..count].iter().enumerate() {
        let range = &mut leaves[start..end];
        let entry = if range.len() > LANES {
            build_node(nodes, range, level + 1, pack)
        } else {
            let layers = range.iter().fold(0, |layers, leaf| layers | leaf.layers);
            Entry { extent: extent_of(range), child: pack(nodes, range), layers }
        };
        nodes[index].set(lane, &entry);
    }
    nodes[index].summary(index)
}

fn extent_of(leaves: &[Entry]) -> Extent {
    leaves.iter().fold(Extent::EMPTY, |extent, leaf| extent.union(leaf.extent))
}

fn centres_of(leaves: &[Entry]) -> Extent {
    leaves.iter().fold(Extent::EMPTY, |all, leaf| all.union(Extent::around(leaf.extent.centre(), Vec3A::ZERO)))
}

/// Halves the leaves along the axis on which their centres spread most, and returns the size of the first half.
pub(super) fn halve(leaves: &mut [Entry]) -> usize {
    let (axis, middle) = (centres_of(leaves).half().max_position(), leaves.len() / 2);
    leaves.select_nth_unstable_by(middle, |a, b| a.extent.centre()[axis].total_cmp(&b.extent.centre()[axis]));
    middle
}

/// Partitions the leaves in two, and returns the size of the first part.
fn split(leaves: &mut [Entry], is_balanced: bool) -> usize {
    if is_balanced {
        return halve(leaves);
    }
    let centres = centres_of(leaves);
    let scale = Vec3A::splat(BINS as f32 * 0.999) / (centres.max - centres.min).max(Vec3A::splat(1e-30));
    let bins_of = |leaf: &Entry| ((leaf.extent.centre() - centres.min) * scale).to_array().map(|bin| bin as u8);
    let mut bins = [[(Extent::EMPTY, 0_u32); BINS]; 3];
    for leaf in &*leaves {
        for (bins, bin) in bins.iter_mut().zip(bins_of(leaf)) {
            let (extent, count) = &mut bins[usize::from(bin) % BINS];
            (*extent, *count) = (extent.union(leaf.extent), *count + 1);
        }
    }

    // A group of eight costs as much to test as a group of one, so the cost counts groups. That fills the lanes.
    let cost = |(extent, count): (Extent, u32)| extent.area() * count.div_ceil(LANES as u32) as f32;
    let add = |a: (Extent, u32), b: (Extent, u32)| (a.0.union(b.0), a.1 + b.1);
    let (mut least, mut best) = (f32::INFINITY, None);
    for (axis, bins) in bins.iter().enumerate() {
        let (mut costs_above, mut above, mut below) = ([0.0; BINS], (Extent::EMPTY, 0), (Extent::EMPTY, 0));
        for bin in (1..BINS).rev() {
            above = add(above, bins[bin]);
            costs_above[bin] = cost(above);
        }
        for bin in 1..BINS {
            below = add(below, bins[bin - 1]);
            let total = cost(below) + costs_above[bin];
            if total < least && (1..leaves.len() as u32).contains(&below.1) {
                (least, best) = (total, Some((axis, bin as u8)));
            }
        }
    }
    let Some((axis, bin)) = best else { return halve(leaves) };
    let mut middle = 0;
    for index in 0..leaves.len() {
        // Swapping every leaf costs less than a branch that cannot be predicted.
        let is_below = bins_of(&leaves[index])[axis] < bin;
        leaves.swap(index, middle);
        middle += usize::from(is_below);
    }
    middle
}
