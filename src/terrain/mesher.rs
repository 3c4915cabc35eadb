//! Makes a node's mesh. Each stage is a plain loop over columns, which the compiler vectorises for the back end.

use std::ops::RangeInclusive;

use glam::{DVec3, Vec3};

use super::mesh_error::{filter_errors, parents_errors};
use super::surface::{Sample, Surface, normal};
use super::{Grid, HeightRange, NodeKey, Shape, TerrainMesh, TerrainSettings, TerrainVertex, border_normals, skirts};
use crate::simd::{Arithmetic, WIDEST, WideKernel};

/// Returns a node's mesh, and the height source's failure if some heights are fallbacks.
pub(super) fn make(surface: &Surface, key: NodeKey, parent: Option<&TerrainMesh>) -> (TerrainMesh, Option<String>) {
    surface.simd.run_wide(Mesher { surface, key, parent })
}

struct Mesher<'a> {
    surface: &'a Surface,
    key: NodeKey,
    parent: Option<&'a TerrainMesh>,
}

/// A column for each quantity of the surface's vertices.
struct Columns {
    base: [Vec<f64>; 3],
    heights: Vec<f32>,
    slopes: [Vec<f32>; 3],
}

impl WideKernel for Mesher<'_> {
    type Output = (TerrainMesh, Option<String>);

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) -> Self::Output {
        let Self { surface, key, parent } = self;
        let TerrainSettings { shape, centre, grid, .. } = surface.settings;
        let mut columns = Columns::new(shape, grid, key);
        let ([x, y, z], [dx, dy, dz]) = (&columns.base, &mut columns.slopes);
        let fault = surface
            .sample_source([x, y, z], surface.filter_spacing(key.level), [&mut columns.heights, dx, dy, dz])
            .err();
        if fault.is_some() {
            columns.repair(surface, key, parent);
        }
        let mut errors = filter_errors(surface, key, &columns.base, &columns.heights);
        let may_be_level = surface.may_be_level(shape.footprint(key));
        let floors = skirts::bottom_heights(surface, key, &columns.heights, may_be_level, fault.is_some());
        let changed = if may_be_level {
            Some([0..=grid.cells(), 0..=grid.cells()])
        } else {
            surface.settings.edits.vertices_in(key, grid.cells())
        };
        let level = changed.map_or_else(Vec::new, |vertices| columns.adjust(surface, vertices));

        let heights = range_of(lanes, &columns.heights);
        let middle = columns.base(columns.heights.len() / 2);
        let mut origin = centre + middle + shape.up(middle) * f64::from(heights.min.midpoint(heights.max));
        if !level.is_empty() {
            // With this rounding, an `f32` offset from the origin can reach y = 0 exactly.
            origin.y = f64::from(origin.y as f32);
        }
        let (mut vertices, mut radius_squared) = columns.vertices(shape, grid, origin - centre);
        if surface.is_filtered() && fault.is_none() {
            border_normals::share(surface, key, |index| columns.base(index), &mut vertices);
        }
        for index in level {
            vertices[index].position[1] = -origin.y as f32;
            vertices[index].normal = Vec3::Y.to_array();
        }

        let depth = f64::from(heights.max) - floors.into_iter().fold(f64::INFINITY, f64::min);
        let (down, depth) = (-shape.up(middle), depth.max(0.0));
        for (side, floor) in floors.into_iter().enumerate() {
            for step in 0..grid.side() {
                let top = grid.index(grid.on_side(side, step));
                let base = columns.base(top);
                let foot = base + up(shape, base) * floor - (origin - centre);
                let aside = foot.distance_squared(down * foot.dot(down).clamp(0.0, depth)) as f32;
                radius_squared = if aside > radius_squared { aside } else { radius_squared };
                vertices.push(TerrainVertex { position: foot.as_vec3().to_array(), ..vertices[top] });
            }
        }
        let radius = radius_squared.sqrt();
        let sag = shape.sag(surface.settings.spacing(key.level), heights.max.into()) as f32;
        errors
            .iter_mut()
            .zip(parents_errors(grid, &columns.heights))
            .for_each(|(error, parents)| *error += parents / 2.0 + sag);
        (
            TerrainMesh { key, grid, origin, vertices, heights, errors, radius, skirt_drop: (down * depth).as_vec3() },
            fault,
        )
    }
}

