//! Passes over raw columns that prepare them for the kernels.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::runtime::{checkpoint, memory, parallel, simd};
use crate::{Result, ensure};

/// The most rows that a kernel takes, since rows are numbered in 32 bits.
pub const MAX_ROWS: usize = u32::MAX as usize;

/// The number of rows that the columns share. Fails if they differ or pass [`MAX_ROWS`].
pub fn common_length(columns: &[&[f64]]) -> Result<usize> {
    let rows = columns.first().map_or(0, |column| column.len());
    ensure!(
        columns.iter().all(|column| column.len() == rows),
        "the columns differ in length"
    );
    ensure!(
        rows <= MAX_ROWS,
        "{rows} rows is more than the limit of {MAX_ROWS}"
    );
    Ok(rows)
}

/// How many values are missing, and how many are infinite.
pub fn count_nonfinite(values: &[f64]) -> (usize, usize) {
    simd::vectorised(
        #[inline(always)]
        || {
            values.iter().fold((0, 0), |(missing, infinite), value| {
                (
                    missing + usize::from(value.is_nan()),
                    infinite + usize::from(value.is_infinite()),
                )
            })
        },
    )
}

/// A row-major table of `width` columns, rewritten column after column as `f64`.
pub fn transpose<T: Copy + Into<f64> + Sync>(cells: &[T], width: usize) -> Result<Vec<f64>> {
    // A tile of rows in a band of columns stays in the first-level cache. The processor cannot
    // follow so many columns at once, so both ends are asked for two tiles ahead.
    const TILE: usize = 32;
    const WIDEST_BAND: usize = 32;
    let mut columns = memory::zeros(cells.len())?;
    if cells.is_empty() {
        return Ok(columns);
    }
    ensure!(
        cells.len().is_multiple_of(width),
        "the rows differ in length"
    );
    let rows = cells.len() / width;
    let band_width = width.div_ceil(width.div_ceil(WIDEST_BAND));
    let bands = columns.chunks_mut(band_width * rows).enumerate();
    parallel::for_each(bands, cells.len(), |(band, columns)| {
        let (first, own) = (band * band_width, columns.len() / rows);
        let rows_each = TILE.div_ceil(own);
        for (tile, start) in cells.chunks(TILE * width).zip((0..).step_by(TILE)) {
            if start % (1 << 18) == 1 << 12 {
                checkpoint()?;
            }
            let mut ahead =
                (2 * TILE..3 * TILE).map(|row| tile.as_ptr().wrapping_add(row * width + first));
            for (column, place) in columns.chunks_exact_mut(rows).zip(first..) {
                for row in ahead.by_ref().take(rows_each) {
                    simd::prefetch(row, own);
                }
                simd::prefetch(column.as_ptr().wrapping_add(start + 2 * TILE), TILE);
                match column[start..].first_chunk_mut::<TILE>() {
                    Some(whole) => {
                        let cells = &tile[place..][..=(TILE - 1) * width];
                        *whole = std::array::from_fn(|row| cells[row * width].into());
                    }
                    None => {
                        for (value, row) in column[start..].iter_mut().zip(tile.chunks(width)) {
                            *value = row[place].into();
                        }
                    }
                }
            }
        }
        Ok(())
    })?;
    Ok(columns)
}

/// Columns rewritten as a row-major table.
pub fn interleave(columns: &[&[f64]]) -> Result<Vec<f64>> {
    // A tile reads whole cache lines of each column, and its rows stay in the first-level cache.
    const TILE_ROWS: usize = 32;
    const TASK_ROWS: usize = 128 * TILE_ROWS;
    let width = columns.len().max(1);
    let mut cells = memory::zeros(common_length(columns)? * width)?;
    let work = cells.len();
    let tasks = cells.chunks_mut(TASK_ROWS * width).enumerate();
    parallel::for_each(tasks, work, |(task, cells)| {
        for (tile, cells) in cells.chunks_mut(TILE_ROWS * width).enumerate() {
            let start = task * TASK_ROWS + tile * TILE_ROWS;
            for (place, column) in columns.iter().enumerate() {
                for (row, &value) in cells.chunks_exact_mut(width).zip(&column[start..]) {
                    row[place] = value;
                }
            }
        }
        Ok(())
    })?;
    Ok(cells)
}

/// Numbers the distinct records of `width` bytes in order of appearance.
///
/// Returns each record's number, and the first row that holds each.
pub fn factorize(bytes: &[u8], width: usize) -> Result<(Vec<i32>, Vec<i64>)> {
    match width {
        1 => number(bytes.iter().copied()),
        4 => number(
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|&record| u32::from_ne_bytes(record)),
        ),
        8 => number(
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|&record| u64::from_ne_bytes(record)),
        ),
        _ => number(bytes.chunks_exact(width.max(1))),
    }
}

/// Replaces each code by its entry in `places`, and a negative code by -1.
pub fn recode(codes: &[i32], places: &[i32]) -> Result<Vec<i32>> {
    let place = |&code: &i32| places.get(code as usize).copied().unwrap_or(-1);
    memory::collect(codes.iter().map(place))
}

fn number<K: Hash + Eq>(records: impl ExactSizeIterator<Item = K>) -> Result<(Vec<i32>, Vec<i64>)> {
    let mut codes = memory::with_capacity(records.len())?;
    let mut first_rows = Vec::new();
    let mut seen = FxHashMap::default();
    for (row, record) in records.enumerate() {
        codes.push(match seen.get(&record) {
            Some(&code) => code,
            None => {
                let code = first_rows.len() as i32;
                let has_room = seen.try_reserve(1).is_ok() && first_rows.try_reserve(1).is_ok();
                ensure!(
                    has_room && code < i32::MAX,
                    "the column has too many distinct values"
                );
                seen.insert(record, code);
                first_rows.push(row as i64);
                code
            }
        });
    }
    Ok((codes, first_rows))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transposing_moves_every_cell_whatever_the_shape() {
        for (rows, width) in [(1, 1), (31, 3), (64, 32), (97, 33), (5, 200), (70, 65)] {
            let cells: Vec<f32> = (0..rows * width).map(|cell| cell as f32).collect();
            let expected = (0..rows * width).map(|at| (at % rows * width + at / rows) as f64);
            assert!(transpose(&cells, width).unwrap().into_iter().eq(expected));
        }
    }
}
