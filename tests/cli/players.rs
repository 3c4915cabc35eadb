use serde_json::json;

use crate::Sandbox;
use crate::support::batch::{Batch, at};

const JOIN: &str =
    r#"{"frame": 0, "event": "join", "address": "0xAB", "name": "one", "primary": true, "position": [8, 0, 8]}"#;

fn step(frame: u32, x: f32) -> String {
    json!({"frame": frame, "event": "move", "address": "0xab", "position": [x, 0, 8]}).to_string()
}

/// Scene `a` puts a hat on the primary player.
fn sandbox_with(lines: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.scene("a", &["0,0"], Batch::default().cube(512, at(0.0, 2.0, 0.0).under(1)).name(512, "Hat"));
    sandbox.scene("b", &["1,0"], &mut Batch::default());
    sandbox.write("p.jsonl", lines.join("\n"));
    sandbox
}

const CHECK: &str = "check a b --no-script --players p.jsonl";

#[test]
fn a_file_that_is_longer_than_an_hour_is_played_for_an_hour() {
    let sandbox = sandbox_with(&[JOIN, &step(400, 20.0), &step(420, 8.0), &step(200_000, 9.0)]);
    sandbox.metes(CHECK).assert(1, &["outside from 13.33 s"]);
    sandbox.metes("check a --no-script --play").assert(2, &["cannot play with --no-script"]);
}

#[test]
fn more_than_three_frames_outside_is_a_fault_with_its_time_and_its_worst() {
    sandbox_with(&[JOIN, &step(30, 20.0), &step(33, 8.0)]).metes(CHECK).assert(0, &["No faults"]);
    sandbox_with(&[JOIN, &step(299, 20.0)]).metes(CHECK).assert(1, &["from 9.97 s to the end"]);

    let sandbox = sandbox_with(&[JOIN, &step(30, 20.0), &step(31, 25.0), &step(32, 18.0), &step(34, 8.0)]);
    sandbox.metes(CHECK).assert(1, &["\"Hat\"", "outside from 1.00 s, for 0.13 s", "9.50 m past the east border"]);
    let scene = &sandbox.metes(&format!("{CHECK} --json")).json()["scenes"][0];
    let fault = &scene["faults"][0];
    assert_eq!(
        json!([fault["id"], fault["began_s"], fault["worst_metres"], scene["entities"][0]["inside"]]),
        json!([512, 1.0, 9.5, true])
    );

    let twice = sandbox_with(&[JOIN, &step(30, 20.0), &step(45, 8.0), &step(60, 20.0), &step(75, 8.0)]);
    twice.metes(CHECK).assert(1, &["outside 2 times from 1.00 s, for 1.00 s in all"]);
}

#[test]
fn without_a_primary_a_guest_stands_in_the_first_scene_and_all_are_on_the_map() {
    let sandbox = sandbox_with(&[&JOIN.replace("true", "false").replace("one", "<one>"), &step(5, 24.0)]);
    let report = sandbox.metes(&format!("{CHECK} --json --map m.svg")).json();
    assert_eq!(report["scenes"][0]["players"][0]["id"], 1);
    assert_eq!(
        report["scenes"][1]["players"],
        json!([{"id": 32, "address": "0xab", "name": "<one>", "position": [24.0, 0.0, 8.0]}])
    );
    let map = sandbox.read("m.svg");
    assert_eq!(
        roxmltree::Document::parse(&map).unwrap().descendants().filter(|node| node.has_tag_name("circle")).count(),
        2
    );
}

