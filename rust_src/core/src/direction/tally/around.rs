//! An order of a column's rows that is exact only around a few of them, and so needs no full sort.

use super::cells::{Cells, Sample};
use crate::Result;
use crate::direction::row_set::RowSet;
use crate::margins::rank::Ties;
use crate::margins::sort::sorted_entries;
use crate::runtime::{memory, parts, simd};

/// The rows that are not missing. Those before a chosen row are the ones below it.
pub struct Order {
    /// In no set order between one chosen row and the next.
    pub rows: Vec<u32>,
    /// For each chosen row, the positions in `rows` that share its rank.
    pub spans: Vec<[u32; 2]>,
}

impl Order {
    /// `values` hold no infinity, and `ties` is [`Ties::Average`] or [`Ties::First`].
    pub fn around(values: &[f64], chosen: &[u32], ties: Ties) -> Result<Self> {
        let probes = parts::pick(values, chosen)?;
        // Sorting a row beside a probe is dear, so more cells pay than in a tally.
        let cells = Cells::covering(&Sample::of(values), &probes, values.len(), 1 << 16);
        // The missing rows take turns among a few cells, so that none waits for another.
        const SPARE: u32 = 8;
        let (mut of_row, missing) = (cells.of_each(values)?, cells.missing() as u32);
        simd::vectorised(
            #[inline(always)]
            || {
                for (row, cell) in of_row.iter_mut().enumerate() {
                    *cell += u32::from(*cell == missing) * (row as u32 % SPARE);
                }
            },
        );
        let mut cursors: Vec<u32> = memory::zeros((missing + SPARE) as usize)?;
        for &cell in &of_row {
            cursors[cell as usize] += 1;
        }
        let mut total = 0;
        for cursor in &mut cursors {
            total += std::mem::replace(cursor, total);
        }
        let present = cursors[missing as usize];
        let probed = RowSet::of(
            chosen.iter().map(|&row| of_row[row as usize]),
            cursors.len(),
        )?
        .rows()?;
        let probed = &probed[..probed.partition_point(|&cell| cell < missing)];
        let probed = parts::map(probed, |&cell| {
            cursors[cell as usize]..cursors[cell as usize + 1]
        })?;
        let mut rows = parts::zeros(values.len())?;
        deal(&of_row, &mut cursors, &mut rows)?;
        rows.truncate(present as usize);

        // The cells rise, so one sort of the probed cells' rows leaves each in its own cell.
        let mut positions = memory::with_capacity(probed.iter().map(|cell| cell.len()).sum())?;
        probed.into_iter().for_each(|cell| positions.extend(cell));
        let near = parts::pick(&rows, &positions)?;
        let entries = sorted_entries(&parts::pick(values, &near)?)?;
        // The cells are no longer needed, so their memory holds each sorted row's group. The
        // first group is that of the missing rows.
        let (mut group_of, mut groups) = (of_row, memory::with_capacity(near.len() + 1)?);
        chosen.iter().for_each(|&row| group_of[row as usize] = 0);
        groups.push([0; 2]);
        let mut last = None;
        for (index, (entry, &position)) in entries.iter().zip(&positions).enumerate() {
            parts::check(index)?;
            if ties == Ties::First
                || !last
                    .replace(entry)
                    .is_some_and(|last| last.ties_with(entry))
            {
                groups.push([position; 2]);
            }
            let (row, group) = (near[entry.row as usize], groups.len() - 1);
            (rows[position as usize], group_of[row as usize]) = (row, group as u32);
            groups[group][1] = position + 1;
        }
        let spans = parts::map(chosen, |&row| groups[group_of[row as usize] as usize])?;
        Ok(Self { rows, spans })
    }
}

/// Lists each row at the cursor of its cell.
#[inline(never)]
fn deal(cells: &[u32], cursors: &mut [u32], rows: &mut [u32]) -> Result<()> {
    for (row, &cell) in cells.iter().enumerate() {
        parts::check(row)?;
        let cursor = &mut cursors[cell as usize];
        rows[std::mem::replace(cursor, *cursor + 1) as usize] = row as u32;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rows_before_a_chosen_one_are_those_below_it() {
        let wave = |row: u32| f64::from(row * row).sin();
        let columns: [Vec<f64>; 2] = [
            (0..5000).map(|row| wave(row).sqrt().tan()).collect(),
            (0..5000).map(|row| (20.0 * wave(row)).round()).collect(),
        ];
        let chosen: Vec<u32> = (0..5000).step_by(97).collect();
        for values in columns {
            let order = Order::around(&values, &chosen, Ties::Average).unwrap();
            for (&row, &[start, end]) in chosen.iter().zip(&order.spans) {
                let own = values[row as usize];
                assert_eq!(start == end, own.is_nan());
                for (&other, position) in order.rows.iter().zip(0..) {
                    assert_eq!(values[other as usize] < own, position < start);
                    assert_eq!(values[other as usize] <= own, position < end);
                }
            }
        }
    }
}
