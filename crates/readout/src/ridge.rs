//! Ridge regression.

use echoform_linalg::dense::Cholesky;
use echoform_linalg::{Gram, Real, RidgePath, StreamingQr};
use nalgebra::{DMatrix, DMatrixView};
use serde::{Deserialize, Serialize};

use crate::Readout;
use crate::error::{Error, Result, check_finite, check_size, require};

/// From this share of the features' sum of squares on, a penalty makes the normal equations safe.
const SAFE_SHARE: f64 = 1e-7;

/// The factor on `‖W‖²`. It is not divided by the number of samples.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Penalty {
    /// The value that minimises the generalised cross-validation error.
    Auto,
    /// This value, at least 0.
    Fixed(f64),
}

/// How the least-squares problem is solved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Solver {
    /// Cholesky where a fixed penalty is known to be at least 1e-7 of the features' sum of squares, which
    /// bounds the condition number, and otherwise QR.
    Auto,
    /// An orthogonal factorisation, as accurate as an SVD.
    Qr,
    /// The normal equations: half the work, but with the condition number squared. It needs a fixed penalty.
    Cholesky,
}

/// The recipe for a readout that minimises `Σ‖y − W·x − c‖² + penalty·‖W‖²`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ridge {
    /// Default: automatic.
    pub penalty: Penalty,
    /// Whether to fit `c`, which is not penalised. Default: yes.
    pub intercept: bool,
    /// Default: automatic.
    pub solver: Solver,
}

impl Default for Ridge {
    fn default() -> Self {
        Self { penalty: Penalty::Auto, intercept: true, solver: Solver::Auto }
    }
}

impl Ridge {
    /// The default recipe with a fixed penalty.
    pub fn fixed(penalty: f64) -> Self {
        Self { penalty: Penalty::Fixed(penalty), ..Self::default() }
    }

    /// Sets whether `c` is fitted or 0.
    #[must_use]
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// Sets the solver.
    #[must_use]
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Settles an automatic solver, given a bound on the sum of squares of all features of all samples.
    #[must_use]
    pub fn for_energy(self, energy: f64) -> Self {
        match (self.solver, self.penalty) {
            (Solver::Auto, Penalty::Fixed(penalty)) if penalty > SAFE_SHARE * energy => {
                self.solver(Solver::Cholesky)
            }
            _ => self,
        }
    }

    /// Checks the recipe.
    ///
    /// # Errors
    /// If the penalty is negative or not finite, or automatic with the Cholesky solver.
    pub fn validate(&self) -> Result<()> {
        match self.penalty {
            Penalty::Fixed(value) => require(
                value >= 0.0 && value.is_finite(),
                "the ridge penalty",
                value,
                "finite and at least 0",
            ),
            Penalty::Auto => require(
                self.solver != Solver::Cholesky,
                "the ridge penalty",
                f64::NAN,
                "fixed for the Cholesky solver",
            ),
        }
    }

    /// Trains on one sample per column.
    ///
    /// # Errors
    /// As [`trainer`](Self::trainer), [`RidgeTrainer::push`] and [`RidgeTrainer::solve`].
    pub fn fit<'a, T: Real>(
        &self,
        features: impl Into<DMatrixView<'a, T>>,
        targets: impl Into<DMatrixView<'a, T>>,
    ) -> Result<Readout> {
        let (features, targets) = (features.into(), targets.into());
        let energy = features.iter().map(|value| value.widen().powi(2)).sum();
        let mut trainer = self.for_energy(energy).trainer(features.nrows(), targets.nrows())?;
        trainer.push(features, targets)?;
        trainer.solve()
    }

    /// Starts a fit that takes its samples in chunks.
    ///
    /// # Errors
    /// As [`validate`](Self::validate), or with more than 32,768 features and targets together.
    pub fn trainer(&self, features: usize, targets: usize) -> Result<RidgeTrainer> {
        self.validate()?;
        let sums = match self.solver {
            Solver::Auto | Solver::Qr => Sums::Qr(StreamingQr::new(features, targets, self.intercept)?),
            Solver::Cholesky => {
                Sums::Gram(Gram::new(features.saturating_add(targets).saturating_add(self.intercept.into()))?)
            }
        };
        Ok(RidgeTrainer { ridge: *self, features, targets, sums })
    }
}

/// A ridge fit in progress. Its memory does not grow with the samples, nor does its result depend on the chunks.
#[derive(Debug, Clone)]
pub struct RidgeTrainer {
    ridge: Ridge,
    features: usize,
    targets: usize,
    sums: Sums,
}

#[derive(Debug, Clone)]
enum Sums {
    Qr(StreamingQr),
    Gram(Gram),
}

