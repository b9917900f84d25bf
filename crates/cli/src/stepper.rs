//! Running a model row by row, over gaps too.

use anyhow::Context;
use echoform::esn::{EsnState, FitReport};
use echoform::nalgebra::DMatrix;
use echoform::{Forecaster, Model, Regressor, Result, Signal};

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
    pub fn of(model: &'a Model) -> Option<Self> {
        match model {
            Model::Regressor(model) => Some(Self::Regressor(model)),
            Model::Forecaster(model) => Some(Self::Forecaster(model)),
            _ => None,
        }
    }

    pub fn report(self) -> Option<&'a FitReport> {
        match self {
            Self::Regressor(model) => model.report(),
            Self::Forecaster(model) => model.report(),
        }
    }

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

    /// A regressor is told its targets in the first `known` rows, and answers from then on.
    pub fn start(self, known: usize) -> Stepper<'a> {
        let state = match self {
            Self::Regressor(model) => model.state(),
            Self::Forecaster(model) => model.state(),
        };
        Stepper { model: self, state, steps: 0, known, output: vec![0.0; self.channels()[1]] }
    }
}

pub struct Stepper<'a> {
    model: RowModel<'a>,
    state: EsnState,
    steps: usize,
    known: usize,
    output: Vec<f64>,
}

impl Stepper<'_> {
    /// A row has the inputs, and then any known targets. NaN is a missing value, and an output that nothing supports.
    pub fn step(&mut self, row: &[f64]) -> Result<&[f64]> {
        let (input, targets) = row.split_at(self.model.channels()[0]);
        let (state, missing) = (&mut self.state, input.iter().filter(|value| value.is_nan()).count());
        self.steps += 1;
        let column = || DMatrix::from_column_slice(input.len(), 1, input);
        let mut keep = |answer: &[f64]| self.output.copy_from_slice(answer);
        let mut supported = self.steps > if self.known > 0 { self.known } else { self.model.withheld() };
        match self.model {
            RowModel::Regressor(model) if self.steps <= self.known => {
                let targets = DMatrix::from_column_slice(targets.len(), 1, targets);
                model.teach(state, Signal::with_gaps(&column()), Signal::with_gaps(&targets))?;
            }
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

/// Follows the outputs of a row by the ends of their intervals, if a level is asked for.
pub struct Intervals {
    half_widths: Vec<f64>,
    row: Vec<f64>,
}

impl Intervals {
    /// With the names of all its columns.
    pub fn new(
        model: RowModel,
        mut names: Vec<String>,
        level: Option<f64>,
    ) -> anyhow::Result<(Vec<String>, Self)> {
        let mut half_widths = Vec::new();
        if let Some(level) = level {
            let report =
                model.report().context("--level needs a model with a record of its errors; fit it again")?;
            half_widths = report.half_widths(level)?;
            anyhow::ensure!(half_widths.len() == names.len(), "the model's record of its errors is damaged");
            names.extend(
                names.clone().iter().flat_map(|name| [format!("{name}_lower"), format!("{name}_upper")]),
            );
        }
        Ok((names, Self { half_widths, row: Vec::new() }))
    }

    pub fn around(&mut self, outputs: &[f64]) -> &[f64] {
        outputs.clone_into(&mut self.row);
        self.row.extend(
            outputs.iter().zip(&self.half_widths).flat_map(|(output, half)| [output - half, output + half]),
        );
        &self.row
    }
}
