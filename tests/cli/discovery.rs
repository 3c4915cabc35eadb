//! Which scenes a path means, and what `scene.json` says of where they are.

use serde_json::{Value, json};

use crate::Sandbox;
use crate::support::batch::{Batch, at};

fn paths(report: &Value) -> Vec<&str> {
    report["scenes"].as_array().unwrap().iter().map(|scene| scene["path"].as_str().unwrap()).collect()
}

fn sandbox_with(folders: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    folders.iter().for_each(|folder| sandbox.scene(folder, &["0,0"], Batch::default().cube(512, at(8.0, 1.0, 8.0))));
    sandbox
}

#[test]
fn a_path_is_a_folder_its_manifest_or_a_folder_above() {
    let sandbox = sandbox_with(&["all/b", "all/deep/a", "all/b/inner", "all/node_modules/sample", "all/.git/x", "."]);
    let outcome = sandbox.metes("check all/deep/a/scene.json all scene.json . --no-script --json");
    assert_eq!(paths(&outcome.json()), ["all/deep/a/scene.json", "all/b", "all/deep/a", "scene.json", "."]);
    assert_eq!(outcome.code, 0);
    assert_eq!(paths(&sandbox.metes("check --no-script --json").json()), ["."]);
}

#[test]
fn a_scene_inside_another_is_checked_or_named() {
    let sandbox = sandbox_with(&["s", "s/old/copy"]);
    sandbox.metes("check s --no-script").assert(0, &["another scene, s/old/copy, which was not checked"]);
    let report = sandbox.metes("check s s/old --no-script --json").json();
    assert_eq!((paths(&report), &report["scenes"][0]["notes"]), (vec!["s", "s/old/copy"], &json!([])));
}

#[test]
fn a_workspace_adds_its_scenes_once_each() {
    let sandbox = sandbox_with(&["w", "elsewhere"]);
    sandbox.scene("w/annex", &["1,0"], Batch::default().cube(512, at(-1.0, 1.0, 8.0)));
    let clean = r#"{"folders": [{"path": "."},
        {"path": "annex", "name": "x"}, {"path": "../elsewhere"}], "settings": {}}"#;
    for saved in [
        clean.to_owned(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace("annex", r".\\annex\\"),
        clean.replace("annex", " ./annex/ "),
    ] {
        sandbox.write("w/dcl-workspace.json", &saved);
        for path in ["w", "w/dcl-workspace.json"] {
            let outcome = sandbox.metes(&format!("check {path} --no-script --json"));
            assert_eq!((paths(&outcome.json()), outcome.code), (vec!["w", "w/annex", "w/../elsewhere"], 1), "{saved}");
        }
    }
    assert_eq!(paths(&sandbox.metes("check --no-script --json").json()), ["./elsewhere", "./w", "./w/annex"]);
}

