//! It counts every thread's allocations, so it is a program of its own.

use metes::*;
use metes_testkit::batch::at;
use metes_testkit::counting_allocator::{CountingAllocator, allocations};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn a_steady_frame_allocates_nothing() {
    let json = br#"{"scene": {"parcels": ["0,0"], "base": "0,0"}}"#;
    let (mut world, mut scene, mut player) = (0, 0, 0);
    let (mut replies, mut matrices, mut changes) = ([0; 4096], [MetesMatrix::default()], [MetesChange::default(); 4]);
    let (mut events, mut count, mut hit) = ([MetesEvent::default(); 4], 0, MetesHit::default());
    let avatar = MetesAvatar { name: c"Me".as_ptr(), ..Default::default() };
    let profile = MetesProfile { address: c"0x01".as_ptr(), avatar, is_primary: 1, ..Default::default() };
    let ray = MetesRay { direction: MetesVec3 { x: 1.0, y: 0.0, z: 0.0 }, max_distance: 9.0, ..Default::default() };
    // Other threads would allocate as they start.
    let settings = MetesSettings { threads: 1, background_threads: 0, effect: 0, fit: 0, tolerance: 0.0, ceiling: 0.0 };
    // SAFETY: each pointer outlives its call, and is as long as its count.
    let set_up = unsafe {
        [
            metes_world_create(&settings, &mut world),
            metes_scene_add(world, json.as_ptr(), json.len() as u32, None, std::ptr::null_mut(), &mut scene),
            metes_player_join(world, &profile, &MetesPose::default(), &mut player),
        ]
    };
    assert_eq!(set_up, [METES_OK; 3]);

    let mut allocations_in_frame = |number: u32| {
        let (before, x) = (allocations(), (number % 2 * 20) as f32);
        let transform = at(x, 1.0, 1.0).0.into();
        let mut frame =
            MetesSceneFrame { scene, entities: &512, transforms: &transform, transform_count: 1, ..Default::default() };
        (frame.replies, frame.matrices, frame.changes) =
            (replies.as_mut_ptr(), matrices.as_mut_ptr(), changes.as_mut_ptr());
        (frame.reply_capacity, frame.matrix_capacity, frame.change_capacity) = (4096, 1, 4);
        let step = MetesMove { player, time: number.into(), pose: engine::Pose::at([x.into(), 0.0, 0.0]).into() };
        // SAFETY: as above.
        let statuses = unsafe {
            [
                metes_players_move(world, &step, 1),
                metes_world_step_scenes(world, 0.03, &mut frame, 1),
                metes_world_events(world, events.as_mut_ptr(), 4, &mut count),
                metes_world_raycast(world, &ray, 1, &mut hit),
            ]
        };
        assert!(statuses == [METES_OK; 4] && frame.reply_count > 0 && matrices[0].rows[3] == x);
        allocations() - before
    };
    let counts = Vec::from_iter((0..200).map(&mut allocations_in_frame));
    assert!(counts[0] > 0);
    assert_eq!(counts[100..], [0; 100]);
}
