//! Where a tween or a sequence is bound to take its entity, for sweeps.

use glam::{Vec3, Vec4};

use super::curve::{Curve, TextureMotion};
use super::timeline::Timeline;
use super::{Phase, Tweens};
use crate::protocol::components::{Tween, TweenLoop, TweenSequence};
use crate::protocol::{Transform, unit};
use crate::simd::vec4;

/// A timeline and the seconds that it has played, from which a [`Path`] is made.
#[derive(Clone, Debug)]
pub(in crate::scene) struct Plan {
    timeline: Timeline,
    elapsed: f64,
}

/// The steps from the one that is under way. Its times are seconds from now.
#[derive(Clone, Debug)]
pub(in crate::scene) struct Path {
    legs: Vec<Leg>,
    pub start: f64,
    pub end: f64,
    /// If it loops, it repeats the last so many seconds.
    pub period: Option<f64>,
}

#[derive(Clone, Debug)]
struct Leg {
    curve: Curve,
    /// It has the values that the curve does not set.
    base: Transform,
    start: f64,
    step: usize,
    is_reversed: bool,
}

/// How far a Transform can be from some other.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::scene) struct Spread {
    pub position: f32,
    /// How far the turn between them moves a point that is a metre from the pivot.
    pub turn: f32,
    pub scale: Vec3,
}

impl Tweens {
    pub fn is_moving(&self, number: u16) -> bool {
        self.moving.contains(number)
    }

    /// `None` unless the entity has a tween that is playing, or is about to.
    pub fn plan(&self, number: u16) -> Option<Plan> {
        let (clock, timeline) = (&self.clocks[number], self.timelines[number].as_deref()?);
        let plays = matches!(clock.phase, Phase::New | Phase::Playing) && !timeline.is_paused();
        plays.then(|| Plan { timeline: timeline.clone(), elapsed: clock.elapsed(self.now) })
    }
}

impl Plan {
    /// A tween that takes the place of `other`, and has played for as long.
    pub fn new(tween: &Tween, sequence: Option<&TweenSequence>, other: Option<&Self>) -> Self {
        let mut timeline = Timeline::default();
        timeline.tween = Some(*tween);
        timeline.set_sequence(sequence);
        Self { timeline, elapsed: other.map_or(0.0, |other| other.elapsed) }
    }

    pub fn steps(&self) -> usize {
        self.timeline.len()
    }

    /// `None` if it moves no Transform. A move without end is followed for `reach` metres of the parent's space.
    pub fn path(&self, mut transform: Transform, reach: f32) -> Option<Path> {
        let (mut timeline, mut legs, mut time) = (self.timeline.clone(), Vec::new(), self.elapsed);
        let (pass, repeat) = timeline.pass();
        let mut period = repeat.map(|repeat| if repeat == TweenLoop::TlYoyo { 2.0 * pass } else { pass });
        let (mut moves, mut end) = (false, f64::INFINITY);
        // A yoyo that has just begun has one pass to go, and then two that repeat.
        for _ in 0..=3 * timeline.len() {
            let Some(segment) = timeline.seek(time, (pass, repeat), &mut transform, &mut moves) else {
                let start = time - self.elapsed;
                let step = timeline.len() - 1;
                legs.push(Leg { curve: Curve::default(), base: transform, start, step, is_reversed: false });
                break;
            };
            let (mut curve, start, is_reversed) = (*segment.curve, segment.start, segment.is_reversed);
            if legs.is_empty() {
                // The first pass may differ from the later ones, since it starts from the entity's own values.
                end = period.map_or(end, |period| start.max(pass) + period);
            }
            if curve.seconds.is_infinite() {
                let turn = curve.rotation.map(|_| 1.0 / curve.rate.abs());
                let slide = curve.position.map(|line| time + f64::from(reach / line.change.length()));
                curve.seconds = turn.or(slide).filter(|seconds| seconds.is_finite() && *seconds > 0.0)?;
                (period, end) = (turn, start + curve.seconds);
            }
            moves |= curve.moves_transform();
            legs.push(Leg {
                curve,
                base: transform,
                start: start - self.elapsed,
                step: timeline.step_under_way(),
                is_reversed,
            });
            time = start + curve.seconds;
            if time + super::SLACK >= end {
                break;
            }
        }
        let path = Path { start: legs.first()?.start, end: time - self.elapsed, period, legs };
        (moves && path.end.is_finite()).then_some(path)
    }
}

