use metes::glam::{Affine3A, Quat, Vec3};
use metes::{Aabb, Boxes, Land, LandError, Overhang, Parcel, Reason, Side};

use crate::support::dice::{Dice, seeded_bytes};
use crate::support::{backends, bounds_trial, manifest};
use crate::{assert_box, for_all_dice};

fn land(parcels: &str) -> Land {
    let manifest = manifest(parcels);
    Land::new(&manifest.parcels, manifest.base).unwrap()
}

fn footprint(x: [f32; 2], z: [f32; 2]) -> Aabb {
    Aabb::new([x[0], 0.0, z[0]], [x[1], 1.0, z[1]])
}

fn compare_on_random_boxes(land: &Land, count: usize) {
    let bytes = seeded_bytes(count as u64, 64 * count);
    let mut dice = Dice(&bytes);
    let boxes: Vec<_> = (0..count).map(|_| bounds_trial::aabb(&mut dice, land, Land::TOLERANCE)).collect();
    bounds_trial::compare(land, Land::TOLERANCE, &boxes);
}

#[test]
fn every_back_end_agrees_with_the_rule_on_any_land() {
    for_all_dice(3000, 2500, bounds_trial::run);
}

#[test]
fn every_length_around_the_lane_width_agrees_with_the_rule() {
    let chequered: Vec<_> = (0..81).step_by(2).map(|n| Parcel::new(n % 9, n / 9)).collect();
    let far_flung = [&chequered[..], &[Parcel::new(900, -700)]].concat();
    for land in [
        land("0,0 0,1 1,1"),
        Land::new(&chequered, chequered[0]).unwrap(),
        Land::new(&far_flung, far_flung[0]).unwrap(),
    ] {
        (0..=33).for_each(|count| compare_on_random_boxes(&land, count));
    }
}

#[test]
fn every_land_within_three_by_three_agrees_with_the_rule() {
    for shape in 1..1 << 9 {
        let parcels: Vec<_> = (0..9).filter(|n| shape >> n & 1 == 1).map(|n| Parcel::new(n % 3, n / 3)).collect();
        compare_on_random_boxes(&Land::new(&parcels, parcels[0]).unwrap(), 200);
    }
}

#[test]
fn large_land_agrees_with_the_rule() {
    for (side, one_missing_in) in [(300, 10), (300, 30_000), (700, 50)] {
        let mut rng = fastrand::Rng::with_seed(1);
        let square = (0..side * side).map(|n| Parcel::new(n % side - 150, n / side - 150));
        let parcels: Vec<_> = square.filter(|_| rng.u32(..one_missing_in) != 0).collect();
        let land = Land::new(&parcels, parcels[parcels.len() / 2]).unwrap();
        compare_on_random_boxes(&land, 3000);
        let corner = (Parcel::new(-150, -150).corner() - land.base().corner()).as_vec3();
        let everything = Aabb::new(corner, corner + Vec3::new(1.0, 0.0, 1.0) * 16.0 * side as f32);
        assert_eq!(land.reason_outside(&everything), Some(Reason::Parcels));
    }
}

#[test]
fn the_ceiling_counts_a_repeated_parcel_once() {
    assert_eq!(land("0,0 0,0").ceiling(), 20.0);
    assert_eq!(land("0,0 0,1 1,1").ceiling(), 40.0);
}

#[test]
fn overhangs_name_each_side_and_measure_from_the_border() {
    let found = land("5,5").overhangs(&Aabb::new([-1.0, 0.0, -0.04], [18.0, 23.0, 20.0]));
    let expected = [(Side::West, 1.0), (Side::East, 2.0), (Side::North, 4.0), (Side::Top, 3.0)];
    assert_eq!(found, expected.map(|(side, metres)| Overhang { side, metres }));
}

