//! Each entity's parent and children.
//!
//! Messages only edit links and mark the entities that they touch. [`Hierarchy::settle`] then walks down from those
//! once a frame, so the cost is that of the subtrees that must be recomputed anyway, whatever the order of the
//! messages. Nothing walks up a chain, except around a cycle.

use bitflags::bitflags;

use crate::protocol::{Entity, EntityMap, PAGE, Pages};
use crate::simd::Simd;

/// The root is never a child, so its number can end a list.
const NONE: u16 = 0;
/// A first load marks every entity. The list does not keep more room than this afterwards.
const MARKED_CAPACITY_KEPT: usize = 8192;
/// Each change follows links, one cache miss after another. Once a frame has one change for this many pages, it is
/// quicker to fetch them all.
const PAGES_PER_MARK: usize = 4;
const FEW_PAGES: usize = 32;

#[derive(Debug, Default)]
pub(crate) struct Hierarchy {
    nodes: EntityMap<Node>,
    /// Apart from the nodes, because a write to a Transform does not read them, and a flat scene has none.
    links: EntityMap<Links>,
    /// The entities that have [`Flags::MARKED`].
    marked: Vec<u16>,
    stack: Vec<u16>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Node {
    /// The parent that the Transform names, which may not exist.
    parent: Entity,
    generation: u16,
    flags: Flags,
}

#[derive(Clone, Copy, Debug, Default)]
struct Links {
    /// The list of entities that name this number as their parent, in any generation.
    first_child: u16,
    next_sibling: u16,
    previous_sibling: u16,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    struct Flags: u8 {
        /// It has a matrix.
        const PLACED = 1;
        const HAS_TRANSFORM = 1 << 1;
        /// It is on its parent's list of children.
        const LINKED = 1 << 2;
        /// Its ancestry may have changed since the hierarchy was settled.
        const MARKED = 1 << 3;
        const ON_CYCLE = 1 << 4;
        /// The search for a cycle has passed it.
        const VISITED = 1 << 5;
        /// It had no children when it was placed, so any that it has now are marked too.
        const NEW_LEAF = 1 << 6;
    }
}

impl Node {
    #[inline(always)]
    fn is(&self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }

    #[inline(always)]
    pub fn named_parent(&self) -> Option<Entity> {
        self.is(Flags::HAS_TRANSFORM).then_some(self.parent)
    }

    #[inline(always)]
    pub fn parent_named_by(&self, entity: Entity) -> Option<Entity> {
        (self.is(Flags::HAS_TRANSFORM) && self.generation == entity.generation()).then_some(self.parent)
    }
}

impl Hierarchy {
    /// The entity with this number, if it has a matrix.
    #[inline]
    pub fn placed(&self, number: u16) -> Option<Entity> {
        let node = &self.nodes[number];
        node.is(Flags::PLACED).then(|| Entity::new(number, node.generation))
    }

    /// The parent that the Transform of the entity with this number names, if it has one.
    #[inline(always)]
    pub fn named_parent(&self, number: u16) -> Option<Entity> {
        self.nodes[number].named_parent()
    }

    /// The same, but only if the number has this generation.
    #[inline(always)]
    pub fn parent_named_by(&self, entity: Entity) -> Option<Entity> {
        self.nodes[entity.number()].parent_named_by(entity)
    }

    #[inline(always)]
    pub(super) fn node_pages(&self) -> &Pages<[Node; PAGE]> {
        self.nodes.pages()
    }

    /// The parent whose matrix applies to the entity, or `None` for the root.
    #[inline]
    pub fn parent(&self, number: u16) -> Option<u16> {
        let node = &self.nodes[number];
        let exists = self.placed(node.parent.number()) == Some(node.parent);
        (exists && !node.is(Flags::ON_CYCLE)).then_some(node.parent.number())
    }

    /// Whether any Transform names this number as its parent.
    pub fn is_named_as_parent(&self, number: u16) -> bool {
        self.links[number].first_child != NONE
    }

