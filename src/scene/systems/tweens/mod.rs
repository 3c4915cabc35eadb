//! Plays Tween and TweenSequence components, and tells the scene how far they are.
//!
//! A frame only samples the curves that are under way (`running`). An entity's [`Timeline`] is looked at when one of
//! its curves starts or ends.

mod curve;
mod easing;
mod running;
mod timeline;

pub(in crate::scene) use self::curve::TextureMotion;
use self::running::{Running, Sample};
use self::timeline::{SLACK, Timeline};
use super::Listener;
use super::flags::ComponentFlags;
use crate::crdt::{CrdtState, Outbox};
use crate::protocol::components::{Tween, TweenLoop, TweenSequence, TweenState, TweenStateStatus as Status};
use crate::protocol::{Entity, EntityMap, EntitySet};
use crate::scene::feed::ChangeFeed;
use crate::scene::{ChangeKinds, Frame};
use crate::simd::Simd;
use crate::transforms::Transforms;

#[derive(Debug, Default)]
pub(in crate::scene) struct Tweens {
    /// The seconds that the scene has spent playing tweens.
    now: f64,
    running: Running,
    /// No running curve ends before this.
    next_end: f64,
    timelines: EntityMap<Option<Box<Timeline>>>,
    clocks: EntityMap<Clock>,
    /// The entities that have a curve in `running`, and those among them that move a Transform or a texture.
    active: EntitySet,
    moving: EntitySet,
    moving_textures: EntitySet,
    /// The entities whose timelines the next step must look at.
    due: EntitySet,
    /// What the scene has yet to collect.
    unreported_states: EntitySet,
    unreported_transforms: EntitySet,
    /// Whether the scene may have written over the curves' values since they were sampled.
    pub is_overwritten: bool,
    /// Whether the scene's own code plays its sequences.
    pub ignores_sequences: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Clock {
    /// When the timeline started, if it is playing. Otherwise, the seconds that it has played.
    time: f64,
    /// The seconds of one pass.
    pass: f64,
    repeat: Option<TweenLoop>,
    phase: Phase,
    /// Its place in `running`, while it is active.
    slot: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Absent,
    /// It begins in the next step.
    New,
    /// The same, but from saved state.
    Restored,
    Playing,
    Paused,
    Completed,
}

impl Listener<Tween> for Tweens {
    /// A change of `playing` alone pauses or resumes the tween. Any other write starts it again.
    fn set(&mut self, entity: Entity, tween: Option<&Tween>, _: &mut ComponentFlags) {
        let (number, now) = (entity.number(), self.now);
        let timeline = self.timelines[number].get_or_insert_default();
        let before = std::mem::replace(&mut timeline.tween, tween.copied());
        let is_toggled = before.zip(tween).is_some_and(|(before, tween)| {
            before.playing != tween.playing && Tween { playing: tween.playing, ..before } == *tween
        });
        if !is_toggled || timeline.is_sequence() {
            return self.restart(number);
        }
        let clock = &mut self.clocks[number];
        match (clock.phase, timeline.is_paused()) {
            (Phase::Playing, true) => (clock.phase, clock.time) = (Phase::Paused, now - clock.time),
            (Phase::Paused, false) => (clock.phase, clock.time) = (Phase::Playing, now - clock.time),
            _ => {
                self.unreported_states.insert(number);
                return;
            }
        }
        self.interrupt(number);
    }
}

impl Listener<TweenSequence> for Tweens {
    fn set(&mut self, entity: Entity, sequence: Option<&TweenSequence>, _: &mut ComponentFlags) {
        let number = entity.number();
        if !self.ignores_sequences || self.timelines[number].as_ref().is_some_and(|it| it.is_sequence()) {
            let sequence = sequence.filter(|_| !self.ignores_sequences);
            self.timelines[number].get_or_insert_default().set_sequence(sequence);
            self.restart(number);
        }
    }
}

/// Saved state has a TweenState after its Tween, so that the tween goes on from where it was.
impl Listener<TweenState> for Tweens {
    fn set(&mut self, entity: Entity, state: Option<&TweenState>, _: &mut ComponentFlags) {
        let (Some(state), Some(clock)) = (state, self.clocks.get_mut(entity.number())) else { return };
        if !matches!(clock.phase, Phase::New | Phase::Restored) {
            return;
        }
        if state.state() == Status::TsCompleted {
            clock.phase = Phase::Completed;
        } else {
            (clock.phase, clock.time) = (Phase::Restored, clock.seconds_at(state.current_time));
        }
    }
}

impl Clock {
    fn seconds_at(&self, progress: f32) -> f64 {
        if self.pass.is_finite() { self.pass * f64::from(progress).clamp(0.0, 1.0).max(0.0) } else { 0.0 }
    }

