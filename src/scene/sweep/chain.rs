//! An entity and its ancestors, with the tweens and billboards that move them.

use glam::{Affine3A, Quat, Vec3, Vec3A};

use super::Motion;
use super::axes::{Axes, Cell, middle};
use super::facing::Facing;
use crate::animation::{Drift, stretch_of};
use crate::bounds::Parcel;
use crate::math::facing::roll_of;
use crate::protocol::{Entity, Transform, unit};
use crate::scene::systems::tweens::{Path, Plan};
use crate::scene::{EntityRef, Scene};

/// The units of a budget that one link or one step of a tween counts for.
const LINK_COST: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Chain {
    /// From the highest ancestor down to the entity.
    links: Vec<Link>,
    /// What the first link hangs from, and the product of the rotations in it.
    base: (Affine3A, Quat),
    pub follows_player: bool,
    /// The ancestors that were visited, those of billboards' targets included.
    visited: usize,
}

#[derive(Clone, Debug)]
struct Link {
    entity: Entity,
    local: Transform,
    plan: Option<Plan>,
    facing: Option<Facing>,
    /// A move of this length in its parent's space leaves the land in any direction but down.
    reach: f32,
}

/// A link at the middle of a cell, and how far it can be from that within the cell.
#[derive(Clone, Copy, Debug)]
pub(super) struct PlacedLink {
    matrix: Affine3A,
    rotation: Quat,
    scale: Vec3A,
    axis: usize,
    moved: f32,
    grown: Vec3A,
    turned: Drift,
}

fn ancestry(scene: &Scene, first: Option<u16>) -> impl Iterator<Item = u16> {
    std::iter::successors(first, |&number| scene.transforms.parent(number))
}

fn posed(scene: &Scene, number: u16) -> Transform {
    Transform::from_floats(*scene.transforms.posed_local(number), Entity::ROOT)
}

fn is_anchored(scene: &Scene, number: u16) -> bool {
    number < Entity::FIRST_NUMBER || scene.systems.attachments.as_ref().is_some_and(|it| it.get(number).is_some())
}

impl Chain {
    pub fn new(EntityRef { scene, entity }: EntityRef) -> Self {
        let mut chain = Self { links: Vec::new(), base: Default::default(), follows_player: false, visited: 0 };
        let size = scene.land().map_or(Parcel::SIZE, |land| land.diagonal());
        for number in ancestry(scene, Some(entity.number())) {
            let parent = scene.transforms.parent(number);
            let matrix = parent.map_or(Affine3A::IDENTITY, |parent| scene.transforms.affine(parent));
            let reach = size * Some(stretch_of(&matrix.matrix3.inverse())).filter(|it| it.is_normal()).unwrap_or(1.0);
            chain.follows_player = is_anchored(scene, number);
            let plan = scene.systems.tweens.as_ref().filter(|_| !chain.follows_player).and_then(|it| it.plan(number));
            let facing = chain.facing(scene, number);
            chain.links.push(Link {
                entity: scene.state.current(number),
                local: posed(scene, number),
                plan,
                facing,
                reach,
            });
            if chain.follows_player {
                chain.base = (matrix, chain.rotation(scene, parent));
                break;
            }
        }
        chain.links.reverse();
        chain
    }

    pub fn cost(&self) -> usize {
        let steps = |link: &Link| link.plan.as_ref().map_or(0, |plan| 4 * plan.steps());
        LINK_COST * (self.visited + self.links.iter().map(|link| 1 + steps(link)).sum::<usize>())
    }

    pub fn len(&self) -> usize {
        self.links.len()
    }

