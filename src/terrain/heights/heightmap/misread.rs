//! Notices RAW samples that are read in the wrong byte order, depth, sign or shape.
//!
//! Misread ground is full of cliffs: neighbours that differ by half of all the heights that there are. Real ground may
//! have cliffs too, so a file is refused only if another reading gives varied heights with almost none.

use super::encoding::Encoding;
use super::{ByteOrder, HeightmapFormat, HeightmapSettings, SampleType};
use crate::terrain::heights::MAX_HEIGHT;

pub(super) const COMMON_SAMPLES: [SampleType; 4] = [SampleType::U16, SampleType::I16, SampleType::U8, SampleType::F32];
/// Fewer different heights than this are a mask or a plane, which can be read in many ways.
const FEWEST_HEIGHTS: usize = 8;
/// Another reading must be this many times as smooth.
const MARGIN: f64 = 8.0;

/// Two neighbouring rows of the file.
pub(super) struct RowPair {
    pub offset: u64,
    pub bytes: Vec<u8>,
}

/// What to tell the user, if the samples are plainly not ground as they are declared.
pub(super) fn advice(pairs: &[RowPair], [columns, rows]: [usize; 2], settings: &HeightmapSettings) -> Option<String> {
    let declared = (settings.sample, settings.byte_order);
    let own = Reading::new(pairs, declared, settings.no_data);
    let cliffs = own.cliffs(columns);
    if cliffs.count >= 4.max(pairs.len() / 4) {
        // Only a square's length can also fit another depth.
        let fits = |sample: &SampleType| settings.size.is_none() || sample.bytes() == declared.0.bytes();
        let orders = [declared.1, if declared.1 == ByteOrder::Big { ByteOrder::Little } else { ByteOrder::Big }];
        let samples = [declared.0].into_iter().chain(COMMON_SAMPLES).filter(fits);
        let others = samples.flat_map(|sample| orders.map(|order| (sample, order))).filter_map(|other| {
            let reading = Reading::new(pairs, other, settings.no_data);
            let share = reading.cliffs(if other.0.bytes() == declared.0.bytes() { columns } else { usize::MAX }).share;
            // Two kinds of sign that are both varied tell a coast from a wall of the greatest value.
            let is_varied = reading.has_varied(|_| true)
                && (other.1 != declared.1 || !changes_sign(declared.0, other.0) || reading.has_varied_signs(&own));
            (share * MARGIN <= cliffs.share && is_varied).then_some((share, other))
        });
        if let Some((_, (sample, order))) = others.min_by(|a, b| a.0.total_cmp(&b.0)) {
            let order_name = format!("{order:?}").to_lowercase();
            let keys = [
                (sample != declared.0).then(|| format!("sample = \"{}\"", sample.name())),
                (order != declared.1).then(|| format!("byte_order = \"{order_name}\"")),
            ];
            let keys = keys.into_iter().flatten().collect::<Vec<_>>().join(" and ");
            let range = range_advice([sample], settings);
            return Some(format!(
                "its samples are spikes as they are declared, and are ground with {keys}: set that{range}"
            ));
        }
    }
    let (declared_step, swapped_step) = (own.mean_step(columns)?, own.mean_step(rows)?);
    (declared_step > own.span / 10.0 && swapped_step * MARGIN / 2.0 < declared_step && own.has_varied(|_| true)).then(
        || format!("its rows do not line up as they are declared, and do with size = [{rows}, {columns}]: set that"),
    )
}

/// What to add to advice that names these types. A `range` that unsigned samples needed would scale metres again.
pub(super) fn range_advice(
    samples: impl IntoIterator<Item = SampleType>,
    settings: &HeightmapSettings,
) -> &'static str {
    let may_be_metres = settings.range.is_some() && samples.into_iter().any(|sample| !sample.is_unsigned());
    if may_be_metres { ". If the samples are metres, also leave out `range`" } else { "" }
}

fn changes_sign(from: SampleType, to: SampleType) -> bool {
    from != to && from.bytes() == to.bytes()
}

/// The values of some rows, in one reading. Gaps are NaN, and floats that no height could be are infinite.
struct Reading {
    pairs: Vec<Vec<f32>>,
    /// The difference between the highest and the lowest.
    span: f64,
}

struct Cliffs {
    count: usize,
    /// As a share of all neighbours.
    share: f64,
}

impl Reading {
    fn new(pairs: &[RowPair], (sample, order): (SampleType, ByteOrder), no_data: Option<f32>) -> Self {
        let settings = HeightmapSettings { no_data, ..HeightmapSettings::new(HeightmapFormat::Raw) };
        let gaps = Encoding::new(sample, order, &settings).no_data.unwrap_or([f32::NAN; 4]);
        let is_float = matches!(sample, SampleType::F32 | SampleType::F64);
        let read = |pair: &RowPair| {
            let skip = (pair.offset.next_multiple_of(sample.bytes() as u64) - pair.offset) as usize;
            let mut values = vec![0.0; (pair.bytes.len() - skip) / sample.bytes()];
            sample.read(order, &pair.bytes[skip..], &mut values);
            for value in &mut values {
                if gaps.contains(value) || *value < -1e38 {
                    *value = f32::NAN;
                } else if is_float && (value.abs() > MAX_HEIGHT || *value != 0.0 && value.abs() < 1e-20) {
                    *value = f32::INFINITY;
                }
            }
            values
        };
        let mut reading = Self { pairs: pairs.iter().map(read).collect(), span: 0.0 };
        let [low, high] = [f32::min, f32::max].map(|pick| reading.heights().reduce(pick).unwrap_or(0.0));
        reading.span = f64::from(high - low);
        reading
    }

    fn heights(&self) -> impl Iterator<Item = f32> {
        self.pairs.iter().flatten().copied().filter(|value| value.is_finite())
    }

    fn cliffs(&self, columns: usize) -> Cliffs {
        let (mut count, mut all) = (0, 0usize);
        for &[a, b] in self.pairs.iter().flat_map(|pair| pair.chunks(columns)).flat_map(<[f32]>::array_windows) {
            count += usize::from(a.is_infinite() || b.is_infinite() || f64::from((a - b).abs()) > self.span / 2.0);
            all += usize::from(!a.is_nan() && !b.is_nan());
        }
        Cliffs { count, share: count as f64 / all.max(1) as f64 }
    }

    fn has_varied(&self, counts: impl Fn(f32) -> bool) -> bool {
        let mut seen = Vec::new();
        self.heights().filter(|&height| counts(height)).any(|height| {
            seen.extend((!seen.contains(&height)).then_some(height));
            seen.len() >= FEWEST_HEIGHTS
        })
    }

    /// Whether the signed one of two readings has gaps and no depths, or else varied heights on both sides of zero.
    fn has_varied_signs(&self, other: &Self) -> bool {
        let has_only_gaps =
            self.pairs.iter().flatten().any(|value| value.is_nan()) && self.heights().all(|it| it >= 0.0);
        has_only_gaps || [self, other].iter().any(|it| it.has_varied(|at| at < 0.0) && it.has_varied(|at| at >= 0.0))
    }

    /// The mean difference between samples that are `lag` apart.
    fn mean_step(&self, lag: usize) -> Option<f64> {
        let steps =
            self.pairs.iter().flat_map(|pair| pair.iter().zip(pair.iter().skip(lag)).map(|(a, b)| (a - b).abs()));
        let (sum, count) =
            steps.filter(|step| step.is_finite()).fold((0.0, 0), |(sum, n), step| (sum + f64::from(step), n + 1));
        (count >= 64).then(|| sum / f64::from(count))
    }
}
