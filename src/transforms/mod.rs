//! A scene's local transforms and world matrices, stored by entity number.
//!
//! ```text
//! page table    [ 0 ][ - ] … [ 8 ][ 9 ][ - ][ 11 ]      one entry for each 64 numbers
//!                              |
//! page          locals [[f32; 10]; 64] | matrices [[f32; 12]; 64]
//!
//! parents       one array for the scene, of [u16; 64] for each page
//! ```
//!
//! An entity never moves, so a write or a read is one lookup, and reparenting rewrites two bytes. An update takes the
//! dirty entities in the order of their numbers. That puts parents first, because scenes nearly always make a parent
//! before its children. The exceptions are *late*: they are at or under an entity whose parent has a higher number, and
//! are updated afterwards from a list.
//!
//! A *constrained* entity, such as a billboard, is placed by a pose that a system works out from its local transform.
//! An update stops at it until that system has called [`Transforms::pose`].

mod hierarchy;
mod kernel;
mod local;
mod parents;
mod prefetch;
mod propagate;

use glam::Affine3A;

pub(crate) use self::hierarchy::Hierarchy;
use self::hierarchy::Node;
pub(crate) use self::kernel::{Run, Scratch, Visitor};
pub(crate) use self::local::Local;
use self::parents::Parents;
pub(crate) use self::prefetch::SMALL_SCENE;
use crate::math::Matrix;
use crate::protocol::{Entity, EntitySet, PAGE, Pages, SparseMap, Transform, locate};
use crate::simd::Simd;

#[derive(Debug, Default)]
#[repr(C)]
pub(crate) struct Transforms {
    pages: Pages<Page>,
    parents: Parents,
    /// The entities whose matrices are out of date.
    dirty: EntitySet,
    /// The entities that this step has updated.
    pub moved: EntitySet,
    late: EntitySet,
    constrained: EntitySet,
    count: usize,
    hierarchy: Hierarchy,
    /// Constrained entities whose local transforms have changed since they were posed.
    awaiting_pose: EntitySet,
    poses: SparseMap<Local>,
    /// The dirty late entities, parents first.
    late_queue: Vec<u16>,
    /// All late entities, parents first. It is empty when the hierarchy has changed since it was made.
    late_order: Vec<u16>,
    /// Scratch memory for putting them in order.
    listed: EntitySet,
}

#[derive(Debug)]
#[repr(C, align(64))]
pub(crate) struct Page {
    locals: [Local; PAGE],
    pub matrices: [Matrix; PAGE],
}

impl Page {
    fn new() -> Self {
        Self {
            // The kernel computes unused lanes too, and is slower on a rotation of zero.
            locals: [Transform::IDENTITY.floats(); PAGE],
            matrices: [Matrix::IDENTITY; PAGE],
        }
    }
}

/// See [`Transforms::page_editor`].
pub(crate) struct PageEditor<'a> {
    nodes: &'a [Node; PAGE],
    locals: &'a mut [Local; PAGE],
}

impl PageEditor<'_> {
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Option<Transform> {
        let offset = locate(entity.number()).1;
        Some(Transform::from_floats(self.locals[offset], self.nodes[offset].parent_named_by(entity)?))
    }

    /// Sets the values of a Transform, but not its parent.
    #[inline(always)]
    pub fn set(&mut self, entity: Entity, transform: &Transform) {
        self.locals[locate(entity.number()).1] = transform.floats();
    }
}

impl Transforms {
    pub fn hierarchy(&self) -> &Hierarchy {
        &self.hierarchy
    }

    pub fn pages(&self) -> &Pages<Page> {
        &self.pages
    }

    /// How many entities have matrices.
    pub fn count(&self) -> usize {
        self.count
    }

    /// About how many entities the next update will touch.
    pub fn dirty_count(&self) -> usize {
        self.dirty.len()
    }

