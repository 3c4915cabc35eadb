//! Follows a scene frame by frame, to say which entities are faults, when each began and how bad it got.
//!
//! An entity is *exposed* in a frame if it is outside and can be seen, hit or heard. An *interval* is a run of such
//! frames. [`Record::is_fault`] has the rule.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::carried::CarriedTracker;
use super::fixes::WorstFrames;
use super::report::Origins;
use super::{EntityDetails, EntityReport, Fault, Harmless, SceneReport};
use crate::{Aabb, Change, Entity, EntityRef, Event, Scene, Verdict};

/// An entity often spends its first frames at the origin, before the scene has placed it.
pub(super) const FRAMES_FORGIVEN_IN_A_ROW: u32 = 3;
const FRAMES_FORGIVEN_IN_ALL: u32 = 9;
/// How many faults of deleted entities are kept. A scene can make new entities without end.
const MAX_DELETED_FAULTS: usize = 65_536;

#[derive(Default)]
pub struct FaultTracker {
    outside: BTreeSet<Entity>,
    /// The living entities that have been inside at some time.
    were_inside: HashSet<Entity>,
    /// The living entities that have been exposed at some time.
    records: BTreeMap<Entity, Record>,
    /// The faults of deleted entities.
    deleted: BTreeMap<Entity, Fault>,
    dropped: usize,
    pub worst_frames: WorstFrames,
}

struct Record {
    fault: Fault,
    last_frame: u32,
    /// The lengths of the latest interval and of the longest, in frames.
    latest_interval: u32,
    longest_interval: u32,
    /// The box in `last_frame`, as bits so that a NaN equals itself.
    last_box: [[u32; 3]; 2],
}

impl Record {
    fn new(entity: EntityRef, scene: &Scene, frame: u32, origins: &Origins) -> Option<Self> {
        let report = Some(EntityReport::new(entity, scene.land())).filter(|report| report.finding.is_some())?;
        let fault = Fault { frames: 1, intervals: 1, ..Fault::new(report, EntityDetails::new(entity, origins), frame) };
        let last_box = bits(entity.loose_bounds());
        Some(Self { fault, last_frame: frame, latest_interval: 1, longest_interval: 1, last_box })
    }

    fn add_frame(&mut self, entity: EntityRef, scene: &Scene, frame: u32, origins: &Origins) {
        if std::mem::replace(&mut self.last_frame, frame) + 1 != frame {
            self.fault.intervals += 1;
            self.latest_interval = 0;
        }
        self.fault.frames += 1;
        self.latest_interval += 1;
        self.longest_interval = self.longest_interval.max(self.latest_interval);

        let now = bits(entity.loose_bounds());
        if std::mem::replace(&mut self.last_box, now) != now || entity.layers().next().is_some() {
            let report = EntityReport::new(entity, scene.land());
            let worst = self.fault.finding().worst_metres();
            if report.finding.as_ref().is_some_and(|finding| finding.worst_metres() > worst) {
                (self.fault.entity, self.fault.details) = (report, EntityDetails::new(entity, origins));
                self.fault.worst_frame = frame;
            }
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
        let outside = self.outside.iter().filter_map(|&id| scene.entity(id));
        let exposed = outside.filter(|&it| it.verdict() == Verdict::Outside && Harmless::of(it).is_none());
        for entity in exposed.filter(|&it| !carried.excuses(scene, it)) {
            match self.records.get_mut(&entity.id()) {
                Some(record) => record.add_frame(entity, scene, frame, origins),
                None => self.records.extend(Record::new(entity, scene, frame, origins).map(|new| (entity.id(), new))),
            }
            if let Some(record) = self.records.get(&entity.id()) {
                self.worst_frames.record(entity, record.fault.finding().worst_metres());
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
