//! Fitting a regressor or a forecaster: whole, or from a source that is read twice.

use echoform_reservoir::{Activation, WiringCache};
use nalgebra::{DMatrix, DMatrixView};

use super::circuit::Circuit;
use super::scaling::Survey;
use super::trainer::Trainer;
use super::{EsnSpec, Forecaster, Regressor, Scale, Scaling, Series, in_sequence, no_inputs};
use crate::error::{check_size, require};
use crate::{Error, Result};

/// The first pass over inputs and targets, which learns their scalings.
#[derive(Default)]
pub(super) struct FirstPass {
    surveys: Option<[Survey; 2]>,
    steps: usize,
}

impl FirstPass {
    pub fn push(&mut self, inputs: Series, targets: Series) -> Result<()> {
        check_size("the number of target steps (columns)", inputs.ncols(), targets.ncols())?;
        let surveys = match &mut self.surveys {
            Some(surveys) => surveys,
            empty => empty.insert([Survey::new(inputs.nrows())?, Survey::new(targets.nrows())?]),
        };
        surveys[0].push("the input", inputs)?;
        surveys[1].push(if inputs.nrows() == 0 { "the value" } else { "the target" }, targets)?;
        self.steps += targets.ncols();
        Ok(())
    }

    pub fn scalings(&self, scale: Scale) -> Result<[Scaling; 2]> {
        match &self.surveys {
            Some([inputs, targets]) if self.steps > 0 => {
                let scalings = [inputs.scaling(scale)?, targets.scaling(scale)?];
                // Rows of steps, as NumPy lays them out, would otherwise give a model of nothing.
                let channels = scalings[1].channels();
                let allowed = "at most 10 times the steps; is the matrix transposed? Steps are columns";
                require(
                    channels <= self.steps.saturating_mul(10),
                    "the number of target channels (rows)",
                    channels as f64,
                    allowed,
                )?;
                Ok(scalings)
            }
            _ => Err(Error::TooShort { what: "the training series", needed: 2, found: 0 }),
        }
    }

    fn trainer(&self, spec: &EsnSpec) -> Result<Trainer> {
        let [inputs, targets] = self.scalings(spec.scale)?;
        let (circuit, mut ridge) =
            (Circuit::build(spec, &inputs, &targets, &WiringCache::new())?, spec.ridge()?);
        let bounded = circuit.esn.reservoirs().iter().all(|reservoir| {
            matches!(reservoir.dynamics().activation, Activation::Tanh | Activation::Sigmoid)
        });
        if bounded && spec.delays.degree == 1 && matches!(spec.scale, Scale::Standard | Scale::Uncentred) {
            // No node passes 1, and each scaled input has a mean square of 1 before the noise.
            ridge = ridge
                .for_energy(self.steps as f64 * circuit.esn.features() as f64 * (1.0 + spec.noise).powi(2));
        }
        Trainer::new(spec, circuit, ridge)
    }
}

