//! Bounds on a column's largest values, from one vector pass.
//!
//! The pass takes the maximum of each lane in each block of rows. The k-th largest of those maxima
//! is at most the k-th largest value, so a second pass finds few candidates, and skips the blocks
//! that have none.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Side, infinite};
use crate::Result;
use crate::columns::{common_length, count_nonfinite};
use crate::margins::marks::{WORD, marks, push_marked, room_for};
use crate::margins::sort::{key, value_of};
use crate::numerics::elementary::add_scaled;
use crate::runtime::{memory, parallel, parts, simd};

const LANES: usize = 8;

/// The largest oriented value in each lane of each block of a column.
pub(super) struct Maxima<'a> {
    values: &'a [f64],
    side: Side,
    /// The rows in a block, a power of two.
    block: usize,
    blocks: Vec<[f64; LANES]>,
    /// Their keys, in any order.
    keys: Vec<u64>,
    /// The last bar, and the number of lanes that it was for.
    known: (usize, f64),
    /// The number of NaN cells.
    pub missing: usize,
}

impl<'a> Maxima<'a> {
    /// With at least twice as many lanes as `k`, if there are that many rows.
    pub fn of(values: &'a [f64], side: Side, k: usize) -> Result<Self> {
        let block = LANES
            << match common_length(&[values])? / k {
                ratio @ 0..4096 => (ratio / 2).clamp(1, 32).ilog2(),
                _ => 7,
            };
        let (blocks, missing) = lane_maxima(values, side, block)?;
        let keys = simd::vectorised(
            #[inline(always)]
            || parts::map(blocks.as_flattened(), |&most| key(most)),
        )?;
        Ok(Self {
            values,
            side,
            block,
            blocks,
            keys,
            known: (0, f64::INFINITY),
            missing,
        })
    }

    /// The value that this many lanes reach, or minus infinity if there are fewer.
    pub fn bar(&mut self, lanes: usize) -> f64 {
        if self.known.0 != lanes {
            let place = self.keys.len().checked_sub(lanes);
            let bar = place.map(|place| *self.keys.select_nth_unstable(place).1);
            self.known = (lanes, bar.map_or(f64::NEG_INFINITY, value_of));
        }
        self.known.1
    }

    /// A number of lanes that should hold the top `k` rows. It is `k`, unless large values come in
    /// long runs, as in a sorted column, and so fill their lanes.
    pub fn lanes_to_try(&mut self, k: usize) -> usize {
        let bar = self.bar(k);
        let is_full = |lanes: &&[f64; LANES]| lanes.iter().fold(true, |all, &v| all & (v > bar));
        let full = self.blocks.iter().filter(is_full).count();
        match bar.is_finite() && 2 * LANES * full > k {
            true => k.min((k / self.block + 2) * LANES),
            false => k,
        }
    }

    /// The rows whose oriented value is at least `least`, in rising order.
    pub fn reaching(&self, least: f64) -> Result<Vec<u32>> {
        let (sign, span) = (self.side.sign(), self.block.max(WORD));
        let (maxima, per_lane) = (self.blocks.as_flattened(), self.block / LANES);
        let spans = self.values.chunks(span).zip(maxima.chunks(span / per_lane));
        simd::vectorised(
            #[inline(always)]
            move || {
                let lanes = maxima.iter().filter(|&&most| most >= least).count();
                let mut rows = room_for(lanes * per_lane)?;
                for (index, (values, most)) in spans.enumerate() {
                    parts::check(index)?;
                    let first = most.first_chunk::<LANES>();
                    let is_low =
                        |most: &[f64; LANES]| most.iter().fold(true, |all, &v| all & (v < least));
                    if most.len() == LANES && first.is_some_and(is_low) {
                        continue;
                    }
                    for (word, values) in values.chunks(WORD).enumerate() {
                        let hits = marks(values, |value| sign * value >= least);
                        push_marked(&mut rows, index * span + word * WORD, hits);
                    }
                }
                Ok(rows)
            },
        )
    }
}

/// The largest oriented value in each lane of each block, and the number of missing values.
/// Refuses infinity.
fn lane_maxima(values: &[f64], side: Side, block: usize) -> Result<(Vec<[f64; LANES]>, usize)> {
    let (sign, blocks) = (side.sign(), (1 << 15) / block);
    let mut maxima = memory::zeros(values.len().div_ceil(block))?;
    let missing = AtomicUsize::new(0);
    let parts = values.chunks(blocks * block).zip(maxima.chunks_mut(blocks));
    parallel::for_each(parts, values.len() / 5, |(part, maxima)| {
        let sums = simd::vectorised(
            #[inline(always)]
            move || {
                // Zero times a value is NaN unless the value is finite.
                let mut sums = [0.0; LANES];
                for (block, cell) in part.chunks(block).zip(maxima) {
                    let (mut most, mut zeros) = ([f64::NEG_INFINITY; LANES], [0.0; LANES]);
                    let (whole, rest) = block.as_chunks::<LANES>();
                    for group in whole {
                        for lane in 0..LANES {
                            let value = sign * group[lane];
                            most[lane] = if value > most[lane] {
                                value
                            } else {
                                most[lane]
                            };
                            zeros[lane] += 0.0 * value;
                        }
                    }
                    *cell = most;
                    add_scaled(&mut sums, 1.0, &zeros);
                    for (most, value) in cell.iter_mut().zip(rest) {
                        *most = most.max(sign * value);
                    }
                }
                sums
            },
        );
        let rest = part.as_chunks::<LANES>().1;
        if !sums.iter().chain(rest).all(|value| value.is_finite()) {
            let (absent, 0) = count_nonfinite(part) else {
                return Err(infinite(values, 0));
            };
            missing.fetch_add(absent, Relaxed);
        }
        Ok(())
    })?;
    Ok((maxima, missing.into_inner()))
}
