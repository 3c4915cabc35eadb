//! Loads a target into a host, and reports whatever kept part of it out.

use std::sync::Arc;

use super::files_read::LoggedFolder;
use super::{SceneReport, Target};
use crate::host::{Host, Loaded};
use crate::{FileErrorKind, Files, Folder, Manifest, SceneId, ScenePath, WorldError};

/// Where the Creator Hub keeps the entities that a build puts in `main.crdt`.
const EDITOR_FILE: &str = "assets/scene/main.composite";

impl Target {
    /// Adds the scene to `host`, and starts its report. There is no id if there was no scene to add.
    ///
    /// `label_of` names a scene that is in the world already, for when the two overlap.
    pub fn load(&self, host: &mut Host, label_of: impl Fn(SceneId) -> String) -> (Option<SceneId>, SceneReport) {
        let mut report = SceneReport::new(self.label.clone());
        report.notes.clone_from(&self.notes);
        let id = self.try_load(host, &mut report, label_of).map_err(|cause| report.add_problem(&cause)).ok();
        report.make_problems_fatal();
        (id, report)
    }

    fn try_load(
        &self,
        host: &mut Host,
        report: &mut SceneReport,
        label_of: impl Fn(SceneId) -> String,
    ) -> Result<SceneId, String> {
        report.folder = self.folder.clone()?;
        let folder = Folder::new(&report.folder).map_err(|error| error.to_string())?;
        let files = Arc::new(LoggedFolder { folder, read: report.files_read.clone() });
        let loaded = host.load(files.clone()).map_err(|error| match error {
            WorldError::ParcelTaken { parcel, owner } => format!(
                "scene.json: it overlaps {} at parcel {parcel}, and scenes share one world when they are drawn or have --players",
                label_of(owner)
            ),
            error => error.to_string(),
        })?;
        if loaded.manifest.is_portable {
            report.notes.push("it is a portable experience or a smart wearable, so it has no land to leave".to_owned());
        }
        if let Some(error) = &loaded.saved_state_error {
            report.add_problem(&error.to_string());
        }
        if !loaded.has_saved_state && !runs_code(host) {
            explain_empty_scene(&loaded, &*files, report);
        }
        #[cfg(feature = "script")]
        if let Some(error) = &loaded.script_error {
            report.add_problem(&format!("{error}. Only main.crdt was judged: pass --no-script if that is enough"));
        }
        report.manifest = Some(loaded.manifest);
        Ok(loaded.id)
    }
}

#[cfg(feature = "script")]
fn runs_code(host: &Host) -> bool {
    host.scripts().is_some()
}

#[cfg(not(feature = "script"))]
fn runs_code(_: &Host) -> bool {
    false
}

/// With no code run and no `main.crdt`, nothing is judged, and the report must say so.
fn explain_empty_scene(Loaded { manifest, .. }: &Loaded, files: &dyn Files, report: &mut SceneReport) {
    if ScenePath::new(EDITOR_FILE).and_then(|path| files.resolve(&path)).is_ok() {
        let (name, cause) = (Manifest::SAVED_STATE, FileErrorKind::Missing);
        report.add_problem(&format!("{name}: {cause}, though there is {EDITOR_FILE}: build the scene to make it"));
    } else if !manifest.is_sdk7 && manifest.main.is_some() {
        report.add_problem("it is an SDK6 scene, whose code makes all its entities: migrate it to SDK7");
    } else {
        report.notes.push("it has no main.crdt, so whatever entities it has are made by its code".to_owned());
    }
}
