use metes::bounds::{Budget, Fit};
use metes::check::{ClientEffect, SceneReport};
use metes::components::GltfContainer;
use metes::glam::Quat;
use metes::{Change, ComponentId, MemoryFiles, Primitive, Verdict};
use serde_json::json;

use crate::support::batch::{Batch, at};
use crate::support::dice::{Dice, seeded_bytes};
use crate::support::glb::Glb;
use crate::support::{Stage, geometry_trial, manifest, settings};
use crate::{L_SHAPE, RING, check, floors, l_house};

const DISC: Primitive = Primitive::Cylinder { top: 0.5, bottom: 0.5 };

/// The report by geometry, on a scene that boxes find at fault.
fn by_geometry(parcels: &str, files: MemoryFiles, batch: &mut Batch) -> SceneReport {
    let (manifest, batch) = (manifest(parcels), batch.take());
    assert_eq!(check(Fit::Boxes, &manifest, files.clone(), &batch, 1).faults.len(), 1);
    check(Fit::Geometry, &manifest, files, &batch, 1)
}

fn worst_part(report: &SceneReport) -> String {
    report.faults[0].finding().parts[0].to_string()
}

#[test]
fn verdicts_agree_with_exact_clipping() {
    let trial = |seed| {
        println!("seed {seed}");
        geometry_trial::run(&mut Dice(&seeded_bytes(seed, 1500)))
    };
    let tallies = Vec::from_iter((0..300).map(trial));
    let outside: usize = tallies.iter().map(|tally| tally.outside).sum();
    let saved: usize = tallies.iter().map(|tally| tally.saved_by_geometry).sum();
    assert!(outside > 2000 && saved > 300, "{outside} were outside, and {saved} were inside only by geometry");
}

#[test]
fn a_part_that_only_its_box_puts_outside_is_a_note() {
    let bridge = at(14.0, 1.0, 14.0).sized(20.0, 1.0, 1.0).turned(45.0);
    let disc = at(3.5, 1.0, 8.0).sized(6.0, 1.0, 6.0).turned(45.0);
    for (report, words) in [
        (
            by_geometry(L_SHAPE, l_house(), Batch::default().model(512, "m.glb", at(0.0, 0.0, 0.0))),
            "part \"House\" is 15.00 m",
        ),
        (by_geometry(L_SHAPE, l_house(), Batch::default().cube(512, bridge)), "over parcel 1,1"),
        (by_geometry("0,0", l_house(), Batch::default().shape(512, DISC, disc)), "0.74 m past the west border"),
    ] {
        assert!(report.faults.is_empty(), "{report:?}");
        assert!(
            report.notes[0].contains("ADR-192 would hide it: the box around") && report.notes[0].contains(words),
            "{report:?}"
        );
    }
}

#[test]
fn a_mesh_is_measured_by_its_triangles() {
    let report = by_geometry(L_SHAPE, l_house(), Batch::default().model(512, "m.glb", at(1.0, 0.0, 1.5)));
    let expected = "part \"House\" is 0.50 m past the north border, over parcel 1,1, which is not the scene's";
    assert_eq!(worst_part(&report), expected);
}

#[test]
fn a_face_over_a_courtyard_is_outside_though_its_edges_are_not() {
    let files = floors("Roof", &[[1.0, 1.0, 47.0, 47.0]]);
    let report = by_geometry(RING, files, Batch::default().model(512, "m.glb", at(0.0, 0.0, 0.0)));
    assert!(worst_part(&report).contains("over parcel 1,1"));
    assert_eq!(report.faults[0].finding().client_effects, [ClientEffect::LeavesIt]);

    // This hole is within one triangle, far from its edges.
    let around: Vec<_> = (0..81).filter(|&n| n != 24).map(|n| format!("{},{}", n % 9, n / 9)).collect();
    let files = floors("Roof", &[[0.0, 0.0, 140.0, 140.0]]);
    let report = by_geometry(&around.join(" "), files, Batch::default().model(512, "m.glb", at(0.0, 0.0, 0.0)));
    assert!(worst_part(&report).contains("over parcel 6,2"));
}

#[test]
fn a_collider_whose_box_leaves_the_rectangle_is_outside() {
    let disc = |x: f32| at(x, 1.0, 8.0).sized(6.0, 1.0, 6.0).turned(45.0);
    let collider = |x| {
        let mut batch = Batch::default();
        batch.place(512, disc(x)).put(512, ComponentId::MESH_COLLIDER, &DISC.to_mesh_collider());
        by_geometry("0,0", l_house(), &mut batch)
    };
    assert!(collider(4.1).faults.is_empty());
    let report = collider(4.0);
    assert_eq!(worst_part(&report), "the box around its collider is 0.24 m past the west border");
    assert_eq!(report.faults[0].finding().client_effects, [ClientEffect::TurnsColliderOff]);

    // A cross, whose box's corners are empty.
    let cross = |name, visible_meshes_collision_mask| {
        let mut batch = Batch::default();
        let model = GltfContainer { src: "m.glb".into(), visible_meshes_collision_mask, ..Default::default() };
        batch.place(512, disc(3.5)).set(512, &model);
        let report = by_geometry("0,0", floors(name, &[[-0.5, -0.1, 0.5, 0.1], [-0.1, -0.5, 0.1, 0.5]]), &mut batch);
        report.faults.first().map(|fault| fault.finding().client_effects.clone())
    };
    assert_eq!(cross("Cross", None), None);
    assert_eq!(cross("Cross", Some(2)), Some(vec![ClientEffect::TurnsColliderOff]));
    assert_eq!(cross("Cross_collider", None), Some(vec![ClientEffect::TurnsColliderOff]));
}