impl RidgeTrainer {
    /// Adds one sample per column.
    ///
    /// # Errors
    /// If a shape is wrong or a value is not finite. Nothing is added then.
    pub fn push<'a, T: Real>(
        &mut self,
        features: impl Into<DMatrixView<'a, T>>,
        targets: impl Into<DMatrixView<'a, T>>,
    ) -> Result<()> {
        let (features, targets, seen) = (features.into(), targets.into(), self.samples());
        check_size("the number of features (rows)", self.features, features.nrows())?;
        check_size("the number of targets (rows)", self.targets, targets.nrows())?;
        check_size("the number of target columns", features.ncols(), targets.ncols())?;
        let pushed = match &mut self.sums {
            Sums::Qr(problem) => problem.push(features, targets),
            Sums::Gram(gram) => {
                let ones = DMatrix::from_element(self.ridge.intercept.into(), features.ncols(), T::one());
                gram.push(&[ones.as_view(), features, targets])
            }
        };
        pushed.or_else(|error| {
            check_finite("the feature", features, seen)?;
            check_finite("the target", targets, seen)?;
            Err(error.into())
        })
    }

    /// The number of samples so far.
    pub fn samples(&self) -> usize {
        match &self.sums {
            Sums::Qr(problem) => problem.samples(),
            Sums::Gram(gram) => gram.samples(),
        }
    }

    /// The readout for the samples so far.
    ///
    /// # Errors
    /// If there are none, the sums overflow, or a Cholesky solve meets singular normal equations.
    pub fn solve(&self) -> Result<Readout> {
        if self.samples() == 0 {
            return Err(Error::NoSamples);
        }
        let coefficients = match (&self.sums, self.ridge.penalty) {
            (Sums::Qr(problem), Penalty::Fixed(penalty)) => problem.solve(penalty)?,
            (_, Penalty::Auto) => {
                let family = self.family()?;
                return family.solve(family.cross_validated_penalty());
            }
            (Sums::Gram(gram), Penalty::Fixed(penalty)) => {
                self.solve_normal_equations(gram.sum()?, penalty)?
            }
        };
        Readout::from_coefficients(&coefficients, self.ridge.intercept)
    }

    /// The readouts of every penalty for the samples so far, from one SVD.
    ///
    /// # Errors
    /// If there are no samples, the sums overflow, or the solver is Cholesky.
    pub fn family(&self) -> Result<RidgeFamily> {
        match &self.sums {
            _ if self.samples() == 0 => Err(Error::NoSamples),
            Sums::Qr(problem) => Ok(RidgeFamily {
                path: problem.path()?,
                samples: self.samples(),
                intercept: self.ridge.intercept,
            }),
            Sums::Gram(_) => Err(Error::Parameter {
                name: "the ridge penalty",
                value: f64::NAN,
                allowed: "fixed for the Cholesky solver",
            }),
        }
    }

    fn solve_normal_equations(&self, sum: DMatrix<f64>, penalty: f64) -> Result<DMatrix<f64>> {
        let offset = usize::from(self.ridge.intercept);
        let unknowns = offset + self.features;
        let mut solution = sum.view_range(..unknowns, unknowns..).into_owned();
        let mut normal = sum.resize(unknowns, unknowns, 0.0);
        (offset..unknowns).for_each(|j| normal[(j, j)] += penalty);
        Cholesky::new(normal).map_err(|_| Error::IllConditioned(penalty))?.solve(solution.as_view_mut())?;
        Ok(solution.transpose())
    }
}

/// The ridge readouts of one set of samples, among which any penalty is cheap to try.
#[derive(Debug, Clone)]
pub struct RidgeFamily {
    path: RidgePath,
    samples: usize,
    intercept: bool,
}

impl RidgeFamily {
    /// The readout of this penalty.
    ///
    /// # Errors
    /// If the penalty is negative or not finite, or the weights overflow.
    pub fn solve(&self, penalty: f64) -> Result<Readout> {
        Readout::from_coefficients(&self.path.solve(penalty)?, self.intercept)
    }

    /// The penalty that shrinks even the strongest direction to 1%.
    pub fn largest_penalty(&self) -> f64 {
        self.path.singular_values().iter().next().map_or(0.0, |value| 100.0 * value * value)
    }

    /// The penalty, among half decades, that minimises `squared error / (samples − degrees of freedom)²`.
    pub fn cross_validated_penalty(&self) -> f64 {
        let spare = |penalty: f64| self.samples as f64 - self.path.degrees_of_freedom(penalty);
        let score = |penalty: f64| self.path.squared_error(penalty) / spare(penalty).powi(2);
        let candidates = (0..=64).map(|step| self.largest_penalty() * 10f64.powf(-f64::from(step) / 2.0));
        // A fit that all but interpolates has no residual left to judge it by.
        let candidates = candidates.filter(|&penalty| spare(penalty) >= 1.0);
        candidates.min_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap_or(self.largest_penalty())
    }
}
