//! What stays on the GPU from frame to frame: it is never stale, and costs only what changed.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use metes::components::{TextShape, TextureMoveContinuous, Tween, Vector2, pb_tween};
use metes::glam::{DVec3, Quat, Vec3};
use metes::render::{DrawList, Outside, Painter, ResourceChange, ResourceId};
use metes::{Camera, ComponentId, Land, MemoryFiles, Parcel, Primitive, SceneId, View, World};
use serde_json::json;

use crate::harness::{BACKGROUND, Harness, SIDE, SIZE, camera, color_at, count};
use crate::scenes::{BLUE, RED, add, from_the_south, quarters, unlit};
use crate::support::animated_models::{animator, playing, random_model};
use crate::support::batch::{At, Batch, at, visibility};
use crate::support::dice::{Dice, seeded_bytes};
use crate::support::glb::Glb;
use crate::support::{FRAME, manifest};

/// The numbers span three pages that are far apart.
const NUMBERS: [u32; 12] = [512, 513, 514, 543, 544, 575, 576, 577, 639, 9000, 9001, 65_535];
const LANDS: [&str; 4] = ["0,0", "1,0 1,1", "-1,0 -1,-1 0,-1", "0,1"];

fn conveyor(speed: f32) -> Tween {
    let motion = TextureMoveContinuous { direction: Some(Vector2 { x: 0.6, y: 0.8 }), speed, ..Default::default() };
    Tween { mode: Some(pb_tween::Mode::TextureMoveContinuous(motion)), ..Default::default() }
}

/// A scene that makes random changes.
struct Author {
    id: SceneId,
    batch: Batch,
    generations: [u32; NUMBERS.len()],
}

impl Author {
    fn new(world: &mut World, land: usize, rng: &mut Rng) -> Self {
        let mut files = MemoryFiles::default();
        let wedge =
            [[0.0, 0.0, 0.1], [0.2, 2.0, 0.3], [1.5, 0.1, 0.7], [0.1, 0.3, 0.0], [1.0, 0.2, 1.6], [0.3, 1.8, 0.2]];
        let [mut slides, rigid] = [(); 2].map(|()| Glb::of_triangles("Wedge", &wedge));
        slides.even_channel("0", (0, "translation"), 1.0, &[[0.0; 3], [2.0, 1.0, 0.0]]);
        slides.even_channel("1", (0, "translation"), 0.5, &[[0.0; 3], [0.0, 2.0, 1.0]]);
        let bends = random_model(&mut Dice(&seeded_bytes(rng.u64(..), 8000)), 5, false);
        for (path, model) in [("0.glb", slides), ("1.glb", bends), ("2.glb", rigid)] {
            files.insert(path, model.to_bytes()).unwrap();
        }
        files.insert("t.png", quarters()).unwrap();
        let mut manifest = manifest(LANDS[land]);
        manifest.is_portable = land == 3;
        let id = world.add_scene(&manifest, files).unwrap();
        let mut author = Self { id, batch: Batch::default(), generations: [0; _] };
        author.change(world, 40, rng);
        author
    }

    fn entity(&self, index: usize) -> u32 {
        self.generations[index] << 16 | NUMBERS[index]
    }

    fn place(&self, rng: &mut Rng) -> At {
        let mut vector = || Vec3::new(rng.f32(), rng.f32(), rng.f32());
        let (position, scale, axis) = (vector(), vector() * 2.0 + 1.0, vector() * 3.0);
        let (position, parent) = match rng.u8(..4) {
            0 => (position * 2.0, self.entity(rng.usize(..NUMBERS.len()))),
            _ => (position * Vec3::new(18.0, 10.0, 18.0), 0),
        };
        let placed = at(position.x, position.y, position.z).rotated(Quat::from_scaled_axis(axis).to_array());
        placed.sized(if rng.u8(..4) == 0 { -scale.x } else { scale.x }, scale.y, scale.z).under(parent)
    }

