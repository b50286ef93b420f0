//! The features of a few rows, small enough for the fastest cache, and the sums over them.

use std::ops::Range;

use super::{Basis, cross};
use crate::Result;
use crate::effects::Covariate;
use crate::numerics::elementary::{add_scaled, dot};
use crate::runtime::{memory, simd};

/// The most rows in a block.
pub const BLOCK: usize = 256;

/// The dense features whose products are summed together.
const GROUP: usize = 4;

/// One value for each row of a block. Cells past the block's length mean nothing.
pub type Lane = [f64; BLOCK];

/// A selection of rows. A *position* is a place in the selection.
#[derive(Debug, Clone, Copy)]
pub enum Rows<'a> {
    /// All of this many rows, in order.
    All(usize),
    /// These rows.
    Listed(&'a [u32]),
}

impl Rows<'_> {
    /// How many rows are selected.
    pub fn count(self) -> usize {
        match self {
            Self::All(count) => count,
            Self::Listed(rows) => rows.len(),
        }
    }

    /// The row at a position.
    #[inline(always)]
    pub fn at(self, position: usize) -> usize {
        match self {
            Self::All(_) => position,
            Self::Listed(rows) => rows[position] as usize,
        }
    }

    /// Starts to fetch the block from `first` on, so that it arrives during the work on this one.
    #[inline(always)]
    fn prefetch(self, first: usize, column: &[f64]) {
        let cell = |row: usize| column.as_ptr().wrapping_add(row);
        match self {
            Self::All(_) => simd::prefetch(cell(first), BLOCK),
            Self::Listed(rows) => {
                for &row in rows[first..].iter().take(BLOCK) {
                    simd::prefetch(cell(row as usize), 1);
                }
            }
        }
    }

    #[inline(always)]
    fn gather<T: Copy, U>(
        self,
        positions: Range<usize>,
        column: &[T],
        cells: &mut [U],
        convert: impl Fn(T) -> U,
    ) {
        match self {
            Self::All(_) => {
                for (cell, &value) in cells.iter_mut().zip(&column[positions]) {
                    *cell = convert(value);
                }
            }
            Self::Listed(rows) => {
                for (cell, &row) in cells.iter_mut().zip(&rows[positions]) {
                    *cell = convert(column[row as usize]);
                }
            }
        }
    }
}

/// The indicator that each row of a block has for one categorical covariate, and its value.
/// Rows at the base level have the value 0, which spares the loops a branch.
type Indicators = [(u32, f32); BLOCK];

/// A lane that starts on a cache line, so that no vector load straddles two.
#[derive(Debug, Clone)]
#[repr(align(64))]
struct Aligned(Lane);

impl AsRef<[f64]> for Aligned {
    #[inline(always)]
    fn as_ref(&self) -> &[f64] {
        &self.0
    }
}

/// The features of up to [`BLOCK`] rows.
#[derive(Debug)]
pub struct Block<'a> {
    basis: &'a Basis,
    rows: Rows<'a>,
    positions: Range<usize>,
    dense: Vec<Aligned>,
    /// For each categorical covariate, its first column and its rows' indicators.
    indicators: Vec<(usize, Indicators)>,
}

impl<'a> Block<'a> {
    pub(super) fn new(basis: &'a Basis, rows: Rows<'a>) -> Result<Self> {
        let terms = basis.terms.iter();
        let categorical = terms.filter(|term| term.scalings.is_empty() && !term.columns.is_empty());
        Ok(Self {
            basis,
            rows,
            positions: 0..0,
            dense: memory::filled(basis.dense, Aligned([1.0; BLOCK]))?,
            indicators: memory::collect(
                categorical.map(|term| (term.columns.start, [(0, 0.0); BLOCK])),
            )?,
        })
    }

