//! Places a text's lines in its box, by the rules of TextMeshPro as the official client sets it up.

use glam::{Vec2, Vec3};

use super::fonts::ascent_and_descent;
use super::lines::{EM, Line, Lines, advance};
use super::markup::Characters;
use crate::math::Aabb;
use crate::protocol::components::{TextAlignMode, TextShape};

const DEFAULT_SIZE: f32 = 10.0;
const DEFAULT_BOX: Vec2 = Vec2::new(1.0, 0.2);
/// A text that sizes itself stays within these, even if it then overflows its box.
const AUTO_SIZES: [f32; 2] = [18.0, 72.0];

/// Where a text's characters are, in its entity's space. It lies in X and Y, and is read from the -Z side.
///
/// Widths are those of the official client's fonts, without kerning. Laying out allocates nothing.
#[derive(Clone, Debug)]
pub struct TextLayout<'a> {
    lines: Lines<'a>,
    visible_lines: usize,
    /// Added between lines, in metres.
    line_gap: f32,
    /// The X that each line is aligned to, and the Y of the top of the first.
    anchor: Vec2,
    /// How much of a line is left of the anchor.
    left_share: f32,
}

/// A character that has ink.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Glyph {
    /// The character.
    pub character: char,
    /// Where the pen starts, on the baseline.
    pub origin: Vec2,
    /// The size of its em, in metres.
    pub em: f32,
    /// Whether it is within `<b>`.
    pub is_bold: bool,
    /// Whether it is within `<i>`.
    pub is_italic: bool,
    /// The sRGB colour and the opacity of the `<color>` that it is within.
    pub color: Option<[u8; 4]>,
    /// The box around its ink.
    pub bounds: Aabb,
}

impl<'a> TextLayout<'a> {
    /// Lays out a text, in time that follows its length.
    pub fn new(text: &'a TextShape) -> Self {
        let size = text.font_size.unwrap_or(DEFAULT_SIZE);
        // The client gives a text its box only if it wraps, and cuts each padding to a whole number.
        let stated = Vec2::new(text.width.unwrap_or(DEFAULT_BOX.x), text.height.unwrap_or(DEFAULT_BOX.y));
        let half = if text.text_wrapping() { stated / 2.0 } else { Vec2::ZERO };
        let low = Vec2::new(text.padding_left(), text.padding_bottom()).trunc() - half;
        let high = half - Vec2::new(text.padding_right(), text.padding_top()).trunc();
        let room = (high - low).max(Vec2::ZERO);

        let mut layout = if text.font_auto_size.unwrap_or(size == 0.0) {
            let [least, most] = AUTO_SIZES;
            let growth = (room / Self::unplaced(text, least, f32::INFINITY).size()).min_element();
            Self::unplaced(text, if growth > 1.0 { most.min(least * growth) } else { least }, f32::INFINITY)
        } else {
            Self::unplaced(text, size, if text.text_wrapping() { room.x } else { f32::INFINITY })
        };
        let align = text.text_align.map_or(TextAlignMode::TamMiddleCenter, |_| text.text_align()) as i32;
        let (left_share, above_share) = ((align % 3) as f32 / 2.0, (align / 3) as f32 / 2.0);
        let top = high.y + (low.y - high.y + layout.size().y) * above_share;
        (layout.anchor, layout.left_share) = (Vec2::new(low.x + room.x * left_share, top), left_share);
        layout
    }

    /// Every character that shows, in reading order.
    pub fn glyphs(&self) -> impl Iterator<Item = Glyph> {
        let font = self.lines.font;
        self.baselines().flat_map(move |(line, baseline)| {
            let (start, mut pen) = (self.anchor + Vec2::new(-line.width * self.left_share, baseline), 0.0);
            line.start.take(line.len).filter_map(move |styled| {
                let origin = start + Vec2::X * pen;
                let [left, bottom, right, top] = advance(&mut pen, font, styled)?;
                // A negative size turns the ink around.
                let [a, b] =
                    [Vec3::new(left, bottom, 0.0), Vec3::new(right, top, 0.0)].map(|it| it + start.extend(0.0));
                let bounds = if styled.size < 0.0 { Aabb::new(b, a) } else { Aabb::new(a, b) };
                Some(Glyph {
                    character: styled.character,
                    origin,
                    em: styled.size * EM,
                    is_bold: styled.is_bold,
                    is_italic: styled.is_italic,
                    color: styled.color,
                    bounds,
                })
            })
        })
    }

    /// The box around the ink, or `None` if there is none.
    pub fn bounds(&self) -> Option<Aabb> {
        self.glyphs().map(|glyph| glyph.bounds).reduce(Aabb::union)
    }

    fn unplaced(text: &'a TextShape, size: f32, max_width: f32) -> Self {
        Self {
            lines: Lines { rest: Characters::new(&text.text, size), font: text.font(), max_width },
            visible_lines: if text.line_count() == 0 { usize::MAX } else { text.line_count().max(1) as usize },
            line_gap: text.line_spacing() / 100.0 * size * EM,
            anchor: Vec2::ZERO,
            left_share: 0.0,
        }
    }

    /// Each line that shows, with the Y of its baseline from the top of the first.
    fn baselines(&self) -> impl Iterator<Item = (Line<'a>, f32)> {
        let [ascent, descent] = ascent_and_descent(self.lines.font);
        self.lines.clone().take(self.visible_lines).scan(0.0, move |top, line| {
            let baseline = *top - ascent * line.em;
            *top = baseline - descent * line.em - self.line_gap;
            Some((line, baseline))
        })
    }

    /// The width of the longest line, and the height of them all.
    fn size(&self) -> Vec2 {
        let [_, descent] = ascent_and_descent(self.lines.font);
        let grow =
            |size: Vec2, (line, baseline): (Line, f32)| Vec2::new(size.x.max(line.width), descent * line.em - baseline);
        self.baselines().fold(Vec2::ZERO, grow)
    }
}
