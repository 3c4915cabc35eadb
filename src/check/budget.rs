//! The work that one kind of search may take over a whole scene, so that many faults cannot make a check endless.

use crate::bounds::Budget;

/// What is left, in the units of a [`Budget`].
#[derive(Clone, Copy)]
pub struct SceneBudget(usize);

impl SceneBudget {
    pub const fn new(units: usize) -> Self {
        Self(units)
    }

    pub fn is_spent(self) -> bool {
        self.0 == 0
    }

    pub fn spend(&mut self, units: usize) {
        self.0 = self.0.saturating_sub(units);
    }

    pub fn add(&mut self, units: usize) {
        self.0 = self.0.saturating_add(units);
    }

    /// Lends one of some equal shares.
    pub fn share<T>(&mut self, shares: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut own = Self(self.0 / shares);
        self.0 -= own.0;
        let result = work(&mut own);
        self.0 += own.0;
        result
    }

    /// Gives one piece of work what is left, up to `most`.
    pub fn run<T>(&mut self, most: Budget, work: impl FnOnce(&mut Budget) -> T) -> T {
        let share = self.0.min(most.left());
        let mut budget = Budget::new(share);
        let result = work(&mut budget);
        self.0 -= share - budget.left();
        result
    }
}