#[test]
fn a_skin_is_judged_as_its_joints_pose_it() {
    // Its joint turns a beam along X into one across the corner of the notch.
    let mut model = Glb::of_triangles("Beam", &[[-10.0, 1.0, 0.0], [10.0, 1.0, 0.0], [0.0, 1.0, 0.1]]);
    let joints = model.view(&[0; 12]);
    let joints =
        model.push("accessors", json!({"bufferView": joints, "componentType": 5121, "type": "VEC4", "count": 3}));
    let weights = model.floats("VEC4", &[[1.0, 0.0, 0.0, 0.0]; 3]);
    model.primitive()["attributes"]["JOINTS_0"] = joints.into();
    model.primitive()["attributes"]["WEIGHTS_0"] = weights.into();
    let joint = model.push("nodes", json!({"rotation": Quat::from_rotation_y(-45_f32.to_radians()).to_array()}));
    model.json["nodes"][0]["skin"] = model.push("skins", json!({"joints": [joint]})).into();
    let files = metes_testkit::one_model("m.glb", &model);
    let faults = |place: f32| {
        by_geometry(L_SHAPE, files.clone(), Batch::default().model(512, "m.glb", at(place, 0.0, place))).faults.len()
    };
    assert_eq!([faults(15.8), faults(16.2)], [0, 1]);
}

#[test]
fn past_the_budget_boxes_decide_until_a_later_step_has_time() {
    // Every triangle's box is over the notch, so the tree saves nothing.
    let beams = vec![[[25.0, 1.0, 5.0], [5.0, 1.0, 25.0], [5.0, 1.0, 24.0]]; Budget::STEP / 32];
    let files = metes_testkit::one_model("m.glb", &Glb::of_triangles("Beams", beams.as_flattened()));
    let mut stage = Stage::with(settings(|it| it.fit = Fit::Geometry), &manifest(L_SHAPE), files);
    let mut batch = Batch::default();
    (512..552).for_each(|entity| _ = batch.model(entity, "m.glb", at(0.0, 0.0, 0.0)));
    let left = stage.play(&batch.take());
    assert!((5..20).contains(&left.len()) && left.last() == Some(&(551, Change::Left)), "{left:?}");
    let last = stage.entity(551);
    assert!(last.is_judged_by_boxes() && last.fault().is_some() && !stage.entity(512).is_judged_by_boxes());
    assert!(last.breaches().all(|(.., breach)| breach.measures_box));

    assert_eq!(stage.step(), Vec::from_iter(left.iter().map(|&(entity, _)| (entity, Change::Returned))));
    assert!(stage.scene().entities().all(|it| it.verdict() == Verdict::Inside && !it.is_judged_by_boxes()));
}

#[test]
fn a_model_that_needs_more_than_a_whole_budget_is_judged_by_its_boxes() {
    let beams = vec![[[25.0, 1.0, 5.0], [5.0, 1.0, 25.0], [5.0, 1.0, 24.0]]; Budget::STEP / 32];
    let mut model = Glb::of_triangles("Beams", beams.as_flattened());
    model.json["scenes"][0]["nodes"] = (0..40).map(|_| model.push("nodes", json!({"mesh": 0}))).collect();
    let files = metes_testkit::one_model("m.glb", &model);
    let report = by_geometry(L_SHAPE, files, Batch::default().model(512, "m.glb", at(0.0, 0.0, 0.0)));
    assert!(report.faults[0].finding().is_judged_by_boxes && worst_part(&report).starts_with("the box around"));
}

#[test]
fn a_sweep_pays_for_measuring_across_many_gaps() {
    let spends_it_all = |parcels: &str| {
        let mut stage = Stage::with(settings(|it| it.fit = Fit::Geometry), &manifest(parcels), MemoryFiles::default());
        stage.play(&Batch::default().cube(512, at(480.0, 1.0, 480.0).sized(300.0, 1.0, 300.0)).take());
        let mut budget = Budget::new(2000);
        assert!(stage.entity(512).sweep().first_breach(&mut budget).unwrap().is_some());
        budget.is_spent()
    };
    let squares = (0..60).flat_map(|x| (0..60).map(move |z| (x, z))).filter(|&(x, z)| (x + z) % 2 == 0 || x == 0);
    let chessboard: Vec<_> = squares.map(|(x, z)| format!("{x},{z}")).collect();
    assert!(spends_it_all(&chessboard.join(" ")) && !spends_it_all(L_SHAPE));
}

#[test]
fn a_part_in_a_courtyard_is_not_said_to_be_past_a_border() {
    let report = by_geometry(RING, l_house(), Batch::default().cube(512, at(24.0, 1.0, 16.0)));
    let expected =
        "its mesh is 0.50 m into a gap in the land from the south, over parcel 1,1, which is not the scene's";
    assert_eq!(worst_part(&report), expected);
}
