use serde_json::json;

use crate::Sandbox;

#[test]
fn the_demo_reports_its_strays_writes_a_map_and_exits_0() {
    let sandbox = Sandbox::new();
    sandbox.metes("demo --scenes town").assert(
        0,
        &[
            "seen after clicking 'Open the gate'",
            "which is not the scene's",
            "above the ceiling",
            "5 scenes: 3 with faults, 0 not fully checked",
            "the town has 0 faults",
            "metes-demo.svg",
        ],
    );
    sandbox.metes("check town/tower").assert(1, &["Spire"]);
    sandbox.metes("demo --scenes town").assert(2, &["new or empty"]);
    assert!(roxmltree::Document::parse(&sandbox.read("metes-demo.svg")).is_ok());
}

#[test]
fn stress_has_one_hash_on_any_threads_and_back_end() {
    let sandbox = Sandbox::new();
    let run = |flags| {
        sandbox.metes(&format!("stress --entities 70001 --scenes 1 --frames 3 --moving 0.2 --json {flags}")).json()
    };
    let first = run("--threads 1");
    let [inside, outside] = ["inside", "outside"].map(|count| first[count].as_f64().unwrap());
    assert_eq!((inside + outside, &first["scenes"]), (70_001.0, &json!(2)));
    assert!((0.67..0.73).contains(&(inside / 70_001.0)), "{inside}");
    assert!(["min", "median", "p99"].map(|key| first["frame_ms"][key].as_f64().unwrap()).is_sorted());
    for (flags, threads) in [("--threads 2", 2), ("--threads 7", 7), ("--threads 2 --simd portable", 2)] {
        let figures = run(flags);
        assert_eq!((&figures["state_hash"], &figures["threads"]), (&first["state_hash"], &json!(threads)));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_million_entities_take_under_180_mib() {
    let figures = Sandbox::new().metes("stress --frames 2 --json").json();
    assert_eq!(figures["entities"], 1_000_000);
    let [peak, client] = ["peak_memory_mib", "client_memory_mib"].map(|key| figures[key].as_f64().unwrap());
    assert!(peak - client < 180.0, "{figures}");
}

#[test]
fn each_stress_world_sets_its_own_defaults_and_times_every_stage() {
    let sandbox = Sandbox::new();
    for (world, scenes, moving, churn, players) in [
        ("city", 10_000, 1.0, 0.0, 0),
        ("churn", 20, 0.0, 0.01, 0),
        ("chains", 20, 1.0, 0.0, 0),
        ("models", 20, 1.0, 0.0, 0),
        ("mixed", 10_000, 0.23, 0.0, 1),
        ("all", 10_015, 0.1, 0.01, 225),
    ] {
        let figures = sandbox.metes(&format!("stress --world {world} --entities 12000 --frames 2 --json")).json();
        let settings = ["scenes", "moving", "churn", "players"].map(|key| &figures[key]);
        assert_eq!(json!(settings), json!([scenes, moving, churn, players]));
        let [inside, outside] = ["inside", "outside"].map(|count| figures[count].as_u64().unwrap());
        assert!(inside + outside == 12_000 && inside > outside && outside > 0, "{figures}");
        assert_eq!([figures["terrain"].is_object(), figures["drawing"].is_object()], [world == "all"; 2]);
        let stages = figures["stages_ms"].as_object().unwrap();
        assert!(
            stages.len() == 6 && stages.values().all(|it| it["min"].as_f64() <= figures["frame_ms"]["min"].as_f64())
        );
    }
    sandbox.metes("stress --world churn --churn 0.5 --entities 99").assert(0, &["50% churn", "hierarchy", "ingest"]);
}

#[test]
fn the_whole_frame_includes_each_of_its_parts() {
    let figures = Sandbox::new().metes("stress --entities 3000 --churn 0.01 --players 2 --frames 1 --json").json();
    let time = |key: &str| figures[key]["median"].as_f64().unwrap();
    let parts = ["players_ms", "ingest_ms", "move_ms", "frame_ms", "read_ms"].map(time);
    assert!((time("whole_frame_ms") - parts.iter().sum::<f64>()).abs() < 1e-6, "{figures}");
    assert!(time("collect_ms") <= time("players_ms") && figures["player_bytes_per_frame"] != 0);
}

#[test]
fn an_impossible_flag_is_named() {
    let sandbox = Sandbox::new();
    for flags in [
        "--moving 1.5",
        "--moving NaN",
        "--churn 2",
        "--world moon",
        "--frames 0",
        "--scenes 0",
        "--threads 0",
        "--threads 99999",
        "--entities 1e6",
    ] {
        sandbox.metes(&format!("stress {flags}")).assert(2, &[flags.split(' ').next().unwrap()]);
    }
    sandbox.metes("stress --entities 0").assert(0, &["0 inside"]);
}

#[test]
fn every_help_has_examples() {
    for command in ["help", "help check", "help render", "help view", "help demo", "help stress"] {
        Sandbox::new().metes(command).assert(0, &["Examples:\n  metes "]);
    }
}

#[test]
fn a_bad_terrain_file_gets_one_short_line() {
    let sandbox = Sandbox::new();
    for (contents, words) in [
        (&b"\xFF\xFEs\0"[..], "save it as UTF-8"),
        (b"size = 9", "t.toml: missing field `shape`"),
        ("size = 9\nshape =\u{a0}'flat'".as_bytes(), r#"line 2, which begins "shape =\u{a0}'flat'""#),
        (&[b'['; 100_000], "line 1"),
    ] {
        sandbox.write("t.toml", contents);
        let outcome = sandbox.metes("stress --entities 1 --terrain t.toml");
        outcome.assert(2, &["t.toml", words]);
        assert!(outcome.errors.lines().count() == 1 && outcome.errors.len() < 200, "{}", outcome.errors);
    }
}

#[test]
fn stress_dives_to_a_terrain_and_judges_as_it_does_without() {
    let sandbox = Sandbox::new();
    let [bare, planet] = ["none", "planet"]
        .map(|terrain| sandbox.metes(&format!("stress --entities 2000 --frames 20 --json --terrain {terrain}")).json());
    assert!(bare["terrain"].is_null() && bare["state_hash"] == planet["state_hash"]);
    let [selected, horizon, frustum, drawn] =
        ["nodes_selected", "culled_by_horizon", "culled_by_frustum", "nodes_drawn"]
            .map(|count| planet["terrain"][count].as_u64().unwrap());
    assert!(drawn >= 20 && selected == horizon + frustum + drawn, "{planet}");
    sandbox.metes("stress --terrain moon.toml").assert(2, &["moon.toml"]);
}
