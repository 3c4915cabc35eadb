//! Marks the descendants of the dirty entities, and queues the late ones.

use super::Transforms;
use crate::protocol::{EntitySet, FIRST_PAGE, PAGE, locate, number_at};
use crate::simd::ones;

/// Following the links from one dirty entity costs about as much as asking this many entities about their parents.
const SCANNED_PER_LINK: usize = 192;
/// The same, when the order of the late entities must be made again first.
const SORTED_PER_LINK: usize = 8;

impl Transforms {
    #[inline(always)]
    pub(super) fn propagate(&mut self) {
        self.late_queue.clear();
        let (dirty, is_order_stale) = (self.dirty.len(), self.late_order.is_empty() && !self.late.is_empty());
        if dirty * SCANNED_PER_LINK < self.count || is_order_stale && dirty * SORTED_PER_LINK < self.late.len() {
            return self.follow_links();
        }
        if dirty < self.count {
            self.scan_parents();
        }
        if is_order_stale {
            let order = std::mem::take(&mut self.late_order);
            self.late_order = self.parents_first(|this| &this.late, order);
        }
        for index in 0..self.late_order.len() {
            let number = self.late_order[index];
            let inherits = |parent| self.dirty.contains(parent) && !self.constrained.contains(number);
            if self.dirty.contains(number) || self.parent(number).is_some_and(inherits) {
                self.dirty.insert(number);
                self.late_queue.push(number);
            }
        }
    }

    fn follow_links(&mut self) {
        let mut queue = std::mem::take(&mut self.late_queue);
        queue.extend(self.dirty.iter());
        let mut index = 0;
        while let Some(&number) = queue.get(index) {
            index += 1;
            self.hierarchy.for_each_child(number, |child| {
                if !self.constrained.contains(child) && self.dirty.insert(child) {
                    queue.push(child);
                }
            });
        }
        queue.clear();
        if !self.late.is_empty() {
            queue = self.parents_first(|this| &this.dirty, queue);
        }
        self.late_queue = queue;
    }

    /// Lists the late entities among `chosen`, each after its parent.
    fn parents_first(&mut self, chosen: fn(&Self) -> &EntitySet, mut order: Vec<u16>) -> Vec<u16> {
        let (mut listed, chosen) = (std::mem::take(&mut self.listed), chosen(self));
        // Climbing to a listed ancestor reads only the array of parents, where going down would follow links.
        listed.clear();
        for (page, word) in chosen.words() {
            for offset in ones(word & self.late.word(page)) {
                let (start, mut number) = (order.len(), number_at(page, offset));
                while listed.insert(number) {
                    order.push(number);
                    match self.parent(number).filter(|&it| self.late.contains(it) && chosen.contains(it)) {
                        Some(parent) => number = parent,
                        None => break,
                    }
                }
                order[start..].reverse();
            }
        }
        self.listed = listed;
        order
    }

    /// One pass in the order of the numbers does for all but the late entities.
    #[inline(always)]
    fn scan_parents(&mut self) {
        for (index, page) in (FIRST_PAGE..).zip(self.parents.pages()) {
            let mut word = self.dirty.word(index);
            let open = page.has_parent & !(word | self.late.word(index) | self.constrained.word(index));
            if open == 0 {
                continue;
            }
            word |= look_up(self.dirty.as_words(), &page.numbers) & open;
            if word != 0 {
                for offset in ones(page.has_parent_in_page & open & !word) {
                    word |= (word >> (usize::from(page.numbers[offset]) % PAGE) & 1) << offset;
                }
                self.dirty.insert_word(index, word);
            }
        }
    }
}

/// The bit of a set that each of 64 numbers has.
#[inline(always)]
fn look_up(words: &[u64], numbers: &[u16; PAGE]) -> u64 {
    let bit = |number: u16| words.get(locate(number).0).map_or(0, |word| word >> locate(number).1 & 1);
    // Eight short chains of additions overlap, where one long one would not.
    let mut bytes = [0; 8];
    for (byte, numbers) in bytes.iter_mut().zip(numbers.as_chunks::<8>().0) {
        *byte = numbers.iter().rfold(0, |bits, &number| 2 * bits + bit(number)) as u8;
    }
    u64::from_le_bytes(bytes)
}