    #[inline]
    fn elapsed(&self, now: f64) -> f64 {
        if self.phase == Phase::Playing { now - self.time } else { self.time }
    }

    #[inline]
    fn progress(&self, now: f64) -> f32 {
        let passes = self.elapsed(now) / self.pass;
        let progress = match self.repeat {
            None => passes,
            Some(TweenLoop::TlRestart) => passes.fract(),
            Some(TweenLoop::TlYoyo) => 1.0 - (passes % 2.0 - 1.0).abs(),
        };
        if progress > 0.0 { progress.min(1.0) as f32 } else { 0.0 }
    }
}

impl Tweens {
    /// How many tweens the next step has work for.
    pub fn workload(&self) -> usize {
        self.running.len() + self.due.len()
    }

    pub fn is_busy(&self) -> bool {
        self.running.len() > 0 || !self.due.is_empty()
    }

    /// A tween gives its entity a Transform again in the next step.
    pub fn note_transform_removed(&mut self, number: u16) {
        if self.moving.contains(number) {
            self.interrupt(number);
        }
    }

    /// Plays on by `dt` seconds, but a new tween only begins. Each entity that gets a Transform is added to `stale`.
    pub fn play(
        &mut self,
        frame: &Frame,
        transforms: &mut Transforms,
        state: &mut CrdtState,
        feed: &mut ChangeFeed,
        stale: &mut EntitySet,
    ) {
        if !self.is_busy() {
            return;
        }
        self.now += frame.dt.as_secs_f64();
        if self.next_end <= self.now + SLACK {
            self.next_end = self.running.find_ended(self.now + SLACK, |number| _ = self.due.insert(number));
        }
        let mut due = std::mem::take(&mut self.due);
        for number in due.iter() {
            self.seek(state.current(number), transforms, state, stale);
            if self.timelines[number].as_ref().is_some_and(|timeline| timeline.moves_texture()) {
                feed.mark(number, ChangeKinds::MATERIAL);
            }
        }
        self.sample(frame.simd, transforms, state);
        self.unreported_states.union_with(&self.active);
        feed.mark_all(ChangeKinds::MATERIAL, &self.moving_textures);
        due.clear();
        self.due = due;
    }

    /// Tells the scene where tweens have moved its entities, and how far they are.
    pub fn report(&mut self, simd: Simd, transforms: &mut Transforms, outbox: &mut Outbox) {
        // The client applies the scene's batch before it writes its own, so the scene always hears of the tween.
        if self.is_overwritten {
            self.sample(simd, transforms, outbox.state);
        }
        for number in self.unreported_transforms.iter() {
            if let Some(transform) = transforms.get(number) {
                outbox.put_transform(number, Some(&transform));
            }
        }
        for number in self.unreported_states.iter() {
            outbox.put(number, self.state(number).as_ref(), false);
        }
        self.unreported_transforms.clear();
        self.unreported_states.clear();
    }

    /// The states that the scene has yet to collect.
    pub fn unreported(&self) -> impl Iterator<Item = (u16, TweenState)> {
        self.unreported_states.iter().filter_map(|number| Some((number, self.state(number)?)))
    }

    /// A deleted entity's successor must not be told of its moves.
    pub fn forget(&mut self, number: u16) {
        self.unreported_transforms.remove(number);
    }

    pub fn texture_motion(&self, number: u16) -> TextureMotion {
        let clock = &self.clocks[number];
        let elapsed = (clock.phase != Phase::Completed).then(|| clock.elapsed(self.now));
        self.timelines[number].as_ref().map(|timeline| timeline.texture_motion(elapsed)).unwrap_or_default()
    }

