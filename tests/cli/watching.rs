//! `metes check --watch`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc::channel;
use std::thread;
use std::time::Duration;

use serde_json::Value;

use crate::Sandbox;
use crate::support::batch::{Batch, at};

#[test]
fn each_save_gives_one_new_report_and_the_commands_own_files_give_none() {
    let sandbox = Sandbox::new();
    let save = |x| sandbox.write("s/main.crdt", Batch::default().cube(512, at(x, 1.0, 8.0)).take());
    sandbox.scene("s", &["0,0"], Batch::default().cube(512, at(8.0, 1.0, 8.0)));
    let mut command = sandbox.command("check s --no-script --json --watch --map s/plan.svg");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (lines, (sender, reports)) = (BufReader::new(child.stdout.take().unwrap()).lines(), channel());
    thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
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
