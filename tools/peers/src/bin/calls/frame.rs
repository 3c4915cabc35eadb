//! The calls of a frame: writing transforms, stepping, and reading the results.

use std::hint::black_box;

use metes::glam::{Affine3A, DVec3, Quat, Vec3};
use metes::scene::Changes;
use metes::stress::readback::Readback;
use metes::stress::workload::components::{move_tween, upright_billboard};
use metes::stress::workload::{Layout, Moves, index_of};
use metes::{Aabb, ComponentId, Pose, Scene, Verdict};
use metes_peers::plain::{PlainScene, cube_bounds};
use metes_peers::time;
use metes_testkit::FRAME;

use crate::fixture::{Fixture, Times, assert_same_matrices, districts, measure};

const TWEEN_SECONDS: f32 = 60.0;
const TWEEN_OFFSET: Vec3 = Vec3::new(3.0, 1.0, 2.0);

/// `set_transform` on every entity, `step`, `changed_entities` and `world_matrix`.
pub fn one_at_a_time(entities: usize) -> Times {
    let Fixture { mut world, workload, mut plain } = Fixture::new(entities);
    let mut moves = Moves::new(&districts(Layout::Standard, entities), 1.0);
    let (mut ours, mut theirs): (Vec<Affine3A>, Vec<Affine3A>) = Default::default();
    let times = measure(entities, |frame| {
        moves.choose(frame);
        ours.clear();
        theirs.clear();
        let metes = time(|| {
            for (number, (id, _)) in workload.scenes().enumerate() {
                let scene = world.scene_mut(id).unwrap();
                for (entity, transform) in moves.writes(number).iter() {
                    scene.set_transform(entity, transform).unwrap();
                }
            }
            world.step(FRAME);
            for (id, entity) in world.changed_entities() {
                ours.extend(world.scene(id).unwrap().entity(entity).map(|entity| entity.world_matrix()));
            }
        });
        let plain = time(|| {
            for (number, scene) in plain.iter_mut().enumerate() {
                scene.write(moves.writes(number));
                scene.step(|_, matrix| theirs.push(*matrix));
            }
        });
        assert_eq!([black_box(&ours).len(), black_box(&theirs).len()], [entities; 2]);
        Times { metes, plain }
    });
    assert_same_matrices(&world, &plain);
    times
}

/// `set_transforms`, `step` and `copy_matrices`.
pub fn in_bulk(entities: usize) -> Times {
    let Fixture { mut world, workload, mut plain } = Fixture::new(entities);
    let mut moves = Moves::new(&districts(Layout::Standard, entities), 1.0);
    let (mut ours, mut theirs) = (Readback::new(&workload), Vec::from_iter(plain.iter().map(|it| it.matrices.clone())));
    let times = measure(entities, |frame| {
        moves.choose(frame);
        let metes = time(|| {
            workload.write(&mut world, &moves);
            world.step(FRAME);
            ours.update(&world);
        });
        let plain = time(|| {
            for (number, (scene, out)) in plain.iter_mut().zip(black_box(&mut theirs)).enumerate() {
                scene.write(moves.writes(number));
                scene.step(|index, matrix| out[index] = *matrix);
            }
        });
        Times { metes, plain }
    });
    assert!(ours.is_current(&world));
    assert_same_matrices(&world, &plain);
    times
}

pub struct PlainTween {
    start: Vec3,
    end: Vec3,
    seconds: f32,
    pub progress: f32,
}

/// Starts a tween on every entity, and returns the plain loop's tweens for each scene.
pub fn start_tweens(fixture: &mut Fixture) -> Vec<Vec<PlainTween>> {
    let end = |start| start + TWEEN_OFFSET;
    fixture.put_on_all(ComponentId::TWEEN, |it| move_tween(it.position, end(it.position), TWEEN_SECONDS * 1e3));
    let tween = |start| PlainTween { start, end: end(start), seconds: TWEEN_SECONDS, progress: 0.0 };
    fixture.plain.iter().map(|scene| scene.locals.iter().map(|local| tween(local.position)).collect()).collect()
}

pub fn step_tweens(scenes: &mut [PlainScene], tweens: &mut [Vec<PlainTween>]) {
    let dt = FRAME.as_secs_f32();
    for (scene, tweens) in scenes.iter_mut().zip(tweens) {
        for ((tween, local), dirty) in tweens.iter_mut().zip(&mut scene.locals).zip(&mut scene.dirty) {
            tween.progress = (tween.progress + dt / tween.seconds).min(1.0);
            (local.position, *dirty) = (tween.start.lerp(tween.end, tween.progress), true);
        }
        scene.step(|_, _| ());
    }
}

