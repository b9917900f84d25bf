//! Maximises the marginal likelihood, times the priors, with argmin's L-BFGS.

use std::cell::RefCell;

use argmin::core::{CostFunction, Error, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use nalgebra::DVector;

use super::hyperparameters::{Hyperparameters, Marginal, marginals, prior};
use super::likelihood::Likelihood;

/// A fit ends at a gradient this small, which is well within the estimate's own uncertainty.
const TOLERANCE: f64 = 0.15;

/// The best setting found within `iterations` of each start, or `None` if none could be evaluated.
pub fn fit(likelihood: &Likelihood, starts: &[(Hyperparameters, u64)]) -> Option<Hyperparameters> {
    let problem = Problem {
        marginals: marginals(starts.first()?.0.log_lengths().len()).collect(),
        unit: (4.0 + 0.3 * likelihood.size() as f64).sqrt().recip(),
        likelihood,
        state: RefCell::default(),
    };
    for (start, iterations) in starts {
        // The problem keeps the best point that it has seen, so a solver that fails or runs out of
        // evaluations has still done its work.
        let _ = problem.descend(start, *iterations);
    }
    problem.state.into_inner().best.map(|(_, setting)| setting)
}

struct Problem<'a> {
    marginals: Vec<Marginal>,
    /// Scales the solver's variables to a curvature near 1, so that its first step is usually taken.
    unit: f64,
    likelihood: &'a Likelihood<'a>,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    /// Evaluations left, since argmin's line search has no limit of its own.
    left: u64,
    /// argmin asks for the cost and the gradient of a point separately.
    last: Option<Step>,
    best: Option<(f64, Hyperparameters)>,
}

#[derive(Clone)]
struct Step {
    at: DVector<f64>,
    cost: f64,
    gradient: DVector<f64>,
}

impl Problem<'_> {
    fn descend(&self, start: &Hyperparameters, iterations: u64) -> Result<(), Error> {
        self.state.borrow_mut().left = 2 * iterations + 4;
        let scaled =
            start.values().iter().zip(&self.marginals).map(|(x, marginal)| x / (marginal.stride * self.unit));
        let start = DVector::from_vec(scaled.collect());
        let solver = LBFGS::new(MoreThuenteLineSearch::new(), 8).with_tolerance_grad(TOLERANCE)?;
        Executor::new(self, solver)
            .configure(|state| state.param(start).max_iters(iterations))
            .ctrlc(false)
            .run()?;
        Ok(())
    }

    fn step(&self, at: &DVector<f64>) -> Result<Step, Error> {
        let mut state = self.state.borrow_mut();
        if let Some(last) = state.last.as_ref().filter(|last| last.at == *at) {
            return Ok(last.clone());
        }
        state.left = state.left.checked_sub(1).ok_or_else(|| Error::msg("out of evaluations"))?;
        let values: Vec<f64> =
            at.iter().zip(&self.marginals).map(|(x, marginal)| x * marginal.stride * self.unit).collect();
        let setting = Hyperparameters::clamped(&values);
        let evaluation = self.likelihood.evaluate(&setting);
        let evaluation = evaluation.ok_or_else(|| Error::msg("the likelihood is not finite"))?;

        let (prior, mut gradient) = prior(&values);
        for (index, marginal) in self.marginals.iter().enumerate() {
            // Past a limit the likelihood is constant, and the prior alone leads back.
            if values[index] == setting.values()[index] {
                gradient[index] += evaluation.gradient[index];
            }
            gradient[index] *= marginal.stride * self.unit;
        }
        let step = Step { at: at.clone(), cost: evaluation.cost + prior, gradient: gradient.into() };
        if state.best.as_ref().is_none_or(|(best, _)| step.cost < *best) {
            state.best = Some((step.cost, setting));
        }
        Ok(state.last.insert(step).clone())
    }
}

impl CostFunction for &Problem<'_> {
    type Param = DVector<f64>;
    type Output = f64;

    fn cost(&self, at: &DVector<f64>) -> Result<f64, Error> {
        Ok(self.step(at)?.cost)
    }
}

impl Gradient for &Problem<'_> {
    type Param = DVector<f64>;
    type Gradient = DVector<f64>;

    fn gradient(&self, at: &DVector<f64>) -> Result<DVector<f64>, Error> {
        Ok(self.step(at)?.gradient)
    }
}
