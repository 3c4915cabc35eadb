//! The format of a players file.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::check::report::short_name;
use crate::json::quote_syntax_error;

#[derive(Clone, Debug)]
pub struct Line {
    /// Where the event begins in the file.
    pub number: usize,
    pub frame: u32,
    pub address: String,
    pub event: Event,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Event {
    Join {
        #[serde(default)]
        name: String,
        #[serde(default)]
        guest: bool,
        #[serde(default)]
        primary: bool,
        position: [f64; 3],
    },
    Move {
        position: [f64; 3],
    },
    Equip {
        #[serde(default)]
        wearables: Vec<String>,
        #[serde(default)]
        emotes: Vec<String>,
    },
    Emote {
        urn: String,
        #[serde(default, rename = "loop")]
        looping: bool,
    },
    Leave {},
}

/// Reads the text as one stream of values, so that an event may be spread over lines, as `jq` prints it. An error has
/// the number of its line.
pub fn parse(text: &str) -> Result<Vec<Line>, (usize, String)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Map<String, Value>>();
    let (mut lines, mut number, mut counted) = (Vec::new(), 1, 0);
    loop {
        // White space that JSON does not allow is the start of a bad event.
        let rest = text[values.byte_offset()..].trim_start_matches([' ', '\t', '\r', '\n']);
        let start = text.len() - rest.len();
        number += text[std::mem::replace(&mut counted, start)..start].matches('\n').count();
        if rest.starts_with('[') {
            return Err((number, "this is an array: write each event on its own, with no [ ] or comma".to_owned()));
        }
        let line = match values.next() {
            None => return Ok(lines),
            Some(Ok(members)) => Line::new(number, members),
            Some(Err(error)) => Err(short_name(&error.to_string()) + &quote_syntax_error(text, &error)),
        };
        lines.push(line.map_err(|cause| (number, cause))?);
    }
}

impl Line {
    fn new(number: usize, members: Map<String, Value>) -> Result<Self, String> {
        let given = members.into_iter().filter(|(_, value)| !value.is_null());
        let mut members: Map<_, _> = given.map(|(key, value)| (key.trim().to_lowercase(), value)).collect();
        let frame: f64 = take(&mut members, "frame")?;
        if f64::from(frame as u32) != frame {
            return Err(format!("`frame` is {frame:?}, and must be a whole number from 0 to {}", u32::MAX));
        }
        let (kind, address): (String, _) = (take(&mut members, "event")?, take(&mut members, "address")?);
        // The event is keyed by its kind, since serde's inner tags lose the name of a bad member.
        let keyed = Value::from_iter([(kind.trim().to_lowercase(), members)]);
        let event = serde_path_to_error::deserialize(keyed).map_err(|error| {
            let (path, cause) = (error.path().to_string(), short_name(&error.inner().to_string()));
            format!("`{}`: {cause}", short_name(if path == "." { "event" } else { &path }))
        })?;
        Ok(Self { number, frame: frame as u32, address, event })
    }
}

fn take<T: DeserializeOwned>(members: &mut Map<String, Value>, key: &str) -> Result<T, String> {
    let value = members.remove(key).ok_or_else(|| format!("missing field `{key}`"))?;
    T::deserialize(value).map_err(|error| format!("`{key}`: {}", short_name(&error.to_string())))
}
