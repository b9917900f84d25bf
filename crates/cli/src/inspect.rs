//! `echoform inspect`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use echoform::evidence::VectorClassifier;
use echoform::file::{Model, NamedModel, header};
use echoform::memory::Memory;
use echoform::reservoir::Reservoir;
use echoform::series::SeriesModel;
use echoform::stream::StreamClassifier;
use echoform::{Esn, EsnSpec, Real, Regressor};
use serde_json::{Value, json};

use crate::forecast;
use crate::given::Given;
use crate::input::load;
use crate::output::{print, print_json, short};

/// Check a model file, and describe the model in it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  echoform inspect power.json")]
pub struct Inspect {
    /// A model file of any kind
    model: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// In the order in which they are shown.
type Facts = Vec<(&'static str, Value)>;

impl Inspect {
    pub fn run(self, given: &Given) -> Result<()> {
        given.refuse(&["threads"], "inspect")?;
        let path = self.model.as_path();
        let NamedModel { model, names } = load(path)?;
        let header = header(path)?;
        let mut facts = vec![
            ("kind", json!(header.kind)),
            ("version", json!(header.version)),
            ("precision", json!(header.precision)),
        ];
        let named =
            [("id_names", &names.ids), ("input_names", &names.inputs), ("output_names", &names.outputs)];
        facts.extend(named.iter().filter(|pair| !pair.1.is_empty()).map(|&(key, names)| (key, json!(names))));
        facts.extend(names.step.iter().map(|step| ("step", json!(step))));
        facts.extend(described(&model, &names.outputs)?);
        if self.json {
            return print_json(&facts.into_iter().collect());
        }
        facts.iter().try_for_each(|(key, value)| show(key, value, 0))
    }
}

fn described(model: &Model, outputs: &[String]) -> Result<Facts> {
    Ok(match model {
        Model::Series(model) => series(model, outputs),
        Model::Collection(collection) => vec![
            ("horizon", json!(collection.horizon())),
            ("series", json!(collection.models().len())),
            ("failed", json!(collection.models().iter().filter(|model| model.is_err()).count())),
            ("verdict", json!(collection.verdict())),
        ],
        Model::Regressor(model) => regressor(model),
        Model::Learner(model) => regressor(&model.regressor()?),
        Model::Forecaster(model) => {
            let sizes =
                [("inputs", model.channels()), ("outputs", model.channels()), ("warm_up", model.warm_up())];
            echo_state(&sizes, model.esn(), model.spec())
        }
        Model::LatticeForecaster(model) => vec![
            ("warm_up", json!(model.warm_up())),
            ("features", json!(model.esn().features())),
            ("recipe", json!(model.spec())),
        ],
        Model::DrivenForecaster(model) => {
            let sizes = [
                ("outputs", model.channels()),
                ("known_inputs", model.inputs()),
                ("warm_up", model.warm_up()),
            ];
            let parameters = vec![("parameter_ranges", json!(model.parameter_ranges()))];
            [parameters, echo_state(&sizes, model.esn(), model.spec())].concat()
        }
        Model::Classifier(model) if let Some(recipe) = model.bank() => {
            bank([("inputs", model.esn().inputs()), ("classes", model.classes())], recipe)
        }
        Model::SequenceRegressor(model) => {
            bank([("inputs", model.inputs()), ("outputs", model.outputs())], model.bank())
        }
        Model::Classifier(model) => echo_state(
            &[("inputs", model.esn().inputs()), ("classes", model.classes())],
            model.esn(),
            model.spec(),
        ),
        Model::SequenceClassifier(model) => {
            let own = vec![("inputs", json!(model.channels())), ("encoding", json!(model.encoding()))];
            [own, vectors(model.vectors())].concat()
        }
        Model::VectorClassifier(model) => vectors(model),
        Model::StreamClassifier(model) => stream(model),
        Model::StreamClassifierF32(model) => stream(model),
        Model::Memory(model) => memory(model),
        Model::MemoryF32(model) => memory(model),
        Model::FeatureMemory(model) => {
            let sizes = [
                ("nodes", model.nodes()),
                ("features", model.features()),
                ("patterns", model.recall().len()),
            ];
            sizes.map(|(key, size)| (key, json!(size))).into()
        }
        other => bail!("a model of kind {:?} has no description", other.kind()),
    })
}

fn series(model: &SeriesModel, names: &[String]) -> Facts {
    let name = |row: usize| names.get(row).cloned().unwrap_or(format!("channel {}", row + 1));
    let names: Vec<_> = (0..model.channels()).map(name).collect();
    vec![("horizon", json!(model.horizon())), ("columns", forecast::facts(model, &names).into())]
}

fn regressor(model: &Regressor) -> Facts {
    let sizes = [("inputs", model.inputs()), ("outputs", model.outputs()), ("warm_up", model.warm_up())];
    echo_state(&sizes, model.esn(), model.spec())
}

fn echo_state(sizes: &[(&'static str, usize)], esn: &Esn, spec: &EsnSpec) -> Facts {
    let mut recipe = json!(spec);
    let order = spec.symmetry.as_ref().map(|symmetry| json!({ "order": symmetry.order() }));
    recipe["symmetry"] = order.unwrap_or_default();
    // A user's own weights are too many to show.
    let layers = recipe["layers"].as_array_mut().into_iter().flatten();
    layers.for_each(|layer| *layer = layer.get("random").cloned().unwrap_or(json!("own weights")));
    let sizes = sizes.iter().copied().chain([("nodes", esn.nodes()), ("features", esn.features())]);
    sizes.map(|(key, size)| (key, json!(size))).chain([("recipe", recipe)]).collect()
}

fn bank(sizes: [(&'static str, usize); 2], bank: &echoform::Bank) -> Facts {
    let symmetry = bank.symmetry.as_ref().map(|symmetry| json!({ "order": symmetry.order() }));
    let recipe = json!({ "method": "bank", "seed": bank.seed, "symmetry": symmetry });
    let sizes = sizes.map(|(key, size)| (key, json!(size)));
    sizes.into_iter().chain([("nodes", json!(bank.nodes)), ("recipe", recipe)]).collect()
}

fn vectors(model: &VectorClassifier) -> Facts {
    vec![
        ("classes", json!(model.classes())),
        ("features", json!(model.features())),
        ("apertures", json!(model.apertures())),
        ("rule", json!(model.rule())),
        ("held_out_error", json!(model.held_out_error())),
    ]
}

fn reservoir<T: Real>(reservoir: &Reservoir<T>) -> Facts {
    vec![
        ("inputs", json!(reservoir.inputs())),
        ("nodes", json!(reservoir.nodes())),
        ("dynamics", json!(reservoir.dynamics())),
    ]
}

fn stream<T: Real>(model: &StreamClassifier<T>) -> Facts {
    let own = vec![("classes", json!(model.readout().outputs())), ("input_scheme", json!(model.input()))];
    [reservoir(model.reservoir()), own].concat()
}

fn memory<T: Real>(model: &Memory<T>) -> Facts {
    let patterns =
        model.library().iter().map(|(name, _, aperture)| json!({ "name": name, "aperture": aperture }));
    [reservoir(model.reservoir()), vec![("patterns", patterns.collect())]].concat()
}

/// Prints a value on its key's line if it fits there, and otherwise part by part below it.
fn show(key: &str, value: &Value, depth: usize) -> Result<()> {
    let (key, line) = (format!("{:1$}{2}", "", 2 * depth, key.replace('_', " ")), inline(value));
    let mut parts: Vec<(String, &Value)> = match value {
        Value::Object(fields) if line.len() > 80 => {
            fields.iter().map(|(key, field)| (key.clone(), field)).collect()
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            (1..).map(|number| number.to_string()).zip(items).collect()
        }
        _ => return print(format_args!("{key:26} {line}")),
    };
    parts.sort_by_key(|part| part.0 != "name");
    print(key)?;
    parts.iter().try_for_each(|(key, part)| show(key, part, depth + 1))
}

fn inline(value: &Value) -> String {
    let parts: Vec<_> = match value {
        Value::Null => return "none".into(),
        Value::String(text) => return text.clone(),
        Value::Number(number) if number.is_f64() => return number.as_f64().map(short).unwrap_or_default(),
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| format!("{} {}", key.replace('_', " "), inline(field))).collect()
        }
        other => return other.to_string(),
    };
    parts.join(", ")
}
