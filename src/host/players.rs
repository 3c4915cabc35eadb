//! The players, as scenes' calls see them.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::{Parcel, Players, Profile};

/// The players as of a dispatch, for calls that are answered on a script's thread.
#[derive(Clone, Default)]
pub(super) struct PlayerSnapshot {
    revision: u64,
    pub profiles: Arc<[Profile]>,
    /// The parcel under each of them.
    parcels: Arc<[Parcel]>,
}

impl PlayerSnapshot {
    pub fn update(&mut self, players: &Players) {
        if players.revision() == self.revision {
            return;
        }
        let in_world = || players.iter().filter(|player| player.entity().is_some());
        self.parcels = in_world().map(|player| Parcel::under(player.pose().position)).collect();
        if self.parcels.len() != self.profiles.len() || in_world().any(|player| player.changed_since(self.revision)) {
            self.profiles = in_world().map(|player| player.profile().clone()).collect();
        }
        self.revision = players.revision();
    }
}

/// The players on some parcels, or all of them.
pub(super) fn player_list(players: &PlayerSnapshot, within: Option<&[Parcel]>) -> Value {
    let placed = players.profiles.iter().zip(players.parcels.iter());
    let listed = placed.filter(|(_, parcel)| within.is_none_or(|parcels| parcels.contains(parcel)));
    json!({"players": listed.map(|(profile, _)| json!({"userId": profile.address})).collect::<Value>()})
}

pub(super) fn user_data(profile: Option<&Profile>) -> Value {
    let Some(Profile { address, is_guest, avatar, equipment, .. }) = profile else { return json!({}) };
    let hex = |color: [f32; 3]| {
        let [r, g, b] = color.map(|level| (level * 255.0).round() as u8);
        format!("#{r:02x}{g:02x}{b:02x}")
    };
    let mut data = json!({
        "userId": address,
        "displayName": avatar.name,
        "hasConnectedWeb3": !is_guest,
        "version": 1,
        "avatar": {
            "bodyShape": avatar.body_shape,
            "skinColor": hex(avatar.skin_color),
            "hairColor": hex(avatar.hair_color),
            "eyeColor": hex(avatar.eyes_color),
            "wearables": equipment.wearables,
            "snapshots": {"face256": "", "body": ""},
        },
    });
    if !is_guest {
        data["publicKey"] = json!(address);
    }
    json!({ "data": data })
}
