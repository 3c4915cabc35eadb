use std::ptr::null_mut;

use engine::scene::ChangeKinds;
use engine::{Change, Manifest, MemoryFiles, PlayerUpdate, Scene, SceneId, Transform, Verdict, World};
use metes::*;
use metes_testkit::batch::{Batch, at};

use crate::*;

/// A scene's buffers, which start short.
#[derive(Default)]
struct Buffers {
    batch: Batch,
    crdt: Vec<u8>,
    entities: Vec<MetesEntity>,
    transforms: Vec<MetesTransform>,
    replies: Vec<u8>,
    matrices: Vec<MetesMatrix>,
    changes: Vec<MetesChange>,
    heard: [Vec<u8>; 2],
}

impl Buffers {
    fn frame(&mut self, scene: MetesScene) -> MetesSceneFrame {
        MetesSceneFrame {
            scene,
            crdt: self.crdt.as_ptr(),
            crdt_length: self.crdt.len() as u32,
            entities: self.entities.as_ptr(),
            transforms: self.transforms.as_ptr(),
            transform_count: self.entities.len() as u32,
            replies: self.replies.as_mut_ptr(),
            reply_capacity: self.replies.len() as u32,
            matrices: self.matrices.as_mut_ptr(),
            matrix_capacity: self.matrices.len() as u32,
            changes: self.changes.as_mut_ptr(),
            change_capacity: self.changes.len() as u32,
            keeps_matrices: 1,
            ..MetesSceneFrame::default()
        }
    }

    /// Numbers from 900 are only moved directly, and are never deleted.
    fn choose_input(&mut self, rng: &mut fastrand::Rng, frame: u32) {
        (self.entities, self.transforms) = Default::default();
        for _ in 0..rng.choice([0, 0, 3, 100]).unwrap() {
            let entity = rng.u32(512..520 + 5 * frame);
            let place = at(rng.f32() * 20.0, 1.0, 8.0).turned(rng.f32() * 90.0);
            match rng.u32(..12) {
                0 => drop(self.batch.delete(entity)),
                1 => drop(self.batch.cube(entity, place.under(rng.u32(512..520)))),
                2 if frame > 30 => {
                    self.entities.push(rng.u32(900..1000));
                    self.transforms.push(place.0.into());
                }
                _ => drop(self.batch.cube(entity, place)),
            }
        }
        self.crdt = self.batch.take();
    }
}

fn assert_matrices(matrices: &[MetesMatrix], scene: &Scene) {
    for entity in scene.entities() {
        let columns = engine::glam::Mat4::from(entity.world_matrix()).transpose().to_cols_array();
        assert_eq!(matrices[usize::from(entity.id().number()) - 512].rows, columns[..12], "{}", entity.id());
    }
}

fn assert_arrays(world: MetesWorld, handle: MetesScene, scene: &Scene) {
    let (ids, verdicts) = (list!(metes_scene_entities(world, handle)), list!(metes_scene_verdicts(world, handle)));
    let (states, boxes) = (list!(metes_scene_states(world, handle)), list!(metes_scene_boxes(world, handle)));
    assert_matrices(&list!(metes_scene_matrices(world, handle)), scene);
    let mut expected = vec![(0, METES_VERDICT_NONE, false, MetesBox::default()); ids.len()];
    for entity in scene.entities() {
        let verdict = if entity.verdict() == Verdict::Inside { METES_VERDICT_INSIDE } else { METES_VERDICT_OUTSIDE };
        let row = (entity.id().to_bits(), verdict, entity.state().drawn, entity.loose_bounds().into());
        expected[usize::from(entity.id().number()) - 512] = row;
    }
    let found = (0..ids.len()).map(|n| (ids[n], verdicts[n], states[n] & METES_STATE_DRAWN != 0, boxes[n]));
    assert_eq!(Vec::from_iter(found), expected);
}

