//! The objectives on which optimizers are compared. `benches/peers/objectives.py` has the same ones.

use std::f64::consts::{E, PI, TAU};
use std::sync::LazyLock;

use echoform_bayes::Trial;
use nalgebra::{DMatrix, DVector};

use crate::numbers;

/// A function, the box in which it is searched, and its least value there.
pub struct Problem {
    pub name: &'static str,
    function: fn(&[f64]) -> f64,
    pub bounds: &'static [(f64, f64)],
    pub minimum: f64,
}

impl Problem {
    /// The value at a point of the unit cube.
    pub fn at(&self, shares: &[f64]) -> f64 {
        let point = self.bounds.iter().zip(shares).map(|((low, high), share)| low + (high - low) * share);
        (self.function)(&point.collect::<Vec<_>>())
    }

    /// How far a trial of the unit cube is above the minimum.
    pub fn regret(&self, trial: &Trial) -> f64 {
        self.at(&numbers(trial)) - self.minimum
    }
}

/// Its second minimum is 0.119 higher.
pub const HARTMANN: Problem = Problem {
    name: "hartmann6",
    function: hartmann6,
    bounds: &[(0.0, 1.0); 6],
    minimum: -3.322_368_011_415_515,
};

pub const PROBLEMS: [Problem; 5] = [
    Problem { name: "branin", function: branin, bounds: &[(-5.0, 10.0), (0.0, 15.0)], minimum: 1.25 / PI },
    HARTMANN,
    Problem { name: "rosenbrock4", function: rosenbrock, bounds: &[(-2.048, 2.048); 4], minimum: 0.0 },
    Problem { name: "ackley5", function: ackley, bounds: &[(-32.768, 32.768); 5], minimum: 0.0 },
    Problem {
        name: "reservoir",
        function: reservoir,
        bounds: &[(0.1, 1.5), (0.05, 1.0), (-3.0, 0.5), (-2.0, 0.5), (-9.0, 0.0)],
        // The least error is unknown, so the error itself stands for the regret.
        minimum: 0.0,
    },
];

fn branin(x: &[f64]) -> f64 {
    let valley = x[1] - 5.1 / (4.0 * PI * PI) * x[0] * x[0] + 5.0 / PI * x[0] - 6.0;
    valley * valley + 10.0 * (1.0 - 1.0 / (8.0 * PI)) * x[0].cos() + 10.0
}

/// Each well's depth, widths and centre.
const WELLS: [(f64, [f64; 6], [f64; 6]); 4] = [
    (1.0, [10.0, 3.0, 17.0, 3.5, 1.7, 8.0], [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886]),
    (1.2, [0.05, 10.0, 17.0, 0.1, 8.0, 14.0], [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991]),
    (3.0, [3.0, 3.5, 1.7, 10.0, 17.0, 8.0], [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650]),
    (3.2, [17.0, 8.0, 0.05, 10.0, 0.1, 14.0], [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381]),
];

fn hartmann6(x: &[f64]) -> f64 {
    let wells = WELLS.iter().map(|(depth, widths, centre)| {
        depth * (-(0..6).map(|j| widths[j] * (x[j] - centre[j]).powi(2)).sum::<f64>()).exp()
    });
    -wells.sum::<f64>()
}

fn rosenbrock(x: &[f64]) -> f64 {
    x.windows(2).map(|x| 100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2)).sum()
}

fn ackley(x: &[f64]) -> f64 {
    let mean = |term: fn(f64) -> f64| x.iter().copied().map(term).sum::<f64>() / x.len() as f64;
    20.0 + E - 20.0 * (-0.2 * mean(|x| x * x).sqrt()).exp() - mean(|x| (TAU * x).cos()).exp()
}

const NODES: usize = 30;
const WASHOUT: usize = 50;
const TRAINED: usize = 350;
const STEPS: usize = 500;

/// The rows `[W, w_in, b]` of a reservoir with a radius near 1, and the inputs and targets of NARMA-10.
static NARMA: LazyLock<(DMatrix<f64>, Vec<f64>, DVector<f64>)> = LazyLock::new(|| {
    let mut state = 1_u64;
    let mut draws = std::iter::repeat_with(|| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / 2.0_f64.powi(52) - 1.0
    });
    let mut weights = DMatrix::from_row_iterator(NODES, NODES + 2, draws.by_ref().take(NODES * (NODES + 2)));
    weights.columns_mut(0, NODES).scale_mut((3.0 / NODES as f64).sqrt());
    let (inputs, mut y): (Vec<f64>, _) = (draws.take(STEPS).collect(), DVector::zeros(STEPS));
    let u = |t: usize| (inputs[t] + 1.0) / 4.0;
    for t in 10..STEPS {
        y[t] = 0.3 * y[t - 1] + 0.05 * y[t - 1] * y.rows(t - 10, 10).sum() + 1.5 * u(t - 9) * u(t) + 0.1;
    }
    (weights, inputs, y)
});

/// The validation NRMSE at a radius, a leak, and the decimal logarithms of input scale, bias and penalty.
fn reservoir(x: &[f64]) -> f64 {
    let ((weights, inputs, targets), leak) = (&*NARMA, x[1]);
    let [input_scale, bias, penalty] = [x[2], x[3], x[4]].map(|power| 10.0_f64.powf(power));
    let (mut features, mut state) = (DMatrix::repeat(NODES + 1, STEPS, 1.0), DVector::zeros(NODES));
    for (t, input) in inputs.iter().enumerate() {
        let mut drive = weights.column(NODES) * (input_scale * input) + weights.column(NODES + 1) * bias;
        drive.gemv(x[0], &weights.columns(0, NODES), &state, 1.0);
        state.axpy(leak, &drive.map(f64::tanh), 1.0 - leak);
        features.view_mut((0, t), (NODES, 1)).copy_from(&state);
    }
    let known = features.columns_range(WASHOUT..TRAINED);
    let gram = known * known.transpose() + DMatrix::identity(NODES + 1, NODES + 1) * penalty;
    let readout = gram.lu().solve(&(known * targets.rows_range(WASHOUT..TRAINED))).unwrap();
    let unseen = targets.rows_range(TRAINED..);
    let errors = features.columns_range(TRAINED..).tr_mul(&readout) - unseen;
    (errors.norm_squared() / unseen.len() as f64 / unseen.variance()).sqrt()
}

#[test]
fn the_objectives_are_those_that_the_peers_searched() {
    // From `objectives.py`, at three tenths of each range.
    let expected =
        [23.846560461005083, -1.0188180556734787, 676.2165350739153, 19.079337819752784, 0.766345878703109];
    for (problem, expected) in PROBLEMS.iter().zip(expected) {
        assert!((problem.at(&[0.3; 6]) / expected - 1.0).abs() < 1e-7, "{}", problem.name);
    }
}
