//! What changed in a scene's last step, kept apart from what has changed since.

use bitflags::bitflags;

use super::Scene;
use super::entity_iter::EntityIter;
use crate::protocol::{Entity, EntitySet, locate, number_at};
use crate::simd::ones;

bitflags! {
    /// How an entity changed in a step.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ChangeKinds: u8 {
        /// What it draws or collides with: a mesh, collider, text or figure, a model that came, went or finished
        /// loading, or its visibility, whether its own or inherited.
        const SHAPE = 1;
        /// Its Material, or a texture that a tween moves.
        const MATERIAL = 1 << 1;
        /// Any other component was put, deleted or appended to. UI entities and the host's entities count too.
        const COMPONENT = 1 << 2;
        /// It got its first verdict, or another one.
        const VERDICT = 1 << 3;
        /// It was deleted, or is no longer in the world.
        const REMOVED = 1 << 4;
        /// Its world matrix was computed again.
        const MOVED = 1 << 5;
    }
}

/// The kinds that are marked here. The transform store keeps its own set of what moved.
const MARKED_KINDS: usize = 5;

/// How an entity's verdict changed. An entity starts as inside, so one that spawns outside has left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// It is now outside.
    Left,
    /// It is inside again.
    Returned,
    /// It was outside, and has been deleted or is otherwise no longer in the world.
    Removed,
}

#[derive(Debug, Default)]
pub(crate) struct ChangeFeed {
    /// Whether `coming` and `published` hold anything. A step in which entities only move reads neither.
    has_coming: bool,
    has_published: bool,
    /// Counts the steps that may have changed what some entity draws.
    look_revision: u32,
    coming: Option<Box<Lists>>,
    published: Option<Box<Lists>>,
}

#[derive(Debug, Default)]
struct Lists {
    verdicts: Vec<(Entity, Change)>,
    /// Their numbers may be in use again.
    deleted: Vec<Entity>,
    /// The entities whose models loaded or failed.
    loaded: Vec<Entity>,
    /// The kinds whose sets may have members.
    kinds: ChangeKinds,
    sets: [EntitySet; MARKED_KINDS],
}

impl Lists {
    #[inline]
    fn set_mut(&mut self, kind: ChangeKinds) -> &mut EntitySet {
        self.kinds |= kind;
        &mut self.sets[kind.bits().trailing_zeros() as usize]
    }
}

impl Lists {
    /// Whether any entity may now draw something else. The host's entities draw nothing.
    fn reshapes(&self) -> bool {
        let components = &self.sets[ChangeKinds::COMPONENT.bits().trailing_zeros() as usize];
        self.kinds.intersects(ChangeKinds::SHAPE | ChangeKinds::MATERIAL | ChangeKinds::REMOVED)
            || !self.deleted.is_empty()
            || components.last().is_some_and(|number| number >= Entity::FIRST_NUMBER)
    }

    #[cfg(feature = "render")]
    fn add_reshaped(&self, set: &mut EntitySet) {
        ones((self.kinds - ChangeKinds::VERDICT).bits().into()).for_each(|kind| set.union_with(&self.sets[kind]));
        self.deleted.iter().for_each(|entity| _ = set.insert(entity.number()));
    }
}

/// What a reader needs who may not see every step.
#[cfg(feature = "render")]
impl Scene {
    /// Counts the steps for which [`Changes::add_reshaped`] is true.
    pub(crate) fn look_revision(&self) -> u32 {
        self.feed.look_revision
    }

    pub(crate) fn is_reshaped_since_step(&self) -> bool {
        self.feed.has_coming && self.feed.coming.as_ref().is_some_and(|lists| lists.reshapes())
    }

    pub(crate) fn add_reshaped_since_step(&self, set: &mut EntitySet) {
        self.feed.coming.iter().filter(|_| self.is_reshaped_since_step()).for_each(|lists| lists.add_reshaped(set));
    }
}

impl ChangeFeed {
    #[inline]
    pub(super) fn mark(&mut self, number: u16, kind: ChangeKinds) {
        self.coming().set_mut(kind).insert(number);
    }

    #[inline]
    pub(super) fn mark_word(&mut self, page: usize, bits: u64, kind: ChangeKinds) {
        self.coming().set_mut(kind).insert_word(page, bits);
    }

    pub(super) fn mark_all(&mut self, kind: ChangeKinds, numbers: &EntitySet) {
        if !numbers.is_empty() {
            self.coming().set_mut(kind).union_with(numbers);
        }
    }

    pub(super) fn unmark(&mut self, number: u16, kind: ChangeKinds) {
        if self.has_coming {
            self.coming().set_mut(kind).remove(number);
        }
    }

    /// The entities that have changed in one way since the last step.
    pub(super) fn coming_marks(&self, kind: ChangeKinds) -> Option<&EntitySet> {
        Some(&self.coming.as_ref()?.sets[kind.bits().trailing_zeros() as usize])
    }

    pub(super) fn push_verdict(&mut self, entity: Entity, change: Change) {
        self.coming().verdicts.push((entity, change));
    }

    pub(super) fn push_loaded(&mut self, entity: Entity) {
        self.coming().loaded.push(entity);
    }

    /// Whatever else was marked for the entity is dropped, so that it does not pass to its number's next generation.
    pub(super) fn push_deleted(&mut self, entity: Entity) {
        let lists = self.coming();
        lists.deleted.push(entity);
        lists.sets.iter_mut().for_each(|set| _ = set.remove(entity.number()));
    }

