//! Each kind of input, through the real SDK to its callback.

use std::fs;
use std::process::Command;

use metes::check::{Step, StepKind};
use metes::glam::{Vec2, Vec3};
use metes::input::{self, Action, InputError, Pointer, UiKind};
use serde_json::{Value, json};

use crate::interactive::{Client, MANIFEST, at, code};

const NOTHING: [&str; 0] = [];

fn walk_to(client: &mut Client, position: [f64; 3]) {
    let step = Step { frame: 0, address: "0xa".to_owned(), kind: StepKind::Move { position } };
    step.apply(client.host.world_mut()).unwrap();
}

#[test]
fn hover_down_and_up_come_in_order_and_no_quick_click_is_lost() {
    let mut client = Client::started("pointer");
    let entity = input::clickables(client.scene())[0].entity;
    client.input().set_pointer(Pointer::Ray { origin: at(8.0, 1.0, 8.0).into(), direction: Vec3::Z });
    for _ in 0..2 {
        assert_eq!(client.input().tap(Action::Primary).map(|target| target.entity), Some(entity));
    }
    client.input().set_pointer(Pointer::Off);
    assert_eq!(client.log(8), ["enter", "down true 11.50", "up", "down true 11.50", "up", "leave"]);
}

#[test]
fn a_key_has_its_own_range_and_the_hover_follows_the_camera() {
    let mut client = Client::started("pointer");
    walk_to(&mut client, at(8.0, 0.0, 4.0));
    client.input().look_at(at(8.0, 1.0, 12.0).into(), None).unwrap();
    assert_eq!(client.input().tap(Action::Primary), None);
    assert_eq!(client.log(3), ["enter"]);
    client.input().look_at(at(0.0, 1.0, 12.0).into(), None).unwrap();
    assert_eq!(client.log(3), ["leave"]);
}

#[test]
fn the_entity_ahead_of_the_player_gets_proximity_events_and_keys() {
    let mut client = Client::started("proximity");
    assert_eq!((client.input().tap(Action::Primary), client.log(3)), (None, vec![]));
    walk_to(&mut client, at(8.0, 0.0, 10.0));
    assert_eq!(client.log(3), ["near"]);
    assert!(client.input().tap(Action::Primary).unwrap().is_proximity);
    assert_eq!(client.log(3), ["used"]);
    client.input().look_at(at(8.0, 1.0, 0.0).into(), None).unwrap();
    assert_eq!(client.log(3), ["far"]);
}

#[test]
fn every_key_goes_down_and_up_even_after_the_player_has_left() {
    let mut client = Client::started("keys");
    for (action, number) in Action::ALL.into_iter().zip((0..15).filter(|&number| number != 3)) {
        client.input().tap(action);
        assert_eq!(client.log(2), [format!("[{number}]"), "[]".to_owned()]);
    }
    client.input().press(Action::Forward);
    client.input().press(Action::Jump);
    assert_eq!(client.log(5), ["[4,8]"]);
    walk_to(&mut client, at(8.0, 0.0, 20.0));
    client.input().press(Action::Left);
    assert_eq!(client.log(2), NOTHING);
    client.input().release_all();
    assert_eq!(client.log(2), ["[]"]);
}

#[test]
fn a_key_comes_up_though_its_target_has_gone() {
    let mut client = Client::started("vanishes");
    client.input().look_at(at(8.0, 1.0, 12.0).into(), None).unwrap();
    assert!(client.input().tap(Action::Pointer).is_some());
    assert_eq!((client.log(4), client.scene().entities().count()), (vec!["[0]".to_owned(), "[]".to_owned()], 0));
}

#[test]
fn the_scene_hears_of_the_cursor_and_can_unlock_it() {
    let mut client = Client::started("cursor");
    client.input().set_pointer(Pointer::Ray { origin: at(8.0, 1.0, 8.0).into(), direction: Vec3::X * 3.0 });
    client.input().move_cursor(Vec2::new(100.0, 50.0), Vec2::new(3.0, 0.0));
    client.input().move_cursor(Vec2::new(104.0, 50.0), Vec2::new(4.0, 0.0));
    assert_eq!(client.log(4), ["104 7 1", "104 0 1"]);
    client.input().set_locked(true);
    assert_eq!(client.log(4), ["locked true", "960 0 1"]);
    client.input().tap(Action::Secondary);
    assert_eq!(client.log(4), ["locked false", "104 0 1"]);
    assert!(!client.input().is_locked());
}

