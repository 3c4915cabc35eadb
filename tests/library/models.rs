use metes::glam::{Mat4, Quat, Vec3};
use metes::{Aabb, ComponentId, MemoryFiles, PartSource, Reason, Verdict};
use serde_json::{Value, json};

use crate::support::batch::{At, Batch, at};
use crate::support::glb::Glb;
use crate::support::{Stage, manifest, settings};
use crate::{assert_box, assert_mentions, for_all_dice};

pub fn unit_box() -> Glb {
    Glb::of_boxes(&[("Box", [0.0; 3], [1.0; 3])])
}

/// Entity 512 has the first of the files as its model.
pub fn load(files: &[(&str, Vec<u8>)], place: At) -> Stage {
    let mut memory = MemoryFiles::default();
    files.iter().for_each(|(path, contents)| memory.insert(path, contents.clone()).unwrap());
    let mut stage = Stage::with(settings(|_| ()), &manifest("0,0"), memory);
    stage.play(&Batch::default().model(512, files[0].0, place).take());
    stage
}

pub fn load_glb(model: &Glb) -> Stage {
    load(&[("m.glb", model.to_bytes())], at(0.0, 0.0, 0.0))
}

#[track_caller]
pub fn bounds(stage: &Stage) -> Aabb {
    assert_eq!(stage.entity(512).model_error(), None);
    stage.entity(512).bounds()
}

