use std::ops::Add;

use glam::{DAffine3, DVec3, Mat3, Quat, Vec3};

use super::{Convex, Solid};

/// The points within `radius` of a segment, in a scene's coordinates or, with [`DVec3`] ends, in the world's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capsule<P = Vec3> {
    /// The centre of one end.
    pub start: P,
    /// The centre of the other.
    pub end: P,
    /// In metres.
    pub radius: f32,
}

impl<P: Copy + From<Vec3> + Add<Output = P>> Capsule<P> {
    /// A capsule with no length.
    pub fn sphere(centre: P, radius: f32) -> Self {
        Self { start: centre, end: centre, radius }
    }

    /// One that stands on `feet`. The height includes both ends.
    pub fn upright(feet: P, radius: f32, height: f32) -> Self {
        let at = |height: f32| feet + P::from(Vec3::Y * height);
        Self { start: at(radius), end: at((height - radius).max(radius)), radius }
    }
}

impl Capsule<DVec3> {
    /// The same capsule in the coordinates of a scene, whose [`origin`](crate::Scene::origin) is given.
    pub fn relative_to(&self, origin: DVec3) -> Capsule {
        Capsule { start: (self.start - origin).as_vec3(), end: (self.end - origin).as_vec3(), radius: self.radius }
    }
}

/// A region to find the colliders in.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Volume<P = Vec3> {
    /// A capsule or a sphere.
    Capsule(Capsule<P>),
    /// A box.
    Box {
        /// Its middle.
        centre: P,
        /// The lengths of its sides.
        size: Vec3,
        /// About its middle.
        rotation: Quat,
    },
}

impl<P> From<Capsule<P>> for Volume<P> {
    fn from(capsule: Capsule<P>) -> Self {
        Self::Capsule(capsule)
    }
}

impl<P: Copy + Into<DVec3>> Volume<P> {
    /// `None` if it is not finite, or has a negative radius.
    pub(crate) fn solid(&self) -> Option<Solid> {
        let solid = match *self {
            Self::Capsule(capsule) => capsule.solid(),
            Self::Box { centre, size, rotation } => {
                let axes = Mat3::from_quat(crate::protocol::unit(rotation)) * Mat3::from_diagonal(size);
                Solid::sharp(Convex::Box(DAffine3::from_mat3_translation(axes.as_dmat3(), centre.into())))
            }
        };
        let (centre, half) = solid.bounds();
        (centre.is_finite() && half.is_finite() && solid.radius >= 0.0).then_some(solid)
    }
}

impl<P: Copy + Into<DVec3>> Capsule<P> {
    #[inline]
    pub(crate) fn solid(&self) -> Solid {
        Solid { core: Convex::Segment([self.start.into(), self.end.into()]), radius: self.radius.into() }
    }
}
