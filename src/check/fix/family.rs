//! Fixes that allow for an entity's descendants, which move with it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Fix;
use super::frozen::{holds, of_snapshot};
use crate::bounds::{Budget, PartShape};
use crate::check::snapshot::Snapshot;
use crate::check::{Fault, Harmless};
use crate::{Entity, EntityRef, Land, Scene, Verdict};

/// How many of an entity's nearest descendants its fix allows for.
const MAX_DESCENDANTS: usize = 256;
/// The units of a budget that visiting a descendant counts for, and keeping one of its parts.
const DESCENDANT_COST: usize = 16;

pub struct Families<'a> {
    children: HashMap<Entity, Vec<EntityRef<'a>>>,
    /// The faults that are at their worst in the last frame, and that nothing is bound to move.
    at_rest: BTreeSet<Entity>,
    /// For a fault that an ancestor's fixes mend too: how many levels up that is, and those fixes.
    inherited: BTreeMap<Entity, (usize, Vec<Fix>)>,
}

impl<'a> Families<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let mut children = HashMap::<_, Vec<_>>::new();
        for (parent, entity) in scene.entities().filter_map(|entity| Some((entity.parent()?, entity))) {
            children.entry(parent).or_default().push(entity);
        }
        Self { children, at_rest: BTreeSet::new(), inherited: BTreeMap::new() }
    }

    /// The fixes for a fault that no sweep shows. If they can, they keep on the land the descendants that are.
    pub fn fixes(
        &mut self,
        entity: Option<EntityRef>,
        snapshot: &Snapshot,
        land: &Land,
        budget: &mut Budget,
    ) -> Vec<Fix> {
        let own = snapshot.parts();
        let alone = of_snapshot(snapshot, &own, land, budget);
        let Some(entity) = entity.filter(|it| it.world_matrix() == snapshot.world) else { return alone };
        self.at_rest.insert(entity.id());
        let to_own = snapshot.world.inverse();
        if alone.is_empty() || !to_own.is_finite() {
            return alone;
        }
        let (mut all, mut outside) = (own.clone(), Vec::new());
        for (descendant, depth) in self.descendants(entity.id(), budget) {
            let matrix = to_own * descendant.world_matrix();
            let parts = descendant.part_shapes().take_while(|it| budget.spend(DESCENDANT_COST + it.cost_of_posing()));
            let parts: Vec<_> = parts.map(|part| PartShape { matrix: matrix * part.matrix, ..part }).collect();
            match descendant.verdict() {
                Verdict::Outside if !parts.is_empty() => outside.push((descendant.id(), depth, parts)),
                Verdict::Inside => all.extend(parts),
                _ => {}
            }
        }
        let is_enough = alone.iter().all(|fix| holds(fix, snapshot, &all[own.len()..], land, budget));
        let together = if is_enough { Vec::new() } else { of_snapshot(snapshot, &all, land, budget) };
        let fixes = if together.is_empty() { alone } else { together };
        for (id, depth, parts) in outside {
            let mending = fixes.iter().filter(|fix| holds(fix, snapshot, &parts, land, budget));
            let mending: Vec<_> = mending.map(|fix| Fix { ancestor: Some(entity.id()), ..fix.clone() }).collect();
            if !mending.is_empty() && self.inherited.get(&id).is_none_or(|&(other, _)| other < depth) {
                self.inherited.insert(id, (depth, mending));
            }
        }
        fixes
    }

    /// A fault that an ancestor's fix mends gets that fix, since making its own too would move it twice.
    pub fn finish(mut self, faults: &mut [Fault]) {
        for fault in faults.iter_mut().filter(|fault| self.at_rest.contains(&fault.entity.id)) {
            if let Some((_, fixes)) = self.inherited.remove(&fault.entity.id) {
                fault.fixes = fixes;
            }
        }
    }

    /// Those that can do harm and that only their ancestors move, each with how many levels down it is.
    fn descendants(&self, id: Entity, budget: &mut Budget) -> Vec<(EntityRef<'a>, usize)> {
        let (mut found, mut next, mut parent) = (Vec::new(), 0, (id, 0));
        loop {
            let children = self.children.get(&parent.0).into_iter().flatten().take(MAX_DESCENDANTS - found.len());
            found.extend(children.map(|&child| (child, parent.1 + 1)));
            let Some(&(child, depth)) = found.get(next).filter(|_| budget.spend(DESCENDANT_COST)) else { break };
            (parent, next) = ((child.id(), depth), next + 1);
        }
        found.truncate(next);
        found.retain(|&(it, _)| {
            !budget.is_spent() && Harmless::of(it).is_none() && {
                let sweep = it.sweep();
                budget.spend(sweep.cost()) && sweep.is_still()
            }
        });
        found
    }
}
