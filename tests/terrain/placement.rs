//! Ground that meets scenes.

use metes::glam::DVec3;
use metes::terrain::GroundError;
use metes::{Body, Manifest, MemoryFiles, Parcel, SceneId, Shape, TerrainSettings, World};

use crate::assert_mentions;
use crate::rig::{FRAME, Formula, at, small};

fn land(keys: &str, height: f32) -> TerrainSettings {
    TerrainSettings::from_toml(
        &format!("{keys}\ngrid = 17\n[[heights]]\nkind = 'constant'\nheight = {height}"),
        "land.toml",
    )
    .unwrap()
}

fn add_scene(world: &mut World, parcel: Parcel) -> SceneId {
    world.add_scene(&Manifest::new([parcel], parcel), MemoryFiles::default()).unwrap()
}

fn ground_y(world: &World, x: f64) -> f64 {
    world.terrains().iter().next().unwrap().ground_at(DVec3::new(x, 0.0, 8.0)).unwrap().position.y
}

#[test]
fn land_at_any_altitude_meets_a_scene_whichever_comes_first() {
    let parcel = Parcel::new(3, 0);
    for shape in ["shape = 'flat'\nsize = 4000", "shape = 'planet'\nradius = 6371000"] {
        for (height, scene_first) in [(1600.0, true), (1600.0, false), (-400.0, true), (-400.0, false)] {
            let mut world = World::default();
            scene_first.then(|| add_scene(&mut world, parcel));
            world.terrains_mut().add(land(shape, height)).unwrap();
            world.terrains_mut().set_view(at([300.0, 2.0, 8.0])).unwrap();
            world.terrains_mut().set_bodies(&[Body { position: DVec3::X * 300.0, radius: 2.0 }]).unwrap();
            world.terrains_mut().settle();
            if !scene_first {
                assert!(
                    (ground_y(&world, 300.0) - f64::from(height)).abs() < 0.1,
                    "with no scene it stays where it is"
                );
                add_scene(&mut world, parcel);
                world.terrains_mut().settle();
            }
            let (terrains, terrain) = (world.terrains(), world.terrains().iter().next().unwrap());
            assert!(
                ground_y(&world, 56.0) == 0.0
                    && ground_y(&world, 300.0).abs() < 0.1
                    && terrains.check_ground(&[parcel]).is_ok()
            );
            assert_eq!(terrain.ground_at(DVec3::X * 300.0).unwrap().height, height, "heights are still altitudes");
            assert!(
                terrain
                    .collision_meshes()
                    .any(|mesh| mesh.raycast(DVec3::new(300.0, 1.0, 0.0), DVec3::NEG_Y, 1.1).is_some())
            );
            let mut meshes = terrains.draws().iter().map(|node| terrains.mesh(node.mesh).unwrap());
            assert!(meshes.all(|mesh| **mesh == terrain.make_mesh(mesh.key).unwrap().unwrap()));
        }
    }
}

#[test]
fn later_scenes_do_not_move_the_ground_until_all_have_gone() {
    let (mut world, ramp) = (World::default(), Formula([0.0, 3000.0], |point: DVec3| 1000.0 + point.x as f32 / 4.0));
    world.terrains_mut().add(small(TerrainSettings::new(Shape::Flat { size: 8000.0 }, ramp), |_| ())).unwrap();
    let centre = |world: &mut World| {
        world.step(FRAME);
        world.terrains().iter().next().unwrap().settings().centre.y
    };
    let mut scenes = [0, 10, 20].map(|x| add_scene(&mut world, Parcel::new(x, 0))).to_vec();
    assert_eq!(centre(&mut world), -1042.0, "it meets the middle one");
    scenes.push(add_scene(&mut world, Parcel::new(200, 0)));
    assert_eq!(centre(&mut world), -1042.0);
    assert_mentions(world.terrains().check_ground(&[Parcel::new(200, 0)]).unwrap_err(), &["200,0", "shaft", "760"]);
    scenes.into_iter().for_each(|scene| world.remove_scene(scene).unwrap());
    add_scene(&mut world, Parcel::new(200, 0));
    assert_eq!(centre(&mut world), -1802.0);
}

#[test]
fn a_terrain_that_is_placed_stays_where_it_is() {
    for (keys, y) in
        [("centre = [0, 0, 0]", -400.0), ("centre = [0, 390, 0]", -10.0), ("level_under_scenes = false", -400.0)]
    {
        let mut world = World::default();
        add_scene(&mut world, Parcel::new(0, 0));
        world.terrains_mut().add(land(&format!("shape = 'flat'\nsize = 4000\n{keys}"), -400.0)).unwrap();
        assert_eq!(ground_y(&world, 300.0), y);
        let is_pillar = world
            .terrains()
            .check_ground(&[Parcel::new(0, 0)])
            .is_err_and(|error| error.to_string().contains("pillar"));
        assert_eq!(is_pillar, keys == "centre = [0, 0, 0]");
    }
}

#[test]
fn a_scene_has_level_ground_or_is_told_why_not() {
    for shape in ["shape = 'flat'\nsize = 1000", "shape = 'planet'\nradius = 1000", "shape = 'planet'\nradius = 100"] {
        let mut errors = Vec::new();
        for parcel in [0, 2, 20, 30, 31, 45, 80, -5000].map(|x| Parcel::new(x, 0)) {
            let mut world = World::default();
            add_scene(&mut world, parcel);
            world.terrains_mut().add(land(shape, 20.0)).unwrap();
            let corners = [[0.1, 0.1], [15.9, 15.9]].map(|[x, z]| parcel.corner() + DVec3::new(x, 3.0, z));
            let is_met = corners.iter().all(|&over| {
                world.terrains().raycast(over, DVec3::NEG_Y, 4.0).is_some_and(|(_, hit)| hit.position.y.abs() < 1e-6)
            });
            let checked = world.terrains().check_ground(&[parcel]);
            assert_eq!(checked.is_ok(), is_met, "{parcel} on {shape}: {checked:?}");
            errors.extend(checked.err());
        }
        assert!((2..=6).contains(&errors.len()), "{errors:?}");
        assert_eq!(matches!(errors[0], GroundError::BeyondEdge { .. }), shape.contains("flat"));
        assert_mentions(errors[errors.len() - 1], &["-5000,0", "no ground", "`centre`"]);
    }
}
