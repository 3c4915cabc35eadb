//! What a player sees on arriving.

use std::f64::consts::TAU;

use glam::{DVec3, Vec3};

use super::{Framing, aimed};
use crate::input::EYE_HEIGHT;
use crate::world::Walker;
use crate::{Camera, Manifest, Scene, check};

/// How many directions are tried.
const HEADINGS: u32 = 72;
/// The player falls for at most so many tenths of a second before the picture.
const FALLING_STEPS: u32 = 100;
/// The steepest that the camera looks up or down by its own choice, as a slope.
const STEEPEST: f64 = 0.25;
/// A `cameraTarget` must show this share of what the best direction does.
const LEAST_SHARE: f64 = 0.3;

impl Framing<'_> {
    /// From the eyes of a player who has arrived at a scene's default spawn point, and landed on what is under it.
    ///
    /// It faces `target`, or else the spawn point's `cameraTarget` if there is much to see that way, or else where
    /// there is most.
    pub fn spawn(&self, lens: &Camera, scene: &Scene, manifest: &Manifest, target: Option<DVec3>) -> Camera {
        let mut walker = Walker::new(check::start_pose(scene, manifest).position);
        for _ in 0..FALLING_STEPS {
            if !walker.is_grounded() {
                walker.walk(self.world, Vec3::ZERO, 0.1);
            }
        }
        let feet = if walker.is_grounded() { walker.position } else { check::start_pose(scene, manifest).position };
        let eye = feet + DVec3::Y * EYE_HEIGHT;
        let stated = manifest.default_spawn_point().and_then(|point| point.camera_target());
        let stated = stated.map(|point| scene.origin() + point - eye);
        aimed(self.world, lens, eye, target.unwrap_or_else(|| eye + self.best_direction(lens, eye, stated)))
    }

    fn best_direction(&self, lens: &Camera, eye: DVec3, stated: Option<DVec3>) -> DVec3 {
        let edge = (f64::from(lens.aspect) * f64::from(lens.vertical_fov / 2.0).tan()).atan().cos();
        // Each subject's direction, its slope, and how large it looks. What surrounds the eye has no direction.
        let seen: Vec<_> = (self.subjects.iter())
            .filter_map(|subject| {
                let way = subject.centre() - eye;
                let distance = Some(way.with_y(0.0).length()).filter(|&it| it > 0.5)?;
                Some((way.with_y(0.0) / distance, way.y / distance, (subject.size() / distance).min(1.0)))
            })
            .collect();
        let judge = |heading: DVec3| {
            let weighed = seen.iter().map(|&(way, slope, size)| (size * (way.dot(heading) - edge).max(0.0), slope));
            let (total, slopes) = weighed.fold((0.0, 0.0), |(a, b), (weight, slope)| (a + weight, b + weight * slope));
            (total, heading + DVec3::Y * if total > 0.0 { (slopes / total).clamp(-STEEPEST, STEEPEST) } else { 0.0 })
        };
        // Of equals the last wins, and that is north.
        let angles = (1..=HEADINGS).map(|step| f64::from(step) * TAU / f64::from(HEADINGS));
        let judged = angles.map(|angle| judge(DVec3::new(angle.sin(), 0.0, angle.cos())));
        let (most, best) = judged.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, DVec3::Z));
        // Many scenes keep their template's target, wherever their things are.
        let is_useful =
            |way: &DVec3| way.with_y(0.0).try_normalize().is_some_and(|it| judge(it).0 >= LEAST_SHARE * most);
        stated.filter(is_useful).unwrap_or(best)
    }
}
