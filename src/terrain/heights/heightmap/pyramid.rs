//! A map's mips. A small map has them all in memory. A large one has only the coarse ones, and reads pages of the rest.

use std::sync::{Arc, Mutex};

use glam::DVec2;
use rustc_hash::FxHashMap;

use super::extremes::Extremes;
use super::gaps;
use super::raster::{Image, Raster, whole};
use super::reduce::{Axis, reduce, reduce_whole};
use crate::jobs::lock;
use crate::terrain::{HeightRange, TerrainError};

/// A map of up to this many samples is read whole, and never touches its files again.
const SMALL: u64 = 4097 * 4097;
/// The most texels in the finest mip that a large map keeps in memory.
const OVERVIEW: u64 = 2049 * 2049;
/// The mip whose texels bound a small map's heights.
const EXTREMES_LEVEL: u32 = 3;
/// Cells along a page's side. Pages repeat each other's edges, so that a cell's corners are in one page.
const PAGE: usize = 128;
/// With 65 KiB in each, these take 64 MiB.
const MAX_PAGES: usize = 1000;

/// A mip's level, and a page's column and row in it.
type PageKey = (u32, [usize; 2]);

pub(super) struct Pyramid {
    pub size: [usize; 2],
    /// The level of the first of `mips`.
    first: u32,
    mips: Vec<Image>,
    extremes: Extremes,
    stream: Option<Stream>,
}

struct Stream {
    raster: Box<dyn Raster>,
    cache: Mutex<PageCache>,
}

#[derive(Default)]
struct PageCache {
    /// Each page with the time of its last use.
    pages: FxHashMap<PageKey, (Arc<Image>, u64)>,
    clock: u64,
    last_error: Option<TerrainError>,
}

impl PageCache {
    fn get(&mut self, key: PageKey) -> Option<Arc<Image>> {
        self.clock += 1;
        let (page, used) = self.pages.get_mut(&key)?;
        *used = self.clock;
        Some(page.clone())
    }

    fn insert(&mut self, key: PageKey, page: Arc<Image>) {
        if self.pages.len() >= MAX_PAGES {
            let oldest = self.pages.values().map(|&(_, used)| used).min();
            self.pages.retain(|_, (_, used)| Some(*used) != oldest);
        }
        self.clock += 1;
        self.pages.insert(key, (page, self.clock));
    }
}

impl Pyramid {
    /// Reads every sample once. Returns `None` if all of them are gaps.
    pub fn new(raster: Box<dyn Raster>) -> Result<Option<Self>, TerrainError> {
        let size = raster.size();
        let texels = |level| Axis::both(size, level).map(|axis| axis.texels() as u64).iter().product::<u64>();
        let first = if texels(0) <= SMALL { 0 } else { (1..).find(|&level| texels(level) <= OVERVIEW).unwrap_or(0) };
        let overview = (first > 0).then(|| reduce_whole(&*raster, first)).transpose()?;
        let mut finest =
            overview.as_ref().map_or_else(|| raster.read(&whole(size)), |overview| Ok(overview.means()))?;
        gaps::fill(&mut finest);
        if finest.heights[0].is_nan() {
            return Ok(None);
        }
        let extremes = match overview {
            Some(overview) => Extremes::new(overview, &finest, first),
            None => {
                let mip = reduce_whole(&finest, EXTREMES_LEVEL)?;
                let means = mip.means();
                Extremes::new(mip, &means, EXTREMES_LEVEL)
            }
        };
        let mips = std::iter::successors(Some(finest), |mip| (mip.size != [2, 2]).then(|| mip.halved())).collect();
        let stream = (first > 0).then(|| Stream { raster, cache: Mutex::default() });
        Ok(Some(Self { size, first, mips, extremes, stream }))
    }

    /// The level of the coarsest mip.
    pub fn top(&self) -> u32 {
        self.first + self.mips.len() as u32 - 1
    }

    /// Bounds the heights in a rectangle of columns and rows.
    pub fn range_within(&self, min: DVec2, max: DVec2) -> HeightRange {
        // A gap in a page takes its height from coarser mips, whose texels lie farther off.
        let margin = f64::from(if self.stream.is_some() { 2u32 << self.first } else { 1 });
        self.extremes.within(min - margin, max + margin)
    }

    pub fn last_error(&self) -> Option<TerrainError> {
        lock(&self.stream.as_ref()?.cache).last_error.clone()
    }

    pub fn sampler(&self, level: u32) -> Sampler<'_> {
        let mip = level.checked_sub(self.first).map(|index| &self.mips[index as usize]);
        Sampler { pyramid: self, level, axes: Axis::both(self.size, level), mip, pages: Default::default() }
    }

    /// The lock is not held during a read, so two threads may both read a page. They get the same.
    fn page(&self, key: PageKey) -> Option<Arc<Image>> {
        let stream = self.stream.as_ref()?;
        if let Some(page) = lock(&stream.cache).get(key) {
            return Some(page);
        }
        let page =
            self.read_page(&*stream.raster, key).map_err(|error| lock(&stream.cache).last_error = Some(error)).ok()?;
        if page.heights.iter().any(|height| height.is_nan()) {
            return None;
        }
        let page = Arc::new(page);
        lock(&stream.cache).insert(key, page.clone());
        Some(page)
    }

    fn read_page(&self, raster: &dyn Raster, (level, place): PageKey) -> Result<Image, TerrainError> {
        let axes = Axis::both(self.size, level);
        let window = [0, 1].map(|axis| place[axis] * PAGE..((place[axis] + 1) * PAGE + 1).min(axes[axis].texels()));
        let mut page = if level == 0 { raster.read(&window)? } else { reduce(raster, level, &window)?.means() };
        let (mut coarser, columns) = (self.sampler(level + 1), page.size[0]);
        for (index, height) in page.heights.iter_mut().enumerate().filter(|(_, height)| height.is_nan()) {
            let texel = [window[0].start + index % columns, window[1].start + index / columns];
            *height = coarser.height([0, 1].map(|axis| axes[axis].place(texel[axis]) as f64).into()) as f32;
        }
        Ok(page)
    }
}

/// Reads one mip for one batch of points.
pub(super) struct Sampler<'a> {
    pyramid: &'a Pyramid,
    level: u32,
    axes: [Axis; 2],
    mip: Option<&'a Image>,
    /// The last pages used, so that few points take the cache's lock. Neighbouring pages have different slots.
    pages: [Option<PageSlot>; 4],
}

struct PageSlot {
    place: [usize; 2],
    page: Option<Arc<Image>>,
}

impl Sampler<'_> {
    /// The height at a column and row of the whole map, or NaN if the file can no longer be read.
    #[inline]
    pub fn height(&mut self, place: DVec2) -> f64 {
        let ((x, across), (y, down)) = (self.axes[0].cell(place.x), self.axes[1].cell(place.y));
        let share = DVec2::new(across, down);
        if let Some(mip) = self.mip {
            return mip.blend([x, y], share);
        }
        let place = [x / PAGE, y / PAGE];
        let slot = &mut self.pages[place[0] % 2 + 2 * (place[1] % 2)];
        slot.take_if(|slot| slot.place != place);
        let slot = slot.get_or_insert_with(|| PageSlot { place, page: self.pyramid.page((self.level, place)) });
        slot.page.as_ref().map_or(f64::NAN, |page| page.blend([x % PAGE, y % PAGE], share))
    }
}
