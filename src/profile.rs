//! Zones, plots and frame marks for Tracy. Without the `tracy` feature they compile to nothing.

// `tracy-client` accepts many versions of Tracy, each for its own viewer, and Cargo need not give it the one that we
// pin. If this does not compile, it has another: see docs/profiling.md.
#[cfg(feature = "tracy")]
const _: fn(tracy_client::sys::___tracy_gpu_time_data) -> tracy_client_sys::___tracy_gpu_time_data = |same| same;

/// Opens a zone that lasts to the end of the block.
macro_rules! zone {
    ($name:literal) => {
        #[cfg(feature = "tracy")]
        let _zone = tracy_client::span!($name);
    };
    ($name:literal, if $condition:expr) => {
        #[cfg(feature = "tracy")]
        let _zone = $condition.then(|| tracy_client::span!($name));
    };
}

/// Runs `work` in a zone, and gives how long it took.
macro_rules! stage {
    ($name:literal, $work:expr) => {{
        $crate::profile::zone!($name);
        let start = std::time::Instant::now();
        let () = $work;
        start.elapsed()
    }};
}

/// Adds a point to a plot. The count is worked out only while a viewer is connected.
macro_rules! plot {
    ($name:literal, $count:expr) => {
        #[cfg(feature = "tracy")]
        if tracy_client::Client::is_connected() {
            tracy_client::plot!($name, $count as f64);
        }
    };
}

pub(crate) use {plot, stage, zone};

pub(crate) fn mark_frame() {
    #[cfg(feature = "tracy")]
    tracy_client::frame_mark();
}

/// Gives Tracy this thread's whole name, of which Linux keeps only 15 bytes.
pub(crate) fn name_thread() {
    #[cfg(feature = "tracy")]
    tracy_client::Client::start().set_thread_name(std::thread::current().name().unwrap_or_default());
}
