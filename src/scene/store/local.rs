use crate::bounds::MatrixLanes;
use crate::protocol::Transform;
use crate::simd::{LANES, Lanes};

/// Eight local transforms as the scene sent them, a field at a time: five cache lines.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(super) struct LocalBlock([[f32; LANES]; 10]);

impl LocalBlock {
    #[inline(always)]
    pub fn identity() -> Self {
        Self(Transform::IDENTITY.floats().map(|value| [value; LANES]))
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> [f32; 10] {
        std::array::from_fn(|field| self.0[field][lane])
    }

    #[inline]
    pub fn set(&mut self, lane: usize, floats: &[f32; 10]) {
        for (field, &value) in self.0.iter_mut().zip(floats) {
            field[lane] = value;
        }
    }

    /// Scale, then rotation, then translation.
    #[inline(always)]
    pub fn matrices<L: Lanes>(&self, lanes: L) -> MatrixLanes<L> {
        let [px, py, pz, x, y, z, w, sx, sy, sz] = &self.0;
        let mut rotation = [lanes.load(x), lanes.load(y), lanes.load(z), lanes.load(w)];
        let mut square = length_squared::<L>(&rotation);
        let tame = lanes.less(lanes.splat(1e-20), square) & lanes.less(square, lanes.splat(1e20));
        if lanes.bits(tame) != u8::MAX {
            let [x, y, z, w] = &self.tamed_rotations(lanes.bits(tame));
            rotation = [lanes.load(x), lanes.load(y), lanes.load(z), lanes.load(w)];
            square = length_squared::<L>(&rotation);
        }

        // Dividing the products by the squared length normalises the rotation without a square root.
        let [x, y, z, w] = rotation;
        let (one, twice) = (lanes.splat(1.0), lanes.splat(2.0) / square);
        let (x2, y2, z2) = (x * twice, y * twice, z * twice);
        let (xx, xy, xz, yy, yz, zz) = (x * x2, x * y2, x * z2, y * y2, y * z2, z * z2);
        let (wx, wy, wz) = (w * x2, w * y2, w * z2);
        let (sx, sy, sz) = (lanes.load(sx), lanes.load(sy), lanes.load(sz));
        MatrixLanes([
            [(one - (yy + zz)) * sx, (xy - wz) * sy, (xz + wy) * sz, lanes.load(px)],
            [(xy + wz) * sx, (one - (xx + zz)) * sy, (yz - wx) * sz, lanes.load(py)],
            [(xz - wy) * sx, (yz + wx) * sy, (one - (xx + yy)) * sz, lanes.load(pz)],
        ])
    }

    /// The rotations, with those not `tame` brought to a length that can be squared, or else made the identity.
    #[cold]
    fn tamed_rotations(&self, tame: u8) -> [[f32; LANES]; 4] {
        let mut rotations = [self.0[3], self.0[4], self.0[5], self.0[6]];
        for lane in (0..LANES).filter(|lane| tame >> lane & 1 == 0) {
            let wild = glam::Vec4::from(rotations.map(|field| field[lane]));
            let scaled = Some(wild / wild.abs().max_element()).filter(|scaled| scaled.is_finite());
            for (field, value) in rotations.iter_mut().zip(scaled.unwrap_or(glam::Vec4::W).to_array()) {
                field[lane] = value;
            }
        }
        rotations
    }
}

#[inline(always)]
fn length_squared<L: Lanes>(&[x, y, z, w]: &[L::Floats; 4]) -> L::Floats {
    (x * x + y * y) + (z * z + w * w)
}
