//! Models in every encoding. A sound one has the box that plain sums give, and no other brings a panic.

use metes::assets::{Interpolation, KeyValues, Model};
use metes::glam::{Mat4, Vec3};
use metes::{Aabb, MemoryFiles, ModelErrorKind};
use serde_json::{Value, json};

use super::batch::{Batch, at};
use super::dice::Dice;
use super::glb::Glb;
use super::packers::{MESHOPT, SEQUENTIAL};
use super::{Stage, manifest, settings};

const FILTERS: [&str; 5] = ["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"];

pub fn run(dice: &mut Dice) {
    let mut shell = Glb::of_boxes(&[("Shell", [0.0; 3], [1.0; 3])]);
    match dice.below(8) {
        0 => return drop(load(dice.0.to_vec())),
        1 => shell.set_draco(dice.0, json!({"POSITION": 0})),
        2 => {
            let (mode, filter) = (dice.pick(&["ATTRIBUTES", "TRIANGLES", "INDICES"]), dice.pick(&FILTERS));
            let (count, stride) = (dice.below(1000), dice.pick(&[2, 4, 8, 12, 256]));
            let packing = json!({"mode": mode, "filter": filter, "count": count, "byteStride": stride});
            shell.set_meshopt(0, MESHOPT[1], dice.0, packing);
        }
        3 | 4 => {
            let (model, expected) = sound_model(dice);
            let found = load(model.to_bytes()).unwrap();
            let is_close = found.min.abs_diff_eq(expected.min, 0.01) && found.max.abs_diff_eq(expected.max, 0.01);
            return assert!(is_close, "{found:?} should be {expected:?}: {}", model.json);
        }
        _ => shell = damaged(sound_model(dice).0, dice),
    }
    _ = load(shell.to_bytes());
}

fn load(file: Vec<u8>) -> Result<Aabb, ModelErrorKind> {
    let mut files = MemoryFiles::default();
    files.insert("m.glb", file).unwrap();
    let mut stage = Stage::with(settings(|_| ()), &manifest("0,0"), files);
    stage.play(&Batch::default().model(512, "m.glb", at(0.0, 0.0, 0.0)).take());
    let error = stage.entity(512).model_error().map(|error| error.kind.clone());
    assert_ne!(error, Some(ModelErrorKind::ReaderPanicked));
    if let Some(model) = stage.entity(512).model() {
        assert_indices_are_valid(model);
    }
    error.map_or(Ok(stage.entity(512).bounds()), Err)
}

/// Users index a model's arrays without checks of their own.
fn assert_indices_are_valid(model: &Model) {
    let mut reader = model.render_data();
    for part in model.parts().iter().take(64) {
        let (primitive, vertices) = (model.primitive(part), model.rest_positions(part).len());
        assert!(primitive.triangles.as_flattened().iter().all(|&index| (index as usize) < vertices));
        assert!(primitive.material.is_none_or(|index| (index as usize) < model.materials().len()));
        let normals = reader.normals(primitive, &[1.0], &model.rest_joint_matrices(part));
        assert!([0, vertices].contains(&normals.unwrap_or_default().len()));
    }
    for channel in model.clips().iter().flat_map(|clip| &clip.channels) {
        let count = channel.times.len() * if channel.interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        let node = &model.nodes()[channel.node as usize];
        match &channel.values {
            KeyValues::Translation(values) | KeyValues::Scale(values) => assert_eq!(values.len(), count),
            KeyValues::Rotation(values) => assert_eq!(values.len(), count),
            KeyValues::MorphWeights(values) => assert_eq!(values.len(), count * node.morph_weights.len()),
        }
    }
}

fn vector(dice: &mut Dice) -> Vec3 {
    Vec3::from([(); 3].map(|()| f32::from(dice.byte().cast_signed() % 4)))
}

