//! One primitive's vertices and triangles.

use glam::{DAffine3, DVec3, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;

use super::mapping::Mapping;
use crate::assets::ModelErrorKind;
use crate::assets::art::{DetailedVertex, Mesh, MeshVertex};
use crate::assets::gltf::accessors::{Accessors, Column};
use crate::assets::gltf::nodes::Nodes;
use crate::assets::gltf::{Found, Result, morph, posed_positions, skin};

pub(super) type Geometry = Mesh<Vec<DetailedVertex>>;

/// Of a model's vertices and indices together, once every node has its own copy.
const MAX_BYTES: usize = 256 << 20;
const WHITE: [u16; 4] = [u16::MAX; 4];

/// `mappings` are those of the colour and the emission.
pub(super) fn read(
    accessors: &mut Accessors,
    nodes: &Nodes,
    found: &Found,
    mappings: [Mapping; 2],
) -> Result<Geometry> {
    let primitive = found.primitive;
    let (positions, normals) = (posed_positions(accessors, nodes, found)?, posed_normals(accessors, nodes, found)?);
    check_size(positions.len() * size_of::<MeshVertex>())?;
    let uvs = mappings[0].read(accessors, primitive)?;
    let emissive_uvs = if mappings[0] == mappings[1] { uvs.clone() } else { mappings[1].read(accessors, primitive)? };
    let colors = colors(accessors, primitive)?;
    let vertex = |(index, &position): (usize, _)| DetailedVertex {
        vertex: MeshVertex {
            position,
            normal: normals.get(index).copied().unwrap_or_default(),
            uv: uvs.get(index).copied().unwrap_or_default(),
        },
        emissive_uv: emissive_uvs.get(index).copied().unwrap_or_default(),
        color: colors.get(index).copied().unwrap_or(WHITE),
    };
    Ok(Mesh {
        vertices: positions.iter().enumerate().map(vertex).collect(),
        indices: triangles(accessors, primitive, positions.len() as u32)?,
    })
}

pub(super) fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_BYTES {
        return Err(ModelErrorKind::OverLimit { what: "bytes of meshes to draw", limit: MAX_BYTES });
    }
    Ok(())
}

/// Whether a [`MeshVertex`] would lose anything.
pub(super) fn has_details(geometry: &Geometry) -> bool {
    geometry.vertices.iter().any(|it| it.color != WHITE || it.emissive_uv != it.vertex.uv)
}

fn posed_normals(accessors: &mut Accessors, nodes: &Nodes, found: &Found) -> Result<Vec<[f32; 3]>> {
    let Some(column) = Column::of(found.primitive, Semantic::Normals)? else { return Ok(Vec::new()) };
    let mut normals = accessors.read(column)?;
    morph::apply(accessors, found, |target| target.normals, &mut normals)?;
    skin::apply(accessors, nodes, found, DAffine3::transform_vector3, &mut normals)?;
    Ok(normals)
}

fn colors(accessors: &mut Accessors, primitive: &Primitive) -> Result<Vec<[u16; 4]>> {
    let Some(column) = Column::of(primitive, Semantic::Colors(0))? else { return Ok(Vec::new()) };
    let pack = |color: [f32; 4]| color.map(|level| (level * f32::from(u16::MAX)).round() as u16);
    Ok(match accessors.describe::<3>(column.accessor) {
        Ok(_) => accessors.read(column)?.into_iter().map(|[red, green, blue]| pack([red, green, blue, 1.0])).collect(),
        Err(_) => accessors.read(column)?.into_iter().map(pack).collect(),
    })
}

/// A triangle with a corner that does not exist is dropped.
fn triangles(accessors: &mut Accessors, primitive: &Primitive, vertices: u32) -> Result<Vec<u32>> {
    let mut triangles = match accessors.packed_triangles(primitive)? {
        Some(triangles) => triangles,
        None => stored_triangles(accessors, primitive, vertices)?,
    };
    triangles.retain(|triangle| triangle.iter().all(|&corner| corner < vertices));
    Ok(triangles.into_flattened())
}

fn stored_triangles(accessors: &mut Accessors, primitive: &Primitive, vertices: u32) -> Result<Vec<[u32; 3]>> {
    let corners: Vec<u32> = match primitive.indices {
        Some(index) => accessors.read(index)?.into_iter().map(|[corner]| corner as u32).collect(),
        None => (0..vertices).collect(),
    };
    let threes = corners.array_windows();
    Ok(match primitive.mode {
        Checked::Valid(Mode::TriangleStrip) => {
            threes.enumerate().map(|(n, &[a, b, c])| if n % 2 == 0 { [a, b, c] } else { [a, c, b] }).collect()
        }
        Checked::Valid(Mode::TriangleFan) => threes.map(|&[_, b, c]| [b, c, corners[0]]).collect(),
        _ => corners.as_chunks().0.to_vec(),
    })
}

pub(super) fn append(joined: &mut Geometry, local: &Geometry, matrix: DAffine3) {
    let (first, normals) = (joined.vertices.len() as u32, matrix.matrix3.inverse().transpose());
    joined.vertices.extend(local.vertices.iter().map(|&detailed @ DetailedVertex { vertex, .. }| {
        let position = matrix.transform_point3(Vec3::from(vertex.position).into()).as_vec3().into();
        let normal = (normals * DVec3::from(Vec3::from(vertex.normal))).normalize_or_zero().as_vec3().into();
        DetailedVertex { vertex: MeshVertex { position, normal, ..vertex }, ..detailed }
    }));
    // The matrix has the mirror in it, after which glTF's fronts look anticlockwise still, unless a node mirrors too.
    let is_anticlockwise = matrix.matrix3.determinant() < 0.0;
    let triangles =
        local.indices.as_chunks().0.iter().map(|&[a, b, c]| if is_anticlockwise { [a, c, b] } else { [a, b, c] });
    joined.indices.extend(triangles.flatten().map(|corner| first + corner));
}
