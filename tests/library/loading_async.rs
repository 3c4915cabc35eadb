//! Files that are slow, that answer later, or that fail for a while.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, RwLock, mpsc};

use metes::assets::FileReply;
use metes::glam::DVec3;
use metes::{Body, FileError, FileErrorKind, Files, Jobs, MemoryFiles, ScenePath, TerrainSettings, Verdict};

use crate::assert_mentions;
use crate::models::unit_box;
use crate::support::batch::{Batch, at};
use crate::support::{Stage, id, manifest, settings};

fn stage_with(jobs: Jobs, files: impl Files + 'static, src: &str) -> Stage {
    let mut stage = Stage::with(settings(|it| it.jobs = jobs), &manifest("0,0"), files);
    stage.edit().apply(&Batch::default().model(512, src, at(8.0, 0.0, 8.0)).take()).unwrap();
    stage
}

fn with_workers() -> Jobs {
    Jobs::with_threads(NonZeroUsize::MIN).unwrap()
}

fn step_until(stage: &mut Stage, is_done: impl Fn(&Stage) -> bool) {
    while !is_done(stage) {
        stage.step();
        std::thread::yield_now();
    }
}

/// Keeps each request for the test to answer.
#[derive(Clone, Default)]
struct Network(Arc<Mutex<Vec<(ScenePath, FileReply)>>>);

impl Files for Network {
    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        panic!("{path} should have been requested")
    }

    fn request(&self, path: &ScenePath, reply: FileReply) {
        self.0.lock().unwrap().push((path.clone(), reply));
    }
}

impl Network {
    fn next(&self, stage: &mut Stage, expected: &str) -> FileReply {
        step_until(stage, |_| !self.0.lock().unwrap().is_empty());
        let (path, reply) = self.0.lock().unwrap().remove(0);
        assert_eq!(path.as_str(), expected);
        reply
    }
}

#[test]
fn a_model_and_its_buffer_may_arrive_frames_later() {
    for jobs in [Jobs::single_threaded(), with_workers()] {
        let (network, mut model) = (Network::default(), unit_box());
        model.json["buffers"][0]["uri"] = "m.bin".into();
        let mut stage = stage_with(jobs, network.clone(), "a/m.gltf");
        for (path, contents) in [("a/m.gltf", model.json.to_string().into_bytes()), ("a/m.bin", model.binary)] {
            let reply = network.next(&mut stage, path);
            (0..10).for_each(|_| _ = stage.step());
            assert_eq!(stage.entity(512).verdict(), Verdict::Pending);
            reply.send(Ok(contents));
        }
        step_until(&mut stage, |stage| stage.entity(512).verdict() != Verdict::Pending);
        assert!(stage.entity(512).state().drawn);
    }
}

#[test]
fn finish_loading_waits_for_answers_from_another_thread() {
    struct Remote(mpsc::Sender<FileReply>);
    impl Files for Remote {
        fn read(&self, _: &ScenePath) -> Result<Vec<u8>, FileError> {
            unreachable!()
        }

        fn request(&self, _: &ScenePath, reply: FileReply) {
            self.0.send(reply).unwrap();
        }
    }
    for jobs in [Jobs::single_threaded(), with_workers()] {
        let (sender, requests) = mpsc::channel::<FileReply>();
        // It answers only once ten requests are open together.
        let server = std::thread::spawn(move || {
            let replies: Vec<_> = requests.iter().take(10).collect();
            replies.into_iter().rev().for_each(|reply| reply.send(Ok(unit_box().to_bytes())));
        });
        let (mut stage, mut batch) = (stage_with(jobs, Remote(sender), "512.glb"), Batch::default());
        (513..522).for_each(|entity| _ = batch.model(entity, &format!("{entity}.glb"), at(8.0, 0.0, 8.0)));
        stage.play(&batch.take());
        assert!((512..522).all(|entity| stage.entity(entity).state().drawn));
        server.join().unwrap();
    }
}

