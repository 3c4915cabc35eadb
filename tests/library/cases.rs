//! Small scenes with one kind of fault each.

use metes::Reason::{Height, Invalid, Outer, Parcels};
use metes::{ComponentId, Manifest, MemoryFiles, Primitive, Reason, Verdict};

use crate::assert_box;
use crate::support::batch::{Batch, at};
use crate::support::glb::{Glb, l_shaped};
use crate::support::{Stage, backends, manifest, settings};

const L: &str = "0,0 0,1 1,1";

/// Checks on each back end that the scene has just these entities, with these faults.
#[track_caller]
fn judge_with(
    manifest: &Manifest,
    files: &MemoryFiles,
    batch: &mut Batch,
    expected: &[(u32, Option<Reason>)],
) -> Stage {
    let bytes = batch.take();
    let stages = backends().into_iter().map(|simd| {
        let mut stage = Stage::with(settings(|it| it.simd = simd), manifest, files.clone());
        stage.play(&bytes);
        let mut found: Vec<_> =
            stage.scene().entities().map(|entity| (entity.id().to_bits(), entity.fault())).collect();
        found.sort_unstable();
        assert_eq!(found, expected);
        assert!(
            stage.scene().entities().all(|entity| (entity.verdict() == Verdict::Inside) == entity.fault().is_none())
        );
        stage
    });
    Vec::from_iter(stages).pop().unwrap()
}

#[track_caller]
fn judge(parcels: &str, batch: &mut Batch, expected: &[(u32, Option<Reason>)]) -> Stage {
    judge_with(&manifest(parcels), &MemoryFiles::default(), batch, expected)
}

fn one_file(path: &str, model: &Glb) -> MemoryFiles {
    let mut files = MemoryFiles::default();
    files.insert(path, model.to_bytes()).unwrap();
    files
}

#[test]
fn beam_across_a_u() {
    let beam = |z| at(24.0, 5.0, z).sized(40.0, 1.0, 1.0);
    judge(
        "0,0 1,0 2,0 0,1 2,1",
        Batch::default().cube(512, beam(24.0)).cube(513, beam(8.0)),
        &[(512, Some(Parcels)), (513, None)],
    );
}

#[test]
fn box_over_missing_corner() {
    judge(
        L,
        Batch::default().cube(512, at(16.0, 0.5, 16.0)).cube(513, at(15.0, 0.5, 17.0)),
        &[(512, Some(Parcels)), (513, None)],
    );
}

fn cubes_at_four_heights() -> Batch {
    let mut batch = Batch::default();
    for (entity, y) in (512..).zip([19.5, 19.7, 331.0, -50.0]) {
        batch.cube(entity, at(8.0, y, 8.0));
    }
    batch
}

#[test]
fn ceiling_genesis() {
    judge("0,0", &mut cubes_at_four_heights(), &[(512, None), (513, Some(Height)), (514, Some(Height)), (515, None)]);
}

#[test]
fn ceiling_world() {
    let json = br#"{"scene": {"parcels": ["0,0"], "base": "0,0"}, "worldConfiguration": {"name": "a.dcl.eth"}}"#;
    let expected = [(512, None), (513, None), (514, Some(Height)), (515, None)];
    judge_with(&Manifest::from_json(json).unwrap(), &MemoryFiles::default(), &mut cubes_at_four_heights(), &expected);
}

#[test]
fn collider_only_model() {
    let files = one_file("wall.glb", &Glb::of_boxes(&[("Wall_collider", [-20.0, -2.0, -0.5], [20.0, 2.0, 0.5])]));
    let stage = judge_with(
        &manifest("0,0"),
        &files,
        Batch::default().model(512, "wall.glb", at(8.0, 2.0, 8.0)),
        &[(512, Some(Outer))],
    );
    assert_box(stage.entity(512).bounds(), [-12.0, 0.0, 7.5], [28.0, 4.0, 8.5]);
}

#[test]
fn floor_over_a_ring() {
    let mut batch = Batch::default();
    batch.cube(512, at(-8.0, 0.0, -8.0).sized(48.0, 0.1, 48.0)).cube(513, at(-8.0, 0.0, -24.0).sized(48.0, 0.1, 16.0));
    judge("-1,-1 -3,-3 -3,-2 -3,-1 -2,-3 -2,-1 -1,-3 -1,-2", &mut batch, &[(512, Some(Parcels)), (513, None)]);
}

