//! Turns entities to face the camera, as the official client does.

use std::collections::BTreeMap;

use glam::{Affine3A, EulerRot, Quat, Vec3};
use rustc_hash::FxHashMap;

use crate::players::Players;
use crate::protocol::pb::{BillboardMode as Mode, PbBillboard};
use crate::protocol::{Entity, Transform, unit};
use crate::scene::Scene;

/// Nearer than this to what it faces, an entity keeps its own rotation.
const MIN_DISTANCE: f32 = 0.25;

#[derive(Debug, Default)]
pub(in crate::scene) struct Billboards {
    all: BTreeMap<u16, PbBillboard>,
    /// Scratch: each one's depth, its number, and what it faces.
    turns: Vec<(u16, u16, Option<Placement>)>,
    walk: Walk,
}

/// A world matrix, with the product of the rotations in it, which shear makes hard to get back out.
#[derive(Clone, Copy, Debug, Default)]
struct Placement {
    matrix: Affine3A,
    rotation: Quat,
}

/// Works out placements ahead of the store's own update, each ancestor once.
#[derive(Debug, Default)]
struct Walk {
    known: FxHashMap<u16, Placement>,
    path: Vec<u16>,
}

/// The rotation that points +Z along `direction` and keeps +Y up.
pub(super) fn look_along(direction: Vec3) -> Option<Quat> {
    let Vec3 { x, y, z } = direction.try_normalize()?;
    Some(Quat::from_euler(EulerRot::YXZ, x.atan2(z), -y.atan2(x.hypot(z)), 0.0))
}

impl Placement {
    fn then(self, local: &Transform) -> Self {
        let rotation = unit(local.rotation);
        let matrix = Affine3A::from_scale_rotation_translation(local.scale, rotation, local.position);
        Self { matrix: self.matrix * matrix, rotation: self.rotation * rotation }
    }

    /// The rotation in the world of an entity here that faces `target`.
    fn facing(self, target: Self, mode: i32) -> Option<Quat> {
        let about = |axis: Mode| mode & axis as i32 != 0;
        let away = Vec3::from(self.matrix.translation - target.matrix.translation);
        if mode == 0 || away.length() < MIN_DISTANCE {
            return None;
        }
        let forward = match (about(Mode::BmX), about(Mode::BmY)) {
            (false, false) => self.rotation * Vec3::Z,
            (pitches, yaws) => Vec3::select([yaws, pitches, true].into(), away, Vec3::ZERO),
        };
        let roll = if about(Mode::BmZ) { target.rotation.to_euler(EulerRot::YXZ).2 } else { 0.0 };
        Some(look_along(forward).unwrap_or_default() * Quat::from_rotation_z(roll))
    }
}

impl Walk {
    /// `None` is the root.
    fn placement(&mut self, scene: &Scene, number: Option<u16>) -> Placement {
        let ancestry = std::iter::successors(number, |&number| scene.hierarchy.parent(number));
        let mut placement = Placement::default();
        for number in ancestry {
            if let Some(&known) = self.known.get(&number) {
                placement = known;
                break;
            }
            self.path.push(number);
        }
        while let Some((entity, place)) = self.path.pop().and_then(|number| scene.hierarchy.placed(number)) {
            placement = placement.then(&scene.store.local(place, Entity::ROOT));
            self.known.insert(entity.number(), placement);
        }
        placement
    }
}

impl Billboards {
    pub fn any(&self) -> bool {
        !self.all.is_empty()
    }

    pub fn set(&mut self, number: u16, billboard: Option<PbBillboard>) {
        self.all.remove(&number);
        self.all.extend(billboard.map(|billboard| (number, billboard)));
    }
}

impl Scene {
    /// The hierarchy must be settled.
    pub(in crate::scene) fn turn_billboards(&mut self, players: &Players) {
        if !self.billboards.any() {
            return;
        }
        let Billboards { all, mut turns, mut walk } = std::mem::take(&mut self.billboards);
        for (&number, billboard) in &all {
            let Some((entity, place)) = self.hierarchy.placed(number) else { continue };
            let target =
                Some(billboard.target_entity.map_or(Entity::CAMERA, Entity::from_bits)).filter(|&it| it != entity);
            turns.push((place.depth, number, target.and_then(|target| self.placement_of(target, players, &mut walk))));
        }
        // From the top down, since one that turns carries those below it.
        turns.sort_unstable_by_key(|&(depth, number, _)| (depth, number));
        walk.known.clear();
        for (_, number, target) in turns.drain(..) {
            let Some((_, place)) = self.hierarchy.placed(number) else { continue };
            let parent = walk.placement(self, self.hierarchy.parent(number));
            let mut local = self.overridden.get(&number).and_then(|it| it.transform()).unwrap_or_default();
            let mode = all[&number].billboard_mode.unwrap_or(Mode::BmAll.into());
            if let Some(facing) = target.and_then(|target| parent.then(&local).facing(target, mode)) {
                local.rotation = parent.rotation.conjugate() * facing;
            }
            if self.store.local(place, local.parent) != local {
                self.store.set_local(place, &local);
            }
        }
        walk.known.clear();
        self.billboards = Billboards { all, turns, walk };
    }

    fn placement_of(&self, entity: Entity, players: &Players, walk: &mut Walk) -> Option<Placement> {
        if entity.is_host() && entity != Entity::ROOT {
            let (_, pose) = players.anchor(entity.number()).filter(|&(anchor, _)| anchor == entity)?;
            return Some(Placement::default().then(&pose.relative_to(self.origin())));
        }
        let is_placed = self.hierarchy.placed(entity.number()).is_some_and(|(placed, _)| placed == entity);
        (is_placed || entity == Entity::ROOT).then(|| walk.placement(self, is_placed.then_some(entity.number())))
    }
}
