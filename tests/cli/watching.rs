//! `metes check --watch`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use serde_json::Value;

use crate::Sandbox;
use crate::support::batch::{Batch, at};

/// The running command, and the reports that it prints.
fn watch(sandbox: &Sandbox, arguments: &str) -> (Child, Receiver<String>) {
    let mut command = sandbox.command(&format!("check --no-script --json --watch {arguments}"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (lines, (sender, reports)) = (BufReader::new(child.stdout.take().unwrap()).lines(), channel());
    thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
    (child, reports)
}

#[test]
fn each_save_gives_one_new_report_and_the_commands_own_files_give_none() {
    let sandbox = Sandbox::new();
    let save = |x| sandbox.write("s/main.crdt", Batch::default().cube(512, at(x, 1.0, 8.0)).take());
    sandbox.scene("s", &["0,0"], Batch::default().cube(512, at(8.0, 1.0, 8.0)));
    let (mut child, reports) = watch(&sandbox, "s --map s/plan.svg");
    let next = |seconds| {
        let report: Value = serde_json::from_str(&reports.recv_timeout(Duration::from_secs(seconds)).ok()?).ok()?;
        Some(["faults", "problems"].map(|key| report["scenes"][0][key].as_array().map_or(9, Vec::len)))
    };
    let mut seen = vec![next(120), next(2)];
    save(20.0);
    seen.push(next(120));
    sandbox.write("s/.dclignore", "main.crdt");
    seen.push(next(120));
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(seen, [Some([0, 0]), None, Some([1, 0]), Some([1, 1])]);
}

#[test]
fn a_scene_that_joins_the_workspace_is_checked_and_then_watched() {
    let sandbox = Sandbox::new();
    for folder in ["a", "b"] {
        sandbox.scene(folder, &["0,0"], &mut Batch::default());
    }
    sandbox.write("dcl-workspace.json", r#"{"folders": [{"path": "a"}]}"#);
    let (mut child, reports) = watch(&sandbox, "dcl-workspace.json");
    let next = || {
        let report: Value = serde_json::from_str(&reports.recv_timeout(Duration::from_secs(60)).ok()?).ok()?;
        report["scenes"].as_array()?.iter().map(|scene| scene["faults"].as_array().map(Vec::len)).collect()
    };
    let mut seen: Vec<Option<Vec<_>>> = vec![next()];
    sandbox.write("dcl-workspace.json", r#"{"folders": [{"path": "a"}, {"path": "b"}]}"#);
    seen.push(next());
    sandbox.write("b/main.crdt", Batch::default().cube(512, at(20.0, 1.0, 8.0)).take());
    seen.push(next());
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(seen, [Some(vec![0]), Some(vec![0, 0]), Some(vec![0, 1])]);
}
