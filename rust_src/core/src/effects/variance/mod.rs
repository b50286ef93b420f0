//! Sampling variances from influences, allowing for clusters and for a fitted propensity.

mod correction;

use std::collections::BTreeMap;
use std::sync::Arc;

use nalgebra::DVector;

use self::correction::{Correction, Loading};
use super::arms::{Arm, Influence};
use super::propensity::Weighting;
use super::{Groups, Study};
use crate::Result;
use crate::numerics::elementary::dot;
use crate::runtime::{memory, simd};

/// Sums over one arm's rows that every measure needs.
#[derive(Debug, Clone, Default)]
struct ArmSums {
    /// The loadings of the weights, and of the influences on each rung's two parameters.
    loadings: Option<(Loading, Vec<Loading>)>,
    /// The arm's weight in each cluster, where the clusters are few enough for this to save time.
    cluster_weights: Option<Vec<f64>>,
}

/// The loading of an arm's weights from each of some positions on.
pub type StepLoadings = BTreeMap<usize, Loading>;

/// One estimate's error, in a form that gives its covariance with another's.
#[derive(Debug, Clone)]
pub enum Noise {
    /// Rows are independent.
    Rows {
        /// The sum of the squared influences through the arm itself.
        squares: f64,
        /// The slopes on the logit's score, and the score's covariance with the own part and
        /// with the part through the logit.
        logit: Option<[DVector<f64>; 3]>,
    },
    /// The influence of each cluster.
    Clusters(Vec<f64>),
}

impl Noise {
    /// The sum of products with the error of another arm, or of this one if `same`.
    pub fn product(&self, other: &Self, same: bool) -> f64 {
        match (self, other) {
            (Self::Clusters(ours), Self::Clusters(theirs)) => simd::vectorised(
                #[inline(always)]
                || dot(ours, theirs),
            ),
            (Self::Rows { squares, logit }, Self::Rows { logit: theirs, .. }) => {
                let through_logit = logit.as_ref().zip(theirs.as_ref()).map(|(ours, theirs)| {
                    ours[0].dot(&theirs[1]) + theirs[0].dot(&ours[1]) + ours[0].dot(&theirs[2])
                });
                through_logit.unwrap_or(0.0) + if same { *squares } else { 0.0 }
            }
            _ => unreachable!("a fit has one kind of unit"),
        }
    }
}

/// What turns the influences of a fit's arms into variances.
#[derive(Debug, Clone)]
pub struct Variance {
    correction: Option<Correction>,
    arms: Vec<ArmSums>,
}

fn add_by_cluster(
    sums: &mut [f64],
    clusters: Groups<'_>,
    rows: &[u32],
    values: impl Iterator<Item = f64>,
) {
    for (&row, value) in rows.iter().zip(values) {
        sums[clusters.of(row as usize)] += value;
    }
}

impl ArmSums {
    fn new(
        study: &Study<'_>,
        correction: Option<(&Correction, Loading)>,
        arm: &Arm,
        position: usize,
    ) -> Result<Self> {
        let (weights, mut sums) = (arm.curve.body.weights(), Self::default());
        if let Some(clusters) = study
            .clusters
            .filter(|clusters| 4 * clusters.count <= weights.len())
        {
            let totals = sums.cluster_weights.insert(memory::zeros(clusters.count)?);
            add_by_cluster(totals, clusters, &arm.rows, weights.iter().copied());
        }
        if let Some((correction, total)) = correction {
            let parameters: Vec<&[f64]> = arm
                .own
                .influences
                .iter()
                .flatten()
                .map(Vec::as_slice)
                .collect();
            sums.loadings = Some((
                total,
                correction.load(study, position, &arm.rows, &parameters)?,
            ));
        }
        Ok(sums)
    }
}

/// The correction, and the loading of each arm's weights. A pass in row order beats fetching every
/// row's covariates in order of its outcome.
fn correction(
    study: &Study<'_>,
    weighting: Arc<Weighting>,
    arms: &[Result<Arm>],
) -> Result<(Correction, Vec<Loading>)> {
    if study.limits.is_none() {
        let (correction, totals) = Correction::new(study, weighting.clone(), &weighting.weights)?;
        let rescaled = totals.iter().zip(&weighting.arms);
        return Ok((
            correction,
            rescaled.map(|(sum, arm)| sum / arm.total).collect(),
        ));
    }
    // Censoring may have moved weight between the rows.
    let mut by_row = memory::zeros(study.rows())?;
    for arm in arms.iter().flatten() {
        for (&row, &weight) in arm.rows.iter().zip(arm.curve.body.weights()) {
            by_row[row as usize] = weight;
        }
    }
    Correction::new(study, weighting, &by_row)
}

