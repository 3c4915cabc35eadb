use std::collections::HashSet;
use std::sync::Arc;

use fastrand::Rng;
use metes::glam::{DVec2, DVec3, Vec3Swizzles};
use metes::{Body, Manifest, MemoryFiles, Parcel, Shape, TerrainSettings, World};

use crate::picture::Picture;
use crate::rig::{FRAME, Rig, at, small};

#[test]
fn ground_under_a_scene_is_exactly_level_until_the_scene_goes() {
    for (settings, base) in
        [(TerrainSettings::flat(), Parcel::new(-40, 25)), (TerrainSettings::planet(), Parcel::new(150, -150))]
    {
        let mut world = World::default();
        let (terrain, middle) = (world.terrains_mut().add(small(settings, |_| ())).unwrap(), base.corner() + 8.0);
        world.terrains_mut().set_view(at(middle)).unwrap();
        world.terrains_mut().set_bodies(&[Body { position: middle, radius: 20.0 }]).unwrap();
        let underfoot = |world: &mut World| {
            world.terrains_mut().settle();
            world.terrains().get(terrain).unwrap().raycast(middle.with_y(500.0), DVec3::NEG_Y, 1e3).unwrap().position.y
        };
        let natural = underfoot(&mut world);
        assert!(natural.abs() > 1.0);

        let scene = world.add_scene(&Manifest::new([base], base), MemoryFiles::default()).unwrap();
        assert!(underfoot(&mut world).abs() < 1e-9);
        assert_eq!(world.terrains().get(terrain).unwrap().ground_at(middle).unwrap().position.y, 0.0);
        let mut level_vertices = 0;
        for mesh in world.terrains().draws().iter().map(|node| world.terrains().mesh(node.mesh).unwrap()) {
            for vertex in
                (0..17 * 17).filter(|&vertex| (mesh.position(vertex) - middle).xz().abs().max_element() < 10.0)
            {
                assert_eq!((mesh.position(vertex).y, mesh.vertices[vertex].normal), (0.0, [0.0, 1.0, 0.0]));
                level_vertices += 1;
            }
        }
        assert!(level_vertices > 400);

        world.remove_scene(scene).unwrap();
        assert_eq!(underfoot(&mut world), natural);
    }
}

#[test]
fn a_square_stays_level_while_a_scene_or_the_embedder_wants_it() {
    let (mut world, base) = (World::default(), Parcel::new(3, -2));
    let land = small(TerrainSettings::new(Shape::Flat { size: 4096.0 }, 20.0), |it| it.moves_to_scenes = false);
    let terrain = world.terrains_mut().add(land).unwrap();
    let height = |world: &mut World| {
        world.step(FRAME);
        world.terrains().get(terrain).unwrap().ground_at(base.corner() + 8.0).unwrap().height
    };
    let add_scene = |world: &mut World| world.add_scene(&Manifest::new([base], base), MemoryFiles::default()).unwrap();

    world.terrains_mut().set_level_ground([[3, -2]], true);
    let scene = add_scene(&mut world);
    world.remove_scene(scene).unwrap();
    assert_eq!(height(&mut world), 0.0, "the embedder still wants it level");

    let scene = add_scene(&mut world);
    world.terrains_mut().set_level_ground([[3, -2]], false);
    assert_eq!(height(&mut world), 0.0, "the scene still wants it level");

    world.remove_scene(scene).unwrap();
    assert_eq!(height(&mut world), 20.0);
}

