//! How long extremes linger or take to arrive, and each series' maximum over that time.

use std::borrow::Cow;

use super::events::Event;
use crate::Result;
use crate::direction::steps::Steps;
use crate::runtime::{checkpoint, parts, simd};

const LONGEST: usize = 30;
/// The chance that independent rows are given a lag.
const FALSE_LAG: f64 = 0.01;

/// The last lag at which the top `k` rows still follow one another far more often than by chance,
/// or 0. `spacing` is the usual number of steps between unrelated extremes.
pub(super) fn automatic(events: &[Event], rows: usize, k: usize, spacing: usize) -> usize {
    let cap = spacing.clamp(1, LONGEST);
    let counts = coincidences(events, cap);
    let chance = (k as f64).powi(2) / rows as f64;
    let bar = poisson_quantile(chance, FALSE_LAG / (4 * cap) as f64);
    let highest = counts.iter().copied().fold(0.0, f64::max);
    if highest <= bar {
        return 0;
    }
    let peak = counts.iter().take_while(|&&count| count < highest).count();
    let is_high = |count: &&f64| **count > bar && **count - chance >= (highest - chance) / 4.0;
    peak + counts[peak..].iter().take_while(is_high).count()
}

/// For each lag from 1, the most extremes of one series that follow those of one at that lag.
fn coincidences(events: &[Event], cap: usize) -> Vec<f64> {
    let mut counts = vec![[0.0; 4]; cap];
    for (index, event) in events.iter().enumerate() {
        let following = events[index + 1..].iter();
        for later in following.take_while(|later| later.step - event.step <= cap) {
            for (pairing, count) in counts[later.step - event.step - 1].iter_mut().enumerate() {
                *count += event.weights[pairing / 2] * later.weights[pairing % 2];
            }
        }
    }
    let most = |counts: [f64; 4]| counts.into_iter().fold(0.0, f64::max);
    counts
        .into_iter()
        .map(|c| (most(c) * 1e9).round() / 1e9)
        .collect()
}

/// The smallest count that a Poisson variable passes with at most this chance.
fn poisson_quantile(mean: f64, chance: f64) -> f64 {
    // The first terms underflow for a large mean, so they are carried as logarithms.
    let (mut count, mut log_term) = (0.0, -mean);
    let mut above = 1.0 - log_term.exp();
    while above > chance && (count < mean || log_term > -40.0) {
        count += 1.0;
        log_term += (mean / count).ln();
        above -= log_term.exp();
    }
    count
}

/// For each row, the largest value from its step to `lag` steps later.
pub(super) fn window_maxima(values: &[f64], steps: &Steps, lag: usize) -> Result<Vec<f64>> {
    let mut maxima = steps.place(values, f64::NEG_INFINITY, lag)?;
    let mut wider = parts::map(&maxima, |_| f64::NEG_INFINITY)?;
    let mut width = 1;
    while width <= lag {
        checkpoint()?;
        let growth = width.min(lag + 1 - width);
        simd::vectorised(
            #[inline(always)]
            || {
                for ((most, &here), &later) in wider.iter_mut().zip(&maxima).zip(&maxima[growth..])
                {
                    *most = if later > here { later } else { here };
                }
            },
        );
        std::mem::swap(&mut maxima, &mut wider);
        width += growth;
    }
    maxima.truncate(steps.span());
    Ok(match steps.pick(&maxima)? {
        Cow::Owned(picked) => picked,
        Cow::Borrowed(_) => maxima,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn poisson_quantiles_match_scipy() {
        assert_eq!(poisson_quantile(2.4336, 1e-4), 10.0);
        assert_eq!(poisson_quantile(10_000.0, 1e-4), 10_374.0);
    }

    #[test]
    fn windows_skip_gaps_and_stop_at_the_end() {
        let column = [1.0, 5.0, f64::NAN, 2.0, 0.0, 3.0];
        let steps = Steps::complete(&[&column]).unwrap();
        let maxima = window_maxima(&steps.pick(&column).unwrap(), &steps, 2).unwrap();
        assert_eq!(maxima, [5.0, 5.0, 3.0, 3.0, 3.0]);
    }
}
