use crate::crdt::{CrdtState, Generations};
use crate::protocol::{Entity, number_at};

/// Some deleted entities, and then those that each page's word selects.
///
/// It is written out because nested adapters make a `for` loop several times slower.
pub(super) struct EntityIter<'a, D, P> {
    /// The entities of the current page that are still to come, and the number of its first.
    word: u64,
    first: u16,
    generations: Generations<'a>,
    state: &'a CrdtState,
    deleted: D,
    pages: P,
}

impl<'a, D: Iterator<Item = Entity>, P: Iterator<Item = (usize, u64)>> EntityIter<'a, D, P> {
    /// No word of `pages` may be zero.
    #[inline]
    pub fn new(state: &'a CrdtState, deleted: D, pages: P) -> Self {
        Self { word: 0, first: 0, generations: Generations::default(), state, deleted, pages }
    }

    /// Gives the next deleted entity, or else moves on to the next page.
    #[inline(never)]
    fn advance(&mut self) -> Option<Option<Entity>> {
        if let Some(deleted) = self.deleted.next() {
            return Some(Some(deleted));
        }
        let (page, word) = self.pages.next()?;
        (self.word, self.first, self.generations) = (word, number_at(page, 0), self.state.generations(page));
        Some(None)
    }
}

impl<D: Iterator<Item = Entity>, P: Iterator<Item = (usize, u64)>> Iterator for EntityIter<'_, D, P> {
    type Item = Entity;

    #[inline(always)]
    fn next(&mut self) -> Option<Entity> {
        if self.word == 0
            && let Some(deleted) = self.advance()?
        {
            return Some(deleted);
        }
        let offset = self.word.trailing_zeros() as usize;
        self.word &= self.word - 1;
        Some(Entity::new(self.first + offset as u16, self.generations.at(offset)))
    }
}
