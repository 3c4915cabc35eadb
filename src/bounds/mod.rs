//! A scene's land, and the tests of boxes and surfaces against it.

mod border;
mod breach;
mod budget;
mod cells;
mod convex;
mod cubes;
mod geometry;
mod holes;
mod land;
mod mask;
mod nearby;
mod overhang;
mod parcel;
mod part;
mod placed;
mod runs;
mod table;
mod verdicts;

pub use breach::Breach;
pub use budget::Budget;
pub(crate) use land::Test;
pub use land::{Land, LandError, Reason};
pub use overhang::{Overhang, Side, Trespass};
pub use parcel::Parcel;
pub(crate) use part::largest_scale;
pub use part::{Fit, PartShape, Surface, Triangles};
pub use verdicts::Verdicts;

pub use crate::math::{Aabb, Boxes};
