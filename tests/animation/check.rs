//! What `metes::check` makes of sweeps.

use metes::check::{CheckSettings, Run, SceneReport};
use metes::components::{PbAnimationState, Tween};
use metes::glam::Vec3;
use metes::{ComponentId, MemoryFiles};

use crate::assert_near;
use crate::support::animated_models::{animator, playing, sliding_cube};
use crate::support::batch::{Batch, at, visibility};
use crate::support::glb::Glb;
use crate::support::manifest;
use crate::support::tweens::{grow, slide};
use crate::sweeps::{billboard, blade, spin};

const HOME: [f32; 3] = [0.0; 3];
const AWAY: [f32; 3] = [0.0, 0.0, 20.0];

/// Runs one parcel for a second. Its scene sends what `send` writes before each frame, and "m.glb" is the model.
fn report_of(model: &Glb, mut send: impl FnMut(u32, &mut Batch) -> &mut Batch) -> SceneReport {
    let (mut run, mut files) = (Run::new(&[], &CheckSettings::default()).unwrap(), MemoryFiles::default());
    files.insert("m.glb", model.to_bytes()).unwrap();
    let (id, mut batch) = (run.world_mut().add_scene(&manifest("0,0"), files).unwrap(), Batch::default());
    run.record(id, "scene");
    for frame in 0..30 {
        run.world_mut().scene_mut(id).unwrap().apply(&send(frame, &mut batch).take()).unwrap();
        run.world_mut().finish_loading();
        run.tick();
    }
    run.finish().remove(0)
}

fn at_start(model: &Glb, send: impl Fn(&mut Batch) -> &mut Batch) -> SceneReport {
    report_of(model, |frame, batch| if frame == 0 { send(batch) } else { batch })
}

fn shown(batch: &mut Batch) -> &mut Batch {
    batch.model(512, "m.glb", at(8.0, 1.0, 8.0))
}

#[track_caller]
fn assert_fault(report: &SceneReport, metres: f32, part: &str, motion: &str) {
    let [fault] = &report.faults[..] else { panic!("{:?}", report.faults) };
    assert_near(fault.finding().worst_metres(), metres, 0.01);
    let motions: Vec<_> = fault.finding().motions.iter().map(ToString::to_string).collect();
    assert!(fault.finding().parts[0].part.contains(part) && motions.join(" and ").ends_with(motion), "{fault:?}");
}

#[test]
fn a_clip_that_plays_is_a_fault_however_short_the_run() {
    let report = at_start(&sliding_cube(&[("slow", 600.0, &[HOME, AWAY, HOME])]), shown);
    assert_fault(&report, 12.5, "\"Cube\"", "at 300.00 s of clip \"slow\"");
    assert_eq!((report.faults[0].frames, report.faults[0].entity.bounds.max.z.round()), (0, 29.0));
    assert_fault(&at_start(&blade(10.0), shown), 2.0, "Blade", "of clip \"swing\"");
}

#[test]
fn a_fault_that_frames_showed_gets_the_worst_of_its_sweep() {
    let report = at_start(&sliding_cube(&[("go", 2.0, &[HOME, AWAY])]), shown);
    assert_fault(&report, 12.5, "Cube", "at 2.00 s of clip \"go\"");
    assert!(report.faults[0].frames > 3);
}

#[test]
fn a_clip_that_nothing_plays_is_a_note_and_one_that_an_animator_picks_is_a_fault() {
    let model = sliding_cube(&[("idle", 1.0, &[HOME]), ("away", 60.0, &[HOME, AWAY])]);
    let report = at_start(&model, shown);
    let words = "if it played: at 60.00 s of clip \"away\", part \"Cube\" is 12.50 m past the north border";
    assert!(report.faults.is_empty() && report.notes.iter().any(|note| note.contains(words)), "{:?}", report.notes);
    assert_fault(
        &at_start(&model, |batch| shown(batch).set(512, &animator([playing("away")]))),
        12.5,
        "Cube",
        "\"away\"",
    );
}

#[test]
fn a_stored_pose_that_is_never_shown_is_no_fault() {
    let mut model = sliding_cube(&[("home", 1.0, &[HOME, HOME])]);
    model.json["nodes"][0]["translation"] = AWAY.into();
    let report = at_start(&model, shown);
    assert!(report.faults.is_empty() && report.entities[0].finding.is_none());
}

