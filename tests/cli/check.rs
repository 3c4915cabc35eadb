use metes::ComponentId;
use serde_json::{Value, json};

use crate::Sandbox;
use crate::support::batch::{Batch, at, gltf_container, visibility};
use crate::support::glb::Glb;

#[test]
fn a_fault_names_the_entity_the_model_the_part_the_side_and_the_metres() {
    let sandbox = Sandbox::new();
    sandbox.scene(
        "s",
        &["4,4", "4,5", "5,5"],
        Batch::default().model(512, "models/Inn.glb", at(8.0, 0.0, 8.0)).name(512, "The inn"),
    );
    let parts = [
        ("Hall", [-2.0; 3], [2.0; 3]),
        ("Porch", [-9.5, 0.0, 0.0], [0.0, 1.0, 1.0]),
        ("Step_collider", [0.0, 0.0, -10.25], [1.0; 3]),
    ];
    sandbox.write("s/models/inn.glb", Glb::of_boxes(&parts).to_bytes());
    let outcome = sandbox.metes("check s --no-script");
    outcome.assert(
        1,
        &["entity 512 \"The inn\", model models/Inn.glb", "collider \"Step_collider\" is 2.25 m past the south border"],
    );
    outcome.assert(1, &["part \"Porch\" is 1.50 m past the east border, over parcel 5,4"]);
    assert!(!outcome.out.contains("Hall"));
}

#[test]
fn an_empty_pivot_or_a_hidden_mesh_is_a_note_but_a_sound_is_a_fault() {
    let (sandbox, away) = (Sandbox::new(), at(-5.0, 0.0, 8.0));
    sandbox.scene("pivot", &["0,0"], Batch::default().place(512, away));
    sandbox.scene("sound", &["0,0"], Batch::default().place(512, away).put(512, ComponentId::AUDIO_SOURCE, &[0x08, 1]));
    sandbox.scene(
        "hidden",
        &["0,0"],
        Batch::default().cube(512, away).put(512, ComponentId::VISIBILITY, &visibility(false, false)),
    );
    sandbox.metes("check pivot --no-script").assert(0, &["note", "empty pivot", "No faults"]);
    sandbox.metes("check sound --no-script").assert(1, &["its position is 5.00 m past the west border"]);
    sandbox.metes("check hidden --no-script").assert(0, &["entity 512 is outside, but does no harm as it is hidden"]);
}

#[test]
fn the_json_has_every_entity_with_its_box_and_reason() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    batch.cube(512, at(16.0, 0.5, 16.0)).cube(513, at(-1.0, 1.0, 1.0)).cube(514, at(1.0, 50.0, 1.0));
    batch.cube(515, at(1.0, f32::NAN, 1.0)).cube(66052, at(0.0, 1.0, 2.0).under(1));
    sandbox.scene("s", &["9,9", "9,10", "10,10"], &mut batch);
    let report = sandbox.metes("check s --no-script --json --frames 1 --simd portable --threads 1").json();
    let scene = &report["scenes"][0];
    assert_eq!(
        json!([report["simd"], scene["path"], scene["problems"], scene["log"]]),
        json!(["portable", "s", [], []])
    );
    let row = |entity: &Value| json!([entity["id"], entity["inside"], entity["reason"], entity["min"], entity["max"]]);
    let expected = json!([
        [512, false, "parcels", [15.5, 0.0, 15.5], [16.5, 1.0, 16.5]],
        [513, false, "outer", [-1.5, 0.5, 0.5], [-0.5, 1.5, 1.5]],
        [514, false, "height", [0.5, 49.5, 0.5], [1.5, 50.5, 1.5]],
        [515, false, "invalid", null, null],
        [66052, true, null, [7.5, 0.5, 9.5], [8.5, 1.5, 10.5]],
    ]);
    assert_eq!(scene["entities"].as_array().unwrap().iter().map(row).collect::<Value>(), expected);
}

