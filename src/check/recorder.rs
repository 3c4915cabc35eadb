//! Gathers one scene's report while it runs. Each kind of finding has a tracker of its own, and a line here.

use super::budget::SceneBudget;
use super::carried::CarriedTracker;
use super::clips::ClipTracker;
use super::faults::{FaultTracker, MEASURING_WORK};
use super::models::ModelTracker;
#[cfg(feature = "script")]
use super::notices::NoticeTracker;
use super::report::Origins;
use super::sweeps::SweepTracker;
use super::{EntityReport, SceneReport, exposure, loose_boxes, unmade};
use crate::bounds::Budget;
use crate::scene::{ChangeKinds, Changes};
use crate::{Entity, Event, Scene};

#[derive(Default)]
pub struct Recorder {
    faults: FaultTracker,
    pub carried: CarriedTracker,
    clips: ClipTracker,
    models: ModelTracker,
    sweeps: SweepTracker,
    #[cfg(feature = "script")]
    notices: NoticeTracker,
    origins: Origins,
}

impl Recorder {
    #[cfg(feature = "script")]
    pub fn on_notice(&mut self, notice: &crate::Notice, frame: u32, report: &mut SceneReport) {
        match notice {
            crate::Notice::Made(entity, places) => self.origins.insert(*entity, places),
            crate::Notice::Handler(entity, place) => self.origins.insert_handler(*entity, place),
            _ => self.notices.on_notice(notice, frame, report),
        }
    }

    pub fn origins(&self) -> &Origins {
        &self.origins
    }

    pub fn on_event(&mut self, event: Event) {
        self.faults.on_event(event);
    }

    /// Call for each entity that the frame changed, after the frame's events.
    fn on_change(&mut self, scene: &Scene, id: Entity) {
        let entity = scene.entity(id);
        self.faults.on_change(id, entity);
        if let Some(entity) = entity {
            self.models.on_change(entity);
        }
    }

    /// Call once for each frame that changed the scene.
    pub fn on_changes(&mut self, changes: Changes, report: &mut SceneReport) {
        let scene = changes.scene();
        changes.of(ChangeKinds::all()).for_each(|entity| self.on_change(scene, entity));
        for entity in changes.of(ChangeKinds::SHAPE | ChangeKinds::MATERIAL | ChangeKinds::COMPONENT) {
            report.file_uses.on_change(scene, entity);
            if let Some(entity) = scene.entity(entity) {
                self.clips.on_change(entity);
                self.sweeps.on_change(entity);
            }
        }
    }

    pub fn end_frame(&mut self, scene: &Scene, frame: u32, report: &mut SceneReport) {
        self.faults.end_frame(scene, frame, &self.origins, &mut self.carried);
        self.sweeps.end_frame(scene, frame);
        report.count_usage(scene.usage());
    }

    pub fn finish(mut self, scene: &Scene, report: &mut SceneReport) {
        report.land = scene.land().cloned();
        let mut budget = SceneBudget::new(MEASURING_WORK);
        let measured = |entity| budget.run(Budget::for_measuring(), |budget| EntityReport::measured(entity, budget));
        report.entities = scene.entities().map(measured).collect();
        let worst_frames = std::mem::take(&mut self.faults.worst_frames);
        self.faults.finish(report);
        self.sweeps.finish(scene, &self.origins, report);
        worst_frames.finish(scene, report);
        loose_boxes::add_notes(scene, report);
        self.carried.finish(report);
        self.models.finish(report);
        self.clips.finish(report);
        #[cfg(feature = "script")]
        self.notices.finish(report);
        exposure::add_notes(report);
        unmade::add_notes(scene, report);
        report.add_budget_notes();
    }
}
