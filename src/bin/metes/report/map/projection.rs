//! From metres in the world to pixels in a panel.

use metes::glam::{DVec2, Vec3Swizzles};
use metes::{Aabb, Land, Parcel};

/// A rectangle: of the world, in the two axes of a view, or of the picture.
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

    pub fn around(points: impl Iterator<Item = DVec2>) -> Option<Self> {
        points.map(|point| Self { low: point, high: point }).reduce(Self::union)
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

    pub fn centre(self) -> DVec2 {
        self.low.midpoint(self.high)
    }
}

/// Where one view of a panel shows each place in the world.
#[derive(Clone, Copy)]
pub struct Projection {
    centre: DVec2,
    /// Pixels to a metre, across and up.
    pub scale: DVec2,
    pub frame: Area,
    /// It is seen from the south, and not from above.
    pub is_side_view: bool,
}

impl Projection {
    /// Fits the land into the square `frame`, with as much of the faults as leaves the land easy to see.
    pub fn plan(frame: Area, land: Area, faults: impl Iterator<Item = Area>) -> Self {
        let reach = land.grown(DVec2::splat(land.size().max_element() * 0.4));
        let shown = faults.map(|fault| fault.clamped(reach)).fold(land, Area::union);
        let scale = DVec2::splat(frame.size().x / (shown.size().max_element() * 1.12));
        Self { centre: shown.centre(), scale, frame, is_side_view: false }
    }

    /// A view that lines up with this plan, and shows from the ground to `top`. It squeezes heights if it must.
    pub fn side(&self, frame: Area, top: f64) -> Self {
        let up = self.scale.x.min(frame.size().y / (top * 1.2));
        let middle = frame.size().y * 0.42 / up;
        Self { centre: self.centre.with_y(middle), scale: self.scale.with_y(up), frame, is_side_view: true }
    }

    pub fn pixel(&self, place: DVec2) -> DVec2 {
        self.frame.centre() + (place - self.centre) * self.scale * DVec2::new(1.0, -1.0)
    }

    /// What lies beyond the frame is drawn at its edge, so that nothing goes missing.
    pub fn pixels(&self, area: Area) -> Area {
        let [a, b] = [area.low, area.high].map(|corner| self.pixel(corner));
        Area { low: a.min(b), high: a.max(b) }.clamped(self.frame)
    }
}
