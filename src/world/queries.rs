//! Rays, sweeps and overlaps across the world: every scene, the terrains and the avatars.

use std::cmp::Ordering;

use glam::{DVec3, Vec3};

use super::scene_tree::Path;
use super::{SceneId, World};
use crate::protocol::Entity;
use crate::scene::Scene;
use crate::spatial::{Budget, Capsule, ColliderId, Contact, Convex, Hit, Layers, Ray, Solid, Volume, cast_batch};
use crate::terrain::TerrainId;

/// What a query met in the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum HitTarget {
    /// A scene's collider.
    Collider {
        /// The scene.
        scene: SceneId,
        /// The entity that has it.
        entity: Entity,
        /// The index of the model's node, or `None` for a `MeshCollider`.
        node: Option<u32>,
    },
    /// The avatar of the player whom scenes know as this entity.
    Player(Entity),
    /// The ground, which is on [`Layers::DEFAULT`].
    Terrain(TerrainId),
}

/// Where a ray or a sweep met something, in the world's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WorldHit {
    /// What it met.
    pub target: HitTarget,
    /// How far the ray or the capsule went, in metres.
    pub distance: f32,
    /// The point on the target.
    pub position: DVec3,
    /// The unit vector out of the target there.
    pub normal: Vec3,
}

impl WorldHit {
    /// A hit on a collider, in the coordinates of its scene, which must be given.
    pub fn in_scene(&self, scene: &Scene) -> Option<Hit> {
        let HitTarget::Collider { entity, node, .. } = self.target else { return None };
        let position = (self.position - scene.origin()).as_vec3();
        Some(Hit { entity, node, distance: self.distance, position, normal: self.normal })
    }

    fn of_collider(id: SceneId, scene: &Scene, hit: Hit) -> Self {
        let position = scene.origin() + hit.position.as_dvec3();
        Self { target: collider(id, hit.id()), distance: hit.distance, position, normal: hit.normal }
    }

    fn of_contact(target: HitTarget, Contact { distance, position, normal }: Contact) -> Self {
        Self { target, distance: distance as f32, position, normal: normal.as_vec3() }
    }

    fn order(&self, other: &Self) -> Ordering {
        self.distance.total_cmp(&other.distance).then_with(|| self.target.cmp(&other.target))
    }
}

fn collider(scene: SceneId, ColliderId { entity, node }: ColliderId) -> HitTarget {
    HitTarget::Collider { scene, entity, node }
}

/// The nearest hit so far.
struct Nearest {
    hit: Option<WorldHit>,
    reach: f32,
}

impl Nearest {
    fn offer(&mut self, hits: impl IntoIterator<Item = WorldHit>) -> f32 {
        for hit in hits {
            if self.hit.is_none_or(|held| hit.order(&held).is_lt()) {
                (self.hit, self.reach) = (Some(hit), self.reach.min(hit.distance.next_up()));
            }
        }
        self.reach
    }
}

/// These see the scenes as of the last step, and the players at their newest poses. Their rules are those of
/// [`Colliders`](crate::spatial::Colliders).
impl World {
    /// The nearest hit.
    pub fn raycast(&self, ray: &Ray<DVec3>) -> Option<WorldHit> {
        self.cast(ray, None)
    }

    /// The nearest hit on a target that `filter` accepts.
    pub fn raycast_where(&self, ray: &Ray<DVec3>, filter: impl Fn(HitTarget) -> bool) -> Option<WorldHit> {
        self.cast(ray, Some(&filter))
    }

    /// Overwrites `hits` with the first hit on each target, nearest first.
    pub fn raycast_all(&self, ray: &Ray<DVec3>, hits: &mut Vec<WorldHit>) {
        hits.clear();
        let Some(path) = path_of(ray) else { return };
        let mut in_scene = Vec::new();
        self.for_scenes_along(path, &mut |id, scene| {
            scene.colliders().raycast_all(&ray.relative_to(scene.origin()), &mut in_scene);
            hits.extend(in_scene.iter().map(|&hit| WorldHit::of_collider(id, scene, hit)));
            path.reach
        });
        self.cast_beyond_scenes(ray, &mut |hit| hits.push(hit));
        hits.sort_unstable_by(WorldHit::order);
    }

    /// Overwrites `hits` with the nearest hit of each ray, on all of the frame's threads.
    pub fn raycast_batch(&self, rays: &[Ray<DVec3>], hits: &mut Vec<Option<WorldHit>>) {
        cast_batch(&self.settings.jobs, rays, hits, &|ray| self.raycast(ray));
    }

    /// Where a capsule first touches something, as it moves by `motion`.
    pub fn sweep(&self, capsule: &Capsule<DVec3>, motion: Vec3, layers: Layers) -> Option<WorldHit> {
        let solid = Volume::from(*capsule).solid()?;
        let ((centre, half), reach) = (solid.bounds(), motion.length());
        let direction = Ray::new((), motion, reach, layers).unit_direction()?;
        let mut nearest = Nearest { hit: None, reach };
        self.for_scenes_along(Path { centre, half, direction, reach }, &mut |id, scene| {
            let hit = scene.colliders().sweep_solid(&solid.moved(-scene.origin()), direction, nearest.reach, layers);
            nearest.offer(hit.map(|hit| WorldHit::of_collider(id, scene, hit)))
        });
        let direction = direction.as_dvec3();
        let avatars = self.players.sweep(solid, direction, nearest.reach.into(), layers);
        nearest.offer(avatars.map(|(entity, contact)| WorldHit::of_contact(HitTarget::Player(entity), contact)));
        self.for_ground_along(&solid, direction, nearest.reach, layers, &mut |id, triangle| {
            let contact =
                solid.sweep(direction, nearest.reach.into(), triangle).filter(|_| !triangle.faces_away(direction));
            nearest.offer(contact.map(|contact| WorldHit::of_contact(HitTarget::Terrain(id), contact)))
        });
        nearest.hit
    }

