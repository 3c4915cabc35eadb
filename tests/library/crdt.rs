use metes::{ComponentId, CrdtErrorKind, Entity, Message, Messages, Transform};

use crate::support::batch::{Batch, at};
use crate::support::{Stage, id};
use crate::{assert_mentions, for_all_dice};

const CUSTOM: ComponentId = ComponentId(2_000_000);

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn bytes_of(messages: &[Message]) -> Vec<u8> {
    let mut bytes = Vec::new();
    messages.iter().for_each(|message| message.write(&mut bytes));
    bytes
}

#[test]
fn the_wire_form_is_frozen() {
    let (entity, component, timestamp, data) = (Entity::new(512, 2), ComponentId(7), 9, &[1, 0, 0, 0][..]);
    let messages = [
        Message::Put { entity, component, timestamp, data },
        Message::DeleteComponent { entity, component, timestamp },
        Message::DeleteEntity { entity },
        Message::Append { entity, component, timestamp, data },
    ];
    let frozen =
        words(&[28, 1, 0x2_0200, 7, 9, 4, 1, 20, 2, 0x2_0200, 7, 9, 12, 3, 0x2_0200, 28, 4, 0x2_0200, 7, 9, 4, 1]);
    assert_eq!(bytes_of(&messages), frozen);
    assert_eq!(Messages::new(&frozen).collect::<Result<Vec<_>, _>>().unwrap(), messages);

    let transform = at(1.0, 2.0, 3.0).rotated([4.0, 5.0, 6.0, 7.0]).sized(8.0, 9.0, 10.0).under(600).0;
    let frozen = words(&(1..=10u8).map(|n| f32::from(n).to_bits()).chain([600]).collect::<Vec<_>>());
    assert_eq!(transform.to_bytes()[..], frozen);
    assert_eq!(Transform::from_bytes(&transform.to_bytes()), transform);
}

#[test]
fn network_forms_and_unknown_types_are_skipped() {
    // Type 7 comes with its length understated, and from newer SDKs with it right.
    let bytes =
        words(&[12, 7, 512, 1, 16, 7, 512, 1, 28, 5, 512, 1, 1, 1, 0, 24, 6, 512, 1, 1, 1, 12, 99, 0, 12, 3, 513]);
    assert_eq!(Messages::new(&bytes).collect::<Vec<_>>(), [Ok(Message::DeleteEntity { entity: id(513) })]);
}

#[test]
fn every_truncation_is_refused_and_changes_nothing() {
    let bytes = Batch::default().cube(512, at(1.0, 2.0, 3.0)).delete(513).take();
    let starts = [0, 68, 94];
    for length in (1..bytes.len()).filter(|length| !starts.contains(length)) {
        let mut stage = Stage::new("0,0");
        let error = stage.edit().apply(&bytes[..length]).unwrap_err();
        assert!(matches!(error.kind, CrdtErrorKind::Truncated { .. }), "{error}");
        assert_eq!(Some(&error.offset), starts.iter().rfind(|&&start| start < length));
        assert!(stage.state().is_empty());
    }
}

#[test]
fn a_malformed_message_is_named_and_its_batch_changes_nothing() {
    let put = |component, data: &[u8]| Batch::default().put(600, component, data).take();
    for (bad, cause) in [
        (words(&[0, 1]), "its length is 0"),
        (words(&[16, 1, 512, 1]), "has 24 bytes"),
        (words(&[24, 1, 512, 1, 1, u32::MAX]), "has 4294967319 bytes"),
        (words(&[16, 3, 512, 0]), "has 12 bytes"),
        (words(&[12, 7, 512]), "truncated"),
        (put(ComponentId::TRANSFORM, &[0; 43]), "Transform of entity 600 is malformed: it has 43 bytes"),
        (put(ComponentId::MESH_RENDERER, &[0x0A, 9]), "MeshRenderer of entity 600"),
        (put(ComponentId::GLTF_CONTAINER, &[0x0A, 1, 0xFF]), "UTF-8"),
    ] {
        let mut stage = Stage::new("0,0");
        let error = stage.edit().apply(&[Batch::default().delete(512).take(), bad].concat()).unwrap_err();
        assert_mentions(error, &["byte 12", cause]);
        assert!(stage.state().is_empty());
    }
}

