use std::collections::{HashMap, VecDeque};

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::feed::{Inbox, Order};
use super::numbers::{NUMBERS, NumberSet};
use super::player::Version;
use super::profile::{check_pose, spelling_of};
use super::slots::Slots;
use super::{Player, PlayerError, PlayerFeed, PlayerId, PlayerUpdate, Profile};
use crate::protocol::{Entity, Pose, TransformPut};

const MAX_WAITING: usize = 1024;

/// The players of a [`World`](crate::World), and its camera.
#[derive(Debug)]
pub struct Players {
    /// By entity number.
    pub(super) seats: Box<[Seat; NUMBERS]>,
    /// The numbers that have a player or the camera.
    pub(super) occupied: NumberSet,
    pub(super) version: Version,
    /// The last change other than a move.
    pub(super) roster_version: Version,
    /// The numbers that have moved, been taken or been vacated since the world last asked.
    dirty: NumberSet,
    waiting: VecDeque<Box<Player>>,
    /// `None` for those who wait.
    numbers: FxHashMap<PlayerId, Option<u16>>,
    ids: HashMap<String, PlayerId>,
    slots: Slots,
    emotes_played: u32,
    inbox: Option<Inbox>,
    refusals: Vec<(PlayerId, PlayerError)>,
}

#[derive(Debug, Default)]
pub(super) struct Seat {
    pub player: Option<Box<Player>>,
    pub entity: Entity,
    pub pose: Pose,
    pub put: TransformPut,
    pub moved: Version,
    /// The last change other than a move.
    pub changed: Version,
}

impl Default for Players {
    fn default() -> Self {
        Self {
            seats: Box::new(std::array::from_fn(|_| Seat::default())),
            occupied: NumberSet::default(),
            version: 0,
            roster_version: 0,
            dirty: NumberSet::default(),
            waiting: VecDeque::new(),
            numbers: FxHashMap::default(),
            ids: HashMap::new(),
            slots: Slots::default(),
            emotes_played: 0,
            inbox: None,
            refusals: Vec::new(),
        }
    }
}

impl Players {
    /// Adds a player. With all 224 slots taken they wait in line for the next, and can be updated meanwhile.
    ///
    /// A second join from one address is a reconnect: the player keeps their entity or their place in line, and their
    /// old id goes stale. So the old connection's last words, a leave among them, do no harm.
    pub fn join(&mut self, profile: Profile, pose: Pose) -> Result<PlayerId, PlayerError> {
        check_pose(&pose)?;
        let id = PlayerId::next();
        self.admit(id, profile.checked()?, pose).map(|()| id)
    }

    /// Applies something that a player does.
    pub fn update(&mut self, id: PlayerId, update: PlayerUpdate) -> Result<(), PlayerError> {
        update.check()?;
        self.apply(id, update)
    }

    /// Moves the camera, which every scene knows as entity 2.
    pub fn set_camera(&mut self, pose: Pose) -> Result<(), PlayerError> {
        check_pose(&pose)?;
        if self.anchor(Entity::CAMERA.number()) != Some((Entity::CAMERA, pose)) {
            self.version += 1;
            self.place(Entity::CAMERA, pose);
        }
        Ok(())
    }

    /// Where the camera is, once it has been set.
    pub fn camera(&self) -> Option<Pose> {
        self.anchor(Entity::CAMERA.number()).map(|(_, pose)| pose)
    }

    /// A count that starts at 0 and grows with each change. Keep it, and next time ask each player what is newer with
    /// [`Player::changed_since`] and [`Player::emotes_since`].
    pub fn revision(&self) -> u64 {
        self.version
    }

    /// A handle through which other threads can do the same as `join` and `update`.
    pub fn feed(&mut self) -> PlayerFeed {
        self.inbox.get_or_insert_with(Inbox::new).feed.clone()
    }

    /// What the last step refused of the feed, and any who were sent away from the line since.
    ///
    /// Movement of a player who has gone is not listed, since some is always in flight.
    pub fn refusals(&self) -> &[(PlayerId, PlayerError)] {
        &self.refusals
    }

