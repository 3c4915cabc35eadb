use crate::protocol::EntitySet;
use crate::transforms::Transforms;

/// A flag that an entity takes from its nearest ancestor that decides it.
#[derive(Debug, Default)]
pub(in crate::scene) struct InheritedFlag {
    sets_it: EntitySet,
    clears_it: EntitySet,
    inherits_it: EntitySet,
    /// The entities whose decisions their descendants have yet to take up.
    changed: EntitySet,
}

impl InheritedFlag {
    /// Sets what the entity's descendants inherit, or `None` to pass on what it inherits itself.
    pub fn decide(&mut self, number: u16, value: Option<bool>) {
        if self.sets_it.set(number, value == Some(true)) | self.clears_it.set(number, value == Some(false)) {
            self.changed.insert(number);
        }
    }

    #[inline]
    pub fn is_inherited(&self, number: u16) -> bool {
        self.inherits_it.contains(number)
    }

    /// The entity's own decision, or else what it inherits.
    #[inline]
    pub fn is_set(&self, number: u16) -> bool {
        self.sets_it.contains(number) || self.is_inherited(number) && !self.clears_it.contains(number)
    }

    /// Call this before the hierarchy is settled.
    pub fn request_visits(&mut self, transforms: &mut Transforms) {
        self.changed.iter().for_each(|number| transforms.revisit(number));
        self.changed.clear();
    }

    /// Call this for each entity that settling visits. It says whether what the entity inherits has changed.
    #[inline]
    pub fn inherit(&mut self, number: u16, parent: Option<u16>) -> bool {
        self.inherits_it.set(number, parent.is_some_and(|parent| self.is_set(parent)))
    }
}
