//! Fixes that hold over the whole of an entity's sweep.

use std::cell::RefCell;

use super::knobs::Knobs;
use super::plan::{Plan, Trial};
use super::{Edit, Field, Fix};
use crate::bounds::Budget;
use crate::check::snapshot::Snapshot;
use crate::components::TweenSequence;
use crate::scene::Sweep;
use crate::{Entity, EntityRef, Land, Overhang, Transform};

/// The fixes for an entity whose sweep leaves the land, and the entity at the worst moment of it.
///
/// `worst_frame` has the Transform to mend, if the scene's code has since written another.
pub fn of_sweep(
    entity: EntityRef,
    worst_frame: Option<&Snapshot>,
    land: &Land,
    budget: &mut Budget,
) -> Option<(Vec<Fix>, Snapshot)> {
    if budget.is_spent() || entity.follows_an_avatar() {
        return None;
    }
    let (now, earlier) = (Knobs::new(entity), worst_frame.and_then(|it| it.knobs.as_ref()));
    let knobs =
        earlier.filter(|it| it.steps == now.steps && it.transform.parent == now.transform.parent).unwrap_or(&now);
    let sweeps = sweeps_of(entity, &knobs.transform, budget);
    let worst = sweeps.iter().filter_map(|sweep| Some((sweep, sweep.worst(budget).ok()??)));
    let (sweep, worst) = worst.max_by(|(_, a), (_, b)| a.breach.metres().total_cmp(&b.breach.metres()))?;
    let worst = Snapshot::at(entity, sweep, &worst.moment);
    let (centre, parent_axes) = (worst.centre(), worst.parent_axes);
    let trial = &Swept { sweeps, id: entity.id(), knobs, budget: budget.into() };
    Some((Plan { trial, knobs, land, parent_axes, centre }.fixes(), worst))
}

/// Its present motion, and each clip that it played earlier. There are none if nothing moves it.
fn sweeps_of<'a>(entity: EntityRef<'a>, transform: &Transform, budget: &mut Budget) -> Vec<Sweep<'a>> {
    let present = crate::check::exposure::sweep_of(entity).with_transform(entity.id(), transform);
    let earlier = entity.played_clips().filter(|&clip| entity.playing_clips().all(|other| other != clip));
    let sweeps = earlier.map(|clip| present.clone().with_clip(clip)).chain([present.clone()]);
    let sweeps: Vec<_> = sweeps.take_while(|sweep| budget.spend(sweep.cost())).collect();
    if sweeps.iter().all(Sweep::is_still) { Vec::new() } else { sweeps }
}

struct Swept<'a> {
    sweeps: Vec<Sweep<'a>>,
    id: Entity,
    knobs: &'a Knobs,
    budget: RefCell<&'a mut Budget>,
}

impl<'a> Swept<'a> {
    fn edited(&self, sweep: &Sweep<'a>, edits: &[Edit]) -> Sweep<'a> {
        self.budget.borrow_mut().spend(sweep.cost());
        let Knobs { transform, steps, sequence } = self.knobs.edited(edits);
        let sweep = sweep.clone().with_transform(self.id, &transform);
        if !edits.iter().any(|edit| matches!(edit.field, Field::Tween { .. })) {
            return sweep;
        }
        let sequence = sequence.map(|rest| TweenSequence { sequence: steps[1..].to_vec(), ..rest });
        sweep.with_tween(self.id, &steps[0], sequence.as_ref())
    }
}

impl Trial for Swept<'_> {
    fn overhangs(&self, edits: &[Edit]) -> Option<Vec<Overhang>> {
        let of_each = self.sweeps.iter().filter_map(|sweep| {
            let worst = self.edited(sweep, edits).worst(&mut self.budget.borrow_mut());
            worst.map_or(Some(Vec::new()), |worst| Some(worst?.breach.all_overhangs().collect()))
        });
        of_each.reduce(|all, more| [all, more].concat())
    }

    fn fits(&self, edits: &[Edit]) -> bool {
        self.sweeps.iter().all(|sweep| self.edited(sweep, edits).fits(&mut self.budget.borrow_mut()))
    }
}
