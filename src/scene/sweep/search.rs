//! Branch and bound over the axes of a sweep.
//!
//! A cell is a box of the axes. Each part is placed at the cell's middle, with a bound on how far it can drift from
//! there within the cell. A goal settles the part if it can allow for that drift. If not, the cell is halved along the
//! axis that causes most of it.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, HashMap};
use std::rc::Rc;

use glam::{Affine3A, Vec3A};

use super::axes::{Cell, NARROWEST, middle};
use super::chain::PlacedLink;
use super::{OutOfBudget, Sweep};
use crate::animation::{Drift, LayerRange, ModelPose, PoseDrift, Poser};
use crate::bounds::{Budget, PartShape, Surface};
use crate::math::Aabb;

/// What rounding may have moved a part by, in metres, and as a share of its distance from the scene's origin.
const ROUNDING: [f32; 2] = [1e-4, 4.0 * f32::EPSILON];
/// The units of a budget that a cell counts for, and a part in it, apart from what grows with the model.
const CELL_COST: usize = 32;
const PART_COST: usize = 8;

/// What a search is for.
pub(super) trait Goal {
    /// Whether a part that stays within this box is of no interest.
    fn ignores(&self, bounds: &Aabb) -> bool;
    /// Gives the priority of looking more closely at a part, or `None` if there is no need.
    fn visit(&mut self, probe: &Probe, budget: &mut Budget) -> Option<f32>;
    /// Whether a cell of this priority can still change the answer.
    fn wants(&self, priority: f32) -> bool;
}

/// A part at the middle of a cell.
pub(super) struct Probe<'a> {
    pub part: usize,
    pub shape: &'a PartShape<'a>,
    pub world: &'a Affine3A,
    pub cell: &'a Cell,
    /// How far it can move within the cell.
    pub drift: f32,
    /// That, and what rounding may add.
    pub margin: f32,
}

struct Task {
    priority: f32,
    cell: Box<Cell>,
    parts: Rc<[u32]>,
}

struct Search<'a, 'b> {
    sweep: &'a Sweep<'b>,
    tasks: BinaryHeap<Task>,
    links: Vec<PlacedLink>,
    ranges: Vec<LayerRange>,
    poser: Poser,
    pose_drift: PoseDrift,
    /// The shapes of the parts that no clip moves, since some take a pass over their vertices.
    still_shapes: HashMap<usize, PartShape<'b>>,
}

impl Sweep<'_> {
    pub(super) fn search(&self, goal: &mut impl Goal, budget: &mut Budget) -> Result<(), OutOfBudget> {
        let (cell, mut links): (Box<Cell>, _) = (vec![[0.0, 1.0]; self.axes().len()].into(), Vec::new());
        // Most entities are settled by the box of all their poses.
        let ([_, world], work) = self.chain.place(self.axes(), &cell, &mut links);
        let [min, max] = self.entity.shape().hull.map(|corner| glam::Vec3::from_slice(&corner));
        let hull = PartShape::new(Surface::Box, Aabb::new(min, max));
        let drift = self.chain.carry(&links, corners(&hull), Drift::default());
        if goal.ignores(&hull.world_box(&world).grown(margin(drift, &world))) {
            budget.spend(work);
            return Ok(());
        }
        // The worst is often at the very start or end, which no cell has at its middle.
        let parts: Rc<[u32]> = (0..self.part_count() as u32).collect();
        let ends = [1.0, 0.0].into_iter().filter(|_| !cell.is_empty()).map(|end| vec![[end; 2]; cell.len()].into());
        let cells = ends.chain([cell.clone()]);
        let tasks = cells.map(|cell| Task { priority: f32::INFINITY, cell, parts: parts.clone() }).collect();
        let (ranges, poser, pose_drift, still_shapes) = Default::default();
        let mut search = Search { sweep: self, tasks, links, ranges, poser, pose_drift, still_shapes };
        while let Some(task) = search.tasks.pop().filter(|task| goal.wants(task.priority)) {
            search.visit(&task, goal, budget)?;
        }
        Ok(())
    }
}