    fn change(&mut self, world: &mut World, changes: usize, rng: &mut Rng) {
        for _ in 0..changes {
            let index = rng.usize(..NUMBERS.len());
            let (entity, place, batch) = (self.entity(index), self.place(rng), &mut self.batch);
            let color = [rng.f32(), rng.f32(), 0.0, if rng.u8(..3) == 0 { 0.5 } else { 1.0 }];
            let shapes =
                [Primitive::Box, Primitive::Box, Primitive::Plane, Primitive::Cylinder { top: 0.1, bottom: 0.5 }];
            let components = [
                ComponentId::MESH_RENDERER,
                ComponentId::MATERIAL,
                ComponentId::GLTF_CONTAINER,
                ComponentId::VISIBILITY,
                ComponentId::ANIMATOR,
                ComponentId::TEXT_SHAPE,
                ComponentId::LIGHT_SOURCE,
            ];
            match rng.u8(..25) {
                ..4 => batch.shape(entity, rng.choice(shapes).unwrap(), place),
                4..7 => batch.model(entity, &format!("{}.glb", rng.u8(..4)), place),
                7..11 => batch.place(entity, place),
                11..14 => {
                    batch.put(entity, ComponentId::MATERIAL, &unlit(color, rng.choice(["", "", "t.png"]).unwrap()))
                }
                14 => batch.put(entity, ComponentId::VISIBILITY, &visibility(rng.bool(), rng.bool())),
                15 => batch.set(entity, &animator([playing(&rng.u8(..3).to_string())])),
                16 => batch.place(entity, place).put(entity, ComponentId::AVATAR_SHAPE, &[]),
                20 => {
                    batch.place(entity, place).put(entity, ComponentId::TEXT_SHAPE, &[10, 2, b'A', rng.u8(b'a'..b'd')])
                }
                21 => batch.put(entity, ComponentId::MESH_COLLIDER, &Primitive::Sphere.to_mesh_collider()),
                22 => batch.set(entity, &crate::lights::point(20_000.0 * rng.f32())),
                23.. => batch.set(entity, &conveyor(rng.f32())),
                17 => batch.unset(entity, rng.choice(components).unwrap()),
                _ => {
                    self.generations[index] += 1;
                    batch.delete(entity)
                }
            };
        }
        world.scene_mut(self.id).unwrap().apply(&self.batch.take()).unwrap();
    }
}

/// The reference is a new painter that culls nothing.
#[test]
fn a_retained_frame_equals_one_built_afresh_after_random_changes() {
    let (mut harness, mut afresh) = (Harness::new(|_| ()), Harness::new(|it| it.multi_draw = false));
    let (mut rng, mut authors, mut painted) = (Rng::with_seed(19), [const { None::<Author> }; LANDS.len()], 0);
    for round in 0..120 {
        let world = &mut harness.world;
        // The last changes are painted before any step.
        for turn in (0..=rng.choice([0, 1, 1, 1, 1, 2, 3]).unwrap()).rev() {
            for (land, slot) in authors.iter_mut().enumerate() {
                match (slot.as_mut(), rng.u8(..100)) {
                    (None, ..40) => *slot = Some(Author::new(world, land, &mut rng)),
                    (Some(author), 0) => _ = world.remove_scene(author.id).map(|_| *slot = None),
                    (Some(author), 1) => world.scene_mut(author.id).unwrap().clear(),
                    (Some(author), 2..10) => author.change(world, 3, &mut rng),
                    (Some(author), 10..60) if turn > 0 => author.change(world, rng.usize(1..10), &mut rng),
                    _ => {}
                }
            }
            if turn > 0 {
                world.finish_loading();
                world.step(Duration::from_millis(110));
            }
        }
        if rng.u8(..12) == 0 {
            harness.painter.outside = rng.choice([Outside::Hide, Outside::Clip, Outside::Wireframe]).unwrap();
        }
        let mut point = |reach: f64| {
            DVec3::new(8.0 + (rng.f64() - 0.5) * reach, rng.f64() * reach / 3.0, 8.0 + (rng.f64() - 0.5) * reach)
        };
        let view = View::from(camera(point(60.0), point(20.0), DVec3::Y));
        if rng.u8(..6) == 0 {
            harness.painter.paint(world, &view, &mut harness.list);
            continue;
        }
        let picture = harness.shoot(view);
        let unculled = View { frustum_culling: false, ..view };
        Painter::new(harness.painter.outside).paint_settled(&mut harness.world, &unculled, &mut afresh.list);
        let expected = afresh.develop();
        let wrong = picture.pixels.iter().zip(&expected.pixels).filter(|(a, b)| a != b).count();
        assert_eq!(wrong, 0, "in round {round}");
        painted += SIDE * SIDE - count(&picture, BACKGROUND);
    }
    assert!(painted > 100 * 200, "{painted}");
}

