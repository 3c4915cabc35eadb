//! What `metes::check` counts as a fault, frame by frame.

use std::fs;

use metes::check::{self, CheckOutcome, CheckSettings, Harmless, Run, SceneReport};
use metes::{ComponentId, MemoryFiles, Primitive};

use crate::assert_mentions;
use crate::support::batch::{At, Batch, at, visibility};
use crate::support::manifest;

const PLAYING: [u8; 2] = [0x08, 1];

fn no_code() -> CheckSettings {
    #[cfg_attr(not(feature = "script"), expect(unused_mut))]
    let mut settings = CheckSettings::default();
    #[cfg(feature = "script")]
    settings.host.scripts.take();
    settings
}

/// Runs one parcel, whose scene sends what `send` writes before each frame.
fn report_of(frames: u32, mut send: impl FnMut(u32, &mut Batch)) -> SceneReport {
    let (mut run, mut batch) = (Run::new(&[], &no_code()).unwrap(), Batch::default());
    let id = run.world_mut().add_scene(&manifest("0,0"), MemoryFiles::default()).unwrap();
    run.record(id, "scene");
    for frame in 0..frames {
        send(frame, &mut batch);
        run.world_mut().scene_mut(id).unwrap().apply(&batch.take()).unwrap();
        run.tick();
    }
    run.finish().remove(0)
}

/// A cube's life, with a letter for each frame: `i` inside, `o` outside, `h` hidden outside, and `.` not there.
fn report_of_life(life: &str) -> SceneReport {
    report_of(life.len() as u32, |frame, batch| {
        let (before, now) = (&life[..frame as usize], life.as_bytes()[frame as usize]);
        if now != b'.' {
            batch.cube(512, at(if now == b'i' { 8.0 } else { 20.0 + frame as f32 }, 1.0, 8.0));
            batch.put(512, ComponentId::VISIBILITY, &visibility(now != b'h', false));
        } else if before.ends_with(['i', 'o', 'h']) {
            batch.delete(512);
        }
    })
}

#[test]
fn time_outside_is_forgiven_only_if_it_is_short_rare_and_over() {
    for (life, is_fault) in [
        ("oooi", false),
        ("ooooi", true),
        ("iiio", true),
        ("oooioooioooi", false),
        ("oooioooioooioi", true),
        ("ooohoooh", false),
        ("hhhhhhhhhhhh", false),
        (".o.", true),
        (".io.", false),
        (".hhh.", false),
    ] {
        assert_eq!(report_of_life(life).faults.len(), usize::from(is_fault), "{life}");
    }
}

#[test]
fn faults_agree_with_the_rule_read_plainly() {
    let mut random = fastrand::Rng::with_seed(13);
    for _ in 0..400 {
        let letters = ["iioh", "iiiio", "ooh", "io"][random.usize(..4)].as_bytes();
        let alive: String =
            (0..random.usize(1..30)).map(|_| char::from(letters[random.usize(..letters.len())])).collect();
        let life = format!("{}{alive}{}", ".".repeat(random.usize(..2)), ".".repeat(random.usize(..2)));
        let (total, ends_outside) = (life.matches('o').count(), life.ends_with('o'));
        let is_fault = ends_outside
            || life.contains("oooo")
            || total > 9
            || total > 0 && life.ends_with('.') && !life.contains('i');
        let expected = is_fault.then(|| {
            let times = life.split(|letter| letter != 'o').filter(|run| !run.is_empty()).count();
            (life.find('o').unwrap(), total, times, ends_outside, life.rfind('o').unwrap() as f32 + 4.5)
        });
        let found = report_of_life(&life).faults.first().map(|it| {
            let [first, frames, times] = [it.first_frame, it.frames, it.intervals].map(|count| count as usize);
            (first, frames, times, it.lasts_to_the_end, it.finding().worst_metres())
        });
        assert_eq!(found, expected, "{life}");
    }
}

