use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use metes::Entity;
use serde_json::{Value, json};

use crate::here;
use crate::support::dice::{Dice, seeded_bytes};
use crate::support::players_trial::{self, Expected, Listener, Person};

/// `@dcl/ecs`, under Node.
struct Sdk {
    node: Child,
    answers: BufReader<ChildStdout>,
    view: Value,
}

impl Default for Sdk {
    fn default() -> Self {
        let node =
            Command::new("node").arg(here().join("listener.cjs")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut node = node.expect("Node is not installed: run tools/test");
        Self { answers: BufReader::new(node.stdout.take().unwrap()), node, view: Value::Null }
    }
}

impl Drop for Sdk {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.node.wait().unwrap();
    }
}

impl Sdk {
    fn ask(&mut self, request: &Value) -> Vec<u8> {
        self.node.stdin.as_mut().unwrap().write_all(format!("{request}\n").as_bytes()).unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let mut answer: Value = serde_json::from_str(&line).unwrap();
        self.view = answer["view"].take();
        serde_json::from_value(answer["sent"].take()).unwrap()
    }
}

fn floats<const N: usize>(object: &Value, keys: [&str; N]) -> [f32; N] {
    keys.map(|key| object[key].as_f64().unwrap() as f32)
}

impl Listener for Sdk {
    fn receive(&mut self, batch: &[u8]) -> Vec<u8> {
        self.ask(&json!({"receive": batch}))
    }

    fn meddle(&mut self, entity: Entity, times: u32) -> Vec<u8> {
        self.ask(&json!({"meddle": entity.to_bits(), "times": times}))
    }

    fn check(&self, expected: &BTreeMap<Entity, Expected>) {
        let view = self.view.as_array().unwrap();
        assert_eq!(
            view.iter().map(|found| &found["id"]).cloned().collect::<Value>(),
            expected.keys().map(|id| id.to_bits()).collect::<Value>()
        );
        for (found, (&entity, Expected { person, transform })) in view.iter().zip(expected) {
            let placed = found["transform"]
                .as_object()
                .map(|it| (floats(&it["position"], ["x", "y", "z"]), it["parent"].clone()));
            assert_eq!(placed, transform.map(|it| (it.position.to_array(), json!(0))), "{found}");
            let Some(Person { profile, emotes, .. }) = person else { continue };
            assert_eq!(found["identity"], json!({"address": profile.address, "isGuest": profile.is_guest}));
            assert_eq!(
                json!([found["base"]["name"], found["base"]["bodyShapeUrn"]]),
                json!([profile.avatar.name, profile.avatar.body_shape])
            );
            assert_eq!(floats(&found["base"]["hairColor"], ["r", "g", "b"]), profile.avatar.hair_color);
            assert_eq!(found["equipped"], json!({"wearableUrns": profile.equipment.wearables, "emoteUrns": []}));

            let heard: Vec<String> = serde_json::from_value(found["emotes"].clone()).unwrap();
            let newest = &emotes[emotes.len().saturating_sub(100)..];
            assert!(
                heard.ends_with(newest) && (entity == Entity::PLAYER || heard == newest),
                "{heard:?} for {newest:?}"
            );
        }
    }
}

#[test]
fn the_real_sdk_ends_with_exactly_our_players() {
    // The first byte chooses between a few players and a full world, where numbers are used again.
    for (seed, first_byte) in [(1, 1), (2, 1), (3, 0), (4, 0)] {
        players_trial::run::<Sdk>(&mut Dice(&[vec![first_byte], seeded_bytes(seed, 2500)].concat()));
    }
}
