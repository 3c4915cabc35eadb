//! Follows a scene frame by frame, to say when each fault began, how long it lasted and how bad it got.

use std::collections::BTreeMap;

use metes::{Aabb, Change, Entity, Event, Scene, Verdict};

use super::makeup::{Makeup, Origins};
use super::{EntityReport, Finding};

/// An entity often spends its first frames at the origin, before the scene has placed it.
const FRAMES_FORGIVEN: u32 = 3;
/// Of faults that are over. A scene can make new entities without end.
pub const MAX_PAST_FAULTS: usize = 65_536;

/// Something that can be seen, hit or heard was outside.
pub struct Fault {
    /// As it was at its worst.
    pub entity: EntityReport,
    pub makeup: Makeup,
    pub first_frame: u32,
    /// In all, over so many `spells`.
    pub frames: u32,
    pub spells: u32,
    pub lasts_to_the_end: bool,
}

#[derive(Default)]
pub struct Watch {
    outside: BTreeMap<Entity, Spell>,
    faults: BTreeMap<Entity, Fault>,
}

/// One stay outside. It counts only while the entity has content.
#[derive(Default)]
struct Spell {
    fault: Option<Fault>,
    last_seen: Aabb,
}

impl Fault {
    fn is_milder_than(&self, other: &EntityReport) -> bool {
        let metres = |entity: &EntityReport| entity.finding.as_ref().map_or(0.0, Finding::worst_metres);
        metres(&self.entity) < metres(other)
    }
}

impl Watch {
    pub fn hear(&mut self, event: Event) {
        if event.change == Change::Left {
            self.outside.insert(event.entity, Spell::default());
        } else if let Some(spell) = self.outside.remove(&event.entity) {
            record(&mut self.faults, spell.fault, false);
        }
    }

    /// Call after each frame's events.
    pub fn look(&mut self, scene: &Scene, frame: u32, origins: &Origins) {
        for (&id, spell) in &mut self.outside {
            let Some(entity) = scene.entity(id).filter(|it| it.verdict() == Verdict::Outside && it.has_content())
            else {
                record(&mut self.faults, spell.fault.take(), false);
                continue;
            };
            // By bits, so that a NaN equals itself.
            let bits = |aabb: Aabb| [aabb.min, aabb.max].map(|corner| corner.to_array().map(f32::to_bits));
            let has_moved =
                bits(std::mem::replace(&mut spell.last_seen, entity.loose_bounds())) != bits(spell.last_seen);
            let report = || EntityReport::new(entity, scene.land());
            match &mut spell.fault {
                Some(fault) => {
                    fault.frames += 1;
                    if let Some(worse) = has_moved.then(report).filter(|now| fault.is_milder_than(now)) {
                        (fault.entity, fault.makeup) = (worse, Makeup::new(entity, origins));
                    }
                }
                none => {
                    *none = Some(Fault {
                        entity: report(),
                        makeup: Makeup::new(entity, origins),
                        first_frame: frame,
                        frames: 1,
                        spells: 1,
                        lasts_to_the_end: false,
                    })
                }
            }
        }
    }

    pub fn finish(mut self) -> Vec<Fault> {
        self.outside.into_values().for_each(|spell| record(&mut self.faults, spell.fault, true));
        self.faults.into_values().collect()
    }
}

fn record(faults: &mut BTreeMap<Entity, Fault>, spell: Option<Fault>, lasts_to_the_end: bool) {
    let Some(spell) = spell.filter(|spell| lasts_to_the_end || spell.frames > FRAMES_FORGIVEN) else { return };
    let id = spell.entity.id;
    if !lasts_to_the_end && faults.len() >= MAX_PAST_FAULTS && !faults.contains_key(&id) {
        return;
    }
    let fault = match faults.remove(&id) {
        Some(mut earlier) => {
            if earlier.is_milder_than(&spell.entity) {
                (earlier.entity, earlier.makeup) = (spell.entity, spell.makeup);
            }
            Fault { frames: earlier.frames + spell.frames, spells: earlier.spells + 1, ..earlier }
        }
        None => spell,
    };
    faults.insert(id, Fault { lasts_to_the_end, ..fault });
}
