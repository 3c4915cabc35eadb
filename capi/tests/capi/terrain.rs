use std::collections::BTreeSet;
use std::ffi::CString;
use std::ptr::null_mut;

use engine::{Camera, TerrainSettings, World};
use metes::*;

use crate::*;

const HILLS: &str =
    "shape = 'flat'\nsize = 512\ngrid = 17\n[[heights]]\nkind = 'fractal'\nwavelength = 90\noctaves = 3\nheight = 20";

pub fn write_hills(folder: &tempfile::TempDir) -> std::path::PathBuf {
    let path = folder.path().join("hills.toml");
    std::fs::write(&path, HILLS).unwrap();
    path
}

fn add_hills(world: MetesWorld) -> MetesTerrain {
    let folder = tempfile::tempdir().unwrap();
    let path = CString::new(write_hills(&folder).to_str().unwrap()).unwrap();
    get!(metes_terrain_add(world, path.as_ptr()))
}

/// Applies the changes as a renderer would.
fn update(world: MetesWorld, which: u32, held: &mut BTreeSet<MetesMesh>) {
    for MetesMeshChange { mesh, is_new } in list!(metes_terrains_take_mesh_changes(world, which)) {
        assert!(if is_new == 1 { held.insert(mesh) } else { held.remove(&mesh) });
        let status = status!(metes_mesh_info(world, mesh, &mut Default::default()));
        assert_eq!(status, if is_new == 1 { METES_OK } else { METES_ERROR_STALE_HANDLE });
    }
}

#[test]
fn a_renderer_that_follows_the_changes_draws_what_rust_would() {
    let (world, mut rust, mut held) = (new_world(), World::default(), BTreeSet::new());
    let terrain = add_hills(world);
    rust.terrains_mut().add(TerrainSettings::from_toml(HILLS, "hills.toml").unwrap()).unwrap();
    for stop in 0..6 {
        let camera = Camera { position: [90.0 * f64::from(stop) - 220.0, 25.0, 0.0].into(), ..Camera::default() };
        let Camera { vertical_fov, aspect, layers, .. } = camera;
        let pose = camera.pose().into();
        ok!(metes_world_set_camera(world, &MetesCamera { pose, vertical_fov, aspect, screen_height: 1080, layers }));
        ok!(metes_terrains_settle(world));
        rust.set_camera(camera).unwrap();
        rust.terrains_mut().settle();
        let draws = list!(metes_terrains_draws(world));
        // Some meshes then come and go between two updates.
        if stop % 3 == 1 {
            continue;
        }
        update(world, METES_MESHES_DRAWN, &mut held);
        assert!(draws.len() == rust.terrains().draws().len() && draws.len() > 1);
        for (draw, expected) in draws.iter().zip(rust.terrains().draws()) {
            let mesh = rust.terrains().mesh(expected.mesh).unwrap();
            let origin = mesh.origin.into();
            assert!(held.contains(&draw.mesh));
            assert_eq!(*draw, MetesDraw { mesh: draw.mesh, terrain, origin, dither_from: 0.0, dither_to: 1.0 });
            let vertices = list!(metes_mesh_vertices(world, draw.mesh));
            let floats = |it: MetesVec3| [it.x, it.y, it.z];
            let vertices = vertices.iter().map(|it| (floats(it.position), floats(it.normal)));
            assert!(vertices.eq(mesh.vertices.iter().map(|it| (it.position, it.normal))));
            assert_eq!(list!(metes_mesh_indices(world, draw.mesh)), mesh.grid.indices());
        }
    }
    ok!(metes_terrain_remove(world, terrain));
    assert_eq!(list!(metes_terrains_draws(world)), []);
    update(world, METES_MESHES_DRAWN, &mut held);
    assert!(held.is_empty());
}

#[test]
fn an_edit_reaches_heights_rays_and_collision_meshes() {
    let (world, mut held) = (new_world(), BTreeSet::new());
    let (terrain, position) = (add_hills(world), point(0.0, 100.0, 0.0));
    let height = || -> f32 { get!(metes_terrain_heights(world, terrain, &position, 1)) };
    ok!(metes_terrains_set_bodies(world, &MetesBody { position: point(0.0, height().into(), 0.0), radius: 3.0 }, 1));
    ok!(metes_terrains_settle(world));
    update(world, METES_MESHES_COLLISION, &mut held);
    let (before, old) = (height(), held.clone());

    let edit = MetesEdit { position, radius: 8.0, kind: METES_EDIT_LOWER, amount: 3.0 };
    fails!(metes_terrain_edit(world, terrain, &MetesEdit { kind: 4, ..edit }), METES_ERROR_ARGUMENT, "METES_EDIT_");
    ok!(metes_terrain_edit(world, terrain, &edit));
    assert!((height() - (before - 3.0)).abs() < 0.01);
    let down = MetesVec3 { x: 0.0, y: -1.0, z: 0.0 };
    let ray = MetesRay { origin: position, direction: down, max_distance: 500.0, layers: METES_LAYER_PHYSICS };
    let hit: MetesHit = get!(metes_world_raycast(world, &ray, 1));
    assert_eq!((hit.target.kind, hit.target.handle), (METES_TARGET_TERRAIN, terrain));
    assert!((hit.position.y - f64::from(height())).abs() < 0.1);

    ok!(metes_terrains_settle(world));
    update(world, METES_MESHES_COLLISION, &mut held);
    assert!(!held.is_empty() && held != old);
    for &mesh in &held {
        let (info, indices): (MetesMeshInfo, _) =
            (get!(metes_mesh_info(world, mesh)), list!(metes_mesh_indices(world, mesh)));
        assert_eq!((info.vertex_count, info.index_count, indices.iter().max()), (17 * 17, 16 * 16 * 6, Some(&288)));
    }
    fails!(metes_terrains_take_mesh_changes(world, 2, null_mut(), 0, &mut 0), METES_ERROR_ARGUMENT, "METES_MESHES_");
    fails!(metes_terrain_add(world, c"no.toml".as_ptr(), &mut 0), METES_ERROR_FILE, "no.toml");
}
