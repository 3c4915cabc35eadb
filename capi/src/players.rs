//! Players.

use std::ffi::c_char;

use engine::{Avatar, Emote, Entity, Equipment, PlayerId, PlayerUpdate, Profile};

use crate::error::{MetesStatus, Result, call};
use crate::handles::{Kind, MetesEntity, MetesPlayer, MetesWorld};
use crate::math::{MetesPose, MetesVec3, duration, flag};
use crate::pointers::{Buffer, optional, output, slice, text, value};
use crate::state::{change_world, read_world};

/// A player's name and looks. Each colour has red, green and blue from 0 to 1.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MetesAvatar {
    /// The name over their head.
    pub name: *const c_char,
    /// The URN of their body's shape, or null for the default.
    pub body_shape: *const c_char,
    /// The colour of their skin.
    pub skin_color: MetesVec3,
    /// The colour of their eyes.
    pub eyes_color: MetesVec3,
    /// The colour of their hair.
    pub hair_color: MetesVec3,
}

/// What a player has on.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MetesEquipment {
    /// The URNs of their wearables.
    pub wearables: *const *const c_char,
    /// The URNs of the emotes that they have to hand.
    pub emotes: *const *const c_char,
    /// The length of `wearables`.
    pub wearable_count: u32,
    /// The length of `emotes`.
    pub emote_count: u32,
}

/// Who a player is.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MetesProfile {
    /// Their wallet's address.
    pub address: *const c_char,
    /// Their name and looks.
    pub avatar: MetesAvatar,
    /// What they have on.
    pub equipment: MetesEquipment,
    /// 1 if they have no wallet.
    pub is_guest: u32,
    /// 1 for the client's own player, who is entity 1 in every scene.
    pub is_primary: u32,
}

/// Where a player was at some time.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MetesMove {
    /// The player.
    pub player: MetesPlayer,
    /// In seconds, on any clock that their connection keeps to.
    pub time: f64,
    /// Where they were.
    pub pose: MetesPose,
}

/// A player who is in the world, or is waiting for a slot in it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MetesPlayerInfo {
    /// The player.
    pub player: MetesPlayer,
    /// The time of their newest move, or -1 if they have made none.
    pub time: f64,
    /// Their newest pose.
    pub pose: MetesPose,
    /// The entity that scenes know them by, or 0 while they wait for a slot.
    pub entity: MetesEntity,
    /// 1 for the client's own player.
    pub is_primary: u32,
}

impl MetesAvatar {
    unsafe fn read(&self) -> Result<Avatar> {
        let color = |color: MetesVec3| [color.x, color.y, color.z];
        let body_shape = optional(self.body_shape, "body_shape", text)?;
        Ok(Avatar {
            name: text(self.name, "name")?.to_owned(),
            body_shape: body_shape.map_or_else(|| Avatar::default().body_shape, str::to_owned),
            skin_color: color(self.skin_color),
            eyes_color: color(self.eyes_color),
            hair_color: color(self.hair_color),
        })
    }
}

impl MetesEquipment {
    unsafe fn read(&self) -> Result<Equipment> {
        let urns = |urns, count, name| -> Result<Vec<String>> {
            slice(urns, count, name)?.iter().map(|&urn| Ok(text(urn, name)?.to_owned())).collect()
        };
        let wearables = urns(self.wearables, self.wearable_count, "wearables")?;
        Ok(Equipment { wearables, emotes: urns(self.emotes, self.emote_count, "emotes")? })
    }
}

pub(crate) fn player_handle(id: PlayerId) -> MetesPlayer {
    Kind::Player.tag(id.to_bits())
}

fn player_id(player: MetesPlayer) -> Result<PlayerId> {
    Kind::Player.untag(player).map(PlayerId::from_bits)
}

fn update(world: MetesWorld, player: MetesPlayer, update: PlayerUpdate) -> Result {
    change_world(world, |state| Ok(state.world.players_mut().update(player_id(player)?, update)?))
}

