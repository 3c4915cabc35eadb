//! Tells a scene what enters and leaves its trigger areas.
//!
//! The areas have a tree of their own. A player who moves looks up the areas around them, and an area looks up the
//! colliders in it when it or any of them changes. Work that a step has no room for stays marked for the next.

mod events;
mod visitors;

use self::events::{Events, Party};
use self::visitors::Visitors;
use super::Listener;
use super::colliders::SceneColliders;
use super::flags::ComponentFlags;
use crate::crdt::CrdtState;
use crate::players::Players;
use crate::protocol::components::{TriggerArea, TriggerAreaMeshType};
use crate::protocol::{Entity, EntitySet, SparseMap};
use crate::scene::{ChangeKinds, Changes, Scene};
use crate::spatial::{Budget, ColliderSet, Colliders, Instance, Layers, Shape};

const MAX_AREAS: usize = 4096;
/// The most entities that one area holds, besides players.
const MAX_OCCUPANTS: usize = 1024;
/// For the players, and again for the colliders. No look-up starts after so many tests, and none may use more.
const TESTS_PER_STEP: Budget = Budget(1 << 18);

#[derive(Debug, Default)]
pub(in crate::scene) struct Triggers {
    areas: SparseMap<Area>,
    /// The entities that have the component.
    members: EntitySet,
    /// The members that have a place in the world, and so are in `volumes`.
    active: EntitySet,
    active_count: usize,
    /// The members that would be active, but for the limit.
    over_limit: EntitySet,
    pub volumes: ColliderSet,
    /// The areas that must be read again.
    stale: EntitySet,
    /// The areas that must look for colliders again, and the one whose turn is next.
    dirty: EntitySet,
    next_area: u16,
    /// The areas that have a collider in them.
    occupied: EntitySet,
    visitors: Visitors,
    found: Vec<(Entity, Layers)>,
    events: Events,
}

#[derive(Debug, Default)]
struct Area {
    entity: Entity,
    is_sphere: bool,
    layers: Layers,
    /// The entities whose colliders are in it, sorted, with the layers of those.
    occupants: Vec<(Entity, Layers)>,
}

impl Listener<TriggerArea> for Triggers {
    fn set(&mut self, entity: Entity, value: Option<&TriggerArea>, _: &mut ComponentFlags) {
        let area = &mut self.areas[entity.number()];
        if std::mem::replace(&mut area.entity, entity) != entity {
            area.occupants.clear();
        }
        area.is_sphere = value.is_some_and(|value| value.mesh() == TriggerAreaMeshType::TamtSphere);
        area.layers =
            value.map_or(Layers::empty(), |it| it.collision_mask.map_or(Layers::PLAYER, Layers::from_bits_retain));
        self.members.set(entity.number(), !area.layers.is_empty());
        self.stale.insert(entity.number());
    }
}

impl Triggers {
    /// Whether a player's moves can matter.
    pub fn follows_players(&self) -> bool {
        self.volumes.layers().intersects(Layers::PLAYER | Layers::MAIN_PLAYER)
    }

    /// Whether work is waiting for another step.
    pub fn is_busy(&self) -> bool {
        !self.dirty.is_empty() || self.visitors.is_busy()
    }

    /// Follows the step that has just been published.
    pub fn update(&mut self, scene: &Scene, players: &Players) {
        crate::profile::zone!("triggers");
        self.place_areas(scene);
        self.visitors.update(scene, players, Colliders::new(&self.volumes, scene.simd), &mut self.events);
        if self.active_count > 0 || !self.dirty.is_empty() {
            self.mark_areas_near_changes(scene.collider_system(), scene);
            self.find_colliders(scene);
        }
    }

    /// The areas that a player is in.
    pub fn areas_around(&self, player: Entity) -> impl Iterator<Item = Entity> {
        self.visitors.areas_around(player)
    }

    /// Queues for the scene the events that it has room for.
    pub fn report(&mut self, state: &mut CrdtState) {
        self.events.report(state);
    }

