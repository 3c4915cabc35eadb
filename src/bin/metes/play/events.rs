//! The format of a players file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use metes::Folder;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::report::shortened;

#[derive(Clone)]
pub struct Line {
    /// Where the event begins in the file.
    pub number: usize,
    pub frame: u32,
    pub address: String,
    pub event: Event,
}

#[derive(Clone, Deserialize)]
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

/// `path` may be a pipe.
pub fn read(path: &Path) -> Result<Vec<Line>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(Folder::MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= Folder::MAX_FILE_BYTES, "it is over {} MiB", Folder::MAX_FILE_BYTES >> 20);
    let text = str::from_utf8(&bytes)
        .map_err(|error| anyhow!("it is not UTF-8 text, from byte {}: save it as UTF-8", error.valid_up_to()))?;
    parse(text.trim_start_matches('\u{feff}'))
}

/// As one stream of values, so that an event may also be spread over lines, as `jq` prints it.
fn parse(text: &str) -> Result<Vec<Line>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Map<String, Value>>();
    let (mut lines, mut number, mut counted) = (Vec::new(), 1, 0);
    loop {
        // Only JSON's own white space, since any other is the start of a bad event.
        let rest = text[values.byte_offset()..].trim_start_matches([' ', '\t', '\r', '\n']);
        let start = text.len() - rest.len();
        number += text[std::mem::replace(&mut counted, start)..start].matches('\n').count();
        ensure!(
            !rest.starts_with('['),
            "line {number}: this is an array: write each event on its own, with no [ ] or comma"
        );
        let line = match values.next() {
            None => return Ok(lines),
            Some(Ok(members)) => Line::new(number, members),
            Some(Err(error)) => Err(anyhow!("{}{}", shortened(&error.to_string()), found_at(text, &error))),
        };
        lines.push(line.with_context(|| format!("line {number}"))?);
    }
}

fn found_at(text: &str, error: &serde_json::Error) -> String {
    let line = text.lines().nth(error.line().saturating_sub(1)).filter(|_| error.is_syntax());
    let rest = line.map(|line| &line[line.floor_char_boundary(error.column().saturating_sub(1))..]);
    rest.map(|rest| format!(", where it has {:?}", &rest[..rest.floor_char_boundary(24)])).unwrap_or_default()
}

impl Line {
    fn new(number: usize, members: Map<String, Value>) -> Result<Self> {
        let given = members.into_iter().filter(|(_, value)| !value.is_null());
        let mut members: Map<_, _> = given.map(|(key, value)| (key.trim().to_lowercase(), value)).collect();
        let frame: f64 = take(&mut members, "frame")?;
        if f64::from(frame as u32) != frame {
            bail!("`frame` is {frame:?}, and must be a whole number from 0 to {}", u32::MAX);
        }
        let (kind, address): (String, _) = (take(&mut members, "event")?, take(&mut members, "address")?);
        // Keyed by its kind, since serde's inner tags lose the name of a bad member.
        let keyed = Value::from_iter([(kind.trim().to_lowercase(), members)]);
        let event = serde_path_to_error::deserialize(keyed).map_err(|error| {
            let (path, cause) = (error.path().to_string(), shortened(&error.inner().to_string()));
            anyhow!("`{}`: {cause}", shortened(if path == "." { "event" } else { &path }))
        })?;
        Ok(Self { number, frame: frame as u32, address, event })
    }
}

fn take<T: DeserializeOwned>(members: &mut Map<String, Value>, key: &str) -> Result<T> {
    let value = members.remove(key).with_context(|| format!("missing field `{key}`"))?;
    T::deserialize(value).map_err(|error| anyhow!("`{key}`: {}", shortened(&error.to_string())))
}
