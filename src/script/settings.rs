use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::CallHandler;

/// How a [`ScriptHost`](crate::ScriptHost) runs scenes' code. Start from the default.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScriptSettings {
    /// The threads that all scenes share. The default is one for each core.
    pub threads: NonZeroUsize,
    /// The most processor time that one tick may take, with its waits for files. A scene's start may take three times this.
    pub tick_time: Duration,
    /// Whether ticks are also held to an eighth of `tick_time` on average, so that a slow scene cannot keep a thread.
    pub limits_average_time: bool,
    /// The memory that one scene's code may hold, in bytes.
    pub memory: usize,
    /// The seed of `Math.random`. The default comes from the clock.
    pub seed: u32,
    /// What `Date` says when the host is made. It then goes by the `dt` of each dispatch.
    pub start_time: SystemTime,
    /// The width and height of the canvas that scenes are told of.
    pub canvas: [u16; 2],
    /// Whether scenes are told that the realm is a preview.
    pub is_preview: bool,
    /// Whether scenes are told that they run on the authoritative server.
    pub is_server: bool,
    /// Gets each `~system` call, `fetch` and `WebSocket` before Metes does. With none, scenes are offline.
    pub call_handler: Option<Arc<dyn CallHandler>>,
    /// Whether a development build gives [`Notice::Made`](crate::Notice::Made) for its entities. Each costs a stack trace.
    pub traces_entities: bool,
}

impl ScriptSettings {
    /// The default settings, with limits on time and memory that allow what the official client does:
    /// 30 s to start, and 10 s for each update.
    pub fn client_limits() -> Self {
        Self { tick_time: Duration::from_secs(10), limits_average_time: false, memory: 1 << 30, ..Self::default() }
    }
}

impl Default for ScriptSettings {
    fn default() -> Self {
        let start_time = SystemTime::now();
        Self {
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            tick_time: Duration::from_secs(2),
            limits_average_time: true,
            memory: 256 << 20,
            seed: start_time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().subsec_nanos(),
            start_time,
            canvas: [1920, 1080],
            is_preview: false,
            is_server: false,
            call_handler: None,
            traces_entities: false,
        }
    }
}
