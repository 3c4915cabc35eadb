//! A scene's land, and the kernels that test boxes against it.

mod border;
mod cells;
mod holes;
mod land;
mod mask;
mod nearby;
mod overhang;
mod parcel;
mod runs;
mod table;
mod verdicts;

pub(crate) use land::Test;
pub use land::{Land, LandError, Reason};
pub use overhang::{Overhang, Side, Trespass};
pub use parcel::Parcel;
pub use verdicts::Verdicts;

pub use crate::math::{Aabb, Boxes};
