//! What a client should do with an entity, given what the scene asked for and the verdict.

use super::systems::flags::ComponentFlags as Flags;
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
    /// It has a collider on the pointer's layer, which stops the pointer's ray even without pointer events.
    pub stops_pointer: bool,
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
    /// What is on for the entity. An entity that comes back inside gets just what the scene asked for.
    pub fn state(self) -> EffectiveState {
        self.state_with(self.scene.effect)
    }

    /// Whether it gets what the scene asked for.
    pub(super) fn is_on(self, effect: Effect) -> bool {
        let is_off = matches!((self.verdict(), effect), (Verdict::Pending, _) | (Verdict::Outside, Effect::Production));
        !is_off && !self.lacks_avatar()
    }

    /// What would be on for the entity if its world had this effect.
    pub(crate) fn state_with(self, effect: Effect) -> EffectiveState {
        if !self.is_on(effect) {
            return EffectiveState::default();
        }
        let wireframe = self.verdict() == Verdict::Outside;
        let model = self.model();
        let (meshes, colliders) = model.map_or((false, false), |model| (model.has_visible_parts, model.has_colliders));
        let figures = Flags::TEXT | Flags::NFT | Flags::AVATAR;
        let primitives = Flags::MESH | Flags::COLLIDER_BLOCKS | Flags::COLLIDER_TAKES_POINTER | figures;
        let flags = if self.lacks_transform() { self.flags() - primitives } else { self.flags() };
        let has = |wanted| flags.intersects(wanted);
        let on_layer = |primitive, model_meshes, model_colliders| {
            has(primitive) || meshes && has(model_meshes) || colliders && has(model_colliders)
        };
        let stops_pointer = on_layer(
            Flags::COLLIDER_TAKES_POINTER,
            Flags::MODEL_MESHES_TAKE_POINTER,
            Flags::MODEL_COLLIDERS_TAKE_POINTER,
        );
        EffectiveState {
            drawn: (meshes || has(Flags::MESH | Flags::FIGURES)) && !self.is_hidden(),
            collides: on_layer(Flags::COLLIDER_BLOCKS, Flags::MODEL_MESHES_BLOCK, Flags::MODEL_COLLIDERS_BLOCK),
            stops_pointer,
            clickable: stops_pointer && has(Flags::POINTER_EVENTS),
            audible: has(Flags::SOUND_PLAYING | Flags::STREAM_PLAYING | Flags::VIDEO_PLAYING),
            lit: has(Flags::LIGHT_ON),
            wireframe,
        }
    }
}
