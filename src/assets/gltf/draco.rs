//! Primitives that are packed by Draco.

use draco_core::{DecodeLimits, DecoderBuffer, DracoError, ErrorKind, GeometryMetadata, Mesh, MeshDecoder};
use gltf::json::Index;
use gltf::json::buffer::View;
use gltf::json::mesh::{Primitive, Semantic};
use serde::Deserialize;
use serde_json::Value;

use super::Result;
use super::buffers::{Buffers, malformed};
use crate::assets::ModelErrorKind;

pub(super) const EXTENSION: &str = "KHR_draco_mesh_compression";

/// The decoder holds a table of corners for each attribute, so this bounds its own memory.
const MAX_TRIANGLES_BY_ATTRIBUTES: usize = 1 << 23;
const HAS_METADATA: u16 = 0x8000;
const EDGEBREAKER: u8 = 1;

/// Where a primitive's packed mesh is, and which attributes it has.
#[derive(Clone, Copy)]
pub(super) struct Packing<'a> {
    pub view: Index<View>,
    ids: &'a Value,
}

impl<'a> Packing<'a> {
    pub fn of(primitive: &'a Primitive) -> Result<Option<Self>> {
        let Some(json) = primitive.extensions.as_ref().and_then(|all| all.others.get(EXTENSION)) else {
            return Ok(None);
        };
        Ok(Some(Self { view: field(&json["bufferView"], "bufferView")?, ids: &json["attributes"] }))
    }

    /// An attribute with no id is stored plainly.
    pub fn id(&self, semantic: &Semantic) -> Result<Option<u32>> {
        let name = semantic.to_string();
        field(&self.ids[&name], &name)
    }
}

fn field<'a, T: Deserialize<'a>>(value: &'a Value, name: &str) -> Result<T> {
    T::deserialize(value).map_err(|error| ModelErrorKind::malformed(format!("{EXTENSION}: {name}"), error))
}

pub(super) fn unpack(buffers: &mut Buffers, view: Index<View>) -> Result<Mesh> {
    let refuse = |error: DracoError| malformed(view, format!("its Draco data cannot be unpacked: {error}"));
    let (packed, allowance) = buffers.view(view)?;
    allowance.spend(packed.len())?;
    let Claim { points, triangles, tables } = Claim::read(packed).map_err(refuse)?;
    if triangles.saturating_mul(tables) > MAX_TRIANGLES_BY_ATTRIBUTES {
        let what = "triangles times attributes in a Draco primitive";
        return Err(ModelErrorKind::OverLimit { what, limit: MAX_TRIANGLES_BY_ATTRIBUTES });
    }
    allowance.spend(3 * triangles * (tables - 1))?;
    allowance.unpack((3 * triangles).saturating_add(points).saturating_mul(size_of::<u32>()))?;

    let (mut mesh, room) = (Mesh::new(), allowance.room());
    let mut stream =
        DecoderBuffer::new(packed).with_limits(DecodeLimits::default().with_max_decoded_bytes(room as u64));
    match MeshDecoder::new().decode(&mut stream, &mut mesh) {
        Err(error) if error.kind() == ErrorKind::LimitExceeded => allowance.unpack(usize::MAX)?,
        decoded => decoded.map_err(refuse)?,
    }
    for attribute in (0..mesh.num_attributes()).map(|index| mesh.attribute(index)) {
        allowance.unpack(attribute.buffer().data_size() + attribute.explicit_mapping().map_or(0, size_of_val))?;
    }
    Ok(mesh)
}

/// The sizes at the head of a stream. The decoder's own limits cover neither a mesh's points nor its tables.
struct Claim {
    points: usize,
    triangles: usize,
    tables: usize,
}

impl Claim {
    fn read(packed: &[u8]) -> std::result::Result<Self, DracoError> {
        // glTF allows only meshes, in version 2.2.
        let rest = packed.strip_prefix(b"DRACO\x02\x02\x01");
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
