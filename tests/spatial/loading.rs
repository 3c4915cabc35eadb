//! When colliders appear: with their loads, and at steps.

use metes::components::GltfContainer;
use metes::scene::ChangeKinds;
use metes::{ComponentId, Scene};
use metes_testkit::batch::{Batch, at};
use metes_testkit::{Stage, id, manifest, one_model};

use crate::{Colliders, down, sheet, stage_with};

fn hit(scene: &Scene, x: f32) -> Option<u32> {
    scene.colliders().raycast(&down(x, 8.0)).map(|hit| hit.entity.to_bits())
}

fn solid() -> GltfContainer {
    GltfContainer { src: "m.glb".into(), visible_meshes_collision_mask: Some(2), ..Default::default() }
}

#[test]
fn a_mesh_that_turns_solid_gets_its_tree_from_a_load_and_is_announced_with_it() {
    let mut model = sheet(9, |_| 0.0);
    model.json["nodes"][0]["name"] = "ground".into();
    let (mut stage, mut batch) = (stage_with(&model), Batch::default());
    // That the neighbour has had the same tree built must change nothing.
    let neighbour = stage.world.add_scene(&manifest("1,0"), one_model("m.glb", &model)).unwrap();
    let solid_there = batch.place(512, at(8.0, 1.0, 8.0)).set(512, &solid()).take();
    stage.world.scene_mut(neighbour).unwrap().apply(&solid_there).unwrap();
    stage.play(&batch.model(512, "m.glb", at(8.0, 1.0, 8.0)).take());
    assert_eq!([stage.scene(), stage.world.scene(neighbour).unwrap()].map(|it| hit(it, 8.0)), [None, Some(512)]);

    let is_announced = |stage: &mut Stage| {
        stage.collect();
        stage.scene().component(id(513), ComponentId::GLTF_CONTAINER_LOADING_STATE).is_some()
    };
    stage.edit().apply(&batch.place(513, at(8.0, 2.0, 8.0)).set(513, &solid()).take()).unwrap();
    stage.step();
    assert_eq!((hit(stage.scene(), 8.0), is_announced(&mut stage)), (None, false));
    stage.play(&[]);
    assert!(stage.changes().kinds(id(513)).contains(ChangeKinds::SHAPE) && stage.changes().loaded().is_empty());
    assert_eq!((hit(stage.scene(), 8.0), is_announced(&mut stage)), (Some(513), true));
}

#[test]
fn a_first_query_after_writes_finds_no_collider_where_it_never_was() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    batch.place(512, at(2.0, 1.0, 8.0)).place(513, at(4.0, 1.0, 8.0)).place(514, at(0.0, 0.0, 0.0).under(513));
    stage.play(&batch.solid(515, at(6.0, 1.0, 8.0)).take());
    // Two get colliders as they move, one of them with its parent. The last only moves.
    batch.solid(512, at(10.0, 1.0, 8.0)).place(513, at(12.0, 1.0, 8.0));
    let collider = metes::components::MeshCollider { collision_mask: None, mesh: Some(metes::Primitive::Box.into()) };
    stage.edit().apply(&batch.set(514, &collider).place(515, at(14.0, 1.0, 8.0)).take()).unwrap();
    let hits = |stage: &Stage| [2.0, 4.0, 6.0, 10.0, 12.0, 14.0].map(|x| hit(stage.scene(), x));
    assert_eq!(hits(&stage), [None, None, Some(515), None, None, None]);
    stage.step();
    assert_eq!(hits(&stage), [None, None, None, Some(512), Some(514), Some(515)]);
}
