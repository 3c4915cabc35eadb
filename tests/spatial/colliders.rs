use std::num::NonZeroUsize;

use metes::components::GltfContainer;
use metes::glam::{Quat, Vec3};
use metes::spatial::{Capsule, ColliderShape, Layers, Ray};
use metes::{Effect, Jobs, Primitive};
use metes_testkit::batch::{Batch, at};
use metes_testkit::{Stage, id};
use serde_json::json;

use crate::{Colliders, assert_near, down, sheet, stage_with};

#[test]
fn each_primitive_has_the_official_clients_shape() {
    let cone = Primitive::Cylinder { top: 0.0, bottom: 1.0 };
    let half = 0.5_f32.sqrt();
    for (shape, place, x, height, normal) in [
        (Primitive::Box, at(8.0, 2.0, 8.0).sized(1.0, 2.0, 1.0), 8.4, 3.0, [0.0, 1.0, 0.0]),
        // A sphere takes its largest scale.
        (Primitive::Sphere, at(8.0, 3.0, 8.0).sized(0.1, 0.1, 2.0), 8.6, 3.8, [0.6, 0.8, 0.0]),
        (cone, at(8.0, 2.0, 8.0), 8.5, 2.0, [half, half, 0.0]),
        (Primitive::Plane, at(8.0, 2.0, 8.0).rotated([half, 0.0, 0.0, half]), 8.4, 2.005, [0.0, 1.0, 0.0]),
        (Primitive::Box, at(8.0, 2.0, 8.0).sized(4.0, 0.0, 4.0), 9.0, 2.0, [0.0, 1.0, 0.0]),
        (Primitive::Box, at(8.0, 2.0, 8.0).sized(1.0, -2.0, 1.0), 8.4, 3.0, [0.0, 1.0, 0.0]),
    ] {
        let mut stage = Stage::new("0,0");
        stage.play(&Batch::default().collider(512, shape, 3, place).take());
        let hit = stage.scene().colliders().raycast(&down(x, 8.0)).unwrap();
        assert_near(hit.position, [x, height, 8.0]);
        assert_near(hit.normal, normal);
        let from_inside = Ray { origin: hit.position - Vec3::Y * 0.004, ..down(x, 8.0) };
        assert_eq!(stage.scene().colliders().raycast(&from_inside), None, "{shape:?}");
    }
}

#[test]
fn a_ray_on_a_shared_edge_or_vertex_hits() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut stage = stage_with(&sheet(23, |n| (n * 37 % 11) as f32 * 0.004));
    let turn = Quat::from_rotation_z(0.1) * Quat::from_rotation_y(0.7);
    stage.play(
        &Batch::default().model(512, "m.glb", at(8.1, 2.0, 7.9).rotated(turn.to_array()).sized(1.1, 1.0, 0.9)).take(),
    );
    let (colliders, mut rays) = (stage.scene().colliders(), 0);
    for [a, b, c] in colliders.iter().flat_map(|collider| collider.triangles()) {
        for target in [a, a.lerp(b, rng.f32()), b.lerp(c, rng.f32()), c.lerp(a, 0.5)] {
            if target.distance(Vec3::new(8.1, 2.0, 7.9)) < 3.0 {
                for offset in [Vec3::Y, Vec3::new(rng.f32() - 0.5, 1.0, rng.f32() - 0.5) * 9.0] {
                    let hit = colliders.raycast(&Ray::new(target + offset, -offset, 99.0, Layers::ALL));
                    assert_near(hit.expect("the ray passed between triangles").position, target.into());
                    rays += 1;
                }
            }
        }
    }
    assert!(rays > 2000);
}

#[test]
fn a_ray_between_two_boxes_that_touch_hits() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    (0..40).for_each(|n| _ = batch.solid(512 + n, at(1.0 + 0.3 * n as f32, 1.0, 8.0).sized(0.3, 1.0, 1.0)));
    stage.play(&batch.take());
    for n in 0..39 {
        let seam = 1.15 + 0.3 * n as f32;
        for x in [seam.next_down(), seam, seam.next_up()] {
            assert_eq!(stage.scene().colliders().raycast(&down(x, 8.0)).map(|hit| hit.distance), Some(8.5), "at {x}");
        }
    }
}

