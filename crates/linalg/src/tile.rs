//! The products that Gram matrices, QR updates and tiled factorisations spend their time in.
//!
//! They work on *panels*: runs of lines that each hold eight values, such as one line for each sample of a block.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::simd::{Line, Simd, Vector, line_fits_register, unrolled};

pub(crate) const SIDE: usize = 8;

/// Eight by eight values.
pub(crate) type Tile = [Line<f64>; SIDE];

/// At least `wanted` of the eight sums `Σ weight(at, sum)·panel[at]` over the first `depth` lines, for each panel.
#[inline(always)]
pub(crate) fn weighted_sums<S: Simd, const TILES: usize>(
    simd: S,
    panels: [&[Line<f64>]; TILES],
    (depth, wanted): (usize, usize),
    weight: impl Fn(usize, usize) -> f64,
) -> [Vector<f64, S, TILES>; SIDE] {
    let mut registers = [&[][..]; TILES];
    unrolled!(tile in TILES => registers[tile] = cast_slice(&panels[tile][..depth]));
    let mut lines = [[Line::<f64>::zero(); TILES]; SIDE];
    let sums = cast_slice_mut(lines.as_flattened_mut());
    if line_fits_register::<S>() && wanted > SIDE / 2 {
        accumulate::<S, TILES, 0, SIDE>(simd, registers, depth, &weight, sums);
    } else {
        // Sixteen registers hold the sums of half a tile.
        accumulate::<S, TILES, 0, { SIDE / 2 }>(simd, registers, depth, &weight, sums);
        if wanted > SIDE / 2 {
            accumulate::<S, TILES, { SIDE / 2 }, { SIDE / 2 }>(simd, registers, depth, &weight, sums);
        }
    }
    let mut stack = [Vector::new(simd, lines[0]); SIDE];
    unrolled!(sum in SIDE => stack[sum].lines = lines[sum]);
    stack
}

/// The innermost loop. It works on bare registers, which a debug build copies far less than a [`Vector`].
#[inline(always)]
fn accumulate<S: Simd, const TILES: usize, const FIRST: usize, const COUNT: usize>(
    simd: S,
    panels: [&[S::f64s]; TILES],
    depth: usize,
    weight: &impl Fn(usize, usize) -> f64,
    sums: &mut [S::f64s],
) {
    let per_line = const { size_of::<Line<f64>>() / size_of::<S::f64s>() };
    unrolled!(at in depth => unrolled!(k in COUNT => {
        let weight = simd.splat_f64s(weight(at, FIRST + k));
        unrolled!(register in TILES * per_line => {
            let sum = &mut sums[(FIRST + k) * TILES * per_line + register];
            let value = panels[register / per_line][at * per_line + register % per_line];
            *sum = simd.mul_add_e_f64s(value, weight, *sum);
        });
    }));
}

/// The rows of `Aᵀ·B` for the panel `a` and each of the panels `b`.
#[inline(always)]
pub(crate) fn cross_products<S: Simd, const TILES: usize>(
    simd: S,
    a: &[Line<f64>],
    b: [&[Line<f64>]; TILES],
) -> [Vector<f64, S, TILES>; SIDE] {
    weighted_sums(
        simd,
        b,
        (a.len(), SIDE),
        #[inline(always)]
        |at, row| a[at][row],
    )
}

/// Adds `A·W` to each of the panels `b`, given the rows of its tile `W`. The samples are a multiple of four.
#[inline(always)]
pub(crate) fn add_products<S: Simd, const TILES: usize>(
    simd: S,
    a: &[Line<f64>],
    w: [Vector<f64, S, TILES>; SIDE],
    mut b: [&mut [Line<f64>]; TILES],
) {
    if line_fits_register::<S>() {
        return add_terms::<S, TILES, SIDE, 4>(simd, a, w, &mut b, 0);
    }
    add_terms::<S, TILES, 4, 2>(simd, a, [w[0], w[1], w[2], w[3]], &mut b, 0);
    add_terms::<S, TILES, 4, 2>(simd, a, [w[4], w[5], w[6], w[7]], &mut b, 4);
}

/// `SAMPLES` at a time, which hides the latency of each one's sum.
#[inline(always)]
fn add_terms<S: Simd, const TILES: usize, const ROWS: usize, const SAMPLES: usize>(
    simd: S,
    a: &[Line<f64>],
    w: [Vector<f64, S, TILES>; ROWS],
    b: &mut [&mut [Line<f64>]; TILES],
    first: usize,
) {
    for (group, factors) in a.as_chunks::<SAMPLES>().0.iter().enumerate() {
        let mut sums = [w[0]; SAMPLES];
        unrolled!(tile in TILES => {
            let lines = &b[tile].as_chunks::<SAMPLES>().0[group];
            unrolled!(at in SAMPLES => sums[at].lines[tile] = lines[at]);
        });
        unrolled!(row in ROWS => unrolled!(at in SAMPLES => {
            sums[at] = w[row].mul_add(Vector::splat(simd, factors[at][first + row]), sums[at]);
        }));
        unrolled!(tile in TILES => {
            let lines = &mut b[tile].as_chunks_mut::<SAMPLES>().0[group];
            unrolled!(at in SAMPLES => lines[at] = sums[at].lines[tile]);
        });
    }
}
