//! What a map's coordinates say of its shape, and of its tiles' places.

use std::fs;
use std::path::Path;

use metes::glam::DVec3;
use metes::{TerrainError, TerrainSettings};

use crate::assert_mentions;
use crate::formats::{hill, maps};
use crate::rig::Rig;

const FLAT: &str = "shape = 'flat'\nsize = 1024";
const PLANET: &str = "shape = 'planet'\nradius = 1e5";

fn load(shape: &str, layer: &str, folder: &Path) -> Result<TerrainSettings, TerrainError> {
    TerrainSettings::from_toml(&format!("{shape}\n[[heights]]\n{layer}"), folder.join("land.toml"))
}

/// SRTM tiles of 9 by 9 samples. In the order of `names`, they rise by a metre for each column and each row.
fn srtm(shape: &str, names: &[&str]) -> Result<TerrainSettings, TerrainError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, tile) in names.iter().zip(0i16..) {
        let samples = (0..81i16).flat_map(|n| (8 * tile + n % 9 + n / 9).to_be_bytes());
        fs::write(folder.path().join(name), samples.collect::<Vec<_>>()).unwrap();
    }
    load(shape, &format!("kind = 'hgt'\ntiles = {names:?}"), folder.path())
}

#[track_caller]
fn assert_height(rig: &Rig, x: f64, z: f64, wanted: f32) {
    let height = rig.terrain().ground_at(DVec3::new(x, 0.0, z)).unwrap().height;
    assert!((height - wanted).abs() < 0.2, "{height} for {wanted} at {x},{z}");
}

#[test]
fn a_map_keeps_its_proportions_unless_it_is_one_raw_or_png_file() {
    for (layer, columns, [across, down]) in [
        ("kind = 'tiff'\nfile = 'tile-west.tif'", 20, [32.0, 32.0]),
        ("kind = 'tiff'\nfile = 'at-60-north.tif'", 33, [16.0, 32.0]),
        ("kind = 'tiff'\nfile = 'wide-metres.tif'", 33, [32.0, 16.0]),
        ("kind = 'tiff'\nfile = 'at-60-north.tif'\nextent = [1024, 256]", 33, [32.0, 8.0]),
        ("kind = 'png'\ntiles = [['tile-west.png']]\nrange = [-55, 200]", 20, [32.0, 32.0]),
        ("kind = 'png'\nfile = 'tile-west.png'\nrange = [-55, 200]", 20, [1024.0 / 19.0, 32.0]),
    ] {
        let rig = Rig::new(load(FLAT, layer, &maps()).unwrap());
        for (x, y) in (1..columns - 1).flat_map(|x| (0..33).map(move |y| (x, y))) {
            let east = f64::from(x) - f64::from(columns - 1) / 2.0;
            assert_height(&rig, east * across, f64::from(16 - y) * down, hill(x, y));
        }
    }
}

#[test]
fn srtm_tiles_narrow_with_latitude_and_join_across_the_date_line() {
    let on_equator = [["N00E010.hgt", "N00E011.hgt"], ["N00E179.hgt", "N00W180.hgt"]].map(|names| (names, 64.0));
    // At 60.5 degrees north, two tiles are 0.985 as wide as they are high.
    for (names, down) in on_equator.into_iter().chain([(["N60E179.hgt", "N60W180.hgt"], 128.0)]) {
        let rig = Rig::new(srtm(FLAT, &names).unwrap());
        for (x, y) in (0..17).flat_map(|x| (0..9).map(move |y| (x, y))) {
            assert_height(&rig, f64::from(x - 8) * 64.0, f64::from(4 - y) * down, (x + y) as f32);
        }
    }
}

#[test]
fn a_tile_far_from_the_others_is_named() {
    let error = srtm(FLAT, &["N46E010.hgt", "N64E011.hgt", "N46E011.hgt"]).unwrap_err();
    assert_mentions(error, &["N64E011.hgt", "far from the other tiles"]);
}

#[test]
fn only_a_map_of_the_whole_globe_wraps_a_planet() {
    let tiff = |name| load(PLANET, &format!("kind = 'tiff'\nfile = '{name}'"), &maps());
    for regional in [srtm(PLANET, &["N10E010.hgt"]), tiff("at-60-north.tif"), tiff("wide-metres.tif")] {
        assert_mentions(regional.unwrap_err(), &["[[heights]] 1", "\"flat\"", "part of the globe"]);
    }
    assert_eq!(tiff("globe.tif").unwrap().heights.range().max, 200.0);
}
