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
    all: Vec<(Entity, Transform)>,
    /// The current frame's writes. It is unused when every entity moves.
    chosen: Vec<(Entity, Transform)>,
}

impl Moves {
    /// Each frame will move a fresh random `fraction` of the districts' entities.
    pub fn new(districts: &[District], fraction: f64) -> Self {
        let scene = |transforms: Vec<Transform>| {
            let all = transforms.into_iter().enumerate().map(|(index, transform)| (entity(index, 0), transform));
            SceneMoves { all: all.collect(), chosen: Vec::new() }
        };
        Self { scenes: plans(districts).map(|plan| scene(plan.transforms)).collect(), fraction }
    }

    /// Updates the copy from the Transform puts in a batch that a scene is sent.
    pub fn observe(&mut self, scene: usize, batch: &[u8]) {
        for message in Messages::new(batch).flatten() {
            if let Message::Put { entity, component: ComponentId::TRANSFORM, data, .. } = message
                && let (Some(index), Ok(data)) = (index_of(entity), data.try_into())
            {
                self.scenes[scene].all[index] = (entity, Transform::from_bytes(data));
            }
        }
    }

    /// Prepares a frame's writes. They move entities along X, one way in even frames and back in odd ones.
    pub fn choose(&mut self, frame: u32) {
        for (number, scene) in self.scenes.iter_mut().enumerate() {
            scene.chosen.clear();
            for index in chosen(number, scene.all.len(), self.fraction, frame) {
                scene.all[index].1.position.x += nudge_in(frame);
                if self.fraction < 1.0 {
                    scene.chosen.push(scene.all[index]);
                }
            }
        }
    }

    /// The current frame's writes for a scene, in the order of entity numbers.
    pub fn writes(&self, scene: usize) -> &[(Entity, Transform)] {
        if self.moves_all() { &self.scenes[scene].all } else { &self.scenes[scene].chosen }
    }

    /// Whether every entity moves in every frame.
    pub fn moves_all(&self) -> bool {
        self.fraction == 1.0
    }

    /// Whether no entity ever moves.
    pub fn moves_none(&self) -> bool {
        self.fraction == 0.0
    }

    /// The memory that the copy and the writes take.
    pub fn bytes(&self) -> usize {
        self.scenes.iter().map(|scene| size_of_val(&*scene.all) + size_of_val(&*scene.chosen)).sum()
    }
}

/// The indices of the entities that a frame moves, among a scene's `count`.
pub(super) fn chosen(scene: usize, count: usize, fraction: f64, frame: u32) -> impl Iterator<Item = usize> {
    let mut rng = Rng::with_seed((u64::from(frame) + 1) << 32 | scene as u64);
    // The gaps between chosen entities are geometric, so choosing few costs little.
    let scale = 1.0 / (-fraction).ln_1p();
    let mut gap = move || if fraction == 1.0 { 0 } else { ((-rng.f64()).ln_1p() * scale) as u32 as usize };
    let first = (fraction > 0.0).then(&mut gap);
    std::iter::successors(first, move |last| Some(last + 1 + gap())).take_while(move |&next| next < count)
}

/// How far along X a frame moves its entities.
pub(super) fn nudge_in(frame: u32) -> f32 {
    if frame.is_multiple_of(2) { NUDGE } else { -NUDGE }
}
