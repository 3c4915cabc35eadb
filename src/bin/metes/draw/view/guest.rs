//! Keeps the window's camera and the guest together.
//!
//! A walking guest has the camera for their eyes. A flying camera takes the guest along while it is over a scene, and
//! elsewhere leaves them behind, so that what they carry stays on the land.

use anyhow::Result;
use metes::glam::DVec3;
use metes::input::EYE_HEIGHT;
use metes::render::framing::{self, CLEARANCE};
use metes::{Camera, Parcel, Pose, World};

use super::controls::Controls;
use super::flight::Flight;
use super::live::Live;
use super::walk::Walk;
use crate::terminal;

/// A walker's up is +Y, so on a planet it walks only where the ground's is nearly that. This is the least cosine.
const LEVEL_ENOUGH: f64 = 0.95;

pub struct Guest {
    flight: Flight,
    walk: Option<Walk>,
    /// The guest's position and the scenes' camera as this frame set them, unless the guest was left behind.
    placed: Option<(DVec3, Pose)>,
    /// Whether a scene moved the guest in the last frame. Gravity would end that move.
    is_being_moved: bool,
}

impl Guest {
    /// The guest starts with their eyes at `spawn`, if there is one.
    pub fn new(live: &mut Live, camera: Pose, spawn: Option<Pose>, walks: bool) -> Result<Self> {
        if let Some(eyes) = spawn {
            live.move_guest(Pose::at(eyes.position - DVec3::Y * EYE_HEIGHT), eyes)?;
        }
        let walk = walks.then(|| Walk::new(live.world(), live.guest().position));
        Ok(Self { flight: Flight::new(camera, live.world()), walk, placed: None, is_being_moved: false })
    }

    pub fn is_walking(&self) -> bool {
        self.walk.is_some()
    }

    fn is_at_camera(&self) -> bool {
        self.placed.is_some()
    }

    pub fn camera(&self, world: &World) -> Camera {
        self.flight.camera(world)
    }

    /// A walk starts from where the guest is.
    pub fn toggle_walking(&mut self, live: &mut Live) -> Result<()> {
        live.world_mut().input().release_all();
        let (world, feet) = (live.world(), live.guest().position);
        if self.walk.take().is_some() {
            return Ok(());
        }
        if framing::up_at(world, feet).y < LEVEL_ENOUGH {
            terminal::print_error("the ground is not level here: walking works only near the top of a planet");
            return Ok(());
        }
        if let Some(eyes) = world.players().camera().filter(|_| !self.is_at_camera()) {
            self.flight = Flight::new(eyes, world);
        }
        self.walk = Some(Walk::new(world, feet));
        Ok(())
    }

    /// Call it before the world's frame.
    pub fn advance(&mut self, live: &mut Live, controls: &mut Controls, seconds: f64) -> Result<()> {
        let world = live.world();
        self.flight.turn(world, controls.take_turn(seconds));
        let up = framing::up_at(world, self.flight.position);
        let feet = if let Some(walk) = &mut self.walk {
            if !self.is_being_moved {
                walk.advance(world, controls, self.flight.heading, seconds as f32);
            }
            self.flight.position = walk.walker.position + DVec3::Y * EYE_HEIGHT;
            Some(walk.walker.position)
        } else {
            self.flight.fly(world, controls, seconds);
            // Any move of the guest, even by a rounding error, would end one that a scene has under way.
            let unmoved =
                self.placed.filter(|(_, camera)| camera.position == self.flight.position).map(|(feet, _)| feet);
            unmoved.or(is_over_a_scene(world, self.flight.position).then(|| self.flight.position - up * CLEARANCE))
        };
        self.placed = feet.map(|feet| (feet, self.flight.camera(world).pose()));
        if let Some((position, camera)) = self.placed {
            let rotation = Camera::looking_at(DVec3::ZERO, self.flight.heading, up).rotation;
            live.move_guest(Pose { position, rotation }, camera)?;
        }
        Ok(())
    }

    /// Call it after the world's frame, in which a scene may have moved the guest or the camera.
    pub fn follow_scenes(&mut self, live: &Live) {
        let Some(((feet, camera), now)) = self.placed.zip(live.world().players().camera()) else { return };
        let position = live.guest().position;
        self.is_being_moved = position != feet;
        if now != camera {
            self.flight = Flight::new(now, live.world());
        }
        if let Some(walk) = self.walk.as_mut().filter(|_| self.is_being_moved) {
            walk.teleport(position);
        }
        self.placed = Some((position, now));
    }
}

/// Whether a point is on a scene's land and under its ceiling. If no scene has land, every point counts.
fn is_over_a_scene(world: &World, point: DVec3) -> bool {
    match world.scene_at(Parcel::under(point)).and_then(|id| world.scene(id).ok()?.land()) {
        Some(land) => point.y <= f64::from(land.ceiling()),
        None => world.scenes().all(|(_, scene)| scene.land().is_none()),
    }
}
