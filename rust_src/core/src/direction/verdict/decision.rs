//! From two ranked series to a finding. Each check is run only if the reasoning reaches it.

use super::checks::{ModelCheck, memory_check};
use super::events::{Clusters, events};
use super::evidence::{Comparison, Evidence, Finding, Lagged, Options};
use super::lag;
use super::scores::{Scores, Series, on_common_floor, oriented};
use super::shifts::{Dependence, Weights};
use crate::Result;
use crate::direction::steps::Steps;
use crate::margins::top::{is_constant, rises_and_falls};

/// Fewer complete rows than this give no verdict.
pub(super) const FEWEST_ROWS: usize = 100;

/// The evidence on a pair that has too few complete rows, or a constant series.
///
/// Otherwise it notes in `options` whether the rows can be in time order. Only the order of each
/// series' values matters, so its ranks serve as well.
pub(super) fn unusable(pair: [&[f64]; 2], k: usize, options: &mut Options) -> Option<Evidence> {
    let rows = pair[0].len();
    if rows < FEWEST_ROWS {
        return Some(Evidence::insufficient(Finding::FewRows, None, rows, k));
    }
    options.ordered &= pair.into_iter().all(rises_and_falls);
    let constant = pair.into_iter().position(is_constant)?;
    Some(Evidence::insufficient(
        Finding::Constant,
        Some(constant),
        rows,
        k,
    ))
}

/// A pair on the rows that both have, with the choices already made for it.
pub(super) struct Case<'a> {
    pub series: [&'a Series<'a>; 2],
    pub steps: &'a Steps,
    pub k: usize,
    pub options: Options,
    /// Whether the figures will be shown. If not, each test stops once its outcome is known.
    pub in_full: bool,
}

impl Case<'_> {
    pub fn decide(mut self) -> Result<Evidence> {
        // Evenly spread shifts are not quite the same forwards and backwards. Ordering the pair
        // by its data makes the result an exact mirror image when x and y are exchanged.
        let [x, y] = self.series.map(|series| &series.margin.scores);
        if (x.floor, &x.values) < (y.floor, &y.values) {
            self.series.reverse();
            return Ok(self.decide_in_order()?.mirrored());
        }
        self.decide_in_order()
    }

    fn decide_in_order(&self) -> Result<Evidence> {
        let (rows, k) = (self.steps.rows(), self.k);
        let floor = self.series[0].margin.scores.floor;
        let multiples = [1, 2, 4].into_iter().map(|times| k.saturating_mul(times));
        let mut evidence = Evidence {
            rows,
            k,
            grid: multiples
                .filter(|&k| k <= rows / 4 && k <= rows - floor)
                .collect(),
            ordered: self.options.ordered,
            ..Evidence::default()
        };
        (evidence.finding, evidence.subject) = if evidence.grid.is_empty() {
            (Finding::FewExtremes, (k <= rows / 4).then_some(0))
        } else {
            Inquiry::open(self, &mut evidence)?.conclude(&mut evidence)?
        };
        Ok(evidence)
    }
}

/// A finding, and the series that it is about.
type Conclusion = (Finding, Option<usize>);

/// A case with its extremes weighted and clustered.
struct Inquiry<'a> {
    case: &'a Case<'a>,
    grid: Vec<usize>,
    lag: usize,
    weights: [Weights; 2],
    clusters: Clusters,
}

impl<'a> Inquiry<'a> {
    fn open(case: &'a Case<'a>, evidence: &mut Evidence) -> Result<Self> {
        let (grid, rows) = (evidence.grid.clone(), evidence.rows);
        let margins = case.series.map(|series| &series.margin);
        let deepest = grid[grid.len() - 1];
        let events = events(margins, case.steps, deepest)?;
        if evidence.ordered {
            let spacing = rows / (3 * deepest);
            let found = || lag::automatic(&events, rows, deepest, spacing);
            evidence.lag = case
                .options
                .lag
                .unwrap_or_else(found)
                .min(case.steps.span());
            evidence.gap = evidence.lag.max(spacing);
        }
        let clusters = Clusters {
            events,
            gap: evidence.gap,
        };
        evidence.clusters = clusters.count();
        let [x, y] = margins.map(|margin| Weights::pooled(margin, &grid));
        Ok(Self {
            case,
            lag: evidence.lag,
            weights: [x?, y?],
            clusters,
            grid,
        })
    }

