//! What takes the place of `decoders` in a build without that feature.

use gltf::json::Index;
use gltf::json::buffer::View;

use super::Result;
use super::budget::DecodeBudget;
use super::compression::MeshoptView;
use crate::assets::ModelErrorKind;

pub(super) enum DracoMesh {}

impl DracoMesh {
    pub fn decode(_: Index<View>, _: &[u8], _: &mut DecodeBudget) -> Result<Self> {
        Err(ModelErrorKind::NoDecoder("Draco"))
    }

    pub fn indices(&self, _: &mut DecodeBudget) -> Result<Vec<u32>> {
        match *self {}
    }

    pub fn attribute(&self, _: u32, _: usize, _: &mut DecodeBudget) -> Result<Option<(Vec<f32>, bool)>> {
        match *self {}
    }
}

pub(super) fn decode_meshopt(_: Index<View>, _: &MeshoptView, _: &[u8]) -> Result<Vec<u8>> {
    Err(ModelErrorKind::NoDecoder("meshopt"))
}
