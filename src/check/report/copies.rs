//! Adds to the first guest's report what only another guest's copy of the scene, or the server's, found.

use std::collections::HashSet;

use super::{Console, Fault, RepeatedError, SceneReport};

impl SceneReport {
    /// Nobody sees the server's entities, so only a guest's copy has faults.
    pub(in crate::check) fn add_copy(&mut self, mut copy: Self, name: &str, is_guest: bool) {
        let keyed: Vec<_> = copy.problems.iter().map(|it| (it.clone(), copy.problem_key(it))).collect();
        let known: HashSet<_> = self.faults.iter().map(Fault::signature).collect();
        copy.faults.retain(|fault| is_guest && !known.contains(&fault.signature()));
        self.faults.extend(copy.faults.into_iter().map(|fault| Fault { seen_by: Some(name.to_owned()), ..fault }));
        self.faults.sort_by_key(|fault| fault.entity.id);

        let known: HashSet<_> = self.problems.iter().map(|problem| self.problem_key(problem).text).collect();
        for (problem, key) in keyed.into_iter().filter(|(_, key)| !known.contains(&key.text)) {
            self.add_keyed_problem(&format!("{problem}\nin the copy of {name}"), key);
        }
        self.console.add_copy(copy.console, name);
        self.file_uses.merge(copy.file_uses);
        copy.files_read.paths().into_iter().for_each(|path| self.files_read.insert(path));
        copy.coverage.failed_calls.retain(|call| !self.coverage.failed_calls.contains(call));
        self.coverage.failed_calls.append(&mut copy.coverage.failed_calls);
    }
}

impl Console {
    fn add_copy(&mut self, mut copy: Self, name: &str) {
        let tag = format!("[{name}] ");
        copy.entries.iter_mut().for_each(|entry| entry.text.insert_str(0, &tag));
        self.entries.append(&mut copy.entries);
        self.entries.sort_by_key(|entry| entry.frame);
        self.entries_dropped += copy.entries_dropped;
        let lists = [&mut self.errors, &mut self.start_errors, &mut self.uncaught];
        for (list, errors) in lists.into_iter().zip([copy.errors, copy.start_errors, copy.uncaught]) {
            for error in errors {
                match list.iter_mut().find(|known| known.identity == error.identity) {
                    Some(known) => {
                        known.times += error.times;
                        known.has_varied |= error.has_varied || !known.text.ends_with(&error.text);
                    }
                    None => list.push(RepeatedError { text: format!("{tag}{}", error.text), ..error }),
                }
            }
        }
    }
}
