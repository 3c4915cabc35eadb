//! From the bytes of samples to metres.

use super::{ByteOrder, HeightmapSettings, SampleType};
use crate::terrain::HeightRange;
use crate::terrain::heights::MAX_HEIGHT;

/// What tools write for a gap in a map of metres. A RAW file has nowhere to say which it uses.
const USUAL_NO_DATA: [f32; 4] = [-32_768.0, -32_767.0, -9999.0, -99_999.0];

impl ByteOrder {
    pub(super) const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };
}

impl SampleType {
    pub(super) fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    pub(super) fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32)
    }

    /// The type as a terrain's file spells it.
    pub(super) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The values that stand for the ends of a range.
    fn ends(self) -> [f64; 2] {
        let values = 256f64.powi(self.bytes() as i32);
        match self {
            Self::F32 | Self::F64 => [0.0, 1.0],
            _ if self.is_unsigned() => [0.0, values - 1.0],
            _ => [-values / 2.0, values / 2.0 - 1.0],
        }
    }

    /// Writes each sample's value as it is stored.
    pub(super) fn read(self, order: ByteOrder, bytes: &[u8], values: &mut [f32]) {
        macro_rules! read {
            ($type:ty) => {{
                let pairs = values.iter_mut().zip(bytes.as_chunks().0);
                match order {
                    ByteOrder::Little => pairs.for_each(|(value, &it)| *value = <$type>::from_le_bytes(it) as f32),
                    ByteOrder::Big => pairs.for_each(|(value, &it)| *value = <$type>::from_be_bytes(it) as f32),
                }
            }};
        }
        match self {
            Self::U8 => read!(u8),
            Self::I8 => read!(i8),
            Self::U16 => read!(u16),
            Self::I16 => read!(i16),
            Self::U32 => read!(u32),
            Self::I32 => read!(i32),
            Self::F32 => read!(f32),
            Self::F64 => read!(f64),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Encoding {
    pub sample: SampleType,
    pub order: ByteOrder,
    pub scale: f32,
    pub offset: f32,
    /// The stored values that mark a gap.
    pub no_data: Option<[f32; 4]>,
}

impl Encoding {
    pub fn new(sample: SampleType, order: ByteOrder, settings: &HeightmapSettings) -> Self {
        let [least, greatest] = sample.ends();
        let (scale, offset) = settings.range.map_or((1.0, 0.0), |HeightRange { min, max }| {
            let scale = (f64::from(max) - f64::from(min)) / (greatest - least);
            (scale, f64::from(min) - least * scale)
        });
        let usual = (!sample.is_unsigned() && (settings.range.is_none() || least == 0.0)).then_some(USUAL_NO_DATA);
        let no_data = settings.no_data.map(|value| [value; 4]).or(usual);
        Self { sample, order, scale: scale as f32, offset: offset as f32, no_data }
    }

    /// Writes metres, with NaN for a gap. A height beyond the limit is a gap too, since tools also mark them so.
    pub fn decode(&self, bytes: &[u8], heights: &mut [f32]) {
        self.sample.read(self.order, bytes, heights);
        let Self { scale, offset, .. } = *self;
        if self.no_data.is_none() && self.sample.bytes() <= 2 && scale.abs() < 100.0 && offset.abs() < 1e6 {
            return heights.iter_mut().for_each(|value| *value = *value * scale + offset);
        }
        let [a, b, c, d] = self.no_data.unwrap_or([f32::NAN; 4]);
        for value in heights {
            let height = *value * scale + offset;
            let is_gap = (*value == a) | (*value == b) | (*value == c) | (*value == d);
            *value = if !is_gap & (height.abs() <= MAX_HEIGHT * 1.000_001) { height } else { f32::NAN };
        }
    }
}
