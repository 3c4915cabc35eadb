//! Which of the models' clips were played, and the names in Animators that no clip has.

use std::collections::{BTreeMap, BTreeSet};

use super::SceneReport;
use super::report::short_name;
use crate::EntityRef;
use crate::assets::Model;

/// A scene can invent names without end.
const MAX_MODELS: usize = 2000;
const MAX_UNKNOWN_NAMES: usize = 10;
const CLIPS_LISTED: usize = 20;

/// By each model's `src`.
#[derive(Default)]
pub struct ClipTracker(BTreeMap<String, ModelClips>);

struct ModelClips {
    names: Vec<String>,
    played: BTreeSet<u32>,
    unknown: BTreeSet<String>,
}

impl ClipTracker {
    /// Call for each entity whose model or components changed.
    pub fn on_change(&mut self, entity: EntityRef) {
        let Some((src, model)) = entity.model_src().zip(entity.model()) else { return };
        let has_clips = !model.clips().is_empty() || entity.unknown_clips().next().is_some();
        if has_clips && !self.0.contains_key(src) && self.0.len() < MAX_MODELS {
            self.0.insert(src.to_owned(), ModelClips::new(model));
        }
        let Some(clips) = self.0.get_mut(src) else { return };
        clips.played.extend(entity.played_clips());
        let room = MAX_UNKNOWN_NAMES.saturating_sub(clips.unknown.len());
        clips.unknown.extend(entity.unknown_clips().take(room).map(short_name));
    }

    pub fn finish(self, report: &mut SceneReport) {
        for (src, ModelClips { names, played, unknown }) in self.0 {
            let src = short_name(&src);
            for (name, index) in names.iter().zip(0..) {
                report.coverage.clips.add(format!("{name} of {src}"), played.contains(&index));
            }
            let known = match names.len() {
                0 => "it has no clips".to_owned(),
                1..=CLIPS_LISTED => format!("it has {}", names.join(", ")),
                count => format!("it has {} and {} more", names[..CLIPS_LISTED].join(", "), count - CLIPS_LISTED),
            };
            let note = |name| format!("{src}: an Animator names the clip \"{name}\", which will never play: {known}");
            report.notes.extend(unknown.iter().map(note));
        }
    }
}

impl ModelClips {
    fn new(model: &Model) -> Self {
        let names = model.clips().iter().enumerate().map(|(index, clip)| match clip.name.as_deref() {
            Some(name) => format!("\"{}\"", short_name(name)),
            None => format!("clip {index}"),
        });
        Self { names: names.collect(), played: BTreeSet::new(), unknown: BTreeSet::new() }
    }
}
