//! Running a model row by row, over gaps too.

use echoform::esn::EsnState;
use echoform::nalgebra::DMatrix;
use echoform::{Forecaster, Regressor, Result, Signal};

/// A model that answers each row.
#[derive(Clone, Copy)]
pub enum RowModel<'a> {
    Regressor(&'a Regressor),
    /// Its answer is the next row.
    Forecaster(&'a Forecaster),
}

impl<'a> RowModel<'a> {
    /// The numbers of inputs and of outputs.
    pub fn channels(self) -> [usize; 2] {
        match self {
            Self::Regressor(model) => [model.inputs(), model.outputs()],
            Self::Forecaster(model) => [model.channels(); 2],
        }
    }

    pub fn ranges(self) -> &'a [[f64; 2]] {
        match self {
            Self::Regressor(model) => model.input_ranges(),
            Self::Forecaster(model) => model.input_ranges(),
        }
    }

    /// The outputs that depend on the start from rest.
    pub fn warm_up(self) -> usize {
        match self {
            Self::Regressor(model) => model.warm_up(),
            Self::Forecaster(model) => model.warm_up() - 1,
        }
    }

    pub fn start(self) -> Stepper<'a> {
        let state = match self {
            Self::Regressor(model) => model.state(),
            Self::Forecaster(model) => model.state(),
        };
        Stepper { model: self, state, steps: 0, output: vec![0.0; self.channels()[1]] }
    }
}

pub struct Stepper<'a> {
    model: RowModel<'a>,
    state: EsnState,
    steps: usize,
    output: Vec<f64>,
}

impl Stepper<'_> {
    /// NaN is a missing input, and an output that nothing supports.
    pub fn step(&mut self, input: &[f64]) -> Result<&[f64]> {
        let (state, missing) = (&mut self.state, input.iter().filter(|value| value.is_nan()).count());
        self.steps += 1;
        let column = || DMatrix::from_column_slice(input.len(), 1, input);
        let answer = match self.model {
            RowModel::Regressor(model) if missing == 0 => return model.step(state, input),
            RowModel::Forecaster(model) if missing == 0 => return model.step(state, input),
            RowModel::Regressor(model) => {
                Some(model.run(state, Signal::with_gaps(&column()))?).filter(|_| missing < input.len())
            }
            RowModel::Forecaster(model) => {
                model.observe(state, Signal::with_gaps(&column()))?;
                (self.steps >= model.warm_up()).then(|| model.forecast_from(state, 1)).transpose()?
            }
        };
        match answer {
            Some(answer) => self.output.copy_from_slice(answer.as_slice()),
            None => self.output.fill(f64::NAN),
        }
        Ok(&self.output)
    }
}
