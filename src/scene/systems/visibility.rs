use super::Listener;
use super::flags::ComponentFlags;
use super::inherited::InheritedFlag;
use crate::protocol::Entity;
use crate::protocol::components::Visibility;

/// Which entities an ancestor hides.
#[derive(Debug, Default)]
pub(in crate::scene) struct Visibilities {
    pub hidden: InheritedFlag,
}

impl Listener<Visibility> for Visibilities {
    fn set(&mut self, entity: Entity, visibility: Option<&Visibility>, flags: &mut ComponentFlags) {
        let is_hidden = visibility.is_some_and(|visibility| visibility.visible == Some(false));
        let propagates = visibility.is_some_and(Visibility::propagate_to_children);
        flags.set(ComponentFlags::VISIBILITY, visibility.is_some());
        flags.set(ComponentFlags::HIDDEN, is_hidden);
        flags.set(ComponentFlags::PROPAGATES_VISIBILITY, propagates);
        self.hidden.decide(entity.number(), propagates.then_some(is_hidden));
    }
}
