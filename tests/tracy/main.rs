//! Captures from the `metes` command over loopback, as Tracy's viewer would.
//!
//! Nothing is sent from before a viewer connects, so each command here runs until it is ended. These tests must
//! not use the library: that would start Tracy in them too, and the command would inherit its socket.

mod capture;
mod program;
mod wire;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use capture::Seen;
use program::{Process, Program};
use serde_json::json;
use tempfile::TempDir;

/// Only a failure waits this long.
const PATIENCE: Duration = Duration::from_secs(300);
const MANUAL: &str = include_str!("../../docs/profiling.md");

/// A fork in one test would hold on to the port that another has just found free.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn scene_with_code_and_a_model() -> TempDir {
    let folder = TempDir::new().unwrap();
    let write = |name, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    write("index.js", b"exports.onUpdate = () => {}");
    let corners = [-9.0, 0.0, 7.0, -7.0, 0.0, 9.0, -8.0, 2.0, 8.0];
    write("a.bin", corners.map(f32::to_le_bytes).as_flattened());
    let triangle = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [-9, 0, 7], "max": [-7, 2, 9]}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "a.bin", "byteLength": 36}],
    });
    write("a.gltf", triangle.to_string().as_bytes());
    // One message: its length, a put, the entity, GltfContainer, a timestamp, and the length of what follows.
    write("main.crdt", &[[32, 1, 512, 1041, 1, 8].map(u32::to_le_bytes).as_flattened(), b"\x0a\x06a.gltf"].concat());
    give_land(folder.path(), &["0,0"]);
    folder
}

fn give_land(folder: &Path, parcels: &[&str]) {
    let manifest = json!({"runtimeVersion": "7", "main": "index.js", "scene": {"parcels": parcels, "base": "0,0"}});
    fs::write(folder.join("scene.json"), manifest.to_string()).unwrap();
}

fn assert_documented(seen: &Seen) {
    assert!(MANUAL.contains(&format!("protocol {}", wire::PROTOCOL)));
    for name in seen.names_of_zones_and_plots() {
        assert!(MANUAL.contains(&format!("`{name}`")), "docs/profiling.md lacks {name:?}");
    }
}

/// Zones alternate, from the start of a frame, and fit end to end in the time since the program started.
fn assert_gpu_zones_are_whole(seen: &Seen, started: Instant) {
    let zones = seen.gpu_zones();
    assert!(seen.labels.iter().any(|label| label == "metes-gpu"), "{:?}", seen.labels);
    assert!(zones.iter().zip(["GPU: uploads", "GPU: drawing"].iter().cycle()).all(|((name, _), due)| name == due));
    let ticks: Vec<_> = zones.iter().flat_map(|&(_, ticks)| ticks).collect();
    assert!(ticks.is_sorted(), "{zones:?}");
    assert!(zones.iter().all(|(name, [from, to])| *name == "GPU: uploads" || from < to), "{zones:?}");
    let nanoseconds = (ticks[ticks.len() - 1] - ticks[0]) as f32 * seen.nanoseconds_per_tick.unwrap();
    assert!(nanoseconds < started.elapsed().as_nanos() as f32, "{zones:?}");
}

#[test]
fn a_stress_run_sends_its_stages_jobs_and_plots_and_listens_only_on_loopback() {
    let _turn = take_turn();
    // Of one scene's work, only the test of models' parts is split between threads.
    let arguments = "stress --world models --entities 60000 --churn 0.001 --scenes 1 --players 3 --terrain flat --threads 2 --frames 10000000";
    let mut program = Program::start(arguments, |command| command);
    program.assert_only_on_loopback();
    let mut capture = program.connect();
    let stages = ["step", "players", "motion", "hierarchy", "transforms and bounds", "events", "terrain", "replies"];
    capture.expect_zones("metes-frame-", &stages);
    capture.expect_zones("metes-frame-", &["job: scenes", "job: split scene", "job: stolen"]);
    capture.expect_plots(&[("entities changed", 60_000.0), ("background jobs queued", 0.0), ("terrain jobs", 0.0)]);
    capture.expect_plots(&[("terrain nodes selected", 1.0), ("terrain nodes drawn", 1.0)]);
    capture.until("frame marks", |seen| seen.frames >= 3);
    program.assert_only_on_loopback();
    assert_documented(&capture.seen);
}

#[test]
fn a_run_in_lockstep_sends_its_waits_for_scripts() {
    let (_turn, scene) = (take_turn(), scene_with_code_and_a_model());
    let arguments = "render . -o a.png --terrain none --frames 4000000000";
    let mut program = Program::start(arguments, |command| command.current_dir(&scene));
    let mut capture = program.connect();
    capture.expect_zones("Main thread", &["scripts: dispatch", "scripts: wait", "scripts: delivery"]);
    assert_documented(&capture.seen);
}

#[test]
fn a_window_sends_loads_drawing_and_whole_gpu_zones_to_viewers_that_come_and_go() {
    let (_turn, scene, started) = (take_turn(), scene_with_code_and_a_model(), Instant::now());
    let server =
        Command::new("Xvfb").args(["-displayfd", "1", "-nolisten", "tcp", "-noreset"]).stdout(Stdio::piped()).spawn();
    let mut server = Process(server.expect("Xvfb, which tools/test installs"));
    let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
    let mut program = Program::start("view . --validate --size 96x64", |command| {
        command.current_dir(&scene).env("DISPLAY", &display).env_remove("WAYLAND_DISPLAY").stdout(Stdio::null())
    });

    // Each leaves while frames are in flight, and the next arrives among them.
    for visit in 0..5 {
        let mut capture = program.connect();
        capture.until("GPU zones", |seen| seen.gpu_zones().len() >= 8);
        assert_gpu_zones_are_whole(&capture.seen, started);
        // A later one may slip in between two frames, and pass for the last.
        if visit == 0 {
            assert!(capture.seen.gpu_sync.expect("the clocks matched") <= capture.seen.gpu_zones()[0].1[0]);
        }
    }

    let mut capture = program.connect();
    let drawing = ["painting", "waiting for the GPU", "recording", "uploads", "submitting", "presenting"];
    capture.expect_zones("Main thread", &drawing);
    capture.expect_zones("metes-script", &["job: script tick"]);
    // The scene reloads, and the ground under its new parcel is levelled.
    give_land(scene.path(), &["0,0", "1,0"]);
    capture.expect_zones("Main thread", &["ingest"]);
    capture.expect_zones("metes-script", &["job: free script"]);
    capture.expect_zones("metes-background-", &["job: model", "job: render data", "job: terrain mesh"]);
    capture.expect_plots(&[("bytes uploaded", 1.0), ("terrain jobs", 1.0)]);
    program.assert_only_on_loopback();

    for words in ["search --name Metes windowfocus --sync", "key Escape"] {
        let status = Command::new("xdotool").args(words.split(' ')).env("DISPLAY", &display).status();
        assert!(status.expect("xdotool, which tools/test installs").success());
    }
    capture.until("the end", |seen| seen.has_ended);
    let seen = &capture.seen;
    assert_gpu_zones_are_whole(seen, started);
    assert!(seen.gpu_zones().len() >= 2 * seen.count("", "recording"), "even the last frames should have GPU zones");
    assert_documented(seen);
    drop(capture);
    assert!(program.process.0.wait().unwrap().success(), "the validation layers should have said nothing");
}
