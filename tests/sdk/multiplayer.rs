//! Copies of a scene, built with the real SDK, in one room.

use metes::host::Room;
use metes::input::Action;

use crate::interactive::Client;

fn join(room: &Room, address: &str) -> Client {
    let mut client = Client::new("shares", address);
    client.host.connect(client.id, room.join(address).unwrap());
    client
}

/// Each client's log.
fn play(clients: &mut [Client], frames: u32) -> Vec<Vec<String>> {
    let mut logs = vec![Vec::new(); clients.len()];
    for _ in 0..frames {
        clients.iter_mut().zip(&mut logs).for_each(|(client, log)| log.extend(client.log(1)));
    }
    logs
}

fn xs(client: &Client) -> Vec<f32> {
    client.scene().entities().map(|entity| entity.world_matrix().translation.x).collect()
}

#[test]
fn copies_agree_through_sync_entity_and_a_latecomer_catches_up() {
    let room = Room::new();
    let mut clients = vec![join(&room, "0xA"), join(&room, "0xB")];
    play(&mut clients, 6);
    for (client, action) in [(0, Action::Primary), (1, Action::Primary), (1, Action::Secondary)] {
        clients[client].input().tap(action);
        play(&mut clients, 6);
    }
    clients.push(join(&room, "0xC"));
    play(&mut clients, 10);
    assert_eq!(clients.iter().map(xs).collect::<Vec<_>>(), [[4.0, 9.0]; 3]);
}

#[test]
fn writes_in_one_frame_end_the_same_everywhere_and_in_every_run() {
    let run = || {
        let room = Room::new();
        let mut clients = [join(&room, "0xa"), join(&room, "0xb")];
        play(&mut clients, 6);
        for (client, taps) in clients.iter_mut().zip([3, 2]) {
            (0..taps).for_each(|_| _ = client.input().tap(Action::Primary));
        }
        play(&mut clients, 12);
        assert!(xs(&clients[0]) == xs(&clients[1]) && xs(&clients[0])[0] >= 5.0, "{:?}", clients.each_ref().map(xs));
        clients.map(|client| client.host.save(client.id).unwrap())
    };
    assert!(run() == run());
}

#[test]
fn the_message_bus_reaches_the_others_with_the_senders_address() {
    let room = Room::new();
    let mut clients = [join(&room, "0xA"), join(&room, "0xB"), join(&Room::new(), "0xC")];
    play(&mut clients, 3);
    clients[0].input().tap(Action::Jump);
    assert_eq!(play(&mut clients, 4), [vec!["olá self"], vec!["olá 0xa"], vec![]]);
}
