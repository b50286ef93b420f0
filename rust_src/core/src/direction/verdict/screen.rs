//! The verdict for every pair of columns.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::decision::{Case, FEWEST_ROWS, unusable};
use super::evidence::{Evidence, Finding, Options};
use super::lattice::Lattice;
use super::scores::{Scores, Series, oriented};
use super::sorted::Sorted;
use super::weigh;
use crate::Result;
use crate::columns::common_length;
use crate::direction::Tail;
use crate::direction::row_set::RowSet;
use crate::direction::steps::Steps;
use crate::margins::top::{is_constant, rises_and_falls};
use crate::runtime::{memory, parallel};

/// The outcome for one pair. Its first column is x and its second y.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct PairVerdict {
    /// The positions of the two columns.
    pub columns: [u32; 2],
    /// Where the reasoning ended.
    pub finding: Finding,
    /// The position of the column that the finding is about.
    pub subject: Option<u32>,
    /// The coefficients that decided, from x to y and from y to x.
    pub coefficients: [f64; 2],
    /// The z that decided.
    pub z: f64,
    /// The longest delay considered.
    pub lag: u32,
    /// The number of rows used.
    pub rows: u32,
    /// The smallest number of extremes.
    pub k: u32,
}

impl PairVerdict {
    fn fill(&mut self, evidence: &Evidence) {
        (self.coefficients, self.z) = evidence.deciding();
        self.finding = evidence.finding;
        self.subject = evidence.subject.map(|subject| self.columns[subject]);
        [self.lag, self.rows, self.k] = [evidence.lag, evidence.rows, evidence.k].map(|n| n as u32);
    }
}

/// A column ranked on its own rows, which serves for every partner with the same gaps.
struct Ranked<'a> {
    /// Columns with the same gaps have the same number.
    gaps: usize,
    steps: Steps,
    k: usize,
    series: Series<'a>,
    rises_and_falls: bool,
}

/// The verdict for each pair of columns, in the order (0, 1), (0, 2), ..., (1, 2), ...
pub fn screen(columns: &[&[f64]], options: Options) -> Result<Vec<PairVerdict>> {
    let (rows, width) = (common_length(columns)?, columns.len());
    let mut verdicts = memory::with_capacity(width * width.saturating_sub(1) / 2)?;
    for first in 0..width as u32 {
        verdicts.extend((first + 1..width as u32).map(|second| PairVerdict {
            columns: [first, second],
            ..PairVerdict::default()
        }));
    }
    let present = parallel::map(width, width * rows, |index| RowSet::present(columns[index]))?;
    let ranked = rank_columns(columns, &present, options)?;
    // Pairs with different gaps are ranked afresh, but need no new sort unless they are folded
    // about a median of their own.
    let is_needed = options.tail != Tail::Both && present.iter().any(|own| *own != present[0]);
    let sorted = parallel::map(
        if is_needed { width } else { 0 },
        10 * width * rows,
        |index| Sorted::new(&oriented(columns[index], options.tail)?),
    )?;
    let work = verdicts.len().saturating_mul(30_000 + rows);
    parallel::for_each(verdicts.iter_mut(), work, |verdict| {
        let pair = verdict.columns.map(|index| index as usize);
        verdict.fill(&match pair.map(|index| &ranked[index]) {
            [Some(x), Some(y)] if x.gaps == y.gaps => {
                let ordered = options.ordered && x.rises_and_falls && y.rises_and_falls;
                let case = Case {
                    series: [&x.series, &y.series],
                    steps: &x.steps,
                    k: x.k,
                    options: Options { ordered, ..options },
                    in_full: false,
                };
                case.decide()?
            }
            _ if is_needed => {
                let complete = present[pair[0]].and(&present[pair[1]])?;
                recounted(
                    pair.map(|index| (columns[index], &sorted[index])),
                    &complete,
                    options,
                )?
            }
            _ => weigh(pair.map(|index| columns[index]), &[], options, false)?,
        });
        Ok(())
    })?;
    Ok(verdicts)
}

/// The verdict on two columns with different gaps, each with the order of its oriented values.
fn recounted(
    pair: [(&[f64], &Sorted); 2],
    complete: &RowSet,
    mut options: Options,
) -> Result<Evidence> {
    let steps = Steps::in_set(complete)?;
    let k = options.k_for(steps.rows());
    let [x, y] = pair.map(|(_, sorted)| sorted.ranks(complete, &steps));
    let (x, y) = (x?, y?);
    if let Some(evidence) = unusable([&x, &y], k, &mut options) {
        return Ok(evidence);
    }
    let series = |column, ranks| {
        Series::scored(
            Cow::Borrowed(column),
            Some(&steps),
            Scores::of_ranks(ranks),
            k,
        )
    };
    let case = Case {
        series: [&series(pair[0].0, x)?, &series(pair[1].0, y)?],
        steps: &steps,
        k,
        options,
        in_full: false,
    };
    case.decide()
}

/// `None` for a column that can give no verdict, or whose gaps no other shares.
fn rank_columns<'a>(
    columns: &[&'a [f64]],
    present: &[RowSet],
    options: Options,
) -> Result<Vec<Option<Ranked<'a>>>> {
    let mut patterns: FxHashMap<&RowSet, Vec<usize>> = FxHashMap::default();
    for (index, own) in present.iter().enumerate() {
        patterns.entry(own).or_default().push(index);
    }
    let work = present.iter().map(|own| 10 * own.span).sum();
    parallel::map(columns.len(), work, |index| {
        let [gaps, _, ..] = patterns[&present[index]][..] else {
            return Ok(None);
        };
        let steps = Steps::in_set(&present[index])?;
        let values = steps.pick(columns[index])?;
        if steps.rows() < FEWEST_ROWS || is_constant(&values) {
            return Ok(None);
        }
        let k = options.k_for(steps.rows());
        let rises_and_falls = rises_and_falls(&values);
        let mut series = Series::new(values, options.tail, k)?;
        let scores = &mut series.margin.scores;
        scores.lattice = Some(Lattice::new(&scores.values)?);
        Ok(Some(Ranked {
            gaps,
            steps,
            k,
            rises_and_falls,
            series,
        }))
    })
}