/// Adds a player. A second join from one address is a reconnect: the player keeps their entity, and their old handle
/// goes stale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_player_join(
    world: MetesWorld,
    profile: *const MetesProfile,
    pose: *const MetesPose,
    player: *mut MetesPlayer,
) -> MetesStatus {
    call(|| {
        let (given, &pose, player) = (value(profile, "profile")?, value(pose, "pose")?, output(player, "player")?);
        let mut profile = Profile::new(text(given.address, "address")?, "");
        (profile.avatar, profile.equipment) = (given.avatar.read()?, given.equipment.read()?);
        (profile.is_guest, profile.is_primary) =
            (flag(given.is_guest, "is_guest")?, flag(given.is_primary, "is_primary")?);
        let id = change_world(world, |state| Ok(state.world.players_mut().join(profile, pose.into())?))?;
        player.set(player_handle(id));
        Ok(())
    })
}

/// Removes a player.
#[unsafe(no_mangle)]
pub extern "C" fn metes_player_leave(world: MetesWorld, player: MetesPlayer) -> MetesStatus {
    call(|| update(world, player, PlayerUpdate::Leave))
}

/// Moves players. Moves may come late, twice or out of order. If any is refused, the others are still made, and the
/// error is that of the first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_players_move(world: MetesWorld, moves: *const MetesMove, count: u32) -> MetesStatus {
    call(|| {
        let moves = slice(moves, count, "moves")?;
        change_world(world, |state| {
            let mut first_error = None;
            for (index, &MetesMove { player, time, pose }) in moves.iter().enumerate() {
                let moved = duration(time, "time").and_then(|time| {
                    let update = PlayerUpdate::Move { time, pose: pose.into() };
                    Ok(state.world.players_mut().update(player_id(player)?, update)?)
                });
                if let Err(error) = moved {
                    first_error.get_or_insert_with(|| error.in_item("moves", index));
                }
            }
            first_error.map_or(Ok(()), Err)
        })
    })
}

/// Changes a player's name and looks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_player_restyle(
    world: MetesWorld,
    player: MetesPlayer,
    avatar: *const MetesAvatar,
) -> MetesStatus {
    call(|| update(world, player, PlayerUpdate::Restyle(value(avatar, "avatar")?.read()?)))
}

/// Changes what a player has on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_player_equip(
    world: MetesWorld,
    player: MetesPlayer,
    equipment: *const MetesEquipment,
) -> MetesStatus {
    call(|| update(world, player, PlayerUpdate::Equip(value(equipment, "equipment")?.read()?)))
}

/// Tells scenes that a player plays an emote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_player_emote(
    world: MetesWorld,
    player: MetesPlayer,
    urn: *const c_char,
    is_looping: u32,
) -> MetesStatus {
    call(|| {
        let emote = Emote { urn: text(urn, "urn")?.to_owned(), looping: flag(is_looping, "is_looping")? };
        update(world, player, PlayerUpdate::Emote(emote))
    })
}

/// Gives a player's pose at a time, interpolated among their last 32 moves.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_player_pose_at(
    world: MetesWorld,
    player: MetesPlayer,
    time: f64,
    pose: *mut MetesPose,
) -> MetesStatus {
    call(|| {
        let (time, pose) = (duration(time, "time")?, output(pose, "pose")?);
        read_world(world, |state| {
            pose.set(state.world.players().get(player_id(player)?)?.pose_at(time).into());
            Ok(())
        })
    })
}

/// Lists the players who are in the world, and then those who wait for a slot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_world_players(
    world: MetesWorld,
    players: *mut MetesPlayerInfo,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let players = Buffer::new(players, capacity, count, "players")?;
        read_world(world, |state| {
            players.fill(state.world.players().iter().map(|player| MetesPlayerInfo {
                player: player_handle(player.id()),
                time: player.sampled_at().map_or(-1.0, |time| time.as_secs_f64()),
                pose: player.pose().into(),
                entity: player.entity().map_or(0, Entity::to_bits),
                is_primary: player.profile().is_primary.into(),
            }))
        })
    })
}
