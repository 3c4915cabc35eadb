//! A report's problems, and what makes one the same in another run or another copy of the scene.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::console::MAX_DISTINCT_ERRORS;
use super::{BudgetItem, RepeatedError, SceneReport, truncate};

const MAX_PROBLEMS: usize = 1000;
const MAX_PROBLEM_CHARACTERS: usize = 4000;

/// What a problem is, apart from when and where it was seen.
#[derive(Clone, Debug)]
pub struct ProblemKey {
    /// Its text, without the times, entities, sizes and turns that Metes adds. The scene's own words are all there.
    pub text: String,
    /// How bad it is, if it can get worse.
    pub amount: Option<u64>,
    /// Whether it leaves so much unchecked that it cannot be accepted.
    pub is_fatal: bool,
    /// Whether some of the scene went unchecked because of it.
    pub leaves_unchecked: bool,
}

impl ProblemKey {
    pub fn new(text: &str) -> Self {
        Self { text: truncate(text, MAX_PROBLEM_CHARACTERS), amount: None, is_fatal: false, leaves_unchecked: true }
    }

    /// Marks a problem that keeps nothing from being checked, such as a missing sound.
    #[must_use]
    pub fn checked(self) -> Self {
        Self { leaves_unchecked: false, ..self }
    }

    pub fn measured(text: &str, amount: u64) -> Self {
        Self { amount: Some(amount), ..Self::new(text) }
    }

    pub fn fatal(text: &str) -> Self {
        Self { is_fatal: true, ..Self::new(text) }
    }
}

impl SceneReport {
    /// Adds a problem. The report keeps the first 1,000, and 4,000 characters of each.
    pub fn add_problem(&mut self, problem: &str) {
        self.add_keyed_problem(problem, ProblemKey::new(problem));
    }

    /// Whether the scene can be [accepted](crate::check::Accepted). It cannot if it did not load, if its code failed at
    /// its start or was stopped, or if it has more errors or problems than a report lists.
    pub fn can_be_accepted(&self) -> bool {
        !self.problem_keys.values().any(|key| key.is_fatal)
    }

    /// Whether all of it was checked. It may still have problems that would break its deployment, or that `--deny` forbids.
    pub fn is_fully_checked(&self) -> bool {
        !self.problems.iter().any(|problem| self.problem_key(problem).leaves_unchecked)
    }

    pub(in crate::check) fn add_keyed_problem(&mut self, problem: &str, key: ProblemKey) {
        let (problem, key) = match self.problems.len().cmp(&MAX_PROBLEMS) {
            Ordering::Less => (truncate(problem, MAX_PROBLEM_CHARACTERS), key),
            Ordering::Equal => {
                let problem = format!("there are more problems than these {MAX_PROBLEMS}");
                (problem.clone(), ProblemKey::fatal(&problem))
            }
            Ordering::Greater => return,
        };
        self.problem_keys.insert(problem.clone(), key);
        self.problems.push(problem);
    }

    pub(in crate::check) fn problem_key(&self, problem: &str) -> ProblemKey {
        self.problem_keys.get(problem).cloned().unwrap_or_else(|| ProblemKey::new(problem))
    }

    /// Marks the problems so far as ones that cannot be accepted.
    pub(in crate::check) fn make_problems_fatal(&mut self) {
        self.problem_keys.values_mut().for_each(|key| key.is_fatal = true);
    }

    /// A new error could hide behind a full list of accepted ones.
    pub(in crate::check) fn add_problem_if_full(&mut self, errors: &[RepeatedError]) {
        if errors.len() >= MAX_DISTINCT_ERRORS {
            let problem =
                format!("its code had {MAX_DISTINCT_ERRORS} distinct errors or more, so some may be unlisted");
            self.add_keyed_problem(&problem, ProblemKey::fatal(&problem));
        }
    }

    pub(in crate::check) fn add_denied(&mut self, errors: bool, budget: bool) {
        if errors {
            let lists = [self.console.errors.clone(), self.console.uncaught.clone()];
            for message in lists.iter().flatten().map(RepeatedError::message).collect::<BTreeSet<_>>() {
                let problem = format!("its code had errors, which --deny forbids: {message}");
                self.add_keyed_problem(&problem, ProblemKey::new(&problem).checked());
            }
            lists.iter().for_each(|list| self.add_problem_if_full(list));
        }
        for BudgetItem { name, used, .. } in self.over_budget().filter(|_| budget) {
            let problem = format!("it has too many {name}, which --deny forbids");
            self.add_keyed_problem(&problem, ProblemKey::measured(&problem, used).checked());
        }
    }
}
