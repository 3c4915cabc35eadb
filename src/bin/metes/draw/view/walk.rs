//! Walking by the keys, at the official client's speeds.

use metes::glam::{Affine3A, DVec3, Vec3};
use metes::spatial::Ray;
use metes::world::{HitTarget, Walker};
use metes::{Entity, SceneId, World};
use winit::keyboard::KeyCode::{ControlLeft, KeyA, KeyD, KeyS, KeyW, ShiftLeft, Space};

use super::controls::Controls;

/// In metres a second: with Ctrl, with no other key, and with Shift.
const SPEEDS: [f32; 3] = [1.5, 8.0, 10.0];
/// In metres. It is the client's running jump.
const JUMP_HEIGHT: f32 = 1.5;
/// A smaller move is only rounding, and would end a move that a scene has under way.
const LEAST_MOVE: f64 = 1e-4;
/// A platform that goes further in one frame has been put elsewhere, and leaves the walker behind.
const LONGEST_RIDE: f32 = 4.0;
/// A walker who is this far above or below where they last stood is lost, and goes back there.
const LONGEST_FALL: f64 = 1000.0;

pub struct Walk {
    pub walker: Walker,
    last_ground: DVec3,
    /// The entity that the walker stands on, and its matrix when last seen.
    platform: Option<(SceneId, Entity, Affine3A)>,
}

impl Walk {
    /// Stands on whatever is under `from`.
    pub fn new(world: &World, from: DVec3) -> Self {
        let mut walker = Walker::new(from);
        let under = world.raycast(&Ray::new(from + DVec3::Y, Vec3::NEG_Y, f32::INFINITY, walker.layers));
        walker.position = under.map_or(from, |hit| hit.position + DVec3::Y * 0.01);
        Self { walker, last_ground: walker.position, platform: None }
    }

    pub fn advance(&mut self, world: &World, controls: &Controls, heading: DVec3, seconds: f32) {
        let start = self.walker.position;
        self.ride(world);
        let way = heading * controls.axis(KeyW, KeyS) + DVec3::Y.cross(heading) * controls.axis(KeyD, KeyA);
        let speed =
            SPEEDS[if controls.is_held(ControlLeft) { 0 } else { 1 + usize::from(controls.is_held(ShiftLeft)) }];
        if controls.is_held(Space) && self.walker.is_grounded() {
            self.walker.upward_speed = (2.0 * self.walker.gravity * JUMP_HEIGHT).sqrt();
        }
        self.walker.walk(world, way.normalize_or_zero().as_vec3() * speed, seconds);
        if self.walker.position.distance(start) < LEAST_MOVE {
            self.walker.position = start;
        }
        self.platform = self.find_platform(world);
        if (self.walker.position.y - self.last_ground.y).abs() > LONGEST_FALL {
            self.teleport(self.last_ground);
        } else if self.walker.is_grounded() {
            self.last_ground = self.walker.position;
        }
    }

    /// Puts the walker somewhere, at rest.
    pub fn teleport(&mut self, position: DVec3) {
        (self.walker.position, self.walker.upward_speed, self.platform) = (position, 0.0, None);
    }

    /// Goes along with what the walker stood on.
    fn ride(&mut self, world: &World) -> Option<()> {
        let (scene, entity, before) = self.platform?;
        let scene = world.scene(scene).ok()?;
        let now = Some(scene.entity(entity)?.world_matrix()).filter(|&now| now != before)?;
        let feet = (self.walker.position - scene.origin()).as_vec3();
        let moved = (now * before.inverse()).transform_point3(feet) - feet;
        self.walker.position += Some(moved).filter(|it| it.length() < LONGEST_RIDE)?.as_dvec3();
        Some(())
    }

    fn find_platform(&self, world: &World) -> Option<(SceneId, Entity, Affine3A)> {
        let ray = Ray::new(self.walker.position + DVec3::Y * 0.1, Vec3::NEG_Y, 0.3, self.walker.layers);
        let hit = world.raycast(&ray).filter(|_| self.walker.is_grounded())?;
        let HitTarget::Collider { scene, entity, .. } = hit.target else { return None };
        Some((scene, entity, world.scene(scene).ok()?.entity(entity)?.world_matrix()))
    }
}
