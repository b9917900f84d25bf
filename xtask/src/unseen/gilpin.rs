//! The series of Gilpin's benchmark, and his scores on them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use echoform_tasks::benchmarks::Problem;
use nalgebra::DMatrix;
use serde::Deserialize;

use super::cases::{Case, Selection, read_csv};
use super::python::Python;
use super::rows::Suite;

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
    let published = data.map(|folder| read_csv(&folder.join("dysts_published.csv")));
    let published: Vec<Published> = published.transpose()?.unwrap_or_default();
    let path = cache.join("gilpin.json");
    if !path.exists() {
        python.run("gilpin.py", [&path])?;
    }
    let read = || anyhow::Ok(serde_json::from_slice::<BTreeMap<String, Series>>(&fs::read(&path)?)?);
    let all = read().with_context(|| format!("cannot read {}", path.display()))?;
    let selected = all.into_iter().step_by(selection.every).filter(|(name, _)| selection.includes(name));
    let case = |(name, Series { values }): (String, Series)| {
        let problem = move || {
            let channels = values.first().map_or(0, Vec::len);
            ensure!(values.iter().all(|step| step.len() == channels), "the steps differ in length");
            Ok(Problem::gilpin(&DMatrix::from_vec(channels, values.len(), values.concat()))?)
        };
        let mut case = Case::new(Suite::Gilpin, "gilpin", &name, selection.seeds[0], problem);
        case.parts[0].published = published.iter().find(|row| row.system == name).and_then(|row| row.best);
        case
    };
    Ok(selected.map(case).collect())
}
