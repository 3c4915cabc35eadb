//! Finds faults in a world that runs live, by the rules of a check.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use super::carried::CarriedTracker;
use super::faults::FaultTracker;
use super::report::Origins;
use super::{FRAME, Fault};
use crate::host::Host;
use crate::scene::ChangeKinds;
use crate::{Entity, Scene, SceneId};

/// A fault is given once it has got no worse for so many frames, so that its figures are those of its worst.
const SETTLING_FRAMES: u32 = 10;
/// One that keeps getting worse is given so many frames after it began.
const MOST_FRAMES_WAITED: u32 = 90;

/// Follows a live [`Host`], and gives each fault once, soon after it happens. Its world must have
/// [`Effect::Preview`](crate::Effect::Preview).
///
/// It judges only the frames that run. It makes no sweeps, and finds no fixes.
#[derive(Default)]
pub struct FaultMonitor {
    scenes: BTreeMap<SceneId, SceneMonitor>,
    frame: u32,
    /// Since the last frame that was judged.
    elapsed: Duration,
}

#[derive(Default)]
struct SceneMonitor {
    faults: FaultTracker,
    carried: CarriedTracker,
    origins: Origins,
    given: HashSet<Entity>,
    /// Of the faults that one line of code makes, only the first is given.
    given_places: HashSet<Vec<String>>,
}

impl FaultMonitor {
    /// Call it after each tick, with that tick's length. It gives the faults that are new.
    pub fn update(&mut self, host: &Host, dt: Duration) -> Vec<(SceneId, Fault)> {
        let world = host.world();
        self.scenes.retain(|&id, _| world.scene(id).is_ok());
        #[cfg(feature = "script")]
        for (id, notice) in host.notices() {
            if let crate::Notice::Made(entity, places) = notice {
                self.scenes.entry(*id).or_default().origins.insert(*entity, places);
            }
        }
        for event in world.events() {
            self.scenes.entry(event.scene).or_default().faults.on_event(event);
        }
        for (id, changes) in world.changed_scenes() {
            let faults = &mut self.scenes.entry(id).or_default().faults;
            changes.of(ChangeKinds::all()).for_each(|entity| faults.on_change(entity, changes.scene().entity(entity)));
        }
        // The rules count frames of 1/30 s, and a faster display must not make them stricter.
        self.elapsed += dt;
        let mut found = Vec::new();
        if self.elapsed >= FRAME {
            (self.frame, self.elapsed) = (self.frame + 1, (self.elapsed - FRAME).min(FRAME));
            for (&id, monitor) in &mut self.scenes {
                if let Ok(scene) = world.scene(id) {
                    monitor.end_frame(scene, self.frame, |fault| found.push((id, fault.clone())));
                }
            }
        }
        found
    }

    /// How many entities are at fault now.
    pub fn count(&self) -> usize {
        let faults = self.scenes.values().flat_map(|monitor| monitor.faults.so_far(self.frame));
        faults.filter(|&(_, is_outside)| is_outside).count()
    }
}

impl SceneMonitor {
    fn end_frame(&mut self, scene: &Scene, frame: u32, mut give: impl FnMut(&Fault)) {
        self.carried.is_on = true;
        self.faults.end_frame(scene, frame, &self.origins, &mut self.carried);
        for (fault, _) in self.faults.so_far(frame) {
            let is_due =
                frame - fault.worst_frame >= SETTLING_FRAMES || frame - fault.first_frame >= MOST_FRAMES_WAITED;
            let places = &fault.details.made_at;
            if is_due
                && self.given.insert(fault.entity.id)
                && (places.is_empty() || self.given_places.insert(places.clone()))
            {
                give(fault);
            }
        }
    }
}
