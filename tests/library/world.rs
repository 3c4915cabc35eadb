use metes::glam::{DVec3, Quat};
use metes::{Camera, FileError, FileErrorKind, Files, ScenePath};
use metes::{Change, ComponentId, EditError, Entity, MemoryFiles, Parcel, Pose, Primitive, Verdict, World, WorldError};

use crate::assert_box;
use crate::support::batch::{Batch, at};
use crate::support::glb::l_shaped;
use crate::support::{FRAME, Stage, id, manifest, primary, settings};

#[test]
fn scenes_load_and_unload_between_frames_and_a_stale_id_is_an_error() {
    let mut stage = Stage::new("0,0 0,1");
    stage.play(&Batch::default().cube(512, at(-9.0, 1.0, 8.0)).take());
    let (old, world) = (stage.id, &mut stage.world);
    let taken = world.add_scene(&manifest("5,5 0,1"), MemoryFiles::default());
    assert!(matches!(taken, Err(WorldError::ParcelTaken { parcel: Parcel { x: 0, z: 1 }, owner }) if owner == old));
    assert_eq!(world.scene_at(Parcel::new(5, 5)), None);

    world.remove_scene(old).unwrap();
    let new = world.add_scene(&manifest("5,5 0,1"), MemoryFiles::default()).unwrap();
    assert_eq!((world.scene_at(Parcel::new(0, 1)), world.scene_at(Parcel::new(0, 0))), (Some(new), None));
    assert!(matches!(world.scene_mut(old), Err(WorldError::UnknownScene(_))) && world.remove_scene(old).is_err());
    assert_eq!(world.events().count(), 0);

    world.scene_mut(new).unwrap().set_transform(id(600), &at(-9.0, 1.0, 8.0).0).unwrap();
    world.step(FRAME);
    assert!(world.events().map(|event| (event.scene, event.entity)).eq([(new, id(600))]));
}

#[test]
fn a_global_scene_has_no_bounds() {
    let mut world = World::new(settings(|_| ()));
    let id = world.add_global_scene(MemoryFiles::default());
    let mut stage = Stage { world, id };
    assert_eq!(stage.play(&Batch::default().cube(512, at(-9e6, 9e6, 8.0)).take()), []);
    assert_eq!((stage.entity(512).verdict(), stage.entity(512).fault()), (Verdict::Inside, None));
}

#[test]
fn tolerance_and_ceiling_are_settings() {
    let lax = settings(|it| (it.tolerance, it.ceiling) = (1.0, Some(500.0)));
    let mut stage = Stage::with(lax, &manifest("0,0"), MemoryFiles::default());
    let batch = Batch::default().cube(512, at(16.5, 500.5, 8.0)).cube(513, at(16.6, 1.0, 8.0)).take();
    assert_eq!(stage.play(&batch), [(513, Change::Left)]);
}

#[test]
fn what_hangs_from_the_camera_is_judged_as_it_moves() {
    let mut stage = Stage::new("100,-50");
    let corner = Parcel::new(100, -50).corner();
    stage.world.players_mut().set_camera(Pose::at(corner + DVec3::new(14.0, 2.0, 8.0))).unwrap();
    assert_eq!(stage.play(&Batch::default().cube(512, at(0.0, 0.0, 3.0).under(2)).take()), []);
    assert_eq!(stage.step(), []);

    stage
        .world
        .players_mut()
        .set_camera(Pose {
            position: corner + DVec3::new(14.0, 2.0, 8.0),
            rotation: Quat::from_rotation_y(90f32.to_radians()),
        })
        .unwrap();
    assert_eq!(stage.step(), [(512, Change::Left)]);
    assert_box(stage.entity(512).bounds(), [16.5, 1.5, 7.5], [17.5, 2.5, 8.5]);
}

