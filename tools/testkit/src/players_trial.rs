//! Plays player events, scene loads and skipped collections chosen by dice, against a plain model of who is where.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use metes::glam::{DVec3, Quat};
use metes::{ComponentId, Emote, Entity, Equipment, MemoryFiles, Message, Messages, Parcel, PlayerError, PlayerId};
use metes::{PlayerUpdate, Pose, Profile, SceneId, Transform, World};

use super::dice::Dice;
use super::{FRAME, manifest, settings};

/// The third fills the notch of the second. `None` is a global scene.
const LOTS: [Option<&str>; 5] = [Some("-1,-1"), Some("1,1 0,0 0,1"), Some("1,0"), None, None];

/// A player as the model has them.
#[derive(Clone, Debug)]
pub struct Person {
    id: PlayerId,
    pub profile: Profile,
    pub entity: Option<Entity>,
    pub position: DVec3,
    /// Every one that came first for its time.
    samples: BTreeMap<Duration, DVec3>,
    pub emotes: Vec<String>,
}

/// What a scene should hold of one entity.
pub struct Expected<'a> {
    pub person: Option<&'a Person>,
    pub transform: Option<Transform>,
}

/// The far end of the wire.
pub trait Listener: Default {
    /// Takes a batch, and gives back what the scene sends in return.
    fn receive(&mut self, batch: &[u8]) -> Vec<u8>;
    /// Has the scene write over an entity's Transform, and gives the messages.
    fn meddle(&mut self, entity: Entity, times: u32) -> Vec<u8>;
    fn check(&self, expected: &BTreeMap<Entity, Expected>);
}

pub struct Trial<L> {
    world: World,
    scenes: [Option<(SceneId, L)>; LOTS.len()],
    /// In the order of joining, which is the order of the line.
    people: Vec<Person>,
    free: VecDeque<Entity>,
    stale: Vec<PlayerId>,
    camera: Option<DVec3>,
    addresses: usize,
}

pub fn run<L: Listener>(dice: &mut Dice) {
    let free = (32..=255).map(|number| Entity::new(number, 0)).collect();
    let (scenes, people, stale, camera) = Default::default();
    let mut trial =
        Trial::<L> { world: World::new(settings(|_| ())), scenes, people, free, stale, camera, addresses: 8 };
    // Sometimes the world is about full, so that slots are used again and players wait.
    if dice.below(3) == 0 {
        trial.addresses = 236;
        (0..228).for_each(|index| trial.join(index, false, position(dice)));
    }
    while !dice.is_spent() {
        trial.act(dice);
    }
    (0..LOTS.len()).for_each(|lot| trial.collect(lot));
}

/// Often exactly on a border.
fn position(dice: &mut Dice) -> DVec3 {
    DVec3::new(dice.below(14) as f64 * 4.0 - 20.0, dice.below(4) as f64, dice.below(14) as f64 * 4.0 - 20.0)
}

fn sample(dice: &mut Dice) -> PlayerUpdate {
    PlayerUpdate::Move { time: Duration::from_secs(dice.byte().into()), pose: Pose::at(position(dice)) }
}

fn equip(urn: String) -> PlayerUpdate {
    PlayerUpdate::Equip(Equipment { wearables: vec![urn], emotes: Vec::new() })
}

fn past_a_limit(dice: &mut Dice) -> PlayerUpdate {
    let (time, long) = (Duration::MAX, "x".repeat(513));
    let far = DVec3::AXES[dice.below(3)] * dice.pick(&[1e9f64.next_up(), -1e300, f64::INFINITY, f64::NAN]);
    match dice.below(6) {
        0 => PlayerUpdate::Move { time, pose: Pose::at(far) },
        1 => PlayerUpdate::Move { time, pose: Pose { position: position(dice), rotation: Quat::NAN } },
        2 => PlayerUpdate::Restyle(Profile::new("", &long).avatar),
        3 => PlayerUpdate::Emote(Emote { urn: long, looping: true }),
        4 => PlayerUpdate::Equip(Equipment { wearables: Vec::new(), emotes: vec![String::new(); 101] }),
        _ => equip(long),
    }
}