fn grid(batch: &mut Batch, entities: u32) -> &mut Batch {
    for index in 0..entities {
        batch.cube(
            512 + index,
            at(0.5 + (index % 70) as f32 * 0.2, 0.5 + (index / 70) as f32 * 0.1, 1.0).sized(0.05, 0.05, 0.05),
        );
    }
    batch
}

#[test]
fn only_what_changes_is_uploaded_and_calls_do_not_grow() {
    let (mut harness, batch) = (Harness::new(|_| ()), &mut Batch::default());
    let id = add(&mut harness, "0,0", &[], grid(batch, 1));
    let afar = camera([16.0, 8.0, -40.0], [16.0, 8.0, 0.0], DVec3::Y);
    harness.shoot(afar);
    let few = harness.submitter.stats();
    add(&mut harness, "1,0", &[], grid(&mut Batch::default(), 9000));
    harness.shoot(afar);
    let many = harness.submitter.stats();
    assert_eq!((few.instances, many.instances, many.draw_calls), (1, 9001, few.draw_calls));

    harness.world.step(FRAME);
    harness.shoot(from_the_south());
    let at_rest = harness.submitter.stats().bytes_uploaded;
    harness.world.scene_mut(id).unwrap().apply(&batch.place(512, at(8.0, 4.0, 8.0)).take()).unwrap();
    harness.world.step(FRAME);
    let picture = harness.shoot(from_the_south());
    assert_ne!(color_at(&picture, &from_the_south(), [8.0, 4.0, 8.0]), BACKGROUND);
    assert_eq!((at_rest, harness.submitter.stats().bytes_uploaded), (48, 48 + 64 + 48), "the eye, a matrix and a box");
}

#[test]
fn the_gpu_keeps_just_the_instances_in_view() {
    let mut harness = Harness::new(|_| ());
    let id = add(&mut harness, "0,0", &[], grid(&mut Batch::default(), 9000));
    for eye in [[8.0, 6.0, -4.0], [1.0, 13.0, -2.0], [8.0, 6.0, 2.0]] {
        let view = camera(eye, DVec3::from(eye) + DVec3::Z, DVec3::Y);
        harness.shoot(view);
        let within = |margin: f32| {
            let places = harness
                .world
                .scene(id)
                .unwrap()
                .entities()
                .map(|it| Vec3::from(it.world_matrix().translation) - view.position.as_vec3());
            places.filter(|way| way.x.abs().max(way.y.abs()) < way.z * (view.vertical_fov / 2.0).tan() + margin).count()
        };
        assert!((within(0.0)..=within(0.07)).contains(&harness.submitter.stats().instances), "{eye:?}");
    }
}

