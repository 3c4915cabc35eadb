//! Text, by its pixels.

use metes::components::{Color3, Color4, Font, TextShape};
use metes::glam::{DVec2, DVec3, Vec3Swizzles};
use metes::render::Picture;
use metes::text::TextLayout;
use metes::{ComponentId, SceneId};

use crate::harness::{BACKGROUND, Harness, SIDE, camera, color_at, count, ray};
use crate::materials::play;
use crate::scenes::{BLUE, GREEN, RED, WHITE, add, from_the_south};
use crate::support::batch::{Batch, at};
use crate::support::dice::{Dice, seeded_bytes};

/// The width of a pixel at the text.
const PIXEL: f64 = 0.11;

fn text(text: &str, font_size: f32) -> TextShape {
    TextShape { text: text.into(), font_size: Some(font_size), ..Default::default() }
}

fn stage() -> (Harness, SceneId, Batch) {
    let (mut harness, mut batch) = (Harness::new(|_| ()), Batch::default());
    let scene = add(&mut harness, "0,0", &[], batch.place(512, at(8.0, 4.0, 8.0)));
    (harness, scene, batch)
}

/// The least and the greatest corner of what is drawn, in the text's space.
fn ink(picture: &Picture) -> [DVec2; 2] {
    let ways = (0..SIDE * SIDE).filter(|&it| picture.pixels[it] != BACKGROUND).map(|it| ray(&from_the_south(), it));
    let points = ways.map(|way| way.xy() * 12.0 / way.z);
    points.fold([DVec2::INFINITY, DVec2::NEG_INFINITY], |[low, high], it| [low.min(it), high.max(it)])
}

#[test]
fn a_text_fills_the_box_that_is_judged_and_stays_within_it() {
    let (mut harness, scene, mut batch) = stage();
    for font in [Font::FSansSerif, Font::FSerif, Font::FMonospace] {
        for (words, outline) in [("Ég", 0.0), ("Wj\nЖя", 0.0), ("<b>HI", 1.0), ("<i>HE", 0.3), ("山€", 0.0)] {
            let shape = TextShape { font: Some(font.into()), outline_width: Some(outline), ..text(words, 30.0) };
            let [low, high] = ink(&play(&mut harness, scene, batch.set(512, &shape)));
            let judged = TextLayout::new(&shape).bounds().unwrap();
            for inset in [low - judged.min.xy().as_dvec2(), judged.max.xy().as_dvec2() - high] {
                let is_right = inset.min_element() > -0.55 * PIXEL && inset.max_element() < 1.5 * PIXEL;
                assert!(is_right, "{words} in {font:?} is {inset} in from its box");
            }
        }
    }
}

#[test]
fn letters_have_their_shapes_and_are_mirrored_from_behind() {
    let (mut harness, scene, mut batch) = stage();
    let north = camera([8.0, 4.0, 20.0], [8.0, 4.0, 8.0], DVec3::Y);
    // The top left, the top right, the middle and the bottom right.
    for (letter, expected) in [("L", [true, false, false, true]), ("T", [true, true, true, false]), ("O", [false; 4])] {
        let shape = text(letter, 80.0);
        let bounds = TextLayout::new(&shape).bounds().unwrap();
        play(&mut harness, scene, batch.set(512, &shape));
        for view in [from_the_south(), north] {
            let picture = harness.shoot(view);
            let seen = [[0.06, 0.94], [0.94, 0.94], [0.5, 0.5], [0.94, 0.06]].map(|[x, y]| {
                let point = bounds.min.as_dvec3() + (bounds.max - bounds.min).as_dvec3() * DVec3::new(x, y, 0.0);
                color_at(&picture, &view, point + DVec3::new(8.0, 4.0, 8.0))
            });
            assert_eq!(seen, expected.map(|has_ink| if has_ink { WHITE } else { BACKGROUND }), "{letter}");
        }
    }
}

#[test]
fn a_text_has_its_colour_its_tags_and_its_outline() {
    let (mut harness, scene, mut batch) = stage();
    let text_color = Some(Color4 { r: 0.0, g: 1.0, b: 0.0, a: 1.0 });
    let plain = TextShape { text_color, ..text("H<color=red>H</color>", 60.0) };
    let outlined =
        TextShape { outline_width: Some(0.3), outline_color: Some(Color3 { r: 0.0, g: 0.0, b: 1.0 }), ..plain.clone() };
    let [plain, outlined] = [plain, outlined].map(|shape| {
        let picture = play(&mut harness, scene, batch.set(512, &shape));
        [GREEN, RED, BLUE].map(|color| count(&picture, color))
    });
    assert!(plain[0] > 400 && plain[1] > 400 && plain[2] == 0, "{plain:?}");
    assert!((100..plain[0] - 100).contains(&outlined[0]) && outlined[2] > 400, "{outlined:?}");
}

#[test]
fn many_texts_take_no_more_calls_than_one() {
    let (mut harness, scene, mut batch) = stage();
    let calls = [1, 300].map(|texts| {
        for index in 0..texts {
            batch
                .place(600 + index, at(8.0, 4.0, 1.0 + index as f32 / 30.0))
                .set(600 + index, &text(&index.to_string(), 9.0));
        }
        assert!(count(&play(&mut harness, scene, &mut batch), BACKGROUND) < SIDE * SIDE);
        harness.submitter.stats().draw_calls
    });
    assert_eq!(calls[0], calls[1]);
}

#[test]
fn what_a_text_cannot_show_gets_one_note() {
    let (mut harness, scene, mut batch) = stage();
    batch.set(512, &text(&"H".repeat(100_000), 0.001));
    // The SDK sends half of an emoji as these bytes, which are not UTF-8.
    batch.place(513, at(8.0, 6.0, 8.0)).put(513, ComponentId::TEXT_SHAPE, b"\x0A\x04H\xED\xA0\xBD");
    assert!(count(&play(&mut harness, scene, &mut batch), BACKGROUND) < SIDE * SIDE);
    play(&mut harness, scene, batch.set(512, &text(&"E".repeat(100_000), 0.001)));
    let mut notes: Vec<_> = harness.painter.take_notes().into_iter().map(|(_, note)| note).collect();
    notes.sort();
    assert!(matches!(&notes[..], [a, b] if a.contains("U+FFFD") && b.contains("over 8192 characters")), "{notes:?}");
}

#[test]
fn any_text_can_be_drawn() {
    let (mut harness, scene, mut batch) = stage();
    harness.painter.outside = metes::render::Outside::Clip;
    let pieces =
        ["<i>", "<b>", "<size=-9>", "<size=1e38>", "<size=0>", "<#f008>", "\t", "\n", "é", "😀", "H", "\0", "ǖ"];
    for seed in 0..60 {
        let (bytes, mut shape) = (seeded_bytes(seed, 100), text("", 10.0));
        let dice = &mut Dice(&bytes);
        shape.text = (0..dice.below(12)).map(|_| dice.pick(&pieces)).collect();
        for field in [&mut shape.font_size, &mut shape.outline_width, &mut shape.line_spacing] {
            *field = Some(dice.wild_float()).filter(|_| dice.below(3) == 0);
        }
        shape.font = Some(dice.below(4) as i32);
        let picture = play(&mut harness, scene, batch.set(512, &shape));
        // The background and all the colours have full red, and a pixel that is not a number would be black.
        assert!(picture.pixels.iter().all(|&[red, ..]| red > 250), "{shape:?}");
    }
}
