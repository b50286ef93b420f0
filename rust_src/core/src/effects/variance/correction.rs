//! The part of an influence that passes through the fitted propensity.
//!
//! Row `i` moves the logit by `I^-1 U_i`, where `U_i` is its score and `I` the information. That
//! moves the log of each weight along some `R_l`, and so an estimate with influences `phi` by
//! `U_i' I^-1 sum(phi_l R_l)`.

use std::sync::Arc;

use nalgebra::{DMatrix, DVector};

use crate::Result;
use crate::effects::features::{BLOCK, Block, Features, Lane, Rows, pairs, product_matrix};
use crate::effects::propensity::{Model, Weighting};
use crate::effects::{Groups, Study};
use crate::numerics::elementary::dot;
use crate::runtime::memory;

/// `sum(phi R)` and then `sum(phi U)`, for some influences `phi`. It is linear in them.
pub type Loading = DVector<f64>;

/// The logit's scores, summed as far as every measure needs them.
#[derive(Debug, Clone)]
enum ScoreSums {
    /// `sum(U U')`, for independent rows.
    Products(DMatrix<f64>),
    /// `sum(U)` in each cluster in turn.
    ByCluster(Vec<f64>),
    /// The clusters are too many for that table, so each measure takes its own pass.
    None,
}

#[derive(Debug, Clone)]
pub struct Correction {
    weighting: Arc<Weighting>,
    sums: ScoreSums,
}

