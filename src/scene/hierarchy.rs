//! Who hangs from whom, and so at which depth of the store each entity belongs.
//!
//! Messages only edit links and note the entities that they touch. [`Hierarchy::settle`] then walks down from those
//! once a frame, so the cost is that of the subtrees that must be recomputed anyway, whatever the order of the
//! messages. Nothing walks up a chain, except around a cycle.

use bitflags::bitflags;

use super::entity_map::EntityMap;
use super::store::{Place, Store};
use crate::protocol::Entity;

/// The root is nobody's child, so its number can end a list.
const NONE: u16 = 0;

#[derive(Debug, Default)]
pub(super) struct Hierarchy {
    nodes: EntityMap<Node>,
    /// The entities whose places are in doubt. They have [`Flags::UNSETTLED`].
    unsettled: Vec<u16>,
    stack: Vec<u16>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    /// The parent that the scene asked for, which may not exist.
    parent: Entity,
    place: Place,
    generation: u16,
    /// The entities that asked for this number as their parent, in any generation.
    first_child: u16,
    next_sibling: u16,
    previous_sibling: u16,
    flags: Flags,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    struct Flags: u16 {
        /// It has a slot in the store.
        const PLACED = 1;
        const HAS_TRANSFORM = 1 << 1;
        /// It is on its parent's list of children.
        const LINKED = 1 << 2;
        const UNSETTLED = 1 << 3;
        const ON_CYCLE = 1 << 4;
        const HIDES_DESCENDANTS = 1 << 5;
        const SHOWS_DESCENDANTS = 1 << 6;
        const HIDDEN_BY_ANCESTOR = 1 << 7;
        /// Passed in the search for a cycle.
        const CLIMBED = 1 << 8;
        /// The engine places it, whatever its Transform says.
        const OVERRIDDEN = 1 << 9;
    }
}

impl Node {
    fn is(&self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }

    fn hides_children(&self) -> bool {
        self.is(Flags::HIDES_DESCENDANTS) || self.is(Flags::HIDDEN_BY_ANCESTOR) && !self.is(Flags::SHOWS_DESCENDANTS)
    }
}

impl Hierarchy {
    /// The entity with this number that has a slot in the store, and where.
    #[inline]
    pub fn placed(&self, number: u16) -> Option<(Entity, Place)> {
        let node = &self.nodes[number];
        node.is(Flags::PLACED).then(|| (Entity::new(number, node.generation), node.place))
    }

    pub fn all_placed(&self) -> impl Iterator<Item = (Entity, Place)> {
        self.nodes.iter().filter_map(|(number, _)| self.placed(number))
    }

    /// The place of an entity whose Transform already names `parent`, so that only its values can change.
    #[inline]
    pub fn place_if_under(&self, entity: Entity, parent: Entity) -> Option<Place> {
        self.plainly_placed(entity).filter(|&(_, asked)| asked == parent).map(|(place, _)| place)
    }

    /// The place of an entity that its own Transform places, and the parent which that names.
    #[inline]
    pub fn plainly_placed(&self, entity: Entity) -> Option<(Place, Entity)> {
        let node = &self.nodes[entity.number()];
        let is_plain = node.flags & (Flags::HAS_TRANSFORM | Flags::OVERRIDDEN) == Flags::HAS_TRANSFORM;
        (is_plain && node.generation == entity.generation()).then_some((node.place, node.parent))
    }

    /// The parent that the entity's Transform names, if it has one.
    #[inline]
    pub fn asked_parent(&self, number: u16) -> Option<Entity> {
        let node = &self.nodes[number];
        node.is(Flags::HAS_TRANSFORM).then_some(node.parent)
    }

    pub fn has_children(&self, number: u16) -> bool {
        self.nodes[number].first_child != NONE
    }

    pub fn is_hidden_by_ancestor(&self, number: u16) -> bool {
        self.nodes[number].is(Flags::HIDDEN_BY_ANCESTOR)
    }

    pub fn places_of_children(&self, number: u16) -> impl Iterator<Item = Place> {
        self.listed_children(number).filter(|&child| self.parent(child).is_some()).map(|child| self.nodes[child].place)
    }

    /// Gives an entity a slot if it has none, at the depth that `parent` suggests.
    pub fn place(&mut self, store: &mut Store, entity: Entity, parent: Entity) -> Place {
        let number = entity.number();
        if !self.nodes[number].is(Flags::PLACED) {
            let depth = self.placed(parent.number()).and_then(|(_, place)| place.depth.checked_add(1));
            let node = &mut self.nodes[number];
            (node.generation, node.place) = (entity.generation(), store.insert(depth.unwrap_or(0), entity));
            node.flags.insert(Flags::PLACED);
            self.unsettle(number);
        }
        self.nodes[number].place
    }

    /// Frees a placed entity's slot. Its children stay listed, in case it comes back.
    pub fn remove(&mut self, store: &mut Store, number: u16) {
        self.set_parent(number, None);
        let node = &mut self.nodes[number];
        store.remove(node.place);
        node.flags &= Flags::UNSETTLED;
        self.unsettle(number);
    }

    /// Sets the parent that a placed entity's Transform names, or `None` if it has no Transform.
    pub fn set_parent(&mut self, number: u16, parent: Option<Entity>) {
        self.nodes[number].flags.set(Flags::HAS_TRANSFORM, parent.is_some());
        let parent = parent.unwrap_or(Entity::ROOT);
        if self.nodes[number].parent != parent {
            self.unlink(number);
            self.nodes[number].parent = parent;
            self.link(number);
            self.unsettle(number);
        }
    }

