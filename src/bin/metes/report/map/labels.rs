//! Writes names on a plan, each where it covers no other.

use std::fmt::{self, Formatter};

use metes::check::truncate;
use metes::glam::DVec2;

use super::escaped;
use super::projection::Area;

const MAX_NAMES_BESIDE: usize = 60;
const MAX_CHARACTERS: usize = 24;
const LINE_HEIGHT: f64 = 15.0;
/// From a label's lower edge to its baseline.
const DESCENT: f64 = 3.0;
const GAP: f64 = 2.0;

pub struct Labels {
    frame: Area,
    taken: Vec<Area>,
    names_beside: usize,
}

impl Labels {
    /// No label will cover what is `taken`.
    pub fn new(frame: Area, taken: Vec<Area>) -> Self {
        Self { frame, taken, names_beside: 0 }
    }

    /// Writes a name above or below what it names, or else just inside that.
    pub fn beside(&mut self, f: &mut Formatter<'_>, class: &str, name: &str, Area { low, high }: Area) -> fmt::Result {
        if self.names_beside == MAX_NAMES_BESIDE {
            return Ok(());
        }
        let name = truncate(name, MAX_CHARACTERS);
        let size = size_of_text(&name);
        let rows = [low.y - size.y - GAP, high.y + GAP, low.y + GAP, (high.y - size.y - GAP).max(low.y)];
        let corners = rows.into_iter().flat_map(|y| [low.x, high.x - size.x].map(|x| DVec2::new(x, y)));
        let Some(label) = self.free_place(corners, size) else { return Ok(()) };
        self.taken.push(label);
        self.names_beside += 1;
        write_text(f, class, &name, label)
    }

    /// Writes a name in a left corner of an area that is wide enough for it. Such areas must not overlap each other.
    pub fn within(&self, f: &mut Formatter<'_>, class: &str, name: &str, Area { low, high }: Area) -> fmt::Result {
        let size = size_of_text(name);
        let corners = [high.y - size.y - 1.0, low.y + 1.0].map(|y| DVec2::new(low.x + 2.0 * GAP, y));
        self.free_place(corners.into_iter(), size).map_or(Ok(()), |label| write_text(f, class, name, label))
    }

    fn free_place(&self, corners: impl Iterator<Item = DVec2>, size: DVec2) -> Option<Area> {
        let places = corners.map(|low| low.clamp(self.frame.low, self.frame.high - size));
        places.map(|low| Area { low, high: low + size }).find(|&it| !self.taken.iter().any(|other| other.overlaps(it)))
    }
}

fn write_text(f: &mut Formatter<'_>, class: &str, name: &str, label: Area) -> fmt::Result {
    writeln!(
        f,
        r#"<text class="{class}" x="{:.1}" y="{:.1}">{}</text>"#,
        label.low.x,
        label.high.y - DESCENT,
        escaped(name)
    )
}

/// The viewer chooses the font, so these widths suit a wide one, in bold at 12 pixels.
fn size_of_text(text: &str) -> DVec2 {
    let width = |character| match character {
        ' ' | '.' | ',' | '-' | 'f' | 'i' | 'j' | 'l' | 'r' | 't' => 5.5,
        'm' | 'w' | 'M' | 'W' => 13.0,
        'a'..='z' | '0'..='9' => 8.5,
        _ if character.is_ascii() => 10.0,
        _ => 13.0,
    };
    DVec2::new(text.chars().map(width).sum::<f64>() + GAP, LINE_HEIGHT)
}
