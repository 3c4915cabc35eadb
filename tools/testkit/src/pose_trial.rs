//! Any model and any blend of its clips, against the plain reference, on every back end, and in a scene.

use std::sync::Arc;
use std::time::Duration;

use metes::animation::{Layer, ModelPose, PoseBuffer, PoseKind, Poser};
use metes::assets::Model;
use metes::components::PbAnimationState;
use metes::glam::{Affine3A, Vec3};
use metes::{Aabb, Jobs, MemoryFiles, Settings, Transform, Verdict};

use super::animated_models::{animator, playing, random_model, rotation, vector};
use super::batch::{At, Batch};
use super::dice::Dice;
use super::glb::Glb;
use super::reference_pose::{PlainPoser, morph_weights};
use super::{Stage, backends, id, manifest, settings};

/// A scene whose entity 512 shows the model, as "m.glb". It has not stepped.
pub fn stage_with(settings: Settings, parcels: &str, model: &Glb, transform: Transform) -> Stage {
    let mut files = MemoryFiles::default();
    files.insert("m.glb", model.to_bytes()).unwrap();
    let mut stage = Stage::with(settings, &manifest(parcels), files);
    stage.edit().apply(&Batch::default().model(512, "m.glb", At(transform)).take()).unwrap();
    stage.world.finish_loading();
    stage
}

pub fn random_states(dice: &mut Dice, model: &Glb) -> Vec<PbAnimationState> {
    let state = |dice: &mut Dice, name: &str| PbAnimationState {
        weight: dice.pick(&[None, None, Some(0.3), Some(2.0)]),
        speed: dice.pick(&[None, None, Some(-0.5), Some(3.0)]),
        r#loop: dice.pick(&[None, None, Some(false)]),
        ..playing(name)
    };
    let names = model.json["animations"].as_array().into_iter().flatten().map(|clip| clip["name"].as_str().unwrap());
    names.filter_map(|name| if dice.below(3) < 2 { Some(state(dice, name)) } else { None }).collect()
}

pub fn run(dice: &mut Dice) {
    let file = random_model(dice, 20, true);
    let position = Vec3::new(8.0, 2.0, 8.0) + vector(dice, 6.0);
    let transform = Transform { rotation: rotation(dice), ..Transform::at(position) };
    let mut stage = stage_with(settings(|_| ()), "0,0", &file, transform);
    stage.step();
    assert_eq!(stage.entity(512).model_error(), None);
    let model: Arc<Model> = stage.entity(512).model().unwrap().clone();
    for step in 0..12 {
        if step % 4 == 1 {
            stage.edit().set(id(512), &animator(random_states(dice, &file))).unwrap();
        }
        stage.world.step(Duration::from_secs_f32(dice.pick(&[0.033, 0.25, 0.4])));
        let entity = stage.entity(512);
        let (layers, pose) = (entity.layers().collect::<Vec<_>>(), entity.pose().unwrap());
        assert_matches_reference(pose, &layers);
        for simd in backends() {
            let mut poser = Poser::default();
            let other = poser.pose(simd, &model, &layers);
            assert!((0..model.nodes().len() as u32).all(|node| other.node_matrix(node) == pose.node_matrix(node)));
        }
        let loose = entity.loose_bounds();
        for (part, found) in model.parts().iter().zip(entity.parts()) {
            let (bounds, expected) = (found.bounds, plain_box(pose, part, entity.world_matrix()));
            assert!(bounds.min.abs_diff_eq(expected.min, 2e-3) && bounds.max.abs_diff_eq(expected.max, 2e-3));
            assert_eq!(loose.union(bounds), loose, "the box of all poses lacks {part:?}");
        }
        assert_eq!(entity.verdict() == Verdict::Outside, entity.fault().is_some());
        assert_bulk_reads_match(&stage);
    }
}

fn assert_matches_reference(pose: ModelPose, layers: &[Layer]) {
    let model = pose.model();
    let mut matrices = vec![Affine3A::IDENTITY; model.nodes().len()];
    PlainPoser::default().pose(model, layers, &mut matrices);
    for (node, expected) in (0..).zip(matrices) {
        let (found, size) =
            (pose.node_matrix(node), expected.to_cols_array().map(f32::abs).into_iter().fold(1.0, f32::max));
        assert!(found.abs_diff_eq(expected, 1e-3 * size), "node {node} at {layers:?}: {found} should be {expected}");
        let (found, expected) = (pose.morph_weights(node), morph_weights(model, layers, node));
        assert!(found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5));
    }
}

/// The box of a part's own box, corner by corner.
pub fn plain_box(pose: ModelPose, part: &metes::assets::ModelPart, world: Affine3A) -> Aabb {
    let around = |points: &[Vec3]| points.iter().map(|&point| Aabb::new(point, point)).reduce(Aabb::union).unwrap();
    let (Aabb { min, max }, matrix) = (around(&pose.part_positions(part)), world * pose.part_matrix(part));
    let corner = |index: u8| Vec3::select([1, 2, 4].map(|bit| index & bit != 0).into(), max, min);
    around(&[0, 1, 2, 3, 4, 5, 6, 7].map(|index| matrix.transform_point3(corner(index))))
}

fn assert_bulk_reads_match(stage: &Stage) {
    let (pose, mut buffer) = (stage.entity(512).pose().unwrap(), PoseBuffer::default());
    let nodes = (0..pose.model().nodes().len() as u32).map(|node| pose.node_matrix(node)).collect::<Vec<_>>();
    let joints = (0..pose.model().skins().len() as u32).flat_map(|skin| pose.joint_matrices(skin)).collect();
    for (kind, expected) in [(PoseKind::Nodes, nodes), (PoseKind::Joints, joints)] {
        stage.scene().read_poses(&Jobs::single_threaded(), &[id(600), id(512)], kind, &mut buffer);
        assert_eq!([buffer.range(0), buffer.range(1)], [0..0, 0..expected.len()]);
        for (rows, expected) in buffer.rows().iter().zip(expected) {
            let found = Affine3A::from_cols_array_2d(&std::array::from_fn(|column| rows.map(|row| row[column])));
            assert!(found.abs_diff_eq(expected, 1e-4));
        }
    }
}
