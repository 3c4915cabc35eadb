use metes::bounds::Fit;
use metes::check::ClientEffect;
use metes::components::{Font, NftFrameType, NftShape, TextAlignMode, TextShape};
use metes::glam::Vec3;
use metes::text::TextLayout;
use metes::{Aabb, Change, ComponentId, MemoryFiles, PartSource};

use crate::check;
use crate::support::batch::{Batch, at};
use crate::support::dice::{Dice, seeded_bytes};
use crate::support::{Stage, manifest};

/// The advance of `H` in Inter SemiBold, and a line's height, at the default size.
const H: f32 = 0.738;
const LINE: f32 = 1.21;

fn text(text: &str) -> TextShape {
    TextShape { text: text.into(), ..Default::default() }
}

fn bounds(text: &TextShape) -> Aabb {
    TextLayout::new(text).bounds().unwrap()
}

fn size(text: &TextShape) -> Vec3 {
    bounds(text).max - bounds(text).min
}

/// The characters that show, with a bar between lines.
fn lines(text: &TextShape) -> String {
    let glyphs: Vec<_> = TextLayout::new(text).glyphs().collect();
    let lines = glyphs.chunk_by(|a, b| a.origin.y == b.origin.y);
    Vec::from_iter(lines.map(|line| String::from_iter(line.iter().map(|glyph| glyph.character)))).join("|")
}

#[track_caller]
fn assert_near(found: f32, expected: f32) {
    assert!((found - expected).abs() < 0.01, "{found} should be {expected}");
}

#[test]
fn a_long_sign_near_a_border_is_a_fault() {
    let mut batch = Batch::default();
    batch.place(512, at(1.0, 4.0, 4.0)).set(512, &text("WELCOME TO THE WINDMILL FARM"));
    let report = check(Fit::Geometry, &manifest("0,0 1,0"), MemoryFiles::default(), &batch.take(), 1);
    let finding = report.faults[0].finding();
    assert_eq!(finding.parts[0].to_string(), "its text is 7.74 m past the west border");
    assert_eq!(finding.client_effects, [ClientEffect::HidesText]);
}

#[test]
fn an_em_is_a_tenth_of_the_font_size() {
    let one = size(&text("H"));
    assert_near(one.y, 0.728);
    assert_near(size(&text("HHHHH")).x - one.x, 4.0 * H);
    assert_near(size(&text("H\nH")).y - one.y, LINE);
    assert_near(size(&TextShape { line_spacing: Some(50.0), ..text("H\nH") }).y - one.y, LINE + 0.5);
    assert_near(size(&TextShape { font_size: Some(3.0), ..text("H") }).y, 0.3 * one.y);
    let width_in = |font: Font, letters| size(&TextShape { font: Some(font.into()), ..text(letters) }).x;
    for (one, three) in [("i", "iii"), ("W", "WWW")] {
        assert_near(width_in(Font::FMonospace, three) - width_in(Font::FMonospace, one), 2.0 * 0.632);
    }
    assert!(width_in(Font::FSerif, "iii") < width_in(Font::FSerif, "WWW") / 2.0);
    assert_near(size(&text("ÉÑ")).x, size(&text("EN")).x);
    assert_near(size(&text("É")).y, 0.94);
    assert!(size(&text("ж")).x > 1.5 * size(&text("г")).x);
    assert_near(size(&text("山山山")).x - size(&text("山")).x, 2.0);
}

#[test]
fn a_text_is_aligned_to_its_origin_or_else_to_the_box_that_it_wraps_in() {
    let first = |text: TextShape| TextLayout::new(&text).glyphs().next().unwrap().origin;
    let aligned = |mode: TextAlignMode| TextShape {
        text_align: Some(mode.into()),
        width: Some(6.0),
        height: Some(4.0),
        ..text("HH")
    };
    let wrapped = |mode| TextShape { text_wrapping: Some(true), ..aligned(mode) };
    for (text, x, y) in [
        (text("HH"), -H, LINE / 2.0 - 0.969),
        (aligned(TextAlignMode::TamTopLeft), 0.0, -0.969),
        (aligned(TextAlignMode::TamBottomRight), -2.0 * H, 0.241),
        (wrapped(TextAlignMode::TamTopLeft), -3.0, 2.0 - 0.969),
        (wrapped(TextAlignMode::TamBottomRight), 3.0 - 2.0 * H, 0.241 - 2.0),
        (
            TextShape { padding_left: Some(1.9), padding_top: Some(0.9), ..wrapped(TextAlignMode::TamTopLeft) },
            -2.0,
            2.0 - 0.969,
        ),
    ] {
        let origin = first(text);
        assert_near(origin.x, x);
        assert_near(origin.y, y);
    }
}

