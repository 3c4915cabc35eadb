//! The tests that a scene defines with `@dcl/sdk/testing`.

#[cfg(feature = "script")]
use super::short_name;

#[cfg(feature = "script")]
const MAX_TESTS: usize = 1000;

/// One of a scene's own tests.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SceneTest {
    /// Its name.
    pub name: String,
    /// Whether it passed, or `None` if it had not ended when the run did.
    pub passed: Option<bool>,
    /// Why it failed.
    pub error: Option<String>,
}

/// The first 1,000 of a scene's own tests, in the order of its plan.
#[derive(Clone, Debug, Default)]
pub struct SceneTests(Vec<SceneTest>);

impl SceneTests {
    /// Each test.
    pub fn iter(&self) -> impl Iterator<Item = &SceneTest> {
        self.0.iter()
    }

    /// Whether every test that the scene has planned has ended.
    pub fn is_finished(&self) -> bool {
        self.0.iter().all(|test| test.passed.is_some())
    }
}

#[cfg(feature = "script")]
impl SceneTests {
    pub(in crate::check) fn plan(&mut self, names: &[String]) {
        let planned = names.iter().map(|name| SceneTest { name: short_name(name), passed: None, error: None });
        self.0.extend(planned.take(MAX_TESTS - self.0.len()));
    }

    pub(in crate::check) fn add_result(&mut self, result: &crate::host::TestResult) {
        let name = short_name(&result.name);
        let planned = self.0.iter().position(|test| test.passed.is_none() && test.name == name);
        let test = SceneTest { name, passed: Some(result.passed), error: result.error.as_deref().map(short_name) };
        match planned {
            Some(index) => self.0[index] = test,
            None if self.0.len() < MAX_TESTS => self.0.push(test),
            None => {}
        }
    }

    /// The score, and then the first few failures.
    pub(in crate::check) fn notes(&self) -> Vec<String> {
        let count = |passed| self.iter().filter(|test| test.passed == passed).count();
        let mut score = format!("its own tests: {} of {} passed", count(Some(true)), self.0.len());
        if !self.is_finished() {
            score += &format!(", and {} had not ended: raise --frames", count(None));
        }
        let failed = self.iter().filter(|test| test.passed == Some(false)).take(super::MAX_NOTES_OF_A_KIND);
        let describe = |test: &SceneTest| {
            format!("its test {:?} failed: {}", test.name, test.error.as_deref().unwrap_or("it gave no cause"))
        };
        (!self.0.is_empty()).then_some(score).into_iter().chain(failed.map(describe)).collect()
    }
}