pub fn skinned() -> Glb {
    let mut model = unit_box();
    let weights = model.floats("VEC4", &[[1.0, 0.0, 0.0, 0.0], [0.5, 0.5, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0]]);
    let view = model.view(&[0, 1, 9, 9].repeat(3));
    let joints =
        model.push("accessors", json!({"bufferView": view, "componentType": 5121, "type": "VEC4", "count": 3}));
    let binds =
        model.floats("MAT4", &[Mat4::IDENTITY, Mat4::from_translation(Vec3::NEG_Z)].map(|bind| bind.to_cols_array()));
    model.json["meshes"][0]["primitives"][0]["attributes"] =
        json!({"POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights});
    model.json["skins"] = json!([{"joints": [1, 2], "inverseBindMatrices": binds}]);
    model.json["nodes"] = json!([
        {"mesh": 0, "skin": 0, "translation": [500, 0, 0]},
        {"translation": [2, 0, 0], "children": [2]},
        {"translation": [0, 4, 0]},
    ]);
    model
}

#[test]
fn a_part_is_carried_through_both_matrices_before_it_is_squared_up() {
    let mut model = Glb::of_boxes(&[("Beam", [-5.0, 0.0, -0.5], [5.0, 1.0, 0.5])]);
    model.json["nodes"][0]["rotation"] = json!(Quat::from_rotation_y(45f32.to_radians()).to_array());
    // The mirror turns the node's 45 degrees into -45, which the entity undoes.
    let stage = load(&[("m.glb", model.to_bytes())], at(8.0, 0.0, 0.5).turned(45.0));
    assert_box(bounds(&stage), [3.0, 0.0, 0.0], [13.0, 1.0, 1.0]);
    assert_eq!(stage.entity(512).verdict(), Verdict::Inside);
}

#[test]
fn each_primitive_of_each_node_in_the_default_scene_is_a_part() {
    let mut model = unit_box();
    model.json["meshes"][0]["primitives"] =
        json!([{"attributes": {"POSITION": 0}}, {"attributes": {}}, {"attributes": {"POSITION": 0}}]);
    model.json["nodes"] = json!([
        {"mesh": 0, "translation": [900, 0, 0]},
        {"name": "Wall_Collider.001", "matrix": Mat4::from_scale(Vec3::splat(2.0)).to_cols_array(), "children": [2]},
        {"mesh": 0, "translation": [0, 1, 0], "children": [3]},
        {"mesh": 0, "name": "Grandchild", "translation": [0, 0, 3]},
    ]);
    (model.json["scenes"], model.json["scene"]) = (json!([{"nodes": [0]}, {"nodes": [1]}, {}]), json!(1));
    let stage = load_glb(&model);
    assert_box(bounds(&stage), [-2.0, 2.0, 0.0], [0.0, 4.0, 8.0]);
    let part =
        |node, name, is_collider| [0, 2].map(|primitive| PartSource::Model { node, name, primitive, is_collider });
    let sources: Vec<_> = stage.entity(512).parts().map(|part| part.source).collect();
    assert_eq!(sources, [part(2, None, true), part(3, Some("Grandchild"), false)].concat());
}

#[test]
fn one_stray_part_is_found_at_any_place_among_any_number() {
    for count in 1..=18 {
        for stray in 0..count {
            let part = |index| ("Part", [-2.0, 0.0, 1.0], [-1.0, 1.0, if index == stray { 17.0 } else { 2.0 }]);
            let stage = load_glb(&Glb::of_boxes(&(0..count).map(part).collect::<Vec<_>>()));
            assert_eq!(stage.entity(512).verdict(), Verdict::Outside);
            assert!(
                stage.entity(512).parts().map(|part| part.fault.is_some()).eq((0..count).map(|index| index == stray))
            );
        }
    }
}

#[test]
fn a_skinned_part_is_posed_by_its_joints_and_not_by_its_node() {
    assert_box(bounds(&load_glb(&skinned())), [-3.0, 0.0, 0.0], [-2.0, 3.0, 0.5]);
}

#[test]
fn morph_targets_move_vertices_by_the_nodes_weights_or_else_the_meshs_and_before_the_skin() {
    let morphed = |mut model: Glb| {
        let targets =
            [[0.0, 4.0, 0.0], [0.0, 0.0, 8.0]].map(|offset| model.floats("VEC3", &[[0.0; 3], offset, [0.0; 3]]));
        model.primitive()["targets"] = json!(targets.map(|target| json!({"POSITION": target})));
        model
    };
    let mut model = morphed(unit_box());
    assert_box(bounds(&load_glb(&model)), [-1.0, 0.0, 0.0], [0.0, 1.0, 1.0]);
    model.json["meshes"][0]["weights"] = json!([0.5, 0]);
    assert_box(bounds(&load_glb(&model)), [-1.0, 0.0, 0.0], [0.0, 3.0, 1.0]);
    let second = model.push("nodes", json!({"mesh": 0, "weights": [0, -1]}));
    model.json["scenes"][0]["nodes"] = json!([0, second]);
    assert_box(bounds(&load_glb(&model)), [-1.0, 0.0, -7.0], [0.0, 3.0, 1.0]);
    model.json["accessors"][1]["count"] = 2.into();
    assert_mentions(load_glb(&model).entity(512).model_error().unwrap(), &["accessors[1]", "morph target"]);

    let mut both = morphed(skinned());
    (both.json["meshes"][0]["weights"], both.json["nodes"][1]["scale"]) = (json!([1, 0]), json!([1, 2, 1]));
    assert_box(bounds(&load_glb(&both)), [-3.0, 0.0, 0.0], [-2.0, 14.0, 0.5]);
}

#[test]
fn a_skin_under_an_unknown_compression_is_an_error() {
    let mut model = skinned();
    model.json["extensionsRequired"] = json!(["ACME_mesh_compression"]);
    model.json["accessors"][0]["bufferView"] = Value::Null;
    assert_mentions(load_glb(&model).entity(512).model_error().unwrap(), &["m.glb", "compressed"]);
}

#[test]
fn vertices_count_and_not_a_stale_min_and_max() {
    let mut model = unit_box();
    model.json["accessors"][0]["max"] = json!([0.1, 0.1, 0.1]);
    assert_box(bounds(&load_glb(&model)), [-1.0, 0.0, 0.0], [0.0, 1.0, 1.0]);
}

#[test]
fn a_vertex_that_is_not_finite_puts_the_model_outside() {
    let mut model = Glb::of_boxes(&[("Sound", [-2.0, 0.0, 1.0], [-1.0, 1.0, 2.0]); 2]);
    model.binary[12..16].copy_from_slice(&f32::NAN.to_le_bytes());
    let stage = load_glb(&model);
    assert_eq!((stage.entity(512).verdict(), stage.entity(512).fault()), (Verdict::Outside, Some(Reason::Invalid)));
}

#[test]
fn sparse_quantised_and_absent_positions_have_boxes() {
    let mut sparse = unit_box();
    let (indices, values) = (sparse.view(&[2]), sparse.view([0f32, 7.0, 0.0].map(f32::to_le_bytes).as_flattened()));
    sparse.json["accessors"][0]["sparse"] = json!({"count": 1, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}});
    assert_box(bounds(&load_glb(&sparse)), [-1.0, 0.0, 0.0], [0.0, 7.0, 1.0]);

    let mut quantised = unit_box();
    let view = quantised.view([-32768i16, 0, 0, 999, 0, 32767, 16384, 999].map(i16::to_le_bytes).as_flattened());
    quantised.json["bufferViews"][view]["byteStride"] = json!(8);
    quantised.json["accessors"][0] =
        json!({"bufferView": view, "componentType": 5122, "normalized": true, "type": "VEC3", "count": 2});
    assert_box(bounds(&load_glb(&quantised)), [0.0; 3], [1.0, 1.0, 0.5]);

    let mut absent = unit_box();
    absent.json["accessors"][0]["bufferView"] = Value::Null;
    assert_box(bounds(&load_glb(&absent)), [-1.0, 0.0, 0.0], [0.0, 1.0, 1.0]);
}

#[test]
fn a_gltf_finds_its_buffer_beside_it_or_inline_but_never_outside_the_scene() {
    let with_uri = |uri: &str| {
        let mut model = unit_box();
        model.json["buffers"][0]["uri"] = json!(uri);
        let text = format!("\u{feff}{:#}", model.json).replace('\n', "\r\n");
        load(&[("models/m.gltf", text.into_bytes()), ("data/My Box.bin", model.binary)], at(0.0, 0.0, 0.0))
    };
    let inline = "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAgD8AAIA/AAAAAAAAAAAAAAAA";
    for uri in ["../Data/my%20box.bin", inline] {
        assert_box(bounds(&with_uri(uri)), [-1.0, 0.0, 0.0], [0.0, 1.0, 1.0]);
    }
    for (uri, cause) in [
        ("../../a.bin", "outside"),
        ("%2e%2e/%2E%2E/a.bin", "outside"),
        ("file:///a.bin", "outside"),
        ("a.bin", "no such"),
    ] {
        assert_mentions(with_uri(uri).entity(512).model_error().unwrap(), &["models/m.gltf", "a.bin", cause]);
    }
}

#[test]
fn a_bad_model_names_the_file_the_place_and_the_cause() {
    for (pointer, value, words) in [
        ("/nodes/2", json!({"children": [1]}), &["nodes[1]", "cycle"][..]),
        ("/nodes/0", json!({"children": [0]}), &["nodes[0]", "cycle"]),
        ("/nodes/0", json!({"children": [2]}), &["nodes[2]", "twice"]),
        ("/nodes/0/mesh", json!(4), &["meshes[4]", "does not exist"]),
        ("/nodes/0/mesh", json!("four"), &["glTF JSON", "nodes[0].mesh"]),
        ("/skins/0/joints", json!([1]), &["accessors[2]", "joint"]),
        ("/skins/0/joints", json!([1, 2, 0]), &["skins[0]", "inverse bind"]),
        ("/accessors/0/count", json!(u64::MAX), &["accessors[0]", "past the end"]),
        ("/accessors/0/count", json!(2), &["differ in number"]),
        ("/accessors/0/type", json!("VEC2"), &["accessors[0]", "type"]),
        ("/accessors/1", json!({"componentType": 5126, "type": "VEC4", "count": 1u64 << 40}), &["over the limit"]),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), &["bufferViews[0]", "past the end"]),
        ("/meshes/0/primitives/0/attributes", json!({"POSITION": 0, "JOINTS_0": 2}), &["no weights"]),
        ("/scenes/0/nodes", json!([7]), &["nodes[7]", "does not exist"]),
        ("/asset/version", json!("1.0"), &["glTF 2"]),
        ("/asset/version", json!("20.0"), &["glTF 2"]),
    ] {
        let mut model = skinned();
        *model.json.pointer_mut(pointer).unwrap() = value;
        assert_mentions(load_glb(&model).entity(512).model_error().unwrap(), &[&["m.glb"], words].concat());
    }
}

