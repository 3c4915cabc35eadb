//! Judges entities as they would be after some edits.

use super::Edit;
use crate::Overhang;
use crate::bounds::Budget;

/// Once the budget is spent, nothing fits.
pub(super) trait Trial {
    /// Every side that is then crossed, or `None` if all is inside.
    fn overhangs(&self, edits: &[Edit], budget: &mut Budget) -> Option<Vec<Overhang>>;

    fn fits(&self, edits: &[Edit], budget: &mut Budget) -> bool;
}

/// Several trials that must all pass.
pub(super) struct Together<'a>(pub Vec<&'a dyn Trial>);

impl Trial for Together<'_> {
    fn overhangs(&self, edits: &[Edit], budget: &mut Budget) -> Option<Vec<Overhang>> {
        joined(self.0.iter().filter_map(|trial| trial.overhangs(edits, budget)))
    }

    fn fits(&self, edits: &[Edit], budget: &mut Budget) -> bool {
        self.0.iter().all(|trial| trial.fits(edits, budget))
    }
}

pub(super) fn joined(lists: impl Iterator<Item = Vec<Overhang>>) -> Option<Vec<Overhang>> {
    lists.reduce(|mut all, more| {
        all.extend(more);
        all
    })
}