#[test]
fn the_blend_follows_the_nearest_square_and_has_true_normals() {
    let rng = &mut Rng::with_seed(16);
    let squares: Vec<_> = (0..40).map(|_| [rng.i32(-40..40), rng.i32(-40..40)]).collect();
    for shape in [Shape::Flat { size: 4096.0 }, Shape::Planet { radius: 5000.0 }] {
        let (mut rig, mut blended, mut creases) = (Rig::new(TerrainSettings::new(shape, 30.0)), 0, 0);
        rig.terrains.set_level_ground(squares.clone(), true);
        rig.terrains.update(FRAME);
        let ground = |point: DVec3| rig.terrain().ground_at(point).unwrap();
        for _ in 0..2000 {
            let point = DVec3::new(rng.f64() - 0.5, 0.0, rng.f64() - 0.5) * 1500.0;
            let corners = squares.iter().map(|square| DVec2::from(square.map(f64::from)) * 16.0);
            let nearest = corners.map(|min| point.xz().distance(point.xz().clamp(min, min + 16.0))).fold(1e9, f64::min);
            let share = ((nearest - 8.0) / 96.0).clamp(0.0, 1.0);
            let plane = shape.height_of(point - rig.terrain().settings().centre);
            let expected = plane + (30.0 - plane) * share * share * (3.0 - 2.0 * share);
            assert!((f64::from(ground(point).height) - expected).abs() < 1e-4, "at {point}");

            let [east, north] = [DVec3::X, DVec3::Z]
                .map(|axis| ground(point + axis * 0.05).position - ground(point - axis * 0.05).position);
            // The distance to the nearest square has a crease where two are as near.
            creases += usize::from(north.cross(east).normalize().as_vec3().distance(ground(point).normal) > 2e-3);
            blended += usize::from(share > 0.0 && share < 1.0);
        }
        assert!(blended > 500 && creases < 10, "{blended} and {creases}");
    }
}

#[test]
fn only_nearby_meshes_are_remade_and_all_in_one_frame() {
    let (rng, eye) = (&mut Rng::with_seed(3), DVec3::new(-60.0, 130.0, 20.0));
    let mut rig = Rig::new(small(TerrainSettings::new(Shape::Flat { size: 65_536.0 }, 100.0), |_| ()));
    rig.settle(at(eye));
    let (before, uploads) = (rig.uploaded.clone(), rig.uploads);
    rig.terrains.set_level_ground([[5, 5]], true);
    while rig.uploads == uploads {
        rig.run_random_jobs(rng, 10);
        rig.step(at(eye), FRAME);
    }
    Picture::new(&rig, 0.5).assert_no_cracks(&rig, eye, rng, 300);
    let kept: HashSet<_> = before.values().map(Arc::as_ptr).collect();
    assert!(rig.uploads - uploads < before.len() / 3);
    for mesh in rig.uploaded.values() {
        assert!(**mesh == rig.terrain().make_mesh(mesh.key).unwrap().unwrap());
        let is_near = mesh.origin.distance(DVec3::new(88.0, 100.0, 88.0)) < 200.0 + 1.5 * f64::from(mesh.radius);
        assert!(is_near || kept.contains(&Arc::as_ptr(mesh)));
    }
}

#[test]
fn scenes_leave_a_distant_moon_and_a_terrain_that_opts_out_alone() {
    let moon = small(TerrainSettings::new(Shape::Planet { radius: 1000.0 }, 5.0), |it| it.centre.y = -1e5);
    let floor = small(TerrainSettings::new(Shape::Flat { size: 1000.0 }, 5.0), |it| it.level_under_scenes = false);
    for mut rig in [moon, floor].map(Rig::new) {
        rig.terrains.set_level_ground([[0, 0]], true);
        rig.terrains.settle();
        assert_eq!(rig.terrain().ground_at(DVec3::ONE).unwrap().height, 5.0);
    }
}

#[test]
fn flat_terrain_is_levelled_however_far_it_is_from_the_scenes() {
    for height in [700.0, -700.0] {
        let mut rig = Rig::new(small(TerrainSettings::new(Shape::Flat { size: 4000.0 }, height), |_| ()));
        let (middle, eye) = (DVec3::new(8.0, 0.0, 8.0), DVec3::new(8.0, 2.0, 8.0));
        rig.terrains.set_level_ground([[0, 0]], true);
        rig.terrains.set_bodies(&[Body { position: middle, radius: 2.0 }]).unwrap();
        rig.settle(at(eye));
        assert_eq!(rig.terrain().ground_at(middle).unwrap().position.y, 0.0);
        assert_eq!(rig.terrain().ground_at(DVec3::X * 200.0).unwrap().height, height);
        assert!(rig.terrain().raycast(eye, DVec3::NEG_Y, 5.0).unwrap().position.y.abs() < 1e-9);
    }
}

