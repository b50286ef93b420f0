//! The causal tail coefficient: the mean rank of `y` on the rows where `x` is most extreme.

use super::row_set::RowSet;
use super::tally::ranks_at;
use crate::columns::common_length;
use crate::margins::rank::Ties;
use crate::margins::top::{Extreme, Side, Standing, top};
use crate::runtime::{checkpoint, memory};
use crate::{Error, Result};

/// Which extremes count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tail {
    /// Large values.
    Upper,
    /// Small values.
    Lower,
    /// Both, so that a negative effect is seen too.
    Both,
}

impl Tail {
    pub(super) fn sides(self) -> &'static [Side] {
        match self {
            Self::Upper => &[Side::Upper],
            Self::Lower => &[Side::Lower],
            Self::Both => &[Side::Upper, Side::Lower],
        }
    }
}

/// How equal values are ranked, and which of them enter the tail.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TieRule {
    /// Mid-ranks. The rows tied at the threshold share what is left of `k`.
    Split,
    /// Mid-ranks. A row is in the tail if its mid-rank is among the top `k`.
    Average,
    /// Equal values are ranked in row order.
    First,
}

impl TieRule {
    pub(super) fn ranking(self) -> Ties {
        match self {
            Self::Split | Self::Average => Ties::Average,
            Self::First => Ties::First,
        }
    }

    /// The weight among the top `k` of the extreme at this place in the tail.
    pub(super) fn weight(self, place: usize, extreme: Extreme, k: usize) -> f64 {
        let standing = extreme.standing;
        match self {
            Self::Split => standing.share(k),
            Self::Average => {
                f64::from(2 * standing.beyond as usize + standing.tied as usize <= 2 * k)
            }
            Self::First => f64::from(place < k),
        }
    }
}

/// The choices behind a coefficient.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    /// The number of extremes, or `None` for [`default_k`] of the complete rows.
    pub k: Option<usize>,
    /// Which extremes count.
    pub tail: Tail,
    /// How ties are treated.
    pub ties: TieRule,
}

impl Settings {
    /// The `k` for a pair with this many complete rows.
    pub(super) fn k_for(self, rows: usize) -> Result<usize> {
        let k = self.k.unwrap_or_else(|| default_k(rows));
        if (2..rows).contains(&k) {
            return Ok(k);
        }
        let need = match self.k {
            Some(k) => format!("k = {k} must be at least 2 and less than that"),
            None => "this needs 6 or more".into(),
        };
        let found = format!("{{}} have {rows} rows in which neither is missing, but {need}.");
        Err(Error::at(found, [0, 1]))
    }
}

/// A coefficient, and what it rests on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Coefficient {
    /// Near 1 if extremes carry over, and near one half if they do not.
    pub value: f64,
    /// The number of complete rows.
    pub rows: usize,
    /// The number of extremes asked for.
    pub k: usize,
    /// The number used, which ties can change under [`TieRule::Average`].
    pub extremes: f64,
}

/// The largest whole `k` with `k^5 <= rows^2`.
pub fn default_k(rows: usize) -> usize {
    let near = (rows as f64).powf(0.4).round() as u128;
    (near - u128::from(near.pow(5) > (rows as u128).pow(2))) as usize
}

/// The error for a column that holds one value.
pub(super) fn constant(column: usize) -> Error {
    let text = "{} is constant on the rows used, so it has no extremes. Leave it out.";
    Error::at(text, [column])
}

/// Rewrites an error about the columns `0, 1, ...` as one about `columns`.
pub(super) fn renumbered(columns: &[usize]) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::At { template, indices } => Error::At {
            template,
            indices: indices.iter().map(|&index| columns[index]).collect(),
        },
        other => other,
    }
}

/// The extreme rows of a cause: one list for each end that counts.
pub(super) struct Tails {
    settings: Settings,
    ends: Vec<Vec<Extreme>>,
    pub has_missing: bool,
}

impl Tails {
    /// Finds enough extremes for the `k` of any subset of the rows that `keep` accepts.
    pub fn find(x: &[f64], settings: Settings, keep: impl Fn(usize) -> bool) -> Result<Self> {
        let k = settings.k.unwrap_or_else(|| default_k(x.len()));
        let sides = settings.tail.sides();
        let (mut ends, mut has_missing) = (Vec::new(), false);
        for &side in sides {
            let found = top(x, side, k / sides.len(), &keep)?;
            has_missing = found.missing > 0;
            ends.push(found.extremes);
        }
        Ok(Self {
            settings,
            ends,
            has_missing,
        })
    }

    /// Lists the rows that are in any of these tails, in rising order, and from then on has the
    /// tails name each row by its place in that list.
    pub fn pool(all: &mut [Self], rows: usize) -> Result<Vec<u32>> {
        let pooled = RowSet::of(all.iter().flat_map(Self::rows), rows)?;
        let place = pooled.places()?;
        for end in all.iter_mut().flat_map(|tails| &mut tails.ends) {
            (end.iter_mut()).for_each(|extreme| extreme.row = place(extreme.row));
        }
        pooled.rows()
    }

