//! What a scene's code said and did, for the report.

use metes::Notice;

use super::{SceneReport, seconds, shortened};

const MAX_ENTRIES: usize = 10_000;
/// Of each kind, since code that fails once often fails in every frame, each time in other words.
const MAX_DISTINCT: usize = 20;

#[derive(Default)]
pub struct Console {
    pub entries: Vec<Entry>,
    pub entries_dropped: usize,
    /// Even among the entries that were dropped.
    has_logged_error: bool,
    pub uncaught: Vec<Repeated>,
    pub unserved: Vec<String>,
    escaped: Vec<Repeated>,
}

impl Console {
    /// The SDK catches what a scene's `main` throws and only logs it, so the scene may be half built.
    pub fn has_errors(&self) -> bool {
        !self.uncaught.is_empty() || self.has_logged_error
    }

    pub fn distinct_errors(&self) -> Vec<Repeated> {
        let mut errors = Vec::new();
        for entry in self.entries.iter().filter(|entry| entry.is_error) {
            Repeated::count(&mut errors, entry.frame, &entry.text);
        }
        errors
    }
}

pub struct Entry {
    pub frame: u32,
    pub is_error: bool,
    pub text: String,
}

pub struct Repeated {
    pub first_frame: u32,
    pub times: usize,
    pub text: String,
}

impl Repeated {
    fn count(list: &mut Vec<Self>, frame: u32, text: &str) {
        if let Some(known) = list.iter_mut().find(|known| known.text == text) {
            known.times += 1;
        } else if list.len() < MAX_DISTINCT {
            list.push(Self { first_frame: frame, times: 1, text: text.to_owned() });
        }
    }

    /// Such as `at 1.20 s, 3 times`.
    pub fn when(&self) -> String {
        let times = if self.times > 1 { format!(", {} times", self.times) } else { String::new() };
        format!("at {:.2} s{times}", seconds(self.first_frame))
    }
}

impl SceneReport {
    pub fn hear(&mut self, notice: &Notice, frame: u32) {
        let console = &mut self.console;
        console.has_logged_error |= matches!(notice, Notice::ErrorLog(_));
        match notice {
            Notice::Log(_) | Notice::ErrorLog(_) if console.entries.len() == MAX_ENTRIES => {
                console.entries_dropped += 1
            }
            Notice::Log(text) => console.entries.push(Entry { frame, is_error: false, text: text.clone() }),
            Notice::ErrorLog(text) => console.entries.push(Entry { frame, is_error: true, text: text.clone() }),
            Notice::Uncaught(text) => Repeated::count(&mut console.uncaught, frame, text),
            Notice::UpdateFailed(text) => Repeated::count(&mut console.escaped, frame, text),
            Notice::Unserved(call) if console.unserved.len() < MAX_DISTINCT => {
                self.notes.push(format!(
                    "it calls {}, which Metes does not serve, so the call was rejected",
                    shortened(call)
                ));
                console.unserved.push(shortened(call));
            }
            Notice::Offline(call) => {
                self.notes.push(format!("it uses {call}, which failed since the check is offline"))
            }
            Notice::Made(entity, places) => self.origins.insert(*entity, places),
            Notice::Stopped(cause) => {
                self.add_problem(&format!(
                    "{}: the code was stopped at {:.2} s because {cause}",
                    self.code_name,
                    seconds(frame)
                ));
            }
            _ => {}
        }
    }

    pub(super) fn close_console(&mut self) {
        for error in std::mem::take(&mut self.console.escaped) {
            self.add_problem(&format!(
                "{}: an error escaped onUpdate {}: {}",
                self.code_name,
                error.when(),
                error.text
            ));
        }
    }
}
