//! What a player says of themselves: its limits, and its wire form.

use prost::Message;

use super::PlayerError;
use crate::protocol::{Pose, pb};

const MAX_TEXT_BYTES: usize = 512;
const MAX_ITEMS: usize = 100;
const MAX_DISTANCE: f64 = 1e9;

/// Who a player is.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// It is trimmed and put in lower case on joining, since the SDK compares addresses exactly.
    pub address: String,
    /// Whether they have no wallet.
    pub is_guest: bool,
    /// Whether they are the client's own player, who is entity 1 and is placed in every scene.
    pub is_primary: bool,
    /// Their name and looks.
    pub avatar: Avatar,
    /// What they have on.
    pub equipment: Equipment,
}

/// A player's name and looks.
#[derive(Clone, Debug, PartialEq)]
pub struct Avatar {
    /// The name over their head.
    pub name: String,
    /// The URN of their body's shape.
    pub body_shape: String,
    /// Red, green and blue, from 0 to 1.
    pub skin_color: [f32; 3],
    /// Red, green and blue, from 0 to 1.
    pub eyes_color: [f32; 3],
    /// Red, green and blue, from 0 to 1.
    pub hair_color: [f32; 3],
}

/// What a player has on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Equipment {
    /// Their URNs.
    pub wearables: Vec<String>,
    /// The URNs of the emotes that they have to hand.
    pub emotes: Vec<String>,
}

/// An emote that a player plays.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Emote {
    /// Which one.
    pub urn: String,
    /// Whether it repeats.
    pub looping: bool,
}

impl Profile {
    /// A remote player with a wallet, default looks and nothing equipped.
    pub fn new(address: &str, name: &str) -> Self {
        Self {
            address: address.to_owned(),
            avatar: Avatar { name: name.to_owned(), ..Avatar::default() },
            ..Self::default()
        }
    }

    /// The profile with its address in the one spelling that is kept, if it is within the limits.
    pub(super) fn checked(mut self) -> Result<Self, PlayerError> {
        check_text("address", &self.address)?;
        self.address = spelling_of(&self.address);
        if self.address.is_empty() {
            return Err(PlayerError::NoAddress);
        }
        self.avatar.check().and(self.equipment.check()).map(|()| self)
    }

    pub(super) fn encode_identity(&self) -> Vec<u8> {
        pb::PbPlayerIdentityData { address: self.address.clone(), is_guest: self.is_guest }.encode_to_vec()
    }
}

impl Default for Avatar {
    fn default() -> Self {
        Self {
            name: String::new(),
            body_shape: "urn:decentraland:off-chain:base-avatars:BaseMale".to_owned(),
            skin_color: [0.6, 0.46, 0.36],
            eyes_color: [0.3, 0.2, 0.1],
            hair_color: [0.28, 0.14, 0.0],
        }
    }
}

impl Avatar {
    pub(super) fn check(&self) -> Result<(), PlayerError> {
        check_text("name", &self.name).and(check_text("body shape", &self.body_shape))
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let color = |[r, g, b]: [f32; 3]| Some(pb::Color3 { r, g, b });
        let base = pb::PbAvatarBase {
            skin_color: color(self.skin_color),
            eyes_color: color(self.eyes_color),
            hair_color: color(self.hair_color),
            body_shape_urn: self.body_shape.clone(),
            name: self.name.clone(),
        };
        base.encode_to_vec()
    }
}

impl Equipment {
    pub(super) fn check(&self) -> Result<(), PlayerError> {
        for (what, urns) in [("list of wearables", &self.wearables), ("list of emotes", &self.emotes)] {
            if urns.len() > MAX_ITEMS {
                return Err(PlayerError::TooLarge { what, limit: MAX_ITEMS, unit: "items" });
            }
            urns.iter().try_for_each(|urn| check_text("URN", urn))?;
        }
        Ok(())
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        pb::PbAvatarEquippedData { wearable_urns: self.wearables.clone(), emote_urns: self.emotes.clone() }
            .encode_to_vec()
    }
}

impl Emote {
    pub(super) fn check(&self) -> Result<(), PlayerError> {
        check_text("URN", &self.urn)
    }

    pub(super) fn encode(&self, timestamp: u32) -> Vec<u8> {
        pb::PbAvatarEmoteCommand { emote_urn: self.urn.clone(), r#loop: self.looping, timestamp, ..Default::default() }
            .encode_to_vec()
    }
}

/// The one spelling of an address that is kept.
pub(super) fn spelling_of(address: &str) -> String {
    address.trim().to_lowercase()
}

fn check_text(what: &'static str, text: &str) -> Result<(), PlayerError> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(PlayerError::TooLarge { what, limit: MAX_TEXT_BYTES, unit: "bytes" });
    }
    Ok(())
}

pub(super) fn check_pose(pose: &Pose) -> Result<(), PlayerError> {
    let is_near = pose.position.to_array().iter().all(|coordinate| coordinate.abs() <= MAX_DISTANCE);
    if is_near && pose.rotation.is_finite() { Ok(()) } else { Err(PlayerError::BadPose) }
}
