//! Fit by geometry for the metre cube, in lanes, while its matrix is still in registers.
//!
//! A cube's axis-aligned box touches it on every side, so only a gap in the land can tell the two apart. Its
//! footprint is a hexagon whose edges run along the matrix's three axes, and their normals separate it from a hole.

use glam::Vec3;

use super::mask::Mask;
use super::{Budget, Land, PartShape, Surface, Test};
use crate::math::{Aabb, BoxLanes, Matrix, MatrixLanes};
use crate::simd::{Arithmetic, ones};

/// Bounds the error of a distance that the lanes compute, relative to the land's largest coordinate.
const ROUNDING: f32 = 32.0 * f32::EPSILON;

impl Land {
    /// Whether [`cubes_that_fit`](Self::cubes_that_fit) has the last word. On other land it accepts none.
    #[inline(always)]
    pub(crate) fn settles_cubes(&self) -> bool {
        matches!(self.mask, Mask::Holes(_))
    }

    /// Those `cubes` whose surfaces are inside. Their `boxes` are outside, and `matrices` holds the lanes of `world`.
    #[inline(always)]
    pub(crate) fn cubes_that_fit<L: Arithmetic>(
        &self,
        lanes: L,
        cubes: u16,
        (world, matrices): (&MatrixLanes<L>, &[Matrix]),
        boxes: &BoxLanes<L>,
    ) -> u16 {
        let Mask::Holes(holes) = &self.mask else { return 0 };
        let (x, z) = (&world.0[0], &world.0[2]);
        let mut open = cubes & self.test_lanes(lanes, boxes, Test::Outer);
        // Most cubes that fail have their centres over a hole.
        let centres = BoxLanes { min: world.translation(), max: world.translation() };
        for hole in holes {
            open &= lanes.lane_bits(hole.missed_by(lanes, &centres));
        }
        if open == 0 {
            return 0;
        }
        let half = lanes.splat(0.5);
        // The hexagon's reach along an edge's normal is half the areas of the two faces that share the edge.
        let areas = [
            lanes.abs(x[1] * z[2] - x[2] * z[1]) * half,
            lanes.abs(x[2] * z[0] - x[0] * z[2]) * half,
            lanes.abs(x[0] * z[1] - x[1] * z[0]) * half,
        ];
        let reach = [areas[1] + areas[2], areas[0] + areas[2], areas[0] + areas[1]];
        let size = (-self.outer.min.x).max(self.outer.max.x).max(-self.outer.min.z).max(self.outer.max.z);
        let (error, mut unsure) = (size * ROUNDING, 0);
        for hole in holes {
            let near = open & !lanes.lane_bits(hole.missed_by(lanes, boxes));
            if near == 0 {
                continue;
            }
            let ([centre_x, centre_z], [half_x, half_z]) = hole.centre_and_half_size();
            let (dx, dz) = (x[3] - lanes.splat(centre_x), z[3] - lanes.splat(centre_z));
            let (mut clear, mut maybe_clear) = (lanes.mask(0), lanes.mask(0));
            for edge in 0..3 {
                let (along_x, along_z) = (lanes.abs(z[edge]), lanes.abs(x[edge]));
                let of_hole = along_x * lanes.splat(half_x) + along_z * lanes.splat(half_z);
                let space = lanes.abs(z[edge] * dx - x[edge] * dz) - (reach[edge] + of_hole);
                let error = (along_x + along_z) * lanes.splat(error);
                clear = clear | lanes.less(error, space);
                maybe_clear = maybe_clear | lanes.less(lanes.splat(0.0), space + error);
            }
            open &= !near | lanes.lane_bits(maybe_clear);
            unsure |= near & !lanes.lane_bits(clear);
        }
        if open & unsure != 0 {
            open &= !self.cubes_outside(open & unsure, matrices);
        }
        open
    }

    /// The exact test, for the rare cube that is within rounding of a hole.
    #[cold]
    #[inline(never)]
    fn cubes_outside(&self, cubes: u16, matrices: &[Matrix]) -> u16 {
        let cube = PartShape::new(Surface::Box, Aabb::new(Vec3::splat(-0.5), Vec3::splat(0.5)));
        ones(cubes.into()).fold(0, |outside, lane| {
            let (world, aabb) = (matrices[lane].to_affine(), matrices[lane].transform_unit_cube());
            let reason = self.test_surface(&cube, &world, &aabb, 0.0, Test::Whole, &mut Budget::default());
            outside | u16::from(reason.is_some()) << lane
        })
    }
}
