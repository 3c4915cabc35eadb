/// The next column in an entity's list of cells, and three bits of state. Packing them keeps a cell at four bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Link(u16);

impl Link {
    #[inline(always)]
    pub fn new(column: Option<usize>, state: u8) -> Self {
        Self((column.map_or(0, |index| index as u16 + 1)) << 3 | u16::from(state))
    }

    #[inline(always)]
    pub fn column(self) -> Option<usize> {
        usize::from(self.0 >> 3).checked_sub(1)
    }

    #[inline(always)]
    pub fn state(self) -> u8 {
        self.0 as u8 & 7
    }

    #[inline(always)]
    pub fn set_state(&mut self, state: u8) {
        self.0 = self.0 & !7 | u16::from(state);
    }
}