#[test]
fn every_truncation_of_a_model_is_an_error() {
    let bytes = unit_box().to_bytes();
    for length in 0..bytes.len() {
        let stage = load(&[("m.glb", bytes[..length].to_vec())], at(0.0, 0.0, 0.0));
        assert_mentions(
            stage.entity(512).model_error().unwrap(),
            &["m.glb", if length < 4 { "JSON" } else { "truncated" }],
        );
    }
}

#[test]
fn a_damaged_model_never_panics() {
    let sound = skinned().to_bytes();
    let numbers: Vec<_> = (0..sound.len()).filter(|&index| index < 20 || sound[index].is_ascii_digit()).collect();
    for_all_dice(3000, 10, |dice| {
        let mut bytes = sound.clone();
        while !dice.is_spent() {
            bytes[dice.pick(&numbers)] = dice.pick(b"\x000123456789");
        }
        let stage = load(&[("m.glb", bytes)], at(0.0, 0.0, 0.0));
        assert_ne!(
            stage.entity(512).model_error().map(|error| &error.kind),
            Some(&metes::ModelErrorKind::ReaderPanicked)
        );
    });
}

#[test]
fn json_that_would_take_too_much_memory_is_refused_before_it_is_parsed() {
    for (entry, count, words) in [("{},", 1 << 20, "1048576 objects and lists"), ("0,", 1 << 22, "4194304 values")] {
        // It is cut short, so parsing it would give another error.
        let text = format!(r#"{{"asset":{{"version":"2.0"}},"samplers":[{}"#, entry.repeat(count));
        let stage = load(&[("m.glb", text.into_bytes())], at(0.0, 0.0, 0.0));
        assert_mentions(stage.entity(512).model_error().unwrap(), &["m.glb", words]);
    }
}

#[test]
fn a_deep_tree_of_nodes_is_read() {
    let mut model = unit_box();
    let chain = (1..=100_000).map(|child| json!({"children": [child], "translation": [0, 0.001, 0]}));
    model.json["nodes"] = chain.chain([json!({"mesh": 0})]).collect();
    assert_box(bounds(&load_glb(&model)), [-1.0, 100.0, 0.0], [0.0, 101.0, 1.0]);
}

#[test]
fn too_many_parts_in_a_model_or_a_scene_are_refused() {
    let with_parts = |nodes: usize| {
        let mut model = unit_box();
        model.json["meshes"][0]["primitives"] = vec![json!({"attributes": {"POSITION": 0}}); 512].into();
        model.json["nodes"] = vec![json!({"mesh": 0}); nodes].into();
        model.json["scenes"][0]["nodes"] = (0..nodes).collect();
        load(&[("m.glb", model.to_bytes())], at(8.0, 0.0, 8.0))
    };
    assert_mentions(with_parts(257).entity(512).model_error().unwrap(), &["131072 parts"]);

    let (mut stage, mut batch) = (with_parts(256), Batch::default());
    stage.play(&(513..577).fold(&mut batch, |batch, entity| batch.model(entity, "m.glb", at(8.0, 0.0, 8.0))).take());
    assert_mentions(stage.entity(512).model_error().unwrap(), &["parts over all of a scene's entities"]);
    stage.play(&batch.unset(576, ComponentId::GLTF_CONTAINER).take());
    assert!(stage.entity(512).state().drawn);
}

#[test]
fn each_instance_of_a_mesh_is_a_part() {
    let mut model = unit_box();
    let places = model.floats("VEC3", &[[-100.0, 0.0, 0.0], [-3.0, 0.0, 3.0]]);
    model.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}});
    model.json["nodes"][0]["scale"] = json!([2, 2, 2]);
    let stage = load_glb(&model);
    assert_box(bounds(&stage), [4.0, 0.0, 0.0], [200.0, 2.0, 8.0]);
    assert!(stage.entity(512).parts().map(|part| part.fault).eq([Some(Reason::Outer), None]));
}

#[test]
fn a_model_as_tools_save_it_is_read_or_the_cause_is_named() {
    let mut model = unit_box();
    model.json["accessors"][0]["count"] = json!(3.0);
    model.json["extras"] = json!("@@@@");
    model.json["nodes"][0]["extras"] = json!(["any", 1.0]);
    let mut bytes = model.to_bytes();
    // Shortens the JSON, to leave room for padding with zeros.
    let text = format!("{}\0\0\0", model.json.to_string().replace("@@@@", "@"));
    bytes[20..][..text.len()].copy_from_slice(text.as_bytes());
    let end = 20 + text.len().next_multiple_of(4);
    bytes[20 + text.len()..end].fill(0);
    assert_box(bounds(&load(&[("m.glb", bytes)], at(0.0, 0.0, 0.0))), [-1.0, 0.0, 0.0], [0.0, 1.0, 1.0]);

    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n".to_vec();
    assert_mentions(
        load(&[("m.glb", pointer)], at(0.0, 0.0, 0.0)).entity(512).model_error().unwrap(),
        &["git lfs pull"],
    );
}
