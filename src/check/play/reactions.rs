//! What a scene does in answer to a turn, and whether that is new.
//!
//! An entity *reacts* if it changes during the turn, and did not in the frame before. That leaves out what moves by itself.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::SceneReport;
use crate::scene::{ChangeKinds, Changes};
use crate::{Aabb, Entity, EntityRef, Scene, Usage, Verdict};

/// An entity must go this far beyond where it has been for that to be progress, in metres.
const MIN_ADVANCE: f32 = 0.01;
/// A tween may start slowly, so it has this long to get somewhere new.
const FRAMES_TO_ADVANCE: u32 = 10;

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
    /// The frames after the last in which an entity that reacted moved, and in which one went somewhere new.
    moved_until: u32,
    advanced_until: u32,
    /// Whether an entity that had reacted to an earlier turn has gone somewhere new in this one.
    has_advanced: bool,
    states: FxHashSet<u64>,
    /// The box around all the places to which each entity has reacted, and the start of the first such turn.
    extents: HashMap<Entity, (Aabb, u32)>,
    most_entities: u64,
    logs_before: usize,
}

impl Reactions {
    pub fn start_turn(&mut self, frame: u32, report: &SceneReport) {
        (self.turn_start, self.has_advanced, self.advanced_until) = (Some(frame), false, frame);
        (self.most_entities, self.logs_before) = (report.usage.entities, report.console.entries.len());
        self.reacting.clear();
    }

    pub fn observe(&mut self, frame: u32, changes: Changes) {
        for (id, kinds) in changes.iter().filter(|(id, _)| !id.is_host()) {
            let still_from = self.still_from.insert(id.number(), frame + 1).unwrap_or(0);
            let Some(start) = self.turn_start else { continue };
            if still_from < start {
                self.reacting.insert(id);
            }
            if kinds.contains(ChangeKinds::MOVED) && self.reacting.contains(&id) {
                self.moved_until = frame + 1;
                changes.scene().entity(id).into_iter().for_each(|entity| self.on_move(entity, frame, start));
            }
        }
    }

    /// Whether the scene is still answering before `frame`. After a control's first use, what only spins or goes
    /// where it has been is not worth waiting for.
    pub fn is_busy(&self, frame: u32, is_first_use: bool) -> bool {
        self.moved_until == frame && (is_first_use || frame < self.advanced_until + FRAMES_TO_ADVANCE)
    }

    pub fn end_turn(&mut self, scene: &Scene, report: &SceneReport) -> Novelty {
        let (start, mut has_changed) = (self.turn_start.take().unwrap_or(0), false);
        for id in std::mem::take(&mut self.reacting) {
            has_changed |= self.states.insert(state_of(scene, id));
        }
        let (before, logged) = report.console.entries.split_at(self.logs_before);
        if before.last().is_none_or(|entry| entry.frame + 1 < start) {
            logged.iter().for_each(|entry| has_changed |= self.states.insert(hash_of(&entry.text)));
        }
        // Once the scene is over its budget, more entities tell nothing more.
        let limit = Usage::limits(scene.land().map_or(1, |land| land.parcels().len())).entities;
        match self.has_advanced || report.usage.entities > self.most_entities && self.most_entities <= limit {
            true => Novelty::Progress,
            false if has_changed => Novelty::Change,
            false => Novelty::None,
        }
    }

    fn on_move(&mut self, entity: EntityRef, frame: u32, start: u32) {
        let now = entity.loose_bounds();
        let (extent, since) = self.extents.entry(entity.id()).or_insert((now, start));
        if (extent.min - now.min).max(now.max - extent.max).max_element() > MIN_ADVANCE {
            (*extent, self.advanced_until) = (extent.union(now), frame + 1);
            self.has_advanced |= *since < start && entity.verdict() == Verdict::Inside;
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
