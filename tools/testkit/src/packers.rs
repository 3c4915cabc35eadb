//! Packs a built model as exporters do.

use draco_core::{DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder, PointAttribute};
use meshoptimizer_rs::Workspace;
use meshoptimizer_rs::codec::{self, IndexEncoding, VertexEncoding};
use serde_json::{Value, json};

use super::glb::Glb;

pub const DRACO: &str = "KHR_draco_mesh_compression";
/// By the version of the stream.
pub const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
/// The one speed at which Draco keeps the order of the vertices.
pub const SEQUENTIAL: i32 = 10;

fn number(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

impl Glb {
    /// Takes an accessor's bytes out of the binary chunk, so that nothing can read them there. Gives its count too.
    fn take(&mut self, accessor: usize) -> (Vec<u8>, usize) {
        let accessor = &self.json["accessors"][accessor];
        let view = &self.json["bufferViews"][number(&accessor["bufferView"])];
        let stored = &mut self.binary[number(&view["byteOffset"])..][..number(&view["byteLength"])];
        (stored.iter_mut().map(std::mem::take).collect(), number(&accessor["count"]))
    }

    /// Packs the first primitive, which has indices, and gives the stream.
    pub fn pack_with_draco(&mut self, speed: i32) -> Vec<u8> {
        let (primitive, mut ids) = (self.primitive().clone(), json!({}));
        let (mut mesh, mut options) = (Mesh::new(), EncoderOptions::new());
        for (name, index) in primitive["attributes"].as_object().unwrap() {
            let (bytes, count) = self.take(number(index));
            let accessor = &mut self.json["accessors"][number(index)];
            accessor["bufferView"] = Value::Null;
            let data_type = match number(&accessor["componentType"]) {
                5121 => DataType::Uint8,
                5122 => DataType::Int16,
                _ => DataType::Float32,
            };
            let kind = match name.as_str() {
                "POSITION" => GeometryAttributeType::Position,
                "NORMAL" => GeometryAttributeType::Normal,
                "TEXCOORD_0" => GeometryAttributeType::TexCoord,
                _ => GeometryAttributeType::Generic,
            };
            let mut attribute = PointAttribute::new();
            attribute.init(kind, (bytes.len() / count / data_type.byte_length()) as u8, data_type, false, count);
            attribute.buffer_mut().write(0, &bytes);
            let id = mesh.add_attribute(attribute);
            options.set_attribute_quantization(id, 16);
            ids[name] = id.into();
        }
        let indices = words(&self.take(number(&primitive["indices"])).0);
        self.json["accessors"][number(&primitive["indices"])]["bufferView"] = Value::Null;
        mesh.set_num_faces(indices.len() / 3);
        mesh.set_faces_from_flat_indices(&indices);

        options.set_compression_level(10 - speed);
        let (mut encoder, mut stream) = (MeshEncoder::new(), EncoderBuffer::new());
        encoder.set_mesh(mesh);
        encoder.encode(&options, &mut stream).unwrap();
        self.set_draco(stream.data(), ids);
        stream.data().to_vec()
    }

    pub fn set_draco(&mut self, stream: &[u8], ids: Value) {
        let view = self.view(stream);
        self.primitive()["extensions"][DRACO] = json!({"bufferView": view, "attributes": ids});
        self.json["extensionsRequired"] = json!([DRACO]);
    }

    /// Packs the view of every accessor that meshopt can take.
    pub fn pack_with_meshopt(&mut self, version: u8) {
        for index in 0..self.json["accessors"].as_array().unwrap().len() {
            let accessor = self.json["accessors"][index].clone();
            let Some(view) = accessor["bufferView"].as_u64().map(|view| view as usize) else { continue };
            let stride = number(&self.json["bufferViews"][view]["byteLength"]) / number(&accessor["count"]);
            if !stride.is_multiple_of(4) {
                continue;
            }
            let ((bytes, count), workspace) = (self.take(index), &mut Workspace::default());
            let (vertices, indices) = (VertexEncoding::new(version, 2).unwrap(), IndexEncoding::DEFAULT);
            let (mode, stream) = match accessor["type"] == "SCALAR" && accessor["componentType"] != 5126 {
                true if version == 0 => ("TRIANGLES", codec::encode_index_buffer(&words(&bytes), indices, workspace)),
                true => ("INDICES", codec::encode_index_sequence(&words(&bytes), indices, workspace)),
                false => ("ATTRIBUTES", codec::encode_vertex_buffer(&bytes, count, stride, vertices, workspace)),
            };
            let packing = json!({"count": count, "byteStride": stride, "mode": mode});
            self.set_meshopt(view, MESHOPT[usize::from(version)], &stream.unwrap(), packing);
        }
    }

    /// The view moves to a buffer that has no data.
    pub fn set_meshopt(&mut self, view: usize, extension: &str, stream: &[u8], mut packing: Value) {
        (packing["buffer"], packing["byteOffset"]) = (0.into(), self.binary.len().into());
        packing["byteLength"] = stream.len().into();
        self.view(stream);
        let length = number(&packing["count"]) * number(&packing["byteStride"]);
        let buffer = self.push("buffers", json!({"byteLength": length, "extensions": {extension: {"fallback": true}}}));
        self.json["bufferViews"][view] =
            json!({"buffer": buffer, "byteLength": length, "extensions": {extension: packing}});
        self.json["extensionsRequired"] = json!([extension]);
    }
}
