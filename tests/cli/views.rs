//! Where `render` puts its camera, what it outlines, and its pictures of faults.

use image::RgbImage;
use metes::check::{self, CheckSettings, Run};
use metes::components::{Billboard, PointerEvents, TriggerArea, pb_pointer_events};
use metes::glam::DVec3;
use metes::{ComponentId, Primitive};

use crate::Sandbox;
use crate::drawing::picture;
use crate::support::animated_models::sliding_cube;
use crate::support::batch::{Batch, at};
use crate::support::glb::Glb;
use crate::support::tweens::slide;

const SMALL: &str = "--terrain none --size 160x90 --validate";

type Color = fn([u8; 3]) -> bool;
const RED: Color = |[r, g, b]| r > 200 && g < 70 && b < 70;
const GREEN: Color = |[r, g, b]| r < 110 && g > 220 && b < 160;
const CYAN: Color = |[r, g, b]| r < 50 && g > 200 && b > 230;
const MAGENTA: Color = |[r, g, b]| r > 220 && g < 130 && b > 220;
const YELLOW: Color = |[r, g, b]| r > 230 && g > 210 && b < 130;

fn count(picture: &RgbImage, color: Color) -> usize {
    picture.pixels().filter(|pixel| color(pixel.0)).count()
}

/// Draws the scene `s`, and gives the picture and the camera's place in the scene.
fn render(sandbox: &Sandbox, flags: &str) -> (RgbImage, DVec3) {
    let outcome = sandbox.metes(format!("render s --no-script {SMALL} -o a.png --json {flags}").trim());
    outcome.assert(0, &[]);
    let camera = serde_json::from_value::<[f64; 3]>(outcome.json()["local_camera"].clone()).unwrap();
    (picture(sandbox, "a.png"), camera.into())
}

/// It logs each press, and at the first on entity 514 makes entity 600, which is 3 m past the east border.
pub fn code_that_strays_on_a_click() -> String {
    let stray = Batch::default().cube(600, at(17.0, 1.0, 8.0).sized(4.0, 2.0, 2.0)).take();
    format!(
        "let outbox = [];
        exports.onUpdate = async () => {{
          const {{ data }} = await require('~system/EngineApi').crdtSendToRenderer({{ data: new Uint8Array(outbox.splice(0)) }});
          for (const bytes of data) {{
            const word = (at) => new DataView(bytes.buffer, bytes.byteOffset).getUint32(at, true);
            for (let at = 0; at < bytes.length; at += word(at)) {{
              if (word(at + 4) != 4 || word(at + 12) != 1063) continue;
              const button = bytes[at + 24] == 8 ? bytes[at + 25] : 0;
              console.log(`button ${{button}} on ${{word(at + 8)}}`);
              if (button == 0 && word(at + 8) == 514) outbox = {stray:?};
            }}
          }}
        }}"
    )
}

#[test]
fn the_framing_ignores_empty_land_floors_and_what_is_far_away() {
    let sandbox = Sandbox::new();
    let parcels: Vec<_> = (0..100).map(|index| format!("{},{}", index % 10 - 4, index / 10 + 7)).collect();
    let cameras = |parcels: &[String], more: fn(&mut Batch) -> &mut Batch| {
        let mut batch = Batch::default();
        (0..4).for_each(|index| _ = batch.cube(512 + index, at(5.0 + 2.0 * index as f32, 1.0, 8.0)));
        sandbox.scene("s", &parcels.iter().map(String::as_str).collect::<Vec<_>>(), more(&mut batch));
        ["", "--from top"].map(|flags| render(&sandbox, flags).1)
    };
    let [overview, top] = cameras(&parcels[..1], |batch| batch);
    assert!(overview.distance(DVec3::new(8.0, 1.0, 8.0)) < 12.0 && overview.z < 8.0 && overview.y > 2.0, "{overview}");
    assert!(top.with_y(0.0).distance(DVec3::new(8.0, 0.0, 8.0)) < 1e-3 && top.y < 20.0, "{top}");
    let cluttered = cameras(&parcels, |batch| {
        batch.cube(600, at(150.0, 1.0, 150.0)).cube(601, at(8.0, 9e4, 8.0)).cube(602, at(f32::NAN, 0.0, 0.0));
        batch.cube(603, at(80.0, 0.0, 80.0).sized(160.0, 0.1, 160.0)).cube(604, at(8.0, -50.0, 8.0));
        batch.shape(605, Primitive::Sphere, at(8.0, 0.0, 8.0).sized(900.0, 900.0, 900.0))
    });
    assert_eq!(cluttered, [overview, top]);
}

