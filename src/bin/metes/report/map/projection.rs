//! From metres in the world to pixels in a panel.

use metes::glam::{DVec2, Vec3Swizzles};
use metes::{Aabb, Land, Parcel};

/// A rectangle: of the world, in X and Z, or of the picture.
#[derive(Clone, Copy)]
pub struct Area {
    pub low: DVec2,
    pub high: DVec2,
}

impl Area {
    pub fn of_parcel(parcel: Parcel) -> Self {
        let low = parcel.corner().xz();
        Self { low, high: low + f64::from(Parcel::SIZE) }
    }

    pub fn under(aabb: &Aabb, land: &Land) -> Self {
        let origin = land.base().corner().xz();
        Self { low: origin + aabb.min.xz().as_dvec2(), high: origin + aabb.max.xz().as_dvec2() }
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn grown(self, margin: DVec2) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    pub fn clamped(self, to: Self) -> Self {
        Self { low: self.low.clamp(to.low, to.high), high: self.high.clamp(to.low, to.high) }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.low.cmplt(other.high).all() && other.low.cmplt(self.high).all()
    }

    pub fn size(self) -> DVec2 {
        self.high - self.low
    }
}

/// Where a panel shows each place in the world.
pub struct Projection {
    centre: DVec2,
    /// Pixels to a metre.
    pub scale: f64,
    pub frame: Area,
}

impl Projection {
    /// Fits the land into the square `frame`, with as much of the faults as leaves the land easy to see.
    pub fn new(frame: Area, land: Area, faults: impl Iterator<Item = Area>) -> Self {
        let reach = land.grown(DVec2::splat(land.size().max_element() * 0.4));
        let shown = faults.map(|fault| fault.clamped(reach)).fold(land, Area::union);
        Self {
            centre: shown.low.midpoint(shown.high),
            scale: frame.size().x / (shown.size().max_element() * 1.12),
            frame,
        }
    }

    /// What lies beyond the frame is drawn at its edge, so that nothing goes missing.
    pub fn pixels(&self, area: Area) -> Area {
        let middle = self.frame.low.midpoint(self.frame.high);
        let pixel = |x: f64, z: f64| middle + DVec2::new(x - self.centre.x, self.centre.y - z) * self.scale;
        Area { low: pixel(area.low.x, area.high.y), high: pixel(area.high.x, area.low.y) }.clamped(self.frame)
    }
}
