use std::io::{self, Write};

use anyhow::Result;
use clap::builder::styling::{AnsiColor, Style};
use metes::check::{Accepted, EntityReport, Fault, SceneReport, seconds, truncate};
use metes::{Land, Parcel};

use super::coverage;
use crate::terminal::{self, Escaped};

const FAULTS_SHOWN: usize = 500;
const PARTS_SHOWN: usize = 4;
const IDS_SHOWN: usize = 8;
const LOGS_SHOWN: usize = 10;
const CHARACTERS_IN_A_LINE: usize = 200;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();

pub fn print_text(reports: &[SceneReport], whole_log: bool) -> Result<()> {
    terminal::print(|out| {
        for (index, scene) in reports.iter().enumerate() {
            if index > 0 {
                writeln!(out)?;
            }
            write_scene(out, scene, whole_log)?;
        }
        if reports.len() > 1 {
            let scenes = |test: fn(&&SceneReport) -> bool| reports.iter().filter(test).count();
            let (faulty, unchecked) = (scenes(|it| !it.faults.is_empty()), scenes(|it| !it.is_fully_checked()));
            let others = match scenes(|it| it.is_fully_checked() && !it.problems.is_empty()) {
                0 => String::new(),
                others => format!(", {others} fully checked but with problems"),
            };
            let total = reports.len();
            writeln!(
                out,
                "\n{BOLD}{total} scenes: {faulty} with faults, {unchecked} not fully checked{others}{BOLD:#}"
            )?;
        }
        Ok(())
    })
}

fn write_scene(out: &mut dyn Write, scene: &SceneReport, whole_log: bool) -> io::Result<()> {
    write!(out, "{BOLD}{}{BOLD:#}", Escaped(&scene.path))?;
    if let Some(title) = scene.title().filter(|title| !title.is_empty()) {
        write!(out, " \"{}\"", Escaped(&short_line(title)))?;
    }
    if let Some(land) = &scene.land {
        let parcels = count(land.parcels().len(), "parcel", "parcels");
        write!(out, ": {parcels}, base {}, ceiling {:.1} m", land.base(), land.ceiling())?;
    }
    writeln!(out)?;

    write_console(out, scene, whole_log)?;
    let groups = scene.fault_groups();
    for group in groups.iter().take(FAULTS_SHOWN) {
        for (index, line) in describe_group(scene, group).iter().enumerate() {
            match index {
                0 => writeln!(out, "  {RED}fault{RED:#}    {}", Escaped(line))?,
                _ => writeln!(out, "             {}", Escaped(line))?,
            }
        }
    }
    if let more @ 1.. = groups.iter().skip(FAULTS_SHOWN).map(Vec::len).sum::<usize>() {
        write_item(out, RED, "fault", &format!("and {more} more; --json shows them"))?;
    }
    if let Some(land) = scene.land.as_ref().filter(|_| !scene.faults.is_empty()) {
        write_item(out, DIM, "land", &extent(land))?;
    }
    for problem in &scene.problems {
        write_item(out, YELLOW, "problem", problem)?;
    }
    for note in &scene.notes {
        write_item(out, DIM, "note", note)?;
    }
    if let Some(accepted) = accepted(scene) {
        write_item(out, DIM, "accepted", &accepted)?;
    }
    for (label, line) in coverage::describe(&scene.coverage) {
        write_item(out, DIM, label, &line)?;
    }
    let budget: Vec<_> =
        scene.budget().iter().map(|item| format!("{} {}/{}", item.name, item.used, item.limit)).collect();
    if !budget.is_empty() {
        write_item(out, DIM, "budget", &budget.join(", "))?;
    }

    let (style, outcome) = outcome(scene, groups.len());
    match scene.frames {
        0 => writeln!(out, "  {YELLOW}Not checked{YELLOW:#}"),
        _ => writeln!(out, "  {style}{outcome}{style:#} among {}", count(scene.entities.len(), "entity", "entities")),
    }
}

