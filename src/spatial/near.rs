//! Finds the convex pieces, which are primitives and triangles, that a moving box may touch.

use glam::{DVec3, Vec3A};

use super::{Budget, ColliderId, ColliderSet, Instance, Layers, Shape, Solid};
use crate::bvh::{Slabs, Stack, Walk};
use crate::simd::{Kernel, Lanes, ones};

/// Measuring a piece takes about as long as this many tests of a node.
const PIECE_COST: u32 = 16;
/// Covers the distance at which shapes count as touching.
const SLACK: f32 = 1e-5;

/// The box around a query, and how far it moves.
#[derive(Clone, Copy)]
pub(super) struct Probe {
    centre: Vec3A,
    half: Vec3A,
    /// A unit vector.
    pub direction: Vec3A,
    pub reach: f32,
    layers: Layers,
}

impl Probe {
    #[inline]
    pub fn around(solid: &Solid, layers: Layers) -> Self {
        let (centre, half) = solid.bounds();
        let half = half.min(DVec3::splat(1e30)).as_vec3a() * (1.0 + 4.0 * f32::EPSILON) + SLACK;
        Self { centre: centre.as_vec3a(), half, direction: Vec3A::ONE, reach: 0.0, layers }
    }
}

/// What to do after a piece.
pub(super) enum Next {
    Piece,
    /// Only pieces within this distance are still wanted.
    Within(f32),
    /// No other piece of this instance is wanted.
    Instance,
}

pub(super) struct Near<'a> {
    pub set: &'a ColliderSet,
    pub probe: Probe,
    /// Says whether an instance is worth looking into.
    pub filter: &'a dyn Fn(&Instance) -> bool,
    pub visit: &'a mut dyn FnMut(ColliderId, &Instance, &Solid) -> Next,
    pub budget: &'a mut Budget,
}

impl Kernel for Near<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self, lanes: L) {
        let (mut stack, tree) = (Stack::EMPTY, self.set.tree());
        let Probe { centre, half, direction, layers, .. } = self.probe;
        if !centre.is_finite() {
            return;
        }
        let slabs = Slabs::new(lanes, centre, half + tree.margin(centre), direction);
        let mut walk = Walk::new(lanes, tree, &self.set.instances, slabs, Some(layers.bits()), &mut stack);
        while !self.budget.is_spent()
            && let Some(leaf) = walk.next(lanes, self.probe.reach)
        {
            self.budget.spend(1 + std::mem::take(&mut walk.tests));
            let instance = &self.set.instances[leaf];
            match &instance.shape {
                _ if !(self.filter)(instance) => {}
                Shape::Mesh(body) => self.visit_mesh(lanes, instance, &body.tree),
                _ => _ = self.visit_piece(instance, None, &instance.solid()),
            }
        }
        self.budget.spend(walk.tests);
    }
}

impl Near<'_> {
    #[inline(always)]
    fn visit_mesh<L: Lanes>(&mut self, lanes: L, instance: &Instance, mesh: &crate::bvh::TriangleTree) {
        let (mut stack, inverse, probe) = (Stack::EMPTY, instance.inverse(), self.probe);
        let (centre, direction) = (inverse * (probe.centre - instance.translation()), inverse * probe.direction);
        let half = inverse.abs() * (probe.half + self.set.tree().margin(probe.centre)) + mesh.tree.margin(centre);
        if !(centre + direction).is_finite() {
            return;
        }
        let slabs = Slabs::new(lanes, centre, half.min(Vec3A::splat(1e30)), direction);
        let mut walk = Walk::new(lanes, &mesh.tree, &mesh.blocks, slabs, None, &mut stack);
        while !self.budget.is_spent()
            && let Some(leaf) = walk.next(lanes, self.probe.reach)
        {
            self.budget.spend(1 + std::mem::take(&mut walk.tests));
            let block = &mesh.blocks[leaf];
            let (_, is_near) = slabs.test(lanes, &block.planes(lanes), self.probe.reach);
            for lane in ones(lanes.bits(is_near).into()) {
                let corners = block.corners(lane);
                let is_repeat =
                    lane > 0 && (corners, block.tags[lane]) == (block.corners(lane - 1), block.tags[lane - 1]);
                if !is_repeat && !self.visit_piece(instance, Some(block.tags[lane]), &instance.triangle(corners)) {
                    return;
                }
            }
        }
        self.budget.spend(walk.tests);
    }

    /// Says whether more of the instance is wanted.
    fn visit_piece(&mut self, instance: &Instance, node: Option<u32>, piece: &Solid) -> bool {
        self.budget.spend(PIECE_COST);
        match (self.visit)(ColliderId { entity: instance.entity, node }, instance, piece) {
            Next::Piece => {}
            Next::Within(reach) => self.probe.reach = reach,
            Next::Instance => return false,
        }
        true
    }
}
