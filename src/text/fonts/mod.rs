//! The official client's three fonts, and the sizes of their characters. `OFL.txt` is their licence.

use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId};
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

use crate::protocol::components::Font;

/// An ideograph or an emoji fills its em.
const WIDE: Metrics = Metrics { advance: 1.0, ink: Some([0.04, -0.12, 0.96, 0.86]) };
/// From here on, most characters are wide.
const FIRST_WIDE: char = '\u{2600}';

/// Indexed by [`Font`].
static TYPEFACES: [LazyLock<Typeface>; 3] = [
    LazyLock::new(|| Typeface::new(include_bytes!("Inter-SemiBold.ttf"))),
    LazyLock::new(|| Typeface::new(include_bytes!("NotoSerif-Regular.ttf"))),
    LazyLock::new(|| Typeface::new(include_bytes!("AtkinsonHyperlegibleMono-ExtraLight.ttf"))),
];

/// A character's size, in ems.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Metrics {
    pub advance: f32,
    /// Its left, bottom, right and top, from the pen.
    pub ink: Option<[f32; 4]>,
}

pub(crate) struct Typeface {
    pub face: Face<'static>,
    /// Most text is ASCII, and a table is far faster than the font's own.
    ascii: [Metrics; 128],
}

impl Typeface {
    pub fn of(font: Font) -> &'static Self {
        &TYPEFACES[font as usize]
    }

    fn new(file: &'static [u8]) -> Self {
        let face = Face::parse(file, 0).expect("the built-in fonts are valid");
        let mut typeface = Self { face, ascii: [Metrics::default(); 128] };
        for character in ' '..='~' {
            typeface.ascii[character as usize] = typeface.measure(character).unwrap_or_default();
        }
        typeface
    }

    pub fn ems(&self, units: f32) -> f32 {
        units / f32::from(self.face.units_per_em())
    }

    pub fn measure_glyph(&self, glyph: GlyphId) -> Metrics {
        let sides = self.face.tables().glyf.and_then(|outlines| outlines.bbox(glyph));
        Metrics {
            advance: self.ems(self.face.glyph_hor_advance(glyph).unwrap_or(0).into()),
            ink: sides.map(|it| [it.x_min, it.y_min, it.x_max, it.y_max].map(|side| self.ems(side.into()))),
        }
    }

    fn measure(&self, character: char) -> Option<Metrics> {
        Some(self.measure_glyph(self.face.glyph_index(character)?))
    }
}

/// How far a line reaches above and below its baseline, in ems.
pub(super) fn ascent_and_descent(font: Font) -> [f32; 2] {
    let typeface = Typeface::of(font);
    [typeface.face.ascender(), -typeface.face.descender()].map(|reach| typeface.ems(reach.into()))
}

/// The font and the character that stand for `character`: itself if either its own font or the sans serif has it, or
/// else its base letter.
pub(crate) fn substitute(font: Font, character: char) -> Option<(Font, char)> {
    let mut base = None;
    decompose_canonical(character, |part| base = base.or(Some(part)));
    let choices = [character, base?].into_iter().flat_map(|it| [(font, it), (Font::FSansSerif, it)]);
    choices.into_iter().find(|&(font, character)| Typeface::of(font).face.glyph_index(character).is_some())
}

/// A character that no font has is measured as an average one of its kind.
pub(super) fn metrics(font: Font, character: char) -> Metrics {
    let ascii = &Typeface::of(font).ascii;
    ascii.get(character as usize).copied().unwrap_or_else(|| {
        let is_invisible = matches!(character, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}');
        if is_invisible || character.is_control() || is_combining_mark(character) {
            return Metrics::default();
        }
        let known = substitute(font, character).and_then(|(font, character)| Typeface::of(font).measure(character));
        known.unwrap_or_else(|| match character {
            _ if character.is_whitespace() => ascii[usize::from(b' ')],
            FIRST_WIDE.. => WIDE,
            _ if character.is_uppercase() => ascii[usize::from(b'H')],
            _ => ascii[usize::from(b'd')],
        })
    })
}
