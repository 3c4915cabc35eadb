//! A scene's built code, and the few edits that the SDK's code needs because it has no hooks.

use super::ScriptError;
use crate::assets::as_text;
use crate::{FileErrorKind, Files, Manifest, ScenePath};

/// In the toolchain's entry point, which catches what `main` throws or rejects with, and only logs it.
const MAIN_CATCH: &str = ".catch(console.error)}?catch($){console.error($)}finally{$.removeSystem(";
/// In the SDK's byte buffer, which grows 1 KiB at a time while a tick's messages keep every old copy alive. So 8,000
/// boxes made at once would hold over 500 MiB.
const BUFFER_GROWTH: &str = "Math.max($,$)+1024returnMath.ceil($/1024)*1024";
/// How `engine.addEntity` gets its number, in a build that is not minified.
const NEW_ENTITY: &str = "entityContainer.generateEntity()";

/// The file that a manifest names as `main`.
pub(super) struct Bundle {
    pub path: ScenePath,
    pub code: String,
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
        let mut code = as_text(&contents).map_err(|kind| path.error(kind))?.to_owned();
        // These two keep each line's length, so that stacks have the file's own columns.
        replace_within(&mut code, ".catch(console.error)", MAIN_CATCH, |it| {
            it.replace("console.error", "__metes.fatal")
        });
        replace_within(&mut code, "Math.max(", BUFFER_GROWTH, |it| {
            it.replacen('+', "*", 1).replacen("1024", "1.50", 1)
        });
        Ok(Self { path, code })
    }

    /// Makes a development build report where each entity is made.
    pub fn trace_entities(&mut self) {
        self.code = self.code.replace(&format!("= {NEW_ENTITY};"), &format!("= __metes.made({NEW_ENTITY});"));
    }
}

/// Edits each match of `pattern`, which begins with the literal text `start`.
fn replace_within(code: &mut String, start: &str, pattern: &str, edit: fn(&str) -> String) {
    let matches = code.match_indices(start).filter_map(|(at, _)| Some(at..at + match_length(&code[at..], pattern)?));
    let edits: Vec<_> = matches.map(|range| (edit(&code[range.clone()]), range)).collect();
    for (text, range) in edits {
        if text.len() == range.len() {
            code.replace_range(range, &text);
        }
    }
}

/// Matches minified and plain code alike: it skips white space and semicolons, `$` is any name, and `?` is a `}` or
/// nothing.
fn match_length(code: &str, pattern: &str) -> Option<usize> {
    let mut rest = code;
    for wanted in pattern.chars() {
        rest = rest.trim_start_matches(|it: char| it.is_ascii_whitespace() || it == ';');
        rest = match wanted {
            '$' => rest.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_' || it == '$'),
            '?' => rest.strip_prefix('}').unwrap_or(rest),
            _ => rest.strip_prefix(wanted)?,
        };
    }
    Some(code.len() - rest.len())
}
