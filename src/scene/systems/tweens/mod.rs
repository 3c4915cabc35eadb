//! Plays Tween and TweenSequence components, and tells the scene how far they are.
//!
//! A frame only samples the curves that are under way (`running`). An entity's [`Timeline`] is looked at when one of
//! its curves starts or ends.

mod clock;
mod curve;
mod easing;
mod path;
mod report;
mod running;
mod timeline;

use self::clock::{Clock, Phase};
pub(in crate::scene) use self::curve::TextureMotion;
pub(crate) use self::easing::eased_range;
pub(in crate::scene) use self::path::{Path, Plan};
use self::report::Report;
use self::running::{Running, Sample};
use self::timeline::{SLACK, Timeline};
use super::Listener;
use super::flags::ComponentFlags;
use crate::crdt::{CrdtState, Outbox};
use crate::protocol::components::{Tween, TweenSequence, TweenState, TweenStateStatus as Status};
use crate::protocol::{Entity, EntitySet, SparseMap};
use crate::scene::feed::ChangeFeed;
use crate::scene::{ChangeKinds, Frame};
use crate::simd::{Arithmetic, Simd};
use crate::transforms::Transforms;

#[derive(Debug, Default)]
pub(in crate::scene) struct Tweens {
    /// The seconds that the scene has spent playing tweens.
    now: f64,
    running: Running,
    /// No running curve ends before this.
    next_end: f64,
    timelines: SparseMap<Option<Box<Timeline>>>,
    clocks: SparseMap<Clock>,
    /// The entities that have a curve in `running`, and those among them that move a Transform or a texture.
    active: EntitySet,
    moving: EntitySet,
    moving_textures: EntitySet,
    /// The entities whose timelines the next step must look at.
    due: EntitySet,
    /// The entities whose texture tweens were dropped since the last step.
    retextured: EntitySet,
    /// The completed tweens that keep their entities at their ends until the scene collects.
    holding: EntitySet,
    /// Whether the scene has ever collected. If nothing does, no tween waits for it.
    is_collected: bool,
    /// What the scene has yet to collect.
    unreported_states: EntitySet,
    unreported_transforms: EntitySet,
    /// Whether the scene may have written over the curves' values since they were sampled.
    pub is_overwritten: bool,
    /// Whether the scene's own code plays its sequences.
    ignores_sequences: bool,
}

impl Listener<Tween> for Tweens {
    /// A change of `playing` alone pauses or resumes the tween. Any other write starts it again.
    fn set(&mut self, entity: Entity, tween: Option<&Tween>, _: &mut ComponentFlags) {
        let (number, now) = (entity.number(), self.now);
        let timeline = self.timelines[number].get_or_insert_default();
        timeline.saved = None;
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
        if !self.ignores_sequences {
            self.set_sequence(entity.number(), sequence);
        }
    }
}

/// Saved state has a TweenState after its Tween, so that the tween goes on from where it was. If it has two, the later
/// one counts.
impl Listener<TweenState> for Tweens {
    fn set(&mut self, entity: Entity, state: Option<&TweenState>, _: &mut ComponentFlags) {
        let number = entity.number();
        if let (Some(state), Phase::New) = (state, self.clocks[number].phase)
            && let Some(timeline) = &mut self.timelines[number]
        {
            timeline.saved = Some(*state);
        }
    }
}

impl Tweens {
    /// How many tweens the next step has work for.
    pub fn workload(&self) -> usize {
        self.running.len() + self.due.len()
    }

    /// Requests what a step and its report read first.
    #[inline(always)]
    pub fn prefetch(&self, lanes: impl Arithmetic) {
        if self.running.len() > 0 {
            self.running.prefetch(lanes);
            self.clocks.prefetch(lanes);
            for set in [&self.active, &self.moving, &self.unreported_states, &self.unreported_transforms] {
                set.prefetch(lanes);
            }
        }
    }

    pub fn is_busy(&self) -> bool {
        self.running.len() > 0 || !self.due.is_empty()
    }

    /// Whether a step must follow each of the scene's batches, although no tween is running.
    pub fn is_holding(&self) -> bool {
        !self.holding.is_empty()
    }

