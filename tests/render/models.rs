//! glTF models, by their pixels.

use std::io::Cursor;
use std::sync::{Arc, Mutex};

use image::{ImageFormat, RgbaImage};
use metes::glam::Vec3;
use metes::render::Picture;
use metes::{FileError, FileErrorKind, Files, ScenePath};
use serde_json::{Value, json};

use crate::harness::{BACKGROUND, Harness, color_at, count};
use crate::scenes::{BLUE, GREEN, RED, WHITE, add, from_the_south};
use crate::support::batch::{Batch, at};
use crate::support::dice::{Dice, seeded_bytes};
use crate::support::glb::Glb;
use crate::support::model_trial::{damaged, sound_model};
use crate::support::packers::SEQUENTIAL;
use crate::support::{FRAME, manifest};

const BLACK: [u8; 3] = [0; 3];

/// An unlit square of 8 m that faces the camera, with its texture upright.
fn poster() -> Glb {
    let mut model =
        Glb::of_sheet(&[[4.0, 4.0, 0.0], [-4.0, 4.0, 0.0], [4.0, -4.0, 0.0], [-4.0, -4.0, 0.0]].map(Vec3::from));
    let texture = json!({"baseColorTexture": {"index": 0}});
    model.json["materials"] = json!([{"pbrMetallicRoughness": texture, "extensions": {"KHR_materials_unlit": {}}}]);
    (model.json["textures"], model.json["images"]) = (json!([{"source": 0}]), json!([{"uri": "t.png"}]));
    model.primitive()["material"] = 0.into();
    model
}

