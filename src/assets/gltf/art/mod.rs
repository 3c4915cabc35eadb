//! Reads what a glTF model looks like. A fault in a texture or a material costs only that.

mod materials;

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;

use self::materials::Materials;
use super::accessors::Accessors;
use super::document::Document;
use super::nodes::Nodes;
use super::{Found, Result, attribute, for_each_primitive, skin};
use crate::assets::art::{Mesh, MeshVertex, ModelArt};
use crate::assets::{Files, ModelErrorKind, ScenePath};

/// Vertices and indices together, once every node has its own copy.
const MAX_BYTES: usize = 256 << 20;

pub(crate) fn read(files: &dyn Files, path: &ScenePath) -> Result<ModelArt> {
    let bytes = files.read(path).map_err(|error| error.kind)?;
    let (document, binary) = Document::parse(&bytes)?;
    let nodes = Nodes::new(&document)?;
    let mut accessors = Accessors::new(&document, binary, bytes.len(), files, path);
    let (mut meshes, mut art, mut size) = (BTreeMap::<_, Mesh>::new(), ModelArt::default(), 0usize);
    let mut is_compressed = false;

    for_each_primitive(&nodes, &mut accessors, |accessors, found| {
        if nodes.is_collider(found.node) {
            return Ok(());
        }
        if accessors.is_compressed(found.positions)? {
            is_compressed = true;
            return Ok(());
        }
        let local = read_mesh(accessors, &nodes, &found)?;
        size += (size_of_val(&local.vertices[..]) + size_of_val(&local.indices[..])) * found.matrices.len();
        if size > MAX_BYTES {
            return Err(ModelErrorKind::OverLimit { what: "bytes of meshes to draw", limit: MAX_BYTES });
        }
        let joined = meshes.entry(found.primitive.material.map(|index| index.value())).or_default();
        found.matrices.iter().for_each(|&matrix| append(joined, &local, matrix));
        Ok(())
    })?;

    art.notes.extend(is_compressed.then(|| "its meshes are packed by Draco or meshopt, and are not drawn".to_owned()));
    let mut materials = Materials::new(&mut accessors);
    for (material, mesh) in meshes.into_iter().filter(|(_, mesh)| !mesh.indices.is_empty()) {
        let material = materials.read(material, &mut art);
        art.pieces.push((mesh, material));
    }
    Ok(art)
}

fn read_mesh(accessors: &mut Accessors, nodes: &Nodes, found: &Found) -> Result<Mesh> {
    let primitive = found.primitive;
    let positions = match found.skin {
        Some(skin) => skin::pose(accessors, nodes, skin, primitive, found.positions)?
            .iter()
            .map(|it| it.as_vec3().into())
            .collect(),
        None => accessors.read::<3>(found.positions)?,
    };
    // A skin's normals are those of its rest pose, so it is drawn faceted.
    let normals = attribute(primitive, Semantic::Normals).filter(|_| found.skin.is_none());
    let normals = normals.map_or(Ok(Vec::new()), |index| accessors.read(index))?;
    let uvs = attribute(primitive, Semantic::TexCoords(0)).map_or(Ok(Vec::new()), |index| accessors.read(index))?;
    let vertex = |(index, &position): (usize, _)| MeshVertex {
        position,
        normal: normals.get(index).copied().unwrap_or_default(),
        uv: uvs.get(index).copied().unwrap_or_default(),
    };
    Ok(Mesh {
        vertices: positions.iter().enumerate().map(vertex).collect(),
        indices: triangles(accessors, primitive, positions.len() as u32)?,
    })
}

/// Points and lines give none, and a triangle with a corner that does not exist is dropped.
fn triangles(accessors: &mut Accessors, primitive: &Primitive, vertices: u32) -> Result<Vec<u32>> {
    let corners: Vec<u32> = match primitive.indices {
        Some(index) => accessors.read(index)?.into_iter().map(|[corner]| corner as u32).collect(),
        None => (0..vertices).collect(),
    };
    let threes = corners.array_windows();
    let mut triangles: Vec<[u32; 3]> = match primitive.mode {
        Checked::Valid(Mode::Triangles) => corners.as_chunks().0.to_vec(),
        Checked::Valid(Mode::TriangleStrip) => {
            threes.enumerate().map(|(n, &[a, b, c])| if n % 2 == 0 { [a, b, c] } else { [a, c, b] }).collect()
        }
        Checked::Valid(Mode::TriangleFan) => threes.map(|&[_, b, c]| [b, c, corners[0]]).collect(),
        _ => Vec::new(),
    };
    triangles.retain(|triangle| triangle.iter().all(|&corner| corner < vertices));
    Ok(triangles.into_flattened())
}

fn append(joined: &mut Mesh, local: &Mesh, matrix: DAffine3) {
    let (first, normals) = (joined.vertices.len() as u32, matrix.matrix3.inverse().transpose());
    joined.vertices.extend(local.vertices.iter().map(|vertex| MeshVertex {
        position: matrix.transform_point3(Vec3::from(vertex.position).into()).as_vec3().into(),
        normal: (normals * DVec3::from(Vec3::from(vertex.normal))).normalize_or_zero().as_vec3().into(),
        uv: vertex.uv,
    }));
    // The matrix has the mirror in it, after which glTF's fronts look anticlockwise still, unless a node mirrors too.
    let is_anticlockwise = matrix.matrix3.determinant() < 0.0;
    let triangles =
        local.indices.as_chunks().0.iter().map(|&[a, b, c]| if is_anticlockwise { [a, c, b] } else { [a, b, c] });
    joined.indices.extend(triangles.flatten().map(|corner| first + corner));
}
