//! Converts from glTF's right-handed space to a scene's left-handed one, by negating X.

use glam::{Affine3A, DAffine3, DQuat, DVec3, Mat4, Quat, Vec3};

pub(super) fn vector([x, y, z]: [f32; 3]) -> Vec3 {
    Vec3::new(-x, y, z)
}

pub(super) fn rotation([x, y, z, w]: [f32; 4]) -> Quat {
    Quat::from_xyzw(x, -y, -z, w)
}

pub(super) fn matrix(columns: [f32; 16]) -> Affine3A {
    // Mirroring on both sides negates the entries that are in the first row or the first column, but not in both.
    let mirrored = std::array::from_fn(|n| if (n < 4) == (n % 4 == 0) { columns[n] } else { -columns[n] });
    Affine3A::from_mat4(Mat4::from_cols_array(&mirrored))
}

/// A transform as a node or an instance states it. It is `f64`, so that a deep tree loses no precision.
pub(super) struct Trs {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

impl Trs {
    /// A rotation that cannot be normalised counts as none.
    pub fn new(translation: Option<[f32; 3]>, turn: Option<[f32; 4]>, scale: Option<[f32; 3]>) -> Self {
        let unit = turn.map(|stored| rotation(stored).as_dquat().normalize()).filter(|unit| unit.is_finite());
        Self {
            translation: translation.map_or(DVec3::ZERO, |offset| vector(offset).into()),
            rotation: unit.unwrap_or(DQuat::IDENTITY),
            scale: scale.map_or(DVec3::ONE, |scale| Vec3::from(scale).into()),
        }
    }

    pub fn matrix(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}