impl Variance {
    /// `weighting` is `None` where the weights are taken as known.
    pub fn new(
        study: &Study<'_>,
        weighting: Option<Arc<Weighting>>,
        arms: &[Result<Arm>],
    ) -> Result<Self> {
        let fitted = weighting.filter(|weighting| weighting.model.is_some());
        let (correction, totals) = fitted
            .map(|weighting| correction(study, weighting, arms))
            .transpose()?
            .unzip();
        let mut totals = totals.unwrap_or_default().into_iter();
        let with_totals = arms.iter().map(|arm| (arm, totals.next())).enumerate();
        let sums = with_totals.map(|(position, (arm, total))| match arm {
            Ok(arm) => ArmSums::new(study, correction.as_ref().zip(total), arm, position),
            Err(_) => Ok(ArmSums::default()),
        });
        Ok(Self {
            arms: sums.collect::<Result<_>>()?,
            correction,
        })
    }

    /// The loadings of all the steps in an arm's influences, from one pass down its rows.
    pub fn step_loadings<'a>(
        &self,
        study: &Study<'_>,
        (position, arm): (usize, &Arm),
        influences: impl Iterator<Item = &'a Influence>,
    ) -> Result<StepLoadings> {
        let Some(correction) = &self.correction else {
            return Ok(StepLoadings::new());
        };
        let steps = influences.flat_map(|influence| &influence.steps);
        let mut loadings: StepLoadings = steps.map(|step| (step.0, Loading::zeros(0))).collect();
        let (mut end, mut total) = (arm.rows.len(), correction.no_loading());
        for (&start, loading) in loadings.iter_mut().rev() {
            let (rows, weights) = (&arm.rows[start..end], &arm.curve.body.weights()[start..end]);
            total += &correction.load(study, position, rows, &[weights])?[0];
            (*loading, end) = (total.clone(), start);
        }
        Ok(loadings)
    }

    fn loading(
        &self,
        study: &Study<'_>,
        (position, arm): (usize, &Arm),
        influence: &Influence,
        steps: &StepLoadings,
    ) -> Result<Option<(&Correction, Loading)>> {
        let (Some(correction), Some((total, parameters))) =
            (&self.correction, &self.arms[position].loadings)
        else {
            return Ok(None);
        };
        let mut loading = total * influence.constant;
        for (start, height) in &influence.steps {
            loading.axpy(*height, &steps[start], 1.0);
        }
        for (slope, parameter) in influence.slopes.iter().flatten().zip(parameters) {
            loading.axpy(*slope, parameter, 1.0);
        }
        let (start, ramps) = influence.of_ramps(arm)?;
        if !ramps.is_empty() {
            let rows = &arm.rows[start..start + ramps.len()];
            loading += &correction.load(study, position, rows, &[&ramps])?[0];
        }
        Ok(Some((correction, loading)))
    }

    /// The error of one estimate. `steps` must hold the steps of its influence.
    pub fn error(
        &self,
        study: &Study<'_>,
        (position, arm): (usize, &Arm),
        influence: &Influence,
        steps: &StepLoadings,
    ) -> Result<Noise> {
        let loading = self.loading(study, (position, arm), influence, steps)?;
        let (constant, start) = (influence.constant, influence.start(arm));
        let Some(clusters) = study.clusters else {
            let values = influence.per_row(arm, start)?;
            let below = (arm.squares - arm.squares_from(start)).max(0.0);
            return Ok(Noise::Rows {
                squares: dot(&values, &values) + constant * constant * below,
                logit: loading.map(|(correction, loading)| correction.for_rows(&loading)),
            });
        };
        let (mut sums, start, counted) = match &self.arms[position].cluster_weights {
            Some(totals) => {
                let sums = memory::collect(totals.iter().map(|total| constant * total))?;
                (sums, start, constant)
            }
            None => (memory::zeros(clusters.count)?, 0, 0.0),
        };
        let values = influence.per_row(arm, start)?;
        let weighted = values.iter().zip(&arm.curve.body.weights()[start..]);
        let uncounted = weighted.map(|(value, weight)| value - counted * weight);
        add_by_cluster(&mut sums, clusters, &arm.rows[start..], uncounted);
        if let Some((correction, loading)) = loading {
            correction.add_to_clusters(study, clusters, &loading, &mut sums)?;
        }
        Ok(Noise::Clusters(sums))
    }
}
