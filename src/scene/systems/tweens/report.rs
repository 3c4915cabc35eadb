//! Writes the tweened entities' Transforms and TweenStates to the outbox, a page at a time.

use super::Tweens;
use super::clock::{Clock, Phase};
use crate::crdt::Outbox;
use crate::protocol::components::{Component, TweenState};
use crate::protocol::{PAGE, number_at};
use crate::simd::{Arithmetic, WideKernel, ones};
use crate::transforms::Transforms;

/// It is a kernel for the sake of the back end's prefetching and rounding.
pub(super) struct Report<'a, 'b>(pub &'a Tweens, pub &'a Transforms, pub &'a mut Outbox<'b>);

impl WideKernel for Report<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self(tweens, transforms, outbox) = self;
        for (page, word) in tweens.unreported_transforms.words() {
            if word == u64::MAX {
                transforms.prefetch_page_of_transforms(lanes, page + 2);
                outbox.state.prefetch_page(lanes, page + 2, std::iter::empty());
            }
            outbox.put_transforms((page, word), transforms.in_page(page));
        }
        let (mut states, column) = ([[0; 5]; PAGE], outbox.state.column_index(TweenState::ID));
        for (page, word) in tweens.unreported_states.words() {
            if word == u64::MAX {
                outbox.state.prefetch_page(lanes, page + 2, column.into_iter());
                tweens.clocks.prefetch_page(lanes, page + 2);
            }
            // In a loop of their own, the divisions overlap.
            let (clock_at, mut playing) = (tweens.clocks.page(page), word);
            for offset in ones(word).map(|offset| offset % PAGE) {
                match clock_at(offset).and_then(|clock| playing_state(clock, tweens.now)) {
                    Some(state) => states[offset] = state,
                    None => playing ^= 1 << offset,
                }
            }
            let left = word & !playing | outbox.overwrite(TweenState::ID, (page, playing), &states);
            if left != 0 {
                put_states(tweens, page, left, outbox);
            }
        }
    }
}

#[inline(never)]
fn put_states(tweens: &Tweens, page: usize, word: u64, outbox: &mut Outbox) {
    let numbers = ones(word).map(|offset| number_at(page, offset));
    outbox.put_all::<TweenState>(numbers.map(|number| (number, tweens.state(number))), false);
}

/// The wire form of a playing tween's state, once it has begun. Its status is zero, which protobuf leaves out.
#[inline(always)]
fn playing_state(clock: &Clock, now: f64) -> Option<[u8; 5]> {
    const CURRENT_TIME_TAG: u8 = 2 << 3 | 5;
    let progress = (clock.phase == Phase::Playing).then(|| clock.progress(now)).filter(|&progress| progress != 0.0)?;
    let [a, b, c, d] = progress.to_le_bytes();
    Some([CURRENT_TIME_TAG, a, b, c, d])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::components::TweenStateStatus;

    #[test]
    fn a_playing_state_has_protobufs_bytes() {
        let clock = Clock { phase: Phase::Playing, pass: 4.0, ..Clock::default() };
        let state = TweenState { state: TweenStateStatus::TsActive.into(), current_time: 0.75 };
        assert_eq!(playing_state(&clock, 3.0).map(Vec::from), Some(state.to_data()));
        assert_eq!(playing_state(&clock, 0.0), None);
    }
}
