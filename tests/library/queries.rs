//! Typed reads, ids, and the parts that primitives get.

use std::collections::BTreeSet;

use metes::components::{AudioSource, Component, Name, TextShape, UiText, UiTransform};
use metes::host::{SceneSession, SessionSettings};
use metes::{ComponentId, EditError, Entity, Primitive, SceneId, Transform, WorldError};

use crate::assert_box;
use crate::support::batch::{Batch, at};
use crate::support::{Stage, id};

fn bits(entities: impl Iterator<Item = Entity>) -> Vec<u32> {
    entities.map(Entity::to_bits).collect()
}

#[test]
fn entities_are_found_by_component_and_components_by_entity() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    let text = |text: &str| TextShape { text: text.into(), font_size: Some(3.0), ..Default::default() };
    batch.set(700, &text("b")).name(700, "sign").cube(700, at(1.0, 1.0, 1.0)).set(512, &text("a")).name(0, "root");
    batch.put(513, TextShape::ID, &[0xFF]).set(514, &text("gone")).unset(514, TextShape::ID).append(
        700,
        ComponentId(9000),
        &[1],
    );
    batch.set(600, &UiTransform { parent: 0, width: 9.0, ..Default::default() }).set(600, &UiText::default());
    stage.play(&batch.take());

    let scene = stage.scene();
    assert_eq!(bits(scene.entities_with(TextShape::ID)), [512, 513, 700]);
    assert_eq!(Vec::from_iter(scene.query::<TextShape>()), [(id(512), text("a")), (id(700), text("b"))]);
    assert_eq!(Vec::from_iter(scene.query::<Transform>()), [(id(700), at(1.0, 1.0, 1.0).0)]);
    assert_eq!(
        (scene.get(Entity::ROOT), stage.entity(700).get()),
        (Some(Name("root".into())), Some(Name("sign".into())))
    );
    assert_eq!(scene.components(id(700)), [Transform::ID, ComponentId::MESH_RENDERER, TextShape::ID, Name::ID]);
    assert_eq!((bits(scene.ui_entities()), scene.get::<UiTransform>(id(600)).unwrap().width), (vec![600], 9.0));
    assert_eq!(bits(scene.entities().map(|entity| entity.id())), [512, 513, 700]);
    assert_eq!(bits(scene.all_entities()), [0, 512, 513, 514, 600, 700]);
    assert!(scene.appended(id(700), ComponentId(9000)).eq([[1]]));

    let next = Entity::new(700, 1);
    stage.play(
        &batch
            .cube(next.to_bits(), at(2.0, 1.0, 1.0))
            .name(next.to_bits(), "next")
            .append(next.to_bits(), ComponentId(9000), &[2])
            .take(),
    );
    let scene = stage.scene();
    assert_eq!(
        (scene.get::<Name>(id(700)), scene.get::<Transform>(id(700)), scene.components(id(700))),
        (None, None, vec![])
    );
    assert_eq!(scene.appended(id(700), ComponentId(9000)).count(), 0);
    assert_eq!(scene.components(next), [Transform::ID, ComponentId::MESH_RENDERER, Name::ID]);
}

#[test]
fn parents_and_children_are_as_the_transforms_name_them() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    for (entity, parent) in [(512, 0), (513, 512), (514, 512), (515, 1), (516, 900), (517, 66_048)] {
        batch.place(entity, at(0.0, 0.0, 0.0).under(parent));
    }
    stage.edit().apply(&batch.name(518, "no Transform").take()).unwrap();
    let children = |stage: &Stage, parent| bits(BTreeSet::from_iter(stage.scene().children(id(parent))).into_iter());
    assert_eq!([0, 512, 1, 900, 513].map(|it| children(&stage, it)), [&[512][..], &[513, 514], &[515], &[516], &[]]);
    assert_eq!(
        [512, 513, 518, 1].map(|it| stage.scene().parent(id(it))),
        [Some(Entity::ROOT), Some(id(512)), None, None]
    );

    stage.play(&batch.delete(513).place(514, at(0.0, 0.0, 0.0)).place(516, at(0.0, 0.0, 0.0).under(512)).take());
    assert_eq!([0, 512, 900].map(|it| children(&stage, it)), [&[512, 514][..], &[516], &[]]);
}

#[test]
fn spawn_gives_every_number_once_from_either_end_and_then_reuses_deleted_ones() {
    let mut stage = Stage::new("0,0");
    stage.play(&Batch::default().name(513, "taken").delete(514).take());
    let spawn = |stage: &mut Stage| stage.edit().spawn().map(Entity::to_bits);
    assert_eq!([(); 3].map(|()| spawn(&mut stage).unwrap()), [66_050, 512, 515]);

    SceneSession::start(&mut stage.world, stage.id, &SessionSettings::default(), "").unwrap();
    stage.edit().delete_entity(id(515)).unwrap();
    assert_eq!([(); 2].map(|()| spawn(&mut stage).unwrap()), [65_535, 65_534]);
    stage.edit().delete_entity(id(65_535)).unwrap();
    assert_eq!(spawn(&mut stage), Ok(Entity::new(65_535, 1).to_bits()), "it keeps away from the code's numbers");

    let rest = Vec::from_iter(std::iter::from_fn(|| spawn(&mut stage).ok()));
    assert!(rest.into_iter().eq((516..65_534).rev().chain([Entity::new(515, 1).to_bits()])));
    assert_eq!((spawn(&mut stage), stage.scene().all_entities().count()), (Err(EditError::Full), 65_024));
}

