use glam::{Vec3, Vec3A};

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

    /// The box around some points. It is `None` without points, and NaN if any point is not finite.
    pub(crate) fn around(points: &[Vec3]) -> Option<Self> {
        let first = Vec3A::from(*points.first()?);
        // Zero times infinity or NaN is NaN, so the last sum is zero only if every point is finite.
        let (min, max, poison) = points.iter().fold((first, first, Vec3A::ZERO), |(min, max, poison), &point| {
            let point = Vec3A::from(point);
            (min.min(point), max.max(point), poison + point * 0.0)
        });
        Some(if poison.is_nan() { Self::new(Vec3::NAN, Vec3::NAN) } else { Self::new(min, max) })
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
