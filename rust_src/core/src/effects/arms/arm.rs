//! One arm's own fit.

use super::{Curve, Members};
use crate::Result;
use crate::effects::Side;
use crate::margins::gpd::Gpd;
use crate::margins::tail::{Ladder, RUNGS, Rung, Sample, thresholds};
use crate::numerics::elementary::dot;

/// An arm whose tail has been fitted.
#[derive(Debug, Clone)]
pub struct Arm {
    /// The estimate of its distribution, which may borrow from other arms.
    pub curve: Curve,
    /// The fits to its rows alone. Intervals use these, so they hold when shapes really differ.
    pub own: Ladder,
    /// The row of the study behind each value of the curve's body.
    pub rows: Vec<u32>,
    /// The sum of the squared weights, which is one over the effective size.
    pub squares: f64,
}

/// Rungs with nothing above them, for a sample that mostly sits at its cap, as the lower tail of
/// a mostly dry rain gauge does. There is no tail to fit, and none is needed.
fn empty_ladder(sample: &Sample, cap: f64) -> Option<Ladder> {
    let values = sample.values();
    let at_cap = sample.survival(cap.next_down());
    let is_varied = values.chunk_by(|a, b| a == b).nth(4).is_some();
    (at_cap >= 0.25 && is_varied).then(|| Ladder {
        rungs: [Rung {
            threshold: cap,
            mass: 0.0,
            count: 0.0,
            gpd: Gpd {
                scale: cap - values[0],
                shape: 0.0,
            },
        }; RUNGS],
        influences: Default::default(),
    })
}

impl Arm {
    /// Fits members that already face `side`. Results are capped at `cap`, which may be infinite.
    pub(super) fn fit(members: Members, side: Side, cap: f64) -> Result<Self> {
        let (body, rows, thresholds) = if members.has_staggered_limits() {
            // Above the highest threshold the likelihood takes censored rows as they are.
            let uncensored = members.redistributed(f64::INFINITY)?.into_sample()?.0;
            let thresholds = thresholds(&uncensored)?;
            let (body, rows) = members.redistributed(thresholds[0])?.into_sample()?;
            (body, rows, Ok(thresholds))
        } else {
            let (body, rows) = members.into_sample()?;
            let thresholds = thresholds(&body);
            (body, rows, thresholds)
        };
        let own = match thresholds {
            Ok(thresholds) => Ladder::fit_above(&body, thresholds)?,
            Err(too_few) => empty_ladder(&body, cap).ok_or(too_few)?,
        };
        Ok(Self {
            squares: dot(body.weights(), body.weights()),
            curve: Curve {
                body,
                rungs: own.rungs,
                cap,
                side,
            },
            own,
            rows,
        })
    }
}
