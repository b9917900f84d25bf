//! The evidence of held-out samples from the products of samples alone.
//!
//! With the samples as columns of `X`, `K = Xᵀ·X`, `y = Xᵀ·z`, `M = (I + κ·K)⁻¹` and `u = M·y`, the conceptor of
//! all of them blocks `zᵀ·z − κ·yᵀ·u`. Leaving out class `c` adds `κ·u_cᵀ·M_cc⁻¹·u_c`. So one factorisation serves
//! all classes, where [`Filters`](super::filters::Filters) takes two for each.

use std::ops::Range;

use echoform_linalg::dense::{Cholesky, mapped, product, shifted, symmetric_product, transposed};
use nalgebra::DMatrix;

use super::evidence::{Blocked, Calibration, Evidence};
use super::samples::{energy, side_by_side};
use crate::Result;

/// Beyond this value of `α²` times a sample's squared length, the difference above keeps too few digits.
const WIDEST: f64 = 1e9;

pub(super) struct Dual {
    /// `K`, with each sample over the root of its class's size.
    kernel: DMatrix<f64>,
    /// `y` for each held-out sample.
    overlaps: DMatrix<f64>,
    /// Their `zᵀ·z`.
    lengths: Vec<f64>,
    classes: Vec<Range<usize>>,
}

impl Dual {
    /// Whether this way is both the cheaper one, and accurate at these apertures.
    pub fn suits(classes: &[DMatrix<f64>], held: &DMatrix<f64>, apertures: &[[f64; 2]]) -> bool {
        let samples: usize = classes.iter().map(DMatrix::ncols).sum();
        let [samples, size, held] = [samples, held.nrows(), held.ncols()].map(|count| count as f64);
        let filters = 2.0 * classes.len() as f64 * size * size * (size / 3.0 + held);
        let longest = classes.iter().map(|class| energy(std::slice::from_ref(class))).fold(0.0, f64::max);
        let moderate = |aperture: &f64| (WIDEST.recip()..=WIDEST).contains(&(aperture * aperture * longest));
        samples * samples * (samples + 2.0 * held) < filters && apertures.iter().flatten().all(moderate)
    }

    pub fn new(classes: &[DMatrix<f64>], held: &DMatrix<f64>) -> Result<Self> {
        let weighted = Vec::from_iter(classes.iter().map(|class| class / (class.ncols() as f64).sqrt()));
        let (samples, mut end) = (side_by_side(held.nrows(), &weighted), 0);
        let range = |class: &DMatrix<f64>| {
            end += class.ncols();
            end - class.ncols()..end
        };
        Ok(Self {
            kernel: symmetric_product(transposed(&samples), &samples)?,
            overlaps: product(transposed(&samples), held)?,
            lengths: held.column_iter().map(|sample| sample.norm_squared()).collect(),
            classes: classes.iter().map(range).collect(),
        })
    }

    pub fn evidence(&self, calibration: &Calibration) -> Result<Evidence> {
        let ridges = calibration.apertures.map(|aperture| aperture.powi(-2));
        let [own_gain, gain] = ridges.map(|ridge| (1.0 - calibration.sample_weight) / ridge);
        let gain = gain / (self.classes.len() - 1).max(1) as f64;
        let (factor, solved, blocked_by_all) = self.solve(0..self.kernel.nrows(), gain)?;
        let inverse = factor.inverse();
        let of_class = |class: &Range<usize>| {
            let mut part = solved.rows_range(class.clone()).into_owned();
            Cholesky::new(inverse.view_range(class.clone(), class.clone()).into_owned())?
                .solve_lower(part.as_view_mut())?;
            let others =
                part.column_iter().zip(&blocked_by_all).map(|(part, all)| all + gain * part.norm_squared());
            Ok([
                Blocked { amounts: self.solve(class.clone(), own_gain)?.2, ridge: ridges[0] },
                Blocked { amounts: others.collect(), ridge: ridges[1] },
            ])
        };
        Evidence::new(&self.classes.iter().map(of_class).collect::<Result<Vec<_>>>()?, calibration)
    }

    /// For these samples: the factor of `I + κ·K`, `u`, and what their conceptor blocks.
    fn solve(&self, samples: Range<usize>, gain: f64) -> Result<(Cholesky, DMatrix<f64>, Vec<f64>)> {
        let kernel = self.kernel.view_range(samples.clone(), samples.clone()).into_owned();
        let factor = Cholesky::new(shifted(mapped(kernel, |value| gain * value), 1.0))?;
        let overlaps = self.overlaps.rows_range(samples);
        let mut solved = overlaps.into_owned();
        factor.solve(solved.as_view_mut())?;
        let blocked = |(at, length): (usize, &f64)| {
            (length - gain * overlaps.column(at).dot(&solved.column(at))).max(0.0)
        };
        let blocked = self.lengths.iter().enumerate().map(blocked).collect();
        Ok((factor, solved, blocked))
    }
}

#[cfg(test)]
mod tests {
    use super::super::Rule;
    use super::super::filters::Filters;
    use super::super::samples::correlations;
    use super::*;

    #[test]
    fn it_gives_the_evidence_of_the_filters() {
        let draw = |size, count, seed: usize| {
            DMatrix::from_fn(size, count, |row, at| ((row * row * 7 + at * at * (row + seed)) as f64).sin())
        };
        for (size, counts) in [(30, &[4, 9, 1, 6][..]), (8, &[5, 12, 3]), (6, &[4])] {
            let classes = Vec::from_iter(counts.iter().map(|&count| draw(size, count, count)));
            for apertures in [[0.3, 2.0], [300.0, 100.0]] {
                let calibration =
                    Calibration { apertures, sample_weight: 0.1, rule: Rule::Combined, novelty_unit: 1.0 };
                let held = draw(size, 7, 20);
                let filters = Filters::new(&correlations(&classes).unwrap(), &calibration).unwrap();
                let expected = filters.evidence(&held, &calibration).unwrap();
                let found = Dual::new(&classes, &held).unwrap().evidence(&calibration).unwrap();
                assert!((found.positive - expected.positive).amax() < 1e-7);
                assert!((found.negative - expected.negative).amax() < 1e-7);
                assert!(found.novelty.iter().zip(expected.novelty).all(|(a, b)| (a / b - 1.0).abs() < 1e-7));
            }
        }
    }
}
