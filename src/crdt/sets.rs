use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::ComponentId;
use super::budget::Budget;

/// How many values a grow-only set keeps.
const SET_SIZE: usize = 100;

/// A scene's grow-only sets, by entity number and component.
#[derive(Debug, Default)]
pub(super) struct Sets {
    sets: BTreeMap<(u16, ComponentId), Set>,
    /// The sets that have values for the scene to collect.
    unsent: BTreeSet<(u16, ComponentId)>,
}

/// Values ordered as writes are: by timestamp, length and bytes. The flag says that the scene has yet to collect it.
type Set = BTreeMap<(u32, usize, Box<[u8]>), bool>;

fn keys_of(number: u16) -> RangeInclusive<(u16, ComponentId)> {
    (number, ComponentId(0))..=(number, ComponentId(u32::MAX))
}

impl Sets {
    /// Says whether the value is new.
    pub fn insert(
        &mut self,
        number: u16,
        component: ComponentId,
        timestamp: u32,
        data: &[u8],
        is_unsent: bool,
        budget: &mut Budget,
    ) -> bool {
        let set = self.sets.entry((number, component)).or_default();
        let count = set.len();
        self.unsent.extend(is_unsent.then_some((number, component)));
        *set.entry((timestamp, data.len(), data.into())).or_default() |= is_unsent;
        let is_new = set.len() > count;
        if is_new {
            budget.hold(component, data);
        }
        if set.len() > SET_SIZE
            && let Some(((_, _, oldest), _)) = set.pop_first()
        {
            budget.release(component, &oldest);
        }
        is_new
    }

    pub fn latest_timestamp(&self, number: u16, component: ComponentId) -> u32 {
        self.sets.get(&(number, component)).and_then(Set::last_key_value).map_or(0, |(&(timestamp, ..), _)| timestamp)
    }

    pub fn values(&self, number: u16, component: ComponentId) -> impl Iterator<Item = &[u8]> {
        self.sets.get(&(number, component)).into_iter().flat_map(Set::keys).map(|(_, _, data)| &data[..])
    }

    pub fn has_any(&self, number: u16) -> bool {
        self.sets.range(keys_of(number)).next().is_some()
    }

    pub fn remove(&mut self, number: u16, budget: &mut Budget) {
        for ((_, component), set) in self.sets.extract_if(keys_of(number), |_, _| true) {
            set.keys().for_each(|(_, _, data)| budget.release(component, data));
        }
    }

    /// Every value, after its entity's number, its component and its timestamp.
    pub fn iter(&self) -> impl Iterator<Item = (u16, ComponentId, u32, &[u8])> {
        self.sets.iter().flat_map(|(&(number, component), set)| {
            set.keys().map(move |(timestamp, _, data)| (number, component, *timestamp, &data[..]))
        })
    }

    /// Visits the values that the scene has yet to collect, which then count as sent.
    pub fn take_unsent(&mut self, mut visit: impl FnMut(u16, ComponentId, u32, &[u8])) {
        while let Some((number, component)) = self.unsent.pop_first() {
            for ((timestamp, _, data), is_unsent) in self.sets.get_mut(&(number, component)).into_iter().flatten() {
                if std::mem::take(is_unsent) {
                    visit(number, component, *timestamp, data);
                }
            }
        }
    }
}