    /// Overwrites `found` with the targets that touch a volume, in order. A mesh or a terrain is only its surface.
    pub fn overlap(&self, volume: impl Into<Volume<DVec3>>, layers: Layers, found: &mut Vec<HitTarget>) {
        found.clear();
        let Some(solid) = volume.into().solid() else { return };
        let ((centre, half), mut in_scene) = (solid.bounds(), Vec::new());
        self.for_scenes_along(Path { centre, half, direction: Vec3::X, reach: 0.0 }, &mut |id, scene| {
            scene.colliders().overlap_solid(&solid.moved(-scene.origin()), layers, &mut in_scene);
            found.extend(in_scene.drain(..).map(|it| collider(id, it)));
            0.0
        });
        let avatars = self.players.avatars(layers).filter(|(_, avatar)| solid.overlaps(avatar));
        found.extend(avatars.map(|(entity, _)| HitTarget::Player(entity)));
        self.for_ground_along(&solid, DVec3::X, 0.0, layers, &mut |id, triangle| {
            if found.last() != Some(&HitTarget::Terrain(id)) && solid.overlaps(triangle) {
                found.push(HitTarget::Terrain(id));
            }
            0.0
        });
        found.sort_unstable();
    }

    /// Casts a global scene's own rays, which hit the other scenes too.
    pub(super) fn cast_global_rays(&mut self, id: SceneId) {
        let Some(mut raycasts) = self.scenes.get_mut_asleep(id).and_then(|it| it.raycasts_mut().take()) else { return };
        let others = |ray: &Ray, visit: &mut dyn FnMut(&Scene)| {
            let Some(path) = path_of(&Ray::new(ray.origin.as_dvec3(), ray.direction, ray.max_distance, ray.layers))
            else {
                return;
            };
            self.for_scenes_along(path, &mut |other, scene| {
                if other != id {
                    visit(scene);
                }
                path.reach
            });
        };
        self.scenes.get(id).into_iter().for_each(|scene| raycasts.cast(scene, &self.players, Some(&others)));
        if let Some(scene) = self.scenes.get_mut_asleep(id) {
            *scene.raycasts_mut() = Some(raycasts);
        }
    }

    fn cast(&self, ray: &Ray<DVec3>, filter: Option<&dyn Fn(HitTarget) -> bool>) -> Option<WorldHit> {
        let mut nearest = Nearest { hit: None, reach: ray.max_distance };
        self.for_scenes_along(path_of(ray)?, &mut |id, scene| {
            let ray = Ray { max_distance: nearest.reach, ..ray.relative_to(scene.origin()) };
            let accepts = |it| filter.is_some_and(|filter| filter(collider(id, it)));
            let hit = scene.colliders().cast(&ray, filter.map(|_| &accepts as _), &mut { Budget::QUERY });
            nearest.offer(hit.map(|hit| WorldHit::of_collider(id, scene, hit)))
        });
        self.cast_beyond_scenes(&Ray { max_distance: nearest.reach, ..*ray }, &mut |hit| {
            nearest.offer(filter.is_none_or(|filter| filter(hit.target)).then_some(hit));
        });
        nearest.hit
    }

    /// Gives the hits on avatars and terrains.
    #[inline]
    fn cast_beyond_scenes(&self, ray: &Ray<DVec3>, found: &mut dyn FnMut(WorldHit)) {
        if ray.layers.intersects(Layers::PLAYER | Layers::MAIN_PLAYER) {
            self.players.cast(ray).for_each(|(entity, it)| found(WorldHit::of_contact(HitTarget::Player(entity), it)));
        }
        for terrain in self.terrains.iter().filter(|_| ray.layers.intersects(Layers::DEFAULT)) {
            if let Some(hit) = terrain.raycast(ray.origin, ray.direction.as_dvec3(), ray.max_distance.into()) {
                let (target, distance) = (HitTarget::Terrain(terrain.id()), hit.distance as f32);
                found(WorldHit { target, distance, position: hit.position, normal: hit.normal });
            }
        }
    }

    /// Visits the terrains' triangles that a moving solid may touch. `visit` returns how far to go on.
    fn for_ground_along(
        &self,
        solid: &Solid,
        direction: DVec3,
        reach: f32,
        layers: Layers,
        visit: &mut dyn FnMut(TerrainId, &Solid) -> f32,
    ) {
        let (centre, half) = solid.bounds();
        for terrain in self.terrains.iter().filter(|_| layers.intersects(Layers::DEFAULT)) {
            terrain.triangles_along(centre, half.length(), direction, reach.into(), &mut |corners| {
                // Where the source fails, there is no ground.
                let is_sound = corners.iter().all(|corner| corner.is_finite());
                if is_sound { visit(terrain.id(), &Solid::sharp(Convex::Triangle(corners))) } else { reach }.into()
            });
        }
    }
}

#[inline]
fn path_of(ray: &Ray<DVec3>) -> Option<Path> {
    let direction = ray.unit_direction().filter(|_| ray.origin.is_finite())?;
    Some(Path { centre: ray.origin, half: DVec3::ZERO, direction, reach: ray.max_distance })
}
