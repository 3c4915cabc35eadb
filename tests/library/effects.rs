use metes::Change::{Left, Removed, Returned};
use metes::{ComponentId, Effect, MemoryFiles, PartSource, Primitive, Verdict};

use crate::support::batch::{Batch, at, gltf_container, visibility};
use crate::support::glb::Glb;
use crate::support::{Stage, id, manifest, settings};

const PLAYING: [u8; 2] = [0x08, 1];
const ONE_POINTER_EVENT: [u8; 2] = [0x0A, 0];

/// What is on, in words.
fn state(stage: &Stage, entity: u32) -> String {
    let state = stage.entity(entity).state();
    let flags = [state.drawn, state.collides, state.clickable, state.audible, state.lit, state.wireframe];
    let names = ["drawn", "collides", "clickable", "audible", "lit", "wireframe"];
    names.into_iter().zip(flags).filter_map(|(name, on)| on.then_some(name)).collect::<Vec<_>>().join(" ")
}

fn entity_with_everything() -> (Stage, Batch) {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    batch.cube(512, at(8.0, 1.0, 8.0)).put(512, ComponentId::MESH_COLLIDER, &Primitive::Box.to_mesh_collider());
    batch.put(512, ComponentId::POINTER_EVENTS, &ONE_POINTER_EVENT).put(512, ComponentId::AUDIO_SOURCE, &PLAYING);
    assert_eq!(stage.play(&batch.put(512, ComponentId::LIGHT_SOURCE, &[]).take()), []);
    (stage, batch)
}

#[test]
fn production_turns_everything_off_and_preview_marks_it() {
    let (mut stage, mut batch) = entity_with_everything();
    assert_eq!(state(&stage, 512), "drawn collides clickable audible lit");
    stage.play(&batch.place(512, at(16.0, 1.0, 8.0)).take());
    assert_eq!(state(&stage, 512), "");
    stage.world.set_effect(Effect::Preview);
    assert_eq!(state(&stage, 512), "drawn collides clickable audible lit wireframe");
    assert_eq!(stage.step(), []);
}

#[test]
fn coming_back_restores_what_the_scene_asked_for_meanwhile() {
    let (mut stage, mut batch) = entity_with_everything();
    stage.play(&batch.place(512, at(16.0, 1.0, 8.0)).take());
    batch.put(512, ComponentId::VISIBILITY, &visibility(false, false)).put(512, ComponentId::AUDIO_SOURCE, &[]);
    assert_eq!(stage.play(&batch.put(512, ComponentId::LIGHT_SOURCE, &[0x08, 0]).take()), []);
    assert_eq!(stage.entity(512).verdict(), Verdict::Outside);
    stage.play(&batch.place(512, at(8.0, 1.0, 8.0)).take());
    assert_eq!(state(&stage, 512), "collides clickable");
}

#[test]
fn each_change_of_state_is_one_event() {
    let (mut stage, mut batch) = entity_with_everything();
    assert_eq!(stage.play(&batch.place(512, at(-3.0, 1.0, 8.0)).take()), [(512, Left)]);
    assert_eq!(stage.step(), []);
    assert_eq!(stage.play(&batch.place(512, at(8.0, 99.0, 8.0)).take()), [], "another reason is the same state");
    assert_eq!(stage.play(&batch.place(512, at(8.0, 1.0, 8.0)).take()), [(512, Returned)]);
    assert_eq!(stage.play(&batch.place(512, at(-3.0, 1.0, 8.0)).place(512, at(9.0, 1.0, 8.0)).take()), []);

    let wide = Primitive::Cylinder { top: 9.0, bottom: 9.0 }.to_mesh_collider();
    assert_eq!(stage.play(&batch.put(512, ComponentId::MESH_COLLIDER, &wide).take()), [(512, Left)]);
    assert_eq!(stage.play(&batch.cube(66048, at(-3.0, 1.0, 8.0)).take()), [(512, Removed), (66048, Left)]);
    assert_eq!(stage.play(&batch.cube(513, at(8.0, 1.0, 8.0)).delete(66048).take()), [(66048, Removed)]);
    assert_eq!(stage.play(&batch.delete(513).take()), []);
}

