//! One scene's runtime, and its ticks.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use rquickjs::context::EvalOptions;
use rquickjs::convert::List;
use rquickjs::{Context, Ctx, Function, Object, Runtime, Value};
use serde_json::json;

use super::call::Answer;
use super::natives::{CrdtBuffers, Natives, answer_to_js};
use super::raw::{CountingAllocator, interrupt_when};
use super::sources::{Insertion, Sources};
use super::status::VmStatus;
use super::thread::ThreadHandle;
use super::token_bucket::TokenBucket;
use super::{CallHandler, ScriptSettings, Stop};
use crate::jobs::lock;
use crate::{SceneId, ScenePath};

/// What a scene's calls may take of a worker's stack.
pub(super) const STACK_BYTES: usize = 8 << 20;
/// The first tick may take this many times as long as the others, as in the official client.
const START_FACTOR: u32 = 3;
/// The name of `js/driver.js`'s object among the globals.
const DRIVER: &str = "__metes";
const WRAPPER: &str = "(function (module, exports, require) {";
const PRELUDE: &str = concat!(
    "(function (native, config) {'use strict';",
    include_str!("js/console.js"),
    cfg_select! { windows => include_str!("js/utc.js"), _ => "" },
    include_str!("js/clock.js"),
    include_str!("js/text.js"),
    include_str!("js/system.js"),
    include_str!("js/network.js"),
    include_str!("js/driver.js"),
    "})"
);
/// What the driver's `stage` is called in a [`Stop`].
const STAGES: [&str; 3] = ["its top level", "onStart", "onUpdate"];

/// The code that a [`Vm`] runs, and how.
pub(crate) struct Program {
    pub path: ScenePath,
    pub code: String,
    /// What the host has added to the file's text, in order.
    pub insertions: Vec<Insertion>,
    /// An object of further globals.
    pub globals: serde_json::Value,
    /// Whether the promise of a batch that `onUpdate` sends stays pending until the next tick brings its reply.
    pub holds_replies: bool,
}

pub(crate) struct Vm {
    /// Whether messages from the scene's other copies wait for the next tick to poll for them.
    pub has_mail: bool,
    natives: Arc<Natives>,
    settings: ScriptSettings,
    /// Kept until the first tick, which compiles it on a worker.
    program: Option<Program>,
    context: Option<Context>,
    /// The answers for the next tick.
    answers: Vec<Answer>,
    has_updated: bool,
    /// In microseconds.
    average_time: TokenBucket,
}

impl Vm {
    /// `handler` gets all of the code's calls. `settings.call_handler` only says whether polls are worth passing to it.
    pub fn new(
        scene: SceneId,
        program: Program,
        settings: ScriptSettings,
        status: Arc<VmStatus>,
        handler: Arc<dyn CallHandler>,
    ) -> Self {
        let crdt = CrdtBuffers { inbox: Vec::new(), sent: Vec::new(), allowance: TokenBucket::new(32 << 20, 2 << 20) };
        let insertions = [&[Insertion::at_end_of("", WRAPPER.len())], &program.insertions[..]].concat();
        let sources = Mutex::new(Sources::new(&program.path, insertions));
        Self {
            has_mail: false,
            natives: Arc::new(Natives { scene, status, handler, crdt: Mutex::new(crdt), sources }),
            average_time: TokenBucket::new(microseconds(settings.tick_time), microseconds(settings.tick_time / 8)),
            settings,
            program: Some(program),
            context: None,
            answers: Vec::new(),
            has_updated: false,
        }
    }

    /// Lets `write` fill the code's inbox, unless the code has not yet taken the last messages, which would pile up.
    pub fn fill_inbox<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> Option<T> {
        let inbox = &mut lock(&self.natives.crdt).inbox;
        inbox.is_empty().then(|| write(inbox))
    }

    /// Takes the answers given so far for the next tick. The frame's thread does so, to keep lockstep repeatable.
    pub fn accept_answers(&mut self) {
        self.answers.append(&mut lock(&self.natives.status.answers));
    }

    /// The batches that the code has sent.
    pub fn take_sent(&mut self) -> Vec<Vec<u8>> {
        std::mem::take(&mut lock(&self.natives.crdt).sent)
    }

    /// Starts the code if this is the first tick, and runs one update. Whatever goes wrong is in the status.
    ///
    /// It gives the time that the tick is charged, or `None` if the host has abandoned this thread.
    pub(super) fn tick(&mut self, thread: ThreadHandle, dt: f64) -> Option<Duration> {
        let (status, limit, is_start) = (self.natives.status.clone(), self.settings.tick_time, !self.has_updated);
        if status.stopped().is_some() {
            return Some(Duration::ZERO);
        }
        let allowance = if is_start { limit.saturating_mul(START_FACTOR) } else { limit };
        lock(&self.natives.crdt).allowance.refill();
        status.begin_tick(thread, allowance);
        // A thread that died in a tick would use no more time, and the host would wait for it for ever.
        let panicked = |_| Err(Stop::Failed { stage: "the runtime", error: "it panicked".to_owned() });
        if let Err(cause) = catch_unwind(AssertUnwindSafe(|| self.run(dt))).unwrap_or_else(panicked) {
            status.stop(cause);
        }
        let time = status.end_tick()?;
        self.average_time.refill();
        if time > allowance {
            status.stop(Stop::Time(limit));
        } else if self.settings.limits_average_time && !is_start && !self.average_time.spend(microseconds(time)) {
            status.stop(Stop::AverageTime(limit / 8));
        }
        Some(time)
    }

