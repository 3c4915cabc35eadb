//! The sun's shadows, held against rays toward the sun.

use std::io::Cursor;

use image::{ImageFormat, RgbaImage};
use metes::glam::{DVec3, Quat, Vec3};
use metes::render::{Cascade, Picture, Sky};
use metes::{Camera, ComponentId, Primitive, Shape, TerrainSettings};

use crate::harness::{Harness, SIDE, camera, color_at, ray};
use crate::scenes::add;
use crate::support::batch::{Batch, at};

const FLAT: Shape = Shape::Flat { size: 16_384.0 };
const PLANET: Shape = Shape::Planet { radius: 6_371_000.0 };
/// The middle of the land that `on_wide_land` adds, in the world. In its scene that is (96, 0, 96).
const MIDDLE: DVec3 = DVec3::new(2336.0, 0.0, 2336.0);

fn grey_ground(shape: Shape) -> Harness {
    let mut harness = Harness::shaded("0.6 * illumination(surface.normal, surface.up)");
    harness.world.terrains_mut().add(TerrainSettings::new(shape, 0.0)).unwrap();
    harness
}

fn on_wide_land(harness: &mut Harness, files: &[(&str, Vec<u8>)], batch: &mut Batch) -> metes::SceneId {
    let parcels: Vec<_> = (0..144).map(|n| format!("{},{}", 140 + n % 12, 140 + n / 12)).collect();
    add(harness, &parcels.join(" "), files, batch)
}

/// How much darker the shadows make each pixel.
fn darkening(harness: &mut Harness, camera: Camera) -> Picture {
    let [without, with] = [true, false].map(|omits_shadows| {
        harness.painter.omits_shadows = omits_shadows;
        harness.shoot(camera)
    });
    let pixels = without.pixels.iter().zip(with.pixels).map(|(lit, shaded)| [lit[1].abs_diff(shaded[1]); 3]);
    Picture { pixels: pixels.collect(), ..without }
}

fn box_distance(from: DVec3, way: DVec3, [low, high]: [DVec3; 2]) -> Option<f64> {
    let (a, b) = ((low - from) / way, (high - from) / way);
    let (enter, leave) = (a.min(b).max_element(), a.max(b).min_element());
    (enter <= leave && leave > 0.0).then_some(enter)
}

/// Checks each pixel of which something is expected. Returns how many were lit and how many shadowed.
#[track_caller]
fn assert_matches(darkening: &Picture, is_shadowed: impl Fn(usize) -> Option<bool>, case: &str) -> [usize; 2] {
    let mut counts = [0; 2];
    for (pixel, &[darker, ..]) in darkening.pixels.iter().enumerate() {
        if let Some(expected) = is_shadowed(pixel) {
            assert!(
                if expected { darker > 8 } else { darker == 0 },
                "{case}: pixel {pixel} is {darker} darker, and not {expected}"
            );
            counts[usize::from(expected)] += 1;
        }
    }
    counts
}

#[test]
fn a_box_has_its_exact_shadow_in_every_cascade_with_no_gap_and_no_acne() {
    let suns = [Sky::default().sun, Vec3::new(-0.9, 0.25, 0.3).normalize(), Vec3::new(0.3, 0.7, 0.6).normalize()];
    for (shape, has_floor) in [(FLAT, false), (PLANET, false), (FLAT, true)] {
        let (mut harness, batch) = (grey_ground(shape), &mut Batch::default());
        if has_floor {
            let level = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2).to_array();
            batch.shape(513, Primitive::Plane, at(96.0, 0.01, 96.0).sized(190.0, 190.0, 1.0).rotated(level));
        }
        let scene = on_wide_land(&mut harness, &[], batch);
        // With a side of 3, the box is where two cascades blend.
        for (side, sun) in [2.0, 3.0, 8.0, 32.0, 112.0].into_iter().zip(suns.into_iter().cycle()) {
            batch.cube(512, at(96.0, side / 2.0, 96.0).sized(side, side, side));
            harness.world.scene_mut(scene).unwrap().apply(&batch.take()).unwrap();
            harness.world.step(crate::support::FRAME);
            harness.list.sky.sun = sun;
            let (side, sun) = (f64::from(side), sun.as_dvec3());
            // The box, grown by a share of its side. It reaches underground, so its shadow must start at its foot.
            let grown = |by: f64| {
                [DVec3::new(-0.5, -1.0, -0.5) - by, DVec3::new(0.5, 1.0, 0.5) + by].map(|it| MIDDLE + it * side)
            };
            let camera = camera(MIDDLE + DVec3::new(1.5, 3.2, -1.8) * side, MIDDLE, DVec3::Y);
            let is_shadowed = |pixel| {
                let way = ray(&camera, pixel);
                let at_height = |y| camera.position + way * (y - camera.position.y) / way.y;
                let to_ground = at_height(0.0).distance(camera.position);
                if box_distance(camera.position, way, grown(0.01)).is_some_and(|distance| distance < to_ground) {
                    // The box's top is lit.
                    return ((at_height(side) - MIDDLE).with_y(0.0).abs().max_element() < 0.49 * side).then_some(false);
                }
                let [surely, perhaps] = [-0.18, 0.18].map(|by| box_distance(at_height(0.0), sun, grown(by)).is_some());
                (surely == perhaps).then_some(surely)
            };
            let case = format!("{shape:?}, a floor: {has_floor}, a side of {side}");
            let [lit, shadowed] = assert_matches(&darkening(&mut harness, camera), is_shadowed, &case);
            assert!(lit > 8000 && shadowed > 50, "{case}: {lit} and {shadowed}");
        }
    }
}

