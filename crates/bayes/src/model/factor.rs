//! The Cholesky factor of a small covariance matrix, and the solves that use it.
//!
//! A search repeats these many times on a few dozen rows, where they are its whole cost. They work on panels of
//! eight columns, and all their arithmetic is in [`tile`].

use super::lanes::{Lanes, WIDTH, tile};

/// A square matrix of whole blocks, in panels of eight columns.
#[derive(Clone)]
pub struct Panels {
    blocks: usize,
    data: Vec<Lanes>,
}

impl Panels {
    /// Only the blocks on and above the diagonal are stored.
    pub fn zeros(blocks: usize) -> Self {
        Self { blocks, data: vec![Lanes::ZERO; start(blocks)] }
    }

    /// Columns `8·block` to `8·block + 7`, row by row.
    #[inline(always)]
    pub fn panel(&self, block: usize) -> &[Lanes] {
        &self.data[start(block)..start(block + 1)]
    }

    #[inline(always)]
    pub fn panel_mut(&mut self, block: usize) -> &mut [Lanes] {
        &mut self.data[start(block)..start(block + 1)]
    }
}

#[inline(always)]
fn start(block: usize) -> usize {
    WIDTH * block * (block + 1) / 2
}

/// `K = UᵀU`.
#[derive(Clone)]
pub struct Factor {
    /// Holds `K` on entry to [`decompose`](Self::decompose). Its diagonal then holds the reciprocals of `U`'s.
    pub upper: Panels,
}

impl Factor {
    pub fn new(blocks: usize) -> Self {
        Self { upper: Panels::zeros(blocks) }
    }

    /// The number of rows, which is a multiple of eight.
    pub fn size(&self) -> usize {
        WIDTH * self.upper.blocks
    }

    /// Factors `upper` in place. Returns `ln det K`, or `None` unless `K` is positive definite.
    #[inline(always)]
    pub fn decompose(&mut self) -> Option<f64> {
        let mut log_determinant = 0.0;
        for block in 0..self.upper.blocks {
            let (done, rest) = self.upper.data.split_at_mut(start(block));
            let (above, rows) = rest[..WIDTH * (block + 1)].split_at_mut(WIDTH * block);
            for earlier in 0..block {
                substitute(&done[start(earlier)..start(earlier + 1)], above);
            }
            let (mut sums, mut determinant) = (tile(above, above), 1.0);
            for row in 0..WIDTH {
                let rest = rows[row] - sums[row];
                let pivot = rest.0[row];
                if pivot.is_nan() || pivot <= 0.0 {
                    return None;
                }
                let scale = pivot.sqrt().recip();
                let solved = rest * scale;
                for (sum, &weight) in sums.iter_mut().zip(&solved.0) {
                    *sum += solved * weight;
                }
                rows[row] = solved;
                rows[row].0[row] = scale;
                determinant *= pivot;
            }
            log_determinant += determinant.ln();
        }
        Some(log_determinant)
    }

    /// Replaces eight columns `b` by `U⁻ᵀb`, whose squared norms are `bᵀK⁻¹b`. If they have fewer rows than `K`,
    /// the missing first ones are zero.
    #[inline(always)]
    pub fn whiten(&self, columns: &mut [Lanes]) {
        let skipped = self.size() - columns.len();
        for block in skipped / WIDTH..self.upper.blocks {
            substitute(&self.upper.panel(block)[skipped..], columns);
        }
    }

    /// Replaces `U⁻ᵀb`, packed eight rows to a block, by `K⁻¹b`.
    #[inline(always)]
    pub fn solve_whitened(&self, packed: &mut [Lanes]) {
        for row in (0..self.size()).rev() {
            let (diagonal, lane) = (row / WIDTH, row % WIDTH);
            let mut later = Lanes::ZERO;
            for (block, &solved) in packed.iter().enumerate().skip(diagonal + 1) {
                later += self.upper.panel(block)[row] * solved;
            }
            let (own, values) = (&self.upper.panel(diagonal)[row].0, &mut packed[diagonal].0);
            let near: f64 = (lane + 1..WIDTH).map(|column| own[column] * values[column]).sum();
            values[lane] = (values[lane] - later.sum() - near) * own[lane];
        }
    }

    /// Writes the panels of `V = U⁻ᵀ`, so that `K⁻¹ = VᵀV`. They run from the last to the first, and each from
    /// its diagonal block down.
    #[inline(always)]
    pub fn invert(&self, inverse: &mut Panels) {
        for block in 0..self.upper.blocks {
            let columns = inverse.panel_mut(block);
            columns.fill(Lanes::ZERO);
            (0..WIDTH).for_each(|lane| columns[lane].0[lane] = 1.0);
            self.whiten(columns);
        }
    }
}

/// Solves for the eight rows of `columns` that lie beside the diagonal block at the end of `panel`.
#[inline(always)]
fn substitute(panel: &[Lanes], columns: &mut [Lanes]) {
    let (above, diagonal) = panel.split_at(panel.len() - WIDTH);
    let (solved, rows) = columns[..panel.len()].split_at_mut(above.len());
    let mut sums = tile(above, solved);
    for row in 0..WIDTH {
        let solved = (rows[row] - sums[row]) * diagonal[row].0[row];
        rows[row] = solved;
        #[expect(
            clippy::needless_range_loop,
            reason = "plain indices unroll, and keep the sums in registers"
        )]
        for later in row + 1..WIDTH {
            sums[later] += solved * diagonal[row].0[later];
        }
    }
}
