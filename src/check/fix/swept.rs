//! Tries edits over the whole of an entity's motion.

use super::Edit;
use super::authored::Authored;
use super::trial::{Trial, joined};
use crate::bounds::Budget;
use crate::check::exposure::sweep_of;
use crate::scene::Sweep;
use crate::{ComponentId, Entity, EntityRef, Overhang};

/// All the motion that a fix must allow for: the entity's present sweep, and one for each clip that it played earlier.
///
/// A tween that has ended, on it or an ancestor, plays again, since it will for the next visitor. `None` means that the
/// budget ran out.
pub(super) fn sweeps_of<'a>(entity: EntityRef<'a>, budget: &mut Budget) -> Option<Vec<Sweep<'a>>> {
    let mut present = sweep_of(entity);
    let ancestry = std::iter::successors(Some(entity), |it| it.scene().entity(it.parent()?));
    for owner in ancestry.filter(|it| it.component(ComponentId::TWEEN).is_some()) {
        budget.spend(present.cost()).then_some(())?;
        let authored = Authored::new(owner);
        if let Some((tween, sequence)) =
            authored.tween().filter(|(it, _)| it.playing != Some(false) && authored.is_tweened())
        {
            present = present.with_tween(owner.id(), tween, sequence.as_ref());
        }
    }
    let earlier = entity.played_clips().filter(|&clip| entity.playing_clips().all(|other| other != clip));
    let sweeps = earlier.map(|clip| present.clone().with_clip(clip)).chain([present.clone()]);
    sweeps.map(|sweep| budget.spend(sweep.cost()).then_some(sweep)).collect()
}

pub(super) struct Swept<'a> {
    pub sweeps: Vec<Sweep<'a>>,
    /// The entity or the ancestor that is edited.
    pub id: Entity,
    pub authored: &'a Authored,
}

impl<'a> Swept<'a> {
    /// `None` if the budget has run out.
    fn edited(&self, sweep: &Sweep<'a>, edits: &[Edit], budget: &mut Budget) -> Option<Sweep<'a>> {
        budget.spend(sweep.cost()).then_some(())?;
        let authored = self.authored.edited(edits);
        let sweep = sweep.clone().with_transform(self.id, &authored.transform);
        Some(match edits.iter().any(|edit| edit.field.is_tween()).then(|| authored.tween()).flatten() {
            Some((tween, sequence)) => sweep.with_tween(self.id, tween, sequence.as_ref()),
            None => sweep,
        })
    }
}

impl Trial for Swept<'_> {
    fn overhangs(&self, edits: &[Edit], budget: &mut Budget) -> Option<Vec<Overhang>> {
        joined(self.sweeps.iter().filter_map(|sweep| {
            let worst = self.edited(sweep, edits, budget).and_then(|sweep| sweep.worst(budget).ok());
            worst.map_or(Some(Vec::new()), |worst| Some(worst?.breach.all_overhangs().collect()))
        }))
    }

    fn fits(&self, edits: &[Edit], budget: &mut Budget) -> bool {
        self.sweeps.iter().all(|sweep| self.edited(sweep, edits, budget).is_some_and(|sweep| sweep.fits(budget)))
    }
}
