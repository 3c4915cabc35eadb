use metes::glam::{DVec3, Quat, Vec3};
use metes::spatial::{Capsule, Layers, Ray, Volume};
use metes::world::{HitTarget, Walker};
use metes::{Effect, Entity, MemoryFiles, Pose, SceneId, TerrainSettings, World};
use metes_testkit::batch::{Batch, at};
use metes_testkit::{FRAME, id, manifest, primary, settings};

use crate::Colliders;

fn add(world: &mut World, parcel: &str, x: f32) -> SceneId {
    let scene = world.add_scene(&manifest(parcel), MemoryFiles::default()).unwrap();
    world.scene_mut(scene).unwrap().apply(&Batch::default().solid(512, at(x, 1.0, 8.0)).take()).unwrap();
    world.step(FRAME);
    scene
}

fn crate_in(scene: SceneId) -> HitTarget {
    HitTarget::Collider { scene, entity: id(512), node: None }
}

#[test]
fn queries_cross_scenes_with_full_precision_far_from_the_origin() {
    let (mut world, start) = (World::new(settings(|_| ())), DVec3::new(1_440_000.001, 1.0, 8.0));
    let scenes: Vec<_> = (90_000..90_030).map(|x| add(&mut world, &format!("{x},0"), 8.0)).collect();
    world.players_mut().join(primary("0x1"), Pose::at(start.with_y(0.0) + DVec3::X * 3.0)).unwrap();
    let (ray, mut hits, mut found) = (Ray::new(start, Vec3::X, f32::INFINITY, Layers::ALL), Vec::new(), Vec::new());
    world.raycast_all(&ray, &mut hits);
    let player = HitTarget::Player(Entity::PLAYER);
    assert!(hits.iter().map(|hit| hit.target).eq([player].into_iter().chain(scenes.iter().copied().map(crate_in))));
    assert!((hits[1].distance - 7.499).abs() < 1e-5 && (hits[1].position.x - 1_440_007.5).abs() < 1e-5);
    assert_eq!(world.raycast_where(&ray, |target| target != player), Some(hits[1]));

    let mut nearest = Vec::new();
    world.raycast_batch(&[ray, Ray { direction: Vec3::NEG_X, ..ray }], &mut nearest);
    assert_eq!(nearest, [Some(hits[0]), None]);
    let ball = Capsule::sphere(start, 0.5);
    let sweep =
        |layers| world.sweep(&ball, Vec3::X * 99.0, layers).map(|hit| (hit.target, (hit.distance * 1e3).round()));
    assert_eq!(
        [Layers::ALL, Layers::PHYSICS].map(sweep),
        [Some((player, 2200.0)), Some((crate_in(scenes[0]), 6999.0))]
    );
    world.overlap(
        Volume::Box { centre: start, size: Vec3::new(50.0, 1.0, 1.0), rotation: Quat::IDENTITY },
        Layers::ALL,
        &mut found,
    );
    assert_eq!(found, [crate_in(scenes[0]), crate_in(scenes[1]), player]);
}

#[test]
fn queries_follow_scenes_that_come_and_go() {
    let mut world = World::new(settings(|_| ()));
    let target = |world: &World| {
        world.raycast(&Ray::new(DVec3::new(0.0, 1.0, 8.0), Vec3::X, 999.0, Layers::ALL)).map(|it| it.target)
    };
    assert_eq!(target(&world), None);
    let (far, near) = (add(&mut world, "9,0", 8.0), add(&mut world, "2,0", 8.0));
    assert_eq!(target(&world), Some(crate_in(near)));
    world.remove_scene(near).unwrap();
    let stray = add(&mut world, "20,0", -300.0);
    assert_eq!(target(&world), Some(crate_in(far)));
    world.set_effect(Effect::Preview);
    world.step(FRAME);
    assert_eq!(target(&world), Some(crate_in(stray)));
}

#[test]
fn rays_sweeps_overlaps_and_the_walker_meet_the_terrain() {
    let mut world = World::new(settings(|_| ()));
    let terrain = HitTarget::Terrain(world.terrains_mut().add(TerrainSettings::flat()).unwrap());
    let above = DVec3::new(300.0, 5000.0, 200.0);
    let ray = Ray::new(above, Vec3::NEG_Y, 1e4, Layers::PHYSICS);
    let ground = world.raycast(&ray).unwrap();
    assert_eq!((ground.target, world.raycast(&Ray { layers: Layers::PLAYER, ..ray })), (terrain, None));
    let hit =
        world.sweep(&Capsule::sphere(ground.position + DVec3::Y * 3.0, 0.01), Vec3::Y * -9.0, Layers::PHYSICS).unwrap();
    assert!(hit.target == terrain && hit.position.distance(ground.position) < 0.02, "{hit:?} should be at {ground:?}");
    let mut found = Vec::new();
    world.overlap(Capsule::sphere(ground.position, 0.5), Layers::PHYSICS, &mut found);
    assert_eq!(found, [terrain]);

    let mut walker = Walker::new(ground.position + DVec3::Y);
    (0..60).for_each(|_| walker.walk(&world, Vec3::X, 1.0 / 30.0));
    let below = world.raycast(&Ray { origin: walker.position + DVec3::Y, ..ray }).unwrap();
    assert!(walker.is_grounded() && (0.99..1.15).contains(&below.distance), "{walker:?} is over {below:?}");
}

#[test]
fn a_tiny_sphere_stops_where_a_ray_does_anywhere_on_a_terrain() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut spread = || DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0;
    for preset in [TerrainSettings::flat(), TerrainSettings::planet()] {
        let (mut world, centre, shape) = (World::new(settings(|_| ())), preset.centre, preset.shape);
        world.terrains_mut().add(preset).unwrap();
        for _ in 0..40 {
            let (base, up) = match shape {
                metes::Shape::Flat { size } => (spread().with_y(0.0) * size / 4.0, DVec3::Y),
                metes::Shape::Planet { radius } => Some(spread().normalize()).map(|up| (up * radius, up)).unwrap(),
            };
            let cast = |origin, direction: DVec3| {
                world.raycast(&Ray::new(origin, direction.as_vec3(), 1e5, Layers::ALL)).unwrap()
            };
            let (start, direction) = (cast(centre + base + up * 2e4, -up).position + up * 30.0, spread() * 0.4 - up);
            let (wanted, motion) = (cast(start, direction), direction.as_vec3() * 1e6);
            let hit = world.sweep(&Capsule::sphere(start, 0.001), motion, Layers::ALL).unwrap();
            assert!(hit.position.distance(wanted.position) < 0.02, "{hit:?} should be {wanted:?}");
        }
        let mut found = Vec::new();
        world.overlap(Capsule::sphere(centre, f32::MAX), Layers::ALL, &mut found);
        assert!(
            found.len() <= 1 && world.sweep(&Capsule::sphere(centre + 1e7, 1.0), Vec3::X * 1e18, Layers::ALL).is_none()
        );
    }
}
