//! What a model of a [`Problem`] has to beat.

use echoform::readout::Ridge;
use nalgebra::{DMatrix, DVector};

use super::problem::{Observations, Problem, Test};
use crate::error::{Result, require};

const LAGS: usize = 10;
/// The linear model has diverged once an output is this many times the largest in training.
const DIVERGENCE: f64 = 1e3;

impl Problem {
    /// For each test, the last known output; or the training mean, if the system has inputs.
    pub fn naive(&self) -> Vec<DMatrix<f64>> {
        let predict = |Test { given, truth }: &Test| {
            let level = match given.inputs.nrows() {
                0 => given.outputs.column(given.outputs.ncols() - 1).into_owned(),
                _ => self.training.outputs.column_mean(),
            };
            DMatrix::from_fn(truth.nrows(), truth.ncols(), |row, _| level[row])
        };
        self.tests.iter().map(predict).collect()
    }

    /// For each test, ridge regression on ten lags of the inputs and outputs and on the present input (an ARX
    /// model), run on its own outputs. It shares only the ridge solver with the models that it is compared with.
    ///
    /// # Errors
    /// If there are no more than ten training steps, or the regression fails.
    pub fn linear(&self) -> Result<Vec<DMatrix<f64>>> {
        let Observations { inputs, outputs } = &self.training;
        let steps = outputs.ncols().min(inputs.ncols());
        require(steps > LAGS, "the number of training steps", steps as f64, "above 10")?;
        let features: Vec<_> = (LAGS..steps).map(|step| lags(inputs, outputs, step)).collect();
        let readout = Ridge::default()
            .fit::<f64>(&DMatrix::from_columns(&features), outputs.columns_range(LAGS..steps))
            .map_err(echoform::Error::from)?;

        let bound = DIVERGENCE * outputs.amax();
        let predict = |Test { given, truth }: &Test| {
            let (known, mut next) = (given.outputs.ncols(), vec![0.0; truth.nrows()]);
            let mut run = given.outputs.clone().resize_horizontally(known + truth.ncols(), 0.0);
            for step in known..run.ncols() {
                let features = lags(&given.inputs, &run, step);
                readout.apply_one(features.as_slice(), &mut next).map_err(echoform::Error::from)?;
                if next.iter().any(|value| value.abs() > bound) {
                    return Ok(run.columns_range(known..step).into_owned());
                }
                run.column_mut(step).copy_from_slice(&next);
            }
            Ok(run.columns_range(known..).into_owned())
        };
        self.tests.iter().map(predict).collect()
    }
}

fn lags(inputs: &DMatrix<f64>, outputs: &DMatrix<f64>, step: usize) -> DVector<f64> {
    let inputs = &inputs.as_slice()[(step - LAGS) * inputs.nrows()..(step + 1) * inputs.nrows()];
    let outputs = &outputs.as_slice()[(step - LAGS) * outputs.nrows()..step * outputs.nrows()];
    DVector::from_vec([inputs, outputs].concat())
}
