use std::fmt;

/// The messages of `proto/`.
pub(crate) mod pb {
    #![allow(clippy::enum_variant_names, reason = "the names are the protocol's")]
    #![allow(
        clippy::large_enum_variant,
        reason = "a material is decoded only on request, and a box would hide its fields"
    )]
    #![allow(missing_docs, reason = "the protocol documents its own fields")]

    mod generated {
        include!(concat!(env!("OUT_DIR"), "/proto.rs"));
    }
    pub use self::generated::decentraland::common::*;
    pub use self::generated::decentraland::sdk::components::common::*;
    pub use self::generated::decentraland::sdk::components::*;
}

/// A component's id on the wire. Components that Metes does not know are kept as bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(pub u32);

macro_rules! known_components {
    ($($constant:ident = $id:literal $name:literal,)*) => {
        impl ComponentId {
            $(#[doc = concat!("`", $name, "`")] pub const $constant: Self = Self($id);)*

            const fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($id => Some($name),)*
                    _ => None,
                }
            }
        }
    };
}

known_components! {
    TRANSFORM = 1 "Transform",
    MATERIAL = 1017 "Material",
    MESH_RENDERER = 1018 "MeshRenderer",
    MESH_COLLIDER = 1019 "MeshCollider",
    AUDIO_SOURCE = 1020 "AudioSource",
    AUDIO_STREAM = 1021 "AudioStream",
    TEXT_SHAPE = 1030 "TextShape",
    NFT_SHAPE = 1040 "NftShape",
    GLTF_CONTAINER = 1041 "GltfContainer",
    ANIMATOR = 1042 "Animator",
    VIDEO_PLAYER = 1043 "VideoPlayer",
    VIDEO_EVENT = 1044 "VideoEvent",
    ENGINE_INFO = 1048 "EngineInfo",
    GLTF_CONTAINER_LOADING_STATE = 1049 "GltfContainerLoadingState",
    UI_TRANSFORM = 1050 "UiTransform",
    UI_TEXT = 1052 "UiText",
    UI_BACKGROUND = 1053 "UiBackground",
    UI_CANVAS_INFORMATION = 1054 "UiCanvasInformation",
    TRIGGER_AREA = 1060 "TriggerArea",
    TRIGGER_AREA_RESULT = 1061 "TriggerAreaResult",
    POINTER_EVENTS = 1062 "PointerEvents",
    POINTER_EVENTS_RESULT = 1063 "PointerEventsResult",
    RAYCAST = 1067 "Raycast",
    RAYCAST_RESULT = 1068 "RaycastResult",
    CAMERA_MODE = 1072 "CameraMode",
    AVATAR_ATTACH = 1073 "AvatarAttach",
    POINTER_LOCK = 1074 "PointerLock",
    MAIN_CAMERA = 1075 "MainCamera",
    LIGHT_SOURCE = 1079 "LightSource",
    AVATAR_SHAPE = 1080 "AvatarShape",
    VISIBILITY = 1081 "VisibilityComponent",
    AVATAR_BASE = 1087 "AvatarBase",
    AVATAR_EMOTE_COMMAND = 1088 "AvatarEmoteCommand",
    PLAYER_IDENTITY_DATA = 1089 "PlayerIdentityData",
    BILLBOARD = 1090 "Billboard",
    AVATAR_EQUIPPED_DATA = 1091 "AvatarEquippedData",
    UI_INPUT = 1093 "UiInput",
    UI_DROPDOWN = 1094 "UiDropdown",
    UI_INPUT_RESULT = 1095 "UiInputResult",
    UI_DROPDOWN_RESULT = 1096 "UiDropdownResult",
    GLTF_NODE_MODIFIERS = 1099 "GltfNodeModifiers",
    TWEEN = 1102 "Tween",
    TWEEN_STATE = 1103 "TweenState",
    TWEEN_SEQUENCE = 1104 "TweenSequence",
    REALM_INFO = 1106 "RealmInfo",
    PRIMARY_POINTER_INFO = 1209 "PrimaryPointerInfo",
    ASSET_LOAD = 1213 "AssetLoad",
    ASSET_LOAD_LOADING_STATE = 1214 "AssetLoadLoadingState",
    PARTICLE_SYSTEM = 1217 "ParticleSystem",
    UI_INPUT_BINDING = 1219 "UiInputBinding",
    NAME = 3864921337 "core-schema::Name",
}

impl ComponentId {
    /// Whether only the host may write this component on the host's entities.
    pub(crate) const fn is_host_data(self) -> bool {
        matches!(
            self,
            Self::TRANSFORM
                | Self::AVATAR_BASE
                | Self::AVATAR_EMOTE_COMMAND
                | Self::PLAYER_IDENTITY_DATA
                | Self::AVATAR_EQUIPPED_DATA
        )
    }
}

impl fmt::Display for ComponentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "component {}", self.0),
        }
    }
}
