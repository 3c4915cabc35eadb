//! A model's public data.

use std::sync::Arc;

use metes::assets::{AlphaMode, ImageSource, Interpolation, KeyValues, Model, Wrap};
use metes::glam::{Affine3A, Mat4, Quat, Vec2, Vec3};
use metes::{MemoryFiles, ModelErrorKind, ScenePath};
use serde_json::json;

use crate::assert_mentions;
use crate::models::{load, load_glb, skinned, unit_box};
use crate::support::batch::{Batch, at};
use crate::support::glb::Glb;
use crate::support::{Stage, manifest, settings};

fn parsed(model: &Glb) -> Arc<Model> {
    let stage = load_glb(model);
    assert_eq!(stage.entity(512).model_error(), None);
    stage.entity(512).model().unwrap().clone()
}

fn mirrored(point: Vec3) -> Vec3 {
    point.with_x(-point.x)
}

#[test]
fn composing_the_nodes_in_order_puts_vertices_where_gltf_does_but_mirrored() {
    let (mut file, turn) = (unit_box(), Quat::from_xyzw(0.1, 0.7, -0.3, 0.5).normalize());
    let sheared = Mat4::from_cols_array(&[1., 2., 3., 0., 4., 5., 7., 0., -1., 0., 2., 0., 6., 7., 8., 1.]);
    file.json["nodes"] = json!([
        {"mesh": 0, "translation": [1, 2, 3], "rotation": turn.to_array(), "scale": [2, 1, 3]},
        {"matrix": sheared.to_cols_array(), "children": [0]},
    ]);
    file.json["scenes"][0]["nodes"] = json!([1]);
    let in_gltf = sheared * Mat4::from_scale_rotation_translation(Vec3::new(2., 1., 3.), turn, Vec3::new(1., 2., 3.));

    let (model, mut matrices) = (parsed(&file), [Affine3A::IDENTITY; 2]);
    assert_eq!(model.node_order(), [1, 0]);
    for &index in model.node_order() {
        let node = &model.nodes()[index as usize];
        let local = Affine3A::from_scale_rotation_translation(node.scale, node.rotation, node.translation);
        let parent = node.parent.map_or(Affine3A::IDENTITY, |parent| matrices[parent as usize]);
        matrices[index as usize] = parent * node.matrix.unwrap_or(local);
    }
    let part = &model.parts()[0];
    assert!(matrices[0].abs_diff_eq(model.rest_matrix(part), 1e-4));
    let found = matrices[0].transform_point3(model.rest_positions(part)[1]);
    assert!(found.abs_diff_eq(mirrored(in_gltf.transform_point3(Vec3::ONE)), 1e-4));
}

#[test]
fn lists_strips_and_fans_become_triangles_that_face_the_same_way() {
    for (mode, indices) in [(4, &[0, 2, 1, 1, 2, 3][..]), (5, &[0, 2, 1, 3]), (6, &[0, 2, 3, 1])] {
        let mut file = Glb::of_sheet(&[Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::X + Vec3::Z]);
        (file.primitive()["mode"], file.primitive()["indices"]) = (mode.into(), file.indices(indices).into());
        let model = parsed(&file);
        let primitive = model.primitive(&model.parts()[0]);
        let corners = primitive.triangles.iter().map(|triangle| triangle.map(|it| primitive.positions[it as usize]));
        assert!(corners.map(|[a, b, c]| (b - a).cross(c - a)).eq([Vec3::Y; 2]), "mode {mode}");
    }
}

#[test]
fn a_skin_can_be_posed_from_its_joints() {
    let model = parsed(&skinned());
    let (skin, primitive) = (&model.skins()[0], model.primitive(&model.parts()[0]));
    assert_eq!((&*skin.joints, primitive.influences[1].joints), (&[1, 2][..], [0, 1, 0, 0]));
    let raised = |node: u32| Affine3A::from_translation(Vec3::Y * if node == 2 { 10.0 } else { 0.0 });
    let joints: Vec<_> = skin.joint_matrices(raised).collect();
    assert_eq!(*primitive.deformed_positions(&[], &joints), [Vec3::ZERO, Vec3::new(-1.0, 6.0, 0.5), Vec3::ZERO]);
}

#[test]
fn a_morph_target_lists_only_the_vertices_that_it_moves() {
    let mut file = unit_box();
    file.primitive()["targets"] = json!([{"POSITION": file.floats("VEC3", &[[0.0; 3], [4.0, 0.0, 0.0], [0.0; 3]])}]);
    let model = parsed(&file);
    let primitive = model.primitive(&model.parts()[0]);
    assert_eq!((&*model.nodes()[0].morph_weights, &*primitive.morph_targets[0].vertices), (&[0.0][..], &[1][..]));
    assert_eq!(primitive.deformed_positions(&[0.5], &[])[1], Vec3::new(-3.0, 1.0, 1.0));

    file.json["accessors"][1]["count"] = 2.into();
    assert_mentions(&parsed(&file).notes()[0], &["morph targets", "accessors[1]"]);
}

