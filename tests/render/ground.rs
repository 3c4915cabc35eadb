//! Terrain, by its pixels.

use std::time::Duration;

use metes::glam::DVec3;
use metes::render::{Patch, Picture};
use metes::{Camera, TerrainId, TerrainSettings, View};

use crate::harness::{BACKGROUND, Harness, SIDE, SIZE, camera, count, ray};

const RADIUS: f64 = 6_371_000.0;
const WHITE: [u8; 3] = [255; 3];
/// The middle of a face, of an edge, and a corner of the cube.
const PLACES: [DVec3; 3] = [DVec3::Y, DVec3::new(0.0, 1.0, 1.0), DVec3::new(-1.0, 1.0, 1.0)];

/// With detail by distance, every place has about as many nodes, down to the deepest level.
fn add_planet(harness: &mut Harness) -> TerrainId {
    let mut planet = TerrainSettings::planet();
    planet.detail = 1.5;
    harness.world.terrains_mut().add(planet).unwrap()
}

fn add_default_planet(harness: &mut Harness) -> TerrainId {
    harness.world.terrains_mut().add(TerrainSettings::planet()).unwrap()
}

/// `dip` is the slope of its gaze.
fn over(harness: &Harness, id: TerrainId, place: DVec3, altitude: f64, dip: f64) -> Camera {
    let (terrain, up) = (harness.world.terrains().get(id).unwrap(), place.normalize());
    let eye = terrain.ground_at(terrain.settings().centre + up * RADIUS).unwrap().position + up * altitude;
    camera(eye, eye + up.any_orthonormal_vector() - up * dip, up)
}

/// A ray that meets the sphere of the lowest ground must have met the ground.
#[track_caller]
fn assert_watertight(picture: &Picture, camera: &Camera) {
    let planet = TerrainSettings::planet();
    let (to_centre, core) = (planet.centre - camera.position, RADIUS + f64::from(planet.heights.range().min));
    let meets = |way: DVec3| way.dot(to_centre) > 0.0 && way.cross(to_centre).length() < 0.999 * core;
    let grounded: Vec<_> = (0..SIDE * SIDE).filter(|&pixel| meets(ray(camera, pixel))).collect();
    assert!(grounded.len() > 1000);
    assert_eq!(grounded.iter().filter(|&&pixel| picture.pixels[pixel] == BACKGROUND).count(), 0, "{camera:?}");
}

#[test]
fn culling_changes_no_pixel_and_the_ground_has_no_holes() {
    compare_culled_with_whole(add_default_planet);
}

#[test]
fn culling_changes_no_pixel_with_detail_by_distance() {
    compare_culled_with_whole(add_planet);
}

fn compare_culled_with_whole(add: fn(&mut Harness) -> TerrainId) {
    let mut harness = Harness::new(|_| ());
    let id = add(&mut harness);
    for (place, altitude, dip) in PLACES.into_iter().flat_map(|at| [(at, 2.0, 0.2), (at, 1e4, 0.4), (at, 4e6, 3.0)]) {
        let camera = over(&harness, id, place, altitude, dip);
        let (culled, few) = (harness.shoot(camera), harness.submitter.stats());
        assert_watertight(&culled, &camera);
        let whole = harness.shoot(View { horizon_culling: false, frustum_culling: false, ..camera.into() });
        let all = harness.submitter.stats();
        assert!(culled == whole && few.patches < all.patches, "{place} at {altitude} m");
        assert_eq!((few.terrain_draw_calls, all.terrain_draw_calls), (1, 1));
    }
}

#[test]
fn the_ground_has_no_holes_while_it_fades() {
    look_for_holes_in_fades(add_default_planet);
}

#[test]
fn the_ground_has_no_holes_while_it_fades_with_detail_by_distance() {
    look_for_holes_in_fades(add_planet);
}

fn look_for_holes_in_fades(add: fn(&mut Harness) -> TerrainId) {
    let mut harness = Harness::shaded("vec3f(1.0)");
    let (id, mut fading) = (add(&mut harness), 0);
    for place in PLACES {
        harness.shoot(over(&harness, id, place, 3e4, 1.0));
        for altitude in [1e4, 3e3, 1e3, 300.0, 3e3, 3e4] {
            let camera = over(&harness, id, place, altitude, 1.0);
            harness.world.terrains_mut().set_view(camera).unwrap();
            for _ in 0..4 {
                while harness.world.terrains().run_job(0) {}
                harness.world.step(Duration::from_millis(400));
            }
            harness.painter.paint(&mut harness.world, &camera.into(), &mut harness.list);
            assert_watertight(&harness.develop(), &camera);
            assert!(harness.submitter.stats().terrain_draw_calls <= 2);
            fading += usize::from(harness.list.patches.iter().any(|patch| patch.dither != [0.0, 1.0]));
        }
    }
    assert!(fading >= 12, "only {fading} pictures were taken in a fade");
}

