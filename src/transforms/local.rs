use std::borrow::Borrow;

use crate::math::MatrixLanes;
use crate::simd::{Arithmetic, WIDEST};

/// A position, a rotation and a scale, as the scene sent them.
pub(crate) type Local = [f32; 10];

pub(super) const IDENTITY: Local = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0];

/// The four floats from `start`.
#[inline(always)]
fn four(floats: &Local, start: usize) -> &[f32; 4] {
    &floats[start..].as_chunks().0[0]
}

/// Scale, then rotation, then translation.
#[inline(always)]
pub(super) fn matrices<L: Arithmetic>(lanes: L, locals: &[impl Borrow<Local>]) -> MatrixLanes<L> {
    let locals = &locals[..L::WIDTH];
    let mut rotation = lanes.columns(|lane| four(locals[lane].borrow(), 3));
    let mut square = length_squared::<L>(&rotation);
    let in_range = lanes.lane_bits(lanes.less(lanes.splat(1e-20), square) & lanes.less(square, lanes.splat(1e20)));
    if in_range != L::ALL {
        let rotations = rescaled_rotations(locals, in_range);
        rotation = lanes.columns(|lane| &rotations[lane]);
        square = length_squared::<L>(&rotation);
    }

    let [_, sx, sy, sz] = lanes.columns(|lane| four(locals[lane].borrow(), 6));
    let [px, py, pz, _] = lanes.columns(|lane| four(locals[lane].borrow(), 0));
    MatrixLanes::compose(lanes, [px, py, pz], (rotation, square), [sx, sy, sz])
}

/// The rotations, with those not `in_range` brought to a length that can be squared, or else made the identity.
#[cold]
fn rescaled_rotations(locals: &[impl Borrow<Local>], in_range: u16) -> [[f32; 4]; WIDEST] {
    let mut rotations = [[0.0; 4]; WIDEST];
    for (lane, (rotation, local)) in rotations.iter_mut().zip(locals).enumerate() {
        let own = glam::Vec4::from(*four(local.borrow(), 3));
        let scaled = || Some(own / own.abs().max_element()).filter(|scaled| scaled.is_finite());
        *rotation = if in_range >> lane & 1 == 1 { own } else { scaled().unwrap_or(glam::Vec4::W) }.to_array();
    }
    rotations
}

#[inline(always)]
fn length_squared<L: Arithmetic>(&[x, y, z, w]: &[L::Floats; 4]) -> L::Floats {
    (x * x + y * y) + (z * z + w * w)
}
