//! From positions to places on a face of the quadtrees. A place is two shares of the face's side, each from 0 to 1.

use std::f64::consts::FRAC_PI_4;
use std::ops::RangeInclusive;

use glam::{DVec2, DVec3, UVec2};

use super::shape::{FACES, Footprint, WARP};
use super::{NodeKey, Shape};

/// No point of a face is less far along the face's outward axis than this share of the radius.
const CORNER: f64 = 0.577;

/// A rectangle of places. It may reach beyond its face.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct FaceRect {
    pub min: DVec2,
    pub max: DVec2,
}

impl FaceRect {
    pub const WHOLE: Self = Self { min: DVec2::ZERO, max: DVec2::ONE };

    pub fn of(key: NodeKey) -> Self {
        let (corner, side) = (UVec2::new(key.x, key.y).as_dvec2(), f64::from(1u32 << key.level).recip());
        Self { min: corner * side, max: (corner + 1.0) * side }
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn overlap(self, other: Self) -> Option<Self> {
        let (min, max) = (self.min.max(other.min), self.max.min(other.max));
        min.cmple(max).all().then_some(Self { min, max })
    }

    /// Whether it has a vertex of a grid with this many cells along the face's side.
    pub fn has_vertex(self, cells: f64) -> bool {
        (self.min * cells).ceil().cmple(self.max * cells).all()
    }

    /// The columns and rows of the squares that it touches, with `count` of them along the face's side.
    pub fn squares(self, count: u32) -> [RangeInclusive<u32>; 2] {
        let [first, last] =
            [self.min, self.max].map(|place| (place * f64::from(count)).as_uvec2().min(UVec2::splat(count - 1)));
        [first.x..=last.x, first.y..=last.y]
    }

    /// The nodes of a level that it touches.
    pub fn nodes(self, face: u8, level: u8) -> impl Iterator<Item = NodeKey> {
        let [columns, rows] = self.squares(1 << level);
        rows.flat_map(move |y| columns.clone().map(move |x| NodeKey { face, level, x, y }))
    }
}

/// The derivative of a planet's warp.
#[inline]
fn warp_rate(signed: DVec2) -> DVec2 {
    let square = signed * signed;
    WARP[0] + square * (3.0 * WARP[1] + square * (5.0 * WARP[2]))
}

impl Shape {
    /// The base point of a vertex, in a grid with this many cells along the face's side.
    pub(super) fn vertex(self, face: u8, vertex: [u32; 2], cells: u32) -> DVec3 {
        let [across, along] = vertex.map(|line| self.warp(f64::from(line) / f64::from(cells)));
        self.point(face, across, along)
    }

    pub(super) fn face_under(self, position: DVec3) -> u8 {
        let Self::Planet { .. } = self else { return 0 };
        let axis = position.abs().max_position();
        [2, 0, 4][axis] + u8::from(position[axis] < 0.0)
    }

    /// The inverse of [`Self::warp`] and [`Self::point`]. On a planet, the position must be on the face's side.
    #[inline]
    pub(super) fn place(self, face: u8, position: DVec3) -> DVec2 {
        match self {
            Self::Flat { size } => DVec2::new(position.x, position.z) / size + 0.5,
            Self::Planet { .. } => {
                let [outward, across, along] = FACES[usize::from(face)].map(|axis| axis.dot(position));
                let warped = (DVec2::new(across, along) / outward).clamp(DVec2::splat(-1.2), DVec2::splat(1.2));
                // Newton's method, from a guess that is within 0.01.
                let (square, [a, b, c]) = (warped * warped, WARP);
                let mut signed = warped / (FRAC_PI_4 + square * (1.0 - FRAC_PI_4));
                for _ in 0..3 {
                    let square = signed * signed;
                    let error = signed * (a + square * (b + square * c)) - warped;
                    signed -= error / warp_rate(signed);
                }
                (signed + 1.0) / 2.0
            }
        }
    }

    /// The gradients of the two shares of a base point's `place`.
    #[inline]
    pub(super) fn place_rates(self, face: u8, base: DVec3, place: DVec2) -> [DVec3; 2] {
        if let Self::Flat { size } = self {
            return [DVec3::X / size, DVec3::Z / size];
        }
        let [outward, across, along] = FACES[usize::from(face)];
        let (height, rates) = (outward.dot(base), warp_rate(2.0 * place - 1.0) * 2.0);
        let rate = |axis: DVec3, warp_rate: f64| {
            (axis * height - outward * axis.dot(base)) * (height * height * warp_rate).recip()
        };
        [rate(across, rates.x), rate(along, rates.y)]
    }

    /// Each face that the polygon with these corners may be over, and a rectangle around it there. The polygon's base
    /// points are in `around`.
    #[inline]
    pub(super) fn rects<const N: usize>(
        self,
        corners: [DVec3; N],
        around: Footprint,
    ) -> impl Iterator<Item = (u8, FaceRect)> {
        self.roots().filter_map(move |NodeKey { face, .. }| {
            if let Self::Planet { radius } = self {
                let outward = FACES[usize::from(face)][0].dot(around.centre);
                if outward + around.radius < CORNER * radius {
                    return None;
                } else if outward < 2.0 * around.radius {
                    return Some((face, FaceRect::WHOLE));
                }
            }
            // A straight line stays straight on the cube, and the warp keeps order, so the corners bound the rest.
            let (mut min, mut max) = (DVec2::INFINITY, DVec2::NEG_INFINITY);
            for corner in corners {
                let place = self.place(face, corner);
                (min, max) = (min.min(place), max.max(place));
            }
            // The margin is for a corner that is on the face's edge, and is rounded.
            FaceRect { min, max }.grown(1e-12).overlap(FaceRect::WHOLE).map(|rect| (face, rect))
        })
    }

    /// [`Self::rects`] for a footprint.
    pub(super) fn rects_around(self, footprint: Footprint) -> impl Iterator<Item = (u8, FaceRect)> {
        // The footprint's shadow on the plane that touches its middle is a little larger than it is.
        let reach = footprint.radius * (1.0 + (footprint.radius * self.curvature()).powi(2));
        let [east, north] = self.tangents(footprint.centre).map(|tangent| tangent * reach);
        self.rects([east + north, east - north, north - east, -east - north].map(|to| footprint.centre + to), footprint)
    }

    /// Two level unit vectors at right angles. On flat terrain they run along X and Z.
    pub(super) fn tangents(self, base: DVec3) -> [DVec3; 2] {
        self.up(base).any_orthonormal_pair().into()
    }
}
