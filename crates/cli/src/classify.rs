//! `echoform classify`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use echoform::classify::{self, ClassifierSpec, cross_validate};
use echoform::file::{Model, NamedModel, Names};
use echoform::{Bank, SequenceRegressor, metrics};
use echoform_data::Sequences;
use echoform_data::table::LongForm;
use serde_json::json;

use crate::confusion::{self, MAX_CLASSES, with_new_classes_last};
use crate::destination::{check_outputs, svg};
use crate::export::Device;
use crate::given::{Given, TABLE_OPTIONS};
use crate::input::{Format, is_ts};
use crate::output::{list, note, print, print_json, short};
use crate::search::{Search, count};
use crate::symmetry::Rules;

/// Learn to label sequences, and print the accuracy and the confusion matrix
///
/// A file is in the UEA/UCR .ts format, or a long table: one row per step, with columns for the sequence, its
/// class and its channels. A table with no header has one sequence a row, after its class, as UCR's .tsv does. From a .ts
/// file with targets in place of classes, it learns those numbers. All settings are chosen on the training set alone.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echoform classify Vowels_TRAIN.ts Vowels_TEST.ts
  echoform classify walks.csv --save walks.json
  echoform classify train.csv test.csv --id walk --label person --method margin --json")]
pub struct Classify {
    /// The sequences to learn from
    train: PathBuf,
    /// The sequences to be scored on [default: the training set, by cross-validation in five folds]
    test: Option<PathBuf>,
    /// How the classes are told apart [default: bank, or ridge with --budget, --max-bytes or --precision f32]
    #[arg(long, visible_alias = "readout", value_enum)]
    method: Option<Method>,
    /// The columns that tell the sequences apart [default: one named id, sequence, series, case or the like]
    #[arg(long, value_name = "A,B")]
    id: Option<String>,
    /// The column of classes [default: one named label, class or the like]
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// The channels to use, by name or number [default: all that vary within a sequence, but for counters]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// Save the model, for `echoform predict`
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    /// Draw the confusion matrix
    #[arg(long, value_name = "FILE.svg", value_parser = svg)]
    plot: Option<PathBuf>,
    /// Print JSON, with `accuracy` as a fraction
    #[arg(long)]
    json: bool,
    /// The source of all random draws. The same seed gives the same result
    #[arg(long, help_heading = "Tuning", default_value_t = 0)]
    seed: u64,
    /// How many reservoir settings ridge and margin try [default: 48]
    #[arg(long, help_heading = "Tuning", value_name = "N", value_parser = count(10_000))]
    budget: Option<usize>,
    /// The bank's threshold nodes, or the reservoir's nodes [default: by the size of the data; 4096 for most banks]
    #[arg(long, help_heading = "Tuning", value_name = "N", value_parser = count(1 << 15))]
    nodes: Option<usize>,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    rules: Rules,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    /// Linear memories at many time scales, pooled by threshold crossings: the most accurate, and the fastest
    Bank,
    /// Ridge regression on the pooled states of one tuned reservoir
    Ridge,
    /// A soft margin between those states
    Margin,
    /// The evidence of one conceptor per class. It chooses its own reservoir, so it has no --budget or --nodes
    #[value(alias = "conceptor")]
    Conceptors,
}

impl Classify {
    pub fn run(self, given: &Given) -> Result<()> {
        match self.method {
            Some(Method::Bank) => given.refuse(&["budget"], "--method bank")?,
            Some(Method::Conceptors) => {
                given.refuse(&["budget", "nodes", "symmetry"], "--method conceptors")?
            }
            _ => {}
        }
        let files = Vec::from_iter([&*self.train].into_iter().chain(self.test.as_deref()));
        if files.iter().all(|file| is_ts(file)) {
            given.refuse(&TABLE_OPTIONS, ".ts files")?;
        }
        check_outputs(self.save.as_ref(), self.plot.as_ref(), &files)?;
        let mut form = LongForm::default().columns(self.columns.clone());
        (form.id, form.label) = (self.id.clone(), self.label.clone());
        let train = self.format.sequences(&self.train, &form, &[])?;
        let test =
            self.test.as_ref().map(|test| self.format.sequences(test, &form, &train.channels)).transpose()?;
        let [channels, found] =
            [&train, test.as_ref().unwrap_or(&train)].map(|data| data.set.sequences[0].nrows());
        ensure!(found == channels, "the test set has {found} channels, but the training set has {channels}");

        let inputs = self.inputs(&train);
        let named = if inputs.is_empty() { String::new() } else { format!(" ({})", list(inputs)) };
        let sizes = format!("{} training sequences, {channels} channels{named}", train.ids.len());
        if train.targets.is_empty() {
            note(format_args!("{sizes}, {} classes", train.set.classes.len()));
            return self.label(&train, test);
        }
        given.refuse(&["method", "budget", "plot"], "a file with targets")?;
        ensure!(!self.device.is_set(), "--precision f32 and --max-bytes do not apply to a file with targets");
        note(format_args!("{sizes}, with targets"));
        self.regress(&train, test.as_ref())
    }

