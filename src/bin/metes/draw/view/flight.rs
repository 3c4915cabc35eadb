//! The free camera.

use std::collections::BTreeSet;

use metes::glam::{DQuat, DVec2, DVec3};
use metes::{Camera, Pose, World};
use winit::event::{KeyEvent, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

use crate::draw::framing::{self, REACH};

/// In metres a second. Higher up, the speed is one altitude a second.
const SLOWEST: f64 = 8.0;
const BOOST: f64 = 5.0;
const RADIANS_PER_PIXEL: f64 = 0.004;
const RADIANS_PER_SECOND: f64 = 1.5;
const STEEPEST: f64 = 1.55;

#[derive(Default)]
pub struct Flight {
    position: DVec3,
    /// Level with the ground.
    heading: DVec3,
    pitch: f64,
    held: BTreeSet<KeyCode>,
    is_dragging: bool,
    cursor: DVec2,
    dragged: DVec2,
}

impl Flight {
    pub fn new(pose: Pose, world: &World) -> Self {
        let mut flight = Self::default();
        flight.set_pose(pose, world);
        flight
    }

    pub fn set_pose(&mut self, Pose { position, rotation }: Pose, world: &World) {
        let (rotation, up) = (rotation.as_dquat(), framing::up_at(world, position));
        self.position = position;
        self.heading = (rotation * DVec3::X).cross(up);
        self.pitch = (rotation * DVec3::Z).dot(up).clamp(-1.0, 1.0).asin();
    }

    pub fn on_event(&mut self, event: &WindowEvent) {
        match *event {
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, .. }, ..
            } => {
                _ = if state.is_pressed() { self.held.insert(key) } else { self.held.remove(&key) };
            }
            WindowEvent::MouseInput { state, .. } => self.is_dragging = state.is_pressed(),
            WindowEvent::CursorMoved { position, .. } => {
                let from = std::mem::replace(&mut self.cursor, DVec2::new(position.x, position.y));
                self.dragged += (self.cursor - from) * f64::from(self.is_dragging);
            }
            WindowEvent::Focused(false) => (self.held, self.is_dragging) = Default::default(),
            _ => {}
        }
    }

    pub fn advance(&mut self, world: &World, seconds: f64) -> Camera {
        use KeyCode::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp, KeyA, KeyD, KeyE, KeyQ, KeyS, KeyW, ShiftLeft};
        let axis = |more, less| f64::from(self.held.contains(&more)) - f64::from(self.held.contains(&less));
        let turn = DVec2::new(axis(ArrowRight, ArrowLeft), axis(ArrowDown, ArrowUp)) * RADIANS_PER_SECOND * seconds
            + std::mem::take(&mut self.dragged) * RADIANS_PER_PIXEL;
        let up = framing::up_at(world, self.position);
        let level = self.heading.reject_from_normalized(up).normalize_or(up.any_orthonormal_vector());
        self.heading = DQuat::from_axis_angle(up, turn.x) * level;
        self.pitch = (self.pitch - turn.y).clamp(-STEEPEST, STEEPEST);
        let forward = self.heading * self.pitch.cos() + up * self.pitch.sin();

        let way = forward * axis(KeyW, KeyS) + up.cross(self.heading) * axis(KeyD, KeyA) + up * axis(KeyE, KeyQ);
        if let Some(way) = way.try_normalize() {
            let boost = if self.held.contains(&ShiftLeft) { BOOST } else { 1.0 };
            let speed = framing::altitude(world, self.position).max(SLOWEST) * boost;
            self.position =
                framing::above_ground(world, (self.position + way * speed * seconds).clamp_length_max(REACH));
        }
        Camera { position: self.position, ..Camera::looking_at(DVec3::ZERO, forward, up) }
    }
}
