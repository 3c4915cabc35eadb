//! Marks the descendants of the dirty entities, and queues the late ones.

use super::Transforms;
use crate::protocol::{EntitySet, PAGE};
use crate::simd::{Arithmetic, ones};

/// Following the links from one dirty entity costs about as much as asking this many entities about their parents.
const SCANNED_PER_LINK: usize = 192;
/// The same, when the order of the late entities must be made again first.
const SORTED_PER_LINK: usize = 4;
/// Pages' parents are requested this many pages before their turn.
const PAGES_AHEAD: usize = 6;

impl Transforms {
    #[inline(always)]
    pub(super) fn propagate(&mut self, lanes: impl Arithmetic) {
        self.late_queue.clear();
        let (dirty, is_order_stale) = (self.dirty.len(), self.late_order.is_empty() && !self.late.is_empty());
        if dirty * SCANNED_PER_LINK < self.count || is_order_stale && dirty * SORTED_PER_LINK < self.late.len() {
            return self.follow_links();
        }
        if dirty < self.count {
            self.scan_parents(lanes);
        }
        if is_order_stale {
            self.late_order = self.parents_first(&self.late, Vec::new());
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
        self.late_queue = match self.late.is_empty() {
            true => queue,
            false => self.parents_first(&self.dirty, queue),
        };
    }

    /// Lists the late entities among `chosen`, each after its parent.
    fn parents_first(&self, chosen: &EntitySet, mut order: Vec<u16>) -> Vec<u16> {
        let is_listed = |number| self.late.contains(number) && chosen.contains(number);
        order.extend(chosen.iter().filter(|&it| is_listed(it) && !self.parent(it).is_some_and(is_listed)));
        let mut index = 0;
        while let Some(&number) = order.get(index) {
            index += 1;
            self.hierarchy.for_each_child(number, |child| order.extend(chosen.contains(child).then_some(child)));
        }
        order
    }

    /// One pass in the order of the numbers does for all but the late entities.
    #[inline(always)]
    fn scan_parents(&mut self, lanes: impl Arithmetic) {
        let Some((first, _)) = self.dirty.words().next() else { return };
        for index in first..self.pages.table().len() {
            if let Some(ahead) = self.pages.get(index + PAGES_AHEAD) {
                lanes.prefetch(&ahead.parents);
                lanes.prefetch(std::slice::from_ref(&ahead.has_parent));
            }
            let Some(page) = self.pages.get(index) else { continue };
            let mut word = self.dirty.word(index);
            let open = page.has_parent & !(word | self.late.word(index) | self.constrained.word(index));
            if open == 0 {
                continue;
            }
            word |= lanes.test_bits(self.dirty.as_words(), &page.parents) & open;
            if word != 0 {
                for offset in ones(page.has_parent_in_page & open & !word) {
                    word |= (word >> (usize::from(page.parents[offset]) % PAGE) & 1) << offset;
                }
                self.dirty.insert_word(index, word);
            }
        }
    }
}
