//! `render`, `view`, and the pictures of `demo` and `stress`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use image::RgbImage;

use crate::Sandbox;
use crate::support::batch::{Batch, at};

fn picture(sandbox: &Sandbox, path: &str) -> RgbImage {
    image::open(sandbox.0.path().join(path)).unwrap().into_rgb8()
}

fn sandbox_with_a_stray() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.scene("s", &["-3,-2"], Batch::default().cube(512, at(15.0, 2.0, 8.0).sized(8.0, 4.0, 4.0)));
    sandbox
}

#[test]
fn render_frames_the_scenes_and_exits_0_whatever_the_verdict() {
    let sandbox = sandbox_with_a_stray();
    let [hide, wireframe, clip] = ["hide", "wireframe", "clip"].map(|mode| {
        let outcome =
            sandbox.metes(&format!("render s --no-script --validate --size 320x200 --outside {mode} -o a.png --json"));
        outcome.assert(0, &["device"]);
        assert!(
            outcome.json()["terrain_nodes_drawn"].as_u64() > Some(20)
                && outcome.json()["draw_calls"].as_u64() <= Some(3)
        );
        assert_eq!(picture(&sandbox, "a.png").dimensions(), (320, 200));
        picture(&sandbox, "a.png").pixels().filter(|pixel| pixel.0.iter().all(|&level| level > 170)).count()
    });
    assert!(hide < 50 && 500 < clip && clip < wireframe, "{hide}, {clip} and {wireframe} pale pixels");
}

#[test]
fn render_takes_a_camera_and_horizon_culling_only_saves_nodes() {
    let sandbox = Sandbox::new();
    let [few, many] = [("a", ""), ("b", " --no-horizon-cull")].map(|(file, flag)| {
        let view = "--terrain planet --camera -5000,9000,-2 --look-at -1,0,90000 --size 96X64";
        sandbox.metes(&format!("render {view} -o {file}.png --json{flag}")).json()["terrain_nodes_drawn"]
            .as_u64()
            .unwrap()
    });
    assert!(few < many && picture(&sandbox, "a.png") == picture(&sandbox, "b.png"));
}

#[test]
fn render_names_what_stops_it() {
    let sandbox = sandbox_with_a_stray();
    for (flags, words) in [
        ("-o a.png --size 90000x9", "90000 by 9"),
        ("-o a.png --size 0x9", "above zero"),
        ("-o a.png --camera 1,NaN,3", "three numbers"),
        ("-o a.png --camera 1,2,3 --look-at 1,2,3", "same point"),
        ("-o a.png --terrain hills.toml", "hills.toml"),
        ("-o nowhere/a.png --terrain none", "nowhere/a.png"),
        ("-o a.png --terrain none gone", "gone"),
        ("-o a.png --terrain none s", "--no-script"),
    ] {
        sandbox.metes(&format!("render {flags}")).assert(2, &[words]);
    }
    sandbox.scene("s", &["0,0"], Batch::default().model(512, "gone.glb", at(8.0, 0.0, 8.0)));
    sandbox.metes("render s --no-script --terrain none -o a.png").assert(0, &["gone.glb"]);
}

#[test]
fn render_never_replaces_a_texture_or_a_heightmap() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    // A `PBMaterial` whose `unlit` has only a texture.
    let material = [b"\x0A\x0B\x0A\x09\x0A\x07\x0A\x05".as_slice(), b"t.png"].concat();
    sandbox.scene("s", &["0,0"], batch.cube(512, at(8.0, 1.0, 8.0)).put(512, metes::ComponentId::MATERIAL, &material));
    sandbox.write("t.toml", "shape = 'flat'\nsize = 99\n[[heights]]\nkind = 'png'\nfile = 'h.png'\nrange = [0, 1]");
    for (path, flags) in [("s/t.png", "--terrain none"), ("h.png", "--terrain t.toml")] {
        RgbImage::new(2, 2).save(sandbox.0.path().join(path)).unwrap();
        sandbox
            .metes(&format!("render s --no-script {flags} -o {path}"))
            .assert(2, &[path, "this command reads that file"]);
        assert_eq!(picture(&sandbox, path).dimensions(), (2, 2));
    }
}

#[test]
fn render_names_a_scene_that_the_ground_does_not_meet() {
    let sandbox = sandbox_with_a_stray();
    for (keys, code, words) in [
        ("shape = 'flat'\nsize = 40", 2, "s: its parcel -3,-2 has no ground, because it is beyond the terrain's edge"),
        ("shape = 'planet'\nradius = 30", 2, "s: its parcel -3,-2 has no ground"),
        ("shape = 'flat'\nsize = 900\ncentre = [0, 0, 0]", 0, "s: its parcel -3,-2 is down a shaft"),
        ("shape = 'flat'\nsize = 900", 0, "\"notes\":[]"),
    ] {
        let height = if code == 0 { 1600 } else { 0 };
        sandbox.write("t.toml", format!("{keys}\n[[heights]]\nkind = 'constant'\nheight = {height}"));
        sandbox.metes("render s --no-script --terrain t.toml --size 32x32 -o a.png --json").assert(code, &[words]);
    }
}

#[test]
fn with_no_driver_only_drawing_fails_and_it_says_what_to_install() {
    let sandbox = sandbox_with_a_stray();
    for (arguments, code) in [("render -o a.png", 2), ("view", 2), ("demo", 0)] {
        let output = sandbox.command(arguments).env("VK_DRIVER_FILES", "none.json").output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.code() == Some(code) && said.contains("mesa-vulkan-drivers"), "{said}");
    }
    assert!(sandbox.read("metes-demo.svg").contains("<svg") && !sandbox.0.path().join("metes-demo.png").exists());
}

#[test]
fn demo_and_stress_draw() {
    let sandbox = Sandbox::new();
    sandbox.metes("demo").assert(0, &["metes-demo.png"]);
    let reds = picture(&sandbox, "metes-demo.png").pixels().filter(|pixel| pixel[0] > 230 && pixel[1] < 60).count();
    assert!(reds > 500, "the strays are framed in red");
    let figures = sandbox.metes("stress --entities 200 --scenes 1 --frames 3 --draw --json").json();
    assert!(figures["drawing"]["most_draw_calls"].as_u64() >= Some(2));
}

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
        let server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-nolisten", "tcp", "-noreset"])
            .stdout(Stdio::piped())
            .spawn();
        let mut server = Process(server.expect("Xvfb, which tools/test installs"));
        let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        let process = sandbox.command(arguments).env("DISPLAY", &display).env_remove("WAYLAND_DISPLAY").spawn();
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
}