#[test]
fn what_cannot_be_checked_is_a_problem_and_the_other_scenes_are_still_judged() {
    let sandbox = Sandbox::new();
    for folder in ["cut", "manifest", "fine"] {
        sandbox.scene(folder, &["0,0"], Batch::default().cube(512, at(-1.0, 1.0, 1.0)));
    }
    sandbox.write("cut/main.crdt", [68, 0, 0, 0, 1, 0, 0, 0, 0]);
    sandbox.write("manifest/scene.json", "{\"scene\":");
    sandbox.scene("absent", &["0,0"], Batch::default().model(512, "gone.glb", at(1.0, 1.0, 1.0)));
    sandbox.scene("escape", &["0,0"], Batch::default().model(512, "../fine/scene.json", at(1.0, 1.0, 1.0)));
    sandbox.write("empty/readme", "");

    let outcome =
        sandbox.metes("check cut manifest absent escape nowhere empty fine/main.crdt fine --no-script --json");
    let causes =
        ["main.crdt: message at byte 0", "scene.json: EOF", "gone.glb: there is no such", "outside the scene's folder"];
    let causes = causes.into_iter().chain(["No such file", "no scene.json", "neither a folder"]);
    let report = outcome.json();
    for (index, cause) in causes.enumerate() {
        assert!(report["scenes"][index]["problems"][0].as_str().unwrap().contains(cause), "{cause}: {report}");
        assert!(outcome.errors.contains(cause));
    }
    assert_eq!((outcome.code, &report["scenes"][7]["entities"][0]["inside"]), (2, &json!(false)));
}

#[test]
fn a_scene_that_is_not_built_passes_only_with_no_script() {
    let sandbox = Sandbox::new();
    sandbox.scene("s", &["0,0"], &mut Batch::default());
    sandbox.metes("check s").assert(2, &["not built", "bin/index.js", "--no-script"]);
    sandbox.metes("check s --no-script").assert(0, &["No faults"]);
}

#[test]
fn a_scenes_text_stays_text_in_the_terminal_the_json_and_the_map() {
    let (sandbox, name) = (Sandbox::new(), "\u{1b}[2J\n\0\u{202e}</text><script>&\"");
    sandbox.scene(
        "s",
        &["0,0"],
        Batch::default().cube(512, at(-1.0, 1.0, 1.0)).name(512, name).model(513, name, at(1.0, 1.0, 1.0)),
    );
    let outcome = sandbox.command("check s --no-script --map m.svg").env("CLICOLOR_FORCE", "1").output().unwrap();
    let text = String::from_utf8(outcome.stdout).unwrap();
    assert!(
        !text.contains("\u{1b}[2J") && !text.contains(['\0', '\u{202e}']) && text.contains(r"\u{1b}[2J\n"),
        "{text}"
    );

    let outcome = sandbox.metes("check s --no-script --json");
    assert_eq!(outcome.json()["scenes"][0]["entities"][0]["name"], name);
    assert!(outcome.errors.lines().skip(1).all(|line| line.starts_with("     | ")), "{}", outcome.errors);

    let map = sandbox.read("m.svg");
    let map = roxmltree::Document::parse(&map).unwrap();
    assert!(!map.descendants().any(|node| node.has_tag_name("script")));
    assert!(map.descendants().any(|node| node.text().is_some_and(|text| text.contains("</text><script>&"))));
}