    /// The player with this connection.
    pub fn get(&self, id: PlayerId) -> Result<&Player, PlayerError> {
        let player = self.numbers.get(&id).and_then(|number| match *number {
            Some(number) => self.seats[usize::from(number)].player.as_ref(),
            None => self.waiting.iter().find(|player| player.id == id),
        });
        player.map(Box::as_ref).ok_or(PlayerError::Unknown(id))
    }

    /// The player whom scenes know as `entity`, in just that generation.
    pub fn by_entity(&self, entity: Entity) -> Option<&Player> {
        self.seats.get(usize::from(entity.number()))?.player.as_deref().filter(|player| player.entity == Some(entity))
    }

    /// The player with this address, in any letter case.
    pub fn by_address(&self, address: &str) -> Option<&Player> {
        self.get(*self.ids.get(&spelling_of(address))?).ok()
    }

    /// Those in the world by number, then those who wait in their order.
    pub fn iter(&self) -> impl Iterator<Item = &Player> {
        self.seats.iter().filter_map(|seat| seat.player.as_ref()).chain(&self.waiting).map(Box::as_ref)
    }

    /// The player or the camera that has this number, and where it is.
    pub(crate) fn anchor(&self, number: u16) -> Option<(Entity, Pose)> {
        self.occupied.contains(number).then(|| &self.seats[usize::from(number)]).map(|seat| (seat.entity, seat.pose))
    }

    /// The numbers that have a player or the camera.
    pub(crate) fn occupied(&self) -> NumberSet {
        self.occupied
    }

    /// Differs after any change other than a move.
    pub(crate) fn roster_version(&self) -> u64 {
        self.roster_version
    }

    pub(crate) fn take_dirty(&mut self) -> NumberSet {
        std::mem::take(&mut self.dirty)
    }

    pub(crate) fn drain_feed(&mut self) {
        self.refusals.clear();
        let Some(mut inbox) = self.inbox.take() else { return };
        inbox.drain(|id, order| {
            let outcome = match order {
                Order::Join(profile, pose) => self.admit(id, *profile, pose),
                Order::Update(sample @ PlayerUpdate::Move { .. }) => self.apply(id, sample).or(Ok(())),
                Order::Update(update) => self.apply(id, update),
            };
            self.refusals.extend(outcome.err().map(|error| (id, error)));
        });
        self.inbox = Some(inbox);
    }

    fn admit(&mut self, id: PlayerId, profile: Profile, pose: Pose) -> Result<(), PlayerError> {
        let former = self.ids.get(&profile.address).and_then(|&id| self.get(id).ok());
        let (former, same_role) =
            former.map(|former| (former.id, former.profile().is_primary == profile.is_primary)).unzip();
        if same_role != Some(true) {
            self.check_room(profile.is_primary)?;
            // The primary player has an entity of another kind, so this is a leave and a join.
            former.into_iter().for_each(|former| self.remove(former));
        }
        self.version += 1;
        self.ids.insert(profile.address.clone(), id);
        let newcomer = Player::new(id, profile, pose, self.version);
        let reconnected = former.and_then(|former| Some((self.numbers.remove(&former)?, former)));
        if let Some((number, former)) = reconnected {
            self.numbers.insert(id, number);
            let player = self.player_mut(former, number);
            player.reconnect(newcomer);
            player.entity.into_iter().for_each(|entity| self.announce(entity, pose));
        } else if let Some(entity) =
            newcomer.profile().is_primary.then_some(Entity::PLAYER).or_else(|| self.slots.take())
        {
            self.seat(Box::new(newcomer), entity);
        } else {
            self.numbers.insert(id, None);
            self.waiting.push_back(Box::new(newcomer));
        }
        Ok(())
    }

