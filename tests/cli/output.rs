//! Colour, pipes, and the files that commands write.

use std::process::Stdio;

use crate::Desk;
use crate::support::batch::{Batch, at};

fn desk_with_many_strays() -> Desk {
    let (desk, mut batch) = (Desk::new(), Batch::default());
    desk.scene("s", &["0,0"], (512..5000).fold(&mut batch, |batch, entity| batch.cube(entity, at(-1.0, 1.0, 1.0))));
    desk
}

#[test]
fn a_pipe_gets_colour_only_if_it_is_forced() {
    let desk = desk_with_many_strays();
    let is_coloured = |variables: &[(&str, &str)]| {
        let mut command = desk.command("check s --no-script --frames 1");
        command.env_remove("NO_COLOR").envs(variables.iter().copied()).output().unwrap().stdout.contains(&0x1b)
    };
    let [force, forbid] = [("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")];
    assert_eq!([is_coloured(&[]), is_coloured(&[force]), is_coloured(&[force, forbid])], [false, true, false]);
}

#[test]
fn a_reader_that_leaves_early_changes_nothing() {
    let desk = desk_with_many_strays();
    for flags in ["--github", "--json", "--json --map m.svg"] {
        let mut command = desk.command(&format!("check s --no-script --frames 1 {flags}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
    }
    assert!(desk.read("m.svg").ends_with("</svg>\n"));
}

/// The limit on a file's size has the system kill the process in the middle of a write, as Ctrl-C might.
#[test]
#[cfg(target_os = "linux")]
fn a_process_that_is_killed_while_writing_leaves_the_old_file_and_no_other() {
    let desk = desk_with_many_strays();
    for flag in ["--map", "--report"] {
        desk.write("out/old", "old");
        let script = format!("ulimit -c 0; ulimit -f 8; exec \"$0\" check s --no-script --frames 1 {flag} out/old");
        let mut shell = std::process::Command::new("sh");
        let output = shell.args(["-c", &script, env!("CARGO_BIN_EXE_metes")]).current_dir(&desk.0).output().unwrap();
        assert!(output.status.code().is_none() && !output.stdout.is_empty(), "{output:?}");
        assert_eq!((&*desk.read("out/old"), desk.0.path().join("out").read_dir().unwrap().count()), ("old", 1));
    }
}

#[test]
#[cfg(unix)]
fn a_link_is_written_through() {
    let desk = desk_with_many_strays();
    std::os::unix::fs::symlink("real.svg", desk.0.path().join("link.svg")).unwrap();
    desk.metes("check s --no-script --frames 1 --map link.svg").assert(1, &[]);
    assert!(desk.0.path().join("link.svg").is_symlink() && desk.read("real.svg").starts_with("<svg"));
}