    fn place_areas(&mut self, scene: &Scene) {
        let changed = Changes::new(scene, true).of(ChangeKinds::SHAPE | ChangeKinds::REMOVED).map(Entity::number);
        changed.filter(|&number| self.members.contains(number)).for_each(|number| _ = self.stale.insert(number));
        for (page, moved) in scene.transforms.moved.words() {
            self.stale.insert_word(page, moved & self.members.word(page));
        }
        if self.stale.is_empty() {
            return;
        }
        let mut stale = std::mem::take(&mut self.stale);
        stale.iter().for_each(|number| self.place_area(scene, number));
        stale.clear();
        self.stale = stale;
        while self.active_count < MAX_AREAS
            && let Some(number) = self.over_limit.pop_first()
        {
            self.place_area(scene, number);
        }
        self.visitors.mark_all_dirty();
        self.volumes.commit();
    }

    fn place_area(&mut self, scene: &Scene, number: u16) {
        let area = &self.areas[number];
        let is_wanted = self.members.contains(number) && scene.entity(area.entity).is_some_and(|it| !it.lacks_avatar());
        let is_same = |it: &Instance| {
            (it.entity, it.layers, matches!(it.shape, Shape::Sphere)) == (area.entity, area.layers, area.is_sphere)
        };
        let is_kept = is_wanted && self.volumes.of(number).any(is_same);
        if !is_kept && self.active.remove(number) {
            self.volumes.remove(number);
            self.active_count -= 1;
        }
        if !is_kept && is_wanted && self.active_count < MAX_AREAS {
            let shape = if area.is_sphere { Shape::Sphere } else { Shape::Box };
            self.volumes.add(Instance::new(area.entity, shape, area.layers));
            self.active.insert(number);
            self.active_count += 1;
        }
        self.over_limit.set(number, is_wanted && !self.active.contains(number));
        self.volumes.place(number, |_| scene.transforms.affine(number));
        if self.active.contains(number) || self.occupied.contains(number) {
            self.dirty.insert(number);
        }
    }

    fn mark_areas_near_changes(&mut self, colliders: &SceneColliders, scene: &Scene) {
        if colliders.changed.is_empty() {
            return;
        }
        for number in self.occupied.iter() {
            if self.areas[number].occupants.iter().any(|(entity, _)| colliders.changed.contains(entity.number())) {
                self.dirty.insert(number);
            }
        }
        if !self.volumes.layers().intersects(colliders.set.layers()) {
            return;
        }
        // With more changes than areas, it is quicker for the areas to look.
        let mut budget = if colliders.changed.len() < self.active_count { TESTS_PER_STEP } else { Budget(0) };
        let volumes = Colliders::new(&self.volumes, scene.simd);
        let mut changed = colliders.changed.iter().flat_map(|number| colliders.set.of(number));
        while !budget.is_spent() {
            let Some(instance) = changed.next() else { return };
            volumes.touching(&instance.hull(), instance.layers, &mut budget, |area| {
                _ = self.dirty.insert(area.entity.number())
            });
        }
        self.dirty.union_with(&self.active);
    }

    fn find_colliders(&mut self, scene: &Scene) {
        let (colliders, mut budget) = (scene.colliders(), TESTS_PER_STEP);
        let mut dirty = std::mem::take(&mut self.dirty);
        for number in dirty.iter_from(self.next_area) {
            if budget.is_spent() || self.events.is_full() {
                self.stale.insert(number);
                continue;
            }
            let (area, found) = (&mut self.areas[number], &mut self.found);
            found.clear();
            if let Some(volume) = self.volumes.of(number).next() {
                budget.charge(TESTS_PER_STEP, |left| {
                    colliders.touching(&volume.solid(), volume.layers, left, |it| found.push((it.entity, it.layers)));
                });
            }
            found.retain(|&(entity, _)| entity != area.entity);
            found.sort_unstable_by_key(|&(entity, layers)| (entity, layers.bits()));
            found.dedup_by(|later, first| (later.0 == first.0).then(|| first.1 |= later.1).is_some());
            found.truncate(MAX_OCCUPANTS);
            events::diff(&mut area.occupants, found, |entity, layers, is_enter| {
                let transform = scene.entity(entity).and_then(|entity| entity.transform()).unwrap_or_default();
                self.events.push(scene, area.entity, Party { entity, layers, transform }, is_enter);
            });
            self.occupied.set(number, !found.is_empty());
            self.next_area = number.wrapping_add(1);
        }
        // `stale` is empty between steps, so it has lent its memory to those that were put off.
        dirty.clear();
        self.dirty = std::mem::replace(&mut self.stale, dirty);
        if self.dirty.is_empty() {
            self.next_area = 0;
        }
    }
}
