//! `view`, under an X server and with a program for its keyboard and mouse.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use metes::components::{Component, PointerEvents, Tween, pb_pointer_events};
use metes::{ComponentId, Primitive};

use crate::Sandbox;
use crate::drawing::sandbox_with_a_stray;
use crate::support::batch::{Batch, at};
use crate::support::tweens::slide;

/// It is ended even if the test fails.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// `metes view`, on an X server of its own.
struct Viewer {
    process: Process,
    display: String,
    _server: Process,
}

impl Viewer {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        Self::at_scale(sandbox, arguments, "1")
    }

    /// What it tells the terminal goes to the file `said`.
    fn at_scale(sandbox: &Sandbox, arguments: &str, scale: &str) -> Self {
        let server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-nolisten", "tcp", "-noreset"])
            .stdout(Stdio::piped())
            .spawn();
        let mut server = Process(server.expect("Xvfb, which tools/test installs"));
        let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        let mut command = sandbox.command(arguments);
        command.env("DISPLAY", &display).env("WINIT_X11_SCALE_FACTOR", scale).env_remove("WAYLAND_DISPLAY");
        let process = command.stderr(File::create(sandbox.0.path().join("said")).unwrap()).spawn();
        Self { process: Process(process.unwrap()), display, _server: server }
    }

    fn xdotool(&self, words: &str) -> String {
        let output = Command::new("xdotool").args(words.split(' ')).env("DISPLAY", &self.display).output();
        String::from_utf8(output.expect("xdotool, which tools/test installs").stdout).unwrap()
    }

    fn act(&self, words: &str) -> String {
        self.xdotool(&format!("search --name Metes {words}"))
    }

    fn wait_for(&self, what: &str, holds: impl Fn(&str) -> bool) {
        let start = Instant::now();
        while !holds(&self.act("getwindowname")) {
            assert!(start.elapsed() < Duration::from_secs(120), "{what} never came: {}", self.act("getwindowname"));
            thread::sleep(Duration::from_millis(50));
        }
    }

    fn wait_for_title(&self, words: &str) {
        self.wait_for(words, |title| title.contains(words));
    }
}

#[test]
fn the_viewers_camera_goes_where_a_scene_moves_the_guest() {
    let sandbox = sandbox_with_a_stray();
    let code = "const { movePlayerTo } = require('~system/RestrictedActions');
      const rise = (y, duration) => movePlayerTo({ newRelativePosition: { x: 3.3, y, z: 4.7 }, duration });
      exports.onStart = () => void rise(10).then(() => rise(40, 0.7))";
    sandbox.write("s/bin/index.js", code);
    Viewer::start(&sandbox, "view s --terrain none --size 64x64 --camera -40,3,-24").wait_for_title("| 42 m up");
}

#[test]
fn the_viewer_takes_keys_a_resize_and_a_changed_scene_and_exits_cleanly() {
    let sandbox = sandbox_with_a_stray();
    let mut viewer = Viewer::start(&sandbox, "view s --no-script --validate --size 200x120");
    viewer.wait_for_title("200x120");
    viewer.act("windowfocus --sync");
    viewer.xdotool("key b l f");
    viewer.wait_for_title("outside: Clip | levels | culling frozen");
    viewer.act("windowsize %1 331 77");
    viewer.wait_for_title("331x77");
    viewer.wait_for_title(" 1 instances");
    sandbox.scene("s", &["-3,-2"], Batch::default().cube(512, at(8.0, 1.0, 8.0)).cube(513, at(9.0, 1.0, 9.0)));
    viewer.wait_for_title(" 2 instances");
    sandbox.write("s/scene.json", "{\"scene\": {\"par");
    viewer.wait_for_title(" 0 instances");
    sandbox.scene("s", &["-3,-2"], Batch::default().cube(512, at(8.0, 1.0, 8.0)));
    viewer.wait_for_title(" 1 instances");
    viewer.act("windowunmap --sync");
    viewer.act("windowmap --sync");
    viewer.act("windowfocus --sync");
    viewer.xdotool("keydown e");
    let metres = |title: &str| title.split(" m up").next()?.rsplit(' ').next()?.parse::<u32>().ok();
    viewer.wait_for("a climb", |title| metres(title) > Some(100));
    viewer.xdotool("keyup e key Escape");
    assert!(viewer.process.0.wait().unwrap().success());
}

#[test]
fn the_viewer_reloads_a_terrain_and_outlives_a_map_that_is_cut_short() {
    let sandbox = Sandbox::new();
    let save_map = |height: i16, samples: usize| sandbox.write("map.raw", height.to_le_bytes().repeat(samples));
    let save_terrain = |keys: &str| {
        let map = "[[heights]]\nkind = 'raw'\nfile = 'map.raw'\nsample = 'i16'";
        sandbox.write("t.toml", format!("shape = 'flat'\nsize = 500\n{keys}\n{map}"));
    };
    save_map(10, 65 * 65);
    save_terrain("");
    let viewer = Viewer::start(&sandbox, "view --terrain t.toml --size 64x64 --camera 5,100,5");
    viewer.wait_for_title("| 90 m up");
    save_map(30, 7);
    viewer.act("windowsize %1 80 50");
    viewer.wait_for("the old ground", |title| title.contains("80x50") && title.contains("| 90 m up"));
    save_map(30, 33 * 33);
    viewer.wait_for_title("| 70 m up");
    save_terrain("centre = [0, -25, 0]");
    viewer.wait_for_title("| 95 m up");
    save_terrain("centre = [0, 'low'");
    viewer.wait_for("the error", |_| sandbox.read("said").contains("t.toml: line"));
    viewer.act("windowsize %1 70 50");
    viewer.wait_for("the old ground", |title| title.contains("70x50") && title.contains("| 95 m up"));
    save_terrain("centre = [0, 20, 0]");
    viewer.wait_for_title("| 50 m up");
}

