use std::collections::HashSet;

use metes::components::Raycast;
use metes::glam::Vec3;
use metes::spatial::{Capsule, Layers};
use metes::{MemoryFiles, Pose, Profile};
use metes_testkit::batch::{Batch, at};
use metes_testkit::{Stage, id, manifest, one_model, settings};
use serde_json::json;

use crate::raycasts::{results, toward};
use crate::triggers::{area, events};
use crate::{Colliders, down, sheet, stage_with};

#[test]
fn a_million_rays_take_turns_and_the_neighbour_is_answered_at_once() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    let (casters, request) = (512..50_512, Raycast { continuous: Some(true), ..toward(Vec3::Z) });
    casters.clone().for_each(|n| _ = batch.place(n, at(8.0, 1.0, 1.0)).set(n, &request));
    stage.edit().apply(&batch.take()).unwrap();
    let (neighbour, mut answered) =
        (stage.world.add_scene(&manifest("1,0"), MemoryFiles::default()).unwrap(), HashSet::new());
    for tick in 0..25 {
        let asked = Raycast { timestamp: Some(tick), ..toward(Vec3::Z) };
        stage
            .world
            .scene_mut(neighbour)
            .unwrap()
            .apply(&batch.place(512, at(1.0, 1.0, 1.0)).set(512, &asked).take())
            .unwrap();
        stage.step();
        let (told, mut out) = (results(&stage.collect()), Vec::new());
        assert_eq!(told.len(), 2048);
        answered.extend(told.into_iter().map(|(caster, _)| caster));
        stage.world.collect(neighbour, &mut out).unwrap();
        assert_eq!(results(&out)[0].1.timestamp, Some(tick));
    }
    assert_eq!(answered.len(), casters.len());
}

#[test]
fn queries_into_a_pile_of_triangles_end_and_costly_rays_take_turns() {
    // 400 million triangles, all in one place.
    let mut model = sheet(2, |_| 0.0);
    model.primitive()["indices"] = model.indices(&[0, 2, 1].repeat(20_000)).into();
    let (mut stage, mut batch) = (stage_with(&model), Batch::default());
    (512..20_512).for_each(|n| _ = batch.model(n, "m.glb", at(8.0, 1.0, 8.0)));
    let request = Raycast { query_type: 1, ..toward(Vec3::NEG_Y) };
    (30_000..30_100).for_each(|n| _ = batch.place(n, at(10.0, 5.0, 6.0)).set(n, &request));
    stage.play(&batch.take());
    assert_eq!(results(&stage.collect()).len(), 1);
    let colliders = stage.scene().colliders();
    assert_eq!(colliders.raycast(&down(10.0, 6.0)).map(|hit| hit.distance), Some(9.0));
    assert!(colliders.sweep(&Capsule::sphere(Vec3::new(10.0, 5.0, 6.0), 1.0), Vec3::Y * -9.0, Layers::ALL).is_some());
}

#[test]
fn a_model_with_too_many_triangles_has_no_collider_and_is_listed() {
    let mut model = sheet(101, |_| 0.0);
    model.json["nodes"] = vec![json!({"mesh": 0, "name": "copy_collider"}); 210].into();
    model.json["scenes"][0]["nodes"] = (0..210).collect();
    let (mut stage, mut batch) = (stage_with(&model), Batch::default());
    stage.play(&batch.model(512, "m.glb", at(8.0, 3.0, 8.0)).solid(513, at(8.0, 1.0, 8.0)).take());
    assert_eq!(stage.scene().colliders().raycast(&down(8.0, 8.0)).map(|hit| hit.entity), Some(id(513)));
    assert!(stage.scene().colliders_over_limit().eq([id(512)]));
    stage.play(&batch.delete(512).take());
    assert_eq!(stage.scene().colliders_over_limit().count(), 0);
}

#[test]
fn a_flood_of_trigger_events_is_spread_over_ticks_and_none_is_lost() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    for n in 0..3 {
        stage.world.players_mut().join(Profile::new(&format!("0x{n}"), ""), Pose::at([8.0, 0.0, 8.0])).unwrap();
    }
    (512..5512).for_each(|n| _ = batch.place(n, at(8.0, 1.0, 8.0)).set(n, &area(6)));
    (6000..6003).for_each(|n| _ = batch.solid(n, at(8.0, 1.0, 8.0)));
    stage.edit().apply(&batch.take()).unwrap();
    let ticks: Vec<_> = (0..30).map(|_| events(&mut stage)).collect();
    assert!(ticks.iter().all(|events| events.len() <= 2048));
    assert_eq!(stage.scene().trigger_areas().count(), 4096);
    assert_eq!((ticks.concat().len(), ticks.concat().into_iter().collect::<HashSet<_>>().len()), (6 * 4096, 6 * 4096));
}

#[test]
fn an_area_past_the_limit_turns_on_when_another_goes() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    (512..512 + 4096).for_each(|n| _ = batch.place(n, at(2.0, 1.0, 2.0)).set(n, &area(2)));
    [5000, 5001].into_iter().for_each(|n| _ = batch.place(n, at(8.0, 1.0, 8.0)).set(n, &area(2)));
    stage.edit().apply(&batch.solid(6000, at(8.0, 1.0, 8.0)).take()).unwrap();
    assert_eq!(events(&mut stage), []);
    stage.edit().apply(&batch.delete(600).delete(5000).take()).unwrap();
    assert_eq!((events(&mut stage), stage.scene().trigger_areas().count()), (vec![(5001, 6000, true)], 4096));
}

#[test]
fn a_model_past_the_limit_on_triangles_collides_when_another_goes() {
    // 2,100,000 triangles each, of which only 210 have an area.
    let heavy = |height: f32| {
        let mut model = sheet(2, |_| height);
        model.primitive()["indices"] = model.indices(&[&[0, 2, 1][..], &[0; 29_997]].concat()).into();
        model.json["nodes"] = vec![json!({"mesh": 0, "name": "copy_collider"}); 210].into();
        model.json["scenes"][0]["nodes"] = (0..210).collect();
        model
    };
    let mut files = one_model("a.glb", &heavy(0.0));
    files.insert("b.glb", heavy(1.0).to_bytes()).unwrap();
    let (mut stage, mut batch) = (Stage::with(settings(|_| ()), &manifest("0,0"), files), Batch::default());
    stage.play(&batch.model(512, "a.glb", at(8.0, 1.0, 8.0)).take());
    stage.play(&batch.model(513, "b.glb", at(8.0, 1.0, 8.0)).take());
    assert!(stage.scene().colliders_over_limit().eq([id(513)]));
    stage.play(&batch.delete(512).take());
    stage.play(&[]);
    assert_eq!(stage.scene().colliders_over_limit().count(), 0);
    assert_eq!(stage.scene().colliders().raycast(&down(10.0, 6.0)).map(|hit| hit.entity), Some(id(513)));
}
