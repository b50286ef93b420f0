//! Random events, free or given some of their values.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::conditioning::Conditioning;
use super::{Law, Rows, ZERO};
use crate::Result;
use crate::networks::scale::Scale;
use crate::numerics::elementary::ln_each_positive;
use crate::runtime::random::{Generator, fill_uniform, stream};
use crate::runtime::{memory, parallel, simd};
use crate::tropical::{Matrix, MaxPlus, Real, TOLERANCE, product};

/// Cells in one item of work, which has its own random stream.
const BLOCK: usize = 1 << 12;
/// With an edge in more than one cell of so many, the dense product beats following the edges.
const SPARSE: usize = 30;

/// Errors of measurement.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Noise {
    /// The standard deviation of the normal error added to each logarithm.
    pub sigma: f64,
    /// The chance that a cell is missing.
    pub missing: f64,
}

impl Noise {
    pub(super) fn apply(self, logs: &mut [f64], random: &mut Generator) {
        if self.sigma > 0.0 {
            for log in logs.iter_mut() {
                *log += self.sigma * random.sample::<f64, _>(StandardNormal);
            }
        }
        if self.missing > 0.0 {
            for log in logs {
                *log = if random.random::<f64>() < self.missing {
                    f64::NAN
                } else {
                    *log
                };
            }
        }
    }
}

/// Conditional draws, and how well the model could meet the given values.
#[derive(Debug, Clone, PartialEq)]
pub struct Draws {
    /// Row-major events.
    pub cells: Vec<f64>,
    /// The largest logarithmic step from a given value to the one that was used.
    pub distance: f64,
    /// Whether the search for explanations was cut short.
    pub is_approximate: bool,
}

impl Law {
    /// `count` row-major events on this scale.
    pub fn sample(&self, count: usize, noise: Noise, scale: Scale, seed: u64) -> Result<Vec<f64>> {
        self.unconditional()?.draw(count, seed, |logs, random| {
            noise.apply(logs, random);
            scale.restore(logs)
        })
    }

    pub(super) fn unconditional(&self) -> Result<Conditioning<'_>> {
        let mut given = Conditioning::new(self, TOLERANCE)?;
        given.update(&[])?;
        Ok(given)
    }

    /// `count` events that agree with the observed cells of one event, or else with its projection.
    pub fn sample_given(&self, event: Rows, count: usize, seed: u64) -> Result<Draws> {
        let (values, logs) = event.only_event(self.visible)?;
        let mut given = Conditioning::new(self, TOLERANCE)?;
        given.update(&logs)?;
        let is_met = |&node: &usize| (logs[node] - given.sweep.projected[node]).abs() <= TOLERANCE;
        let met = memory::collect((0..self.visible).filter(is_met))?;
        let cells = given.draw(count, seed, |cells, _| {
            event.scale.restore(cells)?;
            for row in cells.chunks_exact_mut(self.visible) {
                met.iter().for_each(|&node| row[node] = values[node]);
            }
            Ok(())
        })?;
        Ok(Draws {
            cells,
            distance: given.distance(),
            is_approximate: given.covers.is_approximate,
        })
    }
}

impl Conditioning<'_> {
    /// Draws the logarithms of `count` events, and hands whole rows of them to `finish`.
    pub(super) fn draw(
        &self,
        count: usize,
        seed: u64,
        finish: impl Fn(&mut [f64], &mut Generator) -> Result<()> + Sync,
    ) -> Result<Vec<f64>> {
        let law = self.law;
        let (sources, width) = (law.sources().len(), law.visible);
        let is_dense = law.steps.len() * SPARSE > width * width && count >= width && width > 16;
        let loadings = (is_dense || law.sources().start > 0).then(|| law.log_loadings());
        let loadings = loadings.transpose()?;
        let rows = (BLOCK / width.max(sources)).max(if loadings.is_some() { 96 } else { 1 });
        let sampler = SourceSampler::new(self)?;
        let mut cells = memory::zeros(count.saturating_mul(width))?;
        let work = count.saturating_mul(5 * sources + law.steps.len());
        let blocks = cells.chunks_mut(rows * width).enumerate();
        parallel::for_each(blocks, work, |(index, cells)| {
            let mut random = stream(seed, index);
            if let Some(loadings) = &loadings {
                let mut drawn = memory::zeros(cells.len() / width * sources)?;
                sampler.fill(&mut drawn, &mut random);
                let drawn = Matrix::new(&drawn, cells.len() / width, sources)?;
                let loadings = Matrix::new(loadings, sources, width)?;
                cells.copy_from_slice(&product::<f64, MaxPlus>(drawn, loadings)?);
            } else {
                sampler.fill(cells, &mut random);
                law.propagate(cells);
            }
            finish(cells, &mut random)
        })?;
        Ok(cells)
    }
}

/// Draws `Z = s (E + (s / z)^α)^(-1/α)`, a Fréchet variable below its bound `z`, for each source.
struct SourceSampler<'a> {
    given: &'a Conditioning<'a>,
    /// `(s / z)^α`, repeated for enough rows to fill the vector registers.
    rates: Vec<f64>,
    /// `ln s`, repeated likewise.
    scales: Vec<f64>,
    /// The sources that are the same in every draw, with their values.
    fixed: Vec<(usize, f64)>,
}

impl<'a> SourceSampler<'a> {
    fn new(given: &'a Conditioning<'a>) -> Result<Self> {
        let law = given.law;
        let rate = |source: usize| law.log_rate(source, given.sweep.bounds[source]).exp();
        let fixed = law
            .sources()
            .filter_map(|source| match law.has_source(source) {
                false => Some((source, law.floors[source])),
                true if given.sweep.is_certain(source) || rate(source) == f64::INFINITY => {
                    Some((source, given.sweep.bounds[source]))
                }
                true => None,
            });
        let repeats = (512 / law.sources().len() / 8 * 8).max(1);
        Ok(Self {
            given,
            rates: memory::collect(law.sources().map(rate))?.repeat(repeats),
            scales: law.scales[law.sources()].repeat(repeats),
            fixed: memory::collect(fixed)?,
        })
    }

    fn fill(&self, rows: &mut [f64], random: &mut Generator) {
        let (given, rates, scales) = (self.given, &self.rates, &self.scales);
        let (law, first) = (given.law, given.law.sources().start);
        let power = 1.0 / law.alpha;
        simd::vectorised(
            #[inline(always)]
            || {
                for cells in rows.chunks_mut(rates.len()) {
                    fill_uniform(cells, random);
                    ln_each_positive(cells);
                    (cells.iter_mut().zip(rates)).for_each(|(cell, rate)| *cell = rate - *cell);
                    // A source with an infinite rate is fixed, and is overwritten below.
                    ln_each_positive(cells);
                    (cells.iter_mut().zip(scales))
                        .for_each(|(cell, scale)| *cell = ZERO.larger(scale - power * *cell));
                }
            },
        );
        for row in rows.chunks_exact_mut(law.sources().len()) {
            for &(source, value) in &self.fixed {
                row[source - first] = value;
            }
            for covers in given.covers.blocks() {
                // Counting the covers that the draw passes needs no branch to guess.
                let mut left = random.random::<f64>();
                let passed = covers[..covers.len() - 1].iter().filter(|cover| {
                    left -= cover.probability;
                    left >= 0.0
                });
                for &source in given.covers.sources(&covers[passed.count()]) {
                    row[source - first] = given.sweep.bounds[source];
                }
            }
        }
    }
}
