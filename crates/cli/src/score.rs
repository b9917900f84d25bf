//! Scoring a model from `fit` on a test file, beside the baselines.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::output::{aligned, short};
use crate::screened::Screened;
use crate::stepper::RowModel;

/// Each target's root mean squared error, by the model, by ridge regression on lags and by the naive guess.
pub struct Scores {
    rows: usize,
    errors: Vec<[f64; 3]>,
}

impl Scores {
    /// `test` has a regressor's inputs, and then the targets. Of those, the first `known` rows are told. The naive
    /// guess is `mean`, or with no inputs the last value.
    pub fn new(models: [RowModel; 2], mean: &[f64], test: &Screened, known: usize) -> Result<Self> {
        let (mut runs, columns) = (models.map(|model| model.start(known)), test.table.names().len());
        let inputs = columns - mean.len();
        let mut guesses = [vec![f64::NAN; mean.len()], vec![f64::NAN; mean.len()], mean.to_vec()];
        let (mut sums, mut counts) = (vec![[0.0; 3]; mean.len()], vec![0_usize; mean.len()]);
        for (mended, observed) in test.mended().zip(test.observed()) {
            let (mended, observed) = (mended?.values, observed?);
            for (row, truth) in mended.as_slice().chunks(columns).zip(observed.as_slice().chunks(columns)) {
                let mut answer = |guesses: &mut [Vec<f64>; 3]| {
                    runs.iter_mut()
                        .zip(guesses)
                        .try_for_each(|(run, guess)| run.step(row).map(|own| own.clone_into(guess)))
                };
                if inputs > 0 {
                    answer(&mut guesses)?;
                }
                for (target, truth) in truth[inputs..].iter().enumerate() {
                    let errors = guesses.each_ref().map(|guess| (guess[target] - truth).powi(2));
                    if errors.iter().all(|error| !error.is_nan()) {
                        sums[target].iter_mut().zip(errors).for_each(|(sum, error)| *sum += error);
                        counts[target] += 1;
                    }
                }
                if inputs == 0 {
                    answer(&mut guesses)?;
                    row.clone_into(&mut guesses[2]);
                }
            }
        }
        let rows = counts.iter().copied().min().unwrap_or(0);
        ensure!(rows > 0, "the test file has no row to score after the model's warm-up");
        let errors = sums.iter().zip(counts).map(|(sums, count)| sums.map(|sum| (sum / count as f64).sqrt()));
        Ok(Self { rows, errors: errors.collect() })
    }

    pub fn json(&self) -> Value {
        let [model, linear, naive] =
            [0, 1, 2].map(|at| Vec::from_iter(self.errors.iter().map(|errors| errors[at])));
        json!({ "rows": self.rows, "rmse": model, "linear_rmse": linear, "naive_rmse": naive })
    }

    pub fn table(&self, targets: &[String]) -> String {
        let mut table = vec![["", "model", "ridge on lags", "naive"].map(String::from).to_vec()];
        let line = |(name, errors): (&String, &[f64; 3])| {
            [name.clone()].into_iter().chain(errors.map(short)).collect()
        };
        table.extend(targets.iter().zip(&self.errors).map(line));
        format!("RMSE on {} test rows:\n{}", self.rows, aligned(&table))
    }
}
