//! Reads any bytes as a heightmap, or as saved edits. They must give an error that names the file, or sound ground.

use metes::glam::DVec3;
use metes::terrain::{ByteOrder, Edits, HeightmapFormat, HeightmapSettings, SampleType};
use metes::{HeightRange, Heightmap, NodeKey, Shape, TerrainSettings};

use super::rig::{Rig, small};

const SQUARE: Shape = Shape::Flat { size: 1000.0 };

/// Returns whether the bytes gave any ground.
pub fn run(bytes: &[u8]) -> bool {
    if let Ok(edits) = Edits::from_bytes(bytes) {
        assert!(Edits::from_bytes(&edits.to_bytes()).unwrap() == edits);
        return true;
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut gave_ground = false;
    for settings in readings(bytes) {
        match Heightmap::open(&file, &settings) {
            Ok(map) => {
                check(map);
                gave_ground = true;
            }
            Err(error) => assert!(error.to_string().starts_with(&file.path().display().to_string()), "{error}"),
        }
    }
    gave_ground
}

fn readings(bytes: &[u8]) -> Vec<HeightmapSettings> {
    let reading = |format, sample: SampleType, byte_order| {
        let mut it = HeightmapSettings::new(format);
        let needs_range = format == HeightmapFormat::Png || matches!(sample, SampleType::U8 | SampleType::U16);
        (it.sample, it.byte_order, it.range) =
            (sample, byte_order, needs_range.then_some(HeightRange { min: -9.0, max: 90.0 }));
        it
    };
    let format = match bytes {
        [0x89, b'P', ..] => HeightmapFormat::Png,
        [b'I', b'I', ..] | [b'M', b'M', ..] => HeightmapFormat::Tiff,
        _ => HeightmapFormat::Hgt,
    };
    let samples = [SampleType::U8, SampleType::U16, SampleType::I16, SampleType::F32];
    let raw = samples.into_iter().flat_map(|sample| {
        [ByteOrder::Little, ByteOrder::Big].map(|order| reading(HeightmapFormat::Raw, sample, order))
    });
    raw.filter(|_| format == HeightmapFormat::Hgt)
        .chain([reading(format, SampleType::F32, ByteOrder::Little)])
        .collect()
}

fn check(map: Heightmap) {
    let rig = Rig::new(small(TerrainSettings::new(SQUARE, map), |it| it.max_level = Some(2)));
    for key in [NodeKey::default(), NodeKey { face: 0, level: 2, x: 3, y: 1 }] {
        let mesh = rig.terrain().make_mesh(key).unwrap().unwrap();
        assert!(mesh.vertices.iter().flat_map(|vertex| [vertex.position, vertex.normal]).flatten().all(f32::is_finite));
    }
    // It is still over the square at the lowest height that a map may have.
    assert!(
        rig.terrain().raycast(DVec3::new(-300.0, 2e7, 9.0), DVec3::new(2.5e-5, -1.0, 0.0), f64::INFINITY).is_some()
    );
}