#[test]
fn a_trespass_names_the_parcel_and_the_shortest_way_back() {
    let l = land("10,20 10,21 11,21");
    let found =
        |aabb| l.trespass(&aabb).map(|found| (found.parcel, found.overhang.map(|over| (over.side, over.metres))));
    assert_eq!(found(footprint([10.0, 17.5], [2.0, 4.0])), Some((Parcel::new(11, 20), Some((Side::East, 1.5)))));
    assert_eq!(found(footprint([28.0, 30.0], [13.0, 15.0])), Some((Parcel::new(11, 20), Some((Side::South, 3.0)))));
    assert_eq!(found(footprint([-5.0, 3.0], [2.0, 4.0])), None);
}

#[test]
fn impossible_land_is_refused() {
    let (origin, far) = (Parcel::new(0, 0), Parcel::new(i32::MIN, 0));
    let error =
        |parcels: &[Parcel], tolerance, ceiling| Land::with_limits(parcels, origin, tolerance, ceiling).unwrap_err();
    assert_eq!(error(&[], 0.0, None), LandError::BaseNotAmongParcels(origin));
    assert_eq!(error(&[origin, far], 0.0, None), LandError::TooFar(far));
    assert_eq!(error(&[origin, Parcel::new(8192, 0)], 0.0, None), LandError::TooWide(8193, 1));
    assert_eq!(error(&[origin], 8.0, None), LandError::BadTolerance(8.0));
    assert_eq!(error(&[origin], 0.0, Some(f32::NAN)), LandError::BadCeiling);
    compare_on_random_boxes(&land("0,0 8191,8191"), 100);
}

#[test]
fn an_endless_ceiling_still_keeps_out_an_endless_box() {
    let land = Land::with_limits(&[Parcel::default()], Parcel::default(), 0.05, Some(f32::INFINITY)).unwrap();
    let tower = |top| Aabb::new([1.0; 3], [2.0, top, 2.0]);
    bounds_trial::compare(&land, 0.05, &[tower(f32::MAX), tower(f32::INFINITY)]);
}

#[test]
fn transformed_boxes_are_those_around_their_corners() {
    let bytes = seeded_bytes(5, 1 << 16);
    let mut dice = Dice(&bytes);
    let mut vector = || Vec3::from([(); 3].map(|()| dice.between(-4.0, 4.0)));
    for length in 0..=25 {
        let local: Vec<_> =
            (0..length).map(|_| (vector(), vector())).map(|(a, b)| Aabb::new(a.min(b), a.max(b))).collect();
        let matrix = |_| {
            Affine3A::from_scale(vector())
                * Affine3A::from_rotation_translation(Quat::from_scaled_axis(vector()), vector())
        };
        let matrices: Vec<_> = (0..length).map(matrix).collect();
        for simd in backends() {
            let mut world = Boxes::default();
            local.iter().copied().collect::<Boxes>().transform(simd, &matrices, &mut world);
            assert_eq!((world.len(), world.get(length)), (length, None));
            for (index, (aabb, matrix)) in local.iter().zip(&matrices).enumerate() {
                let corners =
                    (0..8).map(|n| Vec3::select([n & 1 > 0, n & 2 > 0, n & 4 > 0].into(), aabb.min, aabb.max));
                let around = corners
                    .map(|corner| matrix.transform_point3(corner))
                    .map(|p| Aabb::new(p, p))
                    .reduce(Aabb::union)
                    .unwrap();
                assert_box(world.get(index).unwrap(), around.min.into(), around.max.into());
            }
        }
    }
}

#[test]
fn a_box_far_into_a_large_gap_is_measured_from_the_land() {
    let arms: Vec<_> = (0..2000).flat_map(|n| [Parcel::new(n, 0), Parcel::new(0, n)]).collect();
    let land = Land::new(&arms, arms[0]).unwrap();
    let overhang = land.trespass(&footprint([20_000.0, 20_016.0], [30_000.0, 30_001.0])).unwrap().overhang;
    assert_eq!(overhang, Some(Overhang { side: Side::East, metres: 20_000.0 }));
    compare_on_random_boxes(&land, 500);
}
