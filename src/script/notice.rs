//! What a scene's code reports to its host.

use super::Stop;
use crate::Entity;

/// Something that a scene's code did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// It called `console.log` or the like, or React gave a warning through `console.error`.
    Log(String),
    /// It called `console.error`.
    ErrorLog(String),
    /// An error escaped `main` or `onStart`, so the scene may be half made. Updates go on. The text has the stack.
    StartFailed(String),
    /// It failed because it needs this global or module, such as `Intl`, which the official client has and Metes lacks.
    /// Each is named once.
    Unsupported(String),
    /// A promise was rejected with nobody listening, or a timer threw. The text has the stack.
    Uncaught(String),
    /// An error escaped `onUpdate`, which is called again in the next tick all the same. The text has the stack.
    UpdateFailed(String),
    /// It made this `~system` call, which Metes does not serve, and which was rejected. Each is named once.
    Unserved(String),
    /// It tried the network through this, and was told that it is offline. Each is named once.
    Offline(String),
    /// It made this `fetch` or `signedFetch`, such as `GET https://example.com/scores`, which nobody answered. Each is
    /// named once, up to 100.
    OfflineRequest(String),
    /// A message between it and its other copies was dropped, for this cause. Each cause is named once.
    Undelivered(String),
    /// It will run the tests of these names, through `~system/Testing`.
    TestPlan(Vec<String>),
    /// One of its tests has ended.
    TestResult(TestResult),
    /// It made this entity, by calls at these places in the creator's own files: up to six, the innermost first, each
    /// as `file:line:column`. It needs [`traces_entities`](crate::ScriptSettings::traces_entities).
    Made(Entity, Vec<String>),
    /// It gave this entity a click handler, which is written at this place. It is traced as [`Made`](Self::Made) is.
    Handler(Entity, String),
    /// It logged too much, so this many notices were left out. Logs and each kind of error have separate allowances.
    Dropped(usize),
    /// It will not run again. Its entities stay.
    Stopped(Stop),
}

/// How one of a scene's own tests ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TestResult {
    /// The test's name.
    pub name: String,
    /// Whether it passed.
    pub passed: bool,
    /// Why it failed.
    pub error: Option<String>,
    /// How many updates it took.
    pub frames: u64,
}
