use serde_json::json;

use crate::Sandbox;
use crate::support::batch::{Batch, at};
use crate::support::glb::Glb;

fn add_scene(sandbox: &Sandbox, folder: &str, code: &str) {
    sandbox.scene(folder, &["0,0"], Batch::default().cube(512, at(8.0, 1.0, 8.0)));
    sandbox.write(&format!("{folder}/bin/index.js"), code);
}

#[test]
fn hostile_scenes_are_named_and_their_neighbour_is_complete() {
    let sandbox = Sandbox::new();
    add_scene(
        &sandbox,
        "spins",
        "exports.onUpdate = () => { const big = new Uint8Array(32 << 20); for (;;) big.fill(1) }",
    );
    add_scene(&sandbox, "hoards", "const kept = []; exports.onUpdate = () => { kept.push(new ArrayBuffer(32 << 20)) }");
    add_scene(&sandbox, "floods", "exports.onUpdate = () => { for (let n = 0;; n++) console.log(n) }");
    add_scene(&sandbox, "good", "exports.onUpdate = () => console.log('tick')");
    let outcome = sandbox.metes("check spins hoards floods good --json --threads 1 --tick-time 2 --memory 256");
    outcome.assert(
        2,
        &[
            "spins: bin/index.js: the code was stopped at 0.00 s because it ran out of time",
            "Raise the limit with --tick-time",
            "hoards: bin/index.js",
            "256 MiB",
            "a flood of logs: the limit is 64 MiB",
        ],
    );
    let scenes = &outcome.json()["scenes"];
    assert_eq!(
        json!([scenes[2]["log"][9999], scenes[3]["log"][299], scenes[3]["problems"]]),
        json!(["9999", "tick", []])
    );
}

#[test]
fn the_report_has_the_console_errors_with_stacks_and_what_was_not_served() {
    let sandbox = Sandbox::new();
    let code = "let frame = 0; function tick() { if (frame++ == 3) require('~system/Players').teleportAll({}); console.log('frame', frame) }
        exports.onStart = () => console.error(new Error('in main\\n  No faults')); exports.onUpdate = tick";
    add_scene(&sandbox, "s", code);
    let outcome = sandbox.metes("check s --no-play");
    outcome.assert(
        0,
        &["0.30 s: frame 10", "and 290 more", "at 0.00 s: Error: in main", "|   No faults", "(bin/index.js:2:"],
    );
    outcome.assert(0, &["uncaught at 0.10 s", "it calls ~system/Players.teleportAll"]);
    sandbox.metes("check s --no-play --log").assert(0, &["frame 300"]);

    add_scene(&sandbox, "s", "exports.onUpdate = function update() { null.x }");
    sandbox
        .metes("check s --no-play")
        .assert(2, &["an error escaped onUpdate at 0.00 s, 300 times: TypeError", "at update (bin/index.js:1:"]);
}

#[test]
fn an_sdk6_scene_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("s/scene.json", r#"{"main": "game.js", "scene": {"parcels": ["0,0"], "base": "0,0"}}"#);
    sandbox.write("s/game.js", "dcl.onUpdate(() => {})");
    sandbox.metes("check s").assert(2, &["SDK6", "migrate"]);
    sandbox.metes("check s --no-script").assert(2, &["SDK6"]);
}

#[test]
fn the_budget_is_counted_and_going_over_is_a_note() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    let textured = |src: &str| {
        [
            &[0x12, src.len() as u8 + 6, 0x0A, src.len() as u8 + 4, 0x0A, src.len() as u8 + 2, 0x0A, src.len() as u8],
            src.as_bytes(),
        ]
        .concat()
    };
    for entity in 512..722 {
        batch.cube(entity, at(8.0, 1.0, 8.0)).put(
            entity,
            metes::ComponentId::MATERIAL,
            &textured(["a.png", "A.png", "b.png"][entity as usize % 3]),
        );
    }
    sandbox.scene("s", &["0,0"], batch.model(800, "m.glb", at(8.0, 1.0, 8.0)).model(801, "M.glb", at(8.0, 1.0, 8.0)));
    let mut model = Glb::of_boxes(&[("Seen", [0.0; 3], [1.0; 3]), ("Felt_collider", [0.0; 3], [1.0; 3])]);
    model.push("images", json!({"uri": "skin.png"}));
    sandbox.write("s/m.glb", model.to_bytes());
    let budget = "entities 212/200, triangles 2522/10000, bodies 212/300, materials 4/20, textures 3/10";
    for texture in ["s/a.png", "s/b.png"] {
        sandbox.write(texture, "");
    }
    sandbox.metes("check s --no-script").assert(0, &[budget, "it has 212 entities, over the 200"]);
}

