//! The kernels that apply a readout. A lane gives the same bits as its sample alone.

use std::ops::Range;

use echoform_linalg::simd::{Line, Simd, Vector, WithSimd, flatten, line_fits_register};
use echoform_linalg::{Packed, Real};
use nalgebra::DMatrixView;

/// The most terms that [`Readout::summed_by_size`](crate::Readout::summed_by_size) takes.
pub const MAX_TERMS: usize = 256;

/// The weights of consecutive features.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Stretch {
    pub features: Range<usize>,
    pub weights: Vec<Line<f64>>,
}

impl Stretch {
    pub fn new(first: usize, weights: &[f64]) -> Self {
        Self { features: first..first + weights.len(), weights: Line::pack(weights) }
    }
}

/// A part of an output that is formed alone.
pub(crate) type Term = Vec<Stretch>;

/// A sum that does not depend on the order of the terms, and is exactly negated with them.
fn balanced_sum(terms: &mut [f64]) -> f64 {
    terms.sort_unstable_by(|a, b| a.abs().total_cmp(&b.abs()));
    let side = |negative: bool| terms.iter().filter(|term| term.is_sign_negative() == negative).sum::<f64>();
    side(false) + side(true)
}

pub(crate) struct Apply<'a, 'b, T> {
    pub rows: &'a [Vec<Term>],
    pub intercepts: &'a [f64],
    pub features: DMatrixView<'b, T>,
    pub outputs: &'a mut [T],
}

impl<T: Real> WithSimd for &mut Apply<'_, '_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let &mut Apply { rows, intercepts, ref features, ref mut outputs } = self;
        for (step, outputs) in outputs.chunks_exact_mut(rows.len().max(1)).enumerate() {
            let column = (features.nrows() > 0).then(|| features.column(step));
            let sample = column.as_ref().map_or(&[][..], |column| column.as_slice());
            for ((output, row), intercept) in outputs.iter_mut().zip(rows).zip(intercepts) {
                let mut sum = 0.0;
                // Two terms have only one sum.
                if row.len() <= 2 {
                    for term in row {
                        sum += term_value(simd, term, sample);
                    }
                } else {
                    let mut terms = [0.0; MAX_TERMS];
                    for (value, term) in terms.iter_mut().zip(row) {
                        *value = term_value(simd, term, sample);
                    }
                    sum = balanced_sum(&mut terms[..row.len()]);
                }
                *output = T::of(sum + intercept);
            }
        }
    }
}

#[inline(always)]
fn term_value<T: Real, S: Simd>(simd: S, term: &Term, sample: &[T]) -> f64 {
    let mut value = 0.0;
    for Stretch { features, weights } in term {
        let (whole, rest) = sample[features.clone()].as_chunks::<8>();
        let mut sums = [Vector::<f64, S, 1>::splat(simd, 0.0); 2];
        for (&weights, values) in weights.iter().zip(whole) {
            let mut widened = Line::zero();
            for lane in 0..8 {
                widened[lane] = values[lane].widen();
            }
            // Two sums take turns, which halves the chain of dependent additions.
            sums = [sums[1], Vector::new(simd, [weights]).mul_add(Vector::new(simd, [widened]), sums[0])];
        }
        let mut tail = 0.0;
        for (weight, value) in flatten(&weights[whole.len()..]).iter().zip(rest) {
            tail += weight * value.widen();
        }
        value += (sums[0] + sums[1]).sum() + tail;
    }
    value
}

pub(crate) struct ApplyLanes<'a> {
    pub rows: &'a [Vec<Term>],
    pub wide: Option<&'a Packed>,
    pub intercepts: &'a [f64],
    pub features: &'a [Line<f64>],
    pub outputs: &'a mut [Line<f64>],
}

impl WithSimd for ApplyLanes<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { rows, wide, intercepts, features, outputs } = self;
        if let Some(weights) = wide {
            return if line_fits_register::<S>() {
                wide_lanes::<S, 8>(simd, weights, intercepts, features, outputs)
            } else {
                wide_lanes::<S, 4>(simd, weights, intercepts, features, outputs)
            };
        }
        for ((output, row), &intercept) in outputs.iter_mut().zip(rows).zip(intercepts) {
            let mut sum = Vector::splat(simd, 0.0);
            if row.len() <= 2 {
                for term in row {
                    sum = sum + term_lanes(simd, term, features);
                }
            } else {
                let mut terms = [[0.0; MAX_TERMS]; 8];
                for (at, term) in row.iter().enumerate() {
                    let [values] = term_lanes(simd, term, features).lines;
                    (0..8).for_each(|lane| terms[lane][at] = values[lane]);
                }
                (0..8).for_each(|lane| sum.lines[0][lane] = balanced_sum(&mut terms[lane][..row.len()]));
            }
            [*output] = (sum + sum.constant(intercept)).lines;
        }
    }
}

#[inline(always)]
fn wide_lanes<S: Simd, const K: usize>(
    simd: S,
    weights: &Packed,
    intercepts: &[f64],
    features: &[Line<f64>],
    outputs: &mut [Line<f64>],
) {
    for (first, (outputs, intercepts)) in
        (0..).step_by(K).zip(outputs.chunks_mut(K).zip(intercepts.chunks(K)))
    {
        let sums = weights.times_lanes(simd, features).rows::<K>(first).lines;
        for ((output, &intercept), sum) in outputs.iter_mut().zip(intercepts).zip(sums) {
            [*output] = (Vector::new(simd, [sum]) + Vector::splat(simd, intercept)).lines;
        }
    }
}

/// [`term_value`] in each lane, with its additions in the same order.
#[inline(always)]
fn term_lanes<S: Simd>(simd: S, term: &Term, samples: &[Line<f64>]) -> Vector<f64, S, 1> {
    let zero = Vector::splat(simd, 0.0);
    let mut value = zero;
    for Stretch { features, weights } in term {
        let (whole, rest) = samples[features.clone()].as_chunks::<8>();
        let mut totals = [zero; 8];
        for turn in 0..2 {
            let mut sums = [zero; 8];
            for chunk in (turn..whole.len()).step_by(2) {
                for at in 0..8 {
                    sums[at] = zero
                        .constant(weights[chunk][at])
                        .mul_add(Vector::new(simd, [whole[chunk][at]]), sums[at]);
                }
            }
            for at in 0..8 {
                totals[at] = totals[at] + sums[at];
            }
        }
        let mut tail = zero;
        for (&weight, &values) in flatten(&weights[whole.len()..]).iter().zip(rest) {
            tail = tail + zero.constant(weight) * Vector::new(simd, [values]);
        }
        let [a, b, c, d, e, f, g, h] = totals;
        value = value + (((a + e) + (c + g)) + ((b + f) + (d + h)) + tail);
    }
    value
}
