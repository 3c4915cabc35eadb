//! Terrain with no scenes and no GPU: a walk across it, with a stand-in for a renderer.
//!
//! Give it `flat`, `planet` or a TOML file. With none, it takes `island.toml`.

use std::collections::HashMap;
use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use metes::glam::DVec3;
use metes::{Body, Camera, MeshChange, TerrainSettings, Terrains};

fn walk() -> Result<(), Box<dyn Error>> {
    let name =
        std::env::args_os().nth(1).unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/island.toml").into());
    let mut terrains = Terrains::default();
    let id = terrains.add(TerrainSettings::preset_or_file(name)?)?;
    let (mut uploaded, mut changes) = (HashMap::new(), Vec::new());

    for stop in 0..5 {
        let ground = terrains.get(id)?.ground_at(DVec3::Z * 100.0 * f64::from(stop)).ok_or("the terrain ends here")?;
        let eye = ground.position + DVec3::Y * 1.7;
        terrains.set_view(Camera::looking_at(eye, eye + DVec3::Z, DVec3::Y))?;
        terrains.set_bodies(&[Body { position: eye, radius: 10.0 }])?;
        // A game calls only `update`, and detail arrives over the next frames.
        terrains.update(Duration::from_millis(16));
        terrains.settle();

        terrains.take_mesh_changes(&mut changes);
        for change in changes.drain(..) {
            match change {
                MeshChange::Upload(id, mesh) => uploaded.insert(id, mesh),
                MeshChange::Release(id) => uploaded.remove(&id),
            };
        }
        let triangles: usize = terrains.draws().iter().map(|node| uploaded[&node.mesh].grid.indices().len() / 3).sum();
        let drop = terrains.get(id)?.raycast(eye, DVec3::NEG_Y, 10.0).map_or(f64::INFINITY, |hit| hit.distance);
        let (height, nodes) = (ground.height, terrains.draws().len());
        println!("height {height:6.2} m, {drop:.2} m underfoot, {nodes} nodes of {triangles} triangles in view");
    }
    Ok(())
}

fn main() -> ExitCode {
    walk().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
