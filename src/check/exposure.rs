//! Whether a player could see, hit or hear an entity. One that is outside is a fault only if they could.

use std::collections::BTreeSet;
use std::fmt;

use glam::{Affine3A, Vec3A};

use super::SceneReport;
use crate::EntityRef;

/// The official client discards every pixel at or below this height.
const GROUND: f32 = -0.01;

/// Why an entity cannot be seen, hit or heard, and so does no harm outside its land.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Harmless {
    /// It has only a position.
    Pivot,
    /// The scene hides it.
    Hidden,
    /// Its scale leaves it no surface.
    NoSize,
    /// All of it is below the ground.
    Underground,
    /// The official client never makes it, for want of a Transform or of the avatar that it is attached to.
    NotMade,
    /// It draws nothing, and whatever collider, sound or light it has is off.
    Off,
}

impl Harmless {
    /// `None` if the entity can be seen, hit or heard. Its world must be a preview.
    pub(super) fn of(entity: EntityRef) -> Option<Self> {
        if !entity.has_content() {
            return Some(Self::Pivot);
        }
        // The loose box takes no pass over the parts, and is a point only if every part is.
        let (state, loose) = (entity.state(), entity.loose_bounds());
        if state.audible || (state.collides || state.stops_pointer) && loose.min != loose.max {
            return None;
        }
        if entity.lacks_avatar() || entity.lacks_transform() && !state.drawn && !state.lit {
            Some(Self::NotMade)
        } else if entity.is_hidden() {
            Some(Self::Hidden)
        } else if !has_size(&entity.world_matrix()) {
            Some(Self::NoSize)
        } else if !state.drawn && !state.lit && entity.model_error().is_none() {
            // A model that failed to load would have been drawn.
            Some(Self::Off)
        } else {
            // Only a loose box that straddles the ground needs the parts' own boxes.
            let is_below = loose.max.y <= GROUND || loose.min.y <= GROUND && entity.bounds().max.y <= GROUND;
            (is_below && loose.is_valid()).then_some(Self::Underground)
        }
    }
}

/// Whether a world matrix leaves its entity any surface.
pub(super) fn has_size(Affine3A { matrix3: axes, .. }: &Affine3A) -> bool {
    [axes.x_axis.cross(axes.y_axis), axes.y_axis.cross(axes.z_axis), axes.z_axis.cross(axes.x_axis)] != [Vec3A::ZERO; 3]
}

/// The words that follow "it is".
impl fmt::Display for Harmless {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pivot => "an empty pivot",
            Self::Hidden => "hidden",
            Self::NoSize => "scaled to nothing",
            Self::Underground => "under the ground",
            Self::NotMade => "never made",
            Self::Off => "turned off",
        })
    }
}

/// An entity's sweep, without what is under the ground if that does no harm.
pub(super) fn sweep_of(entity: EntityRef) -> crate::scene::Sweep {
    let (sweep, state) = (entity.sweep(), entity.state());
    if state.audible || state.collides || state.stops_pointer { sweep } else { sweep.above(GROUND) }
}

/// Notes what is outside at the last frame, and was never a fault.
pub(super) fn add_notes(report: &mut SceneReport) {
    let at_fault: BTreeSet<_> = report.faults.iter().map(|fault| fault.entity.id).collect();
    let mut strays: Vec<_> = report.harmless_outside().filter(|(entity, ..)| !at_fault.contains(&entity.id)).collect();
    // What is never made has a note of its own, wherever it is.
    strays.retain(|&(_, why, _)| why != Harmless::NotMade);
    // A scene can show what it has parked, so those entities matter more than pivots.
    strays.sort_by_key(|&(_, why, _)| why == Harmless::Pivot);
    let notes = strays.into_iter().map(|(entity, why, finding)| {
        format!("{} is outside, but does no harm as it is {why}: {}", entity.label(), finding.parts[0])
    });
    let notes = super::report::first_notes(notes, "outside without doing harm");
    report.notes.extend(notes);
}