    fn check_room(&self, as_primary: bool) -> Result<(), PlayerError> {
        match (as_primary, self.by_entity(Entity::PLAYER)) {
            (true, Some(primary)) => Err(PlayerError::PrimaryTaken(primary.profile().address.clone())),
            (false, _) if self.slots.are_exhausted() => Err(PlayerError::IdsExhausted),
            (false, _) if self.waiting.len() == MAX_WAITING => Err(PlayerError::LineFull(MAX_WAITING)),
            _ => Ok(()),
        }
    }

    fn apply(&mut self, id: PlayerId, update: PlayerUpdate) -> Result<(), PlayerError> {
        let number = *self.numbers.get(&id).ok_or(PlayerError::Unknown(id))?;
        self.version += 1;
        let version = self.version;
        match update {
            PlayerUpdate::Move { time, pose } => {
                let player = self.player_mut(id, number);
                if let (true, Some(entity)) = (player.add_sample(time, pose), player.entity) {
                    self.place(entity, pose);
                }
                return Ok(());
            }
            PlayerUpdate::Restyle(avatar) => self.player_mut(id, number).set_avatar(avatar, version),
            PlayerUpdate::Equip(equipment) => self.player_mut(id, number).set_equipment(equipment, version),
            PlayerUpdate::Emote(emote) => {
                // Counted over all players, since the set on entity 1 outlives its player.
                self.emotes_played = self.emotes_played.wrapping_add(1);
                let timestamp = self.emotes_played;
                self.player_mut(id, number).add_emote(emote, timestamp, version);
            }
            PlayerUpdate::Leave => self.remove(id),
        }
        number.into_iter().for_each(|number| self.note_change(number));
        Ok(())
    }

    /// `number` is what `numbers` has for the player.
    fn player_mut(&mut self, id: PlayerId, number: Option<u16>) -> &mut Player {
        let player = match number {
            Some(number) => self.seats[usize::from(number)].player.as_mut(),
            None => self.waiting.iter_mut().find(|player| player.id == id),
        };
        player.expect("a listed player is seated or waiting")
    }

    fn remove(&mut self, id: PlayerId) {
        let player = match self.numbers.remove(&id).flatten() {
            Some(number) => self.seats[usize::from(number)].player.take(),
            None => self.waiting.iter().position(|player| player.id == id).and_then(|index| self.waiting.remove(index)),
        };
        let Some(player) = player else { return };
        self.ids.remove(&player.profile().address);
        let Some(entity) = player.entity else { return };
        self.version += 1;
        self.occupied.set(entity.number(), false);
        self.dirty.set(entity.number(), true);
        self.note_change(entity.number());
        if entity != Entity::PLAYER {
            self.slots.give_back(entity);
            self.serve_line();
        }
    }

    fn serve_line(&mut self) {
        while let Some(first) = self.waiting.front().map(|player| player.id) {
            if self.slots.are_exhausted() {
                self.remove(first);
                self.refusals.push((first, PlayerError::IdsExhausted));
            } else {
                let Some(entity) = self.slots.take() else { return };
                self.waiting.pop_front().into_iter().for_each(|player| self.seat(player, entity));
            }
        }
    }

    fn seat(&mut self, mut player: Box<Player>, entity: Entity) {
        (player.entity, player.seated) = (Some(entity), self.version);
        self.numbers.insert(player.id, Some(entity.number()));
        self.announce(entity, player.pose());
        self.seats[usize::from(entity.number())].player = Some(player);
    }

    fn announce(&mut self, entity: Entity, pose: Pose) {
        self.place(entity, pose);
        self.note_change(entity.number());
    }

    fn place(&mut self, entity: Entity, pose: Pose) {
        let seat = &mut self.seats[usize::from(entity.number())];
        (seat.entity, seat.pose, seat.moved) = (entity, pose, self.version);
        seat.put = TransformPut::new(entity, &pose.relative_to(DVec3::ZERO));
        self.occupied.set(entity.number(), true);
        self.dirty.set(entity.number(), true);
    }

    fn note_change(&mut self, number: u16) {
        (self.seats[usize::from(number)].changed, self.roster_version) = (self.version, self.version);
    }
}
