//! A scene's built code, and the few edits that the SDK's code needs because it has no hooks.

use super::ScriptError;
use crate::assets::as_text;
use crate::script::Insertion;
use crate::{FileErrorKind, Files, Manifest, ScenePath};

/// A bundle has one match of an edit for each copy of the SDK in it.
const MAX_MATCHES: usize = 16;
/// How `engine.addEntity` gets its number, in a build that is not minified.
const NEW_ENTITY: &str = "entityContainer.generateEntity()";

/// Where such a build keeps the handler of a click, in the world and in React's UI.
const HANDLERS: [(&str, &str); 2] = [
    ("(EventType.Down, { cb, opts", "(EventType.Down, { cb: __metes.handler(entity, cb), opts"),
    (
        "const pointerEventSystem = update.",
        "__metes.handler(arguments[0].entity, update.props); const pointerEventSystem = update.",
    ),
];

/// A change that adds no line and removes no text.
struct Edit {
    /// The literal text to search for.
    start: &'static str,
    /// What must follow it: see [`match_length`].
    pattern: &'static str,
    apply: fn(&str) -> String,
}

const EDITS: [Edit; 3] = [
    // The toolchain's entry point catches what `main` throws or rejects with, and only logs it.
    Edit {
        start: ".catch(console.error)",
        pattern: "}}?catch($){console.error($)}finally{$.removeSystem(",
        apply: |text| text.replace("console.error", "__metes.fatal"),
    },
    // The SDK's byte buffer grows 1 KiB at a time, while a tick's messages keep every old copy alive.
    Edit {
        start: "Math.max(",
        pattern: "$,$)+1024 return Math.ceil($/1024)*1024",
        apply: |text| text.replacen('+', "*", 1).replacen("1024", "1.50", 1),
    },
    // In every update the SDK makes a generator and a 10 KiB buffer for each component, even one with no dirty entity.
    Edit {
        start: "return function*",
        pattern: "(){$ $=new @(?)?for($ $ of $){?if($.has($)){$.resetBuffer()",
        apply: |text| {
            let dirty =
                text.rsplit_once(" of ").and_then(|(_, rest)| rest.split(')').next()).unwrap_or_default().trim();
            let shortcut = format!("return()=>{dirty}.size===0?[]:__metesUpdates();function*__metesUpdates");
            text.replacen("return function*", &shortcut, 1)
        },
    },
];

/// The file that a manifest names as `main`.
pub(super) struct Bundle {
    pub path: ScenePath,
    pub code: String,
    pub insertions: Vec<Insertion>,
    pub has_server: bool,
}

impl Bundle {
    pub fn read(manifest: &Manifest, files: &dyn Files) -> Result<Self, ScriptError> {
        if !manifest.is_sdk7 {
            return Err(ScriptError::Sdk6);
        }
        let main = manifest.main.as_deref().filter(|main| !main.is_empty()).ok_or(ScriptError::NoMain)?;
        let path = ScenePath::new(main)?;
        let contents = files.read(&path).map_err(|error| match error.kind {
            FileErrorKind::Missing => ScriptError::NotBuilt(error.path),
            _ => error.into(),
        })?;
        let (code, insertions) = edit(as_text(&contents).map_err(|kind| path.error(kind))?);
        Ok(Self { path, code, insertions, has_server: manifest.has_server })
    }

    /// Makes a development build report where each entity is made, and where its handler is written.
    pub fn trace_entities(&mut self) {
        self.code = self.code.replace(&format!("= {NEW_ENTITY};"), &format!("= __metes.made({NEW_ENTITY});"));
        for (plain, traced) in HANDLERS {
            self.code = self.code.replacen(plain, traced, MAX_MATCHES);
        }
    }
}

fn edit(code: &str) -> (String, Vec<Insertion>) {
    let mut matches = Vec::new();
    for Edit { start, pattern, apply } in EDITS {
        let end = |at: usize| Some(at + start.len() + match_length(&code[at + start.len()..], pattern)?);
        let found = code.match_indices(start).filter_map(|(at, _)| Some((at..end(at)?, apply)));
        matches.extend(found.take(MAX_MATCHES));
    }
    matches.sort_by_key(|(range, _)| range.start);

    let (mut edited, mut insertions, mut copied) = (String::with_capacity(code.len() + 1024), Vec::new(), 0);
    for (range, apply) in matches {
        let Some(before) = code.get(copied..range.start) else { continue };
        edited.push_str(before);
        let text = apply(&code[range.clone()]);
        if text.len() > range.len() {
            insertions.push(Insertion::at_end_of(&edited, text.len() - range.len()));
        }
        edited.push_str(&text);
        copied = range.end;
    }
    edited.push_str(&code[copied..]);
    (edited, insertions)
}

/// Matches minified and plain code alike, by skipping white space and semicolons. In the pattern, `$` is any name, `@`
/// is names joined by dots, and `?` makes the character before it optional.
fn match_length(code: &str, pattern: &str) -> Option<usize> {
    let is_in_name = |it: char| it.is_alphanumeric() || it == '_' || it == '$';
    let (mut rest, mut pattern) = (code, pattern.chars().filter(|&it| it != ' ').peekable());
    while let Some(wanted) = pattern.next() {
        rest = rest.trim_start_matches(|it: char| it.is_ascii_whitespace() || it == ';');
        rest = match wanted {
            '$' => rest.trim_start_matches(is_in_name),
            '@' => rest.trim_start_matches(|it| is_in_name(it) || it == '.'),
            _ if pattern.next_if_eq(&'?').is_some() => rest.strip_prefix(wanted).unwrap_or(rest),
            _ => rest.strip_prefix(wanted)?,
        };
    }
    Some(code.len() - rest.len())
}
