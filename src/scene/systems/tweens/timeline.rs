//! An entity's Tween and TweenSequence, as a list of curves and a place in that list.

use smallvec::SmallVec;

use super::curve::{self, Curve, TextureMotion};
use crate::protocol::Transform;
use crate::protocol::components::{Tween, TweenLoop, TweenSequence, TweenState};

/// Frames' times do not add up exactly, and that must not cost one more frame.
pub(super) const SLACK: f64 = 1e-6;
/// A sequence that is shorter than this, in seconds, does not loop.
const SHORTEST_LOOP: f64 = 1e-3;

#[derive(Clone, Debug, Default)]
pub(super) struct Timeline {
    pub tween: Option<Tween>,
    /// The state to go on from, until the timeline begins.
    pub saved: Option<TweenState>,
    /// The steps after the Tween's own, and how they loop.
    sequence: Option<(Box<[Tween]>, Option<TweenLoop>)>,
    /// The steps that have begun. A later pass repeats the values that the first one found.
    curves: SmallVec<[Curve; 1]>,
    step: usize,
    is_reversed: bool,
    /// The seconds from the start of the timeline to the start of this step.
    step_start: f64,
    texture: TextureMotion,
}

/// A step that is under way.
pub(super) struct Segment<'a> {
    pub curve: &'a Curve,
    /// The seconds from the start of the timeline.
    pub start: f64,
    pub is_reversed: bool,
}

impl Timeline {
    /// The client leaves continuous steps out of a sequence.
    pub fn set_sequence(&mut self, sequence: Option<&TweenSequence>) {
        self.sequence = sequence.map(|it| {
            let steps = it.sequence.iter().filter(|step| step.mode.is_some() && !curve::is_continuous(step));
            (steps.copied().collect(), it.r#loop.map(|_| it.r#loop()))
        });
    }

    pub fn is_unused(&self) -> bool {
        self.tween.is_none() && self.sequence.is_none()
    }

    pub fn has_sequence(&self) -> bool {
        self.sequence.is_some()
    }

    pub fn is_sequence(&self) -> bool {
        let is_continuous = self.tween.as_ref().is_some_and(curve::is_continuous);
        self.sequence.as_ref().is_some_and(|(steps, _)| !is_continuous || !steps.is_empty())
    }

    /// The client plays a sequence whatever its Tween says.
    pub fn is_paused(&self) -> bool {
        !self.is_sequence() && self.tween.is_some_and(|tween| tween.playing == Some(false))
    }

    /// How long one pass through the steps takes, and how it is repeated.
    pub fn pass(&self) -> (f64, Option<TweenLoop>) {
        let seconds = (0..self.len()).map(|step| curve::seconds(self.step(step))).sum::<f64>();
        let repeat = self.sequence.as_ref().and_then(|(_, repeat)| *repeat);
        (seconds, repeat.filter(|_| self.is_sequence() && seconds >= SHORTEST_LOOP))
    }

    pub fn rewind(&mut self) {
        self.curves.clear();
        (self.step, self.is_reversed, self.step_start, self.texture) = Default::default();
    }

    /// A continuous tween counts from where its entity was at its start. This finds that for one restored at `elapsed`.
    pub fn resume_from(&mut self, elapsed: f64, mut transform: Transform) {
        if self.len() == 1 && curve::is_continuous(self.step(0)) {
            Curve::new(self.step(0), &transform).sample(-elapsed, &mut transform, &mut TextureMotion::default());
            self.curves.push(Curve::new(self.step(0), &transform));
        }
    }

    /// Finishes the steps that end by `elapsed`, and gives the one that is then under way. `None` means that all are over.
    pub fn seek(
        &mut self,
        elapsed: f64,
        (pass, repeat): (f64, Option<TweenLoop>),
        transform: &mut Transform,
        moves_transform: &mut bool,
    ) -> Option<Segment<'_>> {
        // Two passes bring any loop back to where it was. At least two are left to play, so that every step is applied.
        let skipped = ((elapsed - self.step_start) / (2.0 * pass)).floor() - 1.0;
        if repeat.is_some() && skipped > 0.0 {
            self.step_start += skipped * 2.0 * pass;
        }
        // The limit holds even when `elapsed` is so large that adding a step's time changes nothing.
        for _ in 0..5 * self.len() {
            if self.step == self.curves.len() {
                self.curves.push(Curve::new(self.step(self.step), transform));
            }
            let curve = &self.curves[self.step];
            if elapsed + SLACK < self.step_start + curve.seconds {
                break;
            }
            *moves_transform |= curve.moves_transform();
            curve.sample(if self.is_reversed { -1.0 } else { curve.seconds }, transform, &mut self.texture);
            self.step_start += curve.seconds;
            let next = if self.is_reversed { self.step.checked_sub(1) } else { Some(self.step + 1) };
            match next.filter(|&next| next < self.len()) {
                Some(next) => self.step = next,
                None if repeat? == TweenLoop::TlYoyo => self.is_reversed ^= true,
                None => {
                    self.step = 0;
                    for curve in self.curves.iter().rev() {
                        *moves_transform |= curve.moves_transform();
                        curve.sample(-1.0, transform, &mut self.texture);
                    }
                }
            }
        }
        Some(Segment { curve: self.curves.get(self.step)?, start: self.step_start, is_reversed: self.is_reversed })
    }

    /// Sets what a completed timeline moved to its final values.
    pub fn sample_end(&self, transform: &mut Transform) {
        self.curves.iter().for_each(|curve| curve.sample(curve.seconds, transform, &mut TextureMotion::default()));
    }

    /// Whether the step that is under way, or an earlier one, moves a texture.
    pub fn moves_texture(&self) -> bool {
        self.texture.is_set() || self.curves.get(self.step).is_some_and(|curve| curve.texture.is_some())
    }

    /// `elapsed` is `None` once the timeline is over.
    pub fn texture_motion(&self, elapsed: Option<f64>) -> TextureMotion {
        let mut texture = self.texture;
        if let (Some(curve), Some(elapsed)) = (self.curves.get(self.step), elapsed) {
            let seconds = elapsed - self.step_start;
            let seconds = if self.is_reversed { curve.seconds - seconds } else { seconds };
            curve.sample(seconds, &mut Transform::default(), &mut texture);
        }
        texture
    }

    /// The Tween, unless it is left out, and the steps after it.
    fn steps(&self) -> (&[Tween], &[Tween]) {
        match &self.sequence {
            Some((rest, _)) if self.is_sequence() => {
                (if self.tween.as_ref().is_some_and(curve::is_continuous) { &[] } else { self.tween.as_slice() }, rest)
            }
            _ => (self.tween.as_slice(), &[]),
        }
    }

    pub fn step_under_way(&self) -> usize {
        self.step
    }

    pub fn len(&self) -> usize {
        self.steps().0.len() + self.steps().1.len()
    }

    fn step(&self, index: usize) -> &Tween {
        let (first, rest) = self.steps();
        first.get(index).unwrap_or_else(|| &rest[index - first.len()])
    }
}
