//! Changes a scene at random, and holds its queries and its trigger areas against brute force.
//!
//! One world runs on each back end. The last is not queried until the end, so its tree is built anew and not updated.

mod generator;
mod queries;

use std::collections::BTreeSet;

use metes::components::{Component, TriggerArea, TriggerAreaEventType, TriggerAreaMeshType, TriggerAreaResult};
use metes::glam::DVec3;
use metes::{Entity, Message, Messages, Parcel, PlayerUpdate, Pose, Primitive, Profile, Simd};

use self::generator::Generator;
use self::queries::{Queries, TOLERANCE};
use crate::dice::Dice;
use crate::reference_spatial::{Body, Collider, colliders_of};
use crate::{FRAME, Stage, backends, manifest, primary, settings};

/// How much a trial exercised.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub ray_hits: usize,
    pub sweep_hits: usize,
    pub overlaps: usize,
    pub trigger_events: usize,
}

pub fn run(dice: &mut Dice) -> Counts {
    let (mut generator, mut counts) = (Generator::new(dice), Counts::default());
    let stage = |simd| Stage::with(settings(|it| it.simd = simd), &manifest("3,-2 3,-1 4,-2 4,-1"), generator.files());
    let mut stages: Vec<Stage> = backends().into_iter().chain([Simd::detect()]).map(stage).collect();
    let join = |stage: &mut Stage| {
        [primary("0x1"), Profile::new("0x2", "")].map(|it| stage.world.players_mut().join(it, Pose::default()).unwrap())
    };
    let players: Vec<_> = stages.iter_mut().map(join).collect();
    let mut inside = BTreeSet::new();
    for frame in 1..=64 {
        let (batch, player, spot) = (generator.batch(dice), dice.below(2), generator.point(dice).as_dvec3());
        let queries = Queries::new(dice, &generator);
        let is_last = dice.is_spent() || frame == 64;
        let mut told = Vec::new();
        for (stage, players) in stages.iter_mut().zip(&players) {
            let update = PlayerUpdate::Move { time: FRAME * frame, pose: Pose::at(stage.scene().origin() + spot) };
            stage.world.players_mut().update(players[player], update).unwrap();
            stage.play(&batch);
            told.push(trigger_events(&stage.collect()));
        }
        let asked = &stages[..stages.len() - usize::from(!is_last)];
        let answers: Vec<_> = asked.iter().map(|stage| queries.ask(stage)).collect();
        // Text compares NaNs and the signs of zeros too.
        assert!(answers.iter().all(|it| format!("{it:?}") == format!("{:?}", answers[0])), "{queries:?}: {answers:#?}");
        assert!(told.iter().all(|it| *it == told[0]), "{told:?}");

        let scene = stages[0].scene();
        for &(area, other, is_enter) in &told[0] {
            assert!(if is_enter { inside.insert((area, other)) } else { inside.remove(&(area, other)) });
        }
        inside.retain(|&(area, _)| generator.is_alive(area));
        counts.trigger_events += told[0].len();
        if !generator.is_wild {
            let colliders: Vec<Collider> = scene.entities().flat_map(colliders_of).collect();
            queries.check(&answers[0], &colliders, &mut counts);
            check_triggers(&stages[0], &colliders, &inside);
        }
        if is_last {
            break;
        }
    }
    counts
}

/// The area, the other party and whether it entered, for each event of a batch.
pub fn trigger_events(batch: &[u8]) -> Vec<(Entity, Entity, bool)> {
    let events = Messages::new(batch).filter_map(|message| match message.unwrap() {
        Message::Append { entity, component: TriggerAreaResult::ID, data, .. } => {
            let event = TriggerAreaResult::read(data).unwrap();
            let is_enter = event.event_type() == TriggerAreaEventType::TaetEnter;
            Some((entity, Entity::from_bits(event.trigger.unwrap().entity), is_enter))
        }
        _ => None,
    });
    events.collect()
}

fn check_triggers(stage: &Stage, colliders: &[Collider], inside: &BTreeSet<(Entity, Entity)>) {
    let (scene, mut possible) = (stage.scene(), BTreeSet::new());
    let avatars = stage.world.players().iter().filter_map(|player| {
        let (is_primary, feet) = (player.profile().is_primary, player.pose().position - scene.origin());
        let (layers, height) = if is_primary { (12, 1.6) } else { (4, 1.9) };
        let body = Body::capsule(feet + DVec3::Y * 0.3, feet + DVec3::Y * (height - 0.3), 0.3);
        let is_present = is_primary || stage.world.scene_at(Parcel::under(player.pose().position)).is_some();
        is_present.then_some((player.entity()?, layers, body))
    });
    let avatars: Vec<_> = avatars.collect();
    for (entity, area) in scene.query::<TriggerArea>() {
        let Some(matrix) = scene.entity(entity).map(|it| it.world_matrix().as_daffine3()) else { continue };
        let shape = if area.mesh() == TriggerAreaMeshType::TamtSphere { Primitive::Sphere } else { Primitive::Box };
        let (volume, mask) = (Body::primitive(shape, matrix), area.collision_mask.unwrap_or(4));
        let others = colliders.iter().map(|it| (it.id.entity, it.layers, &it.body));
        for (other, layers, body) in others.chain(avatars.iter().map(|(entity, layers, body)| (*entity, *layers, body)))
        {
            if other == entity || layers & mask == 0 {
                continue;
            }
            let distance = volume.distance(body);
            assert!(distance > 0.0 || inside.contains(&(entity, other)), "{other} should be in {entity}");
            possible.extend((distance <= TOLERANCE + body.error).then_some((entity, other)));
        }
    }
    assert!(inside.is_subset(&possible), "{inside:?} should be among {possible:?}");
}
