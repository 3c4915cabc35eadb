//! Runs JavaScript (ADR-133), one QuickJS runtime for each scene, on a fixed pool of threads and within limits.
//!
//! This module never touches a world. It passes on bytes and calls, and [`host`](crate::host) gives them their meaning.

mod call;
mod error;
mod natives;
mod notice;
mod notice_queue;
mod pool;
mod raw;
mod settings;
mod sources;
mod status;
mod thread;
mod token_bucket;
mod vm;

pub use call::{Call, CallHandler, Payload};
pub use error::{ScriptError, Stop};
pub use notice::{Notice, TestResult};
pub(crate) use pool::{Finished, Job, Pool, RunId};
pub use settings::ScriptSettings;
pub(crate) use sources::Insertion;
pub(crate) use status::{VmStatus, WATCH_INTERVAL};
pub(crate) use token_bucket::{OVERHEAD, TokenBucket};
pub(crate) use vm::{Program, Vm};