/// A crumpled sheet, and its box in its entity's space.
pub fn sound_model(dice: &mut Dice) -> (Glb, Aabb) {
    let draco = dice.pick(&[None, None, None, Some(0), Some(3), Some(7), Some(SEQUENTIAL)]);
    let meshopt = dice.pick(&[None, Some(0), Some(1)]);
    let [is_quantised, is_sparse, is_morphed, is_skinned, is_instanced] = [(); 5].map(|()| dice.below(2) == 1);
    let keeps_order = draco.is_none_or(|speed| speed == SEQUENTIAL);

    let side = dice.pick(&[2, 3, 4, 6]);
    let mut points: Vec<_> =
        (0..side * side).map(|n| Vec3::new((n % side) as f32, dice.below(4) as f32, (n / side) as f32)).collect();
    let mut model = Glb::of_sheet(&points);
    if is_quantised {
        let shorts: Vec<_> = points.iter().map(|point| point.to_array().map(|at| (at as i16).to_le_bytes())).collect();
        let view = model.view(shorts.as_flattened().as_flattened());
        model.json["accessors"][0] =
            json!({"bufferView": view, "componentType": 5122, "type": "VEC3", "count": points.len()});
    } else if is_sparse && draco.is_none() {
        let (place, point) = (dice.below(points.len()), vector(dice));
        points[place] = point;
        let (indices, values) =
            (model.view(&[place as u8]), model.view(point.to_array().map(f32::to_le_bytes).as_flattened()));
        model.json["accessors"][0]["sparse"] = json!({"count": 1, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}});
    }
    if is_morphed && keeps_order {
        morph(&mut model, &mut points, dice);
    }
    let (scale, offset) = (vector(dice) + 0.5, vector(dice));
    model.json["nodes"][0] = json!({"mesh": 0, "scale": scale.to_array(), "translation": offset.to_array()});
    if is_skinned {
        skin(&mut model, &mut points, dice);
    } else {
        if is_instanced {
            let places = [vector(dice), vector(dice)];
            let accessor = model.floats("VEC3", &places.map(Vec3::into));
            model.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["TRANSLATION"] =
                accessor.into();
            points = points.iter().flat_map(|&point| places.map(|place| point + place)).collect();
        }
        points.iter_mut().for_each(|point| *point = *point * scale + offset);
    }
    if dice.below(2) == 1 {
        model.clip(0, "translation", &[0.0, 1.0], &[offset.into(), vector(dice).into()]);
    }
    if let Some(speed) = draco {
        model.pack_with_draco(speed);
    }
    if let Some(version) = meshopt {
        model.pack_with_meshopt(version);
    }
    let mirrored = points.iter().map(|point| point.with_x(-point.x));
    let [min, max] = [Vec3::min, Vec3::max].map(|pick| mirrored.clone().reduce(pick).unwrap());
    (model, Aabb { min, max })
}

fn morph(model: &mut Glb, points: &mut [Vec3], dice: &mut Dice) {
    let (weight, offsets) =
        (dice.pick(&[0.5, 0.0, -2.0]), points.iter().map(|_| vector(dice).into()).collect::<Vec<_>>());
    let target = model.floats::<3>("VEC3", &offsets);
    model.primitive()["targets"] = json!([{"POSITION": target}]);
    model.json["meshes"][0]["weights"] = json!([weight]);
    points.iter_mut().zip(offsets).for_each(|(point, offset)| *point += Vec3::from(offset) * weight);
}

/// Two joints share each vertex, by weights that are bytes.
fn skin(model: &mut Glb, points: &mut [Vec3], dice: &mut Dice) {
    let (joints, bind) = ([vector(dice), vector(dice)], vector(dice));
    let shares: Vec<_> = points.iter().map(|_| dice.byte()).map(|share| [255 - share, share, 0, 0]).collect();
    for (name, bytes) in [("JOINTS_0", [0, 1, 0, 0].repeat(points.len())), ("WEIGHTS_0", shares.concat())] {
        let (view, count) = (model.view(&bytes), points.len());
        let accessor = json!({"bufferView": view, "componentType": 5121, "normalized": name == "WEIGHTS_0", "type": "VEC4", "count": count});
        model.primitive()["attributes"][name] = model.push("accessors", accessor).into();
    }
    let binds = model.floats("MAT4", &[Mat4::from_translation(bind).to_cols_array(); 2]);
    let nodes = joints.map(|joint| model.push("nodes", json!({"translation": joint.to_array()})));
    model.json["nodes"][0]["skin"] = model.push("skins", json!({"joints": nodes, "inverseBindMatrices": binds})).into();
    for (point, share) in points.iter_mut().zip(shares) {
        *point += bind + joints[0].lerp(joints[1], f32::from(share[1]) / 255.0);
    }
}

/// With wrong values in its JSON, and wrong bytes among the last, where the packed ones are.
pub fn damaged(mut model: Glb, dice: &mut Dice) -> Glb {
    while !dice.is_spent() {
        if dice.below(2) == 0 {
            let place = model.binary.len() - 1 - dice.below(model.binary.len().min(1024));
            model.binary[place] = dice.byte();
        } else {
            damage(&mut model.json, dice);
        }
    }
    model
}

fn damage(value: &mut Value, dice: &mut Dice) {
    let mut within: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    if !within.is_empty() && dice.below(16) != 15 {
        return damage(within.swap_remove(dice.below(within.len())), dice);
    }
    *value = match dice.below(8) {
        0..=2 => dice.below(16).into(),
        3 => (u64::MAX >> dice.below(64)).into(),
        4 => (5120 + dice.below(8)).into(),
        5 => dice.wild_float().into(),
        6 => dice.pick(&["SCALAR", "VEC3", "VEC4", "MAT4", "TRIANGLES", "INDICES", "data:,", "data:;base64,*"]).into(),
        _ => [Value::Null, json!([]), json!({}), json!([0, 0]), json!(true)][dice.below(5)].take(),
    };
}
