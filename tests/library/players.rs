use std::time::Duration;

use metes::glam::{DVec3, Quat};
use metes::{
    ComponentId, Emote, Entity, Equipment, MemoryFiles, Message, Messages, PlayerError, PlayerId, PlayerUpdate,
};
use metes::{Players, Pose, Profile, World};

use crate::support::batch::Batch;
use crate::support::crowd::Crowd;
use crate::support::players_trial::{self, PlainListener};
use crate::support::workload::Workload;
use crate::support::{Stage, id, primary, settings};
use crate::{assert_mentions, for_all_dice};

pub fn join(players: &mut Players, address: &str) -> PlayerId {
    players.join(Profile::new(address, "name"), Pose::at([8.0, 0.0, 8.0])).unwrap()
}

pub fn step_to(seconds: u64, x: f64) -> PlayerUpdate {
    PlayerUpdate::Move { time: Duration::from_secs(seconds), pose: Pose::at([x, 0.0, 8.0]) }
}

fn wave() -> PlayerUpdate {
    PlayerUpdate::Emote(Emote { urn: "wave".to_owned(), looping: true })
}

#[test]
fn after_any_events_loads_and_skipped_collections_each_view_is_right() {
    for_all_dice(600, 3000, players_trial::run::<PlainListener>);
}

#[test]
fn the_line_is_served_in_order_and_has_a_limit() {
    let mut players = Players::default();
    let ids: Vec<_> = (0..224 + 1024).map(|index| join(&mut players, &index.to_string())).collect();
    assert_eq!(players.join(Profile::new("late", ""), Pose::default()), Err(PlayerError::LineFull(1024)));
    assert!(players.join(primary("own"), Pose::default()).is_ok(), "the primary player needs no slot");

    let reconnected = join(&mut players, "225");
    for leaver in [224, 7, 3] {
        players.update(ids[leaver], PlayerUpdate::Leave).unwrap();
    }
    let entities = [reconnected, ids[226], ids[227]].map(|id| players.get(id).unwrap().entity());
    assert_eq!(entities, [Some(Entity::new(39, 1)), Some(Entity::new(35, 1)), None]);
}

#[test]
fn a_reconnect_keeps_the_entity_and_the_old_connection_can_do_no_harm() {
    let mut stage = Stage::new("0,0");
    let old = join(stage.world.players_mut(), "0xAbC");
    stage.world.players_mut().update(old, step_to(900, 1.0)).unwrap();
    stage.collect();

    let players = stage.world.players_mut();
    let new = join(players, " 0XABc ");
    assert_eq!(players.update(old, PlayerUpdate::Leave), Err(PlayerError::Unknown(old)));
    players.update(new, step_to(1, 2.0)).unwrap();
    let [player] = players.iter().collect::<Vec<_>>()[..] else { panic!("a twin") };
    assert_eq!(
        (player.entity(), player.profile().address.as_str(), player.pose().position.x),
        (Some(id(32)), "0xabc", 2.0)
    );
    assert!(Messages::new(&stage.collect()).all(|message| matches!(message, Ok(Message::Put { .. }))));
}

#[test]
fn samples_in_any_order_interpolate_alike() {
    for_all_dice(200, 100, |dice| {
        let mut players = Players::default();
        let walker = join(&mut players, "a");
        let mut times: Vec<u64> =
            std::iter::from_fn(|| (!dice.is_spent()).then(|| dice.below(60) as u64 * 2)).collect();
        times.iter().for_each(|&time| players.update(walker, step_to(time, (time * time) as f64)).unwrap());
        times.sort_unstable();
        times.dedup();

        let x_at = |seconds: f64| players.get(walker).unwrap().pose_at(Duration::from_secs_f64(seconds)).position.x;
        let kept: Vec<f64> = times.iter().rev().take(32).rev().map(|&time| time as f64).collect();
        let ends = [kept.first(), kept.last()].map(|time| time.map_or(8.0, |time| time * time));
        assert_eq!([x_at(0.0), x_at(1e6)], ends);
        assert_eq!(players.get(walker).unwrap().pose().position.x, ends[1]);
        for &[from, to] in kept.array_windows() {
            assert_eq!([x_at(from), x_at(0.75 * from + 0.25 * to)], [from * from, 0.75 * from * from + 0.25 * to * to]);
        }
    });
}

#[test]
fn rotations_interpolate_the_short_way_even_when_not_normalised() {
    let mut players = Players::default();
    let dancer = join(&mut players, "a");
    for (seconds, degrees) in [(0, 170f32), (2, -170.0)] {
        let pose = Pose { position: DVec3::ZERO, rotation: Quat::from_rotation_y(degrees.to_radians()) * 3.0 };
        players.update(dancer, PlayerUpdate::Move { time: Duration::from_secs(seconds), pose }).unwrap();
    }
    let halfway = players.get(dancer).unwrap().pose_at(Duration::from_secs(1)).rotation;
    assert!(halfway.dot(Quat::from_rotation_y(180f32.to_radians())).abs() > 0.9999 && halfway.is_normalized());
}

#[test]
fn a_new_generation_has_nothing_of_its_forerunners() {
    let (mut stage, custom) = (Stage::new("0,0"), ComponentId(9000));
    let ids: Vec<_> = (0..224).map(|index| join(stage.world.players_mut(), &index.to_string())).collect();
    stage.collect();
    stage.play(&Batch::default().put(32, custom, b"score").take());
    assert_eq!(stage.scene().component(id(32), custom), Some(&b"score"[..]));

    let players = stage.world.players_mut();
    for update in [step_to(50, 99.0), wave(), PlayerUpdate::Leave] {
        players.update(ids[0], update).unwrap();
    }
    join(players, "next");
    let next = players.by_entity(Entity::new(32, 1)).unwrap();
    assert_eq!((next.pose_at(Duration::from_secs(50)).position.x, next.emotes().count()), (8.0, 0));
    assert!(players.by_entity(id(32)).is_none() && players.get(ids[0]).is_err());
    stage.collect();
    assert_eq!([id(32), Entity::new(32, 1)].map(|entity| stage.scene().component(entity, custom)), [None, None]);
}