#[test]
fn flush_floor_far_from_origin() {
    let floor = |x| at(x, 0.0, 8.0).sized(16.0, 0.1, 16.0);
    let mut batch = Batch::default();
    batch.cube(512, floor(8.0)).cube(513, floor(8.04)).cube(514, floor(8.06));
    judge("145,60", &mut batch, &[(512, None), (513, None), (514, Some(Outer))]);
}

#[test]
fn l_model_on_l_land() {
    let mut batch = Batch::default();
    batch.model(512, "l.glb", at(0.0, 0.0, 0.0)).model(513, "l.glb", at(32.0, 0.0, 32.0).turned(180.0));
    let stage =
        judge_with(&manifest(L), &one_file("l.glb", &l_shaped()), &mut batch, &[(512, None), (513, Some(Parcels))]);
    assert_box(stage.entity(512).bounds(), [0.5, 0.0, 0.5], [31.5, 2.0, 31.5]);
}

#[test]
fn model_is_mirrored_in_x() {
    let files = one_file("Models/Slab.glb", &Glb::of_boxes(&[("Slab", [-16.0, -0.1, 0.0], [0.0, 0.1, 16.0])]));
    let mut batch = Batch::default();
    batch.model(512, "models/slab.glb", at(0.0, 0.0, 0.0)).model(513, "Models\\Slab.glb", at(16.0, 0.0, 0.0));
    let stage = judge_with(&manifest("0,0"), &files, &mut batch, &[(512, None), (513, Some(Outer))]);
    assert_box(stage.entity(512).bounds(), [0.0, -0.1, 0.0], [16.0, 0.1, 16.0]);
}

#[test]
fn odd_numbers() {
    let middle = at(8.0, 1.0, 8.0);
    let mut batch = Batch::default();
    batch.cube(512, at(f32::NAN, 1.0, 8.0)).cube(513, middle.sized(f32::INFINITY, 1.0, 1.0));
    batch.cube(514, middle.rotated([0.0; 4])).cube(515, middle.rotated([0.0, 30.0, 0.0, 40.0]));
    batch.cube(516, middle.sized(0.0, 0.0, 0.0)).cube(517, at(3e38, 1.0, 8.0)).cube(518, middle.sized(-20.0, 1.0, 1.0));
    batch.cube(519, middle.rotated([0.0, 3e30, 0.0, 4e30])).cube(520, middle.rotated([0.0, 3e-40, 0.0, 4e-40]));
    batch.place(521, middle.sized(f32::NAN, 1.0, 1.0)).shape(
        522,
        Primitive::Cylinder { top: f32::NAN, bottom: 1.0 },
        middle,
    );
    let faults =
        [Some(Invalid), Some(Invalid), None, None, None, Some(Outer), Some(Outer), None, None, None, Some(Invalid)];
    let stage = judge("0,0", &mut batch, &(512..).zip(faults).collect::<Vec<_>>());
    assert_box(stage.entity(514).bounds(), [7.5, 0.5, 7.5], [8.5, 1.5, 8.5]);
    for turned in [515, 519, 520] {
        assert_box(stage.entity(turned).bounds(), [7.38, 0.5, 7.38], [8.62, 1.5, 8.62]);
    }
}

#[test]
fn parent_arrives_late() {
    let mut batch = Batch::default();
    batch.put(512, ComponentId::MESH_RENDERER, &Primitive::Box.to_mesh_renderer());
    batch
        .cube(513, at(8.0, 1.0, 8.0).under(600))
        .cube(514, at(8.0, 1.0, 8.0).under(601))
        .place(600, at(100.0, 0.0, 0.0));
    let stage = judge("0,0", &mut batch, &[(512, None), (513, Some(Outer)), (514, None), (600, Some(Outer))]);
    assert_box(stage.entity(513).bounds(), [107.5, 0.5, 7.5], [108.5, 1.5, 8.5]);
}

