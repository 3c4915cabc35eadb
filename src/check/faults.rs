//! Follows a scene frame by frame, to say which entities are faults, when each began and how bad it got.
//!
//! An entity is *exposed* in a frame if it is outside and can be seen, hit or heard. An *interval* is a run of such
//! frames. [`Record::is_fault`] has the rule.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::budget::SceneBudget;
use super::carried::CarriedTracker;
use super::report::Origins;
use super::worst_frames::WorstFrames;
use super::{EntityDetails, EntityReport, Fault, Harmless, SceneReport};
use crate::bounds::Budget;
use crate::{Aabb, Change, Entity, EntityRef, Event, Scene, Verdict};

/// An entity often spends its first frames at the origin, before the scene has placed it.
pub(super) const FRAMES_FORGIVEN_IN_A_ROW: u32 = 3;
const FRAMES_FORGIVEN_IN_ALL: u32 = 9;
/// How many faults of deleted entities are kept. A scene can make new entities without end.
const MAX_DELETED_FAULTS: usize = 65_536;
/// The work that measuring a scene's new faults may take, and measuring its moving ones again. Each is a few seconds.
pub(super) const MEASURING_WORK: usize = 1 << 27;
/// What each frame adds to both, so that a long run still measures something.
const MEASURING_WORK_PER_FRAME: usize = 1 << 15;

pub struct FaultTracker {
    outside: BTreeSet<Entity>,
    /// The living entities that have been inside at some time.
    were_inside: HashSet<Entity>,
    /// The living entities that have been exposed at some time.
    records: BTreeMap<Entity, Record>,
    /// The faults of deleted entities.
    deleted: BTreeMap<Entity, Fault>,
    dropped: usize,
    /// For new faults. Once it is spent, they are measured by their boxes.
    first_measures: SceneBudget,
    /// For faults that have moved. It may go into debt, so that no measure is cut short.
    credit: i64,
    /// The first that the last frame had no credit for.
    next_to_measure: Entity,
    has_skipped: bool,
    pub worst_frames: WorstFrames,
}

impl Default for FaultTracker {
    fn default() -> Self {
        Self {
            outside: BTreeSet::new(),
            were_inside: HashSet::new(),
            records: BTreeMap::new(),
            deleted: BTreeMap::new(),
            dropped: 0,
            first_measures: SceneBudget::new(MEASURING_WORK),
            credit: MEASURING_WORK as i64,
            next_to_measure: Entity::ROOT,
            has_skipped: false,
            worst_frames: WorstFrames::default(),
        }
    }
}

struct Record {
    fault: Fault,
    last_frame: u32,
    /// The lengths of the latest interval and of the longest, in frames.
    latest_interval: u32,
    longest_interval: u32,
    /// The box when it was last measured, as bits so that a NaN equals itself.
    last_box: [[u32; 3]; 2],
}

impl Record {
    fn new(entity: EntityRef, frame: u32, origins: &Origins, budget: &mut Budget) -> Option<Self> {
        let report = Some(EntityReport::measured(entity, budget)).filter(|report| report.finding.is_some())?;
        let fault = Fault { frames: 1, intervals: 1, ..Fault::new(report, EntityDetails::new(entity, origins), frame) };
        let last_box = bits(entity.loose_bounds());
        Some(Self { fault, last_frame: frame, latest_interval: 1, longest_interval: 1, last_box })
    }

    fn add_frame(&mut self, frame: u32) {
        if std::mem::replace(&mut self.last_frame, frame) + 1 != frame {
            self.fault.intervals += 1;
            self.latest_interval = 0;
        }
        self.fault.frames += 1;
        self.latest_interval += 1;
        self.longest_interval = self.longest_interval.max(self.latest_interval);
    }

    fn has_moved(&self, entity: EntityRef) -> bool {
        self.last_box != bits(entity.loose_bounds()) || entity.layers().next().is_some()
    }

    /// Keeps the entity as it is now, if it is further out than ever.
    fn measure(&mut self, entity: EntityRef, origins: &Origins, budget: &mut Budget) {
        self.last_box = bits(entity.loose_bounds());
        let (report, worst) = (EntityReport::measured(entity, budget), self.fault.finding().worst_metres());
        if report.finding.as_ref().is_some_and(|finding| finding.worst_metres() > worst) {
            (self.fault.entity, self.fault.details) = (report, EntityDetails::new(entity, origins));
            self.fault.worst_frame = self.last_frame;
        }
    }

    fn is_fault(&self, was_outside_all_its_life: bool) -> bool {
        self.fault.lasts_to_the_end
            || self.longest_interval > FRAMES_FORGIVEN_IN_A_ROW
            || self.fault.frames > FRAMES_FORGIVEN_IN_ALL
            || was_outside_all_its_life
    }
}

