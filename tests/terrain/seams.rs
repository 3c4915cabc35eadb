//! Borders, cracks and precision.

use std::collections::HashMap;

use fastrand::Rng;
use metes::glam::{DVec3, Vec3};
use metes::{Grid, Jobs, NodeKey, Shape, TerrainSettings, Terrains};

use crate::backends;
use crate::picture::Picture;
use crate::rig::{EARTH, Formula, RADIUS, Rig, at, direction, small};

#[test]
fn every_grid_faces_outward_and_stays_in_its_bounds() {
    for (grid, face) in Grid::ALL.into_iter().flat_map(|grid| (0..6).map(move |face| (grid, face))) {
        let rig = Rig::new(small(TerrainSettings::planet(), |it| it.grid = grid));
        let mesh = rig.terrain().make_mesh(NodeKey { face, level: 2 + 3 * face, x: 1, y: 2 }).unwrap().unwrap();
        assert_eq!(mesh.vertices.len(), grid.vertex_count());
        let up = (mesh.origin - rig.terrain().settings().centre).normalize();
        for (n, triangle) in grid.indices().as_chunks::<3>().0.iter().enumerate() {
            let [a, b, c] = triangle.map(|vertex| mesh.position(vertex.into()));
            let outward = if 3 * n < grid.surface_indices().len() { up } else { (a - mesh.origin).reject_from(up) };
            assert!((b - a).cross(c - a).dot(outward) > 0.0, "triangle {n} of face {face}");
        }
        for vertex in &mesh.vertices {
            let (position, drop) = (Vec3::from(vertex.position), mesh.skirt_drop);
            let nearest = drop * (position.dot(drop) / drop.length_squared()).clamp(0.0, 1.0);
            assert!(position.distance(nearest) <= mesh.radius * 1.0001 && Vec3::from(vertex.normal).is_normalized());
        }
    }
}

#[test]
fn every_back_end_makes_the_same_meshes() {
    let meshes = backends().into_iter().map(|simd| {
        let mut terrains = Terrains::new(simd, Jobs::single_threaded());
        terrains.set_level_ground([[0, 0], [3, 1]], true);
        [TerrainSettings::planet(), TerrainSettings::flat()].map(|settings| {
            let id = terrains.add(settings).unwrap();
            let middle = |level| NodeKey { face: 0, level, x: (1 << level) / 2, y: (1 << level) / 2 };
            (0..14)
                .map(|level| terrains.get(id).unwrap().make_mesh(middle(level)).unwrap().unwrap())
                .collect::<Vec<_>>()
        })
    });
    let meshes = Vec::from_iter(meshes);
    assert!(meshes.iter().all(|other| *other == meshes[0]));
}

#[test]
fn shared_vertices_agree_across_levels_and_cube_edges() {
    let waves =
        Formula([-90.0, 90.0], |point: DVec3| ((point.x + 2.0 * point.y - point.z) / 700.0).sin() as f32 * 90.0);
    for settings in [TerrainSettings::planet(), TerrainSettings::new(EARTH, waves)] {
        let centre = settings.centre;
        let mut rig = Rig::new(small(settings, |it| it.detail = 0.5));
        rig.settle(at(rig.terrain().ground_at(centre + DVec3::new(1.0, 1.0, 0.99999)).unwrap().position));
        let (mut seen, mut across_faces, mut across_levels) = (HashMap::new(), 0, 0);
        for mesh in rig.terrains.draws().iter().map(|node| &rig.uploaded[&node.mesh]) {
            for (index, key) in (0..17 * 17).map(|index| (index, mesh.key)) {
                // The vertex's place on the cube, in whole steps of the finest grid there can be.
                let line =
                    |node: u32, step: usize| ((i64::from(node) * 16 + step as i64) << (25 - key.level)) - (1 << 28);
                let (u, v, end) = (line(key.x, index % 17), line(key.y, index / 17), 1 << 28);
                let place = [[u, end, v], [v, -end, u], [end, v, u], [-end, u, v], [v, u, end], [u, v, -end]];
                if let Some((other, other_index)) = seen.insert(place[usize::from(key.face)], (mesh, index)) {
                    let gap = mesh.position(index).distance(other.position(other_index));
                    assert!(gap <= f64::from((mesh.radius + other.radius) * f32::EPSILON), "{gap} at {key}");
                    assert_eq!(mesh.vertices[index].normal, other.vertices[other_index].normal);
                    across_faces += usize::from(other.key.face != key.face);
                    across_levels += usize::from(other.key.level != key.level);
                }
            }
        }
        assert!(across_faces > 100 && across_levels > 100);
    }
}