#[test]
fn a_clip_that_was_cut_short_is_a_fault_unless_it_barely_played_or_its_entity_has_moved() {
    let model = sliding_cube(&[("away", 60.0, &[HOME, AWAY]), ("idle", 1.0, &[HOME])]);
    for (cut_at, then_x, is_fault) in [(10, 8.0, true), (2, 8.0, false), (10, 9.0, false)] {
        let report = report_of(&model, |frame, batch| match frame {
            0 => shown(batch),
            _ if frame == cut_at => batch.place(512, at(then_x, 1.0, 8.0)).set(512, &animator([playing("idle")])),
            _ => batch,
        });
        assert_eq!(report.faults.len(), usize::from(is_fault), "{cut_at}, {then_x}");
        assert_eq!(report.notes.iter().any(|note| note.contains("if it played")), !is_fault);
    }
}

#[test]
fn a_tween_and_a_billboard_are_judged_wherever_they_lead() {
    let (model, slow) = (sliding_cube(&[]), Tween { duration: 60_000.0, ..slide(2.0, 25.0) });
    let report = report_of(&model, |frame, batch| match frame {
        0 => batch.cube(512, at(0.0, 0.0, 0.0).under(513)).place(513, at(2.0, 1.0, 8.0)),
        7 => batch.set(513, &slow),
        _ => batch,
    });
    assert_fault(&report, 9.5, "its mesh", " s of entity 513's tween");
    assert_eq!(report.faults[0].first_frame, 7);
    let sign = at(15.5, 1.0, 8.0).sized(8.0, 1.0, 0.0);
    let report = at_start(&model, |batch| batch.cube(512, sign).set(512, &billboard(2)));
    assert_near(report.faults[0].finding().worst_metres(), 3.5, 0.01);
    let words = report.faults[0].finding().motions[0].to_string();
    assert!(["when its billboard faces north", "when its billboard faces south"].contains(&&words[..]), "{words}");
}

#[test]
fn entities_with_too_much_motion_are_a_problem_and_keep_no_other_from_its_verdict() {
    let report = at_start(&sliding_cube(&[]), |batch| {
        batch.place(512, at(8.0, 9.0, 8.0)).set(512, &spin(Vec3::X, 3.0));
        for (number, axis) in [(513, Vec3::Y), (514, Vec3::Z), (515, Vec3::X)] {
            batch.place(number, at(0.0, 0.0, 0.0).under(number - 1)).set(number, &spin(axis, number as f32 / 100.0));
        }
        (520..526).for_each(|number| _ = batch.cube(number, at(8.0, 0.0, 0.0).sized(0.01, 0.01, 0.01).under(515)));
        batch.cube(600, at(2.0, 1.0, 8.0)).set(600, &Tween { duration: 60_000.0, ..slide(2.0, 25.0) })
    });
    assert_fault(&report, 9.5, "its mesh", "at 60.00 s of its tween");
    assert!(report.problems[0].starts_with("entity 520 and 5 more have too much motion"), "{:?}", report.problems);
    assert!(!report.is_fully_checked() && report.can_be_accepted());
}

#[test]
fn what_does_no_harm_all_along_its_sweep_is_no_fault() {
    let model = sliding_cube(&[("away", 60.0, &[HOME, AWAY])]);
    let slow = |tween| Tween { duration: 60_000.0, ..tween };
    let hidden = at_start(&model, |batch| shown(batch).put(512, ComponentId::VISIBILITY, &visibility(false, false)));
    let buried = at_start(&model, |batch| batch.model(512, "m.glb", at(8.0, -5.0, 8.0)));
    let shrunk = at_start(&model, |batch| batch.model(512, "m.glb", at(30.0, 1.0, 8.0).sized(0.0, 0.0, 0.0)));
    let stopped = PbAnimationState { playing: None, ..playing("away") };
    let stopped = at_start(&model, |batch| shown(batch).set(512, &animator([stopped.clone()])));
    assert_eq!([hidden, buried, shrunk, stopped].map(|report| report.faults.len()), [0; 4]);

    let growing = report_of(&model, |frame, batch| match frame {
        29 => batch.cube(512, at(15.0, 1.0, 8.0).sized(0.0, 0.0, 0.0)).set(512, &slow(grow(0.0, 4.0))),
        _ => batch,
    });
    assert_fault(&growing, 1.0, "its mesh", "of its tween");
}
