//! The guest of `metes check`, in the scenes of `cases/src/play.tsx`.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::here;

struct Case(TempDir);

impl Case {
    fn new(name: &str) -> Self {
        Self::built("development", name)
    }

    fn built(build: &str, name: &str) -> Self {
        let case = Self(TempDir::new().unwrap());
        let code = fs::read_to_string(here().join(format!("bin/cases-{build}.js"))).unwrap();
        let land = json!({"parcels": ["0,0", "1,0", "2,0"], "base": "0,0"});
        let manifest = json!({"runtimeVersion": "7", "main": "bin/index.js", "scene": land, "authoritativeMultiplayer": name == "serves"});
        fs::create_dir(case.0.path().join("bin")).unwrap();
        case.write("scene.json", &manifest.to_string());
        case.write("bin/index.js", &format!("globalThis.CASE = '{name}';{code}"));
        case
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    /// The exit code, and all that was printed.
    fn check(&self, flags: &str) -> (i32, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_metes"));
        let output = command.arg("check").args(flags.split_whitespace()).current_dir(self.0.path()).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    #[track_caller]
    fn assert(&self, flags: &str, code: i32, words: &[&str]) {
        let (found, said) = self.check(flags);
        assert!(found == code && words.iter().all(|word| said.contains(word)), "exit {found}, {words:?}:\n{said}");
    }

    fn report(&self, flags: &str) -> Value {
        let said = self.check(&format!("--json {flags}")).1;
        serde_json::from_str::<Value>(said.lines().next().unwrap()).unwrap()["scenes"][0].take()
    }
}

/// Such as `src/play.tsx:12`, for the first line that has this code.
fn place(code: &str) -> String {
    let source = fs::read_to_string(here().join("cases/src/play.tsx")).unwrap();
    format!("src/play.tsx:{}", 1 + source.lines().position(|line| line.contains(code)).unwrap())
}

/// What brought about the first fault of each name.
fn causes(report: &Value) -> BTreeMap<&str, &str> {
    let faults = report["faults"].as_array().unwrap().iter().rev();
    let log = report["log"].as_array().unwrap().iter().filter_map(Value::as_str);
    let name = |id: &Value| log.clone().find_map(|line| line.strip_prefix(&format!("{id} "))).unwrap_or_default();
    faults.map(|it| (name(&it["id"]), it["after"].as_str().unwrap_or("nothing"))).collect()
}

#[test]
fn a_fault_says_which_control_brings_it_about_and_a_recording_shows_it_again() {
    let case = Case::new("gate");
    for flags in ["--no-play", "--frames 400"] {
        case.assert(flags, 0, &["controls 0/2"]);
    }
    let after = format!("seen after pressing E at 'Open' ({})", place("shut, open, 2000"));
    case.assert("--record visit.jsonl", 1, &[&after, "2.80 m past the south border", "controls 2/2", "parcels 3/3"]);
    let (mut played, replayed) = (case.report("--record visit.jsonl"), case.report("--players visit.jsonl"));
    assert_eq!(played, case.report("--threads 1 --simd portable"));
    played["faults"][0]["after"].take();
    for key in ["faults", "entities", "players", "problems", "coverage"] {
        assert_eq!(played[key], replayed[key], "{key}");
    }
}

#[test]
fn the_guest_uses_every_kind_of_thing_in_the_world() {
    for build in ["development", "production"] {
        let report = Case::built(build, "everything").report("");
        let causes = causes(&report);
        for (name, action) in [
            ("click", "clicking 'High'"),
            ("hover", "turning from"),
            ("near", "pressing F near"),
            ("enter", "entering the area of"),
            ("leave", "leaving the area of"),
            ("key", "pressing 3"),
            ("parcel", "walking to parcel 2,0"),
        ] {
            assert!(causes.get(name).is_some_and(|cause| cause.starts_with(action)), "{build}, {name}: {causes:#?}");
        }
        assert_eq!(report["coverage"]["triggers"], json!({"used": 1, "found": 1, "unused": []}));
    }
}

#[test]
fn a_replay_counts_all_that_it_uses_and_no_more() {
    let case = Case::new("everything");
    let played = case.report("--record visit.jsonl")["coverage"].take();
    assert_eq!(case.report("--players visit.jsonl")["coverage"], played);
    let cut_short = case.report("--players visit.jsonl --frames 200")["coverage"].take();
    assert_eq!(["controls", "triggers", "parcels"].map(|kind| cut_short[kind]["used"].as_u64()), [0, 0, 1].map(Some));
}

#[test]
fn a_menu_is_opened_again_until_all_of_it_is_used() {
    let report = Case::new("menu").report("");
    let causes = causes(&report);
    assert_eq!(causes.keys().copied().collect::<Vec<_>>(), ["button", "chosen", "typed"]);
    assert_eq!(causes["button"], format!("clicking 'Build' ({})", place("value=\"Build\"")));
    assert_eq!(report["coverage"]["controls"], json!({"used": 5, "found": 5, "unused": []}));
}

#[test]
fn what_a_control_spawns_stays_accepted_in_a_longer_play() {
    let case = Case::new("whispers");
    case.assert("--guests 2 --play-frames 300 --accept", 0, &["No new faults"]);
    assert!(fs::read_to_string(case.0.path().join(".metes-accepted.json")).unwrap().contains("\"count\":null"));
    case.assert("--guests 2", 0, &["No new faults"]);
}

#[test]
fn the_readme_shows_the_report_of_its_scene() {
    let case = Case(TempDir::new().unwrap());
    fs::create_dir_all(case.0.path().join("my-scene/bin")).unwrap();
    for file in ["scene.json", "bin/index.js"] {
        case.write(&format!("my-scene/{file}"), &fs::read_to_string(here().join("readme").join(file)).unwrap());
    }
    let readme = fs::read_to_string(here().join("../../README.md")).unwrap();
    let shown = readme.split_once("$ metes check my-scene\n").unwrap().1.split_once("```").unwrap().0;
    assert_eq!(case.check("my-scene"), (1, shown.to_owned()));
}

#[test]
fn the_documented_ci_job_passes_on_a_sound_scene_with_a_react_ui() {
    let docs = fs::read_to_string(here().join("../../docs/cli.md")).unwrap();
    let flags = docs.lines().find_map(|line| line.trim().strip_prefix("arguments: ")).unwrap();
    let (case, flags) = (Case::new("sound"), format!("--github {flags} --deny errors,budget"));
    case.assert(&flags, 0, &["controls 2/3", "nobody can click 'Ghost'", "only as the guest carries it"]);
    assert!(!case.check(&flags).1.contains("\n::"));
    let unreachable = case.report("--record visit.jsonl")["coverage"]["unreachable"].take();
    assert!(unreachable[0].as_str().unwrap().ends_with("it has no collider"), "{unreachable}");
    case.assert("--players visit.jsonl", 0, &["only as the guest carries it"]);
    case.assert("--no-play", 1, &["nobody can click 'Ghost'"]);
}

#[test]
fn a_control_is_used_three_times_and_then_for_as_long_as_it_brings_something_new() {
    let case = Case::new("creeps");
    case.assert(
        "",
        1,
        &["after clicking 'Knock'", "past the north border", "after clicking 'Push'", "entities, over the 600"],
    );
    case.assert("--play-frames 60", 0, &["controls 3/3", "the frames ran out: --play-frames gives more"]);
}

#[test]
fn a_late_fault_is_not_blamed_on_what_the_guest_did_last() {
    let case = Case::new("late");
    case.assert("--report r.json", 2, &["first seen after clicking 'Break'"]);
    let report =
        serde_json::from_slice::<Value>(&fs::read(case.0.path().join("r.json")).unwrap()).unwrap()["scenes"][0].take();
    let causes = causes(&report);
    assert_eq!(causes["timer"], "nothing");
    assert!(causes["fuse"].starts_with("clicking 'Fuse'"), "{causes:?}");
}

#[test]
fn faults_from_one_line_are_one_entry_and_stay_accepted_when_the_lines_move() {
    let case = Case::new("fence");
    let groups = case.report("--no-play")["fault_groups"].take();
    assert_eq!(groups, json!([[5, 6, 7], [0, 1, 2, 3, 4]]));
    case.assert("--no-play", 1, &["that line makes 4 more faults", "8 faults, from 2 places"]);
    case.assert("--no-play --accept", 0, &[]);
    let accepted = fs::read_to_string(case.0.path().join(".metes-accepted.json")).unwrap();
    assert_eq!(accepted.matches("\"count\"").count(), 2, "{accepted}");
    let other_build = Case::built("production", "fence");
    other_build.write(".metes-accepted.json", &accepted);
    other_build.assert("", 0, &["accepted 8 faults"]);
}

#[test]
fn guests_hear_each_other_and_a_recording_brings_them_all_back() {
    let case = Case::new("whispers");
    case.assert("", 0, &[]);
    case.assert("--guests 2 --record visit.jsonl", 1, &["[Guest 2] 513 heard", "clicking 'Call'", "as Guest 2"]);
    let replayed = case.report("--players visit.jsonl");
    assert_eq!((&replayed["faults"][0]["id"], &replayed["problems"]), (&json!(513), &json!([])));
    assert_eq!(replayed["players"], case.report("--guests 2")["players"]);
}

#[test]
fn a_scene_that_asks_for_a_server_gets_one() {
    Case::new("serves").assert("--frames 5", 2, &["the server is broken", "in the copy of the server"]);
}

#[test]
fn replies_answer_both_kinds_of_fetch_and_the_rest_is_listed() {
    let case = Case::new("fetches");
    case.assert("--frames 9", 2, &["offline  GET https://example.org/place?id=7"]);
    let place = r#"{"url": "https://example.org/place?*", "body": {"x": -3}}"#;
    case.write("r.json", &format!(r#"[{place}, {{"url": "*", "method": "GET"}}]"#));
    case.assert("--frames 9 --replies r.json", 2, &["3.50 m past the west", "offline  POST https://example.org/score"]);
    let score = r#"{"url": " */score ", "method": "post", "status": "201", "body": "saved"}"#;
    case.write("r.json", &format!("\u{feff}[\r\n{place},\r\n{score}\r\n]\r\n"));
    case.assert("--frames 9 --replies r.json", 1, &["201 saved"]);
    for (text, words) in [
        (place.to_owned(), "expected a list such as"),
        (format!("[{place},]"), "trailing comma at line 1"),
        (r#"[{"url": "*", "json": 1}]"#.to_owned(), "unknown field `json`"),
        (r#"[{"url": "*", "status": 20}]"#.to_owned(), "the status 20 is not"),
    ] {
        case.write("r.json", &text);
        case.assert("--replies r.json", 2, &["r.json: ", words]);
    }
}
