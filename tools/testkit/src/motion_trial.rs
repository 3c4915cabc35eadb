//! Plays tweens, billboards, attachments and players chosen by dice, and holds each frame against the references.

use std::collections::BTreeMap;
use std::time::Duration;

use metes::components::{AvatarAttach, AvatarShape, Billboard, Component, Tween, TweenState};
use metes::glam::{DQuat, DVec3};
use metes::{ComponentId, Entity, Land, MemoryFiles, Message, Messages, PlayerUpdate, Players, Pose, Primitive};
use metes::{Profile, Settings, Transform};

use super::batch::Batch;
use super::dice::Dice;
use super::mirror::Mirror;
use super::motion_generator as generate;
use super::reference_motion::{Local, POINTS, ReferenceEntity, ReferenceMotion};
use super::reference_rule::ReferenceLand;
use super::reference_tween::OWN_TEXTURE;
use super::store_trial::check_verdict;
use super::{Stage, backends, manifest, settings};

/// The first is the primary player's. No entity names the last, who stays far away.
const ADDRESSES: [&str; 4] = ["me", "ann", "bob", "stranger"];
const STRANGER: u8 = 3;
const AVATAR_IDS: [&str; 8] = ["", "me", "ann", "bob", "npc", "npc", "guard", "nobody"];

/// What was held against the references, to show that a trial reached it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    tweens: usize,
    billboards: usize,
    attachments: usize,
    on_cycles: usize,
    /// The matrices that were not compared, because they hang on rounding.
    uncertain: usize,
}

impl Counts {
    pub fn assert_are_ample(&self) {
        let Self { tweens, billboards, attachments, on_cycles, uncertain } = *self;
        let are_ample = tweens.min(billboards).min(attachments) > 10_000 && on_cycles > 50;
        assert!(are_ample && uncertain < (billboards + attachments) / 10, "{self:?}");
    }

    pub fn add(&mut self, other: Self) {
        self.tweens += other.tweens;
        self.billboards += other.billboards;
        self.attachments += other.attachments;
        self.on_cycles += other.on_cycles;
        self.uncertain += other.uncertain;
    }
}

pub struct Trial {
    pub counts: Counts,
    stage: Stage,
    batch: Batch,
    entities: BTreeMap<Entity, ReferenceEntity>,
    /// The generation of each entity number that is in play.
    generations: Vec<u16>,
    /// Who joined or left, in order. That decides the players' entities.
    visits: Vec<u8>,
    collects: bool,
    mirror: Mirror,
}

pub fn run(dice: &mut Dice) -> Counts {
    let simd = dice.pick(&backends());
    let mut trial = Trial::new(settings(|it| it.simd = simd), dice.pick(&[2, 4, 8, 20, 90]), dice.below(4) > 0);
    while !dice.is_spent() {
        let changes = dice.pick(&[0, 0, 0, 1, 1, 2, 5, 30]);
        trial.frame(dice, changes);
        match dice.below(8) {
            0 => trial.check_against_new_world(),
            1 => trial.check_that_a_stranger_changes_nothing(),
            _ => {}
        }
    }
    trial.check_against_new_world();
    trial.counts
}

fn stage(settings: Settings) -> Stage {
    Stage::with(settings, &manifest("0,0 0,1 1,1"), MemoryFiles::default())
}

/// A player who is there already keeps their entity.
fn join(players: &mut Players, who: u8, pose: Pose) {
    let mut profile = Profile::new(ADDRESSES[usize::from(who)], "name");
    profile.is_primary = who == 0;
    players.join(profile, pose).unwrap();
}

fn join_or_leave(players: &mut Players, who: u8, pose: Pose) {
    match players.by_address(ADDRESSES[usize::from(who)]) {
        Some(player) => players.update(player.id(), PlayerUpdate::Leave).unwrap(),
        None => join(players, who, pose),
    }
}

