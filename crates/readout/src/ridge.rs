//! Ridge regression.

use echoform_linalg::{Real, Signal};
use serde::{Deserialize, Serialize};

use crate::Readout;
use crate::error::{Error, Result, require};

/// The factor on `‖W‖²`. It is not divided by the number of samples.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Penalty {
    /// The value that minimises the generalised cross-validation error.
    Auto,
    /// This value, at least 0.
    Fixed(f64),
}

impl From<f64> for Penalty {
    fn from(penalty: f64) -> Self {
        Self::Fixed(penalty)
    }
}

/// How the least-squares problem is solved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Solver {
    /// With a fixed penalty, the normal equations for as long as that is at least 1e-12 of the features' sum of
    /// squares, which covers their rounding, and QR from there on. A fit that may be merged or asked for other
    /// penalties is QR throughout.
    Auto,
    /// An orthogonal factorisation, as accurate as an SVD.
    Qr,
    /// The normal equations: half the work, but with the condition number squared. It needs a fixed penalty.
    Cholesky,
}

/// The recipe for a readout that minimises `Σ‖y − W·x − c‖² + penalty·‖W‖²`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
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

    /// Sets the penalty: a number, or [`Penalty::Auto`].
    #[must_use]
    pub fn penalty(self, penalty: impl Into<Penalty>) -> Self {
        Self { penalty: penalty.into(), ..self }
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

    /// The same recipe with QR in place of the automatic solver, so that its trainer can be merged or asked for
    /// other penalties.
    #[must_use]
    pub fn mergeable(self) -> Self {
        if self.solver == Solver::Auto { self.solver(Solver::Qr) } else { self }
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
            Penalty::Auto if self.solver == Solver::Cholesky => Err(Error::NeedsFixedPenalty),
            Penalty::Auto => Ok(()),
        }
    }

    /// Trains on one sample per column.
    ///
    /// # Errors
    /// As [`trainer`](Self::trainer), [`push`](crate::RidgeTrainer::push) and [`solve`](crate::RidgeTrainer::solve).
    pub fn fit<'a, T: Real>(
        &self,
        features: impl Into<Signal<'a, T>>,
        targets: impl Into<Signal<'a, T>>,
    ) -> Result<Readout> {
        let (features, targets) = (features.into().columns(), targets.into().columns());
        let (features, targets) = (features.view(), targets.view());
        let mut trainer = self.trainer_to_solve(features.nrows(), targets.nrows())?;
        trainer.push(features, targets)?;
        trainer.solve()
    }
}
