//! The limits on what a scene's components take up. Transforms are not counted, since entity numbers limit them.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{ComponentId, CrdtErrorKind, CrdtState};
use crate::protocol::locate;

const MAX_BYTES: usize = 256 << 20;
const MAX_KINDS: usize = 4096;
/// What a value costs beside its data.
const VALUE_OVERHEAD: usize = 32;
/// What a page of a column's cells costs, with their timestamps.
const PAGE_BYTES: usize = 512;
/// What a step of a sequence costs once it is decoded and has begun. Its data may be just two bytes.
const STEP_BYTES: usize = 640;

#[derive(Debug, Default)]
pub(super) struct Budget {
    bytes: usize,
}

/// The most that a batch could add. It is worked out first, so that a batch over a limit changes nothing.
#[derive(Default)]
pub(crate) struct CostEstimate {
    bytes: usize,
    new_kinds: BTreeSet<ComponentId>,
    new_pages: FxHashSet<(ComponentId, u16)>,
}

#[inline]
fn cost(component: ComponentId, data: &[u8]) -> usize {
    VALUE_OVERHEAD + data.len() + if component == ComponentId::TWEEN_SEQUENCE { STEP_BYTES * steps(data) } else { 0 }
}

/// The most that one write can add, which is quicker to work out than an estimate.
#[inline]
pub(crate) fn greatest_cost(component: ComponentId, data: &[u8]) -> usize {
    cost(component, data) + PAGE_BYTES
}

/// Counts a sequence's steps without allocating. Malformed data counts as the most that it could hold.
fn steps(sequence: &[u8]) -> usize {
    #[derive(prost::Message)]
    struct Steps {
        #[prost(message, repeated, tag = "1")]
        steps: Vec<()>,
    }
    <Steps as prost::Message>::decode(sequence).map_or(sequence.len() / 2, |it| it.steps.len())
}

impl Budget {
    #[inline]
    pub fn hold(&mut self, component: ComponentId, data: &[u8]) {
        self.bytes += cost(component, data);
    }

    #[inline]
    pub fn release(&mut self, component: ComponentId, data: &[u8]) {
        self.bytes -= cost(component, data);
    }

    pub fn hold_page(&mut self) {
        self.bytes += PAGE_BYTES;
    }
}

impl CrdtState {
    /// Adds one write to the estimate. It is an error if the estimate then passes a limit.
    #[inline]
    pub fn estimate(
        &self,
        estimate: &mut CostEstimate,
        number: u16,
        id: ComponentId,
        data: &[u8],
    ) -> Result<(), CrdtErrorKind> {
        estimate.bytes += cost(id, data);
        let column = self.column(id);
        if !column.is_some_and(|column| column.has_page(number))
            && estimate.new_pages.insert((id, locate(number).0 as u16))
        {
            estimate.bytes += PAGE_BYTES;
            if column.is_none()
                && estimate.new_kinds.insert(id)
                && self.columns.len() + estimate.new_kinds.len() > MAX_KINDS
            {
                return Err(CrdtErrorKind::OverLimit { what: "kinds of component", limit: MAX_KINDS });
            }
        }
        if self.budget.bytes + estimate.bytes > MAX_BYTES {
            return Err(CrdtErrorKind::OverLimit { what: "bytes of components", limit: MAX_BYTES });
        }
        Ok(())
    }

    /// Whether this many more bytes and kinds of component are within the limits.
    #[inline]
    pub fn has_room_for(&self, bytes: usize, kinds: usize) -> bool {
        self.budget.bytes + bytes <= MAX_BYTES && self.columns.len() + kinds <= MAX_KINDS
    }

    /// Counts the estimate's kinds of component against the limit, including those that are only appended to.
    pub fn accept(&mut self, estimate: CostEstimate) {
        for component in estimate.new_kinds {
            self.add_column(component);
        }
    }
}
