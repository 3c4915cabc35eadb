//! Which of one entity's clips play, and how far each is.

use smallvec::SmallVec;

use crate::animation::Layer;
use crate::assets::Model;
use crate::protocol::components::Animator;

/// Frames' times do not add up exactly, and that must not cost one more frame.
const SLACK: f64 = 1e-6;

/// Sorted by clip. A clip that no Animator has named has no entry.
#[derive(Debug, Default)]
pub(super) struct Playback(SmallVec<[ClipState; 1]>);

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::scene) struct ClipState {
    pub clip: u32,
    pub weight: f32,
    pub speed: f32,
    pub duration: f32,
    /// The clip's own time at the scene's time `since`.
    time: f64,
    since: f64,
    pub loops: bool,
    pub is_playing: bool,
    /// It begins in the next step, and so loses no time to that step.
    is_new: bool,
    /// It has ended or was stopped, so it will play from its start.
    is_over: bool,
    /// It is part of the pose, which a clip stays until another plays.
    pub is_shown: bool,
    pub was_played: bool,
}

impl ClipState {
    fn new(clip: u32, model: &Model) -> Self {
        let duration = model.clips()[clip as usize].duration;
        Self { clip, duration, weight: 1.0, speed: 1.0, loops: true, is_over: true, ..Self::default() }
    }

    #[inline]
    pub fn time_at(&self, now: f64) -> f64 {
        if !self.is_playing || self.is_new || self.since == now {
            return self.time;
        }
        let (time, duration) = (self.time + (now - self.since) * f64::from(self.speed), f64::from(self.duration));
        match self.loops && duration > 0.0 && self.speed != 0.0 {
            true => time - (time / duration).floor() * duration,
            false => time.clamp(0.0, duration),
        }
    }

    /// The scene's time at which it ends.
    pub fn end(&self) -> Option<f64> {
        let left = if self.speed < 0.0 { self.time } else { f64::from(self.duration) - self.time };
        (self.is_playing && !self.loops && self.speed != 0.0).then(|| self.since + left / f64::from(self.speed.abs()))
    }

    fn rewind(&mut self) {
        self.time = if self.speed < 0.0 { self.duration.into() } else { 0.0 };
    }

    fn play(&mut self, restarts: bool) {
        if self.is_over || restarts {
            self.rewind();
        }
        self.is_new |= !self.is_playing || restarts;
        (self.is_playing, self.is_over) = (true, false);
        self.was_played |= self.weight > 0.0;
    }
}

impl Playback {
    /// With no Animator, the first clip loops.
    pub fn new(model: &Model, animator: Option<&Animator>, now: f64) -> Self {
        let mut playback = Self::default();
        match animator {
            Some(animator) => playback.apply(model, animator, now),
            None => {
                playback.0.push(ClipState { is_shown: true, ..ClipState::new(0, model) });
                playback.0[0].play(true);
            }
        }
        playback
    }

    /// Nothing plays, and `layers` make the pose.
    pub fn frozen(model: &Model, layers: &[Layer]) -> Self {
        let known = layers.iter().filter(|layer| (layer.clip as usize) < model.clips().len());
        let held = |it: &Layer| ClipState {
            time: it.time.into(),
            weight: it.weight,
            is_shown: true,
            ..ClipState::new(it.clip, model)
        };
        Self(known.map(held).collect())
    }

    pub fn states(&self) -> &[ClipState] {
        &self.0
    }

    #[inline]
    pub fn layers(&self, now: f64) -> impl Iterator<Item = Layer> {
        let shown = self.0.iter().filter(|state| state.is_shown);
        shown.map(move |state| Layer { clip: state.clip, time: state.time_at(now) as f32, weight: state.weight })
    }

    /// Whether the pose changes with time, or a clip has yet to end.
    pub fn is_running(&self) -> bool {
        self.0.iter().any(|it| it.is_playing && it.speed != 0.0 && (it.duration > 0.0 || !it.loops))
    }

    /// Takes in a put of the Animator.
    pub fn apply(&mut self, model: &Model, animator: &Animator, now: f64) {
        // Of two states for one clip, the later wins.
        let named = animator.states.iter().rev().filter_map(|state| Some((model.find_clip(&state.clip)?, state)));
        let mut stated: SmallVec<[_; 8]> = named.collect();
        stated.sort_by_key(|&(clip, _)| clip);
        stated.dedup_by_key(|&mut (clip, _)| clip);
        self.0.extend(stated.iter().map(|&(clip, _)| ClipState::new(clip, model)));
        self.0.sort_by_key(|state| state.clip);
        self.0.dedup_by_key(|state| state.clip);

        let any_plays = stated.iter().any(|(_, state)| state.playing());
        let mut any_shown = any_plays || self.0.iter().any(|state| state.is_shown);
        for state in &mut self.0 {
            (state.time, state.since) = (state.time_at(now), now);
            state.is_shown &= !any_plays;
            let Ok(index) = stated.binary_search_by_key(&state.clip, |&(clip, _)| clip) else {
                (state.is_playing, state.is_over) = (false, true);
                continue;
            };
            let stated = stated[index].1;
            state.speed = Some(stated.speed.unwrap_or(1.0)).filter(|speed| speed.is_finite()).unwrap_or(0.0);
            state.loops = stated.r#loop.unwrap_or(true);
            if !state.is_shown {
                state.weight =
                    Some(stated.weight.unwrap_or(1.0)).filter(|&it| it > 0.0).unwrap_or(0.0).min(Layer::MAX_WEIGHT);
            }
            state.is_playing &= stated.playing();
            if stated.playing() {
                state.play(stated.should_reset());
                state.is_shown = true;
            } else if stated.should_reset() {
                (state.time, state.is_over) = (0.0, true);
                state.is_shown |= !std::mem::replace(&mut any_shown, true);
            }
        }
    }

    /// The Animator is deleted.
    pub fn stop(&mut self) {
        self.0.iter_mut().for_each(|state| (state.time, state.is_playing, state.is_over) = (0.0, false, true));
    }

    /// Begins the new clips, and stops those that have reached their ends. It says whether any has.
    pub fn advance(&mut self, now: f64) -> bool {
        let mut has_ended = false;
        for state in &mut self.0 {
            if std::mem::take(&mut state.is_new) {
                state.since = now;
            }
            if state.end().is_some_and(|end| end <= now + SLACK) {
                state.time = if state.speed < 0.0 { 0.0 } else { state.duration.into() };
                (state.is_playing, state.is_over, has_ended) = (false, true, true);
            }
        }
        has_ended
    }

    /// The time from which [`advance`](Self::advance) has a clip to stop.
    pub fn next_end(&self) -> f64 {
        self.0.iter().filter_map(ClipState::end).fold(f64::INFINITY, f64::min) - SLACK
    }

    /// Turns `playing` off in the Animator for each clip that has ended.
    pub fn write_back(&self, model: &Model, animator: &mut Animator) {
        for stated in animator.states.iter_mut().filter(|stated| stated.playing()) {
            let index =
                model.find_clip(&stated.clip).and_then(|it| self.0.binary_search_by_key(&it, |it| it.clip).ok());
            stated.playing = Some(index.is_none_or(|index| self.0[index].is_playing));
        }
    }
}
