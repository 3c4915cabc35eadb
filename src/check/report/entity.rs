use super::{EntityDetails, Finding, short_name};
use crate::bounds::Budget;
use crate::check::{Fix, Harmless, Outlines};
use crate::scene::Moment;
use crate::{Aabb, Entity, EntityRef, Verdict};

/// An entity as it was in one frame. Its boxes are in scene coordinates.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EntityReport {
    /// Its id.
    pub id: Entity,
    /// Its name in the editor, cut to 200 characters.
    pub name: Option<String>,
    /// The `src` of its model, cut to 200 characters.
    pub model: Option<String>,
    /// The box around all its parts, or its position if it has none.
    pub bounds: Aabb,
    /// What to draw on a map, if [`traces_outlines`](crate::check::CheckSettings::traces_outlines) is on.
    pub outlines: Option<Box<Outlines>>,
    /// Whether the scene hides it. It may still collide or sound.
    pub is_hidden: bool,
    /// Why it cannot be seen, hit or heard, if it cannot.
    pub harmless: Option<Harmless>,
    /// What is outside. It is `None` if the entity is inside.
    pub finding: Option<Finding>,
}

/// An entity that could be seen, hit or heard outside its land.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// The entity, in the frame or at the moment of its sweep in which it was furthest out.
    pub entity: EntityReport,
    /// How to find it in the scene's sources, as of that frame.
    pub details: EntityDetails,
    /// The ways to mend it, of which any one is enough. There are none if no position or scale was found to fit.
    pub fixes: Vec<Fix>,
    /// The first frame in which it was outside, or else the one in which the motion that takes it outside began.
    pub first_frame: u32,
    /// The frame in which it was furthest out. With a [`worst_moment`](Self::worst_moment) it is the run's last.
    pub worst_frame: u32,
    /// Where its sweep takes it furthest out, unless a frame showed it further.
    pub worst_moment: Option<Moment>,
    /// How many frames it was outside in all. It is 0 if only its sweep shows the fault.
    pub frames: u32,
    /// How many separate times it was outside.
    pub intervals: u32,
    /// Whether it is still outside at the last frame.
    pub lasts_to_the_end: bool,
    /// What a guest did to bring it about, such as `clicking 'Open' (src/gate.ts:12)`. It is `None` if it needs no input.
    pub after: Option<String>,
    /// The guest in whose copy of the scene it is, if it is not in the first guest's.
    pub seen_by: Option<String>,
}

impl EntityReport {
    /// With what is outside, if anything is.
    pub(in crate::check) fn measured(entity: EntityRef, budget: &mut Budget) -> Self {
        let land = entity.scene().land().filter(|_| entity.verdict() == Verdict::Outside);
        Self { finding: land.and_then(|land| Finding::new(entity, land, budget)), ..Self::new(entity) }
    }

    pub(in crate::check) fn new(entity: EntityRef) -> Self {
        Self {
            id: entity.id(),
            name: name_of(entity),
            model: entity.model_src().map(short_name),
            bounds: entity.bounds(),
            outlines: None,
            is_hidden: entity.is_hidden(),
            harmless: Harmless::of(entity),
            finding: None,
        }
    }

    /// Whether it has only a position.
    pub fn is_pivot(&self) -> bool {
        self.harmless == Some(Harmless::Pivot)
    }

    /// Such as `entity 514 "Sign"`.
    pub fn label(&self) -> String {
        label(self.id, self.name.as_deref())
    }
}

impl Fault {
    /// One that no frame has shown yet.
    pub(in crate::check) fn new(entity: EntityReport, details: EntityDetails, first_frame: u32) -> Self {
        Self {
            entity,
            details,
            fixes: Vec::new(),
            first_frame,
            worst_frame: first_frame,
            worst_moment: None,
            frames: 0,
            intervals: 0,
            lasts_to_the_end: false,
            after: None,
            seen_by: None,
        }
    }

    /// A key that sorts faults as [`Run::go_to_worst`](crate::check::Run::go_to_worst) needs them.
    pub fn visiting_order(&self) -> impl Ord + use<> {
        (self.worst_frame, self.worst_moment.is_some())
    }

    /// What was outside, at the worst.
    pub fn finding(&self) -> &Finding {
        self.entity.finding.as_ref().expect("a fault is recorded only with a finding")
    }
}

pub(in crate::check) fn label_of(entity: EntityRef) -> String {
    label(entity.id(), name_of(entity).as_deref())
}

fn name_of(entity: EntityRef) -> Option<String> {
    entity.name().filter(|name| !name.is_empty()).as_deref().map(short_name)
}

fn label(id: Entity, name: Option<&str>) -> String {
    match name {
        Some(name) => format!("entity {id} \"{name}\""),
        None => format!("entity {id}"),
    }
}
