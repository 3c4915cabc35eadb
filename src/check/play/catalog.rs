//! Every control that a guest has found in one scene, and which of them to use next.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::controls::{Control, Kind, Signature};
use super::reactions::Novelty;
use crate::check::SceneReport;
use crate::check::report::{Origins, first_notes};
use crate::{Entity, Scene};

const MIN_USES: u32 = 3;
/// A control that only changes things, as to a random colour, would otherwise be used for ever.
const MAX_USES_WITHOUT_PROGRESS: u32 = 12;
/// A control is dropped after this many uses in a row that brought nothing new.
const PATIENCE: u32 = 2;
/// Of controls that are alike, only this many are used more than once.
const MAX_REPEATED_ALIKE: usize = 16;
/// This many parcels are visited in each round of the controls.
const PARCELS_IN_A_ROUND: usize = 64;
const MAX_ENTRIES: usize = 20_000;
const ADVICE: &str = "give it a MeshCollider, or give its model a visibleMeshesCollisionMask";

pub struct Entry {
    /// As it was last seen.
    pub control: Control,
    pub name: String,
    pub uses: u32,
    /// Whether a players file used it. The guest still takes their own turns at it.
    is_replayed: bool,
    /// The scan in which it last appeared.
    pub appeared: u32,
    min_uses: u32,
    /// The round in which it is first used.
    first_round: u32,
    last_scan: u32,
    ever_had_collider: bool,
    /// Whether its entity has been replaced since it was last used.
    is_replaced: bool,
    /// The use up to which it goes on, because it has brought something new.
    earned_uses: u32,
    /// The same, because it has shown other controls that want using.
    revealing_uses: u32,
    /// How often no place was found to use it from, and the turn in which to try again.
    misses: u32,
    retry_turn: u32,
}

#[derive(Default)]
pub struct Catalog {
    pub entries: Vec<Entry>,
    pub scans: u32,
    /// The entries of each signature. An entity keeps its entry while it lasts, and a new one takes a free entry.
    alike: BTreeMap<Signature, Vec<usize>>,
}

impl Entry {
    fn new(control: Control, name: String, min_uses: u32, first_round: u32) -> Self {
        Self {
            control,
            name,
            uses: 0,
            is_replayed: false,
            appeared: 0,
            min_uses,
            first_round,
            last_scan: 0,
            ever_had_collider: false,
            is_replaced: false,
            earned_uses: 0,
            revealing_uses: 0,
            misses: 0,
            retry_turn: 0,
        }
    }

    pub fn count_use(&mut self) {
        (self.uses, self.misses, self.is_replaced) = (self.uses + 1, 0, false);
    }

    pub fn count_miss(&mut self, turn: u32) {
        self.misses += 1;
        self.retry_turn = turn + (1 << (2 * self.misses).min(8));
    }

    pub fn reward(&mut self, novelty: Novelty) {
        self.earned_uses = self.earned_uses.max(self.uses_for(novelty));
    }

    pub fn reward_revealing(&mut self, novelty: Novelty) {
        self.revealing_uses = self.revealing_uses.max(self.uses_for(novelty));
    }

    fn uses_for(&self, novelty: Novelty) -> u32 {
        match novelty {
            _ if matches!(self.control.kind, Kind::Parcel(_)) => 0,
            Novelty::None => 0,
            Novelty::Change => (self.uses + PATIENCE).min(MAX_USES_WITHOUT_PROGRESS),
            Novelty::Progress => self.uses + PATIENCE,
        }
    }

    /// What its appearing is worth. "Open" and "Close" reveal each other, and that alone must not keep them going.
    fn novelty(&self) -> Novelty {
        let is_fresh = self.is_replaced && self.uses < MAX_USES_WITHOUT_PROGRESS;
        match self.uses {
            uses if uses < self.min_uses.max(self.earned_uses) || is_fresh => Novelty::Progress,
            uses if uses < self.revealing_uses => Novelty::Change,
            _ => Novelty::None,
        }
    }

    fn is_fixed(&self) -> bool {
        matches!(self.control.kind, Kind::Parcel(_) | Kind::Key(_))
    }

    fn label(&self) -> String {
        let Control { kind, entity, text, .. } = &self.control;
        let verb = self.control.verb(if let Kind::Press { action, .. } = kind { *action } else { None });
        match kind {
            Kind::Parcel(parcel) => parcel.to_string(),
            Kind::Trigger => self.name.clone(),
            _ if text.is_empty() => format!("{verb} {}", self.name),
            _ => format!("{verb} {}, entity {entity}", self.name),
        }
    }
}

impl Catalog {
    /// Lists the parcels and the keys, if the catalog is new.
    pub fn add_fixed(&mut self, scene: &Scene, origins: &Origins) {
        if !self.entries.is_empty() {
            return;
        }
        for (index, control) in Control::fixed(scene).enumerate() {
            let name = control.name(scene, origins);
            self.entries.push(match control.kind {
                Kind::Parcel(_) => Entry::new(control, name, 1, (index / PARCELS_IN_A_ROUND) as u32),
                _ => Entry::new(control, name, MIN_USES, 0),
            });
        }
    }