/// Red and green above, blue and white below.
fn quarters(side: u32, format: ImageFormat) -> Vec<u8> {
    let pixel = |x, y| {
        let [red, green, blue] = [RED, GREEN, BLUE, WHITE][(y * 2 / side * 2 + x * 2 / side) as usize];
        [red, green, blue, 255].into()
    };
    let mut file = Cursor::new(Vec::new());
    RgbaImage::from_fn(side, side, pixel).write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn shoot(harness: &mut Harness, model: &Glb) -> Picture {
    let files = [
        ("m.glb", model.to_bytes()),
        ("t.png", quarters(64, ImageFormat::Png)),
        ("tiny.png", quarters(2, ImageFormat::Png)),
        ("flat.png", crate::materials::png([[128, 128, 255]; 4])),
        ("up.png", crate::materials::png([[128, 218, 218]; 4])),
        ("t.webp", quarters(64, ImageFormat::WebP)),
    ];
    let id = add(harness, "0,0", &files, Batch::default().model(512, "m.glb", at(8.0, 4.0, 8.0)));
    let picture = harness.shoot(from_the_south());
    harness.world.remove_scene(id).unwrap();
    picture
}

/// The poster's top left, top right, bottom left and bottom right.
fn corners(harness: &mut Harness, model: &Glb) -> [[u8; 3]; 4] {
    let picture = shoot(harness, model);
    [[6.0, 6.0], [10.0, 6.0], [6.0, 2.0], [10.0, 2.0]].map(|[x, y]| color_at(&picture, &from_the_south(), [x, y, 8.0]))
}

fn transformed(transform: Value) -> Glb {
    let mut model = poster();
    model.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"]["KHR_texture_transform"] =
        transform;
    model
}

#[test]
fn a_packed_model_looks_as_the_plain_one_does() {
    let packers: [fn(&mut Glb); 5] = [
        |_| (),
        |model| _ = model.pack_with_draco(0),
        |model| _ = model.pack_with_draco(SEQUENTIAL),
        |model| model.pack_with_meshopt(0),
        |model| model.pack_with_meshopt(1),
    ];
    let harness = &mut Harness::new(|_| ());
    for pack in packers {
        let mut model = poster();
        pack(&mut model);
        assert_eq!(corners(harness, &model), [RED, GREEN, BLUE, WHITE]);
    }
}

#[test]
fn a_texture_is_moved_turned_and_wrapped_as_the_model_says() {
    let harness = &mut Harness::new(|_| ());
    let turned = transformed(json!({"rotation": 90f32.to_radians(), "offset": [0, 1]}));
    assert_eq!(corners(harness, &turned), [BLUE, RED, WHITE, GREEN]);
    assert_eq!(
        corners(harness, &transformed(json!({"scale": [0.5, 1], "offset": [0.5, 0]}))),
        [GREEN, GREEN, WHITE, WHITE]
    );

    let mut beyond = transformed(json!({"offset": [1, 1]}));
    beyond.json["textures"][0]["sampler"] = 0.into();
    for (sampler, expected) in [
        (json!({}), [RED, GREEN, BLUE, WHITE]),
        (json!({"wrapS": 33648}), [GREEN, RED, WHITE, BLUE]),
        (json!({"wrapT": 33071}), [BLUE, WHITE, BLUE, WHITE]),
    ] {
        beyond.json["samplers"] = json!([sampler]);
        assert_eq!(corners(harness, &beyond), expected);
    }
}

#[test]
fn a_nearest_sampler_keeps_pixels_square() {
    let (harness, mut model) = (&mut Harness::new(|_| ()), poster());
    (model.json["images"][0]["uri"], model.json["textures"][0]["sampler"]) = ("tiny.png".into(), 0.into());
    for (filter, is_blocky) in [(9728, true), (9729, false)] {
        model.json["samplers"] = json!([{"magFilter": filter}]);
        let picture = shoot(harness, &model);
        assert_eq!(picture.pixels.iter().all(|it| [RED, GREEN, BLUE, WHITE, BACKGROUND].contains(it)), is_blocky);
    }
}

#[test]
fn emission_has_coordinates_of_its_own() {
    let mut model = poster();
    let mirrored = model.floats("VEC2", &[[1.0, 0.0], [0.0, 0.0], [1.0, 1.0], [0.0, 1.0]]);
    model.primitive()["attributes"]["TEXCOORD_1"] = mirrored.into();
    let material = &mut model.json["materials"][0];
    material["pbrMetallicRoughness"]["baseColorFactor"] = json!([1, 0, 0, 1]);
    (material["emissiveTexture"], material["emissiveFactor"]) = (json!({"index": 0, "texCoord": 1}), json!([0, 1, 0]));
    for multi_draw in [true, false] {
        assert_eq!(
            corners(&mut Harness::new(|it| it.multi_draw = multi_draw), &model),
            [[255, 255, 0], BLACK, GREEN, RED]
        );
    }
}

#[test]
fn emission_is_five_times_its_factor_whatever_its_strength_as_in_the_client() {
    let mut model = poster();
    let material = &mut model.json["materials"][0];
    material["pbrMetallicRoughness"]["baseColorFactor"] = json!([0, 0, 0, 1]);
    material["emissiveFactor"] = json!([0.2, 0, 0]);
    material["extensions"]["KHR_materials_emissive_strength"] = json!({"emissiveStrength": 0.1});
    assert_eq!(corners(&mut Harness::new(|_| ()), &model), [RED; 4]);
}

#[test]
fn vertex_colours_are_ignored_as_in_the_client() {
    let (harness, mut model) = (&mut Harness::new(|_| ()), poster());
    model.primitive()["attributes"]["COLOR_0"] = model.floats("VEC4", &[[0.0; 4]; 4]).into();
    model.json["materials"][0]["alphaMode"] = "BLEND".into();
    assert_eq!(corners(harness, &model), [RED, GREEN, BLUE, WHITE]);
}

#[test]
fn maps_give_metal_and_normals_as_plain_numbers() {
    let (harness, mut model) = (&mut Harness::new(|_| ()), poster());
    harness.list.sky.sun = Vec3::new(0.0, 1.0, -1.0).normalize();
    let mut levels = |material: Value, image: &str| {
        (model.json["materials"][0], model.json["images"][0]["uri"]) = (material, image.into());
        corners(harness, &model).map(|[red, ..]| red)
    };
    let grey = |metallic: f32| json!({"baseColorFactor": [0.3, 0.3, 0.3, 1], "metallicFactor": metallic});
    let [matt, metal] = [0.0, 1.0].map(|metallic| levels(json!({"pbrMetallicRoughness": grey(metallic)}), "t.png"));
    let mut mapped = json!({"pbrMetallicRoughness": grey(1.0)});
    mapped["pbrMetallicRoughness"]["metallicRoughnessTexture"] = json!({"index": 0});
    // Green is rough, and white is rough metal.
    let mapped = levels(mapped, "t.png");
    assert!(mapped[1] == matt[1] && mapped[3] == metal[3] && metal[3] + 20 < matt[3], "{mapped:?} {matt:?} {metal:?}");

    let mut bumped = |scale: f32, image| {
        levels(json!({"pbrMetallicRoughness": grey(0.0), "normalTexture": {"index": 0, "scale": scale}}), image)[0]
    };
    assert!(bumped(1.0, "flat.png").abs_diff(matt[0]) <= 1 && bumped(0.0, "up.png").abs_diff(matt[0]) <= 1);
    assert!(bumped(1.0, "up.png") > matt[0] + 10 && bumped(-1.0, "up.png") + 40 < matt[0]);
}

#[test]
fn webp_diffuse_colours_and_glass_are_drawn() {
    let (harness, mut model) = (&mut Harness::new(|_| ()), poster());
    model.json["textures"] = json!([{"extensions": {"EXT_texture_webp": {"source": 0}}}]);
    model.json["images"][0]["uri"] = "t.webp".into();
    model.json["materials"][0] = json!({"extensions": {"KHR_materials_unlit": {}, "KHR_materials_pbrSpecularGlossiness": {"diffuseTexture": {"index": 0}}}});
    assert_eq!(corners(harness, &model), [RED, GREEN, BLUE, WHITE]);

    model.json["materials"][0]["extensions"]["KHR_materials_transmission"] = json!({"transmissionFactor": 1});
    let [red, green, blue] = corners(harness, &model)[3];
    assert!(red == 255 && green.abs_diff(137) <= 2 && blue == 255, "a quarter white: {red} {green} {blue}");
}

#[test]
fn what_cannot_be_drawn_gets_a_note() {
    let (mut lines, mut ktx, harness) = (poster(), poster(), &mut Harness::new(|_| ()));
    lines.primitive()["mode"] = 1.into();
    ktx.json["textures"] = json!([{"extensions": {"KHR_texture_basisu": {"source": 0}}}]);
    ktx.json["images"] = json!([{"bufferView": ktx.view(b"\xABKTX 20\xBB\r\n\x1A\n")}]);
    for (model, words) in [(lines, "points and lines"), (ktx, "not a PNG, a JPEG or a WebP")] {
        shoot(harness, &model);
        let notes = harness.painter.take_notes();
        assert!(matches!(&notes[..], [(_, note)] if note.starts_with("m.glb") && note.contains(words)), "{notes:?}");
    }
}

#[test]
fn a_morph_target_moves_what_is_drawn() {
    let mut model = poster();
    let target = model.floats("VEC3", &[[0.0; 3], [0.0; 3], [0.0, 8.0, 0.0], [0.0, 8.0, 0.0]]);
    model.primitive()["targets"] = json!([{"POSITION": target}]);
    model.json["nodes"][0]["weights"] = json!([0.5]);
    assert_eq!(corners(&mut Harness::new(|_| ()), &model)[2..], [BACKGROUND; 2]);
}

#[test]
fn a_flat_mesh_with_no_normals_shows_no_seam() {
    let mut model = poster();
    // Metal would change with the angle that it is seen at.
    let matt = json!([{"pbrMetallicRoughness": {"metallicFactor": 0}}]);
    (model.primitive()["attributes"], model.json["materials"]) = (json!({"POSITION": 0}), matt);
    model.json["nodes"][0]["rotation"] = json!([0.1, 0.2, 0.1, 1]);
    let picture = shoot(&mut Harness::new(|it| it.antialias = true), &model);
    let middle = color_at(&picture, &from_the_south(), [8.0, 4.0, 8.0]);
    for point in (-20..=20).flat_map(|x| [-0.1, 0.0, 0.1].map(|y| [8.0 + f64::from(x) / 10.0, 4.0 + y, 8.0])) {
        let color = color_at(&picture, &from_the_south(), point);
        assert!(color.iter().zip(middle).all(|(a, b)| a.abs_diff(b) <= 1), "{color:?} at {point:?}, not {middle:?}");
    }
    assert_ne!(middle, BACKGROUND);
}

#[test]
fn a_mesh_that_many_nodes_share_is_read_once() {
    let points: Vec<_> = (0..1600).map(|n| Vec3::new((n % 40) as f32, (n / 40) as f32, 0.0) / 40.0).collect();
    let (harness, mut model) = (&mut Harness::new(|_| ()), Glb::of_sheet(&points));
    model.pack_with_draco(5);
    // Of the plain bytes only the stream is kept, so that they earn no allowance.
    let view = model.json["bufferViews"].as_array_mut().unwrap().last_mut().unwrap();
    model.binary.drain(..std::mem::replace(&mut view["byteOffset"], 0.into()).as_u64().unwrap() as usize);
    model.json["nodes"] = vec![json!({"mesh": 0, "scale": [-1, 1, 1]}); 500].into();
    (model.json["scenes"][0]["nodes"], model.json["materials"]) = ((0..500).collect(), json!([{"doubleSided": true}]));
    model.primitive()["material"] = 0.into();
    let picture = shoot(harness, &model);
    assert_eq!(harness.painter.take_notes(), []);
    assert!(count(&picture, BACKGROUND) < picture.pixels.len());
}

#[test]
fn a_small_file_may_describe_only_so_much_to_draw() {
    let harness = &mut Harness::new(|_| ());
    for (vertices, copies, refusal) in [(30_000, 200, None), (30_000, 300, Some("bytes of meshes"))] {
        let mut model = Glb::of_boxes(&[("Endless", [0.0; 3], [0.0; 3])]);
        model.primitive()["attributes"]["POSITION"] = model.floats("VEC3", &vec![[0.0; 3]; vertices]).into();
        (model.json["nodes"], model.json["scenes"][0]["nodes"]) =
            (vec![json!({"mesh": 0}); copies].into(), (0..copies).collect());
        let id = add(
            harness,
            "0,0",
            &[("m.glb", model.to_bytes())],
            Batch::default().model(512, "m.glb", at(8.0, 4.0, 8.0)),
        );
        harness.painter.paint_settled(&mut harness.world, &from_the_south().into(), &mut harness.list);
        let notes = harness.painter.take_notes();
        assert_eq!(harness.list.retained.instances() == 0, refusal.is_some(), "{notes:?}");
        assert!(refusal.is_none_or(|words| notes[0].1.contains(words)), "{notes:?}");
        harness.world.remove_scene(id).unwrap();
    }
}

#[test]
fn endless_normals_cost_a_model_only_its_drawing() {
    let (harness, mut model) = (&mut Harness::new(|_| ()), poster());
    model.json["accessors"][1] = json!({"componentType": 5126, "type": "VEC3", "count": 3_000_000});
    shoot(harness, &model);
    let notes = harness.painter.take_notes();
    assert!(matches!(&notes[..], [(_, note)] if note.contains("not drawn") && note.contains("vertex numbers")));
}

#[test]
fn primitives_that_share_an_accessor_keep_their_own_texture_coordinates() {
    let mut model = poster();
    let mut lower = model.primitive().clone();
    (model.json["accessors"][3]["count"], lower["indices"]) = (3.into(), 4.into());
    let mut second_half = model.json["accessors"][3].clone();
    second_half["byteOffset"] = 12.into();
    model.push("accessors", second_half);
    model.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(lower);
    let picture = shoot(&mut Harness::new(|_| ()), &model);
    let colors = [[5.0, 7.0], [9.0, 7.0], [7.0, 1.0], [11.0, 1.0]]
        .map(|[x, y]| color_at(&picture, &from_the_south(), [x, y, 8.0]));
    assert_eq!(colors, [RED, GREEN, BLUE, WHITE]);
}

/// Logs its reads, and fails the first one of the texture.
#[derive(Default)]
struct Flaky(Mutex<Vec<String>>);

impl Files for Flaky {
    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        let mut reads = self.0.lock().unwrap();
        reads.push(path.to_string());
        match (path.as_str(), reads.len()) {
            ("m.glb", _) => Ok(poster().to_bytes()),
            (_, 2) => Err(path.error(FileErrorKind::Unreadable("timed out".to_owned()))),
            _ => Ok(quarters(64, ImageFormat::Png)),
        }
    }
}

