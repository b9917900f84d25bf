//! A fitted model of any kind: what can be said of it, and its file.

use std::path::PathBuf;
use std::sync::Arc;

use echoform::esn::FitReport;
use echoform::file::{Model as Kind, NamedModel, Names};
use echoform::readout::Readout;
use echoform::screen::is_far;
use echoform::{Esn, EsnSpec};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::array::{Array, Steps};
use crate::error::{Failure, Result};
use crate::jobs;
use crate::json::{Json, read};

/// It never changes, so jobs can share it. A call that would change it returns a new one.
#[pyclass(frozen, from_py_object, module = "echoform._native")]
#[derive(Clone)]
pub struct Model(pub Arc<Kind>);

/// The model inside, which must be of this kind.
macro_rules! of_kind {
    ($model:expr, $kind:ident) => {
        match &*$model.0 {
            echoform::file::Model::$kind(model) => &**model,
            _ => return Err($model.unsuited()),
        }
    };
}

pub(crate) use of_kind;

impl Model {
    pub fn of(model: impl Into<Kind>) -> Self {
        Self(Arc::new(model.into()))
    }

    pub fn unsuited(&self) -> Failure {
        Failure::Value(format!("a model of the kind {:?} cannot do this", self.0.kind()))
    }

    pub fn parts(&self) -> Result<(&EsnSpec, &Esn, &Readout)> {
        Ok(match &*self.0 {
            Kind::Regressor(model) => (model.spec(), model.esn(), model.readout()),
            Kind::Forecaster(model) => (model.spec(), model.esn(), model.readout()),
            Kind::DrivenForecaster(model) => (model.spec(), model.esn(), model.readout()),
            Kind::Classifier(model) => (model.spec(), model.esn(), model.readout()),
            _ => return Err(self.unsuited()),
        })
    }

    fn fit_report(&self) -> Option<&FitReport> {
        match &*self.0 {
            Kind::Regressor(model) => model.report(),
            Kind::Forecaster(model) => model.report(),
            Kind::DrivenForecaster(model) => model.report(),
            Kind::LatticeForecaster(model) => model.report(),
            _ => None,
        }
    }

    fn named(&self, names: Json) -> Result<NamedModel> {
        Ok(NamedModel::new(Kind::clone(&self.0), read::<Names>("names", &names.0)?))
    }
}

