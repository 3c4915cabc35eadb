use super::cells::Cells;

/// Covered cells as sorted runs along rows. Its size follows the parcels, however far apart they lie.
#[derive(Clone, Debug)]
pub(super) struct Runs(Vec<Run>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Run {
    pub row: u32,
    pub first: u32,
    pub last: u32,
}

impl Runs {
    /// `parcels` are counted from the south-west corner of the outer rectangle.
    pub fn new(parcels: impl Iterator<Item = [u32; 2]>) -> Self {
        let middles = merged(parcels.map(|[x, z]| Run { row: 2 * z + 1, first: 2 * x, last: 2 * x + 2 }).collect());
        Self(merged(
            middles.iter().flat_map(|&run| (run.row - 1..=run.row + 1).map(move |row| Run { row, ..run })).collect(),
        ))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Run> {
        self.0.iter()
    }

    pub fn in_row(&self, row: u32) -> &[Run] {
        &self.0[self.0.partition_point(|run| run.row < row)..self.0.partition_point(|run| run.row <= row)]
    }

    pub fn covers(&self, cells: Cells) -> bool {
        (cells.low[1]..=cells.high[1]).all(|row| {
            let after = self.0.partition_point(|run| (run.row, run.first) <= (row, cells.low[0]));
            self.0[..after].last().is_some_and(|run| run.row == row && run.last >= cells.high[0])
        })
    }
}

fn merged(mut runs: Vec<Run>) -> Vec<Run> {
    runs.sort_unstable();
    runs.dedup_by(|next, kept| {
        let joins = next.row == kept.row && next.first <= kept.last;
        if joins {
            kept.last = kept.last.max(next.last);
        }
        joins
    });
    runs
}
