//! One hill, as GDAL saves it in each form. `tools/write-heightmaps` writes the files.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use metes::glam::DVec3;
use metes::terrain::{ByteOrder, HeightmapFormat, HeightmapSettings, SampleType, Tiles};
use metes::{HeightRange, Heightmap, TerrainSettings};
use metes_testkit::terrain::map_trial;

use crate::assert_mentions;
use crate::rig::Rig;

pub fn maps() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/terrain/maps")
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

pub fn hill(x: i32, y: i32) -> f32 {
    (255 * 90 / (90 + (x - 13).pow(2) + (y - 18).pow(2)) - 55) as f32
}

fn load(text: &str) -> Result<TerrainSettings, metes::TerrainError> {
    TerrainSettings::from_toml(&format!("shape = 'flat'\nsize = 1024\n[[heights]]\n{text}"), maps().join("land.toml"))
}

/// `tools/test --full` names a folder that the installed GDAL has just written, with large forms too.
#[test]
fn every_form_gives_the_same_ground() {
    let folder = std::env::var_os("METES_TEST_MAPS").map_or_else(maps, PathBuf::from);
    let forms: Vec<_> =
        files(&folder).into_iter().filter(|path| path.extension().is_some_and(|it| it == "toml")).collect();
    assert!(forms.len() >= 28);
    for path in forms {
        let (rig, name) =
            (Rig::new(TerrainSettings::load(&path).unwrap()), path.file_stem().unwrap().to_str().unwrap());
        for (x, y) in (0..33).flat_map(|y| (0..33).map(move |x| (x, y))) {
            let point = DVec3::new((x - 16).into(), 0.0, (16 - y).into()) * 32.0;
            let is_gap = name.starts_with("gap") && (24..=26).contains(&x) && (5..=7).contains(&y);
            let allowed = if is_gap {
                1.5
            } else if name == "srtm-tiles" {
                0.5
            } else {
                0.01
            };
            let height = rig.terrain().ground_at(point).unwrap().height;
            assert!((height - hill(x, y)).abs() <= allowed, "{name} has {height} for {} at {x},{y}", hill(x, y));
        }
    }
}

#[test]
fn a_raw_file_that_is_misread_is_refused_with_the_key_to_set() {
    for (keys, advice) in [
        ("file = 'u16-big.raw'\nrange = [0, 9]", "with byte_order = \"big\": "),
        ("file = 'i16.raw'\nrange = [0, 9]", "with sample = \"i16\": "),
        ("file = 'i16.raw'", "with sample = \"i16\": "),
        ("file = 'i16.raw'\nsample = 'i16'\nbyte_order = 'big'", "with byte_order = \"little\": "),
        ("file = 'u16.raw'\nsample = 'i16'", "with sample = \"u16\": "),
        ("file = 'gap-srtm.hgt'\nrange = [0, 9]", "sample = \"i16\" and byte_order = \"big\""),
        ("file = 'f32.raw'\nsample = 'f32'\nbyte_order = 'big'", "with byte_order = \"little\": "),
        ("file = 'f32-unit.raw'\nsample = 'f32'\nbyte_order = 'big'", "with byte_order = \"little\": "),
        ("file = 'f32.raw'\nrange = [0, 9]", "sample = \"f32\""),
        ("file = 'f32.raw'\nsize = [33, 33]\nrange = [0, 9]", "set sample = \"f32\","),
        ("file = 'f32-unit.raw'\nsample = 'u8'\nrange = [0, 9]", "with sample = \"f32\": "),
        ("file = 'u8.raw'\nrange = [0, 9]", "set sample = \"u8\","),
        ("file = 'u16.raw'", "range is missing"),
    ] {
        assert_mentions(load(&format!("kind = 'raw'\n{keys}")).unwrap_err(), &["land.toml", advice]);
    }
}

