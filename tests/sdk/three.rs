//! Poses, against three.js under Node. `METES_MODELS` may name a folder, whose animated models are then compared too.

use std::path::Path;
use std::process::Command;

use metes::animation::{Layer, ModelPose, Poser};
use metes::glam::{Mat4, Vec3};
use metes::{Aabb, Folder, Simd};
use serde_json::{Value, json};

use crate::here;
use crate::support::animated_models::random_model;
use crate::support::dice::{Dice, seeded_bytes};
use crate::support::{Stage, id, manifest, settings};

/// In metres, or as a share of a greater distance.
const TOLERANCE: f32 = 1e-3;

#[test]
fn nodes_and_deformed_vertices_are_where_three_js_puts_them() {
    let folder = tempfile::tempdir().unwrap();
    for seed in 0..16 {
        let model = random_model(&mut Dice(&seeded_bytes(seed, 16_384)), 12, false);
        std::fs::write(folder.path().join(format!("{seed}.glb")), model.to_bytes()).unwrap();
    }
    assert!(compare_all(folder.path()) >= 14);
    if let Some(folder) = std::env::var_os("METES_MODELS") {
        assert!(compare_all(folder.as_ref()) > 0, "METES_MODELS has no animated model");
    }
}

/// Gives the number of animated models.
fn compare_all(folder: &Path) -> usize {
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let models = files.filter(|file| file.extension().is_some_and(|it| it == "glb" || it == "gltf"));
    let errors: Vec<_> = models.filter_map(|file| Some((compare(&file)?, file))).collect();
    errors.iter().for_each(|(error, file)| println!("{error:.1e} {}", file.display()));
    assert!(errors.iter().all(|(error, _)| *error < TOLERANCE), "a model is posed in another way");
    errors.len()
}

/// Gives the greatest difference, if the model is animated.
fn compare(file: &Path) -> Option<f32> {
    let mut stage = Stage::with(settings(|_| ()), &manifest("0,0"), Folder::new(file.parent()?).unwrap());
    stage.edit().set_model(id(512), file.file_name()?.to_str()?).unwrap();
    stage.play(&[]);
    assert_eq!(stage.entity(512).model_error(), None);
    let model = stage.entity(512).model().filter(|model| !model.clips().is_empty())?;

    let at = |clip: usize, share: f32| Layer::new(clip as u32, model.clips()[clip].duration * share);
    let clips = 0..model.clips().len();
    let mut poses: Vec<_> =
        clips.flat_map(|clip| [0.0, 0.137, 0.618, 1.0].map(|share| vec![at(clip, share)])).collect();
    // three.js blends rotations along the arc, which is the same as a weighted mean only halfway.
    let half = |clip, share| Layer { weight: 0.5, ..at(clip, share) };
    poses.push([half(0, 0.31), half(model.clips().len() - 1, 0.77)][..model.clips().len().min(2)].into());

    let layer = |&Layer { clip, time, weight }: &Layer| json!({"clip": clip, "time": time, "weight": weight});
    let request =
        json!({"file": file, "poses": poses.iter().map(|it| it.iter().map(layer).collect()).collect::<Vec<Value>>()});
    let node = Command::new("node").arg(here().join("three.cjs")).arg(request.to_string()).output().unwrap();
    assert!(node.status.success(), "{}: {}", file.display(), String::from_utf8_lossy(&node.stderr));
    let answers: Vec<Vec<Value>> = serde_json::from_slice(&node.stdout).unwrap();
    assert_eq!(answers.len(), poses.len());
    let mut poser = Poser::default();
    let errors =
        poses.iter().zip(answers).map(|(layers, nodes)| difference(poser.pose(Simd::detect(), model, layers), &nodes));
    errors.max_by(f32::total_cmp)
}

fn difference(pose: ModelPose, nodes: &[Value]) -> f32 {
    let (mirror, mut pairs) = (Mat4::from_scale(Vec3::new(-1.0, 1.0, 1.0)), Vec::new());
    assert_eq!(nodes.len(), pose.model().nodes().len());
    for (node, expected) in (0..).zip(nodes) {
        let matrix: [f32; 16] = serde_json::from_value(expected["matrix"].clone()).unwrap();
        let found = mirror * Mat4::from(pose.node_matrix(node)) * mirror;
        pairs.extend(
            found
                .to_cols_array()
                .as_chunks::<4>()
                .0
                .iter()
                .zip(matrix.as_chunks::<4>().0)
                .map(|(a, b)| [a, b].map(|column| Vec3::from_slice(column))),
        );
        let parts = pose.model().parts().iter().filter(|part| part.node == node);
        let vertices = parts.flat_map(|part| {
            let matrix = mirror * Mat4::from(pose.part_matrix(part));
            pose.part_positions(part).iter().map(|&vertex| matrix.transform_point3(vertex)).collect::<Vec<_>>()
        });
        if let Some(found) = vertices.map(|vertex| Aabb::new(vertex, vertex)).reduce(Aabb::union) {
            let [min, max]: [[f32; 3]; 2] = serde_json::from_value(expected["box"].clone()).unwrap();
            pairs.extend([[found.min, min.into()], [found.max, max.into()]]);
        }
    }
    let error = |[found, expected]: [Vec3; 2]| (found.distance(expected) / expected.length().max(1.0)).abs();
    pairs.into_iter().map(error).max_by(f32::total_cmp).unwrap_or(0.0)
}
