//! Joins a model's visible parts into one mesh for each material. Those that no clip moves are in the rest pose.

use std::collections::BTreeMap;

use glam::{Affine2, Affine3A, Vec2, Vec3};

use super::skeleton::{Skeleton, SkeletonBuilder};
use crate::assets::{Material, MeshPrimitive, Model, ModelErrorKind, ModelPart, RenderDataReader, TextureRef};
use crate::render::mesh::{DetailedVertex, MeshData, MeshVertex, Skin, SkinnedVertex};
use crate::render::retained::VertexKind;

/// The limit on a model's vertices and indices together, once every node has its own copy.
const MAX_BYTES: usize = 256 << 20;
/// The official client ignores a model's vertex colours.
const WHITE: [u16; 4] = [u16::MAX; 4];

type Result<T> = std::result::Result<T, ModelErrorKind>;

/// The meshes by material, by kind of vertex, and by node if nodes are kept apart. A skinned one has a skin for each vertex.
pub(super) type JoinedMeshes =
    BTreeMap<(Option<u32>, VertexKind, Option<u32>), (MeshData<Vec<DetailedVertex>>, Vec<Skin>)>;

pub(super) fn join(model: &Model, by_node: bool) -> Result<(JoinedMeshes, Option<Skeleton>)> {
    let mut skeleton = SkeletonBuilder::new(model);
    let (mut reader, mut joined, mut bytes) = (model.render_data(), JoinedMeshes::new(), 0_usize);
    let is_drawn = |part: &&ModelPart| {
        !part.is_collider && model.nodes()[part.node as usize].is_visible && !model.primitive(part).triangles.is_empty()
    };
    let mut parts: Vec<_> = model.parts().iter().filter(is_drawn).collect();
    // Parts with the same vertices become neighbours, so that those are read once. The sort is stable.
    let vertex_source = |part: &ModelPart| {
        let node = &model.nodes()[part.node as usize];
        let is_deformed = node.skin.is_some() || node.morph_weights.iter().any(|&weight| weight != 0.0);
        (node.mesh, part.primitive, is_deformed.then_some(part.node))
    };
    parts.sort_by_cached_key(|part| vertex_source(part));
    for copies in parts.chunk_by(|a, b| vertex_source(a) == vertex_source(b)) {
        let primitive = model.primitive(copies[0]);
        let size = |stride: usize| primitive.positions.len() * stride + size_of_val(&*primitive.triangles);
        check_size(bytes + size(size_of::<MeshVertex>()) * copies.len())?;
        let vertices = read_vertices(model, copies[0], &mut reader)?;
        let rigid = match vertices.iter().any(|it| it.emissive_uv != it.vertex.uv) {
            true => (VertexKind::Detailed, size_of::<DetailedVertex>()),
            false => (VertexKind::Plain, size_of::<MeshVertex>()),
        };
        let mut unposed = None;
        for part in copies {
            let is_animated = skeleton.is_animated(part);
            let (kind, stride) = if is_animated { (VertexKind::Skinned, size_of::<SkinnedVertex>()) } else { rigid };
            bytes += size(stride);
            check_size(bytes)?;
            let ((mesh, skins), matrix) = (
                joined.entry((primitive.material, kind, by_node.then_some(part.node))).or_default(),
                model.rest_matrix(part),
            );
            // The determinant of a tiny scale would underflow in `f32`.
            let is_mirrored = matrix.as_daffine3().matrix3.determinant() < 0.0;
            let clockwise =
                primitive.triangles.iter().flat_map(|&[a, b, c]| if is_mirrored { [a, c, b] } else { [a, b, c] });
            mesh.indices.extend(clockwise.map(|index| mesh.vertices.len() as u32 + index));
            if !is_animated {
                append(&mut mesh.vertices, &vertices, matrix);
                continue;
            }
            for (&detailed, (position, normal, skin)) in
                vertices.iter().zip(skeleton.add(part, &mut reader, &mut unposed)?)
            {
                let vertex = MeshVertex { position: position.into(), normal: normal.into(), ..detailed.vertex };
                mesh.vertices.push(DetailedVertex { vertex, ..detailed });
                skins.push(skin);
            }
        }
    }
    Ok((joined, skeleton.finish()))
}

fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_BYTES {
        return Err(ModelErrorKind::OverLimit { what: "bytes of meshes to draw", limit: MAX_BYTES });
    }
    Ok(())
}

fn read_vertices(model: &Model, part: &ModelPart, reader: &mut RenderDataReader) -> Result<Vec<DetailedVertex>> {
    let (primitive, weights) = (model.primitive(part), &model.nodes()[part.node as usize].morph_weights);
    let normals = reader.normals(primitive, weights, &model.rest_joint_matrices(part))?;
    let [color_mapping, emissive_mapping] = mappings(primitive.material.map(|it| &model.materials()[it as usize]));
    let uvs = read_uvs(reader, primitive, color_mapping)?;
    let emissive_uvs =
        if color_mapping == emissive_mapping { uvs.clone() } else { read_uvs(reader, primitive, emissive_mapping)? };
    let vertex = |(index, &position): (usize, &Vec3)| DetailedVertex {
        vertex: MeshVertex {
            position: position.into(),
            normal: normals.get(index).copied().unwrap_or_default().into(),
            uv: uvs.get(index).copied().unwrap_or_default().into(),
        },
        emissive_uv: emissive_uvs.get(index).copied().unwrap_or_default().into(),
        color: WHITE,
    };
    Ok(model.rest_positions(part).iter().enumerate().map(vertex).collect())
}

/// The set of coordinates and its transform, for the colour and for the emission. If only one of them has a texture,
/// both use its mapping, so that vertices need only one pair of coordinates. The other maps follow the colour's.
fn mappings(material: Option<&Material>) -> [(u32, Affine2); 2] {
    let color = material.and_then(|it| it.color_texture.or(it.normal_texture).or(it.metallic_roughness_texture));
    let emissive = material.and_then(|it| it.emissive_texture);
    let mapping = |texture: TextureRef| (texture.uv_set, texture.uv_transform);
    [color.or(emissive), emissive.or(color)].map(|texture| texture.map(mapping).unwrap_or_default())
}

fn read_uvs(
    reader: &mut RenderDataReader,
    primitive: &MeshPrimitive,
    (set, transform): (u32, Affine2),
) -> Result<Vec<Vec2>> {
    Ok(reader.uvs(primitive, set)?.into_iter().map(|uv| transform.transform_point2(uv)).collect())
}

fn append(joined: &mut Vec<DetailedVertex>, vertices: &[DetailedVertex], matrix: Affine3A) {
    let normal_matrix = matrix.as_daffine3().matrix3.inverse().transpose();
    joined.extend(vertices.iter().map(|&detailed @ DetailedVertex { vertex, .. }| {
        let position = matrix.transform_point3(vertex.position.into()).into();
        let normal = (normal_matrix * Vec3::from(vertex.normal).as_dvec3()).normalize_or_zero().as_vec3().into();
        DetailedVertex { vertex: MeshVertex { position, normal, ..vertex }, ..detailed }
    }));
}
