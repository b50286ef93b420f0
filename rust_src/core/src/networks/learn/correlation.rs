//! Pearson's correlation of every two columns, over the rows that they share.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

use crate::Result;
use crate::columns::common_length;
use crate::numerics::elementary::dot;
use crate::runtime::{checkpoint, memory, parallel, simd};

/// Columns in one item of work: the lanes of the widest vector.
const PANEL: usize = 8;
/// Rows of a panel that fit the first-level cache.
const BLOCK: usize = 512;

/// The count and the sums of x, y, x², y² and xy.
type Sums<T = f64> = [T; 6];

/// The symmetric matrix of `cell(correlation, shared rows)`. An undefined correlation is NaN.
///
/// It is fastest on columns whose mean is not large beside their spread.
pub(super) fn pairwise(
    columns: &[&[f64]],
    cell: impl Fn(f64, f64) -> f64 + Sync,
) -> Result<Vec<f64>> {
    let (nodes, rows) = (columns.len(), common_length(columns)?);
    let mut cells = memory::zeros(nodes * nodes)?;
    let totals = parallel::map(nodes, nodes * rows, |index| Ok(totals(columns[index])))?;
    // The longest rows of the triangle go first, so that the threads finish together.
    let items = cells.chunks_mut((PANEL * nodes).max(1)).enumerate().rev();
    parallel::for_each(items, nodes * nodes * rows / 16, |(item, out)| {
        let (first, end) = (item * PANEL, item * PANEL + out.len() / nodes);
        let (others, own) = (&columns[..end], &columns[first..end]);
        let is_complete = totals[..end].iter().all(|[sum, _]| !sum.is_nan());
        let sums = match is_complete {
            true => complete_sums(own, others, &totals)?,
            false => simd::arch().dispatch(Panel { others, own })?,
        };
        for (own, row) in out.chunks_exact_mut(nodes).enumerate() {
            for other in 0..=first + own {
                let sums = sums[own * end + other];
                let correlation = from_sums(sums)
                    .unwrap_or_else(|| in_two_passes(columns[other], columns[first + own]));
                row[other] = cell(correlation, sums[0]);
            }
        }
        Ok(())
    })?;
    for top in (0..nodes).step_by(PANEL) {
        for row in top + 1..nodes {
            for column in top..row.min(top + PANEL) {
                cells[column * nodes + row] = cells[row * nodes + column];
            }
        }
    }
    Ok(cells)
}

/// The sum of a column and of its squares, or NaN if it has gaps.
fn totals(column: &[f64]) -> [f64; 2] {
    let ones = [1.0; BLOCK];
    simd::vectorised(
        #[inline(always)]
        || {
            let sums = column
                .chunks(BLOCK)
                .map(|part| dot(part, &ones[..part.len()]));
            [sums.sum(), dot(column, column)]
        },
    )
}

/// What [`Panel`] gives, where no value is missing and only the products differ from pair to pair.
fn complete_sums(own: &[&[f64]], others: &[&[f64]], totals: &[[f64; 2]]) -> Result<Vec<Sums>> {
    let (rows, first) = (own[0].len(), others.len() - own.len());
    let pairs =
        (first..others.len()).flat_map(|y| (0..others.len()).map(move |x| (totals[x], totals[y])));
    let mut sums = memory::with_capacity(own.len() * others.len())?;
    sums.extend(pairs.map(|([x, xx], [y, yy])| [rows as f64, x, y, xx, yy, 0.0]));
    for top in (0..rows).step_by(BLOCK) {
        if top / BLOCK % 16 == 15 {
            checkpoint()?;
        }
        let block = top..rows.min(top + BLOCK);
        simd::vectorised(
            #[inline(always)]
            || {
                for (other, x) in others.iter().enumerate() {
                    for (lane, y) in own.iter().enumerate() {
                        sums[lane * others.len() + other][5] +=
                            dot(&x[block.clone()], &y[block.clone()]);
                    }
                }
            },
        );
    }
    Ok(sums)
}

