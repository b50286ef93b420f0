//! The likeliest source of each node that a sweep has left open, for a batch of events at once.
//!
//! Nearly always the sources that hit an open node are either its own, and as likely as their
//! rates, or include all those of one such node upstream, whose winner then explains both. Any
//! other event needs the search for covers.

use std::array::from_fn;

use super::rows::LANES;
use super::sweep::{NO_SOURCE, OPEN, Sweep, whole};
use super::{Law, ZERO, pick};
use crate::Result;
use crate::networks::dag::{Toward, Walk};
use crate::runtime::memory::Aligned;
use crate::runtime::{memory, simd};
use crate::tropical::Real;

/// In place of a winner, for a source that hits no open node so far.
const FREE: f64 = -1.0;
/// In place of a winner, for a source that only hits nodes that an earlier contest explains.
const SPARE: f64 = -2.0;

type Lanes = [f64; LANES];

/// The sources that hit one node, in each event.
struct Field {
    count: Lanes,
    /// The two highest logarithmic rates, and the source that has the first.
    best: Lanes,
    second: Lanes,
    winner: Lanes,
    /// The lowest and the highest entry of [`Contests::winners`] among them.
    least: Lanes,
    most: Lanes,
    /// How many sources of that earlier contest are not among them.
    absent: Lanes,
}

/// What the open nodes so far have decided. The buffers are reused from batch to batch.
pub(super) struct Contests<'a> {
    law: &'a Law,
    tolerance: f64,
    walk: Walk<'a>,
    /// For each source, the winner of the contest that it was in, or [`FREE`] or [`SPARE`].
    winners: Aligned<f64>,
    /// The number of sources in that contest.
    sizes: Aligned<f64>,
    /// The sources that may hit the current node, with their heaviest paths to it.
    entrants: Vec<(usize, f64)>,
}

impl<'a> Contests<'a> {
    pub fn new(law: &'a Law, tolerance: f64) -> Result<Self> {
        let nodes = law.dag.nodes();
        Ok(Self {
            law,
            tolerance,
            walk: Walk::new(&law.dag)?,
            winners: Aligned::filled(nodes * LANES, FREE)?,
            sizes: Aligned::filled(nodes * LANES, 0.0)?,
            entrants: memory::with_capacity(nodes)?,
        })
    }

    /// Replaces each open verdict by a source. Returns the events for which that is not to be
    /// trusted.
    #[inline(always)]
    pub fn settle(&mut self, sweep: &mut Sweep<LANES>) -> [bool; LANES] {
        let mut doubts = [0.0; LANES];
        let verdicts = sweep.verdicts.as_chunks_mut::<LANES>().0;
        if !(verdicts.as_flattened().iter()).fold(false, |any, &found| any | (found == OPEN)) {
            return [false; LANES];
        }
        let (bounds, projected) = (sweep.bounds.as_chunks().0, sweep.projected.as_chunks().0);
        self.winners.fill(FREE);
        for &node in &self.law.dag.order {
            let (verdict, values): (_, Lanes) = (verdicts[node], projected[node]);
            if !(verdict.iter()).fold(false, |any, &found| any | (found == OPEN)) {
                continue;
            }
            // Nothing reaches NaN, so the other events take no part.
            let needed: Lanes = from_fn(|lane| {
                pick(
                    verdict[lane] == OPEN,
                    values[lane] - self.tolerance,
                    f64::NAN,
                )
            });
            self.find_entrants(node, &needed, projected);
            let field = self.field(&needed, bounds);
            let (mut found, mut claims) = (verdict, [0.0; LANES]);
            for lane in 0..LANES {
                let (is_open, is_first) = (verdict[lane] == OPEN, field.most[lane] < 0.0);
                let is_clear =
                    (field.least[lane] == FREE) & (field.second[lane] < field.best[lane]);
                let is_sound = is_first & is_clear | !is_first & (field.absent[lane] == 0.0);
                let winner = pick(is_first, field.winner[lane], field.most[lane]);
                let winner = pick(is_sound, winner, NO_SOURCE.into());
                found[lane] = whole(pick(is_open, winner, verdict[lane].into()));
                doubts[lane] = pick(is_open & !is_sound, 1.0, doubts[lane]);
                claims[lane] = pick(is_first, field.winner[lane], SPARE);
            }
            verdicts[node] = found;
            self.record(&needed, bounds, &claims, &field.count);
        }
        from_fn(|lane| doubts[lane] > 0.0)
    }

    #[inline(always)]
    fn find_entrants(&mut self, node: usize, needed: &Lanes, projected: &[Lanes]) {
        self.entrants.clear();
        self.walk.pruned(
            node,
            Toward::Ancestors,
            #[inline(always)]
            |source, path| {
                let mut reaches = false;
                for lane in 0..LANES {
                    reaches |= projected[source][lane] + path >= needed[lane];
                }
                if reaches && self.law.has_source(source) {
                    self.entrants.push((source, path));
                }
                reaches
            },
        );
    }

    #[inline(always)]
    fn field(&self, needed: &Lanes, bounds: &[Lanes]) -> Field {
        let mut field = Field {
            count: [0.0; LANES],
            best: [ZERO; LANES],
            second: [ZERO; LANES],
            winner: [FREE; LANES],
            least: [FREE; LANES],
            most: [FREE; LANES],
            absent: [0.0; LANES],
        };
        for &(source, path) in &self.entrants {
            simd::one_turn_at_a_time();
            let (bounds, scale) = (bounds[source], self.law.scales[source]);
            let winners: Lanes = self.winners.as_chunks().0[source];
            let sizes: Lanes = self.sizes.as_chunks().0[source];
            for lane in 0..LANES {
                let hits = bounds[lane] + path >= needed[lane];
                let rate = pick(hits, scale - bounds[lane], ZERO);
                let (earlier, most) = (pick(hits, winners[lane], FREE), field.most[lane]);
                field.count[lane] += pick(hits, 1.0, 0.0);
                field.winner[lane] =
                    pick(rate > field.best[lane], source as f64, field.winner[lane]);
                field.second[lane] = field.second[lane].larger(rate.smaller(field.best[lane]));
                field.best[lane] = field.best[lane].larger(rate);
                field.least[lane] = field.least[lane].smaller(earlier);
                field.most[lane] = most.larger(earlier);
                // A second contest makes the count NaN for good.
                let step = pick(
                    most < 0.0,
                    sizes[lane] - 1.0,
                    pick(earlier == most, -1.0, f64::NAN),
                );
                field.absent[lane] += pick(earlier >= 0.0, step, 0.0);
            }
        }
        field
    }

    #[inline(always)]
    fn record(&mut self, needed: &Lanes, bounds: &[Lanes], claims: &Lanes, count: &Lanes) {
        for &(source, path) in &self.entrants {
            simd::one_turn_at_a_time();
            let bounds = bounds[source];
            let mut winners: Lanes = self.winners.as_chunks().0[source];
            let mut sizes: Lanes = self.sizes.as_chunks().0[source];
            for lane in 0..LANES {
                let is_new = (bounds[lane] + path >= needed[lane]) & (winners[lane] == FREE);
                winners[lane] = pick(is_new, claims[lane], winners[lane]);
                sizes[lane] = pick(is_new, count[lane], sizes[lane]);
            }
            self.winners.as_chunks_mut().0[source] = winners;
            self.sizes.as_chunks_mut().0[source] = sizes;
        }
    }
}
