use super::Rules;
use super::group::GROUP;
use super::stretch::{Stretch, groups_of};
use crate::bounds::{MatrixLanes, PartBlock};
use crate::simd::{Kernel, Lanes, ones};

/// Gives each entity whose hull failed a second chance, part by part.
pub(super) struct TestParts<'a, 'b>(pub &'b mut Stretch<'a>);

impl Kernel for TestParts<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self(Stretch { rules, changed_spans, groups, matrices, entities, .. }) = self;
        for index in groups_of(*changed_spans, groups.len()) {
            let group = &mut groups[index];
            for offset in ones(group.failed & group.hulls()) {
                let slot = index * GROUP + offset;
                if parts_fit(lanes, rules, entities[slot].number(), &MatrixLanes::splat(lanes, &matrices[slot])) {
                    group.failed ^= 1 << offset;
                }
            }
        }
    }
}

#[inline(always)]
fn parts_fit<L: Lanes>(lanes: L, rules: &Rules, number: u16, world: &MatrixLanes<L>) -> bool {
    if let Some(boxes) = rules.bodies.primitive_boxes(number)
        && rules.test(lanes, &PartBlock::new(&boxes).transform_aabbs(lanes, world)) != L::ALL
    {
        return false;
    }
    for block in rules.bodies.loaded_model(number).map_or(&[][..], |model| &model.blocks) {
        if rules.test(lanes, &block.transform_aabbs(lanes, world)) != L::ALL {
            return false;
        }
    }
    true
}
