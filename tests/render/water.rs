//! The sea, by its pixels.

use std::time::Duration;

use metes::glam::DVec3;
use metes::{Shape, TerrainSettings};

use crate::harness::{BACKGROUND, Harness, SIDE, camera, color_at, count, ray};
use crate::scenes::{RED, add};
use crate::support::batch::{Batch, at};

const RED_LAND: &str = "through_sea_and_air(vec3f(1.0, 0.0, 0.0), surface)";

fn flooded(shape: Shape, sea_level: f64) -> TerrainSettings {
    let mut settings = TerrainSettings::new(shape, 0.0);
    settings.sea_level = Some(sea_level);
    settings
}

#[test]
fn the_presets_have_water_wherever_the_ground_is_under_sea_level_from_orbit_to_the_shore() {
    for (preset, wet, altitudes) in [
        (TerrainSettings::flat(), DVec3::new(-17_600.0, 0.0, -8000.0), [2e4, 3000.0, 60.0]),
        (TerrainSettings::planet(), DVec3::new(-105_000.0, 0.0, -15_000.0), [3e6, 2e4, 60.0]),
    ] {
        let (mut harness, level) = (Harness::shaded(RED_LAND), preset.sea_level.unwrap() as f32);
        harness.world.terrains_mut().set_screen_height(2048.try_into().unwrap());
        let id = harness.world.terrains_mut().add(preset).unwrap();
        let ground = |harness: &Harness, point| harness.world.terrains().get(id).unwrap().ground_at(point).unwrap();
        let [mut wet, mut dry] = [wet, DVec3::ZERO];
        assert!(ground(&harness, wet).height < level && ground(&harness, dry).height > level);
        for _ in 0..24 {
            let middle = wet.midpoint(dry);
            *if ground(&harness, middle).height < level { &mut wet } else { &mut dry } = middle;
        }
        let shore = ground(&harness, dry).position;
        for altitude in altitudes {
            let camera = camera(shore + DVec3::Y * altitude, shore, DVec3::Z);
            let picture = harness.shoot(camera);
            let (terrain, mut counts) = (harness.world.terrains().get(id).unwrap(), [0; 2]);
            let mut wrong = 0;
            for pixel in (0..SIDE * SIDE).step_by(13) {
                let Some(hit) = terrain.raycast(camera.position, ray(&camera, pixel), 1e8) else { continue };
                // Nearer to sea level than this, the error of the drawn triangles decides.
                let (depth, doubt) = (level - ground(&harness, hit.position).height, 0.05 + altitude as f32 / 700.0);
                if depth.abs() > doubt.min(700.0) {
                    wrong += usize::from((picture.pixels[pixel] != RED) != (depth > 0.0));
                    counts[usize::from(depth > 0.0)] += 1;
                }
            }
            // From orbit the triangles may be kilometres out, so they miss a few steep coasts and islands.
            let allowed = if altitude > 1e6 { (counts[0] + counts[1]) / 100 } else { 0 };
            assert!(wrong <= allowed && counts[0] > 10 && counts[1] > 10, "{wrong} of {counts:?} from {altitude} m");
        }
    }
}

#[test]
fn water_hides_more_of_the_ground_and_of_an_entity_the_deeper_they_are() {
    let mut harness = Harness::shaded(RED_LAND);
    let mut sea = flooded(Shape::Flat { size: 4096.0 }, 12.0);
    sea.moves_to_scenes = false;
    harness.world.terrains_mut().add(sea).unwrap();
    let (batch, tops) = (&mut Batch::default(), [(2.0, 13.0), (6.0, 11.0), (10.0, 8.0)]);
    for (entity, (x, top)) in (512..).zip(tops) {
        batch.cube(entity, at(x, top - 0.05, 8.0).sized(2.0, 0.1, 2.0));
    }
    add(&mut harness, "0,0", &[], batch);
    harness.painter.omits_shadows = true;
    let camera = camera([8.0, 40.0, 8.0], [8.0, 0.0, 8.0], DVec3::Z);
    let picture = harness.shoot(camera);
    let [dry, shallow, deep] = tops.map(|(x, top)| color_at(&picture, &camera, [x, top, 8.0].map(f64::from)));
    assert!(
        dry[0] > shallow[0] + 20 && shallow[0] > deep[0] + 20 && deep[2] > deep[0] + 40,
        "{dry:?} {shallow:?} {deep:?}"
    );
    let bed = color_at(&picture, &camera, [16.0, 0.0, 8.0]);
    assert!(bed[2] > bed[0], "{bed:?}");

    let under = harness.shoot(crate::harness::camera([100.0, 1.0, 0.0], [100.0, 0.0, 9.0], DVec3::Y));
    let [far, near] = [SIDE * 60, SIDE * (SIDE - 1)].map(|row| under.pixels[row + SIDE / 2]);
    assert!(near[0] > far[0] + 10 && far[2] > far[0], "from under water, {near:?} and {far:?}");
}