#[test]
fn metres_are_not_scaled_by_a_range_that_was_left_in() {
    for keys in [
        "kind = 'raw'\nfile = 'f32.raw'",
        "kind = 'raw'\nfile = 'i16.raw'",
        "kind = 'raw'\nfile = 'f32.raw'\nsize = [33, 33]",
    ] {
        assert_mentions(load(&format!("{keys}\nrange = [-55, 200]")).unwrap_err(), &["sample = ", "leave out `range`"]);
    }
    for keys in ["kind = 'raw'\nfile = 'f32.raw'\nsample = 'f32'", "kind = 'tiff'\nfile = 'float-deflate.tif'"] {
        assert_mentions(load(&format!("{keys}\nrange = [-55, 200]")).unwrap_err(), &["range is given", "are metres"]);
        let feet = load(&format!("{keys}\nrange = [0, 0.3048]")).unwrap();
        assert!((feet.heights.range().max - 200.0 * 0.3048).abs() < 0.01);
    }
}

#[test]
fn srtm_voids_are_gaps_with_a_range_too() {
    let rig = Rig::new(load("kind = 'hgt'\nfile = 'gap-srtm.hgt'\nrange = [-65536, 65534]").unwrap());
    let height = rig.terrain().ground_at(DVec3::new(9.0, 0.0, 10.0) * 32.0).unwrap().height;
    assert!((height - 2.0 * hill(25, 6)).abs() < 3.0, "{height}");
}

#[test]
fn a_tiff_with_a_mask_is_refused_unless_no_data_is_set() {
    assert_mentions(load("kind = 'tiff'\nfile = 'masked.tif'").unwrap_err(), &["masked.tif", "mask", "-dstnodata"]);
    assert_eq!(load("kind = 'tiff'\nfile = 'masked.tif'\nno_data = -9999").unwrap().heights.range().max, 200.0);

    let folder = tempfile::tempdir().unwrap();
    fs::copy(maps().join("strips.tif"), folder.path().join("map.tif")).unwrap();
    fs::write(folder.path().join("map.tif.msk"), []).unwrap();
    let opened = Heightmap::open(folder.path().join("map.tif"), &HeightmapSettings::new(HeightmapFormat::Tiff));
    assert_mentions(opened.unwrap_err(), &["map.tif", "mask"]);
}

/// Two tiles of bytes side by side. The first is all sevens, and the second is left out of the file.
fn open_sparse_tiff(size: [u32; 2], tile: [u32; 2], no_data: Option<f32>) -> Result<Heightmap, metes::TerrainError> {
    let bytes = tile[0] * tile[1];
    let mut file: Vec<u8> = [0x2A_4949, 24 + bytes, 24, 0, bytes, 0].into_iter().flat_map(u32::to_le_bytes).collect();
    file.resize(24 + bytes as usize, 7);
    // TIFF 6.0, sections 8 and 15: the size, the depth, black is zero, and the tiles' size, offsets and lengths.
    let tags =
        [(256, size[0]), (257, size[1]), (258, 8), (262, 1), (322, tile[0]), (323, tile[1]), (324, 8), (325, 16)];
    file.extend((tags.len() as u16).to_le_bytes());
    for (tag, value) in tags {
        let count = if tag < 324 { 1 } else { 2 };
        file.extend([tag | 4 << 16, count, value].into_iter().flat_map(u32::to_le_bytes));
    }
    file.extend([0; 4]);
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("map.tif"), file).unwrap();
    let mut settings = HeightmapSettings::new(HeightmapFormat::Tiff);
    settings.no_data = no_data;
    Heightmap::open(folder.path().join("map.tif"), &settings)
}

#[test]
fn a_tile_that_a_tiff_leaves_out_is_zeros_which_may_mark_gaps() {
    let lowest = |no_data| metes::HeightSource::range(&open_sparse_tiff([32, 16], [16, 16], no_data).unwrap()).min;
    assert_eq!([lowest(None), lowest(Some(0.0))].map(f32::round), [0.0, 7.0]);
}

