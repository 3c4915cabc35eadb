//! Scenes' own lights, by their pixels.

use metes::components::{Color3, LightSource, pb_light_source};
use metes::glam::{DVec3, Vec3};
use metes::render::Picture;
use metes::{ComponentId, Primitive, SceneId};

use crate::harness::{Harness, camera, color_at};
use crate::materials::{finish, pbr, play};
use crate::scenes::{add, from_the_south};
use crate::support::batch::{Batch, at};

pub fn point(intensity: f32) -> LightSource {
    let (color, kind) = (Color3 { r: 1.0, g: 0.0, b: 0.0 }, pb_light_source::Type::Point(Default::default()));
    LightSource { color: Some(color), intensity: Some(intensity), r#type: Some(kind), ..Default::default() }
}

/// A white wall across a scene's base parcel.
fn add_wall(harness: &mut Harness, parcels: &str) -> SceneId {
    let batch = &mut Batch::default();
    batch.shape(512, Primitive::Plane, at(8.0, 4.0, 8.0).sized(16.0, 8.0, 1.0)).set(512, &pbr(finish(1.0, 0.0, 1.0)));
    add(harness, parcels, &[], batch)
}

fn night() -> Harness {
    let mut harness = Harness::new(|_| ());
    harness.list.sky.sun = Vec3::NEG_Y;
    harness
}

/// The linear red that lights add to the wall.
fn red_at(picture: &Picture, x: f64) -> f32 {
    let linear = |level: u8| ((f32::from(level) / 255.0 + 0.055) / 1.055).powf(2.4);
    let [red, green, _] = color_at(picture, &from_the_south(), [x, 4.0, 8.0]).map(linear);
    red - green
}

#[track_caller]
fn assert_red(picture: &Picture, x: f64, expected: f32) {
    let found = red_at(picture, x);
    assert!((found - expected).abs() <= 0.004 + 0.06 * expected, "{found} at {x} should be {expected}");
}

#[test]
fn a_point_light_falls_off_as_the_clients_does() {
    let (mut harness, mut batch) = (night(), Batch::default());
    let scene = add_wall(&mut harness, "0,0");
    let picture = play(&mut harness, scene, batch.place(513, at(8.0, 4.0, 4.0)).set(513, &point(16_000.0)));
    // Its brightness is 8, and its range is the fourth root of its intensity.
    let expected =
        |distance: f32| 8.0 / distance.powi(2) * (1.0 - distance.powi(4) / 16_000.0).powi(2) * 4.0 / distance;
    assert_red(&picture, 8.0, expected(4.0));
    assert_red(&picture, 11.0, expected(5.0));

    let picture = play(&mut harness, scene, batch.set(513, &LightSource { range: Some(4.9), ..point(16_000.0) }));
    assert!(red_at(&picture, 8.0) > 0.1);
    assert_red(&picture, 11.0, 0.0);
    assert_red(
        &play(&mut harness, scene, batch.set(513, &point(16_000.0)).place(513, at(11.0, 4.0, 4.0))),
        8.0,
        expected(5.0),
    );

    let lit = point(16_000.0);
    for off in [
        LightSource { active: Some(false), ..lit.clone() },
        LightSource { r#type: None, ..lit },
        point(-1.0),
        point(f32::NAN),
    ] {
        assert_red(&play(&mut harness, scene, batch.set(513, &off)), 8.0, 0.0);
    }
    assert_red(&play(&mut harness, scene, batch.unset(513, ComponentId::LIGHT_SOURCE)), 8.0, 0.0);
}

#[test]
fn a_spot_light_shines_along_its_entitys_z_in_a_cone() {
    let (mut harness, mut batch) = (night(), Batch::default());
    let scene = add_wall(&mut harness, "0,0");
    let spot = LightSource { r#type: Some(pb_light_source::Type::Spot(Default::default())), ..point(16_000.0) };
    let picture = play(&mut harness, scene, batch.place(513, at(8.0, 4.0, 4.0)).set(513, &spot));
    // The cone is full up to 10.9 degrees from its axis, and ends at 15.
    assert!(red_at(&picture, 8.7) > 0.4);
    assert_red(&picture, 9.2, 0.0);
    let picture = play(&mut harness, scene, batch.place(513, at(8.0, 4.0, 4.0).turned(45.0)));
    assert!(red_at(&picture, 12.0) > 0.1);
    assert_red(&picture, 8.0, 0.0);
}

#[test]
fn a_scene_has_its_nearest_light_for_each_parcel_and_lights_no_other_scene() {
    let (mut harness, mut batch) = (night(), Batch::default());
    let (scene, neighbour) = (add_wall(&mut harness, "0,0 0,1"), add_wall(&mut harness, "1,0"));
    for index in 0..5000 {
        let place = at(15.0, 4.0, if index < 2 { 4.0 } else { 30.0 });
        batch.place(600 + index, place).set(600 + index, &LightSource { range: Some(f32::INFINITY), ..point(1e30) });
    }
    play(&mut harness, scene, &mut batch);
    assert_eq!(harness.list.lights.len(), 2);
    let view = camera([16.0, 4.0, -4.0], [16.0, 4.0, 8.0], DVec3::Y);
    let picture = harness.shoot(view);
    let [own, other] = [15.7, 16.3].map(|x| color_at(&picture, &view, [x, 4.0, 8.0])[0]);
    assert!(own > 250 && other < 40, "{own} {other}");

    play(&mut harness, neighbour, Batch::default().place(513, at(4.0, 4.0, 4.0)).set(513, &point(16_000.0)));
    assert!(color_at(&harness.shoot(view), &view, [20.0, 4.0, 8.0])[0] > 150);
}
