//! The maximum-margin readout.

use echoform_linalg::{Real, Signal, StreamingQr};
use nalgebra::{DMatrix, DMatrixView, DVector};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, check_finite, check_size, require};
use crate::span::Span;
use crate::{Readout, Ridge, class_targets};

/// Once every sample's margin is within this of 1, a smaller penalty would hardly move the boundary.
const SLACK: f64 = 1e-3;
/// The smallest penalty is the square of this share of the features' norm; below it, rounding decides.
const RESOLUTION: f64 = 1e-13;
const MAX_NEWTON_STEPS: usize = 200;

/// The recipe for a linear classifier that keeps its boundary as far from the samples as it can.
///
/// For each class against the rest, with `y = ±1`, it minimises
/// `Σ max(0, 1 − y·(w·x + c))² + penalty·‖w‖²`. Ridge regression must bring every sample near ±1, whereas
/// this need only separate them, which takes about half as many features.
///
/// Each step of the finite Newton method (Keerthi and DeCoste, 2005) is a QR solve on the samples inside
/// the margin, so features with a condition number of 1e12 do no harm. All samples are held in memory.
///
/// ```
/// use echoform_readout::Margin;
/// use echoform_readout::nalgebra::{self, dmatrix};
///
/// // The far sample would drag a ridge boundary with it.
/// let readout = Margin::default().fit(&dmatrix![0.0, 2.0, 100.0], &[0, 1, 1], 2)?;
/// assert!(readout.apply(&dmatrix![1.0_f64])?.amax() < 1e-2);
/// # Ok::<(), echoform_readout::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Margin {
    /// At the default of 0, separable classes get the widest margin, to 0.1%. More gives a soft margin.
    pub penalty: f64,
    /// Whether to fit `c`, which is not penalised. Default: yes.
    pub intercept: bool,
}

impl Default for Margin {
    fn default() -> Self {
        Self { penalty: 0.0, intercept: true }
    }
}

impl Margin {
    /// Sets the penalty.
    #[must_use]
    pub fn penalty(self, penalty: f64) -> Self {
        Self { penalty, ..self }
    }

    /// Sets whether `c` is fitted or 0.
    #[must_use]
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// Checks the recipe.
    ///
    /// # Errors
    /// If the penalty is negative or not finite.
    pub fn validate(&self) -> Result<()> {
        Ridge::fixed(self.penalty).validate()
    }

    /// Trains one output per class, on one sample per column. [`decide`](crate::decide) picks the class.
    ///
    /// # Errors
    /// As [`validate`](Self::validate), if there are no samples or not one label each, a label is not
    /// below `classes`, or a feature is not finite.
    pub fn fit<'a, T: Real>(
        &self,
        features: impl Into<Signal<'a, T>>,
        labels: &[usize],
        classes: usize,
    ) -> Result<Readout> {
        self.fit_signs(&features.into().columns().view().map(T::widen), &class_targets(labels, classes)?)
    }

    /// Trains one output per row of `signs`, which puts each sample on the side +1 or −1.
    ///
    /// # Errors
    /// As [`fit`](Self::fit), or if a sign is neither.
    pub fn fit_signs(&self, features: &DMatrix<f64>, signs: &DMatrix<f64>) -> Result<Readout> {
        self.validate()?;
        check_size("the number of labels", features.ncols(), signs.ncols())?;
        check_finite("the feature", features.as_view(), 0)?;
        signs.iter().try_for_each(|&sign| require(sign.abs() == 1.0, "a sign", sign, "−1 or 1"))?;
        let (width, samples) = features.shape();
        if samples == 0 {
            return Err(Error::NoSamples);
        }
        if width > samples {
            let (span, coordinates) = Span::of(features.clone())?;
            return span.expand(&self.fit_signs(&coordinates, signs)?);
        }
        let mut coefficients = DMatrix::zeros(signs.nrows(), width + usize::from(self.intercept));
        for class in 0..signs.nrows() {
            let row = if class == 1 && signs.row(1) == -signs.row(0) {
                -coefficients.row(0)
            } else {
                let problem = Problem { features, signs: signs.rows(class, 1), intercept: self.intercept };
                problem.solve(self.penalty)?.coefficients.transpose()
            };
            coefficients.set_row(class, &row);
        }
        Readout::from_coefficients(&coefficients, self.intercept)
    }
}

