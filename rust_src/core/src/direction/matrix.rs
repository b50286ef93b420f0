//! The coefficient for every ordered pair of columns.

use super::coefficient::{Coefficient, Settings, Tails, Weighted, renumbered};
use super::gaps::Gappy;
use super::tally::ranks_at;
use crate::Result;
use crate::columns::common_length;
use crate::runtime::{checkpoint, memory, parallel};

/// The coefficients of a table.
#[derive(Debug, Clone)]
pub struct Matrix {
    /// Entry `[i, j]` is from column `i` to column `j`. The diagonal is NaN.
    pub values: Vec<f64>,
    /// The fewest and the most complete rows of a pair.
    pub rows: [usize; 2],
    /// The `k` of the pair with the most.
    pub k: usize,
}

/// Hands on the coefficient from each other column to one effect.
pub(super) type Sink<'a> = &'a mut dyn FnMut(usize, Coefficient);

/// The matrix of coefficients, with missing values dropped pair by pair. Refuses infinity.
pub fn matrix(columns: &[&[f64]], settings: Settings) -> Result<Matrix> {
    let (rows, width) = (common_length(columns)?, columns.len());
    let mut values = memory::zeros(width * width)?;
    let tails = tails_if_complete(columns, settings)?;
    let mut extents = vec![[usize::MAX, 0]; width];
    let mut fill = |effect_column: &(dyn Fn(usize, Sink) -> Result<()> + Sync)| {
        let effects = values
            .chunks_mut(width.max(1))
            .zip(&mut extents)
            .enumerate();
        parallel::for_each(
            effects,
            width * (3 * rows + 100 * width),
            |(effect, (cells, extent))| {
                cells[effect] = f64::NAN;
                effect_column(effect, &mut |cause, found| {
                    cells[cause] = found.value;
                    *extent = [extent[0].min(found.rows), extent[1].max(found.rows)];
                })
            },
        )
    };
    if let Some(tails) = tails {
        let table = Complete::new(columns, settings, tails)?;
        fill(&|effect, sink| table.effect(effect, sink))?;
    } else {
        let table = Gappy::new(columns, settings)?;
        fill(&|effect, sink| table.effect(effect, sink))?;
    }
    transpose(&mut values, width)?;
    let fewest = extents.iter().map(|extent| extent[0]).min().unwrap_or(0);
    let most = extents.iter().map(|extent| extent[1]).max().unwrap_or(0);
    Ok(Matrix {
        values,
        rows: [fewest, most],
        k: settings.k_for(most)?,
    })
}

/// Each column's tails, unless some value is missing. Most gaps show in the first rows.
fn tails_if_complete(columns: &[&[f64]], settings: Settings) -> Result<Option<Vec<Tails>>> {
    let mut first_rows = columns.iter().flat_map(|column| column.iter().take(16));
    if first_rows.any(|value| value.is_nan()) {
        return Ok(None);
    }
    let work = columns.len() * common_length(columns)? / 2;
    let tails = parallel::map(columns.len(), work, |index| {
        Tails::find(columns[index], settings, |_| true).map_err(renumbered(&[index]))
    })?;
    Ok(tails
        .iter()
        .all(|tails| !tails.has_missing)
        .then_some(tails))
}

fn transpose(cells: &mut [f64], width: usize) -> Result<()> {
    for row in 0..width {
        if row % 64 == 63 {
            checkpoint()?;
        }
        (0..row).for_each(|column| cells.swap(row * width + column, column * width + row));
    }
    Ok(())
}

/// A table with no missing value. Each effect is ranked once, on the rows in any column's tail.
struct Complete<'a> {
    columns: &'a [&'a [f64]],
    settings: Settings,
    weighted: Vec<Weighted>,
    extreme_rows: Vec<u32>,
    /// Each names its rows by their places in `extreme_rows`.
    tails: Vec<Tails>,
}

impl<'a> Complete<'a> {
    fn new(columns: &'a [&'a [f64]], settings: Settings, mut tails: Vec<Tails>) -> Result<Self> {
        let rows = common_length(columns)?;
        let extreme_rows = Tails::pool(&mut tails, rows)?;
        let weighted = tails.iter().enumerate().map(|(cause, tails)| {
            let pair = [cause, (cause + 1) % columns.len()];
            tails.weighted(rows).map_err(renumbered(&pair))
        });
        Ok(Self {
            weighted: weighted.collect::<Result<_>>()?,
            tails,
            columns,
            settings,
            extreme_rows,
        })
    }

    fn effect(&self, effect: usize, sink: Sink) -> Result<()> {
        let ties = self.settings.ties.ranking();
        let found = ranks_at(self.columns[effect], None, &self.extreme_rows, ties)?;
        for cause in (0..self.columns.len()).filter(|&cause| cause != effect) {
            let ranks = self.tails[cause]
                .rows()
                .map(|place| found.ranks[place as usize]);
            sink(cause, self.weighted[cause].coefficient(ranks));
        }
        Ok(())
    }
}