#[test]
fn the_map_draws_each_fault_within_the_picture() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    batch
        .cube(512, at(8.0, 1.0, 8.0))
        .cube(513, at(16.0, 1.0, 8.0))
        .cube(514, at(3e38, 1.0, -3e38))
        .cube(515, at(f32::NAN, 1.0, 1.0));
    sandbox.scene("s", &["0,0"], &mut batch);
    sandbox.metes("check s nowhere --no-script --map m.svg").assert(2, &[]);
    let map = sandbox.read("m.svg");
    let map = roxmltree::Document::parse(&map).unwrap();
    let drawn = |class| {
        map.descendants()
            .filter(move |node| node.attribute("class") == Some(class))
            .filter_map(|node| node.attribute("d"))
    };
    // Each is in the plan and in the side view.
    assert_eq!((drawn("inside").count(), drawn("fault").count()), (2, 4));
    let numbers = drawn("fault").flat_map(|path| path.split(['M', 'L', 'Z', ' '])).filter(|number| !number.is_empty());
    assert!(numbers.map(|number| number.parse::<f32>().unwrap()).all(|number| (0.0..976.0).contains(&number)));
}

#[test]
fn a_fault_says_what_the_entity_has_and_where_its_transform_puts_it() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    batch.place(512, at(8.0, 0.0, 8.0).turned(90.0)).cube(513, at(9.25, -0.001, 0.0).under(512));
    batch.put(514, ComponentId::GLTF_CONTAINER, &gltf_container("m.glb")).put(514, ComponentId::AUDIO_SOURCE, &[]);
    sandbox.write("s/m.glb", Glb::of_boxes(&[("Box", [-1.0; 3], [1.0; 3])]).to_bytes());
    sandbox.scene("s", &["4,4", "3,4", "4,5"], &mut batch);
    sandbox.metes("check s --no-script").assert(
        1,
        &[
            "it has MeshRenderer and a Transform at 9.25, 0, 0 whose parent is entity 512\n",
            "it has GltfContainer, AudioSource and no Transform\n",
            "within x -16 (west) to 16 (east), and z 0 (south) to 32 (north)",
        ],
    );
    let fault = &sandbox.metes("check s --no-script --json").json()["scenes"][0]["faults"][0];
    assert_eq!(
        json!([fault["components"], fault["position"][0], fault["parent"], fault["made_at"]]),
        json!([["MeshRenderer"], 9.25, 512, []])
    );
}

#[test]
fn a_manifest_that_was_typed_by_hand_is_read_or_its_slip_is_quoted() {
    let sandbox = Sandbox::new();
    sandbox.write("s/a.js", "exports.onUpdate = () => {}");
    for (members, code, words) in [
        (r#""runtimeVersion": 7.0, "main": "a.js""#, 0, "No faults"),
        (r#""runtimeVersion": " 7.0", "main": "a.js", "display": {"title": ""}"#, 0, "s: 1 parcel"),
        (r#""ecs7": "true", "main": "a.js""#, 0, "No faults"),
        (r#""runtimeVersion": "7", "main": """#, 2, "names no code"),
        (r#""worldConfiguration": false"#, 2, "expected an object for \"worldConfiguration\""),
        ("\n  // the code\n\"main\": \"a.js\"", 2, "line 2 column 3, where it has \"// the code\""),
        ("“main”: “a.js”", 2, "where it has \"“main”"),
        ("\"main\":\u{a0}\"a.js\"", 2, r"\u{a0}"),
    ] {
        sandbox.write("s/scene.json", format!(r#"{{"scene": {{"parcels": ["0,0"], "base": "0,0"}}, {members}}}"#));
        sandbox.metes("check s --frames 1").assert(code, &[words]);
    }
}

#[test]
fn a_model_that_the_official_client_would_not_load_gets_a_note() {
    let sandbox = Sandbox::new();
    sandbox.scene("s", &["0,0"], Batch::default().model(512, "./m.gltf", at(8.0, 1.0, 8.0)));
    let needs = json!(["EXT_texture_webp"]);
    let model = json!({"asset": {"version": "2.0"}, "extensionsUsed": needs, "extensionsRequired": needs});
    sandbox.write("s/m.gltf", model.to_string());
    sandbox
        .metes("check s --no-script")
        .assert(0, &["./m.gltf: the official client will not find it", "EXT_texture_webp"]);
}
