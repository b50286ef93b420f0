//! The sources behind observed values.

use std::hint::select_unpredictable;

use bytemuck::Zeroable;

use super::conditioning::Conditioning;
use super::covers::Hit;
use super::rows::{LANES, rows_in_block};
use super::sweep::{NO_SOURCE, OPEN, Sweep};
use super::{Law, Rows};
use crate::networks::scale::Scale;
use crate::runtime::{checkpoint, memory, parallel, simd};
use crate::{Result, ensure};

/// What one event says about each source.
#[derive(Debug, Clone, PartialEq)]
pub struct RootCauses {
    /// The most that the source can have been, or +∞.
    pub bounds: Vec<f64>,
    /// The chance that it was exactly that.
    pub probabilities: Vec<f64>,
    /// Minus the logarithm of the chance that it exceeds its bound.
    pub surprises: Vec<f64>,
    /// The observed nodes whose values it then produces.
    pub hits: Vec<Vec<usize>>,
    /// The nearest event below that the model can produce, or NaN.
    pub projected: Vec<f64>,
    /// The largest logarithmic step from the event to that one.
    pub distance: f64,
    /// Whether the search for explanations was cut short.
    pub is_approximate: bool,
}

impl Law {
    /// For each cell, the label of the likeliest source among those that hit it.
    ///
    /// `labels` has one for each source, after one for a cell that has no source. Among equally
    /// likely sources, the one that delivers the most is taken.
    pub fn explain<T>(&self, rows: Rows, tolerance: f64, labels: &[T]) -> Result<Vec<T>>
    where
        T: Copy + Send + Sync + Zeroable,
    {
        let (width, nodes, first) = (self.visible, self.dag.nodes(), self.sources().start);
        ensure!(
            labels.len() == 1 + self.sources().len(),
            "each source needs a label"
        );
        let by_verdict = std::iter::repeat_n(labels[0], (first as i32 - OPEN) as usize);
        let labels = &memory::collect(by_verdict.chain(labels[1..].iter().copied()))?[..];
        let label = move |verdict: i32| labels[(verdict - OPEN) as usize];
        let mut results = memory::zeros(rows.cells.rows(width)? * width)?;
        let work = results.len() * (2 + self.steps.len() / width);
        let block = rows_in_block(width);
        let blocks = results.chunks_mut(block * width).enumerate();
        let scratch = || {
            Ok((
                Sweep::<LANES>::new(nodes)?,
                Conditioning::new(self, tolerance)?,
            ))
        };
        parallel::for_each_with(blocks, work, scratch, |(batch, given), (index, results)| {
            for (number, results) in results.chunks_mut(LANES * width).enumerate() {
                let logs = &mut batch.logs.as_chunks_mut().0[..width];
                rows.load_logs(index * block + number * LANES, logs)?;
                let least = simd::vectorised(
                    #[inline(always)]
                    || batch.run(self, tolerance),
                );
                for (lane, result) in results.chunks_exact_mut(width).enumerate() {
                    write_labels(result, &batch.verdicts, lane, labels);
                    if least[lane] == OPEN {
                        given.sweep.copy_lane(batch, lane);
                        given.likeliest_sources(|node, source| result[node] = label(source))?;
                    }
                }
            }
            Ok(())
        })?;
        Ok(results)
    }

    /// Weighs every source as a cause of one event.
    pub fn root_causes(&self, event: Rows, tolerance: f64) -> Result<RootCauses> {
        let (_, logs) = event.only_event(self.visible)?;
        let mut given = Conditioning::new(self, tolerance)?;
        given.update(&logs)?;
        let sources = self.sources();
        let mut hits = memory::filled(sources.len(), Vec::new())?;
        for node in 0..self.visible {
            checkpoint()?;
            if given.sweep.verdicts[node] != NO_SOURCE {
                given.hits(node, |hit| hits[hit.source - sources.start].push(node));
            }
        }
        let surprise = |source: usize| match self.log_rate(source, given.sweep.bounds[source]) {
            _ if !self.has_source(source) => 0.0,
            log_rate if log_rate < -40.0 => -log_rate,
            log_rate => 0.0 - (-(-log_rate.exp()).exp_m1()).ln(),
        };
        let observed = (0..self.visible).map(|node| match given.sweep.is_observed(node) {
            true => given.sweep.projected[node],
            false => f64::NAN,
        });
        let restore = |log: f64| {
            if event.scale == Scale::Log {
                log
            } else {
                log.exp()
            }
        };
        Ok(RootCauses {
            bounds: sources
                .clone()
                .map(|k| restore(given.sweep.bounds[k]))
                .collect(),
            probabilities: sources.clone().map(|k| given.probability(k)).collect(),
            surprises: sources.map(surprise).collect(),
            hits,
            projected: observed.map(restore).collect(),
            distance: given.distance(),
            is_approximate: given.covers.is_approximate,
        })
    }
}

/// Labels one event of a batch. `labels` start with that of the lowest verdict.
#[inline(never)]
fn write_labels<T: Copy>(event: &mut [T], verdicts: &[i32], lane: usize, labels: &[T]) {
    for (cell, verdicts) in event.iter_mut().zip(verdicts.as_chunks::<LANES>().0) {
        *cell = labels[(verdicts[lane % LANES] - OPEN) as u32 as usize];
    }
}

impl Conditioning<'_> {
    /// Reports the likeliest source of each node that the sweep has left open.
    fn likeliest_sources(&mut self, mut report: impl FnMut(usize, i32)) -> Result<()> {
        self.list_open_nodes();
        // The sources of a value that shares none with another are as likely as their rates.
        let has_rivals = self.open.overlap();
        if has_rivals {
            self.choose_covers()?;
        }
        let merit = |hit: &Hit| {
            let chance = match has_rivals {
                true => self.covers.probability(hit.source),
                false => (self.law).log_rate(hit.source, self.sweep.bounds[hit.source]),
            };
            (chance, hit.value, hit.source as i32)
        };
        for (node, hits) in self.open.iter() {
            let best = hits.iter().map(merit).reduce(|best, other| {
                let wins_tie = (other.1 > best.1) | (other.1 == best.1) & (other.2 < best.2);
                let wins = (other.0 > best.0) | (other.0 == best.0) & wins_tie;
                select_unpredictable(wins, other, best)
            });
            report(node, best.map_or(NO_SOURCE, |best| best.2));
        }
        Ok(())
    }
}
