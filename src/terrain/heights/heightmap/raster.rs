//! Grids of heights, wherever they are kept.

use std::ops::Range;

use super::encoding::Encoding;
use crate::terrain::TerrainError;

const MAX_SIDE: u64 = 1 << 20;

/// Columns and rows.
pub(super) type Window = [Range<usize>; 2];
/// Takes a run of heights, with the column and row of its first.
pub(super) type Visitor<'a> = &'a mut dyn FnMut([usize; 2], &[f32]);

/// Heights in metres, with NaN for no data.
pub(super) trait Raster: Send + Sync {
    fn size(&self) -> [usize; 2];

    /// Passes on the window's heights, in whichever order is quickest. It may skip gaps, and repeat samples.
    fn visit(&self, window: &Window, visitor: Visitor) -> Result<(), TerrainError>;

    fn read(&self, window: &Window) -> Result<Image, TerrainError> {
        let size = window.each_ref().map(ExactSizeIterator::len);
        let mut image = Image { size, heights: vec![f32::NAN; size[0] * size[1]] };
        self.visit(window, &mut |[column, row], heights| {
            let kept = &mut image.heights[(row - window[1].start) * size[0] + column - window[0].start..];
            kept.iter_mut().zip(heights).for_each(|(kept, &new)| *kept = if new.is_nan() { *kept } else { new });
        })?;
        Ok(image)
    }
}

pub(super) fn whole(size: [usize; 2]) -> Window {
    size.map(|side| 0..side)
}

/// The part of a window that is in a rectangle, relative to the rectangle's corner.
pub(super) fn part_in(window: &Window, corner: [usize; 2], size: [usize; 2]) -> Option<Window> {
    let part = [0, 1].map(|axis| {
        window[axis].start.saturating_sub(corner[axis])..window[axis].end.saturating_sub(corner[axis]).min(size[axis])
    });
    part.iter().all(|range| !range.is_empty()).then_some(part)
}

pub(super) fn check_size(size: [u64; 2]) -> Result<[usize; 2], TerrainError> {
    if size.iter().all(|side| (2..=MAX_SIDE).contains(side)) {
        return Ok(size.map(|side| side as usize));
    }
    let (value, rule) = (format!("{} by {}", size[0], size[1]), format!("from 2 to {MAX_SIDE} each way"));
    Err(TerrainError::setting("size", value, rule))
}

/// Heights in memory, row by row.
pub(super) struct Image {
    pub size: [usize; 2],
    pub heights: Vec<f32>,
}

impl Raster for Image {
    fn size(&self) -> [usize; 2] {
        self.size
    }

    fn visit(&self, [columns, rows]: &Window, visitor: Visitor) -> Result<(), TerrainError> {
        for row in rows.clone() {
            visitor([columns.start, row], &self.heights[row * self.size[0]..][columns.clone()]);
        }
        Ok(())
    }
}

/// Pixels in memory, as their file stores them. The first channel is the height, and the last of two or four is alpha.
pub(super) struct Pixels<T> {
    pub data: Vec<T>,
    pub size: [usize; 2],
    pub channels: usize,
    pub encoding: Encoding,
}

impl<T: bytemuck::Pod + Send + Sync> Raster for Pixels<T> {
    fn size(&self) -> [usize; 2] {
        self.size
    }

    fn visit(&self, [columns, rows]: &Window, visitor: Visitor) -> Result<(), TerrainError> {
        let (bytes, depth): (&[u8], _) = (bytemuck::cast_slice(&self.data), self.encoding.sample.bytes());
        let (stride, mut heights, mut firsts) = (depth * self.channels, vec![0.0; columns.len()], Vec::new());
        for row in rows.clone() {
            let pixels = &bytes[(row * self.size[0] + columns.start) * stride..][..columns.len() * stride];
            if self.channels > 1 {
                firsts.clear();
                firsts.extend(pixels.chunks_exact(stride).flat_map(|pixel| &pixel[..depth]));
            }
            self.encoding.decode(if self.channels > 1 { &firsts } else { pixels }, &mut heights);
            if self.channels.is_multiple_of(2) {
                let is_clear = |pixel: &[u8]| pixel[stride - depth..].iter().all(|&byte| byte == 0);
                let clear = heights.iter_mut().zip(pixels.chunks_exact(stride)).filter(|(_, pixel)| is_clear(pixel));
                clear.for_each(|(height, _)| *height = f32::NAN);
            }
            visitor([columns.start, row], &heights);
        }
        Ok(())
    }
}

/// A raster with its rows in the opposite order.
pub(super) struct Flipped(pub Box<dyn Raster>);

impl Raster for Flipped {
    fn size(&self) -> [usize; 2] {
        self.0.size()
    }

    fn visit(&self, [columns, rows]: &Window, visitor: Visitor) -> Result<(), TerrainError> {
        let count = self.size()[1];
        self.0.visit(&[columns.clone(), count - rows.end..count - rows.start], &mut |[column, row], heights| {
            visitor([column, count - 1 - row], heights);
        })
    }
}
