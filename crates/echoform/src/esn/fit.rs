//! Fitting a regressor or a forecaster: whole, or from a source that is read twice.

use std::ops::ControlFlow;

use echoform_linalg::{Columns, Signal};
use echoform_reservoir::WiringCache;
use nalgebra::DMatrix;

use super::feedback_loop::FeedbackLoop;
use super::forecaster::Forecaster;
use super::regressor::Regressor;
use super::spec::EsnSpec;
use super::trainer::{Stretch, Trainer};
use super::training_data::{FirstPass, views_of};
use crate::error::{Error, Result, check_size, in_sequence};
use crate::input::Series;
use crate::selection::search::{WINDOW, select, validation_for};

impl EsnSpec {
    /// Trains a map from each step of `inputs`, and the steps before it, to that step of `targets`.
    ///
    /// It [chooses](#structfield.choose) on the last 10,000 steps, and the model has a [report](Regressor::report).
    /// With [`feedback`](#structfield.feedback), `inputs` may have no rows. In signals
    /// [with gaps](Signal::with_gaps), no step is trained on whose target is missing or whose input was filled in.
    ///
    /// # Errors
    /// If a setting is out of range, the lengths differ or do not exceed the washout, a value is not finite
    /// or overflows, or there are over 10 times as many target channels as steps, as in a transposed matrix.
    pub fn fit_regressor<'a>(
        &self,
        inputs: impl Into<Signal<'a>>,
        targets: impl Into<Signal<'a>>,
    ) -> Result<Regressor> {
        self.fit_series(&[(Some(inputs.into()), targets.into())])
    }

    /// Trains a model that continues series like this one.
    ///
    /// Whatever is [chosen](#structfield.choose), and an automatic penalty, is judged in closed loop.
    ///
    /// # Errors
    /// As [`fit_regressor`](Self::fit_regressor), or [`NotLearnt`](Error::NotLearnt).
    pub fn fit_forecaster<'a>(&self, series: impl Into<Signal<'a>>) -> Result<Forecaster> {
        self.fit_forecaster_many([series])
    }

    /// As [`fit_regressor`](Self::fit_regressor), on separate pairs of inputs and targets, each from rest.
    ///
    /// # Errors
    /// As [`fit_regressor`](Self::fit_regressor), with the position of the pair.
    pub fn fit_regressor_many<'a, S: Into<Signal<'a>>>(
        &self,
        pairs: impl IntoIterator<Item = (S, S)>,
    ) -> Result<Regressor> {
        self.fit_series(
            &pairs
                .into_iter()
                .map(|(inputs, targets)| (Some(inputs.into()), targets.into()))
                .collect::<Vec<_>>(),
        )
    }

    /// As [`fit_forecaster`](Self::fit_forecaster), on separate series, each from rest.
    ///
    /// # Errors
    /// As [`fit_regressor`](Self::fit_regressor), with the position of the series.
    pub fn fit_forecaster_many<'a>(
        &self,
        series: impl IntoIterator<Item = impl Into<Signal<'a>>>,
    ) -> Result<Forecaster> {
        let pairs: Vec<_> = series.into_iter().map(|series| (None, series.into())).collect();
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
        let (mut first, mut latest, mut channels) = (FirstPass::default(), Stretch::default(), [0; 2]);
        for chunk in source() {
            let (inputs, targets) = chunk?;
            let given = (inputs.nrows() > 0).then(|| self.admit((&inputs).into()));
            let pair = first.push(given, self.admit((&targets).into()), first.steps)?;
            channels = [inputs.nrows(), targets.nrows()];
            latest.extend(pair.each_ref().map(Columns::view));
            if latest.steps > 2 * WINDOW || !self.choose {
                latest.keep_last(if self.choose { WINDOW } else { 0 }, channels);
            }
        }
        self.choose_and_fit(&first, &[latest.series(channels)], |mut trainer| {
            for chunk in source() {
                let (inputs, targets) = chunk?;
                trainer.check_and_push(Some((&inputs).into()), (&targets).into())?;
            }
            check_size(
                "the number of steps in the source's second reading",
                first.steps,
                trainer.position(),
            )?;
            Ok(trainer.finish()?)
        })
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

    /// A forecaster's pairs have no inputs.
    pub(crate) fn fit_series(&self, pairs: &[(Option<Signal>, Signal)]) -> Result<Regressor> {
        self.validate()?;
        let named =
            |index: usize| move |error| if pairs.len() > 1 { in_sequence(index)(error) } else { error };
        let (mut first, mut checked) = (FirstPass::default(), Vec::new());
        for (index, &(inputs, targets)) in pairs.iter().enumerate() {
            let pair = first.push(inputs.map(|inputs| self.admit(inputs)), self.admit(targets), 0);
            checked.push(pair.map_err(named(index))?);
        }
        let pairs = views_of(&checked);
        self.choose_and_fit(&first, &pairs, |mut trainer| {
            for (index, &pair) in pairs.iter().enumerate() {
                trainer.push(pair).and_then(|()| trainer.end_series()).map_err(named(index))?;
            }
            trainer.finish()
        })
    }

    /// Chooses on the `latest` steps, and has `train` take the winner through all of them.
    fn choose_and_fit<E: From<Error>>(
        &self,
        first: &FirstPass,
        latest: &[[Series; 2]],
        train: impl FnOnce(Trainer) -> std::result::Result<Regressor, E>,
    ) -> std::result::Result<Regressor, E> {
        if let Some(ring) = self.fit_ring(latest)? {
            return Ok(ring);
        }
        // This also refuses faulty settings, which must not pass for a poor candidate.
        let as_given = self.trainer(first)?;
        let Some(validation) = validation_for(self, latest)? else { return train(as_given) };
        drop(as_given);
        let selection =
            select(self, &validation, &WiringCache::new(), 1, &mut |_| ControlFlow::Continue(()))?;
        let model = train(selection.best.spec.trainer(first)?)?;
        Ok(selection.finish(&validation, true, model)?)
    }

    fn trainer(&self, first: &FirstPass) -> Result<Trainer> {
        let [inputs, targets] = first.scalings(self.scale)?;
        let cache = WiringCache::new();
        let spec = self.sized_for_series([inputs.channels(), targets.channels()], &cache)?;
        Trainer::new(&spec, FeedbackLoop::build(&spec, &inputs, &targets, &cache)?, self.ridge()?)
    }
}
