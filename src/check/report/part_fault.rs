//! One part that is outside, and the words for it.

use std::fmt;

use super::short_name;
use crate::bounds::Breach;
use crate::{Aabb, Land, Overhang, Parcel, PartSource, Side, Trespass};

/// A part that is outside. It displays as a clause, such as `its mesh is 1.10 m past the north border`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PartFault {
    /// Such as `its mesh` or `collider "Wall_collider"`.
    pub part: String,
    /// Whether it is an invisible collider.
    pub is_collider: bool,
    /// The box around it.
    pub bounds: Aabb,
    /// Where it crosses the land's outer rectangle or the ceiling.
    pub overhangs: Vec<Overhang>,
    /// Where it is over a gap in the land.
    pub trespass: Option<Trespass>,
    /// Whether those figures are its box's, although the fit is by geometry.
    pub measures_box: bool,
    /// Whether the land goes on beyond the gap that it enters, as round a courtyard.
    is_gap_inside: bool,
}

pub(super) fn is_collider(source: PartSource) -> bool {
    matches!(source, PartSource::Collider | PartSource::Model { is_collider: true, .. })
}

fn describe(source: Option<PartSource>) -> String {
    let name = match source {
        None => "its position",
        Some(PartSource::Mesh) => "its mesh",
        Some(PartSource::Collider) => "its collider",
        Some(PartSource::Text) => "its text",
        Some(PartSource::Nft) => "its NFT frame",
        Some(PartSource::Avatar) => "its avatar",
        Some(PartSource::Model { node, name, primitive, is_collider }) => {
            let kind = if is_collider { "collider" } else { "part" };
            let name = name
                .filter(|name| !name.is_empty())
                .map_or_else(|| format!("at node {node}"), |name| format!("\"{}\"", short_name(name)));
            return if primitive == 0 {
                format!("{kind} {name}")
            } else {
                format!("{kind} {name} (primitive {primitive})")
            };
        }
    };
    name.to_owned()
}

impl PartFault {
    pub(in crate::check) fn new(land: &Land, source: Option<PartSource>, breach: Breach) -> Self {
        let Breach { bounds, overhangs, trespass, measures_box, .. } = breach;
        let (part, is_collider) = (describe(source), source.is_some_and(is_collider));
        let is_gap_inside =
            trespass.and_then(|it| Some(has_parcel_beyond(land, it.parcel, it.overhang?.side))) == Some(true);
        Self { part, is_collider, bounds, overhangs, trespass, measures_box, is_gap_inside }
    }

    /// Every side that the part crosses, with the one by which it enters a gap in the land.
    pub fn all_overhangs(&self) -> impl Iterator<Item = Overhang> {
        self.overhangs.iter().copied().chain(self.trespass.and_then(|trespass| trespass.overhang))
    }
}

impl fmt::Display for PartFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.bounds.is_valid() {
            return write!(f, "{} is not finite: look for a NaN or an infinity in it or an ancestor", self.part);
        }
        let trespass = self.trespass.map(|Trespass { parcel, overhang }| {
            let over = format!("over parcel {parcel}, which is not the scene's");
            match overhang {
                Some(overhang) if self.is_gap_inside => format!("{}, {over}", into_a_gap(overhang)),
                Some(overhang) => format!("{}, {over}", past(overhang)),
                None => over,
            }
        });
        let mut clauses: Vec<String> = self.overhangs.iter().copied().map(past).chain(trespass).collect();
        let (last, of_box) =
            (clauses.pop().unwrap_or_default(), if self.measures_box { "the box around " } else { "" });
        write!(
            f,
            "{of_box}{} is {}{}{last}",
            self.part,
            clauses.join(", "),
            if clauses.is_empty() { "" } else { " and " }
        )
    }
}

fn has_parcel_beyond(land: &Land, gap: Parcel, side: Side) -> bool {
    let [x, z] = [[-1, 0], [1, 0], [0, -1], [0, 1], [0, 0]][side as usize];
    let steps = 1..=(land.diagonal() / Parcel::SIZE) as i32;
    steps.map(|step| Parcel::new(gap.x + x * step, gap.z + z * step)).any(|it| land.has_parcel(it))
}

fn figure(metres: f32) -> String {
    if metres < 1e7 { format!("{metres:.2}") } else { format!("{metres:.1e}") }
}

/// "Past the north border" would send a creator to the far side of the land.
fn into_a_gap(Overhang { side, metres }: Overhang) -> String {
    let from = [Side::East, Side::West, Side::North, Side::South, Side::Top][side as usize];
    format!("{} m into a gap in the land from the {from}", figure(metres))
}

fn past(Overhang { side, metres }: Overhang) -> String {
    let metres = figure(metres);
    match side {
        Side::Top => format!("{metres} m above the ceiling"),
        _ => format!("{metres} m past the {side} border"),
    }
}
