//! What a creator is told about a scene: as text, as JSON, and on a map.

mod finding;
mod json;
mod map;
mod text;

use std::collections::BTreeMap;

use metes::{Aabb, Entity, EntityRef, Land, Reason, Scene, Verdict};

pub use self::finding::Finding;
pub use self::json::print_json;
pub use self::map::write_map;
pub use self::text::print_text;

/// A model with more parts than this is one box on the map.
const MAX_FOOTPRINTS: usize = 64;
const MAX_NAME_LETTERS: usize = 200;

#[derive(Default)]
pub struct SceneReport {
    pub path: String,
    pub title: Option<String>,
    /// `None` if the scene could not be loaded.
    pub land: Option<Land>,
    pub entities: Vec<EntityReport>,
    /// What could not be checked.
    pub problems: Vec<String>,
    pub notes: Vec<String>,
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

    /// Records the scene as it now stands.
    pub fn describe(&mut self, scene: &Scene) {
        self.land = scene.land().cloned();
        self.entities = scene.entities().map(|entity| EntityReport::new(entity, scene.land())).collect();

        let mut broken_models: BTreeMap<String, (Entity, usize)> = BTreeMap::new();
        for entity in scene.entities() {
            if let Some(error) = entity.model_error() {
                broken_models.entry(error.to_string()).or_insert((entity.id(), 0)).1 += 1;
            }
        }
        self.problems.extend(broken_models.into_iter().map(|(error, (first, users))| match users - 1 {
            0 => format!("{error} (the model of entity {first})"),
            others => format!("{error} (the model of entity {first} and {others} more)"),
        }));
    }

    /// The entities outside that can be seen, hit or heard.
    pub fn faults(&self) -> impl Iterator<Item = (&EntityReport, &Finding)> {
        self.outside().filter(|(entity, _)| !entity.is_pivot)
    }

    pub fn stray_pivots(&self) -> impl Iterator<Item = (&EntityReport, &Finding)> {
        self.outside().filter(|(entity, _)| entity.is_pivot)
    }

    fn outside(&self) -> impl Iterator<Item = (&EntityReport, &Finding)> {
        self.entities.iter().filter_map(|entity| Some((entity, entity.finding.as_ref()?)))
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
fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_NAME_LETTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
