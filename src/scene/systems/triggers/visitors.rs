//! Which trigger areas each player is in.
//!
//! A look-up also finds how far the player is from any area's surface, and there is no other until they have gone so far.

use glam::DVec3;

use super::TESTS_PER_STEP;
use super::events::{self, Events, Party};
use crate::players::{NumberSet, Players};
use crate::protocol::{Entity, Pose};
use crate::scene::Scene;
use crate::spatial::{Budget, Colliders, Layers, avatar};

#[derive(Debug, Default)]
pub(super) struct Visitors {
    /// By number.
    all: Vec<Visitor>,
    present: NumberSet,
    /// The number of the first player that the last step had no room for.
    put_off: Option<u16>,
    found: Vec<(Entity, Layers)>,
}

#[derive(Debug, Default)]
struct Visitor {
    entity: Entity,
    /// Where they were at their last look-up.
    pose: Pose,
    /// The square of the distance from there within which `areas` holds.
    leeway_squared: f64,
    /// The areas that they are in, sorted, with the layers by which each met them.
    areas: Vec<(Entity, Layers)>,
}

impl Visitors {
    pub fn is_busy(&self) -> bool {
        self.put_off.is_some()
    }

    pub fn areas_around(&self, player: Entity) -> impl Iterator<Item = Entity> {
        self.all.get(usize::from(player.number())).into_iter().flat_map(|it| &it.areas).map(|&(area, _)| area)
    }

    pub fn mark_all_dirty(&mut self) {
        self.all.iter_mut().for_each(|visitor| visitor.leeway_squared = -1.0);
    }

    pub fn update(&mut self, scene: &Scene, players: &Players, areas: Colliders, events: &mut Events) {
        let mut wanted = scene.known_players.present & players.occupied();
        wanted.set(Entity::CAMERA.number(), false);
        let mut dirty = (wanted - self.present) | (self.present - wanted);
        (wanted & self.present).for_each(|number| {
            let visitor = &self.all[usize::from(number)];
            let holds = |(entity, pose): (Entity, Pose)| {
                (entity == visitor.entity)
                    & (pose.position.distance_squared(visitor.pose.position) <= visitor.leeway_squared)
            };
            dirty.set(number, !players.anchor(number).is_some_and(holds));
        });

        let (first, mut budget) = (self.put_off.take().unwrap_or(0), TESTS_PER_STEP);
        for turns in [first..u16::MAX, 0..first].into_iter().filter(|turns| !turns.is_empty()) {
            dirty.for_each(|number| {
                if !turns.contains(&number) || self.put_off.is_some() {
                    return;
                }
                if budget.is_spent() || events.is_full() {
                    self.put_off = Some(number);
                    return;
                }
                self.present.set(number, wanted.contains(number));
                let anchor = players.anchor(number);
                budget.charge(TESTS_PER_STEP, |left| self.look_up(number, anchor, scene, areas, events, left));
            });
        }
    }

    fn look_up(
        &mut self,
        number: u16,
        now: Option<(Entity, Pose)>,
        scene: &Scene,
        areas: Colliders,
        events: &mut Events,
        budget: &mut Budget,
    ) {
        self.all.resize_with(self.all.len().max(usize::from(number) + 1), Visitor::default);
        let (visitor, origin, found) = (&mut self.all[usize::from(number)], scene.origin(), &mut self.found);
        found.clear();
        if now.is_none_or(|(entity, _)| entity != visitor.entity) {
            visitor.record(found, scene, origin, events);
        }
        let Some((entity, pose)) = now else { return };
        (visitor.entity, visitor.pose) = (entity, pose);
        if self.present.contains(number) {
            let (capsule, layers) = avatar(entity == Entity::PLAYER, pose.position - origin);
            let leeway = areas.touching_with_leeway(&capsule.solid(), layers, budget, |area| {
                found.push((area.entity, area.layers & layers));
            });
            visitor.leeway_squared = leeway * leeway;
            found.sort_unstable_by_key(|&(area, _)| area);
        }
        visitor.record(found, scene, origin, events);
    }
}

impl Visitor {
    #[inline]
    fn record(&mut self, areas: &[(Entity, Layers)], scene: &Scene, origin: DVec3, events: &mut Events) {
        events::diff(&mut self.areas, areas, |area, layers, is_enter| {
            let transform = self.pose.relative_to(origin);
            events.push(scene, area, Party { entity: self.entity, layers, transform }, is_enter);
        });
    }
}
