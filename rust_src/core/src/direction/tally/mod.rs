//! The ranks of a few values, the probes, counted in one pass over the column.

mod around;
mod cells;
mod sieve;

use crate::columns::{common_length, count_nonfinite};
use crate::margins::rank::{Ties, rank};
use crate::margins::repeats::Repeats;
use crate::margins::sort::{Entry, sorted_entries};
use crate::margins::top::infinite;
use crate::runtime::{memory, parallel, parts, simd};
use crate::{Result, ensure};
pub(super) use around::Order;
use cells::Sample;

struct Tally {
    /// For each probe, the number of values below it and the number equal to it.
    places: Vec<[u32; 2]>,
    /// The number of values counted.
    rows: u32,
}

impl Tally {
    /// With the counts of some other rows.
    fn plus(mut self, other: Self) -> Self {
        self.rows += other.rows;
        let sums = self.places.as_flattened_mut().iter_mut();
        sums.zip(other.places.as_flattened())
            .for_each(|(sum, count)| *sum += count);
        self
    }
}

/// Counts the rows where neither `values` nor `partner` is missing. Refuses infinity in `values`.
fn tally(values: &[f64], partner: Option<&[f64]>, probes: &[f64]) -> Result<Tally> {
    let rows = common_length(&[values, partner.unwrap_or(values)])?;
    if count_nonfinite(probes) != (0, 0) {
        return Err(infinite(values, 0));
    }
    let part = (256 * probes.len()).clamp(1 << 18, 1 << 25);
    let count_part = |index: usize| {
        let rows = index * part..rows.min((index + 1) * part);
        let (own, other) = (&values[rows.clone()], partner.map(|partner| &partner[rows]));
        let found = count(own, other, probes)?;
        match (found.rows as usize) < own.len() && count_nonfinite(own).1 > 0 {
            true => Err(infinite(values, 0)),
            false => Ok(found),
        }
    };
    if rows <= part {
        return count_part(0);
    }
    let mut found = parallel::map(rows.div_ceil(part), rows, count_part)?;
    let first = found.swap_remove(0);
    Ok(found.into_iter().fold(first, Tally::plus))
}

/// Counts the finite values whose partner is not missing, in the way that suits them.
fn count(values: &[f64], partner: Option<&[f64]>, probes: &[f64]) -> Result<Tally> {
    // A histogram costs a row about as much as a dozen comparisons, and more to set up.
    if partner.is_none() && probes.len() <= 12 + 16_000 / values.len().max(1) {
        return by_comparing(values, probes);
    }
    // A histogram for so many probes would be far larger than the cache.
    if probes.len() > 1 << 20 {
        return by_repeats(values, partner, probes, 0);
    }
    let sample = Sample::of(values);
    match sample.is_tied {
        true => by_repeats(values, partner, probes, values.len()),
        false => sieve::tally(values, partner, probes, &sample),
    }
}

/// Sets every value against every probe.
fn by_comparing(values: &[f64], probes: &[f64]) -> Result<Tally> {
    let (mut places, mut rows) = (memory::zeros::<[u32; 2]>(probes.len())?, 0);
    simd::vectorised(
        #[inline(always)]
        || {
            for block in values.chunks(2048) {
                rows += block.iter().filter(|value| value.is_finite()).count();
                for ([below, equal], &probe) in places.iter_mut().zip(probes) {
                    let (mut under, mut same) = (0_u64, 0_u64);
                    for &value in block {
                        under += u64::from(value < probe);
                        same += u64::from(value == probe);
                    }
                    (*below, *equal) = (*below + under as u32, *equal + same as u32);
                }
            }
        },
    );
    let rows = rows as u32;
    Ok(Tally { places, rows })
}

/// Counts each repeated value once. The others are counted afresh if they are clearly fewer than
/// the `rows` of the last attempt, and are otherwise sorted.
fn by_repeats(
    values: &[f64],
    partner: Option<&[f64]>,
    probes: &[f64],
    rows: usize,
) -> Result<Tally> {
    let repeats = Repeats::count(values, partner)?;
    if !(256..rows / 8 * 7).contains(&repeats.other_rows.len()) {
        return by_sorting(&repeats.with_others(values)?, &repeats.counts, probes);
    }
    let repeated = by_sorting(&repeats.values, &repeats.counts, probes)?;
    Ok(repeated.plus(count(
        &parts::pick(values, &repeats.other_rows)?,
        None,
        probes,
    )?))
}

