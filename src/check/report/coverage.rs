//! How much of a scene the check reached.

use std::collections::BTreeMap;

/// A scene can make controls without end.
const MAX_ITEMS: usize = 20_000;

/// What the check found in a scene, and how much of that it used.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Coverage {
    /// Each action of each clickable entity, and each UI control.
    pub controls: Tally,
    /// The controls that no player could use, and why. They are among the unused ones.
    pub unreachable: Vec<String>,
    /// The trigger areas that a player can set off.
    pub triggers: Tally,
    /// The scene's parcels, if the guest played or a players file was replayed.
    pub parcels: Tally,
    /// The clips of the models that were shown.
    pub clips: Tally,
    /// The models among the files that are deployed.
    pub models: Tally,
    /// The calls that failed because the check is offline, such as `GET https://example.org/score`.
    pub failed_calls: Vec<String>,
}

/// Things of one kind, by their labels, and whether each was used.
#[derive(Clone, Debug, Default)]
pub struct Tally(BTreeMap<String, bool>);

impl Coverage {
    /// Each tally, with its name.
    pub fn tallies(&self) -> [(&'static str, &Tally); 5] {
        let Self { controls, triggers, parcels, clips, models, .. } = self;
        [("controls", controls), ("triggers", triggers), ("parcels", parcels), ("clips", clips), ("models", models)]
    }
}

impl Tally {
    /// How many were found.
    pub fn found(&self) -> usize {
        self.0.len()
    }

    /// How many of them were used.
    pub fn used(&self) -> usize {
        self.found() - self.unused().count()
    }

    /// The labels of the others, in order.
    pub fn unused(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, is_used)| !**is_used).map(|(label, _)| label.as_str())
    }

    /// A label that is added twice counts once, and as used if it ever was.
    pub(in crate::check) fn add(&mut self, label: String, is_used: bool) {
        if self.0.len() < MAX_ITEMS || self.0.contains_key(&label) {
            *self.0.entry(label).or_default() |= is_used;
        }
    }
}
