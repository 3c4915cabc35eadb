//! The ways that a billboard can face, as a function of its axes.

use std::f64::consts::{PI, TAU};

use glam::{Quat, Vec3};

use super::axes::{Cell, middle};
use crate::animation::Drift;
use crate::protocol::components::BillboardMode as Mode;

#[derive(Clone, Copy, Debug)]
pub(super) struct Facing {
    yaws: bool,
    pitches: bool,
    /// The roll that it copies from what it faces, which is taken to stay as it is.
    roll: Quat,
    /// Whether what it faces can be anywhere. If not, it turns only when it is moved itself.
    pub has_moving_target: bool,
}

impl Facing {
    /// `None` if the mode has no direction to choose.
    pub fn new(mode: u8, roll: Quat, has_moving_target: bool) -> Option<Self> {
        let [pitches, yaws, rolls] = [Mode::BmX, Mode::BmY, Mode::BmZ].map(|axis| mode & axis as u8 != 0);
        let roll = if rolls { roll } else { Quat::IDENTITY };
        (yaws || pitches).then_some(Self { yaws, pitches, roll, has_moving_target })
    }

    pub fn axes(&self) -> usize {
        usize::from(self.yaws) + usize::from(self.pitches)
    }

    /// Its rotation in the scene at the middle of a cell, and how far that can turn within the cell.
    pub fn at(&self, first_axis: usize, cell: &Cell) -> (Quat, Drift) {
        let turn = |axis: usize, whole: f64| Drift::new(axis, ((cell[axis][1] - cell[axis][0]) / 2.0 * whole) as f32);
        let (share, mut drift) = (middle(cell[first_axis]), turn(first_axis, TAU));
        let (yaw, pitch) = match (self.yaws, self.pitches) {
            (true, true) => {
                drift = drift + turn(first_axis + 1, PI);
                (share * TAU, (middle(cell[first_axis + 1]) - 0.5) * PI)
            }
            (true, false) => (share * TAU, 0.0),
            // It faces north or south, and flips as what it faces passes overhead.
            _ => {
                if cell[first_axis][0] < 0.5 && cell[first_axis][1] >= 0.5 {
                    drift = Drift::new(first_axis, 2.0);
                }
                if share < 0.5 { (0.0, (share - 0.25) * TAU) } else { (PI, (share - 0.75) * TAU) }
            }
        };
        (about(Vec3::Y, yaw) * about(Vec3::X, pitch) * self.roll, drift)
    }
}

/// libm gives the same bits on every platform.
fn about(axis: Vec3, angle: f64) -> Quat {
    let (sine, cosine) = libm::sincos(angle / 2.0);
    Quat::from_vec4((axis * sine as f32).extend(cosine as f32))
}
