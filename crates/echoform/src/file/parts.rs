//! The file structs of the parts that models share. Numbers are `f64`, which holds any `f32` exactly.

use echoform_readout::Readout;
use echoform_reservoir::{Activation, Carry, Dynamics, Packed, Reservoir};
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::error::{check_size, require};
use crate::{Real, Result};

/// A dense matrix, row by row.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MatrixFile {
    rows: usize,
    columns: usize,
    values: Vec<f64>,
}

impl MatrixFile {
    pub fn new<T: Real>(matrix: &DMatrix<T>) -> Self {
        let values = matrix.transpose().iter().map(|value| value.widen()).collect();
        Self { rows: matrix.nrows(), columns: matrix.ncols(), values }
    }

    pub fn restore<T: Real>(&self) -> Result<DMatrix<T>> {
        // An empty matrix could otherwise claim any size.
        let side = self.rows.max(self.columns);
        require(
            side <= self.values.len().max(1_000_000),
            "a matrix's size",
            side as f64,
            "at most 1,000,000",
        )?;
        check_size("a matrix's number of values", self.rows.saturating_mul(self.columns), self.values.len())?;
        self.values
            .iter()
            .try_for_each(|&value| require(T::of(value).is_finite(), "a weight", value, "finite"))?;
        Ok(DMatrix::from_row_iterator(self.rows, self.columns, self.values.iter().map(|&value| T::of(value))))
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReservoirFile {
    /// `[row, column, weight]` entries.
    recurrent: Vec<(usize, usize, f64)>,
    input: MatrixFile,
    bias: Vec<f64>,
    gain: f64,
    leak: f64,
    substeps: usize,
    activation: Activation,
    squared_nodes: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    carry: Option<CarryFile>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum CarryFile {
    Leaks(Vec<f64>),
    Whole,
    Mixed(MatrixFile),
}

impl ReservoirFile {
    pub fn new<T: Real>(reservoir: &Reservoir<T>) -> Self {
        let Dynamics { gain, leak, substeps, activation, squared_nodes } = reservoir.dynamics();
        Self {
            recurrent: reservoir
                .recurrent_weights()
                .entries()
                .map(|(row, column, weight)| (row, column, weight.widen()))
                .collect(),
            input: MatrixFile::new(&reservoir.input_weights().to_dense()),
            bias: reservoir.bias().iter().map(|value| value.widen()).collect(),
            gain,
            leak,
            substeps,
            activation,
            squared_nodes,
            carry: match reservoir.carry() {
                Carry::Leaky => None,
                Carry::Leaks(leaks) => Some(CarryFile::Leaks(leaks.clone())),
                Carry::Whole => Some(CarryFile::Whole),
                Carry::Mixed(matrix) => Some(CarryFile::Mixed(MatrixFile::new(&matrix.to_dense()))),
            },
        }
    }

    pub fn restore<T: Real>(&self) -> Result<Reservoir<T>> {
        let &Self { gain, leak, substeps, activation, squared_nodes, .. } = self;
        let bias: Vec<T> = self.bias.iter().map(|&value| T::of(value)).collect();
        let entries = self.recurrent.iter().map(|&(row, column, weight)| (row, column, T::of(weight)));
        let recurrent = Packed::from_entries(bias.len(), bias.len(), entries)?;
        let input = Packed::from_dense(&self.input.restore()?)?;
        let carry = match &self.carry {
            None => Carry::Leaky,
            Some(CarryFile::Leaks(leaks)) => Carry::Leaks(leaks.clone()),
            Some(CarryFile::Whole) => Carry::Whole,
            Some(CarryFile::Mixed(matrix)) => Carry::Mixed(Packed::from_dense(&matrix.restore()?)?.into()),
        };
        let dynamics = Dynamics { gain, leak, substeps, activation, squared_nodes };
        Ok(Reservoir::new(recurrent, input, &bias, dynamics)?.with_carry(carry)?)
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReadoutFile {
    weights: MatrixFile,
    intercept: Vec<f64>,
}

impl ReadoutFile {
    pub fn new(readout: &Readout) -> Self {
        Self {
            weights: MatrixFile::new(&readout.weights()),
            intercept: readout.intercept().as_slice().to_vec(),
        }
    }

    pub fn restore(&self) -> Result<Readout> {
        Ok(Readout::new(&self.weights.restore()?, self.intercept.clone().into())?)
    }
}

/// A user's own reservoir inside a recipe.
pub(crate) mod own_reservoir {
    use echoform_reservoir::Reservoir;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    use super::ReservoirFile;

    pub fn serialize<S: Serializer>(reservoir: &Reservoir, serializer: S) -> Result<S::Ok, S::Error> {
        ReservoirFile::new(reservoir).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Box<Reservoir>, D::Error> {
        ReservoirFile::deserialize(deserializer)?.restore().map(Box::new).map_err(de::Error::custom)
    }
}
