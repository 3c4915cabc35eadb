//! Scenes, by their pixels.

use std::io::Cursor;

use image::{ImageFormat, RgbaImage};
use metes::glam::DVec3;
use metes::render::Outside;
use metes::{Camera, ComponentId, MemoryFiles, Parcel, Pose, Primitive, Profile, SceneId};
use serde_json::json;

use crate::harness::{BACKGROUND, Harness, SIDE, camera, color_at, count, ray};
use crate::support::batch::{Batch, at, visibility};
use crate::support::glb::Glb;
use crate::support::{FRAME, manifest};

pub const RED: [u8; 3] = [255, 0, 0];
pub const GREEN: [u8; 3] = [0, 255, 0];
pub const BLUE: [u8; 3] = [0, 0, 255];
pub const WHITE: [u8; 3] = [255; 3];

pub fn add(harness: &mut Harness, parcels: &str, contents: &[(&str, Vec<u8>)], batch: &mut Batch) -> SceneId {
    let mut files = MemoryFiles::default();
    contents.iter().for_each(|(path, bytes)| files.insert(path, bytes.clone()).unwrap());
    let id = harness.world.add_scene(&manifest(parcels), files).unwrap();
    harness.world.scene_mut(id).unwrap().apply(&batch.take()).unwrap();
    harness.world.finish_loading();
    harness.world.step(FRAME);
    id
}

pub fn from_the_south() -> Camera {
    camera([8.0, 4.0, -4.0], [8.0, 4.0, 8.0], DVec3::Y)
}

/// A `PBMaterial` that is unlit.
pub fn unlit(color: [f32; 4], texture: &str) -> Vec<u8> {
    let field = |number: u8, bytes: &[u8]| [&[number << 3 | 2, bytes.len() as u8], bytes].concat();
    let color = (1..).zip(color).flat_map(|(number, level)| [&[number << 3 | 5][..], &level.to_le_bytes()].concat());
    let texture = field(1, &field(1, &field(1, texture.as_bytes())));
    field(1, &[texture, field(4, &color.collect::<Vec<_>>())].concat())
}

/// Red and green above, blue and nothing below.
pub fn quarters() -> Vec<u8> {
    let colors = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [0; 4]];
    let mut file = Cursor::new(Vec::new());
    let image = RgbaImage::from_fn(64, 64, |x, y| colors[(y / 32 * 2 + x / 32) as usize].into());
    image.write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

/// One right triangle that faces glTF's -Z, with its long corner on glTF's +X.
fn pennant() -> Glb {
    let mut model = Glb::of_boxes(&[("Pennant", [0.0; 3], [0.0; 3])]);
    let positions = model.floats("VEC3", &[[0.0, 0.0, 0.0], [0.0, 3.0, 0.0], [5.0, 0.0, 0.0]]);
    model.json["accessors"][positions]["min"] = json!([0, 0, 0]);
    model.json["accessors"][positions]["max"] = json!([5, 3, 0]);
    model.json["meshes"][0]["primitives"][0] = json!({"attributes": {"POSITION": positions}, "material": 0});
    let green = json!({"baseColorFactor": [0, 1, 0, 1]});
    model.push("materials", json!({"pbrMetallicRoughness": green, "extensions": {"KHR_materials_unlit": {}}}));
    model
}

#[test]
fn a_model_is_mirrored_in_x_and_keeps_its_front() {
    let (front, back) = (from_the_south(), camera([8.0, 4.0, 20.0], [8.0, 4.0, 8.0], DVec3::Y));
    for (scale, shown, empty) in [(1.0, 5.0, 11.0), (-1.0, 11.0, 5.0)] {
        let (mut harness, batch) = (Harness::new(|_| ()), &mut Batch::default());
        batch.model(512, "a.glb", at(8.0, 2.0, 8.0).sized(scale, 1.0, 1.0));
        add(&mut harness, "0,0", &[("a.glb", pennant().to_bytes())], batch);
        let picture = harness.shoot(front);
        assert_eq!([shown, empty].map(|x| color_at(&picture, &front, [x, 2.4, 8.0])), [GREEN, BACKGROUND]);
        let is_on_the_left = picture.pixels.iter().position(|&pixel| pixel == GREEN).unwrap() % SIDE < SIDE / 2;
        assert_eq!(is_on_the_left, scale > 0.0, "west is on the left of one who faces north");
        assert_eq!(count(&harness.shoot(back), GREEN), 0);
    }
}

