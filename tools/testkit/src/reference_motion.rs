//! Where billboards and attachments put their entities, in f64.
//!
//! A chain of billboards can magnify rounding without limit. So each entity's matrix is worked out from the matrices
//! that the engine gave its parent and its targets, which are checked in their own turn.

use std::collections::{BTreeMap, BTreeSet};

use metes::components::AvatarAnchorPointType as Point;
use metes::glam::{DAffine3, DQuat, DVec3};
use metes::{Entity, Players, Pose, Scene, Transform};

use super::reference_tween::ReferenceTween;

/// The anchor points that the trial uses, and where they are on an avatar.
pub const POINTS: [(Point, DVec3); 3] = [
    (Point::AaptPosition, DVec3::ZERO),
    (Point::AaptHead, DVec3::new(0.0, 1.6, 0.0)),
    (Point::AaptRightHand, DVec3::new(0.27, 0.9, 0.0)),
];

#[derive(Clone, Copy, Debug)]
pub struct Local {
    pub position: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
    pub parent: Entity,
}

impl From<Transform> for Local {
    fn from(Transform { position, rotation, scale, parent }: Transform) -> Self {
        Self { position: position.into(), rotation: rotation.as_dquat().normalize(), scale: scale.into(), parent }
    }
}

impl Default for Local {
    fn default() -> Self {
        Transform::IDENTITY.into()
    }
}

impl Local {
    fn matrix(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.position)
    }
}

/// The components that the scene has given an entity.
#[derive(Default)]
pub struct ReferenceEntity {
    pub local: Option<Local>,
    pub has_mesh: bool,
    pub tween: ReferenceTween,
    /// What it faces, and its mode.
    pub billboard: Option<(Entity, i32)>,
    /// The avatar's id, and one of [`POINTS`].
    pub attach: Option<(&'static str, (Point, DVec3))>,
    pub avatar_id: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    pub matrix: DAffine3,
    /// The product of the rotations in the matrix.
    pub rotation: DQuat,
}

pub struct ReferenceMotion<'a> {
    entities: &'a BTreeMap<Entity, ReferenceEntity>,
    players: &'a Players,
    scene: &'a Scene,
    known: BTreeMap<Entity, Option<Placement>>,
}

/// The rotation that points +Z along `direction` and keeps +Y up.
pub fn look_along(direction: DVec3) -> DQuat {
    let DVec3 { x, y, z } = direction;
    DQuat::from_rotation_y(x.atan2(z)) * DQuat::from_rotation_x((-y).atan2(x.hypot(z)))
}

impl<'a> ReferenceMotion<'a> {
    /// The scene's base parcel must be at the world's origin.
    pub fn new(entities: &'a BTreeMap<Entity, ReferenceEntity>, players: &'a Players, scene: &'a Scene) -> Self {
        Self { entities, players, scene, known: BTreeMap::new() }
    }

    /// Whether the entity has a place, so that others can face it or hang from it.
    pub fn exists(&self, entity: Entity) -> bool {
        let is_placed =
            |it: &ReferenceEntity| it.local.is_some() || it.has_mesh || it.attach.is_some() || it.avatar_id.is_some();
        entity == Entity::ROOT || self.pose(entity).is_some() || self.entities.get(&entity).is_some_and(is_placed)
    }

    pub fn lacks_avatar(&self, entity: Entity) -> bool {
        let mut lineage = std::iter::successors(Some(entity), |&entity| self.parent(entity));
        let attached = lineage.find(|entity| self.entities.get(entity).is_some_and(|it| it.attach.is_some()));
        attached.is_some_and(|attached| self.avatar(attached).is_none())
    }

    /// Where an attached entity is held, before any billboard turns it.
    pub fn anchor_point(&mut self, entity: Entity) -> Option<(DVec3, DQuat)> {
        let (avatar, (_, (point, offset))) =
            (self.target(entity, self.avatar(entity)?)?, self.entities[&entity].attach?);
        let drop = if point == Point::AaptPosition { 0.75 } else { 0.0 };
        Some((avatar.matrix.transform_point3(offset) - DVec3::Y * drop, avatar.rotation))
    }

    /// `None` if the result hangs on rounding.
    pub fn placement(&mut self, entity: Entity) -> Option<Placement> {
        if !self.known.contains_key(&entity) {
            let placement = self.solve(entity);
            self.known.insert(entity, placement);
        }
        self.known[&entity]
    }

    pub fn avatar(&self, entity: Entity) -> Option<Entity> {
        let (id, _) = self.entities.get(&entity)?.attach?;
        let player =
            self.players.iter().find(|it| it.profile().address == id || id.is_empty() && it.profile().is_primary);
        let shape = || {
            self.entities
                .iter()
                .filter(|(_, it)| it.avatar_id == Some(id))
                .map(|(&entity, _)| entity)
                .min_by_key(|it| it.number())
        };
        player.and_then(|player| player.entity()).or_else(shape)
    }