/// One class against the rest.
struct Problem<'a> {
    features: &'a DMatrix<f64>,
    signs: DMatrixView<'a, f64>,
    intercept: bool,
}

/// A boundary `[c, w]`, with each sample's shortfall `1 − y·(w·x + c)`.
struct Plane {
    coefficients: DVector<f64>,
    shortfalls: DVector<f64>,
}

impl Plane {
    fn inside(&self) -> Vec<usize> {
        (0..self.shortfalls.len()).filter(|&sample| self.shortfalls[sample] > 0.0).collect()
    }

    fn separates(&self) -> bool {
        self.shortfalls.max() < SLACK
    }
}

impl Problem<'_> {
    /// The best plane.
    fn solve(&self, penalty: f64) -> Result<Plane> {
        let norm = self.features.norm();
        let smallest = penalty.max((RESOLUTION * norm).powi(2));
        let origin = || self.plane(DVector::zeros(self.features.nrows() + usize::from(self.intercept)));
        let first = self.descend(origin(), smallest, Plane::separates)?;
        if !first.separates() {
            return Ok(first);
        }
        // At so small a penalty the shortfalls are below rounding, and no longer tell which samples hold the
        // margin. Approach it from above, and stop while they still do.
        let (mut plane, mut penalty) = (origin(), norm * norm / self.features.ncols() as f64);
        loop {
            penalty = (penalty / 30.0).max(smallest);
            plane = self.descend(plane, penalty, |_| false)?;
            if plane.separates() || penalty == smallest {
                return Ok(plane);
            }
        }
    }

    /// Newton's method, until the samples inside the margin stay the same or the plane is `good_enough`.
    fn descend(&self, mut plane: Plane, penalty: f64, good_enough: fn(&Plane) -> bool) -> Result<Plane> {
        for _ in 0..MAX_NEWTON_STEPS {
            let inside = plane.inside();
            let goal = self.regress(&inside, penalty)?;
            if goal.inside() == inside {
                return Ok(goal);
            }
            let step = self.line_search(&plane, &goal, penalty);
            plane.coefficients.axpy(step, &goal.coefficients, 1.0 - step);
            plane.shortfalls.axpy(step, &goal.shortfalls, 1.0 - step);
            if good_enough(&plane) || (step < 1.0 && plane.inside() == inside) {
                break;
            }
        }
        Ok(plane)
    }

    /// Ridge regression on `samples` alone.
    fn regress(&self, samples: &[usize], penalty: f64) -> Result<Plane> {
        let mut problem = StreamingQr::new(self.features.nrows(), 1, self.intercept)?;
        problem.push(
            self.features.select_columns(samples).as_view(),
            self.signs.select_columns(samples).as_view(),
        )?;
        Ok(self.plane(problem.solve(penalty)?.row(0).transpose()))
    }

    fn plane(&self, coefficients: DVector<f64>) -> Plane {
        let constant = if self.intercept { coefficients[0] } else { 0.0 };
        let mut shortfalls = self.features.tr_mul(&coefficients.rows_range(usize::from(self.intercept)..));
        shortfalls
            .iter_mut()
            .zip(self.signs)
            .for_each(|(value, sign)| *value = 1.0 - sign * (*value + constant));
        Plane { coefficients, shortfalls }
    }

    /// The step from 0 to 1 towards `goal` with the least loss, by bisection on the slope of that convex function.
    fn line_search(&self, from: &Plane, goal: &Plane, penalty: f64) -> f64 {
        let penalised = usize::from(self.intercept)..;
        let turn = (&goal.coefficients - &from.coefficients).rows_range(penalised.clone()).into_owned();
        let (along, curvature) = (from.coefficients.rows_range(penalised).dot(&turn), turn.norm_squared());
        let change = &goal.shortfalls - &from.shortfalls;
        let slope = |step: f64| {
            let hinges = from.shortfalls.as_slice().iter().zip(change.as_slice());
            hinges.map(|(start, change)| (start + step * change).max(0.0) * change).sum::<f64>()
                + penalty * (along + step * curvature)
        };
        let (mut low, mut high) = (0.0, 1.0);
        while high - low > 1e-3 * high && high > 1e-18 {
            let middle = (low + high) / 2.0;
            *(if slope(middle) > 0.0 { &mut high } else { &mut low }) = middle;
        }
        high
    }
}
