//! The real SDK under `Host`, in development and production builds alike.

use std::fs;

use metes::glam::Vec3;
use metes::host::{Host, HostSettings};
use metes::{MemoryFiles, Notice, Pose, Profile, SceneId};

use crate::here;
use crate::support::primary;

const BUILDS: [&str; 2] = ["development", "production"];

fn code(build: &str, case: &str) -> String {
    format!("globalThis.CASE = '{case}';") + &fs::read_to_string(here().join(format!("bin/cases-{build}.js"))).unwrap()
}

fn files(build: &str, case: &str) -> MemoryFiles {
    let mut files = MemoryFiles::default();
    files.insert("scene.json", fs::read(here().join("cases/scene.json")).unwrap()).unwrap();
    files.insert("bin/index.js", code(build, case).into_bytes()).unwrap();
    files
}

/// With the default limits, which are a live host's.
fn load(build: &str, case: &str) -> (Host, SceneId) {
    let mut host = Host::new(HostSettings::default()).unwrap();
    host.world_mut().players_mut().join(primary("0xa"), Pose::at([8.0, 0.0, 8.0])).unwrap();
    let loaded = host.load(files(build, case)).unwrap();
    assert!(loaded.script_error.is_none(), "{loaded:?}");
    (host, loaded.id)
}

fn play(host: &mut Host, frames: u32) -> Vec<Notice> {
    let mut notices = Vec::new();
    for _ in 0..frames {
        host.tick_lockstep(1.0 / 30.0);
        notices.extend(host.notices().iter().map(|(_, notice)| notice.clone()));
    }
    notices
}

fn positions(host: &Host, scene: SceneId) -> Vec<Vec3> {
    host.world().scene(scene).unwrap().entities().map(|entity| entity.world_matrix().translation.into()).collect()
}

#[test]
fn an_error_from_main_is_told_apart_from_one_that_is_only_logged() {
    for build in BUILDS {
        let notices = play(&mut load(build, "throws").0, 3);
        let [Notice::ErrorLog(logged), Notice::StartFailed(thrown)] = &notices[..] else { panic!("{notices:?}") };
        assert!(logged.starts_with("Error: only logged") && thrown.starts_with("Error: half made"), "{notices:?}");
        assert_eq!(thrown.contains("src/index.ts:"), build == "development", "{thrown}");

        if build == "production" {
            // The place is in the bundle as it is on disk, whatever the host has added to it.
            let place = thrown.split_once("bin/index.js:").unwrap().1.split_once(')').unwrap().0;
            let [line, column] = [0, 1].map(|n| place.split(':').nth(n).unwrap().parse::<usize>().unwrap() - 1);
            let code = code(build, "throws");
            let there = &code.lines().nth(line).unwrap()[column..][..30];
            assert!(there.contains(r#"Error("half made")"#), "{there}");
        }

        let notices = play(&mut load(build, "rejects").0, 9);
        assert!(matches!(&notices[..], [Notice::StartFailed(text)] if text.contains("half made")), "{notices:?}");
    }
}

#[test]
fn a_warning_of_reacts_is_a_log_entry_with_its_marks_filled_in() {
    let notices = play(&mut load("development", "warns").0, 5);
    let is_filled_in = |text: &str| text.starts_with("Warning: Each child in a list") && !text.contains("%s");
    assert!(matches!(&notices[..], [Notice::Log(text)] if is_filled_in(text)), "{notices:?}");
}

#[test]
fn eight_thousand_boxes_made_in_main_fit_in_a_live_hosts_limits() {
    for build in BUILDS {
        let (mut host, scene) = load(build, "crowds");
        assert_eq!((play(&mut host, 3), positions(&host, scene).len()), (vec![], 8000), "{build}");
    }
}

#[test]
fn what_hangs_from_the_player_is_where_the_scene_moved_them() {
    let (mut host, scene) = load("production", "carries");
    assert_eq!(play(&mut host, 3), [Notice::Log(r#"{"success":true}"#.to_owned())]);
    assert_eq!(positions(&host, scene), [Vec3::new(12.0, 1.0, 3.0)]);
}

#[test]
fn a_scene_that_writes_a_transform_in_every_frame_still_hears_of_its_tween() {
    let (mut host, scene) = load("production", "hops");
    assert_eq!(play(&mut host, 100), []);
    assert_eq!(positions(&host, scene), [Vec3::new(11.0, 1.0, 8.0)], "five hops of 2 m");
}

#[test]
fn the_sdk_makes_no_generator_for_a_component_that_has_not_changed() {
    for build in BUILDS {
        assert_eq!(play(&mut load(build, "idles").0, 1), [Notice::Log("true false".to_owned())], "{build}");
    }
}

#[test]
fn a_restarted_scene_knows_the_players_and_a_restored_one_does_not_replay_its_tween() {
    let (mut host, scene) = load("production", "greets");
    host.world_mut().players_mut().join(Profile::new("0xb", "Bea"), Pose::at([4.0, 0.0, 4.0])).unwrap();
    let (greetings, arrived) = (["0xa", "0xb"].map(|it| Notice::Log(it.to_owned())), vec![Vec3::new(6.0, 1.0, 8.0)]);
    for _ in 0..3 {
        host.restart(scene).unwrap();
        assert_eq!((play(&mut host, 9), positions(&host, scene)), (greetings.to_vec(), arrived.clone()));
    }
    let saved = host.save(scene).unwrap();
    let (mut host, scene) = load("production", "greets");
    host.restore(scene, &saved).unwrap();
    assert_eq!((play(&mut host, 1), positions(&host, scene)), (vec![], arrived));
}
