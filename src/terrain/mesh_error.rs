//! Estimates how far a mesh is from the exact surface, for each quarter of its node.

use super::surface::Surface;
use super::{Grid, NodeKey};

/// The quarter of the pair of cells that starts at this column and row.
#[inline(always)]
fn quarter(grid: Grid, column: usize, row: usize) -> usize {
    usize::from(column >= grid.cells() / 2) + 2 * usize::from(row >= grid.cells() / 2)
}

/// How far the vertices of each quarter are, at most, from the triangles of every other row and column, which are the parent's.
///
/// Halving the spacing about halves the error on rough ground, and does better on smooth ground. So this gives a mesh's
/// own error with no further sample.
#[inline(always)]
pub(super) fn parents_errors(grid: Grid, heights: &[f32]) -> [f32; 4] {
    let error = |middle: f32, a: f32, b: f32| (middle - (a + b) * 0.5).abs().to_bits();
    let (side, mut worst) = (grid.side(), [0; 4]);
    for (y, rows) in heights.windows(3 * side).step_by(2 * side).enumerate() {
        let (near, middle, far) = (&rows[..side], &rows[side..2 * side], &rows[2 * side..]);
        for x in (0..grid.cells() / 2).map(|cell| 2 * cell) {
            let sides = error(near[x + 1], near[x], near[x + 2]).max(error(middle[x], near[x], far[x]));
            let others = error(far[x + 1], far[x], far[x + 2]).max(error(middle[x + 2], near[x + 2], far[x + 2]));
            let worst = &mut worst[quarter(grid, x, 2 * y)];
            *worst = sides.max(*worst).max(others).max(error(middle[x + 1], near[x + 2], far[x]));
        }
    }
    worst.map(f32::from_bits)
}

/// How much the source's filter has moved a quarter of the vertices, judged against a filter four times as fine.
///
/// A filter smooths the very bumps that [`parents_errors`] measures. The exact heights would show them too, but a far
/// node of a large map would then have to read its file.
pub(super) fn filter_errors(surface: &Surface, key: NodeKey, bases: &[Vec<f64>; 3], heights: &[f32]) -> [f32; 4] {
    let (grid, spacing, mut worst) = (surface.settings.grid, surface.filter_spacing(key.level), [0f32; 4]);
    if spacing == 0.0 || !surface.is_filtered() {
        return worst;
    }
    let odd = || (1..grid.cells()).step_by(2);
    let vertices: Vec<_> = odd().flat_map(|row| odd().map(move |column| [column, row])).collect();
    let [x, y, z] =
        bases.each_ref().map(|axis| Vec::from_iter(vertices.iter().map(|&vertex| axis[grid.index(vertex)])));
    let mut outputs = [(); 4].map(|()| vec![0.0; vertices.len()]);
    // Samples that fail are NaN, which `max` skips.
    _ = surface.sample_source([&x, &y, &z], spacing / 4.0, outputs.each_mut().map(Vec::as_mut_slice));
    for (&[column, row], finer) in vertices.iter().zip(&outputs[0]) {
        let worst = &mut worst[quarter(grid, column, row)];
        *worst = worst.max((finer - heights[grid.index([column, row])]).abs());
    }
    worst
}
