//! Saving and loading. `docs/reference/model-files.md` has the format.

use std::path::Path;

use echoform_readout::{Lms, Rls, RlsSnapshot};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use super::feedback_loop::FeedbackLoop;
use super::forecaster::Forecaster;
use super::learner::Learner;
use super::online::OnlineReadout;
use super::regressor::{Record, Regressor};
use super::spec::EsnSpec;
use super::warm_up::WarmUp;
use crate::error::{Error, Result, check_size};
use crate::file::{ReadoutFile, Stored, load, save, save_and_load};
use crate::pipeline::file::PipelineFile;
use crate::pipeline::scaling::Scaling;
use crate::pipeline::state::EsnState;

/// A recipe is only a record, so a setting that cannot be read falls back on its default.
pub(super) fn lenient<'de, D: Deserializer<'de>>(deserializer: D) -> Result<EsnSpec, D::Error> {
    let read = |recipe: Value| serde_json::from_value::<EsnSpec>(recipe).ok();
    let Value::Object(mut settings) = Value::deserialize(deserializer)? else {
        return Ok(EsnSpec::default());
    };
    settings.retain(|key, value| read(json!({ key: value })).is_some());
    Ok(read(settings.into()).unwrap_or_default())
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RegressorFile {
    pipeline: PipelineFile,
    targets: Scaling,
    feedback: bool,
    readout: ReadoutFile,
    reach: Vec<f64>,
    #[serde(default)]
    limits: Vec<[f64; 2]>,
    #[serde(default)]
    input_ranges: Vec<[f64; 2]>,
    divergence: f64,
    warm_up: usize,
    needs_teaching: bool,
    #[serde(default, deserialize_with = "lenient")]
    recipe: EsnSpec,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    report: Value,
    state: Option<Vec<f64>>,
    #[serde(default)]
    observed: usize,
}

impl RegressorFile {
    pub(super) fn new(model: &Regressor, state: Option<&EsnState>) -> Result<Self> {
        state.map_or(Ok(()), |state| model.network.check_state(state))?;
        Ok(Self {
            pipeline: PipelineFile::new(model.esn())?,
            targets: model.network.targets.clone(),
            feedback: model.network.feedback,
            readout: ReadoutFile::new(&model.readout),
            reach: model.reach.clone(),
            limits: model.limits.clone(),
            input_ranges: model.input_ranges.clone(),
            divergence: model.network.divergence,
            warm_up: model.warm_up(),
            needs_teaching: model.needs_teaching(),
            recipe: model.spec.clone(),
            report: json!(model.report()),
            state: state.map(EsnState::values),
            observed: state.map_or(0, |state| state.observed),
        })
    }

    pub(super) fn restore(self) -> Result<(Regressor, EsnState)> {
        let Self { pipeline, targets, feedback, reach, limits, input_ranges, divergence, recipe, .. } = self;
        let bare = Regressor::from_parts(
            FeedbackLoop::new(pipeline.restore()?, targets, feedback, divergence)?,
            self.readout.restore()?,
        )?;
        let report = Record(serde_json::from_value(self.report).ok());
        let warm_up = WarmUp { steps: self.warm_up, taught: self.needs_teaching };
        let model = Regressor {
            spec: recipe.divergence(divergence),
            reach,
            limits,
            input_ranges,
            warm_up,
            report,
            ..bare
        }
        .validated()?;
        let mut state = model.state();
        if let Some(values) = self.state {
            state.restore(&values)?;
            state.observed = self.observed;
        }
        Ok((model, state))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct ForecasterFile(RegressorFile);

impl ForecasterFile {
    pub fn new(model: &Forecaster, state: Option<&EsnState>) -> Result<Self> {
        RegressorFile::new(&model.0, state).map(Self)
    }

    pub fn restore(self) -> Result<(Forecaster, EsnState)> {
        let (model, state) = self.0.restore()?;
        check_size("a forecaster's number of inputs beside its feedback", 0, model.inputs())?;
        Ok((Forecaster(model), state))
    }
}

/// A model with a run in progress.
pub(super) struct Running<M, S>(pub M, pub S);

macro_rules! files {
    ($($model:ident, $state:ident, $file:ident, $kind:literal;)*) => {$(
        impl Stored for $model {
            const KIND: &'static str = $kind;
            type File = $file;

            fn to_file(&self) -> Result<impl Serialize> {
                $file::new(self, None)
            }

            fn from_file(file: $file) -> Result<Self> {
                Ok(file.restore()?.0)
            }
        }

        impl Stored for Running<$model, $state> {
            const KIND: &'static str = $kind;
            type File = $file;

            fn to_file(&self) -> Result<impl Serialize> {
                $file::new(&self.0, Some(&self.1))
            }

            fn from_file(file: $file) -> Result<Self> {
                file.restore().map(|(model, state)| Self(model, state))
            }
        }

        impl $model {
            save_and_load!();

            /// As [`save`](Self::save), with a run in progress.
            ///
            /// # Errors
            /// As [`save`](Self::save), or if `state` is another model's.
            pub fn save_with_state(&self, path: impl AsRef<Path>, state: &$state) -> Result<()> {
                save(path.as_ref(), &Running(self.clone(), state.clone()))
            }

            /// As [`load`](Self::load), with the saved run, or one at rest if none was saved.
            ///
            /// # Errors
            /// As [`load`](Self::load).
            pub fn load_with_state(path: impl AsRef<Path>) -> Result<(Self, $state)> {
                load(path.as_ref()).map(|Running::<Self, $state>(model, state)| (model, state))
            }
        }
    )*};
}
pub(super) use files;

files! {
    Regressor, EsnState, RegressorFile, "regressor";
    Forecaster, EsnState, ForecasterFile, "forecaster";
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LearnerFile {
    pipeline: PipelineFile,
    targets: Scaling,
    feedback: bool,
    divergence: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rls: Option<Rls>,
    #[serde(skip_serializing_if = "Option::is_none")]
    factor: Option<RlsSnapshot>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lms: Option<(Lms, ReadoutFile)>,
    washout: usize,
    #[serde(default, deserialize_with = "lenient")]
    recipe: EsnSpec,
    state: Vec<f64>,
}

impl Stored for Learner {
    const KIND: &'static str = "learner";
    type File = LearnerFile;

    fn to_file(&self) -> Result<impl Serialize> {
        let (rls, factor, lms) = match &self.online {
            OnlineReadout::Rls(online) => (Some(online.rls()), Some(online.snapshot()), None),
            OnlineReadout::Lms(online) => {
                (None, None, Some((online.lms(), ReadoutFile::new(&online.readout()?))))
            }
        };
        Ok(LearnerFile {
            pipeline: PipelineFile::new(self.esn())?,
            targets: self.network.targets.clone(),
            feedback: self.network.feedback,
            divergence: Some(self.network.divergence),
            rls,
            factor,
            lms,
            washout: self.washout,
            recipe: self.spec.clone(),
            state: self.state.values(),
        })
    }

    fn from_file(file: LearnerFile) -> Result<Self> {
        // Version 1 has the divergence only in its recipe.
        let divergence = file.divergence.unwrap_or(file.recipe.divergence.max(1.0));
        let network = FeedbackLoop::new(file.pipeline.restore()?, file.targets, file.feedback, divergence)?;
        let online = match (file.rls, file.factor, file.lms) {
            (Some(rls), Some(factor), None) => {
                OnlineReadout::Rls(rls.resume(network.esn.features(), network.outputs(), &factor)?.into())
            }
            (None, None, Some((lms, readout))) => OnlineReadout::Lms(
                lms.resume(Regressor::from_parts(network.clone(), readout.restore()?)?.readout())?,
            ),
            _ => return Err(Error::Unsupported("a learner has either `rls` and `factor`, or `lms`")),
        };
        let mut learner = Self::new(file.recipe, network, online, file.washout);
        learner.state.restore(&file.state).map(|()| learner)
    }
}

impl Learner {
    save_and_load!();
}
