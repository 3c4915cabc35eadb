//! GltfNodeModifiers: another material, or no shadow, for a whole model or for some of its nodes.

use std::collections::HashMap;

use glam::Vec2;

use super::asset_cache::AssetCache;
use super::material::DrawMaterial;
use super::scene_material;
use crate::EntityRef;
use crate::assets::Model;
use crate::assets::error::shortened;
use crate::protocol::components::pb_gltf_node_modifiers::GltfNodeModifier;
use crate::render::ResourceId;

const MAX_MODIFIERS: usize = 1024;
/// A path that leaves out the root is tried under this many of the roots that have its first name.
const MAX_ROOTS: usize = 64;

enum Override {
    Material(DrawMaterial<ResourceId>),
    HasShadow(bool),
}

/// What an entity's modifiers do to its model.
pub(super) struct Overrides {
    /// `None` stands for the whole model.
    by_node: HashMap<Option<u32>, Override>,
    /// The offset and the tiling of a material for the whole model, before any tween.
    pub untweened: Option<[Vec2; 2]>,
}

impl Overrides {
    /// `None` until their textures have loaded. The model needs `paths` if any modifier has a path.
    pub fn new(
        modifiers: Vec<GltfNodeModifier>,
        entity: EntityRef,
        paths: Option<&NodePaths>,
        assets: &mut AssetCache,
    ) -> Option<Self> {
        let src = entity.model_src().unwrap_or_default();
        if modifiers.len() > MAX_MODIFIERS {
            assets.note(format!("{src}: it has over {MAX_MODIFIERS} node modifiers, and the rest are not applied"));
        }
        // An empty path means the whole model only if there is no other modifier.
        let is_global = matches!(&modifiers[..], [only] if only.path.is_empty());
        let (mut by_node, mut is_ready, mut untweened) = (HashMap::new(), true, None);
        for modifier in modifiers.into_iter().take(MAX_MODIFIERS).filter(|it| is_global || !it.path.is_empty()) {
            let node = (!is_global).then(|| paths?.find(&modifier.path));
            if node == Some(None) {
                assets
                    .note(format!("{src}: no node with a mesh has the modifier's path {}", shortened(&modifier.path)));
                continue;
            }
            // The client's texture tweens reach only a material of the whole model.
            let tween = |offset, tiling| {
                untweened = is_global.then_some([offset, tiling]);
                if is_global { entity.tweened_texture(offset, tiling) } else { [offset, tiling] }
            };
            let change = match modifier.material.and_then(|it| it.material) {
                None => Some(Override::HasShadow(modifier.cast_shadows != Some(false))),
                material => assets.material(scene_material::convert(material, tween)).map(Override::Material),
            };
            is_ready &= change.is_some();
            by_node.extend(change.map(|change| (node.flatten(), change)));
        }
        is_ready.then_some(Self { by_node, untweened })
    }

    pub fn apply(&self, own: DrawMaterial<ResourceId>, node: Option<u32>) -> DrawMaterial<ResourceId> {
        match self.by_node.get(&node) {
            Some(&Override::Material(material)) => DrawMaterial { has_details: own.has_details, ..material },
            Some(&Override::HasShadow(has_shadow)) => DrawMaterial { has_shadow, ..own },
            None => own,
        }
    }
}

/// A model's nodes by their names.
#[derive(Default)]
pub(super) struct NodePaths {
    names: HashMap<String, Namesakes>,
    has_mesh: Vec<bool>,
}

/// The nodes that have one name.
#[derive(Default)]
struct Namesakes {
    by_parent: HashMap<Option<u32>, u32>,
    under_roots: Vec<u32>,
}

impl NodePaths {
    pub fn new(model: &Model) -> Self {
        let mut paths = Self::default();
        for (index, node) in (0..).zip(model.nodes()) {
            paths.has_mesh.push(node.mesh.is_some());
            let Some(name) = node.name.clone() else { continue };
            let namesakes = paths.names.entry(name).or_default();
            namesakes.by_parent.entry(node.parent).or_insert(index);
            if node.parent.is_some_and(|parent| model.nodes()[parent as usize].parent.is_none()) {
                namesakes.under_roots.push(index);
            }
        }
        paths
    }

    /// The node with a mesh that `path` names. The path may leave out the root, or have one that the model lacks.
    fn find(&self, path: &str) -> Option<u32> {
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        let below_a_root = || {
            self.names.get(first)?.under_roots.iter().take(MAX_ROOTS).find_map(|&node| self.descend(Some(node), rest))
        };
        self.descend(None, path).or_else(below_a_root).or_else(|| self.descend(None, rest))
    }

    fn descend(&self, mut node: Option<u32>, path: &str) -> Option<u32> {
        for name in path.split_terminator('/') {
            node = Some(*self.names.get(name)?.by_parent.get(&node)?);
        }
        node.filter(|&node| self.has_mesh[node as usize])
    }
}