#[test]
fn many_scenes_with_scattered_land_are_each_clipped_to_their_own() {
    let (mut harness, far) = (Harness::new(|_| ()), Land::MAX_SPAN as i32 - 1);
    harness.painter.outside = Outside::Clip;
    for index in 0..20 {
        let (x, z) = (index % 5 * 2 - 4, index / 5 * 2 - 4);
        let land = format!("{x},{z} {},{} {},{}", x - far, z - far, x - 100, z - 9);
        add(&mut harness, &land, &[], Batch::default().cube(512, at(8.0, 1.0, 8.0).sized(40.0, 0.1, 40.0)));
    }
    let above = camera([0.0, 200.0, 0.0], [0.0; 3], DVec3::Z);
    let picture = harness.shoot(above);
    for parcel in (-5..6).flat_map(|x| (-5..4).map(move |z| Parcel::new(x, z))) {
        let color = color_at(&picture, &above, parcel.corner() + DVec3::new(8.0, 1.0, 8.0));
        assert_eq!(color != BACKGROUND, parcel.x % 2 == 0 && parcel.z % 2 == 0, "{parcel:?}");
    }
    assert!(harness.submitter.stats().bytes_uploaded < 1 << 18);
}

/// The reference is a rigid model of the triangles that the engine's own pose gives.
#[test]
fn an_animated_model_is_drawn_as_its_clips_pose_it() {
    let (mut harness, view, mut moved) = (Harness::new(|_| ()), camera([8.0, 8.0, -2.0], [8.0; 3], DVec3::Y), 0);
    harness.painter.outside = Outside::Clip;
    harness.painter.omits_shadows = true;
    let mut silhouette = |mut model: Glb, seconds: f32| {
        model.push("materials", json!({"doubleSided": true}));
        model.json["meshes"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|mesh| mesh["primitives"][0]["material"] = 0.into());
        let files = [("a.glb", model.to_bytes())];
        let id = add(&mut harness, "0,0", &files, Batch::default().model(512, "a.glb", at(8.0, 8.0, 8.0)));
        let before = harness.shoot(view);
        [FRAME, Duration::from_secs_f32(seconds)].into_iter().for_each(|dt| harness.world.step(dt));
        let after = harness.shoot(view);
        let pose = harness.world.scene(id).unwrap().entities().next().unwrap().pose().unwrap();
        let mut corners = Vec::new();
        for part in pose.model().parts() {
            let (matrix, positions) = (pose.part_matrix(part), pose.part_positions(part));
            let indices = pose.model().primitive(part).triangles.as_flattened();
            corners.extend(indices.iter().map(|&index| matrix.transform_point3(positions[index as usize])));
        }
        harness.world.remove_scene(id).unwrap();
        moved += usize::from(before != after);
        (after.pixels.iter().map(|&pixel| pixel != BACKGROUND).collect::<Vec<_>>(), corners)
    };
    for seed in 0..40 {
        let (drawn, corners) = silhouette(random_model(&mut Dice(&seeded_bytes(seed, 20_000)), 8, false), 0.37);
        let (expected, _) = silhouette(Glb::of_triangles("Baked", &corners), 0.0);
        let wrong = drawn.iter().zip(&expected).filter(|(a, b)| a != b).count();
        assert!(wrong <= 2, "{wrong} pixels differ with seed {seed}");
    }
    assert!(moved >= 25, "{moved}");
}

/// A painter and its list, for worlds that are too large to draw in a test.
fn paint(harness: &mut Harness, list: &mut DrawList, camera: Camera) -> (usize, Vec<(SceneId, String)>) {
    harness.painter.paint_settled(&mut harness.world, &camera.into(), list);
    (list.retained.instances(), harness.painter.take_notes())
}

/// A small box, 256 times over, each with its own material.
fn many_meshes() -> Glb {
    let mut model = Glb::of_boxes(&[("Box", [0.0; 3], [0.1; 3])]);
    let primitive = model.primitive().clone();
    for material in 0..256 {
        model.push("materials", json!({}));
        model.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(primitive.clone());
        model.json["meshes"][0]["primitives"][material]["material"] = material.into();
    }
    model.json["meshes"][0]["primitives"].as_array_mut().unwrap().pop();
    model
}

