use draco_core::{DataType, DecodeLimits, DecoderBuffer, DracoError, ErrorKind, GeometryMetadata, Mesh, MeshDecoder};
use gltf::json::Index;
use gltf::json::buffer::View;

use crate::assets::ModelErrorKind;
use crate::assets::gltf::Result;
use crate::assets::gltf::budget::DecodeBudget;
use crate::assets::gltf::buffers::malformed_view;

/// The decoder holds a table of corners for each attribute, so this bounds its own memory.
const MAX_TRIANGLES_BY_ATTRIBUTES: usize = 1 << 23;
const HAS_METADATA: u16 = 0x8000;
const EDGEBREAKER: u8 = 1;

pub struct DracoMesh(Mesh);

impl DracoMesh {
    pub fn decode(view: Index<View>, bytes: &[u8], budget: &mut DecodeBudget) -> Result<Self> {
        let refuse = |error: DracoError| malformed_view(view, format!("its Draco data cannot be decoded: {error}"));
        budget.spend(bytes.len())?;
        let Header { points, triangles, tables } = Header::read(bytes).map_err(refuse)?;
        if triangles.saturating_mul(tables) > MAX_TRIANGLES_BY_ATTRIBUTES {
            let what = "triangles times attributes in a Draco primitive";
            return Err(ModelErrorKind::OverLimit { what, limit: MAX_TRIANGLES_BY_ATTRIBUTES });
        }
        budget.spend(3 * triangles * (tables - 1))?;
        budget.decompress((3 * triangles).saturating_add(points).saturating_mul(size_of::<u32>()))?;

        let (mut mesh, limits) = (Mesh::new(), DecodeLimits::default().with_max_decoded_bytes(budget.room() as u64));
        match MeshDecoder::new().decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh) {
            Err(error) if error.kind() == ErrorKind::LimitExceeded => budget.decompress(usize::MAX)?,
            decoded => decoded.map_err(refuse)?,
        }
        for attribute in (0..mesh.num_attributes()).map(|index| mesh.attribute(index)) {
            budget.decompress(attribute.buffer().data_size() + attribute.explicit_mapping().map_or(0, size_of_val))?;
        }
        Ok(Self(mesh))
    }

    /// Three for each triangle.
    pub fn indices(&self, budget: &mut DecodeBudget) -> Result<Vec<u32>> {
        budget.spend(3 * self.0.num_faces())?;
        Ok(self.0.faces().iter().flat_map(|face| face.map(|point| point.0)).collect())
    }

    /// An attribute's numbers, and whether they were stored as floats. It is `None` if no attribute of this id has
    /// `components` numbers for each vertex.
    pub fn attribute(&self, id: u32, components: usize, budget: &mut DecodeBudget) -> Result<Option<(Vec<f32>, bool)>> {
        let points = self.0.num_points();
        budget.spend(points.saturating_mul(components) + self.0.num_attributes() as usize)?;
        let attribute = self.0.attribute_by_unique_id(id).filter(|it| usize::from(it.num_components()) == components);
        Ok(attribute.map(|it| (it.read_f32s(points, components), it.data_type() == DataType::Float32)))
    }
}

/// The sizes at the head of a stream. The decoder's own limits cover neither a mesh's points nor its tables.
struct Header {
    points: usize,
    triangles: usize,
    tables: usize,
}

impl Header {
    fn read(bytes: &[u8]) -> std::result::Result<Self, DracoError> {
        // glTF allows only meshes, in version 2.2.
        let rest = bytes.strip_prefix(b"DRACO\x02\x02\x01");
        let mut stream = DecoderBuffer::new(rest.ok_or_else(|| DracoError::general("it is not a Draco 2.2 mesh"))?);
        stream.set_version(2, 2);
        let (method, flags) = (stream.decode_u8()?, stream.decode_u16()?);
        if flags & HAS_METADATA != 0 {
            GeometryMetadata::decode(&mut stream)?;
        }
        let count =
            |stream: &mut DecoderBuffer| Ok::<_, DracoError>(stream.decode_varint()?.try_into().unwrap_or(usize::MAX));
        if method == EDGEBREAKER {
            let _traversal = stream.decode_u8()?;
            let (points, triangles) = (count(&mut stream)?, count(&mut stream)?);
            Ok(Self { points, triangles, tables: 1 + usize::from(stream.decode_u8()?) })
        } else {
            let (triangles, points) = (count(&mut stream)?, count(&mut stream)?);
            Ok(Self { points, triangles, tables: 1 })
        }
    }
}
