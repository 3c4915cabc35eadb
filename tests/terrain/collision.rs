use std::sync::Arc;

use fastrand::Rng;
use metes::glam::DVec3;
use metes::{Body, Camera, CollisionMesh, Shape, TerrainSettings};

use crate::assert_mentions;
use crate::picture::Picture;
use crate::rig::{FRAME, Rig, at, direction, small};

#[test]
fn a_body_on_the_far_side_has_ground_all_around_it_with_or_without_a_camera() {
    let (rng, mut rig) = (&mut Rng::with_seed(1), Rig::new(TerrainSettings::planet()));
    let centre = rig.terrain().settings().centre;
    for up in [DVec3::NEG_Y, DVec3::NEG_ONE.normalize(), DVec3::new(0.3, -1.0, 1.0).normalize()] {
        let position = rig.terrain().ground_at(centre + up).unwrap().position;
        rig.terrains.set_bodies(&[Body { position, radius: 30.0 }]).unwrap();
        rig.terrains.settle();
        for _ in 0..200 {
            let ground = rig.terrain().ground_at(position + direction(rng) * 29.9).unwrap();
            assert!(
                rig.terrain().collision_meshes().any(|mesh| mesh.raycast(ground.position + up, -up, 2.0).is_some())
            );
            let hit = rig.terrain().raycast(ground.position + up * 10.0, -up * 3.0, 20.0).unwrap();
            assert!((hit.distance - 10.0).abs() < 0.2 && hit.node.level == 19 && hit.normal.dot(up.as_vec3()) > 0.0);
            assert!(rig.terrain().raycast(ground.position + up * 10.0, -up, 9.0).is_none());
        }
        assert!(rig.terrains.draws().iter().all(|node| node.origin.distance(position) > 1e6));
        rig.step(Camera::default(), FRAME);
    }
    rig.terrains.set_bodies(&[Body { position: DVec3::Y * 50_000.0, radius: 30.0 }]).unwrap();
    rig.terrains.settle();
    assert_eq!(rig.terrains.stats().collision_meshes, 0);
}

#[test]
fn a_ray_exactly_on_a_seam_hits() {
    let planet = TerrainSettings::planet();
    let corner = planet.centre + DVec3::ONE;
    for (settings, place) in [(TerrainSettings::flat(), DVec3::ZERO), (planet.clone(), DVec3::ZERO), (planet, corner)] {
        let (shape, centre) = (settings.shape, settings.centre);
        let mut rig = Rig::new(small(settings, |_| ()));
        let position = rig.terrain().ground_at(place).unwrap().position;
        rig.terrains.set_bodies(&[Body { position, radius: 15.0 }]).unwrap();
        rig.terrains.settle();
        let (rng, mut rays) = (&mut Rng::with_seed(182), 0);
        for mesh in rig.terrain().collision_meshes().map(|collision| collision.mesh()) {
            for (first, next) in (0..16).flat_map(|step| [(step, step + 1), (17 * step, 17 * step + 17)]) {
                for target in [0.0, 0.5].map(|share| mesh.position(first).lerp(mesh.position(next), share)) {
                    let up = shape.up(target - centre);
                    for way in [up, (up + direction(rng) * 0.3).normalize()] {
                        let hit = rig.terrain().raycast(target + way * 5.0, -way, 6.0);
                        assert!(hit.is_some_and(|hit| hit.position.distance(target) < 2e-3), "{hit:?} for {target}");
                        rays += 1;
                    }
                }
            }
        }
        assert!(rays > 500);
    }
}

#[test]
fn rays_match_a_test_of_every_triangle() {
    let mut rig = Rig::new(small(TerrainSettings::flat(), |it| it.max_level = Some(0)));
    rig.settle(at([0.0; 3]));
    let mesh = CollisionMesh::new(rig.uploaded.values().next().unwrap().clone());
    let (rng, picture, mut hits) = (&mut Rng::with_seed(2), Picture::new(&rig, 0.0), 0);
    for _ in 0..500 {
        let (eye, way) = ((direction(rng) * 30_000.0).with_y(4000.0), direction(rng));
        let (hit, seen) = (mesh.raycast(eye, way, f64::INFINITY), picture.look(eye, eye + way));
        assert_eq!(hit.is_some(), seen.is_some());
        hits += hit
            .zip(seen)
            .inspect(|(hit, seen)| assert!((hit.distance / seen.distance - 1.0).abs() < 1e-3))
            .iter()
            .len();
    }
    assert!(hits > 150);
    for (eye, way) in [(DVec3::NAN, DVec3::NEG_Y), (DVec3::Y, DVec3::ZERO), (DVec3::Y, DVec3::NAN)] {
        assert!(mesh.raycast(eye, way, 1e9).is_none());
    }
}

#[test]
fn collision_follows_on_from_a_drawn_mesh_and_outlasts_a_pacing_body() {
    let mut rig = Rig::new(small(TerrainSettings::flat(), |it| it.collision_level = Some(11)));
    rig.settle(at([0.0; 3]));
    let mut made = Vec::new();
    for step in 0..10 {
        rig.terrains.set_bodies(&[Body { position: DVec3::X * f64::from(step % 2) * 12.0, radius: 1.0 }]).unwrap();
        rig.terrains.settle();
        made.push(rig.terrains.stats().meshes_made);
    }
    assert!(made[1] == made[9] && rig.terrains.stats().collision_meshes >= 4);
    for mesh in rig.terrain().collision_meshes().map(|collision| collision.mesh()) {
        assert!(mesh.key.level == 11 && rig.uploaded.values().any(|drawn| Arc::ptr_eq(drawn, mesh)));
    }
}

#[test]
fn impossible_bodies_are_refused_and_a_crowd_is_not() {
    let mut rig = Rig::new(small(TerrainSettings::planet(), |it| it.memory_mib = 1));
    rig.terrains.set_bodies(&[Body { position: DVec3::ZERO, radius: 3.0 }; 500]).unwrap();
    for (position, radius, word) in
        [(DVec3::NAN, 1.0, "position"), (DVec3::ZERO, -1.0, "radius"), (DVec3::ZERO, 1e7, "collision_level")]
    {
        assert_mentions(rig.terrains.set_bodies(&[Body { position, radius }]).unwrap_err(), &[word]);
    }
    rig.terrains.settle();
    assert!(rig.terrain().collision_meshes().any(|mesh| mesh.raycast(DVec3::Y, DVec3::NEG_Y, 2.0).is_some()));
}

#[test]
fn a_ray_at_all_terrains_meets_the_nearest() {
    let floor = |height: f32| small(TerrainSettings::new(Shape::Flat { size: 100.0 }, height), |_| ());
    let mut rig = Rig::new(floor(0.0));
    let (lower, upper) = (rig.terrain().id(), rig.terrains.add(floor(3.0)).unwrap());
    rig.terrains.set_bodies(&[Body { position: DVec3::Y, radius: 5.0 }]).unwrap();
    rig.terrains.settle();
    let cast = |y, way| rig.terrains.raycast(DVec3::Y * y, way, 9.0).map(|(id, hit)| (id, hit.distance.round()));
    assert_eq!(cast(5.0, DVec3::NEG_Y), Some((upper, 2.0)));
    assert_eq!(cast(-1.0, DVec3::Y), Some((lower, 1.0)));
    assert_eq!(cast(5.0, DVec3::Y), None);
}
