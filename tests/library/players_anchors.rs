//! Entities that hang from players are judged as the players move.

use metes::Change::{Left, Returned};
use metes::{ComponentId, Entity, Message, Messages, PlayerId, PlayerUpdate, Pose};

use crate::assert_box;
use crate::players::{join, step_to};
use crate::support::batch::{Batch, at};
use crate::support::{Stage, primary};

const RIGHT_HAND: [u8; 2] = [0x10, 3];

fn attach_to(address: &str) -> Vec<u8> {
    [&[0x0A, address.len() as u8], address.as_bytes(), &RIGHT_HAND].concat()
}

fn update(stage: &mut Stage, id: PlayerId, update: PlayerUpdate) -> Vec<(u32, metes::Change)> {
    stage.world.players_mut().update(id, update).unwrap();
    stage.step()
}

#[test]
fn a_child_of_a_player_follows_them_off_the_land_and_not_their_successor() {
    let mut stage = Stage::new("0,0");
    let ids: Vec<_> = (0..224).map(|index| join(stage.world.players_mut(), &index.to_string())).collect();
    assert_eq!(stage.play(&Batch::default().cube(512, at(1.0, 2.0, 1.0).under(32)).take()), []);
    assert_eq!(update(&mut stage, ids[0], step_to(1, 40.0)), [(512, Left)]);
    assert_box(stage.entity(512).bounds(), [40.5, 1.5, 8.5], [41.5, 2.5, 9.5]);

    stage.world.players_mut().update(ids[0], PlayerUpdate::Leave).unwrap();
    let successor = join(stage.world.players_mut(), "next");
    assert_eq!(update(&mut stage, successor, step_to(1, 40.0)), [(512, Returned)]);
    assert_box(stage.entity(512).bounds(), [0.5, 1.5, 0.5], [1.5, 2.5, 1.5]);
}

#[test]
fn an_attachment_keeps_its_scale_and_is_written_back_as_an_offset_from_the_player() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    let own = stage.world.players_mut().join(primary("me"), Pose::at([8.0, 0.0, 8.0])).unwrap();
    batch.place(600, at(3.0, 0.0, 0.0).turned(90.0).sized(2.0, 2.0, 2.0));
    batch.place(512, at(99.0, 0.0, 0.0).sized(0.25, 0.25, 0.25).under(600));
    batch.put(512, ComponentId::AVATAR_ATTACH, &RIGHT_HAND);
    assert_eq!(stage.play(&batch.cube(513, at(0.0, 1.0, 0.0).under(512)).take()), []);
    assert_box(stage.entity(513).bounds(), [8.02, 1.15, 7.75], [8.52, 1.65, 8.25]);
    assert_eq!(update(&mut stage, own, step_to(1, 15.7)), [(513, Left)]);

    let mut replies = Vec::new();
    stage.world.collect(stage.id, &mut replies).unwrap();
    let written = stage.entity(512).transform().unwrap();
    assert!(written.position.abs_diff_eq([0.27, 0.9, 0.0].into(), 1e-5), "{written:?}");
    assert_eq!((written.scale.x, written.parent), (0.25, Entity::new(600, 0)));
    let is_written = |message| matches!(message, Message::Put { data, .. } if data == written.to_bytes());
    assert!(Messages::new(&replies).flatten().any(is_written));

    assert_eq!(stage.play(&batch.put(512, ComponentId::AVATAR_ATTACH, &[]).take()), [(513, Returned)]);
    assert_box(stage.entity(512).bounds(), [15.7, -0.75, 8.0], [15.7, -0.75, 8.0]);
    batch.place(512, at(4.0, 0.0, 4.0)).unset(512, ComponentId::AVATAR_ATTACH);
    assert_eq!(stage.play(&batch.take()), []);
    assert_box(stage.entity(513).bounds(), [3.5, 0.5, 3.5], [4.5, 1.5, 4.5]);
}

#[test]
fn an_attachment_follows_an_avatar_shape_and_is_off_while_it_has_no_avatar() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    batch.cube(512, at(2.0, 1.0, 2.0)).put(512, ComponentId::AVATAR_ATTACH, &attach_to("npc"));
    stage.play(&batch.cube(513, at(0.0, 1.0, 0.0).under(512)).take());
    let are_off =
        |stage: &Stage| [512, 513].map(|it| stage.entity(it).lacks_avatar() && !stage.entity(it).state().drawn);
    assert_eq!(are_off(&stage), [true; 2]);

    stage.play(
        &batch.place(700, at(8.0, 0.0, 8.0).turned(180.0)).put(700, ComponentId::AVATAR_SHAPE, b"\n\x03npc").take(),
    );
    assert_eq!(are_off(&stage), [false; 2]);
    assert_box(stage.entity(512).bounds(), [7.23, 0.4, 7.5], [8.23, 1.4, 8.5]);
    assert_eq!(stage.play(&batch.place(700, at(15.5, 0.0, 8.0)).take()), [(512, Left), (513, Left)]);
    stage.play(&batch.delete(700).take());
    assert_eq!(are_off(&stage), [true; 2]);
}

#[test]
fn an_attachment_waits_for_its_avatar_in_any_letter_case_and_outlives_a_visit() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    stage.play(&batch.cube(512, at(2.0, 1.0, 2.0)).put(512, ComponentId::AVATAR_ATTACH, &attach_to("0xAB")).take());
    for _ in 0..2 {
        assert_box(stage.entity(512).bounds(), [1.5, 0.5, 1.5], [2.5, 1.5, 2.5]);
        let visitor = join(stage.world.players_mut(), "0xaB");
        assert_eq!(update(&mut stage, visitor, step_to(1, -5.0)), [(512, Left)]);
        assert_eq!(update(&mut stage, visitor, PlayerUpdate::Leave), [(512, Returned)]);
    }
}

#[test]
fn a_number_used_again_is_not_attached() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    join(stage.world.players_mut(), "a");
    stage.play(&batch.put(512, ComponentId::AVATAR_ATTACH, &attach_to("a")).take());
    assert_box(stage.entity(512).bounds(), [8.27, 0.9, 8.0], [8.27, 0.9, 8.0]);
    let next = Entity::new(512, 1).to_bits();
    stage.play(&batch.place(next, at(1.0, 1.0, 1.0)).take());
    assert_box(stage.entity(next).bounds(), [1.0; 3], [1.0; 3]);
}
