//! `echoform classify`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use echoform::evidence::SequenceSpec;
use echoform::file::{Model, NamedModel, Names};
use echoform::nalgebra::DMatrix;
use echoform::readout::{Margin, Penalty, Ridge, Separator};
use echoform::{Esn, metrics};
use echoform_data::table::LongForm;
use echoform_data::{Labelled, Sequences};
use serde_json::json;

use crate::chart;
use crate::destination::{check_outputs, svg};
use crate::given::{Given, TABLE_OPTIONS};
use crate::input::{Format, is_ts};
use crate::output::{aligned, list, note, print, print_json};
use crate::search::Search;
use crate::symmetry::Rules;

const MAX_CLASSES: usize = 1000;
/// The search sees about this many sequences at most.
const SEARCHED: usize = 600;
/// The most training sequences times nodes, whose pooled states are held in memory.
const MAX_STATES: usize = 4_000_000;

/// Learn to label sequences, and print the accuracy and the confusion matrix on a test set
///
/// A file is in the UEA/UCR .ts format, or a long table: one row per step, with columns for the sequence, its
/// class and its channels. A table with no header has one sequence a row, after its class, as UCR's .tsv does. All settings are chosen on the training set alone.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echoform classify Vowels_TRAIN.ts Vowels_TEST.ts
  echoform classify train.csv test.csv --id walk --label person --method margin --json")]
pub struct Classify {
    /// The sequences to learn from
    train: PathBuf,
    /// The sequences to be scored on
    test: PathBuf,
    /// How the classes are told apart
    #[arg(long, visible_alias = "readout", value_enum, default_value = "ridge")]
    method: Method,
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
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    rules: Rules,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    /// Ridge regression on the pooled states
    Ridge,
    /// A soft margin between the pooled states
    Margin,
    /// The evidence of one conceptor per class. It chooses its own reservoir, so it has no --budget or --nodes
    #[value(alias = "conceptor")]
    Conceptors,
}

/// The class of each sequence.
pub fn labels(model: &Model, sequences: &[DMatrix<f64>]) -> Result<Vec<usize>> {
    // In parts, so that the memory does not grow with their number.
    let predict = |part: &[DMatrix<f64>]| match model {
        Model::Classifier(model) => Ok(model.predict_many(part)?),
        Model::SequenceClassifier(model) => Ok(model.predict_many(part)?),
        other => bail!("a {} labels no sequences", other.kind()),
    };
    Ok(sequences.chunks(1000).map(predict).collect::<Result<Vec<_>>>()?.concat())
}

impl Classify {
    pub fn run(self, given: &Given) -> Result<()> {
        if matches!(self.method, Method::Conceptors) {
            given.refuse(&["budget", "nodes", "symmetry"], "--method conceptors")?;
        }
        if is_ts(&self.train) && is_ts(&self.test) {
            given.refuse(&TABLE_OPTIONS, ".ts files")?;
        }
        check_outputs(&[self.save.as_ref(), self.plot.as_ref()], &[&self.train, &self.test])?;
        let mut form = LongForm::default().columns(self.columns.clone());
        (form.id, form.label) = (self.id.clone(), self.label.clone());
        let train = self.format.sequences(&self.train, &form, &[])?;
        let test = self.format.sequences(&self.test, &form, &train.channels)?.set;
        let (classes, [channels, found]) =
            (&train.set.classes, [&train.set, &test].map(|set| set.sequences[0].nrows()));
        ensure!(found == channels, "the test set has {found} channels, but the training set has {channels}");
        let count = classes.len();
        ensure!(
            (2..=MAX_CLASSES).contains(&count),
            "the training set must have 2 to {MAX_CLASSES} classes, not {count}"
        );
        let test = with_new_classes_last(test, classes)?;
        // The chosen channels of a .ts file go by their numbers.
        let inputs = if train.channels.is_empty() { &self.columns } else { &train.channels };
        let named = if inputs.is_empty() { String::new() } else { format!(" ({})", list(inputs)) };
        note(format_args!(
            "{} training sequences, {channels} channels{named}, {count} classes",
            train.set.labels.len()
        ));

        let named = NamedModel::new(self.fit(&train)?, Names::new(inputs, classes));
        self.save.iter().try_for_each(|path| named.save(path))?;
        self.report(&labels(&named.model, &test.sequences)?, &test)
    }