    fn conclude(&self, evidence: &mut Evidence) -> Result<Conclusion> {
        let [x, y] = on_common_floor(self.case.series.map(|series| &series.margin.scores))?;
        let same_step = self.compare([&x, &y])?;
        evidence.same_step = Some(same_step.clone());
        if self.case.in_full && evidence.ordered {
            let reach = (self.case.k, self.lag);
            let profiles = &mut evidence.profiles;
            profiles.add_lags(
                &self.clusters,
                [&x.values, &y.values],
                self.case.steps,
                reach,
            );
        }
        if let Some(leader) = self.leader(evidence)? {
            return self.order_in_time(leader, evidence);
        }
        if self.case.in_full {
            evidence
                .profiles
                .add_ks(&self.clusters, [&x.values, &y.values], &self.grid);
        }
        self.at_the_same_step(&same_step, [&x, &y], evidence)
    }

    /// The series whose extremes come first, if both lagged statistics agree on one.
    fn leader(&self, evidence: &mut Evidence) -> Result<Option<usize>> {
        if self.lag == 0 {
            return Ok(None);
        }
        let [x, y] = self.case.series.map(|series| {
            Scores::of(&lag::window_maxima(
                &series.margin.scores.values,
                self.case.steps,
                self.lag,
            )?)
        });
        let (x, y) = (x?, y?);
        let [x, y] = on_common_floor([&x, &y])?;
        let (window, lead_z) = (self.compare([&x, &y])?, self.clusters.lead_z(self.lag));
        let Options {
            alpha, critical_z, ..
        } = self.case.options;
        evidence.led = window.dependence.rejects(alpha)
            && (window.z.min(lead_z) > critical_z || window.z.max(lead_z) < -critical_z);
        evidence.lagged = Some(Lagged { window, lead_z });
        if self.case.in_full && evidence.led {
            evidence
                .profiles
                .add_ks(&self.clusters, [&x.values, &y.values], &self.grid);
        }
        Ok(evidence.led.then_some(usize::from(lead_z < 0.0)))
    }

    fn order_in_time(&self, leader: usize, evidence: &mut Evidence) -> Result<Conclusion> {
        let Case {
            series,
            steps,
            options,
            ..
        } = self.case;
        let follower = series[1 - leader].values()?;
        let follower = oriented(&follower, options.tail)?;
        let memory = memory_check(
            &self.weights[leader],
            &follower,
            steps,
            self.lag,
            self.enough(),
        )?;
        evidence.memory = Some(memory);
        Ok(if !memory.rejects(options.alpha) {
            (Finding::SharedMemory, Some(leader))
        } else if memory.furthest > 2 * self.lag {
            // Offset seasons line up as well in any other year. A real response does so only once.
            (Finding::NoPeak, None)
        } else {
            (Finding::Precedes, Some(leader))
        })
    }

    fn at_the_same_step(
        &self,
        same_step: &Comparison,
        scores: [&Scores; 2],
        evidence: &mut Evidence,
    ) -> Result<Conclusion> {
        let Options {
            alpha,
            critical_z,
            tail,
            ..
        } = self.case.options;
        let is_linked = |comparison: &Comparison| comparison.dependence.rejects(alpha);
        if !is_linked(same_step) {
            return Ok(
                match evidence
                    .lagged
                    .as_ref()
                    .is_some_and(|l| is_linked(&l.window))
                {
                    true => (Finding::Symmetric, None),
                    false => (Finding::Independent, None),
                },
            );
        }
        if same_step.z.abs() <= critical_z {
            return Ok((Finding::Symmetric, None));
        }
        if evidence.ordered {
            let peak = self.dependence(scores).peak_check()?;
            evidence.peak = Some(peak);
            if !peak.passes() {
                return Ok((Finding::NoPeak, None));
            }
        }
        let candidate = usize::from(same_step.z < 0.0);
        let pair = [candidate, 1 - candidate].map(|index| self.case.series[index]);
        let model = ModelCheck::run(pair, tail, &self.grid, self.case.in_full)?;
        evidence.model = Some(model);
        Ok(match model.passes() {
            true => (Finding::Causes, Some(candidate)),
            false => (Finding::Misfit, Some(candidate)),
        })
    }

    fn compare(&self, scores: [&Scores; 2]) -> Result<Comparison> {
        let values = scores.map(|scores| scores.values.as_slice());
        let means = self
            .grid
            .iter()
            .map(|&k| self.clusters.mean_scores(values, k));
        let means: Vec<_> = means.collect();
        Ok(Comparison {
            z: self.clusters.asymmetry_z(values, &self.grid, &means),
            coefficients: means
                .iter()
                .map(|pair| pair.map(|mean| 0.5 + mean))
                .collect(),
            dependence: self.dependence(scores).test(self.enough())?,
        })
    }

    fn dependence<'s>(&'s self, scores: [&'s Scores; 2]) -> Dependence<'s> {
        Dependence {
            weights: &self.weights,
            scores,
        }
    }

    /// The p-value above which a shift test may stop.
    fn enough(&self) -> f64 {
        if self.case.in_full {
            1.0
        } else {
            self.case.options.alpha
        }
    }
}
