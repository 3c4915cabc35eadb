use super::Result;
use crate::assets::ModelErrorKind;

const MAX_BYTES: usize = 512 << 20;
const FREE_NUMBERS: usize = 1 << 22;
const NUMBERS_PER_BYTE: usize = 64;
const MAX_NUMBERS: usize = 1 << 28;

/// Bounds the time and memory that one model takes. Accessors may share bytes, have none, or be packed to almost none,
/// so a small file can describe endless vertices. It may have a few numbers read, and more for each of its bytes.
pub(super) struct Allowance {
    stored: usize,
    unpacked: usize,
    numbers: usize,
    multiple: usize,
}

impl Allowance {
    pub fn for_bounds(file_length: usize) -> Self {
        Self { stored: file_length, unpacked: 0, numbers: 0, multiple: 1 }
    }

    /// Drawing reads more of each vertex than bounds do.
    #[cfg(feature = "render")]
    pub fn for_drawing(file_length: usize) -> Self {
        Self { multiple: 2, ..Self::for_bounds(file_length) }
    }

    pub fn spend(&mut self, numbers: usize) -> Result<()> {
        self.numbers = self.numbers.saturating_add(numbers);
        if self.numbers > self.most_numbers() {
            let what = "vertex numbers, for a file of its size";
            return Err(ModelErrorKind::OverLimit { what, limit: self.most_numbers() });
        }
        Ok(())
    }

    /// Counts a buffer's file, which earns more numbers.
    pub fn load(&mut self, bytes: usize) -> Result<()> {
        self.stored = self.stored.saturating_add(bytes);
        self.check_size()
    }

    /// Counts what a decoder makes, which earns nothing.
    pub fn unpack(&mut self, bytes: usize) -> Result<()> {
        self.unpacked = self.unpacked.saturating_add(bytes);
        self.spend(bytes / size_of::<f32>())?;
        self.check_size()
    }

    /// The most bytes that [`Self::unpack`] would take.
    pub fn room(&self) -> usize {
        let numbers = self.most_numbers().saturating_sub(self.numbers);
        MAX_BYTES.saturating_sub(self.size()).min(numbers * size_of::<f32>())
    }

    fn most_numbers(&self) -> usize {
        let earned = self.stored.saturating_mul(NUMBERS_PER_BYTE).saturating_add(FREE_NUMBERS);
        earned.saturating_mul(self.multiple).min(MAX_NUMBERS)
    }

    fn size(&self) -> usize {
        self.stored.saturating_add(self.unpacked)
    }

    fn check_size(&self) -> Result<()> {
        if self.size() > MAX_BYTES {
            return Err(ModelErrorKind::OverLimit { what: "bytes, with its buffers", limit: MAX_BYTES });
        }
        Ok(())
    }
}
