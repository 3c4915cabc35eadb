//! Carries CRDT bytes to and from one scene's code, adding what a host owes it.

use std::collections::BTreeSet;

use glam::Vec3;
use prost::Message as _;
use rustc_hash::FxHashSet;

use super::ScriptSettings;
use crate::protocol::pb::{self, TweenStateStatus};
use crate::protocol::{ComponentId, Entity, Message, Messages, Transform};

/// A name in the SDK's table of entities that no minifier changes.
const SDK_MARK: &str = "updateRemovedEntity";
const STARTING_POSITION: Vec3 = Vec3::new(8.0, 0.0, 8.0);

#[derive(Default)]
pub(super) struct Courier {
    /// The scene's state as it stood at the start, until it is asked for.
    saved: Vec<u8>,
    inbox: Vec<u8>,
    pub outbox: Vec<Vec<u8>>,
    pub user: User,
    /// The players' numbers that have been sealed, or `None` if the code is not the SDK's.
    sealed: Option<BTreeSet<u16>>,
    /// At least the timestamp of every TweenState that the scene has.
    tween_clock: u32,
}

/// The primary player, as the bytes have told of them.
#[derive(Default)]
pub(super) struct User {
    pub identity: Option<pb::PbPlayerIdentityData>,
    pub avatar: pb::PbAvatarBase,
    pub equipped: pb::PbAvatarEquippedData,
}

pub(super) fn realm(settings: &ScriptSettings) -> pb::PbRealmInfo {
    let (realm_name, comms_adapter) = ("Metes".to_owned(), "offline:offline".to_owned());
    pb::PbRealmInfo {
        base_url: "http://localhost".to_owned(),
        realm_name,
        network_id: 1,
        comms_adapter,
        is_preview: settings.is_preview,
    }
}

impl Courier {
    pub fn new(code: &str, saved: Vec<u8>, settings: &ScriptSettings) -> Self {
        let mut courier = Self { sealed: code.contains(SDK_MARK).then(BTreeSet::new), ..Self::default() };
        Messages::new(&saved).flatten().for_each(|message| courier.overhear(message));
        courier.saved = saved;

        let [width, height] = settings.canvas.map(i32::from);
        let canvas = pb::PbUiCanvasInformation {
            device_pixel_ratio: 1.0,
            width,
            height,
            interactable_area: Some(pb::BorderRect {}),
        };
        // Scenes count on the two Transforms, even on a server with no player or camera. Real ones outbid these.
        let start = Transform::at(STARTING_POSITION).to_bytes().to_vec();
        for (entity, component, data) in [
            (Entity::ROOT, ComponentId::UI_CANVAS_INFORMATION, canvas.encode_to_vec()),
            (Entity::ROOT, ComponentId::REALM_INFO, realm(settings).encode_to_vec()),
            (Entity::CAMERA, ComponentId::CAMERA_MODE, Vec::new()),
            (Entity::CAMERA, ComponentId::TRANSFORM, start.clone()),
            (Entity::PLAYER, ComponentId::TRANSFORM, start),
        ] {
            Message::Put { entity, component, timestamp: 0, data: &data }.write(&mut courier.inbox);
        }
        courier
    }

    /// Until the scene has taken the last batch there is no use in another, and they would pile up.
    pub fn wants_batch(&self) -> bool {
        self.inbox.is_empty()
    }

    pub fn accept(&mut self, batch: &[u8], tick: u32, seconds: f64) {
        for message in Messages::new(batch).flatten() {
            // Code reads the primary player's Transform without asking whether it is there, so it outlasts them.
            if !matches!(
                message,
                Message::DeleteComponent { entity: Entity::PLAYER, component: ComponentId::TRANSFORM, .. }
            ) {
                message.write(&mut self.inbox);
            }
            self.overhear(message);
        }
        let data =
            &pb::PbEngineInfo { frame_number: tick, total_runtime: seconds as f32, tick_number: tick }.encode_to_vec();
        let timestamp = tick.saturating_add(1);
        Message::Put { entity: Entity::ROOT, component: ComponentId::ENGINE_INFO, timestamp, data }
            .write(&mut self.inbox);
    }