impl Person {
    /// On the line between the two of the newest 32 samples that are around `time`.
    fn position_at(&self, time: Duration) -> DVec3 {
        let kept = || self.samples.iter().rev().take(32);
        match (kept().find(|(at, _)| **at <= time), kept().take_while(|(at, _)| **at > time).last()) {
            (Some((&start, &from)), Some((&end, &to))) => {
                from + (to - from) * (time - start).as_secs_f64() / (end - start).as_secs_f64()
            }
            (before, after) => before.or(after).map_or(self.position, |(_, &position)| position),
        }
    }
}

impl<L: Listener> Trial<L> {
    fn act(&mut self, dice: &mut Dice) {
        let (lot, someone) = (dice.below(LOTS.len()), dice.below(self.people.len().max(1)));
        let urn = format!("urn:{}", dice.byte());
        match dice.below(36) {
            0..=4 => self.join(dice.below(self.addresses), dice.below(6) == 0, position(dice)),
            5..=7 => self.update(someone, PlayerUpdate::Leave),
            8..=14 => (0..dice.pick(&[1, 1, 1, 1, 1, 1, 1, 20])).for_each(|_| self.update(someone, sample(dice))),
            15 => self.update(someone, equip(urn)),
            16 => self.update(someone, PlayerUpdate::Restyle(Profile::new("", &urn).avatar)),
            17..=18 => {
                let emote = PlayerUpdate::Emote(Emote { urn, looping: false });
                (0..dice.pick(&[1, 1, 1, 2, 70])).for_each(|_| self.update(someone, emote.clone()));
            }
            19 => self.world.players_mut().set_camera(Pose::at(*self.camera.insert(position(dice)))).unwrap(),
            20 => self.world.step(FRAME),
            21 if !self.stale.is_empty() => {
                let id = dice.pick(&self.stale);
                assert_eq!(self.world.players_mut().update(id, PlayerUpdate::Leave), Err(PlayerError::Unknown(id)));
            }
            22 => self.scenes[lot].take().into_iter().for_each(|(id, _)| self.world.remove_scene(id).unwrap()),
            23 => self.meddle(lot, someone, dice.pick(&[1, 9])),
            24 => self.refuse(someone, past_a_limit(dice)),
            25..=26 => self.feed(dice),
            27 => self.look_back(someone, Duration::from_millis(250) * dice.below(1024) as u32),
            _ => self.collect(lot),
        }
    }

    fn join(&mut self, index: usize, is_primary: bool, position: DVec3) {
        let mut profile = Profile::new(&format!("0xAB{index:03}"), &format!("name {}", self.stale.len()));
        (profile.is_primary, profile.is_guest) = (is_primary, index % 2 == 1);
        let joined = self.world.players_mut().join(profile.clone(), Pose::at(position));
        profile.address.make_ascii_lowercase();
        let is_rival = |other: &Person| other.profile.is_primary && other.profile.address != profile.address;
        if is_primary && self.people.iter().any(is_rival) {
            return assert!(matches!(joined, Err(PlayerError::PrimaryTaken(_))));
        }

        let mut person = Person {
            id: joined.unwrap(),
            profile,
            entity: None,
            position,
            samples: BTreeMap::new(),
            emotes: Vec::new(),
        };
        match self.people.iter().position(|other| other.profile.address == person.profile.address) {
            Some(former) if self.people[former].profile.is_primary == is_primary => {
                (person.entity, person.emotes) = (self.people[former].entity, self.people[former].emotes.clone());
                self.stale.push(std::mem::replace(&mut self.people[former], person).id);
            }
            former => {
                former.into_iter().for_each(|former| self.forget(former));
                person.entity = if is_primary { Some(Entity::PLAYER) } else { self.free.pop_front() };
                self.people.push(person);
            }
        }
    }

    fn forget(&mut self, index: usize) {
        let gone = self.people.remove(index);
        self.stale.push(gone.id);
        self.free.extend(
            gone.entity.filter(|_| !gone.profile.is_primary).map(|it| Entity::new(it.number(), it.generation() + 1)),
        );
        if let Some(first_in_line) = self.people.iter_mut().find(|person| person.entity.is_none()) {
            first_in_line.entity = self.free.pop_front();
        }
    }