#[test]
fn colliders_and_what_is_made_invisible_are_unseen() {
    let (mut harness, batch, mut collider) = (Harness::new(|_| ()), &mut Batch::default(), pennant());
    collider.json["nodes"][0]["name"] = "Wall_collider".into();
    batch.model(512, "a.glb", at(8.0, 2.0, 8.0));
    batch.cube(513, at(8.0, 4.0, 8.0)).put(513, ComponentId::VISIBILITY, &visibility(false, true));
    batch.cube(514, at(2.0, 0.0, 0.0).under(513));
    let id = add(&mut harness, "0,0", &[("a.glb", collider.to_bytes())], batch);
    assert_eq!(count(&harness.shoot(from_the_south()), BACKGROUND), SIDE * SIDE);

    batch.put(513, ComponentId::VISIBILITY, &visibility(false, false));
    harness.world.scene_mut(id).unwrap().apply(&batch.take()).unwrap();
    harness.world.step(FRAME);
    let picture = harness.shoot(from_the_south());
    let is_empty = |x| color_at(&picture, &from_the_south(), [x, 4.0, 8.0]) == BACKGROUND;
    assert_eq!([8.0, 10.0].map(is_empty), [true, false]);
}

#[test]
fn a_mesh_with_no_shape_or_no_transform_is_not_drawn_beside_its_model() {
    let (mut harness, batch) = (Harness::new(|_| ()), &mut Batch::default());
    batch.model(512, "a.glb", at(8.0, 2.0, 8.0)).put(512, ComponentId::MESH_RENDERER, &[]);
    batch.cube(513, at(0.0, 0.0, 0.0)).model(513, "a.glb", at(0.0, 0.0, 0.0)).unset(513, ComponentId::TRANSFORM);
    add(&mut harness, "0,0", &[("a.glb", pennant().to_bytes())], batch);
    harness.painter.outside = Outside::Clip;
    harness.shoot(camera([8.0, 4.0, -40.0], [8.0, 4.0, 8.0], DVec3::Y));
    assert_eq!(harness.submitter.stats().instances, 2);
}

#[test]
fn a_texture_stands_upright_and_its_clear_parts_are_cut_out() {
    let (mut harness, batch) = (Harness::new(|_| ()), &mut Batch::default());
    batch.shape(512, Primitive::Plane, at(8.0, 4.0, 8.0).sized(8.0, 8.0, 1.0));
    batch.put(512, ComponentId::MATERIAL, &unlit([1.0; 4], "t.png"));
    add(&mut harness, "0,0", &[("t.png", quarters())], batch);
    let picture = harness.shoot(from_the_south());
    let corners = [[6.0, 6.0, 8.0], [10.0, 6.0, 8.0], [6.0, 2.0, 8.0], [10.0, 2.0, 8.0]];
    assert_eq!(corners.map(|point| color_at(&picture, &from_the_south(), point)), [RED, GREEN, BLUE, BACKGROUND]);
}

#[test]
fn a_planes_own_coordinates_choose_and_turn_its_picture() {
    let (mut harness, batch) = (Harness::new(|_| ()), &mut Batch::default());
    // The top half of the texture, turned a quarter, so that its left is at the bottom.
    let uvs = [0.0_f32, 1.0, 1.0, 1.0, 1.0, 0.5, 0.0, 0.5].map(f32::to_le_bytes);
    let plane = [&[4 << 3 | 2, 34, 1 << 3 | 2, 32], uvs.as_flattened()].concat();
    batch.place(512, at(8.0, 4.0, 8.0).sized(8.0, 8.0, 1.0)).put(512, ComponentId::MESH_RENDERER, &plane);
    add(
        &mut harness,
        "0,0",
        &[("t.png", quarters())],
        batch.put(512, ComponentId::MATERIAL, &unlit([1.0; 4], "t.png")),
    );
    let picture = harness.shoot(from_the_south());
    let corners = [[6.0, 6.0, 8.0], [10.0, 6.0, 8.0], [6.0, 2.0, 8.0], [10.0, 2.0, 8.0]];
    assert_eq!(corners.map(|point| color_at(&picture, &from_the_south(), point)), [GREEN, GREEN, RED, RED]);
}

