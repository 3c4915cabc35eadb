//! Far nodes of a heightmap, and maps that stream from their files.

use std::collections::HashMap;
use std::fs;

use fastrand::Rng;
use metes::glam::DVec3;
use metes::terrain::{HeightmapFormat, HeightmapSettings, SampleType};
use metes::{HeightRange, Heightmap, NodeKey, Shape, TerrainSettings};
use tempfile::NamedTempFile;

use crate::assert_mentions;
use crate::rig::{Rig, at, small};

/// More samples than are read into memory, in a shape whose sides are no powers of two.
const LARGE: [u32; 2] = [4500, 3800];
const GAP: i16 = -32_768;

/// A slope, under stripes that a coarse grid would take for a constant 100 m.
fn striped(x: u32, y: u32) -> i16 {
    (x / 8 + y / 16) as i16 + [100, -100][x as usize % 2] / 2 + [100, -100][y as usize % 2] / 2
}

/// A terrain with a metre between samples, and its file.
fn terrain([columns, rows]: [u32; 2], height: impl Fn(u32, u32) -> i16) -> (Rig, NamedTempFile) {
    let (file, mut samples) = (NamedTempFile::new().unwrap(), Vec::new());
    (0..rows).for_each(|y| (0..columns).for_each(|x| samples.extend_from_slice(&height(x, y).to_le_bytes())));
    fs::write(&file, samples).unwrap();
    let mut it = HeightmapSettings::new(HeightmapFormat::Raw);
    (it.sample, it.size, it.extent) =
        (SampleType::I16, Some([columns, rows]), Some([columns - 1, rows - 1].map(f64::from)));
    let settings = TerrainSettings::new(Shape::Flat { size: 8192.0 }, Heightmap::open(&file, &it).unwrap());
    (Rig::new(small(settings, |it| it.max_level = Some(9))), file)
}

fn point([columns, rows]: [u32; 2], x: u32, y: u32) -> DVec3 {
    DVec3::new(f64::from(x) - f64::from(columns - 1) / 2.0, 0.0, f64::from(rows - 1) / 2.0 - f64::from(y))
}

#[test]
fn far_nodes_average_what_is_too_fine_for_them_and_queries_stay_exact() {
    let rng = &mut Rng::with_seed(2);
    for size in [[1025, 1025], LARGE] {
        let (rig, _file) = terrain(size, striped);
        for level in 0..9 {
            let (middle, spacing) = ((1 << level) / 2, rig.terrain().settings().spacing(level));
            let mesh = rig.terrain().make_mesh(NodeKey { face: 0, level, x: middle, y: middle }).unwrap().unwrap();
            let vertices =
                (0..17 * 17).map(|vertex| (mesh.position(vertex) - point(size, 0, 0), mesh.vertices[vertex].normal));
            let inside = vertices.filter(|(at, _)| {
                (0.0..f64::from(size[0])).contains(&at.x) && (0.0..f64::from(size[1])).contains(&-at.z)
            });
            // The texels at the map's edge lean inward, since they have samples on one side only.
            let worst = inside.map(|(at, normal)| {
                ((at.y - (at.x / 8.0 - at.z / 16.0) + 1.0).abs() - spacing / 8.0)
                    .max(f64::from(0.8 - normal[1]) * 100.0)
            });
            assert!(worst.reduce(f64::max).unwrap() < 1.5, "level {level} of {size:?}");
        }
        for (x, y) in
            (0..300).map(|_| (rng.u32(..size[0]), rng.u32(..size[1]))).chain([(0, 0), (size[0] - 1, size[1] - 1)])
        {
            assert_eq!(rig.terrain().ground_at(point(size, x, y)).unwrap().height, f32::from(striped(x, y)));
        }
    }
}

#[test]
fn gaps_of_any_size_are_filled_to_meet_the_ground_around_them() {
    let slope = |x: u32, y: u32| (2 * x + y) as i16;
    for (size, allowed) in [([700, 600], 8.0), (LARGE, 12.0)] {
        let is_gap = |x: u32, y: u32| (x, y) == (50, 70) || x.abs_diff(380).pow(2) + y.abs_diff(300).pow(2) < 150 * 150;
        let (rig, _file) = terrain(size, |x, y| if is_gap(x, y) { GAP } else { slope(x, y) });
        for (x, y) in (200..560).map(|x| (x, 256)).chain([(50, 70)]) {
            let height = rig.terrain().ground_at(point(size, x, y)).unwrap().height;
            assert!((height - f32::from(slope(x, y))).abs() < allowed, "{height} at {x},{y} of {size:?}");
        }
    }
}

