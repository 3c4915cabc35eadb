//! What a scene does in answer to a turn, and whether that is new.
//!
//! An entity *reacts* if it changes during the turn, and did not in the frame before. That leaves out what moves by itself.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::SceneReport;
use crate::scene::{ChangeKinds, Changes};
use crate::{Aabb, Entity, Scene, Usage, Verdict};

/// An entity must go this far beyond where it has been for that to be progress, in metres.
const MIN_ADVANCE: f32 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Novelty {
    None,
    /// An entity is in a state that it has not had before, or the code logged something new.
    Change,
    /// The scene has more entities than ever, or one has gone further than ever. More of that may end in a fault.
    Progress,
}

#[derive(Default)]
pub struct Reactions {
    /// By entity number, the frame after the last in which it changed.
    still_from: FxHashMap<u16, u32>,
    /// The first frame of the turn that is under way.
    turn_start: Option<u32>,
    reacting: BTreeSet<Entity>,
    is_moving: bool,
    states: FxHashSet<u64>,
    /// The box around all the places where each entity was at the end of a turn.
    extents: HashMap<Entity, Aabb>,
    most_entities: u64,
    logs_before: usize,
}

impl Reactions {
    pub fn start_turn(&mut self, frame: u32, report: &SceneReport) {
        (self.turn_start, self.is_moving) = (Some(frame), false);
        (self.most_entities, self.logs_before) = (report.usage.entities, report.console.entries.len());
        self.reacting.clear();
    }

    pub fn observe(&mut self, frame: u32, changes: Changes) {
        self.is_moving = false;
        for (entity, kinds) in changes.iter().filter(|(entity, _)| !entity.is_host()) {
            let still_from = self.still_from.insert(entity.number(), frame + 1).unwrap_or(0);
            if self.turn_start.is_some_and(|start| still_from < start) {
                self.reacting.insert(entity);
            }
            self.is_moving |= kinds.contains(ChangeKinds::MOVED) && self.reacting.contains(&entity);
        }
    }

    /// Whether an entity that reacted moved in the last frame.
    pub fn is_moving(&self) -> bool {
        self.is_moving
    }

    pub fn end_turn(&mut self, scene: &Scene, report: &SceneReport) -> Novelty {
        let start = self.turn_start.take().unwrap_or(0);
        let (mut has_changed, mut has_advanced) = (false, false);
        for id in std::mem::take(&mut self.reacting) {
            has_changed |= self.states.insert(state_of(scene, id));
            if let Some(entity) = scene.entity(id).filter(|entity| entity.verdict() == Verdict::Inside) {
                let now = entity.loose_bounds();
                let extent = self.extents.entry(id).or_insert(now);
                has_advanced |= (extent.min - now.min).max(now.max - extent.max).max_element() > MIN_ADVANCE;
                *extent = extent.union(now);
            }
        }
        let (before, logged) = report.console.entries.split_at(self.logs_before);
        if before.last().is_none_or(|entry| entry.frame + 1 < start) {
            logged.iter().for_each(|entry| has_changed |= self.states.insert(hash_of(&entry.text)));
        }
        // Once the scene is over its budget, more entities tell nothing more.
        let limit = Usage::limits(scene.land().map_or(1, |land| land.parcels().len())).entities;
        match has_advanced || report.usage.entities > self.most_entities && self.most_entities <= limit {
            true => Novelty::Progress,
            false if has_changed => Novelty::Change,
            false => Novelty::None,
        }
    }
}

/// It leaves out the entity's id, so that a thing which is deleted and made again is not new.
fn state_of(scene: &Scene, id: Entity) -> u64 {
    let transform = scene.entity(id).and_then(|entity| Some(entity.transform()?.to_bytes()));
    let data: Vec<_> = scene.components(id).into_iter().map(|component| scene.component(id, component)).collect();
    hash_of(&(transform, data))
}

fn hash_of(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