    pub fn edit(&mut self, entity: Entity, change: impl FnOnce(&mut Transform, &mut Option<Plan>)) {
        if let Some(link) = self.links.iter_mut().find(|link| link.entity == entity) {
            let faced = link.facing.map(|_| link.local.rotation);
            change(&mut link.local, &mut link.plan);
            link.local.rotation = faced.unwrap_or(link.local.rotation);
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = Option<Path>> {
        self.links.iter().map(|link| link.plan.as_ref()?.path(link.local, link.reach))
    }

    /// How many axes each link's billboard needs.
    pub fn facing_axes(&self, paths: &[Option<(Path, usize)>]) -> Vec<usize> {
        let mut is_moved = self.follows_player;
        let axes = |(link, path): (&Link, &Option<_>)| {
            is_moved |= path.is_some() || link.facing.is_some_and(|facing| facing.has_moving_target);
            link.facing.filter(|_| is_moved).map_or(0, |facing| facing.axes())
        };
        self.links.iter().zip(paths).map(axes).collect()
    }

    /// Overwrites `placed`. It gives the parent's world matrix and the entity's at the middle of the cell, and its work.
    pub fn place(&self, axes: &Axes, cell: &Cell, placed: &mut Vec<PlacedLink>) -> ([Affine3A; 2], usize) {
        let ((mut world, mut rotation), mut work) = (self.base, self.links.len());
        let (mut parent, mut turned_above) = (world, Drift::default());
        placed.clear();
        for ((link, path), facing) in self.links.iter().zip(&axes.paths).zip(&axes.facings) {
            let (mut local, mut spread, mut axis) = (link.local, Default::default(), 0);
            if let Some((path, own_axis)) = path {
                axis = *own_axis;
                local = path.at(axes.time(axis, middle(cell[axis])), axes.resolution(axis));
                let (own, legs) = path.spread(&local, cell[axis].map(|share| axes.time(axis, share)));
                (spread, work) = (own, work + 2 * legs);
            }
            let (mut turn, mut turned) = (unit(local.rotation), Drift::new(axis, spread.turn).as_turn());
            match link.facing.zip(*facing).map(|(facing, first_axis)| facing.at(first_axis, cell)) {
                // A billboard undoes its ancestors' rotations.
                Some((faced, drift)) => {
                    (turn, turned) = (unit(rotation.conjugate() * faced), (turned_above + drift).as_turn());
                    turned_above = drift;
                }
                None => turned_above = turned_above + turned,
            }
            let matrix = Affine3A::from_scale_rotation_translation(local.scale, turn, local.position);
            (parent, world, rotation) = (world, world * matrix, rotation * turn);
            let (scale, grown) = (local.scale.into(), spread.scale.into());
            placed.push(PlacedLink { matrix, rotation: turn, scale, axis, moved: spread.position, grown, turned });
        }
        ([parent, world], LINK_COST * work)
    }

    /// Where `placed` has the links that a tween or a billboard moves.
    pub fn moved_locals(&self, placed: &[PlacedLink]) -> Vec<(Entity, Transform)> {
        let moved = self.links.iter().zip(placed).filter(|(link, _)| link.plan.is_some() || link.facing.is_some());
        let local = |it: &PlacedLink| Transform {
            rotation: it.rotation,
            scale: it.scale.into(),
            ..Transform::at(it.matrix.translation.into())
        };
        moved.map(|(link, placed)| (link.entity, local(placed))).collect()
    }

    /// How far the points among `corners` can move in the scene, if they can move by `drift` in the entity's space.
    pub fn carry(&self, placed: &[PlacedLink], mut corners: [Vec3A; 8], mut drift: Drift) -> Drift {
        for link in placed.iter().rev() {
            let radius =
                |scale: Vec3A| corners.iter().map(|&it| (it * scale).length_squared()).fold(0.0, f32::max).sqrt();
            drift = drift * (link.scale.abs() + link.grown).max_element();
            if link.moved != 0.0 || link.grown != Vec3A::ZERO {
                drift = drift + Drift::new(link.axis, link.moved + radius(link.grown));
            }
            if link.turned.cause.is_some() {
                drift = drift + link.turned * radius(link.scale);
            }
            corners = corners.map(|corner| link.matrix.transform_point3a(corner));
        }
        drift * stretch_of(&self.base.0.matrix3)
    }

    /// From the entity up.
    pub fn motions(&self, axes: &Axes, point: &[f64]) -> Vec<Motion> {
        let (cell, mut motions): (Vec<_>, _) = (point.iter().map(|&share| [share; 2]).collect(), Vec::new());
        for ((link, path), facing) in self.links.iter().zip(&axes.paths).zip(&axes.facings).rev() {
            let entity = link.entity;
            if let Some((facing, first_axis)) = link.facing.zip(*facing) {
                motions.push(Motion::Billboard { entity, towards: facing.at(first_axis, &cell).0 * Vec3::NEG_Z });
            }
            if let Some(((path, axis), plan)) = path.as_ref().zip(link.plan.as_ref()) {
                let (step, time) = path.step_at(axes.time(*axis, point[*axis]));
                motions.push(Motion::Tween { entity, step: (plan.steps() > 1).then_some(step), time: time as f32 });
            }
        }
        motions
    }

    fn facing(&mut self, scene: &Scene, number: u16) -> Option<Facing> {
        let (target, mode) = scene.systems.billboards.as_ref()?.get(number)?;
        let is_player = target.is_host() && target != Entity::ROOT;
        let placed = scene.transforms.hierarchy().placed(target.number()).filter(|&placed| placed == target);
        // A billboard whose target does not exist keeps its own rotation, but a player may come at any time.
        if placed.is_none() && !target.is_host() {
            return None;
        }
        let (first, tweens) = (placed.map(Entity::number), scene.systems.tweens.as_ref());
        let moves = |number: u16| {
            let is_constrained = scene.transforms.constrained().contains(number) && Some(number) != first;
            is_anchored(scene, number) || is_constrained || tweens.is_some_and(|tweens| tweens.is_moving(number))
        };
        Facing::new(mode, roll_of(self.rotation(scene, first)), is_player || ancestry(scene, first).any(moves))
    }

    fn rotation(&mut self, scene: &Scene, first: Option<u16>) -> Quat {
        ancestry(scene, first).fold(Quat::IDENTITY, |below, number| {
            self.visited += 1;
            unit(posed(scene, number).rotation) * below
        })
    }
}