#[test]
fn a_file_that_shrinks_leaves_a_small_map_whole_and_a_large_one_with_a_fault() {
    for (size, streams) in [([600, 600], false), (LARGE, true)] {
        let (mut rig, file) = terrain(size, |x, y| (x / 8 + y / 16) as i16);
        file.as_file().set_len(10).unwrap();
        rig.settle(at([0.0, 450.0, 0.0]));
        rig.settle(at([0.0, f64::from(size[0] / 16 + size[1] / 32), 0.0]));
        rig.assert_covered_once();
        assert_eq!(rig.deepest_shown(0.5), 9);
        let faults = rig.terrains.take_faults();
        assert_eq!((!faults.is_empty(), rig.terrain().ground_at(DVec3::ZERO).is_none()), (streams, streams));
        faults.iter().for_each(|fault| assert_mentions(fault, &[&file.path().display().to_string(), "has changed"]));
    }
}

#[test]
fn a_ray_from_afar_hits_a_mast_of_one_sample() {
    for size in [[1025, 1025], [4501, 3801]] {
        let (rig, _file) = terrain(size, |x, y| if (x, y) == (901, 333) { 300 } else { 0 });
        let mast = point(size, 901, 333).with_y(250.0);
        let hit =
            rig.terrain().raycast(mast - DVec3::new(2000.0, 0.0, 700.0), DVec3::new(2000.0, 0.0, 700.0), 1e9).unwrap();
        assert!(hit.position.distance(mast) < 0.5, "{hit:?}");
    }
}

#[test]
fn a_map_of_any_small_size_has_its_samples_and_whole_mips() {
    for size in (2..12).flat_map(|columns| [2, 3, 7, 40].map(|rows| [columns, rows])) {
        let map = Heightmap::from_samples(
            vec![u16::MAX; (size[0] * size[1]) as usize],
            size,
            HeightRange { min: 0.0, max: 65_535.0 },
        );
        let rig = Rig::new(small(TerrainSettings::new(Shape::Planet { radius: 1e6 }, map.unwrap()), |_| ()));
        let heights = rig.terrain().make_mesh(NodeKey { face: 1, ..NodeKey::default() }).unwrap().unwrap().heights;
        assert_eq!((heights.min, heights.max), (65_535.0, 65_535.0), "{size:?}");
    }
}

#[test]
fn a_vertex_on_a_border_has_one_normal_at_every_level() {
    let rng = &mut Rng::with_seed(4);
    let samples: Vec<_> = (0..257 * 257).map(|_| rng.u16(..)).collect();
    for shape in [Shape::Flat { size: 1024.0 }, Shape::Planet { radius: 1000.0 }] {
        let map = Heightmap::from_samples(samples.clone(), [257; 2], HeightRange { min: -9.0, max: 9.0 }).unwrap();
        let mut rig = Rig::new(small(TerrainSettings::new(shape, map), |it| it.max_level = Some(4)));
        // The blend round level ground depends on the heights too.
        rig.terrains.set_level_ground([[0, 0]], true);
        let (mut seen, mut across_levels) = (HashMap::new(), 0);
        let faces = if matches!(shape, Shape::Flat { .. }) { 0..1 } else { 0..3 };
        for (face, level) in faces.flat_map(|face| (0..=4).map(move |level| (face, level))) {
            for (x, y) in (0..1 << level).flat_map(|x| (0..1 << level).map(move |y| (x, y))) {
                let mesh = rig.terrain().make_mesh(NodeKey { face, level, x, y }).unwrap().unwrap();
                for index in (0..17 * 17).filter(|index| index % 17 % 16 == 0 || index / 17 % 16 == 0) {
                    let line = |node: u32, step: usize| ((node as i32 * 16 + step as i32) << (4 - level)) - 128;
                    let (u, v, normal) = (line(x, index % 17), line(y, index / 17), mesh.vertices[index].normal);
                    let place = [[u, 128, v], [v, -128, u], [128, v, u]][usize::from(face)];
                    let &mut (first_level, first) = seen.entry(place).or_insert((level, normal));
                    assert_eq!(normal, first, "{place:?} at levels {first_level} and {level} of {shape:?}");
                    across_levels += usize::from(first_level != level);
                }
            }
        }
        assert!(across_levels > 1000);
    }
}
