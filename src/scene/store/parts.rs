use super::group::GROUP;
use super::stretch::{Stretch, groups_of};
use crate::bounds::MatrixLanes;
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
            'entities: for offset in ones(group.failed & group.hulls()) {
                let slot = index * GROUP + offset;
                let world = MatrixLanes::splat(lanes, &matrices[slot]);
                let (primitives, model) = rules.bodies.part_blocks(entities[slot].number());
                for block in primitives.iter().chain(model) {
                    if rules.test(lanes, &block.carried_by(lanes, &world)) != L::ALL {
                        continue 'entities;
                    }
                }
                group.failed ^= 1 << offset;
            }
        }
    }
}
