//! GltfNodeModifiers: another material, or no shadow, for a whole model or for some of its nodes.

use std::collections::HashMap;

use super::asset_cache::AssetCache;
use super::material::DrawMaterial;
use super::scene_material;
use crate::EntityRef;
use crate::assets::Model;
use crate::assets::error::shortened;
use crate::protocol::components::GltfNodeModifiers;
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
    /// Whether their textures have loaded.
    pub is_ready: bool,
}

impl Overrides {
    pub fn new(entity: EntityRef, src: &str, model: &Model, assets: &mut AssetCache) -> Self {
        let modifiers = entity.get::<GltfNodeModifiers>().unwrap_or_default().modifiers;
        if modifiers.len() > MAX_MODIFIERS {
            assets.note(format!("{src}: it has over {MAX_MODIFIERS} node modifiers, and the rest are not applied"));
        }
        // An empty path means the whole model only if there is no other modifier.
        let is_global = matches!(&modifiers[..], [only] if only.path.is_empty());
        let (mut overrides, mut paths) = (Self { by_node: HashMap::new(), is_ready: true }, None);
        for modifier in modifiers.into_iter().take(MAX_MODIFIERS).filter(|it| is_global || !it.path.is_empty()) {
            let node = (!is_global).then(|| paths.get_or_insert_with(|| NodePaths::new(model)).find(&modifier.path));
            if node == Some(None) {
                assets
                    .note(format!("{src}: no node with a mesh has the modifier's path {}", shortened(&modifier.path)));
                continue;
            }
            // The client's texture tweens reach only a material of the whole model.
            let tween =
                |offset, tiling| if is_global { entity.tweened_texture(offset, tiling) } else { [offset, tiling] };
            let change = match modifier.material.and_then(|it| it.material) {
                None => Some(Override::HasShadow(modifier.cast_shadows != Some(false))),
                material => assets.material(scene_material::convert(material, tween)).map(Override::Material),
            };
            overrides.is_ready &= change.is_some();
            overrides.by_node.insert(node.flatten(), change.unwrap_or(Override::HasShadow(true)));
        }
        overrides
    }

    /// Whether the model's nodes need meshes of their own.
    pub fn names_nodes(&self) -> bool {
        self.by_node.keys().any(Option::is_some)
    }

    pub fn apply(&self, own: DrawMaterial<ResourceId>, node: Option<u32>) -> DrawMaterial<ResourceId> {
        match self.by_node.get(&node) {
            Some(&Override::Material(material)) => DrawMaterial { has_details: own.has_details, ..material },
            Some(&Override::HasShadow(has_shadow)) => DrawMaterial { has_shadow, ..own },
            None => own,
        }
    }
}

/// A model's nodes by their parents and their names.
struct NodePaths<'a> {
    model: &'a Model,
    children: HashMap<(Option<u32>, &'a str), u32>,
    /// The nodes that are children of a root, by name.
    under_roots: HashMap<&'a str, Vec<u32>>,
}

impl<'a> NodePaths<'a> {
    fn new(model: &'a Model) -> Self {
        let mut paths = Self { model, children: HashMap::new(), under_roots: HashMap::new() };
        for (index, node) in (0..).zip(model.nodes()) {
            let Some(name) = node.name.as_deref() else { continue };
            paths.children.entry((node.parent, name)).or_insert(index);
            if node.parent.is_some_and(|parent| model.nodes()[parent as usize].parent.is_none()) {
                paths.under_roots.entry(name).or_default().push(index);
            }
        }
        paths
    }

    /// The node with a mesh that `path` names. The path may leave out the root, or have one that the model lacks.
    fn find(&self, path: &str) -> Option<u32> {
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        let below_a_root =
            || self.under_roots.get(first)?.iter().take(MAX_ROOTS).find_map(|&node| self.descend(Some(node), rest));
        self.descend(None, path).or_else(below_a_root).or_else(|| self.descend(None, rest))
    }

    fn descend(&self, mut node: Option<u32>, path: &str) -> Option<u32> {
        for name in path.split_terminator('/') {
            node = Some(*self.children.get(&(node, name))?);
        }
        node.filter(|&node| self.model.nodes()[node as usize].mesh.is_some())
    }
}
