//! Sums over four lanes that have the same bits on every CPU. glam adds the lanes in one order on SSE2 and in another on NEON.

use glam::Vec4;

#[inline]
pub(crate) fn dot(left: impl Into<Vec4>, right: impl Into<Vec4>) -> f32 {
    let [x, y, z, w] = (left.into() * right.into()).to_array();
    (x + z) + (y + w)
}

#[inline]
pub(crate) fn length(vector: Vec4) -> f32 {
    dot(vector, vector).sqrt()
}

#[inline]
pub(crate) fn normalize_or(vector: Vec4, fallback: Vec4) -> Vec4 {
    let scale = length(vector).recip();
    if scale.is_finite() && scale > 0.0 { vector * scale } else { fallback }
}
