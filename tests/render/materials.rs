//! Material components, by their pixels.

use std::io::Cursor;

use image::{ImageFormat, RgbaImage};
use metes::components::pb_material::{self, PbrMaterial, UnlitMaterial};
use metes::components::{
    Color4, Material, MeshRenderer, Texture, TextureFilterMode, TextureMove, TextureMovementType, TextureUnion,
    TextureWrapMode, Tween, Vector2, pb_mesh_renderer, pb_tween, texture_union,
};
use metes::glam::{DVec3, Vec3};
use metes::render::Picture;
use metes::{Primitive, SceneId};

use crate::harness::{BACKGROUND, Harness, camera, color_at};
use crate::scenes::{BLUE, GREEN, RED, WHITE, add, from_the_south};
use crate::support::FRAME;
use crate::support::batch::{Batch, at};

/// A PNG of two by two pixels.
pub fn png(pixels: [[u8; 3]; 4]) -> Vec<u8> {
    let (mut file, bytes) = (Cursor::new(Vec::new()), pixels.map(|[red, green, blue]| [red, green, blue, 255]));
    RgbaImage::from_raw(2, 2, bytes.concat()).unwrap().write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

/// A texture whose pixels are squares.
pub fn sharp(src: &str) -> Texture {
    Texture { src: src.into(), filter_mode: Some(TextureFilterMode::TfmPoint.into()), ..Default::default() }
}

fn used(texture: Texture) -> Option<TextureUnion> {
    Some(TextureUnion { tex: Some(texture_union::Tex::Texture(texture)) })
}

fn unlit(material: UnlitMaterial) -> Material {
    Material { material: Some(pb_material::Material::Unlit(material)) }
}

pub fn textured(texture: Texture) -> Material {
    unlit(UnlitMaterial { texture: used(texture), ..Default::default() })
}

pub fn colored(color: [u8; 3]) -> Material {
    let [r, g, b] = color.map(|level| f32::from(level) / 255.0);
    unlit(UnlitMaterial { diffuse_color: Some(Color4 { r, g, b, a: 1.0 }), ..Default::default() })
}

pub fn pbr(material: PbrMaterial) -> Material {
    Material { material: Some(pb_material::Material::Pbr(material)) }
}

pub fn finish(level: f32, metallic: f32, roughness: f32) -> PbrMaterial {
    let albedo_color = Some(Color4 { r: level, g: level, b: level, a: 1.0 });
    PbrMaterial { albedo_color, metallic: Some(metallic), roughness: Some(roughness), ..Default::default() }
}

pub fn play(harness: &mut Harness, scene: SceneId, batch: &mut Batch) -> Picture {
    harness.world.scene_mut(scene).unwrap().apply(&batch.take()).unwrap();
    harness.world.finish_loading();
    harness.world.step(FRAME);
    harness.shoot(from_the_south())
}

/// The top left, top right, bottom left and bottom right of a square of 8 m that faces the camera.
pub fn corners(picture: &Picture) -> [[u8; 3]; 4] {
    [[6.0, 6.0], [10.0, 6.0], [6.0, 2.0], [10.0, 2.0]].map(|[x, y]| color_at(picture, &from_the_south(), [x, y, 8.0]))
}

/// A scene whose entity 512 is that square.
fn stage() -> (Harness, SceneId, Batch) {
    let (mut harness, mut batch) = (Harness::new(|_| ()), Batch::default());
    let files = [
        ("q.png", png([RED, GREEN, BLUE, WHITE])),
        ("mask.png", png([WHITE, [0; 3], [0; 3], RED])),
        ("bumps.png", png([[218, 128, 218], [37, 128, 218], [128, 218, 218], [128, 37, 218]])),
    ];
    batch.shape(512, Primitive::Plane, at(8.0, 4.0, 8.0).sized(8.0, 8.0, 1.0));
    let scene = add(&mut harness, "0,0", &files, &mut batch);
    (harness, scene, batch)
}

#[test]
fn a_texture_clamps_unless_it_has_a_wrap_mode() {
    let (mut harness, scene, mut batch) = stage();
    for (mode, expected) in [
        (None, [GREEN, GREEN, WHITE, WHITE]),
        (Some(TextureWrapMode::TwmRepeat), [RED, GREEN, BLUE, WHITE]),
        (Some(TextureWrapMode::TwmMirror), [GREEN, RED, WHITE, BLUE]),
        (Some(TextureWrapMode::TwmClamp), [GREEN, GREEN, WHITE, WHITE]),
    ] {
        let offset = Some(Vector2 { x: 1.0, y: 0.0 });
        batch.set(512, &textured(Texture { offset, wrap_mode: mode.map(Into::into), ..sharp("q.png") }));
        assert_eq!(corners(&play(&mut harness, scene, &mut batch)), expected, "{mode:?}");
    }
}

#[test]
fn only_a_point_filter_keeps_pixels_square() {
    let (mut harness, scene, mut batch) = stage();
    for filter_mode in [None, Some(0), Some(1), Some(2)] {
        let picture = play(&mut harness, scene, batch.set(512, &textured(Texture { filter_mode, ..sharp("q.png") })));
        let is_blocky = picture.pixels.iter().all(|it| [RED, GREEN, BLUE, WHITE, BACKGROUND].contains(it));
        assert_eq!(is_blocky, filter_mode == Some(0));
        assert_eq!(color_at(&picture, &from_the_south(), [4.3, 7.7, 8.0]), RED, "an edge takes nothing from the other");
    }
}

#[test]
fn tweens_move_and_scale_only_their_own_entitys_texture() {
    let (mut harness, scene, mut batch) = stage();
    let material = textured(Texture { tiling: Some(Vector2 { x: 0.5, y: 0.5 }), ..sharp("q.png") });
    batch.shape(513, Primitive::Plane, at(14.0, 4.0, 8.0)).set(513, &material).set(512, &material);
    assert_eq!(corners(&play(&mut harness, scene, &mut batch)), [BLUE; 4]);
    for (kind, start, end, expected) in [
        (TextureMovementType::TmtOffset, 0.0, 0.5, [GREEN; 4]),
        (TextureMovementType::TmtOffset, 0.5, 0.0, [BLUE; 4]),
        (TextureMovementType::TmtTiling, 0.5, 1.0, [RED, GREEN, BLUE, WHITE]),
    ] {
        let [start, end] = [start, end].map(|both| Some(Vector2 { x: both, y: both }));
        let mode = pb_tween::Mode::TextureMove(TextureMove { start, end, movement_type: Some(kind.into()) });
        let first = play(
            &mut harness,
            scene,
            batch.set(512, &Tween { duration: 200.0, mode: Some(mode), ..Default::default() }),
        );
        assert_ne!(corners(&first), expected);
        (0..20).for_each(|_| harness.world.step(FRAME));
        let last = harness.shoot(from_the_south());
        assert_eq!((corners(&last), color_at(&last, &from_the_south(), [14.0, 4.0, 8.0])), (expected, BLUE));
    }
}

#[test]
fn an_alpha_texture_clears_an_unlit_material_where_it_is_dark() {
    let (mut harness, scene, mut batch) = stage();
    let [texture, alpha_texture] = ["q.png", "mask.png"].map(|src| used(sharp(src)));
    batch.set(512, &unlit(UnlitMaterial { texture, alpha_texture, ..Default::default() }));
    assert_eq!(corners(&play(&mut harness, scene, &mut batch)), [RED, BACKGROUND, BACKGROUND, WHITE]);
}

#[test]
fn shapes_are_textured_as_in_the_client() {
    let (mut harness, scene, mut batch) = stage();
    let middle = DVec3::new(8.0, 8.0, 8.0);
    // A box whose first face is all green, and whose other corners are left as they are.
    let green_top = pb_mesh_renderer::Mesh::Box(pb_mesh_renderer::BoxMesh { uvs: vec![0.75; 8] });
    let [plane, sphere] =
        [pb_mesh_renderer::Mesh::Plane(Default::default()), pb_mesh_renderer::Mesh::Sphere(Default::default())];
    let [cube, cylinder] =
        [pb_mesh_renderer::Mesh::Box(Default::default()), pb_mesh_renderer::Mesh::Cylinder(Default::default())];
    for (mesh, side, expected) in [
        (&cube, DVec3::NEG_Z, [RED, GREEN, BLUE, WHITE]),
        (&cube, DVec3::Z, [WHITE, BLUE, GREEN, RED]),
        (&cube, DVec3::NEG_X, [GREEN, WHITE, RED, BLUE]),
        (&cube, DVec3::X, [GREEN, WHITE, RED, BLUE]),
        (&cube, DVec3::Y, [GREEN, WHITE, RED, BLUE]),
        (&green_top, DVec3::Y, [GREEN; 4]),
        (&green_top, DVec3::NEG_Z, [RED, GREEN, BLUE, WHITE]),
        (&plane, DVec3::Z, [GREEN, RED, WHITE, BLUE]),
        (&sphere, DVec3::NEG_X, [WHITE, BLUE, GREEN, RED]),
        (&cylinder, DVec3::NEG_X, [GREEN, RED, WHITE, BLUE]),
        (&cylinder, DVec3::Y, [RED, GREEN, BLUE, WHITE]),
    ] {
        batch.place(512, at(8.0, 8.0, 8.0).sized(8.0, 8.0, 8.0)).set(512, &textured(sharp("q.png")));
        play(&mut harness, scene, batch.set(512, &MeshRenderer { mesh: Some(mesh.clone()) }));
        let up = if side.y == 0.0 { DVec3::Y } else { DVec3::Z };
        let (view, right) = (camera(middle + side * 16.0, middle, up), side.cross(up));
        let picture = harness.shoot(view);
        let seen =
            [up - right, up + right, -up - right, -up + right].map(|it| color_at(&picture, &view, middle + it * 2.0));
        assert_eq!(seen, expected, "{mesh:?} from {side}");
    }
}

#[test]
fn a_smooth_surface_has_a_small_highlight_and_metal_has_no_other_light_of_the_suns() {
    let (mut harness, scene, mut batch) = stage();
    harness.list.sky.sun = Vec3::new(0.0, 0.25, -1.0).normalize();
    let mut levels = |metallic, roughness| {
        let picture = play(&mut harness, scene, batch.set(512, &pbr(finish(0.5, metallic, roughness))));
        // The camera is 12 m away, so the sun's mirror image is 3 m above the middle.
        [[8.0, 7.0, 8.0], [5.0, 1.0, 8.0]].map(|point| color_at(&picture, &from_the_south(), point)[0])
    };
    let ([matt_spot, matt], [glossy_spot, glossy], [metal_spot, metal]) =
        (levels(0.0, 1.0), levels(0.0, 0.2), levels(1.0, 0.2));
    assert!(matt_spot.abs_diff(matt) <= 2 && glossy.abs_diff(matt) <= 4, "{matt_spot} {matt} {glossy}");
    assert!(glossy_spot > 240 && metal_spot > 240 && metal < matt - 50, "{glossy_spot} {metal_spot} {metal}");
}

#[test]
fn a_bump_texture_tilts_the_surface_toward_its_right_and_its_top() {
    let (mut harness, scene, mut batch) = stage();
    batch.set(512, &pbr(PbrMaterial { bump_texture: used(sharp("bumps.png")), ..finish(0.5, 0.0, 1.0) }));
    // The quarters lean right, left, up and down.
    for (sun, brightest, darkest) in [(Vec3::new(1.0, 0.3, -1.0), 0, 1), (Vec3::new(0.0, 1.0, -1.0), 2, 3)] {
        harness.list.sky.sun = sun.normalize();
        let levels = corners(&play(&mut harness, scene, &mut batch)).map(|[red, ..]| red);
        assert_eq!([levels.iter().max(), levels.iter().min()], [brightest, darkest].map(|it| levels.get(it)));
        assert!(levels[brightest] > levels[darkest] + 50, "{levels:?}");
    }
}

#[test]
fn nothing_is_drawn_under_the_ground() {
    let (mut harness, scene, mut batch) = stage();
    batch.place(512, at(8.0, 1.0, 8.0).sized(8.0, 6.0, 1.0)).set(512, &colored(RED));
    let picture = play(&mut harness, scene, &mut batch);
    assert_eq!([0.2, -0.2].map(|y| color_at(&picture, &from_the_south(), [8.0, y, 8.0])), [RED, BACKGROUND]);

    let flat = [std::f32::consts::FRAC_1_SQRT_2, 0.0, 0.0, std::f32::consts::FRAC_1_SQRT_2];
    for (y, expected) in [(0.0, RED), (-0.009, RED), (-0.011, BACKGROUND)] {
        let picture = play(&mut harness, scene, batch.place(512, at(8.0, y, 8.0).sized(8.0, 8.0, 1.0).rotated(flat)));
        assert_eq!(color_at(&picture, &from_the_south(), [8.0, 0.0, 8.0]), expected, "a floor at {y}");
    }
}

#[test]
fn a_wide_floor_on_the_ground_shows_no_seam() {
    let (mut harness, mut batch) = (Harness::new(|it| it.antialias = true), Batch::default());
    batch.cube(512, at(40.0, -0.5, 40.0).sized(80.0, 1.0, 80.0)).set(512, &colored(GREEN));
    let parcels = Vec::from_iter((0..25).map(|n| format!("{},{}", n % 5, n / 5)));
    add(&mut harness, &parcels.join(" "), &[], &mut batch);
    let picture = harness.shoot(camera([40.0, 10.0, 25.0], [40.0, 0.0, 35.0], DVec3::Y));
    assert!(picture.pixels.iter().all(|&[red, _, blue]| red == 0 && blue == 0), "the background shows through");
}

#[test]
fn a_fine_pattern_keeps_its_brightness_from_afar_and_clear_pixels_lend_no_colour() {
    for (dark, expected) in [([0, 0, 0, 255], 188), ([0; 4], 255)] {
        let (mut harness, mut batch, mut file) = (Harness::new(|_| ()), Batch::default(), Cursor::new(Vec::new()));
        let pattern = RgbaImage::from_fn(256, 256, |x, y| if (x + y) % 2 == 0 { dark } else { [255; 4] }.into());
        pattern.write_to(&mut file, ImageFormat::Png).unwrap();
        batch.shape(512, Primitive::Plane, at(8.0, 4.0, 8.0).sized(4.0, 4.0, 1.0)).set(512, &textured(sharp("t.png")));
        add(&mut harness, "0,0", &[("t.png", file.into_inner())], &mut batch);
        let [_, green, _] = color_at(&harness.shoot(from_the_south()), &from_the_south(), [8.0, 4.0, 8.0]);
        assert!(green.abs_diff(expected) <= 1, "{green}");
    }
}

#[test]
fn a_video_screen_is_black() {
    let (mut harness, scene, mut batch) = stage();
    let texture = Some(TextureUnion { tex: Some(texture_union::Tex::VideoTexture(Default::default())) });
    batch.set(512, &unlit(UnlitMaterial { texture, ..Default::default() }));
    assert_eq!(corners(&play(&mut harness, scene, &mut batch)), [[0; 3]; 4]);
}

#[test]
fn a_material_may_cast_no_shadow() {
    let (mut harness, scene, mut batch) = stage();
    harness.list.sky.sun = Vec3::new(1.0, 0.5, -1.0).normalize();
    batch.set(512, &pbr(finish(0.5, 0.0, 1.0))).cube(513, at(12.0, 6.0, 4.0).sized(2.0, 2.0, 2.0));
    let levels = [None, Some(false)].map(|cast_shadows| {
        let picture =
            play(&mut harness, scene, batch.set(513, &pbr(PbrMaterial { cast_shadows, ..Default::default() })));
        color_at(&picture, &from_the_south(), [8.0, 4.0, 8.0])[0]
    });
    assert!(levels[0] + 40 < levels[1], "{levels:?}");
}

#[test]
fn new_materials_and_meshes_in_every_frame_take_no_more_memory_or_calls() {
    let ((mut harness, scene, mut batch), mut costs) = (stage(), Vec::new());
    for frame in 0..24_u8 {
        for index in 0..200_u8 {
            let (entity, uvs) = (600 + u32::from(index), vec![f32::from(frame), f32::from(index)]);
            let mesh = pb_mesh_renderer::Mesh::Box(pb_mesh_renderer::BoxMesh { uvs });
            batch.place(entity, at(8.0, 4.0, 6.0)).set(entity, &MeshRenderer { mesh: Some(mesh) });
            batch.set(entity, &colored([frame, 0, index]));
        }
        let picture = play(&mut harness, scene, &mut batch);
        assert_eq!(color_at(&picture, &from_the_south(), [8.0, 4.0, 5.5])[0], frame);
        costs.push((harness.submitter.stats().memory, harness.submitter.stats().draw_calls));
    }
    assert!(costs[23] == costs[8] && costs[23].1 < 20, "{costs:?}");
}
