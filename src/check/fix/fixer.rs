//! Finds the fixes for each of a scene's faults.

use std::collections::{BTreeMap, HashMap};

use glam::Affine3A;

use super::Fix;
use super::authored::Authored;
use super::family::Families;
use super::frozen::Frozen;
use super::plan::Plan;
use super::swept::{Swept, sweeps_of};
use super::trial::Trial;
use crate::bounds::Budget;
use crate::check::Fault;
use crate::check::budget::SceneBudget;
use crate::check::snapshot::Snapshot;
use crate::scene::{Motion, Sweep};
use crate::{Entity, EntityRef, Land, Scene};

/// The work that all of a scene's fixes may take, which is a few seconds. Allowing for descendants may take as much again.
const SCENE_WORK: usize = 1 << 27;
/// One fault's share of it, at most, so that a hard one leaves some for the rest.
const FAULT_WORK: Budget = Budget::new(SCENE_WORK / 4);
/// Two world matrices that differ by less are the same place.
const SAME_PLACE: f32 = 1e-3;

pub struct Fixer<'a> {
    land: &'a Land,
    families: Families<'a>,
    budget: SceneBudget,
    family_budget: SceneBudget,
    /// The last fixes of each tween that carries a fault. Most often they serve all that it carries.
    of_carriers: HashMap<Entity, Vec<Fix>>,
    /// The world matrix at which each fault was mended.
    places: BTreeMap<Entity, Affine3A>,
    inherited: BTreeMap<Entity, Inherited>,
}

/// An ancestor's fixes that mend an entity too.
struct Inherited {
    levels_up: usize,
    /// The entity's world matrix where the ancestor was mended.
    place: Affine3A,
    fixes: Vec<Fix>,
}

impl<'a> Fixer<'a> {
    pub fn new(scene: &'a Scene, land: &'a Land) -> Self {
        let (budget, (of_carriers, places, inherited)) = (SceneBudget::new(SCENE_WORK), Default::default());
        Self { land, families: Families::new(scene), budget, family_budget: budget, of_carriers, places, inherited }
    }

    /// A fault's fixes. If its motion leaves the land, it also gives the entity at the worst moment of that.
    ///
    /// `entity` is `None` if it has been deleted.
    pub fn fixes(
        &mut self,
        entity: Option<EntityRef<'a>>,
        worst_frame: Option<&Snapshot>,
    ) -> (Vec<Fix>, Option<Snapshot>) {
        let mut left = self.budget;
        let found = left.run(FAULT_WORK, |budget| {
            match entity.and_then(|entity| self.of_motion(entity, worst_frame, budget)) {
                Some((fixes, worst)) => (fixes, Some(worst)),
                None => (worst_frame.and_then(|it| self.of_frame(entity, it, budget)).unwrap_or_default(), None),
            }
        });
        self.budget = left;
        found
    }

    /// A fault that an ancestor's fix mends gets that fix, since making its own too would move it twice.
    pub fn finish(mut self, faults: &mut [Fault]) {
        for fault in faults {
            if let Some((inherited, place)) =
                self.inherited.remove(&fault.entity.id).zip(self.places.get(&fault.entity.id))
                && inherited.place.abs_diff_eq(*place, SAME_PLACE)
            {
                fault.fixes = inherited.fixes;
            }
        }
    }

    /// `None` unless the entity's motion leaves the land.
    fn of_motion(
        &mut self,
        entity: EntityRef<'a>,
        worst_frame: Option<&Snapshot>,
        budget: &mut Budget,
    ) -> Option<(Vec<Fix>, Snapshot)> {
        if budget.left() == 0 || entity.follows_an_avatar() {
            return None;
        }
        // The worst frame has the Transform to mend, if the scene's code has since written another.
        let (now, earlier) = (Authored::new(entity), worst_frame.and_then(|it| it.authored.as_ref()));
        let authored =
            earlier.filter(|it| it.steps == now.steps && it.transform.parent == now.transform.parent).unwrap_or(&now);
        let sweeps = sweeps_of(entity, budget).filter(|sweeps| !sweeps.iter().all(Sweep::is_still))?;
        let sweeps: Vec<_> = sweeps.into_iter().map(|it| it.with_transform(entity.id(), &authored.transform)).collect();
        let worst = sweeps.iter().filter_map(|sweep| Some((sweep, sweep.worst(budget).ok()??)));
        let (sweep, found) = worst.max_by(|(_, a), (_, b)| a.breach.metres().total_cmp(&b.breach.metres()))?;
        let worst = Snapshot::at(entity, sweep, &found.moment);

        // A change of the tween is what the creator will expect, so it comes first.
        let mut fixes = Vec::new();
        if let Some((carrier, authored)) = &carrier_of(entity, &found.motions) {
            let plan = Plan { parent_axes: carrier.parent_matrix().matrix3, ..self.plan(authored, &worst) };
            let trial = Swept { sweeps: sweeps.clone(), id: carrier.id(), authored };
            fixes = self.of_carrier(*carrier, entity.id(), &plan, &trial, budget);
        }
        let (plan, trial) = (self.plan(authored, &worst), Swept { sweeps, id: entity.id(), authored });
        let alone = plan.fixes(&trial, budget);
        fixes.extend(self.with_descendants(entity, entity.world_matrix(), &plan, &trial, alone));
        // If only tweens that have ended moved it, a fix for its worst frame is better than none.
        (!fixes.is_empty() || !entity.sweep().is_still()).then_some((fixes, worst))
    }

