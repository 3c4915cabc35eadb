//! Reading what clips do to a scene's models.

use super::systems::animator::{Animators, ClipState};
use super::{EntityRef, Scene};
use crate::animation::{Layer, ModelPose, PoseBuffer, PoseKind};
use crate::jobs::Jobs;
use crate::protocol::Entity;

impl<'a> EntityRef<'a> {
    /// Its model as its clips pose it now, once that has loaded. The pose is made on request, and kept until it changes.
    #[inline]
    pub fn pose(self) -> Option<ModelPose<'a>> {
        self.model().and_then(|_| self.scene.systems.models.pose(self.entity.number()))
    }

    /// The clips that make its pose. One that has ended or stopped stays among them until another plays.
    pub fn layers(self) -> impl Iterator<Item = Layer> + 'a {
        self.animators().into_iter().flat_map(move |animators| animators.layers(self.entity.number()))
    }

    /// The clips that play now with some weight, as indices into [`Model::clips`](crate::assets::Model::clips).
    pub fn playing_clips(self) -> impl Iterator<Item = u32> + 'a {
        self.clip_states().iter().filter(|state| state.is_playing && state.weight > 0.0).map(|state| state.clip)
    }

    /// The clips that have played at any time since it got its model.
    pub fn played_clips(self) -> impl Iterator<Item = u32> + 'a {
        self.clip_states().iter().filter(|state| state.was_played).map(|state| state.clip)
    }

    /// The names in its Animator that no clip of its model has. There are none until the model has loaded.
    pub fn unknown_clips(self) -> impl Iterator<Item = &'a str> {
        let animator = self.animators().and_then(|animators| animators.component(self.entity.number()));
        let names = animator.into_iter().flat_map(|animator| &animator.states).map(|state| &state.clip[..]);
        names.filter(move |name| self.model().is_some_and(|model| model.find_clip(name).is_none()))
    }

    pub(super) fn clip_states(self) -> &'a [ClipState] {
        self.animators().map_or(&[], |animators| animators.states(self.entity.number()))
    }

    pub(super) fn animators(self) -> Option<&'a Animators> {
        self.scene.systems.models.animators.as_deref()
    }
}

impl Scene {
    /// The entities whose poses changed in the last step, by number. The change feed does not list those changes.
    pub fn reposed(&self) -> impl Iterator<Item = Entity> {
        self.systems.models.reposed().into_iter().flat_map(|set| set.iter()).map(|number| self.state.current(number))
    }

    /// Poses the entities' models on the threads of `jobs`, and overwrites `out` with their matrices.
    ///
    /// An entity that has no loaded model gets none.
    pub fn read_poses(&self, jobs: &Jobs, entities: &[Entity], kind: PoseKind, out: &mut PoseBuffer) {
        let model = |index: usize| Some(&**self.entity(entities[index])?.model()?);
        out.fill((self.simd, jobs, kind), entities.len(), model, |index, layers| {
            if let Some(animators) = &self.systems.models.animators {
                animators.layers(entities[index].number()).for_each(|layer| layers.push(layer));
            }
        });
    }
}