pub fn tweens(entities: usize) -> Times {
    let mut fixture = Fixture::new(entities);
    let mut tweens = start_tweens(&mut fixture);
    let times = measure(entities, |_| Times {
        metes: time(|| fixture.world.step(FRAME)),
        plain: time(|| step_tweens(&mut fixture.plain, &mut tweens)),
    });
    assert_same_matrices(&fixture.world, &fixture.plain);
    times
}

/// Every entity turns about Y to face a moving camera.
pub fn billboards(entities: usize) -> Times {
    let mut fixture = Fixture::new(entities);
    fixture.put_on_all(ComponentId::BILLBOARD, |_| upright_billboard());
    let Fixture { mut world, mut plain, .. } = fixture;
    let (origins, mut rotations) = (Vec::from_iter(world.scenes().map(|(_, scene)| scene.origin())), Vec::new());
    let times = measure(entities, |frame| {
        let camera = DVec3::new(f64::from(frame % 100) * 3.0, 2.0, -500.0);
        world.players_mut().set_camera(Pose::at(camera)).unwrap();
        let metes = time(|| world.step(FRAME));
        let plain = time(|| {
            for (scene, origin) in plain.iter_mut().zip(&origins) {
                step_billboards(scene, (camera - origin).as_vec3(), &mut rotations);
            }
        });
        Times { metes, plain }
    });
    assert_same_matrices(&world, &plain);
    times
}

/// `rotations` is scratch space for each entity's world rotation.
fn step_billboards(scene: &mut PlainScene, camera: Vec3, rotations: &mut Vec<Quat>) {
    rotations.clear();
    scene.dirty.fill(true);
    let turn = |local: &mut metes::Transform, parent: &Affine3A| {
        let away = parent.transform_point3(local.position) - camera;
        let facing = Quat::from_rotation_y(away.x.atan2(away.z));
        local.rotation = index_of(local.parent).map_or(facing, |parent| rotations[parent].conjugate() * facing);
        rotations.push(facing);
    };
    scene.step_with(turn, |_, _| ());
}

pub fn bounds(entities: usize) -> Times {
    read_bounds(entities, |changes, out| {
        out.clear();
        out.extend(changes.scene().entities().map(|entity| entity.bounds()));
    })
}

pub fn copy_bounds(entities: usize) -> Times {
    read_bounds(entities, |changes, out| changes.copy_bounds(out))
}

/// The fixture's last step was its first, so every entity is among the changes.
fn read_bounds(entities: usize, read: impl Fn(Changes, &mut Vec<Aabb>) + Sync) -> Times {
    let Fixture { world, workload, plain } = Fixture::new(entities);
    let (mut ours, mut theirs) = (Vec::from_iter(workload.scenes().map(|(id, _)| (id, Vec::new()))), Vec::new());
    let times = measure(entities, |_| {
        theirs.clear();
        Times {
            metes: time(|| world.read_changes(&mut ours, &read)),
            plain: time(|| plain.iter().for_each(|scene| theirs.extend(scene.matrices.iter().map(cube_bounds)))),
        }
    });
    assert_same_boxes(&Vec::from_iter(ours.into_iter().flat_map(|(_, boxes)| boxes)), &theirs);
    times
}

pub fn assert_same_boxes(ours: &[Aabb], theirs: &[Aabb]) {
    assert_eq!(ours.len(), theirs.len());
    for (ours, theirs) in ours.iter().zip(theirs) {
        let are_close = ours.min.abs_diff_eq(theirs.min, 1e-2) && ours.max.abs_diff_eq(theirs.max, 1e-2);
        assert!(are_close, "{ours:?} is not the plain loop's {theirs:?}");
    }
}

pub fn verdicts(entities: usize) -> Times {
    count_outside(entities, |scene| scene.entities().filter(|entity| entity.verdict() == Verdict::Outside).count())
}

pub fn verdict_runs(entities: usize) -> Times {
    count_outside(entities, |scene| scene.matrix_runs().map(|run| run.outside.count_ones() as usize).sum())
}

fn count_outside(entities: usize, count: impl Fn(&Scene) -> usize) -> Times {
    let Fixture { world, plain, .. } = Fixture::new(entities);
    let count_plain = |scene: &PlainScene| scene.outside.iter().filter(|&&outside| outside).count();
    measure(entities, |_| {
        let (mut ours, mut theirs) = (0, 0);
        let metes = time(|| ours = black_box(black_box(&world).scenes().map(|(_, scene)| count(scene)).sum()));
        let plain = time(|| theirs = black_box(black_box(&plain).iter().map(count_plain).sum()));
        // The plain loop's two-corner rule is wrong for a few boxes.
        assert!(usize::abs_diff(ours, theirs) <= entities / 100, "{ours} are outside, and not {theirs}");
        Times { metes, plain }
    })
}