#[test]
fn each_ui_control_is_listed_with_its_text_and_calls_back() {
    let mut client = Client::started("ui");
    let (controls, id) = (input::ui_controls(client.scene()), client.id);
    let listed: Vec<_> = controls.iter().map(|control| (&*control.text, control.kind.clone())).collect();
    let menu = UiKind::Dropdown { options: vec!["Red".to_owned(), "Blue".to_owned()] };
    assert_eq!(
        listed,
        [("Build", UiKind::Button), ("Name", UiKind::TextField), ("Red", menu), ("Jump", UiKind::Button)]
    );
    assert_eq!(input::clickables(client.scene()), []);
    let [button, field, menu, jump] = [0, 1, 2, 3].map(|index| controls[index].entity);

    client.input().click_ui(id, button).unwrap();
    assert_eq!(client.log(5), ["enter", "down", "up", "leave"]);
    for (text, submit) in [("Zoë", false), ("Zoë", true), ("Zoë", true)] {
        client.input().type_text(id, field, text, submit).unwrap();
    }
    assert_eq!(client.log(4), ["typed Zoë", "submitted Zoë", "typed Zoë", "submitted Zoë", "typed Zoë"]);
    client.input().choose(id, menu, 1).unwrap();
    client.input().click_ui(id, jump).unwrap();
    assert_eq!(client.log(4), ["chose 1", "jumped"]);

    assert_eq!(client.input().choose(id, menu, 2), Err(InputError::NoOption { index: 2, count: 2 }));
    assert_eq!(client.input().type_text(id, button, "", true), Err(InputError::NoControl(button, "text field")));
    walk_to(&mut client, at(8.0, 0.0, 20.0));
    assert_eq!((client.input().click_ui(id, button), client.log(2)), (Err(InputError::NotInScene), vec![]));
}

#[test]
fn each_preloaded_asset_is_told_as_loading_and_then_as_what_came_of_it() {
    let paths = ["house.glb", "Sign.png", "broken.glb", "none.glb", "none.mp3"];
    let states = [[1; 5], [4, 4, 3, 2, 2]].into_iter().flat_map(|states| paths.iter().zip(states));
    let expected: Vec<_> = states.map(|(path, state)| format!("{path} {state}")).collect();
    assert_eq!(Client::new("preloads", "0xa").log(6), expected);
}

/// The scene's JSON report, with these events of a guest who starts in its middle.
fn check(case: &str, events: &[Value]) -> Value {
    let folder = tempfile::TempDir::new().unwrap();
    let join = json!({"event": "join", "primary": true, "position": at(8.0, 0.0, 8.0)});
    let lines = [join].into_iter().chain(events.to_vec()).zip((0..).step_by(5)).map(|(mut event, frame)| {
        (event["frame"], event["address"]) = (json!(frame), json!("0xa"));
        format!("{event}\n")
    });
    fs::create_dir(folder.path().join("bin")).unwrap();
    for (name, text) in [("scene.json", MANIFEST), ("bin/index.js", &code(case)), ("p", &lines.collect::<String>())] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_metes"));
    let output = command.args("check --json --frames 40 --players p".split(' ')).current_dir(&folder).output().unwrap();
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["scenes"][0].take()
}

#[test]
fn a_players_file_clicks_presses_and_uses_the_ui() {
    let click = json!({"event": "click", "text": "open", "action": "IA_PRIMARY"});
    let (look, back) =
        (json!({"event": "look", "at": at(8.0, 1.0, 12.0)}), json!({"event": "move", "position": at(8.0, 0.0, 1.0)}));
    let report = check("pointer", &[look, click.clone(), back, click]);
    assert_eq!(report["log"], json!(["enter", "down true 11.50", "up", "leave"]));
    assert!(report["problems"][0].as_str().unwrap().starts_with("p: line 5: the click misses entity 512"), "{report}");

    let hold = json!({"event": "press", "action": "left", "hold": true});
    let keys = [hold, json!({"event": "press", "action": "jump"}), json!({"event": "release", "action": "left"})];
    assert_eq!(check("keys", &keys)["log"], json!(["[7]", "[7,8]", "[7]", "[]"]));

    let report = check(
        "ui",
        &[
            json!({"event": "ui", "text": "Jump"}),
            json!({"event": "ui", "text": "Name", "value": "Al"}),
            json!({"event": "ui", "text": "Red", "option": 1}),
            json!({"event": "ui", "text": "Hidden"}),
        ],
    );
    assert_eq!(report["log"], json!(["jumped", "typed Al", "chose 1"]));
    let refusal = r#"p: line 5: where the player stands, no UI control that is shown has the text "Hidden""#;
    assert_eq!(report["problems"], json!([refusal]));
}

#[test]
fn a_scenes_own_tests_are_in_the_report() {
    let report = check("tests", &[]);
    let expected = json!([
        {"name": "moves the camera", "passed": true, "error": null},
        {"name": "fails", "passed": false, "error": "Error: on purpose"},
        {"name": "never ends", "passed": null, "error": null},
    ]);
    assert_eq!(report["tests"], expected);
    assert!(report["notes"].to_string().contains("its own tests: 1 of 3 passed, and 1 had not ended"), "{report}");
}
