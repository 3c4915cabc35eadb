//! A scene's colliders and trigger areas, and the running of the systems that query them.

use glam::Affine3A;

use super::systems::Listener;
use super::systems::colliders::SceneColliders;
use super::systems::raycasts::Raycasts;
use super::{Outcome, Scene};
use crate::players::Players;
use crate::protocol::Entity;
use crate::protocol::components::{Raycast, RaycastHit};
use crate::spatial::{Colliders, Hit, Layers, Ray, Shape};

/// A hit carries this many bytes of its node's name at most.
const MAX_NAME: usize = 256;

/// A trigger area that is in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TriggerVolume {
    /// The entity that has it.
    pub entity: Entity,
    /// The layers that set it off.
    pub layers: Layers,
    /// Whether it is a sphere and not a box. Either is a metre across before its matrix.
    pub is_sphere: bool,
    /// From its own space to the scene's.
    pub matrix: Affine3A,
}

impl Scene {
    /// Its colliders, for rays, sweeps and overlaps.
    ///
    /// The first call builds their tree, and each later step updates it for what changed.
    #[inline]
    pub fn colliders(&self) -> Colliders<'_> {
        Colliders::new(&self.collider_system().set, self.simd)
    }

    /// The entities that lack some of their colliders, because the scene has more than the limits allow.
    pub fn colliders_over_limit(&self) -> impl Iterator<Item = Entity> {
        self.collider_system().over_limit.iter().map(|number| self.state.current(number))
    }

    /// Its trigger areas as of the last step, by entity number.
    pub fn trigger_areas(&self) -> impl Iterator<Item = TriggerVolume> {
        self.systems.triggers.iter().flat_map(|triggers| triggers.volumes.iter()).map(|area| TriggerVolume {
            entity: area.entity,
            layers: area.layers,
            is_sphere: matches!(area.shape, Shape::Sphere),
            matrix: area.matrix(),
        })
    }

    /// The trigger areas that a player was in at the last step.
    pub(crate) fn areas_around(&self, player: Entity) -> impl Iterator<Item = Entity> {
        self.systems.triggers.iter().flat_map(move |triggers| triggers.areas_around(player))
    }

    /// A hit in this scene as the protocol has it, with the name of the model's node.
    pub fn raycast_hit(&self, ray: &Ray, hit: &Hit) -> RaycastHit {
        let mut message = RaycastHit::default();
        self.write_hit(ray, hit, false, &mut message);
        message
    }

    /// Keeps the memory of the message's name.
    pub(super) fn write_hit(&self, ray: &Ray, hit: &Hit, is_foreign: bool, message: &mut RaycastHit) {
        let name = hit.node.filter(|_| !is_foreign).and_then(|node| self.entity(hit.entity)?.model()?.node_name(node));
        let mesh_name = name.map(|name| {
            let mut text = message.mesh_name.take().unwrap_or_default();
            name[..name.floor_char_boundary(MAX_NAME)].clone_into(&mut text);
            text
        });
        *message = RaycastHit {
            position: Some(hit.position.into()),
            global_origin: Some(ray.origin.into()),
            direction: ray.unit_direction().map(Into::into),
            normal_hit: Some(hit.normal.into()),
            length: hit.distance,
            mesh_name,
            entity_id: (!is_foreign).then_some(hit.entity.to_bits()),
        };
    }

    #[inline]
    pub(super) fn collider_system(&self) -> &SceneColliders {
        self.systems.colliders.get_or_init(|| Box::new(SceneColliders::new(self)))
    }

    /// Ends a step: brings the collider tree up to date, if there is one, and then the trigger areas.
    #[inline]
    pub(super) fn update_spatial(&mut self, players: &Players, outcome: &mut Outcome) {
        self.systems.raycasts.iter_mut().for_each(|raycasts| raycasts.note_step());
        if let Some(mut colliders) = self.systems.colliders.take() {
            crate::profile::zone!("colliders");
            colliders.update(self);
            self.systems.colliders = colliders.into();
        }
        if let Some(mut triggers) = self.systems.triggers.take() {
            triggers.update(self, players);
            outcome.is_busy |= triggers.is_busy();
            if triggers.follows_players() {
                let mut present = self.known_players.present;
                present.set(Entity::CAMERA.number(), false);
                outcome.follows = outcome.follows | present;
            }
            self.systems.triggers = Some(triggers);
        }
    }

    /// Whether it needs a step when a player comes onto its land.
    pub(crate) fn has_player_triggers(&self) -> bool {
        self.systems.triggers.as_ref().is_some_and(|triggers| triggers.follows_players())
    }

    /// The root, the primary player and the camera can cast rays, though no other system hears of their components.
    pub(super) fn note_host_raycast(&mut self, entity: Entity) {
        if [Entity::ROOT, Entity::PLAYER, Entity::CAMERA].contains(&entity) {
            let request = self.get::<Raycast>(entity);
            self.systems.raycasts.set(entity, request.as_ref(), &mut Default::default());
        }
    }

    /// The place of its raycast system, so that a cast can borrow the rest of the scene and the world.
    pub(crate) fn raycasts_mut(&mut self) -> &mut Option<Box<Raycasts>> {
        &mut self.systems.raycasts
    }

    /// Queues the answers to its rays and the events of its trigger areas.
    #[inline]
    pub(super) fn report_spatial(&mut self, players: &Players) {
        if let Some(mut raycasts) = self.systems.raycasts.take() {
            raycasts.cast(self, players, None);
            raycasts.report(&mut self.state);
            self.systems.raycasts = Some(raycasts);
        }
        self.systems.triggers.iter_mut().for_each(|triggers| triggers.report(&mut self.state));
    }
}