#[test]
fn clips_keep_their_keys_in_the_scenes_space() {
    let mut file = unit_box();
    file.primitive()["targets"] = json!([{}, {}]);
    file.clip(0, "translation", &[0.0, 2.5], &[[1.0, 2.0, 3.0]; 2]);
    file.clip(0, "rotation", &[1.0], &[Quat::from_rotation_y(1.0).to_array()]);
    file.clip(0, "scale", &[0.5], &[[1.0, 2.0, 3.0]; 3]);
    file.clip(0, "weights", &[0.0, 1.0], &[[0.0], [0.25], [0.5], [1.0]]);
    file.json["animations"][1]["samplers"][0]["interpolation"] = "STEP".into();
    file.json["animations"][2]["samplers"][0]["interpolation"] = "CUBICSPLINE".into();
    let (model, step) = (parsed(&file), Vec3::new(1.0, 2.0, 3.0));
    let found =
        model.clips().iter().map(|it| (it.duration, it.channels[0].interpolation, it.channels[0].values.clone()));
    assert_eq!(
        found.collect::<Vec<_>>(),
        [
            (2.5, Interpolation::Linear, KeyValues::Translation([mirrored(step); 2].into())),
            (1.0, Interpolation::Step, KeyValues::Rotation([Quat::from_rotation_y(-1.0)].into())),
            (0.5, Interpolation::CubicSpline, KeyValues::Scale([step; 3].into())),
            (1.0, Interpolation::Linear, KeyValues::MorphWeights([0.0, 0.25, 0.5, 1.0].into())),
        ]
    );
}

#[test]
fn materials_are_typed_and_their_images_and_coordinates_are_read_on_request() {
    let mut file = Glb::of_sheet(&[Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::ONE]);
    file.primitive()["indices"] = file.indices(&[3, 1, 2]).into();
    let pbr = json!({"baseColorFactor": [1, 0, 0, 0.5], "roughnessFactor": "high", "baseColorTexture": {"index": 0}});
    file.json["materials"] = json!([{"pbrMetallicRoughness": pbr, "alphaMode": "MASK"}]);
    (file.json["textures"], file.json["samplers"]) = (json!([{"source": 1, "sampler": 0}]), json!([{"wrapT": 33071}]));
    file.json["images"] =
        json!([{"bufferView": file.view(b"PNG")}, {"uri": "../my%20wall.png"}, {"uri": "data:,JPEG"}]);
    let model = parsed(&file);
    let (material, texture) = (&model.materials()[0], model.materials()[0].color_texture.unwrap());
    assert_eq!(
        (material.color, material.roughness, material.alpha_mode),
        ([1., 0., 0., 0.5], 1., AlphaMode::Mask(0.5))
    );
    assert_eq!((texture.image, texture.sampler.wrap), (Some(1), [Wrap::Repeat, Wrap::Clamp]));

    let (mut reader, path) = (model.render_data(), ScenePath::new("a/b/m.glb").unwrap());
    let embedded = |bytes: &'static [u8]| ImageSource::Embedded(bytes.into());
    let images = [embedded(b"PNG"), ImageSource::File(ScenePath::new("a/my wall.png").unwrap()), embedded(b"JPEG")];
    assert_eq!([0, 1, 2].map(|index| reader.image(index, &path).unwrap()), images);
    assert_mentions(reader.image(3, &path).unwrap_err(), &["images[3]", "does not exist"]);
    let primitive = model.primitive(&model.parts()[0]);
    assert_eq!(*primitive.positions, [Vec3::ONE, Vec3::X, Vec3::Z].map(mirrored));
    assert_eq!(reader.uvs(primitive, 0).unwrap(), [Vec2::ONE, Vec2::X, Vec2::Y]);
    assert_eq!(reader.uvs(primitive, 1).unwrap(), []);
}

#[test]
fn a_world_that_keeps_no_render_data_still_has_the_geometry() {
    let mut files = MemoryFiles::default();
    files.insert("m.glb", Glb::of_sheet(&[Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::ONE]).to_bytes()).unwrap();
    let mut stage = Stage::with(settings(|it| it.keeps_render_data = false), &manifest("0,0"), files);
    stage.play(&Batch::default().model(512, "m.glb", at(8.0, 0.0, 8.0)).take());
    let model = stage.entity(512).model().unwrap();
    let primitive = model.primitive(&model.parts()[0]);
    assert_eq!(primitive.triangles.len(), 2);
    assert_eq!(model.render_data().uvs(primitive, 0), Err(ModelErrorKind::NoRenderData));
}

#[test]
fn integers_may_have_a_fraction_and_keys_may_repeat_anywhere() {
    let mut file = unit_box();
    file.clip(0, "scale", &[0.0], &[[1.0; 3]]);
    file.json["animations"][0]["samplers"][0]["input"] = json!(1.0);
    file.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["TRANSLATION"] = json!(0.0);
    file.json["buffers"][0]["uri"] = "m.bin".into();
    let text = file.json.to_string();
    for text in [text.replace(r#""mesh":0"#, r#""mesh":7,"mesh":0"#), text] {
        let stage = load(&[("m.gltf", text.into_bytes()), ("m.bin", file.binary.clone())], at(0.0, 0.0, 0.0));
        let model = stage.entity(512).model().unwrap();
        assert_eq!((model.parts().len(), model.clips()[0].channels.len()), (3, 1));
    }
}

#[test]
fn too_many_objects_keys_or_external_buffers_are_refused() {
    let mut keys = unit_box();
    keys.even_channel("slide", (0, "translation"), 1e5, &vec![[0.0; 3]; 1 << 17]);
    keys.json["animations"] = vec![keys.json["animations"][0].clone(); 129].into();
    assert_mentions(load_glb(&keys).entity(512).model_error().unwrap(), &["m.glb", "16777216 keys"]);

    let (mut materials, mut buffers) = (unit_box(), unit_box());
    materials.json["materials"] = vec![0; 1 << 19].into();
    for index in 1..=1025 {
        buffers.push("buffers", json!({"uri": "m.bin", "byteLength": 4}));
        buffers.push("bufferViews", json!({"buffer": index, "byteLength": 4}));
    }
    for (file, limit) in [(materials, "524288 nodes, buffers, materials"), (buffers, "1024 buffers in other files")] {
        assert_mentions(load_glb(&file).entity(512).model_error().unwrap(), &["m.glb", limit]);
    }
}