    /// The entities whose Transforms name `parent`, which is not the root.
    pub fn naming(&self, parent: Entity) -> impl Iterator<Item = u16> {
        self.listed_children(parent.number()).filter(move |&child| self.nodes[child].parent == parent)
    }

    /// Visits the entities that a placed entity's matrix applies to.
    #[inline(always)]
    pub fn for_each_child(&self, number: u16, mut visit: impl FnMut(u16)) {
        for child in self.listed_children(number) {
            let node = &self.nodes[child];
            if node.parent.generation() == self.nodes[number].generation && !node.is(Flags::ON_CYCLE) {
                visit(child);
            }
        }
    }

    /// Says whether the entity was not placed before.
    pub fn place(&mut self, entity: Entity) -> bool {
        let node = &mut self.nodes[entity.number()];
        let is_new = !node.is(Flags::PLACED);
        if is_new {
            node.generation = entity.generation();
            node.flags.insert(Flags::PLACED);
            node.flags.set(Flags::NEW_LEAF, self.links[entity.number()].first_child == NONE);
            self.mark(entity.number());
        }
        is_new
    }

    /// Says whether the entity was placed. Its children stay listed, in case it is placed again.
    pub fn remove(&mut self, number: u16) -> bool {
        let was_placed = self.nodes[number].is(Flags::PLACED);
        if was_placed {
            self.set_parent(number, None);
            self.nodes[number].flags &= Flags::MARKED;
            self.mark(number);
        }
        was_placed
    }

    /// Sets the parent that a placed entity's Transform names, or `None` if it has no Transform.
    pub fn set_parent(&mut self, number: u16, parent: Option<Entity>) {
        let node = &mut self.nodes[number];
        node.flags.set(Flags::HAS_TRANSFORM, parent.is_some());
        let parent = parent.unwrap_or(Entity::ROOT);
        if node.parent != parent {
            self.unlink(number);
            self.nodes[number].parent = parent;
            self.link(number);
            self.mark(number);
        }
    }

    #[inline]
    pub fn mark(&mut self, number: u16) {
        let flags = &mut self.nodes[number].flags;
        if !flags.contains(Flags::MARKED) {
            flags.insert(Flags::MARKED);
            self.marked.push(number);
            if self.marked.len() == self.nodes.pages().len() / PAGES_PER_MARK && self.nodes.pages().len() > FEW_PAGES {
                self.prefetch();
            }
        }
    }

    /// A prefetch changes no result, so it need not be on the world's back end.
    #[cold]
    fn prefetch(&self) {
        let simd = Simd::detect();
        self.nodes.pages().iter().for_each(|(_, nodes)| simd.prefetch(nodes));
        self.links.pages().iter().for_each(|(_, links)| simd.prefetch(links));
    }

    /// Visits each marked entity and its descendants, parents first, with its parent and whether it is placed.
    /// One may be visited twice.
    pub fn settle(&mut self, mut visit: impl FnMut(u16, Option<u16>, bool)) {
        if self.marked.is_empty() {
            return;
        }
        self.settle_new_leaves(&mut visit);
        self.mark_descendants();
        for index in 0..self.marked.len() {
            let number = self.marked[index];
            if self.nodes[number].is(Flags::MARKED)
                && !self.parent(number).is_some_and(|parent| self.nodes[parent].is(Flags::MARKED))
            {
                self.settle_subtree(number, &mut visit);
            }
        }
        // No root reached those that are left, so each is on a cycle or under one.
        while let Some(number) = self.marked.pop() {
            if self.nodes[number].is(Flags::MARKED) {
                self.break_cycle_above(number, &mut visit);
            }
        }
        if self.marked.capacity() > MARKED_CAPACITY_KEPT {
            self.marked = Vec::new();
        }
    }

