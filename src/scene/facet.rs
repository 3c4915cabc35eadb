//! What each component means for an entity's parts and state.

use bitflags::bitflags;
use glam::Vec3;
use prost::{DecodeError, Message};

use crate::protocol::{ComponentId, Primitive, pb};

const POINTER_LAYER: u32 = 1;
const DEFAULT_LAYERS: u32 = 3;
const PLANE_COLLIDER_DEPTH: f32 = 0.01;
pub(super) const HALF_CUBE: Vec3 = Vec3::splat(0.5);

bitflags! {
    /// What an entity's components ask for. Each flag is set by just one component.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Traits: u32 {
        const MESH = 1;
        const COLLIDER = 1 << 1;
        const COLLIDER_BLOCKS = 1 << 2;
        const COLLIDER_TAKES_POINTER = 1 << 3;
        const MODEL = 1 << 4;
        const MODEL_MESHES_BLOCK = 1 << 5;
        const MODEL_MESHES_TAKE_POINTER = 1 << 6;
        const MODEL_COLLIDERS_BLOCK = 1 << 7;
        const MODEL_COLLIDERS_TAKE_POINTER = 1 << 8;
        const TEXT = 1 << 9;
        const NFT = 1 << 10;
        const AVATAR = 1 << 11;
        const PARTICLES = 1 << 12;
        const SOUND = 1 << 13;
        const SOUND_PLAYING = 1 << 14;
        const LIGHT = 1 << 15;
        const LIGHT_ON = 1 << 16;
        const POINTER_EVENTS = 1 << 17;
        const VISIBILITY = 1 << 18;
        const HIDDEN = 1 << 19;
        const PROPAGATES = 1 << 20;
        const UI = 1 << 21;
        const STREAM = 1 << 22;
        const STREAM_PLAYING = 1 << 23;
        const VIDEO = 1 << 24;
        const VIDEO_PLAYING = 1 << 25;

        /// Drawn, but with no box that the scene states.
        const FIGURES = Self::TEXT.bits() | Self::NFT.bits() | Self::AVATAR.bits() | Self::PARTICLES.bits();
        /// Can be seen, hit or heard.
        const CONTENT = Self::MESH.bits()
            | Self::COLLIDER.bits()
            | Self::MODEL.bits()
            | Self::FIGURES.bits()
            | Self::SOUND.bits()
            | Self::STREAM.bits()
            | Self::VIDEO.bits()
            | Self::LIGHT.bits();
    }
}

impl Traits {
    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }

    /// `blocks` if any layer but the pointer's is set, and `takes_pointer` if that is.
    fn for_layers(layers: u32, blocks: Self, takes_pointer: Self) -> Self {
        blocks.when(layers & !POINTER_LAYER != 0) | takes_pointer.when(layers & POINTER_LAYER != 0)
    }
}

/// One component's say.
pub(super) struct Facet {
    /// The traits that this component decides.
    pub governs: Traits,
    pub traits: Traits,
    pub detail: Detail,
}

/// A change of parts, or of what moves them. Primitives are given by half their size.
pub(super) enum Detail {
    Unchanged,
    Mesh(Vec3),
    Collider(Vec3),
    Model(Option<String>),
    Attachment(Option<pb::PbAvatarAttach>),
    Tween(Option<pb::PbTween>),
    Billboard(Option<pb::PbBillboard>),
}

impl Facet {
    fn of_motion<M: Message + Default>(
        detail: fn(Option<M>) -> Detail,
        data: Option<&[u8]>,
    ) -> Result<Option<Self>, DecodeError> {
        Ok(Some(Self {
            governs: Traits::empty(),
            traits: Traits::empty(),
            detail: detail(data.map(M::decode).transpose()?),
        }))
    }

