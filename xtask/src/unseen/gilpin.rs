//! The series of Gilpin's benchmark, and his scores on them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use echoform_tasks::benchmarks::Problem;
use nalgebra::DMatrix;
use serde::Deserialize;

use super::cases::{Case, Selection};
use super::python::Python;
use super::rows::Suite;
use crate::read;

#[derive(Deserialize)]
struct Series {
    values: Vec<Vec<f64>>,
}

#[derive(Deserialize)]
struct Published {
    system: String,
    /// Of the fifteen models, the one with the lowest median.
    #[serde(rename = "NBEATSModel")]
    best: Option<f64>,
}

pub fn cases(selection: &Selection, data: Option<&Path>, cache: &Path, python: &Python) -> Result<Vec<Case>> {
    let published = data.map(|folder| read::csv(&folder.join("dysts_published.csv")));
    let published: Vec<Published> = published.transpose()?.unwrap_or_default();
    let path = cache.join("gilpin.json");
    if !path.exists() {
        python.run("gilpin.py", [&path])?;
    }
    let all: BTreeMap<String, Series> = read::json(&path)?;
    let selected = all.into_iter().step_by(selection.every).filter(|(name, _)| selection.includes(name));
    let case = |(name, Series { values }): (String, Series)| {
        let problem = move || {
            let channels = values.first().map_or(0, Vec::len);
            ensure!(values.iter().all(|step| step.len() == channels), "the steps differ in length");
            Ok(Problem::gilpin(&DMatrix::from_vec(channels, values.len(), values.concat()))?)
        };
        let mut case = Case::new(Suite::Gilpin, "gilpin", &name, selection.seeds[0], problem);
        case.parts[0].1 = published.iter().find(|row| row.system == name).and_then(|row| row.best);
        case
    };
    Ok(selected.map(case).collect())
}
