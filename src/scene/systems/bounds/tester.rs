//! Tests the box of each entity that moved or changed its shape.

use super::{Bounds, Flags, parts};
use crate::bounds::{Fit, Land, Test};
use crate::jobs::Jobs;
use crate::math::{BoxLanes, Matrix, MatrixLanes};
use crate::protocol::{EntitySet, PAGE, locate, number_at};
use crate::scene::systems::models::Models;
use crate::scene::systems::shapes::Shapes;
use crate::simd::{Arithmetic, Simd, WIDEST, WideKernel, ones};
use crate::transforms::{Run, Transforms, Visitor};

/// What entities are tested against, and with what.
pub(in crate::scene) struct Rules<'a> {
    /// `None` for a global scene.
    pub land: Option<&'a Land>,
    pub fit: Fit,
    pub test: Test,
    pub shapes: &'a Shapes,
    pub models: &'a Models,
    pub simd: Simd,
    pub jobs: &'a Jobs,
}

/// One step's tests of one scene.
pub(in crate::scene) struct Tester<'a> {
    flags: &'a mut [Flags],
    reshaped: &'a EntitySet,
    rules: &'a Rules<'a>,
    /// How many compound shapes' hulls have failed.
    failed_hulls: u32,
}

impl<'a> Tester<'a> {
    #[inline]
    pub fn new(bounds: &'a mut Bounds, rules: &'a Rules<'a>) -> Self {
        bounds.take_retries();
        Self { flags: &mut bounds.flags, reshaped: &bounds.reshaped, rules, failed_hulls: 0 }
    }

    /// Tests what changed its shape without moving, and then the parts of the shapes whose hulls failed.
    #[inline]
    pub fn finish(mut self, transforms: &Transforms) {
        if !self.reshaped.is_empty() {
            self.rules.simd.run_wide(TestReshaped(&mut self, transforms));
        }
        if self.failed_hulls > 0 {
            parts::test(self.flags, self.failed_hulls as usize, self.reshaped, transforms, self.rules);
        }
    }

    /// Gives a bit for each lane that fails. Only the lanes in `wanted` are valid.
    #[inline(always)]
    fn test<L: Arithmetic>(
        &self,
        lanes: L,
        [wanted, has_parts, has_hull]: [u64; 3],
        number_of: impl Fn(usize) -> u16,
        matrices: &[Matrix; PAGE],
    ) -> u64 {
        let Some(land) = self.rules.land else { return 0 };
        let mut passed = 0;
        for first in (0..PAGE).step_by(L::WIDTH) {
            let of_turn = |bits: u64| (bits >> first) as u16 & L::ALL;
            if of_turn(wanted) == 0 {
                continue;
            }
            let world = MatrixLanes::load(lanes, &matrices[first..]);
            let mut boxes = world.transform_unit_cube(lanes);
            let (has_hull, points) = (of_turn(has_hull & wanted), of_turn(!has_parts & wanted));
            if has_hull != 0 {
                let mut hulls = [&[[0.0; 4]; 2]; WIDEST];
                for (lane, hull) in hulls.iter_mut().enumerate().take(L::WIDTH) {
                    *hull = &self.rules.shapes.outline(number_of(first + lane)).hull;
                }
                let [west, bottom, south, _] = lanes.columns(|lane| &hulls[lane][0]);
                let [east, top, north, _] = lanes.columns(|lane| &hulls[lane][1]);
                let local = BoxLanes { min: [west, bottom, south], max: [east, top, north] };
                boxes = world.transform_aabb(lanes, &local).select(lanes, has_hull, &boxes);
            }
            if points != 0 {
                // Not a box of no size: an infinite scale would turn that to NaN, though the position is sound.
                boxes = BoxLanes { min: world.translation(), max: world.translation() }.select(lanes, points, &boxes);
            }
            let mut inside = land.test_lanes(lanes, &boxes, self.rules.test);
            let cubes = of_turn(wanted) & !(inside | has_hull | points);
            if self.rules.fit == Fit::Geometry && cubes != 0 {
                inside |= land.cubes_that_fit(lanes, cubes, (&world, &matrices[first..]), &boxes);
            }
            passed |= u64::from(inside) << first;
        }
        wanted & !passed
    }
}

impl Visitor for Tester<'_> {
    #[inline(always)]
    fn prefetch(&self, lanes: impl Arithmetic, page: usize) {
        lanes.prefetch_line(self.flags.as_ptr().wrapping_add(page).cast());
        self.rules.shapes.prefetch_handles(lanes, page);
    }

    #[inline(always)]
    fn visit_page<L: Arithmetic>(&mut self, lanes: L, page: usize, dirty: u64, matrices: &[Matrix; PAGE]) {
        self.prefetch(lanes, page + 4);
        let Some(flags) = self.flags.get(page) else { return };
        let masks = [dirty & flags.judged, flags.has_parts, flags.has_hull];
        let failed = self.test(lanes, masks, |offset| number_at(page, offset), matrices);
        let flags = &mut self.flags[page];
        flags.failed = flags.failed & !dirty | failed;
        self.failed_hulls += (failed & flags.is_compound).count_ones();
    }

    #[inline(always)]
    fn visit_list<L: Arithmetic>(&mut self, lanes: L, runs: &[Run], numbers: &[u16], matrices: &[Matrix; PAGE]) {
        let (wanted, mut others) = (u64::MAX >> (PAGE - numbers.len()), 0);
        for &(page, word) in runs {
            others |= self.flags.get_mut(page).map_or(word, |flags| {
                flags.failed &= !word;
                word & !flags.cubes()
            });
        }
        let (mut has_parts, mut has_hull) = (wanted, 0);
        if others != 0 {
            has_parts = 0;
            for (page, offset) in numbers.iter().rev().copied().map(locate) {
                let words = self.flags.get(page).map_or([0; 2], |flags| [flags.has_parts, flags.has_hull]);
                (has_parts, has_hull) =
                    (2 * has_parts + (words[0] >> offset & 1), 2 * has_hull + (words[1] >> offset & 1));
            }
        }
        let number_of = |lane: usize| numbers[lane.min(numbers.len() - 1)];
        let failed = self.test(lanes, [wanted, has_parts, has_hull], number_of, matrices);
        for (page, offset) in ones(failed).map(|lane| locate(numbers[lane])) {
            if let Some(flags) = self.flags.get_mut(page) {
                flags.failed |= 1 << offset;
            }
        }
        self.failed_hulls += (failed & has_hull).count_ones();
    }
}

struct TestReshaped<'a, 'b>(&'b mut Tester<'a>, &'b Transforms);

impl WideKernel for TestReshaped<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self(tester, transforms) = self;
        for (index, word) in tester.reshaped.words() {
            if let Some(page) = transforms.pages().get(index) {
                tester.visit_page(lanes, index, word & !transforms.moved.word(index), &page.matrices);
            }
        }
    }
}
