//! Uploads, the two ways of drawing, and what can go wrong.

use std::sync::Arc;

use metes::glam::DVec3;
use metes::render::{Batch, RenderError, RenderSettings, ResourceChange, ResourceId, Style, Submitter};
use metes::{MemoryFiles, TerrainSettings};

use crate::harness::{BACKGROUND, Harness, SIZE, camera, count};
use crate::support::batch::{self, at};
use crate::support::{FRAME, manifest};

fn upload(id: u32, bytes: usize) -> ResourceChange {
    ResourceChange::Blob(ResourceId(id), Arc::new(vec![0_u8; bytes]))
}

#[test]
fn multi_draw_gives_the_picture_of_one_call_a_node() {
    let [(together, few), (apart, many)] = [true, false].map(|multi_draw| {
        let mut harness = Harness::new(|it| (it.multi_draw, it.antialias) = (multi_draw, true));
        harness.list.sky.plain = None;
        harness.world.terrains_mut().add(TerrainSettings::planet()).unwrap();
        let id = harness.world.add_scene(&manifest("0,0"), MemoryFiles::default()).unwrap();
        harness
            .world
            .scene_mut(id)
            .unwrap()
            .apply(&batch::Batch::default().cube(512, at(1.0, 1.0, 4.0)).take())
            .unwrap();
        harness.world.step(FRAME);
        (harness.shoot(camera([0.0, 2.0, 0.0], [0.0, 2.0, 9.0], DVec3::Y)), harness.submitter.stats())
    });
    assert!(together == apart && few.instances == 1);
    assert_eq!((few.terrain_draw_calls, many.terrain_draw_calls), (1, few.patches));
}

#[test]
fn uploads_keep_to_the_budget_and_all_land() {
    let mut harness = Harness::new(|it| it.upload_budget = 1 << 20);
    harness.develop();
    harness.list.changes.extend((0..4).map(|id| upload(id, 2400 << 10)));
    // One that is released before it lands must not be written to afterwards.
    harness.list.changes.push(ResourceChange::Release(ResourceId(3)));
    let mut frames = Vec::new();
    while frames.is_empty() || harness.submitter.stats().uploads_waiting > 0 {
        harness.submitter.submit(&mut harness.list, SIZE).unwrap();
        frames.push(harness.submitter.stats().bytes_uploaded);
    }
    assert!(frames.iter().all(|&bytes| bytes <= 1 << 20), "{frames:?}");
    assert_eq!((frames.len(), frames.iter().sum()), (8, 3 * (2400 << 10)));
}

#[test]
fn exhausted_memory_is_an_error_and_stays_one() {
    let mut harness = Harness::new(|it| it.memory_limit = 96 << 20);
    harness.develop();
    harness.list.changes.extend((0..8).map(|id| upload(id, 16 << 20)));
    for _ in 0..2 {
        assert_eq!(harness.submitter.picture(&mut harness.list, SIZE), Err(RenderError::OutOfMemory));
    }
}

#[test]
fn a_bad_size_or_list_is_refused_and_drawing_goes_on() {
    let mut harness = Harness::new(|_| ());
    for size in [[0, 8], [1 << 20, 1], [8192, 8192], [u32::MAX; 2]] {
        assert!(matches!(harness.submitter.picture(&mut harness.list, size), Err(RenderError::PictureSize { .. })));
    }
    let (vertices, indices, style) = (ResourceId(0), ResourceId(1), Style::default());
    harness.list.batches.push(Batch { style, vertices, indices, instances: 0..1 });
    assert!(matches!(harness.submitter.submit(&mut harness.list, SIZE), Err(RenderError::BadList(_))));
    harness.list.batches.clear();
    for size in [[1, 1], [333, 7]] {
        let picture = harness.submitter.picture(&mut harness.list, size).unwrap();
        assert_eq!(count(&picture, BACKGROUND), (size[0] * size[1]) as usize);
    }
}

#[test]
fn a_shader_may_use_any_name_that_the_built_in_code_has_taken() {
    let shader = "/* fn shade */ var<private> projection = 1.0;
        const WATER_COLOR = 0.0; // const illumination
        fn tone(height: f32) -> f32 { let through_air = height; return through_air; }
        fn shade(surface: Surface) -> vec3f {
            return vec3f(tone(projection), WATER_COLOR * illumination(surface.up, surface.up).g, surface.height);
        }";
    let mut harness = Harness::new(|it| it.terrain_shader = Some(shader.to_owned()));
    harness.world.terrains_mut().add(TerrainSettings::new(metes::Shape::Flat { size: 512.0 }, 0.0)).unwrap();
    let picture = harness.shoot(camera([0.0, 9.0, 0.0], [0.0; 3], DVec3::Z));
    assert_eq!(count(&picture, [255, 0, 0]), picture.pixels.len());
}

#[test]
fn a_device_is_chosen_by_name_and_a_wrong_name_lists_the_devices() {
    let name = Harness::new(|_| ()).submitter.device();
    assert_eq!(Harness::new(|it| it.device = Some(name.to_uppercase())).submitter.device(), name);
    let mut settings = RenderSettings::default();
    settings.device = Some("no such card".to_owned());
    let Err(RenderError::NoDevice { devices, .. }) = Submitter::new(&settings) else { panic!("it was found") };
    assert!(devices.iter().any(|device| device.contains(&name)), "{devices:?}");
}

#[test]
fn a_bad_shader_is_an_error_that_names_the_cause() {
    for (shader, words) in [
        ("fn shade(surface: Surface) -> vec3f { return surface.colour; }", "colour"),
        ("fn other() {}", "shade"),
        ("fn shade(", "complete"),
        ("@group(3) @binding(0) var<uniform> a: f32; fn shade(s: Surface) -> vec3f { return vec3f(a); }", "bindings"),
    ] {
        let mut settings = RenderSettings::default();
        settings.terrain_shader = Some(shader.to_owned());
        let Err(RenderError::Shader(cause)) = Submitter::new(&settings) else { panic!("{shader} was taken") };
        assert!(cause.contains(words), "{cause}");
    }
}
