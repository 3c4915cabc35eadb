//! The stress worlds.

mod churn;
pub mod components;
mod layout;
mod models;
mod moves;

use std::error::Error;

pub use self::churn::Churn;
pub use self::layout::{Layout, Plan};
pub use self::moves::{Moves, Writes};
use crate::{ComponentId, Entity, Manifest, Message, Parcel, Scene, SceneId, Transform, World};

/// How many entity numbers a scene can use.
pub const MAX_ENTITIES_IN_SCENE: usize = 65_024;
const SCENES_IN_ROW: usize = 1000;

/// Why a world could not be generated.
pub type Failure = Box<dyn Error + Send + Sync>;

/// Scenes of one layout, with the entities spread evenly over them.
#[derive(Clone, Copy)]
pub struct District {
    /// The layout of each scene.
    pub layout: Layout,
    /// The total number of entities.
    pub entities: usize,
    /// The number of scenes.
    pub scenes: usize,
}

impl District {
    /// A district with `scenes` scenes, or more if the entities would not fit.
    pub fn new(layout: Layout, entities: usize, scenes: usize) -> Self {
        Self { layout, entities, scenes: scenes.max(entities.div_ceil(MAX_ENTITIES_IN_SCENE)) }
    }

    /// Large, medium and small mixed scenes. As in public scenes, 13% of the scenes have 70% of the entities.
    pub fn mixed(entities: usize, scenes: usize) -> [Self; 3] {
        let part = |entity_percent: usize, scene_percent: usize| {
            let scenes = scenes * scene_percent / 100;
            Self::new(Layout::Mixed, if scenes == 0 { 0 } else { entities / 100 * entity_percent }, scenes)
        };
        let (medium, small) = (part(17, 17), part(13, 70));
        let scenes_left = scenes.saturating_sub(medium.scenes + small.scenes);
        [Self::new(Layout::Mixed, entities - medium.entities - small.entities, scenes_left), medium, small]
    }
}

/// Each scene of the districts. The same districts always give the same scenes.
pub fn plans(districts: &[District]) -> impl Iterator<Item = Plan> {
    let scenes = districts.iter().flat_map(|&District { layout, entities, scenes }| {
        (0..scenes).map(move |scene| (layout, entities / scenes + usize::from(scene < entities % scenes)))
    });
    (0..).zip(scenes).map(|(seed, (layout, count))| layout.plan(seed, count))
}

/// The generated scenes of a world.
pub struct Workload {
    /// Sorted, and in the order of the plans.
    ids: Vec<SceneId>,
    counts: Vec<usize>,
    /// The last CRDT timestamp that each scene was sent.
    timestamps: Vec<u32>,
    /// Each entity's generation, by scene. It is empty until there is churn.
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
            let files = models::files(plan.layout.models())?;
            let id = world.add_scene(&Manifest::new(parcels, Parcel::new(x, z)), files)?;
            batch.clear();
            plan.write(1, &mut batch);
            world.scene_mut(id)?.apply(&batch)?;
            ids.push(id);
            counts.push(plan.transforms.len());
        }
        Ok(Self { timestamps: vec![1; ids.len()], ids, counts, generations: Vec::new() })
    }

    /// Each scene's id and number of entities, in the order of the plans.
    pub fn scenes(&self) -> impl Iterator<Item = (SceneId, usize)> {
        self.ids.iter().copied().zip(self.counts.iter().copied())
    }

    /// Makes the moves that [`Moves::choose`] would, by changing one entity at a time in place.
    pub fn nudge(&self, world: &mut World, fraction: f64, frame: u32) {
        if fraction == 0.0 {
            return;
        }
        self.for_each_scene(world, |index, scene| {
            let generations = self.generations.get(index);
            for chosen in moves::chosen(index, self.counts[index], fraction, frame) {
                let entity = entity(chosen, generations.map_or(0, |generations| generations[chosen]));
                let moved = scene.change_transform(entity, |transform| transform.position.x += moves::nudge_in(frame));
                moved.expect("its generation is the latest");
            }
        });
    }

    /// Writes the chosen transforms directly.
    pub fn write(&self, world: &mut World, moves: &Moves) {
        if moves.moves_none() {
            return;
        }
        self.for_each_scene(world, |index, scene| {
            let Writes { entities, transforms } = moves.writes(index);
            scene.set_transforms(entities, transforms).expect("their generations are the latest");
        });
    }

    /// Replaces `batches` with the chosen transforms as CRDT bytes, one batch for each scene.
    pub fn encode(&mut self, moves: &Moves, batches: &mut Vec<Vec<u8>>) {
        batches.resize(self.ids.len(), Vec::new());
        for (index, (batch, timestamp)) in batches.iter_mut().zip(&mut self.timestamps).enumerate() {
            batch.clear();
            *timestamp = timestamp.saturating_add(1);
            for (entity, transform) in moves.writes(index).iter() {
                write_transform(entity, transform, *timestamp, batch);
            }
        }
    }

    /// Applies one batch of CRDT bytes to each scene, in parallel.
    pub fn apply(&self, world: &mut World, batches: &[Vec<u8>]) {
        self.for_each_scene(world, |index, scene| scene.apply(&batches[index]).expect("the messages are well formed"));
    }

    fn for_each_scene(&self, world: &mut World, change: impl Fn(usize, &mut Scene) + Sync) {
        world.for_each_scene_mut(|id, scene| {
            if let Ok(index) = self.ids.binary_search(&id) {
                change(index, scene);
            }
        });
    }
}

impl Plan {
    /// Appends the CRDT messages that create every entity.
    pub fn write(&self, timestamp: u32, batch: &mut Vec<u8>) {
        (0..self.transforms.len()).for_each(|index| self.write_entity(index, 0, timestamp, batch));
    }

    fn write_entity(&self, index: usize, generation: u16, timestamp: u32, batch: &mut Vec<u8>) {
        let (entity, transform) = (entity(index, generation), &self.transforms[index]);
        write_transform(entity, transform, timestamp, batch);
        self.layout.components(self.seed, index, transform, |component, data| {
            Message::Put { entity, component, timestamp, data }.write(batch);
        });
    }
}

fn write_transform(entity: Entity, transform: &Transform, timestamp: u32, batch: &mut Vec<u8>) {
    Message::Put { entity, component: ComponentId::TRANSFORM, timestamp, data: &transform.to_bytes() }.write(batch);
}

/// The id of a scene's entity at `index`.
pub fn entity(index: usize, generation: u16) -> Entity {
    Entity::new(Entity::FIRST_NUMBER + index as u16, generation)
}

/// The inverse of [`entity`], or `None` for the root and the host's other entities.
#[inline]
pub fn index_of(entity: Entity) -> Option<usize> {
    entity.number().checked_sub(Entity::FIRST_NUMBER).map(usize::from)
}
