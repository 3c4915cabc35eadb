//! Metes against Decentraland's own packages. `tools/test` installs them.

mod deployment;
mod hosting;
mod input;
mod interactive;
mod multiplayer;
mod play;
mod players;
mod proto;
mod scenes;
mod three;

use metes_testkit as support;

use std::path::{Path, PathBuf};

fn here() -> PathBuf {
    let here = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sdk");
    assert!(here.join("node_modules").is_dir(), "the npm packages are not installed: run tools/test");
    here
}
