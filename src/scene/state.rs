//! What a client should do with an entity, given what the scene asked for and the verdict.

use super::facet::Traits;
use super::{EntityRef, Verdict};

/// What becomes of an entity that is outside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effect {
    /// Its meshes, colliders, pointer targets, sound and light are off.
    #[default]
    Production,
    /// It stays as it is, under a red wireframe.
    Preview,
}

/// What is on for an entity. Nothing is while its verdict is pending.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EffectiveState {
    /// It has a mesh, a loaded model, text, an NFT, an avatar or particles, and is not hidden.
    pub drawn: bool,
    /// It has a collider on some layer other than the pointer's.
    pub collides: bool,
    /// It has pointer events, and a collider on the pointer's layer.
    pub clickable: bool,
    /// It has a sound, or a spatial stream or video, that is playing.
    pub audible: bool,
    /// It has a light that is on.
    pub lit: bool,
    /// It is outside, in a preview. [`EntityRef::parts`] says which parts are at fault.
    pub wireframe: bool,
}

impl EntityRef<'_> {
    /// What is on for the entity. The scene's own wishes are kept apart, so coming back inside restores just those.
    pub fn state(self) -> EffectiveState {
        let wireframe = match (self.verdict(), self.scene.effect) {
            (Verdict::Pending, _) | (Verdict::Outside, Effect::Production) => return EffectiveState::default(),
            (verdict, _) => verdict == Verdict::Outside,
        };
        let model = self.scene.bodies.loaded_model(self.entity.number());
        let (meshes, colliders) = model.map_or((false, false), |model| (model.has_visible_parts, model.has_colliders));
        let has = |traits| self.traits().intersects(traits);
        let on_layer = |primitive, model_meshes, model_colliders| {
            has(primitive) || meshes && has(model_meshes) || colliders && has(model_colliders)
        };
        EffectiveState {
            drawn: (meshes || has(Traits::MESH | Traits::FIGURES)) && !self.is_hidden(),
            collides: on_layer(Traits::COLLIDER_BLOCKS, Traits::MODEL_MESHES_BLOCK, Traits::MODEL_COLLIDERS_BLOCK),
            clickable: has(Traits::POINTER_EVENTS)
                && on_layer(
                    Traits::COLLIDER_TAKES_POINTER,
                    Traits::MODEL_MESHES_TAKE_POINTER,
                    Traits::MODEL_COLLIDERS_TAKE_POINTER,
                ),
            audible: has(Traits::SOUND_PLAYING | Traits::STREAM_PLAYING | Traits::VIDEO_PLAYING),
            lit: has(Traits::LIGHT_ON),
            wireframe,
        }
    }
}