    pub(super) fn load(&mut self, covariates: &[Covariate<'_>], positions: Range<usize>) {
        self.positions = positions.clone();
        let mut indicators = self.indicators.iter_mut();
        for (term, covariate) in self.basis.terms.iter().zip(covariates) {
            match covariate {
                _ if term.columns.is_empty() => {}
                Covariate::Numeric(values) => simd::vectorised(
                    #[inline(always)]
                    || {
                        let (linear, higher) = self.dense[term.columns.clone()].split_at_mut(1);
                        let ((mean, factor), linear) = (term.scalings[0], &mut linear[0].0);
                        let standardise = |value: f64| (value - mean) * factor;
                        self.rows
                            .gather(positions.clone(), values, linear, standardise);
                        self.rows.prefetch(positions.end, values);
                        let mut power = *linear;
                        for (lane, (mean, factor)) in higher.iter_mut().zip(&term.scalings[1..]) {
                            for row in 0..positions.len().min(BLOCK) {
                                power[row] *= linear[row];
                                lane.0[row] = (power[row] - mean) * factor;
                            }
                        }
                    },
                ),
                Covariate::Categorical(levels) => {
                    let before = term.columns.start as u32 - 1;
                    let indicator = |code: i32| (before + code.max(1) as u32, f32::from(code > 0));
                    if let Some((_, cells)) = indicators.next() {
                        simd::vectorised(
                            #[inline(always)]
                            || {
                                self.rows
                                    .gather(positions.clone(), levels.codes, cells, indicator)
                            },
                        );
                    }
                }
            }
        }
    }

    /// The positions of the block's rows in the selection.
    pub fn positions(&self) -> Range<usize> {
        self.positions.clone()
    }

    /// The number of rows.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.positions.len().min(BLOCK)
    }

    /// The number in the study of the row at this place in the block.
    #[inline(always)]
    pub fn row(&self, place: usize) -> usize {
        self.rows.at(self.positions.start + place)
    }

    /// A lane with the value that `of` gives for each place in the block.
    #[inline(always)]
    pub fn lane(&self, of: impl Fn(usize) -> f64) -> Lane {
        simd::vectorised(
            #[inline(always)]
            || {
                // Made in here, the lane is known not to overlap what `of` reads.
                let mut lane = [0.0; BLOCK];
                for (place, cell) in lane[..self.size()].iter_mut().enumerate() {
                    *cell = of(place);
                }
                lane
            },
        )
    }

    /// The block's part of a column of the study, converted.
    #[inline(always)]
    pub fn gather<T: Copy>(&self, column: &[T], convert: impl Fn(T) -> f64) -> Lane {
        simd::vectorised(
            #[inline(always)]
            || {
                let mut lane = [0.0; BLOCK];
                self.rows
                    .gather(self.positions(), column, &mut lane, convert);
                lane
            },
        )
    }

    /// The block's sampling weights, which are 1 if there are none.
    pub fn weights(&self, weights: Option<&[f64]>) -> Lane {
        weights.map_or([1.0; BLOCK], |weights| {
            self.gather(weights, |weight| weight)
        })
    }

    /// The sum over the block of the product of two lanes.
    pub fn dot(&self, left: &Lane, right: &Lane) -> f64 {
        simd::vectorised(
            #[inline(always)]
            || dot(&left[..self.size()], &right[..self.size()]),
        )
    }

    /// The features of one row that may be non-zero, each with its column.
    #[inline(always)]
    pub fn features_of(&self, place: usize) -> impl Iterator<Item = (usize, f64)> {
        let dense = self.dense.iter().map(move |lane| lane.0[place]).enumerate();
        let indicators = self.indicators.iter().map(move |(_, cells)| cells[place]);
        dense.chain(indicators.map(|(column, value)| (column as usize, value.into())))
    }

