//! Gives each entity whose hull failed a second test, part by part.

use super::{Flags, Rules};
use crate::bounds::Land;
use crate::math::{Aabb, BoxLanes, Matrix, MatrixLanes, PartBlock};
use crate::protocol::{EntitySet, number_at};
use crate::scene::systems::shapes::Shape;
use crate::simd::{Arithmetic, WideKernel, ones};
use crate::transforms::Transforms;

/// Fewer entities than this are tested sooner than another thread wakes.
const WORTH_SPLITTING: usize = 1024;

/// `count` is about how many hulls failed.
pub(super) fn test(flags: &mut [Flags], count: usize, reshaped: &EntitySet, transforms: &Transforms, rules: &Rules) {
    TestParts { flags, first_page: 0, reshaped, transforms, rules }.split(count);
}

struct TestParts<'a> {
    flags: &'a mut [Flags],
    first_page: usize,
    reshaped: &'a EntitySet,
    transforms: &'a Transforms,
    rules: &'a Rules<'a>,
}

impl TestParts<'_> {
    fn split(self, count: usize) {
        if count < WORTH_SPLITTING || self.flags.len() < 2 || !self.rules.jobs.may_have_idle_threads() {
            return self.rules.simd.run_wide(self);
        }
        crate::profile::zone!("job: split scene");
        let Self { flags, first_page, reshaped, transforms, rules } = self;
        let (low, high) = flags.split_at_mut(flags.len() / 2);
        let high = TestParts { flags: high, first_page: first_page + low.len(), reshaped, transforms, rules };
        let low = TestParts { flags: low, first_page, reshaped, transforms, rules };
        rules.jobs.join(|| low.split(count / 2), || high.split(count / 2));
    }
}

impl WideKernel for TestParts<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self { flags, first_page, reshaped, transforms, rules } = self;
        let Some(land) = rules.land else { return };
        for (page, flags) in (first_page..).zip(flags) {
            let tested = transforms.moved.word(page) | reshaped.word(page);
            if tested == 0 {
                continue;
            }
            // The update of a large scene has long since pushed these out of the cache.
            if let Some(next) = transforms.pages().get(page + 1).filter(|_| flags.failed.count_ones() > 16) {
                lanes.prefetch(&next.matrices);
            }
            for offset in ones(tested & flags.failed & flags.is_compound & flags.judged) {
                let number = number_at(page, offset);
                flags.failed ^= u64::from(parts_fit(lanes, land, rules, number, transforms.matrix(number))) << offset;
            }
        }
    }
}

#[inline(always)]
fn parts_fit<L: Arithmetic>(lanes: L, land: &Land, rules: &Rules, number: u16, world: &Matrix) -> bool {
    let outline = rules.shapes.outline(number);
    if outline.has_own_parts && !own_parts_fit(lanes, land, rules, rules.shapes.get(number), world) {
        return false;
    }
    let Some(model) = &outline.model else { return true };
    let blocks = if model.rig.is_some() { posed_blocks(land, rules, number, world) } else { &model.blocks };
    let world = MatrixLanes::splat(lanes, world);
    // A branch after each block would be mispredicted so often that it costs more than the next block.
    let mut inside = L::ALL;
    for (index, block) in blocks.iter().enumerate() {
        if index % 2 == 0 && inside != L::ALL {
            break;
        }
        for first in block.turns::<L>() {
            inside &= land.test_lanes(lanes, &block.transform_aabbs(lanes, first, &world), rules.test);
        }
    }
    inside == L::ALL
}

/// The boxes of an animated model's parts, or none if a quicker box around them all fits.
#[inline(never)]
fn posed_blocks<'a>(land: &Land, rules: &Rules<'a>, number: u16, world: &Matrix) -> &'a [PartBlock] {
    let fits = |hull: Aabb| land.reason_outside(&world.transform_aabb(&hull)).is_none();
    rules.models.pose(number).filter(|pose| !pose.quick_hull().is_some_and(fits)).map_or(&[], |pose| pose.blocks())
}

#[inline(always)]
fn own_parts_fit<L: Arithmetic>(lanes: L, land: &Land, rules: &Rules, shape: &Shape, world: &Matrix) -> bool {
    for Aabb { min, max } in shape.primitive_boxes(world).iter().flatten() {
        let boxes = BoxLanes {
            min: [lanes.splat(min.x), lanes.splat(min.y), lanes.splat(min.z)],
            max: [lanes.splat(max.x), lanes.splat(max.y), lanes.splat(max.z)],
        };
        if land.test_lanes(lanes, &boxes, rules.test) != L::ALL {
            return false;
        }
    }
    true
}
