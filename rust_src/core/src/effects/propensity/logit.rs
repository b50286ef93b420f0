//! Multinomial logistic regression with a ridge penalty. Class 0 is the base.

use nalgebra::DVector;

use crate::Result;
use crate::effects::Groups;
use crate::effects::features::{BLOCK, Block, Features, Lane, Rows, pairs, product_matrix};
use crate::numerics::elementary::{exp, exp_each, ln_1p};
use crate::numerics::newton::{self, Local, Maximum};
use crate::runtime::{memory, parallel, simd};

/// The rows of a large fit, over those of the rough fit that starts it.
const THINNING: usize = 8;

/// Turns the linear predictors of all classes but the base into their chances, and writes the
/// base's. Hands `normaliser` each row's largest predictor, and the sum of the other exponentials.
#[inline(always)]
fn softmax(
    base: &mut [f64],
    others: &mut [impl AsMut<[f64]>],
    mut normaliser: impl FnMut(usize, f64, f64),
) {
    let size = base.len().min(BLOCK);
    if let [other] = others {
        let (base, other) = (&mut base[..size], &mut other.as_mut()[..size]);
        for (lesser, other) in base.iter_mut().zip(&*other) {
            *lesser = -other.abs();
        }
        exp_each(base);
        for (row, (base, other)) in base.iter_mut().zip(other).enumerate() {
            let lesser = *base;
            normaliser(row, other.max(0.0), lesser);
            let likelier = 1.0 / (1.0 + lesser);
            (*base, *other) = if *other > 0.0 {
                (lesser * likelier, likelier)
            } else {
                (likelier, lesser * likelier)
            };
        }
        return;
    }
    let (mut largest, mut total) = ([0.0; BLOCK], [0.0; BLOCK]);
    for class in others.iter_mut() {
        for (largest, linear) in largest.iter_mut().zip(class.as_mut()) {
            *largest = linear.max(*largest);
        }
    }
    base.fill(0.0);
    for class in others.iter_mut().map(AsMut::as_mut).chain([&mut *base]) {
        for (row, cell) in class[..size].iter_mut().enumerate() {
            *cell = exp(*cell - largest[row]);
            total[row] += *cell;
        }
    }
    for row in 0..size {
        normaliser(row, largest[row], total[row] - 1.0);
    }
    for class in others.iter_mut().map(AsMut::as_mut).chain([base]) {
        class
            .iter_mut()
            .zip(total)
            .for_each(|(cell, total)| *cell /= total);
    }
}

/// The rows, their classes and their weights.
#[derive(Debug, Clone, Copy)]
pub struct Logit<'a> {
    /// The features.
    pub features: Features<'a>,
    /// The class of each row. Every class has some weight.
    pub classes: Groups<'a>,
    /// The weight of each row, or 1.
    pub weights: Option<&'a [f64]>,
    /// With two classes, the penalty is this times half the squared length of the slopes.
    pub ridge: f64,
}

