//! A client in miniature: it loads a scene, feeds it bytes each frame, and acts on what Metes says.
//!
//! `cargo run --example embed [SCENE_FOLDER]`

use std::error::Error;
use std::time::Duration;

use metes::glam::Vec3;
use metes::{ComponentId, Entity, Manifest, MemoryFiles, Message, Parcel, Primitive, Transform, World};

const CART: Entity = Entity::new(60_000, 0);

/// Stands in for a scene's code, which drives a cart east and back.
fn messages_from_scene(frame: u32) -> Vec<u8> {
    let mut batch = Vec::new();
    let mut put =
        |component, data: &[u8]| Message::Put { entity: CART, component, timestamp: frame, data }.write(&mut batch);
    if frame == 0 {
        put(ComponentId::MESH_RENDERER, &Primitive::Box.to_mesh_renderer());
        put(ComponentId::MESH_COLLIDER, &Primitive::Box.to_mesh_collider());
    }
    let x = 38.0 - frame.abs_diff(30) as f32;
    put(ComponentId::TRANSFORM, &Transform::at(Vec3::new(x, 1.0, 8.0)).to_bytes());
    batch
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = World::default();
    let id = match std::env::args_os().nth(1) {
        Some(folder) => world.load_scene(folder)?,
        None => {
            let l_shape = [Parcel::new(0, 0), Parcel::new(0, 1), Parcel::new(1, 1)];
            world.add_scene(&Manifest::new(l_shape, l_shape[0]), MemoryFiles::default())?
        }
    };

    let frame_time = Duration::from_millis(16);
    for frame in 0..60 {
        // A bad batch is one scene's trouble: it changes nothing, and the world goes on.
        if let Err(error) = world.scene_mut(id)?.apply(&messages_from_scene(frame)) {
            eprintln!("frame {frame}: {error}");
        }
        world.step(frame_time);

        for event in world.events() {
            println!("frame {frame}: entity {} {:?}", event.entity, event.change);
            if let Some(entity) = world.scene(event.scene)?.entity(event.entity) {
                let state = entity.state();
                println!("  fault: {:?}, drawn: {}, collides: {}", entity.fault(), state.drawn, state.collides);
            }
        }
        for (scene, entity) in world.landings() {
            if let Some(error) = world.scene(scene)?.entity(entity).and_then(|entity| entity.model_error()) {
                eprintln!("frame {frame}: entity {entity}: {error}");
            }
        }
        std::thread::sleep(frame_time);
    }

    let drawn = world.scene(id)?.entities().filter(|entity| entity.state().drawn).count();
    println!("entities to draw: {drawn}");
    Ok(())
}
