//! The gap statistic of QTree, for every ordered pair of columns.
//!
//! On the rows where the source is large, `D = target - source` piles up at its lower bound if the
//! source feeds the target. The gap is the distance from a low quantile of `D` to its mean.

use std::array::from_fn;

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

use super::order_statistics::{interpolate, needed, quantile, quantiles};
use super::row_sets::Cells;
use crate::Result;
use crate::columns::{common_length, count_nonfinite};
use crate::runtime::{checkpoint, memory, parallel, simd};

/// Up to this many smallest differences, a sorting network across targets beats selection.
const FEW: usize = 48;
/// Targets in one item of work: the lanes of the widest vector.
const PANEL: usize = 8;

/// The differences of one pair at one level.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Gap {
    /// The rows where the source is at or above the level and the target is observed.
    pub count: usize,
    /// The low quantile of the differences, or NaN without rows.
    pub low: f64,
    /// Their mean less that quantile.
    pub gap: f64,
}

impl Gap {
    #[inline(always)]
    fn new(count: usize, sum: f64, low: f64) -> Self {
        let gap = sum / count as f64 - low;
        Self { count, low, gap }
    }
}

/// The large values of a source. Band 0 lies between the two lowest levels.
struct Tail<const N: usize>([Cells; N]);

impl<const N: usize> Tail<N> {
    fn new(column: &[f64], levels: [f64; N]) -> Result<Self> {
        let thresholds = quantiles(column, levels)?;
        let mut bands = from_fn(|_| Cells::default());
        for (band, cells) in bands.iter_mut().enumerate() {
            let low = thresholds[band];
            let high = thresholds.get(band + 1).copied().unwrap_or(f64::INFINITY);
            *cells = Cells::of(column, move |value| (low <= value) & (value < high))?;
        }
        Ok(Self(bands))
    }

    fn len(&self) -> usize {
        self.0.iter().map(|band| band.rows.len()).sum()
    }
}

/// The matrix of `cell(source, target, gaps)`, with one gap for each of the rising `levels`.
pub(super) fn pairwise<T: Copy + Send, const N: usize>(
    logs: &[&[f64]],
    levels: [f64; N],
    low_level: f64,
    cell: impl Fn(usize, usize, &[Gap; N]) -> T + Sync,
) -> Result<Vec<T>> {
    let (nodes, rows) = (logs.len(), common_length(logs)?);
    let tails = parallel::map(nodes, 3 * nodes * rows, |i| Tail::new(logs[i], levels))?;
    let longest = tails.iter().map(Tail::len).max().unwrap_or(0);
    let is_few = needed(longest, low_level) <= FEW;
    let width = if is_few { PANEL } else { 1 };
    if nodes == 0 {
        return Ok(Vec::new());
    }
    let mut cells = memory::filled(nodes * nodes, cell(0, 0, &[Gap::default(); N]))?;
    let items = cells.chunks_mut(width * nodes).enumerate();
    parallel::for_each(items, nodes * nodes * longest, |(item, out)| {
        let first = item * width;
        let pairs = Pairs {
            targets: &logs[first..][..out.len() / nodes],
            tails: &tails,
            low_level,
            store: |source: usize, target: usize, gaps: &[Gap; N]| {
                out[target * nodes + source] = cell(source, first + target, gaps);
            },
        };
        if is_few {
            simd::arch().dispatch(pairs)
        } else {
            pairs.by_selection()
        }
    })?;
    transpose(&mut cells, nodes);
    Ok(cells)
}

/// Every source against a few targets.
struct Pairs<'a, F, const N: usize> {
    targets: &'a [&'a [f64]],
    tails: &'a [Tail<N>],
    low_level: f64,
    store: F,
}

impl<F: FnMut(usize, usize, &[Gap; N]), const N: usize> Pairs<'_, F, N> {
    /// For long tails: takes each level's quantile from all of its differences.
    fn by_selection(mut self) -> Result<()> {
        let target = self.targets[0];
        let longest = self.tails.iter().map(Tail::len).max().unwrap_or(0);
        let mut differences = memory::with_capacity(longest)?;
        for (source, tail) in self.tails.iter().enumerate() {
            checkpoint()?;
            differences.clear();
            let (mut count, mut sum) = (0, 0.0);
            let mut gaps = [Gap::default(); N];
            for (band, gap) in tail.0.iter().zip(&mut gaps).rev() {
                let start = differences.len();
                band.excesses_of(target, &mut differences);
                count += band.rows.len() - count_nonfinite(&differences[start..]).0;
                sum += sum_of_present(&differences[start..]);
                *gap = Gap::new(count, sum, quantile(&differences, self.low_level)?);
            }
            (self.store)(source, 0, &gaps);
        }
        Ok(())
    }
}

