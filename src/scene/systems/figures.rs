//! The boxes of text, NFT frames and avatars, as the official client sizes them.

use glam::Vec3;
use prost::Message as _;

use crate::math::Aabb;
use crate::protocol::ComponentId;
use crate::protocol::components::{self, Component, MalformedComponent};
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

/// The fields of a `TextShape` that decide its size. The text is bytes, because the SDK sends half of an emoji as
/// invalid UTF-8.
#[derive(prost::Message)]
struct TextFields {
    #[prost(bytes, tag = "1")]
    text: Vec<u8>,
    #[prost(int32, optional, tag = "2")]
    font: Option<i32>,
    #[prost(float, optional, tag = "3")]
    font_size: Option<f32>,
    #[prost(bool, optional, tag = "4")]
    font_auto_size: Option<bool>,
    #[prost(int32, optional, tag = "5")]
    text_align: Option<i32>,
    #[prost(float, optional, tag = "6")]
    width: Option<f32>,
    #[prost(float, optional, tag = "7")]
    height: Option<f32>,
    #[prost(float, optional, tag = "8")]
    padding_top: Option<f32>,
    #[prost(float, optional, tag = "9")]
    padding_right: Option<f32>,
    #[prost(float, optional, tag = "10")]
    padding_bottom: Option<f32>,
    #[prost(float, optional, tag = "11")]
    padding_left: Option<f32>,
    #[prost(float, optional, tag = "12")]
    line_spacing: Option<f32>,
    #[prost(int32, optional, tag = "13")]
    line_count: Option<i32>,
    #[prost(bool, optional, tag = "14")]
    text_wrapping: Option<bool>,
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
        let it = TextFields::decode(data).unwrap_or_default();
        let text = components::TextShape {
            text: String::from_utf8(it.text).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()),
            font: it.font,
            font_size: it.font_size,
            font_auto_size: it.font_auto_size,
            text_align: it.text_align,
            width: it.width,
            height: it.height,
            padding_top: it.padding_top,
            padding_right: it.padding_right,
            padding_bottom: it.padding_bottom,
            padding_left: it.padding_left,
            line_spacing: it.line_spacing,
            line_count: it.line_count,
            text_wrapping: it.text_wrapping,
            ..Default::default()
        };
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
