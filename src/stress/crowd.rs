//! Players who wander over the stress world.

use std::time::Duration;

use fastrand::Rng;
use glam::{DVec3, Vec3};

use crate::math::rotation;
use crate::{PlayerError, PlayerId, PlayerUpdate, Pose, Profile, World};

/// Each player walks round a circle that crosses the edge of their scene.
const RADIUS: f64 = 40.0;
const RADIANS_PER_FRAME: f64 = 0.005;

/// Players who walk in circles.
pub struct Crowd(Vec<Walker>);

struct Walker {
    id: PlayerId,
    centre: DVec3,
    start: f64,
}

impl Crowd {
    /// Adds the players, of whom the first is the primary player. Each starts in a random one of the world's scenes.
    pub fn join(world: &mut World, players: usize) -> Result<Self, PlayerError> {
        let origins: Vec<DVec3> = world.scenes().map(|(_, scene)| scene.origin()).collect();
        let mut rng = Rng::with_seed(245);
        let join = |index| {
            let centre =
                rng.choice(&origins).copied().unwrap_or_default() + DVec3::new(rng.f64(), 0.0, rng.f64()) * 128.0;
            let mut profile = Profile::new(&format!("0x{index:040x}"), &format!("Walker {index}"));
            profile.is_primary = index == 0;
            Ok(Walker { id: world.players_mut().join(profile, Pose::at(centre))?, centre, start: rng.f64() * 7.0 })
        };
        (0..players).map(join).collect::<Result<_, _>>().map(Self)
    }

    /// Moves every player, and the camera with the first.
    pub fn walk(&self, world: &mut World, frame: u32) -> Result<(), PlayerError> {
        let time = Duration::from_secs(frame.into()) / 30;
        for (index, walker) in self.0.iter().enumerate() {
            let angle = walker.start + f64::from(frame) * RADIANS_PER_FRAME;
            let (sin, cos) = libm::sincos(angle);
            let pose = Pose {
                position: walker.centre + DVec3::new(cos, 0.0, sin) * RADIUS,
                rotation: rotation::about(Vec3::Y, -angle as f32),
            };
            world.players_mut().update(walker.id, PlayerUpdate::Move { time, pose })?;
            if index == 0 {
                world.players_mut().set_camera(pose)?;
            }
        }
        Ok(())
    }
}