#[test]
fn what_cannot_be_seen_hit_or_heard_is_a_note() {
    let (away, below) = (at(40.0, 1.0, 8.0), at(40.0, -9.0, 8.0));
    let (hidden, collider) = (visibility(false, false), Primitive::Box.to_mesh_collider());
    let (hidden, collider) = ((ComponentId::VISIBILITY, &hidden[..]), (ComponentId::MESH_COLLIDER, &collider[..]));
    let (sound, silence) = ((ComponentId::AUDIO_SOURCE, &PLAYING[..]), (ComponentId::AUDIO_SOURCE, &[][..]));
    let mesh = Primitive::Box.to_mesh_renderer();
    let (mesh, light) = ((ComponentId::MESH_RENDERER, &mesh[..]), (ComponentId::LIGHT_SOURCE, &[][..]));
    let assert = |place: At, components: &[(ComponentId, &[u8])], expected: Option<Harmless>| {
        let report = report_of(12, |frame, batch| {
            if frame == 0 {
                components.iter().fold(batch.place(512, place), |batch, (id, data)| batch.put(512, *id, data));
            }
        });
        let found = (report.entities[0].harmless, report.faults.len(), report.notes.len());
        assert_eq!(found, (expected, usize::from(expected.is_none()), usize::from(expected.is_some())), "{report:?}");
    };
    assert(away, &[], Some(Harmless::Pivot));
    assert(away, &[mesh], None);
    assert(away, &[light], None);
    assert(away, &[silence], Some(Harmless::Off));
    assert(away, &[mesh, hidden], Some(Harmless::Hidden));
    assert(away, &[mesh, hidden, collider], None);
    assert(away, &[mesh, hidden, sound], None);
    // Field 1 is the collider's layers: the pointer's alone, and then none.
    let [pointer_only, no_layers] = [1, 0].map(|layers| [&[0x08, layers], collider.1].concat());
    assert(away, &[(collider.0, &pointer_only)], None);
    assert(away, &[(collider.0, &no_layers)], Some(Harmless::Off));
    assert(away.sized(0.0, 0.0, 0.0), &[mesh, collider], Some(Harmless::NoSize));
    assert(away.sized(0.0, 0.0, 0.0), &[mesh, sound], None);
    assert(away.sized(3.0, 0.0, 0.0).turned(30.0), &[mesh], Some(Harmless::NoSize));
    assert(away.sized(3.0, 0.0, 3.0), &[mesh], None);
    assert(below, &[mesh], Some(Harmless::Underground));
    assert(below, &[mesh, collider], None);
    assert(below, &[mesh, sound], None);
    assert(at(40.0, -0.5, 8.0), &[mesh], None);
    assert(at(f32::NAN, -9.0, 8.0), &[mesh], None);
}

#[test]
fn what_the_client_never_makes_is_a_note() {
    let report = report_of(12, |frame, batch| {
        if frame == 0 {
            batch.put(512, ComponentId::MESH_RENDERER, &Primitive::Box.to_mesh_renderer()).name(512, "Crate");
            batch.cube(513, at(0.0, 0.0, 0.0)).put(513, ComponentId::AVATAR_ATTACH, b"\x0A\x06nobody");
            batch.cube(514, at(-5.0, 0.0, 0.0).under(513));
        }
    });
    assert_eq!((report.outcome(), report.notes.len()), (CheckOutcome::Clean, 2), "{report:?}");
    assert_mentions(&report.notes[0], &["entity 512 \"Crate\"", "no Transform"]);
    assert_mentions(&report.notes[1], &["entity 513", "an avatar that is not there"]);
}

#[test]
fn a_peak_of_one_frame_is_in_the_budget() {
    let report = report_of(10, |frame, batch| match frame {
        4 => (512..762).for_each(|entity| _ = batch.cube(entity, at(8.0, 1.0, 8.0))),
        5 => (512..762).for_each(|entity| _ = batch.delete(entity)),
        _ => {}
    });
    assert_eq!((report.entities.len(), report.usage.entities, report.usage.triangles), (0, 250, 3000));
    assert!(report.notes[0].contains("250 entities, over the 200"), "{:?}", report.notes);
}

#[test]
fn one_call_checks_a_folder_and_gives_the_report_as_data() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("scene.json"), r#"{"scene": {"parcels": ["3,3"], "base": "3,3"}}"#).unwrap();
    fs::write(folder.path().join("main.crdt"), Batch::default().cube(512, at(16.0, 1.0, 8.0)).take()).unwrap();
    let report = check::run(&[folder.path()], &no_code()).unwrap();
    let (scene, fault) = (&report.scenes[0], &report.scenes[0].faults[0]);
    assert_eq!((report.outcome(), scene.frames, fault.frames), (CheckOutcome::Faults, 300, 300));
    assert_eq!(fault.finding().parts[0].to_string(), "its mesh is 0.50 m past the east border");
    assert_eq!(scene.files_read(), ["main.crdt", "scene.json"].map(|name| folder.path().join(name)));
    assert_eq!(check::run(&[folder.path().join("none")], &no_code()).unwrap().outcome(), CheckOutcome::Problems);
}
