//! A result that can be kept green: the order of faults, `--accept` and `--tolerance`.

use metes::{ComponentId, Primitive};
use serde_json::json;

use crate::Sandbox;
use crate::support::batch::{Batch, at};

const FILE: &str = "s/.metes-accepted.json";
const CODE: &str = "s/bin/index.js";
const IDLE: &str = "exports.onUpdate = () => {}";

/// Cubes that reach so far past the west border, numbered from `first`, and a model that is missing.
fn save(sandbox: &Sandbox, first: u32, overhangs: &[f32]) {
    let mut batch = Batch::default();
    overhangs.iter().zip(first..).for_each(|(metres, id)| _ = batch.cube(id, at(0.5 - metres, 1.0, 8.0)));
    sandbox.scene("s", &["0,0"], batch.model(first + 50, "gone1.glb", at(8.0, 1.0, 8.0)));
    sandbox.write(CODE, IDLE);
}

#[test]
fn what_is_accepted_fails_only_when_it_gets_worse() {
    let sandbox = Sandbox::new();
    save(&sandbox, 512, &[2.0, 1.0]);
    sandbox.metes("check s --frames 2 --accept").assert(0, &["accepted 2 faults and 1 problem", "No new faults"]);
    sandbox.metes("check s --no-script --no-accepted").assert(2, &["2 faults"]);
    let written = sandbox.read(FILE);
    for (overhangs, failing) in [
        (&[-5.0, 1.0, 2.0][..], json!([])),
        (&[0.5, 1.5], json!([])),
        (&[2.0, 1.1], json!([701])),
        (&[2.1], json!([700])),
        (&[0.3, 1.0, 2.0], json!([700])),
        (&[2.0, -16.0], json!([701])),
    ] {
        save(&sandbox, 700, overhangs);
        let scene = sandbox.metes("check s --no-script --json").json()["scenes"][0].take();
        let ids: Vec<_> = scene["faults"].as_array().unwrap().iter().map(|fault| &fault["id"]).collect();
        assert_eq!((json!(ids), &scene["problems"]), (failing, &json!([])), "{overhangs:?}");
    }
    save(&sandbox, 900, &[1.0, 2.0]);
    sandbox.metes("check s --frames 2 --accept").assert(0, &[]);
    assert_eq!(sandbox.read(FILE), written);

    sandbox.scene("s", &["0,0"], Batch::default().model(512, "gone2.glb", at(8.0, 1.0, 8.0)));
    sandbox.metes("check s --no-script").assert(2, &["gone2.glb", "3 entries match nothing"]);
}

#[test]
fn errors_are_known_by_their_words_and_the_budget_may_not_grow() {
    let sandbox = Sandbox::new();
    let save = |cubes: u32, code: &str| {
        let mut batch = Batch::default();
        (512..512 + cubes).for_each(|id| _ = batch.cube(id, at(8.0, 1.0, 8.0)));
        sandbox.scene("s", &["0,0"], &mut batch);
        sandbox.write("s/bin/index.js", code);
        sandbox.metes("check s --frames 9 --deny budget")
    };
    save(210, "exports.onUpdate = () => { throw Error('old') }").assert(2, &[]);
    sandbox.metes("check s --frames 9 --deny budget --accept").assert(0, &["0 faults and 2 problems"]);
    let later = "let n = 0\n\nexports.onUpdate = () => { if (n++ == 5) throw Error('old') }";
    save(205, later).assert(0, &[]);
    save(211, later).assert(2, &["too many entities"]);
    save(205, &later.replace("old", "new")).assert(2, &["Error: new"]);
}

