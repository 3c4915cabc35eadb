//! Judges where each entity is bound to go when the run ends: over its clips, tweens and billboards.

use std::collections::{BTreeMap, HashMap};

use glam::Affine3A;

use super::budget::SceneBudget;
use super::exposure;
use super::faults::FRAMES_FORGIVEN_IN_A_ROW;
use super::report::{Origins, ProblemKey, first_notes, label_of};
use super::{EntityDetails, EntityReport, Fault, Finding, Harmless, MotionReport, SceneReport};
use crate::animation::Poser;
use crate::bounds::Budget;
use crate::scene::{Motion, OutOfBudget, Sweep, SweptBreach};
use crate::{Aabb, ComponentId, Entity, EntityRef, Scene};

/// The work that all of a scene's sweeps may take to reach their verdicts, which is a few seconds.
const VERDICT_BUDGET: usize = 1 << 27;
/// The work for finding the worst of the faults, and as much again for the notes.
const DETAIL_BUDGET: usize = 1 << 26;
/// The search for one fault's worst place takes no more than one of this many shares.
const LEAST_SHARES: usize = 8;
/// A sweep that comes this near to the worst frame of a fault takes its place, since it can name the clip and the time.
const SAME_METRES: f32 = 0.01;
/// How many moments are tried, to see whether an entity that is scaled to nothing ever grows.
const MOMENTS_FOR_SIZE: usize = 64;

#[derive(Default)]
pub struct SweepTracker {
    /// The frame that is being recorded.
    frame: u32,
    /// By entity number.
    histories: HashMap<u16, History>,
}

#[derive(Default)]
struct History {
    entity: Entity,
    /// When it got its tween or its billboard.
    moves_since: Option<u32>,
    src: String,
    clips: BTreeMap<u32, PlayedClip>,
}

struct PlayedClip {
    first_frame: u32,
    /// For how many frames it played by itself at full weight, with the entity shown at `place`.
    frames_alone: u32,
    place: Affine3A,
}

impl SweepTracker {
    /// Call for each entity whose components changed.
    pub fn on_change(&mut self, entity: EntityRef) {
        let moves = [ComponentId::TWEEN, ComponentId::BILLBOARD].iter().any(|&id| entity.component(id).is_some());
        if moves || self.histories.contains_key(&entity.id().number()) {
            let (frame, history) = (self.frame, self.history_mut(entity));
            history.moves_since = history.moves_since.or(Some(frame)).filter(|_| moves);
        }
    }

    pub fn end_frame(&mut self, scene: &Scene, frame: u32) {
        for entity in scene.reposed().filter_map(|id| scene.entity(id)) {
            let (history, place) = (self.history_mut(entity), entity.world_matrix());
            let is_alone = entity.layers().map(|layer| layer.weight >= 1.0).eq([true]) && !entity.is_hidden();
            for clip in entity.playing_clips() {
                let played =
                    history.clips.entry(clip).or_insert(PlayedClip { first_frame: frame, frames_alone: 0, place });
                if std::mem::replace(&mut played.place, place) != place {
                    played.frames_alone = 0;
                }
                played.frames_alone += u32::from(is_alone);
            }
        }
        self.frame = frame + 1;
    }

    /// Call it once the report has the faults that frames showed.
    pub fn finish(self, scene: &Scene, origins: &Origins, report: &mut SceneReport) {
        let mut budget = SceneBudget::new(VERDICT_BUDGET);
        let has_motion = self.histories.values().any(|history| history.moves_since.is_some());
        let movable = scene.entities().filter(|it| has_motion || it.model().is_some_and(|it| !it.clips().is_empty()));
        let mut undecided: Vec<_> = movable.filter(|_| scene.land().is_some()).collect();
        let (mut leaving, mut staying) = (Vec::new(), Vec::new());
        // Each entity gets an equal share, and then those that ran out share what the others left.
        for _ in 0..if undecided.len() * Sweep::BUDGET.left() > VERDICT_BUDGET { 2 } else { 1 } {
            for (entity, waiting) in counting_down(std::mem::take(&mut undecided)) {
                match budget.share(waiting, |budget| self.sweeps_that_leave(entity, budget)) {
                    Ok(Some(sweeps)) if sweeps.is_empty() => staying.push(entity),
                    Ok(Some(sweeps)) => leaving.push((entity, sweeps)),
                    Ok(None) => {}
                    Err(OutOfBudget) => undecided.push(entity),
                }
            }
        }
        let mut faults: BTreeMap<_, _> = report.faults.drain(..).map(|fault| (fault.entity.id, fault)).collect();
        let mut budget = SceneBudget::new(DETAIL_BUDGET);
        for ((entity, sweeps), waiting) in counting_down(leaving) {
            let shares = (waiting * sweeps.len()).max(LEAST_SHARES);
            let found = sweeps
                .into_iter()
                .map(|(it, first)| (worst_of(&it, shares, &mut budget).ok().flatten().unwrap_or(first), it));
            let worst = found.max_by(|(a, _), (b, _)| a.breach.metres().total_cmp(&b.breach.metres()));
            if let Some(fault) =
                worst.and_then(|(found, sweep)| self.fault(entity, &sweep, &found, origins, &mut budget))
            {
                let fault = merged(faults.remove(&entity.id()), fault);
                faults.insert(entity.id(), fault);
            }
        }
        staying.retain(|it| !faults.contains_key(&it.id()) && it.model().is_some_and(|it| !it.clips().is_empty()));
        let mut budget = SceneBudget::new(DETAIL_BUDGET);
        let notes = counting_down(staying)
            .filter_map(|(entity, waiting)| budget.share(waiting, |budget| note_on_idle_clips(entity, budget)));
        report.notes.extend(first_notes(notes, "inside, with a clip that would not be"));
        undecided.retain(|entity| !faults.contains_key(&entity.id()));
        add_problem_if_unswept(&undecided, report);
        report.faults = faults.into_values().collect();
    }

