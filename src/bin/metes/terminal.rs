//! Standard output and standard error.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::output;

/// Someone else's text, with whatever could move the cursor, break the line or turn the text round spelt out, and
/// whatever a CI runner would take for a command.
pub struct Plain<'a>(pub &'a str);

impl fmt::Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.char_indices().try_for_each(|(index, letter)| {
            let before = &self.0[..index];
            let is_command = match letter {
                '[' => before.ends_with("##") || before.ends_with("##vso"),
                ':' => before.strip_suffix(':').is_some_and(|indent| indent.trim_end().is_empty()),
                _ => false,
            };
            match letter {
                _ if is_command => write!(f, "{}", letter.escape_unicode()),
                '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => {
                    write!(f, "{}", letter.escape_unicode())
                }
                _ if letter.is_control() => write!(f, "{}", letter.escape_default()),
                _ => f.write_char(letter),
            }
        })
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
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

/// It shows on standard error, and only if that is a terminal.
pub fn progress_bar(frames: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} frames, {eta} left");
    ProgressBar::new(frames).with_style(style.expect("the template is well formed"))
}

/// Later lines, as of a stack, stand behind a bar, so that a scene cannot pass them off as messages.
pub fn complain(message: &str) {
    let lines: Vec<_> = message.trim_end().split('\n').map(|line| Plain(line).to_string()).collect();
    // With standard error closed there is nowhere left to say it.
    let _ = writeln!(io::stderr(), "metes: {}", lines.join("\n     | "));
}