#[test]
fn hills_shadow_the_land_behind_them_on_flat_ground_and_round_a_planet() {
    for (shape, up) in [
        ("shape = 'flat'\nsize = 65536", DVec3::Y),
        ("shape = 'planet'\nradius = 6371000", DVec3::new(0.6, -0.5, 0.62)),
    ] {
        let file = format!("{shape}\n[[heights]]\nkind = 'ridged'\nwavelength = 3000\noctaves = 2\nheight = 700");
        let (mut harness, up) = (Harness::shaded("0.6 * illumination(surface.up, surface.up)"), up.normalize());
        let settings = TerrainSettings::from_toml(&file, "hills.toml").unwrap();
        let ground = settings.centre - up * settings.centre.y;
        let id = harness.world.terrains_mut().add(settings).unwrap();
        harness.world.terrains_mut().set_screen_height(512.try_into().unwrap());
        let (east, north) = up.any_orthonormal_pair();
        let sun = |rise: f64| (east + up * rise).normalize();
        harness.list.sky.sun = sun(0.25).as_vec3();
        let camera = camera(ground + up * 4000.0, ground, north);
        let darkening = darkening(&mut harness, camera);

        let terrain = harness.world.terrains().get(id).unwrap();
        // A texel is 42 m here, so a ray must pass well over or well under the hills to count.
        let is_shadowed = |pixel: usize| {
            let ground = terrain.raycast(camera.position, ray(&camera, Some(pixel).filter(|it| it % 7 == 0)?), 1e5)?;
            let is_blocked = |start, rise| terrain.raycast(ground.position + start, sun(rise), 4000.0).is_some();
            let is_lit = || [-100.0, 0.0, 100.0].iter().all(|&aside| !is_blocked(up * 5.0 + north * aside, 0.15));
            if [-100.0, 0.0, 100.0].iter().all(|&aside| is_blocked(up * 110.0 + north * aside, 0.25)) {
                Some(true)
            } else {
                (ground.normal.dot(sun(0.15).as_vec3()) > 0.05 && is_lit()).then_some(false)
            }
        };
        let [lit, shadowed] = assert_matches(&darkening, is_shadowed, shape);
        assert!(lit > 50 && shadowed > 100, "{shape}: {lit} and {shadowed}");
        assert!(harness.submitter.stats().shadow_draw_calls <= Cascade::MAX);
    }
}

#[test]
fn the_soft_shadow_of_a_box_behind_the_camera_keeps_still_as_the_camera_moves_and_turns() {
    let mut harness = grey_ground(PLANET);
    on_wide_land(&mut harness, &[], Batch::default().cube(512, at(66.0, 60.0, 96.0).sized(3.0, 1.0, 3.0).turned(25.0)));
    harness.list.sky.sun = Vec3::new(-30.0, 60.0, 0.0).normalize();
    let mut from = |east: f64, up| {
        let eye = MIDDLE + DVec3::new(east, 8.0, 0.0);
        harness.shoot(camera(eye, eye - DVec3::Y, up)).pixels.iter().map(|pixel| pixel[1]).collect::<Vec<_>>()
    };
    let first = from(0.0, DVec3::Z);
    let (dark, light) = (first[SIDE * SIDE / 2 + SIDE / 2], first[0]);
    let soft = first.iter().filter(|level| (dark + 5..light - 5).contains(level)).count();
    assert!(light - dark > 50 && (100..1000).contains(&soft), "{dark}, {light}, {soft}");

    let pixel = 16.0 * 30_f64.to_radians().tan() / SIDE as f64;
    for step in [1, 2, 7] {
        let moved = from(pixel * step as f64, DVec3::Z);
        let rows = first.chunks(SIDE).zip(moved.chunks(SIDE));
        assert!(rows.flat_map(|(first, moved)| first[step..].iter().zip(moved)).all(|(a, &b)| a.abs_diff(b) <= 2));
    }
    assert!(first.iter().rev().zip(from(0.0, -DVec3::Z)).all(|(a, b)| a.abs_diff(b) <= 2));
}

