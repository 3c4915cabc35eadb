//! What an entity's components say of its parts, in a form that can be hashed.

use glam::Vec3;

use crate::bounds::Surface;
use crate::math::Aabb;
use crate::protocol::Primitive;
use crate::scene::systems::figures::{NftShape, TextShape};

pub(super) const HALF_CUBE: Vec3 = Vec3::splat(0.5);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::scene) struct Key {
    pub(super) mesh: Option<Solid>,
    pub(super) collider: Option<Solid>,
    pub(super) figures: Option<Figures>,
    /// A handle in [`Models`], if the model has loaded.
    pub(super) model: Option<u16>,
    /// The client makes no primitive for an entity that has no Transform.
    pub(super) omits_primitives: bool,
    /// The model's visible meshes are colliders too.
    pub(super) has_solid_meshes: bool,
}

/// Few entities have any of these, so the others hash one byte for them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Figures {
    pub(super) text: TextShape,
    pub(super) nft: Option<NftShape>,
    pub(super) has_avatar: bool,
}

impl Key {
    #[inline]
    pub(super) fn change_figures(&mut self, change: impl FnOnce(&mut Figures)) {
        change(self.figures.get_or_insert_default());
        self.figures.take_if(|figures| *figures == Figures::default());
    }

    #[inline]
    pub(super) fn has_primitives(&self) -> bool {
        self.mesh.is_some() || self.collider.is_some() || self.figures.is_some()
    }
}

/// A [`Primitive`], in a form that can be hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::scene) enum Solid {
    Box,
    Sphere,
    Plane,
    /// The bits of its radii at the top and at the bottom.
    Cylinder(u32, u32),
}

impl From<Primitive> for Solid {
    fn from(primitive: Primitive) -> Self {
        match primitive {
            Primitive::Box => Self::Box,
            Primitive::Sphere => Self::Sphere,
            Primitive::Plane => Self::Plane,
            Primitive::Cylinder { top, bottom } => Self::Cylinder(top.abs().to_bits(), bottom.abs().to_bits()),
        }
    }
}

impl Solid {
    #[inline]
    pub(super) fn bounds(self, plane_depth: f32) -> Aabb {
        let half = match self {
            Self::Box | Self::Sphere => HALF_CUBE,
            Self::Plane => HALF_CUBE.with_z(plane_depth / 2.0),
            // Comparing bits keeps a NaN.
            Self::Cylinder(top, bottom) => Vec3::splat(f32::from_bits(top.max(bottom))).with_y(0.5),
        };
        Aabb::new(-half, half)
    }

    pub(super) fn surface(self) -> Surface<'static> {
        match self {
            Self::Box | Self::Plane => Surface::Box,
            Self::Sphere => Surface::Sphere,
            Self::Cylinder(top, bottom) => {
                Surface::Cylinder { top: f32::from_bits(top), bottom: f32::from_bits(bottom) }
            }
        }
    }
}