#[test]
fn damaged_batches_never_panic_and_apply_whole_or_not_at_all() {
    let sound = Batch::default()
        .cube(512, at(1.0, 2.0, 3.0))
        .model(513, "a.glb", at(0.0, 0.0, 0.0).under(512))
        .delete(514)
        .take();
    for_all_dice(2000, 12, |dice| {
        let mut bytes = sound.clone();
        while !dice.is_spent() {
            bytes[dice.below(sound.len())] = dice.byte();
        }
        let mut stage = Stage::new("0,0");
        let refused = stage.edit().apply(&bytes).is_err();
        stage.play(&[]);
        assert!(!refused || stage.state().is_empty());
    });
}

#[test]
fn the_later_then_longer_then_greater_write_wins_in_either_order() {
    let put = |timestamp, data| Message::Put { entity: id(512), component: CUSTOM, timestamp, data };
    let delete = |timestamp| Message::DeleteComponent { entity: id(512), component: CUSTOM, timestamp };
    let ascending =
        [put(1, &[9, 9, 9][..]), delete(2), put(2, &[]), put(2, &[9]), put(2, &[0, 1]), put(2, &[1, 0]), delete(3)];
    for (index, &winner) in ascending.iter().enumerate() {
        for pair in ascending[..index].iter().flat_map(|&loser| [[winner, loser], [loser, winner]]) {
            let mut stage = Stage::new("0,0");
            stage.play(&bytes_of(&pair));
            assert_eq!(stage.state(), bytes_of(&[winner]));
        }
    }
}

#[test]
fn a_set_keeps_its_newest_hundred_once_each() {
    let append = |timestamp| Message::Append { entity: id(512), component: CUSTOM, timestamp, data: b"x" };
    let mut stage = Stage::new("0,0");
    stage.play(&bytes_of(&(0..150).rev().chain(0..150).map(append).collect::<Vec<_>>()));
    assert_eq!(stage.state(), bytes_of(&(50..150).map(append).collect::<Vec<_>>()));
}

#[test]
fn unknown_components_are_kept_until_a_later_generation_buries_them() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    stage.play(&batch.put(512, CUSTOM, &[7; 300]).take());
    assert_eq!(stage.scene().component(id(512), CUSTOM), Some(&[7; 300][..]));
    stage.play(&batch.name(66048, "next").put(512, CUSTOM, b"late").take());
    assert_eq!([512, 66048].map(|entity| stage.scene().component(id(entity), CUSTOM)), [None, None]);
}

#[test]
fn a_scene_cannot_move_or_delete_the_hosts_entities() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    for (child, host) in (512..).zip([0, 1, 2, 32, 511]) {
        batch.cube(host, at(100.0, 0.0, 0.0)).cube(child, at(8.0, 1.0, 8.0).under(host)).delete(host);
    }
    batch.put(1, ComponentId::PLAYER_IDENTITY_DATA, b"forged").put(1, CUSTOM, b"own");
    assert_eq!(stage.play(&batch.take()), []);
    assert_eq!(stage.scene().entities().count(), 5);
    assert_eq!(stage.scene().component(Entity::PLAYER, ComponentId::PLAYER_IDENTITY_DATA), None);
    assert_eq!(stage.scene().component(Entity::PLAYER, CUSTOM), Some(&b"own"[..]));
}

#[test]
fn a_batch_over_a_limit_is_refused_whole_and_deleting_makes_room() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    let mut kinds =
        |count: u32| (0..count).fold(&mut batch, |batch, n| batch.put(512, ComponentId(5000 + n), &[])).take();
    assert_mentions(stage.edit().apply(&kinds(4097)).unwrap_err(), &["4096 kinds of component"]);
    assert!(stage.state().is_empty());
    stage.play(&kinds(4096));

    let mut large = |entity| batch.put(entity, ComponentId(5000), &vec![0; 130 << 20]).take();
    stage.play(&large(513));
    let second = large(514);
    assert_mentions(stage.edit().apply(&second).unwrap_err(), &["bytes of components"]);
    stage.play(&batch.delete(513).take());
    stage.play(&second);
}