impl EsnSpec {
    /// Trains a map from each step of `inputs`, and the steps before it, to that step of `targets`.
    ///
    /// With [`feedback`](#structfield.feedback), `inputs` may have no rows.
    ///
    /// # Errors
    /// If a setting is out of range, the lengths differ or do not exceed the washout, a value is not finite
    /// or overflows, or there are over 10 times as many target channels as steps, as in a transposed matrix.
    pub fn fit_regressor<'a>(
        &self,
        inputs: impl Into<DMatrixView<'a, f64>>,
        targets: impl Into<DMatrixView<'a, f64>>,
    ) -> Result<Regressor> {
        self.fit_series(&[[inputs.into(), targets.into()]])
    }

    /// Trains a model that continues series like this one.
    ///
    /// An automatic penalty is chosen in closed loop, on the end of the series.
    ///
    /// # Errors
    /// As [`fit_regressor`](Self::fit_regressor).
    pub fn fit_forecaster<'a>(&self, series: impl Into<DMatrixView<'a, f64>>) -> Result<Forecaster> {
        self.fit_forecaster_many([series])
    }

    /// As [`fit_regressor`](Self::fit_regressor), on separate pairs of inputs and targets, each from rest.
    ///
    /// # Errors
    /// As [`fit_regressor`](Self::fit_regressor), with the position of the pair.
    pub fn fit_regressor_many<'a, S: Into<DMatrixView<'a, f64>>>(
        &self,
        pairs: impl IntoIterator<Item = (S, S)>,
    ) -> Result<Regressor> {
        self.fit_series(
            &pairs.into_iter().map(|(inputs, targets)| [inputs.into(), targets.into()]).collect::<Vec<_>>(),
        )
    }

    /// As [`fit_forecaster`](Self::fit_forecaster), on separate series, each from rest.
    ///
    /// # Errors
    /// As [`fit_regressor`](Self::fit_regressor), with the position of the series.
    pub fn fit_forecaster_many<'a>(
        &self,
        series: impl IntoIterator<Item = impl Into<DMatrixView<'a, f64>>>,
    ) -> Result<Forecaster> {
        let pairs: Vec<_> =
            series.into_iter().map(Into::into).map(|series| [no_inputs(series.ncols()), series]).collect();
        self.clone().feedback(true).fit_series(&pairs).map(Forecaster)
    }

    /// The same bits as [`fit_regressor`](Self::fit_regressor), at flat memory. `source` is called twice, to
    /// learn the scaling and then to train, and must yield the same consecutive chunks of inputs and targets.
    ///
    /// # Errors
    /// Those of the source and of [`fit_regressor`](Self::fit_regressor), or if the two readings differ in length.
    pub fn fit_regressor_chunks<I, E>(
        &self,
        mut source: impl FnMut() -> I,
    ) -> std::result::Result<Regressor, E>
    where
        I: IntoIterator<Item = std::result::Result<(DMatrix<f64>, DMatrix<f64>), E>>,
        E: From<Error>,
    {
        self.validate()?;
        let mut first = FirstPass::default();
        for chunk in source() {
            let (inputs, targets) = chunk?;
            first.push(inputs.as_view(), targets.as_view())?;
        }
        let (mut trainer, mut steps) = (first.trainer(self)?, 0);
        for chunk in source() {
            let (inputs, targets) = chunk?;
            trainer.push(inputs.as_view(), targets.as_view())?;
            steps += targets.ncols();
        }
        check_size("the number of steps in the source's second reading", first.steps, steps)?;
        Ok(trainer.finish()?)
    }

    /// The same bits as [`fit_forecaster`](Self::fit_forecaster), from a source as for
    /// [`fit_regressor_chunks`](Self::fit_regressor_chunks).
    ///
    /// # Errors
    /// As [`fit_regressor_chunks`](Self::fit_regressor_chunks).
    pub fn fit_forecaster_chunks<I, E>(
        &self,
        mut source: impl FnMut() -> I,
    ) -> std::result::Result<Forecaster, E>
    where
        I: IntoIterator<Item = std::result::Result<DMatrix<f64>, E>>,
        E: From<Error>,
    {
        let paired = |chunk: I::Item| chunk.map(|series| (DMatrix::zeros(0, series.ncols()), series));
        self.clone().feedback(true).fit_regressor_chunks(|| source().into_iter().map(paired)).map(Forecaster)
    }

    pub(super) fn fit_series(&self, pairs: &[[Series; 2]]) -> Result<Regressor> {
        self.validate()?;
        let named =
            |index: usize| move |error| if pairs.len() > 1 { in_sequence(index)(error) } else { error };
        let mut first = FirstPass::default();
        for (index, &[inputs, targets]) in pairs.iter().enumerate() {
            first.push(inputs, targets).map_err(named(index))?;
            first.surveys.iter_mut().flatten().for_each(Survey::end_series);
        }
        let mut trainer = first.trainer(self)?;
        for (index, &[inputs, targets]) in pairs.iter().enumerate() {
            trainer.push(inputs, targets).and_then(|()| trainer.end_series()).map_err(named(index))?;
        }
        trainer.finish()
    }
}
