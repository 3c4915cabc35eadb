//! Loads things from a scene's files in the background. Models and the renderer's textures both load through here.
//!
//! A load is a future. It calls the embedder's [`Files`](super::Files) on an I/O thread, where it may block, and it
//! decodes on a background worker, which it shares with terrain and other scenes. While it waits for an answer it
//! holds no thread.
//!
//! ```text
//! LoadQueue (frame) --start--> Executor: I/O thread <--> worker --result--> LoadQueue::poll
//! ```

mod executor;
mod queue;
mod reader;

pub(crate) use queue::{LoadQueue, Panicked};
pub(crate) use reader::FileReader;
