//! Entities that an AvatarAttach holds at a point on an avatar.

use std::collections::{BTreeMap, HashMap};

use glam::{DVec3, Quat, Vec3};

use super::Listener;
use super::constraints::Placement;
use super::content::AvatarId;
use super::flags::ComponentFlags;
use super::inherited::InheritedFlag;
use crate::crdt::Outbox;
use crate::players::{NumberSet, Players};
use crate::protocol::components::{AvatarAnchorPointType as Point, AvatarAttach};
use crate::protocol::{Entity, EntitySet, Transform, unit};
use crate::transforms::Transforms;

/// The client holds `AAPT_POSITION` this far below the avatar's origin, however the avatar is turned.
const POSITION_DROP: f32 = 0.75;
/// Axes that span no more than this share of the volume that their lengths allow count as flat.
const FLAT: f32 = 1e-6;

#[derive(Debug, Default)]
pub(in crate::scene) struct Attachments {
    all: BTreeMap<u16, Attachment>,
    /// The scene's own avatars, with their ids.
    avatar_shapes: BTreeMap<u16, (Entity, String)>,
    /// The roster that the avatars were found in, or `None` if they must be found again.
    roster_version: Option<u64>,
    /// The attachments whose avatars or points have changed.
    pub changed: EntitySet,
    /// The players that are followed.
    pub players: NumberSet,
    /// The client puts what has no avatar out of sight, with its descendants.
    pub lacks_avatar: InheritedFlag,
}

#[derive(Debug)]
struct Attachment {
    avatar_id: String,
    point: Point,
    avatar: Option<Entity>,
    /// Its position and rotation in the scene, once it has been posed.
    posed: Option<(Vec3, Quat)>,
}

impl Listener<AvatarAttach> for Attachments {
    fn set(&mut self, entity: Entity, attach: Option<&AvatarAttach>, flags: &mut ComponentFlags) {
        flags.set(ComponentFlags::ATTACHED, attach.is_some());
        let number = entity.number();
        if let Some(attach) = attach {
            let (avatar_id, point) = (attach.avatar_id().to_owned(), attach.anchor_point_id());
            self.all.insert(number, Attachment { avatar_id, point, avatar: None, posed: None });
        } else {
            self.all.remove(&number);
            self.lacks_avatar.decide(number, None);
        }
        self.changed.insert(number);
        self.roster_version = None;
    }
}

impl Listener<AvatarId> for Attachments {
    fn set(&mut self, entity: Entity, shape: Option<&AvatarId>, flags: &mut ComponentFlags) {
        flags.set(ComponentFlags::AVATAR, shape.is_some());
        self.avatar_shapes.remove(&entity.number());
        self.avatar_shapes.extend(shape.map(|shape| (entity.number(), (entity, shape.id.clone()))));
        self.roster_version = None;
    }
}

impl Attachments {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The avatar that holds the entity, and where.
    pub fn get(&self, number: u16) -> Option<(Entity, Point)> {
        self.all.get(&number).and_then(|attachment| Some((attachment.avatar?, attachment.point)))
    }

    /// Finds each attachment's avatar again, if players or components have changed.
    pub fn find_avatars(&mut self, players: &Players) {
        if self.roster_version.replace(players.roster_version()) == Some(players.roster_version()) {
            return;
        }
        let shapes: HashMap<&str, Entity> = match self.all.values().any(|it| !it.avatar_id.is_empty()) {
            true => self.avatar_shapes.values().rev().map(|(entity, id)| (&id[..], *entity)).collect(),
            false => HashMap::new(),
        };
        self.players = NumberSet::default();
        for (&number, attachment) in &mut self.all {
            let avatar = match &attachment.avatar_id[..] {
                "" => players.by_entity(Entity::PLAYER).map(|_| Entity::PLAYER),
                id => players.by_address(id).and_then(|player| player.entity()).or_else(|| shapes.get(id).copied()),
            };
            if std::mem::replace(&mut attachment.avatar, avatar) != avatar {
                attachment.posed = None;
                self.changed.insert(number);
            }
            self.players.insert_anchor(avatar.unwrap_or(Entity::ROOT));
            self.lacks_avatar.decide(number, Some(avatar.is_none()));
        }
    }

