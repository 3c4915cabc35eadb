//! What would break a deployment: files that are missing or left out, sizes, and what `scene.json` promises.

mod ignore;
mod limits;
mod manifest;
mod uses;

use std::collections::BTreeSet;

use self::ignore::IgnoreRules;
pub use self::uses::FileUses;
use super::SceneReport;
use super::report::{ProblemKey, short_name};
use crate::assets::src_note;
use crate::{Files, Folder, ScenePath};

/// Adds the problems and notes of a scene that has run from its folder.
///
/// Without `runs_code` only `main.crdt` is judged, so the thumbnail need not be there, any more than the code.
pub fn check(report: &mut SceneReport, runs_code: bool) {
    let (Some(manifest), Ok(folder)) = (report.manifest.clone(), Folder::new(&report.folder)) else { return };
    let rules = IgnoreRules::read(&folder).unwrap_or_else(|cause| {
        report.add_problem(&cause);
        IgnoreRules::default()
    });
    let mut deployed = folder.list();
    report.notes.extend(deployed.iter().find_map(|path| rules.note_on_line_ends(path)));
    deployed.retain(|path| rules.is_deployed(path));
    let used = check_uses(report, &folder, &rules);
    for path in deployed.iter().filter(|path| is_model(path.as_str())) {
        report.coverage.models.add(short_name(path.as_str()), used.contains(path));
    }
    limits::check(report, &manifest, &folder, &deployed);
    manifest::check(report, &manifest, &deployed, runs_code);
}

/// Gives the files that the scene used.
fn check_uses(report: &mut SceneReport, folder: &Folder, rules: &IgnoreRules) -> BTreeSet<ScenePath> {
    let mut used = BTreeSet::new();
    for (src, file_use) in std::mem::take(&mut report.file_uses).into_uses() {
        let found = ScenePath::new(&src).and_then(|path| Ok((folder.resolve(&path)?, path)));
        match found {
            Ok((real, path)) => {
                used.insert(real);
                if let Some(reason) = rules.reason_to_skip(&path) {
                    report.add_keyed_problem(&format!("{path}: {reason} ({file_use})"), not_deployed(&path));
                }
                let note = src_note(&src).filter(|_| !file_use.is_model());
                report.notes.extend(note.map(|note| format!("{}: {note}", short_name(&src))));
            }
            // A model that fails has been reported already, with more detail.
            Err(_) if file_use.is_model() => {}
            Err(error) => {
                report
                    .add_keyed_problem(&format!("{error} ({file_use})"), ProblemKey::new(&error.to_string()).checked());
            }
        }
    }
    for path in report.files_read.paths() {
        if let Some(reason) = rules.reason_to_skip(&path).filter(|_| !used.contains(&path)) {
            report.add_keyed_problem(&format!("{path}: {reason}"), not_deployed(&path));
        }
        used.insert(path);
    }
    used
}

fn not_deployed(path: &ScenePath) -> ProblemKey {
    ProblemKey::new(&format!("{path}: it is not deployed")).checked()
}

fn is_model(path: &str) -> bool {
    let extension = path.rsplit_once('.').unwrap_or_default().1;
    extension.eq_ignore_ascii_case("glb") || extension.eq_ignore_ascii_case("gltf")
}