#[test]
fn tiles_that_would_be_slow_to_decode_are_refused() {
    assert_mentions(open_sparse_tiff([2, 2], [1 << 16, 1], None).unwrap_err(), &["map.tif", "far wider"]);
    assert_mentions(open_sparse_tiff([4128, 2064], [2064; 2], None).unwrap_err(), &["map.tif", "smaller tiles"]);
}

#[test]
fn tiles_with_a_level_seam_repeat_their_edges_only_if_their_sides_are_odd() {
    let (file, mut settings) = (tempfile::NamedTempFile::new().unwrap(), HeightmapSettings::new(HeightmapFormat::Raw));
    settings.sample = SampleType::F32;
    for (side, joined, seam) in [(8, 16, 0.0), (8, 16, f32::NAN), (9, 17, 0.0), (9, 17, f32::NAN)] {
        let is_inside = |at: u32| (1..side - 1).contains(&at);
        let samples = (0..side * side).map(|n| if is_inside(n % side) && is_inside(n / side) { 5.0 } else { seam });
        fs::write(&file, samples.flat_map(f32::to_le_bytes).collect::<Vec<_>>()).unwrap();
        let tiles = Tiles::Rows(vec![vec![file.path().to_owned(); 2]; 2]);
        assert_eq!(Heightmap::open_tiles(&tiles, &settings).unwrap().size(), [joined; 2]);
    }
}

