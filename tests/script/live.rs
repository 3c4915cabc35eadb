//! A live world waits for no scene.

use std::num::NonZeroUsize;
use std::sync::{Arc, RwLock};
use std::time::Duration;

use metes::{Manifest, ScriptError, Stop};

use crate::hostile::reading;
use crate::support::manifest;
use crate::{Theatre, files};

#[test]
fn a_late_scene_is_skipped_and_then_gets_the_time_that_it_missed() {
    let mut theatre =
        Theatre::new(|it| (it.threads, it.tick_time) = (NonZeroUsize::new(2).unwrap(), Duration::from_secs(600)));
    let gate = Arc::default();
    let locked = RwLock::write(&gate);
    let late = theatre.add_with(reading("gated", &gate, "console.log(dt)"));
    let prompt = theatre.add("exports.onUpdate = () => console.log('tick')");
    while theatre.log(prompt).len() < 10 {
        theatre.host.dispatch(&mut theatre.world, 0.25);
        theatre.deliver_and_step();
    }
    assert!(theatre.log(late).is_empty());

    drop(locked);
    let missed = f64::from(theatre.frames) * 0.25;
    for _ in 0..2 {
        theatre.host.wait();
        theatre.deliver_and_step();
        theatre.host.dispatch(&mut theatre.world, 0.25);
    }
    assert_eq!(theatre.log(late)[..2], ["0.25".to_owned(), missed.to_string()]);
}

#[test]
fn removing_a_scene_ends_its_code_even_in_the_middle_of_a_tick() {
    let mut theatre = Theatre::new(|it| it.tick_time = Duration::from_secs(600));
    let scenes =
        ["exports.onUpdate = () => { for (;;); }", "exports.onUpdate = () => {}"].map(|code| theatre.add(code));
    theatre.host.dispatch(&mut theatre.world, 0.0);
    scenes.iter().for_each(|&id| theatre.world.remove_scene(id).unwrap());
    theatre.deliver_and_step();
    theatre.lockstep(1);
    assert_eq!(
        (scenes.map(|id| theatre.stop_of(id)), theatre.host.stats().count()),
        ([const { Some(Stop::Unloaded) }; 2], 0)
    );
}

#[test]
fn code_that_cannot_be_started_is_a_typed_error() {
    let mut theatre = Theatre::new(|_| ());
    let id = theatre.add("");
    let mut add = |change: fn(&mut Manifest)| {
        let mut manifest = manifest("0,0");
        change(&mut manifest);
        theatre.host.add(&theatre.world, id, &manifest, files("")).unwrap_err()
    };
    assert!(matches!(add(|it| it.is_sdk7 = false), ScriptError::Sdk6));
    assert!(matches!(add(|_| ()), ScriptError::NoMain));
    assert!(matches!(add(|it| it.main = Some("bin/game.js".to_owned())), ScriptError::NotBuilt(_)));
    assert!(matches!(add(|it| it.main = Some("../index.js".to_owned())), ScriptError::File(_)));
}
