//! Which of an entity's parts are outside, and by how much.

use std::fmt;

use super::short_name;
use crate::{Aabb, EntityRef, Land, Overhang, PartSource, Reason, Side, Trespass};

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
}

/// A part that is outside. It displays as a clause, such as `its mesh is 1.10 m past the north border`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PartFault {
    /// Such as `its mesh` or `collider "Wall_collider"`.
    pub part: String,
    /// Its box.
    pub bounds: Aabb,
    /// Where it crosses the land's outer rectangle or the ceiling.
    pub overhangs: Vec<Overhang>,
    /// Where it is over a gap in the land.
    pub trespass: Option<Trespass>,
}

impl Finding {
    pub(super) fn new(entity: EntityRef, land: &Land) -> Option<Self> {
        let reason = entity.fault()?;
        let at_fault = entity.parts().filter(|part| part.fault.is_some());
        let mut faults: Vec<_> = at_fault.map(|part| (Some(part.source), PartFault::new(part.bounds, land))).collect();
        if faults.is_empty() {
            faults.push((None, PartFault::new(entity.bounds(), land)));
        }
        faults.sort_by(|(_, a), (_, b)| b.worst_metres().total_cmp(&a.worst_metres()));
        let part_count = faults.len();
        // Draining makes a new vector. Collecting in place would keep the capacity for all the parts.
        let listed = faults.drain(..part_count.min(MAX_PARTS_LISTED));
        let parts = listed.map(|(source, fault)| PartFault { part: describe(source), ..fault }).collect();
        Some(Self { reason, parts, part_count })
    }

    /// How far out the worst part is. It is infinite for a box that cannot be measured.
    pub fn worst_metres(&self) -> f32 {
        self.parts[0].worst_metres()
    }
}

fn describe(source: Option<PartSource>) -> String {
    match source {
        None => "its position".to_owned(),
        Some(PartSource::Mesh) => "its mesh".to_owned(),
        Some(PartSource::Collider) => "its collider".to_owned(),
        Some(PartSource::Text) => "its text".to_owned(),
        Some(PartSource::Nft) => "its NFT frame".to_owned(),
        Some(PartSource::Avatar) => "its avatar".to_owned(),
        Some(PartSource::Model { node, name, primitive, is_collider }) => {
            let kind = if is_collider { "collider" } else { "part" };
            let name = name
                .filter(|name| !name.is_empty())
                .map_or_else(|| format!("at node {node}"), |name| format!("\"{}\"", short_name(name)));
            if primitive == 0 { format!("{kind} {name}") } else { format!("{kind} {name} (primitive {primitive})") }
        }
    }
}

impl PartFault {
    fn new(bounds: Aabb, land: &Land) -> Self {
        let (mut overhangs, trespass) = (land.overhangs(&bounds), land.trespass(&bounds));
        // A notch on that side begins sooner than the outer rectangle ends, so the creator needs its figure.
        overhangs.retain(|outer| {
            trespass.and_then(|trespass| trespass.overhang).is_none_or(|inner| inner.side != outer.side)
        });
        Self { part: String::new(), bounds, overhangs, trespass }
    }

    /// Every side that the part crosses, with the one by which it enters a gap in the land.
    pub fn all_overhangs(&self) -> impl Iterator<Item = Overhang> {
        self.overhangs.iter().copied().chain(self.trespass.and_then(|trespass| trespass.overhang))
    }

    /// A box that cannot be measured is the worst of all.
    fn worst_metres(&self) -> f32 {
        self.all_overhangs().map(|overhang| overhang.metres).reduce(f32::max).unwrap_or(f32::INFINITY)
    }
}

impl fmt::Display for PartFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.bounds.is_valid() {
            return write!(f, "{} is not finite: look for a NaN or an infinity in it or an ancestor", self.part);
        }
        let trespass = self.trespass.map(|Trespass { parcel, overhang }| match overhang {
            Some(overhang) => format!("{}, over parcel {parcel}, which is not the scene's", past(overhang)),
            None => format!("over parcel {parcel}, which is not the scene's"),
        });
        let clauses: Vec<String> = self.overhangs.iter().copied().map(past).chain(trespass).collect();
        write!(f, "{} is {}", self.part, clauses.join(" and "))
    }
}

fn past(Overhang { side, metres }: Overhang) -> String {
    let metres = if metres < 1e7 { format!("{metres:.2}") } else { format!("{metres:.1e}") };
    match side {
        Side::Top => format!("{metres} m above the ceiling"),
        _ => format!("{metres} m past the {side} border"),
    }
}