/// The last line, up to "among 12 entities".
fn outcome(scene: &SceneReport, places: usize) -> (Style, String) {
    let problems = match scene.problems.len() {
        0 => String::new(),
        _ if !scene.is_fully_checked() => "Not fully checked; ".to_owned(),
        problems => count(problems, "problem; ", "problems; "),
    };
    match scene.faults.len() {
        0 if !problems.is_empty() => (YELLOW, format!("{problems}no faults")),
        0 if scene.console.has_errors() => {
            (YELLOW, "Its code had errors, so entities may be missing; no faults".to_owned())
        }
        0 if accepted(scene).is_some() => (GREEN, "No new faults".to_owned()),
        0 => (GREEN, "No faults".to_owned()),
        faults if places < faults => {
            (RED, format!("{problems}{faults} faults, from {},", count(places, "place", "places")))
        }
        faults => (RED, format!("{problems}{}", count(faults, "fault", "faults"))),
    }
}

/// As much of a title or a log entry as belongs in a summary.
pub fn short_line(text: &str) -> String {
    truncate(text, CHARACTERS_IN_A_LINE)
}

/// Each line of `text` after the first starts with a bar, so that a scene cannot pass them off as the report's own.
fn write_item(out: &mut dyn Write, style: Style, label: &str, text: &str) -> io::Result<()> {
    let mut lines = text.trim_end().split('\n');
    writeln!(out, "  {style}{label:9}{style:#}{}", Escaped(lines.next().unwrap_or_default()))?;
    lines.try_for_each(|line| writeln!(out, "           {DIM}|{DIM:#} {}", Escaped(line)))
}

fn write_console(out: &mut dyn Write, scene: &SceneReport, whole: bool) -> io::Result<()> {
    let console = &scene.console;
    let (errors, mut shown) = (if whole { &[][..] } else { &console.errors }, 0);
    for entry in &console.entries {
        if whole || !entry.is_error && shown < LOGS_SHOWN {
            let text = if whole { entry.text.clone() } else { short_line(&entry.text) };
            write_item(
                out,
                DIM,
                if entry.is_error { "error" } else { "log" },
                &format!("{:.2} s: {text}", seconds(entry.frame)),
            )?;
            shown += 1;
        }
    }
    if !whole {
        // The errors follow here, and those from the start are among the problems.
        shown += errors.iter().chain(&console.start_errors).map(|error| error.times).sum::<usize>();
    }
    let unseen = console.entries.len() + console.entries_dropped - shown;
    if unseen > 0 {
        write_item(out, DIM, "log", &format!("and {unseen} more{}", if whole { "" } else { "; --log shows them" }))?;
    }
    let labelled =
        errors.iter().map(|error| ("error", error)).chain(console.uncaught.iter().map(|error| ("uncaught", error)));
    labelled.into_iter().try_for_each(|(label, error)| {
        write_item(out, YELLOW, label, &format!("{}: {}", error.when(), error.text_in(scene)))
    })
}

fn accepted(scene: &SceneReport) -> Option<String> {
    let (faults, problems) = (scene.accepted_faults.len(), scene.accepted_problems.len());
    (faults + problems > 0).then(|| {
        let (faults, problems) = (count(faults, "fault", "faults"), count(problems, "problem", "problems"));
        format!("{faults} and {problems}, by {}; --no-accepted shows them", Accepted::FILE_NAME)
    })
}

