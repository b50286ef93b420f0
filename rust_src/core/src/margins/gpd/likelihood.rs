//! The log likelihood of one excess, with its first two derivatives.

use crate::numerics::elementary::{ln_1p, polynomial};

/// A log likelihood and its derivatives in `ln(scale)` and a shape parameter.
#[derive(Debug, Clone, Copy)]
pub struct Terms {
    /// The log likelihood.
    pub value: f64,
    /// Its gradient.
    pub score: [f64; 2],
    /// Minus its second derivatives: by scale twice, by both, and by shape twice.
    pub information: [f64; 3],
}

impl Terms {
    /// The terms of the excess `standard * scale`, which must lie inside the support.
    ///
    /// `observed` is 1, or 0 for a censored row, of which only survival so far is known.
    #[inline(always)]
    pub fn of(standard: f64, observed: f64, log_scale: f64, shape: f64) -> Self {
        let bend = shape * standard;
        let (log, shrink, inverse) = (ln_1p(bend), 1.0 / (1.0 + bend), 1.0 / shape);
        let damped = standard * shrink;

        // The cumulative hazard and its two derivatives by the shape cancel badly near zero.
        let near_zero = bend.abs() < 1e-3;
        let pick = |series: f64, direct: f64| if near_zero { series } else { direct };
        let square = standard * standard;
        let hazard = pick(
            standard * polynomial(bend, [1.0, -0.5, 1.0 / 3.0, -0.25, 0.2]),
            log * inverse,
        );
        let slope = pick(
            square * polynomial(bend, [-0.5, 2.0 / 3.0, -0.75, 0.8, -5.0 / 6.0]),
            (damped - hazard) * inverse,
        );
        let curve = pick(
            square * standard * polynomial(bend, [2.0 / 3.0, -1.5, 2.4, -10.0 / 3.0]),
            -(damped * damped + 2.0 * slope) * inverse,
        );

        let pull = (observed * shape + 1.0) * damped;
        Self {
            value: -observed * (log_scale + log) - hazard,
            score: [pull - observed, -observed * damped - slope],
            information: [
                pull * shrink,
                (pull - observed) * damped,
                curve - observed * damped * damped,
            ],
        }
    }

    /// The same terms with `ln(1 + shape)` as the shape parameter.
    #[inline(always)]
    pub fn in_log_shape(self, shape: f64) -> Self {
        let ([by_scale, by_shape], [scales, both, shapes]) = (self.score, self.information);
        let stretch = 1.0 + shape;
        Self {
            value: self.value,
            score: [by_scale, by_shape * stretch],
            information: [
                scales,
                both * stretch,
                (shapes * stretch - by_shape) * stretch,
            ],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derivatives_match_differences() {
        let at = |observed: f64, log_scale: f64, log_shape: f64| {
            let shape = log_shape.exp_m1();
            Terms::of(1.5 / log_scale.exp(), observed, log_scale, shape).in_log_shape(shape)
        };
        let step = 1e-5;
        for observed in [0.0, 1.0] {
            for log_shape in [-0.5, -1e-4, 0.0, 0.002, 0.9] {
                let here = at(observed, 0.1, log_shape);
                let [left, right] = [-step, step].map(|by| at(observed, 0.1 + by, log_shape));
                let [down, up] = [-step, step].map(|by| at(observed, 0.1, log_shape + by));
                for (exact, change) in [
                    (here.score[0], right.value - left.value),
                    (here.score[1], up.value - down.value),
                    (here.information[0], left.score[0] - right.score[0]),
                    (here.information[1], down.score[0] - up.score[0]),
                    (here.information[2], down.score[1] - up.score[1]),
                ] {
                    assert!((exact - change / (2.0 * step)).abs() < 1e-6);
                }
            }
        }
    }
}
