use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::ring::Ring;
use super::samples::Samples;
use super::{Avatar, Emote, Equipment, Profile};
use crate::protocol::{ComponentId, Entity, Pose};

/// As many as the SDK's set keeps, so that a slow scene ends with the same ones as a prompt scene.
const EMOTES: usize = 100;

pub(super) const PROFILE_COMPONENTS: [ComponentId; 3] =
    [ComponentId::PLAYER_IDENTITY_DATA, ComponentId::AVATAR_BASE, ComponentId::AVATAR_EQUIPPED_DATA];

/// One connection of a player. No two joins give the same id, so a stale one never means another player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlayerId(u64);

impl PlayerId {
    /// The id as an integer, for a table or another language.
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The inverse of [`to_bits`](Self::to_bits). An integer that no player had gives an id that is unknown.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    pub(super) fn next() -> Self {
        static JOINS: AtomicU64 = AtomicU64::new(0);
        Self(JOINS.fetch_add(1, Ordering::Relaxed))
    }
}

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "player {}", self.0)
    }
}

/// Counts the changes to a world's players.
pub(super) type Version = u64;

/// A component's data, and when it last changed.
#[derive(Debug, Default)]
pub(super) struct Encoded {
    pub version: Version,
    pub data: Vec<u8>,
}

/// A player who is in the world, or waiting for a slot in it.
#[derive(Debug)]
pub struct Player {
    pub(super) id: PlayerId,
    pub(super) entity: Option<Entity>,
    /// When they got their entity.
    pub(super) seated: Version,
    /// In the order of [`PROFILE_COMPONENTS`].
    pub(super) encoded: [Encoded; 3],
    emotes: Ring<(Emote, Encoded), EMOTES>,
    profile: Profile,
    pose: Pose,
    samples: Samples,
}

impl Player {
    /// The id of their present connection.
    pub fn id(&self) -> PlayerId {
        self.id
    }

    /// The entity that scenes know them by, or `None` while they wait for a slot.
    pub fn entity(&self) -> Option<Entity> {
        self.entity
    }

    /// Who they are.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Their newest pose, which is the one that scenes get.
    pub fn pose(&self) -> Pose {
        self.pose
    }

    /// The time of their newest sample, if this connection has sent one. Draw them a little before it, to hide jitter.
    pub fn sampled_at(&self) -> Option<Duration> {
        self.samples.newest_time()
    }

    /// Samples are on the embedder's clock. One at this time is the newest, and older than any that the embedder sends next.
    pub(crate) fn next_sample_time(&self) -> Duration {
        self.sampled_at().map_or(Duration::ZERO, |time| time.saturating_add(Duration::from_nanos(1)))
    }

    /// Their pose at `time`, interpolated among their last 32 samples. Before or after those, it is the nearest.
    pub fn pose_at(&self, time: Duration) -> Pose {
        self.samples.at(time).unwrap_or(self.pose)
    }

    /// Their last 100 emotes, the oldest first.
    pub fn emotes(&self) -> impl DoubleEndedIterator<Item = &Emote> {
        self.emotes.iter().map(|(emote, _)| emote)
    }

    /// Those of their [`emotes`](Self::emotes) that they played after a [`Players::revision`](crate::Players::revision).
    pub fn emotes_since(&self, revision: u64) -> impl DoubleEndedIterator<Item = &Emote> {
        self.encoded_emotes_since(revision).map(|(emote, _)| emote)
    }

    /// Whether they joined, reconnected, got their entity, or changed their looks or equipment after a
    /// [`Players::revision`](crate::Players::revision).
    pub fn changed_since(&self, revision: u64) -> bool {
        self.seated > revision || self.encoded.iter().any(|encoded| encoded.version > revision)
    }

    pub(super) fn encoded_emotes_since(&self, version: Version) -> impl DoubleEndedIterator<Item = &(Emote, Encoded)> {
        self.emotes.range(self.emotes.partition_point(|(_, encoded)| encoded.version <= version)..)
    }

    pub(super) fn new(id: PlayerId, profile: Profile, pose: Pose, version: Version) -> Self {
        let encoded = [profile.encode_identity(), profile.avatar.encode(), profile.equipment.encode()];
        let encoded = encoded.map(|data| Encoded { version, data });
        Self {
            id,
            entity: None,
            seated: 0,
            encoded,
            emotes: Ring::default(),
            profile,
            pose,
            samples: Samples::default(),
        }
    }

    /// Becomes `successor` but keeps the entity and the emotes. The samples go, since their clock may have restarted.
    pub(super) fn reconnect(&mut self, successor: Self) {
        *self =
            Self { entity: self.entity, seated: self.seated, emotes: std::mem::take(&mut self.emotes), ..successor };
    }

    /// Says whether that changed their newest pose.
    pub(super) fn add_sample(&mut self, time: Duration, pose: Pose) -> bool {
        self.samples.insert(time, pose) && std::mem::replace(&mut self.pose, pose) != pose
    }

    pub(super) fn set_avatar(&mut self, avatar: Avatar, version: Version) {
        self.encoded[1] = Encoded { version, data: avatar.encode() };
        self.profile.avatar = avatar;
    }

    pub(super) fn set_equipment(&mut self, equipment: Equipment, version: Version) {
        self.encoded[2] = Encoded { version, data: equipment.encode() };
        self.profile.equipment = equipment;
    }

    pub(super) fn add_emote(&mut self, emote: Emote, timestamp: u32, version: Version) {
        let data = emote.encode(timestamp);
        self.emotes.push((emote, Encoded { version, data }));
    }
}
