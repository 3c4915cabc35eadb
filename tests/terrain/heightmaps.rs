use std::fs;

use fastrand::Rng;
use image::{ImageBuffer, Luma};
use metes::glam::{DVec3, Vec3};
use metes::{HeightRange, Heightmap, Shape, Simd, TerrainSettings};

use crate::assert_mentions;
use crate::noise::sample;
use crate::rig::{Rig, direction};

/// A step of a sample is a metre.
const METRES: HeightRange = HeightRange { min: -100.0, max: 65_435.0 };

#[test]
fn raw_and_png_give_their_samples_with_north_at_the_top() {
    let (folder, samples) = (tempfile::tempdir().unwrap(), [0u16, 300, 600, 1000, 1300, 1600]);
    fs::write(folder.path().join("map.r16"), samples.map(u16::to_le_bytes).as_flattened()).unwrap();
    ImageBuffer::<Luma<u16>, _>::from_raw(3, 2, &samples[..]).unwrap().save(folder.path().join("map.png")).unwrap();
    for keys in ["kind = 'raw'\nfile = 'map.r16'\nsize = [3, 2]", "kind = 'png'\nfile = 'map.png'"] {
        let text = format!("shape = 'flat'\nsize = 1000\n[[heights]]\n{keys}\nrange = [-100, 65435]");
        let rig = Rig::new(TerrainSettings::from_toml(&text, folder.path().join("land.toml")).unwrap());
        for (x, z, height) in
            [(-500.0, 500.0, -100.0), (500.0, 500.0, 500.0), (0.0, -500.0, 1200.0), (250.0, 0.0, 850.0)]
        {
            let ground = rig.terrain().ground_at(DVec3::new(x, 9.0, z)).unwrap();
            assert_eq!(ground.height, height);
            assert!(ground.normal.abs_diff_eq(Vec3::new(-0.6, 1.0, 1.0).normalize(), 1e-6));
        }
        assert!(rig.terrain().ground_at(DVec3::X * 501.0).is_none());
    }
}

#[test]
fn a_planet_wraps_its_map_round() {
    let (shape, field) = (Shape::Planet { radius: 1e5 }, DVec3::new(3000.0, -9000.0, 5000.0));
    let texel = |n: u32| {
        let (longitude, from_north) =
            (f64::from(n % 360).to_radians() - std::f64::consts::PI, f64::from(n / 360).to_radians());
        let up = DVec3::new(longitude.sin() * from_north.sin(), longitude.cos() * from_north.sin(), from_north.cos());
        (20_100.0 + up.dot(field)).round() as u16
    };
    let map = Heightmap::from_samples((0..360 * 181).map(texel).collect(), [360, 181], METRES).unwrap();
    let rng = &mut Rng::with_seed(360);
    let axes = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    for up in axes.chain((0..500).map(|_| direction(rng))) {
        let (height, slope) = sample(&map, shape, Simd::detect(), &[up * 1e5])[0];
        assert!((f64::from(height) - 20_000.0 - up.dot(field)).abs() < 2.0 && slope.is_finite());
        assert!(up.z.abs() > 0.95 || slope.as_dvec3().distance(field.reject_from(up) / 1e5) < 3e-3, "{slope} at {up}");
    }
}

#[test]
fn a_heightmap_of_the_wrong_size_or_depth_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("bytes.raw"), [0; 33 * 33]).unwrap();
    fs::write(path("empty.raw"), []).unwrap();
    ImageBuffer::<Luma<u16>, _>::from_fn(64, 64, |x, y| Luma([(x * x * y) as u16])).save(path("cut.png")).unwrap();
    fs::write(path("cut.png"), &fs::read(path("cut.png")).unwrap()[..200]).unwrap();
    for (opened, words) in [
        (Heightmap::open_raw(path("bytes.raw"), Some([33, 33]), METRES), ["bytes.raw", "1089 bytes", "take 2178"]),
        (Heightmap::open_raw(path("bytes.raw"), None, METRES), ["bytes.raw", "1089 bytes", "depth"]),
        (
            Heightmap::open_raw(path("bytes.raw"), Some([u32::MAX; 2]), METRES),
            ["bytes.raw", "1089 bytes", "4294967295"],
        ),
        (Heightmap::open_raw(path("empty.raw"), None, METRES), ["empty.raw", "0 by 0", "from 2"]),
        (Heightmap::open_raw(path(""), None, METRES), ["not a plain file"; 3]),
        (Heightmap::open_png(path("bytes.raw"), METRES), ["bytes.raw", "PNG", "signature"]),
        (Heightmap::open_png(path("cut.png"), METRES), ["cut.png"; 3]),
        (Heightmap::from_samples(vec![0; 5], [2, 2], METRES), ["samples", "5", "2 by 2"]),
    ] {
        assert_mentions(opened.unwrap_err(), &words);
    }
}

#[test]
fn a_raw_map_on_a_planet_needs_its_size() {
    let folder = tempfile::tempdir().unwrap();
    let load = |bytes_per_sample: usize, size: &str| {
        fs::write(folder.path().join("map.raw"), vec![0; 64 * 32 * bytes_per_sample]).unwrap();
        let text = format!(
            "shape = 'planet'\nradius = 1e5\n[[heights]]\nkind = 'raw'\nfile = 'map.raw'\nrange = [0, 9]\n{size}"
        );
        TerrainSettings::from_toml(&text, folder.path().join("moon.toml"))
    };
    for bytes_per_sample in [1, 4] {
        assert_mentions(load(bytes_per_sample, "").unwrap_err(), &["[[heights]] 1", "size is missing", "planet"]);
        assert_mentions(load(bytes_per_sample, "size = [64, 32]").unwrap_err(), &["map.raw", "take 4096"]);
    }
    load(2, "size = [64, 32]").unwrap();
}

/// The test starts itself again, in a process that may have 256 MiB of its own.
#[test]
#[cfg(target_os = "linux")]
fn a_map_of_8_gib_works_in_a_small_process() {
    use std::os::unix::fs::FileExt;
    const SIDE: u64 = 1 << 16;

    if let Some(path) = std::env::var_os("METES_TEST_HUGE_MAP") {
        assert!(Vec::<u8>::new().try_reserve(1 << 30).is_err(), "the limit is not in force");
        let map = Heightmap::open_raw(path, None, METRES).unwrap();
        let mut rig = Rig::new(TerrainSettings::new(Shape::Flat { size: 65_535.0 }, map));
        let spike = DVec3::new(40_000.0 - 32_767.5, 0.0, 32_767.5 - 50_000.0);
        rig.settle(crate::rig::at(spike.with_y(-90.0)));
        assert_eq!(rig.terrain().ground_at(spike).unwrap().height, 23.0);
        assert!(rig.uploaded.values().any(|mesh| mesh.heights.max > -50.0));
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let kib: u64 = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap();
        return println!("resident {} MiB", kib >> 10);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(2 * SIDE * SIDE).unwrap();
    file.as_file().write_all_at(&123u16.to_le_bytes(), 2 * (50_000 * SIDE + 40_000)).unwrap();
    let mut child = std::process::Command::new("sh");
    child
        .args(["-c", "ulimit -d 262144 && exec \"$0\" --nocapture a_map_of_8_gib"])
        .arg(std::env::current_exe().unwrap());
    let output = child.env("METES_TEST_HUGE_MAP", file.path()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let printed = String::from_utf8(output.stdout).unwrap();
    let mib: u64 = printed.split_once("resident ").unwrap().1.split(' ').next().unwrap().parse().unwrap();
    println!("{mib} MiB");
    assert!(mib < 256, "{mib} MiB were resident");
}