    /// Each row's features times the coefficients.
    pub fn predict(&self, coefficients: &[f64]) -> Lane {
        let mut values = [0.0; BLOCK];
        simd::vectorised(
            #[inline(always)]
            || {
                for (lane, &coefficient) in self.dense.iter().zip(coefficients) {
                    add_scaled(&mut values[..self.size()], coefficient, &lane.0);
                }
            },
        );
        for (_, cells) in &self.indicators {
            for (value, &(column, present)) in values.iter_mut().zip(&cells[..self.size()]) {
                *value += f64::from(present) * coefficients[column as usize];
            }
        }
        values
    }

    /// Adds the weighted sum of each feature to `sums`.
    pub fn add_sums(&self, weights: &Lane, sums: &mut [f64]) {
        let weights = &weights[..self.size()];
        cross(&[weights], &self.dense, self.size(), |_, feature, sum| {
            sums[feature] += sum
        });
        for (_, cells) in &self.indicators {
            for (weight, &(column, present)) in weights.iter().zip(cells) {
                sums[column as usize] += f64::from(present) * weight;
            }
        }
    }

    /// Adds `N` weighted dense features, from the one at `offset` on, to the lines of the indicators.
    fn add_to_levels<const N: usize>(
        &self,
        weighted: &[Aligned; GROUP],
        offset: usize,
        sums: &mut [f64],
    ) {
        if self.indicators.is_empty() {
            return;
        }
        simd::vectorised(
            #[inline(always)]
            || {
                // Side by side, a row's cells are added as one vector.
                let mut rows = [[0.0; N]; BLOCK];
                for (row, cells) in rows.iter_mut().enumerate() {
                    for lane in 0..N {
                        cells[lane] = weighted[lane].0[row];
                    }
                }
                for &(first, ref cells) in &self.indicators {
                    let sums = &mut sums[self.basis.lines[first] + offset..];
                    for (row, &(column, present)) in rows.iter().zip(&cells[..self.size()]) {
                        simd::one_turn_at_a_time();
                        let line = &mut sums[(column as usize - first) * first..][..N];
                        let mut totals = [0.0; N];
                        for lane in 0..N {
                            totals[lane] = line[lane] + f64::from(present) * row[lane];
                        }
                        line.copy_from_slice(&totals);
                    }
                }
            },
        );
    }

    /// Adds the weighted sums of products of features to `sums`, laid out by [`Basis::lines`].
    pub fn add_products(&self, weights: &Lane, sums: &mut [f64]) {
        let (size, lines) = (self.size(), &self.basis.lines);
        let mut weighted = [const { Aligned([0.0; BLOCK]) }; GROUP];
        for (first, group) in (0..).step_by(GROUP).zip(self.dense.chunks(GROUP)) {
            simd::vectorised(
                #[inline(always)]
                || {
                    for (weighted, lane) in weighted.iter_mut().zip(group) {
                        let cells = weighted.0.iter_mut().zip(&weights[..size]);
                        for ((cell, weight), value) in cells.zip(&lane.0) {
                            *cell = weight * value;
                        }
                    }
                },
            );
            let earlier = &self.dense[..first + group.len()];
            cross(
                &weighted[..group.len()],
                earlier,
                size,
                |offset, other, sum| {
                    if other <= first + offset {
                        sums[lines[first + offset] + other] += sum;
                    }
                },
            );
            match group.len() {
                1 => self.add_to_levels::<1>(&weighted, first, sums),
                2 => self.add_to_levels::<2>(&weighted, first, sums),
                3 => self.add_to_levels::<3>(&weighted, first, sums),
                _ => self.add_to_levels::<GROUP>(&weighted, first, sums),
            }
        }
        for (covariate, (first, cells)) in self.indicators.iter().enumerate() {
            let sums = &mut sums[lines[*first]..];
            for (_, others) in &self.indicators[..covariate] {
                for ((&(column, present), other), weight) in
                    cells[..size].iter().zip(others).zip(weights)
                {
                    let line = (column as usize - first) * first;
                    sums[line + other.0 as usize] += f64::from(present * other.1) * weight;
                }
            }
        }
    }
}
