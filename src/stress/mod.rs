//! Generated worlds for measuring the engine. `metes stress`, the benchmarks and the tests all run these.

pub mod client;
pub mod crowd;
pub mod dive;
pub mod memory;
pub mod readback;
pub mod workload;
