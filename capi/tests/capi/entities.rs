use std::ptr::{null, null_mut};

use engine::{ComponentId, Message, Messages};
use metes::*;
use metes_testkit::batch::{Batch, at};

use crate::*;

#[test]
fn saved_state_rebuilds_a_scene_in_another_world() {
    let [first, second] = [(); 2].map(|()| new_world());
    let scene = add_scene(first, 3, &Batch::default().cube(512, at(17.0, 1.0, 1.0)).delete(513).take());
    let spawned: MetesEntity = get!(metes_entity_spawn(first, scene));
    ok!(metes_scene_set_transforms(first, scene, &spawned, &at(2.0, 0.0, 0.0).under(512).0.into(), 1));
    let saved = list!(metes_scene_save(first, scene));
    let copy = add_scene(second, 3, &saved);
    let hashes: [u64; 2] = [first, second].map(|world| {
        ok!(metes_world_step(world, SECONDS));
        get!(metes_world_state_hash(world))
    });
    assert_eq!(hashes[0], hashes[1]);
    let info: MetesEntityInfo = get!(metes_entity_info(second, copy, spawned));
    assert_eq!(
        (info.matrix.rows[3], info.verdict, info.reason),
        (19.0, METES_VERDICT_OUTSIDE.into(), METES_REASON_OUTER)
    );

    fails!(metes_scene_clear(first, copy), METES_ERROR_STALE_HANDLE, "another world");
    ok!(metes_scene_clear(second, copy));
    assert_eq!(list!(metes_scene_save(second, copy)), [0_u8; 0]);
}

#[test]
fn a_removed_scene_frees_its_parcel_and_its_handle_stays_stale() {
    let (world, json) = (new_world(), manifest(-2));
    let old = add_scene(world, -2, &[]);
    let info: MetesSceneInfo = get!(metes_scene_info(world, old));
    assert_eq!((info.origin, info.ceiling, info.parcel_count), (point(-32.0, 0.0, 0.0), 20.0, 1));
    assert_eq!(list!(metes_scene_parcels(world, old)), [MetesParcel { x: -2, z: 0 }]);
    let add = |length: usize| status!(metes_scene_add(world, json.as_ptr(), length as u32, None, null_mut(), &mut 0));
    fails!(add(json.len()), METES_ERROR_REFUSED, "parcel -2,0 already belongs");
    fails!(add(0), METES_ERROR_MALFORMED, "scene.json");

    ok!(metes_scene_remove(world, old));
    assert_eq!(0_u64, get!(metes_world_scene_at(world, -2, 0)));
    let new = add_scene(world, -2, &[]);
    assert_eq!(new, get!(metes_world_scene_at(world, -2, 0)));
    fails!(metes_scene_remove(world, old), METES_ERROR_STALE_HANDLE, "is gone");
    fails!(metes_scene_remove(new, world), METES_ERROR_WRONG_HANDLE, "is a scene, and not a world");
}

#[test]
fn components_are_read_and_written_as_bytes_and_only_sent_ones_reach_the_scene() {
    let world = new_world();
    let scene = add_scene(world, 0, &Batch::default().cube(512, at(1.0, 2.0, 3.0)).take());
    let (transform, mesh) = (ComponentId::TRANSFORM.0, ComponentId::MESH_RENDERER.0);
    assert_eq!(list!(metes_entity_read(world, scene, 512, transform)), at(1.0, 2.0, 3.0).0.to_bytes());
    assert_eq!(list!(metes_entity_components(world, scene, 512)), [transform, mesh]);

    let write = |component, how| status!(metes_entity_write(world, scene, 512, component, how, b"\xFF".as_ptr(), 1));
    let writes = [(5000, METES_WRITE_SET), (5001, METES_WRITE_SEND), (5002, METES_WRITE_SEND_APPEND)];
    for (component, how) in writes.into_iter().chain([(mesh, METES_WRITE_SEND_REMOVE), (transform, METES_WRITE_REMOVE)])
    {
        ok!(write(component, how));
    }
    assert_eq!(list!(metes_entity_components(world, scene, 512)), [5000, 5001]);
    assert_eq!(list!(metes_entity_read(world, scene, 512, 5000)), [0xFF]);
    assert_eq!(list!(metes_scene_entities_with(world, scene, 5001)), [512]);
    let replies = list!(metes_scene_collect(world, scene));
    let mut heard = Vec::from_iter(Messages::new(&replies).map(|message| match message.unwrap() {
        Message::Put { component, .. } => (component.0, "put"),
        Message::Append { component, .. } => (component.0, "append"),
        Message::DeleteComponent { component, .. } => (component.0, "delete"),
        Message::DeleteEntity { .. } => panic!("no entity was deleted"),
    }));
    heard.sort();
    assert_eq!(heard, [(mesh, "delete"), (5001, "put"), (5002, "append")]);

    fails!(write(5000, 5), METES_ERROR_ARGUMENT, "`how` is 5, and must be one of the METES_WRITE_ constants");
    fails!(write(mesh, METES_WRITE_SET), METES_ERROR_MALFORMED, "malformed");
    fails!(metes_entity_read(world, scene, 512, mesh, null_mut(), 0, &mut 0), METES_ERROR_NOT_FOUND, "512 has no");
    ok!(metes_entity_delete(world, scene, 512));
    fails!(write(5000, METES_WRITE_SET), METES_ERROR_REFUSED, "was deleted");
    fails!(metes_entity_info(world, scene, 512, &mut Default::default()), METES_ERROR_NOT_FOUND, "not in the world");
}

#[test]
fn settings_are_checked_and_take_effect() {
    for (bad, words) in [
        (MetesSettings { threads: u32::MAX, ..settings() }, "`threads`"),
        (MetesSettings { background_threads: -2, ..settings() }, "`background_threads`"),
        (MetesSettings { effect: 2, ..settings() }, "METES_EFFECT_"),
        (MetesSettings { fit: 2, ..settings() }, "METES_FIT_"),
        (MetesSettings { tolerance: -1.0, ..settings() }, "tolerance"),
        (MetesSettings { ceiling: f32::NAN, ..settings() }, "ceiling"),
    ] {
        fails!(metes_world_create(&bad, &mut 0), METES_ERROR_ARGUMENT, words);
    }
    let world = get!(metes_world_create(&MetesSettings { effect: METES_EFFECT_PREVIEW, ceiling: 2.0, ..settings() }));
    let scene = add_scene(world, 0, &Batch::default().cube(512, at(8.0, 3.0, 8.0)).take());
    ok!(metes_world_step(world, SECONDS));
    assert_eq!(list!(metes_scene_states(world, scene)), [METES_STATE_DRAWN | METES_STATE_WIREFRAME]);
    ok!(metes_world_set_effect(world, METES_EFFECT_PRODUCTION));
    assert_eq!(list!(metes_scene_states(world, scene)), [0]);
    fails!(metes_scene_apply(world, scene, null(), 1), METES_ERROR_NULL, "`crdt` is null");
    fails!(metes_scene_load_folder(world, c"\xFF".as_ptr(), &mut 0), METES_ERROR_ARGUMENT, "not UTF-8");
    fails!(metes_scene_load_folder(world, c"no such folder".as_ptr(), &mut 0), METES_ERROR_FILE, "no such folder");
}
