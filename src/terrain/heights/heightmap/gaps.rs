//! Fills the samples that have no data with a smooth surface that meets their rim.
//!
//! That surface solves Laplace's equation. Each mip starts from the solution of the next, so a few sweeps are enough
//! for a gap of any size.

use glam::DVec2;

use super::raster::Image;
use super::reduce::Axis;

const SWEEPS: usize = 24;
/// Each step overshoots by this factor, which spreads it much faster (successive over-relaxation).
const RELAXATION: f32 = 1.7;

/// An image with no valid sample is left as it is.
pub(super) fn fill(image: &mut Image) {
    let gaps: Vec<_> =
        (0..image.heights.len() as u32).filter(|&index| image.heights[index as usize].is_nan()).collect();
    if gaps.is_empty() || gaps.len() == image.heights.len() {
        return;
    }
    let [columns, rows] = image.size;
    let place = |index: u32| [(index % columns as u32) as usize, (index / columns as u32) as usize];
    if image.size == [2, 2] {
        let valid = image.heights.iter().filter(|height| !height.is_nan());
        let mean = valid.sum::<f32>() / (4 - gaps.len()) as f32;
        return gaps.iter().for_each(|&index| image.heights[index as usize] = mean);
    }
    let (mut coarse, axes) = (image.halved(), Axis::both(image.size, 1));
    fill(&mut coarse);
    for &index in &gaps {
        let [(x, across), (y, down)] = [0, 1].map(|axis| axes[axis].cell(place(index)[axis] as f64));
        image.heights[index as usize] = coarse.blend([x, y], DVec2::new(across, down)) as f32;
    }
    for _ in 0..SWEEPS {
        for &index in &gaps {
            let ([x, y], index, heights) = (place(index), index as usize, &mut image.heights);
            let [west, north] = [index - usize::from(x > 0), index - if y > 0 { columns } else { 0 }];
            let [east, south] = [index + usize::from(x + 1 < columns), index + if y + 1 < rows { columns } else { 0 }];
            let mean = (heights[west] + (heights[east] + heights[north] + heights[south])) / 4.0;
            heights[index] += (mean - heights[index]) * RELAXATION;
        }
    }
}
