use std::collections::HashMap;
use std::sync::{Arc, RwLock};

use fastrand::Rng;
use metes::glam::{DVec3, Vec3Swizzles};
use metes::terrain::{CollisionChange, Edit, EditKind, Edits};
use metes::{Body, NodeKey, Shape, TerrainSettings};

use crate::assert_mentions;
use crate::picture::Picture;
use crate::rig::{FRAME, Formula, Rig, at, direction, small};

const SQUARE: Shape = Shape::Flat { size: 4096.0 };

fn edit(rig: &mut Rig, position: DVec3, radius: f64, kind: EditKind) {
    rig.terrains.edit(rig.terrain().id(), Edit { position, radius, kind }).unwrap();
}

fn height(rig: &Rig, position: DVec3) -> f32 {
    rig.terrain().ground_at(position).unwrap().height
}

/// Runs the jobs a few at a time, with no hole or crack in any frame. Then the picture, the collision meshes and the
/// queries must all have the ground at `foot`.
#[track_caller]
fn watch_until_settled(rig: &mut Rig, eye: DVec3, foot: DVec3) {
    let (rng, up) = (&mut Rng::with_seed(8), rig.terrain().settings().shape.up(foot - rig.terrain().settings().centre));
    let from = foot + up * 20.0 + DVec3::new(1e-3, 2e-3, 3e-3).reject_from(up);
    assert!(rig.terrain().ground_at(foot).unwrap().position.distance(foot) < 0.01, "queries wait for no mesh");
    assert!((rig.terrain().raycast(from, -up, 50.0).unwrap().distance - 20.0).abs() < 0.1);
    while !rig.terrains.is_settled() {
        rig.run_random_jobs(rng, 12);
        rig.step(at(eye), FRAME * 10);
        rig.assert_covered_once();
        Picture::new(rig, rng.f32()).assert_no_cracks(rig, eye, rng, 20);
    }
    let solid = rig.terrain().collision_meshes().find_map(|mesh| mesh.raycast(from, -up, 50.0)).unwrap();
    let seen = Picture::new(rig, 0.5).look(from, from - up).unwrap();
    assert!((solid.distance - 20.0).abs() < 0.1 && (seen.distance - 20.0).abs() < 0.1, "{solid:?} and {seen:?}");
    for mesh in rig.uploaded.values() {
        assert!(**mesh == rig.terrain().make_mesh(mesh.key).unwrap().unwrap(), "{} is stale", mesh.key);
    }
}

#[test]
fn a_dig_remakes_only_its_nodes_and_then_everything_agrees() {
    let planet = TerrainSettings::planet();
    let [edge, corner] = [DVec3::new(1.0, 1.0, 0.3), DVec3::ONE].map(|way| planet.centre + way);
    let places = [DVec3::new(703.0, 0.0, -291.0), DVec3::ZERO, edge, corner];
    for (settings, place) in
        [TerrainSettings::flat(), TerrainSettings::flat(), planet.clone(), planet].into_iter().zip(places)
    {
        let (shape, centre) = (settings.shape, settings.centre);
        let mut rig = Rig::new(small(settings, |it| it.detail = 0.7));
        let position = rig.terrain().ground_at(place).unwrap().position;
        let (up, rng) = (shape.up(position - centre), &mut Rng::with_seed(1));
        let eye = position + (up + direction(rng) * 0.2) * 4.0;
        rig.terrains.set_bodies(&[Body { position, radius: 12.0 }]).unwrap();
        rig.settle(at(eye));
        let (held, uploads) = (rig.uploaded.len(), rig.uploads);
        edit(&mut rig, position, 8.0, EditKind::Lower(8.0));
        watch_until_settled(&mut rig, eye, position - up * 8.0);
        // The other places are a vertex of every level, so every level changes there.
        assert!(place.x != 703.0 || rig.uploads - uploads < held / 8, "{} of {held}", rig.uploads - uploads);
    }
}