/// [`Shape::up`] with no square root and no branch, for a point of the base surface.
#[inline(always)]
fn up(shape: Shape, base: DVec3) -> DVec3 {
    base * shape.curvature() + if matches!(shape, Shape::Flat { .. }) { DVec3::Y } else { DVec3::ZERO }
}

#[inline(always)]
pub(super) fn vertex_normal(shape: Shape, base: DVec3, height: f32, slope: Vec3) -> Vec3 {
    normal(shape, up(shape, base).as_vec3(), height, slope)
}

impl Columns {
    #[inline(always)]
    fn new(shape: Shape, grid: Grid, key: NodeKey) -> Self {
        let (side, count) = (grid.side(), grid.side() * grid.side());
        let coordinates = |node: u32| -> Vec<f64> {
            let (first, cells) = (node as usize * grid.cells(), grid.cells() << key.level);
            (first..first + side).map(|line| shape.warp(line as f64 / cells as f64)).collect()
        };
        let (across, [mut x, mut y, mut z]) = (coordinates(key.x), [(); 3].map(|()| vec![0.0; count]));
        for (row, along) in coordinates(key.y).into_iter().enumerate() {
            let start = row * side;
            for (((x, y), z), &across) in x[start..].iter_mut().zip(&mut y[start..]).zip(&mut z[start..]).zip(&across) {
                [*x, *y, *z] = shape.point(key.face, across, along).to_array();
            }
        }
        Self { base: [x, y, z], heights: vec![0.0; count], slopes: [(); 3].map(|()| vec![0.0; count]) }
    }

    #[inline(always)]
    fn base(&self, index: usize) -> DVec3 {
        DVec3::new(self.base[0][index], self.base[1][index], self.base[2][index])
    }

    fn set(&mut self, index: usize, height: f32, slope: Vec3) {
        self.heights[index] = height;
        [self.slopes[0][index], self.slopes[1][index], self.slopes[2][index]] = slope.to_array();
    }

    fn get(&self, index: usize) -> (f32, Vec3) {
        (self.heights[index], Vec3::from(self.slopes.each_ref().map(|slopes| slopes[index])))
    }

    /// Replaces the heights and slopes that are NaN.
    ///
    /// Valid neighbours are preferred to the parent, whose estimate is coarser and would be inherited by every deeper
    /// level.
    #[cold]
    fn repair(&mut self, surface: &Surface, key: NodeKey, parent: Option<&TerrainMesh>) {
        let grid = surface.settings.grid;
        let samples: Vec<_> = (0..self.heights.len()).map(|index| self.get(index)).collect();
        let is_good = |(height, slope): &(f32, Vec3)| !height.is_nan() && !slope.is_nan();
        let known = samples.iter().filter(|(height, _)| !height.is_nan()).map(|&(height, _)| (height, Vec3::ZERO));
        let last_resort = mean(known).unwrap_or((0f32.clamp(surface.range.min, surface.range.max), Vec3::ZERO));
        for (index, &(own, _)) in samples.iter().enumerate().filter(|(_, sample)| !is_good(sample)) {
            let around = |line: usize| line.saturating_sub(1)..=grid.cells().min(line + 1);
            let neighbours = around(index / grid.side())
                .flat_map(|row| around(index % grid.side()).map(move |column| grid.index([column, row])));
            let (height, slope) = mean(neighbours.map(|neighbour| samples[neighbour]).filter(is_good))
                .or_else(|| Some(self.on_parent(surface, key, parent?, index)))
                .unwrap_or(last_resort);
            self.set(index, if own.is_nan() { height } else { own }, slope);
        }
    }

