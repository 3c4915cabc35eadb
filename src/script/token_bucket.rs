/// What each item costs beside its own size, so that many empty ones are a flood too.
pub(crate) const OVERHEAD: usize = 128;

/// An allowance that refills with each tick, so that a burst is allowed and a steady flood is not.
#[derive(Debug)]
pub(crate) struct TokenBucket {
    left: usize,
    capacity: usize,
    refill: usize,
}

impl TokenBucket {
    pub fn new(capacity: usize, refill: usize) -> Self {
        Self { left: capacity, capacity, refill }
    }

    pub fn refill(&mut self) {
        self.left = self.left.saturating_add(self.refill).min(self.capacity);
    }

    /// Says whether there was enough. If not, the bucket is emptied.
    pub fn spend(&mut self, amount: usize) -> bool {
        let left = self.left.checked_sub(amount.saturating_add(OVERHEAD));
        self.left = left.unwrap_or(0);
        left.is_some()
    }
}