    /// Whether the entity has been written or removed since its matrix was computed.
    pub fn is_out_of_date(&self, number: u16) -> bool {
        self.dirty.contains(number) || self.hierarchy.placed(number).is_none()
    }

    /// The entity's Transform component.
    #[inline(always)]
    pub fn get(&self, number: u16) -> Option<Transform> {
        let parent = self.hierarchy.named_parent(number)?;
        Some(Transform::from_floats(*self.local(number), parent))
    }

    /// A lookup of one page's Transforms, by offset.
    #[inline(always)]
    pub fn in_page(&self, page: usize) -> impl Fn(usize) -> Option<Transform> {
        let columns = self.hierarchy.node_pages().get(page).zip(self.pages.get(page));
        move |offset| {
            let (nodes, page) = columns?;
            Some(Transform::from_floats(page.locals[offset % PAGE], nodes[offset % PAGE].named_parent()?))
        }
    }

    /// The values of the entity's Transform, or of the identity if it has none.
    #[inline(always)]
    pub fn local(&self, number: u16) -> &Local {
        let (page, offset) = locate(number);
        self.pages.get(page).map_or(&local::IDENTITY, |page| &page.locals[offset])
    }

    /// The values that place the entity under its parent: its pose if it is constrained.
    pub fn posed_local(&self, number: u16) -> &Local {
        if self.constrained.contains(number) { &self.poses[number] } else { self.local(number) }
    }

    #[inline(always)]
    pub fn matrix(&self, number: u16) -> &Matrix {
        kernel::matrix_of(&self.pages, number)
    }

    #[inline(always)]
    pub fn affine(&self, number: u16) -> Affine3A {
        self.matrix(number).to_affine()
    }

    /// Sets a Transform whose parent is unchanged, which is the common case. Otherwise it does nothing, and says so.
    #[inline(always)]
    pub fn try_move(&mut self, entity: Entity, transform: &Transform) -> bool {
        let is_move = self.hierarchy.parent_named_by(entity) == Some(transform.parent);
        if is_move {
            *self.local_mut(entity.number()) = transform.floats();
            self.dirty.insert(entity.number());
        }
        is_move
    }

    /// Sets or removes a Transform. Setting one places the entity.
    pub fn set(&mut self, entity: Entity, transform: Option<&Transform>) {
        if transform.is_some() {
            self.place(entity);
        }
        if self.hierarchy.placed(entity.number()).is_some() {
            self.hierarchy.set_parent(entity.number(), transform.map(|transform| transform.parent));
            *self.local_mut(entity.number()) = transform.map_or(local::IDENTITY, Transform::floats);
            self.dirty.insert(entity.number());
        }
    }

    /// The values of a placed entity's Transform. The caller marks it dirty if it must be.
    #[inline(always)]
    pub fn local_mut(&mut self, number: u16) -> &mut Local {
        let (page, offset) = locate(number);
        &mut self.pages.get_mut(page).expect("a placed entity has a page").locals[offset]
    }

