use crate::check::seconds;

#[cfg(feature = "script")]
const MAX_ENTRIES: usize = 10_000;
/// Code that fails once often fails in every frame, each time in other words.
pub(super) const MAX_DISTINCT_ERRORS: usize = 20;

/// What a scene's code logged, and which of its calls failed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Console {
    /// The first 10,000 console calls, and after them the first call that logged each distinct error.
    pub entries: Vec<LogEntry>,
    /// How many more calls there were.
    pub entries_dropped: usize,
    /// The first 20 distinct errors that were logged, however long the log was by then.
    pub errors: Vec<RepeatedError>,
    /// The first 20 distinct errors that escaped `main` or `onStart`. Each is among the entries, and is a problem too.
    pub start_errors: Vec<RepeatedError>,
    /// The first 20 distinct errors that nobody caught.
    pub uncaught: Vec<RepeatedError>,
    /// The first 20 distinct `~system` calls that Metes does not serve.
    pub unserved: Vec<String>,
}

/// One console call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LogEntry {
    /// The frame in which it was made.
    pub frame: u32,
    /// Whether it logged an error.
    pub is_error: bool,
    /// What it logged.
    pub text: String,
}

/// An error, and how often it came.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RepeatedError {
    /// The frame in which it first came.
    pub first_frame: u32,
    /// How many times it came.
    pub times: usize,
    /// Its message when it first came, and its stack. Errors that differ only in their messages' numbers count as one.
    pub text: String,
    pub(super) identity: String,
    /// Whether it has come with other numbers.
    pub(super) has_varied: bool,
}

impl Console {
    /// Whether the code logged an error or left one uncaught.
    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty() || !self.uncaught.is_empty()
    }

    #[cfg(feature = "script")]
    pub(in crate::check) fn add_entry(&mut self, frame: u32, is_error: bool, text: &str) {
        let is_new_error = is_error && RepeatedError::count(&mut self.errors, frame, text);
        self.push(LogEntry { frame, is_error, text: text.to_owned() }, is_new_error);
    }

    /// A new error is kept even when the log is full.
    #[cfg(feature = "script")]
    pub(in crate::check) fn push(&mut self, entry: LogEntry, is_new_error: bool) {
        if is_new_error || self.entries.len() < MAX_ENTRIES {
            self.entries.push(entry);
        } else {
            self.entries_dropped += 1;
        }
    }
}

impl RepeatedError {
    /// Such as `at 1.20 s, 3 times`.
    pub fn when(&self) -> String {
        let times = if self.times > 1 { format!(", {} times", self.times) } else { String::new() };
        format!("at {:.2} s{times}", seconds(self.first_frame))
    }

    /// Its text without its stack, whose lines move with any edit, and without its numbers if they have varied.
    /// A number that is always the same, such as a status, tells one error from another.
    pub(in crate::check) fn message(&self) -> String {
        let message = self.text.trim_end().lines().filter(|line| !is_stack(line)).collect::<Vec<_>>().join("\n");
        if self.has_varied { without_numbers(&message) } else { message }
    }

    /// Its text, and then a line that says what a guest did just before it first came.
    pub fn text_in(&self, report: &super::SceneReport) -> String {
        let after = report.action_before(self.first_frame).map(|action| format!("\nfirst seen after {action}"));
        self.text.trim_end().to_owned() + &after.unwrap_or_default()
    }

    /// Counts an error in `list`, and says whether it became a new entry there.
    #[cfg(feature = "script")]
    pub(in crate::check) fn count(list: &mut Vec<Self>, frame: u32, text: &str) -> bool {
        let lines = text.split_inclusive('\n');
        let identity: String =
            lines.map(|line| if is_stack(line) { line.to_owned() } else { without_numbers(line) }).collect();
        if let Some(known) = list.iter_mut().find(|known| known.identity == identity) {
            known.times += 1;
            known.has_varied |= known.text != text;
            return false;
        }
        let has_room = list.len() < MAX_DISTINCT_ERRORS;
        if has_room {
            list.push(Self { first_frame: frame, times: 1, text: text.to_owned(), identity, has_varied: false });
        }
        has_room
    }
}

fn is_stack(line: &str) -> bool {
    line.starts_with("    at ")
}

/// A text with `#` for each number, time or hexadecimal id. A name with a digit, such as `level2`, is kept.
fn without_numbers(text: &str) -> String {
    let (mut masked, is_break) = (String::new(), |it: char| !it.is_alphanumeric());
    for piece in text.split_inclusive(is_break) {
        let word = piece.trim_end_matches(is_break);
        let is_id = word.len() >= 4 && word.bytes().all(|it| it.is_ascii_hexdigit());
        if word.find(|it: char| it.is_ascii_digit()).is_some_and(|first| first == 0 || is_id) {
            // A sign, a fraction and an exponent are part of one number.
            let before = ["#.", "#-", "#+", "-"].iter().find_map(|joint| masked.strip_suffix(joint));
            masked.truncate(before.map_or(masked.len(), str::len));
            masked.push('#');
        } else {
            masked += word;
        }
        masked += &piece[word.len()..];
    }
    masked
}
