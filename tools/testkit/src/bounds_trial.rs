//! Compares the bounds kernels with the reference, on random land and boxes.

use metes::glam::Vec3;
use metes::{Aabb, Boxes, Land, Parcel, Reason, Side, Verdicts};

use super::backends;
use super::dice::Dice;
use super::reference_rule::ReferenceLand;

pub fn run(dice: &mut Dice) {
    let parcels = parcels(dice);
    let (base, count) = (dice.pick(&parcels), dice.below(42));
    let any_tolerance = dice.between(0.0, 8.0);
    let tolerance = dice.pick(&[Land::TOLERANCE, Land::TOLERANCE, 0.0, 0.1, any_tolerance]);
    let land = Land::with_limits(&parcels, base, tolerance, dice.pick(&[None, Some(330.0), Some(0.1)])).unwrap();
    let boxes: Vec<Aabb> = (0..count).map(|_| aabb(dice, &land, tolerance)).collect();
    compare(&land, tolerance, &boxes);
}

pub fn compare(land: &Land, tolerance: f32, boxes: &[Aabb]) {
    let reference = ReferenceLand::new(land.parcels(), land.base(), tolerance, land.ceiling());
    let expected: Vec<_> = boxes.iter().map(|aabb| reference.reason_outside(aabb)).collect();
    let outside: Vec<_> = (0..boxes.len()).filter(|&index| expected[index].is_some()).collect();
    let (packed, mut verdicts) = (boxes.iter().copied().collect::<Boxes>(), Verdicts::default());
    for simd in backends() {
        land.test_all(simd, &packed, &mut verdicts);
        assert_eq!(verdicts.outside().collect::<Vec<_>>(), outside, "{} on {boxes:?} and {land:?}", simd.name());
        assert_eq!(verdicts.count_inside(), boxes.len() - outside.len());
    }
    for (aabb, &expected) in boxes.iter().zip(&expected) {
        // A small box with no large one beside it takes a faster path.
        for simd in backends() {
            land.test_all(simd, &[*aabb].into_iter().collect(), &mut verdicts);
            assert_eq!(verdicts.is_inside(0), expected.is_none(), "{} on {aabb:?} and {land:?}", simd.name());
        }
        assert_eq!(land.reason_outside(aabb), expected, "{aabb:?} on {land:?}");
        let explained = !land.overhangs(aabb).is_empty() || land.trespass(aabb).is_some();
        assert_eq!(explained, !matches!(expected, None | Some(Reason::Invalid)), "{aabb:?} on {land:?}");
        if expected == Some(Reason::Parcels) {
            check_trespass(land, &reference, aabb);
        }
    }
}

/// The parcel named is not the scene's, and moving the box back by the overhang does put it on the land.
fn check_trespass(land: &Land, reference: &ReferenceLand, aabb: &Aabb) {
    let trespass = land.trespass(aabb).unwrap();
    assert!(!land.parcels().contains(&trespass.parcel), "{trespass:?} for {aabb:?}");
    let Some(overhang) = trespass.overhang else { return };
    let border = |coordinate: f32| (coordinate / 16.0).round() * 16.0;
    let (mut min, mut max) = (aabb.min.with_y(0.0), aabb.max.with_y(0.0));
    let axis = if matches!(overhang.side, Side::West | Side::East) { 0 } else { 2 };
    if matches!(overhang.side, Side::East | Side::North) {
        max[axis] = border(max[axis] - overhang.metres);
        min[axis] = min[axis].min(max[axis]);
    } else {
        min[axis] = border(min[axis] + overhang.metres);
        max[axis] = max[axis].max(min[axis]);
    }
    assert!(overhang.metres > 0.0);
    assert_eq!(reference.reason_outside(&Aabb { min, max }), None, "{trespass:?} for {aabb:?}");
}

/// Generates a rectangle with few holes, scattered parcels, or distant islands, to cover each form of the mask.
pub fn parcels(dice: &mut Dice) -> Vec<Parcel> {
    let corner = Parcel::new(dice.pick(&[0, -3, 150, -90_000]), dice.pick(&[0, -2, -150, 90_000]));
    let (width, depth) = (1 + dice.below(14) as i32, 1 + dice.below(14) as i32);
    let missing = dice.pick(&[0, 4, 20, 80, 128, 220]);
    let mut rng = fastrand::Rng::with_seed(dice.below(1 << 16) as u64);
    let rectangle = (0..width).flat_map(|x| (0..depth).map(move |z| Parcel::new(corner.x + x, corner.z + z)));
    let mut parcels: Vec<_> = rectangle.filter(|_| rng.u8(..) >= missing).collect();
    if parcels.is_empty() || dice.below(5) == 0 {
        parcels.push(Parcel::new(corner.x + dice.below(8000) as i32, corner.z - dice.below(400) as i32));
    }
    parcels
}

/// Generates a box near some parcel, often within a few floats of where its verdict changes.
pub fn aabb(dice: &mut Dice, land: &Land, tolerance: f32) -> Aabb {
    let corner = (dice.pick(land.parcels()).corner() - land.base().corner()).as_vec3();
    let mut range = |start: f32| {
        let mut end = || {
            let border = start + 16.0 * dice.pick(&[0.0, 0.0, 0.0, 1.0, 1.0, 1.0, -1.0, 2.0, 5.0]);
            let edge = border + dice.pick(&[-tolerance, tolerance, 0.0]);
            match dice.below(40) {
                0 => dice.wild_float(),
                1..=20 => dice.pick(&[edge, edge.next_up(), edge.next_down()]),
                _ => start + dice.between(-1.0, 17.0),
            }
        };
        let (a, b) = (end(), end());
        dice.pick(&[[a, a], [a.min(b), a.max(b)], [a.min(b), a.max(b)], [a.min(b), a.max(b)]])
    };
    let (x, z) = (range(corner.x), range(corner.z));
    let (limit, wild) = (land.ceiling() + tolerance, dice.wild_float());
    let top = dice.pick(&[0.0, 0.0, 0.0, 0.0, -60.0, limit, limit.next_up(), limit.next_down(), wild]);
    let bottom = if dice.below(16) == 0 { dice.wild_float() } else { -100.0 };
    Aabb::new(Vec3::new(x[0], bottom, z[0]), Vec3::new(x[1], top, z[1]))
}