#[test]
fn an_avatar_that_is_wider_than_its_land_is_not_drawn() {
    let (mut harness, batch) = (Harness::new(|_| ()), &mut Batch::default());
    batch.place(512, at(8.0, 0.0, 8.0).sized(60.0, 5.0, 5.0)).put(512, ComponentId::AVATAR_SHAPE, &[]);
    batch.place(513, at(2.0, 0.0, 8.0).sized(5.0, 5.0, 5.0)).put(513, ComponentId::AVATAR_SHAPE, &[]);
    add(&mut harness, "0,0", &[], batch);
    let afar = camera([8.0, 6.0, -40.0], [8.0, 6.0, 8.0], DVec3::Y);
    let picture = harness.shoot(afar);
    assert_eq!([2.0, 14.0, 18.0].map(|x| color_at(&picture, &afar, [x, 6.0, 8.0]) == BACKGROUND), [false, true, true]);
}

#[test]
fn a_scene_over_its_memory_loses_only_its_own_and_gets_room_by_giving_up_what_it_no_longer_shows() {
    let (mut harness, batch, mut file) = (Harness::new(|_| ()), &mut Batch::default(), Cursor::new(Vec::new()));
    RgbaImage::from_pixel(1024, 1024, [255, 0, 0, 255].into()).write_to(&mut file, ImageFormat::Png).unwrap();
    for entity in 512..612 {
        let material = unlit([1.0; 4], &format!("{entity}/../t.png"));
        batch.cube(entity, at(8.0, 4.0, 8.0)).put(entity, ComponentId::MATERIAL, &material);
    }
    let greedy = add(&mut harness, "0,0", &[("t.png", file.into_inner())], batch);
    batch.cube(512, at(1.0, 4.0, 15.0)).put(512, ComponentId::MATERIAL, &unlit([1.0; 4], "t.png"));
    add(&mut harness, "1,0", &[("t.png", quarters())], batch);
    let paint = |harness: &mut Harness| {
        (0..2).for_each(|_| {
            harness.painter.paint_settled(&mut harness.world, &from_the_south().into(), &mut harness.list)
        });
        (harness.list.retained.instances(), harness.painter.take_notes())
    };
    let (drawn, notes) = paint(&mut harness);
    assert!(
        drawn == 96 + 1 && matches!(&notes[..], [(id, note)] if *id == greedy && note.starts_with("4 of its")),
        "{drawn} {notes:?}"
    );

    (560..570).for_each(|entity| _ = batch.delete(entity));
    harness.world.scene_mut(greedy).unwrap().apply(&batch.take()).unwrap();
    harness.world.step(FRAME);
    assert_eq!(paint(&mut harness), (90 + 1, Vec::new()));

    // In time, what only casts a shadow loads its files again.
    batch.cube(700, at(1.0, 14.0, 1.0)).put(700, ComponentId::MATERIAL, &unlit([1.0; 4], "700/../t.png"));
    harness.world.scene_mut(greedy).unwrap().apply(&batch.take()).unwrap();
    for (steps, drawn) in [(1, 90 + 1), (60, 91 + 1)] {
        (0..steps).for_each(|_| harness.world.step(FRAME));
        assert_eq!(paint(&mut harness), (drawn, Vec::new()));
    }
}

#[test]
fn a_missing_or_broken_texture_gets_a_placeholder_and_a_note() {
    let (mut harness, batch) = (Harness::new(|_| ()), &mut Batch::default());
    for (entity, x, file) in [(512, 5.0, "gone.png"), (513, 11.0, "cut.png")] {
        batch.cube(entity, at(x, 4.0, 8.0).sized(4.0, 4.0, 1.0)).put(
            entity,
            ComponentId::MATERIAL,
            &unlit([1.0; 4], file),
        );
    }
    add(&mut harness, "0,0", &[("cut.png", quarters()[..60].to_vec())], batch);
    harness.list.sky.plain = Some([0.0, 1.0, 0.0]);
    let (picture, notes) = (harness.shoot(from_the_south()), harness.painter.take_notes());
    for (x, file) in [(5.0, "gone.png"), (11.0, "cut.png")] {
        assert!(![GREEN, WHITE].contains(&color_at(&picture, &from_the_south(), [x, 4.0, 7.5])));
        assert_eq!(notes.iter().filter(|(_, note)| note.starts_with(file)).count(), 1, "{notes:?}");
    }
}

