use std::collections::BTreeMap;

use metes::{SceneId, World};

use super::SceneReport;
use super::watch::Watch;
use crate::FRAMES_PER_SECOND;

/// Makes the reports of one world's scenes as it runs.
#[derive(Default)]
pub struct Recorder {
    /// In the order in which they were added, those that did not load among them.
    reports: Vec<SceneReport>,
    watches: BTreeMap<SceneId, (usize, Watch)>,
    frames: u32,
}

impl Recorder {
    pub fn add(&mut self, id: Option<SceneId>, report: SceneReport) {
        self.watches.extend(id.map(|id| (id, (self.reports.len(), Watch::default()))));
        self.reports.push(report);
    }

    pub fn report_mut(&mut self, id: SceneId) -> Option<&mut SceneReport> {
        self.reports.get_mut(self.watches.get(&id)?.0)
    }

    /// Broken models and errors from `onUpdate` are only counted by `finish`.
    pub fn has_problems(&self) -> bool {
        self.reports.iter().any(|report| !report.problems.is_empty())
    }

    /// Call after each step.
    pub fn observe(&mut self, world: &World) {
        for event in world.events() {
            self.watches.get_mut(&event.scene).into_iter().for_each(|(_, watch)| watch.hear(event));
        }
        for (id, scene) in world.scenes() {
            let Some((index, watch)) = self.watches.get_mut(&id) else { continue };
            watch.look(scene, self.frames, &self.reports[*index].origins);
            // Counting visits every entity, so it is done once a second.
            if self.frames.is_multiple_of(FRAMES_PER_SECOND) {
                self.reports[*index].note_usage(scene);
            }
        }
        for (id, entity) in world.landings() {
            let entity = world.scene(id).ok().and_then(|scene| scene.entity(entity));
            self.report_mut(id).zip(entity).into_iter().for_each(|(report, entity)| report.note_model(entity));
        }
        self.frames += 1;
    }

    pub fn finish(mut self, world: &World) -> Vec<SceneReport> {
        for (id, scene) in world.scenes() {
            if let Some((index, watch)) = self.watches.remove(&id) {
                self.reports[index].conclude(world, id, scene, watch.finish(), self.frames);
            }
        }
        self.reports
    }
}
