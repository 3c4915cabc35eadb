use crate::protocol::{FIRST_PAGE, PAGE, locate};

/// The parent whose matrix applies to each entity. They lie in one array, because an update may scan them all.
#[derive(Debug, Default)]
pub(super) struct Parents(Vec<ParentPage>);

#[derive(Clone, Debug)]
pub(super) struct ParentPage {
    pub has_parent: u64,
    pub has_parent_in_page: u64,
    /// Zero for the root.
    pub numbers: [u16; PAGE],
}

const ROOTS: ParentPage = ParentPage { has_parent: 0, has_parent_in_page: 0, numbers: [0; PAGE] };

impl Parents {
    #[inline(always)]
    pub fn page(&self, index: usize) -> &ParentPage {
        self.0.get(index.wrapping_sub(FIRST_PAGE)).unwrap_or(&ROOTS)
    }

    /// The pages from [`FIRST_PAGE`] up to the last that has a child.
    #[inline(always)]
    pub fn pages(&self) -> &[ParentPage] {
        &self.0
    }

    #[inline]
    pub fn set(&mut self, number: u16, parent: Option<u16>) {
        let (index, offset) = locate(number);
        if parent.is_some() && self.0.len() + FIRST_PAGE <= index {
            self.0.resize(index + 1 - FIRST_PAGE, ROOTS);
        }
        if let Some(page) = self.0.get_mut(index.wrapping_sub(FIRST_PAGE)) {
            let with = |bits: u64, is_set: bool| bits & !(1 << offset) | u64::from(is_set) << offset;
            page.has_parent = with(page.has_parent, parent.is_some());
            page.has_parent_in_page = with(page.has_parent_in_page, parent.is_some_and(|it| locate(it).0 == index));
            page.numbers[offset] = parent.unwrap_or(0);
        }
    }
}
