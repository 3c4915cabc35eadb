//! Answers `Raycast` components.
//!
//! Rays are cast when the scene collects its batch, so a continuous one costs once for each of the scene's own ticks, and
//! nothing while nobody listens. Those that a tick has no room for take their turns in later ticks.

use glam::{Quat, Vec3};

use super::Listener;
use super::flags::ComponentFlags;
use crate::crdt::{CostEstimate, CrdtState};
use crate::players::Players;
use crate::protocol::components::pb_raycast::Direction;
use crate::protocol::components::{Component, Raycast, RaycastHit, RaycastQueryType, RaycastResult};
use crate::protocol::{Entity, EntitySet, SparseMap, unit};
use crate::scene::Scene;
use crate::spatial::{Budget, Hit, Layers, Ray};

const MAX_RAYS_PER_TICK: usize = 2048;
/// No ray starts after a tick has used this many tests, and no ray may use more.
const TESTS_PER_TICK: Budget = Budget(1 << 18);
const MAX_HITS: usize = 1024;
/// Encoding a hit takes about as long as this many tests, and so does passing all the avatars.
const HIT_COST: u32 = 32;
/// The first answer waits this many ticks at most for models that are loading.
const MAX_TICKS_WAITED: u32 = 300;

/// Visits the other scenes that a global scene's ray may hit.
pub(crate) type OtherScenes<'a> = &'a dyn Fn(&Ray, &mut dyn FnMut(&Scene));

#[derive(Debug, Default)]
pub(crate) struct Raycasts {
    requests: SparseMap<Option<(Entity, Raycast)>>,
    /// Requests that no step has followed yet, so that what the scene sent with them is not in place.
    new: EntitySet,
    due: EntitySet,
    /// The number whose turn is next.
    cursor: u16,
    ticks_waited: u32,
    /// Whether `answers` are this tick's.
    has_cast: bool,
    /// Each answer's entity number, and where its data ends.
    answers: Vec<(u16, usize)>,
    data: Vec<u8>,
    turns: Vec<u16>,
    hits: Vec<Hit>,
    found: Vec<Found>,
    result: RaycastResult,
}

#[derive(Clone, Copy, Debug)]
struct Found {
    hit: Hit,
    /// An entity of another scene is not named.
    is_foreign: bool,
}

impl Listener<Raycast> for Raycasts {
    fn set(&mut self, entity: Entity, request: Option<&Raycast>, _: &mut ComponentFlags) {
        self.requests[entity.number()] = request.map(|&request| (entity, request));
        self.new.set(entity.number(), request.is_some());
        self.due.remove(entity.number());
    }
}

impl Raycasts {
    pub(in crate::scene) fn note_step(&mut self) {
        self.due.union_with(&self.new);
        self.new.clear();
    }

    /// Casts this tick's rays, unless that has been done.
    pub fn cast(&mut self, scene: &Scene, players: &Players, others: Option<OtherScenes>) {
        if std::mem::replace(&mut self.has_cast, true) || self.due.is_empty() {
            return;
        }
        if self.ticks_waited < MAX_TICKS_WAITED && scene.systems.models.is_loading() {
            self.ticks_waited += 1;
            return;
        }
        crate::profile::zone!("raycasts");
        let (mut turns, mut budget) = (std::mem::take(&mut self.turns), TESTS_PER_TICK);
        turns.extend(self.due.iter_from(self.cursor).take(MAX_RAYS_PER_TICK));
        for number in turns.drain(..) {
            if budget.is_spent() {
                break;
            }
            budget.charge(TESTS_PER_TICK, |left| self.answer(number, scene, players, others, left));
            self.cursor = number.wrapping_add(1);
        }
        (self.turns, self.ticks_waited) = (turns, MAX_TICKS_WAITED);
    }

    /// Queues the answers for the scene. One that its state has no room for is dropped.
    pub(in crate::scene) fn report(&mut self, state: &mut CrdtState) {
        let mut start = 0;
        for (number, end) in self.answers.drain(..) {
            let (data, mut estimate) = (&self.data[std::mem::replace(&mut start, end)..end], CostEstimate::default());
            if state.estimate(&mut estimate, number, RaycastResult::ID, data).is_ok() {
                state.send(number, RaycastResult::ID, Some(data));
            }
        }
        self.data.clear();
        self.has_cast = false;
    }

