//! The limit on the work of testing surfaces.

/// How much work the tests of surfaces may still do. A unit is about one triangle, or one node of a tree.
///
/// It is a count and not a time, so that verdicts are the same on every machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Budget {
    /// `None` once it has run out.
    left: Option<usize>,
}

impl Budget {
    /// What each scene gets for one step.
    pub const STEP: usize = 1 << 21;

    /// A budget of so many units.
    pub const fn new(units: usize) -> Self {
        Self { left: Some(units) }
    }

    /// Measuring how far outside a part is asks many more questions than testing it.
    pub(crate) const fn for_measuring() -> Self {
        Self::new(8 * Self::STEP)
    }

    /// Whether it ran out. Boxes decided the test in which it did, and every later one.
    pub fn is_spent(&self) -> bool {
        self.left.is_none()
    }

    pub(crate) const fn left(&self) -> usize {
        if let Some(left) = self.left { left } else { 0 }
    }

    /// Says whether the work may be done.
    #[inline]
    pub(crate) fn spend(&mut self, units: usize) -> bool {
        self.left = self.left.and_then(|left| left.checked_sub(units));
        self.left.is_some()
    }
}

/// The budget of one step.
impl Default for Budget {
    fn default() -> Self {
        Self::new(Self::STEP)
    }
}
