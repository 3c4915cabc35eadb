//! Gives the nodes of the default scene their meshes and skins, and finds the box of each part in the rest pose.

use std::collections::{HashMap, HashSet};

use glam::DAffine3;
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::{self, Index};

use super::accessors::{AccessorReader, Attribute, malformed_accessor};
use super::document::{Document, item};
use super::meshes::{PrimitiveReader, read_morph_targets};
use super::nodes::{NodeTree, read_instances};
use super::{Result, skins};
use crate::assets::model::Cost;
use crate::assets::{Mesh, MeshPrimitive, Model, ModelErrorKind, ModelPart, Node, Skin};
use crate::math::{Aabb, OrientedBox};

/// The numbers that deforming one vertex counts for.
const DEFORM_COST: usize = 8;

#[derive(Default)]
pub(super) struct Parts {
    pub parts: Vec<ModelPart>,
    pub boxes: Vec<OrientedBox>,
    pub meshes: Vec<Mesh>,
    pub skins: Vec<Skin>,
    pub cost: Cost,
    /// For each of the meshes, why its morph targets could not be read.
    pub morph_errors: Vec<Option<ModelErrorKind>>,
}

struct Builder<'a, 'b> {
    document: &'a Document,
    reader: &'a mut AccessorReader<'b>,
    primitives: PrimitiveReader,
    result: Parts,
    /// From a mesh's index in the file, and whether its node has a skin, to its index in the model.
    mesh_indices: HashMap<(Index<json::Mesh>, bool), u32>,
    skin_indices: HashMap<Index<json::Skin>, u32>,
    visible_materials: HashSet<Option<Index<json::Material>>>,
    /// Counts empty meshes and primitives too, since they also take time.
    part_count: usize,
}

impl Parts {
    pub fn read(
        document: &Document,
        tree: &mut NodeTree,
        reader: &mut AccessorReader,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let (primitives, result, mesh_indices, skin_indices, visible_materials) = Default::default();
        let mut builder = Builder {
            document,
            reader,
            primitives,
            result,
            mesh_indices,
            skin_indices,
            visible_materials,
            part_count: 0,
        };
        for (index, stated) in document.nodes.iter().enumerate() {
            if let Some(mesh) = stated.mesh.filter(|_| tree.is_in_scene[index]) {
                builder.attach_mesh(&mut tree.nodes[index], index, mesh)?;
                builder.add_parts(tree, index, &document.meshes[mesh.value()].primitives)?;
            }
        }
        if builder.part_count == 0 && !document.meshes.is_empty() {
            notes.push("it shows nothing, since none of its meshes is in its default scene".to_owned());
        }
        if builder.primitives.has_bad_indices {
            notes.push("it has triangles whose indices name no vertex, and those are left out".to_owned());
        }
        let morph_errors = builder.result.morph_errors.iter().flatten();
        notes.extend(morph_errors.map(|error| format!("it has morph targets that cannot be read: {error}")));
        builder.result.cost.materials = builder.visible_materials.len() as u64;
        builder.result.cost.textures = document.images.len() as u64;
        Ok(builder.result)
    }
}

impl Builder<'_, '_> {
    fn attach_mesh(&mut self, node: &mut Node, index: usize, mesh: Index<json::Mesh>) -> Result<()> {
        let (stated, stated_mesh) = (&self.document.nodes[index], item(&self.document.meshes, mesh, "meshes")?);
        node.instances = read_instances(self.reader, stated, index)?;
        self.part_count += stated_mesh.primitives.len().max(1).saturating_mul(node.instances.len().max(1));
        if self.part_count > Model::MAX_PARTS {
            return Err(ModelErrorKind::OverLimit { what: "parts", limit: Model::MAX_PARTS });
        }
        let mesh = self.mesh(mesh, stated.skin.is_some())?;
        node.mesh = Some(mesh);

        let weights = stated.weights.as_deref().or(stated_mesh.weights.as_deref()).unwrap_or_default();
        let targets = stated_mesh.primitives.iter().filter_map(|it| it.targets.as_ref()).map(Vec::len).max();
        let weight = |target| weights.get(target).copied().unwrap_or(0.0);
        node.morph_weights = (0..targets.unwrap_or(0)).map(weight).collect();
        self.reader.budget.spend(node.morph_weights.len())?;
        self.reader.budget.keep(&node.morph_weights)?;
        if let Some(error) = self.result.morph_errors[mesh as usize].as_ref().filter(|_| is_morphed(node)) {
            return Err(error.clone());
        }
        if self.result.meshes[mesh as usize].primitives.iter().any(MeshPrimitive::is_skinned) {
            node.skin = stated.skin.map(|skin| self.skin(skin)).transpose()?;
        }
        Ok(())
    }

