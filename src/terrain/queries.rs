//! The surface at given points, and bounds on it near them. None of this needs a mesh.

use glam::{DVec3, Vec3};
use smallvec::{SmallVec, smallvec};

use super::shape::Footprint;
use super::surface::{Sample, Surface, normal};
use super::{Ground, HeightRange, Shape};
use crate::simd::{Arithmetic, WideKernel};

/// The points that the source is asked for at once. Their columns stay in the first-level cache.
const BATCH: usize = 512;

/// Batches as small as a ray's need no allocation.
pub(super) type Column<T> = SmallVec<[T; 64]>;

impl Surface {
    pub fn ground_at(&self, position: DVec3) -> Option<Ground> {
        let (shape, mut outputs) = (self.settings.shape, [[0.0]; 4]);
        let base = Some(position - self.settings.centre)
            .filter(|&local| shape.spans(local))
            .map(|local| shape.base_under(local))?;
        self.sample_source([&[base.x], &[base.y], &[base.z]], 0.0, outputs.each_mut().map(|output| &mut output[..]))
            .ok()?;
        let [[height], [x], [y], [z]] = outputs;
        let sample = self.adjuster(true).adjust(base, Sample { height, slope: Vec3::new(x, y, z), is_level: false });
        let normal = if sample.is_level {
            Vec3::Y
        } else {
            normal(shape, shape.up(base).as_vec3(), sample.height, sample.slope)
        };
        Some(Ground { position: self.position(base, sample), normal, height: sample.height })
    }

    fn position(&self, base: DVec3, sample: Sample) -> DVec3 {
        let position = self.settings.centre + base + self.settings.shape.up(base) * f64::from(sample.height);
        if sample.is_level { position.with_y(0.0) } else { position }
    }

    /// The exact heights at positions relative to `centre`, with NaN where there is no ground.
    pub fn heights_under(&self, positions: &[DVec3], centre: DVec3, heights: &mut [f32]) {
        let mut columns: [Column<f64>; 3] = [(); 3].map(|()| smallvec![0.0; positions.len().min(BATCH)]);
        let (shape, mut adjuster) = (self.settings.shape, self.adjuster(false));
        let is_natural = self.level_reach().is_none() && self.settings.edits.is_empty();
        for (positions, heights) in positions.chunks(BATCH).zip(heights.chunks_mut(BATCH)) {
            let bases = columns.each_mut().map(|column| &mut column[..positions.len()]);
            let are_spanned = self.simd.run_wide(Project { shape, centre, positions, bases });
            let [x, y, z] = columns.each_ref().map(|column| &column[..positions.len()]);
            self.sample_heights([x, y, z], heights);
            if are_spanned && is_natural {
                continue;
            }
            for (n, height) in heights.iter_mut().enumerate() {
                let base = DVec3::new(x[n], y[n], z[n]);
                if !are_spanned && !shape.spans(positions[n] - centre) {
                    *height = f32::NAN;
                } else {
                    *height = adjuster.adjust(base, Sample::without_slope(*height)).height;
                }
            }
        }
    }

    /// Turns the base points of vertices of a level into their world positions. They are NaN where the source fails.
    pub fn lift_vertices(&self, level: u8, points: &mut [DVec3]) {
        let [x, y, z] = columns(points);
        let mut outputs: [Column<f32>; 4] = [(); 4].map(|()| smallvec![0.0; points.len()]);
        match self.filter_spacing(level) {
            0.0 => self.sample_heights([&x, &y, &z], &mut outputs[0]),
            spacing => _ = self.sample_source([&x, &y, &z], spacing, outputs.each_mut().map(|output| &mut output[..])),
        }
        let mut adjuster = self.adjuster(false);
        for (point, &height) in points.iter_mut().zip(&outputs[0]) {
            *point = self.position(*point, adjuster.adjust(*point, Sample::without_slope(height)));
        }
    }

    /// Bounds on the heights of the triangles of a level, within `radius` of each base point.
    pub fn ranges_near(&self, level: u8, bases: &[DVec3], radius: f64) -> Column<[f64; 2]> {
        let radius = radius + 2.0 * self.settings.spacing(level);
        let ([x, y, z], level_reach) = (columns(bases), self.level_reach());
        let [mut lows, mut highs]: [Column<f32>; 2] = [(); 2].map(|()| smallvec![f32::NAN; bases.len()]);
        self.sample_ranges([&x, &y, &z], radius + 4.0 * self.filter_spacing(level), &mut lows, &mut highs);
        let bound = |((&centre, min), max)| {
            let (around, mut range) = (Footprint { centre, radius }, HeightRange { min, max });
            if level_reach.is_some_and(|reach| reach.touches(around)) {
                range = range.union(self.level_range(centre.y - radius));
            }
            self.with_margins(level, range, self.settings.edits.range_near(around))
        };
        bases.iter().zip(lows).zip(highs).map(bound).collect()
    }

    /// Bounds on the heights of all the triangles of a level.
    pub fn whole_range(&self, level: u8) -> [f64; 2] {
        let range = self.level_ground.extent().map_or(self.range, |_| self.range.union(self.level_range(0.0)));
        self.with_margins(level, range, self.settings.edits.range())
    }

    fn with_margins(&self, level: u8, range: HeightRange, offsets: HeightRange) -> [f64; 2] {
        let ([low, high], spacing) =
            ([range.min + offsets.min, range.max + offsets.max].map(f64::from), self.settings.spacing(level));
        let rounding = 0.01 * spacing + 1e-6 * low.abs().max(high.abs());
        [low - self.settings.shape.sag(spacing, low) - rounding, high + rounding]
    }
}

pub(super) fn columns(points: &[DVec3]) -> [Column<f64>; 3] {
    [0, 1, 2].map(|axis| points.iter().map(|point| point[axis]).collect())
}

/// Writes base points as columns, and returns whether the terrain spans them all. For one that it does not, it writes
/// a point that is safe to sample. These are plain loops, which the compiler vectorises for the back end.
struct Project<'a> {
    shape: Shape,
    centre: DVec3,
    positions: &'a [DVec3],
    bases: [&'a mut [f64]; 3],
}

impl WideKernel for Project<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Arithmetic>(self, _: L) -> bool {
        let Self { shape, centre, positions, bases: [x, y, z] } = self;
        let (count, mut are_spanned) = (positions.len(), true);
        let (x, y, z) = (&mut x[..count], &mut y[..count], &mut z[..count]);
        match shape {
            Shape::Flat { .. } => {
                for n in 0..count {
                    let local = positions[n] - centre;
                    let is_spanned = shape.spans(local);
                    (x[n], y[n], z[n]) = if is_spanned { (local.x, 0.0, local.z) } else { (0.0, 0.0, 0.0) };
                    are_spanned &= is_spanned;
                }
            }
            Shape::Planet { radius } => {
                for n in 0..count {
                    let local = positions[n] - centre;
                    let scale = local.length_recip();
                    let up = if (scale > 0.0) & (scale < f64::INFINITY) { local * scale } else { DVec3::Y };
                    [x[n], y[n], z[n]] = (up * radius).to_array();
                    are_spanned &= shape.spans(local);
                }
            }
        }
        are_spanned
    }
}
