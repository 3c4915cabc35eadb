//! Everywhere that an entity's parts are bound to go: over its clips, and its own and its ancestors' tweens and
//! billboards.
//!
//! Each motion is a function of one or two *axes*, which run from 0 to 1. Motions that keep in step share an axis, and
//! the others are combined in every way. `search` halves boxes of those axes until it can answer, so nothing is missed
//! between samples.

mod axes;
mod chain;
mod clips;
mod facing;
mod freeze;
mod goals;
mod motion;
mod search;

use std::cell::OnceCell;

use glam::Affine3A;

use self::axes::Axes;
use self::chain::Chain;
use self::clips::Clips;
use self::goals::{Extent, OffLand};
pub use self::motion::{Moment, Motion};
use super::EntityRef;
use super::systems::shapes::Class;
use super::systems::tweens::Plan;
use crate::animation::{ModelPose, Poser};
use crate::bounds::{Breach, Budget, PartShape, Surface};
use crate::math::Aabb;
use crate::protocol::components::{Tween, TweenSequence};
use crate::protocol::{Entity, Transform};

/// Every place and pose that an entity is bound to take. Get it from [`EntityRef::sweep`].
///
/// Its answers are never tight, and are loose by less than 1 cm. Each takes its work from a [`Budget`].
#[derive(Clone, Debug)]
pub struct Sweep<'a> {
    entity: EntityRef<'a>,
    chain: Chain,
    clips: Clips,
    floor: f32,
    /// Made at the first question, after all the changes.
    axes: OnceCell<Axes>,
}

/// Where a sweep leaves the land.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SweptBreach {
    /// The index of the part among [`EntityRef::parts`]. An entity with no parts is swept as a point, which is part 0.
    pub part: usize,
    /// How far outside that part is.
    pub breach: Breach,
    /// Where the entity then is.
    pub moment: Moment,
    /// The motions that move the part, and how far each then is.
    pub motions: Vec<Motion>,
}

/// A sweep's budget ran out before it had an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the sweep's budget ran out")]
pub struct OutOfBudget;

impl<'a> EntityRef<'a> {
    /// Where it is bound to go: over the whole of the clips that it plays, the paths of the tweens that play on it and
    /// its ancestors, and every way that their billboards can face.
    pub fn sweep(self) -> Sweep<'a> {
        let (chain, clips) = (Chain::new(self), Clips::playing(self));
        Sweep { entity: self, chain, clips, floor: f32::NEG_INFINITY, axes: OnceCell::new() }
    }
}