    /// Ends a step, and says whether it had any changes but moves.
    #[inline]
    pub(super) fn publish(&mut self) -> bool {
        if self.has_published
            && let Some(Lists { verdicts, deleted, loaded, kinds, sets }) = self.published.as_deref_mut()
        {
            verdicts.clear();
            deleted.clear();
            loaded.clear();
            ones(std::mem::take(kinds).bits().into()).for_each(|kind| sets[kind].clear());
        }
        self.has_published = std::mem::take(&mut self.has_coming);
        if self.has_published {
            std::mem::swap(&mut self.coming, &mut self.published);
            let reshapes = self.published.as_ref().is_some_and(|lists| lists.reshapes());
            self.look_revision = self.look_revision.wrapping_add(reshapes.into());
        }
        self.has_published
    }

    #[inline]
    fn coming(&mut self) -> &mut Lists {
        self.has_coming = true;
        self.coming.get_or_insert_default()
    }
}

/// What changed in one scene in the world's last step. Get it from [`World::changes`](crate::World::changes).
///
/// Read it before you change the scene again, since it looks each entity up in the scene as it is now.
#[derive(Clone, Copy, Debug)]
pub struct Changes<'a> {
    scene: &'a Scene,
    /// A scene that slept through the step still holds an earlier step's changes.
    is_current: bool,
}

impl<'a> Changes<'a> {
    #[inline]
    pub(crate) fn new(scene: &'a Scene, is_current: bool) -> Self {
        Self { scene, is_current }
    }

    /// Whether nothing changed.
    #[inline]
    pub fn is_empty(self) -> bool {
        !self.is_current
    }

    /// The scene.
    pub fn scene(self) -> &'a Scene {
        self.scene
    }

    /// Each entity that changed, once, and how. The deleted ones come first, and then the others by number.
    pub fn iter(self) -> impl Iterator<Item = (Entity, ChangeKinds)> + 'a {
        let listed = self.words(ChangeKinds::all()).flat_map(move |(page, word)| {
            let words: [u64; MARKED_KINDS + 1] =
                std::array::from_fn(|kind| self.set(kind).map_or(0, |it| it.word(page)));
            ones(word).map(move |offset| {
                let kinds = words.iter().rfold(0, |kinds, word| 2 * kinds + (word >> offset & 1) as u8);
                (self.scene.state.current(number_at(page, offset)), ChangeKinds::from_bits_retain(kinds))
            })
        });
        self.deleted(ChangeKinds::REMOVED).map(|entity| (entity, ChangeKinds::REMOVED)).chain(listed)
    }

    /// The entities that changed in any of these ways, in the order of [`iter`](Self::iter).
    #[inline]
    pub fn of(self, kinds: ChangeKinds) -> impl Iterator<Item = Entity> + 'a {
        EntityIter::new(&self.scene.state, self.deleted(kinds), self.words(kinds))
    }

    /// How the entity changed.
    pub fn kinds(self, entity: Entity) -> ChangeKinds {
        if self.scene.state.live(entity.number()) != Some(entity) {
            let is_deleted = self.deleted(ChangeKinds::REMOVED).any(|deleted| deleted == entity);
            return if is_deleted { ChangeKinds::REMOVED } else { ChangeKinds::empty() };
        }
        let (page, offset) = locate(entity.number());
        let has = |kind: &usize| self.set(*kind).is_some_and(|set| set.word(page) >> offset & 1 == 1);
        (0..=MARKED_KINDS).filter(has).map(|kind| ChangeKinds::from_bits_retain(1 << kind)).collect()
    }

    /// The changes of verdict.
    pub fn verdicts(self) -> &'a [(Entity, Change)] {
        self.lists().map_or(&[], |lists| &lists.verdicts)
    }

    /// The entities whose models loaded or failed.
    pub fn loaded(self) -> &'a [Entity] {
        self.lists().map_or(&[], |lists| &lists.loaded)
    }

    /// Adds the entities that may now draw something else, and says whether there were any.
    #[cfg(feature = "render")]
    pub(crate) fn add_reshaped(self, set: &mut EntitySet) -> bool {
        self.lists().filter(|lists| lists.reshapes()).inspect(|lists| lists.add_reshaped(set)).is_some()
    }

    #[inline]
    pub(super) fn moved(self) -> Option<&'a EntitySet> {
        self.is_current.then_some(&self.scene.transforms.moved)
    }

    /// `None` if there are no changes, or only moves.
    #[inline]
    fn lists(self) -> Option<&'a Lists> {
        self.scene.feed.published.as_deref().filter(|_| self.is_current && self.scene.feed.has_published)
    }

    #[inline]
    fn deleted(self, kinds: ChangeKinds) -> impl Iterator<Item = Entity> + 'a {
        self.lists()
            .filter(|_| kinds.contains(ChangeKinds::REMOVED))
            .map_or(&[][..], |lists| &lists.deleted)
            .iter()
            .copied()
    }

    #[inline]
    fn set(self, kind: usize) -> Option<&'a EntitySet> {
        if kind == MARKED_KINDS { self.moved() } else { self.lists().map(|lists| &lists.sets[kind]) }
    }

    /// Each page with changes of these kinds, and a bit for each entity that has one.
    #[inline]
    pub(crate) fn words(self, kinds: ChangeKinds) -> impl Iterator<Item = (usize, u64)> + 'a {
        let kinds = kinds & (self.lists().map_or(ChangeKinds::empty(), |lists| lists.kinds) | ChangeKinds::MOVED);
        let sets = move || ones(kinds.bits().into()).filter_map(move |kind| self.set(kind));
        let pages = EntitySet::pages_in(sets().fold(0, |spans, set| spans | set.spans()));
        pages.map(move |page| (page, sets().fold(0, |word, set| word | set.word(page)))).filter(|&(_, word)| word != 0)
    }
}
