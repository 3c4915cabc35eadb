//! What a creator is told about a scene: as text, as JSON, as annotations, and on a map.

mod console;
mod finding;
mod github;
mod json;
mod makeup;
mod map;
mod recorder;
mod text;
mod watch;

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use metes::glam::DVec3;
use metes::{Aabb, Entity, EntityRef, Land, Parcel, Reason, Scene, SceneId, Usage, Verdict, World};

use self::console::Console;
pub use self::finding::Finding;
pub use self::github::print_annotations;
pub use self::json::to_json;
use self::makeup::Origins;
pub use self::map::write_map;
pub use self::recorder::Recorder;
pub use self::text::print_text;
use self::watch::{Fault, MAX_PAST_FAULTS};

/// A model with more parts than this is one box on the map.
const MAX_FOOTPRINTS: usize = 256;
const MAX_NAME_LETTERS: usize = 200;
const MAX_PROBLEM_LETTERS: usize = 4000;
const MAX_PROBLEMS: usize = 1000;

#[derive(Default)]
pub struct SceneReport {
    pub path: String,
    pub folder: PathBuf,
    pub title: Option<String>,
    /// The file of its code.
    pub code_name: String,
    pub console: Console,
    /// The most that it was seen to use.
    pub usage: Usage,
    /// `None` if the scene could not be loaded.
    pub land: Option<Land>,
    /// As of the last frame.
    pub entities: Vec<EntityReport>,
    pub faults: Vec<Fault>,
    pub frames: u32,
    /// Those who stand in the scene at the last frame.
    pub players: Vec<PlayerReport>,
    pub bystanders: Vec<PlayerReport>,
    /// What could not be checked.
    pub problems: Vec<String>,
    pub notes: Vec<String>,
    origins: Origins,
    broken_models: BTreeMap<String, BTreeSet<Entity>>,
}

pub struct PlayerReport {
    pub entity: Entity,
    pub address: String,
    pub name: String,
    /// In the world.
    pub position: DVec3,
}

pub struct EntityReport {
    pub id: Entity,
    pub name: Option<String>,
    pub model: Option<String>,
    pub bounds: Aabb,
    pub footprints: Vec<Aabb>,
    pub is_pivot: bool,
    pub is_hidden: bool,
    /// `None` if it is inside.
    pub finding: Option<Finding>,
}

impl SceneReport {
    pub fn new(path: String) -> Self {
        Self { path, ..Self::default() }
    }

    pub fn add_problem(&mut self, problem: &str) {
        match self.problems.len().cmp(&MAX_PROBLEMS) {
            // The JSON parser quotes whatever it did not expect, at any length.
            Ordering::Less => self.problems.push(cut_to(MAX_PROBLEM_LETTERS, problem)),
            Ordering::Equal => self.problems.push(format!("there are more problems than these {MAX_PROBLEMS}")),
            Ordering::Greater => {}
        }
    }

    /// A model that failed is a problem even if its entity is gone by the end.
    fn note_model(&mut self, entity: EntityRef) {
        if let Some(error) = entity.model_error() {
            self.broken_models.entry(error.to_string()).or_default().insert(entity.id());
        }
    }

    fn note_usage(&mut self, scene: &Scene) {
        let (most, now) = (&mut self.usage, scene.usage());
        (most.entities, most.triangles, most.bodies) =
            (most.entities.max(now.entities), most.triangles.max(now.triangles), most.bodies.max(now.bodies));
        (most.materials, most.textures) = (most.materials.max(now.materials), most.textures.max(now.textures));
    }

