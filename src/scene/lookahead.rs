//! A small scene is judged sooner than its memory arrives, and each pointer in it is a wait of its own. So the scenes
//! that come next have theirs requested early, one pointer deeper at each turn.

use std::slice;

use super::Scene;
use crate::simd::{Arithmetic, WideKernel, Wishlist};

pub(crate) struct Lookahead<'a> {
    /// The scenes after the one about to be judged, the soonest first.
    pub scenes: [Option<&'a Scene>; 3],
    pub wishes: &'a mut Wishlist,
}

impl WideKernel for Lookahead<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self { scenes: [first, second, third], wishes } = self;
        wishes.finish(lanes);
        if let Some(scene) = third {
            wishes.add(lanes, slice::from_ref(&scene.store), 1);
            wishes.add(lanes, slice::from_ref(&scene.land), 1);
            wishes.add(lanes, slice::from_ref(&scene.verdicts), 1);
        }
        if let Some(scene) = second {
            scene.store.wish_levels(lanes, wishes);
            if let Some(land) = &scene.land {
                land.wish(lanes, wishes);
            }
        }
        if let Some(scene) = first {
            scene.store.wish_slots(lanes, wishes);
        }
    }
}
