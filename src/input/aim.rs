//! Finds targets among the colliders.

use glam::{DVec3, Vec3};

use super::focus::Focus;
use super::{Binding, Input, Target, bindings};
use crate::spatial::{Capsule, ColliderId, Hit, Layers, Ray};
use crate::world::HitTarget;
use crate::{Entity, Scene, SceneId};

pub(crate) const RAY_LENGTH: f32 = 100.0;
const PROXIMITY_RADIUS: f32 = 3.0;
/// The cosine of half the angle ahead of the player in which proximity works.
const PROXIMITY_COSINE: f32 = 0.5;
/// Of the entities with proximity entries that are near the player, only this many of each scene are considered.
const MAX_CANDIDATES: usize = 64;
/// Rounding must not put what is exactly at a range out of it.
const SLACK: f32 = 1e-4;

/// An entity that proximity may choose, if nothing hides it.
struct Candidate<'a> {
    scene: &'a Scene,
    ray: Ray<DVec3>,
    hit: Hit,
    priority: u32,
    focus: Focus,
}

impl Input<'_> {
    pub(super) fn along_ray(&self) -> Option<Focus> {
        let (origin, direction) = self.ray()?;
        let ray = Ray::new(origin, direction, RAY_LENGTH, Layers::POINTER);
        let hit = self.world.raycast(&ray)?;
        let HitTarget::Collider { scene: id, entity, .. } = hit.target else { return None };
        let scene = self.world.scene(id).ok().filter(|_| self.listeners().contains(&id))?;

        let feet = self.world.players().by_entity(Entity::PLAYER).map_or(origin, |player| player.pose().position);
        let target = Target { scene: id, entity, is_proximity: false };
        let focus = in_range(scene, target, hit.position.distance(feet) as f32, hit.distance)?;
        let is_other_player = |it| matches!(it, HitTarget::Player(player) if player != Entity::PLAYER);
        if self
            .world
            .raycast_where(&Ray::new(origin, direction, hit.distance, Layers::PLAYER), is_other_player)
            .is_some()
        {
            return None;
        }
        let hit = scene.raycast_hit(&ray.relative_to(scene.origin()), &hit.in_scene(scene)?);
        Some(Focus { hit: Some(hit), ..focus })
    }

    pub(super) fn nearest(&self) -> Option<Focus> {
        let player = self.world.players().by_entity(Entity::PLAYER)?;
        let (Capsule { start, end, .. }, ahead) = (player.capsule(), player.pose().rotation * Vec3::Z);
        let mut candidates = Vec::new();
        for id in self.listeners() {
            self.find_candidates(id, start.midpoint(end), ahead.with_y(0.0).try_normalize()?, &mut candidates);
        }
        candidates.sort_by(|a, b| b.priority.cmp(&a.priority).then(a.hit.distance.total_cmp(&b.hit.distance)));
        let is_in_sight = |Candidate { ray, focus: Focus { target, .. }, .. }: &Candidate| {
            let is_another = |it| match it {
                HitTarget::Collider { scene, entity, .. } => (scene, entity) != (target.scene, target.entity),
                _ => true,
            };
            self.world.raycast_where(ray, is_another).is_none()
        };
        let Candidate { scene, ray, hit, focus, .. } = candidates.into_iter().find(is_in_sight)?;
        Some(Focus { hit: Some(scene.raycast_hit(&ray.relative_to(scene.origin()), &hit)), ..focus })
    }

    fn find_candidates<'a>(&'a self, id: SceneId, middle: DVec3, ahead: Vec3, candidates: &mut Vec<Candidate<'a>>) {
        let Ok(scene) = self.world.scene(id) else { return };
        let Some(approachable) = scene.input().map(|input| &input.approachable).filter(|it| !it.is_empty()) else {
            return;
        };
        let (origin, mut near) = ((middle - scene.origin()).as_vec3(), Vec::new());
        scene.colliders().overlap(Capsule::sphere(origin, PROXIMITY_RADIUS + SLACK), Layers::POINTER, &mut near);
        near.retain(|collider| approachable.contains(collider.entity.number()));
        near.dedup_by_key(|collider| collider.entity);
        let candidate = |&ColliderId { entity, .. }| {
            let position =
                scene.colliders().closest_point(entity, origin, PROXIMITY_RADIUS + SLACK, Layers::POINTER)?;
            let (direction, distance) = (position - origin).normalize_and_length();
            if direction.with_y(0.0).try_normalize().filter(|_| distance > 0.0)?.dot(ahead) < PROXIMITY_COSINE {
                return None;
            }
            let camera = self.world.players().camera().map_or(middle, |camera| camera.position) - scene.origin();
            let target = Target { scene: id, entity, is_proximity: true };
            let focus = in_range(scene, target, distance, camera.as_vec3().distance(position))?;
            Some(Candidate {
                scene,
                ray: Ray::new(middle, direction, distance - SLACK, Layers::POINTER),
                hit: Hit { entity, node: None, distance, position, normal: -direction },
                priority: focus.in_range.iter().map(|binding| binding.priority).max()?,
                focus,
            })
        };
        candidates.extend(near.iter().take(MAX_CANDIDATES).filter_map(candidate));
    }
}

/// Gives `None` unless the entity has an entry in range for that way of reaching it. The caller adds the hit.
fn in_range(scene: &Scene, target: Target, from_player: f32, from_camera: f32) -> Option<Focus> {
    let entries = bindings(scene, target.entity).into_iter().filter(|it| it.is_proximity == target.is_proximity);
    let reaches = |binding: &Binding| binding.reaches(from_player - SLACK, from_camera - SLACK);
    let (in_range, out_of_range): (Vec<_>, _) = entries.partition(reaches);
    (!in_range.is_empty()).then_some(Focus { target, hit: None, in_range, out_of_range })
}
