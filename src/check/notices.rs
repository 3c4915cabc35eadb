//! Turns what a scene's code did into its log, its notes and its problems.

use super::report::{ProblemKey, short_name};
use super::{LogEntry, RepeatedError, SceneReport, seconds};
use crate::{Notice, Stop};

const MAX_UNSERVED: usize = 20;

/// Holds the problems that are written when the run ends, since they say how often each error came.
#[derive(Default)]
pub struct NoticeTracker {
    update_errors: Vec<RepeatedError>,
    unsupported: Vec<String>,
}

impl NoticeTracker {
    pub fn on_notice(&mut self, notice: &Notice, frame: u32, report: &mut SceneReport) {
        match notice {
            Notice::Log(text) => report.console.add_entry(frame, false, text),
            Notice::ErrorLog(text) => report.console.add_entry(frame, true, text),
            Notice::Dropped(count) => report.console.entries_dropped += count,
            Notice::Uncaught(text) => drop(RepeatedError::count(&mut report.console.uncaught, frame, text)),
            Notice::StartFailed(text) => {
                // Clients log it, so it belongs in the log. The problem says the rest.
                let is_new = RepeatedError::count(&mut report.console.start_errors, frame, text);
                report.console.push(LogEntry { frame, is_error: true, text: text.clone() }, is_new);
            }
            Notice::UpdateFailed(text) => drop(RepeatedError::count(&mut self.update_errors, frame, text)),
            Notice::Unsupported(name) => self.unsupported.push(short_name(name)),
            Notice::Unserved(call) if report.console.unserved.len() < MAX_UNSERVED => {
                let call = short_name(call);
                report.notes.push(format!("it calls {call}, which Metes does not serve, so the call was rejected"));
                report.console.unserved.push(call);
            }
            Notice::Offline(call) => {
                report.notes.push(format!("it uses {call}, which failed since the check is offline"));
            }
            Notice::OfflineRequest(call) => report.coverage.failed_calls.push(short_name(call)),
            Notice::Undelivered(cause) => report.notes.push(format!("a message to other players was dropped: {cause}")),
            Notice::TestPlan(names) => report.tests.plan(names),
            Notice::TestResult(result) => report.tests.add_result(result),
            Notice::Stopped(cause) => {
                let (file, time, cause) = (code_path(report), seconds(frame), explain_stop(cause));
                let key = ProblemKey::fatal(&format!("{file}: the code was stopped because {cause}"));
                report.add_keyed_problem(&format!("{file}: the code was stopped at {time:.2} s because {cause}"), key);
            }
            _ => {}
        }
    }

    pub fn finish(self, report: &mut SceneReport) {
        report.notes.extend(report.tests.notes());
        let file = code_path(report);
        for name in self.unsupported {
            report.add_problem(&format!("{file}: it needs {name}, which the official client has and Metes lacks"));
        }
        let start_errors = report.console.start_errors.clone();
        let stages = [("main or onStart", &start_errors, true), ("onUpdate", &self.update_errors, false)];
        for (stage, errors, is_fatal) in stages {
            for error in errors {
                let (what, text) = (format!("{file}: an error escaped {stage}"), error.text_in(report));
                let key = ProblemKey { is_fatal, ..ProblemKey::new(&format!("{what}: {}", error.message())) };
                report.add_keyed_problem(&format!("{what} {}: {text}", error.when()), key);
            }
        }
        report.add_problem_if_full(&self.update_errors);
    }
}

fn code_path(report: &SceneReport) -> String {
    short_name(report.manifest.as_ref().and_then(|manifest| manifest.main.as_deref()).unwrap_or_default())
}

/// Why a scene's code was stopped, with the flag of `metes` that raises the limit, if there is one.
pub fn explain_stop(cause: &Stop) -> String {
    match cause {
        Stop::Time(_) | Stop::AverageTime(_) => format!("{cause}. Raise the limit with --tick-time"),
        Stop::Memory(_) => format!("{cause}. Raise the limit with --memory"),
        _ => cause.to_string(),
    }
}
