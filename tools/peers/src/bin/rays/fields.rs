//! The workloads: a generated field of colliders, and the models of real scenes.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use metes::components::GltfContainer;
use metes::glam::{DVec3, Quat, Vec3};
use metes::spatial::{ColliderShape, Layers, Ray};
use metes::{ComponentId, Entity, Folder, Jobs, Manifest, MemoryFiles, Parcel, Primitive, SceneId, Transform, World};
use metes_testkit::glb::Glb;
use metes_testkit::{FRAME, settings};

pub const RAYS: usize = 10_000;
const SCENES: i32 = 4;
const PER_SCENE: usize = 25_000;
/// The side of each scene, in parcels and in metres.
const PARCELS: i32 = 12;
const SIDE: f32 = 16.0 * PARCELS as f32;
const HEIGHT: f32 = 20.0;

/// Four scenes in a square. Four in five colliders are boxes, and the others are instances of a rock of 72 triangles.
pub struct Field {
    pub world: World,
    pub items: Vec<Item>,
    rng: Rng,
}

pub struct Item {
    scene: SceneId,
    entity: Entity,
    pub origin: Vec3,
    pub transform: Transform,
    pub is_rock: bool,
}

pub struct Moves {
    pub by_scene: Vec<(SceneId, Vec<Entity>, Vec<Transform>)>,
    /// The item's index, and its position and rotation in the world.
    pub in_world: Vec<(u32, Vec3, Quat)>,
}

fn direction(rng: &mut Rng) -> Vec3 {
    let (y, angle) = (rng.f32() * 2.0 - 1.0, rng.f32() * TAU);
    (Vec3::new(angle.cos(), 0.0, angle.sin()) * (1.0 - y * y).sqrt()).with_y(y)
}

impl Field {
    pub fn new(jobs: Jobs) -> Self {
        let (mut world, mut items, mut rng) =
            (World::new(settings(|it| it.jobs = jobs)), Vec::new(), Rng::with_seed(16));
        let corner = |n: usize| {
            let (around, down) = ((n % 7 % 6) as f32 * TAU / 6.0, (n / 7) as f32 * PI / 6.0);
            Vec3::new(around.cos() * down.sin(), -down.cos(), around.sin() * down.sin()) * 0.5
        };
        let mut rock = Glb::of_sheet(&(0..49).map(corner).collect::<Vec<_>>());
        rock.json["nodes"][0]["name"] = "rock_collider".into();
        for index in 0..SCENES {
            let (base, mut files) = (Parcel::new(index % 2 * PARCELS, index / 2 * PARCELS), MemoryFiles::default());
            let parcels = (0..PARCELS * PARCELS).map(|n| Parcel::new(base.x + n % PARCELS, base.z + n / PARCELS));
            files.insert("rock.glb", rock.to_bytes()).unwrap();
            let id = world.add_scene(&Manifest::new(parcels, base), files).unwrap();
            let scene = world.scene_mut(id).unwrap();
            for _ in 0..PER_SCENE {
                let (entity, is_rock) = (scene.spawn().unwrap(), rng.u8(..5) == 0);
                let [position, size] = [(); 2].map(|()| Vec3::new(rng.f32(), rng.f32(), rng.f32()));
                let transform = Transform {
                    rotation: Quat::from_axis_angle(direction(&mut rng), rng.f32() * TAU),
                    // parry3d cannot stretch an instance.
                    scale: if is_rock { Vec3::splat(size.x) } else { size } * 1.7 + 0.3,
                    ..Transform::at(position * Vec3::new(SIDE - 4.0, HEIGHT, SIDE - 4.0) + 2.0)
                };
                scene.set_transform(entity, &transform).unwrap();
                if is_rock { scene.set_model(entity, "rock.glb") } else { scene.set_collider(entity, Primitive::Box) }
                    .unwrap();
                items.push(Item { scene: id, entity, origin: base.corner().as_vec3(), transform, is_rock });
            }
        }
        world.finish_loading();
        world.step(FRAME);
        assert_eq!(world.scenes().map(|(_, scene)| scene.colliders().iter().count()).sum::<usize>(), items.len());
        Self { world, items, rng }
    }

    /// From anywhere among the colliders, in any direction, for 100 m.
    pub fn rays(&self, seed: u64) -> Vec<Ray<DVec3>> {
        let mut rng = Rng::with_seed(seed);
        let mut ray = || {
            let origin = Vec3::new(rng.f32(), rng.f32(), rng.f32()) * Vec3::new(2.0 * SIDE, HEIGHT, 2.0 * SIDE);
            Ray::new(origin.as_dvec3(), direction(&mut rng), 100.0, Layers::PHYSICS)
        };
        (0..RAYS).map(|_| ray()).collect()
    }