fn is_same_rotation(one: DQuat, other: DQuat, tolerance: f64) -> bool {
    one.abs_diff_eq(other, tolerance) || one.abs_diff_eq(-other, tolerance)
}

impl Trial {
    /// A scene that `collects` does so after each step, and so has its attachments' Transforms written back.
    pub fn new(settings: Settings, numbers: usize, collects: bool) -> Self {
        let (counts, batch, entities, visits, mirror) = Default::default();
        Self {
            counts,
            stage: stage(settings),
            batch,
            entities,
            generations: vec![0; numbers],
            visits,
            collects,
            mirror,
        }
    }

    pub fn frame(&mut self, dice: &mut Dice, changes: usize) {
        let (who, players) = (dice.below(3) as u8, self.stage.world.players_mut());
        let player = players.by_address(ADDRESSES[usize::from(who)]).map(|player| player.id());
        match (dice.below(12), player) {
            (0..=2, _) => players.set_camera(generate::pose(dice)).unwrap(),
            (3..=5, Some(id)) => {
                let time = Duration::from_millis(self.batch.clock.into());
                players.update(id, PlayerUpdate::Move { time, pose: generate::pose(dice) }).unwrap();
            }
            (3..=6, _) => {
                join_or_leave(players, who, generate::pose(dice));
                self.visits.push(who);
            }
            _ => {}
        }
        (0..changes).for_each(|_| self.change(dice));
        self.step(dice.pick(&[0, 10, 20, 20, 50, 50, 100, 1300]));
    }

    pub fn delete_all(&mut self) {
        (0..self.generations.len()).for_each(|slot| self.delete(slot));
        self.step(0);
    }

    /// A world with the same Transforms, players and camera has the same bits, although it has no past.
    pub fn check_against_new_world(&self) {
        let (mut new, players) = (stage(settings(|_| ())), self.stage.world.players());
        self.visits.iter().for_each(|&who| join_or_leave(new.world.players_mut(), who, Pose::default()));
        for (who, address) in (0..).zip(ADDRESSES) {
            players.by_address(address).inspect(|player| join(new.world.players_mut(), who, player.pose()));
        }
        players.camera().inspect(|&camera| new.world.players_mut().set_camera(camera).unwrap());
        let (state, mut without_tweens) = (self.stage.state(), Vec::new());
        let others =
            Messages::new(&state).flatten().filter(|it| !matches!(it, Message::Put { component: Tween::ID, .. }));
        others.for_each(|message| message.write(&mut without_tweens));
        new.play(&without_tweens);
        assert_eq!(new.world.state_hash(), self.stage.world.state_hash());
    }

    fn check_that_a_stranger_changes_nothing(&mut self) {
        let before = self.stage.world.state_hash();
        join_or_leave(self.stage.world.players_mut(), STRANGER, Pose::at([900.0, 0.0, 900.0]));
        self.visits.push(STRANGER);
        self.step(0);
        assert_eq!(self.stage.world.state_hash(), before);
    }

    /// The numbers are spread over several pages.
    fn entity(&self, slot: usize) -> Entity {
        Entity::new(Entity::FIRST_NUMBER + 3 * slot as u16, self.generations[slot])
    }

    /// A parent, or something to face.
    fn other(&self, dice: &mut Dice) -> Entity {
        let remote = self.stage.world.players().by_address("ann").and_then(|player| player.entity());
        match dice.below(8) {
            0 => dice.pick(&[Entity::ROOT, Entity::CAMERA, Entity::PLAYER, remote.unwrap_or(Entity::ROOT)]),
            _ => self.entity(dice.below(self.generations.len())),
        }
    }

    fn delete(&mut self, slot: usize) {
        let entity = self.entity(slot);
        self.batch.delete(entity.to_bits());
        self.entities.remove(&entity);
        self.generations[slot] += 1;
    }

