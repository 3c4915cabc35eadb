//! A plan of the parcels and the entities, seen from above with north up, and a side view under it.

mod labels;
mod panel;
mod projection;
mod shapes;
mod side;

use std::fmt::{self, Display, Formatter};
use std::io::{self, Write};

use metes::check::SceneReport;

use self::panel::Panel;
use crate::terminal::Escaped;

const LEGEND_HEIGHT: f64 = 36.0;
const STYLE: &str = "\
text{font:12px sans-serif;fill:#1f2933}\
path{stroke-linejoin:round}\
.inside,.fault,.harmless,.swept,.swept-fault{fill-rule:evenodd}\
.swept{fill:#3b6ea8;fill-opacity:.05;stroke:#3b6ea8;stroke-width:.7;stroke-dasharray:3 2}\
.swept-fault{fill:#e01b2b;fill-opacity:.06;stroke:#e01b2b;stroke-width:1;stroke-dasharray:4 3}\
.title{font-size:15px;font-weight:bold}\
.parcel-name{font-size:10px;fill:#6b8f62}\
.fault-name{font-weight:bold;fill:#b3121f;stroke:#fff;stroke-width:3px;paint-order:stroke}\
.ground{fill:#f1f0ec}\
.parcels{fill:#dcefd5;stroke:#b5d4ab;stroke-width:.6}\
.border{fill:none;stroke:#35692b;stroke-width:2;stroke-linecap:square}\
.inside{fill:#3b6ea8;fill-opacity:.1;stroke:#3b6ea8;stroke-width:.7}\
.player{fill:#7b3fc4;stroke:#fff;stroke-width:1.2}\
.player-name{font-size:11px;fill:#5a2a96;stroke:#fff;stroke-width:3px;paint-order:stroke}\
.fault{fill:#e01b2b;fill-opacity:.16;stroke:#e01b2b;stroke-width:1.3}\
.harmless{fill:#f2a007;fill-opacity:.4;stroke:#8a5a00;stroke-width:.7}";

/// Draws a panel for each of `worlds`, with its scenes where they lie in it.
pub fn write_map<'a>(out: &mut dyn Write, worlds: impl Iterator<Item = &'a [SceneReport]>) -> io::Result<()> {
    write!(out, "{}", Map(worlds.map(Panel).collect()))
}

struct Map<'a>(Vec<Panel<'a>>);

impl Display for Map<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let columns = (self.0.len() as f64).sqrt().ceil().max(1.0) as usize;
        let width = Panel::WIDTH * columns as f64;
        let height = LEGEND_HEIGHT + Panel::HEIGHT * self.0.len().div_ceil(columns) as f64;
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">"#
        )?;
        writeln!(f, r##"<style>{STYLE}</style><rect width="100%" height="100%" fill="#fff"/>"##)?;
        let legend = [
            ("parcels", "land"),
            ("inside", "inside"),
            ("fault", "fault"),
            ("swept-fault", "its motion"),
            ("harmless", "outside, harmless"),
            ("player", "player"),
        ];
        let mut x = 16;
        for (class, meaning) in legend {
            writeln!(
                f,
                r#"<rect class="{class}" x="{x}" y="14" width="12" height="12"/><text x="{}" y="24">{meaning}</text>"#,
                x + 18
            )?;
            x += 40 + 6 * meaning.len();
        }
        writeln!(f, r#"<text x="{x}" y="24">North is up.</text>"#)?;
        for (index, panel) in self.0.iter().enumerate() {
            let (x, y) =
                (Panel::WIDTH * (index % columns) as f64, LEGEND_HEIGHT + Panel::HEIGHT * (index / columns) as f64);
            writeln!(f, r#"<g transform="translate({x} {y})">{panel}</g>"#)?;
        }
        writeln!(f, "</svg>")
    }
}

/// A scene's text, as the content of an element.
fn escaped(text: &str) -> String {
    Escaped(text).to_string().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
