//! Which of an entity's parts are outside, and by how much.

use std::fmt;

use super::part_fault::is_collider;
use super::{MotionReport, PartFault};
use crate::bounds::{Breach, Budget};
use crate::{EntityRef, Land, PartSource, Reason, Side};

const MAX_PARTS_LISTED: usize = 20;

/// What is outside of one entity.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// Which test failed first.
    pub reason: Reason,
    /// From 1 to 20 of the parts that are outside, the worst first. An entity with no parts lists its position.
    pub parts: Vec<PartFault>,
    /// How many parts are outside, listed or not.
    pub part_count: usize,
    /// What the official client does with them, listed or not. They are sorted.
    pub client_effects: Vec<ClientEffect>,
    /// Whether boxes decided under fit by geometry, because the surfaces were too much work for one step.
    pub is_judged_by_boxes: bool,
    /// The clips, tweens and billboards that take the worst part there, if a sweep found it.
    pub motions: Vec<MotionReport>,
}

/// What the official client does with a part that is outside. It displays as what follows "the official client".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ClientEffect {
    /// Players pass through the whole collider, and cannot click it.
    TurnsColliderOff,
    /// None of the text is drawn.
    HidesText,
    /// The pixels past the outer rectangle or above the ceiling are not drawn.
    ClipsMesh,
    /// It stays as it is, off the land. The client tests only the rectangle around the land, and not every part.
    LeavesIt,
}

impl Finding {
    pub(super) fn new(entity: EntityRef, land: &Land, budget: &mut Budget) -> Option<Self> {
        let of_position = || Self::of_parts(land, [(None, land.breach_of_box(&entity.bounds())?)].into_iter());
        let finding = match entity.part_sources().next() {
            Some(_) => Self::of_parts(
                land,
                entity.breaches_within(budget).map(|(_, part, breach)| (Some(part.source), breach)),
            ),
            None => of_position(),
        };
        finding.map(|finding| Self { is_judged_by_boxes: entity.is_judged_by_boxes(), ..finding })
    }

    /// `None` if there are no parts. A part with no source is an entity's position.
    pub(in crate::check) fn of_parts<'a>(
        land: &Land,
        parts: impl Iterator<Item = (Option<PartSource<'a>>, Breach)>,
    ) -> Option<Self> {
        let mut parts: Vec<_> = parts.collect();
        let (reason, part_count) = (parts.iter().map(|(_, breach)| breach.reason).min()?, parts.len());
        let mut client_effects: Vec<_> = parts.iter().flat_map(|(source, it)| ClientEffect::on(*source, it)).collect();
        client_effects.sort_unstable();
        client_effects.dedup();
        client_effects.shrink_to_fit();
        parts.sort_by(|(_, a), (_, b)| b.metres().total_cmp(&a.metres()));
        // Draining makes a new vector. Collecting in place would keep the capacity for all the parts.
        let listed = parts.drain(..part_count.min(MAX_PARTS_LISTED));
        let parts = listed.map(|(source, breach)| PartFault::new(land, source, breach)).collect();
        Some(Self { reason, parts, part_count, client_effects, is_judged_by_boxes: false, motions: Vec::new() })
    }

    /// How far out the worst part is. It is infinite for a box that cannot be measured.
    pub fn worst_metres(&self) -> f32 {
        self.parts[0].all_overhangs().map(|overhang| overhang.metres).reduce(f32::max).unwrap_or(f32::INFINITY)
    }
}

impl ClientEffect {
    fn on(source: Option<PartSource>, breach: &Breach) -> impl Iterator<Item = Self> + use<> {
        let is_too_high = breach.overhangs.iter().any(|overhang| overhang.side == Side::Top);
        let effect = match source {
            _ if breach.reason == Reason::Invalid => None,
            None => None,
            Some(PartSource::Text) if breach.is_turned_off => Some(Self::HidesText),
            Some(source) if is_collider(source) && (breach.is_turned_off || is_too_high) => {
                Some(Self::TurnsColliderOff)
            }
            Some(PartSource::Mesh | PartSource::Model { is_collider: false, .. }) if breach.is_clipped => {
                Some(Self::ClipsMesh)
            }
            // A visible mesh that collides may be inside, with a box that is not.
            Some(_) if breach.is_turned_off && breach.trespass.is_none() => None,
            Some(_) if breach.reason == Reason::Height => None,
            Some(_) => Some(Self::LeavesIt),
        };
        let collides_too = breach.is_turned_off && matches!(source, Some(PartSource::Model { .. }));
        effect.into_iter().chain(collides_too.then_some(Self::TurnsColliderOff))
    }
}

impl fmt::Display for ClientEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TurnsColliderOff => "turns the whole collider off",
            Self::HidesText => "hides the whole text",
            Self::ClipsMesh => "clips the mesh",
            Self::LeavesIt => "keeps it there, over the neighbours' land",
        })
    }
}