    pub fn faced(&self, entity: Entity) -> Option<Entity> {
        let (target, mode) = self.entities.get(&entity)?.billboard?;
        (mode != 0 && target != entity && self.exists(target)).then_some(target)
    }

    /// Whether `entity` needs the place of `other`, through any chain of parents, avatars and things faced.
    pub fn depends_on(&self, entity: Entity, other: Entity) -> bool {
        let (mut seen, mut left) = (BTreeSet::new(), vec![entity]);
        while let Some(next) = left.pop() {
            if seen.insert(next) {
                left.extend([self.parent(next), self.avatar(next), self.faced(next)].into_iter().flatten());
            }
        }
        seen.contains(&other)
    }

    fn pose(&self, entity: Entity) -> Option<Pose> {
        if entity == Entity::CAMERA {
            self.players.camera()
        } else {
            self.players.by_entity(entity).map(|it| it.pose())
        }
    }

    fn local(&self, entity: Entity) -> Local {
        match self.pose(entity) {
            Some(pose) => Local { position: pose.position, rotation: pose.rotation.as_dquat(), ..Local::default() },
            None => self.entities.get(&entity).and_then(|it| it.local).unwrap_or_default(),
        }
    }

    /// `None` for the root, which also holds each entity on a cycle of parents.
    fn parent(&self, entity: Entity) -> Option<Entity> {
        let named =
            |entity: &Entity| Some(self.local(*entity).parent).filter(|&it| it != Entity::ROOT && self.exists(it));
        let mut ancestors = std::iter::successors(named(&entity), named).take(self.entities.len());
        named(&entity).filter(|_| !ancestors.any(|ancestor| ancestor == entity))
    }

    /// Where the Transforms alone put the entity. An attachment's has only its scale.
    fn at_rest(&self, entity: Entity) -> Placement {
        let (parent, mut local) =
            (self.parent(entity).map(|it| self.at_rest(it)).unwrap_or_default(), self.local(entity));
        if self.avatar(entity).is_some() {
            local = Local { scale: local.scale, ..Local::default() };
        }
        Placement { matrix: parent.matrix * local.matrix(), rotation: parent.rotation * local.rotation }
    }

    fn as_stepped(&mut self, entity: Entity) -> Option<Placement> {
        let placement = self.placement(entity)?;
        let stepped = self
            .scene
            .entity(entity)
            .map(|it| DAffine3::from_cols_array(&it.world_matrix().to_cols_array().map(f64::from)));
        Some(Placement { matrix: stepped.unwrap_or(placement.matrix), ..placement })
    }

    fn target(&mut self, entity: Entity, target: Entity) -> Option<Placement> {
        if self.depends_on(target, entity) { Some(self.at_rest(target)) } else { self.as_stepped(target) }
    }

    fn solve(&mut self, entity: Entity) -> Option<Placement> {
        let parent = self.parent(entity).map_or(Some(Placement::default()), |parent| self.as_stepped(parent))?;
        let mut local = self.local(entity);
        let (mut position, mut rotation) =
            (parent.matrix.transform_point3(local.position), parent.rotation * local.rotation);
        if self.avatar(entity).is_some() {
            let axes = parent.matrix.matrix3;
            let longest = [axes.x_axis, axes.y_axis, axes.z_axis].map(DVec3::length).into_iter().fold(1e-3, f64::max);
            // The engine goes through the parent's inverse.
            (position, rotation) =
                self.anchor_point(entity).filter(|_| axes.determinant().abs() > 0.02 * longest.powi(3))?;
        }
        if let Some(faced) = self.faced(entity) {
            rotation = turn(self.entities[&entity].billboard?.1, position, rotation, &self.target(entity, faced)?)?;
        }
        local.rotation = parent.rotation.conjugate() * rotation;
        let matrix = DAffine3 { translation: position, ..parent.matrix * local.matrix() };
        Some(Placement { matrix, rotation })
    }
}

/// A billboard's rotation in the scene, or `None` if it is close to a jump.
fn turn(mode: i32, position: DVec3, own: DQuat, target: &Placement) -> Option<DQuat> {
    let (away, [pitches, yaws, rolls]) = (position - target.matrix.translation, [1, 2, 4].map(|bit| mode & bit != 0));
    // Positions are rounded in proportion to their size.
    let margin = 0.05 + 0.005 * position.length();
    if away.length() < 0.25 + margin {
        return (away.length() < 0.24).then_some(own);
    }
    let (forward, least) = match pitches || yaws {
        true => (DVec3::new(if yaws { away.x } else { 0.0 }, if pitches { away.y } else { 0.0 }, away.z), margin),
        false => (own * DVec3::Z, 0.2),
    };
    let (sine, cosine) = ((target.rotation * DVec3::X).y, (target.rotation * DVec3::Y).y);
    let is_steady = forward.x.hypot(forward.z) > least && (!rolls || sine.hypot(cosine) > 0.2);
    is_steady.then(|| look_along(forward) * DQuat::from_rotation_z(if rolls { sine.atan2(cosine) } else { 0.0 }))
}