#[test]
fn texts_past_the_limit_on_looks_are_not_queued_and_harm_no_other_scene() {
    let (mut harness, batch) = (Harness::new(|_| ()), &mut Batch::default());
    harness.painter.omits_shadows = true;
    // These looks leave 112 of the 16 MiB, and a text needs 144.
    for index in 0..582 + 43 {
        let (entity, place) = (512 + index, at(8.0, 4.0, 8.0));
        batch.cube(entity, place).put(entity, ComponentId::MATERIAL, &unlit([index as f32, 0.0, 0.0, 1.0], ""));
        if index < 582 {
            batch.model(entity, "a.glb", place);
        }
    }
    let greedy = add(&mut harness, "0,0", &[("a.glb", many_meshes().to_bytes())], batch);
    add(&mut harness, "1,0", &[], batch.cube(512, at(1.0, 4.0, 15.0)));
    let full = harness.shoot(from_the_south());
    assert_eq!(harness.painter.take_notes(), []);

    for entity in 2000..3000 {
        let text =
            TextShape { text: format!("{entity}{}", "H".repeat(8000)), font_size: Some(0.001), ..Default::default() };
        batch.place(entity, at(8.0, 6.0, 8.0)).set(entity, &text);
    }
    harness.world.scene_mut(greedy).unwrap().apply(&batch.take()).unwrap();
    harness.world.step(FRAME);
    harness.painter.paint(&mut harness.world, &from_the_south().into(), &mut harness.list);
    let queued = harness.list.changes.iter().map(|change| match change {
        ResourceChange::UrgentBlob(_, blob) => blob.bytes().len(),
        _ => 0,
    });
    assert!(queued.sum::<usize>() < 8 << 20);
    assert!(harness.develop() == full && color_at(&full, &from_the_south(), [17.0, 4.0, 15.0]) != BACKGROUND);
    let notes = harness.painter.take_notes();
    assert!(matches!(&notes[..], [(id, note)] if *id == greedy && note.contains("16 MiB")), "{notes:?}");
}

#[test]
fn meshes_that_are_replaced_in_every_frame_do_not_exhaust_the_pool() {
    let (mut harness, blob) = (Harness::new(|it| it.upload_budget = 4096), Arc::new(vec![0_u8; 600 << 20]));
    for _ in 0..4 {
        harness.list.changes.push(ResourceChange::Blob(ResourceId(0), blob.clone()));
        assert_eq!(harness.submitter.submit(&mut harness.list, SIZE), Ok(()));
    }
}

#[test]
fn a_texture_tween_uploads_only_its_own_rows() {
    let (mut harness, batch) = (Harness::new(|_| ()), &mut Batch::default());
    grid(batch, 9000).cube(512, at(8.0, 4.0, 0.6)).put(512, ComponentId::MATERIAL, &unlit([1.0; 4], "t.png"));
    add(&mut harness, "0,0", &[("t.png", quarters())], batch.set(512, &conveyor(1.0)));
    let [_, first, last] = [(); 3].map(|()| {
        harness.world.step(Duration::from_millis(100));
        harness.shoot(from_the_south())
    });
    assert!(first != last);
    assert_eq!(harness.submitter.stats().bytes_uploaded, 48 + 64 + 32, "the eye, a matrix and the texture's place");
}

