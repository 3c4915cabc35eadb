//! Where the ground has changed, and so which meshes are stale.

use super::face::FaceRect;
use super::shape::Footprint;
use super::{Grid, NodeKey, TerrainSettings, skirts};

#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    /// Every node whose footprint touches this one is stale.
    Around(Footprint),
    /// Heights have changed in a rectangle of a face.
    Heights {
        face: u8,
        rect: FaceRect,
        grid: Grid,
        /// A node of a coarser level than this is stale only if it has a vertex in the rectangle.
        first_level: u8,
    },
}

impl Change {
    pub const EVERYWHERE: Self = Self::Around(Footprint { centre: glam::DVec3::ZERO, radius: f64::INFINITY });

    /// A node whose vertices are more than `widest_spacing` apart is stale only if one of them has moved.
    pub fn of_heights(
        settings: &TerrainSettings,
        around: Footprint,
        widest_spacing: f64,
    ) -> impl Iterator<Item = Self> + use<> {
        let first_level = (0..u8::MAX).find(|&level| settings.spacing(level) <= widest_spacing).unwrap_or(u8::MAX);
        let grid = settings.grid;
        settings.shape.rects_around(around).map(move |(face, rect)| Self::Heights { face, rect, grid, first_level })
    }

    /// Whether it is in a node's square, or within `margin` of it. That is a share of the face's side.
    pub fn is_near(self, key: NodeKey, footprint: Footprint, margin: f64) -> bool {
        match self {
            Self::Around(around) => around.touches(footprint),
            Self::Heights { face, rect, .. } => {
                face == key.face && rect.grown(margin).overlap(FaceRect::of(key)).is_some()
            }
        }
    }

    /// If it has moved a vertex of the node, the size of that node's cells, as a share of the face's side.
    pub fn moved_cell(self, key: NodeKey) -> Option<f64> {
        let Self::Heights { face, rect, grid, .. } = self else { return None };
        let cells = (grid.cells() << key.level) as f64;
        (face == key.face && rect.overlap(FaceRect::of(key))?.has_vertex(cells)).then(|| cells.recip())
    }

    /// Whether a node's surface or skirt may differ from before.
    pub fn makes_stale(self, key: NodeKey, footprint: Footprint) -> bool {
        match self {
            Self::Around(around) => around.touches(footprint),
            Self::Heights { face, rect, grid, first_level } => {
                let has_skirt_in_it =
                    || self.is_near(key, footprint, 0.0) || skirts::has_far_vertex_in(key, grid, rect);
                self.moved_cell(key).is_some() || (face == key.face && key.level >= first_level && has_skirt_in_it())
            }
        }
    }
}
