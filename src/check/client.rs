//! One copy of the scenes under check: a host, as one guest or the server runs it, and a recorder for each scene.

use std::collections::BTreeMap;
use std::io;

use super::recorder::Recorder;
use super::report::{Actions, Origins};
use super::{SceneReport, Target, guest, seconds};
use crate::host::{Host, HostSettings};
use crate::{Effect, Entity, Parcel, Pose, Scene, SceneId, World};

pub struct Client {
    pub host: Host,
    /// One for each target, in order, whether it loaded or not.
    pub reports: Vec<SceneReport>,
    /// The scene in which the guests start. Its report also holds what concerns the whole world.
    pub home: Option<SceneId>,
    /// Its primary player's address. The server has none.
    pub address: Option<String>,
    /// Such as `Guest 2`.
    pub name: String,
    /// Whether what the guest carries is excused.
    pub excuses_carried: bool,
    /// The recorder of each scene that loaded, with the index of its report.
    recorders: BTreeMap<SceneId, (usize, Recorder)>,
}

impl Client {
    pub fn new(targets: &[Target], mut settings: HostSettings) -> io::Result<Self> {
        // In a preview, an outside entity's state still says what its scene has turned on.
        settings.world.effect = Effect::Preview;
        #[cfg(feature = "script")]
        if let Some(scripts) = &mut settings.scripts {
            let useful = settings.world.jobs.threads().min(targets.len());
            scripts.threads = useful.try_into().unwrap_or(std::num::NonZeroUsize::MIN);
        }
        let mut new = Self {
            host: Host::new(settings)?,
            reports: Vec::new(),
            home: None,
            address: None,
            name: String::new(),
            excuses_carried: false,
            recorders: BTreeMap::new(),
        };
        for target in targets {
            let (id, report) = target.load(&mut new.host, |owner| new.reports[new.recorders[&owner].0].path.clone());
            new.add(id, report);
        }
        let has_land = |id: &SceneId| new.world().scene(*id).is_ok_and(|scene| scene.land().is_some());
        new.home = new.recorders.keys().copied().min_by_key(|id| !has_land(id));
        Ok(new)
    }

    pub fn add(&mut self, id: Option<SceneId>, report: SceneReport) {
        self.recorders.extend(id.map(|id| (id, (self.reports.len(), Recorder::default()))));
        self.reports.push(report);
    }

    pub fn world(&self) -> &World {
        self.host.world()
    }

    pub fn report(&self, id: SceneId) -> Option<&SceneReport> {
        self.reports.get(self.recorders.get(&id)?.0)
    }

    pub fn report_mut(&mut self, id: SceneId) -> Option<&mut SceneReport> {
        self.reports.get_mut(self.recorders.get(&id)?.0)
    }

    /// The scene of the report with this index, if it loaded.
    pub fn scene_of(&self, report: usize) -> Option<SceneId> {
        self.recorders.iter().find(|(_, (index, _))| *index == report).map(|(id, _)| *id)
    }

    pub fn home_report(&mut self) -> Option<&mut SceneReport> {
        self.report_mut(self.home?)
    }

    pub fn report_refusal(&mut self, result: Result<(), impl ToString>) {
        if let (Err(error), Some(report)) = (result, self.home_report()) {
            report.add_problem(&error.to_string());
        }
    }

    /// The scenes that loaded, each with the index of its report.
    #[cfg(feature = "script")]
    pub fn scenes(&self) -> impl Iterator<Item = (SceneId, usize)> {
        self.recorders.iter().map(|(id, (index, _))| (*id, *index))
    }

    /// The scenes whose code is running.
    pub fn running_scenes(&self) -> impl Iterator<Item = SceneId> {
        #[cfg(feature = "script")]
        return self.host.scripts().into_iter().flat_map(|scripts| scripts.stats()).map(|(id, _)| id);
        #[cfg(not(feature = "script"))]
        std::iter::empty()
    }

    pub fn scene_and_origins(&self, id: SceneId) -> Option<(&Scene, &Origins)> {
        Some((self.world().scene(id).ok()?, self.recorders.get(&id)?.1.origins()))
    }

    pub fn start_pose(&self, id: SceneId) -> Option<Pose> {
        Some(guest::start_pose(self.world().scene(id).ok()?, self.report(id)?.manifest.as_ref()?))
    }

    /// The scenes' code updates, the world steps, and the recorders read it.
    pub fn tick(&mut self, frame: u32) {
        let revision = self.world().players().revision();
        self.host.tick_lockstep(seconds(frame.min(1)));
        let world = self.host.world();
        #[cfg(feature = "script")]
        for (id, notice) in self.host.notices() {
            if let Some((index, recorder)) = self.recorders.get_mut(id) {
                recorder.on_notice(notice, frame, &mut self.reports[*index]);
            }
        }
        for event in world.events() {
            if let Some((_, recorder)) = self.recorders.get_mut(&event.scene) {
                recorder.on_event(event);
            }
        }
        for (id, changes) in world.changed_scenes() {
            if let Some((index, recorder)) = self.recorders.get_mut(&id) {
                recorder.on_changes(changes, &mut self.reports[*index]);
            }
        }
        if let Some(player) = world.players().by_entity(Entity::PLAYER)
            && let Some((index, _)) =
                world.scene_at(Parcel::under(player.pose().position)).and_then(|id| self.recorders.get(&id))
        {
            for emote in player.emotes_since(revision) {
                self.reports[*index].file_uses.on_emote(&emote.urn, Entity::PLAYER);
            }
        }
        for (&id, (index, recorder)) in &mut self.recorders {
            if let Ok(scene) = world.scene(id) {
                recorder.carried.is_on = self.excuses_carried;
                recorder.end_frame(scene, frame, &mut self.reports[*index]);
            }
        }
    }

    /// Ends the recording after so many frames. The world stays.
    pub fn finish(&mut self, frames: u32, actions: &Actions) -> Vec<SceneReport> {
        let world = self.host.world();
        for (id, (index, recorder)) in std::mem::take(&mut self.recorders) {
            let report = &mut self.reports[index];
            (report.frames, report.actions) = (frames, actions.clone());
            if let Ok(scene) = world.scene(id) {
                recorder.finish(scene, report);
            }
            report.list_players(world, id, self.home == Some(id));
        }
        std::mem::take(&mut self.reports)
    }
}