#[test]
fn skirts_reach_under_neighbours_of_every_level() {
    let rng = &mut Rng::with_seed(5);
    for settings in [TerrainSettings::planet(), TerrainSettings::flat()] {
        let rig = Rig::new(small(settings, |_| ()));
        let TerrainSettings { shape, centre, .. } = *rig.terrain().settings();
        let deepest = rig.terrain().settings().deepest_level();
        for _ in 0..60 {
            // One node of each level, all with their first row on the same line.
            let (first, x) = (rng.u8(..deepest), rng.u32(..1 << deepest));
            let y = rng.u32(..1 << first) << (deepest - first);
            let key = |level| NodeKey { face: 0, level, x: x >> (deepest - level), y: y >> (deepest - level) };
            let meshes: Vec<_> =
                (first..=deepest).map(|level| rig.terrain().make_mesh(key(level)).unwrap().unwrap()).collect();
            let height_along = |row: usize| {
                meshes.iter().map(move |mesh| {
                    let place = (f64::from(x) + 0.5) / f64::from(1 << (deepest - mesh.key.level)) % 1.0 * 16.0;
                    let [from, to] = [0, 1].map(|next| mesh.position(row * 17 + place as usize + next));
                    shape.height_of(from.lerp(to, place.fract()) - centre)
                })
            };
            let (lowest_border, highest_foot) = (height_along(0).reduce(f64::min), height_along(17).reduce(f64::max));
            assert!(highest_foot < lowest_border, "{highest_foot:?} over {lowest_border:?} at {}", key(deepest));
        }
    }
}

#[test]
fn nothing_shows_through_a_cliff_a_slot_or_a_cube_edge() {
    look_for_cracks(0.5);
}

#[test]
fn nothing_shows_through_with_the_default_detail() {
    look_for_cracks(TerrainSettings::planet().detail);
}

fn look_for_cracks(detail: f64) {
    let rng = &mut Rng::with_seed(79);
    let cliff = Formula([0.0, 1000.0], |point: DVec3| if point.x + 0.3 * point.z > 40.0 { 1000.0 } else { 0.0 });
    let slot = Formula([0.0, 1000.0], |point: DVec3| if (point.z - 21.0).abs() < 3.0 { 0.0 } else { 1000.0 });
    let flat = Shape::Flat { size: 8192.0 };
    let planet = TerrainSettings::planet();
    let on_edge = Rig::new(planet.clone()).terrain().ground_at(planet.centre + DVec3::new(1.0, 1.0, 0.3)).unwrap();
    for (settings, eye) in [
        (TerrainSettings::new(flat, cliff), DVec3::new(-300.0, 400.0, 7.0)),
        (TerrainSettings::new(flat, slot), DVec3::new(5.0, 1030.0, 21.0)),
        (planet, on_edge.position + DVec3::new(400.0, 500.0, 0.0)),
    ] {
        let (mut rig, mut pictures) = (Rig::new(small(settings, |it| it.detail = detail)), 0);
        rig.terrains.set_screen_height(270.try_into().unwrap());
        // Nearest first and a few at a time, so that levels are far apart.
        while !rig.terrains.is_settled() {
            (0..24.max(rig.uploaded.len() / 4)).for_each(|_| _ = rig.terrains.run_job(0));
            rig.step(at(eye), std::time::Duration::from_secs(1));
            let picture = Picture::new(&rig, 0.5);
            if picture.is_over_ground(&rig, eye) {
                picture.assert_no_cracks(&rig, eye, rng, 60);
                pictures += 1;
            }
        }
        assert!(pictures > 3);
    }
}

#[test]
fn steps_of_a_centimetre_are_smooth_anywhere_on_the_planet() {
    let (rng, rig) = (&mut Rng::with_seed(43), Rig::new(TerrainSettings::planet()));
    let (terrain, centre) = (rig.terrain(), rig.terrain().settings().centre);
    for _ in 0..40 {
        let up = direction(rng);
        let walk = (0..100).map(|step| centre + up * RADIUS + up.any_orthonormal_vector() * 0.01 * f64::from(step));
        let heights: Vec<_> = walk.map(|place| terrain.ground_at(place).unwrap().height).collect();
        // An `f32` position would give treads half a metre long, with risers of a decimetre in the mountains.
        // Rounding alone leaves a few millimetres there.
        let mut bends: Vec<_> = heights.windows(3).map(|h| (h[0] - 2.0 * h[1] + h[2]).abs()).collect();
        bends.sort_by(f32::total_cmp);
        assert!(bends[bends.len() - 3] < 0.01, "{heights:?}");

        let key = NodeKey { face: rng.u8(..6), level: 19, x: rng.u32(..1 << 19), y: rng.u32(..1 << 19) };
        let mesh = terrain.make_mesh(key).unwrap().unwrap();
        assert!(mesh.radius < 60.0 && terrain.settings().spacing(19) < 1.0);
        for vertex in (0..33 * 33).step_by(97) {
            let ground = terrain.ground_at(mesh.position(vertex)).unwrap();
            assert!(ground.position.distance(mesh.position(vertex)) < 0.01);
        }
    }
}
