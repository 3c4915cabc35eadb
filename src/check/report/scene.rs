use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use glam::DVec3;

use super::{CheckOutcome, Console, Coverage, EntityReport, Fault, Finding, ProblemKey, SceneTests};
use crate::check::deployment::FileUses;
use crate::check::files_read::FilesRead;
use crate::check::{Harmless, Step};
use crate::{Entity, Land, Manifest, Parcel, SceneId, Usage, World};

/// What a check found in one scene. Its texts come from the scene, so escape them before you show them.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct SceneReport {
    /// The scene's path, as it was given or found.
    pub path: String,
    /// Its folder.
    pub folder: PathBuf,
    /// Its `scene.json`, if the scene was loaded from one.
    pub manifest: Option<Manifest>,
    /// Its land. A scene that did not load has none, and nor has a portable experience.
    pub land: Option<Land>,
    /// How many frames it ran. It is 0 if the scene did not load.
    pub frames: u32,
    /// The entities that could be seen, hit or heard outside, by id.
    pub faults: Vec<Fault>,
    /// What could not be checked, or cannot work once deployed.
    pub problems: Vec<String>,
    /// The faults that the scene's [`Accepted`](crate::check::Accepted) file allows. They are not among `faults`.
    pub accepted_faults: Vec<Fault>,
    /// The problems that it allows. They are not among `problems`.
    pub accepted_problems: Vec<String>,
    /// How much of the scene the check reached.
    pub coverage: Coverage,
    /// What the creator should know, although it does not fail the check.
    pub notes: Vec<String>,
    /// Every judged entity, as of the last frame.
    pub entities: Vec<EntityReport>,
    /// What its code logged.
    pub console: Console,
    /// The tests that its code ran.
    pub tests: SceneTests,
    /// The most of each thing that it used in any frame.
    pub usage: Usage,
    /// The players who stand in the scene at the last frame.
    pub players: Vec<PlayerReport>,
    /// The players who then stand in no scene. Only one report of each world lists them.
    pub players_in_no_scene: Vec<PlayerReport>,
    /// All that the players did, as the steps of a players file. Only one report of each world has them.
    pub recording: Vec<Step>,
    pub(in crate::check) actions: Actions,
    pub(in crate::check) files_read: FilesRead,
    pub(in crate::check) file_uses: FileUses,
    pub(super) problem_keys: HashMap<String, ProblemKey>,
    pub(in crate::check) has_outlines: bool,
}

/// What the guests did in each turn, after the frame in which it began.
pub type Actions = Arc<[(u32, String)]>;

/// A player, as of the last frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlayerReport {
    /// The player's entity in scenes.
    pub entity: Entity,
    /// Their address.
    pub address: String,
    /// Their name.
    pub name: String,
    /// Their position in the world.
    pub position: DVec3,
}

/// One of the things that Decentraland limits by a scene's number of parcels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BudgetItem {
    /// What is counted, such as `triangles`.
    pub name: &'static str,
    /// The most that the scene used in any frame.
    pub used: u64,
    /// The limit.
    pub limit: u64,
}

impl SceneReport {
    /// How the scene came out.
    pub fn outcome(&self) -> CheckOutcome {
        match (self.problems.is_empty(), self.faults.is_empty()) {
            (false, _) => CheckOutcome::Problems,
            (true, false) => CheckOutcome::Faults,
            (true, true) => CheckOutcome::Clean,
        }
    }

    /// The name that players see.
    pub fn title(&self) -> Option<&str> {
        self.manifest.as_ref()?.title.as_deref()
    }

    /// The entities that are outside at the last frame but cannot then be seen, hit or heard.
    pub fn harmless_outside(&self) -> impl Iterator<Item = (&EntityReport, Harmless, &Finding)> {
        self.entities.iter().filter_map(|entity| Some((entity, entity.harmless?, entity.finding.as_ref()?)))
    }

    /// What the scene used, beside Decentraland's limits for its parcels. A scene with no land has no budget.
    pub fn budget(&self) -> Vec<BudgetItem> {
        let limits = self.land.iter().flat_map(|land| Usage::limits(land.parcels().len()).counts());
        let counts = self.usage.counts().into_iter().zip(limits);
        counts.map(|((name, used), (_, limit))| BudgetItem { name, used, limit }).collect()
    }

    /// What a guest did last, up to a frame. It is such as `clicking 'Open' (src/gate.ts:12)`.
    pub fn action_before(&self, frame: u32) -> Option<&str> {
        self.actions[..self.actions.partition_point(|(start, _)| *start <= frame)].last().map(|(_, action)| &**action)
    }

    /// The scene's files that have been read, each within [`folder`](Self::folder).
    pub fn files_read(&self) -> Vec<PathBuf> {
        self.files_read.paths().iter().map(|path| self.folder.join(path.as_str())).collect()
    }

    pub(in crate::check) fn new(path: String) -> Self {
        Self { folder: path.clone().into(), path, ..Self::default() }
    }

    pub(in crate::check) fn count_usage(&mut self, now: Usage) {
        let most = &mut self.usage;
        most.entities = most.entities.max(now.entities);
        most.triangles = most.triangles.max(now.triangles);
        most.bodies = most.bodies.max(now.bodies);
        most.materials = most.materials.max(now.materials);
        most.textures = most.textures.max(now.textures);
    }

    pub(in crate::check) fn add_budget_notes(&mut self) {
        for BudgetItem { name, used, limit } in self.over_budget() {
            self.notes.push(format!("it has {used} {name}, over the {limit} that are advised for its parcels"));
        }
    }

    pub(in crate::check) fn list_players(&mut self, world: &World, id: SceneId, lists_those_in_no_scene: bool) {
        for player in world.players().iter() {
            let (profile, position) = (player.profile(), player.pose().position);
            let list = match world.scene_at(Parcel::under(position)) {
                Some(scene) if scene == id => &mut self.players,
                None if lists_those_in_no_scene => &mut self.players_in_no_scene,
                _ => continue,
            };
            let (address, name) = (profile.address.clone(), profile.avatar.name.clone());
            list.extend(player.entity().map(|entity| PlayerReport { entity, address, name, position }));
        }
    }

    pub(super) fn over_budget(&self) -> impl Iterator<Item = BudgetItem> + use<> {
        self.budget().into_iter().filter(|item| item.used > item.limit)
    }
}
