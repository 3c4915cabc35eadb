use std::fmt;

/// An entity's id within its scene: a number in the low 16 bits and a generation in the high 16.
///
/// It prints as the whole `u32`, which is what scene code sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Entity(u32);

impl Entity {
    /// The scene's origin.
    pub const ROOT: Self = Self(0);
    /// The primary player.
    pub const PLAYER: Self = Self(1);
    /// The camera.
    pub const CAMERA: Self = Self(2);
    /// The lowest number that a scene may use. Those below are the host's.
    pub const FIRST_NUMBER: u16 = 512;

    /// The id of `number` in its `generation`.
    #[inline]
    pub const fn new(number: u16, generation: u16) -> Self {
        Self(number as u32 | (generation as u32) << 16)
    }

    /// The id as it is on the wire.
    #[inline]
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// The id as it is on the wire.
    #[inline]
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The number, which later generations use again.
    #[inline]
    pub const fn number(self) -> u16 {
        self.0 as u16
    }

    /// How many times the number was used before.
    #[inline]
    pub const fn generation(self) -> u16 {
        (self.0 >> 16) as u16
    }

    /// Whether the number is one of the host's.
    #[inline]
    pub const fn is_host(self) -> bool {
        self.number() < Self::FIRST_NUMBER
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
