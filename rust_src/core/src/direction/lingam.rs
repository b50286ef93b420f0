//! Pairwise LiNGAM, in Hyvärinen and Smith's form: a baseline that uses the whole distribution.

use std::f64::consts::{LN_2, LOG2_E};

use super::coefficient::constant;
use super::moments::{BLOCK, Standardiser};
use super::steps::Steps;
use crate::numerics::elementary::{dot, polynomial};
use crate::runtime::{parallel, simd};
use crate::{Error, Result};

/// Rows in one item of the parallel loop.
const PART: usize = 64 * BLOCK;

/// How far from normal each direction's two noise terms are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Lingam {
    /// For x causing y, and for y causing x. The larger is the likelier.
    pub negentropies: [f64; 2],
    /// The number of complete rows.
    pub rows: usize,
}

/// Scores both directions on the rows where neither value is missing.
pub fn lingam(x: &[f64], y: &[f64]) -> Result<Lingam> {
    let steps = Steps::complete(&[x, y])?;
    let (x, y, rows) = (steps.pick(x)?, steps.pick(y)?, steps.rows());
    if rows < 6 {
        let text =
            format!("{{}} have {rows} rows in which neither is missing, but this needs 6 or more.");
        return Err(Error::at(text, [0, 1]));
    }
    let pair = Pair {
        columns: [&x, &y],
        maps: [
            Standardiser::of(&x).ok_or_else(|| constant(0))?,
            Standardiser::of(&y).ok_or_else(|| constant(1))?,
        ],
    };
    let [products] = pair.total(
        rows,
        #[inline(always)]
        |x, y| [dot(x, y)],
    )?;
    let correlation = products / (rows - 1) as f64;
    let unexplained = 1.0 - correlation * correlation;
    if unexplained < 1e-12 {
        let text = "{} lie on a straight line, so there is no noise to show a direction.";
        return Err(Error::at(text, [0, 1]));
    }
    let stretch = unexplained.sqrt().recip();
    let residual = [-correlation * stretch, stretch];
    // x and what it leaves of y, then y and what it leaves of x.
    let mixes = [[1.0, 0.0], residual, [0.0, 1.0], [residual[1], residual[0]]];
    let sums: [f64; 8] = pair.total(
        5 * rows,
        #[inline(always)]
        |x, y| {
            let mut sums = [0.0; 8];
            for (sums, mix) in sums.as_chunks_mut().0.iter_mut().zip(mixes) {
                *sums = contrasts(x, y, mix);
            }
            sums
        },
    )?;
    let parts =
        [0, 2, 4, 6].map(|at| negentropy([sums[at], sums[at + 1]].map(|sum| sum / rows as f64)));
    Ok(Lingam {
        negentropies: [parts[0] + parts[1], parts[2] + parts[3]],
        rows,
    })
}

/// The sums of `ln cosh v` and `v exp(-v^2 / 2)`, for this mix `v` of the two columns.
#[inline(always)]
fn contrasts(x: &[f64; BLOCK], y: &[f64; BLOCK], mix: [f64; 2]) -> [f64; 2] {
    const LANES: usize = 8;
    let groups = || {
        x.as_chunks::<LANES>()
            .0
            .iter()
            .zip(y.as_chunks::<LANES>().0)
    };
    // The cap changes no digit, and keeps slow subnormal numbers out of the sums.
    let capped = |v: f64| if v.abs() < 20.0 { v.abs() } else { 20.0 };
    // 2 cosh v is exp |v| times a factor from 1 to 2, so one logarithm serves the whole block.
    let (mut sizes, mut above, mut below) = ([0.0; LANES], [1.0; LANES], [1.0; LANES]);
    for (x, y) in groups() {
        for lane in 0..LANES {
            let v = mix[0] * x[lane] + mix[1] * y[lane];
            let (top, bottom) = power_of_two(-2.0 * LOG2_E * capped(v));
            sizes[lane] += v.abs();
            above[lane] *= bottom + top;
            below[lane] *= bottom;
        }
    }
    // As in `dot`, the compiler must not see how the lanes are joined.
    let [sizes, above, below] = [sizes, above, below].map(std::hint::black_box);
    let mut bells = [0.0; LANES];
    for (x, y) in groups() {
        for lane in 0..LANES {
            let v = mix[0] * x[lane] + mix[1] * y[lane];
            let (top, bottom) = power_of_two(-0.5 * LOG2_E * capped(v) * capped(v));
            bells[lane] += v * top / bottom;
        }
    }
    let factor = above.iter().product::<f64>() / below.iter().product::<f64>();
    let even = sizes.iter().sum::<f64>() + factor.ln() - BLOCK as f64 * LN_2;
    [even, std::hint::black_box(bells).iter().sum()]
}

/// `2^t` to fifteen digits as a fraction with a bottom near 1, for `t` from -1000 to 0.
///
/// Padé's form takes half the steps of a series, and a product of such fractions one division.
#[inline(always)]
fn power_of_two(t: f64) -> (f64, f64) {
    /// Adding this leaves the exponent of the nearest whole power in the low bits.
    const ROUNDER: f64 = ((3u64 << 51) + 1023) as f64;
    const SQUARE: f64 = LN_2 * LN_2;
    let rounded = t + ROUNDER;
    let rest = t - (rounded - ROUNDER);
    let even = polynomial(rest * rest, [1.0, SQUARE / 9.0, SQUARE * SQUARE / 1008.0]);
    let odd = [
        LN_2 / 2.0,
        LN_2 * SQUARE / 72.0,
        LN_2 * SQUARE * SQUARE / 30_240.0,
    ];
    let odd = rest * polynomial(rest * rest, odd);
    (
        (even + odd) * f64::from_bits(rounded.to_bits() << 52),
        even - odd,
    )
}

/// Hyvärinen's approximation, from the means of the two contrasts.
fn negentropy([even, odd]: [f64; 2]) -> f64 {
    79.047 * (even - 0.37457).powi(2) + 36.0 / (8.0 * 3f64.sqrt() - 9.0) * odd * odd
}

struct Pair<'a> {
    columns: [&'a [f64]; 2],
    maps: [Standardiser; 2],
}

impl Pair<'_> {
    /// Adds up `sums` over blocks of the standardised rows. The last is filled with zeros.
    fn total<const N: usize>(
        &self,
        work: usize,
        sums: impl Fn(&[f64; BLOCK], &[f64; BLOCK]) -> [f64; N] + Sync,
    ) -> Result<[f64; N]> {
        let add = |a: [f64; N], b: [f64; N]| std::array::from_fn(|index| a[index] + b[index]);
        let rows = self.columns[0].len();
        let parts = parallel::map(rows.div_ceil(PART), work, |part| {
            let [x, y] = self
                .columns
                .map(|column| &column[part * PART..rows.min((part + 1) * PART)]);
            let (mut first, mut second, mut total) = ([0.0; BLOCK], [0.0; BLOCK], [0.0; N]);
            for (x, y) in x.chunks(BLOCK).zip(y.chunks(BLOCK)) {
                let block = simd::vectorised(
                    #[inline(always)]
                    || {
                        sums(
                            self.maps[0].block(x, &mut first),
                            self.maps[1].block(y, &mut second),
                        )
                    },
                );
                total = add(total, block);
            }
            Ok(total)
        })?;
        Ok(parts.into_iter().fold([0.0; N], add))
    }
}
