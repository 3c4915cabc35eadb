//! Honest scenes do not meet the limits, whatever else the machine is doing.

use std::num::NonZeroUsize;
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use metes::{Notice, ScriptSettings};

use crate::hostile::reading;
use crate::{Harness, logs, run};

#[test]
fn time_in_which_the_watchdog_did_not_run_either_is_not_charged() {
    let limit = Duration::from_millis(200);
    let mut harness = Harness::new(|it| it.tick_time = limit);
    let gate = Arc::default();
    let locked = RwLock::write(&gate);
    let scene = harness.add_with(reading("gated", &gate, "console.log('done')"));
    harness.host.dispatch(&mut harness.world, 0.0);
    // To the host, each of these is a pause of the whole process.
    for _ in 0..3 {
        std::thread::sleep(3 * limit);
        harness.deliver_and_step();
    }
    drop(locked);
    harness.host.wait();
    harness.deliver_and_step();
    assert_eq!(harness.notices_of(scene), logs(["done"]));
}

#[test]
fn a_scene_is_not_charged_for_the_time_that_others_take_of_the_processor() {
    let work = "exports.onUpdate = () => { for (let n = 0; n < 300000; n++); console.log('done') }";
    let mut alone = Harness::new(|_| ());
    alone.add(work);
    alone.lockstep(3);
    let cost = alone.host.stats().next().unwrap().1.longest_tick;

    // Each tick lasts about 32 times its cost by the wall clock.
    let threads = 32 * std::thread::available_parallelism().unwrap().get().min(4);
    let mut crowded = Harness::new(|it| {
        (it.threads, it.tick_time, it.limits_average_time) = (NonZeroUsize::new(threads).unwrap(), 10 * cost, false);
    });
    let scenes: Vec<_> = (0..threads).map(|_| crowded.add(work)).collect();
    crowded.lockstep(2);
    for scene in scenes {
        assert_eq!(crowded.notices_of(scene), logs(["done", "done"]));
    }
}

#[test]
fn a_long_call_that_metes_answers_is_charged_only_its_processor_time() {
    let mut harness = Harness::new(|it| it.tick_time = Duration::from_secs(600));
    let scene = harness.add(
        r"exports.onStart = async () => {
          const request = { message: 'a:b\n'.repeat(700000) };
          for (let n = 0; n < 4; n++) await require('~system/EthereumController').convertMessageToObject(request);
          console.log('done')
        }",
    );
    let started = Instant::now();
    harness.host.dispatch(&mut harness.world, 0.0);
    while harness.host.stats().any(|(_, stats)| stats.ticks == 0) {
        std::thread::sleep(Duration::from_millis(1));
        harness.deliver_and_step();
    }
    // One thread's processor time cannot pass the wall clock's, but for the coarseness of some systems' clocks.
    let (charged, elapsed) = (harness.host.stats().next().unwrap().1.time, started.elapsed());
    assert!(charged <= elapsed + Duration::from_millis(20), "{charged:?} in {elapsed:?}");
    assert_eq!(harness.notices_of(scene), logs(["done"]));
}

#[test]
fn the_clients_limits_allow_a_slow_start() {
    let limits = ScriptSettings::client_limits();
    assert_eq!((limits.tick_time, limits.limits_average_time), (Duration::from_secs(10), false));
    let mut harness = Harness::new(|it| *it = limits);
    let scene = harness.add(
        "exports.onStart = () => { let sum = 0; for (let n = 0; n < 1e8; n++) sum = (sum + n) | 0; console.log(sum) }",
    );
    harness.lockstep(2);
    assert_eq!(harness.notices_of(scene), logs(["887459712"]));
}

#[test]
fn thousands_of_awaited_timers_fit_in_a_live_hosts_limits() {
    let code = "const sleep = (delay) => new Promise((done) => setTimeout(done, delay));
      exports.onStart = async () => { await Promise.all(Array.from({ length: 20000 }, (_, n) => sleep(n))); console.log('done') }";
    assert_eq!(run(code, 2), logs(["done"]));
}

#[test]
fn a_full_log_drops_entries_but_hides_no_error_and_stops_nothing() {
    let code = "const text = 'x'.repeat(16000);
      exports.onUpdate = () => { for (let n = 0; n < 1500; n++) console.log(text); console.error('logged'); throw 'thrown' }";
    let (entries, others): (Vec<_>, Vec<_>) = run(code, 2).into_iter().partition(|it| matches!(it, Notice::Log(_)));
    let frame = |dropped| {
        [Notice::ErrorLog("logged".to_owned()), Notice::UpdateFailed("thrown".to_owned()), Notice::Dropped(dropped)]
    };
    assert_eq!((entries.len(), others), (1040 + 8, [frame(460), frame(1492)].concat()));
}
