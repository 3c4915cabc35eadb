//! Where nodes lie. A position here is relative to the terrain's centre, and the base surface is height 0.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};
use std::fmt;

use glam::DVec3;

/// No point of a square of the grid is farther from its middle than this many nominal widths. The worst are the
/// rhombuses at the cube's corners, at 0.82.
pub(super) const HALF_DIAGONAL: f64 = 0.85;

/// The factors of x, x^3 and x^5 in a planet's warp. It is near `tan(x * pi / 4)`, but quicker, and the same bits on
/// every system.
pub(super) const WARP: [f64; 3] = [FRAC_PI_4, 0.14, 0.86 - FRAC_PI_4];

/// Each face's outward, across and along axes. All have the same handedness, so one index list serves.
pub(super) const FACES: [[DVec3; 3]; 6] = [
    [DVec3::Y, DVec3::X, DVec3::Z],
    [DVec3::NEG_Y, DVec3::Z, DVec3::X],
    [DVec3::X, DVec3::Z, DVec3::Y],
    [DVec3::NEG_X, DVec3::Y, DVec3::Z],
    [DVec3::Z, DVec3::Y, DVec3::X],
    [DVec3::NEG_Z, DVec3::X, DVec3::Y],
];

/// The surface that heights are measured from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// A level square, with its sides along X and Z.
    Flat {
        /// The length of a side, in metres.
        size: f64,
    },
    /// A sphere, divided as the six faces of a cube.
    Planet {
        /// The radius, in metres.
        radius: f64,
    },
}

/// A square of a terrain's quadtrees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeKey {
    /// Which quadtree: 0 on flat terrain, and on a planet 0 to 5 for +Y, -Y, +X, -X, +Z and -Z.
    pub face: u8,
    /// 0 for the whole face. Each level halves the side.
    pub level: u8,
    /// Its column, below `2^level`. On face 0 it grows with X.
    pub x: u32,
    /// Its row, below `2^level`. On face 0 it grows with Z.
    pub y: u32,
}

impl NodeKey {
    /// The node's four children.
    pub fn children(self) -> [Self; 4] {
        [0, 1, 2, 3].map(|n| Self { level: self.level + 1, x: 2 * self.x + n % 2, y: 2 * self.y + n / 2, ..self })
    }

    /// The node's parent, or `None` for a root.
    pub fn parent(self) -> Option<Self> {
        Some(Self { level: self.level.checked_sub(1)?, x: self.x / 2, y: self.y / 2, ..self })
    }

    /// Which child of its ancestor at `level` it is in.
    pub(super) fn quarter(self, level: u8) -> usize {
        let below = self.level - level - 1;
        ((self.x >> below & 1) + 2 * (self.y >> below & 1)) as usize
    }
}

impl fmt::Display for NodeKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{} at level {} of face {}", self.x, self.y, self.level, self.face)
    }
}

/// A bounding sphere around part of the base surface.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Footprint {
    pub centre: DVec3,
    pub radius: f64,
}

impl Footprint {
    pub fn touches(self, other: Self) -> bool {
        self.centre.distance_squared(other.centre) <= (self.radius + other.radius).powi(2)
    }
}

impl Shape {
    /// The nominal side of a node, in metres.
    pub fn node_width(self, level: u8) -> f64 {
        let face = match self {
            Self::Flat { size } => size,
            Self::Planet { radius } => radius * FRAC_PI_2,
        };
        face / (1u64 << level.min(63)) as f64
    }

    /// The direction in which height grows, at a position relative to the terrain's centre.
    #[inline]
    pub fn up(self, position: DVec3) -> DVec3 {
        match self {
            Self::Flat { .. } => DVec3::Y,
            Self::Planet { .. } => position.normalize_or(DVec3::Y),
        }
    }

    /// The height over the base surface of a position relative to the terrain's centre.
    pub fn height_of(self, position: DVec3) -> f64 {
        match self {
            Self::Flat { .. } => position.y,
            Self::Planet { radius } => position.length() - radius,
        }
    }

    pub(super) fn base_under(self, position: DVec3) -> DVec3 {
        match self {
            Self::Flat { .. } => position.with_y(0.0),
            Self::Planet { radius } => self.up(position) * radius,
        }
    }

    /// Whether there is ground over or under a position.
    #[inline(always)]
    pub(super) fn spans(self, position: DVec3) -> bool {
        let edge = if let Self::Flat { size } = self { size / 2.0 } else { f64::MAX };
        (position.x.abs() <= edge) & (position.y.abs() <= f64::MAX) & (position.z.abs() <= edge)
    }

    /// The centre that puts height 0 at the world's origin.
    pub(super) fn default_centre(self) -> DVec3 {
        -self.base_under(DVec3::ZERO)
    }

    pub(super) fn has_node(self, key: NodeKey) -> bool {
        self.roots().any(|root| root.face == key.face) && u64::from(key.x.max(key.y)) >> key.level.min(63) == 0
    }

    /// How many times wider a thing's footprint on the base surface is, if it reaches down to `height`.
    pub(super) fn footprint_scale(self, height: f64) -> f64 {
        (1.0 + height * self.curvature()).recip().max(1.0)
    }

    /// Zero on flat terrain, which lets one formula serve both shapes.
    pub(super) fn curvature(self) -> f64 {
        match self {
            Self::Flat { .. } => 0.0,
            Self::Planet { radius } => radius.recip(),
        }
    }

    pub(super) fn roots(self) -> impl Iterator<Item = NodeKey> {
        let faces = if matches!(self, Self::Flat { .. }) { 1 } else { 6 };
        (0..faces).map(|face| NodeKey { face, ..NodeKey::default() })
    }

    /// How far a triangle of a grid with this nominal spacing can dip under its lowest corner, which is at `height`.
    pub(super) fn sag(self, spacing: f64, height: f64) -> f64 {
        let curvature = self.curvature();
        (HALF_DIAGONAL * spacing).powi(2) * curvature * (1.0 + height.max(0.0) * curvature) / 2.0
    }

    /// Turns a fraction of the way across a face into a coordinate for [`Self::point`].
    ///
    /// Nearly equal angles keep a planet's cells within 1.5 times of one size. The ends are exact, so faces meet to the
    /// bit.
    pub(super) fn warp(self, share: f64) -> f64 {
        let signed = 2.0 * share - 1.0;
        match self {
            Self::Flat { size } => signed * size / 2.0,
            Self::Planet { .. } if signed.abs() == 1.0 => signed,
            Self::Planet { .. } => {
                let square = signed * signed;
                signed * (WARP[0] + square * (WARP[1] + square * WARP[2]))
            }
        }
    }

    #[inline(always)]
    pub(super) fn point(self, face: u8, across: f64, along: f64) -> DVec3 {
        match self {
            Self::Flat { .. } => DVec3::new(across, 0.0, along),
            Self::Planet { radius } => {
                let [outward, across_axis, along_axis] = FACES[usize::from(face)];
                let on_cube = outward + across_axis * across + along_axis * along;
                on_cube * (radius / on_cube.length())
            }
        }
    }

    pub(super) fn footprint(self, key: NodeKey) -> Footprint {
        let middle = |index: u32| self.warp((f64::from(index) + 0.5) / f64::from(1u32 << key.level));
        let centre = self.point(key.face, middle(key.x), middle(key.y));
        Footprint { centre, radius: HALF_DIAGONAL * self.node_width(key.level) }
    }
}
