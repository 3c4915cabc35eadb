//! Fit by geometry beside fit by boxes on the standard world, and beside testing each triangle of a large model.

use std::f32::consts::TAU;
use std::hint::black_box;
use std::time::Instant;

use metes::bounds::Fit;
use metes::glam::{Affine3A, Quat, Vec3};
use metes::{Aabb, Land, Settings, Transform, Verdict, World};
use metes_testkit::batch::{Batch, at};
use metes_testkit::glb::Glb;
use metes_testkit::reference_geometry;
use metes_testkit::workload::Workload;
use metes_testkit::{FRAME, Stage, id, manifest, settings};

const ENTITIES: usize = 1_000_000;
const FRAMES: u32 = 60;

fn seconds(run: impl FnOnce()) -> f64 {
    let start = Instant::now();
    run();
    start.elapsed().as_secs_f64()
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The two worlds take turns, so that both see the same machine.
fn standard_world() {
    let mut worlds = [Fit::Boxes, Fit::Geometry].map(|fit| {
        let mut settings = Settings::default();
        settings.fit = fit;
        let mut world = World::new(settings);
        let workload = Workload::build(&mut world, ENTITIES, 20).unwrap();
        world.step(FRAME);
        (world, workload)
    });
    for moving in [1.0, 0.1, 0.01] {
        let mut times = [Vec::new(), Vec::new()];
        for frame in 0..FRAMES {
            for ((world, workload), times) in worlds.iter_mut().zip(&mut times) {
                workload.nudge(world, moving, frame);
                times.push(seconds(|| world.step(FRAME)));
            }
        }
        let [boxes, geometry] = times.map(median);
        println!(
            "standard world, {:3}% moving: boxes {:.2} ms, geometry {:.2} ms, {:.2} times as long (target: 1.5 at most)",
            moving * 100.0,
            boxes * 1e3,
            geometry * 1e3,
            geometry / boxes
        );
    }
    let [boxes, geometry] = worlds.map(|(world, _)| {
        world.scenes().flat_map(|(_, scene)| scene.entities()).filter(|it| it.verdict() == Verdict::Outside).count()
    });
    println!("  {boxes} are outside by boxes, and {geometry} by geometry\n");
}

/// A ribbed ring, 14 m across and lying flat, of 100,000 triangles in no order.
fn ring() -> Vec<[Vec3; 3]> {
    let point = |around: u32, across: u32| {
        let (around, across) = (around as f32 * TAU / 500.0, across as f32 * TAU / 100.0);
        let tube = 1.9 + 0.1 * (25.0 * around).cos();
        Quat::from_rotation_y(around) * Vec3::new(5.0 + tube * across.cos(), 2.0 + tube * across.sin(), 0.0)
    };
    let halves = |(u, v)| {
        [[point(u, v), point(u + 1, v), point(u, v + 1)], [point(u + 1, v), point(u + 1, v + 1), point(u, v + 1)]]
    };
    let mut triangles: Vec<_> = (0..50_000).map(|n| (n / 100, n % 100)).flat_map(halves).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut triangles);
    triangles
}

/// Takes each triangle's box, and clips only those whose boxes fail.
fn each_triangle_fits(land: &Land, triangles: &[[Vec3; 3]], world: &Affine3A) -> bool {
    triangles.iter().all(|triangle| {
        let [a, b, c] = triangle.map(|corner| world.transform_point3(corner));
        land.reason_outside(&Aabb::new(a.min(b).min(c), a.max(b).max(c))).is_none()
            || reference_geometry::fits(land, land.tolerance().into(), &[[a, b, c].map(Into::into)])
    })
}

/// The ring turns as it goes, so its box is outside on every frame, and it stays within a few centimetres of the border.
fn sliding_model(name: &str, place: impl Fn(f32) -> Vec3) {
    let triangles = ring();
    let files = metes_testkit::one_model("m.glb", &Glb::of_triangles("Ring", triangles.as_flattened()));
    let mut stage = Stage::with(settings(|it| it.fit = Fit::Geometry), &manifest("0,0 1,0 2,0 0,1 0,2"), files);
    stage.play(&Batch::default().model(512, "m.glb", at(8.0, 0.0, 8.0)).take());
    let (land, mut times) = (stage.scene().land().unwrap().clone(), [Vec::new(), Vec::new()]);
    for frame in 0..200 {
        let share = frame as f32 / 200.0;
        let transform = Transform { rotation: Quat::from_rotation_y(0.3 + share), ..Transform::at(place(share)) };
        stage.edit().set_transform(id(512), &transform).unwrap();
        times[0].push(seconds(|| stage.world.step(FRAME)));
        let entity = stage.entity(512);
        assert!(land.reason_outside(&entity.bounds()).is_some() && entity.verdict() == Verdict::Inside);
        times[1].push(seconds(|| assert!(each_triangle_fits(&land, black_box(&triangles), &entity.world_matrix()))));
    }
    let [step, plain] = times.map(median);
    println!(
        "100,000 triangles {name}: the step {:.1} µs, each triangle {:.0} µs, {:.0} times as fast (target: 50)",
        step * 1e6,
        plain * 1e6,
        plain / step
    );
}

fn main() {
    standard_world();
    sliding_model("along the outer border", |share| Vec3::new(8.0 + 30.0 * share, 0.0, 7.0));
    sliding_model("along the border of a notch", |share| Vec3::new(16.0 + 22.0 * share, 0.0, 9.0));
}
