//! `render`, and the pictures of `demo` and `stress`.

use image::RgbImage;

use crate::Sandbox;
use crate::support::batch::{Batch, at};

pub fn picture(sandbox: &Sandbox, path: &str) -> RgbImage {
    image::open(sandbox.0.path().join(path)).unwrap().into_rgb8()
}

pub fn sandbox_with_a_stray() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.scene("s", &["-3,-2"], Batch::default().cube(512, at(15.0, 2.0, 8.0).sized(8.0, 4.0, 4.0)));
    sandbox
}

#[test]
fn render_frames_the_scenes_and_exits_0_whatever_the_verdict() {
    let sandbox = sandbox_with_a_stray();
    let [hide, wireframe, clip] = [("hide", 2), ("wireframe", 4), ("clip", 3)].map(|(mode, calls)| {
        let outcome =
            sandbox.metes(&format!("render s --no-script --validate --size 320x200 --outside {mode} -o a.png --json"));
        outcome.assert(0, &["device"]);
        assert!(outcome.json()["terrain_nodes_drawn"].as_u64() > Some(20));
        // The sky, the terrain, the entities and the lines take one each.
        assert_eq!(outcome.json()["draw_calls"], calls);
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
        ("-o a.png --from top --camera 1,2,3", "cannot be used with"),
        ("-o a.png --from spawn", "needs a scene"),
        ("-o a.png --local --camera 1,2,3", "needs a scene"),
        ("-o a.png --at -1", "from 0 to 3600"),
        ("-o a.png --at 1 --frames 2", "cannot be used with"),
        ("-o a.png --show walls", "colliders"),
        ("--faults out s --outside hide", "would leave out"),
        ("--faults s/scene.json s", "could not make the folder"),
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

/// The loader hides such a driver, as it does MoltenVK, from a program that does not ask for it.
#[cfg(target_os = "linux")]
#[test]
fn drawing_starts_on_a_portability_driver_and_a_wrong_device_lists_it() {
    let mut manifests = std::fs::read_dir("/usr/share/vulkan/icd.d").unwrap().map(|entry| entry.unwrap().path());
    let is_lavapipe = |name: &str| name == "lvp_icd.json" || name == format!("lvp_icd.{}.json", std::env::consts::ARCH);
    let lavapipe = manifests.find(|path| is_lavapipe(&path.file_name().unwrap().to_string_lossy()));
    let mut manifest: serde_json::Value = serde_json::from_slice(&std::fs::read(lavapipe.unwrap()).unwrap()).unwrap();
    manifest["file_format_version"] = "1.0.1".into();
    manifest["ICD"]["is_portability_driver"] = true.into();
    let sandbox = sandbox_with_a_stray();
    sandbox.write("driver.json", manifest.to_string());
    for (device, code, words) in [("cpu", 0, "drawn on llvmpipe"), ("discrete", 2, "0: llvmpipe")] {
        let mut command = sandbox.command(&format!("render -o a.png --size 32x32 --validate --device {device}"));
        let output = command.env("VK_DRIVER_FILES", sandbox.0.path().join("driver.json")).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.code() == Some(code) && said.contains(words), "{said}");
    }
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
