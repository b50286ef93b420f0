//! A tally for values that mostly differ: a fine histogram, which keeps only the rows that share a
//! cell with a probe. No other row needs a comparison.

use super::cells::{Cells, Sample};
use super::{Tally, by_repeats};
use crate::Result;
use crate::runtime::{checkpoint, memory, parts, simd};

/// Rows are placed a block at a time, in vector registers.
const BLOCK: usize = 256;
/// A probe is compared with this many kept values at once.
const WINDOW: usize = 8;
/// The lowest bit of a cell's counter says that it holds a probe.
const PROBED: u32 = 1;

/// There must be fewer than 2^31 rows.
pub(super) fn tally(
    values: &[f64],
    partner: Option<&[f64]>,
    probes: &[f64],
    sample: &Sample,
) -> Result<Tally> {
    let cells = Cells::covering(sample, probes, values.len(), 1 << 14);
    let probed = cells.of_each(probes)?;
    let mut counters = memory::zeros(cells.missing() + 1)?;
    for &cell in &probed {
        counters[cell as usize] = PROBED;
    }
    let kept = sift(values, partner, cells, &mut counters)?;
    checkpoint()?;
    let comparisons = probed.iter().map(|&cell| counters[cell as usize] / 2);
    let is_crowded = comparisons.map(u64::from).sum::<u64>() > 24 * kept.len() as u64;
    let mut before = add_up(&counters)?;
    checkpoint()?;
    let mut places = if is_crowded {
        by_repeats(&kept, None, probes, values.len())?.places
    } else {
        let dealt = deal(&kept, cells, &mut before)?;
        compare(&dealt, &before, probes, &probed)?
    };
    for (place, &cell) in places.iter_mut().zip(&probed) {
        place[0] += before[cell as usize].skipped;
    }
    let rows = before[cells.missing()].skipped + kept.len() as u32;
    Ok(Tally { places, rows })
}

/// Counts the rows in each cell, and returns the values in the probed ones.
#[inline(never)]
fn sift(
    values: &[f64],
    partner: Option<&[f64]>,
    cells: Cells,
    counters: &mut [u32],
) -> Result<Vec<f64>> {
    const GROUP: usize = u32::BITS as usize;
    assert_eq!(counters.len(), cells.missing() + 1);
    let mut kept = memory::with_capacity(values.len())?;
    let (mut block, mut hits) = ([0; BLOCK], [0; BLOCK / GROUP]);
    let mut others = partner.unwrap_or_default().chunks(BLOCK);
    for (index, values) in values.chunks(BLOCK).enumerate() {
        if index % 2048 == 2047 {
            checkpoint()?;
        }
        cells.place(values, others.next(), &mut block);
        let mut ahead = values.as_ptr().wrapping_add(2 * BLOCK);
        for (hits, group) in hits.iter_mut().zip(block.as_chunks::<GROUP>().0) {
            // Counting reads no values, so the memory would otherwise stand idle.
            simd::prefetch(ahead, GROUP);
            ahead = ahead.wrapping_add(GROUP);
            *hits = group.iter().rev().fold(0, |hits, &cell| {
                // SAFETY: `place` writes no cell past the missing one, in a buffer that no one
                // else can write to, and that cell has a counter, as asserted above.
                let counter = unsafe { counters.get_unchecked_mut(cell as usize) };
                *counter += 2;
                2 * hits + (*counter & PROBED)
            });
        }
        for (&[low, high], values) in hits.as_chunks().0.iter().zip(values.chunks(2 * GROUP)) {
            let mut hits = u64::from(high) << GROUP | u64::from(low);
            while hits != 0 {
                kept.push(values[hits.trailing_zeros() as usize]);
                hits &= hits - 1;
            }
        }
    }
    Ok(kept)
}

/// The number of rows in earlier cells.
#[derive(Clone, Copy)]
struct Before {
    skipped: u32,
    kept: u32,
}

fn add_up(counters: &[u32]) -> Result<Vec<Before>> {
    // Both totals share one number, so that a cell costs one addition and no branch.
    let mut totals = 0;
    memory::collect(counters.iter().map(move |counter| {
        let before = totals;
        totals += u64::from(counter / 2) << (32 * (counter & PROBED));
        Before {
            skipped: before as u32,
            kept: (before >> 32) as u32,
        }
    }))
}

/// The kept values in the order of their cells. Each cell's count of them comes to include its own.
fn deal(kept: &[f64], cells: Cells, before: &mut [Before]) -> Result<Vec<f64>> {
    let mut dealt = parts::zeros(kept.len() + WINDOW)?;
    dealt[kept.len()..].fill(f64::INFINITY);
    let (of_kept, slots) = (cells.of_each(kept)?, dealt.as_mut_slice());
    for (index, (kept, cells)) in kept.chunks(BLOCK).zip(of_kept.chunks(BLOCK)).enumerate() {
        parts::check((index + 1) * BLOCK - 1)?;
        for (&value, &cell) in kept.iter().zip(cells) {
            let start = &mut before[cell as usize].kept;
            slots[std::mem::replace(start, *start + 1) as usize] = value;
        }
    }
    Ok(dealt)
}

/// For each probe, the number of dealt values below it and equal to it.
fn compare(
    dealt: &[f64],
    ends: &[Before],
    probes: &[f64],
    probed: &[u32],
) -> Result<Vec<[u32; 2]>> {
    let mut places = parts::zeros(probes.len())?;
    simd::vectorised(
        #[inline(always)]
        move || {
            for (index, (place, (&probe, &cell))) in
                places.iter_mut().zip(probes.iter().zip(probed)).enumerate()
            {
                parts::check(index)?;
                let (mut start, end) = (ends[cell as usize - 1].kept, ends[cell as usize].kept);
                // Both counts share one number, so that one sum over the lanes gives them.
                let (below, mut lanes) = (u64::from(start), [0_u64; WINDOW]);
                // A window may run on into later cells, whose values are all above the probe.
                while start < end {
                    simd::one_turn_at_a_time();
                    let window = &dealt[start as usize..][..WINDOW];
                    for lane in 0..WINDOW {
                        lanes[lane] += u64::from(window[lane] < probe)
                            | u64::from(window[lane] == probe) << 32;
                    }
                    start += WINDOW as u32;
                }
                let counts = below + lanes.iter().sum::<u64>();
                *place = [counts as u32, (counts >> 32) as u32];
            }
            Ok(places)
        },
    )
}
