use super::Result;
use crate::assets::ModelErrorKind;

const MAX_BYTES: usize = 512 << 20;
const FREE_NUMBERS: usize = 1 << 22;
const NUMBERS_PER_BYTE: usize = 64;
const MAX_NUMBERS: usize = 1 << 28;

/// Bounds the time and memory that one model takes.
///
/// Accessors may share bytes, have none, or be compressed to almost none, so a small file can describe endless
/// vertices. A file may therefore have a fixed count of numbers read, and more for each of its bytes.
pub(super) struct DecodeBudget {
    max_numbers: usize,
    numbers: usize,
    /// The files, and what has been decoded from them.
    bytes: usize,
    kept_bytes: usize,
}

impl DecodeBudget {
    pub fn for_geometry(stored_bytes: usize) -> Self {
        Self::new(stored_bytes, 1)
    }

    /// Drawing reads more numbers for each vertex.
    pub fn for_render_data(stored_bytes: usize) -> Self {
        Self::new(stored_bytes, 2)
    }

    fn new(stored_bytes: usize, multiple: usize) -> Self {
        let numbers = stored_bytes.saturating_mul(NUMBERS_PER_BYTE).saturating_add(FREE_NUMBERS);
        let max_numbers = numbers.saturating_mul(multiple).min(MAX_NUMBERS);
        Self { max_numbers, numbers: 0, bytes: stored_bytes, kept_bytes: 0 }
    }

    /// Counts numbers that are about to be read or computed.
    pub fn spend(&mut self, numbers: usize) -> Result<()> {
        self.numbers = self.numbers.saturating_add(numbers);
        if self.numbers > self.max_numbers {
            let what = "vertex numbers and keys, for a file of its size";
            return Err(ModelErrorKind::OverLimit { what, limit: self.max_numbers });
        }
        Ok(())
    }

    /// Counts bytes that a decoder is about to make.
    pub fn decompress(&mut self, bytes: usize) -> Result<()> {
        self.spend(bytes / size_of::<f32>())?;
        self.bytes = self.bytes.saturating_add(bytes);
        check_bytes(self.bytes)
    }

    /// The most bytes that [`Self::decompress`] would accept.
    #[cfg(feature = "decoders")]
    pub fn room(&self) -> usize {
        let numbers = self.max_numbers.saturating_sub(self.numbers);
        MAX_BYTES.saturating_sub(self.bytes).min(numbers * size_of::<f32>())
    }

    /// Counts an array that the model will keep.
    pub fn keep<T>(&mut self, array: &[T]) -> Result<()> {
        self.keep_bytes(size_of_val(array))
    }

    pub fn keep_bytes(&mut self, bytes: usize) -> Result<()> {
        self.kept_bytes += bytes;
        self.bytes += bytes;
        check_bytes(self.bytes)
    }

    pub fn kept_bytes(&self) -> usize {
        self.kept_bytes
    }
}

pub(super) fn check_bytes(bytes: usize) -> Result<()> {
    if bytes > MAX_BYTES {
        return Err(ModelErrorKind::OverLimit { what: "bytes, with its buffers", limit: MAX_BYTES });
    }
    Ok(())
}