    /// The tails of `k` extremes among the rows that `keep` accepts, if these reach deep enough.
    pub fn among(&self, k: usize, keep: impl Fn(usize) -> bool) -> Result<Option<Self>> {
        let (mut ends, each) = (Vec::new(), k / self.ends.len());
        for end in &self.ends {
            let mut kept = memory::with_capacity(end.len())?;
            for group in end.chunk_by(|a, b| a.standing == b.standing) {
                let start = kept.len();
                if start >= each {
                    break;
                }
                // Gaps come at random, so a branch on a lone row's would be mispredicted.
                if let [Extreme { row, .. }] = *group {
                    let standing = Standing {
                        beyond: start as u32,
                        tied: 1,
                    };
                    kept.push(Extreme { row, standing });
                    kept.truncate(start + usize::from(keep(row as usize)));
                    continue;
                }
                kept.extend(group.iter().filter(|extreme| keep(extreme.row as usize)));
                let standing = Standing {
                    beyond: start as u32,
                    tied: (kept.len() - start) as u32,
                };
                kept[start..]
                    .iter_mut()
                    .for_each(|extreme: &mut Extreme| extreme.standing = standing);
            }
            if kept.len() < each {
                return Ok(None);
            }
            ends.push(kept);
        }
        Ok(Some(Self {
            settings: Settings {
                k: Some(k),
                ..self.settings
            },
            ends,
            ..*self
        }))
    }

    /// The extreme rows. One may come twice if it is at both ends.
    pub fn rows(&self) -> impl Iterator<Item = u32> {
        let (first, second) = (
            &self.ends[0],
            self.ends.get(1).map_or(&[][..], Vec::as_slice),
        );
        first.iter().chain(second).map(|extreme| extreme.row)
    }

    /// The coefficient, given the effect's rank at each of [`Self::rows`] among `rows` in all.
    pub fn coefficient(
        &self,
        ranks: impl Iterator<Item = f64>,
        rows: usize,
    ) -> Result<Coefficient> {
        Ok(self.weighted(rows)?.coefficient(ranks))
    }

    /// The weights of [`Self::rows`], which serve for every effect with this many complete rows.
    pub fn weighted(&self, rows: usize) -> Result<Weighted> {
        let Settings { tail, ties, .. } = self.settings;
        let k = self.settings.k_for(rows)?;
        if (self.ends[0].first()).is_some_and(|first| first.standing.tied as usize == rows) {
            return Err(constant(0));
        }
        let mut weights = memory::with_capacity(self.ends.iter().map(Vec::len).sum())?;
        for end in &self.ends {
            let weight = |(place, &extreme)| ties.weight(place, extreme, k / self.ends.len());
            if end.len() > 100_000 {
                checkpoint()?;
            }
            weights.extend(end.iter().enumerate().map(weight));
        }
        match weights.iter().sum() {
            0.0 => Err(no_extremes(0, k)),
            extremes => Ok(Weighted {
                tail,
                weights,
                extremes,
                rows,
                k,
            }),
        }
    }
}

/// The weight of each extreme row of a cause.
pub(super) struct Weighted {
    tail: Tail,
    weights: Vec<f64>,
    extremes: f64,
    rows: usize,
    k: usize,
}

impl Weighted {
    /// The coefficient, given the effect's rank at each of the rows.
    pub fn coefficient(&self, ranks: impl Iterator<Item = f64>) -> Coefficient {
        let (n, terms) = (self.rows as f64, self.weights.iter().zip(ranks));
        let sum: f64 = match self.tail {
            Tail::Upper => terms.map(|(weight, rank)| weight * rank).sum(),
            Tail::Lower => terms.map(|(weight, rank)| weight * (n + 1.0 - rank)).sum(),
            Tail::Both => terms
                .map(|(weight, rank)| weight * (2.0 * rank - n - 1.0).abs())
                .sum(),
        };
        Coefficient {
            value: sum / (n * self.extremes),
            rows: self.rows,
            k: self.k,
            extremes: self.extremes,
        }
    }
}

/// The error for a tail that mid-ranks leave empty.
pub(super) fn no_extremes(column: usize, k: usize) -> Error {
    let text = format!(
        "so many rows of {{}} tie at its most extreme value that none has a mid-rank among the \
         top {k}. Use a larger k, or the tie rule \"split\" where it is offered."
    );
    Error::at(text, [column])
}

/// The coefficient from `x` to `y`, on the rows where neither is missing. Refuses infinity.
///
/// Complete columns are each read once.
pub fn ctc(x: &[f64], y: &[f64], settings: Settings) -> Result<Coefficient> {
    common_length(&[x, y])?;
    let tails = Tails::find(x, settings, |row| !y[row].is_nan())?;
    let chosen = memory::collect(tails.rows())?;
    let partner = tails.has_missing.then_some(x);
    let found = ranks_at(y, partner, &chosen, settings.ties.ranking()).map_err(renumbered(&[1]))?;
    let coefficient = tails.coefficient(found.ranks.into_iter(), found.rows)?;
    match found.most_tied == found.rows {
        true => Err(constant(1)),
        false => Ok(coefficient),
    }
}

/// The coefficients from `x` to `y` and from `y` to `x`.
pub fn both_ways(x: &[f64], y: &[f64], settings: Settings) -> Result<[Coefficient; 2]> {
    let forward = ctc(x, y, settings)?;
    Ok([forward, ctc(y, x, settings).map_err(renumbered(&[1, 0]))?])
}