#[test]
fn what_is_see_through_blends_from_the_back() {
    let (mut harness, batch) = (Harness::new(|_| ()), &mut Batch::default());
    for (entity, z, color) in [(512, 4.0, [1.0, 0.0, 0.0, 0.5]), (513, 12.0, [0.0, 1.0, 0.0, 0.5])] {
        batch.shape(entity, Primitive::Plane, at(8.0, 4.0, z)).put(entity, ComponentId::MATERIAL, &unlit(color, ""));
    }
    add(&mut harness, "0,0", &[], batch);
    harness.list.sky.plain = Some([0.0; 3]);
    let [red, green, blue] = color_at(&harness.shoot(from_the_south()), &from_the_south(), [8.0, 4.0, 8.0]);
    assert!(red.abs_diff(188) <= 2 && green.abs_diff(137) <= 2 && blue == 0, "a half and a quarter: {red} {green}");
}

#[test]
fn clipping_leaves_exactly_what_is_over_the_land_and_adds_no_draw_call() {
    const HEIGHT: f64 = 2.0;
    let (mut harness, batch) = (Harness::new(|_| ()), &mut Batch::default());
    batch.cube(512, at(8.0, 0.5, 8.0)).cube(513, at(24.0, 1.5, 24.0).sized(70.0, 1.0, 70.0));
    batch.cube(514, at(8.0, 70.0, 8.0));
    let ring = "-101,7 -100,7 -99,7 -101,8 -99,8 -101,9 -100,9";
    let id = add(&mut harness, ring, &[], batch);
    let middle = harness.world.scene(id).unwrap().origin() + DVec3::new(24.0, 0.0, 24.0);
    let above = camera(middle + DVec3::Y * 120.0, middle, DVec3::Z);

    let hidden = harness.shoot(above);
    assert!((1..10).contains(&(SIDE * SIDE - count(&hidden, BACKGROUND))));
    let calls = harness.submitter.stats().draw_calls;
    harness.painter.outside = Outside::Clip;
    let clipped = harness.shoot(above);
    assert_eq!((harness.submitter.stats().draw_calls, harness.submitter.stats().instances), (calls, 3));
    let land = manifest(ring);
    for (pixel, &color) in clipped.pixels.iter().enumerate() {
        let way = ray(&above, pixel);
        let point = above.position + way * (HEIGHT - above.position.y) / way.y;
        assert_eq!(color != BACKGROUND, land.parcels.contains(&Parcel::under(point)), "{point}");
    }
}

#[test]
fn a_preview_frames_only_what_is_outside() {
    for (x, is_outside) in [(12.0, false), (15.0, true)] {
        let mut harness = Harness::new(|it| it.antialias = true);
        harness.painter.outside = Outside::Wireframe;
        add(&mut harness, "0,0", &[], Batch::default().cube(512, at(x, 4.0, 12.0).sized(4.0, 4.0, 4.0)));
        harness.list.sky.plain = Some([0.0; 3]);
        let picture = harness.shoot(camera([8.0, 12.0, -12.0], [8.0, 2.0, 8.0], DVec3::Y));
        let has = |test: fn(&[u8; 3]) -> bool| picture.pixels.iter().any(test);
        assert_eq!(has(|&[red, green, _]| red > 100 && green == 0), is_outside);
        assert!(has(|&[red, green, blue]| red > 100 && green > 90 && blue < 70), "the borders are yellow");
    }
}

#[test]
fn players_are_figures_that_stand_where_they_are() {
    let mut harness = Harness::new(|_| ());
    harness.world.players_mut().join(Profile::new("0x1", "Walker"), Pose::at([6.0, 3.0, 2.0])).unwrap();
    harness.world.step(FRAME);
    let picture = harness.shoot(from_the_south());
    let is_empty = |y| color_at(&picture, &from_the_south(), [6.0, y, 2.0]) == BACKGROUND;
    assert_eq!([2.7, 4.1, 4.65, 5.2].map(is_empty), [true, false, false, true]);
}

#[test]
fn a_removed_scene_gives_its_memory_back() {
    let (mut harness, mut held) = (Harness::new(|_| ()), Vec::new());
    for _ in 0..12 {
        let batch = &mut Batch::default();
        batch.cube(512, at(8.0, 4.0, 8.0)).put(512, ComponentId::MATERIAL, &unlit([1.0; 4], "t.png"));
        let id = add(&mut harness, "0,0", &[("t.png", quarters())], batch);
        assert!(count(&harness.shoot(from_the_south()), RED) > 0);
        held.push(harness.submitter.stats().memory);
        harness.world.remove_scene(id).unwrap();
    }
    assert!(held[11] <= held[4], "{held:?}");
}