    fn mesh(&mut self, index: Index<json::Mesh>, has_skin: bool) -> Result<u32> {
        if let Some(&known) = self.mesh_indices.get(&(index, has_skin)) {
            return Ok(known);
        }
        let (stated, mut morph_error) = (&self.document.meshes[index.value()], None);
        let read = |stated| {
            let mut primitive = self.primitives.read(self.document, self.reader, stated, has_skin)?;
            if primitive.bounds.is_some() {
                match read_morph_targets(self.reader, stated, &primitive.render_attributes.used) {
                    Ok(targets) => primitive.morph_targets = targets,
                    Err(error) => morph_error = Some(error),
                }
            }
            Ok(primitive)
        };
        let primitives = stated.primitives.iter().map(read).collect::<Result<_>>()?;
        let new_index = self.result.meshes.len() as u32;
        self.result.meshes.push(Mesh { name: stated.name.clone(), primitives });
        self.result.morph_errors.push(morph_error);
        self.mesh_indices.insert((index, has_skin), new_index);
        Ok(new_index)
    }

    fn skin(&mut self, index: Index<json::Skin>) -> Result<u32> {
        if let Some(&known) = self.skin_indices.get(&index) {
            return Ok(known);
        }
        let new_index = self.result.skins.len() as u32;
        self.result.skins.push(skins::read(self.document, self.reader, index)?);
        self.skin_indices.insert(index, new_index);
        Ok(new_index)
    }

    fn add_parts(&mut self, tree: &NodeTree, index: usize, stated: &[Primitive]) -> Result<()> {
        let (node, Parts { parts, boxes, meshes, skins, cost, .. }) = (&tree.nodes[index], &mut self.result);
        let primitives = node.mesh.map_or(&[][..], |mesh| &meshes[mesh as usize].primitives);
        for (number, (primitive, stated)) in (0..).zip(primitives.iter().zip(stated)) {
            let skin = node.skin.filter(|_| primitive.is_skinned()).map(|skin| &skins[skin as usize]);
            let Some(Aabb { min, max }) = rest_bounds(self.reader, tree, node, skin, primitive, stated)? else {
                continue;
            };
            let matrix = if skin.is_some() { DAffine3::IDENTITY } else { tree.exact_matrices[index] };
            for instance in 0..node.instances.len().max(1) {
                let matrix = node.instances.get(instance).map_or(matrix, |instance| matrix * instance.as_daffine3());
                let (instance, is_collider) = (instance as u32, node.is_collider);
                parts.push(ModelPart { node: index as u32, primitive: number, instance, is_collider });
                boxes.push(OrientedBox::new(matrix, min.into(), max.into()));
                if !is_collider {
                    cost.triangles += primitive.triangles.len() as u64;
                    cost.bodies += 1;
                    self.visible_materials.insert(stated.material);
                }
            }
        }
        Ok(())
    }
}

fn is_morphed(node: &Node) -> bool {
    node.morph_weights.iter().any(|&weight| weight != 0.0)
}

fn rest_bounds(
    reader: &mut AccessorReader,
    tree: &NodeTree,
    node: &Node,
    skin: Option<&Skin>,
    primitive: &MeshPrimitive,
    stated: &Primitive,
) -> Result<Option<Aabb>> {
    reader.budget.spend(node.morph_weights.len())?;
    if skin.is_none() && !is_morphed(node) {
        return Ok(primitive.bounds);
    }
    let rest_matrix = |node: u32| tree.nodes[node as usize].rest_matrix;
    let joints: Vec<_> = skin.map(|skin| skin.joint_matrices(rest_matrix).collect()).unwrap_or_default();
    let morphed: usize = primitive.morph_targets.iter().map(|target| target.vertices.len()).sum();
    reader.budget.spend(primitive.positions.len() * DEFORM_COST + morphed + joints.len())?;
    if primitive.influences.iter().flat_map(|it| it.joints).any(|joint| usize::from(joint) >= joints.len())
        && let Some(attribute) = Attribute::of(stated, Semantic::Joints(0))?
    {
        return Err(malformed_accessor(attribute.accessor, "it names a joint that the skin lacks"));
    }
    Ok(Aabb::around(&primitive.deformed_positions(&node.morph_weights, &joints)))
}
