use std::collections::VecDeque;
use std::ops::Deref;

/// A ring buffer that holds the last `N` values. It takes its memory once, with its first.
#[derive(Debug)]
pub(super) struct Ring<T, const N: usize>(VecDeque<T>);

impl<T, const N: usize> Ring<T, N> {
    pub fn push(&mut self, value: T) {
        self.insert(self.len(), value);
    }

    /// In a full ring the first value makes way, even if that is the new one.
    pub fn insert(&mut self, index: usize, value: T) {
        if self.len() < N {
            self.0.reserve_exact(N - self.len());
            self.0.insert(index, value);
        } else if index > 0 {
            self.0.pop_front();
            self.0.insert(index - 1, value);
        }
    }
}

impl<T, const N: usize> Default for Ring<T, N> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T, const N: usize> Deref for Ring<T, N> {
    type Target = VecDeque<T>;

    fn deref(&self) -> &VecDeque<T> {
        &self.0
    }
}