    /// Sets whether the scene's own code plays its sequences. If so, those that came before are dropped.
    pub fn set_ignores_sequences(&mut self, ignores: bool) {
        self.ignores_sequences = ignores;
        let has_sequence = |timeline: &Option<Box<Timeline>>| timeline.as_ref().is_some_and(|it| it.has_sequence());
        let dropped = self.timelines.iter().filter(|(_, timeline)| ignores && has_sequence(timeline));
        for number in dropped.map(|(number, _)| number).collect::<Vec<_>>() {
            self.set_sequence(number, None);
        }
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
        if std::mem::take(&mut self.is_overwritten) {
            self.restore_ends(transforms, state);
        }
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
        feed.mark_all(ChangeKinds::MATERIAL, &self.retextured);
        self.retextured.clear();
        due.clear();
        self.due = due;
    }

    /// Tells the scene where tweens have moved its entities, and how far they are.
    pub fn report(&mut self, simd: Simd, transforms: &mut Transforms, outbox: &mut Outbox) {
        // The client applies the scene's batch before it writes its own, so the scene always hears of the tween.
        if std::mem::take(&mut self.is_overwritten) {
            self.restore_ends(transforms, outbox.state);
            self.sample(simd, transforms, outbox.state);
        }
        simd.run_wide(Report(self, transforms, outbox));
        self.unreported_transforms.clear();
        self.unreported_states.clear();
        self.holding.clear();
        self.is_collected = true;
    }

    /// The states that the scene has yet to collect.
    pub fn unreported(&self) -> impl Iterator<Item = (u16, TweenState)> {
        self.unreported_states.iter().filter_map(|number| Some((number, self.state(number)?)))
    }

    /// A deleted entity's successor must not be told of its moves.
    pub fn forget(&mut self, number: u16) {
        self.unreported_transforms.remove(number);
        self.retextured.remove(number);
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
            Phase::New if let Some(saved) = self.timelines[number].as_ref().and_then(|it| it.saved) => {
                return Some(saved);
            }
            _ if is_paused() => Status::TsPaused,
            _ => Status::TsActive,
        };
        Some(TweenState { state: status.into(), current_time: clock.progress(self.now) })
    }

    fn sample(&mut self, simd: Simd, transforms: &mut Transforms, state: &mut CrdtState) {
        simd.run_wide(Sample(&self.running, self.now, transforms));
        transforms.mark_dirty(&self.moving);
        state.edit_transforms(&self.moving);
        self.unreported_transforms.union_with(&self.moving);
    }

    /// The scene wrote before it heard that these tweens had ended, so their ends win, as their other values do.
    fn restore_ends(&self, transforms: &mut Transforms, state: &mut CrdtState) {
        for number in self.holding.iter() {
            if let (Some(timeline), Some(mut transform)) = (&self.timelines[number], transforms.get(number)) {
                timeline.sample_end(&mut transform);
                transforms.set(state.current(number), Some(&transform));
                state.edit_transform(number);
            }
        }
    }

    /// In saved state the TweenSequence comes after the TweenState, which therefore outlasts this restart.
    fn set_sequence(&mut self, number: u16, sequence: Option<&TweenSequence>) {
        self.timelines[number].get_or_insert_default().set_sequence(sequence);
        self.restart(number);
    }

    fn restart(&mut self, number: u16) {
        self.interrupt(number);
        self.holding.remove(number);
        if self.timelines[number].as_ref().is_some_and(|timeline| timeline.moves_texture()) {
            self.retextured.insert(number);
        }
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
        let held = transforms.get(number);
        let (mut transform, mut moves_transform) = (held.unwrap_or_default(), false);
        match (clock.phase, timeline.saved.take()) {
            (Phase::Absent | Phase::Completed, _) => return,
            (_, Some(saved)) if saved.state() == Status::TsCompleted => {
                // The saved Transform stands, but what the tween did to a texture is not saved anywhere else.
                timeline.seek(clock.seconds_at(1.0), (clock.pass, None), &mut transform, &mut moves_transform);
                clock.phase = Phase::Completed;
                return;
            }
            (_, Some(saved)) => {
                clock.time = clock.seconds_at(saved.current_time);
                timeline.resume_from(clock.time, transform);
            }
            (_, None) => {}
        }
        let (elapsed, is_paused) = (clock.elapsed(self.now), timeline.is_paused());
        match timeline.seek(elapsed, (clock.pass, clock.repeat), &mut transform, &mut moves_transform) {
            None => {
                clock.phase = Phase::Completed;
                self.holding.set(number, moves_transform && self.is_collected);
            }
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