    #[inline]
    fn state(&self, number: u16) -> Option<TweenState> {
        let clock = &self.clocks[number];
        let is_paused = || self.timelines[number].as_ref().is_some_and(|timeline| timeline.is_paused());
        let status = match clock.phase {
            Phase::Absent => return None,
            Phase::Completed => return Some(TweenState { state: Status::TsCompleted.into(), current_time: 1.0 }),
            Phase::Playing => Status::TsActive,
            _ if is_paused() => Status::TsPaused,
            _ => Status::TsActive,
        };
        Some(TweenState { state: status.into(), current_time: clock.progress(self.now) })
    }

    fn sample(&mut self, simd: Simd, transforms: &mut Transforms, state: &mut CrdtState) {
        self.is_overwritten = false;
        simd.run_wide(Sample(&self.running, self.now, transforms));
        transforms.mark_dirty(&self.moving);
        state.edit_transforms(&self.moving);
        self.unreported_transforms.union_with(&self.moving);
    }

    fn restart(&mut self, number: u16) {
        self.interrupt(number);
        self.timelines[number].take_if(|timeline| timeline.is_unused());
        let clock = &mut self.clocks[number];
        *clock = Clock::default();
        if let Some(timeline) = &mut self.timelines[number] {
            timeline.rewind();
            if let Some(tween) = timeline.tween {
                (clock.phase, (clock.pass, clock.repeat)) = (Phase::New, timeline.pass());
                clock.time = if timeline.is_sequence() { 0.0 } else { clock.seconds_at(tween.current_time()) };
            }
        }
    }

    /// Stops sampling the entity's curve, and has the next step decide what it does.
    fn interrupt(&mut self, number: u16) {
        self.stop(number);
        self.due.insert(number);
        self.unreported_states.insert(number);
    }

    fn stop(&mut self, number: u16) {
        if self.active.remove(number) {
            let slot = self.clocks[number].slot;
            self.clocks[self.running.swap_remove(slot)].slot = slot;
            self.moving.remove(number);
            self.moving_textures.remove(number);
        }
    }

    /// Finishes the curves that are over, and starts the one that is under way now.
    fn seek(&mut self, entity: Entity, transforms: &mut Transforms, state: &mut CrdtState, stale: &mut EntitySet) {
        let number = entity.number();
        self.stop(number);
        let (clock, Some(timeline)) = (&mut self.clocks[number], &mut self.timelines[number]) else { return };
        let (held, elapsed) = (transforms.get(number), clock.elapsed(self.now));
        let (mut transform, mut moves_transform) = (held.unwrap_or_default(), false);
        match clock.phase {
            Phase::Absent | Phase::Completed => return,
            Phase::Restored => timeline.resume_from(elapsed, transform),
            Phase::New | Phase::Playing | Phase::Paused => {}
        }
        let is_paused = timeline.is_paused();
        match timeline.seek(elapsed, (clock.pass, clock.repeat), &mut transform, &mut moves_transform) {
            None => clock.phase = Phase::Completed,
            Some(segment) if is_paused => {
                (clock.phase, clock.time) = (Phase::Paused, elapsed);
                moves_transform |= segment.curve.moves_transform();
                segment.curve.sample(elapsed - segment.start, &mut transform, &mut TextureMotion::default());
            }
            Some(segment) => {
                if clock.phase != Phase::Playing {
                    (clock.phase, clock.time) = (Phase::Playing, self.now - elapsed);
                }
                moves_transform |= segment.curve.moves_transform();
                self.active.insert(number);
                self.moving.set(number, segment.curve.moves_transform());
                self.moving_textures.set(number, segment.curve.texture.is_some());
                self.next_end = self.next_end.min(clock.time + segment.start + segment.curve.seconds);
                clock.slot = self.running.push(number, clock.time, segment);
            }
        }
        self.unreported_states.insert(number);
        if moves_transform {
            transforms.set(entity, Some(&transform));
            state.edit_transform(number);
            self.unreported_transforms.insert(number);
            if held.is_none() {
                stale.insert(number);
            }
        }
    }
}