#[test]
fn random_frames_with_short_buffers_and_skipped_entries_equal_those_in_rust() {
    for seed in 0..6 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let world: MetesWorld = get!(metes_world_create(&MetesSettings { threads: seed as u32 % 3, ..settings() }));
        let mut rust = World::default();
        let mut scenes: Vec<(MetesScene, SceneId, Buffers)> = Vec::from_iter((0..5).map(|x| {
            let id = rust.add_scene(&Manifest::from_json(manifest(x).as_bytes()).unwrap(), MemoryFiles::default());
            (add_scene(world, x, &[]), id.unwrap(), Buffers::default())
        }));
        let global = get!(metes_scene_add_global(world, None, null_mut()));
        scenes.push((global, rust.add_global_scene(MemoryFiles::default()), Buffers::default()));
        let (player, id) = (join(world, c"0x01", true, pose(8.0, 8.0)), join_in_rust(&mut rust, pose(8.0, 8.0)));
        let mut short_steps = 0;

        for frame in 0..60 {
            let pose = pose(frame.into(), 8.0);
            ok!(metes_players_move(world, &MetesMove { player, time: frame.into(), pose }, 1));
            let update = PlayerUpdate::Move { time: Duration::from_secs(frame.into()), pose: pose.into() };
            rust.players_mut().update(id, update).unwrap();
            rng.shuffle(&mut scenes);
            let listed = rng.choice([0, 4, 6, 6, 6, 6]).unwrap();
            let mut frames = Vec::new();
            for (handle, id, buffers) in &mut scenes[..listed] {
                buffers.choose_input(&mut rng, frame);
                frames.push(buffers.frame(*handle));
                let scene = rust.scene_mut(*id).unwrap();
                scene.apply(&buffers.crdt).unwrap();
                for (&entity, &transform) in buffers.entities.iter().zip(&buffers.transforms) {
                    scene.set_transform(engine::Entity::from_bits(entity), &Transform::from(transform)).unwrap();
                }
            }
            let status = status!(metes_world_step_scenes(world, SECONDS, frames.as_mut_ptr(), listed as u32));
            let is_short = frames.iter().any(|frame| frame.status != METES_OK);
            assert_eq!(status, if is_short { METES_ERROR_IN_SCENE } else { METES_OK });
            short_steps += usize::from(is_short);
            rust.step(FRAME);

            for ((handle, id, buffers), frame) in scenes.iter_mut().zip(&frames) {
                assert_arrays(world, *handle, rust.scene(*id).unwrap());
                let changes = rust.changes(*id).unwrap();
                let kinds = |kinds: ChangeKinds| kinds.bits().into();
                let expected = changes.iter().map(|(id, it)| MetesChange { entity: id.to_bits(), kinds: kinds(it) });
                let expected = Vec::from_iter(expected);
                assert_eq!(list!(metes_scene_changes(world, *handle)), expected);
                assert_eq!(frame.change_count as usize, expected.len());
                assert!(frame.has_changed == 1 || expected.is_empty());

                let replies = buffers.replies.get(..frame.reply_count as usize);
                let matrices = buffers.matrices.get(..frame.matrix_count as usize);
                let changes = buffers.changes.get(..expected.len());
                let fits = replies.is_some() && matrices.is_some() && changes.is_some();
                assert_eq!(frame.status, if fits { METES_OK } else { METES_ERROR_SHORT_BUFFER });
                buffers.heard[0].extend(replies.unwrap_or_default());
                assert!(changes.is_none_or(|changes| changes == expected));
                if let Some(matrices) = matrices {
                    assert_matrices(matrices, rust.scene(*id).unwrap());
                }
                // Growing them, sooner or later, is all that a caller has to do.
                if !fits && rng.bool() {
                    buffers.replies = vec![0; 2 * frame.reply_count as usize];
                    buffers.matrices = vec![MetesMatrix::default(); frame.matrix_count as usize + 64];
                    buffers.changes = vec![MetesChange::default(); 200];
                }
            }
            let handle_of = |id| scenes.iter().find(|scene| scene.1 == id).unwrap().0;
            let events = rust.events().map(|event| {
                let kind = [Change::Left, Change::Returned, Change::Removed].iter().position(|&it| it == event.change);
                MetesEvent { scene: handle_of(event.scene), entity: event.entity.to_bits(), kind: kind.unwrap() as u32 }
            });
            assert_eq!(list!(metes_world_events(world)), Vec::from_iter(events));
            let changed = list!(metes_world_changed_scenes(world));
            assert!(
                rust.changed_scenes().all(|(id, it)| it.iter().next().is_none() || changed.contains(&handle_of(id)))
            );
            for (_, id, buffers) in &mut scenes[..listed] {
                rust.collect(*id, &mut buffers.heard[1]).unwrap();
            }
        }
        for (handle, id, buffers) in &mut scenes {
            // The first call gives only those that did not fit in the last step, if any did not.
            for _ in 0..2 {
                buffers.heard[0].extend(list!(metes_scene_collect(world, *handle)));
            }
            rust.collect(*id, &mut buffers.heard[1]).unwrap();
            assert!(buffers.heard[0] == buffers.heard[1] && !buffers.heard[0].is_empty());
        }
        assert!((5..55).contains(&short_steps), "{short_steps} steps had a short buffer");
        assert_eq!(rust.state_hash(), get!(metes_world_state_hash(world)));
        ok!(metes_world_destroy(world));
    }
}

