//! The components that only set an entity's flags.

use super::Listener;
use super::flags::ComponentFlags as Flags;
use crate::protocol::components::{Component, MalformedComponent, protobuf_component};
use crate::protocol::{ComponentId, Entity};

pub(super) struct Content;

/// Only the presence of these matters, so their data is not decoded.
macro_rules! markers {
    ($($name:ident = $id:ident sets $flag:ident,)*) => {$(
        pub(in crate::scene) struct $name;

        impl Component for $name {
            const ID: ComponentId = ComponentId::$id;

            fn read(_: &[u8]) -> Result<Self, MalformedComponent> {
                Ok(Self)
            }

            fn write(&self, _: &mut Vec<u8>) {}
        }

        impl Listener<$name> for Content {
            fn set(&mut self, _: Entity, value: Option<&$name>, flags: &mut Flags) {
                flags.set(Flags::$flag, value.is_some());
            }
        }
    )*};
}

markers! {
    ParticleSystem = PARTICLE_SYSTEM sets PARTICLES,
    UiTransform = UI_TRANSFORM sets UI,
}

/// These have only the fields that the engine reads, so that decoding skips the URLs and lists of the whole messages.
macro_rules! excerpts {
    ($($name:ident = $id:ident { $($fields:tt)* })*) => {$(
        #[derive(prost::Message)]
        pub(in crate::scene) struct $name { $($fields)* }

        protobuf_component!($name, $id);
    )*};
}

excerpts! {
    AudioSource = AUDIO_SOURCE {
        #[prost(bool, tag = "1")] playing: bool,
        #[prost(bool, tag = "7")] global: bool,
    }
    AudioStream = AUDIO_STREAM {
        #[prost(bool, tag = "1")] playing: bool,
        #[prost(bool, tag = "4")] spatial: bool,
    }
    VideoPlayer = VIDEO_PLAYER {
        #[prost(bool, optional, tag = "2")] playing: Option<bool>,
        #[prost(bool, tag = "7")] spatial: bool,
    }
    LightSource = LIGHT_SOURCE {
        #[prost(bool, optional, tag = "1")] active: Option<bool>,
    }
    AvatarId = AVATAR_SHAPE {
        #[prost(string, tag = "1")] pub id: String,
    }
}

/// A global sound, or a stream or video that is not spatial, is heard all over the scene wherever its entity is.
impl Listener<AudioSource> for Content {
    fn set(&mut self, _: Entity, sound: Option<&AudioSource>, flags: &mut Flags) {
        let sound = sound.filter(|sound| !sound.global);
        flags.set(Flags::SOUND, sound.is_some());
        flags.set(Flags::SOUND_PLAYING, sound.is_some_and(|sound| sound.playing));
    }
}

impl Listener<AudioStream> for Content {
    fn set(&mut self, _: Entity, stream: Option<&AudioStream>, flags: &mut Flags) {
        let stream = stream.filter(|stream| stream.spatial);
        flags.set(Flags::STREAM, stream.is_some());
        flags.set(Flags::STREAM_PLAYING, stream.is_some_and(|stream| stream.playing));
    }
}

impl Listener<VideoPlayer> for Content {
    fn set(&mut self, _: Entity, video: Option<&VideoPlayer>, flags: &mut Flags) {
        let video = video.filter(|video| video.spatial);
        flags.set(Flags::VIDEO, video.is_some());
        flags.set(Flags::VIDEO_PLAYING, video.is_some_and(|video| video.playing != Some(false)));
    }
}

impl Listener<LightSource> for Content {
    fn set(&mut self, _: Entity, light: Option<&LightSource>, flags: &mut Flags) {
        flags.set(Flags::LIGHT, light.is_some());
        flags.set(Flags::LIGHT_ON, light.is_some_and(|light| light.active != Some(false)));
    }
}
