use smallvec::SmallVec;

use super::value::Value;
use crate::protocol::ComponentId;

/// What fits beside a component and a timestamp in sixteen bytes. A plain box or sphere takes two.
const LONE_BYTES: usize = 6;

/// The last write to one component. It has no data if it was a delete.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    pub component: ComponentId,
    pub timestamp: u32,
    pub data: Option<&'a [u8]>,
}

/// An entity's cells. The commonest entity has only a primitive beside its Transform, and that allocates nothing.
#[derive(Debug, Default)]
pub(super) enum Cells {
    #[default]
    Empty,
    Lone {
        component: ComponentId,
        timestamp: u32,
        length: u8,
        bytes: [u8; LONE_BYTES],
    },
    /// Sorted by component.
    Listed(Box<SmallVec<[Stored; 2]>>),
}

#[derive(Debug)]
pub(super) struct Stored {
    component: ComponentId,
    timestamp: u32,
    value: Value,
}

impl Cells {
    pub fn iter(&self) -> impl Iterator<Item = Cell<'_>> {
        self.lone().into_iter().chain(self.listed().iter().map(Stored::cell))
    }

    pub fn get(&self, component: ComponentId) -> Option<Cell<'_>> {
        let listed = || Some(self.listed()[search(self.listed(), component).ok()?].cell());
        self.lone().filter(|lone| lone.component == component).or_else(listed)
    }

    pub fn set(&mut self, cell: Cell) {
        let Cell { component, timestamp, data } = cell;
        if let Self::Listed(list) = self {
            return set_in(list, cell);
        }
        let other = self.lone().filter(|lone| lone.component != component);
        *self = match data.filter(|data| other.is_none() && data.len() <= LONE_BYTES) {
            Some(data) => {
                let mut bytes = [0; LONE_BYTES];
                bytes[..data.len()].copy_from_slice(data);
                Self::Lone { component, timestamp, length: data.len() as u8, bytes }
            }
            None => {
                let mut list = Box::default();
                other.into_iter().chain([cell]).for_each(|cell| set_in(&mut list, cell));
                Self::Listed(list)
            }
        };
    }

    fn lone(&self) -> Option<Cell<'_>> {
        let Self::Lone { component, timestamp, length, ref bytes } = *self else { return None };
        Some(Cell { component, timestamp, data: Some(&bytes[..length.into()]) })
    }

    fn listed(&self) -> &[Stored] {
        if let Self::Listed(list) = self { list } else { &[] }
    }
}

impl Stored {
    fn cell(&self) -> Cell<'_> {
        Cell { component: self.component, timestamp: self.timestamp, data: self.value.get() }
    }
}

fn search(list: &[Stored], component: ComponentId) -> Result<usize, usize> {
    list.binary_search_by_key(&component, |stored| stored.component)
}

fn set_in(list: &mut SmallVec<[Stored; 2]>, Cell { component, timestamp, data }: Cell) {
    let index = search(list, component).unwrap_or_else(|index| {
        list.insert(index, Stored { component, timestamp, value: Value::Deleted });
        index
    });
    list[index].timestamp = timestamp;
    list[index].value.set(data);
}