#[test]
fn a_mesh_is_hit_only_from_its_front_even_when_mirrored() {
    for scale in [1.0, -1.0] {
        let mut stage = stage_with(&sheet(3, |_| 0.0));
        stage.play(&Batch::default().model(512, "m.glb", at(8.0, 2.0, 8.0).sized(scale, 1.0, 1.0)).take());
        let (colliders, below) = (stage.scene().colliders(), Vec3::new(7.0, 0.0, 7.0));
        assert_near(colliders.raycast(&down(7.0, 7.0)).unwrap().normal, [0.0, 1.0, 0.0]);
        assert_eq!(colliders.raycast(&Ray::new(below, Vec3::Y, 9.0, Layers::ALL)), None);
        assert_eq!(colliders.sweep(&Capsule::sphere(below, 0.5), Vec3::Y * 9.0, Layers::ALL), None);
        let fall = colliders.sweep(&Capsule::upright(below.with_y(5.0), 0.5, 2.0), Vec3::Y * -9.0, Layers::ALL);
        assert_near(fall.unwrap().position, [7.0, 2.0, 7.0]);
        assert!(colliders.iter().flat_map(|it| it.triangles()).all(|[a, b, c]| (b - a).cross(c - a).y > 0.0));
    }
}

#[test]
fn a_collider_is_off_while_it_is_outside_but_not_in_a_preview() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    let is_hit = |stage: &Stage| stage.scene().colliders().raycast(&down(15.5, 8.0)).is_some();
    assert!(!is_hit(&stage));
    stage.play(&batch.solid(512, at(15.2, 1.0, 8.0)).take());
    assert!(is_hit(&stage));
    stage.play(&batch.place(512, at(15.9, 1.0, 8.0)).take());
    assert!(!is_hit(&stage));
    stage.world.set_effect(Effect::Preview);
    stage.step();
    assert!(is_hit(&stage));
    stage.edit().clear();
    stage.step();
    assert!(!is_hit(&stage));
}

#[test]
fn a_collider_follows_its_animated_node() {
    let mut model = sheet(2, |_| 0.0);
    model.clip(0, "translation", &[0.0, 3.3], &[[0.0; 3], [0.0, 3.3, 0.0]]);
    let mut stage = stage_with(&model);
    stage.play(&Batch::default().model(512, "m.glb", at(8.0, 1.0, 8.0)).take());
    let height = |stage: &Stage| stage.scene().colliders().raycast(&down(8.0, 8.0)).unwrap().position.y;
    let start = height(&stage);
    (0..30).for_each(|_| _ = stage.step());
    assert!((height(&stage) - start - 0.99).abs() < 1e-3, "from {start} to {}", height(&stage));
}

#[test]
fn a_skinned_mesh_collides_in_its_bind_pose_with_the_visible_mask() {
    let mut model = sheet(2, |_| 0.0);
    let (joints, weights) = (model.view(&[0; 16]), model.floats("VEC4", &[[1.0, 0.0, 0.0, 0.0]; 4]));
    let joints =
        model.push("accessors", json!({"bufferView": joints, "componentType": 5121, "type": "VEC4", "count": 4}));
    model.primitive()["attributes"]["JOINTS_0"] = joints.into();
    model.primitive()["attributes"]["WEIGHTS_0"] = weights.into();
    let joint = model.push("nodes", json!({"translation": [0, 2, 0]}));
    model.json["nodes"][0]["skin"] = model.push("skins", json!({"joints": [joint]})).into();
    model.json["scenes"][0]["nodes"] = json!([0, joint]);
    let (mut stage, mut batch) = (stage_with(&model), Batch::default());
    stage.play(&batch.model(512, "m.glb", at(8.0, 1.0, 8.0)).take());
    assert_eq!(stage.scene().colliders().iter().count(), 0);
    let solid = GltfContainer { src: "m.glb".into(), visible_meshes_collision_mask: Some(2), ..Default::default() };
    stage.play(&batch.set(512, &solid).take());
    assert_near(stage.scene().colliders().raycast(&down(8.0, 8.0)).unwrap().position, [8.0, 1.0, 8.0]);
}