    fn of_frame(&mut self, entity: Option<EntityRef<'a>>, worst: &Snapshot, budget: &mut Budget) -> Option<Vec<Fix>> {
        let authored = worst.authored.as_ref()?;
        let (plan, trial) = (self.plan(authored, worst), Frozen::new(worst, authored, self.land));
        let alone = plan.fixes(&trial, budget);
        self.places.extend(entity.map(|entity| (entity.id(), worst.world)));
        // Its descendants can be put back where they were only if nothing above it has moved since.
        Some(match entity.filter(|it| it.parent_matrix() == worst.parent) {
            Some(entity) => self.with_descendants(entity, worst.world, &plan, &trial, alone),
            None => alone,
        })
    }

    /// The changes to an ancestor's tween that mend the entity `at_fault`.
    fn of_carrier(
        &mut self,
        carrier: EntityRef<'a>,
        at_fault: Entity,
        plan: &Plan,
        trial: &Swept,
        budget: &mut Budget,
    ) -> Vec<Fix> {
        let known = self.of_carriers.get(&carrier.id()).filter(|fixes| !fixes.is_empty());
        if let Some(fixes) = known.filter(|fixes| fixes.iter().all(|fix| trial.fits(&fix.edits, budget))) {
            return fixes.clone();
        }
        let of_tween = |fixes: Vec<Fix>| -> Vec<_> {
            let fixes = fixes.into_iter().filter(|fix| fix.edits.iter().all(|edit| edit.field.is_tween()));
            fixes.map(|fix| Fix { ancestor: Some(carrier.id()), ..fix }).collect()
        };
        let alone = of_tween(plan.fixes(trial, budget));
        if alone.is_empty() {
            return alone;
        }
        let together = of_tween(self.family_budget.run(FAULT_WORK, |budget| {
            self.families.of(carrier, plan.authored, at_fault, budget).fixes(plan, trial, alone.clone(), budget)
        }));
        let fixes = if together.is_empty() { alone } else { together };
        self.of_carriers.insert(carrier.id(), fixes.clone());
        fixes
    }

    /// Improves on the fixes that mend an entity `alone`, at the world matrix `place`, and passes them on to its descendants.
    fn with_descendants(
        &mut self,
        entity: EntityRef<'a>,
        place: Affine3A,
        plan: &Plan,
        trial: &dyn Trial,
        alone: Vec<Fix>,
    ) -> Vec<Fix> {
        self.places.insert(entity.id(), place);
        if alone.is_empty() {
            return alone;
        }
        self.family_budget.run(FAULT_WORK, |budget| {
            let family = self.families.of(entity, plan.authored, entity.id(), budget);
            let (fixes, now) = (family.fixes(plan, trial, alone, budget), entity.world_matrix());
            let back = if place == now { Affine3A::IDENTITY } else { place * now.inverse() };
            for (member, levels_up, mut fixes) in family.mended(&fixes, budget) {
                if self.inherited.get(&member.id()).is_none_or(|other| other.levels_up < levels_up) {
                    fixes.iter_mut().for_each(|fix| fix.ancestor = Some(entity.id()));
                    self.inherited
                        .insert(member.id(), Inherited { levels_up, place: back * member.world_matrix(), fixes });
                }
            }
            fixes
        })
    }

    fn plan<'b>(&self, authored: &'b Authored, worst: &Snapshot) -> Plan<'b>
    where
        'a: 'b,
    {
        Plan { authored, land: self.land, parent_axes: worst.parent.matrix3, centre: worst.centre() }
    }
}

/// The nearest ancestor whose tween, among `motions`, sets its position or its scale.
fn carrier_of<'a>(entity: EntityRef<'a>, motions: &[Motion]) -> Option<(EntityRef<'a>, Authored)> {
    motions.iter().find_map(|motion| {
        let Motion::Tween { entity: id, .. } = *motion else { return None };
        let ancestor = entity.scene().entity(id).filter(|_| id != entity.id())?;
        Some((ancestor, Authored::new(ancestor))).filter(|(_, authored)| authored.is_tweened())
    })
}
