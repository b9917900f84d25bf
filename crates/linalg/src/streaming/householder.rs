//! Folds a block of rows into a triangular factor: the QR factorisation of `[R; B]`.
//!
//! A general QR would spend most of its work on the zeros of `R`, and faer's also discards columns
//! that are dependent to within 16·rows·ε, which is where a small ridge penalty does its work.

use nalgebra::DMatrix;

use crate::simd::{Arch, Line, Simd, Vector, WithSimd, line_fits_register, unrolled};
use crate::threads::in_turn;
use crate::tile::{SIDE, Tile, add_products, cross_products};

/// The panels that one thread reflects at a time. They stay in the second-level cache.
const STRIP: usize = 4;
/// With fewer panels, waking a thread costs more than it saves.
const THREADED_FROM: usize = 24;
/// A column with a smaller squared norm counts as zero, because underflow would spoil its reflector.
const NEGLIGIBLE: f64 = 1e-280;

/// An upper triangular factor, and the rows that wait to be folded into it.
#[derive(Debug, Clone)]
pub(super) struct Triangle {
    width: usize,
    panels: Vec<Panel>,
}

/// Eight columns.
#[derive(Debug, Clone)]
struct Panel {
    /// Of the factor, from the top to the diagonal.
    tiles: Vec<Tile>,
    rows: Vec<Line<f64>>,
    reflectors: Reflectors,
}

/// Reflector `j` of a panel is `I − weights[j]·[eⱼ; vⱼ][eⱼ; vⱼ]ᵀ`, where `vⱼ` is `scales[j]` times column `j` of its rows.
#[derive(Debug, Clone, Default)]
struct Reflectors {
    scales: [f64; SIDE],
    weights: [f64; SIDE],
    /// `vⱼᵀvᵢ` for `i < j`.
    overlaps: [[f64; SIDE]; SIDE],
}

impl Triangle {
    pub fn zeros(width: usize) -> Self {
        let panel = |index: usize| Panel {
            tiles: vec![[Line::zero(); SIDE]; index + 1],
            rows: Vec::new(),
            reflectors: Reflectors::default(),
        };
        Self { width, panels: (0..width.div_ceil(SIDE)).map(panel).collect() }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn waiting(&self) -> usize {
        self.panels.first().map_or(0, |panel| panel.rows.len())
    }

    pub fn reserve(&mut self, rows: usize) {
        self.panels.iter_mut().for_each(|panel| panel.rows.reserve(rows));
    }

    /// Adds a row to those that wait.
    #[inline(always)]
    pub fn push(&mut self, row: &[Line<f64>]) {
        self.panels.iter_mut().zip(row).for_each(|(panel, &line)| panel.rows.push(line));
    }

    /// Adds the waiting rows' Gram matrix to the factor's. They must be zero before the column `first`.
    pub fn fold(&mut self, first: usize) {
        let padded = self.waiting().next_multiple_of(SIDE);
        let panels = &mut self.panels[first / SIDE..];
        panels.iter_mut().for_each(|panel| panel.rows.resize(padded, Line::zero()));
        if padded > 0 && panels.len() >= THREADED_FROM {
            rayon::scope(|_| eliminate_in_strips(panels));
        } else if padded > 0 {
            Arch::new().dispatch(Reflect { done: &[], strip: panels, eliminate: true });
        }
        self.panels.iter_mut().for_each(|panel| panel.rows.clear());
    }

    /// The factor, without the waiting rows.
    pub fn to_matrix(&self) -> DMatrix<f64> {
        let mut matrix = DMatrix::zeros(self.width, self.width);
        for (column, entries) in matrix.as_mut_slice().chunks_exact_mut(self.width.max(1)).enumerate() {
            let rows = self.panels[column / SIDE].tiles.as_flattened();
            entries[..=column].iter_mut().zip(rows).for_each(|(entry, row)| *entry = row[column % SIDE]);
        }
        matrix
    }
}

/// The next strip is eliminated while other threads still reflect the later ones.
fn eliminate_in_strips(mut panels: &mut [Panel]) {
    let mut done: &[Panel] = &[];
    while !panels.is_empty() {
        in_turn(panels.chunks_mut(STRIP).enumerate(), |(index, strip)| {
            Arch::new().dispatch(Reflect { done, strip, eliminate: index == 0 });
        });
        (done, panels) = {
            let (strip, later) = panels.split_at_mut(STRIP.min(panels.len()));
            (&*strip, later)
        };
    }
}

/// Applies the reflectors of the panels that are `done` to a `strip`, and if wanted finds its own.
struct Reflect<'a> {
    done: &'a [Panel],
    strip: &'a mut [Panel],
    eliminate: bool,
}

impl WithSimd for Reflect<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { done, mut strip, eliminate } = self;
        for panel in done {
            panel.reflect_all(simd, strip);
        }
        while eliminate && let Some(panel) = strip.split_off_first_mut() {
            panel.eliminate(simd);
            panel.reflect_all(simd, strip);
        }
    }
}

