//! Damped Newton ascent, for every likelihood of the tail fits and the propensity.

use nalgebra::{DMatrix, DVector};

use super::Factored;
use crate::{Error, Result};

/// The climb ends within a millionth of a standard error of the top, and then takes one more step.
const CLOSE: f64 = 1e-12;
const MOST_STEPS: usize = 300;
const MOST_HALVINGS: usize = 60;

/// An objective and its derivatives at one point.
#[derive(Debug, Clone)]
pub struct Local {
    /// The objective.
    pub value: f64,
    /// Its gradient.
    pub score: DVector<f64>,
    /// Minus its Hessian. Only the lower triangle is read.
    pub information: DMatrix<f64>,
}

/// The end of a climb.
#[derive(Debug, Clone)]
pub struct Maximum {
    /// The parameters.
    pub point: DVector<f64>,
    /// The factored information there.
    pub information: Factored,
    /// False if the objective was still rising, as it does towards an edge of its domain.
    pub converged: bool,
}

/// Factors the information, after adding to its diagonal if it is not positive definite.
/// Also returns whether it was so already.
fn factor(information: &mut DMatrix<f64>) -> Result<(Factored, bool)> {
    let (mut damping, mut undamped) = (0.0, None);
    for _ in 0..20 {
        crate::runtime::checkpoint()?;
        if let Some(factored) = Factored::new(information) {
            return Ok((factored, undamped.is_none()));
        }
        damping = f64::max(damping * 8.0, 1e-8);
        let diagonal = undamped.get_or_insert_with(|| information.diagonal());
        information.set_diagonal(&diagonal.map(|cell| cell + damping * (1.0 + cell.abs())));
    }
    Err(no_maximum())
}

fn no_maximum() -> Error {
    Error::invalid(
        "the likelihood cannot be maximised, because the values span too many orders of \
         magnitude. Check the largest values, or take logarithms.",
    )
}

/// Maximises an objective that is `None` outside its domain, which must hold `start`.
///
/// No parameter moves by more than `longest` in one step.
pub fn maximise(
    start: DVector<f64>,
    longest: f64,
    objective: impl Fn(&DVector<f64>) -> Result<Option<Local>>,
) -> Result<Maximum> {
    maximise_until(start, longest, 0.0, objective)
}

/// As [`maximise`], but a step that moves no parameter by as much as `settled` is the last.
pub fn maximise_until(
    start: DVector<f64>,
    longest: f64,
    settled: f64,
    objective: impl Fn(&DVector<f64>) -> Result<Option<Local>>,
) -> Result<Maximum> {
    let evaluate = |point: &DVector<f64>| -> Result<Option<Local>> {
        let is_finite = |local: &Local| (local.value + local.score.sum()).is_finite();
        Ok(objective(point)?.filter(is_finite))
    };
    let mut here = evaluate(&start)?.ok_or_else(no_maximum)?;
    let mut point = start;
    let mut steps = 0;
    'climb: loop {
        let (information, is_concave) = factor(&mut here.information)?;
        let mut step = information.solve(&here.score);
        let converged = is_concave && (step.dot(&here.score) < CLOSE || step.amax() < settled);
        steps += 1;
        if converged {
            point += step;
        } else if steps < MOST_STEPS {
            step *= (longest / step.amax()).min(1.0);
            // Near the top the gain is smaller than the rounding error of the objective.
            let least = here.value - 1e-12 * (1.0 + here.value.abs());
            for _ in 0..MOST_HALVINGS {
                let next = &point + &step;
                if let Some(there) = evaluate(&next)?.filter(|there| there.value >= least) {
                    (point, here) = (next, there);
                    continue 'climb;
                }
                step /= 2.0;
            }
        }
        return Ok(Maximum {
            point,
            information,
            converged,
        });
    }
}
