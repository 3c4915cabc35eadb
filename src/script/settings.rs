use std::num::NonZeroUsize;
use std::time::{Duration, SystemTime};

/// How a [`ScriptHost`](crate::ScriptHost) runs scenes' code. Start from the default.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScriptSettings {
    /// The threads that all scenes share. The default is one for each core.
    pub threads: NonZeroUsize,
    /// The most processor time that one tick may take, with its waits for files. Over many, they may take an eighth of it on average.
    pub tick_time: Duration,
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
    /// Whether a development build gives [`Notice::Made`](crate::Notice::Made) for its entities. Each costs a stack trace.
    pub traces_entities: bool,
}

impl ScriptSettings {
    /// The default settings, with limits on time and memory that allow whatever the official client allows.
    pub fn client_limits() -> Self {
        Self { tick_time: Duration::from_secs(30), memory: 1 << 30, ..Self::default() }
    }
}

impl Default for ScriptSettings {
    fn default() -> Self {
        let start_time = SystemTime::now();
        Self {
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            tick_time: Duration::from_secs(2),
            memory: 256 << 20,
            seed: start_time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().subsec_nanos(),
            start_time,
            canvas: [1920, 1080],
            is_preview: false,
            traces_entities: false,
        }
    }
}
