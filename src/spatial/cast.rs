//! Rays against a scene's colliders. Each is tested in its own space, where distances stay those of the scene.

use glam::{Vec3, Vec3A};

use super::primitives::{enter_box, enter_cylinder, enter_sphere};
use super::ray::unit;
use super::{Budget, ColliderId, ColliderSet, Hit, Instance, Ray, Shape};
use crate::bvh::{ShearedRay, Slabs, Stack, TriangleTree, Walk};
use crate::simd::{Kernel, Lanes, ones};

pub(super) struct Cast<'a> {
    pub set: &'a ColliderSet,
    pub ray: &'a Ray,
    pub filter: Option<&'a dyn Fn(ColliderId) -> bool>,
    /// If this is given, it gets every surface that is hit, and there is no nearest hit.
    pub all: Option<&'a mut Vec<Hit>>,
    pub budget: &'a mut Budget,
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    instance: &'a Instance,
    node: Option<u32>,
    distance: f32,
    /// In the instance's space, and of any length.
    normal: Vec3A,
}

/// One ray, and what it has found.
struct Search<'a, 'b> {
    origin: Vec3A,
    direction: Vec3A,
    reach: f32,
    tests: u32,
    nearest: Option<Candidate<'a>>,
    filter: Option<&'a dyn Fn(ColliderId) -> bool>,
    all: Option<&'b mut Vec<Hit>>,
}

impl Kernel for Cast<'_> {
    type Output = Option<Hit>;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Option<Hit> {
        let Self { set, ray, filter, all, budget } = self;
        let direction = ray.unit_direction().filter(|_| ray.origin.is_finite())?.into();
        let (origin, reach, limit) = (ray.origin.into(), ray.max_distance.min(f32::MAX), budget.0);
        let mut search = Search { origin, direction, reach, tests: 0, nearest: None, filter, all };
        let (mut stack, mut inner_stack, tree) = (Stack::EMPTY, None, set.tree());
        let slabs = Slabs::new(lanes, origin, tree.margin(origin), direction);
        let mut walk = Walk::new(lanes, tree, &set.instances, slabs, Some(ray.layers.bits()), &mut stack);
        while search.tests < limit
            && let Some(leaf) = walk.next(lanes, search.reach)
        {
            search.tests += 1 + std::mem::take(&mut walk.tests);
            search.test(lanes, &set.instances[leaf], &mut inner_stack, limit);
        }
        budget.spend(search.tests + walk.tests);
        Some(search.hit(&search.nearest?))
    }
}

impl<'a> Search<'a, '_> {
    #[inline(always)]
    fn test<L: Lanes>(&mut self, lanes: L, instance: &'a Instance, stack: &mut Option<Stack>, limit: u32) {
        let inverse = instance.inverse();
        let (origin, direction) = (inverse * (self.origin - instance.translation()), inverse * self.direction);
        let found = match instance.shape {
            Shape::Box | Shape::Plane => {
                // Boxes that share a face may each round it inwards.
                let rounding = (self.origin.abs() + instance.translation().abs()) * f32::EPSILON;
                enter_box(origin, direction, inverse.abs() * rounding)
            }
            Shape::Sphere => enter_sphere(origin, direction),
            Shape::Cylinder { top, bottom } => enter_cylinder(origin, direction, top.into(), bottom.into()),
            Shape::Mesh(ref body) => {
                let stack = stack.get_or_insert_with(|| Stack::EMPTY);
                return self.test_mesh(lanes, instance, &body.tree, [origin, direction], stack, limit);
            }
        };
        if let Some((distance, normal)) = found.filter(|&(distance, _)| distance <= self.reach) {
            self.offer(Candidate { instance, node: None, distance, normal });
        }
    }

    #[inline(always)]
    fn test_mesh<L: Lanes>(
        &mut self,
        lanes: L,
        instance: &'a Instance,
        mesh: &TriangleTree,
        [origin, direction]: [Vec3A; 2],
        stack: &mut Stack,
        limit: u32,
    ) {
        if !(origin + direction).is_finite() {
            return;
        }
        let slabs = Slabs::new(lanes, origin, mesh.tree.margin(origin), direction);
        let mut walk = Walk::new(lanes, &mesh.tree, &mesh.blocks, slabs, None, stack);
        let ray = ShearedRay::new(lanes, origin, direction);
        while self.tests < limit
            && let Some(leaf) = walk.next(lanes, self.reach)
        {
            self.tests += 1;
            let block = &mesh.blocks[leaf];
            let (hits, distances) = ray.test(lanes, block, self.reach);
            for lane in ones(hits.into()) {
                let [a, b, c] = block.corners(lane);
                let (distance, normal) = (distances[lane], (b - a).cross(c - a));
                if distance <= self.reach {
                    self.offer(Candidate { instance, node: Some(block.tags[lane]), distance, normal });
                }
            }
        }
        self.tests += walk.tests;
    }

    /// Takes a candidate that is within reach.
    #[inline(always)]
    fn offer(&mut self, candidate: Candidate<'a>) {
        if self.filter.is_some_and(|filter| !filter(candidate.id())) {
            return;
        }
        if self.all.is_some() {
            let hit = self.hit(&candidate);
            // A hit costs more to keep and sort than a test costs to run.
            self.tests += 4;
            self.all.iter_mut().for_each(|all| all.push(hit));
        } else if candidate.distance < self.reach || self.nearest.is_none_or(|held| candidate.id() < held.id()) {
            (self.reach, self.nearest) = (candidate.distance, Some(candidate));
        }
    }

    #[inline]
    fn hit(&self, &Candidate { instance, node, distance, normal }: &Candidate) -> Hit {
        let normal = unit(instance.inverse().transpose_mul_vec3a(normal).into()).unwrap_or(-Vec3::from(self.direction));
        let position = (self.origin + self.direction * distance).into();
        // Adding zero turns a negative zero positive.
        Hit { entity: instance.entity, node, distance: distance + 0.0, position, normal: normal + 0.0 }
    }
}

impl Candidate<'_> {
    #[inline(always)]
    fn id(&self) -> ColliderId {
        ColliderId { entity: self.instance.entity, node: self.node }
    }
}