    #[inline(always)]
    fn listed_children(&self, number: u16) -> impl Iterator<Item = u16> {
        let listed = |number: u16| (number != NONE).then_some(number);
        std::iter::successors(listed(self.links[number].first_child), move |&child| {
            listed(self.links[child].next_sibling)
        })
    }

    /// Entities that came after their parents, as nearly all do, are settled in that order without following a link.
    ///
    /// If an ancestor has changed too, they are marked again as its descendants.
    fn settle_new_leaves(&mut self, visit: &mut impl FnMut(u16, Option<u16>, bool)) {
        let mut marked = std::mem::take(&mut self.marked);
        marked.retain(|&number| {
            let flags = &mut self.nodes[number].flags;
            if !flags.contains(Flags::NEW_LEAF) {
                return true;
            }
            flags.remove(Flags::NEW_LEAF);
            let parent = self.parent(number);
            let must_wait = parent.is_some_and(|parent| self.nodes[parent].is(Flags::MARKED));
            if !must_wait {
                self.nodes[number].flags.remove(Flags::MARKED);
                visit(number, parent, true);
            }
            must_wait
        });
        self.marked = marked;
    }

    fn mark_descendants(&mut self) {
        let mut index = 0;
        while let Some(&number) = self.marked.get(index) {
            index += 1;
            let node = &mut self.nodes[number];
            // Every other member of its cycle is its descendant, and is cleared in turn.
            node.flags.remove(Flags::ON_CYCLE);
            let (generation, mut child) = (node.generation, self.links[number].first_child);
            while child != NONE {
                let (parent, next_sibling) = (self.nodes[child].parent, self.links[child].next_sibling);
                // That generation will never return, and the next should not pay for its orphans.
                if parent.generation() < generation {
                    self.unlink(child);
                }
                self.mark(child);
                child = next_sibling;
            }
        }
    }

    fn settle_subtree(&mut self, top: u16, visit: &mut impl FnMut(u16, Option<u16>, bool)) {
        let mut stack = std::mem::take(&mut self.stack);
        stack.push(top);
        while let Some(number) = stack.pop() {
            let node = &mut self.nodes[number];
            node.flags.remove(Flags::MARKED | Flags::VISITED);
            let is_placed = node.is(Flags::PLACED);
            visit(number, self.parent(number), is_placed);
            if is_placed {
                self.for_each_child(number, |child| stack.push(child));
            }
        }
        self.stack = stack;
    }

    fn break_cycle_above(&mut self, mut number: u16, visit: &mut impl FnMut(u16, Option<u16>, bool)) {
        for flag in [Flags::VISITED, Flags::ON_CYCLE] {
            while !self.nodes[number].is(flag) {
                self.nodes[number].flags.insert(flag);
                number = self.nodes[number].parent.number();
            }
        }
        while self.nodes[number].is(Flags::MARKED) {
            self.settle_subtree(number, visit);
            number = self.nodes[number].parent.number();
        }
    }

    fn link(&mut self, number: u16) {
        let parent = self.nodes[number].parent.number();
        if parent == Entity::ROOT.number() {
            return;
        }
        let next = std::mem::replace(&mut self.links[parent].first_child, number);
        if next != NONE {
            self.links[next].previous_sibling = number;
        }
        let links = &mut self.links[number];
        (links.previous_sibling, links.next_sibling) = (NONE, next);
        self.nodes[number].flags.insert(Flags::LINKED);
    }

    fn unlink(&mut self, number: u16) {
        let node = self.nodes[number];
        if !node.is(Flags::LINKED) {
            return;
        }
        self.nodes[number].flags.remove(Flags::LINKED);
        let links = self.links[number];
        match links.previous_sibling {
            NONE => self.links[node.parent.number()].first_child = links.next_sibling,
            previous => self.links[previous].next_sibling = links.next_sibling,
        }
        if links.next_sibling != NONE {
            self.links[links.next_sibling].previous_sibling = links.previous_sibling;
        }
    }
}
