//! parry3d, with its own tree over its own shapes. Like Metes, it gives normals and skips the backs of triangles.

use metes::World;
use metes::glam::{DVec3, Quat, Vec3};
use metes::rayon::prelude::*;
use parry3d::bounding_volume::Aabb;
use parry3d::math::{Pose, Rotation, Vector};
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhWorkspace};
use parry3d::query::{Ray, RayCast, RayCullingMode, RayIntersection};
use parry3d::shape::{Cuboid, TriMesh};

use crate::fields::{self, Field};

pub struct Parry {
    tree: Bvh,
    workspace: BvhWorkspace,
    objects: Vec<(Pose, Shape)>,
    mesh: TriMesh,
    changed: [Vec<u32>; 2],
}

enum Shape {
    Box(Cuboid),
    /// The mesh, at this scale.
    Mesh(f32),
}

#[derive(Clone, Copy)]
pub enum Refit {
    Reordering,
    InPlace,
    Partial,
}

impl Refit {
    pub const ALL: [Self; 3] = [Self::Reordering, Self::InPlace, Self::Partial];
}

pub fn vector(vector: Vec3) -> Vector {
    Vector::from_array(vector.to_array())
}

pub fn pose(position: Vec3, rotation: Quat) -> Pose {
    Pose::from_parts(vector(position), Rotation::from_array(rotation.to_array()))
}

fn mesh_of(triangles: &[[Vec3; 3]]) -> TriMesh {
    let indices = (0..triangles.len() as u32).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]).collect();
    TriMesh::new(triangles.as_flattened().iter().copied().map(vector).collect(), indices).unwrap()
}

impl Parry {
    pub fn of_field(field: &Field) -> Self {
        let objects = field.items.iter().map(|item| {
            let scale = item.transform.scale;
            let shape = if item.is_rock { Shape::Mesh(scale.x) } else { Shape::Box(Cuboid::new(vector(scale / 2.0))) };
            (pose(item.origin + item.transform.position, item.transform.rotation), shape)
        });
        let (_, scene) = field.world.scenes().next().unwrap();
        let mut rock = scene.colliders().iter().find(|collider| collider.node.is_some()).unwrap();
        rock.matrix = Default::default();
        Self::new(objects.collect(), mesh_of(&rock.triangles().collect::<Vec<_>>()))
    }

    /// All of a still world's triangles as one mesh, which is parry3d's fastest form.
    pub fn of_meshes(world: &World) -> Self {
        Self::new(Vec::new(), mesh_of(&fields::triangles(world)))
    }

    fn new(objects: Vec<(Pose, Shape)>, mesh: TriMesh) -> Self {
        let (tree, workspace, changed) = Default::default();
        let mut parry = Self { tree, workspace, objects, mesh, changed };
        let boxes: Vec<Aabb> = (0..parry.objects.len()).map(|index| parry.aabb(index)).collect();
        parry.tree = Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes);
        parry
    }

    fn aabb(&self, index: usize) -> Aabb {
        match &self.objects[index] {
            (pose, Shape::Box(cuboid)) => cuboid.aabb(pose),
            (pose, Shape::Mesh(scale)) => self.mesh.local_aabb().scaled(Vector::splat(*scale)).transform_by(pose),
        }
    }

    pub fn update(&mut self, moves: &[(u32, Vec3, Quat)], refit: Refit) {
        self.changed.swap(0, 1);
        self.changed[1].clear();
        for &(index, position, rotation) in moves {
            self.objects[index as usize].0 = pose(position, rotation);
            self.tree.insert_or_update_partially(self.aabb(index as usize), index, 0.0);
            self.changed[1].push(index);
        }
        match refit {
            Refit::Reordering => self.tree.refit(&mut self.workspace),
            Refit::InPlace => self.tree.refit_without_opt(),
            Refit::Partial => self.tree.refit_partial(&self.changed[0], &self.changed[1]),
        }
    }

    pub fn cast_all(&self, rays: &[metes::spatial::Ray<DVec3>], is_parallel: bool, distances: &mut Vec<Option<f32>>) {
        let cast = |ray: &metes::spatial::Ray<DVec3>| {
            let hit = self.cast(&Ray::new(vector(ray.origin.as_vec3()), vector(ray.direction)), ray.max_distance);
            std::hint::black_box(hit).map(|hit| hit.time_of_impact)
        };
        distances.clear();
        match is_parallel {
            true => rays.par_iter().with_min_len(128).map(cast).collect_into_vec(distances),
            false => distances.extend(rays.iter().map(cast)),
        }
    }

    fn cast(&self, ray: &Ray, reach: f32) -> Option<RayIntersection> {
        let fronts = RayCullingMode::IgnoreBackfaces;
        if self.objects.is_empty() {
            return self.mesh.cast_local_ray_with_culling(ray, reach, fronts);
        }
        let test = |index: u32, reach: f32| match &self.objects[index as usize] {
            (pose, Shape::Box(cuboid)) => {
                cuboid.cast_ray_and_get_normal(pose, ray, reach, true).filter(|hit| hit.time_of_impact > 0.0)
            }
            (pose, Shape::Mesh(scale)) => {
                let local = ray.inverse_transform_by(pose);
                let local = Ray::new(local.origin / *scale, local.dir / *scale);
                self.mesh.cast_local_ray_with_culling(&local, reach, fronts).map(|hit| hit.transform_by(pose))
            }
        };
        self.tree.find_best(reach, |node, reach| node.cast_ray(ray, reach), test).map(|(_, hit)| hit)
    }
}
