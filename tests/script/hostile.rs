//! Code that misbehaves is stopped, and the scene after it on the same thread is none the worse.

use std::sync::{Arc, RwLock};
use std::time::Duration;

use metes::{FileError, Files, MemoryFiles, ScenePath, Stop};

use crate::{Harness, files};

const TICK_TIME: Duration = Duration::from_millis(400);
const MEMORY: usize = 48 << 20;
const FRAMES: u32 = 60;

fn stop_with(files: impl Files + 'static, tick_time: Duration) -> Stop {
    let mut harness = Harness::new(|it| (it.tick_time, it.memory) = (tick_time, MEMORY));
    let hostile = harness.add_with(files);
    let neighbour = harness.add("exports.onUpdate = () => console.log('tick')");
    harness.lockstep(FRAMES);
    assert_eq!(
        (harness.log(neighbour).len(), harness.host.stats().count()),
        (FRAMES as usize, 1),
        "{:?}",
        harness.stop_of(neighbour)
    );
    harness.stop_of(hostile).unwrap()
}

fn updating(body: &str) -> MemoryFiles {
    files(&format!("const kept = []; exports.onUpdate = async () => {{ {body} }}"))
}

/// With time to spare, so that a slow machine gives the same cause.
fn stop_of(body: &str) -> Stop {
    stop_with(updating(body), Duration::from_secs(600))
}

#[test]
fn spinning_runs_out_of_time() {
    for body in [
        "for (;;);",
        "for (;;) try { for (;;); } catch {}",
        "for (;;) await null",
        "const again = () => { Promise.resolve().then(again) }; again()",
        "/(a+)+$/.test('a'.repeat(60) + 'b')",
        "for (;;) { new Promise(() => { for (;;); }) }",
        "const array = new Uint8Array(32 << 20); for (;;) array.fill(1)",
        "for (;;) await require('~system/Runtime').readFile({ fileName: 'scene.json' }).catch(() => {})",
        "throw { get stack() { for (;;); }, toJSON() { for (;;); } }",
    ] {
        assert_eq!(stop_with(updating(body), TICK_TIME), Stop::Time(TICK_TIME), "{body}");
    }
    assert_eq!(stop_with(files("for (;;);"), TICK_TIME), Stop::Time(TICK_TIME));
}

#[test]
fn hoarding_runs_out_of_memory_even_when_the_error_is_caught() {
    for body in [
        "for (;;) kept.push({ next: kept.length })",
        "try { for (;;) kept.push(new Uint8Array(1 << 20)) } catch {}",
        "kept.push('x'.repeat(1 << 20).split(''))",
        "new ArrayBuffer(2 ** 30)",
        "for (let list;;) list = [list]",
    ] {
        assert_eq!(stop_of(body), Stop::Memory(MEMORY), "{body}");
    }
}

#[test]
fn endless_recursion_is_stopped_but_deep_recursion_is_not() {
    for body in [
        "const down = () => down() + 1; down()",
        "const down = () => down() + 1; try { down() } catch (error) { console.error(error); throw error }",
        "JSON.parse('['.repeat(1e6))",
        "const down = () => { Promise.reject(1).catch(() => {}); down() }; down()",
        "const down = () => { fetch('x').catch(() => {}); down() }; down()",
        "const down = (depth) => (depth ? down(depth - 1) + 1 : 0); down(8000); if (kept.push(1) == 50) down(-1)",
    ] {
        assert!(matches!(stop_of(body), Stop::Recursion(_)), "{body}");
    }
}

#[test]
fn floods_are_stopped_at_once_or_over_time() {
    assert_eq!(stop_of("for (;;) send(new Uint8Array())"), Stop::MessageFlood);
    assert_eq!(
        stop_of(
            "const unknown = new Uint32Array(1 << 20); unknown.set([4 << 20, 99]); await send(new Uint8Array(unknown.buffer))"
        ),
        Stop::MessageFlood
    );
    assert_eq!(stop_of("for (;;) console.log()"), Stop::LogFlood);
    assert_eq!(stop_of("const text = 'x'.repeat(1e4); for (;;) console.error(text)"), Stop::LogFlood);
    assert_eq!(
        stop_of("const data = new Uint8Array(1e5); for (;;) fetch('x', { data }).catch(() => {})"),
        Stop::MessageFlood
    );
}

#[test]
fn a_promise_that_never_settles_is_found_without_waiting() {
    assert_eq!(stop_of("await new Promise(() => {})"), Stop::NeverSettles("onUpdate"));
    assert_eq!(stop_of("setInterval(() => {}); await new Promise(() => {})"), Stop::NeverSettles("onUpdate"));
    assert_eq!(
        stop_with(files("exports.onStart = () => new Promise(() => {})"), TICK_TIME),
        Stop::NeverSettles("onStart")
    );
}

#[test]
fn a_malformed_batch_stops_its_scene() {
    assert!(matches!(stop_of("await send(cube(512, 1).slice(0, 30))"), Stop::BadBatch(_)));
}

/// Some paths are slow to read, wait while the gate is locked, or panic.
pub struct Awkward {
    pub files: MemoryFiles,
    pub gate: Arc<RwLock<()>>,
}

impl Files for Awkward {
    fn resolve(&self, path: &ScenePath) -> Result<ScenePath, FileError> {
        self.files.resolve(path)
    }

    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        match path.as_str() {
            "panics" => panic!("as the test asks"),
            "slow" => std::thread::sleep(TICK_TIME / 3),
            "gated" => drop(self.gate.read()),
            _ => {}
        }
        self.files.read(path)
    }
}

pub fn reading(path: &str, gate: &Arc<RwLock<()>>, then: &str) -> Awkward {
    let code = format!(
        "exports.onUpdate = async (dt) => {{ await require('~system/Runtime').readFile({{ fileName: '{path}' }}).catch(() => {{}}); {then} }}"
    );
    Awkward { files: files(&code), gate: gate.clone() }
}

#[test]
fn a_thread_that_cannot_be_interrupted_is_replaced_and_never_joined() {
    let gate = Arc::default();
    let _locked = RwLock::write(&gate);
    assert_eq!(stop_with(reading("gated", &gate, ""), TICK_TIME), Stop::Time(TICK_TIME));
}

#[test]
fn ticks_that_are_each_allowed_but_always_slow_run_out_of_time() {
    assert_eq!(stop_with(reading("slow", &Arc::default(), ""), TICK_TIME), Stop::AverageTime(TICK_TIME / 8));
}

#[test]
fn a_panic_in_the_embedders_files_costs_only_its_scene() {
    assert!(matches!(stop_with(reading("panics", &Arc::default(), ""), TICK_TIME), Stop::Failed { .. }));
}
