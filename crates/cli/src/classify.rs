//! `echoform classify`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use echoform::evidence::{SequenceClassifier, SequenceSpec};
use echoform::file::Names;
use echoform::nalgebra::DMatrix;
use echoform::readout::{Margin, Penalty, Ridge, Separator};
use echoform::{Classifier, Esn, metrics};
use echoform_data::table::LongForm;
use echoform_data::{Labelled, Sequences};
use serde_json::json;

use crate::chart;
use crate::input::{Format, in_file, is_ts};
use crate::output::{aligned, check_outputs, note, print, print_json};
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
/// class and its channels. All settings are chosen on the training set alone.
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
    /// The column that tells the sequences apart [default: one named id, sequence, series, case or the like]
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// The column of classes [default: one named label, class or the like]
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// The channels to use, by name or number [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// Save the model, for `echoform predict`
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    /// Draw the confusion matrix
    #[arg(long, value_name = "FILE.svg")]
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

/// Any model that labels whole sequences.
pub enum SequenceModel {
    Readout(Box<Classifier>),
    Conceptors(Box<SequenceClassifier>),
}

impl SequenceModel {
    /// `None` if this kind of model labels no sequences.
    pub fn load(path: &Path, kind: &str) -> Result<Option<Self>> {
        Ok(match kind {
            "classifier" => Some(Self::Readout(Classifier::load(path)?.into())),
            "sequence_classifier" => Some(Self::Conceptors(SequenceClassifier::load(path)?.into())),
            _ => None,
        })
    }

    fn save(&self, path: &Path) -> echoform::Result<()> {
        match self {
            Self::Readout(model) => model.save(path),
            Self::Conceptors(model) => model.save(path),
        }
    }

    pub fn predict(&self, sequences: &[DMatrix<f64>]) -> Result<Vec<usize>> {
        // In parts, so that the memory does not grow with their number.
        let predict = |part: &[DMatrix<f64>]| match self {
            Self::Readout(model) => model.predict_many(part),
            Self::Conceptors(model) => model.predict_many(part),
        };
        Ok(sequences.chunks(1000).map(predict).collect::<Result<Vec<_>, _>>()?.concat())
    }
}

impl Classify {
    pub fn run(self) -> Result<()> {
        check_outputs(&[self.save.as_ref(), self.plot.as_ref()], &[&self.train, &self.test])?;
        let mut form = LongForm::default().columns(self.columns.clone());
        (form.id, form.label) = (self.id.clone(), self.label.clone());
        let train = self.format.sequences(&self.train, &form)?;
        if form.columns.is_empty() && !is_ts(&self.test) {
            form.columns.clone_from(&train.channels);
        }
        let test = self.format.sequences(&self.test, &form)?.set;
        let test =
            test.with_classes(&train.set.classes).map_err(|error| in_file(&self.test)(error.into()))?;
        let (classes, [channels, found]) =
            (&train.set.classes, [&train.set, &test].map(|set| set.sequences[0].nrows()));
        ensure!(found == channels, "the test set has {found} channels, but the training set has {channels}");
        let count = classes.len();
        ensure!(
            (2..=MAX_CLASSES).contains(&count),
            "the training set must have 2 to {MAX_CLASSES} classes, not {count}"
        );
        note(format_args!(
            "{} training sequences, {channels} channels, {count} classes",
            train.set.labels.len()
        ));

        let model = self.fit(&train)?;
        if let Some(path) = &self.save {
            // The chosen channels of a .ts file go by their numbers.
            let inputs = if train.channels.is_empty() { self.columns.clone() } else { train.channels };
            Names::new(inputs, classes).save_with(path, |path| model.save(path))?;
        }
        self.report(&model.predict(&test.sequences)?, &test)
    }

    fn fit(&self, Sequences { set, channels, .. }: &Sequences) -> Result<SequenceModel> {
        let numbers: Vec<_> = (1..=set.sequences[0].nrows()).map(|number| number.to_string()).collect();
        let names = [channels, &self.columns].into_iter().find(|names| !names.is_empty()).unwrap_or(&numbers);
        let symmetry = self.rules.of_classes(names, set.classes.len())?;
        let (Search { seed, nodes, .. }, count) = (&self.search, set.labels.len());
        let (usual, most) = match self.method {
            Method::Ridge => (500, MAX_STATES / count),
            Method::Margin => (150, MAX_STATES / count),
            Method::Conceptors => {
                ensure!(
                    symmetry.is_none() && nodes.is_none(),
                    "--method conceptors takes no --symmetry or --nodes"
                );
                let model = SequenceSpec::default().seed(*seed).fit(&set.sequences, &set.labels)?;
                return Ok(SequenceModel::Conceptors(model.into()));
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
        Ok(SequenceModel::Readout(tuned.readout(readout).fit_classifier(&set.sequences, &set.labels)?.into()))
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
