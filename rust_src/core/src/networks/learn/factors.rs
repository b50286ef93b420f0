//! The loadings of a factor model, by clustering the directions of the largest rows.

use super::row_sets::{bits, count_both, members, take};
use super::{borrowed, least};
use crate::columns::common_length;
use crate::margins::rank::{Ties, rank};
use crate::networks::range;
use crate::runtime::{checkpoint, memory, parallel};
use crate::{Error, Result, ensure};

const EXTREME_SHARE: f64 = 0.05;
const ROUNDS: usize = 100;

/// The row-major loadings of `count` sources, and the number of complete rows that they are from.
///
/// Each column of loadings sums to 1.
pub fn loadings(columns: &[&[f64]], count: usize) -> Result<(Vec<f64>, usize)> {
    let rows = common_length(columns)?;
    let mut complete = memory::filled(rows.div_ceil(64), u64::MAX)?;
    for column in columns {
        let observed = bits(column, |value| !value.is_nan())?;
        (complete.iter_mut().zip(observed)).for_each(|(all, own)| *all &= own);
    }
    if count_both(&complete, &complete) == rows {
        return Ok((of_complete_rows(columns, count)?, rows));
    }
    let complete = members(&complete)?;
    let loadings = of_complete_rows(&borrowed(&take(columns, &complete)?), count)?;
    Ok((loadings, complete.len()))
}

fn of_complete_rows(columns: &[&[f64]], count: usize) -> Result<Vec<f64>> {
    let (width, rows) = (columns.len(), common_length(columns)?);
    let extremes = (EXTREME_SHARE * rows as f64).ceil() as usize;
    ensure!(
        width > 0 && (1..=extremes).contains(&count),
        "{rows} complete rows give {extremes} extreme ones, too few for {count} sources. Ask for \
         fewer, or leave out the columns with the most missing values."
    );
    let is_constant = |column: &&[f64]| matches!(range(column), (least, most) if least == most);
    if let Some(index) = columns.iter().position(is_constant) {
        let message = "the column {} is constant on the complete rows. Leave it out.";
        return Err(Error::at(message, [index]));
    }
    let directions = largest_directions(columns, extremes)?;
    let mut centres = farthest_first(&directions, width, count)?;
    let mut sums = memory::zeros::<f64>(count * width)?;
    for _ in 0..ROUNDS {
        checkpoint()?;
        sums.fill(0.0);
        let mut sizes = vec![0.0; count];
        for point in directions.chunks_exact(width) {
            let distances = centres
                .chunks_exact(width)
                .map(|centre| distance(point, centre));
            let nearest = least(distances.enumerate()).map_or(0, |nearest| nearest.0);
            sizes[nearest] += 1.0;
            let sum = &mut sums[nearest * width..][..width];
            sum.iter_mut().zip(point).for_each(|(sum, x)| *sum += x);
        }
        let mut has_moved = false;
        for (cell, (centre, sum)) in centres.iter_mut().zip(&sums).enumerate() {
            let size = sizes[cell / width];
            let mean = if size > 0.0 { sum / size } else { *centre };
            has_moved |= std::mem::replace(centre, mean) != mean;
        }
        if !has_moved {
            break;
        }
    }
    for column in 0..width {
        let total: f64 = sums[column..].iter().step_by(width).sum();
        (sums[column..].iter_mut().step_by(width)).for_each(|sum| *sum /= total);
    }
    Ok(sums)
}

/// The rows with the largest sums on the unit Fréchet scale, largest first, each over its sum.
fn largest_directions(columns: &[&[f64]], count: usize) -> Result<Vec<f64>> {
    let (width, rows) = (columns.len(), columns[0].len());
    let frechet = parallel::map(width, 25 * width * rows, |index| {
        let mut ranks = rank(columns[index], Ties::Average)?;
        (ranks.iter_mut()).for_each(|rank| *rank = -1.0 / (*rank / (rows + 1) as f64).ln());
        Ok(ranks)
    })?;
    let size = |row: usize| frechet.iter().map(|column| column[row]).sum::<f64>();
    let mut sizes = memory::collect((0..rows).map(|row| (size(row), row)))?;
    let largest_first =
        |a: &(f64, usize), b: &(f64, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    sizes.select_nth_unstable_by(count - 1, largest_first);
    sizes[..count].sort_unstable_by(largest_first);
    let mut directions = memory::with_capacity(count * width)?;
    for &(size, row) in &sizes[..count] {
        directions.extend(frechet.iter().map(|column| column[row] / size));
    }
    Ok(directions)
}

/// The first point, then again and again the point farthest from those already taken.
fn farthest_first(points: &[f64], width: usize, count: usize) -> Result<Vec<f64>> {
    let mut centres = memory::with_capacity(count * width)?;
    let mut distances = memory::filled(points.len() / width, f64::INFINITY)?;
    for _ in 0..count {
        checkpoint()?;
        let farthest = least(distances.iter().map(|distance| -distance).enumerate());
        let centre = &points[farthest.map_or(0, |point| point.0) * width..][..width];
        centres.extend_from_slice(centre);
        for (nearest, point) in distances.iter_mut().zip(points.chunks_exact(width)) {
            *nearest = nearest.min(distance(point, centre));
        }
    }
    Ok(centres)
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}
