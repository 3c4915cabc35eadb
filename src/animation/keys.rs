//! One clip's keys, in the form that the sampling kernel reads.
//!
//! Every value is a row of four floats: a translation, a rotation, a scale, or four morph weights. What a row sets is
//! its *target*, and eight targets make a block. Keys are not stored by lane, since each channel may have its own
//! times: the kernel loads a row for each lane, and transposes them.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec4;

use crate::assets::Interpolation;
use crate::simd::vec4;
use crate::simd::{LANES, ones};

pub(super) type Row = [f32; 4];

const BUCKETS_PER_KEY: usize = 2;
/// The series for a slerp stops at the first term below this.
const SLERP_ERROR: f32 = 1e-7;
pub(super) const MAX_SLERP_TERMS: usize = 24;

#[derive(Debug)]
pub(super) struct ClipKeys {
    /// The first has one key, for the channels that never change.
    pub timelines: Vec<Timeline>,
    /// Sorted by target.
    pub curves: Vec<Curve>,
    pub tracks: Vec<Track>,
    /// The first four are for the lanes that no channel drives.
    pub rows: Vec<Row>,
}

/// The times of some channels' keys.
#[derive(Debug)]
pub(super) struct Timeline {
    pub times: Arc<[f32]>,
    is_step: bool,
    /// Even slices of its length, which make a search one lookup unless the keys are crowded.
    buckets: Box<[Bucket]>,
    start: f32,
    buckets_per_second: f32,
}

/// The last key before a slice of time starts, and the times of that key and the next two.
#[derive(Clone, Copy, Debug)]
struct Bucket {
    key: u32,
    times: [f32; 3],
}

/// A place in a timeline: a key, and the share of the way to the next.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cursor {
    pub key: u32,
    pub share: f32,
}

/// One target's keys. A linear curve has a row for each key, and a cubic one has three, which are Bézier control
/// points. The last row is repeated, so that the last key can be read like any other.
#[derive(Clone, Copy, Debug)]
pub(super) struct Curve {
    pub target: u32,
    pub timeline: u32,
    pub first_row: u32,
    pub is_cubic: bool,
    pub is_rotation: bool,
}

/// The curves of one block that are interpolated in the same way, by lane.
#[derive(Debug)]
pub(super) struct Track {
    pub block: u32,
    /// A bit for each lane that has a curve.
    pub driven: u8,
    pub is_cubic: bool,
    pub is_rotation: bool,
    /// How many terms of the slerp's series its widest turn needs.
    pub terms: u8,
    pub timelines: [u32; LANES],
    pub first_rows: [u32; LANES],
}

impl Timeline {
    fn new(times: Arc<[f32]>, is_step: bool) -> Self {
        let (start, count) = (times[0], BUCKETS_PER_KEY * (times.len() - 1));
        let buckets_per_second = count as f32 / (times[times.len() - 1] - start);
        let bucket = |index: usize| {
            let time = start + index as f32 / buckets_per_second;
            let key = times.partition_point(|&key| key <= time).saturating_sub(1);
            Bucket { key: key as u32, times: [0, 1, 2].map(|next| times[(key + next).min(times.len() - 1)]) }
        };
        Self { buckets: (0..count).map(bucket).collect(), times, is_step, start, buckets_per_second }
    }

    /// Before the first key and after the last, the value is that key's.
    #[inline(always)]
    pub fn seek(&self, time: f32) -> Cursor {
        if let Some(bucket) = self.buckets.get(((time - self.start) * self.buckets_per_second) as i32 as usize) {
            let passed = usize::from(bucket.times[1] <= time);
            let (from, to) = (bucket.times[passed], bucket.times[passed + 1]);
            if from <= time && time < to {
                return self.between(bucket.key + passed as u32, [from, to], time);
            }
        }
        match self.times.partition_point(|&key| key <= time) {
            0 => Cursor::default(),
            next if next == self.times.len() => Cursor { key: next as u32 - 1, share: 0.0 },
            next => self.between(next as u32 - 1, [self.times[next - 1], self.times[next]], time),
        }
    }

    #[inline(always)]
    fn between(&self, key: u32, [from, to]: [f32; 2], time: f32) -> Cursor {
        Cursor { key, share: if self.is_step { 0.0 } else { (time - from) / (to - from) } }
    }
}

impl Curve {
    pub fn rows_per_key(&self) -> usize {
        if self.is_cubic { 3 } else { 1 }
    }
}

impl ClipKeys {
    pub fn rows_of(&self, curve: &Curve) -> &[Row] {
        let keys = self.timelines[curve.timeline as usize].times.len();
        &self.rows[curve.first_row as usize..][..keys * curve.rows_per_key() + 1]
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&self.rows[..])
            + size_of_val(&self.tracks[..])
            + size_of_val(&self.curves[..])
            + self.timelines.iter().map(|it| size_of::<Timeline>() + size_of_val(&*it.buckets)).sum::<usize>()
    }
}

