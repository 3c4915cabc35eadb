use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, RwLock, mpsc};
use std::time::Duration;

use metes::glam::DVec3;
use metes::{
    Body, Camera, Entity, FileError, Files, Jobs, Manifest, MemoryFiles, Parcel, ScenePath, Settings, Shape, Simd,
    TerrainSettings, Terrains, World,
};

use crate::assert_mentions;
use crate::rig::{EARTH, FRAME, Formula, Rig, at, small};

const SQUARE: Shape = Shape::Flat { size: 4096.0 };
const EYE: [f64; 3] = [300.0, 2.0, -700.0];

fn plain(change: impl FnOnce(&mut TerrainSettings)) -> Rig {
    Rig::new(small(TerrainSettings::new(SQUARE, 0.0), change))
}

#[test]
fn the_nearest_job_runs_first_and_unwanted_ones_never_run() {
    let mut rig = plain(|_| ());
    rig.step(at(EYE), FRAME);
    for level in 1..5 {
        assert!(rig.terrains.run_job(0));
        rig.step(at(EYE), FRAME);
        let newest = rig.uploaded.values().max_by_key(|mesh| mesh.key.level).unwrap();
        assert!(newest.key.level == level && newest.origin.distance(EYE.into()) < newest.radius.into());
    }
    assert!(rig.terrains.jobs_waiting() > 8);
    rig.step(at([0.0, 1e6, 0.0]), FRAME);
    assert_eq!((rig.terrains.jobs_waiting(), rig.terrains.stats().jobs, rig.uploaded.len()), (0, 0, 1));
}

#[test]
fn one_slow_child_and_a_full_budget_make_no_hole_and_no_loop() {
    let mut rig = plain(|it| (it.memory_mib, it.detail) = (1, 3.0));
    let mut uploads = Vec::new();
    for _ in 0..300 {
        // The least urgent job never finishes.
        while rig.terrains.jobs_waiting() > 1 && rig.terrains.run_job(0) {}
        rig.step(at(EYE), FRAME);
        rig.assert_covered_once();
        rig.assert_within_budget();
        uploads.push(rig.uploads);
    }
    assert!(rig.terrains.stats().bytes > 800 << 10 && rig.terrains.jobs_waiting() == 1);
    assert_eq!(uploads[150], uploads[299]);
    rig.settle(at(EYE));
    assert_eq!((rig.uploads, rig.deepest_shown(0.5)), (uploads[299] + 1, 9), "the budget goes to what is near");
}

#[test]
fn with_every_job_blocked_frames_go_on() {
    // On a thread of its own, since a frame that waited for a job would never return.
    let (done, ended) = mpsc::channel::<()>();
    let frames = std::thread::spawn(move || {
        step_with_every_job_blocked();
        drop(done);
    });
    assert_eq!(
        ended.recv_timeout(Duration::from_secs(60)),
        Err(mpsc::RecvTimeoutError::Disconnected),
        "the frames hung"
    );
    frames.join().unwrap();
}

fn step_with_every_job_blocked() {
    let (gate, entered) = (Arc::new(RwLock::new(())), Arc::new(AtomicUsize::new(0)));
    let source = Formula([0.0, 1.0], {
        let (gate, entered) = (gate.clone(), entered.clone());
        move |_| {
            entered.fetch_add(1, Ordering::Relaxed);
            gate.read().map_or(0.0, |_| 1.0)
        }
    });
    let mut settings = Settings::default();
    settings.jobs = Jobs::with_threads(NonZeroUsize::new(2).unwrap()).unwrap();
    let mut world = World::new(settings);
    world.terrains_mut().add(small(TerrainSettings::new(SQUARE, source), |it| it.max_level = Some(2))).unwrap();

    let shut = gate.write().unwrap();
    entered.store(0, Ordering::Relaxed);
    let mut frames_while_blocked = 0;
    while frames_while_blocked < 100 {
        world.terrains_mut().set_view(at([f64::from(frames_while_blocked), 5.0, 0.0])).unwrap();
        world.step(FRAME);
        assert_eq!(world.terrains().draws().len(), 1);
        frames_while_blocked += u32::from(entered.load(Ordering::Relaxed) == 2);
    }
    drop(shut);
    world.terrains_mut().settle();
    assert_eq!(world.terrains().draws().len(), 16);
}

