//! The renderer, on a real driver. Any word from Vulkan's validation layers fails a test.

mod ground;
mod harness;
mod models;
mod scenes;
mod submitter;

use metes_testkit as support;