#[test]
fn nothing_is_on_before_it_has_been_judged() {
    let mut stage = Stage::new("0,0");
    stage.edit().apply(&Batch::default().cube(512, at(8.0, 1.0, 8.0)).take()).unwrap();
    assert_eq!((stage.entity(512).verdict(), state(&stage, 512).as_str()), (Verdict::Pending, ""));
    stage.step();
    assert_eq!((stage.entity(512).verdict(), state(&stage, 512).as_str()), (Verdict::Inside, "drawn"));
}

#[test]
fn a_ui_entity_is_not_in_the_world_whatever_else_it_has() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    stage.play(&batch.cube(512, at(-9.0, 1.0, 8.0)).take());
    assert_eq!(stage.play(&batch.put(512, ComponentId::UI_TRANSFORM, &[]).take()), [(512, Removed)]);
    assert!(stage.scene().entity(id(512)).is_none());
    assert_eq!(stage.play(&batch.unset(512, ComponentId::UI_TRANSFORM).take()), [(512, Left)]);
}

#[test]
fn collision_layers_decide_what_blocks_and_what_is_clicked() {
    let mut files = MemoryFiles::default();
    files.insert("seen.glb", Glb::of_boxes(&[("Seen", [0.0; 3], [1.0; 3])]).to_bytes()).unwrap();
    files.insert("felt.glb", Glb::of_boxes(&[("Felt_COLLIDER", [0.0; 3], [1.0; 3])]).to_bytes()).unwrap();
    let model = |src, masks: &[u8]| (ComponentId::GLTF_CONTAINER, [&gltf_container(src), masks].concat());
    let collider = |mask| (ComponentId::MESH_COLLIDER, vec![0x08, mask, 0x12, 0]);
    for ((component, data), expected) in [
        (model("seen.glb", &[]), "drawn"),
        (model("seen.glb", &[0x20, 1]), "drawn clickable"),
        (model("felt.glb", &[]), "collides clickable"),
        (model("felt.glb", &[0x28, 2]), "collides"),
        (collider(0), ""),
        (collider(1), "clickable"),
        (collider(2), "collides"),
        ((ComponentId::MESH_COLLIDER, vec![0x08, 3]), ""),
        ((ComponentId::MESH_RENDERER, vec![]), ""),
        ((ComponentId::AUDIO_SOURCE, vec![0x08, 1]), "audible"),
        ((ComponentId::AUDIO_SOURCE, vec![0x08, 1, 0x38, 1]), ""),
        ((ComponentId::AUDIO_STREAM, vec![0x08, 1]), ""),
        ((ComponentId::AUDIO_STREAM, vec![0x08, 1, 0x20, 1]), "audible"),
        ((ComponentId::VIDEO_PLAYER, vec![0x38, 1]), "audible"),
        ((ComponentId::TEXT_SHAPE, vec![]), "drawn"),
    ] {
        let (mut stage, mut batch) = (Stage::with(settings(|_| ()), &manifest("0,0"), files.clone()), Batch::default());
        batch.place(512, at(8.0, 1.0, 8.0)).put(512, ComponentId::POINTER_EVENTS, &ONE_POINTER_EVENT);
        stage.play(&batch.put(512, component, &data).take());
        assert_eq!(state(&stage, 512), expected, "{component} {data:?}");
    }
}

#[test]
fn only_the_parts_at_fault_are_marked() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    batch.shape(512, Primitive::Plane, at(8.0, 1.0, 16.0)).put(
        512,
        ComponentId::MESH_COLLIDER,
        &Primitive::Box.to_mesh_collider(),
    );
    stage.play(&batch.take());
    let parts = stage.entity(512).parts().map(|part| (part.source, part.fault.is_some()));
    assert_eq!(parts.collect::<Vec<_>>(), [(PartSource::Mesh, false), (PartSource::Collider, true)]);
}
