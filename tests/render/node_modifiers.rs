//! GltfNodeModifiers and node visibility, by their pixels.

use metes::components::{GltfNodeModifiers, Material, pb_gltf_node_modifiers::GltfNodeModifier};
use metes::glam::Vec3;
use metes::{ComponentId, Primitive, SceneId};
use serde_json::json;

use crate::harness::{BACKGROUND, Harness, color_at};
use crate::materials::{colored, corners, finish, pbr, play, png, sharp, textured};
use crate::scenes::{BLUE, GREEN, RED, WHITE, add, from_the_south};
use crate::support::batch::{Batch, at};
use crate::support::glb::Glb;

/// Four white squares that share a mesh. From the top left they are Root/A, Root/A/B, Root/C and Root/C/D.
fn panels() -> Glb {
    let mut model =
        Glb::of_sheet(&[[1.0, 1.0, 0.0], [-1.0, 1.0, 0.0], [1.0, -1.0, 0.0], [-1.0, -1.0, 0.0]].map(Vec3::from));
    (model.json["materials"], model.primitive()["material"]) =
        (json!([{"extensions": {"KHR_materials_unlit": {}}}]), 0.into());
    model.json["nodes"] = json!([
        {"name": "Root", "children": [1, 3]},
        {"name": "A", "mesh": 0, "translation": [2, 2, 0], "children": [2]},
        {"name": "B", "mesh": 0, "translation": [-4, 0, 0]},
        {"name": "C", "mesh": 0, "translation": [2, -2, 0], "children": [4]},
        {"name": "D", "mesh": 0, "translation": [-4, 0, 0]},
    ]);
    model
}

fn stage(model: &Glb) -> (Harness, SceneId, Batch) {
    let (mut harness, mut batch) = (Harness::new(|_| ()), Batch::default());
    let files = [("m.glb", model.to_bytes()), ("blue.png", png([BLUE; 4]))];
    let scene = add(&mut harness, "0,0", &files, batch.model(512, "m.glb", at(8.0, 4.0, 8.0)));
    (harness, scene, batch)
}

fn modifiers(list: &[(&str, &Material)]) -> GltfNodeModifiers {
    let modifier = |&(path, material): &(&str, &Material)| GltfNodeModifier {
        path: path.into(),
        material: Some(material.clone()),
        cast_shadows: None,
    };
    GltfNodeModifiers { modifiers: list.iter().map(modifier).collect() }
}

#[test]
fn a_modifier_gives_its_material_to_the_node_that_it_names_or_to_all() {
    let (mut harness, scene, mut batch) = stage(&panels());
    let (red, green, blue) = (&colored(RED), &colored(GREEN), &textured(sharp("blue.png")));
    batch.model(513, "m.glb", at(12.0, 8.0, 9.0));
    for (list, expected) in [
        (&[("", red)][..], [RED; 4]),
        (&[("", blue)], [BLUE; 4]),
        (&[("Root/A", red), ("Root/C/D", blue)], [RED, WHITE, WHITE, BLUE]),
        (&[("A/B", red), ("Scene/Root/C", green)], [WHITE, RED, GREEN, WHITE]),
        (&[("", red), ("C", green), ("B", red)], [WHITE, WHITE, GREEN, WHITE]),
    ] {
        let picture = play(&mut harness, scene, batch.set(512, &modifiers(list)));
        assert_eq!(corners(&picture), expected, "{list:?}");
        assert_eq!(color_at(&picture, &from_the_south(), [14.0, 10.0, 9.0]), WHITE, "another entity keeps its own");
    }
    assert_eq!(corners(&play(&mut harness, scene, batch.unset(512, ComponentId::GLTF_NODE_MODIFIERS))), [WHITE; 4]);
    let notes = harness.painter.take_notes();
    assert!(matches!(&notes[..], [(_, note)] if note.starts_with("m.glb") && note.ends_with("path B")), "{notes:?}");
}

#[test]
fn a_modifier_may_take_away_a_nodes_shadow() {
    let mut model = panels();
    model.json["materials"][0]["doubleSided"] = true.into();
    let (mut harness, scene, mut batch) = stage(&model);
    harness.list.sky.sun = Vec3::new(0.0, 1.0, -1.0).normalize();
    batch.shape(513, Primitive::Plane, at(8.0, 4.0, 10.0).sized(12.0, 8.0, 1.0)).set(513, &pbr(finish(0.5, 0.0, 1.0)));
    let modifier = GltfNodeModifier { path: "A".into(), cast_shadows: Some(false), material: None };
    let picture = play(&mut harness, scene, batch.set(512, &GltfNodeModifiers { modifiers: vec![modifier] }));
    let [under_a, under_b] = [6.0, 10.0].map(|x| color_at(&picture, &from_the_south(), [x, 4.0, 10.0])[0]);
    assert!(under_a > under_b + 40 && corners(&picture) == [WHITE; 4], "{under_a} {under_b}");
}

#[test]
fn an_invisible_node_hides_its_descendants_too() {
    let mut model = panels();
    for (node, visible) in [(1, false), (2, true), (4, false)] {
        model.json["nodes"][node]["extensions"] = json!({"KHR_node_visibility": {"visible": visible}});
    }
    let (mut harness, scene, mut batch) = stage(&model);
    assert_eq!(corners(&play(&mut harness, scene, &mut batch)), [BACKGROUND, BACKGROUND, WHITE, BACKGROUND]);
}
