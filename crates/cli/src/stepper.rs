//! Running a model row by row, over gaps too.

use echoform::esn::EsnState;
use echoform::nalgebra::DMatrix;
use echoform::{Forecaster, Regressor, Result, Signal};

/// The most outputs that are withheld after a start from rest.
const MAX_WITHHELD: usize = 200;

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

    /// Those of them that are not given.
    pub fn withheld(self) -> usize {
        self.warm_up().min(MAX_WITHHELD)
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
        let mut keep = |answer: &[f64]| self.output.copy_from_slice(answer);
        let mut supported = self.steps > self.model.withheld();
        match self.model {
            RowModel::Regressor(model) if missing == 0 => keep(model.step(state, input)?),
            RowModel::Forecaster(model) if missing == 0 => keep(model.step(state, input)?),
            RowModel::Regressor(model) => {
                keep(model.run(state, Signal::with_gaps(&column()))?.as_slice());
                supported &= missing < input.len();
            }
            RowModel::Forecaster(model) => {
                model.observe(state, Signal::with_gaps(&column()))?;
                supported &= self.steps >= model.warm_up();
                if supported {
                    keep(model.forecast_from(state, 1)?.as_slice());
                }
            }
        }
        if !supported {
            self.output.fill(f64::NAN);
        }
        Ok(&self.output)
    }
}
