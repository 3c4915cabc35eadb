//! What a host owes a scene's code, whichever JavaScript engine runs it.

use std::collections::BTreeSet;

use glam::Vec3;
use prost::Message as _;

use crate::protocol::{ComponentId, Entity, Message, Messages, Transform, pb};
use crate::{SceneId, World, WorldError};

/// A name in the SDK's table of entities that no minifier changes.
const SDK_MARK: &str = "updateRemovedEntity";
const STARTING_POSITION: Vec3 = Vec3::new(8.0, 0.0, 8.0);

/// What a scene is told of its client. Start from the default.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SessionSettings {
    /// The width and height of the canvas.
    pub canvas: [u16; 2],
    /// Whether the realm is a preview.
    pub is_preview: bool,
}

impl Default for SessionSettings {
    fn default() -> Self {
        Self { canvas: [1920, 1080], is_preview: false }
    }
}

impl SessionSettings {
    pub(super) fn realm(&self) -> pb::PbRealmInfo {
        pb::PbRealmInfo {
            base_url: "http://localhost".to_owned(),
            realm_name: "Metes".to_owned(),
            network_id: 1,
            comms_adapter: "offline:offline".to_owned(),
            is_preview: self.is_preview,
        }
    }
}

/// One run of a scene's code: it writes the answers to `crdtGetState` and `crdtSendToRenderer`.
///
/// Give each batch that the code sends to [`Scene::apply`](crate::Scene::apply), step the world, and only then call
/// [`write_reply`](Self::write_reply). In that order the scene always hears of its tweens, as in the official client.
#[derive(Debug)]
pub struct SceneSession {
    scene: SceneId,
    settings: SessionSettings,
    is_sdk: bool,
    /// The players' numbers whose last generation has been deleted.
    reserved: BTreeSet<u16>,
    ticks: u32,
    seconds: f64,
    collected: Vec<u8>,
}

impl SceneSession {
    /// Begins a run of `code`, which is the text of the scene's bundle.
    pub fn start(
        world: &mut World,
        scene: SceneId,
        settings: &SessionSettings,
        code: &str,
    ) -> Result<Self, WorldError> {
        world.scene(scene)?;
        Ok(Self {
            scene,
            settings: settings.clone(),
            is_sdk: code.contains(SDK_MARK),
            reserved: BTreeSet::new(),
            ticks: 0,
            seconds: 0.0,
            collected: Vec::new(),
        })
    }

    /// Whether the code contains Decentraland's SDK.
    pub fn is_sdk(&self) -> bool {
        self.is_sdk
    }

    /// Appends the answer to `crdtGetState`: the scene's entities, the players and the host's components. Call it once,
    /// before the first reply.
    pub fn write_state(&mut self, world: &mut World, out: &mut Vec<u8>) -> Result<(), WorldError> {
        world.scene(self.scene)?.write_state(out);
        let [width, height] = self.settings.canvas.map(i32::from);
        let canvas = pb::PbUiCanvasInformation {
            device_pixel_ratio: 1.0,
            width,
            height,
            interactable_area: Some(pb::BorderRect {}),
        };
        // Scenes count on the two Transforms, even on a server with no player or camera. Real ones replace these.
        let start = Transform::at(STARTING_POSITION).to_bytes().to_vec();
        for (entity, component, data) in [
            (Entity::ROOT, ComponentId::UI_CANVAS_INFORMATION, canvas.encode_to_vec()),
            (Entity::ROOT, ComponentId::REALM_INFO, self.settings.realm().encode_to_vec()),
            (Entity::CAMERA, ComponentId::CAMERA_MODE, Vec::new()),
            (Entity::CAMERA, ComponentId::TRANSFORM, start.clone()),
            (Entity::PLAYER, ComponentId::TRANSFORM, start),
        ] {
            Message::Put { entity, component, timestamp: 0, data: &data }.write(out);
        }
        self.write_reply(world, 0.0, out)
    }

    /// Appends the answer to `crdtSendToRenderer`: what is new since the last answer, which was `dt` seconds ago.
    pub fn write_reply(&mut self, world: &mut World, dt: f64, out: &mut Vec<u8>) -> Result<(), WorldError> {
        self.collected.clear();
        world.collect(self.scene, &mut self.collected)?;
        for message in Messages::new(&self.collected).flatten() {
            match message {
                // Code reads the primary player's Transform without asking whether it is there, so it outlasts them.
                Message::DeleteComponent { entity: Entity::PLAYER, component: ComponentId::TRANSFORM, .. } => {}
                // Older SDKs put a deleted player's number on the scene's own free list, and then hand out the next
                // player's id. They skip a number whose last generation is deleted, and newer SDKs ignore that delete.
                Message::DeleteEntity { entity }
                    if entity.is_host() && self.is_sdk && self.reserved.insert(entity.number()) =>
                {
                    message.write(out);
                    Message::DeleteEntity { entity: Entity::new(entity.number(), u16::MAX) }.write(out);
                }
                _ => message.write(out),
            }
        }
        self.seconds += dt;
        let (tick, total_runtime) = (self.ticks, self.seconds as f32);
        let data = &pb::PbEngineInfo { frame_number: tick, total_runtime, tick_number: tick }.encode_to_vec();
        self.ticks = tick.saturating_add(1);
        Message::Put { entity: Entity::ROOT, component: ComponentId::ENGINE_INFO, timestamp: self.ticks, data }
            .write(out);
        Ok(())
    }
}
