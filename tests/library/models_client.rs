//! Models are read as the official client reads them.

use metes::glam::Vec3;
use metes::{MemoryFiles, ModelErrorKind, PartSource, Verdict};
use serde_json::{Value, json};

use crate::models::{bounds, load, load_glb, skinned, unit_box};
use crate::support::batch::{Batch, at};
use crate::support::glb::Glb;
use crate::support::{Stage, manifest, settings};
use crate::{assert_box, assert_mentions};

fn notes(model: &Glb) -> Vec<String> {
    load_glb(model).entity(512).model().unwrap().notes().to_vec()
}

#[test]
fn skin_weights_are_divided_by_their_sum() {
    for sum in [0.01, 0.5, 1.0, 3.0] {
        let mut model = skinned();
        let (whole, halves) = ([sum, 0.0, 0.0, 0.0], [sum / 2.0, sum / 2.0, 0.0, 0.0]);
        model.primitive()["attributes"]["WEIGHTS_0"] = model.floats("VEC4", &[whole, halves, whole]).into();
        assert_box(bounds(&load_glb(&model)), [-3.0, 0.0, 0.0], [-2.0, 3.0, 0.5]);
    }
}

#[test]
fn only_the_first_four_joints_of_a_vertex_count() {
    let mut model = skinned();
    let attributes = &mut model.primitive()["attributes"];
    (attributes["JOINTS_1"], attributes["WEIGHTS_1"]) =
        (attributes["JOINTS_0"].clone(), attributes["WEIGHTS_0"].clone());
    assert_box(bounds(&load_glb(&model)), [-3.0, 0.0, 0.0], [-2.0, 3.0, 0.5]);
}

#[test]
fn primitives_that_share_an_accessor_are_judged_by_their_own_vertices() {
    let mut model = unit_box();
    let corners = [[2, 2], [14, 2], [2, 30], [18, 18], [30, 18], [30, 30]];
    let positions = model.floats("VEC3", &corners.map(|[x, z]| [-x as f32, 0.0, z as f32]));
    let arms =
        [[0, 1, 2], [5, 4, 3]].map(|it| json!({"attributes": {"POSITION": positions}, "indices": model.indices(&it)}));
    model.json["meshes"][0]["primitives"] = json!(arms);
    let mut files = MemoryFiles::default();
    files.insert("m.glb", model.to_bytes()).unwrap();
    let mut stage = Stage::with(settings(|_| ()), &manifest("0,0 0,1 1,1"), files);
    stage.play(&Batch::default().model(512, "m.glb", at(0.0, 0.0, 0.0)).take());
    assert_eq!(stage.entity(512).verdict(), Verdict::Inside);
    assert!(
        stage
            .entity(512)
            .parts()
            .map(|part| part.bounds.min)
            .eq([Vec3::new(2.0, 0.0, 2.0), Vec3::new(18.0, 0.0, 18.0)])
    );
}

#[test]
fn an_unused_vertex_does_not_count_in_a_skinned_or_a_morphed_part() {
    let mut model = skinned();
    model.primitive()["indices"] = model.indices(&[2, 0, 0]).into();
    let target = model.floats("VEC3", &[[0.0; 3], [f32::NAN; 3], [0.0, 0.0, 2.0]]);
    (model.primitive()["targets"], model.json["meshes"][0]["weights"]) = (json!([{"POSITION": target}]), json!([1]));
    assert_box(bounds(&load_glb(&model)), [-2.0, 0.0, 0.0], [-2.0, 0.0, 2.0]);
}

#[test]
fn a_triangle_with_a_missing_vertex_is_left_out_with_a_note() {
    for indices in [[0, 1, 2, 0, 1, 3], [0, 1, 0, 0, 1, 2000]] {
        let mut model = unit_box();
        model.primitive()["indices"] = model.indices(&indices).into();
        assert_mentions(&notes(&model)[0], &["indices name no vertex"]);
        assert_eq!(load_glb(&model).entity(512).model().unwrap().meshes()[0].primitives[0].triangles.len(), 1);
    }
}

#[test]
fn a_required_extension_is_accepted_noted_or_refused() {
    let requiring = |name: &str| {
        let mut model = unit_box();
        model.json["extensionsRequired"] = json!(["KHR_texture_transform", name]);
        model
    };
    for name in ["KHR_materials_unlit", "KHR_mesh_quantization", "KHR_draco_mesh_compression"] {
        assert_eq!(notes(&requiring(name)), [""; 0]);
    }
    for name in ["EXT_texture_webp", "KHR_meshopt_compression", "EXT_meshopt_compression", "KHR_texture_basisu"] {
        assert_mentions(&notes(&requiring(name))[0], &[name, "official client"]);
    }
    for name in ["KHR_materials_sheen", "ACME_magic"] {
        let stage = load_glb(&requiring(name));
        assert_eq!(stage.entity(512).model_error().unwrap().kind, ModelErrorKind::UnsupportedExtension(name.into()));
    }
    let mut optional = unit_box();
    optional.json["extensionsUsed"] = json!(["ACME_magic", "EXT_texture_webp"]);
    assert_eq!(notes(&optional), [""; 0]);
}

#[test]
fn a_model_that_needs_a_newer_gltf_is_refused() {
    let mut model = unit_box();
    for asset in [json!({"version": "2.1"}), json!({"version": "2.1", "minVersion": "2.0"})] {
        model.json["asset"] = asset;
        assert_eq!(notes(&model), [""; 0]);
    }
    for version in ["2.1", "2.10", "10.0"] {
        model.json["asset"]["minVersion"] = version.into();
        assert_mentions(load_glb(&model).entity(512).model_error().unwrap(), &["m.glb", "minVersion", version]);
    }
}

#[test]
fn a_model_with_no_scene_is_empty() {
    let stage = load(&[("m.gltf", br#"{"asset": {"version": "2.0"}}"#.to_vec())], at(1.0, 1.0, 1.0));
    assert_eq!((stage.entity(512).verdict(), stage.entity(512).parts().count()), (Verdict::Inside, 0));

    let mut library = unit_box();
    library.json["scenes"] = json!([]);
    assert_mentions(&notes(&library)[0], &["shows nothing"]);
}

#[test]
fn an_unnamed_node_takes_its_meshs_name() {
    for (name, expected, is_collider) in
        [(Value::Null, "Wall_collider", true), (json!(" "), "Wall_collider", true), (json!("Wall"), "Wall", false)]
    {
        let mut model = unit_box();
        (model.json["nodes"][0]["name"], model.json["meshes"][0]["name"]) = (name, "Wall_collider".into());
        let stage = load_glb(&model);
        let part = PartSource::Model { node: 0, name: Some(expected), primitive: 0, is_collider };
        assert!(stage.entity(512).parts().map(|part| part.source).eq([part]));
    }
}
