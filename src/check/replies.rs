//! Canned answers to scenes' `fetch` and `signedFetch`.

use std::collections::BTreeMap;
use std::path::Path;

use glob::Pattern;
use serde::Deserialize;
use serde_json::Value;

use super::replay::read_input;
use crate::host::{Call, CallHandler, HttpRequest, HttpResponse};
use crate::json;

/// The answers of a replies file. Give it to [`ScriptSettings::call_handler`](crate::ScriptSettings::call_handler).
#[derive(Clone, Debug)]
pub struct Replies(Vec<Reply>);

/// Why a replies file was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}: {cause}")]
#[non_exhaustive]
pub struct RepliesError {
    /// The file's name.
    pub file: String,
    /// What is wrong, and where.
    pub cause: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "JsonReply")]
struct Reply {
    url: Pattern,
    method: Option<String>,
    response: HttpResponse,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a reply: an object with \"url\" and \"body\"")]
struct JsonReply {
    url: String,
    method: Option<String>,
    #[serde(default, deserialize_with = "json::optional_number")]
    status: Option<f64>,
    headers: Option<BTreeMap<String, String>>,
    #[serde(default)]
    body: Value,
}

impl TryFrom<JsonReply> for Reply {
    type Error = String;

    fn try_from(JsonReply { url, method, status, headers, body }: JsonReply) -> Result<Self, String> {
        let status = status.unwrap_or(200.0);
        if !(100.0..600.0).contains(&status) || status.fract() != 0.0 {
            return Err(format!("the status {status} is not a whole number from 100 to 599"));
        }
        let (kind, body) = match body {
            Value::Null => ("text/plain", String::new()),
            Value::String(text) => ("text/plain", text),
            value => ("application/json", value.to_string()),
        };
        let mut response = HttpResponse::new(status as u16, body);
        response.headers.insert("content-type".to_owned(), kind.to_owned());
        response.headers.extend(headers.into_iter().flatten().map(|(name, value)| (name.trim().to_lowercase(), value)));
        // Only a star is special, since a URL has question marks and brackets of its own.
        let mut pattern = url.trim().split('*').map(Pattern::escape).collect::<Vec<_>>().join("*");
        while pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
        let url = Pattern::new(&pattern).map_err(|error| error.to_string())?;
        Ok(Self { url, method: method.map(|method| method.trim().to_uppercase()), response })
    }
}

impl Replies {
    /// Reads a replies file, which may be a pipe.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, RepliesError> {
        let file = path.as_ref().display().to_string();
        match read_input(path.as_ref()) {
            Ok(contents) => Self::parse(&file, &contents),
            Err(cause) => Err(RepliesError { file, cause }),
        }
    }

    /// Parses the contents of a replies file. Errors call it `name`.
    pub fn parse(name: &str, contents: &[u8]) -> Result<Self, RepliesError> {
        json::parse(contents).map(Self).map_err(|cause| {
            let cause = cause.replace("expected a sequence", r#"expected a list such as [{"url": "*", "body": {}}]"#);
            RepliesError { file: name.to_owned(), cause }
        })
    }
}

/// The first reply that fits answers. A request that none fits fails, as it does with no replies.
impl CallHandler for Replies {
    fn handle(&self, call: Call) -> Option<Call> {
        let Some(HttpRequest { method, url, .. }) = HttpRequest::of(&call) else { return Some(call) };
        let fits = |reply: &&Reply| reply.method.as_ref().is_none_or(|own| *own == method) && reply.url.matches(&url);
        let Some(reply) = self.0.iter().find(fits) else { return Some(call) };
        reply.response.clone().answer(call);
        None
    }
}