#[test]
fn an_array_that_is_kept_from_the_last_step_gets_only_the_matrices_that_moved() {
    let (world, mut batch) = (new_world(), Batch::default());
    let scene = add_scene(world, 0, &batch.cube(512, at(1.0, 1.0, 1.0)).cube(513, at(2.0, 1.0, 1.0)).take());
    let mut matrices = [MetesMatrix::default(); 2];
    let keeps = std::cell::Cell::new(1);
    let mut step = |crdt: &[u8], second: MetesScene| {
        matrices.fill(MetesMatrix::default());
        let (crdt_length, crdt) = (crdt.len() as u32, crdt.as_ptr());
        let first = MetesSceneFrame { scene, crdt, crdt_length, keeps_matrices: keeps.get(), ..Default::default() };
        let first = MetesSceneFrame { matrices: matrices.as_mut_ptr(), matrix_capacity: 2, ..first };
        let mut frames = [first, MetesSceneFrame { scene: second, ..Default::default() }];
        let status = status!(metes_world_step_scenes(world, SECONDS, frames.as_mut_ptr(), 1 + u32::from(second != 0)));
        (status, matrices.map(|matrix| matrix.rows[3]))
    };
    assert_eq!(step(&[], 0), (METES_OK, [1.0, 2.0]));
    assert_eq!(step(&batch.place(513, at(3.0, 1.0, 1.0)).take(), 0), (METES_OK, [0.0, 3.0]));
    assert_eq!(step(&[], 0), (METES_OK, [0.0, 0.0]));

    ok!(metes_world_step(world, SECONDS));
    // A call that is refused applies nothing, and does not count as having filled the array.
    let moved = batch.place(513, at(4.0, 1.0, 1.0)).take();
    assert_eq!(step(&moved, scene), (METES_ERROR_ARGUMENT, [0.0, 0.0]));
    assert_eq!(last_error(), "frames[1]: its scene has an earlier entry");
    assert_eq!(step(&moved, world), (METES_ERROR_WRONG_HANDLE, [0.0, 0.0]));
    assert_eq!(step(&[], 0), (METES_OK, [1.0, 3.0]));
    keeps.set(0);
    assert_eq!(step(&[], 0), (METES_OK, [1.0, 3.0]));
    assert_eq!(step(&moved, 0), (METES_OK, [1.0, 4.0]));
}

#[test]
fn bad_bytes_fail_only_their_own_scene() {
    let world = new_world();
    let good = Batch::default().cube(512, at(1.0, 1.0, 1.0)).take();
    let scenes = [0, 1, 2].map(|x| add_scene(world, x, &[]));
    let mut frames = [(2, good.len() - 1), (1, good.len()), (0, 9)].map(|(index, length)| MetesSceneFrame {
        scene: scenes[index],
        crdt: good.as_ptr(),
        crdt_length: length as u32,
        ..Default::default()
    });
    fails!(metes_world_step_scenes(world, SECONDS, frames.as_mut_ptr(), 3), METES_ERROR_IN_SCENE, "truncated");
    assert_eq!(Vec::from_iter(last_error().lines().map(|line| &line[..10])), ["frames[2]:", "frames[0]:"]);
    assert_eq!(frames.map(|frame| frame.status), [METES_ERROR_MALFORMED, METES_OK, METES_ERROR_MALFORMED]);
    assert_eq!(scenes.map(|scene| list!(metes_scene_entities(world, scene))), [vec![], vec![512], vec![]]);

    frames[1].reply_capacity = 1;
    fails!(metes_world_step_scenes(world, SECONDS, frames.as_mut_ptr(), 3), METES_ERROR_NULL, "frames[1]: `replies`");
    let misaligned = frames.as_mut_ptr().wrapping_byte_add(1);
    fails!(metes_world_step_scenes(world, SECONDS, misaligned, 1), METES_ERROR_ARGUMENT, "not aligned");
    for seconds in [-1.0, f64::NAN, f64::INFINITY] {
        fails!(metes_world_step(world, seconds), METES_ERROR_ARGUMENT, "`seconds` is");
    }
}
