//! The `metes` command, run as a user runs it.

mod accepting;
mod check;
mod ci;
mod damaged_files;
mod deployment;
mod discovery;
#[cfg(feature = "window")]
mod drawing;
mod fit;
mod others;
mod output;
mod players;
mod scripts;
mod sources;
mod sweeps;
#[cfg(feature = "window")]
mod viewer;
#[cfg(feature = "window")]
mod views;
mod watching;
#[cfg(not(feature = "render"))]
mod without_drawing;

use metes_testkit as support;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use support::batch::Batch;
use tempfile::TempDir;

/// An empty folder to work in.
struct Sandbox(TempDir);

struct Outcome {
    code: i32,
    out: String,
    errors: String,
}

impl Sandbox {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    /// The first of `parcels` is the base.
    fn scene(&self, folder: &str, parcels: &[&str], batch: &mut Batch) {
        let manifest =
            json!({"runtimeVersion": "7", "main": "bin/index.js", "scene": {"parcels": parcels, "base": parcels[0]}});
        self.write(&format!("{folder}/scene.json"), manifest.to_string());
        self.write(&format!("{folder}/main.crdt"), batch.take());
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_metes"));
        command.args(arguments.split(' ')).current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        command
    }

    fn metes(&self, arguments: &str) -> Outcome {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { code: output.status.code().unwrap(), out: text(output.stdout), errors: text(output.stderr) }
    }
}

impl Outcome {
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("no JSON in {:?}: {}", self.out, self.errors))
    }

    #[track_caller]
    fn assert(&self, code: i32, words: &[&str]) {
        let said = format!("{}{}", self.out, self.errors);
        assert_eq!(self.code, code, "{said}");
        assert!(words.iter().all(|word| said.contains(word)), "should mention {words:?}:\n{said}");
    }
}