    /// Sets the position and rotation that put the entity on its avatar. It keeps its scale and its parent.
    pub(super) fn pose(&mut self, number: u16, avatar: &Placement, parent: &Placement, local: &mut Transform) {
        let Some(attachment) = self.all.get_mut(&number) else { return };
        let drop = if attachment.point == Point::AaptPosition { POSITION_DROP } else { 0.0 };
        let position = avatar.matrix.transform_point3(offset(attachment.point)) - Vec3::Y * drop;
        attachment.posed = Some((position, avatar.rotation));
        // A flat parent leaves nowhere else to be. Rounding keeps its determinant from being exactly zero.
        let axes = parent.matrix.matrix3;
        let is_flat =
            axes.determinant().abs() <= FLAT * axes.x_axis.length() * axes.y_axis.length() * axes.z_axis.length();
        local.position = if is_flat { Vec3::ZERO } else { parent.matrix.inverse().transform_point3(position) };
        local.rotation = parent.rotation.conjugate() * avatar.rotation;
    }

    /// Writes each attached entity's Transform back as the client does: as an offset from the primary player.
    pub fn report(&self, players: &Players, origin: DVec3, transforms: &mut Transforms, outbox: &mut Outbox) {
        let Some((_, player)) = players.anchor(Entity::PLAYER.number()) else { return };
        let player = player.relative_to(origin);
        for (&number, attachment) in &self.all {
            let (Some((position, rotation)), Some(held)) = (attachment.posed, transforms.get(number)) else { continue };
            let (position, rotation) = (position - player.position, unit(player.rotation).conjugate() * rotation);
            let written = Transform { position, rotation, ..held };
            if written.to_bytes() != held.to_bytes() {
                // The pose does not depend on these values, so the entity is not dirty.
                *transforms.local_mut(number) = written.floats();
                outbox.put_transform(number, Some(written));
            }
        }
    }
}

/// Where the point is on an avatar 1.8 m tall that stands at ease, facing +Z. Metes has no skeletons to ask.
fn offset(point: Point) -> Vec3 {
    let (right, up) = match point {
        Point::AaptPosition => (0.0, 0.0),
        Point::AaptNameTag => (0.0, 2.0),
        Point::AaptHead => (0.0, 1.6),
        Point::AaptNeck => (0.0, 1.5),
        Point::AaptSpine2 => (0.0, 1.35),
        Point::AaptSpine1 => (0.0, 1.2),
        Point::AaptSpine => (0.0, 1.1),
        Point::AaptHip => (0.0, 1.0),
        Point::AaptLeftShoulder => (-0.07, 1.45),
        Point::AaptRightShoulder => (0.07, 1.45),
        Point::AaptLeftArm => (-0.18, 1.43),
        Point::AaptRightArm => (0.18, 1.43),
        Point::AaptLeftForearm => (-0.23, 1.15),
        Point::AaptRightForearm => (0.23, 1.15),
        Point::AaptLeftHand => (-0.27, 0.9),
        Point::AaptRightHand => (0.27, 0.9),
        Point::AaptLeftHandIndex => (-0.27, 0.8),
        Point::AaptRightHandIndex => (0.27, 0.8),
        Point::AaptLeftUpLeg => (-0.1, 0.93),
        Point::AaptRightUpLeg => (0.1, 0.93),
        Point::AaptLeftLeg => (-0.1, 0.5),
        Point::AaptRightLeg => (0.1, 0.5),
        Point::AaptLeftFoot => (-0.1, 0.1),
        Point::AaptRightFoot => (0.1, 0.1),
        Point::AaptLeftToeBase => (-0.1, 0.02),
        Point::AaptRightToeBase => (0.1, 0.02),
    };
    Vec3::new(right, up, 0.0)
}
