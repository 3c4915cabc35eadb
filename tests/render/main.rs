//! The renderer, on a real driver. Any word from Vulkan's validation layers fails a test.

mod ground;
mod harness;
mod lights;
mod materials;
mod models;
mod node_modifiers;
mod retained;
mod scenes;
mod shadows;
mod submitter;
mod texts;
mod water;

use metes_testkit as support;
