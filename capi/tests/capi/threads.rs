use std::sync::Barrier;
use std::thread;

use metes::*;
use metes_testkit::batch::{Batch, at};

use crate::*;

#[test]
fn threads_share_a_world_until_one_destroys_it() {
    let (world, start) = (new_world(), Barrier::new(4));
    let mut batch = Batch::default();
    for entity in 512..1512 {
        batch.cube(entity, at(1.0, 1.0, 1.0));
    }
    let scene = add_scene(world, 0, &batch.take());
    ok!(metes_world_step(world, SECONDS));
    let entities = Vec::from_iter(512..1512);
    let move_all = |x: u32| {
        let transforms = vec![MetesTransform::from(at(x as f32, 1.0, 1.0).0); 1000];
        let (entities, transforms) = (entities.as_ptr(), transforms.as_ptr());
        let mut frame = MetesSceneFrame { scene, entities, transforms, transform_count: 1000, ..Default::default() };
        status!(metes_world_step_scenes(world, SECONDS, &mut frame, 1))
    };
    let read_all = |_| {
        let mut matrices = vec![MetesMatrix::default(); 1000];
        let status = status!(metes_scene_matrices(world, scene, matrices.as_mut_ptr(), 1000, &mut 0));
        assert!(matrices.iter().all(|matrix| *matrix == matrices[0]), "a step was seen half done");
        status
    };
    let calls: [&(dyn Fn(u32) -> MetesStatus + Sync); 3] = [&move_all, &move_all, &read_all];
    thread::scope(|threads| {
        for call in calls {
            let start = &start;
            threads.spawn(move || {
                let statuses = Vec::from_iter((0..100).map(call));
                start.wait();
                assert_eq!(statuses, [METES_OK; 100]);
                assert_eq!((0..).map(call).find(|&status| status != METES_OK), Some(METES_ERROR_STALE_HANDLE));
            });
        }
        start.wait();
        ok!(metes_world_destroy(world));
    });
}

#[test]
fn each_thread_has_its_own_last_error_and_a_success_leaves_it() {
    fails!(metes_world_destroy(0), METES_ERROR_WRONG_HANDLE, "0x0 is not the handle of a world");
    let in_another = thread::spawn(|| (last_error(), metes_land_destroy(0))).join().unwrap();
    assert_eq!(in_another, (String::new(), METES_ERROR_WRONG_HANDLE));
    ok!(metes_world_destroy(new_world()));
    assert!(last_error().ends_with("a world"));
}