impl Panel {
    /// Finds the reflectors that zero its rows, one column after another.
    #[inline(always)]
    fn eliminate<S: Simd>(&mut self, simd: S) {
        let Self { tiles, rows, reflectors: Reflectors { scales, weights, overlaps } } = self;
        let (diagonal, rows) =
            (tiles.last_mut().expect("a panel reaches the diagonal"), rows.as_chunks_mut::<4>().0);
        for j in 0..SIDE {
            let mut sums = [Vector::<f64, S, 4>::splat(simd, 0.0); 2];
            for lines in &*rows {
                sums = [sums[1], column(simd, lines, j).mul_add(Vector::new(simd, *lines), sums[0])];
            }
            let [a, b, c, d] = (sums[0] + sums[1]).lines;
            let [a, b] = (Vector::new(simd, [a, b]) + Vector::new(simd, [c, d])).lines;
            let [dots] = (Vector::new(simd, [a]) + Vector::new(simd, [b])).lines;

            let (head, tail) = (diagonal[j][j], dots[j]);
            // With v = 0 the reflector only flips the sign of row j.
            let (norm, scale, weight) = if tail < NEGLIGIBLE {
                (head, 0.0, 2.0)
            } else {
                let norm = (head * head + tail).sqrt().copysign(head);
                (norm, 1.0 / (head + norm), (head + norm) / norm)
            };
            (diagonal[j][j], scales[j], weights[j]) = (-norm, scale, weight);
            (0..j).for_each(|i| overlaps[j][i] = scales[i] * dots[i] * scale);
            let mut changes = Line::zero();
            for later in j + 1..SIDE {
                let change = weight * (diagonal[j][later] + scale * dots[later]);
                diagonal[j][later] -= change;
                changes[later] = -scale * change;
            }
            for lines in rows.iter_mut().take_while(|_| j + 1 < SIDE) {
                let changes = Vector::new(simd, [changes; 4]);
                *lines = column(simd, lines, j).mul_add(changes, Vector::new(simd, *lines)).lines;
            }
        }
    }

    #[inline(always)]
    fn reflect_all<S: Simd>(&self, simd: S, mut later: &mut [Self]) {
        while line_fits_register::<S>()
            && let Some([one, other]) = later.split_off_mut(..2)
        {
            self.reflect(simd, [one, other]);
        }
        for panel in later {
            self.reflect(simd, [panel]);
        }
    }

    /// Applies its reflectors to later panels as one block (the UT transform).
    #[inline(always)]
    fn reflect<S: Simd, const TILES: usize>(&self, simd: S, later: [&mut Self; TILES]) {
        let (Reflectors { scales, weights, overlaps }, own) = (&self.reflectors, self.tiles.len() - 1);
        let mut changes =
            cross_products::<S, TILES>(simd, &self.rows, std::array::from_fn(|at| &later[at].rows[..]));
        for j in 0..SIDE {
            let mut top = changes[j];
            unrolled!(at in TILES => top.lines[at] = later[at].tiles[own][j]);
            let mut sum = changes[j].mul_add(top.constant(scales[j]), top);
            for i in 0..j {
                sum = changes[i].mul_add(top.constant(-overlaps[j][i]), sum);
            }
            changes[j] = sum * top.constant(weights[j]);
            unrolled!(at in TILES => later[at].tiles[own][j] = (top - changes[j]).lines[at]);
        }
        unrolled!(j in SIDE => changes[j] = changes[j] * changes[j].constant(-scales[j]));
        add_products(simd, &self.rows, changes, later.map(|panel| &mut panel.rows[..]));
    }
}

/// Value `j` of each row, in all of that row's lanes.
#[inline(always)]
fn column<S: Simd>(simd: S, rows: &[Line<f64>; 4], j: usize) -> Vector<f64, S, 4> {
    Vector::spread(simd, &[rows[0][j], rows[1][j], rows[2][j], rows[3][j]])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::instruction_sets;

    #[test]
    fn every_instruction_set_keeps_the_gram_matrix() {
        let rows =
            DMatrix::from_fn(29, 40, |column, row| (((row + 1) * (row + column * column)) as f64).sin());
        let factors = Vec::from_iter(instruction_sets().into_iter().map(|(name, arch)| {
            let mut triangle = Triangle::zeros(29);
            rows.column_iter().for_each(|row| triangle.push(&Line::pack(row.as_slice())));
            arch.dispatch(Reflect { done: &[], strip: &mut triangle.panels, eliminate: true });
            let factor = triangle.to_matrix();
            assert!((factor.tr_mul(&factor) - &rows * rows.transpose()).amax() < 1e-13, "{name}");
            factor
        }));
        assert!(factors[1..].windows(2).all(|pair| pair[0] == pair[1]));
    }
}
