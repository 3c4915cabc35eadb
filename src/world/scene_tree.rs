//! A tree over the scenes' land, so that a query builds and visits only the scenes that it can reach.

use glam::{DVec3, Vec3, Vec3A};

use super::{SceneId, World};
use crate::bvh::{DynamicBvh, Extent, Slabs, Stack, Walk};
use crate::scene::{Effect, Scene};
use crate::simd::{Kernel, Lanes};

/// Covers the rounding of world positions to `f32`, in metres.
const SLACK: f32 = 0.5;

#[derive(Debug, Default)]
pub(super) struct SceneTree {
    tree: DynamicBvh,
    /// By the scene's index.
    ids: Vec<SceneId>,
}

impl SceneTree {
    fn new(world: &World) -> Self {
        let mut tree = Self::default();
        world.scenes().for_each(|(id, scene)| tree.add(id, scene));
        tree.tree.commit();
        tree
    }

    pub fn insert(&mut self, id: SceneId, scene: &Scene) {
        self.add(id, scene);
        self.tree.commit();
    }

    pub fn remove(&mut self, id: SceneId) {
        self.tree.remove(id.index());
        self.tree.commit();
    }

    fn add(&mut self, id: SceneId, scene: &Scene) {
        let Some(outer) = scene.land().map(|land| land.outer()) else { return };
        let [min, max] = [outer.min, outer.max].map(|corner| (scene.origin() + corner.as_dvec3()).as_vec3a());
        // Heights are left out of the search, which would otherwise see only the vast sides of the boxes.
        self.tree.set(id.index(), Extent { min: (min - SLACK).with_y(-1.0), max: (max + SLACK).with_y(1.0) }, 1);
        self.ids.resize(self.ids.len().max(id.index() as usize + 1), id);
        self.ids[id.index() as usize] = id;
    }
}

/// A box in the world, and how it moves.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub centre: DVec3,
    pub half: DVec3,
    /// A unit vector.
    pub direction: Vec3,
    pub reach: f32,
}

impl World {
    /// Visits the scenes whose colliders may be on a path, roughly nearest first. `visit` returns how far to go on.
    pub(super) fn for_scenes_along(&self, mut path: Path, visit: &mut dyn FnMut(SceneId, &Scene) -> f32) {
        let mut visit = |id| self.scene(id).map_or(f32::MAX, |scene| visit(id, scene));
        if self.settings.effect == Effect::Preview {
            // Colliders then stay on wherever they are.
            return self.scenes().for_each(|(id, _)| _ = visit(id));
        }
        self.global_scenes.iter().for_each(|&id| path.reach = path.reach.min(visit(id)));
        let scenes = self.scene_tree.get_or_init(|| SceneTree::new(self));
        self.settings.simd.run(Search { scenes, path, visit: &mut visit });
    }
}

struct Search<'a> {
    scenes: &'a SceneTree,
    path: Path,
    visit: &'a mut dyn FnMut(SceneId) -> f32,
}

impl Kernel for Search<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let (tree, mut stack, mut reach) = (self.scenes.tree.tree(), Stack::EMPTY, self.path.reach.min(f32::MAX));
        let (centre, direction) =
            (self.path.centre.as_vec3a().with_y(0.0), Vec3A::from(self.path.direction).with_y(0.0));
        if !centre.is_finite() {
            return;
        }
        let half = self.path.half.as_vec3a().min(Vec3A::splat(1e30)) + tree.margin(centre);
        let mut walk =
            Walk::new(lanes, tree, &self.scenes.ids, Slabs::new(lanes, centre, half, direction), None, &mut stack);
        while let Some(index) = walk.next(lanes, reach) {
            reach = reach.min((self.visit)(self.scenes.ids[index]));
        }
    }
}