    /// Lists the scene's controls again, and says how new those are that have appeared.
    pub fn scan(&mut self, scene: &Scene, origins: &Origins) -> Novelty {
        self.scans += 1;
        let mut found = BTreeMap::<_, BTreeMap<_, _>>::new();
        for control in Control::find_all(scene) {
            found.entry(control.signature(origins)).or_default().insert(control.entity, control);
        }
        // The order of the entries is that of the entities, which is mostly that of the scene's code.
        let mut found: Vec<_> = found.into_iter().collect();
        found.sort_by_key(|(_, controls)| controls.keys().next().map(|entity| entity.number()));
        let mut novelty = Novelty::None;
        for (signature, mut controls) in found {
            let slots = self.alike.entry(signature).or_default();
            let kept: Vec<_> = slots.iter().map(|&slot| controls.remove(&self.entries[slot].control.entity)).collect();
            let mut new = controls.into_values();
            let mut seen: Vec<_> =
                slots.iter().zip(kept).map(|(&slot, it)| (slot, it.or_else(|| new.next()))).collect();
            for control in new.take(MAX_ENTRIES.saturating_sub(self.entries.len())) {
                let min_uses = match control.kind {
                    _ if slots.len() >= MAX_REPEATED_ALIKE => 1,
                    Kind::Dropdown { options } => options.clamp(MIN_USES as usize, 32) as u32,
                    _ => MIN_USES,
                };
                seen.push((*slots.push_mut(self.entries.len()), Some(control.clone())));
                self.entries.push(Entry::new(control, String::new(), min_uses, 0));
            }
            for (slot, control) in seen {
                let (entry, Some(control)) = (&mut self.entries[slot], control) else { continue };
                let was_usable = entry.last_scan > 0 && entry.last_scan + 1 == self.scans && entry.control.has_collider;
                let is_replaced = entry.control.entity != control.entity;
                if entry.name.is_empty() || is_replaced || entry.control.text != control.text {
                    entry.name = control.name(scene, origins);
                }
                // React makes new entities whenever a panel opens, though its buttons are the same.
                entry.is_replaced |= is_replaced && !control.kind.is_ui();
                entry.ever_had_collider |= control.has_collider;
                (entry.control, entry.last_scan) = (control, self.scans);
                if entry.control.has_collider && (!was_usable || is_replaced) {
                    entry.appeared = self.scans;
                    novelty = if entry.misses == 0 { novelty.max(entry.novelty()) } else { novelty };
                }
            }
        }
        novelty
    }

    /// The entries that want using in this turn, the most urgent last.
    ///
    /// The least used come first. Among those, what has just appeared comes before what could make it vanish again.
    pub fn queue(&self, turn: u32, seed: u32) -> Vec<usize> {
        let mut queue: Vec<_> = self.wanted().filter(|&index| self.entries[index].retry_turn <= turn).collect();
        queue.sort_by_cached_key(|&index| {
            let Entry { uses, misses, first_round, appeared, .. } = self.entries[index];
            let shuffle = blake3::hash(&[seed, index as u32, uses].map(u32::to_le_bytes).concat());
            Reverse((first_round + uses + misses, Reverse(appeared), (uses > 0).then(|| *shuffle.as_bytes()), index))
        });
        queue
    }

    /// Notes that a players file used some of the controls that an entity has now.
    pub fn mark_replayed(&mut self, entity: Entity, is_used: impl Fn(Kind) -> bool) {
        let present = self.entries.iter_mut().filter(|entry| entry.is_fixed() || entry.last_scan == self.scans);
        present.filter(|it| it.control.entity == entity).for_each(|it| it.is_replayed |= is_used(it.control.kind));
    }

    pub fn retry_misses(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.retry_turn = 0);
    }

    /// How many entries still want using, without those that could not be reached.
    pub fn count_waiting(&self) -> usize {
        self.wanted().filter(|&index| self.entries[index].misses == 0).count()
    }

    pub fn add_coverage(&self, report: &mut SceneReport) {
        let coverage = &mut report.coverage;
        for entry in &self.entries {
            let tally = match entry.control.kind {
                Kind::Key(_) => continue,
                Kind::Parcel(_) => &mut coverage.parcels,
                Kind::Trigger => &mut coverage.triggers,
                _ => &mut coverage.controls,
            };
            let uses = entry.uses + u32::from(entry.is_replayed);
            tally.add(entry.label(), uses > 0);
            let cause = match uses {
                0 if entry.control.kind.is_in_world() && !entry.ever_had_collider => "it has no collider",
                0 if entry.control.kind.is_in_world() && entry.misses > 0 => "it is covered, or out of range",
                _ => continue,
            };
            coverage.unreachable.push(format!("{}: {cause}", entry.label()));
        }
    }

    pub fn add_notes(&self, report: &mut SceneReport) {
        let lacking = self.entries.iter().filter(|it| it.control.kind.is_in_world() && !it.ever_had_collider);
        let names: BTreeMap<_, _> = lacking.map(|entry| (entry.control.entity, &entry.name)).collect();
        let notes = names
            .values()
            .map(|name| format!("nobody can click {name}, since it has no collider on the pointer's layer: {ADVICE}"));
        report.notes.extend(first_notes(notes, "clickable with no collider"));
    }

    fn wanted(&self) -> impl Iterator<Item = usize> {
        let is_there = |entry: &Entry| entry.is_fixed() || entry.last_scan == self.scans && entry.control.has_collider;
        (0..self.entries.len())
            .filter(move |&index| is_there(&self.entries[index]) && self.entries[index].novelty() != Novelty::None)
    }
}