#[test]
fn only_what_is_drawn_is_sent_and_a_wireframe_reaches_what_has_left_its_land() {
    let (mut harness, batch) = (Harness::new(|_| ()), &mut Batch::default());
    (harness.painter.omits_shadows, harness.painter.outside) = (true, Outside::Wireframe);
    harness.shoot(from_the_south());
    let behind = add(&mut harness, "0,-9", &[], grid(batch, 9000));
    assert_eq!(count(&harness.shoot(from_the_south()), BACKGROUND), SIDE * SIDE);
    assert_eq!(harness.submitter.stats().bytes_uploaded, 48, "only the eye");
    for x in [4.0, 12.0] {
        harness.world.scene_mut(behind).unwrap().apply(&batch.place(512, at(x, 4.0, 152.0)).take()).unwrap();
        harness.world.step(FRAME);
        let picture = harness.shoot(from_the_south());
        let [here, there] = [x, 16.0 - x].map(|x| color_at(&picture, &from_the_south(), [x.into(), 4.0, 8.0]));
        assert!(here != BACKGROUND && there == BACKGROUND && count(&picture, RED) > 0);
    }

    harness.painter.outside = Outside::Hide;
    let view = camera([8.0, 4.0, -170.0], [8.0, 4.0, 0.0], DVec3::Y);
    harness.shoot(view);
    harness.world.scene_mut(behind).unwrap().apply(&batch.place(512, at(8.0, 4.0, 152.0)).take()).unwrap();
    harness.world.step(FRAME);
    harness.shoot(view);
    assert_eq!(harness.submitter.stats().bytes_uploaded, 48, "a hidden entity's move sends nothing");
}

#[test]
fn solid_and_cut_out_meshes_take_a_call_each_and_both_end_at_the_ground() {
    let (mut harness, batch) = (Harness::new(|_| ()), &mut Batch::default());
    harness.painter.outside = Outside::Wireframe;
    let materials = [unlit([0.0, 0.0, 1.0, 1.0], ""), unlit([0.0, 0.0, 1.0, 1.0], "t.png")];
    for index in 0..200 {
        batch.cube(512 + index, at(5.0 + 6.0 * (index % 2) as f32, 0.0, 8.0).sized(3.0, 4.0, 0.1));
        batch.put(512 + index, ComponentId::MATERIAL, &materials[index as usize % 2]);
    }
    add(&mut harness, "0,0", &[("t.png", crate::materials::png([[255; 3]; 4]))], batch);
    let picture = harness.shoot(from_the_south());
    for x in [5.0, 11.0] {
        assert_eq!([0.4, -0.4].map(|y| color_at(&picture, &from_the_south(), [x, y, 8.0])), [BLUE, BACKGROUND]);
    }
    assert_eq!(harness.submitter.stats().draw_calls, 4, "with the sky's and the borders'");
}

#[test]
fn a_frame_with_more_than_it_can_draw_gets_one_note() {
    let (mut harness, list, files) =
        (Harness::new(|_| ()), &mut DrawList::default(), [("a.glb", many_meshes().to_bytes())]);
    // Each scene is in the camera's view and in four cascades.
    let ids: [_; 20] = std::array::from_fn(|index| {
        let batch = &mut Batch::default();
        (0..1000 + index as u32)
            .for_each(|index| _ = batch.model(512 + index, "a.glb", at(8.0, 4.0, 8.0).sized(30.0, 30.0, 30.0)));
        let mut manifest = manifest("0,0");
        manifest.is_portable = true;
        let mut contents = MemoryFiles::default();
        contents.insert(files[0].0, files[0].1.clone()).unwrap();
        let id = harness.world.add_scene(&manifest, contents).unwrap();
        harness.world.scene_mut(id).unwrap().apply(&batch.take()).unwrap();
        id
    });
    let largest = ids[19];
    harness.world.finish_loading();
    harness.world.step(FRAME);
    let (_, notes) = paint(&mut harness, list, from_the_south());
    assert!(matches!(&notes[..], [(id, note)] if *id == largest && note.contains("25165824")), "{notes:?}");
    assert_eq!(paint(&mut harness, list, from_the_south()).1, []);
}

