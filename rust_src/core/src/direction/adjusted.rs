//! The coefficient adjusted for observed confounders (Pasche, Chavez-Demoulin and Davison).
//!
//! Above a threshold, each margin is a generalized Pareto law whose scale is linear in the
//! confounders. A value that is large only because a confounder is large then has a modest level.

use nalgebra::{DMatrix, DVector};

use super::coefficient::{constant, default_k, renumbered};
use super::moments::Standardiser;
use super::permutation::{TailSample, level_of, published, rank_levels};
use super::row_set::RowSet;
use super::steps::Steps;
use super::tally::Ranks;
use crate::margins::gpd::likelihood::Terms;
use crate::margins::quantile;
use crate::margins::top::{Side, top};
use crate::numerics::elementary::{add_scaled, dot};
use crate::numerics::newton::{Local, maximise};
use crate::runtime::{checkpoint, memory, simd};
use crate::{Error, Result, ensure};

/// A fit needs this many excesses more than it has parameters.
const SPARE_EXCESSES: usize = 5;

/// The fitted tail of one margin. For the lower tail it is that of the negated variables.
#[derive(Debug, Clone, PartialEq)]
pub struct ScaleFit {
    /// Where the tail starts.
    pub threshold: f64,
    /// The number of values above it.
    pub exceedances: usize,
    /// The scale where every confounder is at its mean.
    pub scale: f64,
    /// What one standard deviation of each confounder adds to the scale.
    pub slopes: Vec<f64>,
    /// The shape, positive for a heavy tail.
    pub shape: f64,
}

/// Both margins' fits, and the tail rows on the adjusted levels.
///
/// The threshold is the quantile at `level`. The default `k` is at most the rows above it.
pub fn adjust(
    pair: [&[f64]; 2],
    confounders: &[&[f64]],
    side: Side,
    k: Option<usize>,
    level: f64,
) -> Result<(TailSample, [ScaleFit; 2])> {
    ensure!(
        0.0 < level && level < 1.0,
        "quantile must lie between 0 and 1, not {level}."
    );
    let all = [&pair, confounders].concat();
    let steps = Steps::complete(&all)?;
    let columns = all
        .iter()
        .map(|column| steps.pick(column))
        .collect::<Result<Vec<_>>>()?;
    let rows = steps.rows();
    let most = ((1.0 - level) * rows as f64 + 1e-9) as usize;
    let k = published(side, k.or(Some(default_k(rows).min(most).max(2)))).k_for(rows)?;
    ensure!(
        k <= most,
        "k = {k} is more than the {most} of {rows} complete rows that lie beyond quantile = \
         {level}. Use a smaller k or quantile, or more rows."
    );
    let mut drivers = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        let map = Standardiser::of(column).ok_or_else(|| constant(index))?;
        drivers.push((column.as_ref(), map));
    }
    let [x, y] = [0, 1].map(|index| {
        Margin::fit(&columns[index], &drivers[2..], side, level).map_err(renumbered(&[index]))
    });
    let (x, y) = (x?, y?);
    let threshold = level_of(k, rows).max(level);
    let extremes = x
        .levels
        .iter()
        .chain(&y.levels)
        .filter(|(_, level)| *level > threshold);
    let chosen = RowSet::of(extremes.map(|&(row, _)| row), rows)?.rows()?;
    let levels = [x.levels_at(&chosen)?, y.levels_at(&chosen)?];
    Ok((TailSample::new(levels, threshold, k)?, [x.fit, y.fit]))
}

struct Margin<'a> {
    values: &'a [f64],
    side: Side,
    /// The level of the threshold.
    level: f64,
    fit: ScaleFit,
    /// The rows above the threshold, rising, each with its fitted level.
    levels: Vec<(u32, f64)>,
}

impl<'a> Margin<'a> {
    fn fit(
        values: &'a [f64],
        drivers: &[(&[f64], Standardiser)],
        side: Side,
        level: f64,
    ) -> Result<Self> {
        let (threshold, rows) = exceedances(values, side, level)?;
        if rows.len() < drivers.len() + 2 + SPARE_EXCESSES {
            let (found, needed) = (rows.len(), drivers.len() + 2 + SPARE_EXCESSES);
            let text = format!(
                "{{}} has {found} values beyond its threshold, and the fit of its tail needs \
                 {needed}. Use a smaller quantile, or more rows."
            );
            return Err(Error::at(text, [0]));
        }
        let excess = |&row: &u32| side.sign() * values[row as usize] - threshold;
        let unit: f64 = rows.iter().map(|row| excess(row) / rows.len() as f64).sum();
        let mut columns = vec![memory::filled(rows.len(), 1.0)?];
        for (column, map) in drivers {
            let standard = |&row: &u32| side.sign() * map.apply(column[row as usize]);
            columns.push(memory::collect(rows.iter().map(standard))?);
        }
        let excesses = memory::collect(rows.iter().map(|row| excess(row) / unit))?;
        let model = Model { excesses, columns };
        let point = model.maximum()?;
        let shape = point[drivers.len() + 1];
        let scaled = model.excesses.iter().zip(model.scales(&point)?);
        let levels =
            scaled.map(|(excess, scale)| 1.0 - (1.0 - level) * survival(excess / scale, shape));
        Ok(Self {
            values,
            side,
            level,
            fit: ScaleFit {
                threshold,
                exceedances: rows.len(),
                scale: unit * point[0],
                slopes: (1..=drivers.len())
                    .map(|index| unit * point[index])
                    .collect(),
                shape,
            },
            levels: memory::collect(rows.into_iter().zip(levels))?,
        })
    }