    /// A different tenth of the colliders each time. Each goes 0.3 m and turns a little.
    pub fn moves(&mut self) -> Moves {
        let mut moves = Moves { by_scene: Vec::new(), in_world: Vec::new() };
        for (index, Item { scene, entity, origin, transform, .. }) in (0..).zip(&mut self.items) {
            if self.rng.u8(..10) > 0 {
                continue;
            }
            let position = transform.position + direction(&mut self.rng) * 0.3;
            transform.position = position.clamp(Vec3::splat(2.0), Vec3::splat(SIDE - 2.0));
            transform.rotation = (Quat::from_rotation_y(0.1) * transform.rotation).normalize();
            if moves.by_scene.last().is_none_or(|last| last.0 != *scene) {
                moves.by_scene.push((*scene, Vec::new(), Vec::new()));
            }
            let (_, entities, transforms) = moves.by_scene.last_mut().unwrap();
            entities.push(*entity);
            transforms.push(*transform);
            moves.in_world.push((index, *origin + transform.position, transform.rotation));
        }
        moves
    }
}

/// A scene's models with their visible meshes made solid, and rays from eye height on its land toward their triangles.
pub fn real_scene(path: &str) -> Option<(World, Vec<Ray<DVec3>>)> {
    let (mut world, mut rng) = (World::new(settings(|_| ())), Rng::with_seed(16));
    let files = Folder::new(path).unwrap_or_else(|error| panic!("{path}: {error}"));
    // The peers work in `f32`, so the scene is moved to the world's origin.
    let Manifest { parcels, base, .. } = Manifest::read(&files).unwrap();
    let parcels = parcels.iter().map(|parcel| Parcel::new(parcel.x - base.x, parcel.z - base.z));
    let id = world.add_scene(&Manifest::new(parcels, Parcel::new(0, 0)), files).unwrap();
    let scene = world.scene_mut(id).unwrap();
    scene.apply(&std::fs::read(std::path::Path::new(path).join("main.crdt")).ok()?).unwrap();
    for (entity, model) in scene.query::<GltfContainer>().filter(|(entity, _)| !entity.is_host()).collect::<Vec<_>>() {
        scene.set(entity, &GltfContainer { visible_meshes_collision_mask: Some(3), ..model }).unwrap();
    }
    for entity in scene.entities_with(ComponentId::MESH_COLLIDER).collect::<Vec<_>>() {
        scene.set_component(entity, ComponentId::MESH_COLLIDER, None).unwrap();
    }
    world.finish_loading();
    world.step(FRAME);
    let (mut triangles, parcels) = (triangles(&world), world.scene(id).unwrap().land()?.parcels());
    // Whether a ray hits a sliver depends on rounding, so the engines could not be held against each other.
    triangles.retain(|&[a, b, c]| (b - a).cross(c - a).length() > 1e-3 * (a.distance(b) + b.distance(c)));
    let mut ray = || {
        let origin =
            parcels[rng.usize(..parcels.len())].corner().as_vec3() + Vec3::new(rng.f32(), 0.1, rng.f32()) * 16.0;
        let target = triangles[rng.usize(..triangles.len())].into_iter().sum::<Vec3>() / 3.0;
        Ray::new(origin.as_dvec3(), (target - origin).normalize(), 100.0, Layers::ALL)
    };
    let rays = (!triangles.is_empty()).then(|| (0..RAYS / 4).map(|_| ray()).collect())?;
    Some((world, rays))
}

/// Every box and mesh as triangles, in the world's coordinates.
pub fn triangles(world: &World) -> Vec<[Vec3; 3]> {
    let mut triangles = Vec::new();
    for (_, scene) in world.scenes() {
        let start = triangles.len();
        for collider in scene.colliders().iter() {
            triangles.extend(collider.triangles());
            for face in (0..6).filter(|_| matches!(collider.shape, ColliderShape::Box)) {
                let [normal, u, v] = [0, 1, 2].map(|n| Vec3::AXES[(face + n) % 3] * if face < 3 { 0.5 } else { -0.5 });
                let [a, b, c, d] =
                    [u + v, u - v, -u - v, v - u].map(|it| collider.matrix.transform_point3(normal + it));
                triangles.extend([[a, b, c], [a, c, d]]);
            }
        }
        triangles[start..].as_flattened_mut().iter_mut().for_each(|corner| *corner += scene.origin().as_vec3());
    }
    triangles
}