    fn on_parent(&self, surface: &Surface, key: NodeKey, parent: &TerrainMesh, index: usize) -> (f32, Vec3) {
        let TerrainSettings { shape, centre, grid, .. } = surface.settings;
        let column = key.x as usize % 2 * grid.cells() + index % grid.side();
        let row = key.y as usize % 2 * grid.cells() + index / grid.side();
        // Each vertex is at one of the parent's, or halfway along an edge of one of its triangles.
        let ends = [[column.div_ceil(2), row / 2], [column / 2, row.div_ceil(2)]].map(|end| grid.index(end));
        let [first, second] = ends.map(|end| shape.height_of(parent.position(end) - centre) as f32);
        let normal: Vec3 = ends.iter().map(|&end| Vec3::from(parent.vertices[end].normal)).sum();
        let upright = normal.dot(shape.up(self.base(index)).as_vec3()).max(1e-6);
        (first.midpoint(second), -normal / upright)
    }

    /// Applies level ground and edits to some vertices, and returns those that are exactly level.
    fn adjust(&mut self, surface: &Surface, [columns, rows]: [RangeInclusive<usize>; 2]) -> Vec<usize> {
        let (grid, mut adjuster, mut level) = (surface.settings.grid, surface.adjuster(true), Vec::new());
        for index in rows.flat_map(|row| columns.clone().map(move |column| grid.index([column, row]))) {
            let (height, slope) = self.get(index);
            let sample = adjuster.adjust(self.base(index), Sample { height, slope, is_level: false });
            self.set(index, sample.height, sample.slope);
            level.extend(sample.is_level.then_some(index));
        }
        level
    }

    /// The surface's vertices, and the square of the farthest's distance from `origin`, which is relative to the
    /// terrain's centre.
    #[inline(always)]
    fn vertices(&self, shape: Shape, grid: Grid, origin: DVec3) -> (Vec<TerrainVertex>, f32) {
        let count = self.heights.len();
        let ([x, y, z], [dx, dy, dz]) = (&self.base, &self.slopes);
        let (x, y, z, dx, dy, dz) = (&x[..count], &y[..count], &z[..count], &dx[..count], &dy[..count], &dz[..count]);
        let mut vertices = Vec::with_capacity(grid.vertex_count());
        vertices.resize(count, TerrainVertex::default());
        // The bits of positive floats are in order, and the compiler vectorises a maximum of integers.
        let mut farthest = 0;
        for n in 0..count {
            let (base, height) = (DVec3::new(x[n], y[n], z[n]), self.heights[n]);
            let position = (base + up(shape, base) * f64::from(height) - origin).as_vec3();
            let normal = vertex_normal(shape, base, height, Vec3::new(dx[n], dy[n], dz[n]));
            vertices[n] = TerrainVertex { position: position.to_array(), normal: normal.to_array() };
            farthest = position.length_squared().to_bits().max(farthest);
        }
        (vertices, f32::from_bits(farthest))
    }
}

/// The mean height and slope, or `None` if there are no samples.
fn mean(samples: impl Iterator<Item = (f32, Vec3)>) -> Option<(f32, Vec3)> {
    let (count, heights, slopes) =
        samples.fold((0.0, 0.0, DVec3::ZERO), |(count, heights, slopes), (height, slope)| {
            (count + 1.0, heights + f64::from(height), slopes + slope.as_dvec3())
        });
    (count > 0.0).then(|| ((heights / count) as f32, (slopes / count).as_vec3()))
}

#[inline(always)]
fn range_of<L: Arithmetic>(lanes: L, heights: &[f32]) -> HeightRange {
    let (mut min, mut max) = (lanes.splat(f32::INFINITY), lanes.splat(f32::NEG_INFINITY));
    for start in (0..heights.len()).step_by(L::WIDTH) {
        // The last block overlaps the one before it.
        let block = lanes.load_from(&heights[start.min(heights.len() - L::WIDTH)..]);
        min = lanes.select(lanes.less(block, min), block, min);
        max = lanes.select(lanes.less(max, block), block, max);
    }
    let (mut least, mut greatest) = ([f32::INFINITY; WIDEST], [f32::NEG_INFINITY; WIDEST]);
    lanes.store_to(min, &mut least);
    lanes.store_to(max, &mut greatest);
    HeightRange {
        min: least.into_iter().fold(f32::INFINITY, f32::min),
        max: greatest.into_iter().fold(f32::NEG_INFINITY, f32::max),
    }
}