impl Sweep<'_> {
    /// A budget that is enough for a sweep of a real model. Spending all of it takes under a second.
    pub const BUDGET: Budget = Budget::new(1 << 25);

    /// The sweep with one clip, at full weight, in place of those that play. It panics if the model has no such clip.
    #[must_use]
    pub fn with_clip(self, clip: u32) -> Self {
        let model = self.entity.model().expect("only a model has clips");
        Self { clips: Clips::lone(model, clip), axes: OnceCell::new(), ..self }
    }

    /// The sweep with another position, rotation and scale for the entity or an ancestor. A tween overrides what it sets.
    #[must_use]
    pub fn with_transform(mut self, entity: Entity, transform: &Transform) -> Self {
        self.chain.edit(entity, |local, _| *local = *transform);
        Self { axes: OnceCell::new(), ..self }
    }

    /// The sweep with another tween and sequence on the entity or an ancestor.
    #[must_use]
    pub fn with_tween(mut self, entity: Entity, tween: &Tween, sequence: Option<&TweenSequence>) -> Self {
        self.chain.edit(entity, |_, plan| *plan = Some(Plan::new(tween, sequence, plan.as_ref())));
        Self { axes: OnceCell::new(), ..self }
    }

    /// The sweep without the parts that are wholly at or below a height, for as long as they are.
    #[must_use]
    pub fn above(self, floor: f32) -> Self {
        Self { floor, ..self }
    }

    /// Whether nothing moves the entity.
    pub fn is_still(&self) -> bool {
        self.axes().is_empty()
    }

    /// Whether the entity hangs from a player or the camera. The sweep takes those to stay where they are.
    pub fn follows_player(&self) -> bool {
        self.chain.follows_player
    }

    /// The work that making it took, in the units of a [`Budget`].
    pub(crate) fn cost(&self) -> usize {
        self.chain.cost()
    }

    /// Whether every part stays on the land, under the scene's fit. It is false if the budget runs out.
    pub fn fits(&self, budget: &mut Budget) -> bool {
        matches!(self.first_breach(budget), Ok(None))
    }

    /// Some place where a part leaves the land, or `None` if none does. It is quicker than [`worst`](Self::worst).
    pub fn first_breach(&self, budget: &mut Budget) -> Result<Option<SweptBreach>, OutOfBudget> {
        self.find_breach(false, budget)
    }

    /// The place where a part is furthest off the land, or `None` if none leaves it.
    ///
    /// Once it has found a place, it makes a limited number of tests in search of a worse one.
    pub fn worst(&self, budget: &mut Budget) -> Result<Option<SweptBreach>, OutOfBudget> {
        self.find_breach(true, budget)
    }

    /// The box around the boxes of all the parts, wherever they go.
    pub fn bounds(&self, budget: &mut Budget) -> Result<Aabb, OutOfBudget> {
        let mut extent = Extent::default();
        self.search(&mut extent, budget).map(|()| extent.bounds())
    }

    /// Moments that are spread over the whole sweep. With one motion they are evenly spaced and in order.
    pub fn moments(&self, count: usize) -> impl Iterator<Item = Moment> {
        (0..count).map(move |index| self.moment_at(&self.axes().spread_point(index, count)))
    }

    /// The shape of each part at a moment, before that moment's world matrix.
    pub fn part_shapes<'b>(
        &'b self,
        moment: &Moment,
        poser: &'b mut Poser,
    ) -> impl Iterator<Item = PartShape<'b>> + use<'b> {
        let pose = self.entity.model().map(|model| poser.pose(self.entity.scene.simd, model, &moment.layers));
        (0..self.part_count()).map(move |index| self.part_shape(index, pose))
    }

    fn find_breach(&self, wants_worst: bool, budget: &mut Budget) -> Result<Option<SweptBreach>, OutOfBudget> {
        let Some(land) = self.entity.scene.land() else { return Ok(None) };
        let mut goal = OffLand::new(land, self.entity.scene.fit(), self.floor, wants_worst);
        let outcome = self.search(&mut goal, budget);
        let Some((part, breach, point)) = goal.worst else { return outcome.map(|()| None) };
        let mut motions = Vec::new();
        let model = self.entity.model().filter(|model| !model.parts().is_empty());
        if let (Some(model), Some(part)) = (model, part.checked_sub(self.own_parts())) {
            motions.extend(self.clips.motions(model, part, self.axes(), &point));
        }
        motions.extend(self.chain.motions(self.axes(), &point));
        Ok(Some(SweptBreach { part, breach, moment: self.moment_at(&point), motions }))
    }

    fn axes(&self) -> &Axes {
        self.axes.get_or_init(|| Axes::new(&self.chain, &self.clips))
    }

    fn moment_at(&self, point: &[f64]) -> Moment {
        let (cell, mut links): (Vec<_>, _) = (point.iter().map(|&share| [share; 2]).collect(), Vec::new());
        let [parent_matrix, world_matrix]: [Affine3A; 2] = self.chain.place(self.axes(), &cell, &mut links).0;
        let layers = self.clips.ranges(self.axes(), &cell).map(|range| range.layer).collect();
        Moment { world_matrix, parent_matrix, layers, locals: self.chain.moved_locals(&links) }
    }

    fn own_parts(&self) -> usize {
        self.entity.shape().own_boxes().iter().flatten().count()
    }

    fn part_count(&self) -> usize {
        (self.own_parts() + self.entity.model().map_or(0, |model| model.parts().len())).max(1)
    }

    fn part_shape<'b>(&self, index: usize, pose: Option<ModelPose<'b>>) -> PartShape<'b> {
        match self.entity.shape() {
            shape if shape.class == Class::Point => PartShape::new(Surface::Box, Aabb::default()),
            shape => shape.part_shape(index, pose),
        }
    }
}
