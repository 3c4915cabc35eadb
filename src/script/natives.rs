//! The few functions by which the JavaScript in `js/` reaches out. They trust none of their arguments.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use rquickjs::{Ctx, Exception, Function, Object, Result, TypedArray};
use serde_json::json;

use super::courier::{Courier, User};
use super::limits::{Bucket, Vitals, charge_wait, lock};
use super::raw::copy_bytes;
use super::sources::Sources;
use super::{Notice, Stop};
use crate::assets::as_text;
use crate::protocol::pb::Color3;
use crate::{Entity, Files, ScenePath};

const PLACES_TOLD: usize = 3;

/// What the natives work on.
pub(super) struct Desk {
    pub courier: Courier,
    pub messages: Bucket,
    pub logs: Bucket,
    pub traces: Bucket,
    pub sources: Sources,
}

#[derive(Clone)]
pub(super) struct Natives {
    pub desk: Arc<Mutex<Desk>>,
    pub vitals: Arc<Vitals>,
    pub files: Arc<dyn Files>,
}

impl Natives {
    pub fn to_object<'js>(&self, ctx: &Ctx<'js>) -> Result<Object<'js>> {
        let (object, [a, b, c, d, e, f, g, h]) = (Object::new(ctx.clone())?, [(); 8].map(|()| self.clone()));
        object.set(
            "exchange",
            Function::new(ctx.clone(), move |ctx: Ctx<'js>, batch: TypedArray<'js, u8>| a.exchange(ctx, &batch))?,
        )?;
        object.set("state", Function::new(ctx.clone(), move |ctx: Ctx<'js>| b.state(ctx))?)?;
        object.set("tell", Function::new(ctx.clone(), move |kind: String, text: String| c.tell(&kind, text))?)?;
        object.set(
            "readFile",
            Function::new(ctx.clone(), move |ctx: Ctx<'js>, path: String| {
                TypedArray::new_copy(ctx.clone(), d.read(&ctx, &path)?)
            })?,
        )?;
        object.set(
            "readText",
            Function::new(ctx.clone(), move |ctx: Ctx<'js>, path: String| {
                f.read(&ctx, &path).map(|text| as_text(&text).unwrap_or_default().to_owned())
            })?,
        )?;
        object.set("userData", Function::new(ctx.clone(), move || user_data(&lock(&e.desk).courier.user))?)?;
        object.set(
            "translate",
            Function::new(ctx.clone(), move |frame: String| lock(&g.desk).sources.translate(&frame).unwrap_or(frame))?,
        )?;
        object.set("made", Function::new(ctx.clone(), move |entity: u32, stack: String| h.made(entity, &stack))?)?;
        Ok(object)
    }

    fn exchange<'js>(&self, ctx: Ctx<'js>, batch: &TypedArray<'js, u8>) -> Result<TypedArray<'js, u8>> {
        let mut desk = lock(&self.desk);
        if !desk.messages.spend(batch.as_raw().map_or(0, |bytes| bytes.len())) {
            self.vitals.stop(Stop::MessageFlood);
        }
        let answer =
            if self.vitals.stopped().is_none() { desk.courier.exchange(copy_bytes(batch)) } else { Vec::new() };
        drop(desk);
        TypedArray::new_copy(ctx, answer)
    }

    fn state<'js>(&self, ctx: Ctx<'js>) -> Result<Object<'js>> {
        let ((has_entities, bytes), state) = (lock(&self.desk).courier.state(), Object::new(ctx.clone())?);
        state.set("hasEntities", has_entities)?;
        state.set("data", vec![TypedArray::new_copy(ctx, bytes)?])?;
        Ok(state)
    }

    fn tell(&self, kind: &str, text: String) {
        if !lock(&self.desk).logs.spend(text.len()) {
            self.vitals.stop(Stop::LogFlood);
        }
        let notice = match kind {
            _ if self.vitals.stopped().is_some() => return,
            "overflow" => return self.vitals.stop(Stop::Recursion(text)),
            "error" => Notice::ErrorLog,
            "uncaught" => Notice::Uncaught,
            "escaped" => Notice::UpdateFailed,
            "unserved" => Notice::Unserved,
            "offline" => Notice::Offline,
            _ => Notice::Log,
        };
        self.vitals.tell(notice(text));
    }

    /// A flood only goes untraced, since the scene did not ask for this.
    fn made(&self, entity: u32, stack: &str) {
        let mut desk = lock(&self.desk);
        let places: Vec<_> = desk.sources.own_places(stack).take(PLACES_TOLD).collect();
        if !places.is_empty() && desk.traces.spend(places.iter().map(String::len).sum()) {
            self.vitals.tell(Notice::Made(Entity::from_bits(entity), places));
        }
    }

    fn read(&self, ctx: &Ctx, path: &str) -> Result<Vec<u8>> {
        // Reading is slow and the interrupt counts only instructions, so a loop of reads must meet the deadline here.
        if self.vitals.stopped().is_some() || self.vitals.is_overdue() {
            return Err(Exception::throw_message(ctx, "the scene is being stopped"));
        }
        // `Files` is the embedder's code. Its panic must not reach the scene as an error to catch.
        let read = || charge_wait(|| self.files.read(&ScenePath::new(path)?));
        let read = catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| {
            self.vitals.stop(Stop::Failed {
                stage: "readFile",
                error: "the code that reads the scene's files panicked".to_owned(),
            });
            Ok(Vec::new())
        });
        read.map_err(|error| Exception::throw_message(ctx, &error.to_string()))
    }
}

/// The answer to `getUserData`, as JSON.
fn user_data(User { identity, avatar, equipped }: &User) -> String {
    let hex = |color: Option<Color3>| {
        let [r, g, b] =
            color.map_or([0.0; 3], |Color3 { r, g, b }| [r, g, b]).map(|level| (level * 255.0).round() as u8);
        format!("#{r:02x}{g:02x}{b:02x}")
    };
    let Some(identity) = identity else { return "{}".to_owned() };
    let mut data = json!({
        "userId": identity.address,
        "displayName": avatar.name,
        "hasConnectedWeb3": !identity.is_guest,
        "version": 1,
        "avatar": {
            "bodyShape": avatar.body_shape_urn,
            "skinColor": hex(avatar.skin_color),
            "hairColor": hex(avatar.hair_color),
            "eyeColor": hex(avatar.eyes_color),
            "wearables": equipped.wearable_urns,
            "snapshots": {"face256": "", "body": ""},
        },
    });
    if !identity.is_guest {
        data["publicKey"] = json!(identity.address);
    }
    json!({ "data": data }).to_string()
}
