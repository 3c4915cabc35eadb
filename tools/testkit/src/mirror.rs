//! A client's copy of the entities, which reads only those that a step lists.

use std::collections::{BTreeMap, BTreeSet};

use metes::glam::Vec2;
use metes::{ComponentId, EffectiveState, Entity, EntityRef, SceneId, Verdict, World};

#[derive(Default)]
pub struct Mirror(BTreeMap<(SceneId, Entity), Likeness>);

#[derive(Debug, PartialEq)]
struct Likeness {
    /// As bits, so that a NaN equals itself.
    matrix_and_box: Vec<u32>,
    verdict: Verdict,
    state: EffectiveState,
    name: Option<Vec<u8>>,
    texture: [Vec2; 2],
}

fn likeness(entity: EntityRef) -> Likeness {
    let (matrix, bounds) = (entity.world_matrix().to_cols_array(), entity.loose_bounds());
    let floats = matrix.into_iter().chain(bounds.min.to_array()).chain(bounds.max.to_array());
    Likeness {
        matrix_and_box: floats.map(|value| if value.is_nan() { u32::MAX } else { value.to_bits() }).collect(),
        verdict: entity.verdict(),
        state: entity.state(),
        name: entity.component(ComponentId::NAME).map(Vec::from),
        texture: entity.tweened_texture(Vec2::ZERO, Vec2::ONE),
    }
}

impl Mirror {
    /// Takes in the last step, and holds the outcome against a look at every entity.
    pub fn follow(&mut self, world: &World) {
        assert_eq!(BTreeSet::from_iter(world.changed_entities()).len(), world.changed_entities().count());
        for (id, entity) in world.changed_entities() {
            match world.scene(id).unwrap().entity(entity) {
                Some(found) => self.0.insert((id, entity), likeness(found)),
                None => self.0.remove(&(id, entity)),
            };
        }
        let all = world.scenes().flat_map(|(id, scene)| scene.entities().map(move |it| ((id, it.id()), likeness(it))));
        assert_eq!(self.0, all.collect());
    }
}
