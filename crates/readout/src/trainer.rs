//! A ridge fit from chunks.

use echoform_linalg::{NormalEquations, Real, Signal, StreamingQr};
use nalgebra::{DMatrix, DMatrixView};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, check_finite, check_size, require};
use crate::span::Span;
use crate::{Penalty, Readout, Ridge, RidgeFamily, Solver};

/// From this many features on, the samples are kept as they are while there are 8 features for each. Their sums
/// would take the square of the features in memory, and the cube in time.
const WIDE: usize = 512;

impl Ridge {
    /// Starts a fit that takes its samples in chunks.
    ///
    /// # Errors
    /// As [`validate`](Self::validate), or with more than 32,768 features and targets together.
    pub fn trainer(&self, features: usize, targets: usize) -> Result<RidgeTrainer> {
        self.mergeable().trainer_to_solve(features, targets)
    }

    /// As [`trainer`](Self::trainer), for a fit that will only be [solved](RidgeTrainer::solve). With a fixed penalty
    /// the [automatic solver](Solver::Auto) can then save up to half the work.
    ///
    /// # Errors
    /// As [`trainer`](Self::trainer).
    pub fn trainer_to_solve(&self, features: usize, targets: usize) -> Result<RidgeTrainer> {
        self.validate()?;
        let width = features.saturating_add(targets);
        require(width <= 1 << 15, "the number of features and targets", width as f64, "at most 32,768")?;
        let sums =
            if features >= WIDE { Sums::Few(Default::default()) } else { self.sums(features, targets)? };
        Ok(RidgeTrainer { ridge: *self, features, targets, sums })
    }

    fn sums(&self, features: usize, targets: usize) -> Result<Sums> {
        let normal = |penalty| NormalEquations::new(features, targets, self.intercept, penalty);
        Ok(match (self.solver, self.penalty) {
            (Solver::Auto, Penalty::Fixed(penalty)) => Sums::Normal(normal(penalty)?.into()),
            (Solver::Cholesky, Penalty::Fixed(penalty)) => Sums::Normal(normal(penalty)?.without_qr().into()),
            _ => Sums::Qr(StreamingQr::new(features, targets, self.intercept)?),
        })
    }
}

/// A ridge fit in progress. Its memory is at most the square of the features, and far less with few samples. Its result
/// does not depend on the chunks.
#[derive(Debug, Clone)]
pub struct RidgeTrainer {
    ridge: Ridge,
    features: usize,
    targets: usize,
    sums: Sums,
}

#[derive(Debug, Clone)]
enum Sums {
    /// The features and the targets of one sample after another.
    Few([Vec<f64>; 2]),
    Qr(StreamingQr),
    Normal(Box<NormalEquations>),
}

/// All that a [`RidgeTrainer`] knows of its samples, in a form that can be sent to another machine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RidgeSummary {
    shape: [usize; 2],
    samples: usize,
    values: Summarised,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Summarised {
    Samples([Vec<f64>; 2]),
    Factor(Vec<f64>),
}

