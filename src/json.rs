//! Errors in JSON that people wrote by hand.

/// The start of the text at a syntax error. A comment, a curly quote or a no-break space is plain to see once quoted.
pub(crate) fn text_at_error<'a>(text: &'a str, error: &serde_json::Error) -> Option<&'a str> {
    let line = text.lines().nth(error.line().saturating_sub(1)).filter(|_| error.is_syntax())?;
    let rest = &line[line.floor_char_boundary(error.column().saturating_sub(1))..];
    Some(&rest[..rest.floor_char_boundary(24)])
}

/// A clause to follow the error's own message. It is empty unless the error is one of syntax.
pub(crate) fn quote_syntax_error(text: &str, error: &serde_json::Error) -> String {
    text_at_error(text, error).map(|found| format!(", where it has {found:?}")).unwrap_or_default()
}