#[test]
fn drawing_does_not_read_a_model_again_and_retries_a_texture() {
    let (mut harness, files) = (Harness::new(|_| ()), Arc::new(Flaky::default()));
    let id = harness.world.add_scene(&manifest("0,0"), files.clone()).unwrap();
    let batch = Batch::default().model(512, "m.glb", at(8.0, 4.0, 8.0)).take();
    harness.world.scene_mut(id).unwrap().apply(&batch).unwrap();
    harness.world.finish_loading();
    harness.world.step(FRAME);
    let red_pixels = [(); 3].map(|()| count(&harness.shoot(from_the_south()), RED));
    assert!(red_pixels[0] == 0 && red_pixels[2] > 0, "{red_pixels:?}");
    assert!(matches!(&harness.painter.take_notes()[..], [(_, note)] if note.contains("t.png: timed out")));
    assert_eq!(*files.0.lock().unwrap(), ["m.glb", "t.png", "t.png"]);
}

#[test]
fn a_damaged_model_never_panics_the_painter() {
    let (harness, mut drawn) = (&mut Harness::new(|_| ()), 0);
    for seed in 0..1000 {
        let model = sound_model(&mut Dice(&seeded_bytes(seed, 200))).0;
        let files = [("m.glb", damaged(model, &mut Dice(&seeded_bytes(!seed, 12))).to_bytes())];
        let id =
            add(harness, "0,0", &files, Batch::default().model(512, "m.glb", at(8.0, 4.0, 8.0).sized(0.1, 0.1, 0.1)));
        harness.painter.paint_settled(&mut harness.world, &from_the_south().into(), &mut harness.list);
        drawn += harness.list.retained.instances();
        let notes = harness.painter.take_notes();
        assert!(!notes.iter().any(|(_, note)| note.contains("panicked")), "seed {seed}: {notes:?}");
        harness.world.remove_scene(id).unwrap();
    }
    assert!(drawn > 100, "only {drawn} got as far as the painter");
}
