//! Colour, pipes, and the files that commands write.

use std::process::Stdio;

use crate::Sandbox;
use crate::support::batch::{Batch, at};
use crate::support::glb::Glb;

fn sandbox_with_many_strays() -> Sandbox {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    sandbox.scene("s", &["0,0"], (512..5000).fold(&mut batch, |batch, entity| batch.cube(entity, at(-1.0, 1.0, 1.0))));
    sandbox
}

#[test]
fn a_pipe_gets_colour_only_if_it_is_forced() {
    let sandbox = sandbox_with_many_strays();
    let is_coloured = |variables: &[(&str, &str)]| {
        let mut command = sandbox.command("check s --no-script --frames 1");
        command.env_remove("NO_COLOR").envs(variables.iter().copied()).output().unwrap().stdout.contains(&0x1b)
    };
    let [force, forbid] = [("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")];
    assert_eq!([is_coloured(&[]), is_coloured(&[force]), is_coloured(&[force, forbid])], [false, true, false]);
}

#[test]
fn a_reader_that_leaves_early_changes_nothing() {
    let sandbox = sandbox_with_many_strays();
    for flags in ["--github", "--json", "--json --map m.svg"] {
        let mut command = sandbox.command(&format!("check s --no-script --frames 1 {flags}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
    }
    assert!(sandbox.read("m.svg").ends_with("</svg>\n"));
}

/// The limit on a file's size has the system kill the process in the middle of a write, as Ctrl-C might.
#[test]
#[cfg(target_os = "linux")]
fn a_process_that_is_killed_while_writing_leaves_the_old_file_and_no_other() {
    let sandbox = sandbox_with_many_strays();
    for flag in ["--map", "--report"] {
        sandbox.write("out/old", "old");
        let script = format!("ulimit -c 0; ulimit -f 8; exec \"$0\" check s --no-script --frames 1 {flag} out/old");
        let mut shell = std::process::Command::new("sh");
        let output = shell.args(["-c", &script, env!("CARGO_BIN_EXE_metes")]).current_dir(&sandbox.0).output().unwrap();
        assert!(output.status.code().is_none() && !output.stdout.is_empty(), "{output:?}");
        assert_eq!((&*sandbox.read("out/old"), sandbox.0.path().join("out").read_dir().unwrap().count()), ("old", 1));
    }
}

#[test]
#[cfg(unix)]
fn a_link_is_written_through() {
    let sandbox = sandbox_with_many_strays();
    std::os::unix::fs::symlink("real.svg", sandbox.0.path().join("link.svg")).unwrap();
    sandbox.metes("check s --no-script --frames 1 --map link.svg").assert(1, &[]);
    assert!(sandbox.0.path().join("link.svg").is_symlink() && sandbox.read("real.svg").starts_with("<svg"));
}

#[test]
fn no_output_replaces_what_scenes_are_made_from() {
    let sandbox = Sandbox::new();
    for folder in ["a", "b"] {
        sandbox.scene(folder, &["0,0"], Batch::default().model(512, "model", at(8.0, 1.0, 8.0)));
        sandbox.write(&format!("{folder}/model"), Glb::of_boxes(&[("Box", [0.0; 3], [1.0; 3])]).to_bytes());
        sandbox.write(&format!("{folder}/bin/index.js"), "exports.onUpdate = () => {}");
    }
    sandbox.write("walk", "\n");
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut kept = vec!["a/scene.json", "b/main.crdt", "a/bin/index.js", "b/model", "./a/../b/model", "walk"];
    #[cfg(unix)]
    for (target, link) in [("a/scene.json", "one.json"), ("b/model", "other.json")] {
        std::os::unix::fs::symlink(target, sandbox.0.path().join(link)).unwrap();
        kept.push(link);
    }
    for (path, flag) in kept.into_iter().flat_map(|path| [(path, "--report"), (path, "--map")]) {
        let contents = || std::fs::read(sandbox.0.path().join(path)).unwrap();
        let before = contents();
        sandbox
            .metes(&format!("check {flag} {path} b/scene.json --players walk"))
            .assert(2, &["could not write", path]);
        assert_eq!(contents(), before, "{path}");
    }
    sandbox.metes("check b --report out --map ./out").assert(2, &["the report goes there too"]);
    for _ in 0..2 {
        sandbox.metes("check b --report b/metes.json --map b/plan.svg").assert(0, &[]);
    }
}

#[test]
fn an_output_that_cannot_be_written_is_found_before_the_run() {
    let sandbox = sandbox_with_many_strays();
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut paths = vec!["no/such/file", "s", "new/", "s/main.crdt/x"];
    #[cfg(unix)]
    for (target, link) in [("no/such/file", "broken"), ("loop", "loop")] {
        std::os::unix::fs::symlink(target, sandbox.0.path().join(link)).unwrap();
        paths.push(link);
    }
    for path in paths {
        for command in ["check s --no-script --map", "check s --no-script --report", "demo --picture"] {
            let outcome = sandbox.metes(&format!("{command} {path}"));
            outcome.assert(2, &["could not write", path]);
            assert_eq!(outcome.out, "");
        }
    }
}

#[test]
fn the_json_escapes_what_a_terminal_or_a_runner_would_obey() {
    let (sandbox, name) = (Sandbox::new(), "\u{9b}2J\u{7f}\u{85}\u{202e}\u{2066}\u{200f}\u{2028}##[error]é");
    sandbox.scene("s", &["0,0"], Batch::default().cube(512, at(-1.0, 1.0, 1.0)).name(512, name));
    let outcome = sandbox.metes("check s --no-script --json --report r.json");
    assert!(
        outcome.out.contains(r#""\u009b2J\u007f\u0085\u202e\u2066\u200f\u2028##\u005berror]é""#),
        "{}",
        outcome.out
    );
    assert_eq!(
        (&outcome.json()["scenes"][0]["entities"][0]["name"], sandbox.read("r.json")),
        (&name.into(), outcome.out)
    );
}