fn opened(NamedModel { model, names }: NamedModel) -> Result<(Model, Json)> {
    if let Kind::MemoryF32(_) = model {
        return Err(Failure::Value("this memory is in single precision, which only Rust can run".into()));
    }
    Ok((Model::of(model), Json::of(&names)?))
}

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python, file: Vec<u8>) -> Result<Self> {
        jobs::run(py, 0, move |_| Ok(Self::of(NamedModel::read(&file[..])?.model)))
    }

    fn __getnewargs__(&self, py: Python) -> Result<(Vec<u8>,)> {
        let (named, mut file) = (NamedModel::new(Kind::clone(&self.0), Names::default()), Vec::new());
        jobs::run(py, 0, move |_| Ok(named.write(&mut file).map(|()| (file,))?))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Result<(Self, Json)> {
        jobs::run(py, 0, |_| opened(NamedModel::load(path)?))
    }

    fn save(&self, py: Python, path: PathBuf, names: Json) -> Result<()> {
        let named = self.named(names)?;
        jobs::run(py, 0, move |_| Ok(named.save(path)?))
    }

    /// Writes a C header, and returns its name and its footprint.
    fn export(&self, py: Python, path: PathBuf, names: Json, name: Option<String>) -> Result<(String, Json)> {
        let named = self.named(names)?;
        let header = jobs::run(py, 0, move |_| Ok(echoform_export::export(&named, path, name.as_deref())?))?;
        Ok((header.name, Json::of(&header.footprint)?))
    }

    #[getter]
    fn kind(&self) -> &'static str {
        self.0.kind()
    }

    /// Its sizes, and what its fit found.
    fn facts(&self) -> Json {
        Json(match &*self.0 {
            Kind::Regressor(model) => json!({
                "inputs": model.inputs(), "outputs": model.outputs(),
                "warm_up": model.warm_up(), "needs_teaching": model.needs_teaching(),
            }),
            Kind::Forecaster(model) => {
                json!({ "inputs": model.channels(), "outputs": model.channels(), "warm_up": model.warm_up() })
            }
            Kind::DrivenForecaster(model) => json!({
                "inputs": model.channels(), "outputs": model.channels(), "warm_up": model.warm_up(),
                "known_inputs": model.inputs(),
            }),
            Kind::LatticeForecaster(model) => json!({ "warm_up": model.warm_up() }),
            Kind::Classifier(model) => json!({ "inputs": model.esn().inputs(), "outputs": model.classes() }),
            Kind::SequenceRegressor(model) => json!({ "inputs": model.inputs(), "outputs": model.outputs() }),
            Kind::Series(model) => json!({
                "inputs": model.channels(), "outputs": model.channels(),
                "horizon": model.horizon(), "reports": model.reports(),
                "verdicts": Vec::from_iter((0..model.channels()).map(|channel| model.verdict(channel))),
            }),
            Kind::Collection(all) => json!({
                "horizon": all.horizon(), "verdicts": [all.verdict()], "ids": all.ids(),
                "reports": Vec::from_iter(all.models().iter().map(|model| model.as_ref().ok().map(|one| one.reports()))),
            }),
            Kind::SequenceClassifier(model) => json!({
                "inputs": model.channels(), "outputs": model.classes(),
                "held_out_error": model.vectors().held_out_error(),
            }),
            Kind::VectorClassifier(model) => json!({
                "inputs": model.features(), "outputs": model.classes(), "held_out_error": model.held_out_error(),
            }),
            _ => Value::Null,
        })
    }

    fn recipe(&self) -> Result<Json> {
        match &*self.0 {
            Kind::Classifier(model) if model.bank().is_some() => Json::of(&model.bank()),
            Kind::LatticeForecaster(model) => Json::of(model.spec()),
            _ => Json::of(self.parts()?.0),
        }
    }

    /// What the fit chose, as its fields and in words.
    fn report(&self) -> Result<Option<(Json, String)>> {
        self.fit_report().map(|report| Ok((Json::of(report)?, report.to_string()))).transpose()
    }

    fn half_widths(&self, level: f64) -> Result<Vec<f64>> {
        let unchosen =
            || Failure::Value("only a fit that chose its settings knows its held-out errors".into());
        Ok(self.fit_report().ok_or_else(unchosen)?.half_widths(level)?)
    }

    fn check_scale(&self, history: Array) -> Result<()> {
        let ranges = match &*self.0 {
            Kind::DrivenForecaster(model) => model.ranges(),
            _ => of_kind!(self, Forecaster).input_ranges(),
        };
        Ok(echoform::screen::check_scale(history.with_gaps(), ranges)?)
    }

    /// The step and the channel of a regressor's first input that is far outside its training range, and that range.
    fn first_far(&self, inputs: Array) -> Result<Option<(usize, usize, [f64; 2])>> {
        let ranges = of_kind!(self, Regressor).input_ranges();
        Ok(inputs.view().column_iter().enumerate().find_map(|(step, values)| {
            let channel = values.iter().zip(ranges).position(|(&value, &range)| is_far(value, range))?;
            Some((step, channel, ranges[channel]))
        }))
    }

    /// The readout's weights and intercept.
    fn readout(&self) -> Result<(Steps, Vec<f64>)> {
        let readout = match &*self.0 {
            Kind::LatticeForecaster(model) => model.readout(),
            _ => self.parts()?.2,
        };
        Ok((Steps::upright(&readout.weights()), readout.intercept().as_slice().to_vec()))
    }

    /// The recurrent weights, with the gain, the input weights and the bias of each reservoir.
    fn reservoirs(&self) -> Result<Vec<(Steps, Steps, Vec<f64>)>> {
        let each = self.parts()?.1.reservoirs().iter().map(|reservoir| {
            let recurrent = reservoir.recurrent_weights().to_dense() * reservoir.dynamics().gain;
            let input = reservoir.input_weights().to_dense();
            (Steps::upright(&recurrent), Steps::upright(&input), reservoir.bias().to_vec())
        });
        Ok(each.collect())
    }
}
