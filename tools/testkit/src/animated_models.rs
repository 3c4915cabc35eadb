//! Generated models with clips, and Animators for them.

use metes::components::{Animator, PbAnimationState};
use metes::glam::{Mat4, Quat, Vec3};
use serde_json::json;

use super::dice::Dice;
use super::glb::Glb;

pub const INTERPOLATIONS: [&str; 3] = ["LINEAR", "STEP", "CUBICSPLINE"];

impl Glb {
    /// Adds a channel to the clip of this name, which is made if it is new. `times` is an accessor.
    pub fn channel(&mut self, clip: &str, (node, path): (usize, &str), (times, kind): (usize, &str), values: &[f32]) {
        let output = match path {
            "weights" => self.floats::<1>("SCALAR", values.as_chunks().0),
            "rotation" => self.floats::<4>("VEC4", values.as_chunks().0),
            _ => self.floats::<3>("VEC3", values.as_chunks().0),
        };
        let known = self.json["animations"].as_array().and_then(|all| all.iter().position(|it| it["name"] == clip));
        let index =
            known.unwrap_or_else(|| self.push("animations", json!({"name": clip, "channels": [], "samplers": []})));
        let samplers = self.json["animations"][index]["samplers"].as_array_mut().unwrap();
        samplers.push(json!({"input": times, "output": output, "interpolation": kind}));
        let channel = json!({"sampler": samplers.len() - 1, "target": {"node": node, "path": path}});
        self.json["animations"][index]["channels"].as_array_mut().unwrap().push(channel);
    }

    pub fn times(&mut self, times: &[f32]) -> usize {
        self.floats::<1>("SCALAR", times.as_chunks().0)
    }

    /// Adds a linear channel whose keys are evenly spread over `seconds`.
    pub fn even_channel<const N: usize>(&mut self, clip: &str, target: (usize, &str), seconds: f32, keys: &[[f32; N]]) {
        let times: Vec<_> = (0..keys.len()).map(|key| seconds * key as f32 / (keys.len() - 1).max(1) as f32).collect();
        let times = self.times(&times);
        self.channel(clip, target, (times, "LINEAR"), keys.as_flattened());
    }
}

/// A metre cube named "Cube", with a clip for each name that slides it between places in glTF's own frame.
pub fn sliding_cube(clips: &[(&str, f32, &[[f32; 3]])]) -> Glb {
    let mut model = Glb::of_boxes(&[("Cube", [-0.5; 3], [0.5; 3])]);
    clips.iter().for_each(|&(name, seconds, places)| model.even_channel(name, (0, "translation"), seconds, places));
    model
}

pub fn playing(clip: &str) -> PbAnimationState {
    PbAnimationState { clip: clip.into(), playing: Some(true), ..Default::default() }
}

pub fn animator(states: impl IntoIterator<Item = PbAnimationState>) -> Animator {
    Animator { states: states.into_iter().collect() }
}

pub fn vector(dice: &mut Dice, reach: f32) -> Vec3 {
    Vec3::from([(); 3].map(|()| dice.between(-reach, reach)))
}

pub fn rotation(dice: &mut Dice) -> Quat {
    let reach = dice.pick(&[0.05, 0.4, 3.0]);
    Quat::from_scaled_axis(vector(dice, reach)) * dice.pick(&[1.0, -1.0])
}

/// A tree of up to `most_nodes` nodes with rigid, morphed and skinned meshes, and clips named "0", "1" and so on.
///
/// With `bends_rules` it also has what glTF forbids or leaves open, such as two keys at one time.
pub fn random_model(dice: &mut Dice, most_nodes: usize, bends_rules: bool) -> Glb {
    let (mut model, count) = (Glb::of_boxes(&[]), 1 + dice.below(most_nodes));
    let mut morph_targets = vec![0; count];
    for index in 0..count {
        let (translation, rotation, scale) = (vector(dice, 1.0), rotation(dice), vector(dice, 0.2) + 1.0);
        let mut node = match dice.below(8) {
            7 => json!({"matrix": Mat4::from_scale_rotation_translation(scale, rotation, translation).to_cols_array()}),
            _ => {
                json!({"translation": translation.to_array(), "rotation": rotation.to_array(), "scale": scale.to_array()})
            }
        };
        (node["name"], node["children"]) = (format!("n{index}").into(), json!([]));
        model.push("nodes", node);
        match dice.below(index + 1).checked_sub(1) {
            Some(parent) => model.json["nodes"][parent]["children"].as_array_mut().unwrap().push(index.into()),
            None => model.json["scenes"][0]["nodes"].as_array_mut().unwrap().push(index.into()),
        }
    }
    for (index, targets) in morph_targets.iter_mut().enumerate() {
        if index == count - 1 || dice.below(3) == 0 {
            *targets = dice.pick(&[0, 0, 1, 5]);
            add_mesh(&mut model, dice, index, (*targets, count), bends_rules);
        }
    }
    for clip in 0..1 + dice.below(3) {
        let shared = random_times(dice, bends_rules);
        let shared = (model.times(&shared), shared.len());
        for (node, path) in
            (0..count).flat_map(|it| ["translation", "rotation", "scale", "weights"].map(|path| (it, path)))
        {
            let is_forbidden = model.json["nodes"][node]["matrix"].is_array() && !bends_rules;
            if dice.below(3) > 0 || is_forbidden || path == "weights" && morph_targets[node] == 0 {
                continue;
            }
            let own = (dice.below(2) == 1).then(|| random_times(dice, bends_rules));
            let (times, keys) = own.map_or(shared, |own| (model.times(&own), own.len()));
            let kind = dice.pick(&INTERPOLATIONS);
            let values = random_values(dice, (path, morph_targets[node]), keys, kind == "CUBICSPLINE");
            model.channel(&clip.to_string(), (node, path), (times, kind), &values);
        }
    }
    model
}

