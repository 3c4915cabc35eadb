//! Gives each motion of a sweep its axes, and those that keep in step the same one.

use super::chain::Chain;
use super::clips::Clips;
use crate::scene::systems::tweens::Path;

/// A narrower range of an axis is only its two ends, which is how a jump between two keys is passed.
pub(super) const NARROWEST: f64 = 1.0 / (1 << 24) as f64;
/// Loops whose periods differ by less than this share keep in step.
const SAME_PERIOD: f64 = 1e-6;

/// A box of the axes: the least and the greatest share on each.
pub(super) type Cell = [[f64; 2]];

/// When a motion starts and ends, in seconds from now. One that loops has shown all that it can by its end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    pub start: f64,
    pub end: f64,
    pub period: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Axes {
    /// The seconds at each axis's two ends. A billboard's axes run from 0 to 1.
    spans: Vec<[f64; 2]>,
    /// For each link of the chain: its tween's path and axis.
    pub paths: Vec<Option<(Path, usize)>>,
    /// For each link of the chain: its billboard's first axis, if that can turn.
    pub facings: Vec<Option<usize>>,
    /// For each clip: its axis, if it runs.
    pub clips: Vec<Option<usize>>,
}

impl Axes {
    /// Clips are never in step with tweens, since a model may take any time to load.
    pub fn new(chain: &Chain, clips: &Clips) -> Self {
        let mut axes = Self::default();
        let paths: Vec<_> = chain.paths().collect();
        let timing = |path: &Path| Timing { start: path.start, end: path.end, period: path.period };
        let of_paths = axes.add_all(paths.iter().map(|path| path.as_ref().map(timing)));
        axes.paths = paths.into_iter().zip(of_paths).map(|(path, axis)| path.zip(axis)).collect();
        axes.clips = axes.add_all(clips.timings());
        for count in chain.facing_axes(&axes.paths) {
            axes.facings.push((count > 0).then_some(axes.spans.len()));
            axes.spans.extend(std::iter::repeat_n([0.0, 1.0], count));
        }
        axes
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The seconds at a share of an axis.
    pub fn time(&self, axis: usize, share: f64) -> f64 {
        let [start, end] = self.spans[axis];
        start * (1.0 - share) + end * share
    }

    /// A search that narrows down on a jump looks within this many seconds of it, on each side.
    pub fn resolution(&self, axis: usize) -> f64 {
        let [start, end] = self.spans[axis];
        2.0 * NARROWEST * (end - start)
    }

    /// One of `count` points that are spread over the axes: evenly on the first, and by irrational steps on the others.
    pub fn spread_point(&self, index: usize, count: usize) -> Vec<f64> {
        let share = |axis: usize| match axis {
            0 => index as f64 / count.saturating_sub(1).max(1) as f64,
            _ => (0.5 + index as f64 * libm::cbrt((axis * axis * axis + axis) as f64)).fract(),
        };
        (0..self.len()).map(share).collect()
    }

    /// Motions that end share an axis, and so do loops of one period.
    fn add_all(&mut self, timings: impl Iterator<Item = Option<Timing>>) -> Vec<Option<usize>> {
        let timings: Vec<_> = timings.collect();
        let mut sorted: Vec<_> = timings.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?))).collect();
        let period = |timing: &Timing| timing.period.unwrap_or(0.0);
        sorted.sort_by(|(_, a), (_, b)| period(a).total_cmp(&period(b)));
        let mut axes = vec![None; timings.len()];
        for group in sorted.chunk_by(|(_, a), (_, b)| period(b) - period(a) <= SAME_PERIOD * period(a)) {
            group.iter().for_each(|&(index, _)| axes[index] = Some(self.spans.len()));
            let (starts, ends) = (group.iter().map(|(_, it)| it.start), group.iter().map(|(_, it)| it.end));
            // A loop has no place before its start, so loops are followed together from when all have started.
            let start = if group[0].1.period.is_some() {
                starts.fold(f64::MIN, f64::max)
            } else {
                starts.fold(f64::MAX, f64::min)
            };
            self.spans.push([start, ends.fold(start + period(&group[0].1), f64::max)]);
        }
        axes
    }
}

pub(super) fn middle([low, high]: [f64; 2]) -> f64 {
    low.midpoint(high)
}