#[test]
fn every_number_can_hold_a_value_a_shape_and_a_model_of_its_own() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    for round in [0, 1 << 16] {
        (0..=65_535).for_each(|entity| _ = batch.name(entity, &(entity + round).to_string()));
        for entity in 512..=65_535 {
            let radius = (entity + round) as f32;
            batch.shape(entity, Primitive::Cylinder { top: radius, bottom: 0.0 }, at(0.0, 0.0, 0.0));
            batch.model(entity, &format!("{radius}.glb"), at(0.0, 0.0, 0.0));
        }
        stage.edit().apply(&batch.take()).unwrap();
        assert!(stage.scene().query::<Name>().all(|(entity, name)| name.0 == (entity.to_bits() + round).to_string()));
        for entity in stage.scene().entities() {
            let radius = (entity.id().to_bits() + round) as f32;
            assert_eq!((entity.bounds().max.x, entity.model_src()), (radius, Some(&format!("{radius}.glb")[..])));
        }
        assert_eq!(stage.scene().usage().bodies, 65_024);
    }
}

#[test]
fn an_id_survives_its_integer_form_and_is_unknown_in_another_world() {
    let (one, mut other) = (Stage::new("0,0"), Stage::new("0,0"));
    assert_eq!((SceneId::from_bits(one.id.to_bits()), one.id.index()), (one.id, other.id.index()));
    assert_eq!(Entity::from_bits(Entity::new(512, 3).to_bits()), Entity::new(512, 3));
    for foreign in [one.id, SceneId::from_bits(0), SceneId::from_bits(u64::MAX)] {
        let world = &mut other.world;
        let errors = [
            world.scene(foreign).err(),
            world.scene_mut(foreign).err(),
            world.changes(foreign).err(),
            world.collect(foreign, &mut Vec::new()).err(),
            world.remove_scene(foreign).err(),
            SceneSession::start(world, foreign, &SessionSettings::default(), "").err(),
        ];
        assert!(errors.iter().all(|error| matches!(error, Some(WorldError::UnknownScene(id)) if *id == foreign)));
    }
}

#[test]
fn a_sphere_collider_stays_round_by_its_largest_scale_in_the_world() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    batch.place(512, at(14.0, 4.0, 8.0).sized(1.0, 3.0, 1.0));
    assert_eq!(
        stage.play(&batch.shape(513, Primitive::Sphere, at(0.0, 0.0, 0.0).sized(1.0, -2.0, 1.0).under(512)).take()),
        []
    );
    let collider = batch.put(513, ComponentId::MESH_COLLIDER, &Primitive::Sphere.to_mesh_collider()).take();
    assert_eq!(stage.play(&collider), [(513, metes::Change::Left)]);
    let parts = Vec::from_iter(stage.entity(513).parts());
    assert_box(parts[0].bounds, [13.5, 1.0, 7.5], [14.5, 7.0, 8.5]);
    assert_box(parts[1].bounds, [11.0, 1.0, 5.0], [17.0, 7.0, 11.0]);
    assert_box(stage.entity(513).loose_bounds(), [11.0, 1.0, 5.0], [17.0, 7.0, 11.0]);
    assert_eq!(
        stage.play(&batch.place(512, at(14.0, 4.0, 8.0).turned(45.0).sized(1.0, 2.0, 1.0)).take()),
        [(513, metes::Change::Returned)]
    );
}

#[test]
fn a_primitive_with_no_transform_or_no_shape_is_never_made() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    let look = |stage: &Stage| {
        let entity = stage.entity(512);
        (entity.parts().count(), entity.state().drawn, entity.state().collides, entity.lacks_transform())
    };
    batch.put(512, ComponentId::MESH_RENDERER, &Primitive::Box.to_mesh_renderer());
    assert_eq!(stage.play(&batch.put(512, ComponentId::MESH_COLLIDER, &Primitive::Box.to_mesh_collider()).take()), []);
    assert_eq!((look(&stage), stage.scene().usage().bodies), ((0, false, false, true), 0));
    stage.play(&batch.place(512, at(8.0, 1.0, 8.0)).take());
    assert_eq!(look(&stage), (2, true, true, false));
    stage.play(&batch.unset(512, Transform::ID).take());
    assert_eq!(look(&stage), (0, false, false, true));
    batch.place(512, at(8.0, 1.0, 8.0)).put(512, ComponentId::MESH_RENDERER, &[]).put(
        512,
        ComponentId::MESH_COLLIDER,
        &[],
    );
    stage.play(&batch.take());
    assert_eq!(look(&stage), (0, false, false, false));
}

#[test]
fn a_global_sound_has_no_place() {
    for global in [None, Some(false), Some(true)] {
        let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
        let sound = AudioSource { playing: Some(true), global, audio_clip_url: "a.mp3".into(), ..Default::default() };
        stage.play(&batch.place(512, at(8.0, 1.0, 8.0)).set(512, &sound).take());
        assert_eq!((stage.entity(512).has_content(), stage.entity(512).get()), (global != Some(true), Some(sound)));
    }
}
