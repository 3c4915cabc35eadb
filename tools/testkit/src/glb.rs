//! It uses nothing of Metes, since `tests/tracy` must not link the library.

use serde_json::{Value, json};

/// Builds a glTF model, whose `json` a test is free to bend.
pub struct Glb {
    pub json: Value,
    pub binary: Vec<u8>,
}

impl Glb {
    /// A root node for each box, given by name and by corners in glTF's own frame.
    pub fn of_boxes(boxes: &[(&str, [f32; 3], [f32; 3])]) -> Self {
        let json = json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": []}], "buffers": [{"byteLength": 0}]});
        let mut model = Self { json, binary: Vec::new() };
        for &(name, min, max) in boxes {
            let positions = model.floats("VEC3", &[min, max, min]);
            model.json["accessors"][positions]["min"] = json!(min);
            model.json["accessors"][positions]["max"] = json!(max);
            let mesh = model.push("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}));
            let node = model.push("nodes", json!({"name": name, "mesh": mesh}));
            model.json["scenes"][0]["nodes"].as_array_mut().unwrap().push(node.into());
        }
        model
    }

    /// One node, with a triangle for each three corners. They are in a scene's frame, not in glTF's.
    pub fn of_triangles(name: &str, corners: &[impl Copy + Into<[f32; 3]>]) -> Self {
        let mut model = Self::of_boxes(&[]);
        let mirrored: Vec<_> = corners.iter().map(|&corner| corner.into()).map(|[x, y, z]| [-x, y, z]).collect();
        let positions = model.floats("VEC3", &mirrored);
        model.push("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}));
        model.json["scenes"][0]["nodes"] = json!([model.push("nodes", json!({"name": name, "mesh": 0}))]);
        model
    }

    /// A square grid of points, row by row, with indices, normals and one texture's worth of coordinates.
    pub fn of_sheet(points: &[impl Copy + Into<[f32; 3]>]) -> Self {
        let (mut model, side) = (Self::of_boxes(&[]), points.len().isqrt() as u32);
        let positions = model.floats("VEC3", &points.iter().map(|&point| point.into()).collect::<Vec<_>>());
        let normals = model.floats("VEC3", &vec![[0.0, 1.0, 0.0]; points.len()]);
        let uv = |n| [n % side, n / side].map(|step| step as f32 / (side - 1) as f32);
        let uvs = model.floats("VEC2", &(0..side * side).map(uv).collect::<Vec<_>>());
        let squares = (0..side * (side - 1)).filter(|n| n % side < side - 1);
        let corners: Vec<_> = squares.flat_map(|n| [n, n + side, n + 1, n + 1, n + side, n + side + 1]).collect();
        let indices = model.indices(&corners);
        let attributes = json!({"POSITION": positions, "NORMAL": normals, "TEXCOORD_0": uvs});
        model.push("meshes", json!({"primitives": [{"attributes": attributes, "indices": indices}]}));
        model.json["scenes"][0]["nodes"] = json!([model.push("nodes", json!({"mesh": 0}))]);
        model
    }

    /// The first one of the first mesh.
    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// Adds to one of the document's lists, and gives the index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view =
            self.push("bufferViews", json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len()}));
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = self.binary.len().into();
        view
    }

    pub fn floats<const N: usize>(&mut self, kind: &str, elements: &[[f32; N]]) -> usize {
        let view = self.view(&elements.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>());
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": 5126, "type": kind, "count": elements.len()}),
        )
    }

    pub fn indices(&mut self, indices: &[u32]) -> usize {
        let view = self.view(&indices.iter().flat_map(|index| index.to_le_bytes()).collect::<Vec<_>>());
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": 5125, "type": "SCALAR", "count": indices.len()}),
        )
    }

    /// Adds a clip with one channel, which `path` and `values` describe.
    pub fn clip<const N: usize>(&mut self, node: usize, path: &str, times: &[f32], values: &[[f32; N]]) -> usize {
        let input = self.floats("SCALAR", times.as_chunks::<1>().0);
        let output = self.floats(["SCALAR", "VEC2", "VEC3", "VEC4"][N - 1], values);
        let channel = json!({"sampler": 0, "target": {"node": node, "path": path}});
        self.push(
            "animations",
            json!({"name": path, "channels": [channel], "samplers": [{"input": input, "output": output}]}),
        )
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + text.len() + self.binary.len()), word(text.len()), *b"JSON"];
        [header.as_flattened(), &text, &word(self.binary.len()), b"BIN\0", &self.binary].concat()
    }
}

/// Two walls that fit parcels 0,0, 0,1 and 1,1, though the box around both does not.
pub fn l_shaped() -> Glb {
    Glb::of_boxes(&[("West", [-15.5, 0.0, 0.5], [-0.5, 2.0, 31.5]), ("North", [-31.5, 0.0, 16.5], [-0.5, 2.0, 31.5])])
}