    /// Whether the scene had entities saved, and all that it has not yet been given.
    pub fn state(&mut self) -> (bool, Vec<u8>) {
        let mut state = std::mem::take(&mut self.saved);
        let has_entities = !state.is_empty();
        state.append(&mut self.inbox);
        (has_entities, state)
    }

    /// Takes a batch from the scene, and gives the answer.
    pub fn exchange(&mut self, batch: Vec<u8>) -> Vec<u8> {
        self.withdraw_moves(&batch);
        let mut acknowledgements = Vec::new();
        for message in Messages::new(&batch).flatten() {
            // The SDK would take the last tween's "completed" for the new one's, were the truth to wait a tick.
            if let Message::Put { entity, component: ComponentId::TWEEN, data, .. } = message {
                let is_paused = pb::PbTween::decode(data).is_ok_and(|tween| tween.playing == Some(false));
                let state = if is_paused { TweenStateStatus::TsPaused } else { TweenStateStatus::TsActive };
                let data = &pb::PbTweenState { state: state.into(), current_time: 0.0 }.encode_to_vec();
                let timestamp = self.tween_clock.saturating_add(1);
                Message::Put { entity, component: ComponentId::TWEEN_STATE, timestamp, data }
                    .write(&mut acknowledgements);
            }
        }
        self.tween_clock = self.tween_clock.saturating_add((!acknowledgements.is_empty()).into());
        self.inbox.extend_from_slice(&acknowledgements);
        self.outbox.extend([batch, acknowledgements].into_iter().filter(|batch| !batch.is_empty()));
        std::mem::take(&mut self.inbox)
    }

    /// A tween's move that the scene has not yet seen is older than the scene's own write, and must not undo it.
    fn withdraw_moves(&mut self, batch: &[u8]) {
        let moved = |message: &Message| match *message {
            Message::Put { entity, component: ComponentId::TRANSFORM, .. }
            | Message::DeleteComponent { entity, component: ComponentId::TRANSFORM, .. } => {
                Some(entity).filter(|entity| !entity.is_host())
            }
            _ => None,
        };
        if Messages::new(&self.inbox).flatten().any(|message| moved(&message).is_some()) {
            let written: FxHashSet<Entity> = Messages::new(batch).flatten().filter_map(|it| moved(&it)).collect();
            let inbox = std::mem::take(&mut self.inbox);
            let kept = Messages::new(&inbox).flatten().filter(|it| moved(it).is_none_or(|id| !written.contains(&id)));
            kept.for_each(|message| message.write(&mut self.inbox));
        }
    }

    fn overhear(&mut self, message: Message) {
        match message {
            Message::Put { component: ComponentId::TWEEN_STATE, timestamp, .. }
            | Message::DeleteComponent { component: ComponentId::TWEEN_STATE, timestamp, .. } => {
                self.tween_clock = self.tween_clock.max(timestamp);
            }
            Message::Put { entity: Entity::PLAYER, component, data, .. } => match component {
                ComponentId::PLAYER_IDENTITY_DATA => self.user.identity = prost::Message::decode(data).ok(),
                ComponentId::AVATAR_BASE => self.user.avatar = prost::Message::decode(data).unwrap_or_default(),
                ComponentId::AVATAR_EQUIPPED_DATA => {
                    self.user.equipped = prost::Message::decode(data).unwrap_or_default()
                }
                _ => {}
            },
            Message::DeleteComponent {
                entity: Entity::PLAYER, component: ComponentId::PLAYER_IDENTITY_DATA, ..
            } => {
                self.user.identity = None;
            }
            Message::DeleteEntity { entity } if entity.is_host() => self.seal(entity.number()),
            _ => {}
        }
    }

    /// Older SDKs put a deleted player's number on the scene's own free list, and then hand out the next player's id.
    /// They pass over a number whose last generation is deleted, and no SDK buries a number of the host's. So deleting
    /// that generation as well keeps the number for players, and does nothing in a newer SDK.
    fn seal(&mut self, number: u16) {
        if self.sealed.as_mut().is_some_and(|sealed| sealed.insert(number)) {
            Message::DeleteEntity { entity: Entity::new(number, u16::MAX) }.write(&mut self.inbox);
        }
    }
}
