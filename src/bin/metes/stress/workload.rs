//! The standard stress world. The tests and the benchmarks use this file too.

use std::error::Error;

use fastrand::Rng;
use metes::glam::{Quat, Vec3, Vec4};
use metes::{ComponentId, Entity, Manifest, MemoryFiles, Message, Parcel, Primitive, Scene, SceneId, Transform, World};

pub const MAX_ENTITIES_IN_SCENE: usize = 65_024;
const SIDE: i32 = 8;
const SCENES_IN_ROW: usize = 1000;
const TREE_DEPTH: u8 = 4;
const NUDGE: f32 = 0.05;

/// 8 by 8 parcels, less a 3 by 3 corner and one hole.
pub fn land(base: Parcel) -> Vec<Parcel> {
    let square = (0..SIDE).flat_map(|x| (0..SIDE).map(move |z| (x, z)));
    let owned = square.filter(|&(x, z)| (x < 5 || z < 5) && (x, z) != (2, 2));
    owned.map(|(x, z)| Parcel::new(base.x + x, base.z + z)).collect()
}

pub struct Workload {
    entities: usize,
    scenes: usize,
    /// Sorted.
    ids: Vec<SceneId>,
}

impl Workload {
    /// Adds the scenes to an empty world, through CRDT bytes as a client would.
    pub fn build(world: &mut World, entities: usize, scenes: usize) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let (mut workload, mut batch) = (Self { entities, scenes, ids: Vec::new() }, Vec::new());
        for index in 0..scenes {
            let base = Parcel::new((index % SCENES_IN_ROW) as i32 * SIDE, (index / SCENES_IN_ROW) as i32 * SIDE);
            let id = world.add_scene(&Manifest::new(land(base), base), MemoryFiles::default())?;
            batch.clear();
            write_entities(&mut Rng::with_seed(index as u64), workload.entities_in(index), &mut batch);
            world.scene_mut(id)?.apply(&batch)?;
            workload.ids.push(id);
        }
        Ok(workload)
    }

    /// Moves a fresh random `fraction` of the entities along X, one way in even frames and back in odd ones.
    pub fn nudge(&self, world: &mut World, fraction: f64, frame: u32) {
        if fraction == 0.0 {
            return;
        }
        let step = if frame.is_multiple_of(2) { NUDGE } else { -NUDGE };
        world.for_each_scene_mut(|id, scene| {
            let Ok(index) = self.ids.binary_search(&id) else { return };
            let mut rng = Rng::with_seed((u64::from(frame) + 1) << 32 | index as u64);
            // The gaps between chosen entities are geometric, so choosing few costs little.
            let scale = 1.0 / (-fraction).ln_1p();
            let mut gap = || if fraction == 1.0 { 0 } else { ((-rng.f64()).ln_1p() * scale) as u32 as usize };
            let mut next = gap();
            while next < self.entities_in(index) {
                nudge_one(scene, entity(next), step);
                next += 1 + gap();
            }
        });
    }

    fn entities_in(&self, scene: usize) -> usize {
        self.entities / self.scenes + usize::from(scene < self.entities % self.scenes)
    }
}

fn entity(index: usize) -> Entity {
    Entity::new(Entity::FIRST_NUMBER + index as u16, 0)
}

fn nudge_one(scene: &mut Scene, entity: Entity, step: f32) {
    let mut transform =
        scene.entity(entity).and_then(|entity| entity.transform()).expect("every entity has a Transform");
    transform.position.x += step;
    scene.set_transform(entity, &transform).expect("no entity is deleted");
}

/// Every tenth entity is a root. Each of the others hangs from any earlier one that is not yet at the full depth.
fn write_entities(rng: &mut Rng, count: usize, batch: &mut Vec<u8>) {
    let cube = Primitive::Box.to_mesh_renderer();
    let mut parents: Vec<(Entity, u8)> = Vec::new();
    for index in 0..count {
        let (parent, depth) = if index % 10 == 0 { (Entity::ROOT, 0) } else { parents[rng.usize(..parents.len())] };
        if depth + 1 < TREE_DEPTH {
            parents.push((entity(index), depth + 1));
        }
        let mut between = |low: Vec3, high: Vec3| low + (high - low) * Vec3::new(rng.f32(), rng.f32(), rng.f32());
        let position = match depth {
            0 => between(Vec3::ZERO, Vec3::new(128.0, 40.0, 128.0)),
            _ => between(Vec3::splat(-8.0), Vec3::splat(8.0)),
        };
        let scale = between(Vec3::splat(0.5), Vec3::splat(2.0));
        let rotation = Quat::from_vec4(Vec4::from_array([(); 4].map(|()| rng.f32() - 0.5)).normalize_or(Vec4::W));
        let transform = Transform { position, rotation, scale, parent }.to_bytes();
        for (component, data) in [(ComponentId::TRANSFORM, &transform[..]), (ComponentId::MESH_RENDERER, &cube)] {
            Message::Put { entity: entity(index), component, timestamp: 1, data }.write(batch);
        }
    }
}