/// The worst fault of a group in full, and then the others in one line.
pub(super) fn describe_group(scene: &SceneReport, group: &[usize]) -> Vec<String> {
    let (worst, others) = (&scene.faults[group[0]], &group[1..]);
    let mut lines = describe(worst, scene.frames);
    lines.extend(worst.after.as_ref().map(|action| format!("seen after {action}")));
    lines.extend(worst.seen_by.as_ref().map(|guest| format!("seen by {guest}, and not by the first guest")));
    if !others.is_empty() {
        let ids: Vec<_> = others.iter().take(IDS_SHOWN).map(|&it| scene.faults[it].entity.id.to_string()).collect();
        let (more, rest) =
            (count(others.len(), "more fault", "more faults"), if others.len() > IDS_SHOWN { ", ..." } else { "" });
        lines.push(format!("that line makes {more}: entity {}{rest}", ids.join(", ")));
    }
    lines
}

/// A heading, and the lines under it.
pub fn describe(fault: &Fault, frames_run: u32) -> Vec<String> {
    let mut lines = vec![heading(&fault.entity)];
    let finding = fault.finding();
    let motions = finding.motions.iter().map(ToString::to_string).collect::<Vec<_>>().join(" and ");
    lines.extend(match (fault.frames, motions.is_empty()) {
        (0, _) => Some(format!("no frame of the run showed it, but {motions}:")),
        (frames, true) => (frames < frames_run).then(|| format!("{}; at its worst:", when(fault))),
        (frames, false) if frames < frames_run => Some(format!("{}; at its worst, {motions}:", when(fault))),
        (_, false) => Some(format!("at its worst, {motions}:")),
    });
    lines.extend(finding.parts.iter().take(PARTS_SHOWN).map(ToString::to_string));
    if let more @ 1.. = finding.part_count.saturating_sub(PARTS_SHOWN) {
        lines.push(format!("and {} outside", count(more, "more part is", "more parts are")));
    }
    if finding.is_judged_by_boxes {
        lines.push("it has too many triangles to test in one frame, so its boxes decided".to_owned());
    }
    let effects: Vec<_> = finding.client_effects.iter().map(ToString::to_string).collect();
    lines.extend((!effects.is_empty()).then(|| format!("the official client {}", effects.join(", and "))));
    let fixes: Vec<_> = fault.fixes.iter().map(ToString::to_string).collect();
    lines.extend((!fixes.is_empty()).then(|| format!("to fix it, set {}", fixes.join(", or "))));
    lines.push(fault.details.to_string());
    if !fault.details.made_at.is_empty() {
        lines.push(format!("made at {}", fault.details.made_at.join(", from ")));
    }
    lines
}

fn heading(entity: &EntityReport) -> String {
    let mut heading = entity.label();
    if let Some(model) = &entity.model {
        heading += &format!(", model {model}");
    }
    if entity.bounds.is_valid() && entity.bounds.max.max(-entity.bounds.min).max_element() < 1e7 {
        let centre = entity.bounds.min.midpoint(entity.bounds.max);
        heading += &format!(", centred at {:.1}, {:.1}, {:.1}", centre.x, centre.y, centre.z);
    }
    heading + if entity.is_hidden { " (hidden, but it collides or sounds)" } else { "" }
}

/// Faults name sides by the compass, and a creator mends them by coordinates.
fn extent(land: &Land) -> String {
    let [(west, east), (south, north)] = [|parcel: &Parcel| parcel.x, |parcel: &Parcel| parcel.z].map(|axis| {
        let metres = || land.parcels().iter().map(|parcel| (axis(parcel) - axis(&land.base())) * Parcel::SIZE as i32);
        (metres().min().unwrap_or(0), metres().max().unwrap_or(0) + Parcel::SIZE as i32)
    });
    format!("within x {west} (west) to {east} (east), and z {south} (south) to {north} (north)")
}

fn when(fault: &Fault) -> String {
    let (start, length) = (seconds(fault.first_frame), seconds(fault.frames));
    match (fault.intervals, fault.lasts_to_the_end) {
        (1, true) => format!("outside from {start:.2} s to the end, {length:.2} s later"),
        (1, false) => format!("outside from {start:.2} s, for {length:.2} s"),
        (times, _) => format!("outside {times} times from {start:.2} s, for {length:.2} s in all"),
    }
}

fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