pub(super) struct ClipBuilder {
    keys: ClipKeys,
    timelines: HashMap<(*const f32, bool), u32>,
}

impl ClipBuilder {
    pub fn new() -> Self {
        let (timelines, rows) = (vec![Timeline::new([0.0].into(), true)], vec![Vec4::W.into(); 4]);
        Self { keys: ClipKeys { timelines, curves: Vec::new(), tracks: Vec::new(), rows }, timelines: HashMap::new() }
    }

    /// `value` gives the file's values by index: one for each key, or three if the curve is cubic.
    pub fn add(
        &mut self,
        (target, is_rotation): (u32, bool),
        (times, interpolation): (&Arc<[f32]>, Interpolation),
        value: impl Fn(usize) -> Vec4,
    ) {
        let (rows, is_cubic) = (&mut self.keys.rows, interpolation == Interpolation::CubicSpline);
        let (first_row, mut last) = (rows.len(), Vec4::ZERO);
        for key in 0..times.len() {
            if !is_cubic {
                last = if is_rotation { unit_towards(value(key), last) } else { value(key) };
                rows.push(last.into());
                continue;
            }
            last = value(3 * key + 1);
            let handles = times.get(key + 1).map_or([last; 2], |next| {
                let third = (next - times[key]) / 3.0;
                [last + value(3 * key + 2) * third, value(3 * key + 4) - value(3 * key + 3) * third]
            });
            rows.extend([last, handles[0], handles[1]].map(Row::from));
        }
        rows.push(last.into());

        let mut curve = Curve { target, timeline: 0, first_row: first_row as u32, is_cubic, is_rotation };
        if rows[first_row..].iter().all(|&row| Vec4::from(row) == last) {
            rows.truncate(first_row + curve.rows_per_key() + 1);
        } else {
            let (is_step, timelines) = (interpolation == Interpolation::Step, &mut self.keys.timelines);
            curve.timeline = *self.timelines.entry((times.as_ptr(), is_step)).or_insert_with(|| {
                timelines.push(Timeline::new(times.clone(), is_step));
                timelines.len() as u32 - 1
            });
        }
        self.keys.curves.push(curve);
    }

    pub fn finish(self) -> ClipKeys {
        let mut keys = self.keys;
        // Of two channels with one target, the later wins.
        keys.curves.reverse();
        keys.curves.sort_by_key(|curve| curve.target);
        keys.curves.dedup_by_key(|curve| curve.target);
        let block_of = |curve: &Curve| curve.target / LANES as u32;
        let blocks = keys.curves.chunk_by(|one, next| block_of(one) == block_of(next));
        let tracks = blocks.flat_map(|curves| [false, true].map(|is_cubic| Track::new(&keys, curves, is_cubic)));
        keys.tracks = tracks.filter(|track| track.driven != 0).collect();
        keys.rows.shrink_to_fit();
        keys
    }
}

impl Track {
    /// Each lane that has a curve, and that curve.
    pub fn curves(&self) -> impl Iterator<Item = (usize, Curve)> {
        ones(self.driven.into()).map(|lane| {
            let (target, is_cubic, is_rotation) =
                (self.block * LANES as u32 + lane as u32, self.is_cubic, self.is_rotation);
            (
                lane,
                Curve {
                    target,
                    timeline: self.timelines[lane],
                    first_row: self.first_rows[lane],
                    is_cubic,
                    is_rotation,
                },
            )
        })
    }

    fn new(keys: &ClipKeys, curves: &[Curve], is_cubic: bool) -> Self {
        let (block, is_rotation) = (curves[0].target / LANES as u32, curves[0].is_rotation);
        let (timelines, first_rows) = Default::default();
        let mut track = Self { block, driven: 0, is_cubic, is_rotation, terms: 0, timelines, first_rows };
        let mut least_cosine = 1.0f32;
        for curve in curves.iter().filter(|curve| curve.is_cubic == is_cubic) {
            let lane = curve.target as usize % LANES;
            track.driven |= 1 << lane;
            (track.timelines[lane], track.first_rows[lane]) = (curve.timeline, curve.first_row);
            if is_rotation && !is_cubic && !keys.timelines[curve.timeline as usize].is_step {
                let cosines = keys.rows_of(curve).windows(2).map(|pair| vec4::dot(pair[0], pair[1]));
                least_cosine = cosines.fold(least_cosine, f32::min);
            }
        }
        let ratio = (1.0 - least_cosine) / 2.0;
        let terms = std::iter::successors(Some(ratio), |term| Some(term * ratio));
        track.terms = terms.take(MAX_SLERP_TERMS).take_while(|&term| term > SLERP_ERROR).count() as u8;
        track
    }
}

/// The unit quaternion for this rotation that is nearer to `other`. One that cannot be normalised counts as none.
fn unit_towards(rotation: Vec4, other: Vec4) -> Vec4 {
    let unit = rotation.as_dvec4().try_normalize().map_or(Vec4::W, |unit| unit.as_vec4());
    if vec4::dot(unit, other) < 0.0 { -unit } else { unit }
}