/// A `PBMaterial` of the PBR kind, with the texture `a.png`.
fn pbr(transparency_mode: u8, casts_shadows: bool) -> Vec<u8> {
    let field = |number: u8, bytes: &[u8]| [&[number << 3 | 2, bytes.len() as u8], bytes].concat();
    let texture = field(1, &field(1, &field(1, b"a.png")));
    field(2, &[texture, vec![3 << 3, casts_shadows.into(), 10 << 3, transparency_mode]].concat())
}

#[test]
fn a_material_says_whether_it_casts_and_its_holes_let_the_sun_through() {
    const OPAQUE: u8 = 0;
    const ALPHA_TEST: u8 = 1;
    let mut file = Cursor::new(Vec::new());
    let is_hole = |x, y| (16..48).contains(&x) && (16..48).contains(&y);
    let image = RgbaImage::from_fn(64, 64, |x, y| [255, 255, 255, if is_hole(x, y) { 0 } else { 255 }].into());
    image.write_to(&mut file, ImageFormat::Png).unwrap();
    for (material, expected) in [
        (pbr(OPAQUE, true), [true, true]),
        (pbr(ALPHA_TEST, true), [false, true]),
        (pbr(OPAQUE, false), [false, false]),
    ] {
        let (mut harness, batch) = (grey_ground(FLAT), &mut Batch::default());
        batch.shape(512, Primitive::Plane, at(96.0, 3.0, 99.0).sized(4.0, 4.0, 1.0));
        on_wide_land(
            &mut harness,
            &[("a.png", file.get_ref().clone())],
            batch.put(512, ComponentId::MATERIAL, &material),
        );
        harness.list.sky.sun = Vec3::new(0.0, 1.0, 1.0).normalize();
        let camera = camera(MIDDLE + DVec3::Y * 7.0, MIDDLE, DVec3::Z);
        let darkening = darkening(&mut harness, camera);
        let is_dark = |east| color_at(&darkening, &camera, MIDDLE + DVec3::X * east)[0] > 40;
        assert_eq!(([0.0, 1.5].map(is_dark), is_dark(2.5)), (expected, false));
    }
}

#[test]
fn shadows_take_no_more_draw_calls_for_more_entities_and_none_at_night() {
    let [few, many] = [20, 2000].map(|count| {
        let (mut harness, batch) = (grey_ground(FLAT), &mut Batch::default());
        for n in 0..count {
            batch.cube(
                512 + n,
                at(96.0 + (n % 40) as f32 * 2.0, 1.0, 96.0 + (n / 40) as f32 * 1.5).sized(1.0, 2.0, 1.0),
            );
        }
        on_wide_land(&mut harness, &[], batch);
        let camera = camera(MIDDLE + DVec3::new(-3.0, 3.0, -3.0), MIDDLE, DVec3::Y);
        harness.shoot(camera);
        let by_day = harness.submitter.stats().shadow_draw_calls;
        harness.list.sky.sun = -Vec3::Y;
        harness.shoot(camera);
        (by_day, harness.submitter.stats().shadow_draw_calls)
    });
    assert!(few == many && few.0 > 0 && few.1 == 0, "{few:?} and {many:?}");
}

#[test]
fn the_nearest_cascade_holds_all_that_is_in_view_and_in_reach_with_any_lens() {
    for (vertical_fov, aspect) in [(0.05, 1.0), (1.0, 1.0), (1.0, 1.8), (2.8, 3.0)] {
        let eye = DVec3::new(4e6, -3e6, 1e5);
        let camera = Camera { vertical_fov, aspect, ..camera(eye, eye + DVec3::new(1.0, -0.3, 0.4), DVec3::Y) };
        let cascade = Cascade::around(&camera, &Sky::default()).next().unwrap();
        for (x, y, distance) in (0..75).map(|n| (n % 5 - 2, n / 5 % 5 - 2, n / 25 * 7)) {
            let across = Vec3::new(x as f32 * aspect, y as f32, 0.0) / 2.0 * (vertical_fov / 2.0).tan();
            let point = camera.rotation * (across + Vec3::Z).normalize() * distance as f32;
            assert!(cascade.touches(point, 0.0) && cascade.planes().iter().all(|it| it.dot(point.extend(1.0)) > 0.0));
        }
    }
}
