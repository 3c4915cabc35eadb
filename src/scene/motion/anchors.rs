//! Entities that hang from a player or the camera, by their Transform's parent or by an AvatarAttach.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::players::Players;
use crate::protocol::pb::{AvatarAnchorPointType as Point, PbAvatarAttach};
use crate::protocol::{Entity, Transform};
use crate::scene::{Scene, transform_of};

#[derive(Debug, Default)]
pub(in crate::scene) struct Anchors {
    /// The host's numbers that have children, sorted.
    followed: Vec<u16>,
    attachments: BTreeMap<u16, PbAvatarAttach>,
    /// The attachments that are new or gone since the last step.
    changed: Vec<u16>,
    roster_seen: u64,
}

impl Anchors {
    pub fn any(&self) -> bool {
        !self.followed.is_empty() || !self.attachments.is_empty()
    }

    pub fn note_parent(&mut self, parent: Entity) {
        if parent.is_host()
            && parent.number() != Entity::ROOT.number()
            && let Err(index) = self.followed.binary_search(&parent.number())
        {
            self.followed.insert(index, parent.number());
        }
    }

    pub fn set_attachment(&mut self, number: u16, attachment: Option<PbAvatarAttach>) {
        match attachment {
            Some(attachment) => drop(self.attachments.insert(number, attachment)),
            None if self.attachments.remove(&number).is_none() => return,
            None => {}
        }
        self.changed.push(number);
    }
}

impl Scene {
    pub(in crate::scene) fn follow(&mut self, players: &Players) {
        self.attach_to_avatars(players);
        // Only the anchors that have children get a slot, so that a walking player wakes no other scene.
        for index in 0..self.anchors.followed.len() {
            let number = self.anchors.followed[index];
            let anchor = players.anchor(number).filter(|_| self.hierarchy.has_children(number));
            if self.hierarchy.placed(number).map(|(entity, _)| entity) != anchor.map(|(entity, _)| entity) {
                self.unplace(number);
            }
            if let Some((entity, pose)) = anchor {
                let transform = pose.relative_to(self.origin());
                if transform_of(&self.hierarchy, &self.store, number) != Some(transform) {
                    self.write_transform(entity, &transform);
                }
            }
        }
        self.anchors.followed.retain(|&number| self.hierarchy.has_children(number));
    }

    fn attach_to_avatars(&mut self, players: &Players) {
        if std::mem::replace(&mut self.anchors.roster_seen, players.roster_version()) != players.roster_version() {
            self.anchors.changed.extend(self.anchors.attachments.keys());
        }
        while let Some(number) = self.anchors.changed.pop() {
            let held = self.anchors.attachments.get(&number).and_then(|attachment| {
                let player = match attachment.avatar_id() {
                    "" => players.by_entity(Entity::PLAYER),
                    address => players.by_address(address),
                };
                Some(Transform { parent: player?.entity()?, ..Transform::at(offset(attachment.anchor_point_id())) })
            });
            self.change_override(self.crdt.current(number), |it| it.held = held);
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
