//! The flows of dysts, from the cache that `benches/suites/flows.py` fills, and Lorenz-63.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use echoform_tasks::benchmarks::FlowForecast;
use nalgebra::DMatrix;
use serde::Deserialize;

use super::cases::{Case, Selection};
use super::python::Python;
use super::rows::Suite;
use crate::read;

const INDEX: &str = "flows.json";
const DAMAGED: &str = "the cache is damaged; delete it to have it made again";
const INTERVALS: [f64; 6] = [0.005, 0.01, 0.02, 0.03, 0.05, 0.1];

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Setting {
    /// 30 points a period
    Coarse,
    /// 100 points a period
    Fine,
    /// As coarse, with only the first coordinate
    Partial,
    /// As coarse, with 512 training steps
    Short,
    /// As coarse, with 1% noise
    Noisy,
}

impl Setting {
    /// The points a period, and what is seen of them.
    fn protocol(self) -> (u32, FlowForecast) {
        let full = FlowForecast::FULL;
        match self {
            Self::Coarse => (30, full),
            Self::Fine => (100, full),
            Self::Partial => (30, FlowForecast { first_only: true, ..full }),
            Self::Short => (30, FlowForecast { training: 512, ..full }),
            Self::Noisy => (30, FlowForecast { noise: 0.01, ..full }),
        }
    }
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    #[serde(flatten)]
    state: State,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum State {
    Ready { channels: usize, exponent: f64 },
    Dropped { dropped: String },
    Pending {},
}

pub fn cases(
    selection: &Selection,
    odd: bool,
    settings: &[Setting],
    cache: &Path,
    python: &Python,
) -> Result<Vec<Case>> {
    let (mut cases, seed) = (Vec::new(), selection.seeds[0]);
    for Entry { name, state } in entries(selection, odd, cache, python)? {
        if let State::Dropped { dropped } = &state {
            eprintln!("{name} is left out: {dropped}");
        }
        let State::Ready { channels, exponent } = state else { continue };
        for setting in settings {
            let (rate, protocol) = setting.protocol();
            let path = cache.join(format!("{name}.{rate}.f64"));
            let problem = move || {
                let trajectory = read::parsed(&path, |bytes| trajectory(bytes, channels)).context(DAMAGED)?;
                Ok(protocol.problem(&trajectory, rate.into(), exponent, seed)?)
            };
            let group = format!("flows-{setting:?}").to_lowercase();
            cases.push(Case::new(Suite::Flows, &group, &name, seed, problem));
        }
    }
    Ok(cases)
}

pub fn lorenz_cases(selection: &Selection) -> Vec<Case> {
    let mut cases = Vec::new();
    for interval in INTERVALS.into_iter().filter(|interval| selection.includes(&interval.to_string())) {
        cases.extend(selection.seeds.iter().map(|&seed| {
            let problem = move || Ok(FlowForecast::FULL.lorenz(interval, seed)?);
            Case::new(Suite::Lorenz, "lorenz", &interval.to_string(), seed, problem)
        }));
    }
    cases
}

/// The selected systems, after integrating those that the cache lacks.
fn entries(selection: &Selection, odd: bool, cache: &Path, python: &Python) -> Result<Vec<Entry>> {
    let path = cache.join(INDEX);
    let read = || {
        let half = read::json::<Vec<Entry>>(&path).context(DAMAGED)?.into_iter().skip(odd.into()).step_by(2);
        anyhow::Ok(half.step_by(selection.every).filter(|entry| selection.includes(&entry.name)).collect())
    };
    if !path.exists() {
        python.run("flows.py", [cache])?;
    }
    let entries: Vec<Entry> = read()?;
    let pending = entries.iter().filter(|entry| matches!(entry.state, State::Pending {}));
    let names: Vec<_> = pending.map(|entry| entry.name.as_ref()).collect();
    if !names.is_empty() {
        python.run("flows.py", [cache.as_os_str()].into_iter().chain(names))?;
    }
    read()
}

fn trajectory(bytes: &[u8], channels: usize) -> Result<DMatrix<f64>> {
    ensure!(channels > 0 && bytes.len().is_multiple_of(8 * channels), "it does not hold whole steps");
    let values = bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes);
    Ok(DMatrix::from_iterator(channels, values.len() / channels, values))
}