impl FaultTracker {
    pub fn on_event(&mut self, event: Event) {
        match event.change {
            Change::Left => self.outside.insert(event.entity),
            Change::Returned | Change::Removed => self.outside.remove(&event.entity),
        };
    }

    /// `entity` is `None` if the entity has left the world.
    pub fn on_change(&mut self, id: Entity, entity: Option<EntityRef>) {
        match entity.map(EntityRef::verdict) {
            Some(Verdict::Inside) => drop(self.were_inside.insert(id)),
            Some(_) => {}
            None => self.on_delete(id),
        }
    }

    fn on_delete(&mut self, id: Entity) {
        let was_inside = self.were_inside.remove(&id);
        let Some(record) = self.records.remove(&id).filter(|record| record.is_fault(!was_inside)) else {
            if !self.deleted.contains_key(&id) {
                self.worst_frames.forget(id);
            }
            return;
        };
        if self.deleted.len() < MAX_DELETED_FAULTS || self.deleted.contains_key(&id) {
            keep(&mut self.deleted, record.fault);
        } else {
            self.dropped += 1;
        }
    }

    pub fn end_frame(&mut self, scene: &Scene, frame: u32, origins: &Origins, carried: &mut CarriedTracker) {
        self.first_measures.add(MEASURING_WORK_PER_FRAME);
        self.credit += MEASURING_WORK_PER_FRAME as i64;
        let first = std::mem::replace(&mut self.next_to_measure, Entity::ROOT);
        let outside = self.outside.range(first..).chain(self.outside.range(..first)).filter_map(|&id| scene.entity(id));
        let exposed = outside.filter(|&it| it.verdict() == Verdict::Outside && Harmless::of(it).is_none());
        for entity in exposed.filter(|&it| !carried.excuses(scene, it)) {
            let record = match self.records.entry(entity.id()) {
                Entry::Occupied(record) => record.into_mut(),
                Entry::Vacant(place) => {
                    let new = |budget: &mut Budget| Record::new(entity, frame, origins, budget);
                    if let Some(record) = self.first_measures.run(Budget::for_measuring(), new) {
                        self.worst_frames.record(entity, place.insert(record).fault.finding().worst_metres());
                    }
                    continue;
                }
            };
            record.add_frame(frame);
            if !record.has_moved(entity) {
                continue;
            }
            if self.credit > 0 {
                let mut budget = Budget::for_measuring();
                record.measure(entity, origins, &mut budget);
                self.credit -= (Budget::for_measuring().left() - budget.left()) as i64;
                self.worst_frames.record(entity, record.fault.finding().worst_metres());
            } else if self.next_to_measure == Entity::ROOT {
                (self.next_to_measure, self.has_skipped) = (entity.id(), true);
            }
        }
    }

    /// The entities that are faults already, whatever later frames bring, each with whether `frame` showed it outside.
    pub fn so_far(&self, frame: u32) -> impl Iterator<Item = (&Fault, bool)> {
        let living = self.records.values().filter(|record| record.is_fault(false));
        living.map(move |it| (&it.fault, it.last_frame == frame)).chain(self.deleted.values().map(|it| (it, false)))
    }

    pub fn finish(self, report: &mut SceneReport) {
        let mut faults = self.deleted;
        for mut record in self.records.into_values() {
            record.fault.lasts_to_the_end = record.last_frame + 1 == report.frames;
            if record.is_fault(false) {
                keep(&mut faults, record.fault);
            }
        }
        report.faults = faults.into_values().collect();
        if self.has_skipped && !report.faults.is_empty() {
            let note =
                "too much moves outside to measure it in every frame, so a fault may go further out than it says";
            report.notes.push(note.to_owned());
        }
        if self.dropped > 0 {
            let dropped = self.dropped;
            report.notes.push(format!(
                "the report keeps {MAX_DELETED_FAULTS} faults of deleted entities, and leaves out {dropped} more"
            ));
        }
    }
}

/// An entity that loses all its components and then gets new ones has several lives, but one fault.
fn keep(faults: &mut BTreeMap<Entity, Fault>, later: Fault) {
    let fault = match faults.remove(&later.entity.id) {
        None => later,
        Some(earlier) => {
            let (first_frame, lasts_to_the_end) = (earlier.first_frame, later.lasts_to_the_end);
            let (frames, intervals) = (earlier.frames + later.frames, earlier.intervals + later.intervals);
            let worst = if later.finding().worst_metres() > earlier.finding().worst_metres() { later } else { earlier };
            Fault { first_frame, frames, intervals, lasts_to_the_end, ..worst }
        }
    };
    faults.insert(fault.entity.id, fault);
}

fn bits(aabb: Aabb) -> [[u32; 3]; 2] {
    [aabb.min, aabb.max].map(|corner| corner.to_array().map(f32::to_bits))
}
