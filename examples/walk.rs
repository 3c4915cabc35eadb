//! Walks a capsule through a scene, up its stairs and along its walls.
//!
//! `cargo run --example walk -- [SCENE X,Z X,Z...]`
//!
//! It starts on the ground at the first point and walks toward each of the others. They are in the scene's coordinates.
//! With no arguments it walks through a small scene of its own.

use std::error::Error;
use std::time::Duration;

use metes::glam::{DVec3, Vec3};
use metes::world::Walker;
use metes::{Manifest, MemoryFiles, Parcel, Primitive, SceneId, Transform, World};

const FRAME: Duration = Duration::from_millis(33);
/// In metres a second.
const SPEED: f32 = 3.0;
/// It gives up on a point after this many frames.
const MAX_FRAMES: usize = 600;

fn main() -> Result<(), Box<dyn Error>> {
    let (mut world, arguments) = (World::default(), std::env::args().skip(1).collect::<Vec<_>>());
    let (scene, points) = match arguments.split_first() {
        Some((folder, points)) => {
            (world.load_scene(folder)?, points.iter().map(|it| parse(it)).collect::<Result<_, _>>()?)
        }
        None => (stairs_and_a_wall(&mut world)?, vec![[1.0, 8.0], [9.0, 8.0], [12.0, 12.0], [15.0, 4.0]]),
    };
    world.finish_loading();
    world.step(FRAME);
    println!("The scene has {} colliders.", world.scene(scene)?.colliders().iter().count());

    let origin = world.scene(scene)?.origin();
    let mut points = points.into_iter().map(|[x, z]| origin + DVec3::new(x, 0.0, z));
    let mut walker = Walker::new(points.next().ok_or("give the points to walk between, such as 1,1 8,8")?);
    for goal in points {
        for frame in 0..MAX_FRAMES {
            let (before, way) = (walker.position, (goal - walker.position).as_vec3().with_y(0.0));
            world.step(FRAME);
            walker.walk(&world, (way / FRAME.as_secs_f32()).clamp_length_max(SPEED), FRAME.as_secs_f32());
            let has_stopped = walker.position.distance(before) < 0.002;
            if has_stopped || frame % 10 == 0 {
                println!("  at {:.2}{}", walker.position - origin, if walker.is_grounded() { "" } else { ", falling" });
            }
            if has_stopped {
                break;
            }
        }
        let left = (goal - walker.position).with_y(0.0).length();
        println!("{} {:.2}.", if left < 0.1 { "It reached" } else { "Something keeps it from" }, goal - origin);
    }
    Ok(())
}

fn parse(point: &str) -> Result<[f64; 2], String> {
    let numbers = point.split_once(',').and_then(|(x, z)| Some([x.trim().parse().ok()?, z.trim().parse().ok()?]));
    numbers.ok_or(format!("{point:?} is not a point such as 8,12.5"))
}

/// Six steps up to a terrace, which has a wall along its north side.
fn stairs_and_a_wall(world: &mut World) -> Result<SceneId, Box<dyn Error>> {
    let base = Parcel::new(0, 0);
    let id = world.add_scene(&Manifest::new([base], base), MemoryFiles::default())?;
    let scene = world.scene_mut(id)?;
    let steps =
        (0..6).map(|step| step as f32).map(|n| ([3.0 + 0.4 * n, 0.25 * n, 6.0], [13.0, 0.25 * (n + 1.0), 10.0]));
    for (min, max) in steps.chain([([6.0, 1.5, 9.5], [14.0, 4.0, 10.0])]) {
        let (entity, min, max) = (scene.spawn()?, Vec3::from(min), Vec3::from(max));
        scene.set_transform(entity, &Transform { scale: max - min, ..Transform::at(min.midpoint(max)) })?;
        scene.set_collider(entity, Primitive::Box)?;
    }
    Ok(id)
}
