use std::ops::{Index, IndexMut};

use crate::simd::Arithmetic;

/// How many consecutive entity numbers are stored together. A `u64` holds one flag for each.
pub(crate) const PAGE: usize = 64;
/// The first page of a scene's own entities. Those before it are the host's.
pub(crate) const FIRST_PAGE: usize = super::Entity::FIRST_NUMBER as usize / PAGE;

/// The page of an entity number, and its offset in that page.
#[inline(always)]
pub(crate) fn locate(number: u16) -> (usize, usize) {
    (usize::from(number) / PAGE, usize::from(number) % PAGE)
}

/// The inverse of [`locate`].
#[inline(always)]
pub(crate) fn number_at(page: usize, offset: usize) -> u16 {
    (page * PAGE + offset) as u16
}

/// Pages that are allocated on first write, so that a scene pays for the numbers that it uses and not for the highest.
#[derive(Debug)]
pub(crate) struct Pages<P>(Vec<Option<Box<P>>>);

impl<P> Default for Pages<P> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<P> Pages<P> {
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<&P> {
        self.0.get(index)?.as_deref()
    }

    #[inline(always)]
    pub fn get_mut(&mut self, index: usize) -> Option<&mut P> {
        self.0.get_mut(index)?.as_deref_mut()
    }

    #[inline(always)]
    pub fn get_or_add(&mut self, index: usize, new: impl FnOnce() -> P) -> &mut P {
        if self.get(index).is_none() {
            self.add(index, new);
        }
        self.get_mut(index).expect("the page was just added")
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &P)> {
        self.0.iter().enumerate().filter_map(|(index, page)| Some((index, page.as_deref()?)))
    }

    /// Lends one page to change, beside the others to read.
    #[inline(always)]
    pub fn with_page_taken(&mut self, index: usize, work: impl FnOnce(&mut P, &Self)) {
        if let Some(mut page) = self.0.get_mut(index).and_then(Option::take) {
            work(&mut page, self);
            self.0[index] = Some(page);
        }
    }

    /// One more than the index of the last page.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Requests the entries of a scene's first pages.
    #[inline(always)]
    pub fn prefetch_table(&self, lanes: impl Arithmetic) {
        lanes.prefetch_lines(self.0.as_ptr().wrapping_add(FIRST_PAGE).cast(), 2);
    }

    #[cold]
    #[inline(never)]
    fn add(&mut self, index: usize, new: impl FnOnce() -> P) {
        if self.0.len() <= index {
            self.0.resize_with(index + 1, || None);
        }
        self.0[index] = Some(Box::new(new()));
    }
}

/// A value for each entity number, which is the default until it is written.
#[derive(Debug, Default)]
pub(crate) struct EntityMap<T> {
    pages: Pages<[T; PAGE]>,
    unwritten: T,
}

impl<T: Default> EntityMap<T> {
    /// Every number whose page has been written, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u16, &T)> {
        self.pages.iter().flat_map(|(index, page)| {
            page.iter().enumerate().map(move |(offset, value)| (number_at(index, offset), value))
        })
    }

    #[inline(always)]
    pub fn page(&self, index: usize) -> Option<&[T; PAGE]> {
        self.pages.get(index)
    }

    /// Adds the page if it is missing.
    #[inline(always)]
    pub fn page_mut(&mut self, index: usize) -> &mut [T; PAGE] {
        self.pages.get_or_add(index, || std::array::from_fn(|_| T::default()))
    }

    #[inline(always)]
    pub fn existing_page_mut(&mut self, index: usize) -> Option<&mut [T; PAGE]> {
        self.pages.get_mut(index)
    }

    #[inline(always)]
    pub fn pages(&self) -> &Pages<[T; PAGE]> {
        &self.pages
    }

    /// `None` if the number's page has never been written.
    #[inline]
    pub fn get_mut(&mut self, number: u16) -> Option<&mut T> {
        let (page, offset) = locate(number);
        Some(&mut self.pages.get_mut(page)?[offset])
    }

    /// Resets a value without adding a page for it.
    pub fn take(&mut self, number: u16) -> T {
        self.get_mut(number).map(std::mem::take).unwrap_or_default()
    }
}

impl<T> Index<u16> for EntityMap<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, number: u16) -> &T {
        let (page, offset) = locate(number);
        self.pages.get(page).map_or(&self.unwritten, |page| &page[offset])
    }
}

impl<T: Default> IndexMut<u16> for EntityMap<T> {
    #[inline(always)]
    fn index_mut(&mut self, number: u16) -> &mut T {
        let (page, offset) = locate(number);
        &mut self.page_mut(page)[offset]
    }
}