#[test]
fn a_scene_with_too_many_meshes_draws_those_in_view_and_harms_no_other() {
    let (mut harness, batch, model) = (Harness::new(|_| ()), &mut Batch::default(), many_meshes());
    (0..1600)
        .for_each(|index| _ = batch.model(512 + index, "a.glb", at(8.0, 4.0, if index < 1000 { 2.0 } else { 14.0 })));
    let greedy = add(&mut harness, "0,0", &[("a.glb", model.to_bytes())], batch);
    add(&mut harness, "1,0", &[], Batch::default().cube(512, at(1.0, 4.0, 15.0)));

    let (list, toward) = (&mut DrawList::default(), |z| camera([8.0, 4.0, 8.0], [8.0, 4.0, z], DVec3::Y));
    let (drawn, notes) = paint(&mut harness, list, toward(0.0));
    assert!((1000 * 256..=1025 * 256 + 1).contains(&drawn) && notes.is_empty(), "{drawn} {notes:?}");
    harness.painter.omits_shadows = true;
    let (drawn, notes) = paint(&mut harness, list, toward(16.0));
    assert!((600 * 256..=600 * 256 + 1).contains(&drawn) && notes.is_empty(), "{drawn} {notes:?}");
    let (drawn, notes) = paint(&mut harness, list, from_the_south());
    assert!(
        drawn == 1025 * 256 + 1 && matches!(&notes[..], [(id, note)] if *id == greedy && note.contains("262144")),
        "{drawn} {notes:?}"
    );
}

#[test]
fn scenes_out_of_view_make_room_when_the_records_are_full() {
    let (mut harness, list) = (Harness::new(|_| ()), &mut DrawList::default());
    harness.painter.omits_shadows = true;
    // A scene with an entity at the end of each page takes 3.3 MiB, and a list that was never submitted assumes 128 MiB.
    for x in (1..=21).flat_map(|x| [x, -x - 1]) {
        let batch = &mut Batch::default();
        (575..65_536).step_by(64).for_each(|entity| _ = batch.cube(entity, at(8.0, 4.0, 8.0)));
        add(&mut harness, &format!("{x},0"), &[], batch);
    }
    for x in [1.0, -1.0, 1.0] {
        assert_eq!(
            paint(&mut harness, list, camera([0.0, 4.0, 8.0], [x, 4.0, 8.0], DVec3::Y)),
            (21 * 1016, Vec::new())
        );
    }
    let (drawn, notes) = paint(&mut harness, list, camera([0.0, 4.0, -2000.0], [0.0; 3], DVec3::Y));
    assert!(drawn >= 32 * 1016 && drawn + notes.len() * 1016 == 42 * 1016, "{drawn} {notes:?}");

    // A scene that had no room is drawn once the others are out of view, and goes on changing.
    let refused = notes[0].0;
    let middle = harness.world.scene(refused).unwrap().origin() + DVec3::new(8.0, 4.0, 8.0);
    let close = Camera { vertical_fov: 0.2, ..camera(middle - DVec3::Z * 10.0, middle, DVec3::Y) };
    assert_eq!(paint(&mut harness, list, close).0, 1016);
    harness.world.scene_mut(refused).unwrap().apply(&Batch::default().delete(575).take()).unwrap();
    harness.world.step(FRAME);
    assert_eq!(paint(&mut harness, list, close).0, 1015);
}

#[test]
fn frames_in_flight_keep_their_own_instances() {
    let (mut harness, batch) = (Harness::new(|_| ()), &mut Batch::default());
    let id = add(&mut harness, "0,0", &[], batch);
    let afar = camera([8.0, 8.0, -20.0], [8.0, 8.0, 0.0], DVec3::Y);
    for entities in [1, 100, 9000, 9000, 9000] {
        harness.world.scene_mut(id).unwrap().apply(&grid(batch, entities).take()).unwrap();
        harness.world.step(FRAME);
        harness.painter.paint(&mut harness.world, &afar.into(), &mut harness.list);
        harness.submitter.submit(&mut harness.list, SIZE).unwrap();
    }
    assert_eq!(harness.submitter.stats().instances, 9000);
}
