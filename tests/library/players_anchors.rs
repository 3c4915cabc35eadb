//! Entities that hang from players are judged as the players move.

use metes::Change::{Left, Returned};
use metes::{ComponentId, Entity, PlayerId, PlayerUpdate, Pose};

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
fn an_attachment_overrides_the_transform_and_gives_it_back() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    let own = stage.world.players_mut().join(primary("me"), Pose::at([8.0, 0.0, 8.0])).unwrap();
    batch.place(512, at(99.0, 0.0, 0.0).sized(9.0, 9.0, 9.0)).put(512, ComponentId::AVATAR_ATTACH, &RIGHT_HAND);
    assert_eq!(stage.play(&batch.cube(513, at(0.0, 1.0, 0.0).under(512)).take()), []);
    assert_box(stage.entity(513).bounds(), [7.77, 1.4, 7.5], [8.77, 2.4, 8.5]);
    assert_eq!(update(&mut stage, own, step_to(1, 15.5)), [(513, Left)]);

    // Under the same parent as the attachment has, which must not pass for an ordinary move.
    let written = at(-9.0, 0.0, 0.0).under(1);
    assert_eq!(stage.play(&batch.place(512, written).take()), []);
    assert_eq!(stage.entity(512).transform(), Some(written.0));
    assert_eq!(stage.play(&batch.unset(512, ComponentId::AVATAR_ATTACH).take()), [(513, Returned)]);
    assert_box(stage.entity(513).bounds(), [6.0, 0.5, 7.5], [7.0, 1.5, 8.5]);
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
