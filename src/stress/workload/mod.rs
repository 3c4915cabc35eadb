//! The stress worlds.

mod churn;
mod fence;
mod layout;

use std::error::Error;

use fastrand::Rng;

use crate::{ComponentId, Entity, Manifest, MemoryFiles, Message, Parcel, Primitive, SceneId, Transform, World};

pub use self::churn::Churn;
pub use self::layout::{Layout, Plan};

/// How many entity numbers a scene can use.
pub const MAX_ENTITIES_IN_SCENE: usize = 65_024;
const SCENES_IN_ROW: usize = 1000;
const NUDGE: f32 = 0.05;

/// Why a world could not be generated.
pub type Failure = Box<dyn Error + Send + Sync>;

/// Scenes of one layout, with the entities spread evenly over them.
#[derive(Clone, Copy)]
pub struct District {
    /// The layout of each scene.
    pub layout: Layout,
    /// The number of entities in all.
    pub entities: usize,
    /// The number of scenes.
    pub scenes: usize,
}

/// Each scene of the districts. The same districts always give the same scenes.
pub fn plans(districts: &[District]) -> impl Iterator<Item = Plan> {
    let scenes = districts.iter().flat_map(|&District { layout, entities, scenes }| {
        (0..scenes).map(move |scene| (layout, entities / scenes + usize::from(scene < entities % scenes)))
    });
    (0..).zip(scenes).map(|(seed, (layout, count))| layout.plan(&mut Rng::with_seed(seed), count))
}

/// The generated scenes of a world.
pub struct Workload {
    /// Sorted.
    ids: Vec<SceneId>,
    counts: Vec<usize>,
    /// For each scene and entity, once there is churn.
    generations: Vec<Vec<u16>>,
}

impl Workload {
    /// Adds the standard world's scenes to an empty world.
    pub fn build(world: &mut World, entities: usize, scenes: usize) -> Result<Self, Failure> {
        Self::of(world, &[District { layout: Layout::Standard, entities, scenes }])
    }

    /// Adds the scenes to an empty world, through CRDT bytes as a client would.
    pub fn of(world: &mut World, districts: &[District]) -> Result<Self, Failure> {
        let (mut ids, mut counts, mut batch) = (Vec::new(), Vec::new(), Vec::new());
        for (index, plan) in plans(districts).enumerate() {
            let [x, z] = [index % SCENES_IN_ROW, index / SCENES_IN_ROW].map(|place| place as i32 * layout::SIDE);
            let parcels: Vec<_> = plan.parcels.iter().map(|parcel| Parcel::new(x + parcel.x, z + parcel.z)).collect();
            let files = if plan.has_fences { fence::files()? } else { MemoryFiles::default() };
            let id = world.add_scene(&Manifest::new(parcels, Parcel::new(x, z)), files)?;
            let body = Body::of(&plan);
            batch.clear();
            for (index, transform) in plan.transforms.iter().enumerate() {
                body.spawn(entity(index, 0), transform, &mut batch);
            }
            world.scene_mut(id)?.apply(&batch)?;
            ids.push(id);
            counts.push(plan.transforms.len());
        }
        Ok(Self { ids, counts, generations: Vec::new() })
    }

    /// Moves a fresh random `fraction` of the entities along X, one way in even frames and back in odd ones.
    pub fn nudge(&self, world: &mut World, fraction: f64, frame: u32) {
        if fraction == 0.0 {
            return;
        }
        world.for_each_scene_mut(|id, scene| {
            let Ok(index) = self.ids.binary_search(&id) else { return };
            let generations = self.generations.get(index);
            for chosen in chosen(index, self.counts[index], fraction, frame) {
                let entity = entity(chosen, generations.map_or(0, |generations| generations[chosen]));
                let moved = scene.change_transform(entity, |transform| transform.position.x += nudge_in(frame));
                moved.expect("its generation is the latest");
            }
        });
    }
}

/// Which of a scene's `count` entities a frame moves.
pub fn chosen(scene: usize, count: usize, fraction: f64, frame: u32) -> impl Iterator<Item = usize> {
    let mut rng = Rng::with_seed((u64::from(frame) + 1) << 32 | scene as u64);
    // The gaps between chosen entities are geometric, so choosing few costs little.
    let scale = 1.0 / (-fraction).ln_1p();
    let mut gap = move || if fraction == 1.0 { 0 } else { ((-rng.f64()).ln_1p() * scale) as u32 as usize };
    let first = (fraction > 0.0).then(&mut gap);
    std::iter::successors(first, move |last| Some(last + 1 + gap())).take_while(move |&next| next < count)
}

/// How far along X a frame moves them.
pub fn nudge_in(frame: u32) -> f32 {
    if frame.is_multiple_of(2) { NUDGE } else { -NUDGE }
}

/// The id of a scene's entity at `index`.
pub fn entity(index: usize, generation: u16) -> Entity {
    Entity::new(Entity::FIRST_NUMBER + index as u16, generation)
}

/// The inverse of [`entity`], or `None` for the root.
pub fn index_of(entity: Entity) -> Option<usize> {
    entity.number().checked_sub(Entity::FIRST_NUMBER).map(usize::from)
}

/// The component that gives each of a scene's entities its box.
struct Body(ComponentId, Vec<u8>);

impl Body {
    fn of(plan: &Plan) -> Self {
        match plan.has_fences {
            true => Self(ComponentId::GLTF_CONTAINER, fence::container()),
            false => Self(ComponentId::MESH_RENDERER, Primitive::Box.to_mesh_renderer()),
        }
    }

    fn spawn(&self, entity: Entity, transform: &Transform, batch: &mut Vec<u8>) {
        for (component, data) in [(ComponentId::TRANSFORM, &transform.to_bytes()[..]), (self.0, &self.1)] {
            Message::Put { entity, component, timestamp: 1, data }.write(batch);
        }
    }
}
