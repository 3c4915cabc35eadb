//! What a sweep says of one moment in it.

use glam::{Affine3A, Vec3};

use crate::animation::Layer;
use crate::protocol::{Entity, Transform};

/// One place and pose among those of a [`Sweep`](super::Sweep).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Moment {
    /// The entity's world matrix.
    pub world_matrix: Affine3A,
    /// Its parent's, or the identity if it has none.
    pub parent_matrix: Affine3A,
    /// The clips that pose its model.
    pub layers: Vec<Layer>,
    /// The entity and its ancestors, if a tween or a billboard moves them. The parents are not filled in.
    pub(super) locals: Vec<(Entity, Transform)>,
}

/// One of the things that move an entity, and how far it is at some moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    /// A clip of its model.
    Clip {
        /// An index into [`Model::clips`](crate::assets::Model::clips).
        clip: u32,
        /// The seconds from the clip's start.
        time: f32,
    },
    /// A tween or a sequence, on it or an ancestor.
    Tween {
        /// The entity that has the tween.
        entity: Entity,
        /// The step of a sequence, from 0 for the Tween itself. It is `None` if there is only one step.
        step: Option<usize>,
        /// The seconds from that step's start.
        time: f32,
    },
    /// A billboard, on it or an ancestor.
    Billboard {
        /// The entity that has the billboard.
        entity: Entity,
        /// The direction in the scene from that entity to what it faces.
        towards: Vec3,
    },
}
