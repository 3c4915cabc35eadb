use std::io::{self, Write};

use anyhow::Result;
use clap::builder::styling::{AnsiColor, Style};

use super::{EntityReport, Fault, SceneReport, seconds};
use crate::terminal::{self, Plain};

const PARTS_SHOWN: usize = 4;
const PIVOTS_SHOWN: usize = 10;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();

pub fn print_text(reports: &[SceneReport]) -> Result<()> {
    terminal::print(|out| {
        for (index, scene) in reports.iter().enumerate() {
            if index > 0 {
                writeln!(out)?;
            }
            write_scene(out, scene)?;
        }
        if reports.len() > 1 {
            let faulty = reports.iter().filter(|scene| scene.faults().next().is_some()).count();
            let unchecked = reports.iter().filter(|scene| !scene.problems.is_empty()).count();
            writeln!(
                out,
                "\n{BOLD}{} scenes: {faulty} with faults, {unchecked} not fully checked{BOLD:#}",
                reports.len()
            )?;
        }
        Ok(())
    })
}

fn write_scene(out: &mut dyn Write, scene: &SceneReport) -> io::Result<()> {
    write!(out, "{BOLD}{}{BOLD:#}", Plain(&scene.path))?;
    if let Some(title) = &scene.title {
        write!(out, " \"{}\"", Plain(title))?;
    }
    if let Some(land) = &scene.land {
        let parcels = count(land.parcels().len(), "parcel", "parcels");
        write!(out, ": {parcels}, base {}, ceiling {:.1} m", land.base(), land.ceiling())?;
    }
    writeln!(out)?;

    for fault in &scene.faults {
        write_fault(out, fault, scene.frames)?;
    }
    for problem in &scene.problems {
        writeln!(out, "  {YELLOW}problem{YELLOW:#}  {}", Plain(problem))?;
    }
    let mut note = |text: &str| writeln!(out, "  {DIM}note{DIM:#}     {}", Plain(text));
    for (entity, finding) in scene.stray_pivots().take(PIVOTS_SHOWN) {
        note(&format!("{} is an empty pivot, which does no harm: {}", entity.label(), finding.parts[0]))?;
    }
    if let more @ 1.. = scene.stray_pivots().skip(PIVOTS_SHOWN).count() {
        note(&format!("{} outside", count(more, "more empty pivot is", "more empty pivots are")))?;
    }
    scene.notes.iter().try_for_each(|text| note(text))?;

    let (style, outcome) = match (scene.faults().count(), scene.problems.is_empty()) {
        (0, true) => (GREEN, "No faults".to_owned()),
        (0, false) => (YELLOW, "Not fully checked; no faults".to_owned()),
        (faults, _) => (RED, count(faults, "fault", "faults")),
    };
    match scene.land {
        Some(_) => {
            writeln!(out, "  {style}{outcome}{style:#} among {}", count(scene.entities.len(), "entity", "entities"))
        }
        None => writeln!(out, "  {YELLOW}Not checked{YELLOW:#}"),
    }
}

fn write_fault(out: &mut dyn Write, fault: &Fault, frames_run: u32) -> io::Result<()> {
    let entity @ EntityReport { finding: Some(finding), .. } = &fault.entity else { return Ok(()) };
    write!(out, "  {RED}fault{RED:#}    {}", Plain(&entity.label()))?;
    if let Some(model) = &entity.model {
        write!(out, ", model {}", Plain(model))?;
    }
    if entity.bounds.is_valid() && entity.bounds.max.max(-entity.bounds.min).max_element() < 1e7 {
        let centre = entity.bounds.min.midpoint(entity.bounds.max);
        write!(out, ", centred at {:.1}, {:.1}, {:.1}", centre.x, centre.y, centre.z)?;
    }
    writeln!(out, "{}", if entity.is_hidden { " (hidden)" } else { "" })?;
    if fault.frames < frames_run {
        writeln!(out, "             {}; at its worst:", when(fault))?;
    }
    for part in finding.parts.iter().take(PARTS_SHOWN) {
        writeln!(out, "             {}", Plain(&part.to_string()))?;
    }
    match finding.part_count.saturating_sub(PARTS_SHOWN) {
        0 => Ok(()),
        more => writeln!(out, "             and {} outside", count(more, "more part is", "more parts are")),
    }
}

fn when(fault: &Fault) -> String {
    let (start, length) = (seconds(fault.first_frame), seconds(fault.frames));
    match (fault.spells, fault.lasts_to_the_end) {
        (1, true) => format!("outside from {start:.2} s to the end, {length:.2} s later"),
        (1, false) => format!("outside from {start:.2} s, for {length:.2} s"),
        (spells, _) => format!("outside {spells} times from {start:.2} s, for {length:.2} s in all"),
    }
}

fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
