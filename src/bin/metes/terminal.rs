//! Standard output and standard error.

use std::fmt::{self, Write as _};
use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::output;

/// Displays a scene's text with its unsafe characters as escapes.
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.char_indices().try_for_each(|(index, character)| match character {
            _ if character.is_control() => write!(f, "{}", character.escape_default()),
            _ if is_unsafe(&self.0[..index], character) => write!(f, "{}", character.escape_unicode()),
            _ => f.write_char(character),
        })
    }
}

/// Whether `character` could move the cursor, break the line, reorder the text, or make a command for a CI runner.
fn is_unsafe(before: &str, character: char) -> bool {
    match character {
        '[' => before.ends_with("##") || before.ends_with("##vso"),
        ':' => before.strip_suffix(':').is_some_and(|indent| indent.trim_end().is_empty()),
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        // XML forbids these two.
        '\u{fffe}' | '\u{ffff}' => true,
        _ => character.is_control(),
    }
}

/// Writes JSON with unsafe characters as `\u` escapes, which a parser reads back unchanged.
struct EscapingFormatter;

impl serde_json::ser::Formatter for EscapingFormatter {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        let mut written = 0;
        for (index, character) in text.char_indices().filter(|&(index, character)| is_unsafe(&text[..index], character))
        {
            write!(out, "{}\\u{:04x}", &text[written..index], u32::from(character))?;
            written = index + character.len_utf8();
        }
        out.write_all(&text.as_bytes()[written..])
    }
}

/// Writes results to standard output, with colour only on a terminal.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    output::fill(anstream::stdout().lock(), write).context("could not write to standard output")
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(|out| write_json(out, value))
}

pub fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, EscapingFormatter))?;
    writeln!(out)
}

/// Clears the screen, if the results go to one.
pub fn clear() {
    if io::stdout().is_terminal() {
        let _ = print(|out| write!(out, "\x1b[2J\x1b[H"));
    }
}

/// The bar shows on standard error, and only if that is a terminal.
#[cfg(feature = "render")]
pub fn progress_bar(frames: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} frames, {eta} left");
    ProgressBar::new(frames).with_style(style.expect("the template is well formed"))
}

/// The same, for worlds that take an unknown number of frames each.
pub fn progress_spinner(worlds: u64) -> ProgressBar {
    let template = if worlds > 1 { "{spinner} {pos}/{len} done; {wide_msg}" } else { "{spinner} {wide_msg}" };
    let bar = ProgressBar::new(worlds).with_style(ProgressStyle::with_template(template).expect("it is well formed"));
    bar.enable_steady_tick(std::time::Duration::from_millis(100));
    bar
}

/// Writes to standard error. Each line after the first starts with a bar, so that a scene cannot pass them off as messages.
pub fn print_error(message: &str) {
    let lines: Vec<_> = message.trim_end().split('\n').map(|line| Escaped(line).to_string()).collect();
    // With standard error closed there is nowhere left to say it.
    let _ = writeln!(io::stderr(), "metes: {}", lines.join("\n     | "));
}
