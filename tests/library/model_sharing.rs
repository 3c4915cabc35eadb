//! A world parses the same bytes once, and each scene has its own limits.

use std::sync::Arc;

use metes::assets::Model;
use metes::{FileError, Files, MemoryFiles, SceneId, ScenePath, World};
use serde_json::json;

use crate::assert_mentions;
use crate::models::unit_box;
use crate::support::batch::{Batch, at};
use crate::support::glb::Glb;
use crate::support::{FRAME, Stage, id, manifest, settings};

/// Adds a scene whose entity 512 shows the first of the files.
fn add(world: &mut World, files: &[(&str, Vec<u8>)]) -> (SceneId, Option<Arc<Model>>) {
    let mut memory = MemoryFiles::default();
    files.iter().for_each(|(path, contents)| memory.insert(path, contents.clone()).unwrap());
    let scene = world.add_global_scene(memory);
    world.scene_mut(scene).unwrap().set_model(id(512), files[0].0).unwrap();
    world.finish_loading();
    world.step(FRAME);
    (scene, world.scene(scene).unwrap().entity(id(512)).unwrap().model().cloned())
}

fn cube(size: f32) -> Glb {
    Glb::of_boxes(&[("Cube", [0.0; 3], [size; 3])])
}

#[test]
fn scenes_share_a_model_by_its_bytes_and_not_by_its_name() {
    let world = &mut World::new(settings(|_| ()));
    let [first, renamed, other] = [("a.glb", 1.0), ("b/c.glb", 1.0), ("a.glb", 2.0)]
        .map(|(name, size)| add(world, &[(name, cube(size).to_bytes())]).1.unwrap());
    assert!(Arc::ptr_eq(&first, &renamed) && !Arc::ptr_eq(&first, &other));
}

#[test]
fn the_same_json_with_another_buffer_is_another_model() {
    let (world, mut file) = (&mut World::new(settings(|_| ())), cube(1.0));
    file.json["buffers"][0]["uri"] = "m.bin".into();
    let json = ("m.gltf", file.json.to_string().into_bytes());
    assert!(add(world, std::slice::from_ref(&json)).1.is_none(), "its buffer is missing");
    let [first, same, other] =
        [1.0, 1.0, 2.0].map(|size| add(world, &[json.clone(), ("m.bin", cube(size).binary)]).1.unwrap());
    assert!(Arc::ptr_eq(&first, &same));
    assert_eq!([first, other].map(|model| model.meshes()[0].primitives[0].positions[1].y), [1.0, 2.0]);
}

#[test]
fn a_model_is_freed_with_the_last_scene_that_uses_it() {
    let world = &mut World::new(settings(|_| ()));
    let [(first, model), (second, _)] = [(); 2].map(|()| add(world, &[("m.glb", cube(1.0).to_bytes())]));
    let weak = Arc::downgrade(&{ model }.unwrap());
    world.remove_scene(first).unwrap();
    assert!(weak.strong_count() > 0);
    world.remove_scene(second).unwrap();
    assert_eq!(weak.strong_count(), 0);
}

/// A path that starts with a number has that many times 512 parts.
struct ManyParts;

impl Files for ManyParts {
    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        let (mut model, nodes) = (unit_box(), path.as_str().split('/').next().unwrap().parse().unwrap());
        model.json["meshes"][0]["primitives"] = vec![json!({"attributes": {"POSITION": 0}}); 512].into();
        (model.json["nodes"], model.json["scenes"][0]["nodes"]) =
            (vec![json!({"mesh": 0}); nodes].into(), (0..nodes).collect());
        Ok(model.to_bytes())
    }
}

#[test]
fn a_refused_model_does_not_count_against_its_scene_or_another() {
    let (mut stage, mut batch) = (Stage::with(settings(|_| ()), &manifest("0,0"), ManyParts), Batch::default());
    let mut show = |stage: &mut Stage, entity: u32, nodes: u32| {
        stage.play(&batch.model(entity, &format!("{nodes}/{entity}.glb"), at(8.0, 0.0, 8.0)).take());
        stage.entity(entity).model_error().cloned()
    };
    (512..544).for_each(|entity| assert_eq!(show(&mut stage, entity, 255), None));
    assert_mentions(show(&mut stage, 544, 255).unwrap(), &["parts in all of a scene's files"]);
    assert_eq!(show(&mut stage, 545, 32), None);
    stage.id = stage.world.add_scene(&manifest("1,0"), ManyParts).unwrap();
    assert_eq!(show(&mut stage, 544, 255), None);
}

#[test]
fn a_model_that_a_scene_has_dropped_stops_counting_even_while_another_holds_it() {
    let (mut stage, mut batch) = (Stage::with(settings(|_| ()), &manifest("0,0"), ManyParts), Batch::default());
    let other = stage.world.add_scene(&manifest("1,0"), ManyParts).unwrap();
    stage.world.scene_mut(other).unwrap().set_model(id(512), "255/other.glb").unwrap();
    let mut show = |src: String| {
        stage.play(&batch.model(512, &src, at(8.0, 0.0, 8.0)).take());
        assert_eq!(stage.entity(512).model_error(), None, "{src}");
    };
    (0..31).for_each(|n| show(format!("255/{n}.glb")));
    // These spellings of one small file push the large ones out of the 500 that the scene keeps.
    (0..501).for_each(|n| show(format!("1/{n}/../small.glb")));
    (31..34).for_each(|n| show(format!("255/{n}.glb")));
}
