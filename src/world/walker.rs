//! Walks a capsule through the world: along walls, up steps and slopes, and down under gravity.

use glam::{DVec3, Vec3};

use super::{World, WorldHit};
use crate::spatial::{Capsule, Layers, Ray};

/// How far it stays off a wall, in metres, so that the seams between colliders do not catch it.
const SKIN: f32 = 1e-3;
/// How many surfaces one move may slide along.
const MAX_SLIDES: usize = 4;
/// A longer move is cut short, so that a call's time is bounded.
const MAX_STRIDES: f32 = 256.0;
const MAX_FALLING_SPEED: f32 = 60.0;
/// The longest time that one call simulates, in seconds.
const MAX_SECONDS: f32 = 1.0;

/// A character that colliders and terrain stop. Up is +Y. In a world with no terrain, the ground is at Y = 0.
///
/// It is not part of the world. To let scenes see it, move a player to its position.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Walker {
    /// Where its feet are, in the world.
    pub position: DVec3,
    /// In metres a second. Set it while [`is_grounded`](Self::is_grounded) to jump.
    pub upward_speed: f32,
    /// The capsule's radius: 0.3 m at first.
    pub radius: f32,
    /// The capsule's height: 1.6 m at first.
    pub height: f32,
    /// The highest step that it climbs: 0.35 m at first.
    pub step_height: f32,
    /// The steepest slope that it stands on, in radians: 46 degrees at first.
    pub max_slope: f32,
    /// In metres a second squared: 9.8 at first.
    pub gravity: f32,
    /// The layers that stop it: [`Layers::PHYSICS`] at first.
    pub layers: Layers,
    /// The height of the point that it stands on. On the edge of a step, that is above its feet.
    ground: Option<f64>,
}

impl Walker {
    /// A walker the size of the primary player, with its feet at `position`.
    pub fn new(position: DVec3) -> Self {
        Self {
            position,
            upward_speed: 0.0,
            radius: 0.3,
            height: 1.6,
            step_height: 0.35,
            max_slope: 46_f32.to_radians(),
            gravity: 9.8,
            layers: Layers::PHYSICS,
            ground: None,
        }
    }

    /// Whether it stood on something at the end of its last move.
    pub fn is_grounded(&self) -> bool {
        self.ground.is_some()
    }

    /// Its collider.
    pub fn capsule(&self) -> Capsule<DVec3> {
        Capsule::upright(self.position, self.radius, self.height)
    }

    /// Moves it for `seconds` at a `velocity` in metres a second, whose Y is ignored.
    pub fn walk(&mut self, world: &World, velocity: Vec3, seconds: f32) {
        let seconds = if seconds > 0.0 { seconds.min(MAX_SECONDS) } else { return };
        let motion = Some(velocity.with_y(0.0) * seconds).filter(|motion| motion.is_finite()).unwrap_or_default();
        // A stride is short enough that no slope rises a whole step within it.
        let stride = (self.radius / 2.0).max(SKIN);
        let strides = (motion.length() / stride).ceil().clamp(1.0, MAX_STRIDES);
        let (motion, seconds) = ((motion / strides).clamp_length_max(stride), seconds / strides);
        for _ in 0..strides as u32 {
            // The caller may have put it somewhere else since it last stood.
            let ground = self.ground.map(|it| it.max(self.position.y).min(self.position.y + f64::from(self.radius)));
            if !ground.is_some_and(|ground| self.upward_speed <= 0.0 && self.try_step(world, motion, ground)) {
                self.slide(world, motion);
                self.fall(world, seconds);
            }
        }
    }

    /// Lifts it by a step, moves it and sets it down. It does nothing and returns false if it would not then stand.
    fn try_step(&mut self, world: &World, motion: Vec3, ground: f64) -> bool {
        let start = self.position;
        self.advance(world, Vec3::Y * self.step_height);
        self.slide(world, motion);
        let drop = (self.position.y - start.y) as f32 + self.step_height;
        let landing = self.descend(world, drop).ok().flatten();
        self.ground = landing.filter(|&height| height <= ground + f64::from(self.step_height + SKIN));
        if self.ground.is_none() {
            self.position = start;
        }
        self.ground.is_some()
    }

    fn slide(&mut self, world: &World, wanted: Vec3) {
        let mut motion = wanted;
        for _ in 0..MAX_SLIDES {
            let Some(hit) = self.advance(world, motion) else { return };
            // A surface too steep to stand on is a wall, or sliding along it would climb it.
            let normal =
                if self.is_floor(hit.normal) { hit.normal } else { hit.normal.with_y(0.0).normalize_or_zero() };
            self.advance(world, normal * SKIN);
            motion = (motion - motion.normalize() * hit.distance).reject_from_normalized(normal);
            if motion.dot(wanted) <= 0.0 {
                return;
            }
        }
    }

    fn fall(&mut self, world: &World, seconds: f32) {
        let speed = (self.upward_speed - self.gravity * seconds).max(-MAX_FALLING_SPEED);
        let mut rise = std::mem::replace(&mut self.upward_speed, speed).midpoint(speed) * seconds;
        self.ground = None;
        if rise > 0.0 {
            self.upward_speed = if self.advance(world, Vec3::Y * rise).is_some() { 0.0 } else { speed };
            return;
        }
        let start = self.position.y;
        for _ in 0..MAX_SLIDES {
            match self.descend(world, 2.0 * SKIN - rise) {
                Ok(None) => return,
                Ok(ground) => return (self.ground, self.upward_speed) = (ground, 0.0),
                Err(steep) => {
                    rise = (rise + steep.distance).min(0.0);
                    let outward = steep.normal.with_y(0.0);
                    self.advance(world, outward * (SKIN - rise * steep.normal.y));
                }
            }
        }
        // It is wedged between steep surfaces, and must be able to jump out.
        if start - self.position.y < f64::from(SKIN) {
            (self.ground, self.upward_speed) = (Some(self.position.y), 0.0);
        }
    }

    /// Moves it down. It gives the height of the point that it lands on, or the hit if that is too steep to stand on.
    fn descend(&mut self, world: &World, distance: f32) -> Result<Option<f64>, WorldHit> {
        let hit = self.advance(world, Vec3::NEG_Y * distance);
        if world.terrains().is_empty() && self.position.y <= 0.0 {
            self.position.y = 0.0;
            return Ok(Some(0.0));
        }
        let Some(hit) = hit else { return Ok(None) };
        // On an edge the normal points at the capsule, so a ray finds the slope of the face behind that edge.
        let behind = hit.position + (Vec3::Y * 0.05 - hit.normal.with_y(0.0).normalize_or_zero() * 0.01).as_dvec3();
        let face = || world.raycast(&Ray::new(behind, Vec3::NEG_Y, 0.1, self.layers));
        let stands = self.is_floor(hit.normal) || face().is_some_and(|face| self.is_floor(face.normal));
        if stands { Ok(Some(hit.position.y)) } else { Err(hit) }
    }

    /// Moves it until it touches something.
    fn advance(&mut self, world: &World, motion: Vec3) -> Option<WorldHit> {
        let hit = world.sweep(&self.capsule(), motion, self.layers);
        let moved = hit.map_or(motion, |hit| motion.normalize() * hit.distance);
        self.position += if moved.is_finite() { moved.as_dvec3() } else { DVec3::ZERO };
        hit
    }

    fn is_floor(&self, normal: Vec3) -> bool {
        normal.y >= libm::cosf(self.max_slope)
    }
}
