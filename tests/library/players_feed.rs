use std::thread;

use metes::{PlayerError, PlayerUpdate, Pose, Profile};

use crate::players::step_to;
use crate::support::{Stage, primary};

#[test]
fn what_is_fed_takes_effect_at_the_next_step() {
    let mut stage = Stage::new("0,0");
    let feed = stage.world.players_mut().feed();
    let id = feed.join(Profile::new("a", ""), Pose::default()).unwrap();
    feed.update(id, step_to(1, 5.0)).unwrap();
    assert!(stage.world.players().get(id).is_err());
    stage.step();
    assert_eq!(stage.world.players().get(id).unwrap().pose().position.x, 5.0);
}

#[test]
fn under_overload_old_movement_is_dropped_and_the_sender_never_waits() {
    let mut stage = Stage::new("0,0");
    let feed = stage.world.players_mut().feed();
    let [early, busy] = ["a", "b"].map(|address| feed.join(Profile::new(address, ""), Pose::default()).unwrap());
    feed.update(early, step_to(1, 5.0)).unwrap();
    (0..100_000).for_each(|time| feed.update(busy, step_to(time, time as f64)).unwrap());
    stage.step();
    assert_eq!([early, busy].map(|id| stage.world.players().get(id).unwrap().pose().position.x), [0.0, 99_999.0]);
}

#[test]
fn no_join_or_leave_is_lost_among_busy_threads() {
    let mut stage = Stage::new("0,0");
    let feed = stage.world.players_mut().feed();
    let network = |thread: usize| {
        let feed = feed.clone();
        thread::spawn(move || {
            for index in 0..3000 {
                let id = feed.join(Profile::new(&format!("{thread}-{index}"), ""), Pose::default()).unwrap();
                (0..20).for_each(|time| feed.update(id, step_to(time, 1.0)).unwrap());
                if index % 100 != 0 {
                    feed.update(id, PlayerUpdate::Leave).unwrap();
                }
            }
        })
    };
    let threads: Vec<_> = (0..4).map(network).collect();
    while !threads.iter().all(thread::JoinHandle::is_finished) {
        stage.step();
        assert_eq!(stage.world.players().refusals(), []);
    }
    threads.into_iter().for_each(|thread| thread.join().unwrap());
    stage.step();
    let players = || stage.world.players().iter();
    assert!(players().count() == 120 && players().all(|player| player.profile().address.ends_with('0')));
}

#[test]
fn what_only_the_step_can_refuse_is_listed_but_movement_in_flight_is_not() {
    let mut stage = Stage::new("0,0");
    let feed = stage.world.players_mut().feed();
    let [_, rival] = ["a", "b"].map(|address| feed.join(primary(address), Pose::default()).unwrap());
    feed.update(rival, step_to(1, 1.0)).unwrap();
    feed.update(rival, PlayerUpdate::Leave).unwrap();
    stage.step();
    let expected = [(rival, PlayerError::PrimaryTaken("a".to_owned())), (rival, PlayerError::Unknown(rival))];
    assert_eq!(stage.world.players().refusals(), expected);
    stage.step();
    assert_eq!(stage.world.players().refusals(), []);
}

#[test]
fn a_sender_learns_that_the_world_is_gone_even_while_it_waits() {
    let mut stage = Stage::new("0,0");
    let feed = stage.world.players_mut().feed();
    let id = feed.join(Profile::new("a", ""), Pose::default()).unwrap();
    thread::scope(|scope| {
        let sender =
            scope.spawn(|| std::iter::repeat_with(|| feed.update(id, PlayerUpdate::Leave)).find_map(Result::err));
        drop(stage);
        assert_eq!(sender.join().unwrap(), Some(PlayerError::WorldGone));
    });
    assert_eq!(feed.update(id, step_to(1, 1.0)), Err(PlayerError::WorldGone));
}
