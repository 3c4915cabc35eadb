use glam::{DVec3, Vec3};

use super::Players;
use super::numbers::{NUMBERS, NumberSet};
use super::player::{PROFILE_COMPONENTS, Version};
use crate::protocol::{ComponentId, Entity, Message, Transform};

const STARTING_POSITION: Vec3 = Vec3::new(8.0, 0.0, 8.0);

/// What one scene has been told of the players. Its size is bounded, however long the scene goes without collecting.
#[derive(Debug)]
pub(crate) struct KnownPlayers {
    seen: Version,
    /// The timestamp of the last batch. Each scene has its own, so that none can spoil another's by running ahead.
    clock: u32,
    /// Those whose Transforms the scene is to have.
    pub present: NumberSet,
    /// Those whose Transforms it has.
    placed: NumberSet,
    /// Those whose profiles it has, and in which generations.
    known: NumberSet,
    /// By number. It is empty until some generation is above 0.
    generations: Vec<u16>,
    /// Those whose data the scene has written over in its own copy.
    overwritten: NumberSet,
    /// Code reads the primary player's Transform without asking whether it is there, so for code it outlasts them.
    keeps_primary_transform: bool,
    /// The numbers whose last generation has been deleted, if the scene's SDK needs that.
    reserved: Option<NumberSet>,
}

impl KnownPlayers {
    pub fn new(is_global: bool) -> Self {
        let (placed, known, overwritten) = Default::default();
        let present = if is_global { NumberSet::ALL } else { NumberSet::EVERYWHERE };
        Self {
            seen: 0,
            clock: 0,
            present,
            placed,
            known,
            generations: Vec::new(),
            overwritten,
            keeps_primary_transform: false,
            reserved: None,
        }
    }

    /// Makes the next batch a snapshot, for a scene that starts again.
    pub fn forget(&mut self) {
        *self = Self { present: self.present, ..Self::new(false) };
    }

    /// Makes the next batch a snapshot for code that has just started. It has the Transforms of the primary player and
    /// the camera, since code counts on those even on a server. Real ones replace them.
    pub fn start_code(&mut self, is_sdk: bool, out: &mut Vec<u8>) {
        let (keeps_primary_transform, reserved) = (true, is_sdk.then(NumberSet::default));
        *self = Self { present: self.present, keeps_primary_transform, reserved, ..Self::new(false) };
        let data = &Transform::at(STARTING_POSITION).to_bytes();
        for entity in [Entity::CAMERA, Entity::PLAYER] {
            Message::Put { entity, component: ComponentId::TRANSFORM, timestamp: 0, data }.write(out);
        }
    }

    fn generation(&self, number: u16) -> u16 {
        self.generations.get(usize::from(number)).copied().unwrap_or(0)
    }

    /// Notes that the scene wrote a player's data, so that the next batch puts the truth back.
    pub fn note_overwrite(&mut self, entity: Entity, timestamp: u32) {
        let number = entity.number();
        // The SDK echoes deletes for a player who has left. Replying would recreate their entity.
        if (self.known | self.placed).contains(number) && self.generation(number) == entity.generation() {
            self.overwritten.set(number, true);
            self.clock = self.clock.max(timestamp);
        } else if entity == Entity::PLAYER || entity == Entity::CAMERA {
            // These ids are never deleted, so the next player to have one needs a later timestamp than this.
            self.clock = self.clock.max(timestamp);
        }
    }

    /// Appends the messages that bring the scene up to date. `tell` hears of each player's entity, and if it lives.
    pub fn collect(&mut self, players: &Players, origin: DVec3, out: &mut Vec<u8>, mut tell: impl FnMut(Entity, bool)) {
        let (start, timestamp) = (out.len(), self.clock.saturating_add(1));
        if players.roster_version > self.seen || !self.overwritten.is_empty() {
            (self.known | players.occupied).for_each(|number| {
                if players.seats[usize::from(number)].changed > self.seen || self.overwritten.contains(number) {
                    self.write_profile(players, number, timestamp, out, &mut tell);
                }
            });
        }
        self.write_transforms(players, origin, timestamp, out);
        (self.seen, self.overwritten) = (players.version, NumberSet::default());
        if out.len() > start {
            self.clock = timestamp;
        }
    }

    fn write_profile(
        &mut self,
        players: &Players,
        number: u16,
        timestamp: u32,
        out: &mut Vec<u8>,
        tell: &mut impl FnMut(Entity, bool),
    ) {
        let seat = &players.seats[usize::from(number)];
        let is_known = seat.player.as_ref().is_some_and(|player| player.seated <= self.seen);
        if self.known.contains(number) && !is_known {
            self.write_leave(number, timestamp, out, tell);
        }
        let Some(player) = &seat.player else { return };
        let (entity, since) = (seat.entity, if is_known { self.seen } else { 0 });
        if !is_known {
            self.known.set(number, true);
            if self.generation(number) != entity.generation() {
                self.generations.resize(NUMBERS, 0);
                self.generations[usize::from(number)] = entity.generation();
            }
            tell(entity, true);
        }
        for (component, encoded) in PROFILE_COMPONENTS.into_iter().zip(&player.encoded) {
            if encoded.version > since || self.overwritten.contains(number) {
                Message::Put { entity, component, timestamp, data: &encoded.data }.write(out);
            }
        }
        for (_, emote) in player.encoded_emotes_since(since) {
            Message::Append { entity, component: ComponentId::AVATAR_EMOTE_COMMAND, timestamp, data: &emote.data }
                .write(out);
        }
    }

    fn write_leave(&mut self, number: u16, timestamp: u32, out: &mut Vec<u8>, tell: &mut impl FnMut(Entity, bool)) {
        let entity = Entity::new(number, self.generation(number));
        if entity == Entity::PLAYER {
            // Entity 1 has no next generation. A successor's puts in this batch tie with these deletes, and win.
            let transform = (!self.keeps_primary_transform).then_some(ComponentId::TRANSFORM);
            for component in PROFILE_COMPONENTS.into_iter().chain(transform) {
                Message::DeleteComponent { entity, component, timestamp }.write(out);
            }
        } else {
            Message::DeleteEntity { entity }.write(out);
            tell(entity, false);
            // Older SDKs put a deleted player's number on the scene's own free list, and then hand out the next
            // player's id. They skip a number whose last generation is deleted, and newer SDKs ignore that delete.
            if let Some(reserved) = self.reserved.as_mut().filter(|reserved| !reserved.contains(number)) {
                reserved.set(number, true);
                Message::DeleteEntity { entity: Entity::new(number, u16::MAX) }.write(out);
            }
        }
        for set in [&mut self.known, &mut self.placed, &mut self.overwritten] {
            set.set(number, false);
        }
    }

    fn write_transforms(&mut self, players: &Players, origin: DVec3, timestamp: u32, out: &mut Vec<u8>) {
        let (wanted, component) = (self.present & players.occupied, ComponentId::TRANSFORM);
        ((self.placed | self.overwritten) - wanted).for_each(|number| {
            Message::DeleteComponent { entity: players.seats[usize::from(number)].entity, component, timestamp }
                .write(out);
        });
        let up_to_date = self.placed - self.overwritten;
        wanted.for_each(|number| {
            let seat = &players.seats[usize::from(number)];
            if seat.moved > self.seen || !up_to_date.contains(number) {
                seat.put.write(timestamp, (seat.pose.position - origin).as_vec3(), out);
            }
        });
        self.placed = wanted;
    }
}
