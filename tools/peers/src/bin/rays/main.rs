//! Times Metes's rays beside parry3d and Embree, and its trigger areas beside testing every pair.
//!
//! usage: rays [SCENE...]
//!
//! The models of the scenes that are named make one more workload.

mod embree;
mod fields;
mod parry;
mod triggers;

use std::hint::black_box;

use metes::glam::DVec3;
use metes::spatial::Ray;
use metes::world::WorldHit;
use metes::{Jobs, World};
use metes_peers::{Target, median, print_row, time};
use metes_testkit::FRAME;

use self::embree::Embree;
use self::fields::{Field, RAYS};
use self::parry::{Parry, Refit};

const ROUNDS: usize = 9;

fn main() {
    println!("Rays at a still scene, on one thread: ns a ray for Metes and its peer");
    let mut field = Field::new(Jobs::single_threaded());
    let mut parry = Parry::of_field(&field);
    let rays = field.rays(0);
    print_still("100,000 colliders", still(&field.world, &parry, &rays), rays.len());
    let scenes: Vec<_> = std::env::args().skip(1).filter_map(|path| fields::real_scene(&path)).collect();
    if !scenes.is_empty() {
        let times = scenes.iter().map(|(world, rays)| still(world, &Parry::of_meshes(world), rays));
        let sum = times.fold([0.0; 4], |sum, times| std::array::from_fn(|n| sum[n] + times[n]));
        let triangles: usize = scenes.iter().map(|(world, _)| fields::triangles(world).len()).sum();
        let name = format!("{} scenes, {triangles} triangles", scenes.len());
        print_still(&name, sum, scenes.iter().map(|(_, rays)| rays.len()).sum());
    }

    println!("A frame with 10% of 100,000 colliders moving, and {RAYS} rays: ms for Metes and parry3d");
    moving("one thread", &mut field, &mut parry);
    let mut field = Field::new(Jobs::default());
    let mut parry = Parry::of_field(&field);
    moving(&format!("{} threads", Jobs::default().threads()), &mut field, &mut parry);
    triggers::run();
}

/// The median milliseconds of Metes, parry3d and Embree, and how many rays hit. A lone scene is asked directly.
fn still(world: &World, parry: &Parry, rays: &[Ray<DVec3>]) -> [f64; 4] {
    let (embree, mut ours, mut theirs) = (Embree::new(&fields::triangles(world)), Vec::new(), Vec::new());
    let mut times = [const { Vec::new() }; 3];
    let lone_scene = world.scenes().next().filter(|_| world.scenes().count() == 1).map(|(_, scene)| scene);
    let in_scene: Vec<_> = rays.iter().map(|ray| ray.relative_to(DVec3::ZERO)).collect();
    world.raycast_batch(rays, &mut ours);
    for _ in 0..ROUNDS {
        times[0].push(time(|| match lone_scene {
            Some(scene) => in_scene.iter().for_each(|ray| _ = black_box(scene.colliders().raycast(ray))),
            None => rays.iter().for_each(|ray| _ = black_box(world.raycast(ray))),
        }));
        times[1].push(time(|| parry.cast_all(rays, false, &mut theirs)));
        times[2].push(time(|| rays.iter().for_each(|ray| _ = black_box(embree.cast(ray)))));
    }
    assert_agree(&ours, &theirs);
    // Debian's Embree hits the backs of triangles too, so it may stop sooner.
    let is_sound = |(ray, hit): &(&Ray<DVec3>, &Option<WorldHit>)| {
        hit.is_none_or(|hit| embree.cast(ray).is_some_and(|distance| distance < hit.distance + 0.01))
    };
    let count = rays.len() - rays.iter().zip(&ours).filter(is_sound).count();
    assert!(count * 200 <= rays.len(), "Embree disagrees on {count} of {} rays", rays.len());
    let [ours_ms, parry_ms, embree_ms] = times.map(median);
    [ours_ms, parry_ms, embree_ms, ours.iter().flatten().count() as f64]
}

/// Rays that graze an edge may differ.
fn assert_agree(ours: &[Option<WorldHit>], theirs: &[Option<f32>]) {
    let differ = |(ours, theirs): &(&Option<WorldHit>, &Option<f32>)| {
        (ours.map_or(-1.0, |hit| hit.distance) - theirs.unwrap_or(-1.0)).abs() > 0.01
    };
    let count = ours.iter().zip(theirs).filter(differ).count();
    assert!(count * 200 <= ours.len(), "parry3d disagrees on {count} of {} rays", ours.len());
}

fn print_still(name: &str, [ours, parry, embree, hits]: [f64; 4], rays: usize) {
    let pair = |peer: f64| format!("{:.0} and {:.0}", ours * 1e6 / rays as f64, peer * 1e6 / rays as f64);
    println!("  {name}, where {:.0}% of the rays hit", 100.0 * hits / rays as f64);
    print_row("  times as fast as parry3d", pair(parry), parry / ours, Target::AtLeast(1.5));
    print_row("  times Embree's time", pair(embree), ours / embree, Target::AtMost(2.0));
}

/// parry3d is given the fastest of its ways to refit.
fn moving(name: &str, field: &mut Field, parry: &mut Parry) {
    let (mut ours, mut theirs, is_parallel) = (Vec::new(), Vec::new(), field.world.settings().jobs.threads() > 1);
    let (mut our_times, mut their_times) = (Vec::new(), Refit::ALL.map(|_| Vec::new()));
    for frame in 0..Refit::ALL.len() * ROUNDS {
        let (moves, rays, refit) = (field.moves(), field.rays(frame as u64), frame / ROUNDS);
        our_times.push(time(|| {
            for (scene, entities, transforms) in &moves.by_scene {
                field.world.scene_mut(*scene).unwrap().set_transforms(entities, transforms).unwrap();
            }
            field.world.step(FRAME);
            field.world.raycast_batch(&rays, &mut ours);
        }));
        their_times[refit].push(time(|| {
            parry.update(&moves.in_world, Refit::ALL[refit]);
            parry.cast_all(&rays, is_parallel, &mut theirs);
        }));
        assert_agree(&ours, &theirs);
    }
    let (ours, theirs) = (median(our_times), their_times.map(median).into_iter().fold(f64::MAX, f64::min));
    print_row(name, format!("{ours:.2} and {theirs:.2}"), theirs / ours, Target::AtLeast(2.0));
}
