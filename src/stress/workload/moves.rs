//! Chooses the entities that each frame moves, from a copy of their transforms that the client keeps.

use fastrand::Rng;

use super::{District, entity, index_of, plans};
use crate::{ComponentId, Entity, Message, Messages, Transform};

const NUDGE: f32 = 0.05;

/// Prepares each frame's Transform writes without reading the engine, so that choosing them does not warm its caches.
pub struct Moves {
    scenes: Vec<SceneMoves>,
    fraction: f64,
}

struct SceneMoves {
    /// Every entity's current id and Transform.
    all: Writes,
    /// The current frame's writes. It is unused when every entity moves.
    chosen: Writes,
}

/// Entities and their Transforms, in the order of their numbers. The two lists are of one length.
#[derive(Default)]
pub struct Writes {
    /// The entities.
    pub entities: Vec<Entity>,
    /// Each entity's Transform.
    pub transforms: Vec<Transform>,
}

impl Writes {
    /// Each entity with its Transform.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &Transform)> {
        self.entities.iter().copied().zip(&self.transforms)
    }

    fn bytes(&self) -> usize {
        size_of_val(&*self.entities) + size_of_val(&*self.transforms)
    }
}

impl Moves {
    /// Each frame will move a fresh random `fraction` of the districts' entities.
    pub fn new(districts: &[District], fraction: f64) -> Self {
        let scene = |transforms: Vec<Transform>| {
            let entities = (0..transforms.len()).map(|index| entity(index, 0)).collect();
            SceneMoves { all: Writes { entities, transforms }, chosen: Writes::default() }
        };
        Self { scenes: plans(districts).map(|plan| scene(plan.transforms)).collect(), fraction }
    }

    /// Updates the copy from the Transform puts in a batch that a scene is sent.
    pub fn observe(&mut self, scene: usize, batch: &[u8]) {
        for message in Messages::new(batch).flatten() {
            if let Message::Put { entity, component: ComponentId::TRANSFORM, data, .. } = message
                && let (Some(index), Ok(data)) = (index_of(entity), data.try_into())
            {
                let all = &mut self.scenes[scene].all;
                (all.entities[index], all.transforms[index]) = (entity, Transform::from_bytes(data));
            }
        }
    }

    /// Prepares a frame's writes. They move entities along X, one way in even frames and back in odd ones.
    pub fn choose(&mut self, frame: u32) {
        for (number, scene) in self.scenes.iter_mut().enumerate() {
            scene.chosen.entities.clear();
            scene.chosen.transforms.clear();
            for index in chosen(number, scene.all.entities.len(), self.fraction, frame) {
                scene.all.transforms[index].position.x += nudge_in(frame);
                if self.fraction < 1.0 {
                    scene.chosen.entities.push(scene.all.entities[index]);
                    scene.chosen.transforms.push(scene.all.transforms[index]);
                }
            }
        }
    }

    /// The current frame's writes for a scene.
    #[inline]
    pub fn writes(&self, scene: usize) -> &Writes {
        if self.moves_all() { &self.scenes[scene].all } else { &self.scenes[scene].chosen }
    }

    /// Whether every entity moves in every frame.
    #[inline]
    pub fn moves_all(&self) -> bool {
        self.fraction == 1.0
    }

    /// Whether no entity ever moves.
    pub fn moves_none(&self) -> bool {
        self.fraction == 0.0
    }

    /// The memory that the copy and the writes take.
    pub fn bytes(&self) -> usize {
        self.scenes.iter().map(|scene| scene.all.bytes() + scene.chosen.bytes()).sum()
    }
}

/// The indices of the entities that a frame moves, among a scene's `count`.
pub(super) fn chosen(scene: usize, count: usize, fraction: f64, frame: u32) -> impl Iterator<Item = usize> {
    let mut rng = Rng::with_seed((u64::from(frame) + 1) << 32 | scene as u64);
    // The gaps between chosen entities are geometric, so choosing few costs little.
    let scale = 1.0 / libm::log1p(-fraction);
    let mut gap = move || if fraction == 1.0 { 0 } else { (libm::log1p(-rng.f64()) * scale) as u32 as usize };
    let first = (fraction > 0.0).then(&mut gap);
    std::iter::successors(first, move |last| Some(last + 1 + gap())).take_while(move |&next| next < count)
}

/// How far along X a frame moves its entities.
pub(super) fn nudge_in(frame: u32) -> f32 {
    if frame.is_multiple_of(2) { NUDGE } else { -NUDGE }
}
