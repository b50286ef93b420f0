//! How often each edge is found again in resampled data.

use std::sync::{Mutex, PoisonError};

use rand::RngExt;

use super::row_sets::take;
use super::{Learner, borrowed};
use crate::columns::common_length;
use crate::runtime::{memory, parallel, random};
use crate::tropical::graph::Graph;
use crate::{Error, Result, ensure};

/// The edges of many fits.
#[derive(Debug, Clone, PartialEq)]
pub struct Support {
    /// The share of the fits that hold each edge, as a row-major matrix.
    pub shares: Vec<f64>,
    /// How many resamples gave no graph.
    pub failed: usize,
}

/// Reruns the learner on resamples of the events, drawn with replacement.
///
/// `events` numbers the event of each row from 0. Without it each row is an event.
pub fn edge_support(
    logs: &[&[f64]],
    learner: &Learner,
    events: Option<&[usize]>,
    resamples: usize,
    seed: u64,
) -> Result<Support> {
    let rows = common_length(logs)?;
    ensure!(
        events.is_none_or(|events| events.len() == rows),
        "each row needs an event"
    );
    let event_of = |row: usize| events.map_or(row, |events| events[row]);
    let count = (0..rows).map(event_of).max().map_or(0, |last| last + 1);
    let members = Graph::new(rows, (0..rows).map(|row| (event_of(row), row, ())))?;
    let support = Mutex::new(Support {
        shares: memory::zeros(logs.len() * logs.len())?,
        failed: 0,
    });
    parallel::for_each(0..resamples, work(logs, resamples), |index| {
        let mut random = random::stream(seed, index);
        let mut times = memory::zeros::<usize>(count)?;
        (0..count).for_each(|_| times[random.random_range(0..count)] += 1);
        let size = (0..count).map(|event| times[event] * members.of(event).len());
        let mut drawn = memory::with_capacity(size.sum())?;
        for (event, &times) in times.iter().enumerate() {
            (0..times)
                .for_each(|_| drawn.extend(members.of(event).iter().map(|row| row.node as u32)));
        }
        let edges = unless_unusable(learner.learn(&borrowed(&take(logs, &drawn)?)))?;
        let mut support = support.lock().unwrap_or_else(PoisonError::into_inner);
        support.failed += usize::from(edges.is_none());
        for (from, to) in edges.into_iter().flatten() {
            support.shares[from * logs.len() + to] += 1.0;
        }
        Ok(())
    })?;
    let mut support = support.into_inner().unwrap_or_else(PoisonError::into_inner);
    mostly_fitted(support.failed, resamples)?;
    let fits = (resamples - support.failed) as f64;
    support.shares.iter_mut().for_each(|count| *count /= fits);
    Ok(support)
}

/// Roughly the nanoseconds that so many fits take.
pub(super) fn work(logs: &[&[f64]], fits: usize) -> usize {
    let rows = logs.first().map_or(0, |column| column.len());
    fits.saturating_mul(logs.len() * (30 + logs.len()) * rows / 2)
}

/// A resample that allows no tree is left out, but Ctrl-C and a lack of memory end the call.
pub(super) fn unless_unusable<T>(fit: Result<T>) -> Result<Option<T>> {
    match fit {
        Err(Error::At { .. }) => Ok(None),
        other => other.map(Some),
    }
}

pub(super) fn mostly_fitted(failed: usize, resamples: usize) -> Result<()> {
    ensure!(
        2 * failed <= resamples,
        "{failed} of {resamples} resamples gave no tree, because some columns share too few \
         rows. Leave out the columns with the most missing values."
    );
    Ok(())
}
