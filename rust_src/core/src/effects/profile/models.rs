//! Fitting the ten models of a profile.

use nalgebra::DMatrix;

use super::covariance::covariance;
use super::{MOST_FEATURES, Profile, Slot};
use crate::effects::arms::Arm;
use crate::effects::features::{Basis, Features, Term};
use crate::effects::propensity::Weighting;
use crate::effects::propensity::logit::Logit;
use crate::effects::regression::{Regression, Shape};
use crate::effects::{Covariate, Fit, Groups, Study};
use crate::margins::gpd::Excesses;
use crate::margins::tail::RUNGS;
use crate::runtime::{memory, parallel};
use crate::{Result, ensure};

/// One arm's rows, in the order of the study.
pub(super) struct ArmRows<'a> {
    pub arm: &'a Arm,
    /// Sampling weights, and zero outside the arm.
    pub weights: Vec<f64>,
    pub censored: Vec<bool>,
}

impl<'a> ArmRows<'a> {
    /// Takes the propensity back out of the arm's weights, which keeps what censoring moved.
    fn new(
        study: &Study<'_>,
        weighting: &Weighting,
        arm: &'a Arm,
        position: usize,
    ) -> Result<Self> {
        let (body, total) = (&arm.curve.body, weighting.arms[position].total);
        let mut weights = memory::zeros(study.rows())?;
        let mut censored = memory::filled(study.rows(), false)?;
        for (place, row) in arm.rows.iter().map(|&row| row as usize).enumerate() {
            weights[row] = study.weight(row) * body.weight(place) * total / weighting.weights[row];
            censored[row] = body.is_censored(place);
        }
        Ok(Self {
            arm,
            weights,
            censored,
        })
    }
}

/// The two fits on one rung of one arm.
pub(super) struct Model {
    pub threshold: f64,
    /// The logit's, then those of `ln(scale)`, then `ln(1 + shape)`.
    pub coefficients: Vec<f64>,
    /// The factor that rescales the exceedances' weights to their effective size.
    pub rescaling: f64,
    /// The effective number of uncensored exceedances.
    pub count: f64,
    /// Takes a row's scores for the coefficients, followed by its rescaled weight, to its influence.
    pub sensitivity: DMatrix<f64>,
}

impl Model {
    fn fit(
        study: &Study<'_>,
        features: Features<'_>,
        members: &ArmRows<'_>,
        level: usize,
    ) -> Result<Self> {
        let (arm, width) = (members.arm, features.width());
        let (body, threshold) = (&arm.curve.body, arm.own.rungs[level].threshold);
        let exceeds = |&outcome: &f64| i32::from(arm.curve.side.orient(outcome) > threshold);
        let codes = &memory::collect(study.outcome.iter().map(exceeds))?;
        let classes = Groups { codes, count: 2 };
        let logit = Logit {
            features,
            classes,
            weights: Some(&members.weights),
            ridge: 1.0,
        }
        .fit(&classes.totals(Some(&members.weights)))?;

        let above = body.above(threshold);
        let weight = |place: usize| members.weights[arm.rows[place] as usize];
        let excesses = &Excesses::new(above.clone().map(|place| {
            (
                body.values()[place] - threshold,
                weight(place),
                body.is_censored(place),
            )
        }))?;
        let regression = Regression {
            features,
            rows: &arm.rows[above.clone()],
            excesses,
            shape: Shape::Common,
        };
        let tail = regression.fit()?;
        let mean_score =
            regression.likelihood(&tail.point)?.score / excesses.weights.iter().sum::<f64>();

        let size = 2 * width + 1;
        let mut sensitivity = DMatrix::zeros(size, size + 1);
        let mut set = |row, column, part: &DMatrix<f64>| {
            sensitivity
                .view_mut((row, column), part.shape())
                .copy_from(part);
        };
        let centring = tail.information.solve(&-mean_score);
        set(0, 0, &logit.information.inverse());
        set(width, width, &tail.information.inverse());
        set(
            width,
            size,
            &DMatrix::from_column_slice(width + 1, 1, centring.as_slice()),
        );
        let mut coefficients: Vec<f64> = logit.point.iter().chain(&tail.point).copied().collect();
        coefficients[width] += excesses.unit.ln();
        Ok(Self {
            threshold,
            coefficients,
            rescaling: excesses.weights[0] / weight(above.start),
            count: excesses.count(),
            sensitivity,
        })
    }
}

fn slot((term, covariate): (&Term, &Covariate<'_>)) -> Slot {
    let (centre, factor) = term.scalings.first().copied().unwrap_or_default();
    Slot {
        first: if term.columns.is_empty() {
            0
        } else {
            term.columns.start
        },
        levels: match covariate {
            Covariate::Numeric(_) => 0,
            Covariate::Categorical(levels) => levels.count,
        },
        centre,
        factor,
    }
}

impl Profile<'static> {
    /// Fits the two arms of `pair`, base first, above the thresholds of `fit`.
    pub fn fit(
        study: &Study<'_>,
        weighting: &Weighting,
        fit: &Fit,
        pair: [usize; 2],
    ) -> Result<Self> {
        let basis = &Basis::new(&study.covariates, study.weights, 1)?;
        ensure!(
            basis.width <= MOST_FEATURES,
            "effects at a profile take up to {MOST_FEATURES} numeric covariates and levels in all, \
             but there are {}. Merge levels, or ask for the local effect of one covariate.",
            basis.width
        );
        let covariates = &study.covariates;
        let features = Features { basis, covariates };
        let rows_of =
            |side: usize| ArmRows::new(study, weighting, fit.arm(pair[side])?, pair[side]);
        let arms = [rows_of(0)?, rows_of(1)?];
        ensure!(
            arms.iter().all(|rows| rows.arm.own.rungs[0].count > 0.0),
            "effects at a profile need a fitted tail, but here the outcome sits at its bound"
        );
        let models = parallel::map(2 * RUNGS, 300 * study.rows(), |model| {
            Model::fit(study, features, &arms[model / RUNGS], model % RUNGS)
        })?;
        Ok(Self {
            slots: basis.terms.iter().zip(covariates).map(slot).collect(),
            thresholds: models.iter().map(|model| model.threshold).collect(),
            coefficients: models
                .iter()
                .flat_map(|model| &model.coefficients)
                .copied()
                .collect(),
            covariance: covariance(study, features, &arms, &models)?.into(),
            caps: [0, 1].map(|side| arms[side].arm.curve.cap),
            side: arms[0].arm.curve.side,
        })
    }
}