    fn change(&mut self, dice: &mut Dice) {
        let (slot, kind) = (dice.below(self.generations.len()), dice.below(32));
        if kind == 0 {
            return self.delete(slot);
        }
        let (entity, other, is_put) = (self.entity(slot), self.other(dice), dice.below(5) > 0);
        let known = self.entities.entry(entity).or_default();
        let (component, data) = match kind {
            1..=11 => {
                let parent = dice.pick(&[Entity::ROOT, other, known.local.unwrap_or_default().parent]);
                let (position, scale) = (generate::position(dice).into(), generate::scale(dice).into());
                let transform = Transform { position, rotation: generate::rotation(dice), scale, parent };
                known.local = is_put.then(|| transform.into());
                (Transform::ID, transform.to_data())
            }
            12..=13 => {
                known.has_mesh = is_put;
                (ComponentId::MESH_RENDERER, Primitive::Box.to_mesh_renderer())
            }
            14..=20 => {
                let toggled = known.tween.tween.map(|it| Tween { playing: Some(it.playing == Some(false)), ..it });
                let tween = toggled.filter(|_| kind > 17).unwrap_or_else(|| generate::tween(dice));
                known.tween.set_tween(is_put.then_some(tween));
                (Tween::ID, tween.to_data())
            }
            21..=22 => {
                let (sequence, is_put) = (generate::sequence(dice), is_put && dice.below(3) > 0);
                known.tween.set_sequence(is_put.then(|| sequence.clone()));
                return self.write(entity, ComponentId::TWEEN_SEQUENCE, is_put.then(|| sequence.to_data()));
            }
            23..=27 => {
                let (target, mode) = (dice.pick(&[None, Some(other), Some(other)]), dice.below(9) as i32);
                let billboard_mode = Some(mode).filter(|&mode| mode < 8);
                known.billboard = is_put.then(|| (target.unwrap_or(Entity::CAMERA), billboard_mode.unwrap_or(7)));
                (Billboard::ID, Billboard { billboard_mode, target_entity: target.map(Entity::to_bits) }.to_data())
            }
            28..=30 => {
                let (id, point) = (dice.pick(&AVATAR_IDS), dice.pick(&POINTS));
                known.attach = is_put.then_some((id, point));
                (
                    AvatarAttach::ID,
                    AvatarAttach { avatar_id: Some(id.into()), anchor_point_id: point.0.into() }.to_data(),
                )
            }
            _ => {
                let id = dice.pick(&["npc", "guard", "bob"]);
                known.avatar_id = is_put.then_some(id);
                (AvatarShape::ID, AvatarShape { id: id.into(), ..AvatarShape::default() }.to_data())
            }
        };
        self.write(entity, component, is_put.then_some(data));
    }

    fn write(&mut self, entity: Entity, component: ComponentId, data: Option<Vec<u8>>) {
        match data {
            Some(data) => self.batch.put(entity.to_bits(), component, &data),
            None => self.batch.unset(entity.to_bits(), component),
        };
    }

    fn step(&mut self, milliseconds: u32) {
        // An idle scene is left asleep, so that the world must wake it when it has to.
        let batch = self.batch.take();
        if !batch.is_empty() {
            self.stage.edit().apply(&batch).unwrap();
        }
        // The scene's next messages come after all that the host stamps in this frame.
        self.batch.clock += 8;
        self.stage.world.step(Duration::from_millis(milliseconds.into()));
        self.mirror.follow(&self.stage.world);
        self.check_tweens(milliseconds);
        self.check_matrices();
        if self.collects {
            self.check_replies();
        }
    }

