//! `fetch` and `signedFetch` in one form, for whoever answers them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Call, Payload};

const SIGNED_FETCH: &str = "~system/SignedFetch.signedFetch";

/// The argument of a scene's `fetch` or `signedFetch`. It comes from a stranger's code, so check it before you act on it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HttpRequest {
    /// In upper case.
    pub method: String,
    /// As the scene wrote it.
    pub url: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    /// It is empty if there is none.
    pub body: Vec<u8>,
    /// Whether the call is `signedFetch`, so that the scene wants it signed by its player.
    pub is_signed: bool,
}

/// The answer to an [`HttpRequest`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HttpResponse {
    /// Such as 200.
    pub status: u16,
    /// By name.
    pub headers: BTreeMap<String, String>,
    /// `signedFetch` gives it to the scene as text.
    pub body: Vec<u8>,
}

impl HttpRequest {
    /// The request, if the call is `fetch` or `signedFetch`.
    pub fn of(call: &Call) -> Option<Self> {
        let is_signed = call.name == SIGNED_FETCH;
        if !is_signed && call.name != "fetch" {
            return None;
        }
        let (url, init) = (&call.request.json["url"], &call.request.json["init"]);
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let headers = init["headers"].as_object().into_iter().flatten();
        let body = init["body"].as_str().map(str::as_bytes).or_else(|| call.request.bytes(&init["body"]));
        Some(Self {
            method: init["method"].as_str().unwrap_or("GET").to_uppercase(),
            url: url.as_str().unwrap_or_default().to_owned(),
            headers: headers.map(|(name, value)| (name.to_lowercase(), text(value))).collect(),
            body: body.unwrap_or_default().to_vec(),
            is_signed,
        })
    }
}

impl HttpResponse {
    /// With no headers.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: BTreeMap::new(), body: body.into() }
    }

    /// Fulfils a call that [`HttpRequest::of`] has read.
    pub fn answer(self, call: Call) {
        let Self { status, headers, body } = self;
        let (mut answer, is_ok) = (Payload::default(), (200..300).contains(&status));
        let body = if call.name == SIGNED_FETCH { json!(String::from_utf8_lossy(&body)) } else { answer.attach(body) };
        // HTTP/2 has no status text either.
        answer.json = json!({"ok": is_ok, "status": status, "statusText": "", "headers": headers, "body": body});
        call.resolve(answer);
    }
}
