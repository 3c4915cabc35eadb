//! Models that are packed by Draco or meshopt.

use meshoptimizer_rs::{Workspace, codec};
use metes::glam::{Quat, Vec3};
use serde_json::{Value, json};

use crate::models::{bounds, load_glb, unit_box};
use crate::support::glb::Glb;
use crate::support::model_trial;
use crate::support::packers::{DRACO, MESHOPT, SEQUENTIAL};
use crate::{assert_box, assert_mentions, for_all_dice};

/// A square of 1 m, with one corner raised.
fn flap(height: f32) -> Glb {
    Glb::of_sheet(&[Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::new(1.0, height, 1.0)])
}

#[track_caller]
fn assert_refused(model: &Glb, words: &[&str]) {
    assert_mentions(load_glb(model).entity(512).model_error().unwrap(), &[&["m.glb"], words].concat());
}

#[test]
fn every_encoding_gives_the_box_of_the_vertices_and_no_damage_panics() {
    for_all_dice(4000, 160, model_trial::run);
}

#[test]
fn packed_vertices_count_and_not_a_stale_min_and_max() {
    let packers: [fn(&mut Glb); 4] = [
        |model| _ = model.pack_with_draco(0),
        |model| _ = model.pack_with_draco(SEQUENTIAL),
        |model| model.pack_with_meshopt(0),
        |model| model.pack_with_meshopt(1),
    ];
    for pack in packers {
        let mut model = flap(7.0);
        pack(&mut model);
        (model.json["accessors"][0]["min"], model.json["accessors"][0]["max"]) = (json!([0, 0, 0]), json!([1, 1, 1]));
        assert_box(bounds(&load_glb(&model)), [-1.0, 0.0, 0.0], [0.0, 7.0, 1.0]);
    }
}

#[test]
fn draco_primitives_that_share_an_accessor_each_have_their_own_vertices() {
    let (mut model, taller) = (flap(2.0), flap(9.0).pack_with_draco(5));
    model.pack_with_draco(5);
    let mut second = model.primitive().clone();
    second["extensions"][DRACO]["bufferView"] = model.view(&taller).into();
    model.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(second);
    assert!(load_glb(&model).entity(512).parts().map(|part| part.bounds.max.y.round()).eq([2.0, 9.0]));
}

#[test]
fn meshopts_filters_are_undone() {
    let (mut model, workspace) = (unit_box(), &mut Workspace::default());
    let (translation, rotation) = (model.floats("VEC3", &[[0.0; 3]]), model.floats("VEC4", &[[0.0; 4]]));
    let accessor = &mut model.json["accessors"][rotation];
    (accessor["componentType"], accessor["normalized"]) = (5122.into(), true.into());
    model.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"] =
        json!({"TRANSLATION": translation, "ROTATION": rotation});
    let upside_down = Quat::from_rotation_x(180f32.to_radians()).to_array();
    for (view, filter, bytes) in [
        (1, "EXPONENTIAL", codec::encode_filter_exp(1, 12, 16, &[-3.0, 5.0, 7.0], codec::ExpMode::Separate, workspace)),
        (2, "QUATERNION", codec::encode_filter_quat(1, 8, 16, &upside_down, workspace)),
    ] {
        let bytes = bytes.unwrap();
        let stream = codec::encode_vertex_buffer(&bytes, 1, bytes.len(), Default::default(), workspace).unwrap();
        let packing = json!({"mode": "ATTRIBUTES", "filter": filter, "count": 1, "byteStride": bytes.len()});
        model.set_meshopt(view, MESHOPT[1], &stream, packing);
    }
    assert_box(bounds(&load_glb(&model)), [2.0, 4.0, 6.0], [3.0, 5.0, 7.0]);
}

#[test]
fn every_truncation_of_a_draco_stream_is_an_error() {
    for speed in [0, 7, SEQUENTIAL] {
        let stream = flap(1.0).pack_with_draco(speed);
        for length in 0..stream.len() {
            let mut model = unit_box();
            model.set_draco(&stream[..length], json!({"POSITION": 1}));
            assert_refused(&model, &["bufferViews[1]", "Draco"]);
        }
    }
}

#[test]
fn a_draco_stream_that_claims_too_much_is_refused_before_it_is_unpacked() {
    const MILLION: &[u8] = &[0xC0, 0x84, 0x3D];
    const BILLION: &[u8] = &[0x80, 0x94, 0xEB, 0xDC, 0x03];
    let (sequential, edgebreaker) = (&b"DRACO\x02\x02\x01\0\0\0"[..], &b"DRACO\x02\x02\x01\x01\0\0\x02"[..]);
    for (stream, limit) in [
        ([sequential, BILLION, &[3]].concat(), "Draco primitive"),
        ([sequential, &[1], BILLION].concat(), "for a file of its size"),
        ([edgebreaker, MILLION, MILLION, &[255]].concat(), "Draco primitive"),
        ([edgebreaker, MILLION, MILLION, &[2]].concat(), "for a file of its size"),
    ] {
        let mut model = unit_box();
        model.set_draco(&stream, json!({"POSITION": 0}));
        assert_refused(&model, &["over the limit", limit]);
    }
}

#[test]
fn bad_packing_names_the_place_and_the_cause() {
    for (key, value, words) in [
        ("count", json!(5), &["bufferViews[0]", "meshopt", "byteLength"][..]),
        ("count", json!(u64::MAX), &["over the limit"]),
        ("byteLength", json!(9), &["bufferViews[0]", "meshopt", "invalid"]),
        ("byteOffset", json!(u64::MAX), &["bufferViews[0]", "past the end"]),
        ("filter", json!("QUATERNION"), &["bufferViews[0]", "meshopt"]),
        ("mode", json!("OTHER"), &["bufferViews[0]", "mode", "OTHER"]),
        ("buffer", json!(1), &["buffers[1]", "no uri"]),
    ] {
        let mut model = flap(1.0);
        model.pack_with_meshopt(0);
        model.json["bufferViews"][0]["extensions"][MESHOPT[0]][key] = value;
        assert_refused(&model, words);
    }
    for (key, value, words) in [
        ("attributes", json!({"POSITION": 77}), &["accessors[0]", "no such attribute"][..]),
        ("attributes", json!({"POSITION": "one"}), &[DRACO, "POSITION"]),
        ("bufferView", Value::Null, &[DRACO, "bufferView"]),
        ("bufferView", json!(0), &["bufferViews[0]", "not a Draco 2.2 mesh"]),
    ] {
        let mut model = flap(1.0);
        model.pack_with_draco(5);
        model.primitive()["extensions"][DRACO][key] = value;
        assert_refused(&model, words);
    }
}
