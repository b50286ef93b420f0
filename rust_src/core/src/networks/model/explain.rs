//! The sources behind observed values.

use bytemuck::Zeroable;

use super::conditioning::Conditioning;
use super::contest::Contests;
use super::covers::{Covers, Hit};
use super::rows::{LANES, rows_in_block};
use super::sweep::{NO_SOURCE, Sweep};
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
        let by_verdict = std::iter::repeat_n(labels[0], first + 1);
        let labels = &memory::collect(by_verdict.chain(labels[1..].iter().copied()))?[..];
        let label = move |verdict: i32| labels[(verdict - NO_SOURCE) as usize];
        let mut results = memory::zeros(rows.cells.rows(width)? * width)?;
        let work = results.len() * (2 + self.steps.len() / width);
        let block = rows_in_block(width);
        let blocks = results.chunks_mut(block * width).enumerate();
        let scratch = || {
            Ok((
                Sweep::<LANES>::new(nodes)?,
                Contests::new(self, tolerance)?,
                Conditioning::new(self, tolerance)?,
                memory::zeros::<f64>(width)?,
            ))
        };
        parallel::for_each_with(blocks, work, scratch, |space, (index, results)| {
            let (batch, contests, given, event) = space;
            for (number, results) in results.chunks_mut(LANES * width).enumerate() {
                let logs = &mut batch.logs.as_chunks_mut().0[..width];
                rows.load_logs(index * block + number * LANES, logs)?;
                let needs_search = simd::vectorised(
                    #[inline(always)]
                    || {
                        batch.run(self, tolerance);
                        contests.settle(batch)
                    },
                );
                write_labels(results, &batch.verdicts.as_chunks().0[..width], labels);
                for (lane, result) in results.chunks_exact_mut(width).enumerate() {
                    if needs_search[lane] {
                        let cells = event.iter_mut().zip(batch.logs.as_chunks::<LANES>().0);
                        cells.for_each(|(log, lanes)| *log = lanes[lane]);
                        given.update(event)?;
                        for (node, hits) in given.open.iter() {
                            result[node] = label(likeliest(hits, &given.covers));
                        }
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

/// Labels the events of a batch. `labels` has one for [`NO_SOURCE`], and then one for each node.
#[inline(never)]
fn write_labels<T: Copy>(events: &mut [T], verdicts: &[[i32; LANES]], labels: &[T]) {
    let (by_fours, last) = verdicts.as_chunks();
    for (lane, event) in (0..LANES).zip(events.chunks_mut(verdicts.len())) {
        let label = |of: &[i32; LANES]| labels[(of[lane] - NO_SOURCE) as u32 as usize];
        let (fours, rest) = event.as_chunks_mut();
        for (cells, [a, b, c, d]) in fours.iter_mut().zip(by_fours) {
            *cells = [label(a), label(b), label(c), label(d)];
        }
        (rest.iter_mut().zip(last)).for_each(|(cell, of)| *cell = label(of));
    }
}

fn likeliest(hits: &[Hit], covers: &Covers) -> i32 {
    let merit = |hit: &Hit| {
        (
            covers.probability(hit.source),
            hit.value,
            -(hit.source as i32),
        )
    };
    let best = hits
        .iter()
        .map(merit)
        .reduce(|best, other| if other > best { other } else { best });
    best.map_or(NO_SOURCE, |best| -best.2)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::networks::model::{Cells, Noise};
    use crate::runtime::random::stream;

    #[test]
    fn a_batch_is_explained_as_the_search_for_covers_explains_each_event() {
        for seed in 0..40 {
            let (mut random, nodes) = (stream(seed, 0), 3 + seed as usize % 12);
            let pairs = (0..nodes).flat_map(|from| (0..from).map(move |to| (from, to)));
            let edges = Vec::from_iter(pairs.filter(|_| random.random::<f64>() < 0.3));
            let weights = Vec::from_iter(edges.iter().map(|_| random.random_range(0.3..1.5)));
            let law = Law::network(&edges, &weights, &vec![1.0; nodes], 2.0).unwrap();
            let (sigma, missing) = (0.1 * (seed % 2) as f64, 0.4);
            let logs = (law.sample(150, Noise { sigma, missing }, Scale::Log, seed)).unwrap();
            let rows = Rows {
                cells: Cells::ByRow(&logs),
                scale: Scale::Log,
                signed: false,
            };
            let (tolerance, labels) = (1e-9 + 3.0 * sigma, Vec::from_iter(-1..nodes as i32));
            let found = law.explain(rows, tolerance, &labels).unwrap();
            let mut given = Conditioning::new(&law, tolerance).unwrap();
            for (logs, found) in logs.chunks(nodes).zip(found.chunks(nodes)) {
                given.update(logs).unwrap();
                let mut expected = given.sweep.verdicts.to_vec();
                for (node, hits) in given.open.iter() {
                    expected[node] = likeliest(hits, &given.covers);
                }
                assert_eq!(found, expected, "seed {seed}");
            }
        }
    }
}
