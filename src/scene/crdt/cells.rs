use std::ops::{Deref, DerefMut};
use std::{mem, slice};

use super::value::Value;
use crate::protocol::ComponentId;

/// The last write to one component.
#[derive(Debug)]
pub(super) struct Cell {
    pub component: ComponentId,
    pub timestamp: u32,
    pub value: Value,
}

/// An entity's cells, sorted by component. It is no larger than one, where a `SmallVec` would add a word.
#[derive(Debug)]
pub(super) enum Cells {
    One(Cell),
    Any(Vec<Cell>),
}

impl Cells {
    pub fn insert(&mut self, index: usize, cell: Cell) {
        let mut cells = match mem::take(self) {
            Self::Any(cells) if cells.is_empty() => return *self = Self::One(cell),
            Self::Any(cells) => cells,
            Self::One(first) => {
                let mut cells = Vec::with_capacity(2);
                cells.push(first);
                cells
            }
        };
        cells.insert(index, cell);
        *self = Self::Any(cells);
    }
}

impl Default for Cells {
    fn default() -> Self {
        Self::Any(Vec::new())
    }
}

impl Deref for Cells {
    type Target = [Cell];

    fn deref(&self) -> &[Cell] {
        match self {
            Self::One(cell) => slice::from_ref(cell),
            Self::Any(cells) => cells,
        }
    }
}

impl DerefMut for Cells {
    fn deref_mut(&mut self) -> &mut [Cell] {
        match self {
            Self::One(cell) => slice::from_mut(cell),
            Self::Any(cells) => cells,
        }
    }
}
