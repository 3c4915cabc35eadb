//! Brings the ground to the scenes, and says when it cannot be brought to one.

use glam::{DVec3, Vec3Swizzles};

use super::surface::Surface;
use super::{Shape, TerrainSettings};
use crate::bounds::Parcel;

/// The most parcels that are sampled to place a terrain.
const MAX_SAMPLES: usize = 1024;
/// With the default blend, ground that is levelled by more than this has walls of over 70 degrees.
const STEEP_GAP: f64 = 192.0;
/// Scenes whose land is under the sea are placed this many metres over it, on an island of level ground.
const FREEBOARD: f32 = 2.0;

/// Why the ground does not meet a scene.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GroundError {
    /// The scene has no ground, because flat terrain ends before it.
    #[error(
        "its parcel {parcel} has no ground, because it is beyond the terrain's edge: the terrain needs a `size` of {size_needed} or a nearer `centre`"
    )]
    BeyondEdge {
        /// One of the parcels with no ground.
        parcel: Parcel,
        /// The side of a square that would hold it, in metres.
        size_needed: f64,
    },
    /// The scene has no ground, because the planet curves away from it or is somewhere else.
    #[error(
        "its parcel {parcel} has no ground, because it is {altitude:.0} m from the planet's surface: the planet needs a larger `radius` or a nearer `centre`"
    )]
    OffPlanet {
        /// One of the parcels with no ground.
        parcel: Parcel,
        /// Its distance from the base surface, in metres.
        altitude: f64,
    },
    /// The scene has level ground, but that is down a shaft or on a pillar.
    #[error(
        "its parcel {parcel} is {}, because the land there is at y = {land:.0}: move the terrain with `centre`, or raise `blend`",
        if *land > 0.0 { "down a shaft" } else { "on a pillar" }
    )]
    Steep {
        /// One of the parcels that are far from the land.
        parcel: Parcel,
        /// How far the land is over the parcel before it is levelled, in metres.
        land: f64,
    },
}

impl Surface {
    /// The source's own heights under positions relative to the centre.
    fn natural_heights(&self, positions: impl Iterator<Item = DVec3>) -> Vec<f32> {
        let bases: Vec<_> = positions.map(|position| self.settings.shape.base_under(position)).collect();
        let ([x, y, z], mut heights) = (super::queries::columns(&bases), vec![0.0; bases.len()]);
        self.sample_heights([&x, &y, &z], &mut heights);
        heights
    }

    /// The centre's height at which the land has half of the parcels over it and half under it. That is `None` if
    /// none is over the terrain.
    pub fn centre_height_for(&self, mut parcels: Vec<Parcel>) -> Option<f64> {
        let shape = self.settings.shape;
        parcels.retain(|&parcel| shape.spans(parcel.middle()) && parcel.middle().length() * shape.curvature() <= 0.5);
        parcels.sort_unstable();
        let points: Vec<_> =
            parcels.iter().step_by(parcels.len() / MAX_SAMPLES + 1).copied().map(Parcel::middle).collect();
        let mut centre = shape.default_centre();
        let lowest_dry = self.settings.sea_level.map_or(f32::NEG_INFINITY, |level| level as f32 + FREEBOARD);
        // On a planet, moving the centre changes which point is under each parcel.
        for _ in 0..if shape.curvature() > 0.0 { 6 } else { 1 } {
            let heights = self.natural_heights(points.iter().map(|&point| point - centre));
            let heights = heights.into_iter().map(|height| if height < lowest_dry { lowest_dry } else { height });
            let depths = points.iter().zip(heights).map(|(point, height)| match shape {
                Shape::Flat { .. } => f64::from(height),
                Shape::Planet { radius } => ((radius + f64::from(height)).powi(2) - point.length_squared()).sqrt(),
            });
            let mut depths: Vec<_> = depths.filter(|depth| depth.is_finite()).collect();
            depths.sort_unstable_by(f64::total_cmp);
            centre.y = 0.0 - *depths.get(depths.len() / 2)?;
        }
        Some(centre.y)
    }

    /// Whether this terrain gives a parcel ground, once it is levelled.
    pub fn check_parcel(&self, parcel: Parcel) -> Result<(), GroundError> {
        let TerrainSettings { shape, centre, blend, .. } = self.settings;
        let local = parcel.middle() - centre;
        let size_needed = 2.0 * local.xz().abs().max_element() + f64::from(Parcel::SIZE);
        if matches!(shape, Shape::Flat { size } if size < size_needed) {
            return Err(GroundError::BeyondEdge { parcel, size_needed: size_needed.ceil() });
        }
        if !self.can_level(parcel.middle().xz()) {
            return Err(GroundError::OffPlanet { parcel, altitude: shape.height_of(local).abs() });
        }
        let land = f64::from(self.natural_heights([local].into_iter())[0]) - shape.height_of(local);
        if land.abs() > STEEP_GAP.max(2.0 * blend) { Err(GroundError::Steep { parcel, land }) } else { Ok(()) }
    }
}
