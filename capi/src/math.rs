//! Vectors, boxes and the like as C lays them out, and conversions of plain arguments.

use std::time::Duration;

use engine::glam::{Affine3A, DVec3, Quat, Vec3};
use engine::{Aabb, Entity, Parcel, Pose, Transform};

use crate::error::{Error, Result};
use crate::handles::MetesEntity;

/// A vector, or a position in a scene. Space is left-handed, with +Y up and +Z north, in metres.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs)]
pub struct MetesVec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

/// A position in the world.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs)]
pub struct MetesPoint {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

/// A rotation.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs)]
pub struct MetesQuat {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

/// An affine matrix.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MetesMatrix {
    /// Three rows of four. The translation is in elements 3, 7 and 11.
    pub rows: [f32; 12],
}

/// An axis-aligned box.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs)]
pub struct MetesBox {
    pub min: MetesVec3,
    pub max: MetesVec3,
}

/// Where an entity is, relative to its parent. This is also the component's wire form.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs)]
pub struct MetesTransform {
    pub position: MetesVec3,
    pub rotation: MetesQuat,
    pub scale: MetesVec3,
    /// 0 is the scene's root.
    pub parent: MetesEntity,
}

/// Where a player or the camera is in the world.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs)]
pub struct MetesPose {
    pub position: MetesPoint,
    pub rotation: MetesQuat,
}

/// The square of land from (16x, 16z) to (16x + 16, 16z + 16).
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs)]
pub struct MetesParcel {
    pub x: i32,
    pub z: i32,
}

macro_rules! convert_both_ways {
    ($($ours:ident <=> $theirs:ident { $($field:ident),* })*) => {$(
        impl From<$ours> for $theirs {
            #[inline]
            fn from(value: $ours) -> Self {
                Self { $($field: value.$field.into()),* }
            }
        }

        impl From<$theirs> for $ours {
            #[inline]
            fn from(value: $theirs) -> Self {
                Self { $($field: value.$field.into()),* }
            }
        }
    )*};
}

convert_both_ways! {
    MetesVec3 <=> Vec3 { x, y, z }
    MetesPoint <=> DVec3 { x, y, z }
    MetesBox <=> Aabb { min, max }
    MetesPose <=> Pose { position, rotation }
    MetesParcel <=> Parcel { x, z }
}

impl From<MetesQuat> for Quat {
    #[inline]
    fn from(MetesQuat { x, y, z, w }: MetesQuat) -> Self {
        Self::from_xyzw(x, y, z, w)
    }
}

impl From<Quat> for MetesQuat {
    #[inline]
    fn from(rotation: Quat) -> Self {
        let [x, y, z, w] = rotation.to_array();
        Self { x, y, z, w }
    }
}

impl From<MetesMatrix> for Affine3A {
    #[inline]
    fn from(MetesMatrix { rows }: MetesMatrix) -> Self {
        Self::from_cols_array(&std::array::from_fn(|index| rows[index % 3 * 4 + index / 3]))
    }
}

impl From<Affine3A> for MetesMatrix {
    #[inline]
    fn from(matrix: Affine3A) -> Self {
        let columns = matrix.to_cols_array();
        Self { rows: std::array::from_fn(|index| columns[index % 4 * 3 + index / 4]) }
    }
}

impl From<MetesTransform> for Transform {
    #[inline]
    fn from(MetesTransform { position, rotation, scale, parent }: MetesTransform) -> Self {
        let parent = Entity::from_bits(parent);
        Self { position: position.into(), rotation: rotation.into(), scale: scale.into(), parent }
    }
}

impl From<Transform> for MetesTransform {
    #[inline]
    fn from(Transform { position, rotation, scale, parent }: Transform) -> Self {
        Self { position: position.into(), rotation: rotation.into(), scale: scale.into(), parent: parent.to_bits() }
    }
}

#[inline]
pub(crate) fn duration(seconds: f64, name: &str) -> Result<Duration> {
    Duration::try_from_secs_f64(seconds).map_err(|_| Error::bad_value(name, seconds, "from 0 to 1e19"))
}

/// The choice that a constant stands for, where the constants count from 0.
pub(crate) fn choose<T: Copy>(choices: &[T], index: u32, name: &str, prefix: &str) -> Result<T> {
    choices.get(index as usize).copied().ok_or_else(|| not_a_constant(name, index, prefix))
}

pub(crate) fn not_a_constant(name: &str, value: u32, prefix: &str) -> Error {
    Error::bad_value(name, value, &format!("one of the {prefix} constants"))
}

pub(crate) fn flag(value: u32, name: &str) -> Result<bool> {
    if value > 1 { Err(Error::bad_value(name, value, "0 or 1")) } else { Ok(value == 1) }
}

/// The bits of the conditions that hold.
pub(crate) fn bits<const N: usize>(conditions: [(bool, u32); N]) -> u32 {
    conditions.iter().map(|&(holds, bit)| u32::from(holds) * bit).sum()
}
