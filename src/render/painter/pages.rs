//! What the GPU holds for 64 consecutive entity numbers.

use glam::{Vec3, Vec3A, Vec4};

use super::records::{Rows, Writer, row};
use super::reserve_sparingly;
use super::volumes::FAR;
use crate::Aabb;
use crate::protocol::{FIRST_PAGE, PAGE};
use crate::render::retained::Row;
use crate::scene::MatrixRun;

/// The offsets of a page's parts, as in records.wgsl.
const BOX: u32 = 1;
const LOOKS: u32 = 3;
const MATRICES: u32 = LOOKS + PAGE as u32 / 4;

/// Each mask has a bit for each of the page's entities.
#[repr(C)]
pub(super) struct Page {
    pub rows: Rows,
    pub judged: u64,
    pub outside: u64,
    /// Those that have a look.
    pub shown: u64,
    /// Those among them that are in the scene's clusters.
    pub attached: u64,
    pub mirrored: u64,
    /// Those that their verdicts allow to be drawn, and those that are clipped.
    masks: [u64; 2],
    /// The least and the greatest of each element of the matrices that it has ever had.
    extremes: [[Vec4; 2]; 3],
    /// How far its looks have ever reached from their origins.
    reach: Vec3,
    /// A box that holds its entities, in the scene's coordinates. It never shrinks.
    pub bounds: Option<Aabb>,
    /// The handle of each one's look.
    pub looks: [u16; PAGE],
}

/// A scene's pages, by their indices.
#[derive(Default)]
pub(super) struct Pages(Vec<Option<Box<Page>>>);

impl Pages {
    pub fn get(&self, index: usize) -> Option<&Page> {
        self.0.get(index.wrapping_sub(FIRST_PAGE))?.as_deref()
    }

    pub fn get_or_add(&mut self, index: usize) -> &mut Page {
        if self.0.len() <= index - FIRST_PAGE {
            reserve_sparingly(&mut self.0, index - FIRST_PAGE + 1);
            self.0.resize_with(index - FIRST_PAGE + 1, || None);
        }
        self.0[index - FIRST_PAGE].get_or_insert_with(|| Box::new(Page::new()))
    }

    pub fn slots(&self) -> &[Option<Box<Page>>] {
        &self.0
    }

    pub fn indices(&self) -> std::ops::Range<usize> {
        FIRST_PAGE..FIRST_PAGE + self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Page)> {
        self.indices().filter_map(|index| Some((index, self.get(index)?)))
    }

    pub fn release(self, writer: &mut Writer) {
        self.0.into_iter().flatten().for_each(|mut page| writer.free(&mut page.rows));
    }
}

impl Page {
    fn new() -> Self {
        let (rows, judged, outside, shown, attached, mirrored, masks, reach, bounds) = Default::default();
        let (extremes, looks) = ([[Vec4::splat(FAR), Vec4::splat(-FAR)]; 3], [0; PAGE]);
        Self { rows, judged, outside, shown, attached, mirrored, masks, extremes, reach, bounds, looks }
    }

    pub fn drawn(&self) -> u64 {
        self.masks[0] & self.shown
    }

    /// The entities that have the look of the one in `lane`, and are mirrored if it is.
    pub fn like(&self, lane: usize) -> u64 {
        let same = self.looks.iter().rfold(0, |same, &look| 2 * same + u64::from(look == self.looks[lane]));
        same & self.shown & if self.is_mirrored(lane) { self.mirrored } else { !self.mirrored }
    }

    pub fn is_mirrored(&self, lane: usize) -> bool {
        self.mirrored >> lane & 1 == 1
    }

    pub fn make_room_for(&mut self, look: Aabb) {
        self.reach = self.reach.max(look.min.abs()).max(look.max.abs());
    }

    /// Gives the page rows for all that it shows. Returns whether they are new, or `None` if the records are full.
    pub fn allocate(&mut self, writer: &mut Writer) -> Option<bool> {
        let rows_for = |lanes: u32| MATRICES + 3 * lanes;
        let needed = rows_for(u64::BITS - self.shown.leading_zeros());
        if self.rows.len >= needed {
            return Some(false);
        }
        // A small scene pays only for the lanes that it uses, and one that grows moves each page once.
        let len = if self.rows.len == 0 { needed } else { rows_for(PAGE as u32) };
        writer.free(&mut self.rows);
        self.rows = writer.allocate_page(len)?;
        // No verdicts give these masks, so the real ones will be sent.
        (self.masks, self.bounds) = ([0, u64::MAX], None);
        Some(true)
    }

    /// Returns the entities that were not drawn before.
    pub fn send_masks(&mut self, masks: [u64; 2], writer: &mut Writer) -> u64 {
        let before = std::mem::replace(&mut self.masks, masks);
        if before != masks {
            writer.write(self.rows.address, &[bytemuck::cast(masks)]);
        }
        masks[0] & !before[0]
    }

    pub fn send_looks(&self, words: &[u32; PAGE], writer: &mut Writer) {
        writer.write(self.rows.address + LOOKS, bytemuck::cast_slice::<_, Row>(words));
    }

    /// Sends some entities' matrices, and the page's box if that has grown. Returns those that are mirrored.
    #[inline]
    pub fn send_matrices(&mut self, run: &MatrixRun, lanes: u64, scene: u32, writer: &mut Writer) -> u64 {
        let (mut extremes, mut mirrored) = (self.extremes, 0);
        writer.write_matrices(self.rows.address + MATRICES, lanes, run.rows, |lane, matrix| {
            let rows = matrix.map(Vec4::from_array);
            for ([low, high], row) in extremes.iter_mut().zip(rows) {
                // These comparisons ignore NaN.
                (*low, *high) = (Vec4::select(row.cmplt(*low), row, *low), Vec4::select(row.cmpgt(*high), row, *high));
            }
            let [x, y, z] = rows.map(Vec3A::from_vec4);
            mirrored |= u64::from(x.dot(y.cross(z)) < 0.0) << lane;
        });
        self.extremes = extremes;

        let ends = extremes.map(|[low, high]| {
            let half = low.abs().max(high.abs()).truncate().min(Vec3::splat(FAR)).dot(self.reach);
            [(low.w - half).max(-FAR), (high.w + half).min(FAR)]
        });
        let bounds = Aabb::new(ends.map(|[low, _]| low), ends.map(|[_, high]| high));
        if self.bounds.replace(bounds) != Some(bounds) {
            let (centre, half) = (bounds.min.midpoint(bounds.max), (bounds.max - bounds.min) / 2.0);
            // The margin covers the rounding of the centre.
            writer.write(self.rows.address + BOX, &[row(centre, scene), row(half + centre.abs() * 1e-6, 0)]);
        }
        mirrored
    }
}
