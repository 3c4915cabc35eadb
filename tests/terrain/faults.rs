//! What stands in for the samples that a source fails to give.

use metes::glam::DVec3;
use metes::{Body, Shape, TerrainSettings};

use crate::rig::{Formula, Rig, at, small};

fn ramp(point: DVec3) -> f32 {
    (500.0 + point.x / 8.0) as f32
}

/// At the deepest level, vertices are 4 m apart.
fn ramp_with(bad: f32, is_bad: fn(DVec3) -> bool) -> Rig {
    let source = Formula([0.0, 1000.0], move |point| if is_bad(point) { bad } else { ramp(point) });
    Rig::new(small(TerrainSettings::new(Shape::Flat { size: 4096.0 }, source), |it| it.max_level = Some(6)))
}

fn collision_height(rig: &mut Rig, x: f64, z: f64) -> f64 {
    rig.terrains.set_bodies(&[Body { position: DVec3::new(x, 500.0, z), radius: 1.0 }]).unwrap();
    rig.terrains.settle();
    rig.terrain().raycast(DVec3::new(x, 2000.0, z), DVec3::NEG_Y, 3000.0).unwrap().position.y
}

#[test]
fn one_bad_sample_leaves_a_collision_mesh_with_no_parent_its_shape() {
    for bad in [f32::NAN, f32::INFINITY] {
        let mut rig = ramp_with(bad, |point| point == DVec3::new(20.0, 0.0, 20.0));
        for (x, height) in [(20.0, 502.5), (24.0, 503.0), (56.0, 507.0)] {
            assert!((collision_height(&mut rig, x, 20.0) - height).abs() < 1e-3, "at {x}");
        }
        assert_eq!(rig.terrains.stats().faults, 1);
    }
}

#[test]
fn a_nan_on_a_vertex_of_the_root_makes_no_pit_at_any_level() {
    let mut rig = ramp_with(f32::NAN, |point| point == DVec3::new(1280.0, 0.0, 256.0));
    rig.settle(at([1280.0, 670.0, 256.0]));
    assert_eq!(rig.deepest_shown(0.5), 6);
    assert!(rig.terrains.stats().faults > 6);
    for mesh in rig.uploaded.values() {
        // On a border the neighbours are all to one side, so their mean is off by less than one cell's rise.
        let rise = rig.terrain().settings().spacing(mesh.key.level) / 8.0;
        for point in (0..17 * 17).map(|vertex| mesh.position(vertex)) {
            let allowed = if (point.x, point.z) == (1280.0, 256.0) { rise } else { 1e-3 };
            assert!((point.y - f64::from(ramp(point))).abs() < allowed, "{point} of {}", mesh.key);
        }
    }
}

#[test]
fn a_wide_gap_takes_its_parents_heights_or_else_its_own_mean() {
    // In the middle of one node, whose good heights therefore average 504 m.
    let is_bad = |point: DVec3| (point - DVec3::new(32.0, 0.0, 32.0)).abs().max_element() < 13.0;
    let mut rig = ramp_with(f32::NAN, is_bad);
    assert!((collision_height(&mut rig, 24.0, 32.0) - 504.0).abs() < 1e-3);

    let mut rig = ramp_with(f32::NAN, is_bad);
    rig.settle(at([32.0, 510.0, 32.0]));
    let parent = rig.uploaded.values().find(|mesh| (mesh.key.level, mesh.key.x, mesh.key.y) == (5, 16, 16)).unwrap();
    let expected = parent.position(4 * 17 + 3);
    assert!((expected.x, expected.z) == (24.0, 32.0) && expected.y < 503.0);
    assert!((collision_height(&mut rig, 24.0, 32.0) - expected.y).abs() < 1e-3);
}