    fn update(&mut self, index: usize, update: PlayerUpdate) {
        let Some(person) = self.people.get(index) else { return };
        self.world.players_mut().update(person.id, update.clone()).unwrap();
        self.note(index, update);
    }

    /// The model is left as it is, so the next collection shows whether anything changed.
    fn refuse(&mut self, index: usize, update: PlayerUpdate) {
        let Some(person) = self.people.get(index) else { return };
        let error = self.world.players_mut().update(person.id, update.clone()).unwrap_err();
        assert_eq!(self.world.players_mut().feed().update(person.id, update), Err(error));
    }

    /// Queues some updates, of which the later ones may be of a player who has left by then, and steps.
    fn feed(&mut self, dice: &mut Dice) {
        let (feed, mut sent, mut refusals) = (self.world.players_mut().feed(), Vec::new(), Vec::new());
        for _ in 0..dice.below(6) {
            let Some(person) = self.people.get(dice.below(self.people.len().max(1))) else { return };
            let update = match dice.below(4) {
                0 => PlayerUpdate::Leave,
                1 => equip(format!("urn:{}", dice.byte())),
                _ => sample(dice),
            };
            feed.update(person.id, update.clone()).unwrap();
            sent.push((person.id, update));
        }
        self.world.step(FRAME);
        for (id, update) in sent {
            match self.people.iter().position(|person| person.id == id) {
                Some(index) => self.note(index, update),
                None if matches!(update, PlayerUpdate::Move { .. }) => {}
                None => refusals.push((id, PlayerError::Unknown(id))),
            }
        }
        assert_eq!(self.world.players().refusals(), refusals);
    }

    fn look_back(&self, index: usize, time: Duration) {
        let Some(person) = self.people.get(index) else { return };
        let position = self.world.players().get(person.id).unwrap().pose_at(time).position;
        assert!(position.abs_diff_eq(person.position_at(time), 1e-9), "{position} at {time:?} for {person:?}");
    }

    fn note(&mut self, index: usize, update: PlayerUpdate) {
        let person = &mut self.people[index];
        match update {
            PlayerUpdate::Move { time, pose } => {
                person.samples.entry(time).or_insert(pose.position);
                person.position = person.position_at(Duration::MAX);
            }
            PlayerUpdate::Equip(equipment) => person.profile.equipment = equipment,
            PlayerUpdate::Restyle(avatar) => person.profile.avatar = avatar,
            PlayerUpdate::Emote(emote) => person.emotes.push(emote.urn),
            PlayerUpdate::Leave => self.forget(index),
            _ => {}
        }
    }

    fn meddle(&mut self, lot: usize, index: usize, times: u32) {
        self.collect(lot);
        let victim = self.people.get(index).and_then(|person| person.entity).or(self.camera.map(|_| Entity::CAMERA));
        if let (Some((id, listener)), Some(victim)) = (&mut self.scenes[lot], victim) {
            self.world.scene_mut(*id).unwrap().apply(&listener.meddle(victim, times)).unwrap();
        }
    }

    /// Loads the scene if it is not there.
    fn collect(&mut self, lot: usize) {
        let land = LOTS[lot].map(manifest);
        let (id, listener) = self.scenes[lot].get_or_insert_with(|| match &land {
            Some(land) => (self.world.add_scene(land, MemoryFiles::default()).unwrap(), L::default()),
            None => (self.world.add_global_scene(MemoryFiles::default()), L::default()),
        });
        let mut batch = Vec::new();
        self.world.collect(*id, &mut batch).unwrap();
        self.world.scene_mut(*id).unwrap().apply(&listener.receive(&batch)).unwrap();
        batch.clear();
        self.world.collect(*id, &mut batch).unwrap();
        assert!(batch.is_empty(), "nothing is told twice, and the scene's echoes are not answered");

        let origin = land.as_ref().map_or(DVec3::ZERO, |land| land.base.corner());
        let relative = |position: DVec3| Transform::at((position - origin).as_vec3());
        let mut expected = BTreeMap::new();
        expected.extend(
            self.camera.map(|camera| (Entity::CAMERA, Expected { person: None, transform: Some(relative(camera)) })),
        );
        for person in &self.people {
            assert_eq!(self.world.players().get(person.id).unwrap().entity(), person.entity);
            let parcel =
                Parcel::new((person.position.x / 16.0).floor() as i32, (person.position.z / 16.0).floor() as i32);
            let is_placed =
                person.profile.is_primary || land.as_ref().is_none_or(|land| land.parcels.contains(&parcel));
            let transform = is_placed.then(|| relative(person.position));
            expected.extend(person.entity.map(|entity| (entity, Expected { person: Some(person), transform })));
        }
        assert_eq!(self.world.players().iter().count(), self.people.len());
        listener.check(&expected);
    }
}

