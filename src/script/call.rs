//! The calls that a scene's code makes to its host, and their answers.

use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};

use super::Notice;
use super::status::VmStatus;
use crate::SceneId;
use crate::jobs::lock;

/// The key of the object that stands for a `Uint8Array` in JSON. `js/system.js` has it too.
const BYTES_KEY: &str = "$bytes";

/// Answers scenes' `~system` calls, `fetch` and `WebSocket`s. A closure of the same shape is one.
///
/// It runs on the script's thread, and its time counts against the scene's. For slow work, send the [`Call`] to another
/// thread and answer it there.
pub trait CallHandler: Send + Sync {
    /// Takes the call and returns `None`, or returns the call to have Metes answer it.
    fn handle(&self, call: Call) -> Option<Call>;
}

impl<F: Fn(Call) -> Option<Call> + Send + Sync> CallHandler for F {
    fn handle(&self, call: Call) -> Option<Call> {
        self(call)
    }
}

impl fmt::Debug for dyn CallHandler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("CallHandler")
    }
}

/// A call's argument or answer: JSON, with the bytes of its `Uint8Array`s kept beside it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Payload {
    /// The value. Each `Uint8Array` in it is a placeholder, for [`bytes`](Self::bytes).
    pub json: Value,
    pub(super) buffers: Vec<Vec<u8>>,
}

impl Payload {
    /// The bytes that a placeholder within [`json`](Self::json) stands for.
    pub fn bytes(&self, placeholder: &Value) -> Option<&[u8]> {
        self.buffers.get(usize::try_from(placeholder[BYTES_KEY].as_u64()?).ok()?).map(Vec::as_slice)
    }

    /// Keeps `bytes`, and gives the placeholder to put in [`json`](Self::json). The scene gets a `Uint8Array` there.
    pub fn attach(&mut self, bytes: Vec<u8>) -> Value {
        self.buffers.push(bytes);
        json!({ BYTES_KEY: self.buffers.len() - 1 })
    }
}

impl From<Value> for Payload {
    fn from(json: Value) -> Self {
        Self { json, buffers: Vec::new() }
    }
}

#[derive(Debug)]
pub(super) struct Answer {
    pub call: u32,
    pub result: Result<Payload, String>,
}

/// A call whose promise a scene's code holds. Dropping it rejects the promise.
///
/// An answer given inside [`CallHandler::handle`] reaches the code at once. A later one, from any thread, reaches it at
/// the start of its next tick.
pub struct Call {
    /// The scene that called.
    pub scene: SceneId,
    /// What it called, such as `~system/Runtime.getRealm` or `fetch`.
    pub name: String,
    /// The call's argument.
    pub request: Payload,
    pub(super) id: u32,
    /// `None` once the call is answered.
    pub(super) caller: Option<Arc<VmStatus>>,
}

impl Call {
    /// Fulfils the promise.
    pub fn resolve(mut self, answer: impl Into<Payload>) {
        self.answer(Ok(answer.into()));
    }

    /// Rejects the promise, with an `Error` that has this message.
    pub fn reject(mut self, message: impl fmt::Display) {
        self.answer(Err(message.to_string()));
    }

    /// Rejects the promise, and tells the embedder why.
    pub(super) fn refuse(self, notice: Notice, message: impl fmt::Display) {
        if let Some(caller) = &self.caller {
            caller.notify(notice);
        }
        self.reject(message);
    }

    fn answer(&mut self, result: Result<Payload, String>) {
        if let Some(caller) = self.caller.take() {
            lock(&caller.answers).push(Answer { call: self.id, result });
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        if self.caller.is_some() {
            self.answer(Err(format!("the host did not answer {}", self.name)));
        }
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scene, name, request, .. } = self;
        f.debug_struct("Call").field("scene", scene).field("name", name).field("request", request).finish()
    }
}