impl Logit<'_> {
    /// Adds a block to the log likelihood, its gradient and its information, in that order.
    fn add(&self, block: &Block<'_>, coefficients: &[f64], sums: &mut [f64]) {
        let width = self.features.width();
        let (value, sums) = sums.split_at_mut(1);
        let (score, products) = sums.split_at_mut(coefficients.len());
        let weights = block.weights(self.weights);
        let labels = block.gather(self.classes.codes, f64::from);

        let mut chances: Vec<Lane> = coefficients
            .chunks(width)
            .map(|each| block.predict(each))
            .collect();
        let (mut logs, mut base) = ([0.0; BLOCK], [0.0; BLOCK]);
        simd::vectorised(
            #[inline(always)]
            || {
                for (class, linear) in (1..).zip(&chances) {
                    for row in 0..block.size() {
                        logs[row] += f64::from(labels[row] == f64::from(class)) * linear[row];
                    }
                }
                softmax(
                    &mut base[..block.size()],
                    &mut chances,
                    #[inline(always)]
                    |row, largest, rest| logs[row] -= largest + ln_1p(rest),
                );
            },
        );
        value[0] += block.dot(&weights, &logs);
        for ((class, chance), score) in (1..).zip(&chances).zip(score.chunks_mut(width)) {
            let member = |row: usize| f64::from(labels[row] == f64::from(class));
            block.add_sums(
                &block.lane(|row| weights[row] * (member(row) - chance[row])),
                score,
            );
        }
        let products = products.chunks_mut(self.features.basis.products());
        for ((a, b), products) in pairs(chances.len()).zip(products) {
            let (same, a, b) = (f64::from(a == b), &chances[a], &chances[b]);
            block.add_products(
                &block.lane(|row| weights[row] * a[row] * (same - b[row])),
                products,
            );
        }
    }

    /// The penalty is on the gaps between all pairs of classes, so the choice of base is immaterial.
    fn penalise(&self, local: &mut Local, coefficients: &DVector<f64>, is_rough: bool) {
        let (width, count) = (self.features.width(), self.classes.count);
        for (a, b) in (0..count - 1).flat_map(|a| (0..count - 1).map(move |b| (a, b))) {
            let coupling = 2.0 * (f64::from(a == b) - 1.0 / count as f64);
            for (feature, penalty) in self.features.basis.penalties.iter().enumerate().skip(1) {
                // Among few rows a rare level may lie in one class, which would spoil the start.
                let penalty = coupling * if is_rough { 1.0 } else { self.ridge * penalty };
                let (i, j) = (a * width + feature, b * width + feature);
                local.value -= penalty * coefficients[i] * coefficients[j] / 2.0;
                local.score[i] -= penalty * coefficients[j];
                local.information[(i, j)] += penalty;
            }
        }
    }

    /// Short runs from all over `rows`, if they are enough for a rough fit.
    fn thinned(&self, rows: Rows<'_>, coefficients: usize) -> Result<Option<Vec<u32>>> {
        const RUN: usize = 16;
        let runs = rows.count() / (RUN * THINNING);
        if runs * RUN < 1000.max(50 * coefficients) {
            return Ok(None);
        }
        let positions = (0..runs * RUN).map(|at| at / RUN * RUN * THINNING + at % RUN);
        let kept = memory::collect(positions.map(|position| rows.at(position) as u32))?;
        let mut counts = vec![0; self.classes.count];
        for row in kept.iter().map(|&row| row as usize) {
            counts[self.classes.of(row)] +=
                usize::from(self.weights.is_none_or(|all| all[row] > 0.0));
        }
        Ok(counts.iter().all(|&count| count >= 50).then_some(kept))
    }

    /// Most Newton steps are taken on a part of the rows, which leaves two or three for all.
    fn climb(&self, rows: Rows<'_>, cold: DVector<f64>) -> Result<Maximum> {
        let (basis, predictors, size) = (self.features.basis, self.classes.count - 1, cold.len());
        let start = match self.thinned(rows, size)? {
            Some(kept) => self.climb(Rows::Listed(&kept), cold)?.point,
            None => cold,
        };
        // The error after a step is about its square. With many rows, that is far under the noise.
        let (is_rough, settled) = match rows {
            Rows::Listed(_) => (true, 0.1),
            Rows::All(count) => (false, if count > 1 << 18 { 1e-3 } else { 1e-5 }),
        };
        let len = 1 + size + pairs(predictors).count() * basis.products();
        newton::maximise_until(start, 20.0, settled, |point| {
            let add = |block: &Block<'_>, sums: &mut [f64]| self.add(block, point.as_slice(), sums);
            let sums = self.features.sum(rows, len, add)?;
            let mut local = Local {
                value: sums[0],
                score: DVector::from_column_slice(&sums[1..=size]),
                information: product_matrix(&sums[1 + size..], basis, predictors)?,
            };
            self.penalise(&mut local, point, is_rough);
            Ok(Some(local))
        })
    }

    /// The coefficients of each class but the base in turn, and their penalised information.
    /// `totals` holds the weight of each class.
    pub fn fit(&self, totals: &[f64]) -> Result<Maximum> {
        let (width, predictors) = (self.features.width(), self.classes.count - 1);
        self.features.basis.check_size(predictors)?;
        let mut start = DVector::zeros(width * predictors);
        for class in 0..predictors {
            start[class * width] = (totals[class + 1] / totals[0]).ln();
        }
        self.climb(Rows::All(self.classes.codes.len()), start)
    }

    /// For each class, every row's chance of it.
    pub fn chances(&self, coefficients: &[f64]) -> Result<Vec<Vec<f64>>> {
        const TASK: usize = 64 * BLOCK;
        let rows = self.classes.codes.len();
        let mut columns = vec![memory::zeros(rows)?];
        for class in coefficients.chunks(self.features.width()) {
            columns.push(self.features.predict(Rows::All(rows), class)?);
        }
        let mut parts: Vec<_> = columns.iter_mut().map(|all| all.chunks_mut(TASK)).collect();
        let tasks = (0..rows.div_ceil(TASK)).map(|_| {
            parts
                .iter_mut()
                .filter_map(Iterator::next)
                .collect::<Vec<_>>()
        });
        parallel::for_each(tasks, 2 * rows, |mut classes| {
            let mut lanes: Vec<_> = classes
                .iter_mut()
                .map(|all| all.chunks_mut(BLOCK))
                .collect();
            while let Some(base) = lanes[0].next() {
                let mut others: Vec<_> = lanes[1..].iter_mut().filter_map(Iterator::next).collect();
                simd::vectorised(
                    #[inline(always)]
                    || softmax(base, &mut others, |_, _, _| {}),
                );
            }
            Ok(())
        })?;
        Ok(columns)
    }
}
