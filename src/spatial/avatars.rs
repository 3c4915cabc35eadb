//! Players as capsules, with the official client's sizes.

use glam::DVec3;

use super::{Capsule, Contact, Layers, Ray, Solid};
use crate::players::{Player, Players};
use crate::protocol::Entity;

const RADIUS: f32 = 0.3;
const PRIMARY_HEIGHT: f32 = 1.6;
const REMOTE_HEIGHT: f32 = 1.9;

/// The capsule of a player who stands at `feet`, and its layers.
#[inline]
pub(crate) fn avatar(is_primary: bool, feet: DVec3) -> (Capsule<DVec3>, Layers) {
    match is_primary {
        true => (Capsule::upright(feet, RADIUS, PRIMARY_HEIGHT), Layers::PLAYER | Layers::MAIN_PLAYER),
        false => (Capsule::upright(feet, RADIUS, REMOTE_HEIGHT), Layers::PLAYER),
    }
}

impl Player {
    /// Their avatar's collider, at their newest pose.
    pub fn capsule(&self) -> Capsule<DVec3> {
        avatar(self.profile().is_primary, self.pose().position).0
    }
}

impl Players {
    /// The avatars that are on any of the layers, by entity number.
    pub(crate) fn avatars(&self, layers: Layers) -> impl Iterator<Item = (Entity, Solid)> {
        let players = layers.intersects(Layers::PLAYER | Layers::MAIN_PLAYER).then(|| self.iter());
        players.into_iter().flatten().filter_map(move |player| {
            let (capsule, own) = avatar(player.profile().is_primary, player.pose().position);
            Some((player.entity().filter(|_| own.intersects(layers))?, capsule.solid()))
        })
    }

    /// Each avatar that a solid meets, as it moves along a unit `direction`.
    pub(crate) fn sweep(
        &self,
        solid: Solid,
        direction: DVec3,
        reach: f64,
        layers: Layers,
    ) -> impl Iterator<Item = (Entity, Contact)> {
        let (centre, half) = solid.bounds();
        let range = half.length() + f64::from(REMOTE_HEIGHT);
        self.avatars(layers).filter_map(move |(entity, avatar)| {
            let offset = avatar.bounds().0 - centre;
            let is_near = offset.distance(direction * offset.dot(direction).max(0.0).min(reach)) <= range;
            Some((entity, is_near.then(|| solid.sweep(direction, reach, &avatar))??))
        })
    }

    /// Each avatar that a ray enters.
    pub(crate) fn cast(&self, ray: &Ray<DVec3>) -> impl Iterator<Item = (Entity, Contact)> {
        let direction = ray.unit_direction().filter(|_| ray.origin.is_finite());
        let (point, reach, layers) = (Solid::point(ray.origin), ray.max_distance.into(), ray.layers);
        let contacts = direction.into_iter().flat_map(move |it| self.sweep(point, it.as_dvec3(), reach, layers));
        contacts.filter(|(_, contact)| contact.distance > 0.0)
    }
}
