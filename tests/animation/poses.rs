//! Poses, their bulk reads, and the models that are refused.

use std::num::NonZeroUsize;

use metes::animation::{PoseBuffer, PoseKind};
use metes::components::PbAnimationState;
use metes::{Change, Jobs, Verdict};
use serde_json::json;

use crate::support::animated_models::{animator, figure, playing, sliding_cube};
use crate::support::batch::{Batch, at};
use crate::support::glb::Glb;
use crate::support::{id, pose_trial};
use crate::{assert_near, for_seeds, stage_of};

#[test]
fn any_blend_matches_the_plain_reference_and_stays_in_the_box_of_all_poses() {
    for_seeds(300, pose_trial::run);
}

#[test]
fn a_clip_takes_its_model_off_the_land_and_back() {
    let mut stage = stage_of(&sliding_cube(&[("away", 3.3, &[[0.0; 3], [0.0, 0.0, 10.0]])]));
    let events: Vec<_> = (0..110).flat_map(|frame| stage.step().into_iter().map(move |it| (frame, it.1))).collect();
    // The cube's face passes 16.05 m once it has gone 7.55 m, at 0.1 m a frame.
    assert!(matches!(events[..], [(76, Change::Left), (100 | 101, Change::Returned)]), "{events:?}");
}

#[test]
fn a_model_that_is_moved_to_a_border_is_judged_in_its_pose_from_then_on() {
    let mut stage = stage_of(&sliding_cube(&[("sway", 3.3, &[[0.0; 3], [0.0, 0.0, 2.0]])]));
    assert!((0..10).all(|_| stage.step().is_empty()));
    assert_eq!(stage.play(&Batch::default().model(512, "m.glb", at(8.0, 1.0, 14.5)).take()), []);
    assert_eq!((11..100).find(|_| !stage.step().is_empty()), Some(53));
    assert_eq!(stage.entity(512).verdict(), Verdict::Outside);
}

#[test]
fn bulk_reads_give_the_same_bits_on_any_number_of_threads() {
    let (mut stage, mut batch) = (stage_of(&figure(false)), Batch::default());
    (513..1000).for_each(|number| _ = batch.model(number, "m.glb", at(8.0, 1.0, 8.0)));
    stage.play(&batch.take());
    let entities: Vec<_> = (512..1000).map(id).collect();
    for (index, &entity) in entities.iter().enumerate() {
        let run = PbAnimationState { speed: Some(index as f32 / 100.0), weight: Some(0.4), ..playing("run") };
        stage.edit().set(entity, &animator([playing("walk"), run])).unwrap();
    }
    (0..5).for_each(|_| _ = stage.step());
    let [one, four] = [1, 4].map(|threads| {
        let (jobs, mut buffer) =
            (Jobs::with_threads(NonZeroUsize::new(threads).unwrap()).unwrap(), PoseBuffer::default());
        stage.scene().read_poses(&jobs, &entities, PoseKind::Nodes, &mut buffer);
        buffer
    });
    assert!(one.rows().len() == 30 * entities.len() && one.rows() == four.rows());
    let last = stage.entity(999).pose().unwrap().node_matrix(29);
    assert_eq!(four.rows()[four.range(487)][29].map(|row| row[3]), last.translation.to_array());
}

#[test]
fn a_scene_lists_the_poses_that_changed_until_they_stop() {
    let mut stage = stage_of(&sliding_cube(&[("nod", 0.066, &[[0.0; 3], [0.0, 1.0, 0.0]])]));
    stage.edit().set(id(512), &animator([PbAnimationState { r#loop: Some(false), ..playing("nod") }])).unwrap();
    let counts = [(); 5].map(|()| (stage.step(), stage.scene().reposed().count()).1);
    assert_eq!(counts, [1, 1, 1, 0, 0]);
    assert_near(stage.entity(512).bounds().max.y, 2.5, 1e-5);
}

/// A triangle on one joint, which the clip "lift" raises by a metre in a second.
fn skinned(weight: f32, bind: f32) -> Glb {
    let mut model = Glb::of_boxes(&[("Skin", [0.0; 3], [1.0; 3])]);
    model.primitive()["attributes"]["JOINTS_0"] = model.floats("VEC4", &[[0.0; 4]; 3]).into();
    model.primitive()["attributes"]["WEIGHTS_0"] = model.floats("VEC4", &[[weight, 0.0, 0.0, 0.0]; 3]).into();
    let binds = model.floats("MAT4", &[(metes::glam::Mat4::IDENTITY * bind).to_cols_array()]);
    let joint = model.push("nodes", json!({}));
    model.json["nodes"][0]["skin"] =
        model.push("skins", json!({"joints": [joint], "inverseBindMatrices": binds})).into();
    model.even_channel("lift", (joint, "translation"), 1.0, &[[0.0; 3], [0.0, 1.0, 0.0]]);
    model
}

#[track_caller]
fn assert_refused(model: &Glb, words: &[&str]) {
    let mut stage = stage_of(model);
    stage.step();
    let error = stage.entity(512).model_error().expect("the model should be refused").to_string();
    assert!(error.starts_with("m.glb: ") && words.iter().all(|word| error.contains(word)), "{error}");
}

#[test]
fn a_broken_skin_or_clip_is_an_error_that_names_the_place_and_the_cause() {
    assert_refused(&skinned(-0.5, 1.0), &["accessors[1]", "weight that is negative"]);
    assert_refused(&skinned(f32::NAN, 1.0), &["accessors[1]", "not finite"]);
    assert_refused(&skinned(1.0, f32::NAN), &["skins[0]", "joint 0 is not finite"]);
    let cases: [(usize, &[f32], f32, &str); 4] = [
        (7, &[0.0, 1.0], 1.0, "its node does not exist"),
        (0, &[1.0, 0.0], 1.0, "out of order"),
        (0, &[0.0], 1.0, "does not match"),
        (0, &[0.0, 1.0], f32::INFINITY, "not finite"),
    ];
    for (node, times, value, cause) in cases {
        let mut model = sliding_cube(&[]);
        model.clip(node, "scale", times, &[[value; 3]; 2]);
        assert_refused(&model, &["clip \"scale\"", cause]);
    }
    let mut model = sliding_cube(&[]);
    model.json["animations"] = json!([{"channels": 3}]);
    assert_refused(&model, &["animations[0]"]);

    let mut model = sliding_cube(&[]);
    model.primitive()["targets"] = json!([{"POSITION": 99}]);
    model.even_channel("smile", (0, "weights"), 1.0, &[[0.0], [1.0]]);
    assert_refused(&model, &["clip \"smile\"", "accessors[99]"]);
}

#[test]
fn a_huge_skin_or_clip_meets_a_limit() {
    let mut model = skinned(1.0, 1.0);
    model.json["skins"][0] = json!({"joints": vec![1; 65_536]});
    assert_refused(&model, &["limit of 65535 joints"]);

    // Channels may share one sampler, so a small file can ask for any number of keys.
    let mut model = sliding_cube(&[("long", 1.0, &vec![[0.0; 3]; 20_000])]);
    model.json["animations"][0]["channels"] = json!(vec![model.json["animations"][0]["channels"][0].clone(); 2000]);
    assert_refused(&model, &["over the limit of", "keys"]);
}

#[test]
fn a_skinned_part_follows_its_joint() {
    let mut stage = stage_of(&skinned(0.5, 1.0));
    (0..11).for_each(|_| _ = stage.step());
    assert_near(stage.entity(512).bounds().min.y, 1.33, 1e-4);
    let model = stage.entity(512).model().unwrap();
    assert!(model.is_part_animated(&model.parts()[0]));
}
