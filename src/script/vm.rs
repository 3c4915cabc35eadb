//! One scene's runtime, and its ticks.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use rquickjs::context::EvalOptions;
use rquickjs::convert::List;
use rquickjs::{Context, Ctx, Function, Object, Runtime, Value};
use serde_json::json;

use super::courier::{Courier, realm};
use super::limits::{Bucket, Vitals, lock, time_charged};
use super::natives::{Desk, Natives};
use super::raw::{Meter, interrupt_when};
use super::sources::Sources;
use super::{ScriptSettings, Stop};
use crate::{Files, ScenePath};

/// What a scene's calls may take of a worker's stack.
pub(super) const STACK_BYTES: usize = 8 << 20;
/// Where the driver is kept among the globals.
const DRIVER: &str = "__metes";
/// How `engine.addEntity` gets its number, in a build that is not minified. The SDK has no hook for it.
const NEW_ENTITY: &str = "entityContainer.generateEntity()";
const WRAPPER: &str = "(function (module, exports, require) {";
const PRELUDE: &str = concat!(
    "(function (native, config) {'use strict';",
    include_str!("js/console.js"),
    include_str!("js/clock.js"),
    include_str!("js/system.js"),
    include_str!("js/driver.js"),
    "})"
);

/// What a scene's code needs to begin.
pub(super) struct Source {
    pub path: ScenePath,
    pub code: String,
    pub saved_state: Vec<u8>,
    pub files: Arc<dyn Files>,
}

pub(super) struct Vm {
    natives: Natives,
    settings: ScriptSettings,
    /// The file's name and its code, until the first tick, which is on a worker.
    code: Option<(String, String)>,
    context: Option<Context>,
    time: Bucket,
    ticks: u32,
    seconds: f64,
}

impl Vm {
    pub fn new(Source { path, mut code, saved_state, files }: Source, settings: ScriptSettings) -> Self {
        if settings.traces_entities {
            code = code.replace(&format!("= {NEW_ENTITY};"), &format!("= {DRIVER}.made({NEW_ENTITY});"));
        }
        let desk = Desk {
            courier: Courier::new(&code, saved_state, &settings),
            messages: Bucket::for_messages(),
            logs: Bucket::for_logs(),
            traces: Bucket::for_logs(),
            sources: Sources::new(&path, &code),
        };
        let natives = Natives { desk: Arc::new(Mutex::new(desk)), vitals: Arc::default(), files };
        Self {
            natives,
            time: Bucket::for_time(settings.tick_time),
            settings,
            code: Some((path.to_string(), code)),
            context: None,
            ticks: 0,
            seconds: 0.0,
        }
    }

    pub fn vitals(&self) -> &Arc<Vitals> {
        &self.natives.vitals
    }

    pub fn wants_batch(&self) -> bool {
        self.ticks == 0 || lock(&self.natives.desk).courier.wants_batch()
    }

    /// The batches that the code has sent.
    pub fn take_sent(&mut self) -> Vec<Vec<u8>> {
        std::mem::take(&mut lock(&self.natives.desk).courier.outbox)
    }

    /// Starts the code if this is the first tick, and runs one update. Whatever goes wrong is in the vitals.
    pub fn tick(&mut self, dt: f64, batch: Option<&[u8]>) {
        let started = time_charged();
        self.natives.vitals.begin_tick(Duration::from_micros(self.time.refill() as u64));
        self.seconds += dt;
        {
            let mut desk = lock(&self.natives.desk);
            desk.messages.refill();
            desk.logs.refill();
            desk.traces.refill();
            batch.into_iter().for_each(|batch| desk.courier.accept(batch, self.ticks, self.seconds));
        }
        if let Err(cause) = self.run(dt) {
            self.vitals().stop(cause);
        }
        if !self.time.spend(time_charged().saturating_sub(started).as_micros() as usize) {
            self.vitals().stop(Stop::Time(self.settings.tick_time));
        }
        self.ticks = self.ticks.saturating_add(1);
    }

