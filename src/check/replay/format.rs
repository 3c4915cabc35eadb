//! The format of a players file.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::check::report::short_name;
use crate::input::Action;
use crate::json::quote_syntax_error;

/// One event of a players file. It is displayed as its line there.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// It happens before this frame, counting from 0.
    pub frame: u32,
    /// Who acts.
    pub address: String,
    /// What they do.
    pub kind: StepKind,
}

/// What a player does in a [`Step`]. Positions are in world coordinates. `docs/cli.md` describes each field.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are those of the file, which has its own page")]
pub enum StepKind {
    /// Enters the world.
    Join {
        #[serde(default)]
        name: String,
        #[serde(default)]
        guest: bool,
        #[serde(default)]
        primary: bool,
        position: [f64; 3],
    },
    /// Stands somewhere else, unrotated. The primary player takes the camera along.
    Move { position: [f64; 3] },
    /// Changes clothes.
    Equip {
        #[serde(default)]
        wearables: Vec<String>,
        #[serde(default)]
        emotes: Vec<String>,
    },
    /// Plays an emote.
    Emote {
        urn: String,
        #[serde(default, rename = "loop")]
        looping: bool,
    },
    /// Leaves the world.
    Leave {},
    /// Turns to a point, and points at it. The camera is at `from`, or else at their eyes.
    Look { at: [f64; 3], from: Option<[f64; 3]> },
    /// Looks at a point, or at an entity that is given by its id or its hover text, and taps a button.
    Click {
        #[serde(default)]
        action: Action,
        at: Option<[f64; 3]>,
        entity: Option<u32>,
        text: Option<String>,
    },
    /// Taps a button, or holds it down.
    Press {
        action: Action,
        #[serde(default)]
        hold: bool,
    },
    /// Lets go of a button.
    Release { action: Action },
    /// Uses a control that is given by its id or its text: types a `value`, chooses an `option`, or else clicks it.
    Ui {
        entity: Option<u32>,
        text: Option<String>,
        value: Option<String>,
        #[serde(default)]
        submit: bool,
        option: Option<usize>,
    },
}

impl StepKind {
    /// Whether it is input, which only a world's primary player can give.
    pub fn is_input(&self) -> bool {
        matches!(
            self,
            Self::Look { .. } | Self::Click { .. } | Self::Press { .. } | Self::Release { .. } | Self::Ui { .. }
        )
    }

    fn check(&self) -> Result<(), &'static str> {
        match self {
            Self::Ui { entity: None, text: None, .. } => Err("a `ui` event needs its control's `entity` or `text`"),
            Self::Ui { value: Some(_), option: Some(_), .. } => {
                Err("a `ui` event cannot have both `value` and `option`")
            }
            Self::Ui { value: None, submit: true, .. } => Err("`submit` needs the `value` to submit"),
            _ => Ok(()),
        }
    }
}

/// Reads the text as one stream of values, so that an event may be spread over lines, as `jq` prints it. Each step, and
/// an error, has the number of its first line.
pub fn parse(text: &str) -> Result<Vec<(usize, Step)>, (usize, String)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Map<String, Value>>();
    let (mut steps, mut number, mut counted) = (Vec::new(), 1, 0);
    loop {
        // White space that JSON does not allow is the start of a bad event.
        let rest = text[values.byte_offset()..].trim_start_matches([' ', '\t', '\r', '\n']);
        let start = text.len() - rest.len();
        number += text[std::mem::replace(&mut counted, start)..start].matches('\n').count();
        if rest.starts_with('[') {
            return Err((number, "this is an array: write each event on its own, with no [ ] or comma".to_owned()));
        }
        let step = match values.next() {
            None => return Ok(steps),
            Some(Ok(members)) => Step::from_members(members),
            Some(Err(error)) => Err(short_name(&error.to_string()) + &quote_syntax_error(text, &error)),
        };
        steps.push((number, step.map_err(|cause| (number, cause))?));
    }
}

impl Step {
    fn from_members(members: Map<String, Value>) -> Result<Self, String> {
        let given = members.into_iter().filter(|(_, value)| !value.is_null());
        let mut members: Map<_, _> = given.map(|(key, value)| (key.trim().to_lowercase(), value)).collect();
        let frame: f64 = take(&mut members, "frame")?;
        if f64::from(frame as u32) != frame {
            return Err(format!("`frame` is {frame:?}, and must be a whole number from 0 to {}", u32::MAX));
        }
        let (kind, address): (String, _) = (take(&mut members, "event")?, take(&mut members, "address")?);
        // The event is keyed by its kind, since serde's inner tags lose the name of a bad member.
        let keyed = Value::from_iter([(kind.trim().to_lowercase(), members)]);
        let kind: StepKind = serde_path_to_error::deserialize(keyed).map_err(|error| {
            let (path, cause) = (error.path().to_string(), short_name(&error.inner().to_string()));
            format!("`{}`: {cause}", short_name(if path == "." { "event" } else { &path }))
        })?;
        kind.check()?;
        Ok(Self { frame: frame as u32, address, kind })
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keyed = serde_json::to_value(&self.kind).map_err(|_| fmt::Error)?;
        let (event, members) = keyed.as_object().and_then(|keyed| keyed.iter().next()).ok_or(fmt::Error)?;
        write!(f, r#"{{"frame": {}, "event": "{event}", "address": {}"#, self.frame, Value::from(&*self.address))?;
        let is_given = |value: &Value| !matches!(value, Value::Null | Value::Bool(false));
        for (key, value) in members.as_object().into_iter().flatten().filter(|(_, value)| is_given(value)) {
            write!(f, r#", "{key}": {value}"#)?;
        }
        f.write_str("}")
    }
}

fn take<T: DeserializeOwned>(members: &mut Map<String, Value>, key: &str) -> Result<T, String> {
    let value = members.remove(key).ok_or_else(|| format!("missing field `{key}`"))?;
    T::deserialize(value).map_err(|error| format!("`{key}`: {}", short_name(&error.to_string())))
}
