use std::time::Duration;

use metes::{Grid, HeightLayer, Mixed, NodeKey, Shape, TerrainSettings, Terrains};

use crate::assert_mentions;
use crate::rig::Rig;

const SAMPLE: &str = include_str!("../../examples/island.toml");

#[test]
fn every_key_reaches_its_setting() {
    let text = "shape = 'planet'\nradius = 500\ncenter = [1, 2.5, 3]\ngrid = 65\nmax_level = 6\ndetail = 2\nfade = 0.5\n\
        layer = 9\nmemory_mib = 40\ncollision_level = 4\nlevel_under_scenes = false\nblend = 12\n\
        [[heights]]\nkind = 'constant'\nheight = -3";
    let it = TerrainSettings::from_toml(text, "moon.toml").unwrap();
    assert_eq!(
        (it.shape, it.centre.to_array(), it.grid),
        (Shape::Planet { radius: 500.0 }, [1.0, 2.5, 3.0], Grid::Large)
    );
    assert_eq!(
        (it.max_level, it.collision_level, it.detail, it.fade),
        (Some(6), Some(4), 2.0, Duration::from_millis(500))
    );
    assert_eq!((it.layer, it.memory_mib, it.level_under_scenes, it.blend), (9, 40, false, 12.0));
    assert_eq!((it.heights.range().min, it.heights.range().max), (-3.0, -3.0));
}

#[test]
fn a_file_as_windows_saves_it_is_the_same_terrain() {
    let folder = tempfile::tempdir().unwrap();
    let roots = [SAMPLE.to_owned(), format!("\u{feff}{}", SAMPLE.replace('\n', " \t\r\n"))].map(|text| {
        std::fs::write(folder.path().join("my land.toml"), text).unwrap();
        let rig = Rig::new(TerrainSettings::preset_or_file(folder.path().join("my land.toml")).unwrap());
        rig.terrain().make_mesh(NodeKey::default()).unwrap().unwrap()
    });
    assert!(roots[0] == roots[1] && roots[0].heights.max > 100.0);
}

#[test]
fn an_unknown_key_or_an_impossible_setting_is_named() {
    for (from, to, words) in [
        ("detail =", "detial =", ["line 10", "detial"]),
        ("seed = 8", "sead = 8", ["line 32", "sead"]),
        ("\"flat\" ", "\"Flat\" ", ["`Flat`", "`flat`"]),
        ("\"flat\" ", "\"planet\" ", ["size", "planet"]),
        ("size = 8192", "", ["size", "missing"]),
        ("size = 8192", "size = -1", ["size is -1", "from 1"]),
        ("size = 8192", "size = nan", ["size is NaN", "from 1"]),
        ("centre = [0,", "centre = [inf,", ["centre", "finite"]),
        ("grid = 33", "grid = 32", ["grid is 32", "17, 33 or 65"]),
        ("max_level = 9", "max_level = 25", ["max_level is 25", "24"]),
        ("max_level = 9", "max_level = 7", ["collision_level is 8", "7"]),
        ("detail = 1.5", "detail = 0", ["detail is 0", "0.25"]),
        ("fade = 3.0", "fade = -1", ["fade is -1", "from 0"]),
        ("layer = 0", "layer = 32", ["layer is 32", "31"]),
        ("memory_mib = 128", "memory_mib = 0", ["memory_mib is 0", "from 1"]),
        ("blend = 96", "blend = 0", ["blend is 0", "from 1"]),
        ("octaves = 9", "octaves = 99", ["[[heights]] 1", "octaves is 99"]),
        ("wavelength = 2500", "wavelength = 0", ["[[heights]] 2", "wavelength is 0"]),
        ("height = 450", "", ["[[heights]] 2", "height is missing"]),
        ("height = 450", "height = 450\nfile = 'a.png'", ["[[heights]] 2", "file is given"]),
        ("[10, 50]", "[50, 10]", ["[[heights]] 2: above is [50, 10]", "rising"]),
        ("height = 80", "height = 80\nabove = [10, 50]", ["[[heights]] 1: above is [10, 50]", "first layer"]),
        ("\"ridged\"", "'png'\nfile = 'gone.png'\nrange = [0, 1]", ["[[heights]] 2", "gone.png"]),
    ] {
        let error = TerrainSettings::from_toml(&SAMPLE.replacen(from, to, 1), "land.toml").unwrap_err();
        assert_mentions(error, &["land.toml", words[0], words[1]]);
    }
    assert_mentions(TerrainSettings::load("no/such.toml").unwrap_err(), &["no/such.toml"]);
    let hollow = TerrainSettings::new(Shape::Planet { radius: 100.0 }, -90.0);
    assert_mentions(Terrains::default().add(hollow).unwrap_err(), &["radius is 100", "-90"]);
}

#[test]
fn a_first_layer_cannot_fade_in() {
    assert_mentions(Mixed::new(vec![HeightLayer::new(5.0).above(1.0, 2.0)]).err().unwrap(), &["above", "first layer"]);
}

#[test]
fn a_mistyped_preset_is_told_the_presets() {
    assert_mentions(TerrainSettings::preset_or_file("plnet").unwrap_err(), &["plnet", "presets", "`flat`", "`planet`"]);
    let empty = tempfile::NamedTempFile::new().unwrap();
    assert!(!TerrainSettings::preset_or_file(empty.path()).unwrap_err().to_string().contains("presets"));
}