#[test]
fn a_small_planet_is_levelled_only_under_the_squares_near_its_ground() {
    let mut rig = Rig::new(small(TerrainSettings::new(Shape::Planet { radius: 1000.0 }, 0.0), |_| ()));
    // Their middles are 0, 192, 200 and 568 m up, and the limit is 196 m.
    rig.terrains.set_level_ground([[0, 0], [40, 0], [-42, 0], [75, 0]], true);
    rig.settle(at([1208.0, 2.0, 8.0]));
    let ground = |x| rig.terrain().ground_at(DVec3::new(x, 0.0, 8.0)).unwrap();
    assert_eq!([8.0, 648.0].map(|x| ground(x).position.y), [0.0; 2]);
    assert_eq!([-664.0, 1208.0].map(|x| ground(x).height), [0.0; 2]);
    assert!(rig.uploaded.values().all(|mesh| mesh.heights.max < 220.0));
}

#[test]
fn a_change_in_every_frame_holds_up_neither_level_ground_nor_detail_nor_collision() {
    let (rng, eye) = (&mut Rng::with_seed(5), DVec3::new(8.1, 30.0, 8.2));
    let mut rig =
        Rig::new(small(TerrainSettings::new(Shape::Flat { size: 4096.0 }, 20.0), |it| it.max_level = Some(6)));
    rig.terrains.set_bodies(&[Body { position: eye.with_y(0.0), radius: 2.0 }]).unwrap();
    rig.terrains.set_level_ground([[0, 0]], true);
    for frame in 0..301 {
        rig.terrains.set_level_ground([[3, 0]], frame % 2 == 0);
        rig.run_random_jobs(rng, 10);
        rig.step(at(eye), FRAME);
        rig.assert_covered_once();
        rig.assert_within_budget();
        let height = rig.terrain().ground_at(DVec3::new(56.0, 0.0, 8.0)).unwrap().height;
        assert_eq!(height == 0.0, frame % 2 == 0, "queries wait for no mesh");
    }
    let seen = Picture::new(&rig, 0.5).look(eye, eye.with_y(0.0)).unwrap();
    assert!(seen.node.level == 6 && (seen.distance - 30.0).abs() < 1e-6, "{seen:?}");
    assert!(rig.terrain().raycast(eye, DVec3::NEG_Y, 50.0).unwrap().position.y.abs() < 1e-9);
}

#[test]
fn a_change_that_waited_for_a_swap_is_not_lost() {
    let eye = DVec3::new(408.0, 30.0, 8.0);
    let mut rig = Rig::new(small(TerrainSettings::new(Shape::Flat { size: 4096.0 }, 20.0), |_| ()));
    rig.terrains.set_bodies(&[Body { position: eye.with_y(20.0), radius: 2.0 }]).unwrap();
    rig.settle(at(eye));
    for square in [[0, 0], [25, 0]] {
        rig.terrains.set_level_ground([square], true);
        rig.step(at(eye), FRAME);
    }
    rig.settle(at(eye));
    assert!(rig.terrain().raycast(eye, DVec3::NEG_Y, 50.0).unwrap().position.y.abs() < 1e-9);
    let seen = Picture::new(&rig, 0.5).look(eye, eye + DVec3::new(1e-4, -1.0, 2e-4)).unwrap();
    assert!((seen.distance - 30.0).abs() < 1e-3, "{seen:?}");
}

#[test]
fn a_scene_that_has_gone_leaves_no_mark_on_the_land_between_it_and_the_rest() {
    let kept = [[-9, 3], [-2, -17], [-3, -3]];
    let [roamed, fresh] = [&[[900, 900], [-5, -5], [-700, 2]][..], &[]].map(|gone| {
        let mut rig = Rig::new(small(TerrainSettings::flat(), |_| ()));
        rig.terrains.set_level_ground(kept.iter().chain(gone).copied(), true);
        gone.iter().for_each(|&square| rig.terrains.set_level_ground([square], false));
        // It is far over the land, and would need ground only if that were level.
        rig.terrains.set_bodies(&[Body { position: DVec3::splat(7000.0), radius: 1.0 }]).unwrap();
        rig.settle(at([7000.0, 500.0, 7000.0]));
        rig
    });
    assert_eq!(roamed.terrains.stats().collision_meshes, 0);
    for mesh in roamed.uploaded.values() {
        assert!(**mesh == fresh.terrain().make_mesh(mesh.key).unwrap().unwrap(), "{} differs", mesh.key);
    }
    for [x, z] in kept {
        assert_eq!(roamed.terrain().ground_at(Parcel::new(x, z).corner()).unwrap().position.y, 0.0);
    }
}
