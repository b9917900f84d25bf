//! Saving and loading. `docs/model-files.md` has the format.

use std::path::Path;

use echoform_readout::{Delays, Pooling, Rls, RlsSnapshot, Squared};
use serde::{Deserialize, Serialize};

use super::circuit::Circuit;
use super::warm_up::WarmUp;
use super::{Classifier, ClassifierState, Esn, EsnSpec, EsnState, Forecaster, Learner, Regressor, Scaling};
use crate::Result;
use crate::error::{check_size, require};
use crate::file::{ReadoutFile, ReservoirFile, Stored, load, save, save_and_load};
use crate::symmetry::Action;

/// A user's own reservoir inside a recipe.
pub(super) mod own_reservoir {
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

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ScalingFile {
    offset: Vec<f64>,
    scale: Vec<f64>,
}

impl ScalingFile {
    fn new(scaling: &Scaling) -> Self {
        Self { offset: scaling.offset().to_vec(), scale: scaling.scale().to_vec() }
    }

    fn restore(self) -> Result<Scaling> {
        Scaling::new(self.offset, self.scale)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PipelineFile {
    scaling: ScalingFile,
    reservoirs: Vec<ReservoirFile>,
    squared_fraction: Squared,
    delays: Delays,
    rest: Vec<f64>,
    images: Vec<Action>,
}

impl PipelineFile {
    fn new(esn: &Esn) -> Self {
        Self {
            scaling: ScalingFile::new(esn.scaling()),
            reservoirs: esn.reservoirs().iter().map(ReservoirFile::new).collect(),
            squared_fraction: esn.squared,
            delays: esn.delays(),
            rest: esn.rest.clone(),
            images: esn.images.clone(),
        }
    }

    fn restore(self) -> Result<Esn> {
        let scaling = self.scaling.restore()?;
        let reservoirs = self.reservoirs.iter().map(ReservoirFile::restore).collect::<Result<_>>()?;
        let delays = self.delays.build(scaling.channels())?;
        Esn::new(scaling, reservoirs, self.squared_fraction, delays, Some(self.rest))?
            .with_images(self.images)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RegressorFile {
    pipeline: PipelineFile,
    targets: ScalingFile,
    feedback: bool,
    readout: ReadoutFile,
    reach: Vec<f64>,
    divergence: f64,
    warm_up: usize,
    needs_teaching: bool,
    #[serde(default)]
    recipe: EsnSpec,
    state: Option<Vec<f64>>,
    #[serde(default)]
    observed: usize,
}

impl RegressorFile {
    fn new(model: &Regressor, state: Option<&EsnState>) -> Result<Self> {
        state.map_or(Ok(()), |state| model.circuit.check_state(state))?;
        Ok(Self {
            pipeline: PipelineFile::new(model.esn()),
            targets: ScalingFile::new(&model.circuit.targets),
            feedback: model.circuit.feedback,
            readout: ReadoutFile::new(&model.readout),
            reach: model.reach.clone(),
            divergence: model.spec.divergence,
            warm_up: model.warm_up(),
            needs_teaching: model.needs_teaching(),
            recipe: model.spec.clone(),
            state: state.map(EsnState::values),
            observed: state.map_or(0, |state| state.observed),
        })
    }

    fn restore(self) -> Result<(Regressor, EsnState)> {
        let (reach, warm_up) = (self.reach, WarmUp { steps: self.warm_up, taught: self.needs_teaching });
        let circuit = Circuit::new(self.pipeline.restore()?, self.targets.restore()?, self.feedback)?;
        let (readout, spec) = (self.readout.restore()?, self.recipe.divergence(self.divergence));
        spec.validate()?;
        check_size("the readout's number of features", circuit.esn.features(), readout.features())?;
        check_size("the readout's number of outputs", circuit.outputs(), readout.outputs())?;
        check_size("the length of reach", circuit.outputs(), reach.len())?;
        reach.iter().try_for_each(|&reach| require(reach > 0.0, "reach", reach, "above 0"))?;
        let readout = readout.over_copies(circuit.esn.copies(), circuit.esn.width())?;
        let model = Regressor { spec, circuit, readout, reach, warm_up };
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

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ClassifierFile {
    pipeline: PipelineFile,
    pooling: Pooling,
    readout: ReadoutFile,
    #[serde(default)]
    recipe: EsnSpec,
    state: Option<SequenceFile>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SequenceFile {
    run: Vec<f64>,
    sums: Vec<f64>,
    steps: u64,
}

impl ClassifierFile {
    fn new(model: &Classifier, state: Option<&ClassifierState>) -> Result<Self> {
        state.map_or(Ok(()), |state| model.check_state(state))?;
        Ok(Self {
            pipeline: PipelineFile::new(&model.esn),
            pooling: model.spec.pooled(),
            readout: ReadoutFile::new(&model.readout),
            recipe: model.spec.clone(),
            state: state.map(|state| SequenceFile {
                run: state.run.values(),
                sums: state.sums.clone(),
                steps: state.steps,
            }),
        })
    }

    fn restore(self) -> Result<(Classifier, ClassifierState)> {
        let (esn, readout) = (self.pipeline.restore()?, self.readout.restore()?);
        check_size(
            "the readout's number of features",
            esn.features() * self.pooling.parts()?,
            readout.features(),
        )?;
        require(readout.outputs() > 0, "the number of classes", 0.0, "at least 1")?;
        let readout = readout.over_copies(esn.copies(), esn.width())?;
        let model = Classifier { spec: self.recipe.pooling(self.pooling), esn, readout };
        let mut state = model.state();
        if let Some(SequenceFile { run, sums, steps }) = self.state {
            state.run.restore(&run)?;
            (state.sums, state.steps) = (sums, steps);
            model.check_state(&state)?;
        }
        Ok((model, state))
    }
}

/// A model with a run in progress.
struct Running<M, S>(M, S);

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

files! {
    Regressor, EsnState, RegressorFile, "regressor";
    Forecaster, EsnState, ForecasterFile, "forecaster";
    Classifier, ClassifierState, ClassifierFile, "classifier";
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LearnerFile {
    pipeline: PipelineFile,
    targets: ScalingFile,
    feedback: bool,
    rls: Rls,
    factor: RlsSnapshot,
    washout: usize,
    #[serde(default)]
    recipe: EsnSpec,
    state: Vec<f64>,
}

impl Stored for Learner {
    const KIND: &'static str = "learner";
    type File = LearnerFile;

    fn to_file(&self) -> Result<impl Serialize> {
        Ok(LearnerFile {
            pipeline: PipelineFile::new(self.esn()),
            targets: ScalingFile::new(&self.circuit.targets),
            feedback: self.circuit.feedback,
            rls: self.online.rls(),
            factor: self.online.snapshot(),
            washout: self.washout,
            recipe: self.spec.clone(),
            state: self.state.values(),
        })
    }

    fn from_file(file: LearnerFile) -> Result<Self> {
        file.recipe.validate()?;
        let circuit = Circuit::new(file.pipeline.restore()?, file.targets.restore()?, file.feedback)?;
        let online = file.rls.resume(circuit.esn.features(), circuit.outputs(), &file.factor)?;
        let mut learner = Self::new(file.recipe, circuit, online, file.washout);
        learner.state.restore(&file.state).map(|()| learner)
    }
}

impl Learner {
    save_and_load!();
}