#[test]
fn a_file_as_people_save_it_gives_the_clean_result() {
    let clean = format!("{JOIN}\n{}\n{}\n", step(9, 30.0), step(9, 20.0));
    let sandbox = sandbox_with(&[&clean]);
    let expected = sandbox.metes(CHECK).out;
    assert!(expected.contains("4.50 m"));
    for saved in [
        format!("\u{feff}{clean}"),
        clean.replace('\n', " \r\n\r\n  "),
        clean.replace("\"event\"", "\"Event\"").replace("move", "Move").replace("0xab", "0XAb "),
        clean.replace("\"frame\":9", "\"frame\":9.0"),
        clean.replace('\n', "\r"),
        clean.replace(',', ",\n  "),
        clean.replace("\"one\"", "null"),
        format!("{}\n{}\n{JOIN}", step(9, 30.0), step(9, 20.0)),
    ] {
        sandbox.write("p.jsonl", &saved);
        assert_eq!(sandbox.metes(CHECK).out, expected, "{saved}");
    }
}

#[test]
fn a_malformed_line_is_an_error_with_its_number() {
    for (line, cause) in [
        ("{\"frame\": 1,", "EOF"),
        ("[1]", "this is an array"),
        ("// walk", "where it has \"// walk\""),
        ("\u{a0}\n{}", "expected value"),
        (r#"{"frame": "1", "event": "leave", "address": "a"}"#, "`frame`: invalid type: string"),
        (r#"{"frame": 1.5, "event": "leave", "address": "a"}"#, "`frame` is 1.5"),
        (&JOIN.replace("0, 8]", "null, 8]"), "`join.position[1]`: invalid type: null"),
        (&JOIN.replace("0, 8]", "NaN, 8]"), "where it has \"NaN"),
        (r#"{"frame": 1, "event": "jump", "address": "a"}"#, "unknown variant `jump`"),
        (r#"{"frame": -1, "event": "leave", "address": "a"}"#, "-1"),
        (r#"{"frame": 1, "event": "move", "address": "a"}"#, "missing field `position`"),
        (r#"{"frame": 1, "event": "move", "address": "a", "position": [1e999, 0, 0]}"#, "out of range"),
        (&JOIN.replace("primary", "primry"), "unknown field `primry`"),
    ] {
        sandbox_with(&[JOIN, "", line]).metes(CHECK).assert(2, &["p.jsonl: line 3", cause]);
    }
    sandbox_with(&[]).metes("check a --players none.jsonl").assert(2, &["none.jsonl", "No such file"]);
}

#[test]
fn a_file_that_is_empty_too_large_or_not_utf8_says_so() {
    let sandbox = sandbox_with(&[]);
    sandbox.metes(CHECK).assert(0, &["the players file has no events"]);
    sandbox.write("p.jsonl", b"\xFF\xFE{\0");
    sandbox.metes(CHECK).assert(2, &["p.jsonl", "save it as UTF-8"]);
    std::fs::File::create(sandbox.0.path().join("p.jsonl")).unwrap().set_len((256 << 20) + 1).unwrap();
    sandbox.metes(CHECK).assert(2, &["p.jsonl: it is over 256 MiB"]);
}

#[test]
fn a_refused_event_is_a_problem_and_the_rest_is_played() {
    let (stranger, giant) = (step(1, 1.0).replace("0xab", "0xcd"), JOIN.replace("one", &"x".repeat(600)));
    let outcome =
        sandbox_with(&[JOIN, &stranger, &giant, &step(2, 1e30), &step(3, 20.0), &step(999_999, 8.0)]).metes(CHECK);
    outcome.assert(
        2,
        &["line 2: unknown player 0xcd", "line 3: the name is over", "line 4: the pose", "4.50 m", "raise --frames"],
    );
}

#[test]
fn scenes_that_overlap_cannot_share_a_world() {
    let sandbox = sandbox_with(&[JOIN]);
    sandbox.scene("b", &["1,0", "0,0"], &mut Batch::default());
    sandbox.metes(CHECK).assert(2, &["overlaps a at parcel 0,0", "No faults among 1 entity"]);
    sandbox.metes("check a b --no-script").assert(0, &[]);
}

#[test]
fn stress_counts_what_scenes_are_told() {
    let figures = Sandbox::new().metes("stress --entities 100 --players 300 --frames 5 --json").json();
    assert!(
        figures["player_bytes_per_frame"].as_u64().unwrap() > 20 * 2 * 68 && figures["players_ms"]["median"].is_f64()
    );
}
