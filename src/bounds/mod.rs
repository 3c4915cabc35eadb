//! A scene's land, and the kernels that carry boxes through matrices and test them against it.

mod boxes;
mod cells;
mod holes;
mod land;
mod mask;
mod matrix;
mod nearby;
mod overhang;
mod parcel;
mod parts;
mod runs;
mod table;

use boxes::BoxBlock;
pub(crate) use boxes::BoxLanes;
pub use boxes::{Aabb, Boxes, Verdicts};
pub(crate) use land::Test;
pub use land::{Land, LandError, Reason};
pub(crate) use matrix::{Matrix, MatrixLanes};
pub use overhang::{Overhang, Side, Trespass};
pub use parcel::Parcel;
pub(crate) use parts::{OrientedBox, PartBlock};
