//! The measured plants, and the best scores in Champneys et al. (2024).

use std::path::Path;

use anyhow::{Context, Result};
use echoform_tasks::benchmarks::Problem;
use serde::Deserialize;

use super::cases::{Case, Part, Selection, read_csv};
use super::rows::Suite;

struct Plant {
    name: &'static str,
    read: fn(&Path) -> Result<Problem>,
    /// The name of each test, and its best published RMSE from a black box.
    parts: &'static [(&'static str, f64)],
}

const PLANTS: [Plant; 2] = [
    Plant {
        name: "Silverbox",
        read: silverbox,
        parts: &[("Multisine, mV", 0.30), ("Arrow, mV", 0.26), ("In range, mV", 0.26)],
    },
    Plant { name: "Tanks", read: tanks, parts: &[("Tanks, V", 0.31)] },
];

fn silverbox(folder: &Path) -> Result<Problem> {
    #[derive(Deserialize)]
    #[serde(rename_all = "UPPERCASE")]
    struct Volts {
        v1: f64,
        v2: f64,
    }
    let rows: Vec<Volts> = read_csv(&folder.join("silverbox.csv"))?;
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
    let rows: Vec<Volts> = read_csv(&folder.join("cascaded_tanks.csv"))?;
    let (training, test): (Vec<_>, Vec<_>) =
        rows.iter().map(|row| ([row.u_est, row.y_est], [row.u_val, row.y_val])).unzip();
    Ok(Problem::plant(&training, &[&test])?)
}

pub fn cases(selection: &Selection, data: Option<&Path>) -> Result<Vec<Case>> {
    let (folder, mut cases) = (data.context("the suite plants needs --data")?, Vec::new());
    for plant in PLANTS.iter().filter(|plant| selection.includes(plant.name)) {
        let problem = (plant.read)(folder)?;
        cases.extend(selection.seeds.iter().map(|&seed| {
            let parts =
                plant.parts.iter().map(|&(name, best)| Part { name: name.into(), published: Some(best) });
            let problem = problem.clone();
            let case = Case::new(Suite::Plants, "plants", plant.name, seed, move || Ok(problem.clone()));
            Case { parts: parts.collect(), ..case }
        }));
    }
    Ok(cases)
}
