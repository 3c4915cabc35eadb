//! Workflow commands, which GitHub Actions shows on a pull request's lines.

use std::io::{self, Write};
use std::path::{Component, Path};

use anyhow::Result;
use metes::Manifest;
use metes::check::SceneReport;

use super::text::describe_group;
use crate::terminal::{self, Escaped};

/// How many faults, and how many problems, each scene marks. GitHub shows no more for a whole job.
const MAX_ANNOTATIONS: usize = 50;

pub fn print_annotations(reports: &[SceneReport]) -> Result<()> {
    terminal::print(|out| reports.iter().try_for_each(|scene| write_scene(out, scene)))
}

fn write_scene(out: &mut dyn Write, scene: &SceneReport) -> io::Result<()> {
    let mut annotate = |level: &str, title: &str, place: Option<(&str, u32)>, text: &str| {
        let (file, line) = place.unwrap_or((Manifest::FILE_NAME, 1));
        let file = escaped(&from_here(&scene.folder.join(file))).replace(':', "%3A").replace(',', "%2C");
        let lines: Vec<_> = text.trim_end().split('\n').map(escaped).collect();
        writeln!(out, "::{level} file={file},line={line},title={title}::{}", lines.join("%0A"))
    };
    for group in scene.fault_groups().iter().take(MAX_ANNOTATIONS) {
        let place = scene.faults[group[0]].details.made_at.first().and_then(|place| file_and_line(place));
        let lines: Vec<_> = describe_group(scene, group).iter().map(|line| Escaped(line).to_string()).collect();
        annotate("error", "Outside the land", place, &lines.join("\n"))?;
    }
    for problem in scene.problems.iter().take(MAX_ANNOTATIONS) {
        annotate("error", "Problem", thrown_at(problem), problem)?;
    }
    for error in scene.console.errors.iter().chain(&scene.console.uncaught) {
        annotate("warning", "Error in the code", thrown_at(&error.text), &error.text)?;
    }
    Ok(())
}

/// The innermost frame of a stack that is not a package's.
fn thrown_at(text: &str) -> Option<(&str, u32)> {
    let frames = text.lines().filter_map(|line| line.strip_prefix("    at ")?.strip_suffix(')')?.split_once(" ("));
    frames.filter_map(|(_, place)| file_and_line(place)).find(|(file, _)| !file.starts_with("node_modules/"))
}

fn file_and_line(place: &str) -> Option<(&str, u32)> {
    let (file, line) = place.rsplit_once(':')?.0.rsplit_once(':')?;
    Some((file, line.parse().ok()?))
}

/// GitHub matches a file by its spelling, in which there is no `./`.
fn from_here(path: &Path) -> String {
    let names = path.components().filter(|name| *name != Component::CurDir);
    names.collect::<std::path::PathBuf>().display().to_string().replace(std::path::MAIN_SEPARATOR, "/")
}

fn escaped(text: &str) -> String {
    Escaped(text).to_string().replace('%', "%25")
}