#[test]
fn a_users_own_source_is_remade_where_it_is_invalidated() {
    let (depth, pit) = (Arc::new(RwLock::new(0.0)), DVec3::new(300.0, 0.0, -77.0));
    let source = Formula([-50.0, 0.0], {
        let depth = depth.clone();
        move |point: DVec3| -*depth.read().unwrap() * (2.0 - point.distance(pit) as f32 / 4.0).clamp(0.0, 1.0)
    });
    let (mut rig, eye) =
        (Rig::new(small(TerrainSettings::new(SQUARE, source), |it| it.detail = 0.0)), pit + DVec3::new(0.3, 2.0, -1.1));
    rig.terrains.set_bodies(&[Body { position: pit, radius: 10.0 }]).unwrap();
    rig.settle(at(eye));
    let before: Vec<_> = rig.uploaded.values().cloned().collect();
    *depth.write().unwrap() = 8.0;
    rig.terrains.invalidate(rig.terrain().id(), pit, 8.0).unwrap();
    watch_until_settled(&mut rig, eye, pit.with_y(-8.0));
    let far: Vec<_> = before.iter().filter(|mesh| mesh.origin.distance(pit) > 12.0 + f64::from(mesh.radius)).collect();
    assert!(far.len() > 10 && far.iter().all(|old| rig.uploaded.values().any(|mesh| Arc::ptr_eq(old, mesh))));
}

#[test]
fn each_kind_of_edit_does_its_work_inside_its_circle_only() {
    let bumps = |point: DVec3| (point.x / 10.0 + (point.x * 1.3).sin() * (point.z * 1.1).cos()) as f32;
    let (rng, middle) = (&mut Rng::with_seed(4), DVec3::new(100.0, 13.0, 50.0));
    for kind in [
        EditKind::Raise(5.0),
        EditKind::Lower(5.0),
        EditKind::Flatten(1.0),
        EditKind::Flatten(0.5),
        EditKind::Smooth(1.0),
    ] {
        let mut rig = Rig::new(TerrainSettings::new(SQUARE, Formula([-300.0, 300.0], bumps)));
        edit(&mut rig, middle, 20.0, kind);
        for _ in 0..500 {
            // On the vertices, which are half a metre apart.
            let point = ((middle + direction(rng) * 26.0).with_y(0.0) * 2.0).round() / 2.0;
            let (was, now, distance) = (bumps(point), height(&rig, point), point.xz().distance(middle.xz()));
            let (wanted, allowed) = match kind {
                EditKind::Raise(_) => (was + 5.0, 1e-4),
                EditKind::Lower(_) => (was - 5.0, 1e-4),
                EditKind::Flatten(share) => (was + (13.0 - was) * share, 1e-4),
                _ => (point.x as f32 / 10.0, 0.05),
            };
            assert!(distance > 10.0 || (now - wanted).abs() < allowed, "{kind:?} gave {now} for {wanted}");
            assert!(distance < 20.0 || now == was);
            assert!(now >= was.min(wanted) - allowed && now <= was.max(wanted) + allowed);
        }
    }
}

#[test]
fn a_mound_has_true_normals_and_leaves_level_ground_level() {
    let mut rig = Rig::new(TerrainSettings::new(SQUARE, 0.0));
    rig.terrains.set_level_ground([[0, 0]], true);
    edit(&mut rig, DVec3::new(30.0, 0.0, 8.0), 40.0, EditKind::Raise(6.0));
    assert_eq!([8.0, 23.9, 28.0, 45.0].map(|x| height(&rig, DVec3::new(x, 0.0, 8.0))), [0.0, 0.0, 6.0, 6.0]);
    for x in 30..75 {
        let ground = |dx: f64, dz: f64| rig.terrain().ground_at(DVec3::new(f64::from(x) + dx, 0.0, 15.0 + dz)).unwrap();
        let [east, north] =
            [[0.5, 0.0], [0.0, 0.5]].map(|[dx, dz]| ground(dx, dz).position - ground(-dx, -dz).position);
        assert!(north.cross(east).normalize().as_vec3().distance(ground(0.0, 0.0).normal) < 1e-3, "at {x}");
    }
}

