//! Sorts constraints so that each comes after those that it depends on.

use super::{Constraint, Target};
use crate::protocol::Entity;
use crate::scene::systems::ancestors::AncestorCache;
use crate::transforms::Transforms;

/// The constraints that must be solved first, by index: those above its parent, its avatar and what it faces.
type Dependencies = [Option<u16>; 3];

/// `constraints` must be in the order of their numbers.
pub(super) fn sort(constraints: &mut [Constraint], transforms: &Transforms) {
    let mut nearest = AncestorCache::<Option<u16>>::default();
    let mut nearest_constraint = |number: Option<u16>| {
        // A player or the camera has no constraint above it.
        nearest.get(transforms, number.filter(|&number| number >= Entity::FIRST_NUMBER), true, |above, number| {
            constraints.binary_search_by_key(&number, |it| it.number).map_or(above, |index| Some(index as u16))
        })
    };
    let dependencies_of = |it: &Constraint| {
        let number = |target: Option<Target>| target.map(|target| target.number);
        [transforms.parent(it.number), number(it.avatar), number(it.faced)].map(&mut nearest_constraint)
    };
    let mut dependencies: Vec<Dependencies> = constraints.iter().map(dependencies_of).collect();
    let cycles = cycles_of(&dependencies);
    // Parents form no cycle, so dropping the targets that are on one leaves none.
    for (index, (constraint, [_, avatar, faced])) in constraints.iter_mut().zip(&mut dependencies).enumerate() {
        for (target, dependency) in [(&mut constraint.avatar, avatar), (&mut constraint.faced, faced)] {
            let is_at_rest = dependency.take_if(|needed| cycles[usize::from(*needed)] == cycles[index]).is_some();
            *target = target.map(|target| Target { is_at_rest, ..target });
        }
    }
    let mut waves = vec![0; constraints.len()];
    search(&dependencies, |visit| {
        if let Visit::Leave(index) = visit {
            waves[index] = needed(&dependencies[index]).map(|needed| waves[needed] + 1).max().unwrap_or(0);
            constraints[index].wave = waves[index];
        }
    });
    constraints.sort_unstable_by_key(|it| (it.wave, it.number));
}

fn needed(dependencies: &Dependencies) -> impl Iterator<Item = usize> {
    dependencies.iter().flatten().map(|&index| index.into())
}

/// Gives each constraint a label, which two share when each depends on the other. This is Tarjan's algorithm for
/// strongly connected components.
fn cycles_of(dependencies: &[Dependencies]) -> Vec<Option<usize>> {
    let mut labels = vec![None; dependencies.len()];
    // The constraints that have no label yet, and the lowest position in that list that each is known to reach.
    let (mut open, mut lowest) = (Vec::new(), vec![0; dependencies.len()]);
    search(dependencies, |visit| match visit {
        Visit::Enter(index) => {
            lowest[index] = open.len();
            open.push(index);
        }
        Visit::Leave(index) => {
            let reached = needed(&dependencies[index]).filter(|&it| labels[it].is_none()).map(|it| lowest[it]);
            lowest[index] = reached.fold(lowest[index], usize::min);
            if open[lowest[index]] == index {
                open.drain(lowest[index]..).for_each(|member| labels[member] = Some(index));
            }
        }
    });
    labels
}

enum Visit {
    Enter(usize),
    Leave(usize),
}

/// A depth-first search, with a stack of its own because a chain may be 65,000 long.
fn search(dependencies: &[Dependencies], mut visit: impl FnMut(Visit)) {
    let (mut is_entered, mut path) = (vec![false; dependencies.len()], Vec::new());
    for start in 0..dependencies.len() {
        path.extend((!is_entered[start]).then_some(start));
        while let Some(&index) = path.last() {
            if !std::mem::replace(&mut is_entered[index], true) {
                visit(Visit::Enter(index));
            }
            match needed(&dependencies[index]).find(|&needed| !is_entered[needed]) {
                Some(needed) => path.push(needed),
                None => {
                    visit(Visit::Leave(index));
                    path.pop();
                }
            }
        }
    }
}
