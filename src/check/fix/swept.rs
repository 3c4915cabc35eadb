//! Fixes that hold over the whole of an entity's sweep.

use std::cell::RefCell;

use super::knobs::Knobs;
use super::plan::{Plan, Trial};
use super::{Edit, Field, Fix};
use crate::bounds::Budget;
use crate::check::snapshot::Snapshot;
use crate::components::TweenSequence;
use crate::scene::{Motion, Sweep};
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
    let (carrier, worst) = (carrier_of(entity, &worst.motions), Snapshot::at(entity, sweep, &worst.moment));
    let mut fixes_for = |id: Entity, knobs: &Knobs, parent_axes| {
        let trial = &Swept { sweeps: &sweeps, id, knobs, budget: RefCell::new(&mut *budget) };
        Plan { trial, knobs, land, parent_axes, centre: worst.centre() }.fixes()
    };
    // A change of the tween is what the creator will expect, so it comes first.
    let mut fixes = Vec::new();
    if let Some((carrier, knobs)) = carrier {
        fixes = fixes_for(carrier.id(), &knobs, carrier.parent_matrix().matrix3);
        fixes.retain(|fix| fix.edits.iter().all(|edit| matches!(edit.field, Field::Tween { .. })));
        fixes.iter_mut().for_each(|fix| fix.ancestor = Some(carrier.id()));
    }
    fixes.extend(fixes_for(entity.id(), knobs, worst.parent_axes));
    Some((fixes, worst))
}

/// The nearest ancestor whose tween, among `motions`, sets its position or its scale.
fn carrier_of<'a>(entity: EntityRef<'a>, motions: &[Motion]) -> Option<(EntityRef<'a>, Knobs)> {
    motions.iter().find_map(|motion| {
        let Motion::Tween { entity: id, .. } = *motion else { return None };
        let ancestor = entity.scene().entity(id).filter(|_| id != entity.id())?;
        Some((ancestor, Knobs::new(ancestor))).filter(|(_, knobs)| knobs.is_tweened())
    })
}

/// Its present motion, and each clip that it played earlier. There are none if nothing moves it.
fn sweeps_of<'a>(entity: EntityRef<'a>, transform: &Transform, budget: &mut Budget) -> Vec<Sweep<'a>> {
    let present = crate::check::exposure::sweep_of(entity).with_transform(entity.id(), transform);
    let earlier = entity.played_clips().filter(|&clip| entity.playing_clips().all(|other| other != clip));
    let sweeps = earlier.map(|clip| present.clone().with_clip(clip)).chain([present.clone()]);
    let sweeps: Vec<_> = sweeps.take_while(|sweep| budget.spend(sweep.cost())).collect();
    if sweeps.iter().all(Sweep::is_still) { Vec::new() } else { sweeps }
}

struct Swept<'a, 'b> {
    sweeps: &'a [Sweep<'b>],
    /// The entity or the ancestor that is edited.
    id: Entity,
    knobs: &'a Knobs,
    budget: RefCell<&'a mut Budget>,
}

impl<'a> Swept<'_, 'a> {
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

impl Trial for Swept<'_, '_> {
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
