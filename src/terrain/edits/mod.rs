//! The built-in layer of edits: how far the ground has been raised or lowered at each vertex of the deepest level.
//!
//! It is a sparse quadtree of tiles. Its branches are shared, so the snapshot that a mesh job holds costs nothing, and
//! an edit copies only the path to each tile that it changes.

mod brush;
mod sampler;
mod saving;

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

pub use self::brush::{Edit, EditKind};
pub(super) use self::sampler::EditSampler;
use super::face::FaceRect;
use super::shape::Footprint;
use super::{HeightRange, NodeKey, Shape};

/// Cells along a tile's side. Tiles repeat each other's edges, so that a cell's corners are in one tile.
const CELLS: u32 = 16;
const SIDE: usize = CELLS as usize + 1;

type Tile = [f32; SIDE * SIDE];

/// All that has been raised, lowered, flattened and smoothed on one terrain. A clone is a cheap snapshot.
///
/// [`Terrains::edit`](super::Terrains::edit) changes it, and it is kept in the terrain's
/// [`settings`](super::Terrain::settings).
#[derive(Clone, Default, PartialEq)]
pub struct Edits {
    /// The terrain's shape, and the level of the nodes that are tiles. It is `None` until the first edit.
    layout: Option<(Shape, u8)>,
    roots: [Option<Arc<Branch>>; 6],
}

#[derive(Clone, Default, PartialEq)]
struct Branch {
    /// It always includes 0.
    range: HeightRange,
    /// Bounds the tiles under it.
    tiles: Option<FaceRect>,
    children: [Option<Arc<Branch>>; 4],
    tile: Option<Box<Tile>>,
}

impl Branch {
    fn insert(&mut self, key: NodeKey, level: u8, tile: Box<Tile>) {
        self.tiles = Some(self.tiles.map_or(FaceRect::of(key), |tiles| tiles.union(FaceRect::of(key))));
        if level == key.level {
            self.range = tile.iter().copied().fold(HeightRange::default(), HeightRange::including);
            self.tile = Some(tile);
        } else {
            Arc::make_mut(self.children[key.quarter(level)].get_or_insert_default()).insert(key, level + 1, tile);
            self.range =
                self.children.iter().flatten().fold(HeightRange::default(), |sum, child| sum.union(child.range));
        }
    }

    fn list_tiles<'a>(&'a self, key: NodeKey, tiles: &mut Vec<(NodeKey, &'a Tile)>) {
        tiles.extend(self.tile.as_deref().map(|tile| (key, tile)));
        for (child, key) in self.children.iter().zip(key.children()) {
            child.iter().for_each(|child| child.list_tiles(key, tiles));
        }
    }
}

impl Edits {
    /// Whether nothing has been edited.
    pub fn is_empty(&self) -> bool {
        self.layout.is_none()
    }

    /// The shape of the terrain that was edited.
    pub(super) fn shape(&self) -> Option<Shape> {
        self.layout.map(|(shape, _)| shape)
    }

    /// A node's branch. For a node that is smaller than a tile, that is the tile's.
    fn branch(&self, key: NodeKey) -> Option<&Branch> {
        let (root, depth) = (self.roots[usize::from(key.face)].as_deref()?, key.level.min(self.layout?.1));
        (0..depth).try_fold(root, |branch, level| branch.children[key.quarter(level)].as_deref())
    }

    fn insert(&mut self, key: NodeKey, tile: Box<Tile>) {
        Arc::make_mut(self.roots[usize::from(key.face)].get_or_insert_default()).insert(key, 0, tile);
    }

    /// Bounds all the offsets.
    pub(super) fn range(&self) -> HeightRange {
        self.roots.iter().flatten().fold(HeightRange::default(), |sum, root| sum.union(root.range))
    }

    /// Bounds the offsets in a node, or is `None` if it has no edit.
    pub(super) fn range_in(&self, key: NodeKey) -> Option<HeightRange> {
        self.branch(key).map(|branch| branch.range)
    }

    /// Bounds the offsets in a footprint.
    pub(super) fn range_near(&self, around: Footprint) -> HeightRange {
        let Some((shape, deepest)) = self.layout else { return HeightRange::default() };
        let nodes = |(face, rect): (u8, FaceRect)| {
            let level = ((rect.max - rect.min).max_element().recip() as u32).checked_ilog2().unwrap_or(0);
            rect.nodes(face, deepest.min(level as u8 + 1))
        };
        let ranges = shape.rects_around(around).flat_map(nodes).filter_map(|key| self.range_in(key));
        ranges.fold(HeightRange::default(), HeightRange::union)
    }

    /// The columns and rows of a node's vertices that may be edited, if it has this many cells along its side.
    pub(super) fn vertices_in(&self, key: NodeKey, cells: usize) -> Option<[RangeInclusive<usize>; 2]> {
        let (square, tiles) = (FaceRect::of(key), self.branch(key)?.tiles?);
        let (rect, scale) = (tiles.overlap(square)?, (cells << key.level) as f64);
        let [first, last] = [((rect.min - square.min) * scale).ceil(), (rect.max - square.min) * scale];
        Some([0, 1].map(|axis| first[axis] as usize..=last[axis] as usize))
    }

    pub(super) fn sampler(&self) -> EditSampler<'_> {
        EditSampler::new(self)
    }
}

impl fmt::Debug for Edits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Edits").field("range", &self.range()).finish_non_exhaustive()
    }
}