    /// Each thing that is counted, how many the scene has, and the limit.
    pub fn budget(&self) -> Option<[(&'static str, u64, u64); 5]> {
        let (used, limits) = (self.usage.counts(), Usage::limits(self.land.as_ref()?.parcels().len()).counts());
        Some(std::array::from_fn(|index| (used[index].0, used[index].1, limits[index].1)))
    }

    pub fn over_budget(&self) -> impl Iterator<Item = (&'static str, u64, u64)> + use<> {
        self.budget().into_iter().flatten().filter(|(_, used, limit)| used > limit)
    }

    /// Records the scene as it stands at the end of the run.
    fn conclude(&mut self, world: &World, id: SceneId, scene: &Scene, faults: Vec<Fault>, frames: u32) {
        (self.land, self.faults, self.frames) = (scene.land().cloned(), faults, frames);
        self.entities = scene.entities().map(|entity| EntityReport::new(entity, scene.land())).collect();
        scene.entities().for_each(|entity| self.note_model(entity));
        for (error, mut users) in std::mem::take(&mut self.broken_models) {
            let first = users.pop_first().unwrap_or_default();
            let others = if users.is_empty() { String::new() } else { format!(" and {} more", users.len()) };
            self.add_problem(&format!("{error} (the model of entity {first}{others})"));
        }
        if self.faults.len() >= MAX_PAST_FAULTS {
            self.notes.push(format!("of the faults that were over by the end, only {MAX_PAST_FAULTS} were kept"));
        }
        self.close_console();
        self.note_usage(scene);
        for (name, used, limit) in self.over_budget() {
            self.notes.push(format!("it has {used} {name}, over the {limit} that are advised for its parcels"));
        }
        self.players = PlayerReport::all_in(world, Some(id));
        // The first scene also answers for those who stand in none.
        if world.scenes().next().is_some_and(|(first, _)| first == id) {
            self.bystanders = PlayerReport::all_in(world, None);
        }
    }

    /// Each entity at fault, as it was at its worst.
    pub fn faults(&self) -> impl Iterator<Item = (&EntityReport, &Finding)> {
        self.faults.iter().filter_map(|fault| Some((&fault.entity, fault.entity.finding.as_ref()?)))
    }

    pub fn stray_pivots(&self) -> impl Iterator<Item = (&EntityReport, &Finding)> {
        self.outside().filter(|(entity, _)| entity.is_pivot)
    }

    fn outside(&self) -> impl Iterator<Item = (&EntityReport, &Finding)> {
        self.entities.iter().filter_map(|entity| Some((entity, entity.finding.as_ref()?)))
    }
}

impl PlayerReport {
    fn all_in(world: &World, scene: Option<SceneId>) -> Vec<Self> {
        let here =
            world.players().iter().filter(|player| world.scene_at(Parcel::under(player.pose().position)) == scene);
        here.filter_map(|player| {
            let (address, name) = (player.profile().address.clone(), player.profile().avatar.name.clone());
            Some(Self { entity: player.entity()?, address, name, position: player.pose().position })
        })
        .collect()
    }
}

impl EntityReport {
    fn new(entity: EntityRef, land: Option<&Land>) -> Self {
        let bounds = entity.bounds();
        let mut footprints: Vec<Aabb> = entity.parts().map(|part| part.bounds).take(MAX_FOOTPRINTS + 1).collect();
        if !(1..=MAX_FOOTPRINTS).contains(&footprints.len()) {
            footprints = vec![bounds];
        }
        Self {
            id: entity.id(),
            name: entity.name().filter(|name| !name.is_empty()).as_deref().map(shortened),
            model: entity.model_src().map(shortened),
            bounds,
            footprints,
            is_pivot: !entity.has_content(),
            is_hidden: entity.is_hidden(),
            finding: land.filter(|_| entity.verdict() == Verdict::Outside).and_then(|land| Finding::new(entity, land)),
        }
    }

    pub fn reason(&self) -> Option<Reason> {
        self.finding.as_ref().map(|finding| finding.reason)
    }

    /// Such as `entity 514 "Sign"`.
    pub fn label(&self) -> String {
        match &self.name {
            Some(name) => format!("entity {} \"{name}\"", self.id),
            None => format!("entity {}", self.id),
        }
    }
}

/// One long name, repeated for every entity that uses it, must not swamp the report.
pub fn shortened(text: &str) -> String {
    cut_to(MAX_NAME_LETTERS, text)
}

fn cut_to(letters: usize, text: &str) -> String {
    match text.char_indices().nth(letters) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

fn seconds(frames: u32) -> f64 {
    f64::from(frames) / f64::from(crate::FRAMES_PER_SECOND)
}