#[test]
fn direct_changes_act_like_messages_and_the_scenes_next_write_wins() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    stage.play(&batch.cube(512, at(8.0, 1.0, 8.0)).take());
    stage.edit().set_transform(id(512), &at(15.0, 1.0, 8.0).0).unwrap();
    stage.edit().set_collider(id(512), Primitive::Cylinder { top: 2.0, bottom: 2.0 }).unwrap();
    assert_eq!(stage.step(), [(512, Change::Left)]);

    let mut copy = Stage::new("0,0");
    copy.play(&stage.state());
    assert_eq!(copy.world.state_hash(), stage.world.state_hash());
    assert_eq!(stage.play(&batch.place(512, at(8.0, 1.0, 8.0)).take()), [(512, Change::Returned)]);
}

#[test]
fn a_direct_change_that_cannot_be_made_is_a_typed_error() {
    let mut stage = Stage::new("0,0");
    stage.world.players_mut().join(primary("0x1"), Pose::default()).unwrap();
    stage.play(&Batch::default().cube(512, at(1.0, 1.0, 1.0).under(1)).take());
    let (scene, transform) = (stage.edit(), at(1.0, 1.0, 1.0).0);
    assert_eq!(scene.set_transform(Entity::PLAYER, &transform), Err(EditError::HostEntity(Entity::PLAYER)));
    assert!(matches!(
        scene.set_component(id(512), ComponentId::TRANSFORM, Some(&[0; 50])),
        Err(EditError::Component(_))
    ));
    scene.delete_entity(id(512)).unwrap();
    assert_eq!(scene.set_transform(id(512), &transform), Err(EditError::Deleted(id(512))));
    assert_eq!(scene.set_model(id(512), "a.glb"), Err(EditError::Deleted(id(512))));
}

#[test]
fn a_step_lists_what_changed_and_no_more() {
    let mut stage = Stage::with(settings(|_| ()), &manifest("0,0"), MemoryFiles::default());
    let mut batch = Batch::default();
    let mut listed = |bytes: Vec<u8>| {
        stage.play(&bytes);
        Vec::from_iter(stage.world.changed_entities().map(|(_, entity)| entity.to_bits()))
    };
    batch.cube(512, at(8.0, 1.0, 8.0)).cube(513, at(1.0, 0.0, 0.0).under(512)).cube(514, at(4.0, 1.0, 4.0));
    assert_eq!(listed(batch.take()), [512, 513, 514]);
    assert_eq!(listed(Vec::new()), [0; 0]);
    assert_eq!(listed(batch.place(512, at(7.0, 1.0, 8.0)).take()), [512, 513]);
    assert_eq!(listed(batch.name(514, "crate").take()), [514]);
    assert_eq!(listed(batch.delete(513).take()), [513]);
}

#[test]
fn files_that_can_only_be_read_make_a_scene() {
    struct Server;
    impl Files for Server {
        fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
            match path.as_str() {
                "scene.json" => Ok(br#"{"scene": {"parcels": ["0,0"], "base": "0,0"}}"#.into()),
                "main.crdt" => Ok(Batch::default().model(512, "l.glb", at(0.0, 0.0, 0.0)).take()),
                "l.glb" => Ok(l_shaped().to_bytes()),
                _ => Err(path.error(FileErrorKind::Missing)),
            }
        }
    }
    let mut world = World::default();
    let scene = world.load_scene_from(Server).unwrap();
    world.finish_loading();
    world.step(FRAME);
    assert!(world.scene(scene).unwrap().entity(id(512)).unwrap().has_loaded_model());
    assert_eq!(world.scene_at(Parcel::new(0, 0)), Some(scene), "it has no wearable.json, so it has land");
}

#[test]
fn the_camera_moves_for_scenes_and_terrain_or_for_neither() {
    let mut world = World::default();
    let camera = Camera { position: DVec3::new(1.0, 2.0, 3.0), ..Camera::default() };
    world.set_camera(camera).unwrap();
    for refused in [Camera { position: DVec3::X * 1e10, ..camera }, Camera { aspect: 0.0, ..Camera::default() }] {
        assert!(world.set_camera(refused).is_err());
        assert_eq!(world.players().camera(), Some(camera.pose()));
        assert_eq!(world.terrains().view().map(|view| view.camera), Some(camera));
    }
}
