//! How often the permutation test errs at each `k`, on simulated pairs.

use rand::{Rng, RngExt};

use super::permutation::TailSample;
use super::scm::Noise;
use crate::margins::top::Side;
use crate::numerics::elementary::add_scaled;
use crate::runtime::{memory, parallel, random};
use crate::{Result, ensure};

/// The pairs to simulate, and the test that calls them.
#[derive(Debug, Clone, Copy)]
pub struct Design {
    /// The length of each series.
    pub rows: usize,
    /// The family of both noise terms.
    pub noise: Noise,
    /// Of the cause, and of the effect's own noise.
    pub tail_indices: [f64; 2],
    /// The level of the test.
    pub alpha: f64,
    /// The number of draws in each test.
    pub draws: usize,
}

/// For each `k`, the number of `runs` in which a linked pair's cause is not named, and the number
/// in which an unlinked pair is given one.
///
/// In a linked pair `y` is its noise plus `x` times a weight drawn between 0.1 and 0.9. Every `k`
/// sees the same pairs, so that the curves are smooth.
pub fn wrong_calls(
    design: Design,
    ks: &[usize],
    runs: usize,
    seed: u64,
) -> Result<Vec<[usize; 2]>> {
    let usable = 2..design.rows;
    ensure!(
        !ks.is_empty() && ks.iter().all(|k| usable.contains(k)),
        "each k must be at least 2 and less than n = {}.",
        design.rows
    );
    let counts = std::sync::Mutex::new(memory::zeros::<[usize; 2]>(ks.len())?);
    let scratch = || Ok([memory::zeros(design.rows)?, memory::zeros(design.rows)?]);
    let work = runs.saturating_mul(50 * design.rows + 100_000);
    parallel::for_each_with(0..runs, work, scratch, |[x, y], run| {
        let mut generator = random::stream(seed, run);
        design
            .noise
            .fill(x, design.tail_indices[0], &mut generator)?;
        design
            .noise
            .fill(y, design.tail_indices[1], &mut generator)?;
        let unlinked = calls(design, [x, y], ks, generator.next_u64())?;
        add_scaled(y, generator.random_range(0.1..0.9), x);
        let linked = calls(design, [x, y], ks, generator.next_u64())?;
        let mut counts = counts
            .lock()
            .unwrap_or_else(|poisoned| poisoned.into_inner());
        for (count, (linked, unlinked)) in counts.iter_mut().zip(linked.into_iter().zip(unlinked)) {
            count[0] += usize::from(linked != Some(0));
            count[1] += usize::from(unlinked.is_some());
        }
        Ok(())
    })?;
    Ok(counts
        .into_inner()
        .unwrap_or_else(|poisoned| poisoned.into_inner()))
}

/// The cause that the test names at each `k`: 0 for x and 1 for y.
fn calls(
    design: Design,
    [x, y]: [&[f64]; 2],
    ks: &[usize],
    seed: u64,
) -> Result<Vec<Option<usize>>> {
    let widest = TailSample::ranked(x, y, Side::Upper, ks.iter().copied().max())?;
    let call = |&k: &usize| {
        let sample = widest.narrowed(k)?;
        let [xy, yx] = sample.coefficients();
        let rejects = sample.test(design.draws, seed)?.pvalue <= design.alpha;
        Ok(rejects.then_some(usize::from(yx > xy)))
    };
    ks.iter().map(call).collect()
}
