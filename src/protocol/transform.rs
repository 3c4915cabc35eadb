use glam::{DVec3, Quat, Vec3};

use super::Entity;
use crate::simd::vec4;

/// Where an entity is, relative to its parent. The frame is left-handed, with +Y up and +Z north, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// The offset from the parent.
    pub position: Vec3,
    /// It need not be normalised. A zero or non-finite one counts as no rotation.
    pub rotation: Quat,
    /// The scale along the entity's own axes.
    pub scale: Vec3,
    /// A parent that does not exist counts as the root, until it does.
    pub parent: Entity,
}

impl Transform {
    /// At the scene's origin, unrotated and unscaled.
    pub const IDENTITY: Self = Self::at(Vec3::ZERO);
    /// The length of a Transform on the wire.
    pub const BYTES: usize = 44;

    /// At `position` under the root, unrotated and unscaled.
    pub const fn at(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY, scale: Vec3::ONE, parent: Entity::ROOT }
    }

    /// Reads the wire form. Every bit survives, those of a NaN too.
    #[inline]
    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        let words = bytes.as_chunks().0;
        let parent = Entity::from_bits(u32::from_le_bytes(words[10]));
        Self::from_floats(std::array::from_fn(|n| f32::from_le_bytes(words[n])), parent)
    }

    /// The wire form.
    #[inline]
    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        let mut bytes = [0; Self::BYTES];
        let words = bytes.as_chunks_mut().0;
        for (word, value) in words.iter_mut().zip(self.floats()) {
            *word = value.to_le_bytes();
        }
        words[10] = self.parent.to_bits().to_le_bytes();
        bytes
    }

    #[inline]
    pub(crate) fn from_floats([x, y, z, i, j, k, w, sx, sy, sz]: [f32; 10], parent: Entity) -> Self {
        Self {
            position: Vec3::new(x, y, z),
            rotation: Quat::from_xyzw(i, j, k, w),
            scale: Vec3::new(sx, sy, sz),
            parent,
        }
    }

    #[inline]
    pub(crate) fn floats(&self) -> [f32; 10] {
        let Self { position: p, rotation: r, scale: s, .. } = self;
        [p.x, p.y, p.z, r.x, r.y, r.z, r.w, s.x, s.y, s.z]
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// Where a player or the camera is in the world.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    /// In world coordinates.
    pub position: DVec3,
    /// About the position.
    pub rotation: Quat,
}

impl Pose {
    /// At `position`, unrotated.
    pub fn at(position: impl Into<DVec3>) -> Self {
        Self { position: position.into(), rotation: Quat::IDENTITY }
    }

    /// The same in a scene whose origin is at `origin` in the world.
    pub(crate) fn relative_to(&self, origin: DVec3) -> Transform {
        Transform { rotation: self.rotation, ..Transform::at((self.position - origin).as_vec3()) }
    }
}

/// The rotation normalised, or none if it is zero or not finite.
#[inline]
pub(crate) fn unit(rotation: Quat) -> Quat {
    let square = vec4::dot(rotation, rotation);
    if (1e-20..1e20).contains(&square) {
        return rotation / square.sqrt();
    }
    Some(rotation.as_dquat().normalize().as_quat()).filter(|unit| unit.is_finite()).unwrap_or(Quat::IDENTITY)
}