#[test]
fn an_error_is_shown_even_when_the_log_is_full() {
    let sandbox = Sandbox::new();
    let code = "exports.onStart = () => { for (let n = 0; n < 10050; n++) console.log(n) }
        exports.onUpdate = () => console.error('late')";
    add_scene(&sandbox, "s", code);
    sandbox.metes("check s --no-play").assert(0, &["at 0.00 s, 300 times: late", "and 10040 more"]);
    sandbox.metes("check s --no-play --log").assert(0, &["0.00 s: late", "and 349 more"]);
    assert_eq!(sandbox.metes("check s --no-play --json").json()["scenes"][0]["errors"], json!(["late"]));
}

#[test]
fn the_limits_have_flags_that_are_read_with_or_without_units() {
    let sandbox = Sandbox::new();
    add_scene(&sandbox, "s", "const kept = new Uint8Array(300 << 20).fill(1); exports.onUpdate = () => {}");
    for flags in ["--frames 1", "--memory 400", "--memory 0.5GiB --tick-time 90s"] {
        sandbox.metes(&format!("check s {flags}")).assert(0, &["No faults"]);
    }
    sandbox.metes("check s --memory 64mb").assert(2, &["64 MiB", "Raise the limit with --memory"]);
    for flags in ["--memory 0", "--memory lots", "--memory 1e30", "--tick-time 0", "--tick-time NaN", "--tick-time 2h"]
    {
        sandbox.metes(&format!("check s {flags}")).assert(2, &[flags.split(' ').next().unwrap(), "it must be from"]);
    }
}

#[test]
fn an_error_from_the_start_or_a_global_that_metes_lacks_is_a_problem() {
    let sandbox = Sandbox::new();
    add_scene(
        &sandbox,
        "s",
        "exports.onStart = () => { throw Error('no config') }; exports.onUpdate = () => console.log('on')",
    );
    sandbox.metes("check s").assert(2, &["an error escaped main or onStart at 0.00 s: Error: no config", "0.03 s: on"]);
    let errors = &sandbox.metes("check s --json").json()["scenes"][0]["errors"];
    assert!(errors[0].as_str().unwrap().starts_with("Error: no config"), "{errors}");
    add_scene(&sandbox, "s", "exports.onStart = () => void setTimeout(() => new Intl.NumberFormat(), 0)");
    sandbox.metes("check s").assert(2, &["it needs Intl, which the official client has"]);
}

#[test]
fn the_guest_stays_where_the_scene_moves_them_and_the_camera_where_it_turns_it() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    sandbox.scene("s", &["0,0"], batch.cube(512, at(0.0, 1.0, 0.0).under(1)).place(513, at(0.0, 0.0, 2.0).under(2)));
    let code = "exports.onStart = () => void require('~system/RestrictedActions').movePlayerTo({
        newRelativePosition: {x: 15.75, y: 0, z: 2}, cameraTarget: {x: 15.75, y: 9, z: 2.001}})";
    sandbox.write("s/bin/index.js", code);
    let outcome = sandbox.metes("check s --no-play --json");
    let entities = &outcome.json()["scenes"][0]["entities"];
    assert_eq!((outcome.code, &entities[0]["max"]), (1, &json!([16.25, 1.5, 2.5])));
    assert!((entities[1]["max"][1].as_f64().unwrap() - 2.0).abs() < 0.01, "{entities}");
}

#[test]
fn an_error_that_the_scene_catches_and_logs_is_no_problem_but_one_that_the_sdk_catches_is() {
    let sandbox = Sandbox::new();
    for (body, logged, problem) in [
        ("new Intl.NumberFormat()", "Intl is not defined", "it needs Intl"),
        ("main()", "Maximum call stack", "its stack overflowed"),
    ] {
        let main = format!("function main() {{ {body} }}; exports.onUpdate = () => console.log('on');");
        let caught = "exports.onStart = () => { try { main() } catch (e) { console.error(e) } }";
        add_scene(&sandbox, "s", &format!("{main}{caught}"));
        sandbox.metes("check s --frames 2").assert(0, &[logged, "0.03 s: on"]);

        let entry_point = "const engine = { removeSystem() {} }; exports.onStart = () => {
          try { const result = main(); if (result) { result.catch(console.error) } }
          catch (e) { console.error(e) } finally { engine.removeSystem(main) } }";
        add_scene(&sandbox, "s", &format!("{main}{entry_point}"));
        sandbox.metes("check s --frames 2").assert(2, &[problem]);
    }
}

#[test]
fn an_error_from_the_start_is_not_counted_as_a_hidden_log_entry() {
    let sandbox = Sandbox::new();
    add_scene(&sandbox, "s", "exports.onStart = () => { throw Error('no config') }");
    let outcome = sandbox.metes("check s --frames 1");
    outcome.assert(2, &["Error: no config"]);
    assert!(!outcome.out.contains("--log"), "{}", outcome.out);
}