impl Path {
    /// A time within `resolution` of a step's start or end gives that very pose, since exponential easings jump there.
    pub fn at(&self, time: f64, resolution: f64) -> Transform {
        let time = self.folded(time);
        self.legs[self.leg_at(time)].at(time, resolution)
    }

    /// The index of the step that is under way, and the seconds from that step's start.
    pub fn step_at(&self, time: f64) -> (usize, f64) {
        let time = self.folded(time);
        let index = self.leg_at(time);
        // The last leg of a path that ends has no length, and stands for the end of the one before it.
        let is_over = self.period.is_none() && self.legs[index].curve.seconds == 0.0;
        let leg = &self.legs[index.saturating_sub(usize::from(is_over))];
        (leg.step, leg.seconds_at(time))
    }

    /// How far the Transform can be from `middle` between two times. It also gives the number of steps between them.
    pub fn spread(&self, middle: &Transform, [first, last]: [f64; 2]) -> (Spread, usize) {
        let (from, to) = (self.folded(first), self.folded(last));
        let ranges = match self.period.filter(|_| last > self.end) {
            Some(period) if last - first >= period || first <= self.end || to < from => {
                [[from, self.end], [self.end - period, if last - first >= period { self.end } else { to }]]
            }
            _ => [[from, to]; 2],
        };
        let (mut spread, mut visited) = (Spread::default(), 0);
        for [from, to] in
            ranges.into_iter().take(if first == last { 0 } else { 1 + usize::from(ranges[0] != ranges[1]) })
        {
            for leg in &self.legs[self.leg_at(from)..=self.leg_at(to)] {
                let part = leg.spread(middle, [from, to]);
                spread.position = spread.position.max(part.position);
                (spread.turn, spread.scale) = (spread.turn.max(part.turn), spread.scale.max(part.scale));
                visited += 1;
            }
        }
        (spread, visited)
    }

    /// The time within the legs at which the Transform is the same.
    fn folded(&self, time: f64) -> f64 {
        match self.period.filter(|_| time > self.end) {
            Some(period) => self.end - period + (time - self.end).rem_euclid(period),
            None => time.clamp(self.start, self.end.max(self.start)),
        }
    }

    fn leg_at(&self, time: f64) -> usize {
        self.legs.partition_point(|leg| leg.start <= time).saturating_sub(1)
    }
}

impl Leg {
    fn seconds_at(&self, time: f64) -> f64 {
        let seconds = (time - self.start).clamp(0.0, self.curve.seconds);
        if self.is_reversed { self.curve.seconds - seconds } else { seconds }
    }

    fn at(&self, time: f64, resolution: f64) -> Transform {
        let (mut transform, seconds) = (self.base, self.seconds_at(time));
        let nearest_end = if 2.0 * seconds < self.curve.seconds { 0.0 } else { self.curve.seconds };
        let seconds = if (seconds - nearest_end).abs() <= resolution { nearest_end } else { seconds };
        self.curve.sample(seconds, &mut transform, &mut TextureMotion::default());
        transform
    }

    fn spread(&self, middle: &Transform, [from, to]: [f64; 2]) -> Spread {
        let (curve, ends) = (&self.curve, [from, to].map(|time| self.seconds_at(time)));
        let (seconds, mut anchor) = (ends[0].midpoint(ends[1]), self.base);
        curve.sample(seconds, &mut anchor, &mut TextureMotion::default());
        let share = curve.share_spread(seconds, ends);
        let [turned, rotation] = [anchor.rotation, middle.rotation].map(|rotation| Vec4::from(unit(rotation)));
        let apart = vec4::length(turned - rotation).min(vec4::length(turned + rotation));
        Spread {
            position: anchor.position.distance(middle.position)
                + curve.position.map_or(0.0, |it| it.change.length() * share),
            turn: 2.0 * (apart + curve.rotation.map_or(0.0, |it| it.angle * std::f32::consts::TAU * share)),
            scale: (anchor.scale - middle.scale).abs() + curve.scale.map_or(Vec3::ZERO, |it| it.change.abs() * share),
        }
    }
}