    fn answer(
        &mut self,
        number: u16,
        scene: &Scene,
        players: &Players,
        others: Option<OtherScenes>,
        budget: &mut Budget,
    ) {
        let Some((entity, request)) = self.requests[number] else { return };
        // A caster with no Transform is answered when it gets one.
        let Some(position) = position_of(entity, scene, players) else { return };
        self.due.set(number, request.continuous());
        let direction = match request.direction {
            Some(Direction::GlobalDirection(direction)) => direction.into(),
            Some(Direction::LocalDirection(direction)) => {
                rotation_of(entity, scene, players, budget) * Vec3::from(direction)
            }
            Some(Direction::GlobalTarget(target)) => Vec3::from(target) - position,
            Some(Direction::TargetEntity(target)) => {
                position_of(Entity::from_bits(target), scene, players).unwrap_or_default() - position
            }
            None => return,
        };
        let Some(direction) = direction.as_dvec3().try_normalize() else { return };
        let origin = position + request.origin_offset.map_or(Vec3::ZERO, Vec3::from);
        let layers = request.collision_mask.map_or(Layers::PHYSICS, Layers::from_bits_retain);
        let ray = Ray::new(origin, direction.as_vec3(), request.max_distance, layers);

        self.found.clear();
        if request.max_distance > 0.0 && request.query_type() != RaycastQueryType::RqtNone {
            self.find(&ray, request.query_type() == RaycastQueryType::RqtQueryAll, scene, players, others, budget);
        }
        let mut hits = std::mem::take(&mut self.result.hits);
        hits.resize_with(self.found.len(), RaycastHit::default);
        for (message, found) in hits.iter_mut().zip(&self.found) {
            scene.write_hit(&ray, &found.hit, found.is_foreign, message);
            budget.spend(HIT_COST);
        }
        let (global_origin, direction) = (Some(origin.into()), Some(ray.direction.into()));
        self.result =
            RaycastResult { timestamp: request.timestamp, global_origin, direction, hits, tick_number: scene.tick };
        self.result.write(&mut self.data);
        self.answers.push((number, self.data.len()));
    }

    fn find(
        &mut self,
        ray: &Ray,
        wants_all: bool,
        scene: &Scene,
        players: &Players,
        others: Option<OtherScenes>,
        budget: &mut Budget,
    ) {
        let origin = scene.origin();
        let in_world = Ray::new(origin + ray.origin.as_dvec3(), ray.direction, ray.max_distance, ray.layers);
        let mut cast_in = |target: &Scene| {
            let is_foreign = !std::ptr::eq(target, scene);
            let ray = if is_foreign { in_world.relative_to(target.origin()) } else { *ray };
            match wants_all {
                true => target.colliders().cast_all(&ray, &mut self.hits, budget),
                false => self.hits.extend(target.colliders().cast(&ray, None, budget)),
            }
            let offset = (target.origin() - origin).as_vec3();
            let moved = self.hits.drain(..).map(|hit| Hit { position: hit.position + offset, ..hit });
            self.found.extend(moved.map(|hit| Found { hit, is_foreign }));
        };
        cast_in(scene);
        if let Some(others) = others {
            others(ray, &mut cast_in);
        }
        for (entity, contact) in players.cast(&in_world) {
            let (position, normal) = ((contact.position - origin).as_vec3(), contact.normal.as_vec3());
            let hit = Hit { entity, node: None, distance: contact.distance as f32, position, normal };
            self.found.push(Found { hit, is_foreign: false });
            budget.spend(4 * HIT_COST);
        }
        budget.spend(if ray.layers.intersects(Layers::PLAYER | Layers::MAIN_PLAYER) { 4 * HIT_COST } else { 0 });
        self.found.sort_unstable_by(|a, b| a.hit.order(&b.hit).then(a.is_foreign.cmp(&b.is_foreign)));
        self.found.truncate(if wants_all { MAX_HITS } else { 1 });
    }
}

fn position_of(entity: Entity, scene: &Scene, players: &Players) -> Option<Vec3> {
    match entity {
        Entity::ROOT => Some(Vec3::ZERO),
        _ if entity.is_host() => {
            let (_, pose) = players.anchor(entity.number()).filter(|&(seated, _)| seated == entity)?;
            Some(pose.relative_to(scene.origin()).position)
        }
        _ => scene.entity(entity).map(|entity| entity.world_matrix().translation.into()),
    }
}

/// The product of the rotations above the entity. Its matrix would not do, since scales skew and flatten that.
fn rotation_of(entity: Entity, scene: &Scene, players: &Players, budget: &mut Budget) -> Quat {
    if entity.is_host() {
        return players.anchor(entity.number()).map_or(Quat::IDENTITY, |(_, pose)| unit(pose.rotation));
    }
    let ancestry = std::iter::successors(Some(entity.number()), |&number| scene.transforms.parent(number));
    unit(ancestry.fold(Quat::IDENTITY, |below, number| {
        budget.spend(1);
        unit(Quat::from_slice(&scene.transforms.posed_local(number)[3..])) * below
    }))
}
