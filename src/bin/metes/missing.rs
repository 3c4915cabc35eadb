//! Stands in for a command whose feature this build lacks.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use metes::Settings;

/// Not in this build, which was made without drawing or without a window
#[derive(Args)]
pub struct MissingCommand {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, hide = true)]
    _arguments: Vec<OsString>,
}

/// Why this build cannot do something, and how to get one that can.
pub const ADVICE: &str = if cfg!(feature = "render") {
    "this build of Metes has no window: build it with the default features, or add `--features window`"
} else {
    "this build of Metes cannot draw: build it with the default features, or add `--features window`"
};

impl MissingCommand {
    pub fn run(&self, _: &Settings) -> Result<ExitCode> {
        bail!(ADVICE)
    }
}
