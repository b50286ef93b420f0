//! Which columns show dependence in their upper tails.
//!
//! Each pair gets Fisher's exact test of its joint exceedances at two levels, and a test in each
//! direction that sees a small tributary of a large river. A learner picks the best of all pairs,
//! so the evidence that joins two groups of columns is corrected for the number of pairs that
//! could have joined them.

mod exceedances;
mod fisher;
mod quotients;
mod serial;

use std::hint::black_box;

use super::order_statistics::{interpolate, sorted_with_offset};
use crate::Result;
use crate::columns::common_length;
use crate::runtime::{checkpoint, memory, parallel, simd};
use exceedances::{Exceedances, LEVELS};
use fisher::LogFactorials;
use quotients::Ranks;

const TESTS: usize = LEVELS.len() + 2;
/// A bound on the chance of any join where all columns are unrelated.
const FIRST_JOIN: f64 = 0.01;
/// A bound on the chance that an unrelated column is joined to related ones.
const FALSE_JOIN: f64 = 0.015;
/// The p-value that an edge needs between columns that are known to be related.
const EDGE_PVALUE: f64 = 0.05;

/// Whether each two columns may be joined by an edge, as a symmetric row-major matrix.
///
/// Runs, seasons and trends count as fewer independent rows than they fill, if the rows are
/// `dated` (one for each step of time, in order) or look as if they were.
pub fn related(logs: &[&[f64]], dated: bool) -> Result<Vec<bool>> {
    // The costs come next and are larger, so a table too wide for them is refused before the tests.
    black_box(memory::with_capacity::<f64>(
        logs.len().saturating_mul(logs.len()),
    )?);
    let evidence = evidence(logs, dated)?;
    let (nodes, groups) = (logs.len(), groups(&evidence)?);
    let mut related = memory::zeros::<bool>(nodes * nodes)?;
    let enough = -EDGE_PVALUE.ln() as f32;
    for (later, row) in evidence.iter().enumerate() {
        for (earlier, &evidence) in row.iter().enumerate() {
            let is_related = groups[earlier] == groups[later] && evidence >= enough;
            related[later * nodes + earlier] = is_related;
            related[earlier * nodes + later] = is_related;
        }
    }
    Ok(related)
}

/// Minus the logarithm of each pair's smallest p-value, with a row for the later column.
fn evidence(logs: &[&[f64]], dated: bool) -> Result<Vec<Vec<f32>>> {
    let (nodes, rows) = (logs.len(), common_length(logs)?);
    let columns = parallel::map(nodes, 15 * nodes * rows, |index| {
        let (sorted, _) = sorted_with_offset(logs[index])?;
        let thresholds = LEVELS
            .map(|level| interpolate(sorted.len(), level, |k| logs[index][sorted[k].row as usize]));
        Ok((
            Exceedances::new(logs[index], thresholds)?,
            Ranks::new(&sorted, rows)?,
        ))
    })?;
    let (mut columns, ranks): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    if dated || serial::looks_like_time(logs, &columns, &ranks)? {
        serial::measure_persistence(&mut columns, rows)?;
    }
    let (quotients, factorials) = (quotients::Test::new(&ranks, rows)?, LogFactorials::new());
    parallel::map(nodes, nodes * nodes * (30 + rows / 32), |later| {
        let mut row = memory::zeros::<f32>(later)?;
        simd::vectorised(
            #[inline(always)]
            || {
                for (earlier, (cell, other)) in row.iter_mut().zip(&columns).enumerate() {
                    let of_quotients = quotients.evidence(earlier, later);
                    *cell = other.evidence(&columns[later], of_quotients, &factorials) as f32;
                }
            },
        );
        Ok(row)
    })
}

/// Labels the groups that strong evidence joins.
///
/// As in Holm's method, pairs already within one group leave the count, and the rest are tried
/// again. As in Benjamini and Hochberg's, each join made lowers the bar for the next, but never
/// below that of a single group against all its possible partners.
fn groups(evidence: &[Vec<f32>]) -> Result<Vec<usize>> {
    let nodes = evidence.len();
    let mut labels = memory::collect(0..nodes)?;
    let mut sizes = memory::filled(nodes, 1)?;
    let (mut open_pairs, mut joins) = (nodes * nodes.saturating_sub(1) / 2, 0);
    loop {
        checkpoint()?;
        let tried = open_pairs;
        let allowance = match joins {
            0 => FIRST_JOIN,
            _ => FALSE_JOIN * (1 + joins).min(nodes - joins) as f64,
        };
        let enough = ((tried * TESTS) as f64 / allowance).ln() as f32;
        for (later, row) in evidence.iter().enumerate() {
            for (earlier, _) in row.iter().enumerate().filter(|pair| *pair.1 >= enough) {
                let (kept, merged) = (labels[earlier], labels[later]);
                if kept != merged {
                    open_pairs -= sizes[kept] * sizes[merged];
                    sizes[kept] += sizes[merged];
                    joins += 1;
                    let members = labels.iter_mut().filter(|label| **label == merged);
                    members.for_each(|label| *label = kept);
                }
            }
        }
        if open_pairs == tried || open_pairs == 0 {
            return Ok(labels);
        }
    }
}
