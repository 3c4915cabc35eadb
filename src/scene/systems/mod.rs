//! What the engine does with a scene's components.
//!
//! A system is a struct that owns its data. It hears of its components through [`Listener`], and runs over what
//! `Scene::step` lends it. To add a component, implement `Listener` for it and add a line to the table below.

mod ancestors;
pub(super) mod anchors;
pub(super) mod animator;
pub(super) mod attachments;
pub(super) mod billboards;
pub(super) mod bounds;
pub(super) mod colliders;
pub(super) mod constraints;
mod content;
pub(super) mod figures;
pub(super) mod flags;
mod inherited;
pub(super) mod models;
pub(super) mod pointer;
mod preloads;
pub(super) mod raycasts;
pub(super) mod shapes;
mod triggers;
pub(super) mod tweens;
pub(super) mod visibility;

use self::anchors::Anchors;
use self::attachments::Attachments;
use self::billboards::Billboards;
use self::bounds::Bounds;
use self::colliders::SceneColliders;
use self::constraints::Constraints;
use self::content::{
    AudioSource, AudioStream, AvatarId, Content, LightSource, ParticleSystem, UiTransform, VideoPlayer,
};
use self::figures::{NftShape, TextShape};
use self::flags::ComponentFlags;
use self::models::Models;
use self::pointer::{PointerEvents, SceneInput};
use self::preloads::Preloads;
use self::raycasts::Raycasts;
use self::shapes::Shapes;
use self::triggers::Triggers;
use self::tweens::Tweens;
use self::visibility::Visibilities;
use super::ChangeKinds;
use crate::assets::Loader;
use crate::protocol::components::{
    Animator, AssetLoad, AvatarAttach, Billboard, Component, GltfContainer, MalformedComponent, MeshCollider,
    MeshRenderer, Raycast, TriggerArea, Tween, TweenSequence, TweenState, Visibility,
};
use crate::protocol::{ComponentId, Entity, EntityMap};
use crate::simd::Arithmetic;

/// A system that hears of the component `C`.
pub(super) trait Listener<C> {
    /// The component has a new value. It is `None` when the component or its entity is deleted.
    fn set(&mut self, entity: Entity, value: Option<&C>, flags: &mut ComponentFlags);
}

/// Most scenes never use most systems, so those are made when their first component comes.
impl<C, S: Listener<C> + Default> Listener<C> for Option<Box<S>> {
    fn set(&mut self, entity: Entity, value: Option<&C>, flags: &mut ComponentFlags) {
        if value.is_some() || self.is_some() {
            self.get_or_insert_default().set(entity, value, flags);
        }
    }
}

#[repr(C)]
pub(super) struct Systems {
    pub bounds: Bounds,
    pub constraints: Option<Box<Constraints>>,
    /// Made by the first query, which only reads the scene.
    pub colliders: std::sync::OnceLock<Box<SceneColliders>>,
    pub raycasts: Option<Box<Raycasts>>,
    pub triggers: Option<Box<Triggers>>,
    pub tweens: Option<Box<Tweens>>,
    pub billboards: Option<Box<Billboards>>,
    pub attachments: Option<Box<Attachments>>,
    pub visibility: Option<Box<Visibilities>>,
    pub shapes: Shapes,
    pub models: Models,
    pub anchors: Anchors,
    pub input: Option<Box<SceneInput>>,
    pub preloads: Option<Box<Preloads>>,
    pub flags: EntityMap<ComponentFlags>,
    content: Content,
}

impl Systems {
    pub fn new(loader: Loader) -> Self {
        let (bounds, shapes, anchors, flags) = Default::default();
        let (constraints, tweens, billboards, attachments, visibility) = Default::default();
        let (models, content) = (Models::new(loader), Content);
        Self {
            bounds,
            constraints,
            tweens,
            billboards,
            attachments,
            visibility,
            shapes,
            models,
            anchors,
            flags,
            content,
            colliders: Default::default(),
            raycasts: None,
            triggers: None,
            input: None,
            preloads: None,
        }
    }