/// The correlation, unless rounding has taken too many of a variance's digits.
fn from_sums([count, x, y, xx, yy, xy]: Sums) -> Option<f64> {
    if count < 2.0 {
        return Some(f64::NAN);
    }
    let (spread_x, spread_y) = (xx - x * x / count, yy - y * y / count);
    let is_accurate = spread_x > 1e-5 * xx && spread_y > 1e-5 * yy;
    is_accurate.then(|| (xy - x * y / count) / (spread_x.sqrt() * spread_y.sqrt()))
}

fn in_two_passes(x: &[f64], y: &[f64]) -> f64 {
    let shared = || x.iter().zip(y).filter(|(x, y)| !(*x + *y).is_nan());
    let Some((first_x, first_y)) = shared().next() else {
        return f64::NAN;
    };
    // Measured from its first value, a constant column is exactly zero.
    let shifted = || shared().map(|(x, y)| (x - first_x, y - first_y));
    let count = shared().count() as f64;
    let totals = shifted().fold((0.0, 0.0), |sum, (x, y)| (sum.0 + x, sum.1 + y));
    let centred = shifted().map(|(x, y)| (x - totals.0 / count, y - totals.1 / count));
    let [xx, yy, xy] = centred.fold([0.0; 3], |[xx, yy, xy], (x, y)| {
        [xx + x * x, yy + y * y, xy + x * y]
    });
    let scale = xx.sqrt() * yy.sqrt();
    if scale > 0.0 { xy / scale } else { f64::NAN }
}

/// The sums of a few columns, one in each lane, against many others.
struct Panel<'a> {
    others: &'a [&'a [f64]],
    own: &'a [&'a [f64]],
}

impl WithSimd for Panel<'_> {
    type Output = Result<Vec<Sums>>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let (lanes, rows, others) = (S::F64_LANES, self.own[0].len(), self.others.len());
        let mut totals = memory::zeros::<Sums>(self.own.len() * others)?;
        let mut block = [simd.splat_f64s(0.0); BLOCK];
        for (own, totals) in self
            .own
            .chunks(lanes)
            .zip(totals.chunks_mut(lanes * others))
        {
            for top in (0..rows).step_by(BLOCK) {
                if top / BLOCK % 16 == 15 {
                    checkpoint()?;
                }
                for (lane, column) in own.iter().enumerate() {
                    let cells = cast_slice_mut::<_, f64>(&mut block).chunks_exact_mut(lanes);
                    (cells.zip(&column[top..])).for_each(|(row, &value)| row[lane] = value);
                }
                for (other, column) in self.others.iter().enumerate() {
                    let sums = lane_sums(simd, &column[top..], &block);
                    let sums = cast_slice::<_, f64>(&sums);
                    for lane in 0..own.len() {
                        for (kind, total) in totals[lane * others + other].iter_mut().enumerate() {
                            *total += sums[kind * lanes + lane];
                        }
                    }
                }
            }
        }
        Ok(totals)
    }
}

#[inline(always)]
fn lane_sums<S: Simd>(simd: S, column: &[f64], block: &[S::f64s]) -> Sums<S::f64s> {
    let (zero, one) = (simd.splat_f64s(0.0), simd.splat_f64s(1.0));
    let mut sums = [zero; 6];
    for (&x, &y) in column.iter().zip(block) {
        let x = simd.splat_f64s(x);
        let is_shared = simd.and_m64s(simd.equal_f64s(x, x), simd.equal_f64s(y, y));
        let x = simd.select_f64s(is_shared, x, zero);
        let y = simd.select_f64s(is_shared, y, zero);
        let count = simd.select_f64s(is_shared, one, zero);
        let (xx, yy, xy) = (
            simd.mul_f64s(x, x),
            simd.mul_f64s(y, y),
            simd.mul_f64s(x, y),
        );
        for (sum, term) in sums.iter_mut().zip([count, x, y, xx, yy, xy]) {
            *sum = simd.add_f64s(*sum, term);
        }
    }
    sums
}
