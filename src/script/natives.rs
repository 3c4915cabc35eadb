//! The few functions by which the JavaScript in `js/` reaches out. They trust none of their arguments.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use rquickjs::{Ctx, Exception, Function, Object, Result, TypedArray};

use super::call::Answer;
use super::raw::copy_bytes;
use super::sources::Sources;
use super::status::VmStatus;
use super::token_bucket::{OVERHEAD, TokenBucket};
use super::{Call, CallHandler, Notice, Payload, Stop};
use crate::jobs::lock;
use crate::{Entity, SceneId};

const PLACES_REPORTED: usize = 6;
/// Parsed JSON takes many times the room of its text.
const MAX_REQUEST_JSON: usize = 4 << 20;
const MAX_NAME: usize = 256;

type Bytes<'js> = TypedArray<'js, u8>;

/// What passes between a scene's code and its host.
pub(super) struct CrdtBuffers {
    /// The CRDT messages that the code has not taken yet.
    pub inbox: Vec<u8>,
    /// The batches that the code has sent.
    pub sent: Vec<Vec<u8>>,
    /// For the bytes of batches and of calls.
    pub allowance: TokenBucket,
}

pub(super) struct Natives {
    pub scene: SceneId,
    pub status: Arc<VmStatus>,
    pub handler: Arc<dyn CallHandler>,
    pub crdt: Mutex<CrdtBuffers>,
    pub sources: Mutex<Sources>,
}

impl Natives {
    pub fn to_object<'js>(self: &Arc<Self>, ctx: &Ctx<'js>) -> Result<Object<'js>> {
        let object = Object::new(ctx.clone())?;
        macro_rules! export {
            ($name:ident($($argument:ident: $type:ty),*)) => {
                let natives = self.clone();
                let function = move |$($argument: $type),*| natives.$name($($argument),*);
                object.set(stringify!($name), Function::new(ctx.clone(), function)?)?;
            };
        }
        export!(send(batch: Bytes<'js>));
        export!(receive(ctx: Ctx<'js>));
        export!(call(ctx: Ctx<'js>, id: u32, name: String, json: String, buffers: Vec<Bytes<'js>>));
        export!(notify(kind: String, text: String));
        export!(translate(frame: String));
        export!(made(entity: u32, stack: String));
        export!(handler(entity: u32, place: String));
        let encode = |ctx: Ctx<'js>, text: String| Bytes::new_copy(ctx, text);
        object.set("encode", Function::new(ctx.clone(), encode)?)?;
        object.set("decode", Function::new(ctx.clone(), decode)?)?;
        Ok(object)
    }

    /// Says whether the code may send this many bytes.
    fn spend(&self, bytes: usize) -> bool {
        if !lock(&self.crdt).allowance.spend(bytes) {
            self.status.stop(Stop::MessageFlood);
        }
        self.status.stopped().is_none()
    }

    fn send(&self, batch: Bytes) {
        let length = length_of(&batch);
        if self.spend(length) && length > 0 {
            lock(&self.crdt).sent.push(copy_bytes(&batch));
        }
    }

    fn receive<'js>(&self, ctx: Ctx<'js>) -> Result<Bytes<'js>> {
        let inbox = std::mem::take(&mut lock(&self.crdt).inbox);
        Bytes::new_copy(ctx, inbox)
    }

    /// Gives the answer, if the handler has one at once.
    fn call<'js>(
        &self,
        ctx: Ctx<'js>,
        id: u32,
        name: String,
        json: String,
        buffers: Vec<Bytes<'js>>,
    ) -> Result<Option<Object<'js>>> {
        let fail = |message: &str| Exception::throw_message(&ctx, message);
        if json.len() > MAX_REQUEST_JSON || name.len() > MAX_NAME {
            return Err(fail("the call is too large: its argument may be 4 MiB as JSON, and its name 256 bytes"));
        }
        let bytes = buffers.iter().fold(json.len(), |sum, buffer| sum.saturating_add(length_of(buffer) + OVERHEAD));
        // Calls are slow and the interrupt counts only instructions, so a loop of calls must meet the time limit here.
        if !self.spend(bytes) || self.status.is_out_of_time() {
            return Err(fail("the scene is being stopped"));
        }
        let json = serde_json::from_str(&json).map_err(|error| fail(&format!("{name}: {error}")))?;
        let request = Payload { json, buffers: buffers.iter().map(copy_bytes).collect() };
        self.handle(Call { scene: self.scene, name, request, id, caller: Some(self.status.clone()) });

        let answer = lock(&self.status.answers).pop_if(|answer| answer.call == id);
        answer.map(|answer| answer_to_js(&ctx, answer)).transpose()
    }

    fn handle(&self, call: Call) {
        // The handler runs the embedder's code, whose panic must not reach the scene as an error to catch.
        let unhandled = catch_unwind(AssertUnwindSafe(|| self.handler.handle(call)));
        match unhandled {
            Ok(None) => {}
            Ok(Some(call)) => {
                let name = call.name.clone();
                call.refuse(Notice::Unserved(name.clone()), format_args!("Metes does not serve {name}"));
            }
            Err(_) => {
                let error = "the code that answers it panicked".to_owned();
                self.status.stop(Stop::Failed { stage: "a call to the host", error });
            }
        }
    }

    fn notify(&self, kind: String, text: String) {
        let notice = match kind.as_str() {
            "overflow" => return self.status.stop(Stop::Recursion(text)),
            "error" => Notice::ErrorLog,
            "uncaught" => Notice::Uncaught,
            "start" => Notice::StartFailed,
            "update" => Notice::UpdateFailed,
            "unsupported" => Notice::Unsupported,
            _ => Notice::Log,
        };
        self.status.notify(notice(text));
    }

    fn translate(&self, frame: String) -> String {
        lock(&self.sources).translate(&frame).unwrap_or(frame)
    }

    fn handler(&self, entity: u32, place: String) {
        if let Some(place) = lock(&self.sources).own_places(&place).next() {
            self.status.notify(Notice::Handler(Entity::from_bits(entity), place));
        }
    }

    fn made(&self, entity: u32, stack: String) {
        let places: Vec<_> = lock(&self.sources).own_places(&stack).take(PLACES_REPORTED).collect();
        if !places.is_empty() {
            self.status.notify(Notice::Made(Entity::from_bits(entity), places));
        }
    }
}

/// An `Answer`, as `js/natives.d.ts` declares it.
pub(super) fn answer_to_js<'js>(ctx: &Ctx<'js>, Answer { call, result }: Answer) -> Result<Object<'js>> {
    let object = Object::new(ctx.clone())?;
    object.set("call", call)?;
    match result {
        Ok(Payload { json, buffers }) => {
            object.set("json", json.to_string())?;
            let buffers = buffers.iter().map(|bytes| Bytes::new_copy(ctx.clone(), bytes));
            object.set("buffers", buffers.collect::<Result<Vec<_>>>()?)?;
        }
        Err(message) => object.set("error", message)?,
    }
    Ok(object)
}

/// A detached array has none.
fn length_of(bytes: &Bytes) -> usize {
    bytes.as_raw().map_or(0, |bytes| bytes.len())
}

/// Gives `None` for bad UTF-8 if `is_strict`, and otherwise puts U+FFFD in its place.
fn decode(bytes: Bytes, is_strict: bool) -> Option<String> {
    String::from_utf8(copy_bytes(&bytes))
        .map_or_else(|error| (!is_strict).then(|| String::from_utf8_lossy(error.as_bytes()).into_owned()), Some)
}