#[test]
fn saved_edits_give_the_same_ground_and_damaged_ones_are_named() {
    let (folder, text) = (tempfile::tempdir().unwrap(), "shape = 'planet'\nradius = 3000\n");
    let load = |text: &str| TerrainSettings::from_toml(text, folder.path().join("moon.toml"));
    let (mut rig, path) = (Rig::new(load(text).unwrap()), folder.path().join("dug.edits"));
    assert!(Edits::from_bytes(&rig.terrain().settings().edits.to_bytes()).unwrap().is_empty());
    let places = [DVec3::ZERO, DVec3::new(2000.0, -1000.0, 2000.0)];
    places.iter().for_each(|&place| edit(&mut rig, place, 5.0, EditKind::Raise(2.5)));
    rig.terrain().settings().edits.save(&path).unwrap();
    for keys in ["", "grid = 17\nmax_level = 4\n"] {
        let again = Rig::new(load(&format!("{text}{keys}edits = 'dug.edits'")).unwrap());
        assert_eq!(again.terrain().settings().edits, rig.terrain().settings().edits);
        assert_eq!(places.map(|place| height(&again, place)), [2.5; 2]);
    }
    assert_mentions(load("shape = 'flat'\nsize = 9\nedits = 'dug.edits'").unwrap_err(), &["edits", "Planet", "Flat"]);
    assert_mentions(load(&format!("{text}edits = 'gone.edits'")).unwrap_err(), &["gone.edits"]);
    let bytes = std::fs::read(&path).unwrap();
    assert!((0..bytes.len()).all(|length| Edits::from_bytes(&bytes[..length]).is_err()));
    std::fs::write(&path, [&bytes[..], &[0]].concat()).unwrap();
    assert_mentions(Edits::load(&path).unwrap_err(), &["dug.edits", "damaged"]);
}

#[test]
fn the_saved_form_is_frozen() {
    let mut settings = TerrainSettings::new(Shape::Flat { size: 1000.0 }, 0.0);
    settings.edits = Edits::from_bytes(include_bytes!("../../fuzz/seeds/heightmap/dig.edits")).unwrap();
    // Its one tile is node 2,5 of level 3, and falls by 4 m from west to east.
    assert_eq!(height(&Rig::new(settings), DVec3::new(-187.5, 0.0, 150.0)), -2.0);
}

#[test]
fn an_impossible_edit_is_refused_and_changes_nothing() {
    let mut rig = Rig::new(TerrainSettings::flat());
    let (id, good) = (rig.terrain().id(), Edit { position: DVec3::ZERO, radius: 1.0, kind: EditKind::Raise(1.0) });
    for (edit, word) in [
        (Edit { position: DVec3::NAN, ..good }, "position"),
        (Edit { radius: 513.0, ..good }, "512"),
        (Edit { kind: EditKind::Lower(f32::NAN), ..good }, "height"),
        (Edit { kind: EditKind::Smooth(2.0), ..good }, "strength"),
    ] {
        assert_mentions(rig.terrains.edit(id, edit).unwrap_err(), &[word]);
    }
    assert_mentions(rig.terrains.invalidate(id, DVec3::ZERO, -1.0).unwrap_err(), &["radius"]);
    rig.terrains.edit(id, Edit { position: DVec3::X * 1e6, ..good }).unwrap();
    assert!(rig.terrain().settings().edits.is_empty());
}

#[test]
fn the_list_of_changes_keeps_a_copy_of_the_collision_meshes_exact() {
    let (rng, mut rig) = (&mut Rng::with_seed(6), Rig::new(small(TerrainSettings::flat(), |_| ())));
    let (mut copy, mut changes, mut replaced) = (HashMap::<NodeKey, _>::new(), Vec::new(), 0);
    for frame in 0..=200 {
        let position = direction(rng).with_y(0.0) * 20.0;
        match rng.u8(..8) {
            _ if frame == 200 => rig.terrains.remove(rig.terrain().id()).unwrap(),
            0 => rig.terrains.set_bodies(&[Body { position, radius: 8.0 }]).unwrap(),
            1 | 2 => edit(&mut rig, position, 6.0, EditKind::Raise(0.5)),
            _ => rig.run_random_jobs(rng, 6),
        }
        rig.terrains.update(FRAME);
        if frame == 200 || rng.bool() {
            rig.terrains.take_collision_changes(&mut changes);
            let before = copy.clone();
            for change in changes.drain(..) {
                match change {
                    CollisionChange::Remove(_, key) => assert!(copy.remove(&key).is_some()),
                    CollisionChange::Add(_, key, mesh) => {
                        replaced += before.get(&key).inspect(|old| assert!(!Arc::ptr_eq(old, &mesh))).iter().len();
                        assert!(copy.insert(key, mesh).is_none());
                    }
                }
            }
            let meshes: Vec<_> = rig.terrains.iter().flat_map(|terrain| terrain.collision_meshes()).collect();
            assert!(meshes.len() == copy.len() && meshes.iter().all(|mesh| Arc::ptr_eq(mesh, &copy[&mesh.mesh().key])));
        }
    }
    assert!(replaced > 10 && copy.is_empty(), "{replaced}");
}
