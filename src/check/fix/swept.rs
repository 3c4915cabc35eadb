//! Fixes that hold over the whole of an entity's sweep.

use std::cell::RefCell;

use super::knobs::Knobs;
use super::plan::{Plan, Trial};
use super::{Edit, Field, Fix};
use crate::bounds::Budget;
use crate::check::snapshot::Snapshot;
use crate::components::TweenSequence;
use crate::scene::Sweep;
use crate::{Entity, EntityRef, Land, Overhang};

/// The fixes for an entity whose sweep leaves the land, and the entity at the worst moment of it.
///
/// `worst_frame` has the Transform to mend, if the scene's code has since written another.
pub fn of_sweep(
    entity: EntityRef,
    worst_frame: Option<&Snapshot>,
    land: &Land,
    budget: &mut Budget,
) -> Option<(Vec<Fix>, Snapshot)> {
    let (sweep, now) = (sweep_of(entity), Knobs::new(entity));
    if !budget.spend(sweep.cost()) || sweep.is_still() || entity.follows_an_avatar() {
        return None;
    }
    let earlier = worst_frame.and_then(|it| it.knobs.as_ref()).filter(|it| it.steps == now.steps);
    let knobs = earlier.filter(|it| it.transform.parent == now.transform.parent).unwrap_or(&now);
    let sweep = sweep.with_transform(entity.id(), &knobs.transform);
    let moment = sweep.worst(budget).ok()??.moment;
    let worst = Snapshot::at(entity, &sweep, &moment);
    let (centre, parent_axes) = (worst.centre(), worst.parent_axes);
    let trial = &Swept { sweep, id: entity.id(), knobs, budget: budget.into() };
    Some((Plan { trial, knobs, land, parent_axes, centre }.fixes(), worst))
}

fn sweep_of(entity: EntityRef) -> Sweep {
    entity.sweep()
}

struct Swept<'a> {
    sweep: Sweep<'a>,
    id: Entity,
    knobs: &'a Knobs,
    budget: RefCell<&'a mut Budget>,
}

impl Swept<'_> {
    fn edited(&self, edits: &[Edit]) -> Sweep<'_> {
        self.budget.borrow_mut().spend(self.sweep.cost());
        let Knobs { transform, steps, sequence } = self.knobs.edited(edits);
        let sweep = self.sweep.clone().with_transform(self.id, &transform);
        if !edits.iter().any(|edit| matches!(edit.field, Field::Tween { .. })) {
            return sweep;
        }
        let sequence = sequence.map(|rest| TweenSequence { sequence: steps[1..].to_vec(), ..rest });
        sweep.with_tween(self.id, &steps[0], sequence.as_ref())
    }
}

impl Trial for Swept<'_> {
    fn overhangs(&self, edits: &[Edit]) -> Option<Vec<Overhang>> {
        let worst = self.edited(edits).worst(&mut self.budget.borrow_mut());
        worst.map_or(Some(Vec::new()), |worst| Some(worst?.breach.all_overhangs().collect()))
    }

    fn fits(&self, edits: &[Edit]) -> bool {
        self.edited(edits).fits(&mut self.budget.borrow_mut())
    }
}