#[test]
fn parent_cycle() {
    let mut batch = Batch::default();
    batch.cube(512, at(10.0, 1.0, 10.0).under(513)).cube(513, at(12.0, 1.0, 12.0).under(512));
    batch.cube(514, at(5.0, 0.0, 0.0).under(513)).cube(515, at(9.0, 1.0, 9.0).under(515));
    let stage = judge("0,0", &mut batch, &[(512, None), (513, None), (514, Some(Outer)), (515, None)]);
    assert_box(stage.entity(514).bounds(), [16.5, 0.5, 11.5], [17.5, 1.5, 12.5]);
}

#[test]
fn parent_deleted_number_reused() {
    let (away, middle) = (at(100.0, 0.0, 0.0), at(8.0, 1.0, 8.0));
    let mut batch = Batch::default();
    batch.place(512, away).cube(513, middle.under(512)).delete(512).place(512, away).cube(66048, at(300.0, 1.0, 8.0));
    batch.place(520, away).cube(521, middle.under(520)).unset(520, ComponentId::TRANSFORM);
    judge("0,0", &mut batch, &[(513, None), (521, None), (66048, Some(Outer))]);
}

#[test]
fn pivot_outside_mesh_inside() {
    let files = one_file("far.glb", &Glb::of_boxes(&[("Far", [99.5, 0.5, -0.5], [100.5, 1.5, 0.5])]));
    judge_with(&manifest("0,0"), &files, Batch::default().model(512, "far.glb", at(108.0, 0.0, 8.0)), &[(512, None)]);
}

#[test]
fn shear_and_primitives() {
    let (middle, child) = (at(8.0, 1.0, 8.0), at(0.0, 0.0, 0.0).under(512));
    let mut batch = Batch::default();
    batch.place(512, middle.sized(12.0, 1.0, 1.0)).cube(513, child.turned(45.0)).cube(514, child.turned(90.0));
    batch.shape(515, Primitive::Cylinder { top: 0.0, bottom: 9.0 }, middle).shape(
        516,
        Primitive::Sphere,
        middle.sized(16.0, 16.0, 16.0),
    );
    let stage =
        judge("0,0", &mut batch, &[(512, None), (513, Some(Outer)), (514, None), (515, Some(Outer)), (516, None)]);
    assert_box(stage.entity(513).bounds(), [-0.4853, 0.5, 7.2929], [16.4853, 1.5, 8.7071]);
    assert_box(stage.entity(515).bounds(), [-1.0, 0.5, -1.0], [17.0, 1.5, 17.0]);
}

#[test]
fn stale_write_loses() {
    let mut batch = Batch::default();
    batch.clock = 50;
    batch.cube(512, at(8.0, 1.0, 8.0)).cube(513, at(80.0, 1.0, 8.0)).place(513, at(8.0, 1.0, 8.0));
    batch.clock = 40;
    judge("0,0", batch.place(512, at(80.0, 1.0, 8.0)), &[(512, None), (513, None)]);
}

#[test]
fn thin_walls_on_borders() {
    let wall = |x, z, length| at(x, 2.0, z).sized(length, 4.0, 1.0);
    let mut batch = Batch::default();
    batch.shape(512, Primitive::Plane, wall(16.0, 16.0, 32.0).turned(90.0)).shape(
        513,
        Primitive::Plane,
        wall(16.0, 16.0, 32.0),
    );
    batch.shape(514, Primitive::Plane, wall(16.2, 16.0, 32.0).turned(90.0)).shape(
        515,
        Primitive::Plane,
        wall(8.0, 32.0, 16.0),
    );
    judge(L, &mut batch, &[(512, None), (513, None), (514, Some(Parcels)), (515, None)]);
}

#[test]
fn absent_radii_are_half_a_metre_and_a_plane_collider_has_depth() {
    let mut batch = Batch::default();
    batch.place(512, at(8.0, 1.0, 8.0)).put(512, ComponentId::MESH_RENDERER, &[0x1A, 0]);
    batch.place(513, at(8.0, 1.0, 8.0)).put(513, ComponentId::MESH_COLLIDER, &[0x2A, 0]);
    let stage = judge("0,0", &mut batch, &[(512, None), (513, None)]);
    assert_box(stage.entity(512).bounds(), [7.5, 0.5, 7.5], [8.5, 1.5, 8.5]);
    assert_box(stage.entity(513).bounds(), [7.5, 0.5, 7.995], [8.5, 1.5, 8.005]);
}
