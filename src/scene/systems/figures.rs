//! The boxes of text, NFT frames and avatars, as the official client sizes them.

use glam::Vec3;
use prost::Message as _;

use crate::math::Aabb;
use crate::protocol::ComponentId;
use crate::protocol::components::{Component, MalformedComponent};
use crate::text::TextLayout;

/// The capsule that the client gives another player's avatar.
pub(in crate::scene) const AVATAR_RADIUS: f32 = 0.3;
pub(in crate::scene) const AVATAR_BOX: Aabb =
    Aabb { min: Vec3::new(-AVATAR_RADIUS, 0.0, -AVATAR_RADIUS), max: Vec3::new(AVATAR_RADIUS, 1.9, AVATAR_RADIUS) };

/// The width, the height and the depth of each `NftFrameType`, in millimetres, about its entity's origin.
#[rustfmt::skip]
const FRAMES: [[u16; 3]; 23] = [
    [531, 531, 48], [550, 608, 130], [635, 635, 64], [648, 648, 68], [547, 547, 68], [548, 548, 102],
    [657, 657, 58], [616, 616, 116], [648, 648, 68], [585, 585, 58], [547, 547, 58], [648, 648, 68],
    [532, 532, 76], [585, 585, 58], [609, 599, 270], [652, 652, 64], [652, 652, 64], [595, 627, 46],
    [532, 532, 58], [693, 693, 72], [587, 566, 140], [500, 500, 22], [500, 500, 0],
];

/// A `TextShape`, reduced to the bits of its left, bottom, right and top. It has none if it shows nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::scene) struct TextShape(Option<[u32; 4]>);

/// An `NftShape`, reduced to its index in [`FRAMES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::scene) struct NftShape(u8);

impl TextShape {
    #[inline]
    pub fn bounds(self) -> Option<Aabb> {
        let [left, bottom, right, top] = self.0?.map(f32::from_bits);
        Some(Aabb::new([left, bottom, 0.0], [right, top, 0.0]))
    }
}

impl NftShape {
    pub fn bounds(self) -> Aabb {
        let half = Vec3::from(FRAMES[usize::from(self.0)].map(f32::from)) / 2000.0;
        Aabb::new(-half, half)
    }
}

#[derive(prost::Message)]
struct NftFields {
    #[prost(int32, tag = "2")]
    style: i32,
}

/// Data that cannot be decoded gives no box, and is no error.
impl Component for TextShape {
    const ID: ComponentId = ComponentId::TEXT_SHAPE;

    fn read(data: &[u8]) -> Result<Self, MalformedComponent> {
        let text = crate::text::decode(data).unwrap_or_default();
        Ok(Self(TextLayout::new(&text).bounds().map(|it| [it.min.x, it.min.y, it.max.x, it.max.y].map(f32::to_bits))))
    }

    fn write(&self, _: &mut Vec<u8>) {}
}

/// A style that the client does not know gets the first frame.
impl Component for NftShape {
    const ID: ComponentId = ComponentId::NFT_SHAPE;

    fn read(data: &[u8]) -> Result<Self, MalformedComponent> {
        let style = u8::try_from(NftFields::decode(data).unwrap_or_default().style).ok();
        Ok(Self(style.filter(|&style| usize::from(style) < FRAMES.len()).unwrap_or(0)))
    }

    fn write(&self, _: &mut Vec<u8>) {}
}
