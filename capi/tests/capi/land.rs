use std::ptr::null;

use engine::glam::{Affine3A, Quat, Vec3};
use engine::{Aabb, Land, Parcel};
use metes::*;

use crate::*;

#[test]
fn the_kernel_agrees_with_testing_each_box_at_every_length_around_a_chunk() {
    let parcels = [(5, 5), (6, 5), (7, 5), (5, 6), (7, 6)].map(|(x, z)| Parcel::new(x, z));
    let (rust, ours) = (Land::new(&parcels, parcels[0]).unwrap(), parcels.map(MetesParcel::from));
    let land: MetesLand = get!(metes_land_create(ours.as_ptr(), 5, &ours[0], 0.05, 0.0));
    let (mut rng, mut reasons) = (fastrand::Rng::with_seed(1), [0; 5]);
    for count in (0..20).chain(120..140).chain([1000]) {
        // Whole numbers and a turn that only swaps the axes keep the arithmetic exact.
        let mut corner = || Vec3::from([50, 60, 36].map(|limit| rng.i32(-2..limit) as f32));
        let places = Vec::from_iter((0..count).map(|_| corner()));
        let turn = Quat::from_xyzw(0.5, 0.5, 0.5, 0.5);
        let matrices = Vec::from_iter(places.iter().map(|&at| Affine3A::from_rotation_translation(turn, at).into()));
        let local = vec![Aabb::new([0.0; 3], [1.0, 2.0, 3.0]).into(); count];
        let placed =
            Vec::from_iter(places.iter().map(|&at| MetesBox::from(Aabb::new(at, at + Vec3::new(3.0, 1.0, 2.0)))));
        let mut expected = Vec::from_iter(placed.iter().map(|&it| u8::from(rust.reason_outside(&it.into()).is_none())));
        expected.push(9);
        for (boxes, matrices) in [(&placed, null()), (&local, matrices.as_ptr())] {
            let mut inside = vec![9; count + 1];
            ok!(metes_land_test(land, boxes.as_ptr(), matrices, count as u32, inside.as_mut_ptr()));
            assert_eq!(inside, expected);
        }
        for (bounds, &inside) in placed.iter().zip(&expected) {
            let reason: u32 = get!(metes_land_reason(land, bounds));
            assert_eq!(reason == METES_REASON_NONE, inside == 1);
            reasons[reason as usize] += 1;
        }
    }
    assert_eq!(reasons.map(|count| count > 0), [true, false, true, true, true]);
    let broken = Aabb::new([f32::NAN; 3], [1.0; 3]).into();
    assert_eq!(METES_REASON_INVALID, get!(metes_land_reason(land, &broken)));
    fails!(
        metes_land_create(ours.as_ptr(), 1, &ours[1], 0.05, 0.0, &mut 0),
        METES_ERROR_ARGUMENT,
        "not among the parcels"
    );
}
