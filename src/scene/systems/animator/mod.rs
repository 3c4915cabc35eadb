//! Plays the clips of models, as their Animator components say.
//!
//! A step only advances the clock. A pose is made when something asks for it, and kept until it changes. The bounds
//! test asks only when the box of all a model's poses is not on the land, so the next step tests again exactly those
//! playing entities whose poses were asked for.

mod playback;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use smallvec::SmallVec;

pub(in crate::scene) use self::playback::ClipState;
use self::playback::Playback;
use crate::animation::{Layer, ModelPose, Poser};
use crate::assets::Model;
use crate::jobs::lock;
use crate::protocol::components::Animator;
use crate::protocol::{EntitySet, SparseMap, locate, number_at};
use crate::simd::{Simd, ones};

#[derive(Debug, Default)]
pub(in crate::scene) struct Animators {
    /// The seconds that the scene has spent playing clips.
    pub now: f64,
    /// No clip ends before this.
    next_end: f64,
    running: EntitySet,
    /// The entities whose poses changed in the last step.
    pub reposed: EntitySet,
    /// The entities whose clips were set since the last step.
    due: EntitySet,
    /// By page: a bit for each entity that has a pose in its cache.
    cached: Vec<AtomicU64>,
    /// How many entities the last step had tested again.
    pub workload: usize,
    /// The running entities that have a clip that ends.
    ending: EntitySet,
    instances: SparseMap<Option<Instance>>,
    components: SparseMap<Option<Box<Animator>>>,
    #[expect(clippy::vec_box, reason = "the boxes are what is reused")]
    spare_posers: Mutex<Vec<Box<Poser>>>,
    simd: Option<Simd>,
}

/// An entity whose model has loaded, and has clips.
#[derive(Debug)]
struct Instance {
    playback: Playback,
    cache: OnceLock<Box<Poser>>,
}

impl Animators {
    pub fn is_busy(&self) -> bool {
        !self.running.is_empty() || !self.reposed.is_empty() || !self.due.is_empty()
    }

    pub fn component(&self, number: u16) -> Option<&Animator> {
        self.components[number].as_deref()
    }

    pub fn states(&self, number: u16) -> &[ClipState] {
        self.instances[number].as_ref().map_or(&[], |instance| instance.playback.states())
    }

    #[inline]
    pub fn layers(&self, number: u16) -> impl Iterator<Item = Layer> {
        self.instances[number].iter().flat_map(|instance| instance.playback.layers(self.now))
    }

    /// `model` must be the entity's.
    pub fn pose<'a>(&'a self, number: u16, model: &'a Model, is_coarse: bool) -> ModelPose<'a> {
        let instance = self.instances[number].as_ref().filter(|it| it.playback.layers(self.now).next().is_some());
        let Some(Instance { playback, cache }) = instance else { return ModelPose::rest(model) };
        let poser = cache.get_or_init(|| {
            let spare = lock(&self.spare_posers).pop();
            let (mut poser, (page, offset)) = (spare.unwrap_or_default(), locate(number));
            let layers: SmallVec<[_; 32]> = playback.layers(self.now).collect();
            poser.pose(self.simd.unwrap_or(Simd::portable()), model, &layers);
            self.cached[page].fetch_or(1 << offset, Ordering::Relaxed);
            poser
        });
        poser.last_pose(model, is_coarse)
    }

    /// The Animator is put or deleted. `model` is the entity's, if it has loaded.
    pub fn set_component(&mut self, number: u16, animator: Option<&Animator>, model: Option<&Model>) {
        let had_one = match (animator, &mut self.components[number]) {
            (Some(animator), Some(held)) => {
                held.states.clone_from(&animator.states);
                true
            }
            (_, held) => std::mem::replace(held, animator.cloned().map(Box::new)).is_some(),
        };
        let (Some(Some(instance)), Some(model)) = (self.instances.get_mut(number), model) else { return };
        match animator {
            Some(animator) => instance.playback.apply(model, animator, self.now),
            None if had_one => instance.playback.stop(),
            None => return,
        }
        self.drop_pose(number);
        self.due.insert(number);
    }

    /// Holds the entity in one pose, until its Animator is next put.
    pub fn freeze(&mut self, number: u16, model: &Model, layers: &[Layer]) {
        if let Some(Some(instance)) = self.instances.get_mut(number) {
            instance.playback = Playback::frozen(model, layers);
            self.drop_pose(number);
            self.due.insert(number);
        }
    }

    /// The entity has a new model, or none that has loaded.
    pub fn set_model(&mut self, number: u16, model: Option<&Model>) {
        self.drop_pose(number);
        self.instances.take(number);
        for set in [&mut self.running, &mut self.ending, &mut self.due, &mut self.reposed] {
            set.remove(number);
        }
        if let Some(model) = model.filter(|model| model.rig.is_some()) {
            let playback = Playback::new(model, self.component(number), self.now);
            self.instances[number] = Some(Instance { playback, cache: OnceLock::new() });
            self.cached.resize_with(self.cached.len().max(locate(number).0 + 1), AtomicU64::default);
            self.due.insert(number);
        }
    }

    /// Plays on by `seconds`. `retest` gets each page's entities whose verdicts may depend on their new poses, and
    /// `ended` the Animator to write back for each entity that had a clip end.
    pub fn play<'a>(
        &mut self,
        (simd, seconds): (Simd, f64),
        model_of: impl Fn(u16) -> Option<&'a Model>,
        mut retest: impl FnMut(usize, u64),
        mut ended: impl FnMut(u16, &Animator),
    ) {
        (self.simd, self.now, self.workload) = (Some(simd), self.now + seconds, 0);
        let mut reposed = std::mem::take(&mut self.reposed);
        reposed.clear();
        reposed.union_with(&self.running);
        reposed.union_with(&self.due);
        for (page, word) in reposed.words() {
            let stale = word & *self.cached[page].get_mut() | self.due.word(page);
            if stale != 0 {
                ones(stale).for_each(|offset| self.drop_pose(number_at(page, offset)));
                self.workload += stale.count_ones() as usize;
                retest(page, stale);
            }
        }
        self.reposed = reposed;

        if self.next_end <= self.now {
            self.next_end = f64::INFINITY;
            self.due.union_with(&self.ending);
        }
        for number in self.due.iter() {
            let Some(Instance { playback, .. }) = &mut self.instances[number] else { continue };
            if playback.advance(self.now)
                && let (Some(animator), Some(model)) = (&mut self.components[number], model_of(number))
            {
                playback.write_back(model, animator);
                ended(number, animator);
            }
            self.running.set(number, playback.is_running());
            self.ending.set(number, playback.next_end().is_finite());
            self.next_end = self.next_end.min(playback.next_end());
        }
        self.due.clear();
    }

    fn drop_pose(&mut self, number: u16) {
        if let Some(poser) = self.instances.get_mut(number).and_then(|instance| instance.as_mut()?.cache.take()) {
            let (page, offset) = locate(number);
            *self.cached[page].get_mut() &= !(1 << offset);
            self.spare_posers.get_mut().unwrap_or_else(PoisonError::into_inner).push(poser);
        }
    }
}