/// For short tails: each lane follows one target, and no step depends on the data.
impl<F: FnMut(usize, usize, &[Gap; N]), const N: usize> WithSimd for Pairs<'_, F, N> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Result<()> {
        let (lanes, absent) = (S::F64_LANES, simd.splat_f64s(f64::INFINITY));
        let mut panel = memory::filled(self.targets[0].len(), absent)?;
        let mut gaps = [[Gap::default(); N]; PANEL];
        for (group, targets) in self.targets.chunks(lanes).enumerate() {
            for (lane, target) in targets.iter().enumerate() {
                let rows = cast_slice_mut::<_, f64>(&mut panel).chunks_exact_mut(lanes);
                // A missing target becomes +∞, which sinks past every difference.
                (rows.zip(*target)).for_each(|(row, value)| row[lane] = value.min(f64::INFINITY));
            }
            for (source, tail) in self.tails.iter().enumerate() {
                lane_gaps(
                    simd,
                    &panel,
                    tail,
                    self.low_level,
                    &mut gaps[..targets.len()],
                );
                for (lane, gaps) in gaps[..targets.len()].iter().enumerate() {
                    (self.store)(source, group * lanes + lane, gaps);
                }
            }
        }
        Ok(())
    }
}

fn sum_of_present(values: &[f64]) -> f64 {
    const LANES: usize = 16;
    let present = |value: f64| if value.is_nan() { 0.0 } else { value };
    let (runs, rest) = values.as_chunks::<LANES>();
    let sums = simd::vectorised(
        #[inline(always)]
        || {
            let mut sums = [0.0; LANES];
            for run in runs {
                (0..LANES).for_each(|lane| sums[lane] += present(run[lane]));
            }
            sums
        },
    );
    sums.iter().chain(rest).map(|&value| present(value)).sum()
}

#[inline(always)]
fn lane_gaps<S: Simd, const N: usize>(
    simd: S,
    panel: &[S::f64s],
    tail: &Tail<N>,
    low_level: f64,
    gaps: &mut [[Gap; N]],
) {
    const BATCH: usize = 8;
    let absent = simd.splat_f64s(f64::INFINITY);
    let (zero, one) = (simd.splat_f64s(0.0), simd.splat_f64s(1.0));
    let mut smallest = [absent; FEW];
    let smallest = &mut smallest[..needed(tail.len(), low_level)];
    let (mut count, mut sum) = (zero, zero);
    for (level, band) in tail.0.iter().enumerate().rev() {
        for (rows, values) in band.rows.chunks(BATCH).zip(band.values.chunks(BATCH)) {
            let mut batch = [absent; BATCH];
            for ((difference, &row), &value) in batch.iter_mut().zip(rows).zip(values) {
                *difference = simd.sub_f64s(panel[row as usize], simd.splat_f64s(value));
                let is_present = simd.less_than_f64s(*difference, absent);
                count = simd.add_f64s(count, simd.select_f64s(is_present, one, zero));
                sum = simd.add_f64s(sum, simd.select_f64s(is_present, *difference, zero));
            }
            // Each slot keeps the least that it meets and passes the rest down.
            for slot in smallest.iter_mut() {
                let mut least = *slot;
                for difference in &mut batch {
                    let larger = simd.max_f64s(least, *difference);
                    least = simd.min_f64s(least, *difference);
                    *difference = larger;
                }
                *slot = least;
            }
        }
        let totals = [count, sum];
        let (counts, sums) = cast_slice::<_, f64>(&totals).split_at(S::F64_LANES);
        let sorted = cast_slice::<_, f64>(smallest);
        for (lane, gaps) in gaps.iter_mut().enumerate() {
            let count = counts[lane] as usize;
            let low = interpolate(count, low_level, |rank| sorted[rank * S::F64_LANES + lane]);
            gaps[level] = Gap::new(count, sums[lane], low);
        }
    }
}

fn transpose<T>(cells: &mut [T], side: usize) {
    const BLOCK: usize = 16;
    for top in (0..side).step_by(BLOCK) {
        for column in top + 1..side {
            for row in top..column.min(top + BLOCK) {
                cells.swap(row * side + column, column * side + row);
            }
        }
    }
}