#[test]
fn rough_or_sheer_ground_is_not_taken_for_a_misreading() {
    let (file, rng) = (tempfile::NamedTempFile::new().unwrap(), &mut Rng::with_seed(161));
    let mut open = |size: [u32; 2], declared, sample: &dyn Fn(u32, u32, &mut Rng) -> u32| {
        let samples = (0..size[0] * size[1]).map(|n| sample(n % size[0], n / size[0], rng) as u16);
        fs::write(&file, samples.flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
        Heightmap::open_raw(&file, Some(declared), HeightRange { min: 0.0, max: 100.0 })
    };
    let grounds: [fn(u32, u32, &mut Rng) -> u32; 9] = [
        |_, _, rng| rng.u32(..65_536),
        |_, _, rng| rng.u32(..3),
        |x, _, _| x / 8 % 2 * 65_535,
        |x, y, _| if x > 40 { 65_535 } else { x * 9 + y },
        |x, y, _| x / 30 % 2 * 55_000 + 31 * x + 17 * y,
        |x, y, _| (x / 30 % 2 * 150 + (x + y) % 50) * 257,
        |x, y, _| (x / 30 % 2 * 150 + (x + y) / 4) << 8,
        |x, _, _| x * 500,
        |_, y, _| y * 500,
    ];
    for (n, ground) in grounds.iter().enumerate() {
        for size in [[65, 65], [128, 16], [48, 128]] {
            assert!(
                open(size, size, ground).inspect_err(|error| println!("{error}")).is_ok(),
                "ground {n} of {size:?}"
            );
        }
    }
    let mound = |x: u32, y: u32, _: &mut Rng| 60_000 * 900 / (900 + x.abs_diff(40).pow(2) + y.abs_diff(30).pow(2));
    assert_mentions(open([100, 70], [70, 100], &mound).unwrap_err(), &["size = [100, 70]"]);
}

#[test]
fn keys_and_tiles_that_do_not_fit_are_named() {
    for (keys, words) in [
        ("kind = 'tiff'\nfile = 'strips.tif'\nbyte_order = 'big'", ["byte_order is given", "this kind"]),
        ("kind = 'tiff'\nfile = 'grey8.png'", ["grey8.png", "not a readable TIFF"]),
        ("kind = 'hgt'\nfile = 'u8.raw'", ["u8.raw", "SRTM"]),
        ("kind = 'png'\nfile = 'grey8.png'", ["grey8.png", "range is missing"]),
        ("kind = 'raw'\nfile = 'u8.raw'\nsample = 'u7'", ["line 6", "`u8`"]),
        ("kind = 'tiff'\ntiles = []", ["number of tiles", "0"]),
        ("kind = 'tiff'\ntiles = 'strips.tif'", ["line 5", "a list of files"]),
        ("kind = 'tiff'\ntiles = [['tile-nw.tif', 'tile-east.tif']]", ["tile-east.tif", "33 rows"]),
        ("kind = 'tiff'\ntiles = [['tile-nw.tif', 'tile-ne.tif'], ['tile-sw.tif']]", ["tiles", "one length"]),
        ("kind = 'tiff'\ntiles = ['strips.tif', 'south-up.tif']", ["south-up.tif", "same grid"]),
        ("kind = 'png'\nrange = [0, 1]\ntiles = ['tile-nw.png']", ["tile-nw.png", "list of rows"]),
        ("kind = 'tiff'\nfile = 'strips.tif'\nextent = [0, 5]", ["extent is 0", "from 1"]),
    ] {
        assert_mentions(load(keys).unwrap_err(), &words);
    }
}

#[test]
fn srtm_tiles_are_placed_by_their_names_and_a_missing_one_is_filled() {
    let (folder, mut paths) = (tempfile::tempdir().unwrap(), Vec::new());
    let plane = |east: i16, north: i16| 500 + 7 * east - 3 * north;
    for (name, west, south) in [("n00e000.hgt", 0, 0), ("S01W001.hgt", -8, -8), ("N00W001.SRTMGL1.hgt", -8, 0)] {
        let samples = (0..81).flat_map(|n| plane(west + n % 9, south + 8 - n / 9).to_be_bytes());
        paths.push(folder.path().join(name));
        fs::write(folder.path().join(name), samples.collect::<Vec<_>>()).unwrap();
    }
    let mut settings = HeightmapSettings::new(HeightmapFormat::Hgt);
    settings.extent = Some([160.0, 320.0]);
    let map = Heightmap::open_tiles(&Tiles::Placed(paths), &settings).unwrap();
    assert_eq!(map.size(), [17, 17]);
    let rig = Rig::new(TerrainSettings::new(metes::Shape::Flat { size: 400.0 }, map));
    for (east, north) in (-10..=10i16).flat_map(|east| (-10..=10i16).map(move |north| (east, north))) {
        let height =
            rig.terrain().ground_at(DVec3::new(f64::from(east) * 10.0, 0.0, f64::from(north) * 20.0)).unwrap().height;
        if east > 0 && north < 0 {
            assert!((500.0..=556.0).contains(&height), "{height} is beyond the heights around the gap");
        } else {
            assert!((height - f32::from(plane(east.clamp(-8, 8), north.clamp(-8, 8)))).abs() < 1e-3);
        }
    }
}

#[test]
fn a_map_of_nothing_but_gaps_is_refused() {
    let (file, mut settings) = (tempfile::NamedTempFile::new().unwrap(), HeightmapSettings::new(HeightmapFormat::Raw));
    fs::write(&file, [f32::NAN.to_be_bytes(); 16].as_flattened()).unwrap();
    (settings.sample, settings.byte_order) = (SampleType::F32, ByteOrder::Big);
    assert_mentions(Heightmap::open(&file, &settings).unwrap_err(), &["no-data", &file.path().display().to_string()]);
}

#[test]
fn damaged_files_give_an_error_or_finite_ground() {
    let (rng, mut outcomes) = (&mut Rng::with_seed(42_113), [0; 2]);
    for path in files(&maps()).into_iter().filter(|path| path.extension().is_some_and(|it| it != "toml")) {
        let whole = fs::read(&path).unwrap();
        for _ in 0..40 {
            let mut bytes = whole.clone();
            for _ in 0..rng.usize(1..4) {
                let reach = if rng.bool() { bytes.len().min(400) } else { bytes.len() };
                bytes[rng.usize(..reach)] = rng.choice([0, 1, 255, rng.clone().u8(..)]).unwrap();
            }
            bytes.truncate(rng.usize(..bytes.len() * 8));
            outcomes[usize::from(map_trial::run(&bytes))] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 200), "{outcomes:?}");
}
