//! Fixes that allow for the other entities that an edit moves: the edited one's descendants.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::Fix;
use super::authored::Authored;
use super::plan::{Plan, set_all};
use super::swept::{Swept, sweeps_of};
use super::trial::{Together, Trial};
use crate::bounds::Budget;
use crate::check::Harmless;
use crate::{Entity, EntityRef, Scene, Verdict};

/// How many of an entity's nearest descendants its fix allows for.
const MAX_DESCENDANTS: usize = 256;
/// The units of a budget that visiting a descendant counts for.
const DESCENDANT_COST: usize = 16;
/// At how many of a tween's ends a descendant is tried, to see whether only the tween takes it outside.
const MAX_ENDS_TRIED: usize = 4;

/// A scene's hierarchy, from the parents down.
pub(super) struct Families<'a> {
    scene: &'a Scene,
    children: OnceCell<HashMap<Entity, Vec<EntityRef<'a>>>>,
}

/// The entities that move with one whose vectors are edited, and that can do harm.
pub(super) struct Family<'a>(Vec<Member<'a>>);

struct Member<'a> {
    entity: EntityRef<'a>,
    /// How many levels it is below the edited entity.
    depth: usize,
    trial: Swept<'a>,
    /// Whether it stays on the land with no edit.
    fits: bool,
    /// Whether it is on the land at some time, so that it is not simply misplaced.
    is_kept: bool,
}

impl<'a> Families<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        Self { scene, children: OnceCell::new() }
    }

    /// `owner`, whose values are `authored`, and its descendants, without the one `at_fault`.
    pub fn of<'b>(
        &self,
        owner: EntityRef<'a>,
        authored: &'b Authored,
        at_fault: Entity,
        budget: &mut Budget,
    ) -> Family<'b>
    where
        'a: 'b,
    {
        if budget.left() == 0 {
            return Family(Vec::new());
        }
        let ends = [false, true].map(|is_scale| authored.values(is_scale));
        let member = |(entity, depth): (EntityRef<'a>, usize)| {
            if !budget.spend(DESCENDANT_COST)
                || entity.id() == at_fault
                || Harmless::of(entity).is_some()
                || entity.follows_an_avatar()
            {
                return None;
            }
            let trial = Swept { sweeps: sweeps_of(entity, budget)?, id: owner.id(), authored };
            let fits = trial.fits(&[], budget);
            let tweened = ends.iter().filter(|ends| ends[0].0.is_tween());
            let mut stops =
                tweened.flat_map(|ends| ends.iter().take(MAX_ENDS_TRIED).map(|&(_, end)| set_all(ends, end)));
            let is_kept = fits || entity.verdict() == Verdict::Inside || stops.any(|edits| trial.fits(&edits, budget));
            Some(Member { entity, depth, trial, fits, is_kept })
        };
        Family(self.nearest(owner).into_iter().filter_map(member).collect())
    }

    /// An entity, and then its descendants level by level.
    fn nearest(&self, owner: EntityRef<'a>) -> Vec<(EntityRef<'a>, usize)> {
        let children = self.children.get_or_init(|| {
            let mut children = HashMap::<_, Vec<_>>::new();
            for (parent, entity) in self.scene.entities().filter_map(|entity| Some((entity.parent()?, entity))) {
                children.entry(parent).or_default().push(entity);
            }
            children
        });
        let (mut found, mut next) = (vec![(owner, 0)], 0);
        while let Some(&(parent, depth)) = found.get(next) {
            let children = children.get(&parent.id()).into_iter().flatten().take(1 + MAX_DESCENDANTS - found.len());
            found.extend(children.map(|&child| (child, depth + 1)));
            next += 1;
        }
        found
    }
}

impl<'a> Family<'a> {
    /// Fixes that pass `own` and keep the members on the land. If there are none, it gives those that pass `own` `alone`.
    pub fn fixes(&self, plan: &Plan, own: &dyn Trial, alone: Vec<Fix>, budget: &mut Budget) -> Vec<Fix> {
        let mut kept = Together(self.0.iter().filter(|it| it.is_kept).map(|it| &it.trial as _).collect());
        if alone.iter().all(|fix| kept.fits(&fix.edits, budget)) {
            return alone;
        }
        kept.0.insert(0, own);
        Some(plan.fixes(&kept, budget)).filter(|together| !together.is_empty()).unwrap_or(alone)
    }

    /// Each member that leaves the land, with its depth and those of `fixes` that mend it too.
    pub fn mended(&self, fixes: &[Fix], budget: &mut Budget) -> Vec<(EntityRef<'a>, usize, Vec<Fix>)> {
        let mended = self.0.iter().filter(|it| !it.fits).map(|member| {
            let mending = fixes.iter().filter(|fix| member.trial.fits(&fix.edits, budget));
            (member.entity, member.depth, mending.cloned().collect::<Vec<_>>())
        });
        mended.filter(|(.., mending)| !mending.is_empty()).collect()
    }
}
