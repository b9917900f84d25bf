//! The bank on the sets of the UCR and UEA archives, beside the convolution methods of aeon.

mod report;
mod sets;

use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result};
use cpu_time::ProcessTime;
use echoform::{Bank, metrics};
use serde::{Deserialize, Serialize};

use self::sets::Set;
use crate::experiment::{Experiment, Run, workspace};
use crate::progress::Progress;
use crate::venv;

/// The flags of `archive`.
#[derive(Debug, clap::Args)]
pub struct Archive {
    /// A folder with NAME_TRAIN and NAME_TEST files, .ts or .tsv, in it or in its folders
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// Only these sets [default: all, or with --quick the three smallest]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    sets: Vec<String>,
    /// Sizes to run beside the default one
    #[arg(long, value_name = "N,N", value_delimiter = ',')]
    nodes: Vec<usize>,
    /// Train on only the first N cases of each class
    #[arg(long, value_name = "N", conflicts_with_all = ["peers", "published"])]
    per_class: Option<usize>,
    /// Also run these, on one thread. It installs aeon under target/, and takes only sets of equal lengths
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = ["MiniRocket", "MultiRocket-Hydra"])]
    peers: Vec<String>,
    /// Accuracies to compare with: a column `set`, and one for each method
    #[arg(long, value_name = "FILE.csv")]
    published: Option<PathBuf>,
}

const ROWS: &str = "rows.jsonl";

/// One method on one set.
#[derive(Serialize, Deserialize)]
struct Row {
    set: String,
    method: String,
    accuracy: f64,
    /// The CPU time of the fit and the prediction together.
    seconds: Option<f64>,
    /// The mean of the highest probability, which for a calibrated model is its accuracy.
    confidence: Option<f64>,
}

impl Experiment for Archive {
    const NAME: &str = "archive";

    fn measure(&self, run: &Run) -> Result<()> {
        let sets = sets::find(&self.data, &self.sets, run.quick)?;
        let python = (!self.peers.is_empty()).then(|| venv::install("archive")).transpose()?;
        let (progress, mut rows) = (Progress::new("sets", sets.len()), Vec::new());
        for set in &sets {
            rows.extend(self.ours(set, run.seed).with_context(|| set.name.clone())?);
            progress.advance(1);
        }
        if let Some(python) = python {
            let mut command = venv::command(&python);
            command.arg("-B").arg(workspace().join("benches/archive/peers.py"));
            command
                .args([run.seed.to_string(), self.peers.join(",")])
                .args(sets.iter().map(|set| &set.train));
            let output = command.stderr(Stdio::inherit()).output()?;
            rows.extend(
                serde_json::from_slice::<Vec<Row>>(&output.stdout).context("peers.py failed; see above")?,
            );
        }
        if let Some(path) = &self.published {
            let published =
                sets::published(path).with_context(|| format!("cannot read {}", path.display()))?;
            let known = published.into_iter().filter(|(name, ..)| sets.iter().any(|set| set.name == *name));
            rows.extend(known.map(|(set, method, accuracy)| Row {
                set,
                method: format!("{method}, published"),
                accuracy,
                seconds: None,
                confidence: None,
            }));
        }
        run.write_rows(ROWS, &rows)
    }

    fn report(&self, run: &Run) -> Result<()> {
        let rows: Vec<Row> = run.read_rows(ROWS)?;
        let scores = rows.iter().map(|row| (&*row.set, &*row.method, (row.accuracy, row.seconds)));
        report::write(run, &report::Table::new(scores))
    }
}

impl Archive {
    fn ours(&self, set: &Set, seed: u64) -> Result<Vec<Row>> {
        let [train, test] = set.read(self.per_class)?;
        let row = |nodes: Option<usize>| {
            let start = ProcessTime::try_now()?;
            let model =
                Bank::default().nodes(nodes).seed(seed).fit_classifier(&train.sequences, &train.labels)?;
            let chances = model.probabilities(&test.sequences)?;
            let seconds = Some(start.try_elapsed()?.as_secs_f64());
            let (predicted, highest): (Vec<_>, Vec<_>) =
                chances.column_iter().map(|case| case.argmax()).unzip();
            Ok(Row {
                set: set.name.clone(),
                method: nodes.map_or("echoform".into(), |nodes| format!("echoform, {nodes} nodes")),
                accuracy: metrics::accuracy(&predicted, &test.labels)?,
                seconds,
                confidence: Some(highest.iter().sum::<f64>() / highest.len() as f64),
            })
        };
        std::iter::once(None).chain(self.nodes.iter().copied().map(Some)).map(row).collect()
    }
}