#[test]
fn a_terrain_that_moves_to_its_scenes_keeps_them_out_of_the_sea() {
    let mut harness = Harness::shaded(RED_LAND);
    harness.world.terrains_mut().add(flooded(Shape::Flat { size: 4096.0 }, 30.0)).unwrap();
    add(&mut harness, "0,0", &[], &mut Batch::default());
    let camera = camera([8.0, 200.0, 8.0], [8.0, 0.0, 8.0], DVec3::Z);
    let picture = harness.shoot(camera);
    assert_eq!([8.0, 100.0].map(|x| color_at(&picture, &camera, [x, 0.0, 8.0]) == RED), [true, false]);
}

#[test]
fn the_sea_reaches_the_horizon_past_the_edge_of_flat_ground_and_its_waves_move() {
    let mut harness = Harness::new(|_| ());
    harness.list.sky.plain = None;
    let id = harness.world.terrains_mut().add(flooded(Shape::Flat { size: 16.0 }, 1.0)).unwrap();
    let camera = camera([0.0, 4.0, 50.0], [0.0, 4.0, 90.0], DVec3::Y);
    let first = harness.shoot(camera);
    assert!(first == harness.shoot(camera));
    harness.world.step(Duration::from_millis(500));
    let later = harness.shoot(camera);
    harness.world.terrains_mut().remove(id).unwrap();
    let (dry, horizon) = (harness.shoot(camera), SIDE * SIDE / 2);
    assert!(first.pixels[..horizon] == later.pixels[..horizon]);
    let changed = |other: &[[u8; 3]]| (horizon..2 * horizon).filter(|&at| first.pixels[at] != other[at]).count();
    assert!(changed(&dry.pixels) == horizon && changed(&later.pixels) > horizon / 2);
}

#[test]
fn a_shader_that_does_not_ask_for_the_sea_and_a_file_with_no_sea_level_have_none() {
    let looking_down = camera([0.0, 30.0, 0.0], [0.0; 3], DVec3::Z);
    let mut harness =
        Harness::shaded("through_air(vec3f(1.0, 0.0, 0.0), surface.position, surface.height, surface.up)");
    harness.world.terrains_mut().add(flooded(Shape::Planet { radius: 1000.0 }, 9.0)).unwrap();
    assert_eq!(count(&harness.shoot(looking_down), RED), SIDE * SIDE);

    let mut harness = Harness::shaded(RED_LAND);
    let file = "shape = 'flat'\nsize = 512\ncentre = [0, 0, 0]\n[[heights]]\nkind = 'constant'\nheight = -100";
    for (key, reds) in [("", SIDE * SIDE), ("sea_level = -90\n", 0)] {
        let settings = TerrainSettings::from_toml(&format!("{key}{file}"), "basin.toml").unwrap();
        let id = harness.world.terrains_mut().add(settings).unwrap();
        let picture = harness.shoot(looking_down);
        assert_eq!((count(&picture, RED), count(&picture, BACKGROUND)), (reds, 0));
        harness.world.terrains_mut().remove(id).unwrap();
    }
    let error = TerrainSettings::from_toml(&format!("sea_level = nan\n{file}"), "basin.toml").unwrap_err();
    assert!(error.to_string().contains("sea_level"), "{error}");
}
