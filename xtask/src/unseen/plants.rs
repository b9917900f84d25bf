//! The measured plants, and the best scores in Champneys et al. (2024).

use std::path::Path;

use anyhow::{Context, Result};
use echoform_tasks::benchmarks::Problem;
use serde::Deserialize;

use super::cases::{Case, Selection};
use super::rows::Suite;
use crate::read;

/// The name of each test, and its best published RMSE from a black box.
type Tests = &'static [(&'static str, f64)];
type Reader = fn(&Path) -> Result<Problem>;

const PLANTS: [(&str, Reader, Tests); 2] = [
    ("Silverbox", silverbox, &[("Multisine, mV", 0.30), ("Arrow, mV", 0.26), ("In range, mV", 0.26)]),
    ("Tanks", tanks, &[("Tanks, V", 0.31)]),
];

fn silverbox(folder: &Path) -> Result<Problem> {
    #[derive(Deserialize)]
    #[serde(rename_all = "UPPERCASE")]
    struct Volts {
        v1: f64,
        v2: f64,
    }
    let rows: Vec<Volts> = read::csv(&folder.join("silverbox.csv"))?;
    let millivolts: Vec<_> = rows.iter().map(|row| [1e3 * row.v1, 1e3 * row.v2]).collect();
    Ok(Problem::silverbox(&millivolts)?)
}

fn tanks(folder: &Path) -> Result<Problem> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Volts {
        u_est: f64,
        y_est: f64,
        u_val: f64,
        y_val: f64,
    }
    let rows: Vec<Volts> = read::csv(&folder.join("cascaded_tanks.csv"))?;
    let (training, test): (Vec<_>, Vec<_>) =
        rows.iter().map(|row| ([row.u_est, row.y_est], [row.u_val, row.y_val])).unzip();
    Ok(Problem::plant(&training, &[&test])?)
}

pub fn cases(selection: &Selection, data: Option<&Path>) -> Result<Vec<Case>> {
    let (folder, mut cases) = (data.context("the suite plants needs --data")?, Vec::new());
    for (name, read, tests) in PLANTS.into_iter().filter(|plant| selection.includes(plant.0)) {
        let problem = read(folder)?;
        for &seed in &selection.seeds {
            let parts = tests.iter().map(|&(name, best)| (name.into(), Some(best))).collect();
            let problem = problem.clone();
            cases.push(Case {
                parts,
                ..Case::new(Suite::Plants, "plants", name, seed, move || Ok(problem.clone()))
            });
        }
    }
    Ok(cases)
}