    /// Requests the systems that run in every frame, if the scene has them.
    #[inline(always)]
    pub fn prefetch_motion(&self, lanes: impl Arithmetic) {
        lanes.prefetch(self.constraints.as_deref().map_or(&[], std::slice::from_ref));
        lanes.prefetch(self.billboards.as_deref().map_or(&[], std::slice::from_ref));
        lanes.prefetch(self.tweens.as_deref().map_or(&[], std::slice::from_ref));
    }

    /// Requests what those systems point to.
    #[inline(always)]
    pub fn prefetch_motion_tables(&self, lanes: impl Arithmetic) {
        self.constraints.iter().for_each(|constraints| constraints.prefetch(lanes));
        self.tweens.iter().for_each(|tweens| tweens.prefetch(lanes));
    }

    /// Drops what is left once every entity has been deleted. Models that have loaded are kept.
    pub fn clear(&mut self) {
        // Every field is named, so that a new system cannot be left out.
        let Self {
            bounds,
            constraints,
            tweens,
            billboards,
            attachments,
            visibility,
            shapes,
            anchors,
            flags,
            colliders,
            raycasts,
            triggers,
            input,
            preloads,
            models,
            content: _,
        } = self;
        (*colliders, *raycasts, *triggers, *input) = Default::default();
        if let Some(preloads) = preloads.take() {
            preloads.release(&mut models.table);
        }
        (*bounds, *shapes, *anchors, *flags) = Default::default();
        (*constraints, *tweens, *billboards, *attachments, *visibility) = Default::default();
    }
}

macro_rules! listeners {
    ($($component:ident => $system:ident as $kind:ident,)*) => {
        /// The value of a component that a system listens to.
        pub(super) enum DecodedComponent {
            $($component($component),)*
        }

        impl DecodedComponent {
            /// `None` if no system listens to the component.
            pub fn read(id: ComponentId, data: &[u8]) -> Option<Result<Self, MalformedComponent>> {
                match id {
                    $($component::ID => Some($component::read(data).map(Self::$component)),)*
                    _ => None,
                }
            }
        }

        impl Systems {
            #[inline]
            pub fn listens_to(id: ComponentId) -> bool {
                matches!(id, $($component::ID)|*)
            }

            /// How the change feed lists a change to the component.
            #[inline]
            pub fn kind_of_change(id: ComponentId) -> ChangeKinds {
                match id {
                    $($component::ID => ChangeKinds::$kind,)*
                    ComponentId::MATERIAL => ChangeKinds::MATERIAL,
                    _ => ChangeKinds::COMPONENT,
                }
            }

            pub fn dispatch(&mut self, entity: Entity, id: ComponentId, value: Option<&DecodedComponent>) {
                match id {
                    $($component::ID => {
                        let value = if let Some(DecodedComponent::$component(value)) = value { Some(value) } else { None };
                        self.$system.set(entity, value, &mut self.flags[entity.number()]);
                    })*
                    _ => {}
                }
            }
        }
    };
}

// Each component, the system that listens to it, and its kind in the change feed.
listeners! {
    MeshRenderer => shapes as SHAPE,
    MeshCollider => shapes as SHAPE,
    GltfContainer => models as SHAPE,
    Animator => models as COMPONENT,
    Visibility => visibility as SHAPE,
    Tween => tweens as COMPONENT,
    TweenSequence => tweens as COMPONENT,
    TweenState => tweens as COMPONENT,
    Billboard => billboards as COMPONENT,
    AvatarAttach => attachments as COMPONENT,
    AvatarId => attachments as SHAPE,
    TextShape => shapes as SHAPE,
    NftShape => shapes as SHAPE,
    ParticleSystem => content as SHAPE,
    AudioSource => content as COMPONENT,
    AudioStream => content as COMPONENT,
    VideoPlayer => content as COMPONENT,
    LightSource => content as COMPONENT,
    PointerEvents => input as COMPONENT,
    Raycast => raycasts as COMPONENT,
    TriggerArea => triggers as COMPONENT,
    AssetLoad => preloads as COMPONENT,
    UiTransform => content as COMPONENT,
}
