//! A set of a table's rows, with one bit for each.

use crate::Result;
use crate::margins::marks::{WORD, marks, push_marked, room_for};
use crate::runtime::{memory, parts, simd};

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct RowSet {
    words: Vec<u64>,
    /// The number of rows in the table.
    pub span: usize,
}

impl RowSet {
    /// The set of these rows, which may come in any order and more than once.
    pub fn of(rows: impl Iterator<Item = u32>, span: usize) -> Result<Self> {
        let mut words: Vec<u64> = memory::zeros(span.div_ceil(WORD))?;
        rows.enumerate().try_for_each(|(index, row)| {
            words[row as usize / WORD] |= 1 << (row as usize % WORD);
            parts::check(index)
        })?;
        Ok(Self { words, span })
    }

    /// The rows where a column is not missing.
    pub fn present(column: &[f64]) -> Result<Self> {
        let span = column.len();
        let mut words = memory::zeros(span.div_ceil(WORD))?;
        simd::vectorised(
            #[inline(always)]
            || {
                for (word, values) in words.iter_mut().zip(column.chunks(WORD)) {
                    *word = marks(values, |value| !value.is_nan());
                }
            },
        );
        Ok(Self { words, span })
    }

    /// The rows in both sets.
    pub fn and(&self, other: &Self) -> Result<Self> {
        let words = self.words.iter().zip(&other.words).map(|(a, b)| a & b);
        Ok(Self {
            words: memory::collect(words)?,
            span: self.span,
        })
    }

    /// A word for each run of [`WORD`] rows, with the first in its lowest bit.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    pub fn count(&self) -> usize {
        self.shared(self)
    }

    /// The number of rows in both sets.
    pub fn shared(&self, other: &Self) -> usize {
        simd::vectorised(
            #[inline(always)]
            || {
                let words = self.words.iter().zip(&other.words);
                words.map(|(a, b)| (a & b).count_ones() as usize).sum()
            },
        )
    }

    #[inline(always)]
    pub fn contains(&self, row: u32) -> bool {
        self.words[row as usize / WORD] >> (row as usize % WORD) & 1 == 1
    }

    /// The rows in rising order.
    pub fn rows(&self) -> Result<Vec<u32>> {
        let mut rows = room_for(self.count())?;
        simd::vectorised(
            #[inline(always)]
            || {
                for (index, &word) in self.words.iter().enumerate() {
                    parts::check(index)?;
                    push_marked(&mut rows, index * WORD, word);
                }
                Ok(rows)
            },
        )
    }

    /// The function that gives a row's place among [`Self::rows`].
    pub fn places(&self) -> Result<impl Fn(u32) -> u32> {
        let mut total = 0;
        let earlier = parts::map(&self.words, |word| {
            total += word.count_ones();
            total - word.count_ones()
        })?;
        Ok(move |row: u32| {
            let (index, bit) = (row as usize / WORD, row as usize % WORD);
            earlier[index] + (self.words[index] & ((1 << bit) - 1)).count_ones()
        })
    }
}
