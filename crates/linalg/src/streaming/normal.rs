use nalgebra::{DMatrix, DMatrixView};

use super::chunk::{check_chunk, stack};
use super::qr::back_substitute;
use super::threaded_cholesky::eliminate;
use super::{Gram, StreamingQr};
use crate::Real;
use crate::dense::view;
use crate::error::{Result, check_penalty, check_size};
use crate::simd::{Arch, Line, Simd, Vector, WithSimd, dispatch, flatten, flatten_mut};

/// The least penalty, as a share of the features' sum of squares, that covers the rounding of a Gram matrix.
///
/// That rounding is at most about ε times the sum, so 2e-4 of this penalty. The objective then exceeds its minimum by
/// the square of that share, 5e-8.
const SAFE_SHARE: f64 = 1e-12;

/// Ridge regression for one penalty from a stream, at up to half the work of a [`StreamingQr`].
///
/// It sums the normal equations for as long as the penalty covers their rounding, and gives the later samples to a
/// QR factorisation. With an intercept it sums differences from the first sample, so an offset costs no accuracy.
///
/// ```
/// use echoform_linalg::nalgebra::dmatrix;
///
/// let mut problem = echoform_linalg::NormalEquations::new(1, 1, true, 2.0)?;
/// problem.push(dmatrix![0.0, 1.0, 2.0].as_view(), dmatrix![1.0, 3.0, 5.0].as_view())?;
/// assert!((problem.solve()? - dmatrix![2.0, 1.0]).norm() < 1e-14);
/// # Ok::<(), echoform_linalg::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct NormalEquations {
    /// 1 with an intercept, else 0: the number of values before the features.
    offset: usize,
    features: usize,
    targets: usize,
    penalty: f64,
    /// Of the samples `[1, x, y]`, less `origin`.
    gram: Gram,
    origin: Vec<Line<f64>>,
    /// 1 at the features, and 0 elsewhere.
    counted: Vec<Line<f64>>,
    /// How much the features' sum of squares may still grow, if there is a bound.
    room: Option<f64>,
    later: Option<StreamingQr>,
}

impl NormalEquations {
    /// An empty problem. The `intercept` is not penalised.
    ///
    /// # Errors
    /// If the penalty is negative or not finite, or there are more than 32,768 values in a sample.
    pub fn new(features: usize, targets: usize, intercept: bool, penalty: f64) -> Result<Self> {
        check_penalty(penalty)?;
        let offset = usize::from(intercept);
        let width = features.saturating_add(targets).saturating_add(offset);
        let gram = Gram::new(width)?;
        let (origin, mut counted) = (Line::zeros(width), Line::zeros(width));
        flatten_mut(&mut counted)[offset..][..features].fill(1.0);
        // Squares that underflow are lost whole, which only a far larger penalty covers.
        let room = Some(if (penalty * f64::EPSILON).is_normal() { penalty / SAFE_SHARE } else { -1.0 });
        Ok(Self { offset, features, targets, penalty, gram, origin, counted, room, later: None })
    }

    /// The same problem, which stays with the normal equations however ill-conditioned they become.
    #[must_use]
    pub fn without_qr(self) -> Self {
        Self { room: None, ..self }
    }

    /// Adds one sample per column.
    ///
    /// # Errors
    /// If the shapes are wrong or a value is not finite.
    pub fn push<T: Real>(&mut self, features: DMatrixView<T>, targets: DMatrixView<T>) -> Result<()> {
        check_size("the number of features", self.features, features.nrows())?;
        let count = check_chunk(self.features + self.targets, self.samples(), &[features, targets])?;
        let mut summed = 0;
        if self.later.is_none() {
            let mut kernel = Sum { problem: self, parts: [features, targets], count };
            summed = dispatch!(Arch::new(), Sum<T> => usize, kernel);
        }
        if summed == count {
            return Ok(());
        }
        let later = self.later.take().map_or_else(|| self.begin_qr(), Ok)?;
        self.later.insert(later).push(features.columns_range(summed..), targets.columns_range(summed..))
    }

    fn begin_qr(&mut self) -> Result<StreamingQr> {
        let mut later = StreamingQr::new(self.features, self.targets, self.offset == 1)?;
        // A tiny penalty has room for the origin alone, which is not worth a Gram matrix.
        if self.gram.samples() <= self.offset {
            let sample = &flatten(&self.origin)[self.offset..];
            let part =
                |first: usize, rows| DMatrixView::from_slice(&sample[first..], rows, self.gram.samples());
            later.push(part(0, self.features), part(self.features, self.targets))?;
            self.gram = Gram::new(0)?;
        }
        Ok(later)
    }

    /// The number of samples so far.
    pub fn samples(&self) -> usize {
        self.gram.samples() + self.orthogonal_samples()
    }

    /// How many of them went to the QR factorisation.
    pub fn orthogonal_samples(&self) -> usize {
        self.later.as_ref().map_or(0, StreamingQr::samples)
    }

    /// The coefficients, laid out as by [`StreamingQr::solve`].
    ///
    /// # Errors
    /// If the data overflow, or the equations are singular: with no samples, or [without QR](Self::without_qr).
    pub fn solve(&self) -> Result<DMatrix<f64>> {
        if let Some(later) = self.later.as_ref().filter(|_| self.gram.samples() == 0) {
            return later.solve(self.penalty);
        }
        let (unknowns, origin) = (self.offset + self.features, flatten(&self.origin));
        let mut lower = self.gram.lower()?;
        (self.offset..unknowns).for_each(|at| lower[(at, at)] += self.penalty);
        eliminate(&mut lower, unknowns)?;
        // Of the factor, only the intercept's column depends on the origin.
        for row in (1..lower.nrows()).take_while(|_| self.offset == 1) {
            lower[(row, 0)] += lower[(0, 0)] * origin[row];
        }
        if let Some(later) = &self.later {
            return later.solve_with(0..unknowns, |row, column| lower[(column, row)], self.penalty);
        }
        let right = lower.view_range(unknowns.., ..unknowns).transpose();
        back_substitute(view(lower.view_range(..unknowns, ..unknowns)).transpose(), right)
    }
}

struct Sum<'a, 'b, T> {
    problem: &'a mut NormalEquations,
    parts: [DMatrixView<'b, T>; 2],
    count: usize,
}

impl<T: Real> WithSimd for &mut Sum<'_, '_, T> {
    /// How many samples there was room for.
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let Sum { problem: NormalEquations { offset, gram, origin, counted, room, .. }, parts, count } = self;
        let mut sample = vec![Line::zero(); origin.len()];
        flatten_mut(&mut sample)[..*offset].fill(1.0);
        for index in 0..*count {
            stack(parts, index, &mut flatten_mut(&mut sample)[*offset..]);
            if *offset == 1 && gram.samples() == 0 {
                flatten_mut(origin)[1..].copy_from_slice(&flatten(&sample)[1..]);
            }
            let mut squares = Vector::splat(simd, 0.0);
            for (((slot, &line), &origin), &counted) in gram.slots().zip(&sample).zip(&*origin).zip(&*counted)
            {
                let centred = Vector::new(simd, [line]) - Vector::new(simd, [origin]);
                squares = (centred * Vector::new(simd, [counted])).mul_add(centred, squares);
                [*slot] = centred.lines;
            }
            if let Some(room) = room {
                *room -= squares.sum();
                if room.is_nan() || *room < 0.0 {
                    return index;
                }
            }
            gram.keep_sample();
        }
        *count
    }
}
