//! Detail by error on the screen.

use std::num::NonZeroU32;

use metes::glam::DVec3;
use metes::terrain::{Edit, EditKind};
use metes::{Camera, HeightRange, Heightmap, Noise, NoiseKind, NoiseSettings, Shape, TerrainSettings};

use crate::assert_mentions;
use crate::rig::{Rig, at, small, unculled};

const SQUARE: Shape = Shape::Flat { size: 32_768.0 };

fn ridges() -> TerrainSettings {
    let noise = NoiseSettings {
        kind: NoiseKind::Ridged,
        wavelength: 5000.0,
        height: 900.0,
        octaves: 10,
        ..NoiseSettings::default()
    };
    let mut settings = TerrainSettings::new(SQUARE, Noise::new(noise).unwrap());
    settings.pixel_error = 8.0;
    settings
}

fn over_the_ground(rig: &Rig) -> Camera {
    Camera {
        position: rig.terrain().ground_at(DVec3::splat(777.0)).unwrap().position + DVec3::Y * 50.0,
        ..Camera::default()
    }
}

#[test]
fn plains_take_few_nodes_and_ridges_many() {
    let nodes = |settings, pixels, vertical_fov| {
        let mut rig = Rig::new(settings);
        rig.terrains.set_screen_height(NonZeroU32::new(pixels).unwrap());
        rig.settle(unculled(Camera { vertical_fov, ..over_the_ground(&rig) }));
        rig.terrains.draws().len()
    };
    let (plain, ridged) = (nodes(TerrainSettings::new(SQUARE, 5.0), 1080, 1.0), nodes(ridges(), 1080, 1.0));
    assert!(plain * 3 < ridged, "{plain} and {ridged}");
    assert!(nodes(ridges(), 540, 1.0) * 3 < ridged * 2 && nodes(ridges(), 1080, 1.7) * 3 < ridged * 2);
}

#[test]
fn drawn_ground_is_about_as_near_the_exact_surface_as_was_asked() {
    let mut planet = TerrainSettings::planet();
    planet.pixel_error = 4.0;
    // Far nodes average its bumps away, which must count as error.
    let rng = &mut fastrand::Rng::with_seed(18);
    let bumps = Heightmap::from_samples(
        (0..200 * 200).map(|_| rng.u16(..)).collect(),
        [200; 2],
        HeightRange { min: 0.0, max: 90.0 },
    );
    let mut map = TerrainSettings::new(SQUARE, bumps.unwrap());
    map.pixel_error = 4.0;
    for settings in [ridges(), planet, map] {
        let (mut rig, mut errors) = (Rig::new(settings.clone()), Vec::new());
        let camera = over_the_ground(&rig);
        rig.settle(unculled(camera));
        for mesh in rig.terrains.draws().iter().map(|node| &rig.uploaded[&node.mesh]) {
            let middles: Vec<_> = (0..32 * 32)
                .map(|cell| cell + cell / 32)
                .map(|near| mesh.position(near + 1).midpoint(mesh.position(near + 33)))
                .collect();
            let mut exact = [0.0; 32 * 32];
            rig.terrain().heights_at(&middles, &mut exact);
            let pixels = |(&at, exact): (&DVec3, f32)| {
                (settings.shape.height_of(at - settings.centre) - f64::from(exact)).abs() * 935.0
                    / at.distance(camera.position)
            };
            errors.extend(middles.iter().zip(exact).map(pixels).map(|pixels| pixels / settings.pixel_error));
        }
        errors.sort_by(f64::total_cmp);
        let (nearly_all, worst) = (errors[errors.len() * 999 / 1000], errors[errors.len() - 1]);
        assert!(nearly_all < 1.0 && (0.5..2.5).contains(&worst), "{nearly_all} and {worst}");
    }
}

#[test]
fn a_small_dig_in_a_plain_shows_from_afar() {
    let (mut rig, pit) = (Rig::new(TerrainSettings::new(SQUARE, 0.0)), DVec3::new(1203.0, 0.0, 517.0));
    rig.terrains.edit(rig.terrain().id(), Edit { position: pit, radius: 8.0, kind: EditKind::Lower(8.0) }).unwrap();
    rig.settle(at(pit + DVec3::new(0.0, 150.0, -250.0)));
    assert!(rig.terrains.draws().iter().any(|node| rig.uploaded[&node.mesh].heights.min == -8.0));
}

#[test]
fn a_file_that_sets_detail_splits_by_distance_alone() {
    let load = |keys: &str| {
        TerrainSettings::from_toml(&format!("shape = 'flat'\nsize = 4096\nmax_level = 1\n{keys}"), "a.toml")
    };
    assert_eq!((load("").unwrap().detail, load("pixel_error = 5").unwrap().pixel_error), (0.0, 5.0));
    assert_mentions(load("detail = 2\npixel_error = 5").unwrap_err(), &["pixel_error", "detail"]);
    assert_mentions(load("pixel_error = 0").unwrap_err(), &["pixel_error is 0"]);
    // The root's sphere has a radius of 2,896 m, and two widths are 8,192 m.
    for (altitude, level) in [(11_100.0, 0), (11_080.0, 1)] {
        let mut rig = Rig::new(small(load("").unwrap(), |it| it.detail = load("detail = 2").unwrap().detail));
        rig.settle(at([0.0, altitude, 0.0]));
        assert_eq!(rig.deepest_shown(0.5), level);
    }
}
