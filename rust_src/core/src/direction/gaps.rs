//! The matrix of a table with missing values, where each pair has rows of its own.
//!
//! Each effect is still put in order only once. Its rank among the rows that a cause has is a count of
//! bits: the cause's presence, listed in the effect's order.

use super::coefficient::{Settings, Tails, ctc, default_k, renumbered};
use super::matrix::Sink;
use super::row_set::RowSet;
use super::tally::Order;
use crate::Result;
use crate::columns::common_length;
use crate::margins::marks::WORD;
use crate::runtime::{checkpoint, memory, parallel, parts, simd};

pub(super) struct Gappy<'a> {
    columns: &'a [&'a [f64]],
    settings: Settings,
    /// Deep enough that `k` rows are nearly always left after a partner's gaps.
    tails: Vec<Tails>,
    /// The rows where each column has a value.
    present: Vec<RowSet>,
    /// For each group of [`WORD`] columns and each row, which of them have a value.
    presence: Vec<Vec<u64>>,
}

impl<'a> Gappy<'a> {
    /// Refuses infinity.
    pub fn new(columns: &'a [&'a [f64]], settings: Settings) -> Result<Self> {
        let (rows, width) = (common_length(columns)?, columns.len());
        let work = width * rows;
        let present = parallel::map(width, work / 4, |index| RowSet::present(columns[index]))?;
        // Half as many again as the sparsest column would leave `k` of, but at most 9 times `k`.
        let fewest = present.iter().map(RowSet::count).min().unwrap_or(0).max(1);
        let k = settings.k.unwrap_or_else(|| default_k(rows));
        let times = (1.5 * rows as f64 / fewest as f64).min(9.0);
        let deep = Settings {
            k: Some(((times * k as f64) as usize).saturating_add(20)),
            ..settings
        };
        let tails = parallel::map(width, work, |index| {
            Tails::find(columns[index], deep, |_| true).map_err(renumbered(&[index]))
        })?;
        let presence = parallel::map(width.div_ceil(WORD), work, |group| {
            let mut blocks: Vec<[u64; WORD]> = parts::zeros(rows.div_ceil(WORD))?;
            let group = present[group * WORD..].iter().take(WORD);
            simd::vectorised(
                #[inline(always)]
                || {
                    for (index, block) in blocks.iter_mut().enumerate() {
                        for (word, column) in block.iter_mut().zip(group.clone()) {
                            *word = column.words()[index];
                        }
                        transpose_bits(block);
                    }
                },
            );
            Ok(blocks.into_flattened())
        })?;
        Ok(Self {
            columns,
            settings,
            present,
            tails,
            presence,
        })
    }

    pub fn effect(&self, effect: usize, sink: Sink) -> Result<()> {
        let (values, present) = (self.columns[effect], &self.present[effect]);
        let (mut causes, mut tails) = (Vec::new(), Vec::new());
        for cause in (0..self.columns.len()).filter(|&cause| cause != effect) {
            if values.len() > 100_000 || cause % WORD == 0 {
                checkpoint()?;
            }
            let pair = [cause, effect];
            let k = self.settings.k_for(present.shared(&self.present[cause]));
            let k = k.map_err(renumbered(&pair))?;
            match self.tails[cause].among(k, |row| present.contains(row as u32))? {
                Some(shared) => {
                    causes.push(cause);
                    tails.push(shared);
                }
                None => {
                    let found = ctc(self.columns[cause], values, self.settings);
                    sink(cause, found.map_err(renumbered(&pair))?);
                }
            }
        }
        let extreme_rows = Tails::pool(&mut tails, values.len())?;
        let ties = self.settings.ties.ranking();
        let Order { rows: order, spans } = Order::around(values, &extreme_rows, ties)?;
        let mut tails = tails.iter();
        for group in causes.chunk_by(|a, b| a / WORD == b / WORD) {
            checkpoint()?;
            let counts = Counts::new(&order, &self.presence[group[0] / WORD])?;
            for (&cause, tails) in group.iter().zip(&mut tails) {
                let before = |position: u32| counts.before(position as usize, cause % WORD);
                let spans = tails.rows().map(|place| spans[place as usize]);
                let ranks =
                    spans.map(|[start, end]| (before(start) + 1 + before(end)) as f64 / 2.0);
                let found = tails.coefficient(ranks, before(order.len() as u32));
                sink(cause, found.map_err(renumbered(&[cause, effect]))?);
            }
        }
        Ok(())
    }
}

/// For each column of a group, running counts of its values in the effect's order.
struct Counts {
    bits: Vec<[u64; WORD]>,
    totals: Vec<[u32; WORD]>,
}

impl Counts {
    fn new(order: &[u32], presence: &[u64]) -> Result<Self> {
        let blocks = order.len() / WORD + 1;
        let mut bits: Vec<[u64; WORD]> = parts::zeros(blocks)?;
        let mut totals = memory::with_capacity(blocks)?;
        for (word, &row) in bits.as_flattened_mut().iter_mut().zip(order) {
            *word = presence[row as usize];
        }
        simd::vectorised(
            #[inline(always)]
            || {
                let mut running = [0; WORD];
                for block in &mut bits {
                    transpose_bits(block);
                    totals.push(running);
                    for (total, word) in running.iter_mut().zip(block) {
                        *total += word.count_ones();
                    }
                }
            },
        );
        Ok(Self { bits, totals })
    }

    /// How many of the first `position` sorted rows have a value in this column.
    fn before(&self, position: usize, column: usize) -> usize {
        let (block, earlier) = (position / WORD, (1 << (position % WORD)) - 1);
        (self.totals[block][column] + (self.bits[block][column] & earlier).count_ones()) as usize
    }
}

/// Exchanges bit `j` of word `i` with bit `i` of word `j`, by swapping ever smaller squares.
#[inline(always)]
fn transpose_bits(words: &mut [u64; WORD]) {
    #[inline(always)]
    fn swap_squares<const SIZE: usize>(words: &mut [u64; WORD]) {
        let low_halves = u64::MAX / ((1 << SIZE) + 1);
        for pair in words.chunks_exact_mut(2 * SIZE) {
            let (upper, lower) = pair.split_at_mut(SIZE);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let differing = (*upper >> SIZE ^ *lower) & low_halves;
                *upper ^= differing << SIZE;
                *lower ^= differing;
            }
        }
    }
    swap_squares::<32>(words);
    swap_squares::<16>(words);
    swap_squares::<8>(words);
    swap_squares::<4>(words);
    swap_squares::<2>(words);
    swap_squares::<1>(words);
}
