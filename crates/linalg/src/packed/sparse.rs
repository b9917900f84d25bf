//! Where the entries of a sparse matrix stand.

use super::storage::zero_lines;
use crate::simd::Line;
use crate::{Real, Result};

type Entry<T> = (usize, usize, T);

/// A block of rows has *diagonals*, whose lanes read consecutive columns with one load, and *scattered*
/// lines, which hold its other entries in column order and pad short rows with zeros.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Sparse<T: Real> {
    /// For each block and for the end, how many diagonals and how many scattered lines come before it.
    before: Vec<[usize; 2]>,
    diagonals: Vec<Line<T>>,
    starts: Vec<u32>,
    scattered: Vec<Line<T>>,
    columns: Vec<u32>,
}

pub(super) struct Block<'a, T: Real> {
    pub diagonals: &'a [Line<T>],
    /// The column of lane 0 of each diagonal. The kernels rely on its whole line lying within the matrix.
    pub starts: &'a [u32],
    pub scattered: &'a [Line<T>],
    /// The column of each lane of each scattered line. The kernels rely on it lying within the matrix.
    pub columns: &'a [u32],
}

impl<T: Real> Sparse<T> {
    /// Lays out entries that are sorted, distinct and within the matrix.
    pub fn new(rows: usize, columns: usize, entries: &[Entry<T>]) -> Result<Self> {
        let (mut before, mut starts, mut count) = (vec![[0, 0]], Vec::new(), 0);
        for block in blocks(rows, entries) {
            let holds = |row: &[Entry<T>], column| row.binary_search_by_key(&column, |entry| entry.1).is_ok();
            let is_diagonal = |&start: &usize| {
                start + T::PER_LINE <= columns
                    && (start..).zip(&block).all(|(column, row)| holds(row, column))
            };
            let known = starts.len();
            starts.extend(block[0].iter().map(|entry| entry.1).filter(is_diagonal).map(|start| start as u32));
            count += block.iter().map(|row| row.len()).max().unwrap_or(0) - (starts.len() - known);
            before.push([starts.len(), count]);
        }

        let (mut diagonals, mut scattered) = (zero_lines(starts.len())?, zero_lines(count)?);
        let mut columns = vec![0; count * T::PER_LINE];
        for (block, bounds) in blocks(rows, entries).zip(before.windows(2)) {
            for (lane, row) in block.into_iter().enumerate() {
                let [mut diagonal, mut other] = bounds[0];
                for &(_, column, value) in row {
                    if diagonal < bounds[1][0] && starts[diagonal] as usize + lane == column {
                        diagonals[diagonal][lane] = value;
                        diagonal += 1;
                    } else {
                        (scattered[other][lane], columns[other * T::PER_LINE + lane]) =
                            (value, column as u32);
                        other += 1;
                    }
                }
            }
        }
        Ok(Self { before, diagonals, starts, scattered, columns })
    }

    #[inline(always)]
    pub fn block(&self, block: usize) -> Block<'_, T> {
        let [start, end] = *self.before[block..].first_chunk().expect("the block lies within the matrix");
        // SAFETY: `before` ascends to the lengths of these vectors. Checks would cost a fifth of a product.
        unsafe {
            Block {
                diagonals: self.diagonals.get_unchecked(start[0]..end[0]),
                starts: self.starts.get_unchecked(start[0]..end[0]),
                scattered: self.scattered.get_unchecked(start[1]..end[1]),
                columns: self.columns.get_unchecked(start[1] * T::PER_LINE..end[1] * T::PER_LINE),
            }
        }
    }

    /// The column and the value of each entry of a row, padding included.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, T)> {
        let (block, lane) = (self.block(row / T::PER_LINE), row % T::PER_LINE);
        let along = block.starts.iter().map(move |&start| start as usize + lane);
        let others = block.columns.iter().skip(lane).step_by(T::PER_LINE).map(|&column| column as usize);
        along.chain(others).zip(block.diagonals.iter().chain(block.scattered).map(move |line| line[lane]))
    }
}

/// Reads two indices with one load, since loads are what limits the sparse product.
#[inline(always)]
pub(super) fn index_pair(indices: &[u32]) -> [usize; 2] {
    let pair: u64 = bytemuck::pod_read_unaligned(bytemuck::cast_slice(indices));
    let (low, high) = (pair as u32 as usize, (pair >> 32) as usize);
    if cfg!(target_endian = "little") { [low, high] } else { [high, low] }
}

/// The entries of each row of each block.
fn blocks<T: Real>(rows: usize, mut entries: &[Entry<T>]) -> impl Iterator<Item = Vec<&[Entry<T>]>> {
    (0..rows).step_by(T::PER_LINE).map(move |first| {
        let row = |row: usize| {
            let count = entries.iter().take_while(|entry| entry.0 == row).count();
            entries.split_off(..count).expect("they were counted")
        };
        (first..rows.min(first + T::PER_LINE)).map(row).collect()
    })
}
