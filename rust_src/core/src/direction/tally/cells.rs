//! A rising map from values to the cells of a table, cheap enough to apply to every row.

use crate::Result;
use crate::margins::ruler::Ruler;
use crate::margins::sort::{key, value_of};
use crate::runtime::{parts, simd};

/// What a few evenly spread rows say about the body of a column.
pub(super) struct Sample {
    /// Its centre and width.
    body: (f64, f64),
    ends: [f64; 2],
    /// Whether a few values fill much of the column.
    pub is_tied: bool,
}

impl Sample {
    pub fn of(values: &[f64]) -> Self {
        let spread = values.iter().step_by((values.len() / 19) | 1);
        let mut sample = Vec::with_capacity(spread.len());
        sample.extend(
            spread
                .filter(|value| value.is_finite())
                .map(|&value| key(value)),
        );
        let drawn = sample.len();
        sample.sort_unstable();
        sample.dedup();
        let last = sample.len().saturating_sub(1);
        let quarter = |count: usize| {
            sample
                .get(last * count / 4)
                .map_or(0.0, |&key| value_of(key))
        };
        Self {
            body: (quarter(2), (quarter(3) - quarter(1)) / 2.0),
            ends: [quarter(0), quarter(4)],
            is_tied: 4 * sample.len() < 3 * drawn,
        }
    }
}

/// Cells that are even near the centre and logarithmic far from it. The first and the last take
/// whatever lies beyond the others, and one more takes the missing rows.
#[derive(Clone, Copy)]
pub(super) struct Cells {
    ruler: Ruler,
    last: i64,
}

impl Cells {
    /// Cells for this many rows, with the sample and the probes in neither end cell. A probe may
    /// be missing. Only many probes get more than `cached` cells.
    pub fn covering(sample: &Sample, probes: &[f64], rows: usize, cached: usize) -> Self {
        // More cells leave fewer rows beside a probe, but take longer to add up and outgrow the
        // cache.
        let balanced = (probes.len() as u64 * rows as u64)
            .saturating_mul(12)
            .isqrt() as usize;
        let most = balanced.min(cached.max(8 * probes.len())).clamp(4, 1 << 30);
        let [low, high] = simd::vectorised(
            #[inline(always)]
            || {
                let (mut low, mut high) = (key(sample.ends[0]), key(sample.ends[1]));
                for &probe in probes {
                    let absent = u64::from(probe.is_nan()).wrapping_neg();
                    (low, high) = (low.min(key(probe) | absent), high.max(key(probe) & !absent));
                }
                [low, high]
            },
        )
        .map(value_of);
        let ruler = Ruler::spanning(&[low, high], sample.body, most / 2, most);
        let last = ruler.cell(high) + 2;
        Self { ruler, last }
    }

    /// The cell of the missing rows, which follows all others.
    pub fn missing(self) -> usize {
        self.last as usize + 1
    }

    #[inline(always)]
    fn of(self, value: f64) -> u32 {
        (self.ruler.cell(value) + 1).max(0).min(self.last) as u32
    }

    /// The cell of each value.
    pub fn of_each(self, values: &[f64]) -> Result<Vec<u32>> {
        let mut cells = parts::zeros(values.len())?;
        self.place(values, None, &mut cells);
        Ok(cells)
    }

    /// Writes each row's cell. Infinite values, and any cells past the rows, count as missing.
    pub fn place(self, values: &[f64], partner: Option<&[f64]>, cells: &mut [u32]) {
        let missing = self.missing() as u32;
        cells[values.len()..].fill(missing);
        simd::vectorised(
            #[inline(always)]
            move || {
                let pairs = values.iter().zip(partner.unwrap_or(values));
                for (cell, (&value, other)) in cells.iter_mut().zip(pairs) {
                    let is_counted = value.is_finite() & !other.is_nan();
                    *cell = if is_counted { self.of(value) } else { missing };
                }
            },
        );
    }
}
