//! The outline of a scene's land.

use glam::Vec3;

use super::{Land, Parcel};

impl Land {
    pub(crate) fn has_parcel(&self, parcel: Parcel) -> bool {
        self.parcels().binary_search(&parcel).is_ok()
    }

    /// Each side of a parcel that has no neighbour in the scene, as a line on the ground in the scene's coordinates.
    /// A line runs from west to east or from south to north.
    pub fn border(&self) -> impl Iterator<Item = [Vec3; 2]> {
        self.parcels().iter().flat_map(move |parcel| {
            let corner = (parcel.corner() - self.base().corner()).as_vec3();
            let (east, north) = (Vec3::X * Parcel::SIZE, Vec3::Z * Parcel::SIZE);
            let sides = [
                ([-1, 0], corner, north),
                ([1, 0], corner + east, north),
                ([0, -1], corner, east),
                ([0, 1], corner + north, east),
            ];
            sides.into_iter().filter_map(move |([x, z], start, along)| {
                (!self.has_parcel(Parcel::new(parcel.x + x, parcel.z + z))).then_some([start, start + along])
            })
        })
    }
}
