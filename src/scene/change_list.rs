use crate::protocol::Entity;

/// The entities that a step changed in any way, if the world lists them.
#[derive(Debug)]
pub(super) struct ChangeList(Option<Box<Lists>>);

#[derive(Debug, Default)]
struct Lists {
    coming: Vec<Entity>,
    published: Vec<Entity>,
}

impl ChangeList {
    pub fn new(is_kept: bool) -> Self {
        Self(is_kept.then(Box::default))
    }

    #[inline]
    pub fn note(&mut self, entities: impl IntoIterator<Item = Entity>) {
        if let Some(lists) = &mut self.0 {
            lists.coming.extend(entities.into_iter().filter(|entity| !entity.is_host()));
        }
    }

    #[inline]
    pub fn publish(&mut self) {
        if let Some(Lists { coming, published }) = self.0.as_deref_mut() {
            coming.sort_unstable();
            coming.dedup();
            std::mem::swap(coming, published);
            coming.clear();
        }
    }

    #[inline]
    pub fn published(&self) -> &[Entity] {
        self.0.as_ref().map_or(&[], |lists| &lists.published)
    }
}
