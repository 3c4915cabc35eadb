//! The fonts' glyphs as signed distance fields, which stay sharp at any size. A page holds 128 consecutive characters
//! of one font. It is made when a text first needs it, and all scenes share it.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{UVec2, Vec2};
use ttf_parser::{GlyphId, OutlineBuilder};

use super::resource_ids::ResourceIds;
use crate::protocol::components::Font;
use crate::render::{ResourceChange, ResourceId, Texture};
use crate::text::fonts::{self, Typeface};

/// These two are in material.wgsl as well. The field reaches `SPREAD` ems to each side of a glyph's edge.
const TEXELS_PER_EM: f32 = 64.0;
pub(super) const SPREAD: f32 = 0.125;
const PADDING: f32 = SPREAD * TEXELS_PER_EM;
const PAGE_CHARACTERS: u32 = 128;
const PAGE_WIDTH: u32 = 1024;
const LINES_IN_A_CURVE: u32 = 6;
/// This square stands for a character that the fonts lack.
const MISSING: (Font, char) = (Font::FSansSerif, '\u{25A1}');

#[derive(Default)]
pub(super) struct GlyphAtlas(BTreeMap<(Font, u32), Page>);

struct Page {
    texture: ResourceId,
    size: Vec2,
    cells: Vec<Cell>,
}

/// A glyph's place on its page, in texels from the top left.
#[derive(Clone, Copy, Default)]
struct Cell {
    corner: UVec2,
    ink_size: Vec2,
}

/// A glyph's picture, which has a margin of [`SPREAD`] around its ink.
pub(super) struct GlyphImage {
    pub texture: ResourceId,
    /// The texture coordinates of its top left and its bottom right.
    pub uvs: [Vec2; 2],
    /// In ems.
    pub ink_size: Vec2,
    pub is_missing: bool,
}

impl GlyphAtlas {
    pub fn get(&mut self, font: Font, character: char, ids: &mut ResourceIds) -> GlyphImage {
        let found = fonts::substitute(font, character);
        let (font, character) = found.unwrap_or(MISSING);
        let (number, index) = (u32::from(character) / PAGE_CHARACTERS, u32::from(character) % PAGE_CHARACTERS);
        let page = self.0.entry((font, number)).or_insert_with(|| Page::new(Typeface::of(font), number, ids));
        let Cell { corner, ink_size } = page.cells[index as usize];
        let uvs = [corner.as_vec2(), corner.as_vec2() + ink_size + 2.0 * PADDING].map(|texel| texel / page.size);
        GlyphImage { texture: page.texture, uvs, ink_size: ink_size / TEXELS_PER_EM, is_missing: found.is_none() }
    }
}

impl Page {
    fn new(typeface: &Typeface, number: u32, ids: &mut ResourceIds) -> Self {
        let (mut texels, mut cells, mut corner) = (vec![0; PAGE_WIDTH as usize], Vec::new(), UVec2::ZERO);
        for code in number * PAGE_CHARACTERS..(number + 1) * PAGE_CHARACTERS {
            let glyph = char::from_u32(code).and_then(|character| typeface.face.glyph_index(character));
            let outline = glyph.and_then(|it| Outline::new(typeface, it));
            let Some(outline) = outline else {
                cells.push(Cell::default());
                continue;
            };
            let size = (outline.ink_size + 2.0 * PADDING).ceil().as_uvec2();
            if corner.x + size.x > PAGE_WIDTH {
                corner = UVec2::new(0, texels.len() as u32 / PAGE_WIDTH);
            }
            texels.resize(texels.len().max(((corner.y + size.y) * PAGE_WIDTH) as usize), 0);
            for (y, row) in (corner.y..).zip(outline.distance_field(size).chunks(size.x as usize)) {
                texels[(y * PAGE_WIDTH + corner.x) as usize..][..row.len()].copy_from_slice(row);
            }
            cells.push(Cell { corner, ink_size: outline.ink_size });
            corner.x += size.x;
        }
        let size = UVec2::new(PAGE_WIDTH, texels.len() as u32 / PAGE_WIDTH);
        let texture = Arc::new(Texture::distance_field(size.into(), texels));
        Self { texture: ids.add(|id| ResourceChange::Texture(id, texture)), size: size.as_vec2(), cells }
    }
}

