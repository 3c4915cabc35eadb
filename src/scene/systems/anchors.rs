//! Gives a player or the camera a matrix in the scene, while some entity depends on it.

use glam::DVec3;

use crate::players::{NumberSet, Players};
use crate::protocol::Entity;
use crate::transforms::Transforms;

#[derive(Debug, Default)]
pub(in crate::scene) struct Anchors {
    /// The scene needs a step when one of these moves, and for no other player.
    pub followed: NumberSet,
}

impl Anchors {
    #[inline]
    pub fn note_parent(&mut self, parent: Entity) {
        self.followed.insert_anchor(parent);
    }

    /// `targets` are the players that billboards face and that attachments follow.
    pub fn update(&mut self, players: &Players, origin: DVec3, targets: NumberSet, transforms: &mut Transforms) {
        (self.followed | targets).for_each(|number| {
            let is_needed = targets.contains(number) || transforms.hierarchy().is_named_as_parent(number);
            self.followed.set(number, is_needed);
            let anchor = players.anchor(number).filter(|_| is_needed);
            if transforms.hierarchy().placed(number) != anchor.map(|(entity, _)| entity) {
                transforms.remove(number);
            }
            if let Some((entity, pose)) = anchor {
                let transform = pose.relative_to(origin);
                if transforms.get(number) != Some(transform) {
                    transforms.set(entity, Some(&transform));
                }
            }
        });
    }
}
