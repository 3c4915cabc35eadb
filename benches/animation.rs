//! Posing against a plain glam loop, and frames of animated models against frames of still ones.
//!
//! The sides of each comparison take turns, and each figure is a median.

use std::num::NonZeroUsize;
use std::time::Instant;

use metes::animation::{Layer, PoseBuffer, PoseKind};
use metes::components::PbAnimationState;
use metes::glam::{Affine3A, Vec3};
use metes::{Entity, Jobs, Manifest, MemoryFiles, Parcel, SceneId, Transform, Verdict, World};
use metes_testkit::animated_models::{animator, figure, playing};
use metes_testkit::glb::Glb;
use metes_testkit::reference_pose::PlainPoser;
use metes_testkit::{FRAME, settings};

struct Crowd {
    world: World,
    scenes: Vec<SceneId>,
    entities: Vec<Entity>,
}

impl Crowd {
    /// Each scene has 8 by 8 parcels. If the model has clips, every entity blends two, each at a speed of its own.
    fn new(model: &Glb, scenes: usize, entities: usize, jobs: &Jobs) -> Self {
        let (mut world, mut rng) = (World::new(settings(|it| it.jobs = jobs.clone())), fastrand::Rng::with_seed(15));
        let entities: Vec<_> = (0..entities).map(|index| Entity::new(512 + index as u16, 0)).collect();
        let (bytes, mut ids) = (model.to_bytes(), Vec::new());
        for index in 0..scenes as i32 {
            let parcels: Vec<_> = (0..64).map(|parcel| Parcel::new(8 * index + parcel % 8, parcel / 8)).collect();
            let mut files = MemoryFiles::default();
            files.insert("m.glb", bytes.clone()).unwrap();
            ids.push(world.add_scene(&Manifest::new(parcels.clone(), parcels[0]), files).unwrap());
            let scene = world.scene_mut(ids[index as usize]).unwrap();
            for &entity in &entities {
                let position = Vec3::new(8.0 + 112.0 * rng.f32(), 2.0, 8.0 + 112.0 * rng.f32());
                scene.set_transform(entity, &Transform::at(position)).unwrap();
                scene.set_model(entity, "m.glb").unwrap();
                let share = rng.f32();
                let state = |(clip, weight)| PbAnimationState {
                    weight: Some(weight),
                    speed: Some(0.5 + rng.f32()),
                    ..playing(clip)
                };
                let states = animator([("walk", share), ("run", 1.0 - share)].map(state));
                if model.json["animations"].is_array() {
                    scene.set(entity, &states).unwrap();
                }
            }
        }
        world.finish_loading();
        (0..100).for_each(|_| world.step(FRAME));
        Self { world, scenes: ids, entities }
    }

    /// Moves one entity in ten, and steps.
    fn frame(&mut self, frame: usize, moving: &[Entity]) {
        let shift = if frame.is_multiple_of(2) { 0.1 } else { -0.1 };
        for &id in &self.scenes {
            self.world.scene_mut(id).unwrap().change_transforms(moving, |_, it| it.position.x += shift).unwrap();
        }
        self.world.step(FRAME);
    }
}

/// The median milliseconds of each side.
fn race<const N: usize>(rounds: usize, mut run: impl FnMut(usize, usize)) -> [f64; N] {
    let mut times = [(); N].map(|()| Vec::new());
    for (round, side) in (0..rounds).flat_map(|round| (0..N).map(move |side| (round, side))) {
        let start = Instant::now();
        run(round, side);
        times[side].push(start.elapsed().as_secs_f64() * 1e3);
    }
    times.map(|mut times| *times.select_nth_unstable_by(rounds / 2, f64::total_cmp).1)
}

fn posing(is_baked: bool, jobs: &[Jobs; 2]) {
    let Crowd { world, scenes, entities } = Crowd::new(&figure(is_baked), 1, 10_000, &jobs[0]);
    let scene = world.scene(scenes[0]).unwrap();
    let model = scene.entity(entities[0]).unwrap().model().unwrap();
    let layers: Vec<Vec<Layer>> = entities.iter().map(|&it| scene.entity(it).unwrap().layers().collect()).collect();
    let (mut plain, mut matrices) = (PlainPoser::default(), vec![Affine3A::IDENTITY; 30 * entities.len()]);
    let mut buffer = PoseBuffer::default();
    let [glam, one, all] = race(21, |_, side| match side {
        0 => layers.iter().zip(matrices.chunks_mut(30)).for_each(|(layers, out)| plain.pose(model, layers, out)),
        _ => scene.read_poses(&jobs[side - 1], &entities, PoseKind::Nodes, &mut buffer),
    });
    assert!(buffer.rows().len() == matrices.len() && layers.iter().all(|layers| layers.len() == 2));
    for (rows, plain) in buffer.rows().iter().zip(&matrices) {
        assert!(Vec3::from(rows.map(|row| row[3])).abs_diff_eq(plain.translation.into(), 1e-3));
    }
    let (keys, threads) =
        (if is_baked { "keys at one rate" } else { "each channel with its own times" }, jobs[1].threads());
    println!("Posing 10,000 models of 30 nodes, two clips blended, {keys}:");
    println!("  plain glam loop   {glam:7.2} ms");
    println!("  Metes, 1 thread   {one:7.2} ms{:7.2} times as fast", glam / one);
    println!("  Metes, {threads} threads  {all:7.2} ms{:7.2} times as fast", glam / all);
}

fn frames(scenes: usize, jobs: &Jobs) {
    let (animated, mut still) = (figure(true), figure(true));
    still.json["animations"].take();
    let mut crowds = [still, animated].map(|model| Crowd::new(&model, scenes, 100_000 / scenes, jobs));
    let (mut rng, mut moving) = (fastrand::Rng::with_seed(10), crowds[0].entities.clone());
    rng.shuffle(&mut moving);
    moving.truncate(moving.len() / 10);
    moving.sort_by_key(|entity| entity.number());
    let [still, animated] = jobs.install(|| race(301, |round, side| crowds[side].frame(round, &moving)));
    for &id in &crowds[1].scenes {
        let scene = crowds[1].world.scene(id).unwrap();
        assert_eq!(scene.reposed().count(), 100_000 / scenes);
        assert!(scene.entities().all(|entity| entity.verdict() == Verdict::Inside));
    }
    let ratio = animated / still;
    println!(
        "  {scenes:4} scenes: {still:6.3} ms with no clips, {animated:6.3} ms with clips{ratio:7.2} times as long"
    );
}

fn main() {
    let jobs = [Jobs::with_threads(NonZeroUsize::MIN).unwrap(), Jobs::default()];
    posing(true, &jobs);
    posing(false, &jobs);
    println!("A frame of 100,000 models well inside their land, 10% of them moving:");
    [2, 100, 1000].into_iter().for_each(|scenes| frames(scenes, &jobs[1]));
}
