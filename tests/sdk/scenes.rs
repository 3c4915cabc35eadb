//! Scenes built by Decentraland's own toolchain, under `metes check`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::here;

fn check(scene: &Path, frames: &str, events: &[Value]) -> Value {
    let players = tempfile::NamedTempFile::new().unwrap();
    fs::write(&players, events.iter().map(|event| format!("{event}\n")).collect::<String>()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_metes"));
    let output =
        command.args(["check", "--json", "--frames", frames, "--players"]).arg(players.path()).arg(scene).output();
    serde_json::from_slice::<Value>(&output.unwrap().stdout).unwrap()["scenes"][0].take()
}

fn log_of(report: &Value, prefixes: &[&str]) -> Vec<String> {
    let log: Vec<String> = serde_json::from_value(report["log"].clone()).unwrap();
    log.into_iter().filter(|line| prefixes.iter().any(|prefix| line.starts_with(prefix))).collect()
}

fn join(frame: u32, address: &str, x: u32) -> Value {
    json!({"frame": frame, "event": "join", "address": address, "name": "Ann", "position": [x, 0, 8]})
}

#[test]
fn the_gatehouse_sees_our_players() {
    let events = [
        join(2, "0xAB", 4),
        json!({"frame": 6, "event": "equip", "address": "0xAB", "wearables": ["hat"]}),
        json!({"frame": 8, "event": "emote", "address": "0xAB", "urn": "wave"}),
        json!({"frame": 10, "event": "move", "address": "0xAB", "position": [24, 0, 8]}),
        json!({"frame": 12, "event": "leave", "address": "0xAB"}),
        join(12, "0xCD", 99),
    ];
    let expected = [
        "canvas 1920x1080, camera 8 in mode 0, frame 0, preview true",
        "enter Guest 0x0000000000000000000000000000000000000000 as 1, guest true, at x 8",
        "model not found",
        "enter Ann 0xab as 32, guest false, at x 4",
        "0xab is at x 4 in []",
        "0xab is at x 4 in [hat]",
        "emote Ann wave",
        "0xab is at x undefined in [hat]",
        "leave 0xab",
        "enter Ann 0xcd as 33, guest false, at x undefined",
    ];
    let report = check(&here().join("scene"), "20", &events);
    assert_eq!(log_of(&report, &[""]), expected, "{report}");
}

#[test]
fn the_gatehouses_stray_and_its_tween_are_caught() {
    let report = check(&here().join("scene"), "300", &[]);
    // The engine plays the sequence, as the client does, so only its last leg is reported as completed.
    assert_eq!(log_of(&report, &["ferry"]), ["ferry at 8,10"], "{report}");
    assert_eq!(report["problems"].as_array().unwrap().len(), 1, "only the absent model: {report}");

    let [stray, ferry] = report["faults"].as_array().unwrap().as_slice() else { panic!("{report}") };
    // The SDK first runs the stray's system in frame 2, so it takes 298 steps.
    let figures = |fault: &Value| {
        ["began_s", "lasted_s", "worst_metres"].map(|key| (fault[key].as_f64().unwrap() * 10.0).round() / 10.0)
    };
    assert_eq!((&stray["reason"], figures(stray)), (&json!("outer"), [5.9, 4.1, 16.2]));
    assert_eq!(
        (&ferry["reason"], figures(ferry)[2], &report["entities"][1]["inside"]),
        (&json!("parcels"), 6.5, &json!(true))
    );
    assert!((1.5..1.8).contains(&figures(ferry)[0]) && (1.0..1.3).contains(&figures(ferry)[1]), "{ferry}");
    assert_eq!(report, check(&here().join("scene"), "300", &[]));
}

#[test]
fn a_development_build_says_where_the_sdk_was_asked_for_an_entity() {
    let scene = TempDir::new().unwrap();
    fs::copy(here().join("scene/scene.json"), scene.path().join("scene.json")).unwrap();
    fs::create_dir(scene.path().join("bin")).unwrap();
    let code = fs::read_to_string(here().join("bin/reuse-development.js")).unwrap();
    fs::write(scene.path().join("bin/index.js"), code.replace("{ x: 3,", "{ x: -3,")).unwrap();
    let source = fs::read_to_string(here().join("reuse.cjs")).unwrap();
    let line = 1 + source.lines().position(|line| line.trim() == "own = engine.addEntity()").unwrap();
    let report = check(scene.path(), "20", &[]);
    assert_eq!(report["faults"][0]["made_at"], json!([format!("reuse.cjs:{line}:18")]), "{report}");
}

/// Fills every slot, so that number 32 is the next to be given once its player leaves.
fn run_reuse(code: &str) -> (Vec<String>, Value) {
    let scene = TempDir::new().unwrap();
    fs::copy(here().join("scene/scene.json"), scene.path().join("scene.json")).unwrap();
    fs::create_dir(scene.path().join("bin")).unwrap();
    fs::write(scene.path().join("bin/index.js"), code).unwrap();
    let mut events: Vec<_> = (0..224).map(|index| join(0, &format!("0x{index}"), 8)).collect();
    events.extend([json!({"frame": 5, "event": "leave", "address": "0x0"}), join(15, "0xnext", 12)]);
    let report = check(scene.path(), "30", &events);
    (log_of(&report, &[""]), report["entities"].as_array().unwrap().iter().map(|entity| entity["id"].clone()).collect())
}

#[test]
fn in_an_older_sdk_too_the_scenes_own_entity_and_the_next_player_both_survive() {
    let bundle = |name| fs::read_to_string(here().join(format!("bin/reuse-{name}.js"))).unwrap();
    for name in ["older", "current"] {
        assert_eq!(
            run_reuse(&bundle(name)),
            (vec!["own 66048 at 3; number 32: 65568 0xnext".to_owned()], json!([66048])),
            "{name}"
        );
    }
    // Disguised, it does not get the remedy, and shows the fault.
    let (log, entities) = run_reuse(&bundle("older").replace("updateRemovedEntity", "disguised"));
    assert!(log[0].starts_with("own 65568") && entities == json!([]), "{log:?}");
}