    fn history_mut(&mut self, entity: EntityRef) -> &mut History {
        let (history, src) =
            (self.histories.entry(entity.id().number()).or_default(), entity.model_src().unwrap_or(""));
        if history.entity != entity.id() {
            *history = History { entity: entity.id(), ..History::default() };
        }
        if history.src != src {
            (history.src, history.clips) = (src.to_owned(), BTreeMap::new());
        }
        history
    }

    fn history(&self, entity: Entity) -> Option<&History> {
        self.histories.get(&entity.number()).filter(|history| history.entity == entity)
    }

    /// Of its present motion, and of each clip that it played earlier where it is now. `None` if it can do no harm.
    fn sweeps_that_leave<'a>(
        &self,
        entity: EntityRef<'a>,
        budget: &mut SceneBudget,
    ) -> Result<Option<Vec<(Sweep<'a>, SweptBreach)>>, OutOfBudget> {
        let Some(present) = harmful_sweep(entity, budget)? else { return Ok(None) };
        let earlier =
            self.history(entity.id()).into_iter().flat_map(|history| &history.clips).filter(|&(&clip, played)| {
                played.frames_alone > FRAMES_FORGIVEN_IN_A_ROW
                    && played.place == entity.world_matrix()
                    && entity.played_clips().any(|other| other == clip)
                    && entity.playing_clips().all(|other| other != clip)
            });
        let earlier = earlier.map(|(&clip, _)| present.clone().with_clip(clip));
        let mut leaving = Vec::new();
        for sweep in earlier.chain([present.clone()]).filter(|sweep| !sweep.is_still()) {
            let found = budget.run(Sweep::BUDGET, |budget| sweep.first_breach(budget));
            if let Some(found) = if leaving.is_empty() { found? } else { found.unwrap_or(None) } {
                leaving.push((sweep, found));
            }
        }
        Ok(Some(leaving))
    }

    fn fault(
        &self,
        entity: EntityRef,
        sweep: &Sweep,
        found: &SweptBreach,
        origins: &Origins,
        budget: &mut SceneBudget,
    ) -> Option<Fault> {
        let (finding, bounds) = budget.run(Sweep::BUDGET, |budget| finding_at(entity, sweep, found, budget))?;
        let began = |motion: &Motion| match *motion {
            Motion::Clip { clip, .. } => Some(self.history(entity.id())?.clips.get(&clip)?.first_frame),
            Motion::Tween { entity, .. } | Motion::Billboard { entity, .. } => self.history(entity)?.moves_since,
        };
        let report = EntityReport { bounds, finding: Some(finding), harmless: None, ..EntityReport::new(entity) };
        let first_frame = found.motions.iter().filter_map(began).max().unwrap_or(0);
        let (worst_frame, worst_moment) = (self.frame.saturating_sub(1), Some(found.moment.clone()));
        Some(Fault {
            worst_frame,
            worst_moment,
            ..Fault::new(report, EntityDetails::new(entity, origins), first_frame)
        })
    }
}

/// `None` if the entity can do no harm wherever it goes, or goes wherever a player takes it.
fn harmful_sweep<'a>(entity: EntityRef<'a>, budget: &mut SceneBudget) -> Result<Option<Sweep<'a>>, OutOfBudget> {
    let harmless = Harmless::of(entity);
    if harmless.is_some_and(|why| !matches!(why, Harmless::NoSize | Harmless::Underground)) {
        return Ok(None);
    }
    if budget.is_spent() {
        return Err(OutOfBudget);
    }
    let sweep = exposure::sweep_of(entity);
    budget.spend(sweep.cost());
    let grows = || sweep.moments(MOMENTS_FOR_SIZE).any(|moment| exposure::has_size(&moment.world_matrix));
    if sweep.follows_player() || harmless == Some(Harmless::NoSize) && !grows() {
        return Ok(None);
    }
    Ok(Some(sweep))
}

