//! The SDK's components as Rust types.
//!
//! Each type has the protocol's field names. New fields may be added, so end a literal with `..Default::default()`.
//! Implement [`Component`] to use a type of your own with [`Scene::get`](crate::Scene::get) and
//! [`Scene::send`](crate::Scene::send).

use std::borrow::Cow;

pub use super::pb::*;
use super::{ComponentId, Transform};

/// A component's value, and its form on the wire.
pub trait Component: Sized {
    /// The component's id on the wire.
    const ID: ComponentId;

    /// Decodes the data of a message.
    fn read(data: &[u8]) -> Result<Self, MalformedComponent>;

    /// Appends the data for a message.
    fn write(&self, out: &mut Vec<u8>);

    /// The data for a message.
    fn to_data(&self) -> Vec<u8> {
        let mut data = Vec::new();
        self.write(&mut data);
        data
    }
}

/// Why a component's data could not be decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct MalformedComponent(pub String);

impl Component for Transform {
    const ID: ComponentId = ComponentId::TRANSFORM;

    fn read(data: &[u8]) -> Result<Self, MalformedComponent> {
        let wrong_length = |_| MalformedComponent(format!("it has {} bytes, not {}", data.len(), Self::BYTES));
        data.try_into().map(Self::from_bytes).map_err(wrong_length)
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.to_bytes());
    }
}

impl From<glam::Vec3> for Vector3 {
    fn from(glam::Vec3 { x, y, z }: glam::Vec3) -> Self {
        Self { x, y, z }
    }
}

impl From<Vector3> for glam::Vec3 {
    fn from(Vector3 { x, y, z }: Vector3) -> Self {
        Self { x, y, z }
    }
}

impl From<glam::Quat> for Quaternion {
    fn from(rotation: glam::Quat) -> Self {
        let [x, y, z, w] = rotation.to_array();
        Self { x, y, z, w }
    }
}

/// An entity's name in the editor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Name(pub String);

impl Name {
    /// The data is a length, and then UTF-8.
    pub(crate) fn text(data: &[u8]) -> Option<Cow<'_, str>> {
        let (length, text) = data.split_first_chunk()?;
        Some(String::from_utf8_lossy(text.get(..u32::from_le_bytes(*length) as usize)?))
    }
}

impl Component for Name {
    const ID: ComponentId = ComponentId::NAME;

    fn read(data: &[u8]) -> Result<Self, MalformedComponent> {
        Self::text(data).map(|text| Self(text.into())).ok_or_else(|| MalformedComponent("it is truncated".into()))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend((self.0.len() as u32).to_le_bytes());
        out.extend(self.0.bytes());
    }
}

/// Implements [`Component`] for a protobuf message.
macro_rules! protobuf_component {
    ($message:ident, $id:ident) => {
        impl Component for $message {
            const ID: ComponentId = ComponentId::$id;

            fn read(data: &[u8]) -> Result<Self, MalformedComponent> {
                prost::Message::decode(data).map_err(|error| MalformedComponent(error.to_string()))
            }

            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                prost::Message::encode_raw(self, out);
            }
        }
    };
}
pub(crate) use protobuf_component;

macro_rules! protobuf_components {
    ($($id:ident: $name:ident = $message:ident,)*) => {$(
        #[doc = concat!("The component [`ComponentId::", stringify!($id), "`].")]
        pub type $name = $message;

        protobuf_component!($message, $id);
    )*};
}

protobuf_components! {
    ANIMATOR: Animator = PbAnimator,
    ASSET_LOAD: AssetLoad = PbAssetLoad,
    ASSET_LOAD_LOADING_STATE: AssetLoadLoadingState = PbAssetLoadLoadingState,
    AUDIO_SOURCE: AudioSource = PbAudioSource,
    AUDIO_STREAM: AudioStream = PbAudioStream,
    AVATAR_ATTACH: AvatarAttach = PbAvatarAttach,
    AVATAR_BASE: AvatarBase = PbAvatarBase,
    AVATAR_EMOTE_COMMAND: AvatarEmoteCommand = PbAvatarEmoteCommand,
    AVATAR_EQUIPPED_DATA: AvatarEquippedData = PbAvatarEquippedData,
    AVATAR_SHAPE: AvatarShape = PbAvatarShape,
    BILLBOARD: Billboard = PbBillboard,
    CAMERA_MODE: CameraMode = PbCameraMode,
    ENGINE_INFO: EngineInfo = PbEngineInfo,
    GLTF_CONTAINER: GltfContainer = PbGltfContainer,
    GLTF_CONTAINER_LOADING_STATE: GltfContainerLoadingState = PbGltfContainerLoadingState,
    GLTF_NODE_MODIFIERS: GltfNodeModifiers = PbGltfNodeModifiers,
    LIGHT_SOURCE: LightSource = PbLightSource,
    MAIN_CAMERA: MainCamera = PbMainCamera,
    MATERIAL: Material = PbMaterial,
    MESH_COLLIDER: MeshCollider = PbMeshCollider,
    MESH_RENDERER: MeshRenderer = PbMeshRenderer,
    NFT_SHAPE: NftShape = PbNftShape,
    PLAYER_IDENTITY_DATA: PlayerIdentityData = PbPlayerIdentityData,
    POINTER_EVENTS: PointerEvents = PbPointerEvents,
    POINTER_EVENTS_RESULT: PointerEventsResult = PbPointerEventsResult,
    POINTER_LOCK: PointerLock = PbPointerLock,
    PRIMARY_POINTER_INFO: PrimaryPointerInfo = PbPrimaryPointerInfo,
    RAYCAST: Raycast = PbRaycast,
    RAYCAST_RESULT: RaycastResult = PbRaycastResult,
    REALM_INFO: RealmInfo = PbRealmInfo,
    TEXT_SHAPE: TextShape = PbTextShape,
    TRIGGER_AREA: TriggerArea = PbTriggerArea,
    TRIGGER_AREA_RESULT: TriggerAreaResult = PbTriggerAreaResult,
    TWEEN: Tween = PbTween,
    TWEEN_SEQUENCE: TweenSequence = PbTweenSequence,
    TWEEN_STATE: TweenState = PbTweenState,
    UI_BACKGROUND: UiBackground = PbUiBackground,
    UI_CANVAS_INFORMATION: UiCanvasInformation = PbUiCanvasInformation,
    UI_DROPDOWN: UiDropdown = PbUiDropdown,
    UI_DROPDOWN_RESULT: UiDropdownResult = PbUiDropdownResult,
    UI_INPUT: UiInput = PbUiInput,
    UI_INPUT_BINDING: UiInputBinding = PbUiInputBinding,
    UI_INPUT_RESULT: UiInputResult = PbUiInputResult,
    UI_TEXT: UiText = PbUiText,
    UI_TRANSFORM: UiTransform = PbUiTransform,
    VIDEO_EVENT: VideoEvent = PbVideoEvent,
    VIDEO_PLAYER: VideoPlayer = PbVideoPlayer,
    VISIBILITY: Visibility = PbVisibilityComponent,
}
