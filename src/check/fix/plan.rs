//! Chooses which of an entity's vectors to search over, and turns the results into edits.

use std::cell::RefCell;

use glam::{Mat3A, Vec3};

use super::authored::Authored;
use super::search::{Search, Subject};
use super::trial::Trial;
use super::{Edit, Field, Fix};
use crate::bounds::Budget;
use crate::{Land, Overhang};

/// A sequence with more different values than this is only moved as a whole.
const MAX_VALUES: usize = 24;

pub(super) struct Plan<'a> {
    pub authored: &'a Authored,
    pub land: &'a Land,
    pub parent_axes: Mat3A,
    /// The middle of the entity in the scene, under its present Transform.
    pub centre: Vec3,
}

/// A trial, and the budget that it draws on.
struct Metered<'a>(&'a dyn Trial, RefCell<&'a mut Budget>);

impl Metered<'_> {
    fn fits(&self, edits: &[Edit]) -> bool {
        self.0.fits(edits, &mut self.1.borrow_mut())
    }
}

type Values = [(Field, Vec3)];

/// A trial in which the searched position and scale stand for some edits.
struct Edited<'a, 'b>(&'a Metered<'b>, &'a dyn Fn(Vec3, Vec3) -> Vec<Edit>);

impl Subject for Edited<'_, '_> {
    fn overhangs(&self, position: Vec3, scale: Vec3) -> Option<Vec<Overhang>> {
        let Metered(trial, budget) = self.0;
        trial.overhangs(&self.1(position, scale), &mut budget.borrow_mut())
    }

    fn fits(&self, position: Vec3, scale: Vec3) -> bool {
        self.0.fits(&self.1(position, scale))
    }
}

impl Plan<'_> {
    pub fn fixes(&self, trial: &dyn Trial, budget: &mut Budget) -> Vec<Fix> {
        let trial = &Metered(trial, budget.into());
        let (positions, scales) = (self.authored.values(false), self.authored.values(true));
        let found = match (&positions[..], &scales[..]) {
            _ if self.authored.never_stops() || !self.centre.is_finite() => Vec::new(),
            (&[(Field::Position, position)], &[(Field::Scale, scale)]) => {
                let edits = |position, scale| [set(&positions, |_| position), set(&scales, |_| scale)].concat();
                self.search(trial, position, scale, [true, true], &edits)
            }
            // A change of its tween is what the creator will expect.
            (&[(Field::Position, _)], _) => {
                self.mend(trial, &scales, true).into_iter().chain(self.mend(trial, &positions, false)).collect()
            }
            _ => Vec::from_iter(self.mend(trial, &positions, false).or_else(|| self.mend(trial, &scales, true))),
        };
        found.into_iter().filter(|edits| !edits.is_empty()).map(|edits| Fix { edits, ancestor: None }).collect()
    }

    /// Changes only the positions, or only the scales.
    fn mend(&self, trial: &Metered, values: &Values, is_scale: bool) -> Option<Vec<Edit>> {
        let mut distinct: Vec<Vec3> = Vec::new();
        for &(_, value) in values {
            if !distinct.contains(&value) && distinct.len() <= MAX_VALUES {
                distinct.push(value);
            }
        }
        let search = |start: Vec3, edits: &dyn Fn(Vec3) -> Vec<Edit>| {
            let (position, scale) = (self.authored.transform.position, self.authored.transform.scale);
            let (position, scale) = if is_scale { (position, start) } else { (start, scale) };
            let edits = |position, scale| edits(if is_scale { scale } else { position });
            self.search(trial, position, scale, [!is_scale, is_scale], &edits).into_iter().next()
        };
        // First each value is mended by itself, as if the entity stayed there.
        let each = || {
            let mut edits = Vec::new();
            for &value in distinct.iter().filter(|&&value| !trial.fits(&set(values, |_| value))) {
                let pinned = search(value, &|to| set_all(values, to))?.first()?.to;
                edits.extend(set(values, |from| if from == value { pinned } else { from }));
            }
            Some(edits).filter(|edits| trial.fits(edits))
        };
        // The way between the values may be at fault, as when an easing overshoots or a path cuts a corner.
        let one = || {
            distinct
                .iter()
                .rev()
                .find_map(|&it| search(it, &|to| set(values, |from| if from == it { to } else { from })))
        };
        let first = *distinct.first()?;
        let all = || search(first, &|to| set(values, |from| tidied(from + (to - first)))).filter(|_| !is_scale);
        if distinct.len() > MAX_VALUES { all() } else { each().or_else(one).or_else(all) }
    }

    fn search(
        &self,
        trial: &Metered,
        position: Vec3,
        scale: Vec3,
        [may_move, may_scale]: [bool; 2],
        edits: &dyn Fn(Vec3, Vec3) -> Vec<Edit>,
    ) -> Vec<Vec<Edit>> {
        let (subject, land, parent_axes) = (&Edited(trial, edits), self.land, self.parent_axes);
        let centre = self.centre + parent_axes * (position - self.authored.transform.position);
        let found = Search { subject, land, parent_axes, position, scale, centre }.run(may_move, may_scale);
        found.into_iter().map(|(position, scale)| edits(position, scale)).collect()
    }
}

/// The edits that give each value its `new` one, if that differs.
fn set(values: &Values, new: impl Fn(Vec3) -> Vec3) -> Vec<Edit> {
    values.iter().map(|&(field, from)| Edit { field, from, to: new(from) }).filter(|it| it.from != it.to).collect()
}

pub(super) fn set_all(values: &Values, to: Vec3) -> Vec<Edit> {
    values.iter().map(|&(field, from)| Edit { field, from, to }).collect()
}

/// Drops the digits that a sum's rounding adds.
fn tidied(vector: Vec3) -> Vec3 {
    ((vector.as_dvec3() * 1e4).round() / 1e4).as_vec3()
}
