//! Turns a TextShape into meshes, with a rectangle for each glyph.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3Swizzles};

use super::glyph_atlas::{GlyphAtlas, GlyphImage, SPREAD};
use super::material::{COLOR_MAP, DrawMaterial};
use super::resource_ids::ResourceIds;
use super::scene_material::{color3, color4};
use crate::protocol::components::TextShape;
use crate::render::mesh::MeshData;
use crate::render::texture::linear;
use crate::render::{DetailedVertex, MeshVertex, ResourceId};
use crate::text::{Glyph, TextLayout};

pub(super) const MAX_GLYPHS: usize = 8192;
/// In the client's fonts, an outline of width 1 reaches this many ems to each side of the edge.
const OUTLINE_REACH: f32 = 0.09;
/// How far bold moves the edge out, in ems.
const BOLD_REACH: f32 = 0.017;
const ITALIC_SLANT: f32 = 0.35;
/// A rectangle's corners, from its top left.
const CORNERS: [Vec2; 4] = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE];

#[derive(Default)]
pub(super) struct TextMeshes {
    /// One mesh for each page of the atlas.
    pub meshes: BTreeMap<ResourceId, MeshData<Vec<DetailedVertex>>>,
    /// The first character that no font has.
    pub missing: Option<char>,
    pub is_cut_short: bool,
}

/// The least and the greatest corner of a rectangle.
type Extent = [Vec2; 2];

pub(super) fn material(text: &TextShape, page: ResourceId) -> DrawMaterial<ResourceId> {
    let mut material = DrawMaterial {
        emissive: text.outline_color.map_or([1.0; 3], color3),
        blended: true,
        double_sided: true,
        lit: false,
        is_text: true,
        has_details: true,
        ..DrawMaterial::plain([1.0; 4])
    };
    material.textures[COLOR_MAP] = Some(page);
    material
}

impl TextMeshes {
    pub fn new(text: &TextShape, atlas: &mut GlyphAtlas, ids: &mut ResourceIds) -> Self {
        let (layout, mut result) = (TextLayout::new(text), Self::default());
        let outline = if text.outline_width() > 0.0 { text.outline_width().min(1.0) * OUTLINE_REACH } else { 0.0 };
        let (mut glyphs, own_color) = (layout.glyphs(), color4(text.text_color));
        let [mut judged, mut drawn] = [[Vec2::INFINITY, Vec2::NEG_INFINITY]; 2];
        for glyph in glyphs.by_ref().take(MAX_GLYPHS).filter(|it| it.bounds.is_valid() && it.em != 0.0) {
            let image = atlas.get(text.font(), glyph.character, ids);
            result.missing = result.missing.or(image.is_missing.then_some(glyph.character));
            let weight = if glyph.is_bold { BOLD_REACH } else { 0.0 };
            judged = [glyph.bounds.min.xy(), glyph.bounds.max.xy()].into_iter().fold(judged, include);
            drawn = corners(&glyph, &image, weight + outline).into_iter().fold(drawn, include);

            let color = glyph.color.map_or(own_color, |tag| {
                let [red, green, blue, alpha] = tag.map(|level| f32::from(level) / 255.0);
                [linear(red), linear(green), linear(blue), alpha.min(own_color[3])]
            });
            let mesh = result.meshes.entry(image.texture).or_default();
            mesh.indices.extend([0, 1, 2, 1, 3, 2].map(|corner| mesh.vertices.len() as u32 + corner));
            let vertex = |(position, corner): (Vec2, Vec2)| DetailedVertex {
                vertex: MeshVertex {
                    position: position.extend(0.0).into(),
                    normal: [0.0, 0.0, -1.0],
                    uv: (image.uvs[0] + (image.uvs[1] - image.uvs[0]) * corner).into(),
                },
                // The shader takes these for the depths in the glyph at which the outline and the face begin.
                emissive_uv: [-weight - outline, -weight + outline],
                color: color.map(|level| (level * f32::from(u16::MAX)).round() as u16),
            };
            mesh.vertices.extend(corners(&glyph, &image, SPREAD).into_iter().zip(CORNERS).map(vertex));
        }
        result.is_cut_short = glyphs.next().is_some();
        result.fit(drawn, judged);
        result
    }

    /// Outlines, bold and italics add ink, so the text shrinks a little to stay in the box that is judged.
    fn fit(&mut self, drawn: Extent, judged: Extent) {
        let scale = (judged[1] - judged[0]) / (drawn[1] - drawn[0]);
        if !scale.is_finite() {
            self.meshes.clear();
        }
        for DetailedVertex { vertex, .. } in self.meshes.values_mut().flat_map(|mesh| &mut mesh.vertices) {
            vertex.position = (judged[0] + (Vec2::from_slice(&vertex.position) - drawn[0]) * scale).extend(0.0).into();
        }
    }
}

fn include([low, high]: Extent, point: Vec2) -> Extent {
    [low.min(point), high.max(point)]
}

/// The corners of a glyph's ink, with a margin in ems.
fn corners(glyph: &Glyph, image: &GlyphImage, margin: f32) -> [Vec2; 4] {
    let (centre, size) = (glyph.bounds.min.midpoint(glyph.bounds.max), glyph.bounds.max - glyph.bounds.min);
    // A negative size turns the glyph around.
    let reach = size.xy() * (1.0 + 2.0 * margin / image.ink_size) * Vec2::new(1.0, -1.0) * glyph.em.signum();
    let slant = if glyph.is_italic { ITALIC_SLANT } else { 0.0 };
    CORNERS.map(|corner| {
        let point = centre.xy() + reach * (corner - 0.5);
        point + Vec2::X * slant * (point.y - glyph.origin.y - glyph.em / 3.0)
    })
}
