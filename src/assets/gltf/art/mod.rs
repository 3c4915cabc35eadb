//! Reads what a glTF model looks like. A fault in a texture or a material costs only that.

mod geometry;
mod mapping;
mod materials;
mod textures;

use std::collections::BTreeMap;
use std::collections::hash_map::{Entry, HashMap};
use std::rc::Rc;

use gltf::json::mesh::Mode;
use gltf::json::validation::Checked;
use serde::Deserialize;
use serde_json::Value;

use self::geometry::Geometry;
use self::materials::Stated;
use self::textures::Textures;
use super::accessors::Accessors;
use super::allowance::Allowance;
use super::buffers::Buffers;
use super::document::Document;
use super::nodes::Nodes;
use super::{Result, for_each_primitive};
use crate::assets::art::{DetailedVertex, Material, Mesh, MeshVertex, ModelArt, Vertices};
use crate::assets::{Files, ScenePath};

/// By material, and by whether their vertices have details.
type Joined = BTreeMap<(Option<usize>, bool), Geometry>;

pub(crate) fn read(files: &dyn Files, path: &ScenePath) -> Result<ModelArt> {
    let bytes = files.read(path).map_err(|error| error.kind)?;
    let (document, binary) = Document::parse(&bytes)?;
    let mut accessors =
        Accessors::new(Buffers::new(&document, binary, Allowance::for_drawing(bytes.len()), files, path));
    let mut art = ModelArt::default();
    let joined = join(&mut accessors, &mut art.notes)?;

    let mut textures = Textures::new(accessors.into_buffers());
    for ((material, has_details), Mesh { vertices, indices }) in joined {
        let are_opaque = vertices.iter().all(|vertex| vertex.color[3] == u16::MAX);
        let material = Stated::new(&document, material).load(are_opaque, &mut textures, &mut art);
        let vertices = match has_details {
            true => Vertices::Detailed(vertices),
            false => Vertices::Plain(vertices.iter().map(|detailed| detailed.vertex).collect()),
        };
        art.pieces.push((Mesh { vertices, indices }, Material { has_details, ..material }));
    }
    Ok(art)
}

fn join(accessors: &mut Accessors, notes: &mut Vec<String>) -> Result<Joined> {
    let document = accessors.document();
    let (nodes, mut joined, mut size) = (Nodes::new(document)?, Joined::new(), 0usize);
    // Many nodes may share a mesh, and to read it for each would use up the allowance.
    let mut unposed = HashMap::new();
    for_each_primitive(&nodes, accessors, |accessors, found| {
        if nodes.is_collider(found.node) {
            return Ok(());
        }
        if !matches!(found.primitive.mode, Checked::Valid(Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)) {
            notes.extend(notes.is_empty().then(|| "its points and lines are not drawn".to_owned()));
            return Ok(());
        }
        let material = found.primitive.material.map(|index| index.value());
        let mut read =
            || geometry::read(accessors, &nodes, &found, Stated::new(document, material).mappings()).map(Rc::new);
        let local = match unposed.entry((document.nodes[found.node].mesh, found.number)) {
            _ if found.is_posed() => read()?,
            Entry::Occupied(known) => Rc::clone(known.get()),
            Entry::Vacant(unknown) => unknown.insert(read()?).clone(),
        };
        let has_details = geometry::has_details(&local);
        let stride = if has_details { size_of::<DetailedVertex>() } else { size_of::<MeshVertex>() };
        size += (local.vertices.len() * stride + size_of_val(&local.indices[..])) * found.matrices.len();
        geometry::check_size(size)?;
        let joined = joined.entry((material, has_details)).or_default();
        found.matrices.iter().for_each(|&matrix| geometry::append(joined, &local, matrix));
        Ok(())
    })?;
    joined.retain(|_, mesh| !mesh.indices.is_empty());
    Ok(joined)
}

/// A missing or ill-typed property has its default.
fn get<'a, T: Deserialize<'a>>(value: &'a Value) -> Option<T> {
    T::deserialize(value).ok()
}