impl Search<'_, '_> {
    fn visit(&mut self, task: &Task, goal: &mut impl Goal, budget: &mut Budget) -> Result<(), OutOfBudget> {
        let Self { sweep, links, ranges, poser, pose_drift, still_shapes, .. } = self;
        let (cell, model) = (&*task.cell, sweep.entity.model().map(|model| &**model));
        let ([_, world], mut work) = sweep.chain.place(sweep.axes(), cell, links);
        ranges.clear();
        ranges.extend(sweep.clips.ranges(sweep.axes(), cell));
        let posed = model.and_then(|model| Some((model, model.rig.as_deref()?)));
        let posed = posed.filter(|(model, _)| !ranges.is_empty() && !model.parts().is_empty());
        if let Some((model, rig)) = posed {
            poser.pose(sweep.entity.scene.simd, model, &ranges.iter().map(|range| range.layer).collect::<Vec<_>>());
            work += 2 * pose_drift.measure(rig, ranges);
        }
        budget.spend(CELL_COST + cell.len() + work);

        let (own_parts, mut unsettled) = (sweep.own_parts(), Vec::new());
        for part in task.parts.iter().map(|&part| part as usize) {
            let moving = posed.zip(part.checked_sub(own_parts)).filter(|((_, rig), index)| rig.moves_part(*index));
            let (coarse, exact);
            let (mut shape, own_drift) = match moving {
                Some(((model, rig), index)) => {
                    budget.spend(2 * rig.joints_of_part(index));
                    coarse = sweep.part_shape(part, Some(poser.last_pose(model, true)));
                    (&coarse, pose_drift.of_part(rig, model, index))
                }
                None => {
                    let at_rest = || {
                        let shape = sweep.part_shape(part, model.map(ModelPose::rest));
                        budget.spend(shape.cost_of_posing());
                        shape
                    };
                    (&*still_shapes.entry(part).or_insert_with(at_rest), Drift::default())
                }
            };
            if !budget.spend(PART_COST + 2 * sweep.chain.len()) {
                return Err(OutOfBudget);
            }
            // A round sphere's radius can grow as much as its centre moves.
            let drift = sweep.chain.carry(links, corners(shape), own_drift);
            let drift = drift * if matches!(shape.surface, Surface::RoundSphere) { 2.0 } else { 1.0 };
            let margin = margin(drift, &world);
            if goal.ignores(&shape.world_box(&world).grown(margin)) {
                continue;
            }
            if let Some(((model, _), _)) = moving.filter(|((_, rig), index)| rig.deforms_part(*index)) {
                exact = sweep.part_shape(part, Some(poser.last_pose(model, false)));
                budget.spend(
                    exact.cost_of_posing().max(model.primitive(&model.parts()[part - own_parts]).positions.len()),
                );
                shape = &exact;
            }
            let priority = goal.visit(&Probe { part, shape, world: &world, cell, drift: drift.most, margin }, budget);
            if budget.is_spent() {
                return Err(OutOfBudget);
            }
            unsettled.extend(priority.zip(drift.cause).map(|(priority, (axis, _))| (axis, part as u32, priority)));
        }
        // Parts that depend on different axes go their own ways, or each would multiply the others' cells.
        unsettled.sort_by_key(|&(axis, ..)| axis);
        for group in unsettled.chunk_by(|one, next| one.0 == next.0) {
            let priority = group.iter().map(|&(.., priority)| priority).fold(f32::MIN, f32::max);
            budget.spend(cell.len());
            self.split(cell, group[0].0, priority, group.iter().map(|&(_, part, _)| part).collect());
        }
        Ok(())
    }

    fn split(&mut self, cell: &Cell, axis: usize, priority: f32, parts: Rc<[u32]>) {
        let ([low, high], middle) = (cell[axis], middle(cell[axis]));
        for half in if high - low > NARROWEST { [[low, middle], [middle, high]] } else { [[low; 2], [high; 2]] } {
            let mut cell = Box::<Cell>::from(cell);
            cell[axis] = half;
            self.tasks.push(Task { priority, cell, parts: parts.clone() });
        }
    }
}

/// The corners of a part's box, in its entity's space.
fn corners(shape: &PartShape) -> [Vec3A; 8] {
    let [min, max] = [shape.bounds.min, shape.bounds.max].map(Vec3A::from);
    let corner = |index: usize| Vec3A::select([1, 2, 4].map(|bit| index & bit != 0).into(), max, min);
    std::array::from_fn(|index| shape.matrix.transform_point3a(corner(index)))
}

fn margin(drift: Drift, world: &Affine3A) -> f32 {
    drift.most + ROUNDING[0] + ROUNDING[1] * world.translation.abs().max_element()
}

impl Ord for Task {
    fn cmp(&self, other: &Self) -> Ordering {
        self.priority.total_cmp(&other.priority)
    }
}

impl PartialOrd for Task {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Task {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Task {}
