//! A stable distribution sort for columns of floats.
//!
//! Values become integer keys of the same order. A large run is dealt into buckets of about equal
//! size, found from a fine histogram, so skewed data cost no more than even data. A run that fits
//! the cache is dealt into about two bins per value, which leaves little for insertion to finish.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::columns::common_length;
use crate::runtime::{checkpoint, parallel, parts, simd};

/// A value and the row that holds it.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
pub struct Entry {
    key: u64,
    /// The position of the value in its column.
    pub row: u32,
}

impl Entry {
    /// The value. Both zeros come back as `0.0`.
    #[inline(always)]
    pub fn value(self) -> f64 {
        value_of(self.key)
    }

    /// Whether the two values are equal.
    #[inline(always)]
    pub fn ties_with(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

/// An integer that orders as the value does, with `-0.0` equal to `0.0`.
#[inline(always)]
pub fn key(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    bits ^ (((bits as i64) >> 63) as u64 | 1 << 63)
}

/// The value that has this [`key`].
#[inline(always)]
pub fn value_of(key: u64) -> f64 {
    f64::from_bits(key ^ (!((key as i64) >> 63) as u64 | 1 << 63))
}

/// Stands for a missing value. It lies above the key of infinity.
const ABSENT: u64 = u64::MAX;

#[inline(always)]
fn key_or_absent(value: f64) -> u64 {
    key(value) | u64::from(value.is_nan()).wrapping_neg()
}

/// Runs up to this long are left to insertion.
const SHORT: usize = 20;
/// Runs up to this long are dealt straight into bins, since they stay in the cache.
const CACHED: usize = 1 << 14;
/// A long run is dealt into about this many buckets. More would thrash the cache as they fill.
const BUCKETS: usize = 512;
/// The keys and bins of a long run are found this many at a time, in vector registers.
const BLOCK: usize = 256;
/// Absent values take turns among this many bins past the last, so that none waits for another.
const SPARE: usize = 8;

/// The values that are not missing, in rising order. Equal values keep their row order.
pub fn sorted_entries(values: &[f64]) -> Result<Vec<Entry>> {
    common_length(&[values])?;
    let (least, most, count) = simd::vectorised(
        #[inline(always)]
        || {
            let (mut least, mut after_most, mut count) = (ABSENT, 0, 0);
            for &value in values {
                let key = key_or_absent(value);
                least = least.min(key);
                after_most = after_most.max(key.wrapping_add(1));
                count += usize::from(key != ABSENT);
            }
            (least, after_most.wrapping_sub(1), count)
        },
    );
    // Gaps come at random, so a branch on them would be mispredicted. They go to a spare cell.
    let mut sorted = parts::zeros(count + 1)?;
    if count > CACHED {
        let column = (values, key_or_absent, |row, _| row as u32);
        let ends = deal_into_buckets(column, [least, most], count, &mut sorted)?;
        sort_buckets(&mut sorted, &ends)?;
    } else {
        let mut filled = 0;
        for (&value, row) in values.iter().zip(0..u32::MAX) {
            sorted[filled] = Entry {
                key: key(value),
                row,
            };
            filled += usize::from(!value.is_nan());
        }
        Sorter::default().sort(&mut sorted[..count])?;
    }
    sorted.truncate(count);
    Ok(sorted)
}

/// The values that are not missing, in rising order.
pub fn sorted_values(values: &[f64]) -> Result<Vec<f64>> {
    parts::map(&sorted_entries(values)?, |entry| entry.value())
}

/// The rows of the values that are not missing, in the order of [`sorted_entries`].
pub fn sorted_rows(values: &[f64]) -> Result<Vec<i64>> {
    parts::map(&sorted_entries(values)?, |entry| i64::from(entry.row))
}

/// Equal slices of the keys from `least` up.
#[derive(Clone, Copy)]
struct Bins {
    least: u64,
    shift: u32,
    count: usize,
}

impl Bins {
    /// At most `2^bits` bins that reach `most`.
    fn spanning(least: u64, most: u64, bits: u32) -> Self {
        let range = most - least;
        let shift = range.bit_width().saturating_sub(bits);
        Self {
            least,
            shift,
            count: (range >> shift) as usize + 1,
        }
    }

    #[inline(always)]
    fn of(self, key: u64) -> usize {
        (key.wrapping_sub(self.least) >> self.shift) as usize
    }

    /// Calls `visit` with the position, key and bin of each item.
    #[inline(always)]
    fn each<T: Copy>(
        self,
        items: &[T],
        key_of: impl Fn(T) -> u64 + Copy,
        mut visit: impl FnMut(usize, T, u64, usize),
    ) -> Result<()> {
        let (mut keys, mut bins) = ([0; BLOCK], [0; BLOCK]);
        for (block, start) in items.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
            if start % (1 << 16) == 0 {
                checkpoint()?;
            }
            let cells = keys.iter_mut().zip(&mut bins).zip(block).enumerate();
            simd::vectorised(
                #[inline(always)]
                move || {
                    for (place, ((key, bin), &item)) in cells {
                        *key = key_of(item);
                        let spare = self.count + place % SPARE;
                        *bin = if *key == ABSENT { spare } else { self.of(*key) } as u32;
                    }
                },
            );
            for (place, &item) in block.iter().enumerate().take(BLOCK) {
                visit(start + place, item, keys[place], bins[place] as usize);
            }
        }
        Ok(())
    }
}

/// Copies the `count` items that are not absent into consecutive buckets of rising keys, and
/// returns where each ends. If any is absent, `dealt` needs a spare cell.
fn deal_into_buckets<T: Copy>(
    (items, key_of, row_of): (&[T], impl Fn(T) -> u64 + Copy, impl Fn(usize, T) -> u32),
    [least, most]: [u64; 2],
    count: usize,
    dealt: &mut [Entry],
) -> Result<Vec<u32>> {
    let bins = Bins::spanning(least, most, (count.ilog2() - 2).min(17));
    let mut sizes = vec![0_u32; bins.count + SPARE];
    let counters = sizes.as_mut_slice();
    bins.each(items, key_of, move |_, _, _, bin| counters[bin] += 1)?;
    sizes.truncate(bins.count);

    let full = (count / BUCKETS).max(512) as u32;
    let (mut cursors, mut start, mut end) = (vec![0], 0, 0);
    let bucket_of_bin = sizes.iter().map(|&size| {
        if size > 0 && end > start && end - start + size > full {
            start = end;
            cursors.push(start);
        }
        end += size;
        (cursors.len() - 1) as u16
    });
    let mut bucket_of_bin: Vec<u16> = bucket_of_bin.collect();
    let buckets = cursors.len();
    bucket_of_bin.extend((buckets..buckets + SPARE).map(|bucket| bucket as u16));
    cursors.extend([count as u32; SPARE]);

    let (bucket_of_bin, next) = (bucket_of_bin.as_slice(), cursors.as_mut_slice());
    bins.each(items, key_of, move |place, item, key, bin| {
        let cursor = &mut next[usize::from(bucket_of_bin[bin])];
        let (at, row) = (*cursor as usize, row_of(place, item));
        *cursor += u32::from(key != ABSENT);
        // Too many buckets fill at once for the processor to see what each needs next.
        simd::prefetch(dealt.as_ptr().wrapping_add(at + 6), 1);
        dealt[at] = Entry { key, row };
    })?;
    cursors.truncate(buckets);
    Ok(cursors)
}

fn sort_buckets(mut entries: &mut [Entry], ends: &[u32]) -> Result<()> {
    let (work, mut start) = (4 * entries.len(), 0);
    let buckets = ends.iter().map(|&end| {
        let len = (end - std::mem::replace(&mut start, end)) as usize;
        entries.split_off_mut(..len).unwrap_or_default()
    });
    parallel::for_each_with(buckets, work, || Ok(Sorter::default()), Sorter::sort)
}

/// Space that is reused from one run to the next.
#[derive(Default)]
struct Sorter {
    copy: Vec<Entry>,
    /// In fours, which are added up as one number.
    cursors: Vec<[u16; 4]>,
}

impl Sorter {
    fn sort(&mut self, run: &mut [Entry]) -> Result<()> {
        if run.len() > SHORT {
            let [least, most] = key_range(run);
            if least == most {
                return Ok(());
            }
            if run.len() > CACHED {
                let copy = parts::map(run, |&entry| entry)?;
                let items = (
                    &copy[..],
                    |entry: Entry| entry.key,
                    |_, entry: Entry| entry.row,
                );
                let ends = deal_into_buckets(items, [least, most], copy.len(), run)?;
                drop(copy);
                return sort_buckets(run, &ends);
            }
            let bins = Bins::spanning(least, most, run.len().ilog2() + 3);
            for crowded in self.deal_into_bins(run, bins) {
                self.sort(&mut run[crowded])?;
            }
        }
        insertion_sort(run);
        Ok(())
    }