    fn label(&self, train: &Sequences, test: Option<Sequences>) -> Result<()> {
        let (set, classes) = (&train.set, train.set.classes.len());
        ensure!(
            (2..=MAX_CLASSES).contains(&classes),
            "the training set must have 2 to {MAX_CLASSES} classes, not {classes}"
        );
        let test = test.map(|test| with_new_classes_last(test.set, &set.classes)).transpose()?;
        let fit_all = || {
            let model = self.classifier(train, &Vec::from_iter(0..set.labels.len()))?;
            self.saved(model, train, &set.classes)
        };
        let predicted = match &test {
            Some(test) => classify::predict(&fit_all()?, &test.sequences)?,
            None => {
                self.save.as_ref().map(|_| fit_all()).transpose()?;
                cross_validate(&set.labels, self.seed, |known, held| {
                    let held = held.iter().map(|&case| &set.sequences[case]);
                    anyhow::Ok(classify::predict(&self.classifier(train, known)?, held)?)
                })?
            }
        };
        confusion::report(
            &predicted,
            test.as_ref().unwrap_or(set),
            test.is_none(),
            self.plot.as_deref(),
            self.json,
        )
    }

    fn regress(&self, train: &Sequences, test: Option<&Sequences>) -> Result<()> {
        let truth = &test.unwrap_or(train).targets;
        ensure!(
            !truth.is_empty(),
            "the test set has no targets; to predict them, give --save and run `echoform predict`"
        );
        let fit_all = || {
            let model = self.regressor(train, &Vec::from_iter(0..train.targets.len()))?;
            self.saved(model.clone().into(), train, &["target".into()]).map(|_| model)
        };
        let predicted: Vec<f64> = match test {
            Some(test) => fit_all()?.predict_many(&test.set.sequences)?.data.into(),
            None => {
                self.save.as_ref().map(|_| fit_all()).transpose()?;
                cross_validate(&train.set.labels, self.seed, |known, held| {
                    let held = held.iter().map(|&case| &train.set.sequences[case]);
                    anyhow::Ok(self.regressor(train, known)?.predict_many(held)?.data.into())
                })?
            }
        };
        let (rmse, mae, total) =
            (metrics::rmse(&predicted, truth)?, metrics::mae(&predicted, truth)?, truth.len());
        // Targets that are all the same have none.
        let r_squared = metrics::r_squared(&predicted, truth).ok();
        if self.json {
            return print_json(
                &json!({ "rmse": rmse, "mae": mae, "r2": r_squared, "total": total, "cross_validated": test.is_none() }),
            );
        }
        let kind = if test.is_some() { "test" } else { "cross-validated" };
        let explained = r_squared.map_or(String::new(), |share| format!(", R² {share:.3}"));
        print(format_args!(
            "RMSE {}, MAE {}{explained}, over {total} {kind} sequences",
            short(rmse),
            short(mae)
        ))
    }

    fn classifier(&self, train: &Sequences, cases: &[usize]) -> Result<Model> {
        let labels = Vec::from_iter(cases.iter().map(|&case| train.set.labels[case]));
        let method = match (self.method, self.budget) {
            (Some(Method::Bank), _) => classify::Method::Bank,
            (None, None) if !self.device.is_set() => classify::Method::Bank,
            (Some(Method::Ridge) | None, _) => classify::Method::Ridge,
            (Some(Method::Margin), _) => classify::Method::Margin,
            (Some(Method::Conceptors), _) => classify::Method::Conceptors,
        };
        let classes = labels.iter().max().map_or(0, |highest| highest + 1);
        let symmetry = self.rules.of_classes(&self.channels(train), classes)?;
        let mut spec =
            ClassifierSpec::default().method(method).nodes(self.nodes).seed(self.seed).symmetry(symmetry);
        (spec.precision, spec.max_bytes) = (self.device.precision, self.device.max_bytes);
        spec.budget = self.budget.unwrap_or(spec.budget);
        let watcher = Search { seed: spec.seed, budget: spec.budget, nodes: spec.nodes }.watcher();
        Ok(spec.fit_watched(cases.iter().map(|&case| &train.set.sequences[case]), &labels, watcher)?)
    }

    fn regressor(&self, train: &Sequences, cases: &[usize]) -> Result<SequenceRegressor> {
        let targets = Vec::from_iter(cases.iter().map(|&case| train.targets[case]));
        let symmetry = self.rules.of_classes(&self.channels(train), 1)?;
        let bank = Bank::default().nodes(self.nodes).seed(self.seed).symmetry(symmetry);
        Ok(bank.fit_regressor(cases.iter().map(|&case| &train.set.sequences[case]), &targets)?)
    }

    /// The `model` again, once it is saved if that was asked for.
    fn saved(&self, model: Model, train: &Sequences, outputs: &[String]) -> Result<Model> {
        let named = NamedModel::new(model, Names::new(self.inputs(train), outputs));
        self.save.iter().try_for_each(|path| named.save(path))?;
        Ok(named.model)
    }

    /// The names that a model keeps. The chosen channels of a .ts file go by their numbers.
    fn inputs<'a>(&'a self, train: &'a Sequences) -> &'a [String] {
        if train.channels.is_empty() { &self.columns } else { &train.channels }
    }

    /// The names that a symmetry's rule may use.
    fn channels(&self, train: &Sequences) -> Vec<String> {
        match self.inputs(train) {
            [] => (1..=train.set.sequences[0].nrows()).map(|number| number.to_string()).collect(),
            names => names.to_vec(),
        }
    }
}
