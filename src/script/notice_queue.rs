//! Limits how much one scene's code can report.

use std::collections::HashSet;

use super::Notice;
use super::token_bucket::{OVERHEAD, TokenBucket};

/// One tick that reports this many bytes is in an endless loop.
const FLOOD_BYTES: usize = 64 << 20;
const MAX_REQUESTS_NAMED: usize = 100;
/// Names are kept outside the scene's memory limit, and its code can make them up.
const MAX_NAME_BYTES: usize = 1024;

/// Each kind of notice has an allowance of its own, so that a full log hides no error.
#[derive(Debug)]
pub(super) struct NoticeQueue {
    notices: Vec<Notice>,
    allowances: [TokenBucket; 6],
    /// The notices that are given only once.
    given: HashSet<String>,
    requests_given: HashSet<String>,
    dropped: usize,
    bytes_this_tick: usize,
}

impl Default for NoticeQueue {
    fn default() -> Self {
        let allowances = std::array::from_fn(|_| TokenBucket::new(16 << 20, 128 << 10));
        let (notices, given, requests_given) = Default::default();
        Self { notices, allowances, given, requests_given, dropped: 0, bytes_this_tick: 0 }
    }
}

impl NoticeQueue {
    pub fn begin_tick(&mut self) {
        self.allowances.iter_mut().for_each(TokenBucket::refill);
        self.bytes_this_tick = 0;
    }

    pub fn push(&mut self, notice: Notice) {
        let (kind, bytes) = match &notice {
            Notice::Log(text) => (0, text.len()),
            Notice::ErrorLog(text) => (1, text.len()),
            Notice::Uncaught(text) => (2, text.len()),
            Notice::StartFailed(text) | Notice::UpdateFailed(text) => (3, text.len()),
            Notice::TestPlan(names) => (5, names.iter().map(|name| name.len() + OVERHEAD).sum()),
            Notice::TestResult(result) => (5, result.name.len() + result.error.as_ref().map_or(0, String::len)),
            Notice::OfflineRequest(request) => {
                if self.requests_given.len() < MAX_REQUESTS_NAMED && self.requests_given.insert(request.clone()) {
                    self.notices.push(notice);
                }
                return;
            }
            Notice::Unsupported(name) | Notice::Unserved(name) | Notice::Offline(name) | Notice::Undelivered(name) => {
                // The set is never emptied, so it is capped. A scene has a few dozen real names to call.
                if name.len() <= MAX_NAME_BYTES && self.given.len() < 1000 && self.given.insert(name.clone()) {
                    self.notices.push(notice);
                }
                return;
            }
            Notice::Handler(_, place) => {
                if self.allowances[4].spend(place.len()) {
                    self.notices.push(notice);
                }
                return;
            }
            Notice::Made(_, places) => {
                // The scene did not ask for traces, so too many are no fault of its own.
                if self.allowances[4].spend(places.iter().map(String::len).sum()) {
                    self.notices.push(notice);
                }
                return;
            }
            Notice::Dropped(_) | Notice::Stopped(_) => return self.notices.push(notice),
        };
        self.bytes_this_tick = self.bytes_this_tick.saturating_add(bytes + OVERHEAD);
        if self.allowances[kind].spend(bytes) {
            self.notices.push(notice);
        } else {
            self.dropped += 1;
        }
    }

    pub fn is_flooded(&self) -> bool {
        self.bytes_this_tick > FLOOD_BYTES
    }

    pub fn take(&mut self) -> Vec<Notice> {
        if self.dropped > 0 {
            self.notices.push(Notice::Dropped(std::mem::take(&mut self.dropped)));
        }
        std::mem::take(&mut self.notices)
    }
}