#[test]
fn a_request_is_cancelled_with_its_scene_and_a_dropped_reply_is_a_failed_read() {
    for jobs in [Jobs::single_threaded(), with_workers()] {
        let network = Network::default();
        let mut stage = stage_with(jobs, network.clone(), "m.glb");
        drop(network.next(&mut stage, "m.glb"));
        step_until(&mut stage, |stage| stage.entity(512).model_error().is_some());
        assert_mentions(stage.entity(512).model_error().unwrap(), &["m.glb", "never answered"]);

        let retry = network.next(&mut stage, "m.glb");
        assert!(!retry.is_cancelled());
        drop(stage);
        while !retry.is_cancelled() || Arc::strong_count(&network.0) > 1 {
            std::thread::yield_now();
        }
    }
}

/// Fails a number of reads with one kind of error.
struct Failing {
    failures: usize,
    kind: FileErrorKind,
    reads: Arc<AtomicUsize>,
}

impl Files for Failing {
    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        let fails = self.reads.fetch_add(1, Ordering::SeqCst) < self.failures;
        if fails { Err(path.error(self.kind.clone())) } else { Ok(unit_box().to_bytes()) }
    }
}

#[test]
fn a_failed_read_is_retried_six_times_unless_the_file_is_missing() {
    let timeout = FileErrorKind::Unreadable("timed out".to_owned());
    for (failures, kind, expected_reads, loads) in [
        (1, &timeout, 2, true),
        (6, &timeout, 7, true),
        (7, &timeout, 7, false),
        (1, &FileErrorKind::Missing, 1, false),
    ] {
        let reads = Arc::new(AtomicUsize::new(0));
        let files = Failing { failures, kind: kind.clone(), reads: reads.clone() };
        let (mut stage, mut results) = (stage_with(Jobs::single_threaded(), files, "m.glb"), 0);
        for _ in 0..6000 {
            stage.step();
            results += stage.world.landings().count();
        }
        assert_eq!((reads.load(Ordering::SeqCst), results), (expected_reads, 1 + usize::from(loads)));
        assert_eq!((stage.entity(512).state().drawn, stage.entity(512).model_error().is_none()), (loads, loads));
    }
}

/// Every read blocks while the gate is locked.
#[derive(Clone, Default)]
struct Stuck {
    gate: Arc<RwLock<()>>,
    reads: Arc<AtomicUsize>,
}

impl Files for Stuck {
    fn read(&self, _: &ScenePath) -> Result<Vec<u8>, FileError> {
        self.reads.fetch_add(1, Ordering::SeqCst);
        drop(self.gate.read());
        Ok(unit_box().to_bytes())
    }
}

#[test]
fn scenes_whose_reads_block_hold_up_neither_terrain_nor_another_scene() {
    let (stuck, mut quick) = (Stuck::default(), MemoryFiles::default());
    quick.insert("m.glb", unit_box().to_bytes()).unwrap();
    let (locked, mut stage) =
        (stuck.gate.write(), Stage::with(settings(|it| it.jobs = with_workers()), &manifest("0,0"), quick));
    for _ in 0..20 {
        let scene = stage.world.add_global_scene(stuck.clone());
        stage.world.scene_mut(scene).unwrap().set_model(id(512), "m.glb").unwrap();
    }
    step_until(&mut stage, |_| stuck.reads.load(Ordering::SeqCst) == 20);

    stage.edit().apply(&Batch::default().model(512, "m.glb", at(8.0, 0.0, 8.0)).take()).unwrap();
    stage.world.terrains_mut().add(TerrainSettings::flat()).unwrap();
    stage.world.terrains_mut().set_bodies(&[Body { position: DVec3::ZERO, radius: 1.0 }]).unwrap();
    stage.step();
    assert!(!stage.world.terrains().is_settled());
    step_until(&mut stage, |stage| stage.entity(512).state().drawn && stage.world.terrains().is_settled());
    drop(locked);
}