#[test]
fn a_scene_that_was_not_checked_cannot_be_accepted_and_keeps_its_file() {
    let sandbox = Sandbox::new();
    save(&sandbox, 512, &[1.0]);
    sandbox.metes("check s --frames 2 --accept").assert(0, &[]);
    let written = sandbox.read(FILE);
    sandbox.metes("check s --no-script --accept").assert(2, &["cannot be used with"]);
    let refused = |words: &str| {
        sandbox.metes("check s --frames 40 --tick-time 200ms --accept").assert(2, &[words, "was not written"]);
        assert_eq!(sandbox.read(FILE), written);
    };
    for (code, words) in [
        ("exports.onStart = () => { for (;;); }", "was stopped"),
        ("exports.onStart = () => { throw Error('early') }", "escaped main or onStart"),
        ("let n = 0; exports.onUpdate = () => { throw Error('x'.repeat(n++)) }", "distinct errors or more"),
    ] {
        sandbox.write(CODE, code);
        refused(words);
    }
    std::fs::remove_file(sandbox.0.path().join(CODE)).unwrap();
    refused("bin/index.js");

    sandbox.write(CODE, "exports.onStart = () => { throw Error('early') }");
    sandbox
        .write(FILE, r#"{"problems": [{"problem": "bin/index.js: an error escaped main or onStart: Error: early"}]}"#);
    sandbox.metes("check s --frames 2").assert(2, &["Error: early"]);
}

#[test]
fn an_error_is_known_by_all_of_its_own_message() {
    for statement in ["throw Error", "console.error", "Promise.reject"] {
        let sandbox = Sandbox::new();
        sandbox.scene("s", &["0,0"], &mut Batch::default());
        let check = |frame: usize, message: &str, flags: &str| {
            let lines = "\n".repeat(frame);
            let code =
                format!("let n = 0;{lines}exports.onUpdate = () => {{ if (++n == {frame}) {statement}('{message}') }}");
            sandbox.write(CODE, code);
            sandbox.metes(&format!("check s --frames 9 --deny errors{flags}"))
        };
        check(1, "login 1 failed (a) (401)", " --accept").assert(0, &["and 1 problem"]);
        check(4, "login 1 failed (a) (401)", "").assert(0, &["and 1 problem"]);
        for other in ["login 1 failed (a) (500)", "login 2 failed (a) (401)", "login 1 failed (a) (401)\\nagain"] {
            check(1, other, "").assert(2, &["1 entry matches nothing"]);
        }
    }
}

#[test]
fn an_error_with_another_number_in_each_frame_and_copy_is_one_error() {
    let sandbox = Sandbox::new();
    sandbox.scene("s", &["0,0"], &mut Batch::default());
    sandbox.write(
        CODE,
        "exports.onUpdate = () => { throw Error(`door1 at ${Math.random() - 0.5} after ${Date.now()}ms`) }",
    );
    sandbox.metes("check s --frames 40 --guests 2 --accept").assert(0, &["0 faults and 1 problem"]);
    sandbox.metes("check s --frames 40 --seed 9").assert(0, &["0 faults and 1 problem"]);
}

#[test]
fn another_guests_error_is_listed_if_only_its_numbers_differ() {
    let sandbox = Sandbox::new();
    sandbox.scene("s", &["0,0"], &mut Batch::default());
    sandbox.write(CODE, "const n = Math.random(); exports.onUpdate = () => { throw Error(`drew (${n})`) }");
    sandbox.metes("check s --frames 3 --guests 2").assert(2, &["in the copy of Guest 2"]);
}

#[test]
fn a_number_in_a_files_name_makes_it_another_file() {
    let sandbox = Sandbox::new();
    let save = |src| sandbox.scene("s", &["0,0"], Batch::default().model(512, src, at(8.0, 1.0, 8.0)));
    sandbox.write(CODE, "exports.onUpdate = () => {}");
    save("1.glb");
    sandbox.metes("check s --frames 2 --accept").assert(0, &[]);
    save("2.glb");
    sandbox.metes("check s --frames 2").assert(2, &["2.glb"]);
}

#[test]
fn a_fault_that_gets_better_stays_accepted_and_no_side_may_grow() {
    let sandbox = Sandbox::new();
    sandbox.write(CODE, IDLE);
    let check = |north: f32, east: f32, collides: bool, flags: &str| {
        let mut batch = Batch::default();
        batch.cube(512, at(15.5 + east, 1.0, 15.5 + north));
        if collides {
            batch.put(512, ComponentId::MESH_COLLIDER, &Primitive::Box.to_mesh_collider());
        }
        sandbox.scene("s", &["0,0"], &mut batch);
        sandbox.metes(&format!("check s --frames 2{flags}"))
    };
    check(1.0, 0.5, true, " --accept").assert(0, &[]);
    for (north, east, collides, code) in
        [(-3.0, 0.5, true, 0), (1.0, 0.5, false, 0), (1.0, 0.9, true, 1), (-3.0, 0.9, true, 1), (1.0, -15.3, true, 1)]
    {
        check(north, east, collides, "").assert(code, &[]);
    }
    check(1.0, 0.5, false, " --accept").assert(0, &[]);
    check(1.0, 0.5, true, "").assert(1, &[]);
}

#[test]
fn any_entry_or_the_whole_text_may_be_deleted() {
    let sandbox = Sandbox::new();
    save(&sandbox, 512, &[1.0, 2.0]);
    sandbox.metes("check s --frames 2 --accept").assert(0, &[]);
    let written = sandbox.read(FILE);
    for metres in ["1.0", "2.0"] {
        sandbox.write(FILE, written.split_inclusive('\n').filter(|line| !line.contains(metres)).collect::<String>());
        sandbox.metes("check s --no-script").assert(1, &["accepted 1 fault and 1 problem"]);
    }
    sandbox.write(FILE, "\u{feff}\r\n");
    assert_eq!(sandbox.metes("check s --no-script").out, sandbox.metes("check s --no-script --no-accepted").out);
    let quoted = metes::check::Accepted::from_json(br#"{"problems": [{"problem": "\",]",},],}"#).unwrap();
    assert!(quoted.to_json().contains(r#""\",]""#));
}

#[test]
fn no_output_replaces_what_is_accepted_or_ignored_or_a_good_recording() {
    let sandbox = Sandbox::new();
    sandbox.scene("s", &["0,0"], &mut Batch::default());
    for (flags, file, words) in [
        ("--report", FILE, "another name"),
        ("--map", "s/.dclignore", "another name"),
        ("--no-script --record", "v.jsonl", "nothing to write"),
        ("--record", "v.jsonl", "v.jsonl was not written"),
    ] {
        sandbox.write(file, "{}");
        sandbox.metes(&format!("check s {flags} {file}")).assert(2, &[words]);
        assert_eq!(sandbox.read(file), "{}");
    }
}

#[test]
fn the_file_may_be_saved_in_peoples_own_ways() {
    let sandbox = Sandbox::new();
    save(&sandbox, 512, &[1.0]);
    sandbox.metes("check s --frames 2 --accept").assert(0, &[]);
    let clean = sandbox.read(FILE);
    let retyped = clean.replace("1.0", "\" 1 \"").replace("west", " West").replace('\n', "\r\n");
    sandbox.write(FILE, format!("\u{feff}{retyped}"));
    sandbox.metes("check s --no-script").assert(0, &[]);
    for (text, words) in [
        (clean.replace("metres", "meters"), "unknown field `meters`"),
        (clean.replace("1.0", "\"1,5\""), "\"1,5\" is not a number at line 3"),
        (format!("<<<<<<< HEAD\n{clean}"), "where it has \"<<<<<<< HEAD\""),
    ] {
        sandbox.write(FILE, text);
        sandbox.metes("check s --no-script").assert(2, &[".metes-accepted.json: ", words]);
    }
}

#[test]
fn colliders_come_first_and_then_the_furthest_out() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    batch.cube(512, at(-1.0, 1.0, 8.0)).cube(513, at(-5.0, 1.0, 8.0)).place(514, at(0.0, 1.0, 8.0));
    sandbox.scene("s", &["0,0"], batch.put(514, ComponentId::MESH_COLLIDER, &Primitive::Box.to_mesh_collider()));
    assert_eq!(sandbox.metes("check s --no-script --json").json()["scenes"][0]["fault_groups"], json!([[2], [1], [0]]));
    let out = sandbox.metes("check s --no-script").out;
    assert!(["entity 514", "entity 513", "entity 512"].map(|label| out.find(label).unwrap()).is_sorted(), "{out}");
}

#[test]
fn the_tolerance_is_how_far_a_thing_may_reach() {
    let sandbox = Sandbox::new();
    sandbox.scene("s", &["0,0"], Batch::default().cube(512, at(0.2, 1.0, 8.0)));
    for (tolerance, code) in [("0", 1), ("0.29", 1), ("0.31", 0), ("31cm", 0), ("-1", 2), ("8", 2), ("NaN", 2)] {
        sandbox.metes(&format!("check s --no-script --tolerance {tolerance}")).assert(code, &[]);
    }
}

#[test]
fn a_fault_says_when_a_cycle_of_parents_put_it_there() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    sandbox.scene(
        "s",
        &["0,0"],
        batch.cube(512, at(0.0, 1.0, 0.0).under(513)).place(513, at(8.0, 0.0, 8.0).under(512)),
    );
    sandbox.metes("check s --no-script").assert(1, &["Its parents form a cycle"]);
    sandbox.scene("s", &["0,0"], batch.cube(512, at(0.0, 1.0, 0.0).under(513)).place(513, at(0.0, 0.0, 8.0)));
    assert!(!sandbox.metes("check s --no-script").out.contains("cycle"));
}