#[test]
fn a_bad_workspace_is_a_problem_and_the_other_scenes_are_still_checked() {
    let sandbox = sandbox_with(&["w/a"]);
    sandbox.write("w/empty/readme", "");
    for (contents, words) in [
        (r#"{"folders": [{"path": "gone"}]}"#, "w/dcl-workspace.json lists this folder: No such file"),
        (r#"{"folders": [{"path": "empty"}]}"#, "there is no scene.json in it"),
        (r#"{"folders": []}"#, "\"folders\" is empty"),
        (r#"{"folders": ["a"]}"#, "expected an object with a \"path\""),
        ("{// scenes", "where it has \"// scenes\""),
    ] {
        sandbox.write("w/dcl-workspace.json", contents);
        sandbox.metes("check w --no-script").assert(2, &["dcl-workspace.json", words, "No faults among 1 entity"]);
    }
}

#[test]
#[cfg(unix)]
fn the_search_follows_links_and_survives_loops() {
    let sandbox = sandbox_with(&["all/a", "far/deep/b"]);
    for (target, link) in [("../far", "all/linked"), (".", "all/loop"), ("a", "all/twin"), ("gone", "all/broken")] {
        std::os::unix::fs::symlink(target, sandbox.0.path().join(link)).unwrap();
    }
    assert_eq!(paths(&sandbox.metes("check all --no-script --json").json()), ["all/a", "all/linked/deep/b"]);
    sandbox.metes("check all --no-script").assert(0, &["skipped all/broken, a broken link"]);
}

#[test]
fn the_guest_and_the_camera_start_in_the_middle_of_the_default_spawn_point() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    sandbox.scene("s", &["0,0"], batch.place(512, at(0.0, 0.0, 0.0).under(1)).place(513, at(0.0, 0.0, 0.0).under(2)));
    let point = |x: Value, is_default: bool| json!({"default": is_default, "position": {"x": x, "y": 2, "z": [4, 6]}});
    for (points, expected) in [
        (json!(null), [8.0, 0.0, 8.0]),
        (json!([]), [8.0, 0.0, 8.0]),
        (json!([point(json!(3), false), point(json!([42, 40]), true)]), [41.0, 2.0, 5.0]),
        (json!([point(json!([3]), false), point(json!(9), false)]), [3.0, 2.0, 5.0]),
        (json!([point(json!("3.5"), true)]), [3.5, 2.0, 5.0]),
        (json!([point(json!([40, 1e300]), true)]), [44.0, 2.0, 5.0]),
        (json!([{"position": {"y": -4}}]), [8.0, 0.0, 8.0]),
    ] {
        let land = json!({"parcels": ["5,5", "6,5", "7,5"], "base": "5,5"});
        sandbox.write("s/scene.json", json!({"scene": land, "spawnPoints": points}).to_string());
        let entities = &sandbox.metes("check s --no-script --frames 1 --json").json()["scenes"][0]["entities"];
        assert_eq!(json!([entities[0]["min"], entities[1]["min"]]), json!([expected, expected]), "{points}");
    }
    sandbox.write("s/scene.json", r#"{"spawnPoints": [{"position": {"x": "NaN"}}]}"#);
    sandbox
        .metes("check s --no-script")
        .assert(2, &["scene.json: a spawn point's coordinate must be a number", "line 1"]);
}

#[test]
fn portable_experiences_and_smart_wearables_have_no_land() {
    let sandbox = sandbox_with(&["ground"]);
    for folder in ["portable", "bare", "wearable"] {
        sandbox.scene(folder, &["0,0"], Batch::default().cube(512, at(500.0, 900.0, 8.0)));
    }
    sandbox.write(
        "portable/scene.json",
        sandbox.read("portable/scene.json").replacen('{', r#"{"isPortableExperience": true,"#, 1),
    );
    sandbox.write("bare/scene.json", r#"{"isPortableExperience": true}"#);
    sandbox.write("wearable/wearable.json", "{}");
    sandbox.write("p.jsonl", "");
    for folder in ["portable", "bare", "wearable"] {
        sandbox
            .metes(&format!("check {folder} --no-script --map m.svg"))
            .assert(0, &["no land", "No faults among 1 entity"]);
        let shared = sandbox.metes(&format!("check {folder} ground --no-script --players p.jsonl --json"));
        assert_eq!((shared.code, &shared.json()["scenes"][1]["players"][0]["id"]), (0, &json!(1)));
    }
}

#[test]
fn the_guest_starts_on_the_land_or_a_note_says_where() {
    let sandbox = sandbox_with(&["s"]);
    let check = |parcels: Value, x: Value, z: Value| {
        let (land, point) = (json!({"parcels": parcels, "base": "0,0"}), json!({"position": {"x": x, "z": z}}));
        sandbox.write("s/scene.json", json!({"scene": land, "spawnPoints": [point]}).to_string());
        let scene = sandbox.metes("check s --no-script --frames 1 --json").json()["scenes"][0].take();
        let notes = scene["notes"].as_array().unwrap().iter().filter(|note| note.to_string().contains("the guest"));
        (scene["players"].as_array().unwrap().len(), notes.cloned().collect::<Value>())
    };
    for (x, z) in [(json!([16, 20]), json!(3)), (json!(3), json!(99)), (json!(-5), json!(-5))] {
        assert_eq!(check(json!(["0,0"]), x, z), (1, json!([])));
    }
    let note = "the guest starts at 24.0, 0.0, 24.0, on parcel 1,1, which is not the scene's: move its spawn point";
    assert_eq!(check(json!(["0,0", "1,0", "0,1"]), json!(24), json!(24)), (0, json!([note])));
}

#[test]
#[cfg(unix)]
fn a_scene_below_a_link_in_another_is_named_once() {
    let sandbox = sandbox_with(&["outer", "lib/a/b"]);
    for (target, link) in [("../lib", "outer/link"), ("../lib", "outer/twin"), (".", "lib/loop"), (".", "outer/own")] {
        std::os::unix::fs::symlink(target, sandbox.0.path().join(link)).unwrap();
    }
    let notes = sandbox.metes("check outer --no-script --json").json()["scenes"][0]["notes"].take();
    let [note] = &notes.as_array().unwrap()[..] else { panic!("{notes}") };
    assert!(note.as_str().unwrap().contains("another scene, outer/link/a/b, which was not checked"), "{note}");
}
