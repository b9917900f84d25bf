//! `reproduce-lorenz`: forecasts of Lorenz-63, and what symmetry adds to them.

mod forecasting;
mod symmetry;

use anyhow::Result;
use serde_json::Map;

use crate::experiment::{Experiment, Reservoirs, Run};

/// The flags of `reproduce-lorenz`.
#[derive(Debug, clap::Args)]
pub struct Lorenz {
    #[command(flatten)]
    reservoirs: Reservoirs<10, 2>,
}

impl Experiment for Lorenz {
    const NAME: &str = "lorenz";

    fn measure(&self, run: &Run) -> Result<()> {
        let seeds = run.seeds(self.reservoirs.count(run));
        symmetry::measure(run, &seeds)?;
        forecasting::measure(run, &seeds)
    }

    fn report(&self, run: &Run) -> Result<()> {
        let mut summary = Map::new();
        forecasting::report(run, &mut summary)?;
        symmetry::report(run, &mut summary)?;
        run.write_summary(&summary)
    }
}
