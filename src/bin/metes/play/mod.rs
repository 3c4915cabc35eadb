//! Finds scenes on disk, loads them and runs them.

mod discover;
mod events;
mod load;
mod replay;
mod run;

pub use self::discover::{Target, is_own, scenes_at};
pub use self::load::add_scene;
pub use self::replay::Replay;
pub use self::run::{Run, join_guest};
