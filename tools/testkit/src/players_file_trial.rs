//! Arbitrary bytes as a players file. An error must name the first bad line, and a valid file must play as a simple
//! reference does.

use std::collections::BTreeMap;

use metes::check::{Replay, ReplayError};
use metes::{Player, World};
use serde_json::{Map, Value};

pub fn run(bytes: &[u8]) {
    let (read, text) = (read(bytes), str::from_utf8(bytes).map(|text| text.trim_start_matches('\u{feff}')));
    match (read, text) {
        (Ok(replay), Ok(text)) => check_play(replay, text),
        (Err(error), Ok(text)) => {
            let up_to = |end| text.split_inclusive('\n').take(end).collect::<String>();
            let bad = error.line.unwrap();
            assert!(self::read(up_to(bad).as_bytes()).is_err());
            // A good event may end on the bad line, and be cut short without it.
            assert!(self::read(up_to(bad - 1).as_bytes()).err().is_none_or(|error| error.cause.contains("EOF")));
        }
        (read, Err(_)) => assert!(read.is_err_and(|error| error.cause.contains("UTF-8"))),
    }
}

fn read(bytes: &[u8]) -> Result<Replay, ReplayError> {
    Replay::parse("players.jsonl", bytes)
}

fn check_play(mut replay: Replay, text: &str) {
    let events = plain_events(text);
    let written: String = replay.steps().map(|step| format!("{step}\n")).collect();
    let kinds = |replay: &Replay| Vec::from_iter(replay.steps().map(|it| (it.frame, std::mem::discriminant(&it.kind))));
    assert_eq!(kinds(&read(written.as_bytes()).unwrap()), kinds(&replay));
    assert_eq!(replay.has_primary(), events.iter().any(|(.., event)| event["primary"] == true));

    let (mut world, mut people) = (World::default(), BTreeMap::new());
    for due in events.chunk_by(|a, b| a.0 == b.0) {
        assert!(replay.leftover().is_some());
        let refused = replay.play(due[0].0, &mut world).into_iter().map(|error| error.line.unwrap());
        let expected = due.iter().filter(|(.., event)| apply(event, &mut people).is_none()).map(|(_, line, _)| *line);
        assert_eq!(Vec::from_iter(refused), Vec::from_iter(expected));
        assert_eq!(world.players().iter().map(Person::of).collect::<BTreeMap<_, _>>(), people);
    }
    assert_eq!(replay.leftover().is_some(), events.is_empty());
}

/// Each event with its frame and its first line, in the order in which they are played.
fn plain_events(text: &str) -> Vec<(u32, usize, Value)> {
    let (mut events, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Map<String, Value>>();
        let given = values.next().unwrap().unwrap().into_iter().filter(|(_, value)| !value.is_null());
        let event = Value::from_iter(given.map(|(key, value)| (tidy(&key), value)));
        let line = text[..text.len() - rest.len()].split('\n').count();
        events.push((event["frame"].as_f64().unwrap() as u32, line, event));
        rest = rest[values.byte_offset()..].trim_start();
    }
    events.sort_by_key(|&(frame, ..)| frame);
    events
}

#[derive(Debug, Default, PartialEq)]
struct Person {
    is_primary: bool,
    position: Vec<f64>,
    wearables: Vec<String>,
    last_emote: Option<String>,
}

impl Person {
    fn of(player: &Player) -> (String, Self) {
        let (profile, position) = (player.profile(), player.pose().position.to_array().into());
        let (wearables, last_emote) = (profile.equipment.wearables.clone(), player.emotes().next_back());
        let last_emote = last_emote.map(|emote| emote.urn.clone());
        (profile.address.clone(), Self { is_primary: profile.is_primary, position, wearables, last_emote })
    }
}

fn tidy(word: &str) -> String {
    word.trim().to_lowercase()
}

/// `None` if the event is refused.
fn apply(event: &Value, people: &mut BTreeMap<String, Person>) -> Option<()> {
    let text = |value: &Value| Some(value.as_str().unwrap_or("").to_owned()).filter(|text| text.len() <= 512);
    let list = |key| event[key].as_array().map_or(&[][..], Vec::as_slice).iter();
    let urns = |key| list(key).map(text).collect::<Option<Vec<_>>>().filter(|urns| urns.len() <= 100);
    let position: Vec<_> =
        list("position").map(|at| at.as_f64().filter(|at| at.abs() <= 1e9)).collect::<Option<_>>()?;
    let address = tidy(event["address"].as_str().unwrap());
    match &*tidy(event["event"].as_str().unwrap()) {
        "join" => {
            let is_primary = event["primary"] == true;
            let has_rival = is_primary && people.iter().any(|(other, person)| person.is_primary && *other != address);
            text(&event["address"]).and(text(&event["name"])).filter(|_| !address.is_empty() && !has_rival)?;
            let person = people.entry(address).or_default();
            // A change of role is a leave and a join.
            person.last_emote.take_if(|_| person.is_primary != is_primary);
            (person.is_primary, person.position) = (is_primary, position);
        }
        "move" => people.get_mut(&address)?.position = position,
        "equip" => people.get_mut(&address)?.wearables = urns("emotes").and(urns("wearables"))?,
        "emote" => people.get_mut(&address)?.last_emote = Some(text(&event["urn"])?),
        "leave" => _ = people.remove(&address)?,
        // There is no scene, so no entity can be named.
        "ui" => return None,
        "click" if !event["entity"].is_null() || !event["text"].is_null() => return None,
        "look" | "click" | "press" | "release" => {
            let person = people.get(&address).filter(|person| person.is_primary)?;
            let eyes = [person.position[0], person.position[1] + metes::input::EYE_HEIGHT, person.position[2]];
            let from = list("from").filter_map(Value::as_f64).chain(eyes).take(3);
            from.map(|at| (event["at"].is_null() || at.abs() <= 1e9).then_some(())).collect::<Option<()>>()?;
        }
        other => panic!("{other:?} was taken for an event"),
    }
    Some(())
}
