//! Gives a vertex on a node's border the same normal in the mesh of every level.
//!
//! A source that filters has other slopes at each level. So every node takes the normal from the coarsest level that has
//! the vertex on a border. The exact slope would do too, but far nodes would then alias, and read a large map's file.

use glam::{DVec3, Vec3};

use super::mesher::vertex_normal;
use super::queries::columns;
use super::surface::{Sample, Surface};
use super::{Grid, NodeKey, TerrainVertex};

/// `base` gives a vertex's point on the base surface.
pub(super) fn share(surface: &Surface, key: NodeKey, base: impl Fn(usize) -> DVec3, vertices: &mut [TerrainVertex]) {
    let (grid, shape) = (surface.settings.grid, surface.settings.shape);
    // Every other vertex is in no coarser mesh.
    let border = (0..4).flat_map(|side| (0..grid.cells()).step_by(2).map(move |step| grid.on_side(side, step)));
    let mut shared: Vec<_> = border.map(|vertex| (coarsest_level(key, grid, vertex), grid.index(vertex))).collect();
    shared.retain(|&(level, _)| level < key.level);
    shared.sort_unstable();
    let mut adjuster = surface.adjuster(true);
    for of_level in shared.chunk_by(|a, b| a.0 == b.0) {
        let bases: Vec<_> = of_level.iter().map(|&(_, index)| base(index)).collect();
        let ([x, y, z], mut outputs) = (columns(&bases), [(); 4].map(|()| vec![0.0; bases.len()]));
        let spacing = surface.filter_spacing(of_level[0].0);
        if surface.sample_source([&x, &y, &z], spacing, outputs.each_mut().map(Vec::as_mut_slice)).is_err() {
            continue;
        }
        for (n, (&(_, index), &base)) in of_level.iter().zip(&bases).enumerate() {
            let [height, dx, dy, dz] = outputs.each_ref().map(|values| values[n]);
            let sample = adjuster.adjust(base, Sample { height, slope: Vec3::new(dx, dy, dz), is_level: false });
            vertices[index].normal = vertex_normal(shape, base, sample.height, sample.slope).to_array();
        }
    }
}

/// The coarsest level at which a vertex of a node's border is a vertex too, and on a border.
fn coarsest_level(key: NodeKey, grid: Grid, [column, row]: [usize; 2]) -> u8 {
    let halvings = |node: u32, line: usize| (u64::from(node) * grid.cells() as u64 + line as u64).trailing_zeros();
    let (across, along) = (halvings(key.x, column), halvings(key.y, row));
    key.level.saturating_sub(across.min(along).min(across.max(along) - grid.cells().ilog2()) as u8)
}
