use std::fmt;
use std::str::FromStr;

use glam::DVec3;

use super::LandError;

/// A square of land, from `(16x, 16z)` to `(16x + 16, 16z + 16)` in the world. It is written `x,z`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Parcel {
    /// Parcels east of the world's origin.
    pub x: i32,
    /// Parcels north of the world's origin.
    pub z: i32,
}

impl Parcel {
    /// The side of a parcel, in metres.
    pub const SIZE: f32 = 16.0;

    /// The parcel `x,z`.
    pub const fn new(x: i32, z: i32) -> Self {
        Self { x, z }
    }

    /// The parcel under a world position. A border belongs to the parcel east or north of it.
    pub fn under(position: DVec3) -> Self {
        let parcels = (position / f64::from(Self::SIZE)).floor();
        Self::new(parcels.x as i32, parcels.z as i32)
    }

    /// The world position of the south-west corner.
    pub fn corner(self) -> DVec3 {
        DVec3::new(self.x.into(), 0.0, self.z.into()) * f64::from(Self::SIZE)
    }

    /// The world position of the middle, on the ground.
    pub(crate) fn middle(self) -> DVec3 {
        self.corner() + DVec3::new(0.5, 0.0, 0.5) * f64::from(Self::SIZE)
    }
}

impl FromStr for Parcel {
    type Err = LandError;

    fn from_str(text: &str) -> Result<Self, LandError> {
        let parse = |(x, z): (&str, &str)| Some(Self::new(x.trim().parse().ok()?, z.trim().parse().ok()?));
        text.split_once(',').and_then(parse).ok_or_else(|| LandError::NotAParcel(text.chars().take(64).collect()))
    }
}

impl fmt::Display for Parcel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.x, self.z)
    }
}