    fn levels_at(&self, chosen: &[u32]) -> Result<Ranks> {
        let mut levels = rank_levels(self.values, None, chosen, self.side)?;
        for (level, &row) in levels.ranks.iter_mut().zip(chosen) {
            if self.side.sign() * self.values[row as usize] >= self.fit.threshold {
                let place = self.levels.binary_search_by_key(&row, |&(row, _)| row);
                *level = place.map_or(self.level, |place| self.levels[place].1);
            }
        }
        Ok(levels)
    }
}

fn survival(standard: f64, shape: f64) -> f64 {
    let hazard = if shape == 0.0 {
        standard
    } else {
        (shape * standard).max(-1.0).ln_1p() / shape
    };
    (-hazard).exp()
}

/// The quantile at `level` of the oriented values, and the rows above it in rising order.
fn exceedances(values: &[f64], side: Side, level: f64) -> Result<(f64, Vec<u32>)> {
    let position = (values.len() - 1) as f64 * level;
    let depth = values.len() - position as usize;
    let extremes = top(values, side, depth, |_| true)?.extremes;
    let value = |place: usize| side.sign() * values[extremes[place].row as usize];
    let around = [value(depth - 1), value(depth.saturating_sub(2))];
    let threshold = quantile::of_sorted(&around, position.fract());
    let above = (0..depth).filter(|&place| value(place) > threshold);
    let rows = RowSet::of(above.map(|place| extremes[place].row), values.len())?;
    Ok((threshold, rows.rows()?))
}

/// The parameters are the scale's coefficient on each column, and then the shape.
struct Model {
    /// In units of their mean, so that the fit does not depend on the data's.
    excesses: Vec<f64>,
    columns: Vec<Vec<f64>>,
}

impl Model {
    fn maximum(&self) -> Result<DVector<f64>> {
        let mut start = DVector::zeros(self.columns.len() + 1);
        (start[0], start[self.columns.len()]) = (1.0, 0.1);
        match maximise(start, 1.0, |point| self.likelihood(point)) {
            // At a shape of -1 the steps shrink against the edge, which is no maximum.
            Ok(found) if found.converged && found.point[self.columns.len()] > -1.0 + 1e-6 => {
                Ok(found.point)
            }
            Ok(_) | Err(Error::Invalid(_)) => Err(Error::at(
                "the generalized Pareto fit to the tail of {} has no maximum, as happens when the \
                 tail is short, bounded or has few distinct values. Use a smaller quantile, or \
                 causal_direction, which needs no such fit.",
                [0],
            )),
            Err(other) => Err(other),
        }
    }

    fn scales(&self, point: &DVector<f64>) -> Result<Vec<f64>> {
        let mut scales = memory::zeros(self.excesses.len())?;
        for (column, &coefficient) in self.columns.iter().zip(point) {
            add_scaled(&mut scales, coefficient, column);
        }
        Ok(scales)
    }

    fn likelihood(&self, point: &DVector<f64>) -> Result<Option<Local>> {
        let (last, rows) = (self.columns.len(), self.excesses.len());
        let (shape, scales) = (point[last], self.scales(point)?);
        let is_inside =
            |(excess, &scale): (&f64, &f64)| scale > 0.0 && scale + shape * excess > 0.0;
        if shape <= -1.0 || !self.excesses.iter().zip(&scales).all(is_inside) {
            return Ok(None);
        }
        let mut buffer = memory::zeros(6 * rows)?;
        let mut parts = buffer.chunks_exact_mut(rows);
        let [
            value,
            by_scale,
            by_shape,
            scale_scale,
            scale_shape,
            shape_shape,
        ] = std::array::from_fn(|_| parts.next().unwrap_or_default());
        for (value, scale) in value.iter_mut().zip(&scales) {
            *value = scale.ln();
        }
        simd::vectorised(
            #[inline(always)]
            || {
                for row in 0..rows {
                    // The terms are by the logarithm of the scale, and the model is linear in it.
                    let inverse = 1.0 / scales[row];
                    let terms = Terms::of(self.excesses[row] * inverse, 1.0, value[row], shape);
                    value[row] = terms.value;
                    (by_scale[row], by_shape[row]) = (terms.score[0] * inverse, terms.score[1]);
                    scale_scale[row] = (terms.information[0] + terms.score[0]) * inverse * inverse;
                    scale_shape[row] = terms.information[1] * inverse;
                    shape_shape[row] = terms.information[2];
                }
            },
        );
        let ones = &self.columns[0];
        let mut local = Local {
            value: dot(value, ones),
            score: DVector::from_element(last + 1, dot(by_shape, ones)),
            information: DMatrix::from_element(last + 1, last + 1, dot(shape_shape, ones)),
        };
        for (j, column) in self.columns.iter().enumerate() {
            checkpoint()?;
            local.score[j] = dot(by_scale, column);
            local.information[(last, j)] = dot(scale_shape, column);
            let weighted = memory::collect(column.iter().zip(&*scale_scale).map(|(a, b)| a * b))?;
            for i in 0..=j {
                local.information[(j, i)] = dot(&weighted, &self.columns[i]);
            }
            // This keeps the steps defined when confounders are collinear on these rows.
            local.information[(j, j)] += 1e-9 * rows as f64;
        }
        Ok(Some(local))
    }
}
