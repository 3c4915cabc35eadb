//! The calls for many entities, against those for one.

use fastrand::Rng;
use metes::glam::{Affine3A, Quat, Vec3};
use metes::scene::{Changes, MatrixRun};
use metes::{Aabb, Entity, Jobs, MemoryFiles, Primitive, Scene, Transform, Verdict};

use crate::support::{Stage, backends, manifest, settings};

/// What a renderer keeps, by entity number less 512.
#[derive(Default)]
struct Copies {
    matrices: Vec<Affine3A>,
    rows: Vec<[[f32; 4]; 3]>,
    bounds: Vec<Aabb>,
}

fn rows_of(matrix: Affine3A) -> [[f32; 4]; 3] {
    [0, 1, 2].map(|row| matrix.to_cols_array_2d().map(|column| column[row]))
}

fn copy(changes: Changes, copies: &mut Copies) {
    changes.copy_matrices(&mut copies.matrices);
    changes.copy_matrix_rows(&mut copies.rows);
    changes.copy_bounds(&mut copies.bounds);
}

/// Checks each run against the scene, and gives the numbers that the runs select.
fn selected<'a>(scene: &Scene, runs: impl Iterator<Item = MatrixRun<'a>>) -> Vec<u16> {
    let mut numbers = Vec::new();
    for run in runs {
        let entities = (0..64).map(|bit| (bit, scene.entity(Entity::new(run.first_number + bit, 0))));
        for (bit, entity) in entities {
            let [in_world, judged, outside, selected] =
                [run.in_world, run.judged, run.outside, run.selected].map(|it| it >> bit & 1 == 1);
            assert_eq!((in_world, judged), (entity.is_some(), entity.is_some()));
            assert_eq!(outside, entity.is_some_and(|it| it.verdict() == Verdict::Outside));
            entity.inspect(|it| assert_eq!(run.rows[usize::from(bit)], rows_of(it.world_matrix())));
            numbers.extend(selected.then_some(run.first_number + bit));
        }
    }
    numbers
}

fn any_entity(rng: &mut Rng) -> Entity {
    Entity::new(if rng.u8(..20) == 0 { rng.u16(65_500..) } else { rng.u16(512..1500) }, 0)
}

#[test]
fn bulk_writes_and_reads_equal_those_of_one_entity_at_a_time() {
    for (simd, threads) in backends().into_iter().zip([2, 1].into_iter().cycle()) {
        let jobs = Jobs::with_threads(threads.try_into().unwrap()).unwrap();
        let mut bulk =
            Stage::with(settings(|it| (it.simd, it.jobs) = (simd, jobs)), &manifest("0,0"), MemoryFiles::default());
        let (mut single, mut copies, rng) = (Stage::new("0,0"), [(bulk.id, Copies::default())], &mut Rng::with_seed(4));
        for round in 0..60 {
            let mut entities: Vec<_> = (0..[2000, 1, 0, 40, 300][round % 5]).map(|_| any_entity(rng)).collect();
            if rng.bool() {
                entities.sort();
            }
            // Each is refused in its turn, which ends the call: the host's entity, and one that is deleted.
            if round % 7 == 6 {
                let refused = if round % 2 == 0 { Entity::PLAYER } else { Entity::new(2000 + round as u16, 0) };
                assert_eq!(bulk.edit().delete_entity(refused), single.edit().delete_entity(refused));
                entities.insert(entities.len() / 2, refused);
            }
            let changes: Vec<_> =
                entities.iter().map(|_| (rng.f32() * 8.0, (rng.u8(..30) == 0).then(|| any_entity(rng)))).collect();
            let change = |index: usize, transform: &mut Transform| {
                let (value, parent) = changes[index];
                transform.position = transform.position * 0.5 + Vec3::splat(value);
                (transform.rotation, transform.parent) =
                    (Quat::from_rotation_y(value), parent.unwrap_or(transform.parent));
            };
            let (mut each, scene) = (entities.iter().enumerate(), single.edit());
            if round % 3 == 0 {
                let mut transforms = vec![Transform::IDENTITY; entities.len()];
                transforms.iter_mut().enumerate().for_each(|(index, transform)| change(index, transform));
                let expected = each.try_for_each(|(index, &entity)| scene.set_transform(entity, &transforms[index]));
                assert_eq!(bulk.edit().set_transforms(&entities, &transforms), expected);
            } else {
                let expected =
                    each.try_for_each(|(index, &entity)| scene.change_transform(entity, |it| change(index, it)));
                assert_eq!(bulk.edit().change_transforms(&entities, change), expected);
            }
            let (reshaped, shape) = (any_entity(rng), Primitive::Cylinder { top: rng.f32(), bottom: 0.0 });
            for stage in [&mut bulk, &mut single] {
                stage.edit().set_mesh(reshaped, shape).unwrap();
            }
            assert_eq!(bulk.step(), single.step());
            assert!(bulk.state() == single.state() && bulk.world.state_hash() == single.world.state_hash());

            bulk.world.read_changes(&mut copies, copy);
            let (scene, Copies { matrices, rows, bounds }) = (bulk.scene(), &copies[0].1);
            for entity in scene.entities() {
                let (index, matrix) = (usize::from(entity.id().number() - 512), entity.world_matrix());
                assert_eq!(
                    (matrices[index], rows[index], bounds[index]),
                    (matrix, rows_of(matrix), entity.loose_bounds())
                );
            }
            assert!(scene.entities().map(|it| it.id().number()).eq(selected(scene, scene.matrix_runs())));
            let moved = single.changes().of(metes::scene::ChangeKinds::MOVED).map(Entity::number);
            assert!(moved.eq(selected(scene, bulk.changes().matrix_runs())));
        }
    }
}

#[test]
fn reading_changes_skips_scenes_that_are_idle_or_removed() {
    let mut stage = Stage::new("0,0");
    let [idle, removed] = [(); 2].map(|()| stage.world.add_global_scene(MemoryFiles::default()));
    for id in [stage.id, removed] {
        stage.world.scene_mut(id).unwrap().set_transform(Entity::new(512, 0), &Transform::IDENTITY).unwrap();
    }
    stage.step();
    stage.world.remove_scene(removed).unwrap();
    let mut reads = [stage.id, idle, removed].map(|id| (id, 0));
    stage.world.read_changes(&mut reads, |_, reads| *reads += 1);
    assert_eq!(reads.map(|(_, reads)| reads), [1, 0, 0]);
}