/// The worst place of a sweep, found with one of some equal shares of the budget.
fn worst_of(sweep: &Sweep, shares: usize, budget: &mut SceneBudget) -> Result<Option<SweptBreach>, OutOfBudget> {
    budget.share(shares, |own| own.run(Sweep::BUDGET, |budget| sweep.worst(budget)))
}

/// An entity that was not swept may leave the land, so the check must not pass.
fn add_problem_if_unswept(unswept: &[EntityRef], report: &mut SceneReport) {
    let Some((&first, others)) = unswept.split_first() else { return };
    let subject = match others.len() {
        0 => format!("{} has", label_of(first)),
        more => format!("{} and {more} more have", label_of(first)),
    };
    let problem = format!(
        "{subject} too much motion to sweep, so only the frames of the run were judged: use fewer nested tweens and \
         billboards, keep further from the border, or pass --accept"
    );
    report.add_keyed_problem(&problem, ProblemKey::measured("it has too much motion to sweep", unswept.len() as u64));
}

/// Every part that is outside at the sweep's worst moment, and the box around all the parts.
fn finding_at(entity: EntityRef, sweep: &Sweep, found: &SweptBreach, budget: &mut Budget) -> Option<(Finding, Aabb)> {
    let (scene, world, mut poser) = (entity.scene(), &found.moment.world_matrix, Poser::default());
    let (land, mut bounds) = (scene.land()?, found.breach.bounds);
    let sources = entity.part_sources().map(Some).chain([None]);
    let parts = sweep.part_shapes(&found.moment, &mut poser).zip(sources).enumerate();
    let outside = parts.filter_map(|(index, (shape, source))| {
        let aabb = shape.world_box(world);
        bounds = bounds.union(aabb);
        match index == found.part {
            true => Some((source, found.breach.clone())),
            false if budget.is_spent() => None,
            false => Some((source, land.breach_with_box(scene.fit(), &shape, world, &aabb, budget)?)),
        }
    });
    let motions = found.motions.iter().map(|&motion| MotionReport::new(entity, motion)).collect();
    Some((Finding { motions, ..Finding::of_parts(land, outside)? }, bounds))
}

/// Each item, and how many are left with it.
fn counting_down<T>(items: Vec<T>) -> impl Iterator<Item = (T, usize)> {
    let count = items.len();
    items.into_iter().zip((1..=count).rev())
}

fn merged(of_frames: Option<Fault>, of_sweep: Fault) -> Fault {
    let Some(mut fault) = of_frames else { return of_sweep };
    if of_sweep.finding().worst_metres() + SAME_METRES >= fault.finding().worst_metres() {
        (fault.entity, fault.details) = (of_sweep.entity, of_sweep.details);
        (fault.worst_frame, fault.worst_moment) = (of_sweep.worst_frame, of_sweep.worst_moment);
    }
    fault
}

/// A note on the clips that an entity does not play, and that would take it outside.
fn note_on_idle_clips(entity: EntityRef, budget: &mut SceneBudget) -> Option<String> {
    let (clips, present) = (entity.model()?.clips().len() as u32, harmful_sweep(entity, budget).ok()??);
    let mut leaving = Vec::new();
    for clip in (0..clips).filter(|&clip| entity.playing_clips().all(|other| other != clip)) {
        budget.spend(present.cost());
        let sweep = present.clone().with_clip(clip);
        // What is outside whatever it plays does no harm, and has a note of its own.
        match worst_of(&sweep, (clips - clip) as usize, budget) {
            Ok(found) => leaving.extend(found.filter(|it| matches!(it.motions.first(), Some(Motion::Clip { .. })))),
            Err(OutOfBudget) if budget.is_spent() => break,
            Err(OutOfBudget) => {}
        }
    }
    leaving.sort_by(|a, b| b.breach.metres().total_cmp(&a.breach.metres()));
    let (worst, others) = leaving.split_first()?;
    let part =
        super::PartFault::new(entity.scene().land()?, entity.part_sources().nth(worst.part), worst.breach.clone());
    let motions: Vec<_> = worst.motions.iter().map(|&motion| MotionReport::new(entity, motion).to_string()).collect();
    let others = match others.len() {
        0 => String::new(),
        1 => "; so would 1 more of its clips".to_owned(),
        more => format!("; so would {more} more of its clips"),
    };
    let (label, src) = (label_of(entity), super::report::short_name(entity.model_src()?));
    Some(format!(
        "{label}, model {src}, has a clip that would take it outside if it played: {}, {part}{others}",
        motions.join(" and ")
    ))
}