/// A glyph's contours as straight lines, in texels from the top left of its cell.
#[derive(Default)]
struct Outline {
    lines: Vec<[Vec2; 2]>,
    pen: Vec2,
    ink_size: Vec2,
}

impl Outline {
    fn new(typeface: &Typeface, glyph: GlyphId) -> Option<Self> {
        let ([left, bottom, right, top], mut outline) = (typeface.measure_glyph(glyph).ink?, Self::default());
        typeface.face.outline_glyph(glyph, &mut outline)?;
        for point in outline.lines.as_flattened_mut() {
            *point = Vec2::new(typeface.ems(point.x) - left, top - typeface.ems(point.y)) * TEXELS_PER_EM + PADDING;
        }
        outline.ink_size = Vec2::new(right - left, top - bottom) * TEXELS_PER_EM;
        Some(outline)
    }

    /// Rows of texels that are 0 far outside, 255 far inside, and half way on the edge.
    fn distance_field(&self, size: UVec2) -> Vec<u8> {
        let mut squares = vec![PADDING * PADDING; size.element_product() as usize];
        // How the winding number changes at each texel, along its row.
        let mut crossings = vec![0_i32; squares.len()];
        for &[from, to] in self.lines.iter().filter(|[from, to]| from != to) {
            let (low, along) = ((from.min(to) - PADDING).as_uvec2(), to - from);
            let high = (from.max(to) + PADDING).ceil().as_uvec2().min(size);
            for y in low.y..high.y {
                let (row, middle) = ((y * size.x) as usize, y as f32 + 0.5);
                for (x, square) in (low.x..high.x).zip(&mut squares[row + low.x as usize..]) {
                    let offset = Vec2::new(x as f32 + 0.5, middle) - from;
                    let share = (offset.dot(along) / along.length_squared()).clamp(0.0, 1.0);
                    *square = square.min(offset.distance_squared(along * share));
                }
                if (from.y <= middle) != (to.y <= middle) {
                    let x = (from.x + along.x * (middle - from.y) / along.y).round() as u32;
                    crossings[row + x.min(size.x - 1) as usize] += along.y.signum() as i32;
                }
            }
        }
        // The contours are closed, so the winding number is 0 again at the end of each row.
        let mut winding = 0;
        let texel = |(square, crossing): (f32, i32)| {
            winding += crossing;
            (127.5 + square.sqrt() / PADDING * if winding == 0 { -127.5 } else { 127.5 }).round() as u8
        };
        squares.into_iter().zip(crossings).map(texel).collect()
    }

    fn add_curve(&mut self, point_at: impl Fn(f32) -> Vec2, end: Vec2) {
        for point in (1..LINES_IN_A_CURVE).map(|step| point_at(step as f32 / LINES_IN_A_CURVE as f32)).chain([end]) {
            self.line_to(point.x, point.y);
        }
    }
}

impl OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.pen = Vec2::new(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.lines.push([self.pen, Vec2::new(x, y)]);
        self.move_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let points = [self.pen, Vec2::new(x1, y1), Vec2::new(x, y)];
        self.add_curve(|share| quadratic(points, share), points[2]);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let [a, b, c, d] = [self.pen, Vec2::new(x1, y1), Vec2::new(x2, y2), Vec2::new(x, y)];
        self.add_curve(|share| quadratic([a, b, c], share).lerp(quadratic([b, c, d], share), share), d);
    }

    /// The parser has already drawn the line back to the contour's start.
    fn close(&mut self) {}
}

fn quadratic([a, b, c]: [Vec2; 3], share: f32) -> Vec2 {
    a.lerp(b, share).lerp(b.lerp(c, share), share)
}
