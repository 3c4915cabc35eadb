use glam::{Affine2, Vec2};
use gltf::json::mesh::{Primitive, Semantic};
use serde_json::Value;

use super::get;
use crate::assets::gltf::Result;
use crate::assets::gltf::accessors::{Accessors, Column};

/// How a texture lies on a mesh. It is worked into the vertices, since each mesh has one material.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Mapping {
    set: u32,
    transform: Affine2,
}

impl Mapping {
    /// `None` if the reference names no texture.
    pub fn of(reference: &Value) -> Option<Self> {
        let json = &reference["extensions"]["KHR_texture_transform"];
        let pair = |name, default| get::<[f32; 2]>(&json[name]).map_or(default, Vec2::from);
        // glTF turns anticlockwise in a picture whose V runs down.
        let angle = -get(&json["rotation"]).unwrap_or(0.0);
        reference["index"].is_u64().then(|| Self {
            set: get(&json["texCoord"]).or(get(&reference["texCoord"])).unwrap_or(0),
            transform: Affine2::from_scale_angle_translation(
                pair("scale", Vec2::ONE),
                angle,
                pair("offset", Vec2::ZERO),
            ),
        })
    }

    /// Each vertex's place on the texture, or nothing if the primitive lacks the set.
    pub fn read(&self, accessors: &mut Accessors, primitive: &Primitive) -> Result<Vec<[f32; 2]>> {
        let Some(column) = Column::of(primitive, Semantic::TexCoords(self.set))? else { return Ok(Vec::new()) };
        Ok(accessors.read(column)?.into_iter().map(|uv| self.transform.transform_point2(uv.into()).into()).collect())
    }
}