    /// Each Transform then takes the engine's bits, so that rounding does not add up.
    fn check_tweens(&mut self, milliseconds: u32) {
        for (&entity, known) in &mut self.entities {
            known.tween.play(milliseconds.into(), &mut known.local);
            let found = self.stage.scene().get::<Transform>(entity).map(Local::from);
            assert_eq!(found.map(|it| it.parent), known.local.map(|it| it.parent), "{entity}");
            let expected = std::mem::replace(&mut known.local, found);
            if known.tween.is_uncertain {
                continue;
            }
            self.counts.tweens += usize::from(known.tween.tween.is_some());
            if let Some((found, expected)) = found.zip(expected) {
                let is_close = found.position.abs_diff_eq(expected.position, 1e-3)
                    && found.scale.abs_diff_eq(expected.scale, 1e-4)
                    && is_same_rotation(found.rotation, expected.rotation, 1e-4);
                assert!(is_close, "{entity}: {found:?} should be {expected:?}");
            }
            let Some(found) = self.stage.scene().entity(entity) else { continue };
            let found = found.tweened_texture(OWN_TEXTURE[0].as_vec2(), OWN_TEXTURE[1].as_vec2());
            for ((found, expected), own) in found.into_iter().zip(known.tween.texture).zip(OWN_TEXTURE) {
                assert!(
                    found.as_dvec2().abs_diff_eq(expected.unwrap_or(own), 1e-2),
                    "{entity}: {found} should be {expected:?}"
                );
            }
        }
    }

    fn check_matrices(&mut self) {
        let (scene, land) = (self.stage.scene(), self.stage.scene().land().unwrap());
        let rule = ReferenceLand::new(land.parcels(), land.base(), Land::TOLERANCE, land.ceiling());
        let mut reference = ReferenceMotion::new(&self.entities, self.stage.world.players(), scene);
        assert_eq!(scene.entities().count(), self.entities.keys().filter(|&&it| reference.exists(it)).count());
        for entity in scene.entities() {
            let id = entity.id();
            check_verdict(entity, &rule);
            assert_eq!(entity.lacks_avatar(), reference.lacks_avatar(id), "{id}");
            let Some(expected) = reference.placement(id) else {
                self.counts.uncertain += 1;
                continue;
            };
            let (found, expected) = (entity.world_matrix().to_cols_array(), expected.matrix.to_cols_array());
            let size = expected[..9].iter().fold(1.0, |size, it| it.abs().max(size));
            let is_close = |(&found, expected): (&f32, &f64)| {
                (f64::from(found) - expected).abs() < 2e-3 * size + 1e-4 * expected.abs()
            };
            assert!(found.iter().zip(&expected).all(is_close), "{id}: {found:?} should be {expected:?}");

            let (avatar, faced) = (reference.avatar(id), reference.faced(id));
            self.counts.billboards += usize::from(faced.is_some());
            self.counts.attachments += usize::from(avatar.is_some());
            self.counts.on_cycles += avatar.into_iter().chain(faced).filter(|&it| reference.depends_on(it, id)).count();
        }
    }

    fn check_replies(&mut self) {
        let replies = self.stage.collect();
        let (scene, players) = (self.stage.scene(), self.stage.world.players());
        let mut heard = BTreeMap::new();
        for message in Messages::new(&replies) {
            if let Message::Put { entity, component: Transform::ID, data, .. } = message.unwrap() {
                heard.insert(entity, Local::from(Transform::read(data).unwrap()));
            }
        }
        let mut reference = ReferenceMotion::new(&self.entities, players, scene);
        for (&entity, known) in &self.entities {
            assert_eq!(scene.get::<TweenState>(entity).map(|it| it.state()), known.tween.status(), "{entity}");
            let player = players.by_entity(Entity::PLAYER).map(|player| player.pose());
            let local = heard.get(&entity).copied().or(known.local);
            if let (Some(local), Some(player), Some((position, rotation))) =
                (local, player, reference.anchor_point(entity))
            {
                let offset: DVec3 = position - player.position;
                let is_close = local.position.abs_diff_eq(offset, 1e-3 + 1e-4 * position.length())
                    && is_same_rotation(local.rotation, player.rotation.as_dquat().conjugate() * rotation, 2e-3);
                assert!(is_close, "{entity}: {local:?} should be at {offset}");
            }
        }
        for (entity, local) in heard.into_iter().filter(|(entity, _)| !entity.is_host()) {
            self.entities.get_mut(&entity).expect("a deleted entity is told nothing").local = Some(local);
        }
    }
}
