//! The values that fill most of a column, such as dry days or round amounts. They are counted, so
//! that only the rest has to be put in order.

use super::marks::{WORD, marks, push_marked, room_for};
use super::sort::{key, value_of};
use crate::Result;
use crate::runtime::{checkpoint, memory, parts, simd};

/// Rows are hashed a block at a time, in vector registers.
const BLOCK: usize = 256;
/// Neighbouring rows add to different counters, so a run of equal values waits on no one of them.
const LANES: usize = 8;
/// The bits of a slot that no value holds, and of most missing values.
const FREE: u64 = f64::NAN.to_bits();

/// A column as some values with their counts, and the rows that hold any other.
pub struct Repeats {
    hash: Hash,
    /// For each slot of a hash table, NaN or the one value that holds it. The last is NaN. The two
    /// zeros may hold a slot each.
    pub values: Vec<f64>,
    /// The number of rows with each slot's value.
    pub counts: Vec<u32>,
    /// The rows that are neither counted nor missing, in rising order.
    pub other_rows: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Hash {
    bits: u32,
}

impl Hash {
    /// The slot of the missing rows, which follows all others.
    #[inline(always)]
    fn missing(self) -> u32 {
        1 << self.bits
    }

    fn place(self, values: &[f64], slots: &mut [u32; BLOCK]) {
        simd::vectorised(
            #[inline(always)]
            move || {
                for (slot, &value) in slots.iter_mut().zip(values) {
                    *slot = self.slot(value);
                }
            },
        );
    }

    #[inline(always)]
    fn slot(self, value: f64) -> u32 {
        let bits = value.to_bits();
        let mixed = ((bits ^ bits >> 32) as u32).wrapping_mul(0x9E37_79B1);
        match value.is_nan() {
            true => self.missing(),
            false => (mixed >> 1) >> (31 - self.bits),
        }
    }
}

/// A block's values, with NaN where the partner's are missing and after the last.
fn masked<'a>(values: &[f64], partner: &[f64], block: &'a mut [f64; BLOCK]) -> &'a [f64; BLOCK] {
    block[values.len()..].fill(f64::NAN);
    simd::vectorised(
        #[inline(always)]
        || {
            for (cell, (&value, other)) in block.iter_mut().zip(values.iter().zip(partner)) {
                *cell = if value.is_nan() | other.is_nan() {
                    f64::NAN
                } else {
                    value
                };
            }
        },
    );
    block
}

impl Repeats {
    /// Whether a long column's rows mostly repeat a value, going by a sample.
    pub fn are_common(values: &[f64]) -> bool {
        const SAMPLE: usize = 256;
        const HASH: Hash = Hash { bits: 10 };
        if values.len() < 32 * SAMPLE {
            return false;
        }
        let (mut slots, mut seen_before) = ([f64::NAN; (1 << HASH.bits) + 1], 0);
        for &value in values.iter().step_by(values.len() / SAMPLE) {
            let held = &mut slots[HASH.slot(value) as usize];
            seen_before += usize::from(*held == value);
            *held = if held.is_nan() { value } else { *held };
        }
        2 * seen_before > SAMPLE
    }

    /// Counts the rows where neither `values` nor `partner` is missing.
    pub fn count(values: &[f64], partner: Option<&[f64]>) -> Result<Self> {
        match dominant(values) {
            Some(value) => Self::of_one(value, values, partner),
            None => Self::of_many(values, partner),
        }
    }

    /// Vector comparisons count one value several times faster than a table does.
    fn of_one(common: f64, values: &[f64], partner: Option<&[f64]>) -> Result<Self> {
        let (mut other_rows, mut count) = (room_for(values.len())?, 0);
        simd::vectorised(
            #[inline(always)]
            || {
                for (word, start) in values.chunks(WORD).zip((0..).step_by(WORD)) {
                    let mut present = marks(word, |value| !value.is_nan());
                    if let Some(partner) = partner {
                        present &= marks(&partner[start..], |value| !value.is_nan());
                    }
                    let equal = marks(word, |value| value == common);
                    count += (present & equal).count_ones();
                    push_marked(&mut other_rows, start, present & !equal);
                }
            },
        );
        Ok(Self {
            hash: Hash { bits: 0 },
            values: vec![common, f64::NAN],
            counts: vec![count, 0],
            other_rows,
        })
    }

