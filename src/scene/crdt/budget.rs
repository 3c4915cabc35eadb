use std::collections::BTreeSet;

use crate::protocol::{ComponentId, CrdtErrorKind};

const MAX_BYTES: usize = 256 << 20;
/// An entity's components are a sorted list, which this keeps short.
const MAX_KINDS: usize = 4096;
/// What a value costs beside its data.
const OVERHEAD: usize = 32;

/// What a scene's components other than Transforms take up, against the limits.
#[derive(Debug, Default)]
pub(in crate::scene) struct Budget {
    bytes: usize,
    kinds: BTreeSet<ComponentId>,
}

/// The most that a batch could add. It is worked out first, so that a batch over a limit changes nothing.
#[derive(Default)]
pub(in crate::scene) struct Quote {
    bytes: usize,
    new_kinds: BTreeSet<ComponentId>,
}

fn cost(data: Option<&[u8]>) -> usize {
    OVERHEAD + data.map_or(0, <[u8]>::len)
}

impl Budget {
    pub fn quote(&self, quote: &mut Quote, component: ComponentId, data: Option<&[u8]>) -> Result<(), CrdtErrorKind> {
        quote.bytes += cost(data);
        if self.bytes + quote.bytes > MAX_BYTES {
            return Err(CrdtErrorKind::OverLimit { what: "bytes of components", limit: MAX_BYTES });
        }
        let is_new = !self.kinds.contains(&component) && quote.new_kinds.insert(component);
        if is_new && self.kinds.len() + quote.new_kinds.len() > MAX_KINDS {
            return Err(CrdtErrorKind::OverLimit { what: "kinds of component", limit: MAX_KINDS });
        }
        Ok(())
    }

    pub fn accept(&mut self, quote: Quote) {
        self.kinds.extend(quote.new_kinds);
    }

    pub(super) fn hold(&mut self, data: Option<&[u8]>) {
        self.bytes += cost(data);
    }

    pub(super) fn release(&mut self, data: Option<&[u8]>) {
        self.bytes -= cost(data);
    }
}