fn random_times(dice: &mut Dice, bends_rules: bool) -> Vec<f32> {
    let gaps: &[f32] = if bends_rules { &[0.25, 0.25, 0.1, 0.7, 0.0] } else { &[0.25, 0.25, 0.1, 0.7] };
    let mut times = vec![dice.pick(&[0.0, 0.0, 0.3])];
    (0..dice.pick(&[1, 2, 4, 0])).for_each(|last| times.push(times[last] + dice.pick(gaps)));
    times
}

fn random_values(dice: &mut Dice, (path, targets): (&str, usize), keys: usize, is_cubic: bool) -> Vec<f32> {
    let mut values = Vec::new();
    for _ in 0..keys {
        let value: Vec<_> = match path {
            "translation" => vector(dice, 1.5).to_array().into(),
            "rotation" => rotation(dice).to_array().into(),
            "scale" => (vector(dice, 0.4) + 1.0).to_array().into(),
            _ => (0..targets).map(|_| dice.between(-0.5, 1.0)).collect(),
        };
        let mut tangent = || value.iter().filter(|_| is_cubic).map(|_| dice.between(-2.0, 2.0)).collect::<Vec<_>>();
        values.extend([tangent(), value.clone(), tangent()].concat());
    }
    values
}

fn add_mesh(model: &mut Glb, dice: &mut Dice, node: usize, (targets, nodes): (usize, usize), bends_rules: bool) {
    const VERTICES: usize = 6;
    let mut points =
        |model: &mut Glb, reach| model.floats::<3>("VEC3", &[(); VERTICES].map(|()| vector(dice, reach).into()));
    let mut primitive = json!({"attributes": {"POSITION": points(model, 1.0)}});
    if targets > 0 {
        primitive["targets"] = (0..targets).map(|_| json!({"POSITION": points(model, 0.3)})).collect();
        model.json["nodes"][node]["weights"] = (0..targets).map(|_| dice.pick(&[0.0, 0.5])).collect();
    }
    if dice.below(3) == 2 {
        let joints: Vec<_> = (dice.below(nodes)..nodes).collect();
        let mut bind = || Mat4::from_rotation_translation(rotation(dice), vector(dice, 0.5)).to_cols_array();
        let binds = model.floats("MAT4", &joints.iter().map(|_| bind()).collect::<Vec<_>>());
        let view = model.view(&[(); 4 * VERTICES].map(|()| dice.below(joints.len()) as u8));
        let accessor = json!({"bufferView": view, "componentType": 5121, "type": "VEC4", "count": VERTICES});
        primitive["attributes"]["JOINTS_0"] = model.push("accessors", accessor).into();
        let weights = [[1.0, 0.0, 0.0, 0.0], [0.5, 0.25, 0.125, 0.125], [0.0, 0.75, 0.25, 0.0], [0.0; 4]];
        let weights = [(); VERTICES].map(|()| dice.pick(&weights[..3 + usize::from(bends_rules)]));
        primitive["attributes"]["WEIGHTS_0"] = model.floats("VEC4", &weights).into();
        model.json["nodes"][node]["skin"] =
            model.push("skins", json!({"joints": joints, "inverseBindMatrices": binds})).into();
    }
    if bends_rules && dice.below(8) == 7 {
        let places = model.floats::<3>("VEC3", &[(); 2].map(|()| vector(dice, 2.0).into()));
        model.json["nodes"][node]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["TRANSLATION"] = places.into();
    }
    model.json["nodes"][node]["mesh"] = model.push("meshes", json!({"primitives": [primitive]})).into();
}

/// A tree of 30 nodes with a small box at each leaf. Its clips "walk" and "run" set all three properties of every node.
///
/// Each lasts a second. It is baked at 30 keys a second, or else each channel has its own uneven times.
pub fn figure(is_baked: bool) -> Glb {
    let mut rng = fastrand::Rng::with_seed(30);
    let mut model = Glb::of_boxes(&[("Hips", [-0.05; 3], [0.05; 3])]);
    model.json["nodes"][0] = json!({"children": [1, 7, 13, 19, 25]});
    for node in 1..30 {
        let is_leaf = node % 6 == 0 || node == 29;
        model.push("nodes", if is_leaf { json!({"mesh": 0}) } else { json!({"children": [node + 1]}) });
    }
    for clip in ["walk", "run"] {
        let baked = model.times(&(0..=30).map(|key| key as f32 / 30.0).collect::<Vec<_>>());
        for (node, path) in (0..30).flat_map(|node| ["translation", "rotation", "scale"].map(|path| (node, path))) {
            let mut times: Vec<_> = (0..=30).map(|key| key as f32 / 30.0).collect();
            times.retain(|&time| is_baked || time == 0.0 || time == 1.0 || rng.bool());
            let (axis, phase) = (Vec3::from([(); 3].map(|()| rng.f32() - 0.5)), rng.f32());
            let value = |&time: &f32| -> Vec<f32> {
                let swing = axis * ((time + phase) * std::f32::consts::TAU).sin();
                match path {
                    "translation" => (Vec3::Y * 0.15 + swing * 0.05).to_array().into(),
                    "rotation" => Quat::from_scaled_axis(swing * 2.0).to_array().into(),
                    _ => (swing * 0.1 + 1.0).to_array().into(),
                }
            };
            let accessor = if is_baked { baked } else { model.times(&times) };
            model.channel(clip, (node, path), (accessor, "LINEAR"), &times.iter().flat_map(value).collect::<Vec<_>>());
        }
    }
    model
}