    fn run(&mut self, dt: f64) -> Result<(), Stop> {
        if let Some(program) = self.program.take() {
            self.load(program)?;
        }
        let Some(context) = &self.context else { return Ok(()) };
        let (answers, status) = (std::mem::take(&mut self.answers), &self.natives.status);
        context.with(|ctx| {
            let stage = run_tick(&ctx, status, dt, answers, self.has_mail).map_err(|error| failure(&ctx, error))?;
            self.has_updated = stage == STAGES.len() - 1;
            Ok(())
        })
    }

    fn load(&mut self, Program { path, mut code, globals, holds_replies, .. }: Program) -> Result<(), Stop> {
        lock(&self.natives.sources).take_map_from(&mut code);
        let context = self.make_context(globals, holds_replies);
        let context = context.map_err(|error| Stop::Failed { stage: "the runtime", error: error.to_string() })?;
        self.context.insert(context).with(|ctx| {
            // The wrapper shares the first line, so that stacks have the file's own line numbers.
            let module = evaluate::<Value>(&ctx, path.as_str(), format!("{WRAPPER}{code}\n}})"));
            module.and_then(|module| driver(&ctx)?.set("module", module)).map_err(|error| failure(&ctx, error))
        })
    }

    fn make_context(&self, globals: serde_json::Value, holds_replies: bool) -> rquickjs::Result<Context> {
        let (status, settings) = (self.natives.status.clone(), &self.settings);
        let runtime = Runtime::new_with_alloc(CountingAllocator { status: status.clone(), limit: settings.memory })?;
        runtime.set_max_stack_size(STACK_BYTES);
        runtime.set_host_promise_rejection_tracker(Some(Box::new(|ctx, promise, reason, is_handled| {
            // Through a setter, since `Function::call` would measure the stack's limit afresh from this depth.
            if driver(&ctx).and_then(|driver| driver.set("rejection", List((promise, reason, is_handled)))).is_err() {
                ctx.catch();
            }
        })));
        let context = Context::full(&runtime)?;
        let tick_time = settings.tick_time;
        interrupt_when(&context, move || {
            if status.is_out_of_time() {
                status.stop(Stop::Time(tick_time));
            }
            status.stopped().is_some()
        });

        let config = json!({
            "seed": settings.seed,
            "startTime": settings.start_time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as f64,
            "globals": globals,
            "holdsReplies": holds_replies,
            "passesPolls": settings.call_handler.is_some(),
        });
        context.with(|ctx| {
            let prelude: Function = evaluate(&ctx, "metes", PRELUDE.to_owned())?;
            prelude.call::<_, ()>((self.natives.to_object(&ctx)?, ctx.json_parse(config.to_string())?))
        })?;
        Ok(context)
    }
}

fn microseconds(time: Duration) -> usize {
    usize::try_from(time.as_micros()).unwrap_or(usize::MAX)
}

fn evaluate<'js, T: rquickjs::FromJs<'js>>(ctx: &Ctx<'js>, name: &str, code: String) -> rquickjs::Result<T> {
    let mut options = EvalOptions::default();
    (options.strict, options.filename) = (false, Some(name.to_owned()));
    ctx.eval_with_options(code, options)
}

fn driver<'js>(ctx: &Ctx<'js>) -> rquickjs::Result<Object<'js>> {
    ctx.globals().get(DRIVER)
}

/// Runs the driver's steps and promises' jobs in turn until the tick is over, and gives the stage that it reached.
fn run_tick(ctx: &Ctx, status: &VmStatus, dt: f64, answers: Vec<Answer>, has_mail: bool) -> rquickjs::Result<usize> {
    let driver = driver(ctx)?;
    let answers = answers.into_iter().map(|answer| answer_to_js(ctx, answer)).collect::<rquickjs::Result<Vec<_>>>()?;
    let step: Function = driver.get::<_, Function>("tick")?.call((dt, answers, has_mail))?;
    while status.stopped().is_none() && step.call(())? {
        while status.stopped().is_none() && ctx.drain_jobs().is_err() {}
    }
    let stage = driver.get("stage")?;
    if driver.get("isStuck")? {
        status.stop(Stop::NeverSettles(stage_name(stage)));
    }
    Ok(stage)
}

fn stage_name(stage: usize) -> &'static str {
    STAGES[stage.min(STAGES.len() - 1)]
}

fn failure(ctx: &Ctx, error: rquickjs::Error) -> Stop {
    let thrown = error.is_exception().then(|| ctx.catch());
    let describe = |thrown| driver(ctx)?.get::<_, Function>("describe")?.call((thrown,));
    let error = thrown.and_then(|thrown| describe(thrown).ok()).unwrap_or_else(|| error.to_string());
    Stop::Failed { stage: stage_name(driver(ctx).and_then(|driver| driver.get("stage")).unwrap_or(0)), error }
}
