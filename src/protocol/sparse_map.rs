use std::ops::{Index, IndexMut};

use super::EntityMap;
use crate::simd::Arithmetic;

/// An [`EntityMap`] for large values that few entities have. A page holds only their places in one list.
#[derive(Debug, Default)]
pub(crate) struct SparseMap<T> {
    /// One more than the index in `values`, or 0 if the number has never been written.
    places: EntityMap<u16>,
    values: Vec<T>,
    unwritten: T,
}

impl<T: Default> SparseMap<T> {
    /// Every number that has been written, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u16, &T)> {
        self.places.iter().filter_map(|(number, &place)| Some((number, self.values.get(index_of(place))?)))
    }

    /// A lookup by offset in one page.
    #[inline(always)]
    pub fn page<'a>(&'a self, page: usize) -> impl Fn(usize) -> Option<&'a T> {
        let (places, values) = (self.places.page(page), &self.values[..]);
        move |offset| values.get(index_of(*places?.get(offset)?))
    }

    /// `None` if the number has never been written.
    #[inline]
    pub fn get_mut(&mut self, number: u16) -> Option<&mut T> {
        self.values.get_mut(index_of(self.places[number]))
    }

    /// Resets a value without adding one.
    pub fn take(&mut self, number: u16) -> T {
        self.get_mut(number).map(std::mem::take).unwrap_or_default()
    }

    /// Requests the page table and the first values.
    #[inline(always)]
    pub fn prefetch(&self, lanes: impl Arithmetic) {
        self.places.pages().prefetch_table(lanes);
        lanes.prefetch(self.values.get(..8).unwrap_or(&self.values));
    }

    /// Requests a page's places.
    #[inline(always)]
    pub fn prefetch_page(&self, lanes: impl Arithmetic, page: usize) {
        self.places.page(page).into_iter().for_each(|places| lanes.prefetch(places));
    }

    #[cold]
    #[inline(never)]
    fn add(&mut self, number: u16) -> &mut T {
        self.places[number] = u16::try_from(self.values.len() + 1).expect("some of the host's numbers are never used");
        self.values.push_mut(T::default())
    }
}

#[inline(always)]
fn index_of(place: u16) -> usize {
    usize::from(place).wrapping_sub(1)
}

impl<T> Index<u16> for SparseMap<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, number: u16) -> &T {
        self.values.get(index_of(self.places[number])).unwrap_or(&self.unwritten)
    }
}

impl<T: Default> IndexMut<u16> for SparseMap<T> {
    #[inline(always)]
    fn index_mut(&mut self, number: u16) -> &mut T {
        match self.places[number] {
            0 => self.add(number),
            place => &mut self.values[index_of(place)],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::locate;

    #[test]
    fn it_agrees_with_an_entity_map() {
        let (mut rng, mut map, mut reference) =
            (fastrand::Rng::with_seed(1), SparseMap::default(), EntityMap::default());
        for value in 1..2000_u32 {
            let number = rng.u16(..40) + [0, 500, 65_495][rng.usize(..3)];
            match rng.u8(..3) {
                0 => assert_eq!(map.take(number), reference.take(number)),
                1 => (map[number], reference[number]) = (value, value),
                _ => assert_eq!(map.page(locate(number).0)(locate(number).1).map_or(0, |it| *it), reference[number]),
            }
            assert_eq!(map[number], reference[number]);
        }
        assert!(map.iter().filter(|it| *it.1 != 0).eq(reference.iter().filter(|it| *it.1 != 0)));
    }
}
