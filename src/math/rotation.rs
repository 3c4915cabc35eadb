//! Rotations that have the same bits on every platform. glam's take their sines from the system's library.

use glam::{Quat, Vec3, Vec4};

use crate::simd::vec4;

/// Beyond this cosine, the arc between two rotations is too short to divide by.
const NEARLY_EQUAL: f32 = 1.0 - 1e-6;

/// `axis` is of unit length.
pub(crate) fn about(axis: Vec3, angle: f32) -> Quat {
    let (sine, cosine) = libm::sincosf(angle / 2.0);
    Quat::from_vec4((axis * sine).extend(cosine))
}

/// Goes a `share` of the shorter way between two unit rotations.
pub(crate) fn slerp(from: Quat, to: Quat, share: f32) -> Quat {
    let cosine = vec4::dot(from, to);
    let weights = if cosine.abs() > NEARLY_EQUAL {
        [1.0 - share, share]
    } else {
        let angle = libm::acosf(cosine.abs());
        [1.0 - share, share].map(|share| libm::sinf(angle * share))
    };
    let blend = Vec4::from(from) * weights[0] + Vec4::from(to) * (weights[1] * cosine.signum());
    Quat::from_vec4(vec4::normalize_or(blend, Vec4::W))
}

#[cfg(test)]
mod tests {
    use glam::EulerRot;

    use super::*;

    #[test]
    fn they_agree_with_glam() {
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..1000 {
            let [yaw, pitch, turn] = [(); 3].map(|()| 12.0 * rng.f32() - 6.0);
            let (from, share) = (about(Vec3::Y, yaw) * about(Vec3::X, pitch), rng.f32());
            assert!(from.abs_diff_eq(Quat::from_euler(EulerRot::YXZ, yaw, pitch, 0.0), 1e-6));
            let to = from * about(Vec3::Z, turn * [1.0, 1e-3, 0.0][round % 3]);
            assert!(slerp(from, to, share).abs_diff_eq(from.slerp(to, share), 1e-4), "{from} {to} {share}");
        }
    }
}
