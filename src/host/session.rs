//! What a host owes a scene's code, whichever JavaScript engine runs it.

use super::restart::{MainCrdt, clear_earlier_run};
use crate::crdt::Outbox;
use crate::protocol::Entity;
use crate::protocol::components::{
    BorderRect, CameraMode, Component, EngineInfo, MainCamera, PointerLock, PointerType, PrimaryPointerInfo, RealmInfo,
    UiCanvasInformation, Vector2, Vector3,
};
use crate::{Manifest, SceneId, World, WorldError};

/// A name in the SDK's table of entities that no minifier changes.
const SDK_MARK: &str = "updateRemovedEntity";
/// The global that tells an SDK from 7.13 on to leave sequences to the host. An older SDK plays its own.
pub(super) const SEQUENCE_GLOBAL: &str = "ENABLE_SDK_TWEEN_SEQUENCE";

/// The realm's address. Nothing listens there.
pub(super) const BASE_URL: &str = "http://localhost";
/// The same for every copy of a scene that is connected.
const ROOM: &str = "metes";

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
    pub(super) fn realm(&self, is_connected: bool) -> RealmInfo {
        RealmInfo {
            base_url: BASE_URL.to_owned(),
            realm_name: "Metes".to_owned(),
            network_id: 1,
            comms_adapter: "offline:offline".to_owned(),
            is_preview: self.is_preview,
            // The official client always sets both, and names no room until it is in one.
            room: Some(if is_connected { ROOM } else { "" }.to_owned()),
            is_connected_scene_room: Some(is_connected),
        }
    }
}

/// One run of a scene's code: it writes the answers to `crdtGetState` and `crdtSendToRenderer`.
///
/// Give each batch that the code sends to [`Scene::apply`](crate::Scene::apply), step the world, and only then call
/// [`write_reply`](Self::write_reply). In that order the scene always hears of its tweens, as in the official client.
/// Set the global `ENABLE_SDK_TWEEN_SEQUENCE` to `false` before the code runs, since the engine plays sequences.
#[derive(Debug)]
pub struct SceneSession {
    scene: SceneId,
    settings: SessionSettings,
    is_sdk: bool,
    is_connected: bool,
    is_realm_dirty: bool,
    ticks: u32,
    seconds: f64,
}

impl SceneSession {
    /// Begins a run of `code`, which is the text of the scene's bundle.
    ///
    /// The code makes all its entities anew. So if the scene holds the state of an earlier run, live or restored, this
    /// reads `main.crdt` from the scene's files and takes the scene back to it.
    pub fn start(
        world: &mut World,
        scene: SceneId,
        settings: &SessionSettings,
        code: &str,
    ) -> Result<Self, WorldError> {
        let files = world.scene(scene)?.files();
        Self::start_from(world, scene, settings, code, || Manifest::read_saved_state(&files))
    }

    pub(super) fn start_from(
        world: &mut World,
        scene: SceneId,
        settings: &SessionSettings,
        code: &str,
        main_crdt: impl FnOnce() -> MainCrdt,
    ) -> Result<Self, WorldError> {
        let (is_sdk, started) = (code.contains(SDK_MARK), world.scene_mut(scene)?);
        clear_earlier_run(started, main_crdt)?;
        started.has_code = true;
        started.set_plays_tween_sequences(!is_sdk || code.contains(SEQUENCE_GLOBAL));
        let (settings, is_connected, is_realm_dirty) = (settings.clone(), false, true);
        Ok(Self { scene, settings, is_sdk, is_connected, is_realm_dirty, ticks: 0, seconds: 0.0 })
    }

    /// Whether the code contains Decentraland's SDK.
    pub fn is_sdk(&self) -> bool {
        self.is_sdk
    }

    /// Sets whether the scene is told that it can reach its other copies. At first it cannot.
    pub fn set_connected(&mut self, is_connected: bool) {
        self.is_realm_dirty |= std::mem::replace(&mut self.is_connected, is_connected) != is_connected;
    }

    /// Appends the answer to `crdtGetState`: the scene's entities, the players and the host's components. Call it once,
    /// before the first reply.
    pub fn write_state(&mut self, world: &mut World, out: &mut Vec<u8>) -> Result<(), WorldError> {
        let scene = world.scene_asleep(self.scene)?;
        scene.write_state(out);
        scene.known_players.start_code(self.is_sdk, out);

        let [width, height] = self.settings.canvas;
        let canvas = UiCanvasInformation {
            device_pixel_ratio: 1.0,
            width: width.into(),
            height: height.into(),
            interactable_area: Some(BorderRect::default()),
            screen_inset_area: None,
        };
        let pointer = PrimaryPointerInfo {
            pointer_type: Some(PointerType::PotMouse.into()),
            screen_coordinates: Some(Vector2 { x: f32::from(width) / 2.0, y: f32::from(height) / 2.0 }),
            screen_delta: Some(Vector2::default()),
            world_ray_direction: Some(Vector3 { x: 0.0, y: 0.0, z: 1.0 }),
        };
        let outbox = &mut scene.outbox(out);
        outbox.put(Entity::ROOT.number(), &canvas);
        put_unless_set(outbox, Entity::ROOT, &pointer);
        put_unless_set(outbox, Entity::CAMERA, &CameraMode::default());
        put_unless_set(outbox, Entity::CAMERA, &PointerLock::default());
        put_unless_set(outbox, Entity::CAMERA, &MainCamera::default());
        self.write_reply(world, 0.0, out)?;
        // The client counts a tick when an update ends, so the reply to the first update still says 0.
        self.ticks = 0;
        Ok(())
    }

    /// Appends the answer to `crdtSendToRenderer`: what is new since the last answer, which was `dt` seconds ago.
    pub fn write_reply(&mut self, world: &mut World, dt: f64, out: &mut Vec<u8>) -> Result<(), WorldError> {
        world.scene_asleep(self.scene)?.tick = self.ticks;
        world.collect(self.scene, out)?;
        self.seconds += dt;
        let info = EngineInfo {
            frame_number: self.ticks,
            total_runtime: self.seconds as f32,
            tick_number: self.ticks,
            scene_hidden: false,
        };
        self.ticks = self.ticks.saturating_add(1);
        let mut outbox = world.scene_asleep(self.scene)?.outbox(out);
        if std::mem::take(&mut self.is_realm_dirty) {
            outbox.put(Entity::ROOT.number(), &self.settings.realm(self.is_connected));
        }
        outbox.put(Entity::ROOT.number(), &info);
        Ok(())
    }
}

/// The embedder may have sent its own value.
fn put_unless_set<C: Component + prost::Message>(outbox: &mut Outbox, entity: Entity, value: &C) {
    if outbox.state.component(entity.number(), C::ID).is_none() {
        outbox.put(entity.number(), value);
    }
}
