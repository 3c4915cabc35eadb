use fastrand::Rng;
use metes::glam::{DVec3, Vec3};
use metes::{Camera, Frustum, Shape, Spheres, TerrainSettings, View};

use crate::assert_mentions;
use crate::backends;
use crate::picture::{Picture, in_view};
use crate::rig::{EARTH, FRAME, Formula, RADIUS, Rig, at, direction, small, unculled};

#[test]
fn the_frustum_matches_plain_planes_at_every_length_on_every_back_end() {
    let (rng, mut spheres, mut visible) = (&mut Rng::with_seed(8), Spheres::default(), Vec::new());
    for length in (0..=34).chain([1000]) {
        let mut camera = Camera::looking_at(DVec3::ZERO, direction(rng), direction(rng));
        (camera.vertical_fov, camera.aspect) = (0.2 + 2.0 * rng.f32(), 0.5 + 2.0 * rng.f32());
        let up = f64::from(camera.vertical_fov / 2.0).tan();
        let side = up * f64::from(camera.aspect);
        let mut expected = Vec::new();
        spheres.clear();
        for index in 0..length {
            let (centre, radius, sweep) = (direction(rng) * 100.0, rng.f64() * 30.0, direction(rng) * rng.f64() * 50.0);
            spheres.push_swept(centre.as_vec3(), radius as f32, sweep.as_vec3());
            let [start, end] = [centre, centre + sweep].map(|point| {
                let DVec3 { x, y, z } = camera.rotation.as_dquat().inverse() * point;
                let (wide, tall) = (side.hypot(1.0), up.hypot(1.0));
                [(x - side * z) / wide, (-x - side * z) / wide, (y - up * z) / tall, (-y - up * z) / tall, -z]
            });
            let is_kept = (0..5).all(|plane| start[plane].min(end[plane]) <= radius);
            assert!(is_kept || !in_view(&camera, centre));
            expected.extend(is_kept.then_some(index));
        }
        for simd in backends() {
            Frustum::new(&camera).cull(simd, &spheres, &mut visible);
            assert_eq!(visible, expected);
        }
    }
    spheres.clear();
    spheres.push(Vec3::NEG_Z * 2.0, 1.0);
    spheres.push(Vec3::NEG_Z, 1.0);
    Frustum::new(&Camera::default()).cull(metes::Simd::detect(), &spheres, &mut visible);
    assert_eq!(visible, [1]);
}

#[test]
fn ground_under_the_base_surface_is_drawn_and_so_it_is_from_below() {
    let mut rig = Rig::new(small(TerrainSettings::new(EARTH, -400.0), |_| ()));
    let eye = DVec3::new(3.0, -390.0, 5.0);
    let camera = Camera::looking_at(eye, DVec3::new(3.0, -400.0, 100.0), DVec3::Y);
    rig.settle(camera);
    assert!(rig.terrains.stats().culled_by_horizon > rig.terrains.stats().selected / 4);
    // From 10 m up, the horizon is 11.3 km away.
    for ahead in [20.0, 1000.0, 10_000.0] {
        let ground = rig.terrain().ground_at(DVec3::new(7.0, 0.0, ahead)).unwrap();
        assert!(Picture::new(&rig, 0.5).look(eye, ground.position).is_some_and(|seen| seen.is_front));
    }
    for depth in [50_000.0, RADIUS] {
        rig.settle(Camera { position: DVec3::NEG_Y * depth, ..camera });
        assert!(rig.terrains.stats().culled_by_horizon == 0 && rig.terrains.stats().drawn > 0);
    }
}

#[test]
fn a_root_is_not_culled_while_any_of_it_shows() {
    let mut rig = Rig::new(small(TerrainSettings::planet(), |it| it.max_level = Some(0)));
    let (rng, centre, mut culled) = (&mut Rng::with_seed(189), rig.terrain().settings().centre, 0);
    let axes = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    for up in axes.chain((0..30).map(|_| direction(rng))).collect::<Vec<_>>() {
        for altitude in [1e4, 4e5, 3.6e7, 4e8] {
            let camera = Camera::looking_at(centre + up * (RADIUS + altitude), centre + direction(rng) * RADIUS, up);
            rig.step(unculled(camera), FRAME);
            let picture = Picture::new(&rig, 0.0);
            rig.step(camera, FRAME);
            picture.assert_only_sees(&rig.shown(0.0), &camera, rng, 20);
            assert!(rig.terrains.stats().drawn > 0);
            culled += 6 - rig.terrains.stats().drawn;
        }
    }
    assert!(culled > 0);
}

