//! Requests the memory of the scenes and the pages whose turns come next.

use super::ScenePainter;
use crate::render::painter::pages::Page;
use crate::scene::MatrixRun;
use crate::simd::{Arithmetic, CACHE_LINE, WideKernel, ones};

/// In a larger scene, each page requests the next.
const FIRST_PAGES: usize = 3;

/// The next three painters. Each step follows the pointers that the one before it requested.
pub(in crate::render::painter) struct PrefetchPainters<'a>(pub [Option<&'a ScenePainter>; 3]);

pub(super) struct PrefetchPage<'a>(pub Option<&'a Page>, pub Option<MatrixRun<'a>>);

impl WideKernel for PrefetchPainters<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let [first, second, third] = self.0;
        if let Some(painter) = third {
            let lines = std::mem::offset_of!(ScenePainter, assets).div_ceil(CACHE_LINE);
            lanes.prefetch_lines(std::ptr::from_ref(painter).cast(), lines);
        }
        if let Some(painter) = second {
            lanes.prefetch_lines(painter.touched.as_words().as_ptr().cast(), 3);
            lanes.prefetch_item(painter.pages.slots(), 0);
        }
        for page in first.map_or(&[][..], |painter| painter.pages.slots()).iter().take(FIRST_PAGES) {
            PrefetchPage(page.as_deref(), None).run(lanes);
        }
    }
}

impl WideKernel for PrefetchPage<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        if let Some(page) = self.0 {
            lanes.prefetch_lines(std::ptr::from_ref(page).cast(), std::mem::offset_of!(Page, looks) / CACHE_LINE + 1);
        }
        if let Some(run) = self.1 {
            for lane in ones(run.selected) {
                lanes.prefetch_item(run.rows, lane);
            }
        }
    }
}
