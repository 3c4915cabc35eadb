//! Decodes a `TextShape` whose text may not be UTF-8: the SDK sends half of an emoji as invalid bytes.

use prost::Message;
use prost::encoding::{DecodeContext, bytes, decode_key};

use crate::protocol::components::TextShape;

const TEXT_FIELD: u32 = 1;

/// `None` if the data is malformed in some other way.
pub(crate) fn decode(mut data: &[u8]) -> Option<TextShape> {
    let (mut shape, mut text) = (TextShape::default(), Vec::new());
    while !data.is_empty() {
        match decode_key(&mut data).ok()? {
            (TEXT_FIELD, wire_type) => bytes::merge(wire_type, &mut text, &mut data, DecodeContext::default()).ok()?,
            (field, wire_type) => shape.merge_field(field, wire_type, &mut data, DecodeContext::default()).ok()?,
        }
    }
    shape.text = String::from_utf8(text).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
    Some(shape)
}
