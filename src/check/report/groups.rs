//! Faults that one line of code makes are one entry, and the worst entries come first.

use std::collections::HashMap;

use super::{Fault, SceneReport};
use crate::ComponentId;

impl Fault {
    /// Whether something that stops players or the pointer is outside.
    pub fn is_collider(&self) -> bool {
        self.finding().parts.iter().any(|part| part.is_collider)
    }

    /// The calls that made its entity, as `file:line`. A helper's own line is the same for all its callers, so the
    /// whole list is needed to tell them apart.
    pub(in crate::check) fn lines(&self) -> Vec<&str> {
        self.details.made_at.iter().map(|place| line_of(place)).collect()
    }

    /// What it has in common with the same fault in another run, where its entity may have another id.
    pub(in crate::check) fn signature(&self) -> (&[String], [&Option<String>; 2], &[ComponentId]) {
        (&self.details.made_at, [&self.entity.name, &self.entity.model], &self.details.components)
    }
}

impl SceneReport {
    /// Indices into [`faults`](Self::faults), in one group for each line of code that made their entities.
    ///
    /// The groups, and the faults in each, have colliders before the rest, and then the furthest out first.
    pub fn fault_groups(&self) -> Vec<Vec<usize>> {
        let mut order: Vec<_> = self.faults.iter().enumerate().collect();
        order.sort_by(|(_, a), (_, b)| {
            let by_distance = b.finding().worst_metres().total_cmp(&a.finding().worst_metres());
            b.is_collider().cmp(&a.is_collider()).then(by_distance)
        });
        let (mut groups, mut by_lines) = (Vec::<Vec<_>>::new(), HashMap::new());
        for (index, fault) in order {
            let (lines, new) = (fault.lines(), groups.len());
            let group = if lines.is_empty() { new } else { *by_lines.entry(lines).or_insert(new) };
            if group == new {
                groups.push(Vec::new());
            }
            groups[group].push(index);
        }
        groups
    }
}

/// `file:line:column` without its column.
pub(in crate::check) fn line_of(place: &str) -> &str {
    place.rsplit_once(':').map_or(place, |(line, _)| line)
}
