//! The exact bounds test beside ADR-192's two-corner rule, on a million boxes and one thread.

mod ratios;

use std::hint::black_box;

use criterion::Criterion;
use metes::glam::Vec3;
use metes::{Aabb, Boxes, Land, Parcel, Simd, Verdicts, World};
use metes_testkit::reference_rule::ReferenceLand;
use metes_testkit::two_corners::TwoCorners;
use metes_testkit::workload::Workload;
use ratios::Timings;

const BOXES: usize = 1_000_000;

fn stress_land() -> (Land, Vec<Aabb>) {
    let mut world = World::default();
    Workload::build(&mut world, BOXES, 20).unwrap();
    world.step(metes_testkit::FRAME);
    let boxes = world.scenes().flat_map(|(_, scene)| scene.entities()).map(|entity| entity.bounds()).collect();
    (world.scenes().find_map(|(_, scene)| scene.land().cloned()).unwrap(), boxes)
}

/// 100 by 100 parcels with one in six missing at random, under boxes of up to 12 m.
fn irregular_land() -> (Land, Vec<Aabb>) {
    let mut rng = fastrand::Rng::with_seed(1);
    let parcels: Vec<_> =
        (0..10_000).filter(|&n| n == 0 || rng.u8(..6) != 0).map(|n| Parcel::new(n % 100, n / 100)).collect();
    let mut vector = || Vec3::new(rng.f32(), rng.f32(), rng.f32());
    let boxes = (0..BOXES).map(|_| {
        let (centre, half) = (vector() * Vec3::new(1640.0, 100.0, 1640.0) - 20.0, 0.25 + vector() * 5.75);
        Aabb::new(centre - half, centre + half)
    });
    (Land::new(&parcels, parcels[0]).unwrap(), boxes.collect())
}

fn compare(criterion: &mut Criterion, name: &str, (land, boxes): (Land, Vec<Aabb>), target: f64) {
    let reference = ReferenceLand::new(land.parcels(), land.base(), Land::TOLERANCE, land.ceiling());
    let expected: Vec<bool> = boxes.iter().map(|aabb| reference.reason_outside(aabb).is_none()).collect();
    let mut timings = Timings::new(criterion, name, BOXES);

    let two_corners = TwoCorners::new(&land);
    let mut accepted: Vec<bool> = boxes.iter().map(|aabb| two_corners.contains(aabb)).collect();
    let wrongly = accepted.iter().zip(&expected).filter(|&(&accepted, &inside)| accepted && !inside).count();
    timings.measure("two corners", || {
        accepted.iter_mut().zip(black_box(&boxes)).for_each(|(accepted, aabb)| *accepted = two_corners.contains(aabb));
    });

    let (packed, mut verdicts) = (boxes.iter().copied().collect::<Boxes>(), Verdicts::default());
    for simd in [Simd::portable(), Simd::detect()] {
        land.test_all(simd, &packed, &mut verdicts);
        assert!((0..BOXES).map(|index| verdicts.is_inside(index)).eq(expected.iter().copied()));
    }
    timings.measure("exact, portable", || land.test_all(Simd::portable(), black_box(&packed), &mut verdicts));
    timings.measure("exact, fastest", || land.test_all(Simd::detect(), black_box(&packed), &mut verdicts));

    timings.print_speed_ups("box");
    println!("  The fastest is {}, and its target is {target} times.", Simd::detect().name());
    println!("  {} boxes are inside. Two corners accept {wrongly} that are not.\n", verdicts.count_inside());
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    compare(&mut criterion, "stress land", stress_land(), 10.0);
    compare(&mut criterion, "irregular land", irregular_land(), 4.0);
}
