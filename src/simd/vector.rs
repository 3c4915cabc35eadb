use std::ops::{Add, Sub};

use super::Arithmetic;

/// A vector in three dimensions for each lane.
#[derive(Clone, Copy)]
pub(crate) struct Vector<L: Arithmetic>(pub [L::Floats; 3]);

impl<L: Arithmetic> Vector<L> {
    #[inline(always)]
    pub fn splat(lanes: L, [x, y, z]: [f32; 3]) -> Self {
        Self([lanes.splat(x), lanes.splat(y), lanes.splat(z)])
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L::Floats {
        self.0[0] * other.0[0] + self.0[1] * other.0[1] + self.0[2] * other.0[2]
    }

    #[inline(always)]
    pub fn scaled(self, by: L::Floats) -> Self {
        Self([self.0[0] * by, self.0[1] * by, self.0[2] * by])
    }
}

impl<L: Arithmetic> Add for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self([self.0[0] + other.0[0], self.0[1] + other.0[1], self.0[2] + other.0[2]])
    }
}

impl<L: Arithmetic> Sub for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self([self.0[0] - other.0[0], self.0[1] - other.0[1], self.0[2] - other.0[2]])
    }
}
