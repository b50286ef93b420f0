//! The default verdict on which of two series drives the other's extremes.
//!
//! It uses no random numbers, and allows for memory, delays, ties, gaps, trends and seasons.

mod checks;
mod confounders;
mod decision;
mod events;
mod evidence;
mod lag;
mod lattice;
mod profiles;
mod robust;
mod scores;
mod screen;
mod shifts;
mod sorted;

pub use checks::ModelCheck;
pub use evidence::{Comparison, Evidence, Finding, Lagged, Options};
pub use profiles::Profiles;
pub use screen::{PairVerdict, screen};
pub use shifts::{PeakCheck, ShiftTest};

use std::borrow::Cow;

use super::steps::Steps;
use crate::Result;
use crate::runtime::parallel;
use confounders::without_confounders;
use decision::{Case, FEWEST_ROWS, unusable};
use scores::Series;

/// The verdict on `x` and `y`, which hold one cell per time step and no infinity.
pub fn verdict(x: &[f64], y: &[f64], confounders: &[&[f64]], options: Options) -> Result<Evidence> {
    weigh([x, y], confounders, options, true)
}

/// `in_full` says whether the figures will be shown.
fn weigh(
    pair: [&[f64]; 2],
    confounders: &[&[f64]],
    mut options: Options,
    in_full: bool,
) -> Result<Evidence> {
    let mut steps = Steps::complete(&[&pair, confounders].concat())?;
    let rows = steps.rows();
    let k = options.k_for(rows);
    let mut values = [steps.pick(pair[0])?, steps.pick(pair[1])?];
    if let Some(evidence) = unusable([&values[0], &values[1]], k, &mut options) {
        return Ok(evidence);
    }
    if !confounders.is_empty() {
        let most = k.saturating_mul(4).min(rows / 10);
        match without_confounders([&values[0], &values[1]], confounders, &mut steps, most)? {
            Ok(residuals) => values = residuals.map(Cow::Owned),
            Err(explained) => {
                return Ok(Evidence::insufficient(
                    Finding::Explained,
                    Some(explained),
                    rows,
                    k,
                ));
            }
        }
        // Many confounders can drop most of the rows between them.
        if steps.rows() < FEWEST_ROWS * 3 / 5 {
            return Ok(Evidence::insufficient(
                Finding::FewRows,
                None,
                steps.rows(),
                k,
            ));
        }
    }
    let series = parallel::map(2, 20 * rows, |index| {
        Series::new(Cow::Borrowed(&values[index]), options.tail, k)
    })?;
    let case = Case {
        series: [&series[0], &series[1]],
        steps: &steps,
        k,
        options,
        in_full,
    };
    case.decide()
}