    /// Gives access to the Transforms of one page, if it has any. The caller marks those that it changes.
    #[inline(always)]
    pub fn page_editor(&mut self, page: usize) -> Option<PageEditor<'_>> {
        Some(PageEditor {
            nodes: self.hierarchy.node_pages().get(page)?,
            locals: &mut self.pages.get_mut(page)?.locals,
        })
    }

    #[inline(always)]
    pub fn mark_moved(&mut self, number: u16) {
        self.dirty.insert(number);
    }

    #[inline(always)]
    pub fn mark_page_moved(&mut self, page: usize, bits: u64) {
        self.dirty.insert_word(page, bits);
    }

    pub fn mark_dirty(&mut self, numbers: &EntitySet) {
        self.dirty.union_with(numbers);
    }

    /// Gives an entity a matrix, if it has none.
    pub fn place(&mut self, entity: Entity) {
        if self.hierarchy.place(entity) {
            let (page, offset) = locate(entity.number());
            self.pages.get_or_add(page, Page::new).matrices[offset] = Matrix::IDENTITY;
            self.dirty.insert(entity.number());
            self.count += 1;
        }
    }

    /// Removes an entity's Transform and its matrix. Its children move to the root.
    pub fn remove(&mut self, number: u16) {
        if self.hierarchy.remove(number) {
            *self.local_mut(number) = local::IDENTITY;
            self.dirty.remove(number);
            self.awaiting_pose.remove(number);
            self.count -= 1;
        }
    }

    /// Has the next [`settle`](Self::settle) visit a placed entity and its descendants.
    pub fn revisit(&mut self, number: u16) {
        self.hierarchy.mark(number);
    }

    /// Resolves the parents that have changed. `visit` gets each entity whose ancestry may have changed, its
    /// parent and whether it is constrained. Parents come before their children, and removed entities are visited too.
    pub fn settle(&mut self, mut visit: impl FnMut(u16, Option<u16>, bool)) {
        self.hierarchy.settle(|number, parent, is_placed| {
            let is_late = parent.is_some_and(|parent| parent > number || self.late.contains(parent));
            if self.late.set(number, is_late) || is_late {
                self.late_order.clear();
            }
            self.parents.set(number, parent);
            if is_placed {
                self.dirty.insert(number);
            }
            visit(number, parent, self.constrained.contains(number));
        });
    }

    /// The entity's parent as of the last [`settle`](Self::settle), or `None` for the root.
    #[inline(always)]
    pub fn parent(&self, number: u16) -> Option<u16> {
        let (page, offset) = locate(number);
        Some(self.parents.page(page).numbers[offset]).filter(|&parent| parent != 0)
    }

    pub fn set_constrained(&mut self, number: u16, is_constrained: bool) {
        if self.constrained.set(number, is_constrained) && self.hierarchy.placed(number).is_some() {
            self.dirty.insert(number);
            self.awaiting_pose.remove(number);
        }
    }

    pub fn constrained(&self) -> &EntitySet {
        &self.constrained
    }

    /// Whether this step has moved any entity, or has one to pose.
    pub fn has_changed(&self) -> bool {
        !self.moved.is_empty() || !self.awaiting_pose.is_empty()
    }

    /// Whether a constrained entity's own Transform or its parent's matrix has changed since it was posed.
    #[inline]
    pub fn needs_pose(&self, number: u16) -> bool {
        self.awaiting_pose.contains(number) || self.parent(number).is_some_and(|parent| self.moved.contains(parent))
    }

    /// Sets the pose of a constrained entity, for the next [`update_posed`](Self::update_posed).
    #[inline]
    pub fn pose(&mut self, number: u16, pose: &Local) {
        let bits = |floats: &Local| floats.map(f32::to_bits);
        if self.needs_pose(number) || bits(&self.poses[number]) != bits(pose) {
            self.poses[number] = *pose;
            self.awaiting_pose.remove(number);
            self.dirty.insert(number);
        }
    }

    /// Starts a step. It computes the matrices of the dirty entities and their descendants, as far down as the constrained ones.
    #[inline]
    pub fn update(&mut self, simd: Simd, scratch: &mut Scratch, visitor: &mut impl Visitor) {
        self.moved.clear();
        for (page, word) in self.constrained.words() {
            self.awaiting_pose.insert_word(page, self.dirty.remove_word(page, word));
        }
        self.update_posed(simd, scratch, visitor);
    }

    /// Goes on from the entities that have just been posed, as far down as the next constrained ones.
    #[inline]
    pub fn update_posed(&mut self, simd: Simd, scratch: &mut Scratch, visitor: &mut impl Visitor) {
        if self.dirty.is_empty() {
            return;
        }
        simd.run_wide(kernel::Update { transforms: self, scratch, visitor });
        self.moved.union_with(&self.dirty);
        self.dirty.clear();
    }
}
