//! Sorts constraints so that each comes after those that it depends on.

use super::{Constraint, Target};
use crate::protocol::Entity;
use crate::scene::systems::ancestors::AncestorCache;
use crate::transforms::Transforms;

/// The constraints that must be solved first, by index: those above its parent, its avatar and what it faces.
type Dependencies = [Option<u16>; 3];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wave {
    Unknown,
    /// It depends on a cycle, or is still being worked out.
    Blocked,
    Known(u16),
}

/// `constraints` must be in the order of their numbers.
pub(super) fn sort(constraints: &mut [Constraint], transforms: &Transforms) {
    let mut nearest = AncestorCache::<Option<u16>>::default();
    let mut nearest_constraint = |number: Option<u16>| {
        // A player or the camera has no constraint above it.
        nearest.get(transforms, number.filter(|&number| number >= Entity::FIRST_NUMBER), |above, number| {
            constraints.binary_search_by_key(&number, |it| it.number).map_or(above, |index| Some(index as u16))
        })
    };
    let dependencies_of = |it: &Constraint| {
        let number = |target: Option<Target>| target.map(|target| target.number);
        [transforms.parent(it.number), number(it.avatar), number(it.faced)].map(&mut nearest_constraint)
    };
    let mut dependencies: Vec<Dependencies> = constraints.iter().map(dependencies_of).collect();
    let mut waves = waves_of(&dependencies);
    if waves.contains(&Wave::Blocked) {
        // Parents form no cycle, so dropping the targets that are blocked leaves none.
        for (constraint, [_, avatar, faced]) in constraints.iter_mut().zip(&mut dependencies) {
            for (target, dependency) in [(&mut constraint.avatar, avatar), (&mut constraint.faced, faced)] {
                let is_blocked = dependency.take_if(|index| waves[usize::from(*index)] == Wave::Blocked).is_some();
                *target = target.map(|target| Target { is_at_rest: is_blocked, ..target });
            }
        }
        waves = waves_of(&dependencies);
    }
    for (constraint, wave) in constraints.iter_mut().zip(waves) {
        constraint.wave = if let Wave::Known(wave) = wave { wave } else { 0 };
    }
    constraints.sort_unstable_by_key(|it| (it.wave, it.number));
}

/// A search in depth, with a stack of its own because a chain may be 65,000 long.
fn waves_of(dependencies: &[Dependencies]) -> Vec<Wave> {
    let (mut waves, mut stack) = (vec![Wave::Unknown; dependencies.len()], Vec::new());
    for start in 0..dependencies.len() {
        stack.extend((waves[start] == Wave::Unknown).then_some(start));
        while let Some(&index) = stack.last() {
            waves[index] = Wave::Blocked;
            let mut needed = dependencies[index].into_iter().flatten().map(usize::from);
            if let Some(unknown) = needed.clone().find(|&needed| waves[needed] == Wave::Unknown) {
                stack.push(unknown);
                continue;
            }
            let after =
                |wave: u16, needed| if let Wave::Known(it) = waves[needed] { Some(wave.max(it + 1)) } else { None };
            waves[index] = needed.try_fold(0, after).map_or(Wave::Blocked, Wave::Known);
            stack.pop();
        }
    }
    waves
}
