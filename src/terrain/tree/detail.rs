//! How near the camera must be for a node to split.

use glam::DVec3;

use super::Node;
use crate::terrain::HeightRange;
use crate::terrain::shape::Footprint;
use crate::terrain::surface::Surface;

/// A node's error is judged from its vertices, which may all miss a small feature. So it splits within this many of its
/// widths, however smooth it looks.
const LEAST_DETAIL: f64 = 0.25;
/// The same, where ground has been levelled or edited. Small features are common there, and scenes need exact floors.
const CHANGED_DETAIL: f64 = 1.5;

/// The camera, as far as it sets the level of detail.
#[derive(Clone, Copy, Debug)]
pub(in crate::terrain) struct Eye {
    pub position: DVec3,
    /// The pixels that a metre covers, a metre away.
    pub pixels_per_metre: f64,
}

pub(super) struct Detail<'a> {
    surface: &'a Surface,
    position: DVec3,
    /// The distance at which an error of a metre covers the pixels that are allowed.
    reach_per_metre: f64,
    curvature: f64,
    /// The base point under the camera, and the camera's height over it.
    base: DVec3,
    height: f64,
    level_reach: Option<Footprint>,
}

impl<'a> Detail<'a> {
    pub fn new(surface: &'a Surface, eye: Eye) -> Self {
        let (shape, local) = (surface.settings.shape, eye.position - surface.settings.centre);
        Self {
            surface,
            position: eye.position,
            reach_per_metre: eye.pixels_per_metre / surface.settings.pixel_error,
            curvature: shape.curvature(),
            base: shape.base_under(local),
            height: shape.height_of(local),
            level_reach: surface.level_reach(),
        }
    }

    /// The camera's distance from a node of this `width`, as a share of the distance at which that node splits.
    pub fn distance_share(&self, node: &Node, width: f64) -> f64 {
        let settings = &self.surface.settings;
        if settings.detail > 0.0 {
            return node.distance(self.position) / (settings.detail * width);
        }
        let is_changed = self.level_reach.is_some_and(|reach| reach.touches(node.footprint))
            || settings.edits.range_in(node.key).is_some();
        let least_reach = width * if is_changed { CHANGED_DETAIL } else { LEAST_DETAIL };
        let shares = node.quarters.iter().zip(node.errors).map(|(&quarter, error)| {
            let reach = least_reach.max(f64::from(error) * self.reach_per_metre);
            self.distance_squared(quarter, node.heights) / (reach * reach)
        });
        shares.fold(f64::INFINITY, f64::min).sqrt()
    }

    /// To a range of heights over a footprint. From above, that is far tighter than a sphere.
    fn distance_squared(&self, footprint: Footprint, heights: HeightRange) -> f64 {
        let low = f64::from(heights.min);
        let vertical = self.height - self.height.clamp(low, heights.max.into());
        let level = (self.base.distance(footprint.centre) - footprint.radius).max(0.0);
        // The law of cosines, for two points at different distances from a planet's centre.
        vertical * vertical
            + level * level * ((1.0 + self.height * self.curvature) * (1.0 + low * self.curvature)).max(0.0)
    }
}
