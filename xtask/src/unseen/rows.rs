//! The raw results, and their grouping by table, system and model.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::statistics::median;

/// The most points of a prediction that are kept for drawing.
const EXAMPLE_POINTS: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Suite {
    /// The chaotic flows of dysts
    Flows,
    /// Lorenz-63 at six sampling intervals
    Lorenz,
    /// Gilpin's benchmark
    Gilpin,
    /// The Silverbox and the cascaded tanks
    Plants,
}

impl Suite {
    pub fn measure(self) -> &'static str {
        match self {
            Self::Flows | Self::Lorenz => "Lyapunov times",
            Self::Gilpin => "sMAPE",
            Self::Plants => "RMSE",
        }
    }

    /// Whether its systems are a sample, whose median means something.
    pub fn is_sample(self) -> bool {
        matches!(self, Self::Flows | Self::Gilpin)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Model {
    Echoform,
    Naive,
    Linear,
    Reservoirpy,
    Published,
}

impl Model {
    pub const ALL: [Self; 5] =
        [Self::Echoform, Self::Naive, Self::Linear, Self::Reservoirpy, Self::Published];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub suite: Suite,
    pub group: String,
    pub system: String,
    pub seed: u64,
    pub model: Model,
    /// None is an infinite error.
    pub score: Option<f64>,
    pub stable: bool,
    pub fit: Option<Fit>,
    pub example: Option<Example>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Fit {
    /// Of CPU time.
    pub seconds: f64,
    pub recipe: serde_json::Value,
    pub refusal: Option<String>,
}

/// The first channel of a prediction and of its truth, at every `stride`-th step.
#[derive(Serialize, Deserialize)]
pub struct Example {
    pub stride: usize,
    pub prediction: Vec<f32>,
    pub truth: Vec<f32>,
}

impl Example {
    pub fn new(suite: Suite, prediction: &DMatrix<f64>, truth: &DMatrix<f64>) -> Self {
        let steps = match suite {
            Suite::Gilpin => truth.ncols(),
            Suite::Plants => truth.ncols().min(2 * EXAMPLE_POINTS),
            // A little past where the two part.
            Suite::Flows | Suite::Lorenz => {
                let gap = 0.5 * truth.row(0).variance().sqrt();
                let together =
                    (0..prediction.ncols()).take_while(|&t| (prediction[(0, t)] - truth[(0, t)]).abs() < gap);
                truth.ncols().min(100 + 3 * together.count() / 2)
            }
        };
        let stride = steps.div_ceil(EXAMPLE_POINTS);
        let thinned = |series: &DMatrix<f64>| {
            (0..steps.min(series.ncols())).step_by(stride).map(|step| series[(0, step)] as f32).collect()
        };
        Self { stride, prediction: thinned(prediction), truth: thinned(truth) }
    }
}

/// The rows of one table, or of one of its systems.
pub struct Group<'a> {
    pub name: &'a str,
    pub suite: Suite,
    rows: Vec<&'a Row>,
}

impl<'a> Group<'a> {
    pub fn all(rows: &'a [Row]) -> Vec<Self> {
        Self::split(rows.iter(), |row| &row.group)
    }

    pub fn systems(&self) -> Vec<Self> {
        Self::split(self.rows.iter().copied(), |row| &row.system)
    }

    /// In the order of their first rows.
    fn split(rows: impl Iterator<Item = &'a Row>, key: fn(&Row) -> &str) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        for row in rows {
            match groups.iter_mut().find(|group| group.name == key(row)) {
                Some(group) => group.rows.push(row),
                None => groups.push(Self { name: key(row), suite: row.suite, rows: vec![row] }),
            }
        }
        groups
    }

    pub fn of(&self, model: Model) -> impl Iterator<Item = &'a Row> {
        self.rows.iter().copied().filter(move |row| row.model == model)
    }

    pub fn models(&self) -> impl Iterator<Item = Model> {
        Model::ALL.into_iter().filter(|&model| self.of(model).next().is_some())
    }

    pub fn scores(&self, model: Model) -> impl Iterator<Item = f64> {
        self.of(model).map(|row| row.score.unwrap_or(f64::INFINITY))
    }

    /// NaN if the model has no rows.
    pub fn median(&self, model: Model) -> f64 {
        median(self.scores(model))
    }

    /// How many of the model's rows are stable, and how many there are.
    pub fn stable(&self, model: Model) -> (usize, usize) {
        (self.of(model).filter(|row| row.stable).count(), self.of(model).count())
    }

    /// The median CPU time of the model's fits.
    pub fn seconds(&self, model: Model) -> f64 {
        median(self.of(model).filter_map(|row| Some(row.fit.as_ref()?.seconds)))
    }
}