#[test]
fn instances_of_a_model_lend_the_same_triangles() {
    let mut stage = stage_with(&sheet(3, |_| 0.0));
    stage.play(&Batch::default().model(512, "m.glb", at(8.0, 1.0, 8.0)).model(513, "m.glb", at(8.0, 2.0, 8.0)).take());
    let [low, high] = [512, 513].map(|entity| stage.scene().colliders().of(id(entity)).next().unwrap());
    let (ColliderShape::Mesh { triangles: one, .. }, ColliderShape::Mesh { triangles: other, .. }) =
        (low.shape, high.shape)
    else {
        panic!("{low:?} should be a mesh")
    };
    assert!(std::ptr::eq(one, other) && one.len() == 8);
    assert_eq!((high.node, high.layers), (Some(0), Layers::DEFAULT));
    assert_near(high.bounds().min, [4.0, 2.0, 4.0]);
}

#[test]
fn a_batch_gives_each_rays_own_hit_on_any_threads() {
    let (mut stage, mut batch, mut rng) = (Stage::new("0,0"), Batch::default(), fastrand::Rng::with_seed(1));
    let mut along = || 1.0 + 14.0 * rng.f32();
    (512..1512).for_each(|n| _ = batch.solid(n, at(along(), along() / 2.0, along()).sized(0.3, 0.3, 0.3)));
    stage.play(&batch.take());
    let (colliders, rays) = (stage.scene().colliders(), (0..1000).map(|_| down(along(), along())).collect::<Vec<_>>());
    let wanted: Vec<_> = rays.iter().map(|ray| colliders.raycast(ray)).collect();
    assert!((100..900).contains(&wanted.iter().flatten().count()));
    for jobs in [Jobs::single_threaded(), Jobs::with_threads(NonZeroUsize::new(3).unwrap()).unwrap()] {
        let mut hits = vec![wanted[0]; 5000];
        colliders.raycast_batch(&jobs, &rays, &mut hits);
        assert_eq!(hits, wanted);
    }
}

#[test]
fn a_capsule_that_overlaps_a_wall_can_leave_it_but_not_go_deeper() {
    let mut stage = Stage::new("0,0");
    stage.play(&Batch::default().solid(512, at(8.0, 1.0, 8.0).sized(1.0, 2.0, 9.0)).take());
    let capsule = Capsule::upright(Vec3::new(7.3, 0.0, 8.0), 0.3, 1.6);
    let sweep = |motion| stage.scene().colliders().sweep(&capsule, motion, Layers::PHYSICS).map(|hit| hit.distance);
    assert_eq!([Vec3::X, Vec3::NEG_X, Vec3::Z].map(sweep), [Some(0.0), None, None]);
}

#[test]
fn an_entity_can_be_aimed_at_unless_it_is_covered() {
    let mut stage = stage_with(&sheet(3, |_| 0.0));
    let mut batch = Batch::default();
    batch.solid(512, at(3.0, 3.0, 3.0).sized(3.0, 3.0, 3.0)).solid(513, at(3.0, 3.0, 3.0).sized(0.1, 0.1, 0.1));
    batch.solid(514, at(4.5, 3.0, 3.0).sized(0.2, 0.2, 0.2)).model(515, "m.glb", at(10.0, 1.0, 10.0));
    batch.collider(516, Primitive::Sphere, 2, at(12.0, 5.0, 3.0));
    stage.play(&batch.take());
    let colliders = stage.scene().colliders();
    for entity in [512, 514, 515].map(id) {
        let (ray, hit) = colliders.find_ray_to(entity, Layers::POINTER, 10.0).unwrap();
        assert_eq!((colliders.raycast(&ray), hit.entity), (Some(hit), entity));
    }
    assert_eq!(colliders.find_ray_to(id(516), Layers::POINTER, 10.0), None);
    assert_eq!(colliders.find_ray_to(id(513), Layers::POINTER, 10.0), None);
    let nearest = |entity, range| colliders.closest_point(id(entity), Vec3::new(12.0, 3.0, 3.0), range, Layers::ALL);
    assert_near(nearest(516, 9.0).unwrap(), [12.0, 4.5, 3.0]);
    assert_near(nearest(515, f32::INFINITY).unwrap(), [12.0, 1.0, 6.0]);
    assert_eq!(nearest(512, 7.0), None);
}
