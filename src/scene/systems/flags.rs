use bitflags::bitflags;

const POINTER_LAYER: u32 = 1;
/// The layers of a collider that names none: the pointer's and the physics layer.
pub(super) const DEFAULT_LAYERS: u32 = 3;

bitflags! {
    /// What an entity's components ask for. Each flag is set by just one component.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(in crate::scene) struct ComponentFlags: u32 {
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
        const PROPAGATES_VISIBILITY = 1 << 20;
        const UI = 1 << 21;
        const STREAM = 1 << 22;
        const STREAM_PLAYING = 1 << 23;
        const VIDEO = 1 << 24;
        const VIDEO_PLAYING = 1 << 25;
        const ATTACHED = 1 << 26;

        /// Drawn, but neither a mesh nor a model.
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
        /// Gives the entity a matrix even if it has no Transform.
        const NEEDS_MATRIX = Self::CONTENT.bits() | Self::PROPAGATES_VISIBILITY.bits() | Self::ATTACHED.bits();
    }
}

impl ComponentFlags {
    /// Sets `blocks` if a collider is on any layer but the pointer's, and `takes_pointer` if it is on that.
    pub(super) fn set_layers(&mut self, layers: u32, blocks: Self, takes_pointer: Self) {
        self.set(blocks, layers & !POINTER_LAYER != 0);
        self.set(takes_pointer, layers & POINTER_LAYER != 0);
    }
}
