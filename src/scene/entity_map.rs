use std::ops::{Index, IndexMut};

const PAGE: usize = 64;

/// A value for each entity number, the default until it is written.
///
/// Pages come as they are needed, so a scene pays for the numbers that it uses and not for the highest.
#[derive(Debug, Default)]
pub(super) struct EntityMap<T> {
    pages: Vec<Option<Box<[T; PAGE]>>>,
    unwritten: T,
}

impl<T: Default> EntityMap<T> {
    /// Every number whose page has been written, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u16, &T)> {
        self.pages.iter().enumerate().filter_map(|(index, page)| Some((index, page.as_ref()?))).flat_map(
            |(index, page)| page.iter().enumerate().map(move |(offset, value)| ((index * PAGE + offset) as u16, value)),
        )
    }

    /// Resets a value without adding a page for it.
    pub fn take(&mut self, number: u16) -> T {
        match self.pages.get_mut(usize::from(number) / PAGE) {
            Some(Some(page)) => std::mem::take(&mut page[usize::from(number) % PAGE]),
            _ => T::default(),
        }
    }

    #[cold]
    fn add_page(&mut self, index: usize) {
        if self.pages.len() <= index {
            self.pages.resize_with(index + 1, || None);
        }
        self.pages[index] = Some(Box::new(std::array::from_fn(|_| T::default())));
    }
}

impl<T> Index<u16> for EntityMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, number: u16) -> &T {
        match self.pages.get(usize::from(number) / PAGE) {
            Some(Some(page)) => &page[usize::from(number) % PAGE],
            _ => &self.unwritten,
        }
    }
}

impl<T: Default> IndexMut<u16> for EntityMap<T> {
    #[inline]
    fn index_mut(&mut self, number: u16) -> &mut T {
        let index = usize::from(number) / PAGE;
        if !matches!(self.pages.get(index), Some(Some(_))) {
            self.add_page(index);
        }
        &mut self.pages[index].as_mut().expect("the page was just added")[usize::from(number) % PAGE]
    }
}
