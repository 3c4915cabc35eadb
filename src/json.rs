//! JSON that people wrote by hand.

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::assets::as_text;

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

/// Parses a whole file, with or without a byte-order mark. An error says where, and quotes what is there.
pub(crate) fn parse<T: DeserializeOwned>(contents: &[u8]) -> Result<T, String> {
    let text = as_text(contents).map_err(|cause| cause.to_string())?;
    serde_json::from_str(text).map_err(|error| {
        let message: String = error.to_string().chars().take(400).collect();
        message + &quote_syntax_error(text, &error)
    })
}

/// Puts a space in the place of each comma that ends a list or an object, so that errors keep their columns.
pub(crate) fn without_trailing_commas(contents: &[u8]) -> Vec<u8> {
    let (mut json, mut bytes) = (contents.to_vec(), contents.iter().enumerate());
    let (mut is_in_string, mut comma) = (false, None);
    while let Some((index, byte)) = bytes.next() {
        match (byte, comma) {
            (b'\\', _) if is_in_string => _ = bytes.next(),
            (b'"', _) => is_in_string = !is_in_string,
            (b']' | b'}', Some(comma)) => json[comma] = b' ',
            _ => {}
        }
        if !byte.is_ascii_whitespace() {
            comma = (*byte == b',' && !is_in_string).then_some(index);
        }
    }
    json
}

/// A number or null. People write `7` and `"7"` alike.
pub(crate) fn optional_number<'de, D: Deserializer<'de>>(json: D) -> Result<Option<f64>, D::Error> {
    let Some(value) = Option::<Value>::deserialize(json)? else { return Ok(None) };
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|it| it.is_finite());
    number.map(Some).ok_or_else(|| D::Error::custom(format!("{:.40} is not a number", value.to_string())))
}

/// A whole number from 0 up, however it is written, or null.
pub(crate) fn optional_whole_number<'de, D: Deserializer<'de>>(json: D) -> Result<Option<u64>, D::Error> {
    match optional_number(json)? {
        Some(number) if number as u64 as f64 != number => Err(D::Error::custom("a whole number from 0 up is needed")),
        number => Ok(number.map(|number| number as u64)),
    }
}