#[test]
fn lines_break_where_the_client_breaks_them() {
    let wrapped = |words| TextShape { text_wrapping: Some(true), width: Some(4.0), ..text(words) };
    assert_eq!(lines(&wrapped("HH HH HHH H")), "HHHH|HHHH");
    assert_eq!(lines(&wrapped("HHHHHHH HH-HHH")), "HHHHH|HHHH-|HHH");
    assert_eq!(lines(&text("a\r\nb<br>c\\nd")), "a|b|c|d");
    assert_eq!(lines(&TextShape { line_count: Some(2), ..text("a\nb\nc") }), "a|b");
}

#[test]
fn tags_take_no_room_unless_they_are_unknown() {
    assert_eq!(lines(&text("<color=#f00>a</color><#00FF00><I>b</i><what>1<2<noparse><b></noparse>")), "ab<what>1<2<b>");
    assert_near(size(&text("<size=200%>H</size>")).y, 2.0 * 0.728);
    assert_near(size(&text("<size=5><size=+10>H</size></size>")).y, 2.0 * 0.728);
    assert_near(size(&text("<b>HH</b>")).x - size(&text("HH")).x, 0.07);
}

#[test]
fn tags_colour_the_letters_within_them() {
    let colored = text("a<color=RED>b<#0f08>c</color>d<color=\"#010203\">e</color></color>f<color=#é0>g");
    let colors: Vec<_> = TextLayout::new(&colored).glyphs().map(|glyph| glyph.color).collect();
    let red = Some([255, 0, 0, 255]);
    assert_eq!(colors, [None, red, Some([0, 255, 0, 136]), red, Some([1, 2, 3, 255]), None, None]);
}

#[test]
fn a_text_that_sizes_itself_keeps_within_the_clients_range() {
    let em = |text: TextShape| {
        TextLayout::new(&TextShape { font_auto_size: Some(true), ..text }).glyphs().next().unwrap().em
    };
    let boxed = |side| TextShape { text_wrapping: Some(true), width: Some(side), height: Some(side), ..text("HHHH") };
    assert_near(em(text("H")), 1.8);
    assert_near(em(boxed(10.0)), 10.0 / (4.0 * H));
    assert_near(em(boxed(100.0)), 7.2);
}

#[test]
fn any_text_can_be_laid_out() {
    let pieces =
        ["<", ">", "</size>", "<size=", "-9", "1e38", "%", "\\", "\t", "\n", " ", "-", "é", "😀", "H", "<b>", "\r"];
    for seed in 0..2000 {
        let (bytes, mut text) = (seeded_bytes(seed, 200), text(""));
        let dice = &mut Dice(&bytes);
        text.text = (0..dice.below(60)).map(|_| dice.pick(&pieces)).collect();
        for field in [&mut text.font_size, &mut text.width, &mut text.padding_left, &mut text.line_spacing] {
            *field = Some(dice.wild_float()).filter(|_| dice.below(4) == 0);
        }
        (text.text_wrapping, text.text_align) = (Some(seed % 2 == 0), Some(i32::from(dice.byte()) - 128));
        assert!(TextLayout::new(&text).glyphs().count() <= text.text.chars().count());
    }
}

#[test]
fn a_text_is_judged_again_when_it_changes() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    assert_eq!(stage.play(&batch.place(512, at(1.0, 1.0, 8.0)).set(512, &text("H")).take()), []);
    assert_eq!(stage.play(&batch.set(512, &text("HHHH")).take()), [(512, Change::Left)]);
    assert_eq!(stage.play(&batch.set(512, &text("      ")).take()), [(512, Change::Returned)]);
    // The SDK sends half of an emoji as these bytes, which are not UTF-8.
    assert_eq!(
        stage.play(&batch.put(512, ComponentId::TEXT_SHAPE, b"\x0A\x07HHHH\xED\xA0\xBD").take()),
        [(512, Change::Left)]
    );
    // The client makes no text without a Transform.
    assert_eq!(stage.play(&batch.unset(512, ComponentId::TRANSFORM).take()), [(512, Change::Returned)]);
    assert!(stage.entity(512).lacks_transform() && !stage.entity(512).state().drawn);
}

#[test]
fn nfts_and_avatars_have_the_clients_sizes() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    let nft = NftShape { style: Some(NftFrameType::NftWoodWide.into()), ..Default::default() };
    batch.place(512, at(8.0, 8.0, 8.0).sized(10.0, 10.0, 10.0)).set(512, &nft);
    batch.place(513, at(0.2, 0.0, 8.0)).put(513, ComponentId::AVATAR_SHAPE, &[]);
    assert_eq!(stage.play(&batch.take()), [(513, Change::Left)]);
    for (entity, source, size) in
        [(512, PartSource::Nft, [6.93, 6.93, 0.72]), (513, PartSource::Avatar, [0.6, 1.9, 0.6])]
    {
        let part = stage.entity(entity).parts().next().unwrap();
        assert!(
            part.source == source && (part.bounds.max - part.bounds.min).abs_diff_eq(size.into(), 1e-3),
            "{part:?}"
        );
    }
    assert_eq!(stage.play(&batch.unset(513, ComponentId::AVATAR_SHAPE).take()), [(513, Change::Returned)]);
}
