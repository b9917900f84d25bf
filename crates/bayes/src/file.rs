//! Saved searches: versioned JSON, checked on load and written atomically.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::dimension::Domain;
use crate::model::{Fit, Hyperparameters};
use crate::search::Run;
use crate::value::Slot;
use crate::{Error, Optimizer, Outcome, Result, Space, Value, write_atomically};

const FORMAT: &str = "echoform-bayes";
const VERSION: u32 = 1;

/// Read first, so that another kind or version of file is named as such.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SearchFile {
    format: String,
    version: u32,
    seed: u64,
    initial_trials: usize,
    target: Option<f64>,
    space: Vec<DimensionFile>,
    queue: Vec<PointFile>,
    trials: Vec<TrialFile>,
    run_start: usize,
    model: Option<ModelFile>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
enum DimensionFile {
    Linear { name: String, low: f64, high: f64 },
    Log { name: String, low: f64, high: f64 },
    Integer { name: String, low: i64, high: i64 },
    Categorical { name: String, choices: Vec<String> },
}

type PointFile = BTreeMap<String, ValueFile>;

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a point's value must be a number or a choice's label")]
enum ValueFile {
    Integer(i64),
    Real(f64),
    Choice(String),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TrialFile {
    point: PointFile,
    outcome: OutcomeFile,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OutcomeFile {
    Pending,
    Failed,
    Loss(f64),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelFile {
    unguided: usize,
    fits: usize,
    results: usize,
    log_lengths: Vec<f64>,
    log_roughness: f64,
    log_noise: f64,
    log_shifts: [f64; 2],
}

impl Optimizer {
    /// Writes the search to `path`. An earlier file is replaced only once the new one is complete. It keeps its
    /// permissions, and a link to it stays a link.
    ///
    /// # Errors
    /// [`Error::Io`], and those of [`to_json`](Self::to_json).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        write_atomically(path, (self.to_json()? + "\n").as_bytes()).map_err(|source| Error::Io {
            action: "write",
            path: path.to_owned(),
            source,
        })
    }

    /// Reads a search that continues exactly as the saved one would have, pending trials included.
    ///
    /// # Errors
    /// [`Error::Io`], and those of [`from_json`](Self::from_json).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = std::fs::read_to_string(path).map_err(|source| Error::Io {
            action: "read",
            path: path.to_owned(),
            source,
        })?;
        Self::from_json(&text)
    }

    /// The text that [`save`](Self::save) writes.
    ///
    /// # Errors
    /// [`Error::Parameter`] for a target that is not finite.
    pub fn to_json(&self) -> Result<String> {
        self.check_target()?;
        serde_json::to_string_pretty(&SearchFile::describe(self)).map_err(invalid)
    }

    /// Reads the text of a saved search.
    ///
    /// # Errors
    /// [`Error::Format`] if the text is malformed, of another version, or at odds with its own space.
    pub fn from_json(text: &str) -> Result<Self> {
        // Some editors put a byte-order mark in front.
        let text = text.trim_start_matches('\u{feff}');
        let Header { format, version } = serde_json::from_str(text).map_err(invalid)?;
        if format != FORMAT {
            return Err(invalid(Error::parameter("format", format!("{format:?}"), format!("{FORMAT:?}"))));
        }
        if version != VERSION {
            return Err(invalid(Error::parameter("version", version, VERSION)));
        }
        serde_json::from_str::<SearchFile>(text).map_err(invalid)?.restore()
    }
}

fn invalid(reason: impl ToString) -> Error {
    Error::Format { reason: reason.to_string() }
}

fn at_most(name: &str, value: usize, limit: usize) -> Result<usize> {
    if value <= limit {
        Ok(value)
    } else {
        Err(invalid(Error::parameter(name, value, format!("at most {limit}"))))
    }
}