#[test]
fn other_background_jobs_do_not_wait_behind_all_the_meshes() {
    let jobs = Jobs::single_threaded().with_background_threads(1);
    let [mut busy, mut other] = [(); 2].map(|()| Terrains::new(Simd::detect(), jobs.clone()));
    let (lock, samples) = (Arc::new(RwLock::new(())), Arc::new(AtomicUsize::new(0)));
    let counting = Formula([0.0, 0.0], {
        let (lock, samples) = (lock.clone(), samples.clone());
        move |_| lock.read().map_or(0.0, |_| 0.0 * samples.fetch_add(1, Ordering::Relaxed) as f32)
    });
    busy.add(small(TerrainSettings::new(SQUARE, counting), |_| ())).unwrap();
    let samples_per_mesh = samples.swap(0, Ordering::Relaxed);
    let (sender, samples_seen) = mpsc::channel();
    let reporting = Formula([0.0, 0.0], move |_| sender.send(samples.load(Ordering::Relaxed)).map_or(0.0, |()| 0.0));
    other.add(small(TerrainSettings::new(SQUARE, reporting), |_| ())).unwrap();
    samples_seen.try_iter().for_each(drop);

    let held = lock.write().unwrap();
    for terrains in [&mut busy, &mut other] {
        terrains.set_bodies(&[Body { position: DVec3::ZERO, radius: 40.0 }]).unwrap();
        terrains.update(FRAME);
    }
    assert!(busy.stats().jobs > 50);
    drop(held);
    assert!(samples_seen.recv().unwrap() < 2 * samples_per_mesh);
}

/// A scene's files, which report each look-up and then block while the lock is held.
struct SlowFiles(mpsc::Sender<()>, Arc<RwLock<()>>);

impl Files for SlowFiles {
    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        MemoryFiles::default().read(path)
    }

    fn resolve(&self, path: &ScenePath) -> Result<ScenePath, FileError> {
        _ = self.0.send(());
        drop(self.1.read());
        MemoryFiles::default().resolve(path)
    }
}

#[test]
fn a_body_gets_its_ground_while_a_file_is_slow() {
    let mut settings = Settings::default();
    settings.jobs = Jobs::single_threaded().with_background_threads(1);
    let (mut world, lock, (sender, started)) = (World::new(settings), Arc::new(RwLock::new(())), mpsc::channel());
    let _held = lock.write().unwrap();
    let scene = world.add_global_scene(SlowFiles(sender, lock.clone()));
    world.scene_mut(scene).unwrap().set_model(Entity::new(512, 0), "house.glb").unwrap();
    world.step(FRAME);
    started.recv().unwrap();

    world.terrains_mut().add(small(TerrainSettings::new(SQUARE, 3.0), |_| ())).unwrap();
    world.terrains_mut().set_bodies(&[Body { position: DVec3::ZERO, radius: 1.0 }]).unwrap();
    let hit = loop {
        world.step(FRAME);
        let mut meshes = world.terrains().iter().flat_map(|terrain| terrain.collision_meshes());
        match meshes.find_map(|mesh| mesh.raycast(DVec3::Y * 10.0, DVec3::NEG_Y, 20.0)) {
            Some(hit) => break hit,
            None => std::thread::yield_now(),
        }
    };
    assert!((hit.position.y - 3.0).abs() < 1e-6);
}

#[test]
fn a_world_with_no_threads_still_gets_its_terrain() {
    let mut settings = Settings::default();
    settings.jobs = Jobs::single_threaded();
    let mut world = World::new(settings);
    world.add_scene(&Manifest::new([Parcel::new(0, 0)], Parcel::new(0, 0)), MemoryFiles::default()).unwrap();
    world.terrains_mut().add(small(TerrainSettings::flat(), |it| it.max_level = Some(2))).unwrap();
    world.terrains_mut().set_view(at(EYE)).unwrap();
    (0..20).for_each(|_| world.step(Duration::from_secs(1)));
    assert!(world.terrains().is_settled() && world.terrains().draws().len() == 16);
}