    fn run(&mut self, dt: f64) -> Result<(), Stop> {
        if let Some((name, code)) = self.code.take() {
            let context =
                self.make_context().map_err(|error| Stop::Failed { stage: "the runtime", error: error.to_string() })?;
            self.context.insert(context).with(|ctx| {
                // On the first line, so that stacks have the file's own line numbers.
                let load = |ctx: &Ctx<'_>| {
                    let module: Value = evaluate(ctx, &name, format!("{WRAPPER}{code}\n}})"))?;
                    driver(ctx, "load")?.call((module,))
                };
                settle(&ctx, &self.natives.vitals, "its top level", load)?;
                settle(&ctx, &self.natives.vitals, "onStart", |ctx| driver(ctx, "start")?.call(()))
            })?;
        }
        let update = |ctx: Ctx| settle(&ctx, self.vitals(), "onUpdate", |ctx| driver(ctx, "update")?.call((dt,)));
        self.context.as_ref().map_or(Ok(()), |context| context.with(update))
    }

    fn make_context(&self) -> rquickjs::Result<Context> {
        let (vitals, settings) = (self.vitals().clone(), &self.settings);
        let runtime = Runtime::new_with_alloc(Meter { vitals: vitals.clone(), limit: settings.memory })?;
        runtime.set_max_stack_size(STACK_BYTES);
        runtime.set_host_promise_rejection_tracker(Some(Box::new(|ctx, promise, reason, is_handled| {
            // Through a setter, since `Function::call` would measure the stack's limit afresh from this depth.
            let driver = ctx.globals().get::<_, Object>(DRIVER);
            if driver.and_then(|driver| driver.set("rejection", List((promise, reason, is_handled)))).is_err() {
                ctx.catch();
            }
        })));
        let context = Context::full(&runtime)?;
        let tick_time = settings.tick_time;
        interrupt_when(&context, move || {
            if vitals.is_overdue() {
                vitals.stop(Stop::Time(tick_time));
            }
            vitals.stopped().is_some()
        });

        let realm = realm(settings);
        let config = json!({
            "wrapperLength": WRAPPER.len(),
            "seed": settings.seed,
            "startTime": settings.start_time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as f64,
            "realmInfo": {
                "baseUrl": realm.base_url,
                "realmName": realm.realm_name,
                "networkId": realm.network_id,
                "commsAdapter": realm.comms_adapter,
                "isPreview": realm.is_preview,
            },
        });
        context.with(|ctx| {
            let prelude: Function = evaluate(&ctx, "metes", PRELUDE.to_owned())?;
            prelude.call::<_, ()>((self.natives.to_object(&ctx)?, ctx.json_parse(config.to_string())?))
        })?;
        Ok(context)
    }
}

fn evaluate<'js, T: rquickjs::FromJs<'js>>(ctx: &Ctx<'js>, name: &str, code: String) -> rquickjs::Result<T> {
    let mut options = EvalOptions::default();
    (options.strict, options.filename) = (false, Some(name.to_owned()));
    ctx.eval_with_options(code, options)
}

fn driver<'js>(ctx: &Ctx<'js>, name: &str) -> rquickjs::Result<Function<'js>> {
    ctx.globals().get::<_, Object>(DRIVER)?.get(name)
}

/// Calls `begin`, then runs promises' jobs and the driver's tasks in turn until the stage is over.
fn settle<'js>(
    ctx: &Ctx<'js>,
    vitals: &Vitals,
    stage: &'static str,
    begin: impl FnOnce(&Ctx<'js>) -> rquickjs::Result<()>,
) -> Result<(), Stop> {
    let failed = |error: rquickjs::Error| {
        let thrown = error
            .is_exception()
            .then(|| driver(ctx, "describe").and_then(|describe| describe.call((ctx.catch(),))).ok());
        Stop::Failed { stage, error: thrown.flatten().unwrap_or_else(|| error.to_string()) }
    };
    begin(ctx).map_err(failed)?;
    loop {
        while vitals.stopped().is_none() && ctx.drain_jobs().is_err() {}
        if let Some(cause) = vitals.stopped() {
            return Err(cause.clone());
        }
        match driver(ctx, "next").and_then(|next| next.call::<_, String>(())).map_err(failed)?.as_str() {
            "done" => return Ok(()),
            "stuck" => return Err(Stop::NeverSettles(stage)),
            _ => {}
        }
    }
}
