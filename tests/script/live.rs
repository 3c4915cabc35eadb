//! A live world waits for no scene.

use std::num::NonZeroUsize;
use std::sync::{Arc, RwLock};
use std::time::Duration;

use metes::{Manifest, ScriptError, Stop};

use crate::hostile::reading;
use crate::support::manifest;
use crate::{Harness, files};

#[test]
fn a_late_scene_is_skipped_and_then_gets_the_time_that_it_missed() {
    let mut harness =
        Harness::new(|it| (it.threads, it.tick_time) = (NonZeroUsize::new(2).unwrap(), Duration::from_secs(600)));
    let gate = Arc::default();
    let locked = RwLock::write(&gate);
    let late = harness.add_with(reading("gated", &gate, "console.log(dt)"));
    let prompt = harness.add("exports.onUpdate = () => console.log('tick')");
    while harness.log(prompt).len() < 10 {
        harness.host.dispatch(&mut harness.world, 0.25);
        harness.deliver_and_step();
    }
    assert!(harness.log(late).is_empty());

    drop(locked);
    let missed = f64::from(harness.frames) * 0.25;
    for _ in 0..2 {
        harness.host.wait();
        harness.deliver_and_step();
        harness.host.dispatch(&mut harness.world, 0.25);
    }
    assert_eq!(harness.log(late)[..2], ["0.25".to_owned(), missed.to_string()]);
}

#[test]
fn removing_a_scene_ends_its_code_even_in_the_middle_of_a_tick() {
    let mut harness = Harness::new(|it| it.tick_time = Duration::from_secs(600));
    let scenes =
        ["exports.onUpdate = () => { for (;;); }", "exports.onUpdate = () => {}"].map(|code| harness.add(code));
    harness.host.dispatch(&mut harness.world, 0.0);
    scenes.iter().for_each(|&id| harness.world.remove_scene(id).unwrap());
    harness.deliver_and_step();
    harness.lockstep(1);
    assert_eq!(
        (scenes.map(|id| harness.stop_of(id)), harness.host.stats().count()),
        ([const { Some(Stop::Unloaded) }; 2], 0)
    );
}

#[test]
fn code_that_cannot_be_started_is_a_typed_error() {
    let mut harness = Harness::new(|_| ());
    let id = harness.add("");
    let mut add = |change: fn(&mut Manifest)| {
        let mut manifest = manifest("0,0");
        change(&mut manifest);
        harness.host.add(&harness.world, id, &manifest, files("")).unwrap_err()
    };
    assert!(matches!(add(|it| it.is_sdk7 = false), ScriptError::Sdk6));
    assert!(matches!(add(|_| ()), ScriptError::NoMain));
    assert!(matches!(add(|it| it.main = Some("bin/game.js".to_owned())), ScriptError::NotBuilt(_)));
    assert!(matches!(add(|it| it.main = Some("../index.js".to_owned())), ScriptError::File(_)));
}
