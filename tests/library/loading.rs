//! Models load in the background, once each, and no frame waits for them.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, RwLock};

use metes::{Change, FileError, FileErrorKind, Files, Jobs, MemoryFiles, ModelErrorKind, ScenePath, Verdict};

use crate::support::batch::{Batch, at};
use crate::support::glb::Glb;
use crate::support::{Stage, manifest, settings};

/// Nearly every path holds a 10 m cube. Reads are counted, and wait while the gate is locked.
#[derive(Clone, Default)]
struct Cubes {
    reads: Arc<AtomicUsize>,
    gate: Arc<RwLock<()>>,
}

impl Files for Cubes {
    fn resolve(&self, path: &ScenePath) -> Result<ScenePath, FileError> {
        ScenePath::new(&path.as_str().to_lowercase())
    }

    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        assert_ne!(path.as_str(), "panics.glb");
        drop(self.gate.read());
        if self.reads.fetch_add(1, Ordering::SeqCst) == 0 && path.as_str() == "flaky.glb" {
            return Err(path.error(FileErrorKind::Unreadable("timed out".to_owned())));
        }
        Ok(Glb::of_boxes(&[("Cube", [-5.0; 3], [5.0; 3])]).to_bytes())
    }
}

fn with_workers() -> (Stage, Batch, Cubes) {
    let (files, jobs) = (Cubes::default(), Jobs::with_threads(NonZeroUsize::MIN).unwrap());
    (Stage::with(settings(|it| it.jobs = jobs), &manifest("0,0"), files.clone()), Batch::default(), files)
}

#[test]
fn frames_go_on_while_a_model_loads_and_it_is_judged_when_it_lands() {
    let (mut stage, mut batch, files) = with_workers();
    let locked = files.gate.write();
    batch.model(512, "a.glb", at(-1.0, 5.0, 8.0)).cube(513, at(-1.0, 1.0, 8.0)).model(513, "a.glb", at(-1.0, 1.0, 8.0));
    stage.edit().apply(&batch.take()).unwrap();
    assert_eq!(stage.step(), [(513, Change::Left)], "a model that is loading does not shield a mesh");
    for _ in 0..10 {
        assert_eq!(stage.step(), []);
        assert!(stage.entity(512).verdict() == Verdict::Pending && !stage.entity(512).state().drawn);
    }
    drop(locked);
    let landed = std::iter::repeat_with(|| stage.step()).find(|events| !events.is_empty());
    assert_eq!(landed.unwrap(), [(512, Change::Left)]);
}

#[test]
fn a_file_is_read_once_however_it_is_spelt_or_used() {
    let (mut stage, mut batch, files) = with_workers();
    for (entity, src) in (512..600).zip(["a.glb", "A.GLB", "./a.glb", "b.glb"].iter().cycle()) {
        batch.model(entity, src, at(8.0, 5.0, 8.0));
    }
    stage.play(&batch.take());
    stage.play(&(512..600).fold(&mut batch, Batch::delete).take());
    stage.edit().apply(&batch.model(600, "a.glb", at(1.0, 5.0, 8.0)).take()).unwrap();
    assert_eq!(stage.step(), [(600, Change::Left)], "a model that returns is there at once");
    assert_eq!(files.reads.load(Ordering::SeqCst), 2);
}

#[test]
fn thousands_of_models_come_and_go() {
    let (mut stage, mut batch, _) = with_workers();
    for round in 0..4 {
        (512..1300).for_each(|entity| _ = batch.model(entity, &format!("{round}-{entity}.glb"), at(8.0, 5.0, 8.0)));
        stage.play(&batch.take());
        assert_eq!(stage.scene().entities().filter(|entity| entity.state().drawn).count(), 788);
    }
}

#[test]
fn unloading_a_scene_cancels_its_loads() {
    let (mut stage, mut batch, files) = with_workers();
    let locked = files.gate.write();
    (512..600).for_each(|entity| _ = batch.model(entity, &format!("{entity}.glb"), at(8.0, 5.0, 8.0)));
    stage.edit().apply(&batch.take()).unwrap();
    stage.step();
    stage.world.remove_scene(stage.id).unwrap();

    // Meanwhile the scene that is stuck holds up no other.
    stage.id = stage.world.add_scene(&manifest("0,0"), MemoryFiles::default()).unwrap();
    stage.play(&batch.model(512, "none.glb", at(8.0, 5.0, 8.0)).take());
    drop(locked);
    while Arc::strong_count(&files.reads) > 1 {
        std::thread::yield_now();
    }
    assert!(files.reads.load(Ordering::SeqCst) <= 1);
}

#[test]
fn with_no_threads_models_still_land() {
    let mut stage = Stage::with(settings(|_| ()), &manifest("0,0"), Cubes::default());
    stage.edit().apply(&Batch::default().model(512, "a.glb", at(1.0, 5.0, 8.0)).take()).unwrap();
    assert_eq!([stage.step(), stage.step()], [vec![], vec![(512, Change::Left)]]);
}

#[test]
fn a_reader_that_panics_costs_only_its_model() {
    let (mut stage, mut batch, _) = with_workers();
    stage.play(&batch.model(512, "panics.glb", at(8.0, 5.0, 8.0)).model(513, "z.glb", at(8.0, 5.0, 8.0)).take());
    assert_eq!(stage.entity(512).model_error().unwrap().kind, ModelErrorKind::ReaderPanicked);
    assert!(stage.entity(513).state().drawn);
}

#[test]
fn landings_name_each_model_that_loads_or_fails_and_a_failed_read_is_tried_again() {
    let (mut stage, mut batch, _) = with_workers();
    let mut play = |batch: &mut Batch| {
        stage.play(&batch.take());
        let landed = stage.world.landings().map(|(_, entity)| entity.to_bits());
        landed.map(|entity| (entity, stage.entity(entity).model_error().is_none())).collect::<Vec<_>>()
    };
    assert_eq!(play(batch.model(512, "flaky.glb", at(8.0, 5.0, 8.0))), [(512, false)]);
    assert_eq!(play(batch.delete(512).model(513, "flaky.glb", at(8.0, 5.0, 8.0))), [(513, true)]);
    assert_eq!(play(batch.model(514, "flaky.glb", at(8.0, 5.0, 8.0))), [(514, true)]);
    assert_eq!(play(&mut batch), []);
}