impl Correction {
    /// Also returns the loading of each arm's `weights`, which hold one for each row of the study.
    ///
    /// The weighting must have a model.
    pub fn new(
        study: &Study<'_>,
        weighting: Arc<Weighting>,
        weights: &[f64],
    ) -> Result<(Self, Vec<Loading>)> {
        let mut correction = Self {
            weighting,
            sums: ScoreSums::None,
        };
        let (basis, predictors) = (&correction.model().basis, study.arms.count - 1);
        let (each, are_independent) = (2 * correction.size(), study.clusters.is_none());
        let of_arms = each * study.arms.count;
        let of_products =
            usize::from(are_independent) * pairs(predictors).count() * basis.products();
        let add = |block: &Block<'_>, sums: &mut [f64]| {
            let (loadings, products) = sums.split_at_mut(of_arms);
            let weights = block.gather(weights, |weight| weight);
            let codes = block.gather(study.arms.codes, f64::from);
            for (arm, sums) in loadings.chunks_mut(each).enumerate() {
                let own =
                    block.lane(|place| f64::from(codes[place] == arm as f64) * weights[place]);
                correction.add_loadings(study, block, arm, &[own], sums);
            }
            if are_independent {
                correction.add_score_products(study, block, products);
            }
        };
        let (rows, len) = (Rows::All(study.rows()), of_arms + of_products);
        let sums = correction.with_features(study, |features| features.sum(rows, len, add))?;
        correction.sums = match study.clusters {
            None => ScoreSums::Products(product_matrix(&sums[of_arms..], basis, predictors)?),
            Some(clusters) if clusters.count * correction.size() <= 2 * study.rows() => {
                ScoreSums::ByCluster(correction.cluster_scores(study, clusters)?)
            }
            Some(_) => ScoreSums::None,
        };
        let loadings = sums[..of_arms].chunks(each).map(Loading::from_column_slice);
        Ok((correction, loadings.collect()))
    }

    fn model(&self) -> &Model {
        self.weighting
            .model
            .as_ref()
            .expect("the scores were fitted")
    }

    fn size(&self) -> usize {
        self.model().fit.point.len()
    }

    fn with_features<T>(&self, study: &Study<'_>, work: impl FnOnce(Features<'_>) -> T) -> T {
        work(Features {
            basis: &self.model().basis,
            covariates: &study.predictors(),
        })
    }

    fn chances(&self, block: &Block<'_>, class: usize) -> Lane {
        block.gather(&self.weighting.scores[class], |chance| chance)
    }

    /// The factor on a row's features in its score for one class.
    fn residuals(&self, study: &Study<'_>, block: &Block<'_>, class: usize) -> Lane {
        let members = block.gather(study.arms.codes, |arm| f64::from(arm == class as i32));
        let (weights, chances) = (block.weights(study.weights), self.chances(block, class));
        block.lane(|place| weights[place] * (members[place] - chances[place]))
    }

    fn add_score_products(&self, study: &Study<'_>, block: &Block<'_>, sums: &mut [f64]) {
        let residuals = (1..study.arms.count).map(|class| self.residuals(study, block, class));
        let residuals: Vec<Lane> = residuals.collect();
        let sums = sums.chunks_mut(self.model().basis.products());
        for ((a, b), sums) in pairs(residuals.len()).zip(sums) {
            let (a, b) = (&residuals[a], &residuals[b]);
            block.add_products(&block.lane(|place| a[place] * b[place]), sums);
        }
    }

    /// Calls `body` with every block of rows, each class's place, and its residuals.
    fn visit(
        &self,
        study: &Study<'_>,
        mut body: impl FnMut(&Block<'_>, usize, &Lane),
    ) -> Result<()> {
        self.with_features(study, |features| {
            features.visit(Rows::All(study.rows()), 0..study.rows(), |block| {
                for class in 1..study.arms.count {
                    let offset = (class - 1) * features.width();
                    body(block, offset, &self.residuals(study, block, class));
                }
            })
        })
    }

    fn cluster_scores(&self, study: &Study<'_>, clusters: Groups<'_>) -> Result<Vec<f64>> {
        let size = self.size();
        let mut table = memory::zeros::<f64>(clusters.count * size)?;
        self.visit(study, |block, offset, residuals| {
            for (place, residual) in residuals[..block.size()].iter().enumerate() {
                let sums = &mut table[clusters.of(block.row(place)) * size + offset..];
                let features = block.features_of(place);
                features.for_each(|(column, value)| sums[column] += residual * value);
            }
        })?;
        Ok(table)
    }

    /// The loading of no rows.
    pub fn no_loading(&self) -> Loading {
        Loading::zeros(2 * self.size())
    }

    /// Adds the loading of each lane of influences, which are zero outside `arm`.
    fn add_loadings(
        &self,
        study: &Study<'_>,
        block: &Block<'_>,
        arm: usize,
        influences: &[Lane],
        sums: &mut [f64],
    ) {
        let (width, size) = (self.model().basis.width, self.size());
        let weights = block.weights(study.weights);
        // A capped weight does not follow the logit.
        let free = block.gather(&self.weighting.capped, |capped| f64::from(!capped));
        for class in 1..study.arms.count {
            let (member, chances) = (f64::from(arm == class), self.chances(block, class));
            let in_target = self.weighting.target.map(|arm| f64::from(arm == class));
            let targeted = in_target.map_or(chances, |in_target| [in_target; BLOCK]);
            for (values, sums) in influences.iter().zip(sums.chunks_mut(2 * size)) {
                let by_weight =
                    block.lane(|place| values[place] * free[place] * (targeted[place] - member));
                let by_score =
                    block.lane(|place| values[place] * weights[place] * (member - chances[place]));
                block.add_sums(&by_weight, &mut sums[(class - 1) * width..]);
                block.add_sums(&by_score, &mut sums[size + (class - 1) * width..]);
            }
        }
    }

    /// The loading of each set of influences, which belong to as many of the last of an arm's `rows`.
    pub fn load(
        &self,
        study: &Study<'_>,
        arm: usize,
        rows: &[u32],
        influences: &[&[f64]],
    ) -> Result<Vec<Loading>> {
        let longest = influences
            .iter()
            .map(|values| values.len())
            .max()
            .unwrap_or(0);
        let add = |block: &Block<'_>, sums: &mut [f64]| {
            let first = block.positions().start;
            let lane = |values: &&[f64]| {
                let at = |place: usize| (first + place).checked_sub(longest - values.len());
                block.lane(|place| at(place).map_or(0.0, |at| values[at]))
            };
            let lanes: Vec<Lane> = influences.iter().map(lane).collect();
            self.add_loadings(study, block, arm, &lanes, sums);
        };
        let (rows, each) = (Rows::Listed(&rows[rows.len() - longest..]), 2 * self.size());
        let len = each * influences.len();
        let sums = self.with_features(study, |features| features.sum(rows, len, add))?;
        Ok(sums.chunks(each).map(Loading::from_column_slice).collect())
    }

    fn slopes(&self, loading: &Loading) -> DVector<f64> {
        self.model()
            .fit
            .information
            .solve(&loading.rows(0, self.size()).into())
    }

    /// For independent rows: the slopes `b` on the score, `sum(phi U)` and `sum(U U') b`.
    pub fn for_rows(&self, loading: &Loading) -> [DVector<f64>; 3] {
        let ScoreSums::Products(products) = &self.sums else {
            unreachable!("independent rows have their products")
        };
        let slopes = self.slopes(loading);
        let spread = products * &slopes;
        [
            slopes,
            loading.rows(self.size(), self.size()).into(),
            spread,
        ]
    }

    /// Adds each cluster's influence through the logit to `sums`.
    pub fn add_to_clusters(
        &self,
        study: &Study<'_>,
        clusters: Groups<'_>,
        loading: &Loading,
        sums: &mut [f64],
    ) -> Result<()> {
        let slopes = self.slopes(loading);
        if let ScoreSums::ByCluster(table) = &self.sums {
            for (sum, scores) in sums.iter_mut().zip(table.chunks(self.size())) {
                *sum += dot(scores, slopes.as_slice());
            }
            return Ok(());
        }
        self.visit(study, |block, offset, residuals| {
            let moves = block.predict(&slopes.as_slice()[offset..]);
            for place in 0..block.size() {
                sums[clusters.of(block.row(place))] += residuals[place] * moves[place];
            }
        })
    }
}