/// The guest arrives at 8, 0, 2 and faces north. A step is ahead of them, and then a wall with a button on it.
fn sandbox_with_a_button() -> Sandbox {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    let (step, wall) = (at(8.0, 0.1, 8.0).sized(12.0, 0.4, 6.0), at(8.0, 3.0, 9.5).sized(12.0, 6.0, 1.0));
    for (entity, place) in [(512, step), (513, wall), (514, at(8.0, 1.6, 9.0).sized(1.0, 1.0, 0.2))] {
        batch.cube(entity, place).put(entity, ComponentId::MESH_COLLIDER, &Primitive::Box.to_mesh_collider());
    }
    let info = pb_pointer_events::Info { button: Some(0), hover_text: Some("Open".into()), ..Default::default() };
    let entry = pb_pointer_events::Entry { event_type: 1, event_info: Some(info), ..Default::default() };
    batch.put(514, PointerEvents::ID, &PointerEvents { pointer_events: vec![entry] }.to_data());
    sandbox.scene("s", &["2,3"], &mut batch);
    let spawn =
        r#"{"spawnPoints": [{"position": {"x": 8, "y": 0, "z": 2}, "cameraTarget": {"x": 8, "y": 1.6, "z": 9}}],"#;
    sandbox.write("s/scene.json", sandbox.read("s/scene.json").replacen('{', spawn, 1));
    sandbox.write("s/bin/index.js", crate::views::code_that_strays_on_a_click());
    sandbox
}

#[test]
fn the_guest_walks_up_a_step_jumps_and_is_stopped_by_a_wall() {
    let sandbox = sandbox_with_a_button();
    let viewer = Viewer::start(&sandbox, "view s --from spawn --terrain none --size 64x64 --show colliders");
    viewer.wait_for_title("walking at 8.0, 0.0, 2.0");
    viewer.act("windowfocus --sync");
    viewer.xdotool("keydown w");
    viewer.wait_for_title("walking at 8.0, 0.3, 8.6");
    viewer.xdotool("key e");
    viewer.wait_for("the key", |_| sandbox.read("said").contains("button 1 on"));
    viewer.xdotool("keyup w keydown space");
    viewer.wait_for_title("walking at 8.0, 1.");
    viewer.xdotool("keyup space key Tab");
    viewer.wait_for_title("| flying");
}

#[test]
fn a_click_reaches_what_is_under_the_cursor_at_any_scale_and_its_fault_is_told() {
    let sandbox = sandbox_with_a_button();
    let viewer = Viewer::at_scale(&sandbox, "view s --terrain none --size 60x60", "2");
    viewer.wait_for("twice the pixels", |title| title.contains("flying | faults: 0") && title.contains("120x120"));
    viewer.act("windowfocus --sync");
    viewer.act("mousemove --window %1 20 60");
    viewer.xdotool("key Tab");
    viewer.wait_for_title("Metes | walking at 8.0, 0.0, 2.0");
    viewer.act("mousemove --window %1 60 60");
    viewer.wait_for_title("Metes | click: Open | walking");
    viewer.xdotool("click 1");
    viewer.wait_for_title("faults: 1");
    viewer.wait_for("the fault", |_| sandbox.read("said").contains("its mesh is 3.00 m past the east border"));
    assert!(sandbox.read("said").contains("button 0 on 514") && sandbox.read("said").contains("fault: entity 600"));
}

#[test]
fn a_platform_carries_the_guest_and_the_first_escape_frees_a_locked_pointer() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    let crawl = Tween { duration: 4000.0, ..slide(8.0, 10.0) };
    batch.cube(512, at(8.0, 1.0, 8.0).sized(6.0, 0.2, 6.0)).set(512, &crawl);
    sandbox.scene("s", &["0,0"], batch.put(512, ComponentId::MESH_COLLIDER, &Primitive::Box.to_mesh_collider()));
    let spawn = r#"{"spawnPoints": [{"position": {"x": 8, "y": 2, "z": 8}}],"#;
    sandbox.write("s/scene.json", sandbox.read("s/scene.json").replacen('{', spawn, 1));
    let mut viewer = Viewer::start(&sandbox, "view s --no-script --from spawn --terrain none --size 64x64");
    viewer.wait_for_title("walking at 10.0, 1.1, 8.0");
    viewer.act("windowfocus --sync");
    viewer.xdotool("key m Escape b");
    viewer.wait_for_title("outside: Clip");
    viewer.xdotool("key Escape");
    assert!(viewer.process.0.wait().unwrap().success());
}

#[test]
fn a_scene_that_throws_the_guest_to_the_limit_does_not_end_the_walk() {
    let sandbox = sandbox_with_a_stray();
    let code = "const { movePlayerTo } = require('~system/RestrictedActions');
      let frame = 0;
      exports.onUpdate = () => {
        const y = { 1: 1e9 - 2, 5: -1e9 }[++frame];
        if (y) movePlayerTo({ newRelativePosition: { x: 3, y, z: 4 } });
        if (frame == 12) console.log('still here')
      }";
    sandbox.write("s/bin/index.js", code);
    let viewer = Viewer::start(&sandbox, "view s --from spawn --terrain none --size 64x64");
    viewer.wait_for("the last frame", |title| title.contains(", 0.0, ") && sandbox.read("said").contains("still here"));
}