    /// Orders the run by bin, and returns the bins that are too long for insertion.
    fn deal_into_bins(&mut self, run: &mut [Entry], bins: Bins) -> Vec<Range<usize>> {
        self.copy.clear();
        self.copy.extend_from_slice(run);
        self.cursors.clear();
        self.cursors.resize(bins.count.div_ceil(4), [0; 4]);
        let sizes = self.cursors.as_flattened_mut();
        for &entry in &self.copy {
            sizes[bins.of(entry.key)] += 1;
        }
        const EACH: u64 = 0x0001_0001_0001_0001;
        let (mut crowded, mut start) = (Vec::new(), 0);
        for four in &mut self.cursors {
            let sizes = (0..4).fold(0, |all, at| all | u64::from(four[at]) << (16 * at));
            let totals = sizes.wrapping_mul(EACH);
            let starts = (totals << 16) + start * EACH;
            *four = [0, 16, 32, 48].map(|shift| (starts >> shift) as u16);
            start += totals >> 48;
            if totals >> 48 > SHORT as u64 {
                let ends = [0, 1, 2, 3, 4]
                    .map(|at| four.get(at).map_or(start as usize, |&own| own.into()));
                let bins = ends.array_windows().map(|&[start, end]| start..end);
                crowded.extend(bins.filter(|bin| bin.len() > SHORT));
            }
        }
        let cursors = self.cursors.as_flattened_mut();
        for &entry in &self.copy {
            let cursor = &mut cursors[bins.of(entry.key)];
            let at = std::mem::replace(cursor, *cursor + 1);
            run[usize::from(at)] = entry;
        }
        crowded
    }
}

/// The least and the greatest key. Taking them in pairs halves the chain of comparisons.
fn key_range(run: &[Entry]) -> [u64; 2] {
    let last = run.last().map_or(0, |entry| entry.key);
    let pairs = run.as_chunks().0.iter();
    pairs.fold([last; 2], |[least, most], &[a, b]| {
        [least.min(a.key.min(b.key)), most.max(a.key.max(b.key))]
    })
}

fn insertion_sort(run: &mut [Entry]) {
    for next in 1..run.len() {
        let entry = run[next];
        if { run[next - 1].key } > { entry.key } {
            let mut place = next;
            while place > 0 && { run[place - 1].key } > { entry.key } {
                run[place] = run[place - 1];
                place -= 1;
            }
            run[place] = entry;
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::runtime::random::{Generator, stream};

    #[test]
    fn the_order_is_that_of_a_stable_comparison_sort() {
        let draws: [fn(&mut Generator) -> f64; 6] = [
            |rng| rng.random::<f64>() - 0.5,
            |rng| f64::from_bits(rng.random()),
            |rng| f64::from(rng.random_range(-3..4)) * 0.0,
            |rng| (1.0 / rng.random::<f64>()).floor(),
            |rng| {
                if rng.random_bool(0.9) {
                    1.0 + rng.random::<f64>() * 1e-12
                } else {
                    -1e300
                }
            },
            |rng| (rng.random::<f64>() - 0.3).sqrt(),
        ];
        for (index, draw) in draws.into_iter().enumerate() {
            for len in [0, 1, 2, SHORT + 1, 1000, CACHED + 1, 100_000] {
                let mut rng = stream(1, index);
                let values: Vec<f64> = (0..len).map(|_| draw(&mut rng)).collect();
                let mut rows: Vec<usize> = (0..len).filter(|&row| !values[row].is_nan()).collect();
                rows.sort_by(|&a, &b| values[a].partial_cmp(&values[b]).unwrap());
                let sorted = sorted_entries(&values).unwrap();
                assert!(sorted.iter().map(|entry| entry.row as usize).eq(rows));
                assert!(
                    sorted
                        .iter()
                        .all(|entry| entry.value() == values[entry.row as usize])
                );
            }
        }
    }
}