#[test]
fn a_fade_gives_each_pixel_to_exactly_one_mesh() {
    let mut harness = Harness::shaded("vec3f(surface.dither_progress, f32(surface.fading_out), 0.0)");
    harness.world.terrains_mut().add(TerrainSettings::flat()).unwrap();
    harness.shoot(camera([0.0, 200.0, 0.0], [0.0; 3], DVec3::Z));
    let solid = harness.list.patches.clone();
    for (progress, in_srgb) in [(0.5, 188), (0.25, 137)] {
        let [coming, going] = [[0.0, progress], [progress, 1.0]].map(|dither| {
            harness.list.patches = solid.iter().map(|&patch| Patch { dither, ..patch }).collect();
            harness.develop().pixels
        });
        let shown = coming.iter().filter(|&&pixel| pixel != BACKGROUND).count();
        assert_eq!(shown as f32, progress * (SIDE * SIDE) as f32);
        for pair in coming.into_iter().zip(going) {
            let (([red, 0, 0], BACKGROUND) | (BACKGROUND, [red, 255, 0])) = pair else { panic!("{pair:?}") };
            assert!(red.abs_diff(in_srgb) <= 1);
        }
    }
}

#[test]
fn a_masked_layer_is_absent() {
    let (mut harness, mut flat) = (Harness::shaded("vec3f(1.0)"), TerrainSettings::flat());
    flat.layer = 5;
    harness.world.terrains_mut().add(flat).unwrap();
    let looking_down = camera([0.0, 200.0, 0.0], [0.0; 3], DVec3::Z);
    for (layers, color) in [(1 << 5, WHITE), (!(1 << 5), BACKGROUND)] {
        assert_eq!(count(&harness.shoot(Camera { layers, ..looking_down }), color), SIDE * SIDE);
    }
}

#[test]
fn a_shader_gets_each_draws_values_and_the_planets_centre() {
    let altitude = "length(surface.planet_centre) / surface.planet_radius - 1.0";
    let mut harness = Harness::shaded(&format!("vec3f(surface.values.xy, f32(abs({altitude} - 0.5) < 0.01))"));
    let id = add_planet(&mut harness);
    harness.shoot(over(&harness, id, PLACES[2], RADIUS / 2.0, 1e3));
    for (index, patch) in harness.list.patches.iter_mut().enumerate() {
        patch.values = if index % 2 == 0 { [1.0, 0.0, 0.0, 0.0] } else { [1.0; 4] };
    }
    harness.list.sky.plain = Some([0.0; 3]);
    let picture = harness.develop();
    let [some, others] = [[255, 0, 255], WHITE].map(|color| count(&picture, color));
    assert!(some > 1000 && others > 1000 && some + others == SIDE * SIDE, "{some} and {others}");
}

#[test]
fn steps_of_a_centimetre_move_the_ground_evenly() {
    let mut harness = Harness::shaded("surface.values.xyz");
    let id = add_planet(&mut harness);
    // Far from the origin on every axis, where an `f32` has steps of half a metre.
    let place = DVec3::new(0.6, -0.5, 0.62);
    let start = over(&harness, id, place, 1.0, 1e9);
    harness.shoot(start);
    // Over a corner of a node, so that the edges of that node cross the picture.
    let node = harness.world.terrains().draws()[0];
    let (corner, up) = (harness.world.terrains().mesh(node.mesh).unwrap().position(0), place.normalize());
    let inward = (node.origin - corner).reject_from(up).normalize();
    let mut areas = Vec::new();
    for step in 0..12 {
        let eye = corner + up + inward * 0.01 * f64::from(step);
        harness.shoot(camera(eye, eye - up, inward));
        let draws = harness.world.terrains().draws();
        let shown = draws.iter().position(|draw| draw.key == node.key).unwrap();
        harness.list.patches[shown].values = [1.0; 4];
        areas.push(count(&harness.develop(), WHITE) as f64);
    }
    let growths: Vec<_> = areas.array_windows().map(|[before, after]| after - before).collect();
    let mean = growths.iter().sum::<f64>() / growths.len() as f64;
    assert!(mean > 50.0 && growths.iter().all(|growth| (growth / mean - 1.0).abs() < 0.5), "{growths:?}");
}

#[test]
fn gpu_memory_is_flat_over_a_long_flight() {
    let mut harness = Harness::shaded("vec3f(1.0)");
    let (id, mut uploaded, mut held) = (add_planet(&mut harness), 0, Vec::new());
    for stop in 0..80 {
        let (east, north) = (f64::from(stop) * 0.07).sin_cos();
        let camera = over(&harness, id, DVec3::new(east, north, 0.3), 100.0, 1e3);
        harness.world.terrains_mut().set_view(camera).unwrap();
        harness.world.terrains_mut().settle();
        harness.painter.paint(&mut harness.world, &camera.into(), &mut harness.list);
        harness.submitter.submit(&mut harness.list, SIZE).unwrap();
        uploaded += harness.submitter.stats().bytes_uploaded as u64;
        held.push(harness.submitter.stats().memory);
    }
    let (early, late) = (held[10], *held[10..].iter().max().unwrap());
    assert!(late <= early && uploaded > 3 * late, "{uploaded} bytes, and {held:?}");
}