#[test]
fn bad_input_is_refused_with_its_cause_and_changes_nothing() {
    let mut stage = Stage::new("0,0");
    let known = join(stage.world.players_mut(), "a");
    stage.collect();
    let (players, long) = (stage.world.players_mut(), "x".repeat(513));
    let spun = Pose { rotation: Quat::NAN, ..Pose::default() };
    for (update, cause) in [
        (step_to(1, f64::NAN), "not finite"),
        (step_to(1, 1e300), "million kilometres"),
        (PlayerUpdate::Move { time: Duration::ZERO, pose: spun }, "not finite"),
        (PlayerUpdate::Restyle(Profile::new("", &long).avatar), "name is over the limit of 512 bytes"),
        (PlayerUpdate::Equip(Equipment { wearables: vec![String::new(); 101], emotes: Vec::new() }), "100 items"),
        (PlayerUpdate::Emote(Emote { urn: long.clone(), looping: false }), "URN"),
    ] {
        assert_mentions(players.update(known, update.clone()).unwrap_err(), &[cause]);
        assert_mentions(players.feed().update(known, update).unwrap_err(), &[cause]);
    }
    for (profile, pose, cause) in [
        (Profile::new(" ", ""), Pose::default(), "empty"),
        (Profile::new("a", &long), Pose::default(), "name"),
        (Profile::new("a", ""), spun, "pose"),
    ] {
        assert_mentions(players.join(profile.clone(), pose).unwrap_err(), &[cause]);
        assert_mentions(players.feed().join(profile, pose).unwrap_err(), &[cause]);
    }
    assert_eq!(players.set_camera(spun), Err(PlayerError::BadPose));
    stage.step();
    assert!(stage.world.players().get(known).is_ok() && stage.collect().is_empty());
}

#[test]
fn a_scene_that_runs_its_clock_out_spoils_no_other() {
    let mut stage = Stage::new("0,0");
    let other = stage.world.add_global_scene(MemoryFiles::default());
    join(stage.world.players_mut(), "a");
    stage.collect();
    let mut batch = Batch::default();
    batch.clock = u32::MAX - 1;
    stage.play(&batch.put(32, ComponentId::AVATAR_BASE, b"").take());
    assert!(!stage.collect().is_empty());

    stage.id = other;
    assert!(Messages::new(&stage.collect()).all(|message| matches!(message, Ok(Message::Put { timestamp: 1, .. }))));
}

#[test]
fn each_further_scene_costs_only_the_primary_player_and_the_camera() {
    for scenes in [10, 1000] {
        let mut world = World::new(settings(|_| ()));
        Workload::build(&mut world, 0, scenes).unwrap();
        let (crowd, ids) =
            (Crowd::join(&mut world, 225).unwrap(), world.scenes().map(|(id, _)| id).collect::<Vec<_>>());
        let [_, batches] = [0, 1].map(|frame| {
            let mut batches = Vec::new();
            crowd.walk(&mut world, frame).unwrap();
            ids.iter().for_each(|&id| world.collect(id, &mut batches).unwrap());
            batches
        });
        let puts = Messages::new(&batches).flatten().filter_map(|message| match message {
            Message::Put { entity, .. } => Some(entity.number()),
            _ => None,
        });
        let (own, remote): (Vec<_>, Vec<_>) = puts.partition(|&number| number < 32);
        assert!(own.len() == 2 * scenes && (100..=224).contains(&remote.len()), "{} and {}", own.len(), remote.len());
    }
}

#[test]
fn a_client_learns_what_is_new_since_it_last_looked() {
    let mut players = Players::default();
    let ids: Vec<_> = (0..225).map(|index| join(&mut players, &index.to_string())).collect();
    let mut seen = 0;
    let mut news = |players: &Players| {
        let since = std::mem::replace(&mut seen, players.revision());
        let changed = players.iter().filter(|player| player.changed_since(since)).map(|player| player.id());
        (Vec::from_iter(changed), players.iter().flat_map(|player| player.emotes_since(since)).count())
    };
    assert_eq!(news(&players), (ids.clone(), 0));

    assert_eq!((players.get(ids[0]).unwrap().sampled_at(), players.camera()), (None, None));
    [step_to(7, 1.0), step_to(5, 2.0)].into_iter().for_each(|update| players.update(ids[0], update).unwrap());
    players.set_camera(Pose::at(DVec3::ONE)).unwrap();
    assert_eq!(players.get(ids[0]).unwrap().sampled_at(), Some(Duration::from_secs(7)));
    assert_eq!((players.camera(), news(&players)), (Some(Pose::at(DVec3::ONE)), (vec![], 0)));

    // A full ring of one emote looks the same after another.
    for (played, told) in [(150, 100), (2, 2), (0, 0)] {
        (0..played).for_each(|_| players.update(ids[0], wave()).unwrap());
        assert_eq!(news(&players), (vec![], told));
    }
    players.update(ids[1], PlayerUpdate::Equip(Equipment::default())).unwrap();
    players.update(ids[2], PlayerUpdate::Leave).unwrap();
    let reconnected = join(&mut players, "0");
    assert_eq!(news(&players), (vec![reconnected, ids[1], ids[224]], 0));
}
