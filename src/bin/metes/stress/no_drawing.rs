//! Replaces `drawing` in a build without the `render` feature. Its types have no values.

use std::io::{self, Write};

use anyhow::{Result, bail};
use metes::World;
use serde::Serialize;

pub enum DrawBenchmark {}

#[derive(Serialize)]
pub enum DrawFigures {}

impl DrawBenchmark {
    pub fn new() -> Result<Self> {
        bail!(crate::missing::ADVICE)
    }

    pub fn draw(&mut self, _: &mut World) -> Result<()> {
        match *self {}
    }

    pub fn finish(self) -> DrawFigures {
        match self {}
    }
}

impl DrawFigures {
    pub fn write(&self, _: &mut dyn Write) -> io::Result<()> {
        match *self {}
    }
}