impl SearchFile {
    fn describe(optimizer: &Optimizer) -> Self {
        let space = optimizer.space();
        let point = |point: &[Slot]| {
            space.describe(point).map(|(name, value)| (name.to_owned(), value.into())).collect()
        };
        let dimensions = space.dimensions.iter().cloned().map(|dimension| {
            let name = dimension.name;
            match dimension.domain {
                Domain::Linear { low, high } => DimensionFile::Linear { name, low, high },
                Domain::Log { low, high } => DimensionFile::Log { name, low, high },
                Domain::Integer { low, high } => DimensionFile::Integer { name, low, high },
                Domain::Categorical { choices } => DimensionFile::Categorical { name, choices },
            }
        });
        let trials = optimizer.trials().map(|(trial, outcome)| TrialFile {
            point: point(&trial.point),
            outcome: match outcome {
                Outcome::Pending => OutcomeFile::Pending,
                Outcome::Failed => OutcomeFile::Failed,
                Outcome::Loss(loss) => OutcomeFile::Loss(loss),
            },
        });
        Self {
            format: FORMAT.to_owned(),
            version: VERSION,
            seed: optimizer.seed,
            initial_trials: optimizer.initial_trials,
            target: optimizer.target,
            space: dimensions.collect(),
            queue: optimizer.queue.iter().map(|queued| point(queued)).collect(),
            trials: trials.collect(),
            run_start: optimizer.run_start,
            model: optimizer.run.as_ref().map(
                |Run { unguided, fits, fit: Fit { results, hyperparameters } }| ModelFile {
                    unguided: *unguided,
                    fits: *fits,
                    results: *results,
                    log_roughness: hyperparameters.log_roughness(),
                    log_lengths: hyperparameters.log_lengths().to_vec(),
                    log_noise: hyperparameters.log_noise(),
                    log_shifts: hyperparameters.log_shifts(),
                },
            ),
        }
    }

    fn restore(self) -> Result<Optimizer> {
        let mut space = Space::new();
        for dimension in self.space {
            let (name, domain) = match dimension {
                DimensionFile::Linear { name, low, high } => (name, Domain::Linear { low, high }),
                DimensionFile::Log { name, low, high } => (name, Domain::Log { low, high }),
                DimensionFile::Integer { name, low, high } => (name, Domain::Integer { low, high }),
                DimensionFile::Categorical { name, choices } => (name, Domain::Categorical { choices }),
            };
            space.add(&name, domain).map_err(invalid)?;
        }
        let mut optimizer = Optimizer::new(space).seed(self.seed).initial_trials(self.initial_trials);
        optimizer.target = self.target;
        for (index, point) in self.queue.into_iter().enumerate() {
            optimizer.enqueue(point).map_err(|error| invalid(format!("queued point {index}: {error}")))?;
        }
        for (id, TrialFile { point, outcome }) in self.trials.into_iter().enumerate() {
            let point =
                optimizer.space.accept(point).map_err(|error| invalid(format!("trial {id}: {error}")))?;
            let outcome = match outcome {
                OutcomeFile::Pending => Outcome::Pending,
                OutcomeFile::Failed => Outcome::Failed,
                OutcomeFile::Loss(loss) => Outcome::of(loss),
            };
            optimizer.record(point, outcome);
        }
        let trials = optimizer.trials().len();
        optimizer.run_start = at_most("run_start", self.run_start, trials)?;
        if let Some(ModelFile {
            unguided,
            fits,
            results,
            log_lengths,
            log_roughness,
            log_noise,
            log_shifts,
        }) = self.model
        {
            let unguided = at_most("unguided", unguided, trials - self.run_start)?;
            let results = at_most("results", results, trials - self.run_start)?;
            let fit = Hyperparameters::checked(
                optimizer.space.len(),
                log_lengths,
                log_roughness,
                log_noise,
                log_shifts,
            );
            optimizer.run =
                Some(Run { unguided, fits, fit: Fit { results, hyperparameters: fit.map_err(invalid)? } });
        }
        Ok(optimizer)
    }
}

impl From<Value> for ValueFile {
    fn from(value: Value) -> Self {
        match value {
            Value::Real(x) => Self::Real(x),
            Value::Integer(x) => Self::Integer(x),
            Value::Choice(label) => Self::Choice(label),
        }
    }
}

impl From<ValueFile> for Value {
    fn from(value: ValueFile) -> Self {
        match value {
            ValueFile::Real(x) => Self::Real(x),
            ValueFile::Integer(x) => Self::Integer(x),
            ValueFile::Choice(label) => Self::Choice(label),
        }
    }
}
