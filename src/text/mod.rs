//! Lays out a `TextShape` as the official client does, to find its size and to draw it.
//!
//! ```
//! use metes::components::TextShape;
//! use metes::text::TextLayout;
//!
//! let sign = TextShape { text: "WELCOME".into(), font_size: Some(10.0), ..Default::default() };
//! let bounds = TextLayout::new(&sign).bounds().expect("it has letters");
//! assert_eq!((bounds.max.x - bounds.min.x).round(), 5.0);
//! ```

mod colors;
pub(crate) mod fonts;
mod layout;
mod lines;
mod markup;
mod wire;

pub use self::layout::{Glyph, TextLayout};
pub(crate) use self::wire::decode;
