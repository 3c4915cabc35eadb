//! The limit on the work of queries.

/// How many more nodes and shapes may be tested. It counts work and not time, so results never depend on the machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget(pub u32);

impl Budget {
    /// For one query in one scene. Real ones take tens of tests, but a scene can pile millions of triangles on one spot.
    pub const QUERY: Self = Self(1 << 20);

    #[inline(always)]
    pub fn spend(&mut self, tests: u32) {
        self.0 = self.0.saturating_sub(tests);
    }

    /// Runs one query with a whole `allowance`, so that its answer does not depend on its turn, and spends what it used.
    #[inline(always)]
    pub fn charge(&mut self, allowance: Self, query: impl FnOnce(&mut Self)) {
        let mut left = allowance;
        query(&mut left);
        self.spend(allowance.0 - left.0);
    }

    #[inline(always)]
    pub fn is_spent(self) -> bool {
        self.0 == 0
    }
}
