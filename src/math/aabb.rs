use glam::Vec3;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aabb {
    /// The corner with the lowest coordinates.
    pub min: Vec3,
    /// The corner with the highest coordinates.
    pub max: Vec3,
}

impl Aabb {
    /// The box from `min` to `max`.
    #[inline]
    pub fn new(min: impl Into<Vec3>, max: impl Into<Vec3>) -> Self {
        Self { min: min.into(), max: max.into() }
    }

    /// Whether the box is finite, and `min` nowhere exceeds `max`.
    pub fn is_valid(&self) -> bool {
        self.min.is_finite() && self.max.is_finite() && self.min.cmple(self.max).all()
    }

    /// The box with each face moved out by `margin`.
    #[must_use]
    pub fn grown(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// The smallest box that contains both. It is NaN if either is invalid, so that the fault is not lost.
    pub fn union(self, other: Self) -> Self {
        if self.is_valid() && other.is_valid() {
            Self { min: self.min.min(other.min), max: self.max.max(other.max) }
        } else {
            Self { min: Vec3::NAN, max: Vec3::NAN }
        }
    }
}
