use metes::Primitive;
use metes::bounds::Fit;
use metes::check::Outlines;
use metes::glam::Vec2;

use crate::support::batch::{Batch, at};
use crate::support::manifest;
use crate::{L_SHAPE, RING, floors, l_house, run};

fn area(loops: &[Vec<Vec2>]) -> f32 {
    let edges = loops.iter().flat_map(|corners| corners.iter().zip(corners.iter().cycle().skip(1)));
    edges.map(|(a, b)| a.perp_dot(*b) / 2.0).sum()
}

fn outlines(parcels: &str, files: metes::MemoryFiles, batch: &mut Batch) -> Outlines {
    *run(Fit::Geometry, &manifest(parcels), files, &batch.take(), 1, true).entities.remove(0).outlines.unwrap()
}

#[track_caller]
fn assert_area(loops: &[Vec<Vec2>], expected: f32) {
    assert!((area(loops) / expected - 1.0).abs() < 0.02, "{} should be {expected}", area(loops));
}

#[test]
fn a_models_outline_follows_its_triangles() {
    let house = outlines(L_SHAPE, l_house(), Batch::default().model(512, "m.glb", at(0.0, 0.0, 0.0)));
    assert_area(&house.inside.plan, 30.0 * 14.0 + 14.0 * 16.0);
    assert_eq!((house.inside.plan[0].len(), house.outside.plan.len()), (6, 0));

    let walks = [[1.0, 1.0, 47.0, 3.0], [1.0, 45.0, 47.0, 47.0], [1.0, 1.0, 3.0, 47.0], [45.0, 1.0, 47.0, 47.0]];
    let cloister = outlines(RING, floors("Walks", &walks), Batch::default().model(512, "m.glb", at(2.0, 0.0, 0.0)));
    assert_area(&cloister.outside.plan[..1], 46.0 * 46.0);
    assert_area(&cloister.outside.plan[1..], -42.0 * 42.0);
}

#[test]
fn a_cone_is_a_circle_from_above_and_a_triangle_from_the_side() {
    let (cone, place) = (Primitive::Cylinder { top: 0.0, bottom: 0.5 }, at(8.0, 3.0, 8.0).sized(4.0, 6.0, 4.0));
    let cone = outlines("0,0", l_house(), Batch::default().shape(512, cone, place.turned(30.0))).inside;
    assert_area(&cone.plan, std::f32::consts::PI * 4.0);
    assert_area(&cone.side, 12.0);
}
