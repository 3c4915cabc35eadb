//! The kernels that work without a world.

use std::hint::black_box;

use metes::glam::{Affine3A, Vec3};
use metes::{Aabb, Boxes, Camera, Frustum, Simd, Spheres, Verdicts};
use metes_peers::plain::cube_bounds;
use metes_peers::time;
use metes_testkit::two_corners::TwoCorners;

use crate::fixture::{Fixture, Times, measure};
use crate::frame::assert_same_boxes;

fn matrices(fixture: &Fixture) -> Vec<Affine3A> {
    fixture.plain.iter().flat_map(|scene| &scene.matrices).copied().collect()
}

pub fn transform_boxes(entities: usize) -> Times {
    let (matrices, simd) = (matrices(&Fixture::new(entities)), Simd::detect());
    let locals = Vec::from_iter((0..entities).map(|n| Aabb::new(-Vec3::ONE, Vec3::splat((n % 7) as f32))));
    let (boxes, mut ours, mut theirs) = (Boxes::from_iter(locals.iter().copied()), Boxes::default(), Vec::new());
    let transform = |(local, matrix): (&Aabb, &Affine3A)| {
        let centre = matrix.transform_point3a(((local.min + local.max) * 0.5).into());
        let extent = matrix.matrix3.abs().mul_vec3a(((local.max - local.min) * 0.5).into());
        Aabb::new(centre - extent, centre + extent)
    };
    let times = measure(entities, |_| {
        theirs.clear();
        Times {
            metes: time(|| boxes.transform(simd, black_box(&matrices), &mut ours)),
            plain: time(|| theirs.extend(locals.iter().zip(black_box(&matrices)).map(transform))),
        }
    });
    assert_same_boxes(&Vec::from_iter((0..entities).filter_map(|index| ours.get(index))), &theirs);
    times
}

pub fn test_boxes(entities: usize) -> Times {
    let (fixture, simd) = (Fixture::new(entities), Simd::detect());
    let land = fixture.world.scenes().find_map(|(_, scene)| scene.land()).unwrap();
    let (aabbs, two_corners) = (Vec::from_iter(matrices(&fixture).iter().map(cube_bounds)), TwoCorners::new(land));
    let (boxes, mut ours, mut theirs) = (Boxes::from_iter(aabbs.iter().copied()), Verdicts::default(), Vec::new());
    let times = measure(entities, |_| {
        theirs.clear();
        Times {
            metes: time(|| land.test_all(simd, black_box(&boxes), &mut ours)),
            plain: time(|| theirs.extend(black_box(&aabbs).iter().map(|aabb| two_corners.contains(aabb)))),
        }
    });
    // The plain loop's two-corner rule is wrong for a few boxes.
    let different = (0..entities).filter(|&index| ours.is_inside(index) != theirs[index]).count();
    assert!(different <= entities / 100, "{different} verdicts differ");
    times
}

pub fn cull_spheres(entities: usize) -> Times {
    const RADIUS: f32 = 1.0;
    let centres = Vec::from_iter(matrices(&Fixture::new(entities)).iter().map(|it| Vec3::from(it.translation)));
    let (camera, simd, mut spheres) = (Camera::default(), Simd::detect(), Spheres::default());
    centres.iter().for_each(|&centre| spheres.push(centre, RADIUS));
    let up = (camera.vertical_fov / 2.0).tan();
    let side = up * camera.aspect;
    let planes =
        [Vec3::X + Vec3::Z * side, Vec3::Z * side - Vec3::X, Vec3::Y + Vec3::Z * up, Vec3::Z * up - Vec3::Y, Vec3::Z]
            .map(Vec3::normalize);
    let is_visible = |centre: &Vec3| planes.iter().all(|plane| plane.dot(*centre) >= -RADIUS);

    let (frustum, mut ours, mut theirs) = (Frustum::new(&camera), Vec::new(), Vec::<u32>::new());
    let times = measure(entities, |_| {
        theirs.clear();
        Times {
            metes: time(|| frustum.cull(simd, black_box(&spheres), &mut ours)),
            plain: time(|| theirs.extend((0..).zip(black_box(&centres)).filter(|it| is_visible(it.1)).map(|it| it.0))),
        }
    });
    // Metes adds a margin for rounding, so it may keep a few more.
    assert!(
        theirs.iter().all(|index| ours.binary_search(index).is_ok()) && ours.len() - theirs.len() <= entities / 100
    );
    times
}