#[test]
fn from_the_spawn_point_the_camera_stands_on_the_floor_and_faces_what_there_is() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    batch.place(512, at(3.0, 1.0, 8.0).sized(2.0, 2.0, 2.0));
    batch.put(512, ComponentId::MESH_COLLIDER, &Primitive::Box.to_mesh_collider()).cube(513, at(16.0, 3.0, 8.0));
    for (target, sees_the_stray) in [
        ("", true),
        (r#", "cameraTarget": {"x": -9, "y": 3, "z": 8}"#, true),
        (r#", "cameraTarget": {"x": 5, "y": 30, "z": 8}"#, false),
        (r#", "cameraTarget": "nonsense""#, true),
    ] {
        let spawn = format!(r#"{{"spawnPoints": [{{"position": {{"x": [2, 4], "y": 6, "z": 8}}{target}}}],"#);
        let manifest = r#""scene": {"parcels": ["5,-9"], "base": "5,-9"}}"#;
        sandbox.write("s/scene.json", spawn + manifest);
        if target.is_empty() {
            sandbox.write("s/main.crdt", batch.take());
        }
        let (picture, camera) = render(&sandbox, "--from spawn");
        assert!(camera.distance(DVec3::new(3.0, 3.6, 8.0)) < 0.01, "{camera}");
        assert_eq!(picture.pixels().any(|it| it[0] > it[2].saturating_add(20) && it[1] < it[0] - 30), sees_the_stray);
    }
}

#[test]
fn a_camera_may_be_local_and_a_time_counts_from_the_first_frame() {
    let sandbox = Sandbox::new();
    sandbox.scene("s", &["-3,2"], Batch::default().cube(512, at(2.0, 1.0, 8.0)).set(512, &slide(2.0, 14.0)));
    let world = render(&sandbox, "--camera -40,2,30 --look-at -40,1,40 --frames 16");
    assert!(render(&sandbox, "--local --camera 8,2,-2 --look-at 8,1,8 --at 500ms") == world);
    for (time, x) in [("0", 2.0), ("0.5", 8.0), ("2", 14.0)] {
        assert!((render(&sandbox, &format!("--from top --at {time}")).1.x - x).abs() < 0.41, "at {time}");
    }
}

#[test]
fn a_held_item_stays_with_the_guest_and_billboards_face_the_picture() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    let from_the_west = "--local --camera -6,2,8 --look-at 8,2,8";
    batch.shape(512, Primitive::Plane, at(8.0, 2.0, 12.0).sized(3.0, 3.0, 1.0)).set(512, &Billboard::default());
    sandbox.scene("s", &["4,4"], &mut batch);
    let billboard = render(&sandbox, "--local --camera -6,2,12 --look-at 8,2,12").0;
    sandbox.scene("s", &["4,4"], &mut batch);
    let (edge_on, empty) =
        (render(&sandbox, "--local --camera -6,2,12 --look-at 8,2,12").0, render(&sandbox, from_the_west).0);
    let differing = |a: &RgbImage, b: &RgbImage| a.pixels().zip(b.pixels()).filter(|(a, b)| a != b).count();
    assert!(differing(&billboard, &edge_on) > 200);

    sandbox.scene("s", &["4,4"], batch.cube(512, at(0.0, 1.0, 2.0).under(2)));
    let held = render(&sandbox, from_the_west).0;
    assert!(count(&held, RED) == 0 && (10..200).contains(&differing(&held, &empty)), "{}", differing(&held, &empty));
}

#[test]
fn colliders_and_triggers_are_outlined_on_request() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    batch.model(512, "m.glb", at(4.0, 2.0, 8.0).sized(3.0, 3.0, 3.0));
    batch.put(512, ComponentId::GLTF_CONTAINER, b"\x0A\x05m.glb\x20\x02");
    batch.place(513, at(8.0, 2.0, 8.0).sized(3.0, 3.0, 3.0)).put(513, ComponentId::MESH_COLLIDER, b"\x08\x01\x1A\x00");
    batch.place(514, at(12.0, 2.0, 8.0).sized(3.0, 3.0, 3.0)).set(514, &TriggerArea::default());
    sandbox.scene("s", &["0,0"], &mut batch);
    let [a, b, c, d] = [[-0.5, -0.5, 0.0], [-0.5, 0.5, 0.0], [0.5, 0.5, 0.0], [0.5, -0.5, 0.0_f32]];
    sandbox.write("s/m.glb", Glb::of_triangles("Square", &[a, b, c, a, c, d]).to_bytes());
    for (flags, wanted) in
        [("", [false; 3]), ("--show triggers", [false, false, true]), ("--show Colliders,triggers", [true; 3])]
    {
        let picture = render(&sandbox, &format!("--camera 8,3,-2 --look-at 8,2,8 {flags}")).0;
        assert_eq!([GREEN, CYAN, MAGENTA].map(|color| count(&picture, color) > 20), wanted, "{flags}");
    }

    let mut run = Run::new(&check::find_scenes(&[sandbox.0.path().join("s")]), &CheckSettings::default()).unwrap();
    let mut overlay = metes::render::Overlay::default();
    run.tick();
    overlay.add_colliders(run.world(), DVec3::ZERO);
    let solid = overlay.lines().iter().filter(|(_, pen)| *pen == metes::render::Pen::COLLIDER);
    assert_eq!(solid.count(), 4, "a square has no diagonal");
}

/// One fault of each kind: after a click, of a tween in the run, and of a clip, a parent's tween and a billboard that
/// only sweeps find.
fn sandbox_with_five_faults() -> Sandbox {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    let entry = pb_pointer_events::Entry { event_type: 1, event_info: Some(Default::default()), ..Default::default() };
    batch.cube(514, at(8.0, 1.0, 12.0)).put(514, ComponentId::MESH_COLLIDER, &Primitive::Box.to_mesh_collider());
    batch.set(514, &PointerEvents { pointer_events: vec![entry] });
    batch.cube(515, at(-2.0, 1.0, 8.0)).set(515, &slide(-2.0, 4.0)).model(516, "m.glb", at(8.0, 1.0, 8.0));
    batch.place(517, at(8.0, 1.0, 8.0)).set(517, &metes::components::Tween { duration: 9e5, ..slide(8.0, 20.0) });
    batch.cube(518, at(0.0, 4.0, 0.0).under(517));
    batch
        .cube(519, at(15.0, 9.0, 8.0).sized(0.1, 1.0, 0.1))
        .cube(520, at(0.0, 0.0, 20.0).under(519).sized(1.0, 0.2, 1.0));
    batch.set(519, &Billboard { billboard_mode: Some(2), target_entity: None });
    sandbox.scene("s", &["7,-1"], &mut batch);
    sandbox.write("s/m.glb", sliding_cube(&[("slow", 900.0, &[[0.0; 3], [0.0, 0.0, 10.0], [0.0; 3]])]).to_bytes());
    sandbox.write("s/bin/index.js", code_that_strays_on_a_click());
    sandbox
}

#[test]
fn a_second_run_has_each_fault_where_the_report_does() {
    let sandbox = sandbox_with_five_faults();
    let (targets, settings) = (check::find_scenes(&[sandbox.0.path().join("s")]), CheckSettings::default());
    let mut faults = check::run_targets(&targets, &settings, |_| ()).unwrap().scenes.remove(0).faults;
    assert_eq!(faults.iter().map(|it| it.entity.id.to_bits()).collect::<Vec<_>>(), [515, 516, 518, 520, 600]);
    faults.sort_by_key(check::Fault::visiting_order);
    let mut run = Run::new(&targets, &settings).unwrap();
    for fault in faults {
        let (world, scene) = run.go_to_worst(0, &fault).unwrap();
        let entity = world.scene(scene).unwrap().entity(fault.entity.id).unwrap();
        let (now, worst) = (entity.bounds(), fault.entity.bounds);
        assert!(now.min.distance(worst.min) + now.max.distance(worst.max) < 0.01, "{now:?} is not {fault:?}");
        assert_eq!(entity.verdict(), metes::Verdict::Outside, "{fault:?}");
    }
}

#[test]
fn each_fault_gets_a_picture_with_its_frame_and_its_border() {
    let sandbox = sandbox_with_five_faults();
    let outcome = sandbox.metes(&format!("render s {SMALL} --faults out/new"));
    outcome.assert(0, &["s-600.png shows entity 600: its mesh is 3.00 m past the east border, after clicking"]);
    for entity in [515, 516, 518, 520, 600] {
        let picture = picture(&sandbox, &format!("out/new/s-{entity}.png"));
        assert!(count(&picture, RED) > 10 && count(&picture, YELLOW) > 40, "{entity}");
    }
    let unplayed = sandbox.metes(&format!("render s {SMALL} --faults out --frames 30 --json")).json();
    assert_eq!(unplayed["pictures"].as_array().unwrap().len(), 4);

    sandbox.scene("s", &["0,0"], Batch::default().cube(512, at(f32::NAN, 1.0, 8.0)).cube(513, at(3e30, 1.0, 8.0)));
    sandbox.metes(&format!("render s {SMALL} --no-script --faults out")).assert(0, &["s-512.png", "s-513.png"]);
    sandbox.scene("s", &["0,0"], Batch::default().cube(512, at(8.0, 1.0, 8.0)));
    sandbox.metes(&format!("render s {SMALL} --no-script --faults out")).assert(0, &["No fault"]);
}
