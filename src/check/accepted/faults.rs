//! The entries for faults, and which faults each allows.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::plain;
use crate::check::report::line_of;
use crate::check::{Fault, SceneReport};
use crate::{Side, json};

/// A fault may grow by this many metres, so that rounding never fails a check.
const SLACK: f64 = 0.01 + 1e-6;
const SIDES: [Side; 5] = [Side::West, Side::East, Side::South, Side::North, Side::Top];

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object with \"what\" and \"metres\"")]
pub struct AcceptedFault {
    what: String,
    /// A production build does not say which file made an entity.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    metres: Reach,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    collides: bool,
    /// `None` allows any number from one line of code, since what a control spawns depends on how often it is used.
    #[serde(default = "one", deserialize_with = "json::optional_whole_number")]
    count: Option<u64>,
}

/// How far past each of [`SIDES`]. It has no side if the fault cannot be measured.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, Metres>")]
struct Reach([Option<f64>; 5]);

#[derive(Deserialize)]
struct Metres(#[serde(deserialize_with = "json::optional_number")] Option<f64>);

/// Whether an entry collides, how many sides it crosses, and which. A class that sorts later allows more.
type Class = (bool, usize, [bool; 5]);

/// An entry, and the faults that have taken it so far.
struct Taken<'a> {
    entry: &'a AcceptedFault,
    count: u64,
    lines: Vec<&'a str>,
}

fn one() -> Option<u64> {
    Some(1)
}

/// The entries that allow these faults.
pub fn entries_for(faults: &[Fault]) -> Vec<AcceptedFault> {
    let mut entries = BTreeMap::<_, AcceptedFault>::new();
    for fault in faults {
        let (new, lines, is_played) = (AcceptedFault::of(fault), fault.lines(), fault.after.is_some());
        // At a corner, or with no line of code to go by, only faults that are equally far out share an entry.
        let is_exact = !is_played && (lines.is_empty() || new.class().1 > 1);
        let distances = is_exact.then(|| new.metres.0.map(|metres| metres.map(f64::to_bits)));
        let merge = |known: &mut AcceptedFault| {
            SIDES.into_iter().zip(new.metres.0).for_each(|(side, metres)| known.metres.extend(side, metres));
            known.count = known.count.filter(|_| !is_played).map(|count| count + 1);
        };
        entries.entry((lines, plain(&new.what), new.class(), distances)).and_modify(merge).or_insert(new);
    }
    let mut entries: Vec<_> = entries.into_values().collect();
    entries.sort_by(|a, b| (&a.file, &a.what).cmp(&(&b.file, &b.what)).then(a.compare(b)));
    entries
}

/// Moves the faults that `entries` allow to `accepted_faults`. Gives the number of entries that no fault took.
pub fn take(entries: &[AcceptedFault], report: &mut SceneReport) -> usize {
    // The entries for each thing, from the tightest up.
    let mut sorted: Vec<_> = entries.iter().collect();
    sorted.sort_by(|a, b| a.compare(b));
    let mut things = HashMap::<_, BTreeMap<_, Vec<_>>>::new();
    for entry in sorted {
        let list = things.entry(plain(&entry.what)).or_default().entry(entry.class()).or_default();
        list.push(Taken { entry, count: 0, lines: Vec::new() });
    }
    // The worst go first, so that a new fault that is no worse does not take an old one's entry.
    let mut found: Vec<_> = report.faults.iter().map(AcceptedFault::of).enumerate().collect();
    found.sort_by(|(_, a), (_, b)| b.compare(a));
    let mut is_accepted = vec![false; found.len()];
    for (index, fault) in found {
        let (Some(classes), lines) = (things.get_mut(&plain(&fault.what)), report.faults[index].lines()) else {
            continue;
        };
        let least = fault.metres.total() - SLACK * SIDES.len() as f64;
        let lists = classes.iter_mut().filter(|(class, _)| fault.is_within(**class));
        let mut candidates = lists.flat_map(|(_, list)| {
            let first = list.partition_point(|it| it.entry.metres.total() < least);
            list[first..].iter_mut()
        });
        if let Some(taken) = candidates.find(|it| it.has_room_for(&fault, &lines)) {
            (taken.count, taken.lines, is_accepted[index]) = (taken.count + 1, lines, true);
        }
    }
    let unused = things.values().flat_map(BTreeMap::values).flatten().filter(|taken| taken.count == 0).count();
    let mut is_accepted = is_accepted.into_iter();
    report.accepted_faults.extend(report.faults.extract_if(.., |_| is_accepted.next() == Some(true)));
    unused
}

impl Taken<'_> {
    fn has_room_for(&self, fault: &AcceptedFault, lines: &[&str]) -> bool {
        let is_in_file = self.entry.file.as_ref().zip(fault.file.as_ref()).is_none_or(|(a, b)| a == b);
        let mut sides = fault.metres.0.into_iter().zip(self.entry.metres.0);
        is_in_file
            && self.entry.count.map_or(self.count == 0 || self.lines == lines, |count| self.count < count)
            && sides.all(|(metres, limit)| metres <= limit.map(|limit| limit + SLACK))
    }
}

impl AcceptedFault {
    fn of(fault: &Fault) -> Self {
        let (entity, finding) = (&fault.entity, fault.finding());
        // A collider's component is left out, so that taking it away leaves the same thing.
        let components = || {
            let mut ids = fault.details.components.clone();
            if ids.len() > 1 {
                ids.retain(|id| *id != crate::ComponentId::MESH_COLLIDER);
            }
            ids.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        };
        let mut metres = Reach::default();
        if finding.worst_metres().is_finite() {
            for overhang in finding.parts.iter().flat_map(|part| part.all_overhangs()) {
                metres.extend(overhang.side, Some((f64::from(overhang.metres) * 100.0).round() / 100.0));
            }
        }
        Self {
            what: entity.name.clone().or_else(|| entity.model.clone()).unwrap_or_else(components),
            file: fault.lines().last().map(|line| line_of(line).to_owned()),
            metres,
            collides: fault.is_collider(),
            count: one(),
        }
    }

    fn class(&self) -> Class {
        (self.collides, self.metres.0.iter().flatten().count(), self.metres.0.map(|metres| metres.is_some()))
    }

    /// What cannot be measured is not within what can.
    fn is_within(&self, (collides, count, sides): Class) -> bool {
        let (_, own_count, own) = self.class();
        self.collides <= collides && (own_count > 0 || count == 0) && own.into_iter().zip(sides).all(|(a, b)| a <= b)
    }

    fn compare(&self, other: &Self) -> std::cmp::Ordering {
        self.class().cmp(&other.class()).then(self.metres.total().total_cmp(&other.metres.total()))
    }
}

impl Reach {
    fn extend(&mut self, side: Side, metres: Option<f64>) {
        let known = &mut self.0[side as usize];
        *known = known.iter().copied().chain(metres).reduce(f64::max);
    }

    fn total(&self) -> f64 {
        self.0.iter().flatten().sum()
    }
}

impl TryFrom<BTreeMap<String, Metres>> for Reach {
    type Error = String;

    fn try_from(sides: BTreeMap<String, Metres>) -> Result<Self, String> {
        let mut reach = Self::default();
        for (name, Metres(metres)) in sides {
            let side = SIDES.into_iter().find(|side| side.to_string() == plain(&name));
            reach.extend(side.ok_or_else(|| format!("{name:?} is not west, east, south, north or top"))?, metres);
        }
        Ok(reach)
    }
}

impl Serialize for Reach {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(SIDES.iter().zip(self.0).filter_map(|(side, metres)| Some((side.to_string(), metres?))))
    }
}
