//! Plays messages chosen by dice into a live world, and holds it against the references and a world built afresh.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use metes::glam::{DVec3, Quat, Vec3};
use metes::{Change, ComponentId, Entity, EntityRef, Land, MemoryFiles, Message, Messages, Policy, Pose, Primitive};
use metes::{Settings, Transform, Verdict};

use super::batch::{gltf_container, visibility};
use super::dice::Dice;
use super::glb::l_shaped;
use super::mirror::Mirror;
use super::reference_crdt::ReferenceCrdt;
use super::reference_rule::ReferenceLand;
use super::reference_scene::ReferenceScene;
use super::{FRAME, Stage, backends, manifest, primary, settings};

pub struct Trial {
    stage: Stage,
    /// How many entity numbers are in play.
    numbers: usize,
    history: Vec<u8>,
    clock: u32,
    player: Vec3,
    outside_by_events: BTreeSet<u32>,
    mirror: Mirror,
}

/// A few entities, much tangled, checked after every frame.
pub fn run(dice: &mut Dice) {
    let throttled = Policy::Throttled { interval: 2 * FRAME, budget: NonZeroUsize::new(3).unwrap() };
    let (policy, simd) = (dice.pick(&[Policy::EveryFrame, Policy::EveryFrame, throttled]), dice.pick(&backends()));
    let mut trial = Trial::new(settings(|it| (it.policy, it.simd) = (policy, simd)), dice.pick(&[3, 6, 12, 40]));
    while !dice.is_spent() {
        let messages = dice.pick(&[1, 2, 5, 40]);
        trial.frame(dice, messages);
        if policy == Policy::EveryFrame {
            trial.check();
        }
    }
    trial.come_to_rest();
    trial.check();
}

fn stage(settings: Settings) -> Stage {
    let mut files = MemoryFiles::default();
    files.insert("l.glb", l_shaped().to_bytes()).unwrap();
    Stage::with(settings, &manifest("0,0 0,1 1,1"), files)
}

fn place_player(stage: &mut Stage, position: Vec3) {
    stage.world.players_mut().join(primary("0x1"), Pose::at(position)).unwrap();
}

impl Trial {
    pub fn new(settings: Settings, numbers: usize) -> Self {
        let (history, clock, player, outside_by_events, mirror) = Default::default();
        let mut trial = Self { stage: stage(settings), numbers, history, clock, player, outside_by_events, mirror };
        trial.move_player(Vec3::ZERO);
        trial
    }

    pub fn frame(&mut self, dice: &mut Dice, messages: usize) {
        let mut batch = Vec::new();
        (0..messages).for_each(|_| self.write_message(dice, &mut batch));
        if dice.below(4) == 0 {
            self.move_player(Vec3::new(dice.between(0.0, 32.0), 0.0, dice.between(0.0, 32.0)));
        }
        self.play(&batch);
    }

    pub fn play(&mut self, batch: &[u8]) {
        self.history.extend(batch);
        for (entity, change) in self.stage.play(batch) {
            let is_change = match change {
                Change::Left => self.outside_by_events.insert(entity),
                Change::Returned | Change::Removed => self.outside_by_events.remove(&entity),
            };
            assert!(is_change, "{change:?} for {entity} is no change");
        }
        self.mirror.follow(&self.stage.world);
    }

    fn come_to_rest(&mut self) {
        (0..self.numbers).for_each(|_| self.play(&[]));
    }

    fn move_player(&mut self, position: Vec3) {
        self.player = position;
        place_player(&mut self.stage, position);
    }

    fn entity(&self, dice: &mut Dice) -> Entity {
        let number = Entity::FIRST_NUMBER + dice.below(self.numbers) as u16;
        // Generations move on with time, as a scene's do, and a few messages are early or late.
        let era = (self.clock / (16 * self.numbers as u32)) as u16;
        match dice.below(48) {
            0 => Entity::new(dice.pick(&[0, 1, 1, 1, 32]), dice.pick(&[0, 0, 1])),
            1 => Entity::new(number, era + 1),
            2 => Entity::new(number, era.saturating_sub(1)),
            _ => Entity::new(number, era),
        }
    }

    pub fn write_message(&mut self, dice: &mut Dice, batch: &mut Vec<u8>) {
        self.clock += 1;
        // Coarse, so that writes tie and lose.
        let timestamp = (self.clock / 8).saturating_sub(dice.pick(&[0, 0, 0, 1, 9]));
        let entity = self.entity(dice);
        let shape = dice.pick(&[
            Primitive::Box,
            Primitive::Box,
            Primitive::Plane,
            Primitive::Cylinder { top: 0.0, bottom: 3.0 },
        ]);
        let (component, data) = match dice.below(32) {
            0 => return Message::DeleteEntity { entity }.write(batch),
            1 => {
                return Message::Append { entity, component: ComponentId(1063), timestamp, data: &[dice.byte()] }
                    .write(batch);
            }
            2 => (ComponentId(77), vec![dice.byte(); dice.below(30)]),
            3 => (ComponentId::UI_TRANSFORM, Vec::new()),
            4..=6 => (ComponentId::VISIBILITY, visibility(dice.below(2) == 0, dice.below(2) == 0).to_vec()),
            7..=8 => (ComponentId::GLTF_CONTAINER, gltf_container(dice.pick(&["l.glb", "L.glb", "absent.glb", ""]))),
            9..=10 => (ComponentId::MESH_COLLIDER, shape.to_mesh_collider()),
            11..=15 => (ComponentId::MESH_RENDERER, shape.to_mesh_renderer()),
            _ => (ComponentId::TRANSFORM, self.transform(dice).to_bytes().to_vec()),
        };
        match dice.below(if component == ComponentId::UI_TRANSFORM { 2 } else { 8 }) {
            0 => Message::DeleteComponent { entity, component, timestamp }.write(batch),
            _ => Message::Put { entity, component, timestamp, data: &data }.write(batch),
        }
    }