#[test]
fn a_failing_source_costs_only_its_nodes() {
    for (panics, words) in [(true, "panicked: no data here"), (false, "NaN")] {
        // Only the deepest level has a vertex here, and only in one node.
        let source = Formula([0.0, 50.0], move |point: DVec3| match point == DVec3::new(32.0, 0.0, 32.0) {
            true if panics => panic!("no data here"),
            true => f32::NAN,
            false => 20.0,
        });
        let mut rig = Rig::new(small(TerrainSettings::new(SQUARE, source), |it| it.max_level = Some(3)));
        rig.settle(at([0.0, 30.0, 0.0]));
        rig.assert_covered_once();
        let faults = rig.terrains.take_faults();
        assert_eq!((faults.len(), rig.terrains.stats().faults), (1, 1));
        assert_mentions(&faults[0], &["4,4 at level 3", words]);
        assert!(rig.shown(0.5).contains(&faults[0].node));
        assert!(rig.uploaded.values().all(|mesh| (mesh.heights.min, mesh.heights.max) == (20.0, 20.0)));
        assert!(rig.terrain().ground_at(DVec3::new(32.0, 0.0, 32.0)).is_none());
    }
}

#[test]
fn a_source_that_always_fails_still_gives_finite_ground() {
    let mut rig = Rig::new(small(TerrainSettings::new(EARTH, Formula([5.0, 9.0], |_| f32::INFINITY)), |it| {
        it.max_level = Some(3)
    }));
    rig.settle(at(EYE));
    rig.assert_covered_once();
    let numbers =
        rig.uploaded.values().flat_map(|mesh| &mesh.vertices).flat_map(|vertex| [vertex.position, vertex.normal]);
    assert!(numbers.flatten().all(f32::is_finite));
    assert!(rig.terrains.take_faults().len() == 64 && rig.terrains.stats().faults == rig.uploads as u64);
}

#[test]
fn a_late_or_idle_renderer_gets_exactly_the_meshes_that_there_are() {
    let mut rig = plain(|_| ());
    rig.settle(at(EYE));
    for x in [-900.0, 1500.0, 0.0] {
        rig.terrains.set_view(at([x, 2.0, x])).unwrap();
        rig.terrains.settle();
    }
    rig.upload();
    let before = std::mem::take(&mut rig.uploaded);
    rig.terrains.resend_meshes();
    rig.upload();
    assert!(before == rig.uploaded);

    rig.step(at(EYE), FRAME);
    let id = rig.terrain().id();
    rig.terrains.remove(id).unwrap();
    rig.step(at(EYE), FRAME);
    assert!(rig.uploaded.is_empty() && rig.terrains.is_settled());
    assert_mentions(rig.terrains.remove(id).unwrap_err(), &["not loaded"]);
}

#[test]
fn an_update_takes_in_no_more_meshes_than_it_is_allowed() {
    let mut rig = plain(|_| ());
    rig.terrains.set_meshes_per_update(NonZeroUsize::new(3).unwrap());
    rig.step(at(EYE), FRAME);
    for frame in 1..20 {
        while rig.terrains.run_job(0) {}
        rig.step(at(EYE), FRAME);
        assert_eq!(rig.uploads, 1 + 3 * frame);
    }
}

#[test]
fn settling_gives_the_same_nodes_on_any_threads() {
    let settled = [0, 1, 5].map(|workers| {
        let mut terrains = Terrains::new(Simd::detect(), Jobs::single_threaded().with_background_threads(workers));
        terrains.add(small(TerrainSettings::planet(), |_| ())).unwrap();
        terrains.set_view(Camera::default()).unwrap();
        terrains.settle();
        terrains.draws().iter().map(|node| (node.key, node.origin, node.fade)).collect::<Vec<_>>()
    });
    assert!(settled[0].len() > 100 && settled[0] == settled[1] && settled[0] == settled[2]);
}

#[test]
fn splits_that_tie_for_a_full_budget_are_chosen_whatever_came_before() {
    let shown_after = |visits: &[[f64; 3]]| {
        let plain = TerrainSettings::new(Shape::Flat { size: 1e6 }, 0.0);
        let mut rig = Rig::new(small(plain, |it| it.memory_mib = 1));
        // Four nodes of each level meet at the origin, and the camera is in them all.
        visits.iter().chain(&[[0.0, 1e9, 0.0], [0.0; 3]]).for_each(|&place| rig.settle(at(place)));
        rig.shown(0.0)
    };
    for visit in [[0.0; 3], [3e5, 0.0, 2e5], [-1e5, 0.0, 4e5]] {
        assert_eq!(shown_after(&[visit]), shown_after(&[]));
    }
}
