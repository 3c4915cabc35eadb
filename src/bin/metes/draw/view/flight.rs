//! The camera: where it faces, and how it flies.

use metes::glam::{DQuat, DVec2, DVec3};
use metes::render::framing;
use metes::{Camera, Pose, World};
use winit::keyboard::KeyCode::{KeyA, KeyD, KeyE, KeyQ, KeyS, KeyW, ShiftLeft};

use super::controls::Controls;

/// In metres a second. Higher up, the speed is one altitude a second.
const SLOWEST: f64 = 8.0;
const BOOST: f64 = 5.0;
const STEEPEST: f64 = 1.55;

pub struct Flight {
    pub position: DVec3,
    /// Level with the ground.
    pub heading: DVec3,
    pitch: f64,
}

impl Flight {
    pub fn new(Pose { position, rotation }: Pose, world: &World) -> Self {
        let (rotation, up) = (rotation.as_dquat(), framing::up_at(world, position));
        let pitch = (rotation * DVec3::Z).dot(up).clamp(-1.0, 1.0).asin();
        let mut flight = Self { position, heading: (rotation * DVec3::X).cross(up), pitch };
        flight.turn(world, DVec2::ZERO);
        flight
    }

    /// Turns right and down, in radians.
    pub fn turn(&mut self, world: &World, turn: DVec2) {
        let up = framing::up_at(world, self.position);
        let level = self.heading.reject_from_normalized(up).normalize_or(up.any_orthonormal_vector());
        self.heading = DQuat::from_axis_angle(up, turn.x) * level;
        self.pitch = (self.pitch - turn.y).clamp(-STEEPEST, STEEPEST);
    }

    pub fn fly(&mut self, world: &World, controls: &Controls, seconds: f64) {
        let up = framing::up_at(world, self.position);
        let way = self.forward(up) * controls.axis(KeyW, KeyS)
            + up.cross(self.heading) * controls.axis(KeyD, KeyA)
            + up * controls.axis(KeyE, KeyQ);
        if let Some(way) = way.try_normalize() {
            let boost = if controls.is_held(ShiftLeft) { BOOST } else { 1.0 };
            let speed = framing::altitude(world, self.position).max(SLOWEST) * boost;
            self.position = framing::above_ground(world, self.position + way * speed * seconds);
        }
    }

    pub fn camera(&self, world: &World) -> Camera {
        let up = framing::up_at(world, self.position);
        Camera { position: self.position, ..Camera::looking_at(DVec3::ZERO, self.forward(up), up) }
    }

    fn forward(&self, up: DVec3) -> DVec3 {
        self.heading * self.pitch.cos() + up * self.pitch.sin()
    }
}