#[test]
fn a_peak_beyond_the_horizon_is_drawn_and_the_plain_around_it_is_not() {
    let cone = |point: DVec3| (8000.0 - point.distance(DVec3::new(0.0, RADIUS, 200_000.0)) as f32 / 4.0).max(0.0);
    let mut rig = Rig::new(small(TerrainSettings::new(EARTH, Formula([0.0, 8000.0], cone)), |_| ()));
    rig.settle(View { frustum_culling: false, ..Camera::default().into() });
    let far: Vec<_> = rig.terrains.draws().iter().filter(|node| node.origin.length() > 150_000.0).collect();
    assert!(!far.is_empty() && far.iter().all(|node| rig.uploaded[&node.mesh].heights.max > 0.0));
}

#[test]
fn a_mask_hides_a_layer_and_a_frozen_camera_keeps_its_culling() {
    let mut rig = Rig::new(small(TerrainSettings::flat(), |it| it.max_level = Some(4)));
    let moon = small(TerrainSettings::new(Shape::Planet { radius: 50.0 }, 0.0), |it| {
        (it.layer, it.centre) = (7, DVec3::Z * 900.0)
    });
    let moon = rig.terrains.add(moon).unwrap();
    for (layers, expected) in [(1, [true, false]), (1 << 7, [false, true]), (u32::MAX, [true; 2]), (2, [false; 2])] {
        rig.settle(Camera { layers, ..Camera::default() });
        assert_eq!([0, 7].map(|layer| rig.terrains.draws().iter().any(|node| node.layer == layer)), expected);
        assert!(rig.terrains.draws().iter().all(|node| (node.terrain == moon) == (node.centre.z == 900.0)));
    }

    rig.settle(Camera::default());
    let (ahead, behind) = (rig.shown(0.0), Camera::looking_at(DVec3::Y * 2.0, DVec3::NEG_Z * 99.0, DVec3::Y));
    rig.settle(View { cull_from: Some(Camera::default()), ..behind.into() });
    assert_eq!(rig.shown(0.0), ahead);
    rig.settle(behind);
    assert_ne!(rig.shown(0.0), ahead);
}

#[test]
fn an_impossible_camera_is_refused_and_the_last_one_stays() {
    let (mut rig, good) = (Rig::new(TerrainSettings::flat()), Camera::default());
    rig.step(at([1.0, 2.0, 3.0]), FRAME);
    for (camera, word) in [
        (Camera { position: DVec3::new(0.0, f64::NAN, 0.0), ..good }, "position"),
        (Camera { position: DVec3::INFINITY, ..good }, "position"),
        (Camera { rotation: good.rotation * f32::NAN, ..good }, "rotation"),
        (Camera { vertical_fov: 60.0, ..good }, "vertical_fov"),
        (Camera { aspect: 0.0, ..good }, "aspect"),
    ] {
        assert_mentions(rig.terrains.set_view(camera).unwrap_err(), &[word]);
        assert_mentions(rig.terrains.set_view(View { cull_from: Some(camera), ..good.into() }).unwrap_err(), &[word]);
    }
    assert_eq!(rig.terrains.view(), Some(&at([1.0, 2.0, 3.0])));
}

#[test]
fn the_projection_puts_in_the_picture_just_what_is_in_view() {
    let (rng, mut seen) = (&mut Rng::with_seed(3), 0);
    for _ in 0..2000 {
        let (camera, point) = (Camera::looking_at(DVec3::ZERO, direction(rng), direction(rng)), direction(rng) * 50.0);
        let clip = camera.view_projection(0.1) * point.as_vec3().extend(1.0);
        assert_eq!(clip.x.abs().max(clip.y.abs()) < clip.w, in_view(&camera, point));
        seen += usize::from(in_view(&camera, point));
    }
    assert!(seen > 100);
    let corner = Camera::default().view_projection(0.5).project_point3(Vec3::new(0.1, 0.1, 0.5));
    assert!(corner.x > 0.0 && corner.y > 0.0 && corner.z == 1.0, "{corner}");
}

#[test]
fn moving_the_worlds_camera_keeps_the_culling_options() {
    let mut world = metes::World::default();
    let (first, second) = (Camera::default(), Camera::looking_at(DVec3::splat(50.0), DVec3::ZERO, DVec3::Y));
    world.set_camera(first).unwrap();
    assert_eq!(world.terrains().view(), Some(&View::from(first)));

    let view = View { camera: first, cull_from: Some(first), horizon_culling: false, frustum_culling: false };
    world.terrains_mut().set_view(view).unwrap();
    world.set_camera(second).unwrap();
    assert_eq!(world.terrains().view(), Some(&View { camera: second, ..view }));
}