    /// The first value to reach a slot keeps it, and common values tend to come first.
    fn of_many(values: &[f64], partner: Option<&[f64]>) -> Result<Self> {
        let bits = (values.len().max(1).ilog2() / 2 + 2).clamp(6, 12);
        let hash = Hash { bits };
        let mut table = Table {
            held: vec![FREE; hash.missing() as usize + 1],
            counts: vec![[0; LANES]; hash.missing() as usize + 1],
            other_rows: memory::with_capacity(values.len())?,
        };
        let (mut own, mut slots) = ([f64::NAN; BLOCK], [0; BLOCK]);
        for (block, start) in values.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
            parts::check(start + BLOCK - 1)?;
            let ahead = block.as_ptr().wrapping_add(2 * BLOCK);
            let whole = match block.first_chunk() {
                Some(whole) if partner.is_none() => whole,
                _ => masked(
                    block,
                    partner.map_or(block, |partner| &partner[start..]),
                    &mut own,
                ),
            };
            hash.place(whole, &mut slots);
            table.add(start, whole, &slots, ahead);
        }
        table.counts[hash.missing() as usize] = [0; LANES];
        Ok(Self {
            hash,
            values: table.held.into_iter().map(f64::from_bits).collect(),
            counts: table
                .counts
                .iter()
                .map(|lanes| lanes.iter().sum())
                .collect(),
            other_rows: table.other_rows,
        })
    }

    /// The value of each slot, and then of each of the other rows.
    pub fn with_others(&self, values: &[f64]) -> Result<Vec<f64>> {
        let mut all = memory::with_capacity(self.values.len() + self.other_rows.len())?;
        all.extend_from_slice(&self.values);
        for (index, &row) in self.other_rows.iter().enumerate() {
            parts::check(index)?;
            all.push(values[row as usize]);
        }
        Ok(all)
    }

    /// For each row, the figure of its slot, or its own if it is one of the other rows.
    pub fn spread(&self, values: &[f64], of_slots: &[f64], of_others: &[f64]) -> Result<Vec<f64>> {
        let (mut figures, mut slots) = (memory::with_capacity(values.len())?, [0; BLOCK]);
        for block in values.chunks(BLOCK) {
            parts::check(figures.len() + BLOCK - 1)?;
            self.hash.place(block, &mut slots);
            let slots = slots[..block.len()].iter();
            figures.extend(slots.map(|&slot| of_slots[slot as usize]));
        }
        checkpoint()?;
        for (&row, &figure) in self.other_rows.iter().zip(of_others) {
            figures[row as usize] = figure;
        }
        Ok(figures)
    }
}

/// The value that fills most of a sample, or much of one in which little else repeats.
fn dominant(values: &[f64]) -> Option<f64> {
    let spread = values.iter().step_by((values.len() / 31) | 1);
    let present = spread.filter(|value| !value.is_nan());
    let mut sample: Vec<u64> = present.map(|&value| key(value)).collect();
    sample.sort_unstable();
    let runs = || sample.chunk_by(u64::eq);
    let longest = runs().max_by_key(|run| run.len())?;
    let is_alone = runs().count() + longest.len() + 2 > sample.len();
    let least = sample.len() * if is_alone { 1 } else { 4 } / 6;
    (longest.len() > least).then(|| value_of(longest[0]))
}

struct Table {
    /// The bits of each slot's value.
    held: Vec<u64>,
    counts: Vec<[u32; LANES]>,
    other_rows: Vec<u32>,
}

impl Table {
    /// Counting reads no values, so meanwhile those from `ahead` are brought into the cache.
    #[inline(never)]
    fn add(
        &mut self,
        start: usize,
        values: &[f64; BLOCK],
        slots: &[u32; BLOCK],
        ahead: *const f64,
    ) {
        let held = self.held.as_mut_slice();
        let counts = &mut self.counts[..held.len()];
        for first in (0..BLOCK / LANES).map(|group| group * LANES) {
            simd::prefetch(ahead.wrapping_add(first), LANES);
            for lane in 0..LANES {
                let (own, slot) = (values[first + lane].to_bits(), slots[first + lane] as usize);
                if held[slot] == own
                    || claim(
                        &mut held[slot],
                        own,
                        start + first + lane,
                        &mut self.other_rows,
                    )
                {
                    counts[slot][lane] += 1;
                }
            }
        }
    }
}

/// Gives a free slot to a value. If the slot is taken, the value's row is listed.
#[cold]
#[inline(never)]
fn claim(held: &mut u64, bits: u64, row: usize, other_rows: &mut Vec<u32>) -> bool {
    match *held {
        _ if f64::from_bits(bits).is_nan() => {}
        FREE => *held = bits,
        _ => other_rows.push(row as u32),
    }
    *held == bits
}