    fn fit(&self, Sequences { set, channels, .. }: &Sequences) -> Result<Model> {
        let numbers: Vec<_> = (1..=set.sequences[0].nrows()).map(|number| number.to_string()).collect();
        let names = [channels, &self.columns].into_iter().find(|names| !names.is_empty()).unwrap_or(&numbers);
        let symmetry = self.rules.of_classes(names, set.classes.len())?;
        let (Search { seed, nodes, .. }, count) = (&self.search, set.labels.len());
        let (usual, most) = match self.method {
            Method::Ridge => (500, MAX_STATES / count),
            Method::Margin => (150, MAX_STATES / count),
            Method::Conceptors => {
                return Ok(SequenceSpec::default().seed(*seed).fit(&set.sequences, &set.labels)?.into());
            }
        };
        let nodes = nodes.unwrap_or((MAX_STATES / 4 / count).clamp(20, usual));
        ensure!(
            nodes <= most,
            "with this method and {count} sequences the limit is {most} nodes, not {nodes}; give --nodes"
        );
        let spec = Esn::spec(nodes).seed(*seed).symmetry(symmetry);

        // Both methods search by ridge regression, whose folds cost next to nothing.
        let searched = set.thinned(SEARCHED);
        let tuning = spec.tune().budget(self.search.budget).watch(self.search.watcher());
        let tuned = tuning.classifier(&searched.sequences, &searched.labels)?.model.spec().clone();
        let readout = match (self.method, tuned.readout) {
            (Method::Margin, Separator::Ridge(Ridge { penalty: Penalty::Fixed(penalty), .. })) => {
                Margin::default().penalty(penalty).into()
            }
            _ => spec.readout,
        };
        Ok(tuned.readout(readout).fit_classifier(&set.sequences, &set.labels)?.into())
    }

    fn report(&self, predicted: &[usize], Labelled { labels, classes, .. }: &Labelled) -> Result<()> {
        let accuracy = metrics::accuracy(predicted, labels)?;
        let counts = metrics::confusion(predicted, labels, classes.len())?;
        let (right, total) = (counts.trace(), labels.len());
        let title = format!("Accuracy: {:.2}% ({right} of {total})", 100.0 * accuracy);
        if let Some(path) = &self.plot {
            chart::confusion(path, &title, classes, &counts)?;
        }
        let rows: Vec<Vec<_>> = counts.row_iter().map(|row| row.iter().copied().collect()).collect();
        if self.json {
            return print_json(
                &json!({ "accuracy": accuracy, "correct": right, "total": total, "classes": classes, "confusion": rows }),
            );
        }
        let mut table = vec![[&["true \\ predicted".into()], &classes[..]].concat()];
        let line = |(class, row): (&String, &Vec<usize>)| {
            [class.clone()].into_iter().chain(row.iter().map(usize::to_string)).collect()
        };
        table.extend(classes.iter().zip(&rows).map(line));
        print(format_args!("{title}\n\nConfusion matrix:\n{}", aligned(&table)))
    }
}

/// Numbers a test set's labels by the training `classes`. No model can name a class that is not among them.
fn with_new_classes_last(test: Labelled, classes: &[String]) -> Result<Labelled> {
    let is_new = |&(label, name): &(usize, &String)| !classes.contains(name) && test.labels.contains(&label);
    let new: Vec<_> = test.classes.iter().enumerate().filter(is_new).map(|(_, name)| name.clone()).collect();
    ensure!(new != [""], "the test set has no classes; to label it, give --save and run `echoform predict`");
    ensure!(
        new.len() <= MAX_CLASSES && test.labels.iter().any(|&label| classes.contains(&test.classes[label])),
        "the test set's classes ({}) are not among the training classes ({})",
        list(&new),
        list(classes)
    );
    if !new.is_empty() {
        note(format_args!("not among the training classes, so counted as wrong: {}", list(&new)));
    }
    Ok(test.with_classes(&[classes, &new].concat())?)
}
