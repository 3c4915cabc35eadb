//! The report's formats: text, JSON, GitHub annotations and a map. Each is one module that reads `metes::check`'s data.

mod coverage;
mod github;
mod json;
mod map;
mod text;

pub use self::github::print_annotations;
pub use self::json::to_json;
pub use self::map::write_map;
pub use self::text::print_text;
#[cfg(feature = "window")]
pub use self::text::{describe, short_line};