    pub fn set_overridden(&mut self, number: u16, overridden: bool) {
        self.nodes[number].flags.set(Flags::OVERRIDDEN, overridden);
    }

    /// Sets whether a placed entity makes its descendants visible or hidden, or `None` if it leaves them be.
    pub fn set_propagated_visibility(&mut self, number: u16, visible: Option<bool>) {
        let flags = &mut self.nodes[number].flags;
        let before = *flags;
        flags.set(Flags::SHOWS_DESCENDANTS, visible == Some(true));
        flags.set(Flags::HIDES_DESCENDANTS, visible == Some(false));
        if *flags != before {
            self.unsettle(number);
        }
    }

    /// Puts every entity at its right depth, under its parent's slot.
    pub fn settle(&mut self, store: &mut Store) {
        loop {
            self.unsettle_descendants();
            for index in 0..self.unsettled.len() {
                let number = self.unsettled[index];
                let waits_for_parent =
                    self.parent(number).is_some_and(|parent| self.nodes[parent].is(Flags::UNSETTLED));
                if self.nodes[number].is(Flags::UNSETTLED) && !waits_for_parent {
                    self.hang_subtree(store, number);
                }
            }
            // No root reached those that are left, so each is on a cycle or under one.
            while let Some(number) = self.unsettled.pop() {
                if self.nodes[number].is(Flags::UNSETTLED) {
                    self.break_cycle_above(store, number);
                }
            }
            store.compact(|entity, place| {
                self.nodes[entity.number()].place = place;
                self.unsettle(entity.number());
            });
            // Those that compacting moved keep their depths, so a second round frees no slot and is the last.
            if self.unsettled.is_empty() {
                return;
            }
        }
    }

    /// The parent that the entity really hangs from, or `None` for the root.
    pub fn parent(&self, number: u16) -> Option<u16> {
        let node = &self.nodes[number];
        let exists = self.placed(node.parent.number()).is_some_and(|(entity, _)| entity == node.parent);
        (exists && !node.is(Flags::ON_CYCLE)).then_some(node.parent.number())
    }

    fn listed_children(&self, number: u16) -> impl Iterator<Item = u16> {
        let listed = |number: u16| (number != NONE).then_some(number);
        std::iter::successors(listed(self.nodes[number].first_child), move |&child| {
            listed(self.nodes[child].next_sibling)
        })
    }

    fn unsettle(&mut self, number: u16) {
        let flags = &mut self.nodes[number].flags;
        if !flags.contains(Flags::UNSETTLED) {
            flags.insert(Flags::UNSETTLED);
            self.unsettled.push(number);
        }
    }

    fn unsettle_descendants(&mut self) {
        let mut index = 0;
        while let Some(&number) = self.unsettled.get(index) {
            index += 1;
            let node = &mut self.nodes[number];
            // Every other member of its cycle is its descendant, and is cleared in turn.
            node.flags.remove(Flags::ON_CYCLE);
            let (generation, mut child) = (node.generation, node.first_child);
            while child != NONE {
                let Node { parent, next_sibling, .. } = self.nodes[child];
                // That generation will never return, and the next should not pay for its orphans.
                if parent.generation() < generation {
                    self.unlink(child);
                }
                self.unsettle(child);
                child = next_sibling;
            }
        }
    }

    fn hang_subtree(&mut self, store: &mut Store, top: u16) {
        let mut stack = std::mem::take(&mut self.stack);
        stack.push(top);
        while let Some(number) = stack.pop() {
            let parent = self.parent(number).map(|parent| self.nodes[parent]);
            let node = &mut self.nodes[number];
            node.flags.remove(Flags::UNSETTLED | Flags::CLIMBED);
            if node.is(Flags::PLACED) {
                node.place = store.hang(node.place, parent.map(|parent| parent.place));
                node.flags.set(Flags::HIDDEN_BY_ANCESTOR, parent.is_some_and(|parent| parent.hides_children()));
                stack.extend(self.listed_children(number).filter(|&child| self.parent(child).is_some()));
            }
        }
        self.stack = stack;
    }

    fn break_cycle_above(&mut self, store: &mut Store, mut number: u16) {
        while !self.nodes[number].is(Flags::CLIMBED) {
            self.nodes[number].flags.insert(Flags::CLIMBED);
            number = self.nodes[number].parent.number();
        }
        while !self.nodes[number].is(Flags::ON_CYCLE) {
            self.nodes[number].flags.insert(Flags::ON_CYCLE);
            number = self.nodes[number].parent.number();
        }
        while self.nodes[number].is(Flags::UNSETTLED) {
            self.hang_subtree(store, number);
            number = self.nodes[number].parent.number();
        }
    }

    fn link(&mut self, number: u16) {
        let parent = self.nodes[number].parent.number();
        if parent == Entity::ROOT.number() {
            return;
        }
        let next = std::mem::replace(&mut self.nodes[parent].first_child, number);
        if next != NONE {
            self.nodes[next].previous_sibling = number;
        }
        let node = &mut self.nodes[number];
        (node.previous_sibling, node.next_sibling) = (NONE, next);
        node.flags.insert(Flags::LINKED);
    }

    fn unlink(&mut self, number: u16) {
        let node = self.nodes[number];
        if !node.is(Flags::LINKED) {
            return;
        }
        self.nodes[number].flags.remove(Flags::LINKED);
        match node.previous_sibling {
            NONE => self.nodes[node.parent.number()].first_child = node.next_sibling,
            previous => self.nodes[previous].next_sibling = node.next_sibling,
        }
        if node.next_sibling != NONE {
            self.nodes[node.next_sibling].previous_sibling = node.previous_sibling;
        }
    }
}