/// The first values each stand for as many rows as `copies` says, and the rest for one.
fn by_sorting(values: &[f64], copies: &[u32], probes: &[f64]) -> Result<Tally> {
    let entries = sorted_entries(values)?;
    let finite = entries.iter().filter(|entry| entry.value().is_finite());
    let size = |entry: &Entry| *copies.get(entry.row as usize).unwrap_or(&1);
    let (mut rising, mut places, mut rows) = (finite.peekable(), parts::zeros(probes.len())?, 0);
    for (index, group) in sorted_entries(probes)?
        .chunk_by(Entry::ties_with)
        .enumerate()
    {
        parts::check(index)?;
        let probe = group[0].value();
        let mut pass = |test: fn(&f64, &f64) -> bool| {
            while let Some(entry) = rising.next_if(|entry| test(&entry.value(), &probe)) {
                rows += size(entry);
            }
            rows
        };
        let (below, reached) = (pass(f64::lt), pass(f64::eq));
        for entry in group {
            places[entry.row as usize] = [below, reached - below];
        }
    }
    rows += rising.map(size).sum::<u32>();
    Ok(Tally { places, rows })
}

/// For each cut, the number of values between it and the cut before, and the number equal to it.
/// A last pair has those above all cuts.
///
/// `cuts` are distinct and rising. Rows where `values` or `partner` is missing are left out, and
/// infinity in `values` is refused.
pub fn count_around(
    values: &[f64],
    partner: Option<&[f64]>,
    cuts: &[f64],
) -> Result<Vec<[u32; 2]>> {
    ensure!(cuts.is_sorted_by(|a, b| a < b), "the cuts must rise");
    let Tally { places, rows } = tally(values, partner, cuts)?;
    let mut passed = 0;
    memory::collect(
        places
            .into_iter()
            .chain([[rows, 0]])
            .map(|[below, equal]| [below - std::mem::replace(&mut passed, below + equal), equal]),
    )
}

/// What [`ranks_at`] finds.
pub(super) struct Ranks {
    /// The rank of each chosen row.
    pub ranks: Vec<f64>,
    /// The number of rows that were ranked.
    pub rows: usize,
    /// The most of them that share a value with a chosen row.
    pub most_tied: usize,
}

/// The ranks of the `chosen` rows among those where neither `values` nor `partner` is missing.
///
/// The chosen rows must be among those. `ties` is [`Ties::Average`] or [`Ties::First`].
pub(super) fn ranks_at(
    values: &[f64],
    partner: Option<&[f64]>,
    chosen: &[u32],
    ties: Ties,
) -> Result<Ranks> {
    let pick = |column: &[f64]| parts::pick(column, chosen);
    let Tally { places, rows } = tally(values, partner, &pick(values)?)?;
    let most_tied = places.iter().map(|&[_, equal]| equal).max().unwrap_or(0) as usize;
    let ranks = if ties == Ties::First && most_tied > 1 {
        let paired = values.iter().zip(partner.unwrap_or(values));
        let kept = paired.map(|(&value, other)| if other.is_nan() { f64::NAN } else { value });
        pick(&rank(&memory::collect(kept)?, ties)?)?
    } else {
        let mid_rank =
            |&[below, equal]: &[u32; 2]| f64::from(below) + (f64::from(equal) + 1.0) / 2.0;
        parts::map(&places, mid_rank)?
    };
    Ok(Ranks {
        ranks,
        rows: rows as usize,
        most_tied,
    })
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::runtime::random::{Generator, stream};

    #[test]
    fn counts_are_those_of_a_direct_comparison() {
        let draws: [fn(&mut Generator) -> f64; 8] = [
            |rng| (3.0 * rng.random::<f64>() - 1.5).tan(),
            |rng| f64::from_bits(rng.random()).clamp(f64::MIN, f64::MAX),
            |rng| f64::from(rng.random_range(-3..4)) * 0.0,
            |rng| (300.0 / rng.random::<f64>()).floor(),
            |rng| f64::from(rng.random_range(0..3)) + rng.random::<f64>() * 1e-12,
            |rng| (rng.random::<f64>() - 0.3).sqrt(),
            |rng| (rng.random::<f64>() - 0.8).max(0.0),
            |rng| rng.random::<f64>().powi(40),
        ];
        for (index, draw) in draws.into_iter().enumerate() {
            for (rows, count) in [(0, 2), (1, 0), (9, 9), (700, 300), (300_000, 100)] {
                let mut rng = stream(rows as u64, index);
                let values: Vec<f64> = (0..rows).map(|_| draw(&mut rng)).collect();
                let strangers = [draw(&mut rng), draw(&mut rng)];
                let probes = values.iter().take(count).chain(&strangers).copied();
                let probes: Vec<f64> = probes.filter(|probe| !probe.is_nan()).collect();
                let direct = |&probe: &f64| {
                    let below = values.iter().filter(|&&value| value < probe).count();
                    let equal = values.iter().filter(|&&value| value == probe).count();
                    [below as u32, equal as u32]
                };
                let found = tally(&values, None, &probes).unwrap();
                assert!(found.places.into_iter().eq(probes.iter().map(direct)));
                let present = values.iter().filter(|value| !value.is_nan());
                assert_eq!(found.rows as usize, present.count());
            }
        }
    }
}
