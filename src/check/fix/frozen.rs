//! Tries edits on an entity as it was in one frame.

use glam::{Affine3A, Vec3};

use super::authored::Authored;
use super::trial::Trial;
use super::{Edit, Field};
use crate::bounds::{Budget, PartShape};
use crate::check::snapshot::Snapshot;
use crate::scene::eased_range;
use crate::{Land, Overhang};

/// How many places along each step of a tween are tried.
const PATH_SAMPLES: usize = 32;
/// A fix must pass by this much, since a step's matrices may round differently.
const MARGIN: f32 = 1e-4;
/// Measuring takes about this many times as long as testing.
const MEASURING_COST: usize = 16;

/// It follows the paths of the entity's own tweens, and takes all else to stay as it was.
pub(super) struct Frozen<'a> {
    snapshot: &'a Snapshot,
    authored: &'a Authored,
    /// Its positions and its scales.
    values: [Vec<(Field, Vec3)>; 2],
    parts: Vec<PartShape<'a>>,
    land: &'a Land,
}

impl<'a> Frozen<'a> {
    pub fn new(snapshot: &'a Snapshot, authored: &'a Authored, land: &'a Land) -> Self {
        let values = [false, true].map(|is_scale| authored.values(is_scale));
        Self { snapshot, authored, values, parts: snapshot.parts(), land }
    }

    /// The entity's matrices after the edits: one, or some along its tweens.
    fn matrices(&self, edits: &[Edit]) -> Vec<Affine3A> {
        let [positions, scales] = self.values.each_ref().map(|values| {
            let edited =
                |&(field, from): &(Field, Vec3)| edits.iter().find(|it| it.field == field).map_or(from, |it| it.to);
            let along = |pair: &[(Field, Vec3)]| {
                let (start, end) = (edited(&pair[0]), edited(&pair[pair.len() - 1]));
                let (steps, [least, most]) = match pair[0].0 {
                    Field::Tween { step, .. } if start != end => {
                        (PATH_SAMPLES, eased_range(&self.authored.steps[step]))
                    }
                    _ => (0, [0.0; 2]),
                };
                let share = move |step: usize| least + (most - least) * (step as f32 / PATH_SAMPLES as f32);
                (0..=steps).map(move |step| start.lerp(end, share(step)))
            };
            let mut path: Vec<_> = values.chunks(2).flat_map(along).collect();
            path.dedup();
            path
        });
        let Snapshot { world, parent, .. } = self.snapshot;
        let now = &self.authored.transform;
        let count = positions.len().max(scales.len());
        let matrix = |index: usize| {
            let [position, scale] = [&positions, &scales].map(|path| path[index * path.len() / count]);
            let growth = Vec3::select(scale.cmpeq(now.scale), Vec3::ONE, scale / now.scale);
            let moved = Affine3A::from_translation(parent.matrix3 * (position - now.position));
            moved * *world * Affine3A::from_scale(growth)
        };
        (0..count).map(matrix).collect()
    }

    /// Each part under each of those matrices.
    fn placed(&self, edits: &[Edit]) -> impl Iterator<Item = (&PartShape<'a>, Affine3A)> {
        self.matrices(edits).into_iter().flat_map(|world| self.parts.iter().map(move |part| (part, world)))
    }

    fn is_inside(&self, part: &PartShape, world: &Affine3A, margin: f32, budget: &mut Budget) -> bool {
        budget.spend(1) && self.land.part_fits(self.snapshot.fit, part, world, margin, budget)
    }
}

impl Trial for Frozen<'_> {
    fn overhangs(&self, edits: &[Edit], budget: &mut Budget) -> Option<Vec<Overhang>> {
        let mut overhangs = None;
        for (part, world) in self.placed(edits) {
            if self.is_inside(part, &world, 0.0, budget) {
                continue;
            }
            if !budget.spend(MEASURING_COST) {
                return Some(Vec::new());
            }
            let breach = self.land.breach_with_box(self.snapshot.fit, part, &world, &part.world_box(&world), budget);
            overhangs.get_or_insert_with(Vec::new).extend(breach.iter().flat_map(|breach| breach.all_overhangs()));
        }
        overhangs
    }

    fn fits(&self, edits: &[Edit], budget: &mut Budget) -> bool {
        let margin = MARGIN.min(self.land.tolerance() / 2.0);
        self.placed(edits).all(|(part, world)| self.is_inside(part, &world, margin, budget))
    }
}
