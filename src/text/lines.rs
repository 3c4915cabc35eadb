//! Breaks a text into lines.

use super::fonts::{Metrics, metrics};
use super::markup::{Characters, Styled};
use crate::protocol::components::Font;

/// Metres to an em, for each unit of `font_size`.
pub(super) const EM: f32 = 0.1;
/// What bold adds to each advance, in ems.
const BOLD_SPACING: f32 = 0.07;
const SPACES_IN_A_TAB: f32 = 10.0;
/// From here on, a line may break after any character, as in Chinese and Japanese.
const FIRST_IDEOGRAPH: char = '\u{2E80}';

#[derive(Clone, Copy, Debug)]
pub(super) struct Line<'a> {
    /// Its characters are the first `len` of these.
    pub start: Characters<'a>,
    pub len: usize,
    /// In metres, without the spaces at its end.
    pub width: f32,
    /// Its largest em, in metres.
    pub em: f32,
}

#[derive(Clone, Debug)]
pub(super) struct Lines<'a> {
    pub rest: Characters<'a>,
    pub font: Font,
    /// It is infinite if the text does not wrap.
    pub max_width: f32,
}

/// Moves the pen past a character, and gives its ink in metres from the start of the line.
pub(super) fn advance(pen: &mut f32, font: Font, styled: Styled) -> Option<[f32; 4]> {
    let (em, start) = (styled.size * EM, *pen);
    let Metrics { advance, ink } = metrics(font, styled.character);
    *pen = match styled.character {
        '\r' => 0.0,
        '\t' if em != 0.0 => {
            let tab = metrics(font, ' ').advance * SPACES_IN_A_TAB * em;
            ((start / tab).floor() + 1.0) * tab
        }
        _ => start + (advance + if styled.is_bold && advance > 0.0 { BOLD_SPACING } else { 0.0 }) * em,
    };
    ink.map(|[left, bottom, right, top]| [start + left * em, bottom * em, start + right * em, top * em])
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        if self.rest.is_empty() {
            return None;
        }
        let mut line = Line { start: self.rest, len: 0, width: 0.0, em: 0.0 };
        // The line, and the text after it, if it were to end at the latest place between two words.
        let (mut at_last_break, mut pen) = (None, 0.0);
        loop {
            let before = self.rest;
            let styled = self.rest.next();
            let Some(styled) = styled.filter(|it| !matches!(it.character, '\n' | '\u{B}' | '\u{2028}' | '\u{2029}'))
            else {
                return Some(Line { em: if line.len == 0 { self.rest.size() * EM } else { line.em }, ..line });
            };
            let has_ink = advance(&mut pen, self.font, styled).is_some();
            if has_ink && pen > self.max_width && line.width > 0.0 {
                // A word that is wider than the box breaks between its letters.
                (line, self.rest) = at_last_break.unwrap_or((line, before));
                return Some(line);
            }
            (line.len, line.em) = (line.len + 1, line.em.max(styled.size * EM));
            if has_ink {
                line.width = pen;
            }
            if matches!(styled.character, ' ' | '\t' | '-' | '\u{200B}' | FIRST_IDEOGRAPH..) {
                at_last_break = Some((line, self.rest));
            }
        }
    }
}