impl RidgeTrainer {
    /// Adds one sample per column.
    ///
    /// # Errors
    /// If a shape is wrong or a value is not finite. Nothing is added then.
    pub fn push<'a, T: Real>(
        &mut self,
        features: impl Into<Signal<'a, T>>,
        targets: impl Into<Signal<'a, T>>,
    ) -> Result<()> {
        let (features, targets) = (features.into().columns(), targets.into().columns());
        let (features, targets, seen) = (features.view(), targets.view(), self.samples());
        check_size("the number of features (rows)", self.features, features.nrows())?;
        check_size("the number of targets (rows)", self.targets, targets.nrows())?;
        check_size("the number of target columns", features.ncols(), targets.ncols())?;
        if let Sums::Few(kept) = &self.sums
            && seen.saturating_add(features.ncols()) > self.features / 8
        {
            let mut summed = self.summed(kept)?;
            return summed.push(features, targets).map(|()| *self = summed);
        }
        let pushed = match &mut self.sums {
            Sums::Few(kept) => {
                check_finite("the feature", features, seen)?;
                check_finite("the target", targets, seen)?;
                for (kept, new) in kept.iter_mut().zip([features, targets]).filter(|pair| !pair.1.is_empty())
                {
                    kept.extend(new.iter().map(|value| value.widen()));
                }
                Ok(())
            }
            Sums::Qr(problem) => problem.push(features, targets),
            Sums::Normal(problem) => problem.push(features, targets),
        };
        pushed.or_else(|error| {
            check_finite("the feature", features, seen)?;
            check_finite("the target", targets, seen)?;
            Err(error.into())
        })
    }

    /// What another trainer of this recipe needs to [`merge`](Self::merge) the samples so far.
    ///
    /// # Errors
    /// If the sums overflow, or it sums the normal equations.
    pub fn summary(&self) -> Result<RidgeSummary> {
        let values = match &self.sums {
            Sums::Few(kept) => Summarised::Samples(kept.clone()),
            Sums::Qr(problem) => Summarised::Factor(problem.factor()?.data.into()),
            Sums::Normal(_) => return Err(Error::NotMergeable),
        };
        Ok(RidgeSummary { shape: [self.features, self.targets], samples: self.samples(), values })
    }

    /// Adds another trainer's samples. The result is that of pushing them, to rounding.
    ///
    /// # Errors
    /// If the summary has other sizes or is damaged, or it sums the normal equations. Nothing is added then.
    pub fn merge(&mut self, summary: &RidgeSummary) -> Result<()> {
        check_size("the summary's number of features", self.features, summary.shape[0])?;
        check_size("the summary's number of targets", self.targets, summary.shape[1])?;
        let matrix = |values, rows: usize, columns| {
            check_size("the summary's number of values", rows.saturating_mul(columns), Vec::len(values))
                .map(|()| DMatrixView::from_slice(values, rows, columns))
        };
        match (&summary.values, &mut self.sums) {
            (Summarised::Samples([features, targets]), _) => self.push(
                matrix(features, self.features, summary.samples)?,
                matrix(targets, self.targets, summary.samples)?,
            ),
            (Summarised::Factor(factor), Sums::Qr(problem)) => {
                let width = usize::from(self.ridge.intercept) + self.features + self.targets;
                Ok(problem.merge(matrix(factor, width, width)?, summary.samples)?)
            }
            (_, Sums::Few(kept)) => {
                let kept = kept.clone();
                let mut summed = self.summed(&kept)?;
                summed.merge(summary).map(|()| *self = summed)
            }
            (_, Sums::Normal(_)) => Err(Error::NotMergeable),
        }
    }

    /// The number of samples so far.
    pub fn samples(&self) -> usize {
        match &self.sums {
            Sums::Few([features, _]) => features.len() / self.features,
            Sums::Qr(problem) => problem.samples(),
            Sums::Normal(problem) => problem.samples(),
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
            (Sums::Few(kept), _) => {
                let (span, reduced) = self.reduced(kept)?;
                return span.expand(&reduced.solve()?);
            }
            (Sums::Qr(problem), Penalty::Fixed(penalty)) => problem.solve(penalty)?,
            (_, Penalty::Auto) => {
                let family = self.family()?;
                return family.solve(family.cross_validated_penalty());
            }
            (Sums::Normal(problem), Penalty::Fixed(penalty)) => {
                problem.solve().map_err(|error| match error {
                    echoform_linalg::Error::NotPositiveDefinite => Error::IllConditioned(penalty),
                    other => other.into(),
                })?
            }
        };
        Readout::from_coefficients(&coefficients, self.ridge.intercept)
    }

    /// The readouts of every penalty for the samples so far, from one SVD.
    ///
    /// # Errors
    /// If there are no samples, the sums overflow, or it sums the normal equations.
    pub fn family(&self) -> Result<RidgeFamily> {
        match &self.sums {
            _ if self.samples() == 0 => Err(Error::NoSamples),
            Sums::Few(kept) => {
                let (span, reduced) = self.reduced(kept)?;
                Ok(RidgeFamily { span: Some(span), ..reduced.family()? })
            }
            Sums::Qr(problem) => Ok(RidgeFamily {
                span: None,
                path: problem.path()?,
                samples: self.samples(),
                intercept: self.ridge.intercept,
            }),
            Sums::Normal(_) => Err(Error::NeedsFixedPenalty),
        }
    }

    fn matrices(&self, [features, targets]: &[Vec<f64>; 2]) -> [DMatrix<f64>; 2] {
        [(self.features, features), (self.targets, targets)]
            .map(|(rows, values)| DMatrix::from_column_slice(rows, self.samples(), values))
    }

    /// The same fit with the `kept` samples folded into sums.
    fn summed(&self, kept: &[Vec<f64>; 2]) -> Result<Self> {
        let [features, targets] = self.matrices(kept);
        let mut summed = Self { sums: self.ridge.sums(self.features, self.targets)?, ..*self };
        summed.push(&features, &targets).map(|()| summed)
    }

    /// The same fit on the coordinates of the `kept` samples in their span.
    fn reduced(&self, kept: &[Vec<f64>; 2]) -> Result<(Span, Self)> {
        let [features, targets] = self.matrices(kept);
        let (span, coordinates) = Span::of(features)?;
        let mut reduced = self.ridge.trainer_to_solve(coordinates.nrows(), self.targets)?;
        reduced.push(&coordinates, &targets)?;
        Ok((span, reduced))
    }
}