    /// What a component's `data` means, or its deletion. `None` if Metes has no use for the component.
    pub fn decode(component: ComponentId, data: Option<&[u8]>) -> Result<Option<Self>, DecodeError> {
        use Traits as T;
        let bytes = data.unwrap_or_default();
        let mut detail = Detail::Unchanged;
        // The trait that says the component is there, those that depend on its fields, and which of them hold.
        let (present, optional, holding) = match component {
            ComponentId::MESH_RENDERER => {
                detail = Detail::Mesh(half_size(pb::PbMeshRenderer::decode(bytes)?.mesh.into(), 0.0));
                (T::MESH, T::empty(), T::empty())
            }
            ComponentId::MESH_COLLIDER => {
                let collider = pb::PbMeshCollider::decode(bytes)?;
                detail = Detail::Collider(half_size(collider.mesh.into(), PLANE_COLLIDER_DEPTH));
                let (blocks, pointer) = (T::COLLIDER_BLOCKS, T::COLLIDER_TAKES_POINTER);
                let layers = collider.collision_mask.unwrap_or(DEFAULT_LAYERS);
                (T::COLLIDER, blocks | pointer, T::for_layers(layers, blocks, pointer))
            }
            ComponentId::GLTF_CONTAINER => {
                let model = pb::PbGltfContainer::decode(bytes)?;
                let meshes = |layers| T::for_layers(layers, T::MODEL_MESHES_BLOCK, T::MODEL_MESHES_TAKE_POINTER);
                let colliders =
                    |layers| T::for_layers(layers, T::MODEL_COLLIDERS_BLOCK, T::MODEL_COLLIDERS_TAKE_POINTER);
                let holding = meshes(model.visible_meshes_collision_mask.unwrap_or(0))
                    | colliders(model.invisible_meshes_collision_mask.unwrap_or(DEFAULT_LAYERS));
                // An empty `src` names no file, so it is an empty container and not a missing model.
                let src = Some(model.src).filter(|src| !src.is_empty());
                let holding = holding | T::MODEL.when(src.is_some());
                detail = Detail::Model(src);
                (T::empty(), T::MODEL | meshes(u32::MAX) | colliders(u32::MAX), holding)
            }
            ComponentId::VISIBILITY => {
                let visibility = pb::PbVisibilityComponent::decode(bytes)?;
                let hidden = T::HIDDEN.when(visibility.visible == Some(false));
                (
                    T::VISIBILITY,
                    T::HIDDEN | T::PROPAGATES,
                    hidden | T::PROPAGATES.when(visibility.propagate_to_children()),
                )
            }
            ComponentId::AUDIO_SOURCE => {
                (T::SOUND, T::SOUND_PLAYING, T::SOUND_PLAYING.when(pb::PbAudioSource::decode(bytes)?.playing()))
            }
            // Unless they are spatial, these two are heard all over the scene, wherever their entity is.
            ComponentId::AUDIO_STREAM => {
                let (stream, both) = (pb::PbAudioStream::decode(bytes)?, T::STREAM | T::STREAM_PLAYING);
                (T::empty(), both, (T::STREAM | both.when(stream.playing())).when(stream.spatial()))
            }
            ComponentId::VIDEO_PLAYER => {
                let (video, both) = (pb::PbVideoPlayer::decode(bytes)?, T::VIDEO | T::VIDEO_PLAYING);
                (T::empty(), both, (T::VIDEO | both.when(video.playing != Some(false))).when(video.spatial()))
            }
            ComponentId::LIGHT_SOURCE => {
                (T::LIGHT, T::LIGHT_ON, T::LIGHT_ON.when(pb::PbLightSource::decode(bytes)?.active != Some(false)))
            }
            ComponentId::POINTER_EVENTS => {
                let listens = !pb::PbPointerEvents::decode(bytes)?.pointer_events.is_empty();
                (T::empty(), T::POINTER_EVENTS, T::POINTER_EVENTS.when(listens))
            }
            ComponentId::AVATAR_ATTACH => return Self::of_motion(Detail::Attachment, data),
            ComponentId::TWEEN => return Self::of_motion(Detail::Tween, data),
            ComponentId::BILLBOARD => return Self::of_motion(Detail::Billboard, data),
            ComponentId::TEXT_SHAPE => (T::TEXT, T::empty(), T::empty()),
            ComponentId::NFT_SHAPE => (T::NFT, T::empty(), T::empty()),
            ComponentId::AVATAR_SHAPE => (T::AVATAR, T::empty(), T::empty()),
            ComponentId::PARTICLE_SYSTEM => (T::PARTICLES, T::empty(), T::empty()),
            ComponentId::UI_TRANSFORM => (T::UI, T::empty(), T::empty()),
            _ => return Ok(None),
        };
        Ok(Some(Self { governs: present | optional, traits: (present | holding).when(data.is_some()), detail }))
    }
}

fn half_size(primitive: Primitive, plane_depth: f32) -> Vec3 {
    match primitive {
        Primitive::Box | Primitive::Sphere => HALF_CUBE,
        Primitive::Plane => HALF_CUBE.with_z(plane_depth / 2.0),
        Primitive::Cylinder { top, bottom } => {
            // Unlike `max`, this lets a NaN through.
            let radius = std::cmp::max_by(top.abs(), bottom.abs(), f32::total_cmp);
            Vec3::new(radius, 0.5, radius)
        }
    }
}