    fn transform(&self, dice: &mut Dice) -> Transform {
        let parent = if dice.below(3) == 0 { Entity::ROOT } else { self.entity(dice) };
        if dice.below(8) == 0 {
            return Transform { parent, ..Transform::IDENTITY };
        }
        let (low, high) = if parent == Entity::ROOT { (0.0, 32.0) } else { (-3.0, 3.0) };
        let mut transform = Transform {
            position: [(); 3].map(|()| dice.between(low, high)).into(),
            rotation: Quat::from_array([(); 4].map(|()| dice.between(-2.0, 2.0))),
            scale: [(); 3].map(|()| dice.between(-1.3, 1.3)).into(),
            parent,
        };
        match dice.below(64) {
            0 => transform.position[dice.below(3)] = dice.wild_float(),
            1 => transform.scale[dice.below(3)] = dice.wild_float(),
            2..=3 => transform.rotation = Quat::from_array([(); 4].map(|()| dice.wild_float())),
            4 => transform.rotation *= dice.wild_float(),
            _ => {}
        }
        transform
    }

    pub fn check(&self) {
        let (scene, state) = (self.stage.scene(), self.stage.state());
        let reference = ReferenceScene { crdt: ReferenceCrdt::new(&self.history), player: Transform::at(self.player) };
        assert_eq!(ReferenceCrdt::new(&state), reference.crdt);

        let land = scene.land().unwrap();
        let rule = ReferenceLand::new(land.parcels(), land.base(), Land::TOLERANCE, land.ceiling());
        scene.entities().for_each(|entity| check_entity(entity, &reference, &rule));
        for &(entity, _) in reference.crdt.components.keys().filter(|(entity, _)| !entity.is_host()) {
            let has = |component| reference.crdt.get(entity, component).is_some();
            if [ComponentId::TRANSFORM, ComponentId::MESH_RENDERER, ComponentId::MESH_COLLIDER].into_iter().any(has) {
                assert_eq!(scene.entity(entity).is_none(), has(ComponentId::UI_TRANSFORM), "{entity}");
            }
        }
        let outside = scene.entities().filter(|entity| entity.verdict() == Verdict::Outside);
        assert_eq!(outside.map(|entity| entity.id().to_bits()).collect::<BTreeSet<_>>(), self.outside_by_events);

        let afresh = self.rebuilt_in_another_order();
        assert_eq!(afresh.state(), state);
        assert_eq!(afresh.world.state_hash(), self.stage.world.state_hash());
    }

    fn rebuilt_in_another_order(&self) -> Stage {
        let mut messages: Vec<_> = Messages::new(&self.history).flatten().collect();
        fastrand::Rng::with_seed(self.clock.into()).shuffle(&mut messages);
        let mut shuffled = Vec::new();
        messages.iter().for_each(|message| message.write(&mut shuffled));
        let mut afresh = stage(settings(|_| ()));
        place_player(&mut afresh, self.player);
        afresh.play(&shuffled);
        afresh
    }
}

fn check_entity(entity: EntityRef, reference: &ReferenceScene, rule: &ReferenceLand) {
    let id = entity.id();
    assert_eq!(entity.is_hidden(), reference.is_hidden(id), "{id}");

    let (expected, magnitude) = reference.world_matrix(id);
    // Beyond this, `f32` may overflow where `f64` does not.
    if magnitude < 1e30 {
        let found = entity.world_matrix().to_cols_array().map(f64::from);
        let close = found
            .iter()
            .zip(expected.to_cols_array())
            .all(|(found, expected)| (found - expected).abs() <= 1e-5 * magnitude);
        assert!(close, "{id}: {found:?} should be {expected:?}");
        if entity.parts().count() == 1
            && reference.crdt.get(id, ComponentId::MESH_RENDERER) == Some(&Primitive::Box.to_mesh_renderer())
        {
            let corners = (0..8).map(|n| {
                expected.transform_point3(DVec3::new(f64::from(n & 1), f64::from(n >> 1 & 1), f64::from(n >> 2)) - 0.5)
            });
            let (min, max) = corners
                .fold((DVec3::INFINITY, DVec3::NEG_INFINITY), |(min, max), corner| (min.min(corner), max.max(corner)));
            let bounds = entity.bounds();
            assert!(
                bounds.min.as_dvec3().abs_diff_eq(min, 2e-5 * magnitude)
                    && bounds.max.as_dvec3().abs_diff_eq(max, 2e-5 * magnitude)
            );
        }
    }
    check_verdict(entity, rule);
}

/// Holds an entity's verdict against the rule for its own boxes.
pub fn check_verdict(entity: EntityRef, rule: &ReferenceLand) {
    let id = entity.id();
    let mut boxes: Vec<_> = entity.parts().map(|part| part.bounds).collect();
    if boxes.is_empty() {
        boxes.push(metes::Aabb::new(entity.world_matrix().translation, entity.world_matrix().translation));
    }
    let fault = boxes.iter().filter_map(|aabb| rule.reason_outside(aabb)).min();
    assert_eq!(entity.fault(), fault, "{id}: {boxes:?}");
    assert_eq!(entity.verdict(), if fault.is_some() { Verdict::Outside } else { Verdict::Inside }, "{id}: {boxes:?}");
}
