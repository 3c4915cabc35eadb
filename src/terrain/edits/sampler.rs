//! Reads the edits at points.

use glam::{DVec2, DVec3, UVec2, Vec3};

use super::{CELLS, Edits, SIDE, Tile};
use crate::terrain::NodeKey;

/// It remembers the last tile, since neighbouring points are nearly always in the same one.
pub(in crate::terrain) struct EditSampler<'a> {
    edits: &'a Edits,
    last: Option<(NodeKey, Option<&'a Tile>)>,
}

impl<'a> EditSampler<'a> {
    pub(super) fn new(edits: &'a Edits) -> Self {
        Self { edits, last: None }
    }

    /// The offset at a base point, and its gradient across two cells if that is needed. It is `None` far from any edit.
    #[inline]
    pub fn sample(&mut self, base: DVec3, needs_slope: bool) -> Option<(f32, Vec3)> {
        let (shape, level) = self.edits.layout?;
        let (face, cells) = (shape.face_under(base), f64::from(CELLS << level));
        self.edits.roots[usize::from(face)].as_ref()?;
        let (unclamped, inside) =
            (shape.place(face, base), |place: DVec2| place.clamp(DVec2::ZERO, DVec2::splat(cells)));
        let place = inside(unclamped * cells);
        let offset = self.offset(face, level, place)?;
        let mut slope = DVec3::ZERO;
        if needs_slope {
            for (step, rate) in DVec2::AXES.into_iter().zip(shape.place_rates(face, base, unclamped)) {
                let [ahead, behind] = [inside(place + step), inside(place - step)];
                let rise =
                    self.offset(face, level, ahead).unwrap_or(0.0) - self.offset(face, level, behind).unwrap_or(0.0);
                slope += rate * (f64::from(rise) * cells / (ahead - behind).element_sum());
            }
        }
        Some((offset, slope.as_vec3()))
    }

    /// Blends over the same triangles as a mesh has. `place` is in cells.
    #[inline(always)]
    fn offset(&mut self, face: u8, level: u8, place: DVec2) -> Option<f32> {
        let cell = place.as_uvec2().min(UVec2::splat((CELLS << level) - 1));
        let key = NodeKey { face, level, x: cell.x / CELLS, y: cell.y / CELLS };
        if self.last.is_none_or(|(last, _)| last != key) {
            self.last = Some((key, self.edits.branch(key).and_then(|branch| branch.tile.as_deref())));
        }
        let (tile, first) = (self.last?.1?, (cell.y % CELLS) as usize * SIDE + (cell.x % CELLS) as usize);
        let (across, along, share) = (tile[first + 1], tile[first + SIDE], (place - cell.as_dvec2()).as_vec2());
        Some(if share.element_sum() <= 1.0 {
            tile[first] + (across - tile[first]) * share.x + (along - tile[first]) * share.y
        } else {
            let far = tile[first + SIDE + 1];
            far + (along - far) * (1.0 - share.x) + (across - far) * (1.0 - share.y)
        })
    }
}
