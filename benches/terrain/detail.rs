//! The triangles of a dive from orbit, with detail by error on the screen and by distance.

use std::collections::HashMap;

use metes::glam::DVec3;
use metes::stress::dive;
use metes::{Camera, Jobs, NodeKey, Simd, Terrain, TerrainMesh, TerrainSettings, Terrains};

const STOPS: u32 = 24;
const SCREEN_HEIGHT: f64 = 1080.0;

/// For each cell of a node, the middle of its worst edge, and how far that is from the exact surface.
type Errors = HashMap<NodeKey, Vec<(DVec3, f32)>>;

fn measure(terrain: &Terrain, mesh: &TerrainMesh) -> Vec<(DVec3, f32)> {
    let (TerrainSettings { shape, centre, .. }, side) = (terrain.settings(), mesh.grid.side());
    let cells = (0..side - 1).flat_map(|row| (0..side - 1).map(move |column| row * side + column));
    let edges = cells.flat_map(|near| [[near, near + 1], [near, near + side], [near + 1, near + side]]);
    let middles: Vec<_> = edges.map(|[a, b]| mesh.position(a).midpoint(mesh.position(b))).collect();
    let mut exact = vec![0.0; middles.len()];
    terrain.heights_at(&middles, &mut exact);
    let errors: Vec<_> = middles
        .iter()
        .zip(exact)
        .map(|(&at, exact)| (at, (shape.height_of(at - centre) as f32 - exact).abs()))
        .collect();
    errors.chunks(3).filter_map(|edges| edges.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1))).collect()
}

/// The mean triangles drawn at a stop, and the worst error in view at any stop, in pixels.
fn dive(settings: &TerrainSettings, errors: &mut Errors) -> (f64, f64) {
    let mut terrains = Terrains::new(Simd::detect(), Jobs::single_threaded());
    let (id, mut triangles, mut worst) = (terrains.add(settings.clone()).unwrap(), 0, 0f64);
    for stop in 0..=STOPS {
        let camera: Camera = dive::camera(settings, f64::from(stop) / f64::from(STOPS));
        terrains.set_view(camera).unwrap();
        terrains.settle();
        let (terrain, projection) = (terrains.get(id).unwrap(), camera.view_projection(0.1).as_dmat4());
        let pixels = SCREEN_HEIGHT / (2.0 * f64::from(camera.vertical_fov / 2.0).tan());
        for node in terrains.draws() {
            triangles += node.grid.indices().len() / 3;
            // No choice of detail can improve on the deepest level.
            if node.key.level < settings.deepest_level() {
                for &(at, error) in
                    &*errors.entry(node.key).or_insert_with(|| measure(terrain, terrains.mesh(node.mesh).unwrap()))
                {
                    let clip = projection * (at - camera.position).extend(1.0);
                    if clip.x.abs().max(clip.y.abs()) < clip.w {
                        worst = worst.max(f64::from(error) * pixels / at.distance(camera.position));
                    }
                }
            }
        }
    }
    (triangles as f64 / f64::from(STOPS + 1), worst)
}

pub fn triangles() {
    for (name, preset) in [("planet", TerrainSettings::planet()), ("flat", TerrainSettings::flat())] {
        let (errors, mut settings) = (&mut Errors::new(), preset.clone());
        settings.detail = 1.5;
        let (by_distance, limit) = dive(&settings, errors);
        println!(
            "A dive on `{name}` with detail = 1.5 draws {by_distance:.0} triangles, and its worst error is {limit:.1} pixels."
        );
        settings.detail = 0.0;
        // The loosest setting that is no worse.
        let mut tries = (0..60).map(|step| limit * 0.95f64.powi(step)).map(|pixel_error| {
            settings.pixel_error = pixel_error;
            (pixel_error, dive(&settings, errors))
        });
        let (pixel_error, (triangles, worst)) = tries.find(|&(_, (_, worst))| worst <= limit).unwrap();
        println!("  With pixel_error = {pixel_error:.1} it draws {triangles:.0}, and its worst error is {worst:.1}.");
        println!("  That is {:.2} of the triangles. The target is at most 0.5.", triangles / by_distance);
        let (triangles, worst) = dive(&preset, errors);
        println!(
            "  With the default of {} it draws {triangles:.0}, and its worst error is {worst:.1}.",
            preset.pixel_error
        );
    }
}