/// A timestamp, and the data unless it is a delete.
type Write = (u32, Option<Vec<u8>>);

/// A scene's end as the SDK behaves: it deletes entities after the rest of a batch, and keeps no tombstone for them.
#[derive(Default)]
pub struct PlainListener {
    components: BTreeMap<(Entity, ComponentId), Write>,
    emotes: BTreeMap<Entity, Vec<Vec<u8>>>,
}

impl Listener for PlainListener {
    fn receive(&mut self, batch: &[u8]) -> Vec<u8> {
        let (mut deleted, mut echoes) = (Vec::new(), Vec::new());
        for message in Messages::new(batch).map(Result::unwrap) {
            let (key, write) = match message {
                Message::Put { entity, component, timestamp, data } => {
                    ((entity, component), (timestamp, Some(data.to_vec())))
                }
                Message::DeleteComponent { entity, component, timestamp } => ((entity, component), (timestamp, None)),
                Message::Append { entity, data, .. } => {
                    self.emotes.entry(entity).or_default().push(data.to_vec());
                    continue;
                }
                Message::DeleteEntity { entity } => {
                    deleted.push(entity);
                    continue;
                }
            };
            assert!(self.components.get(&key).is_none_or(|held| *held < write), "{message:?} loses");
            self.components.insert(key, write);
        }
        for entity in deleted {
            self.emotes.remove(&entity);
            for ((_, component), (timestamp, _)) in self.components.extract_if(.., |&(owner, _), _| owner == entity) {
                Message::DeleteComponent { entity, component, timestamp: timestamp + 1 }.write(&mut echoes);
            }
        }
        echoes
    }

    fn meddle(&mut self, entity: Entity, times: u32) -> Vec<u8> {
        let (component, data, mut batch) = (ComponentId::TRANSFORM, &[0x7F; Transform::BYTES], Vec::new());
        let held = self.components.entry((entity, component)).or_default();
        *held = (held.0 + times, Some(data.to_vec()));
        Message::Put { entity, component, timestamp: held.0, data }.write(&mut batch);
        batch
    }

    fn check(&self, expected: &BTreeMap<Entity, Expected>) {
        let get = |entity, component| self.components.get(&(entity, component)).and_then(|(_, data)| data.as_deref());
        for &(entity, component) in self.components.keys() {
            assert!(get(entity, component).is_none() || expected.contains_key(&entity), "{entity} is a ghost");
        }
        let has = |data: Option<&[u8]>, text: &str| {
            let field = [&[text.len() as u8], text.as_bytes()].concat();
            data.is_some_and(|data| data.windows(field.len()).any(|window| window == field))
        };
        for (&entity, Expected { person, transform }) in expected {
            assert_eq!(
                get(entity, ComponentId::TRANSFORM).map(|data| Transform::from_bytes(data.try_into().unwrap())),
                *transform
            );
            let Some(Person { profile, emotes, .. }) = person else { continue };
            assert!(has(get(entity, ComponentId::PLAYER_IDENTITY_DATA), &profile.address));
            assert!(has(get(entity, ComponentId::AVATAR_BASE), &profile.avatar.name));
            let equipped = get(entity, ComponentId::AVATAR_EQUIPPED_DATA);
            assert!(profile.equipment.wearables.first().map_or(equipped == Some(&[]), |urn| has(equipped, urn)));

            let heard = self.emotes.get(&entity).map_or(&[][..], Vec::as_slice);
            // Entity 1 outlives its players, and a set cannot be emptied.
            assert!(heard.len() >= emotes.len().min(100) && (entity == Entity::PLAYER || heard.len() <= emotes.len()));
            assert!(emotes.iter().rev().zip(heard.iter().rev()).take(100).all(|(urn, data)| has(Some(data), urn)));
        }
    }
}
