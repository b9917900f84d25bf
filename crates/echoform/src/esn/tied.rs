//! Ridge regression whose weights a symmetry ties together. Without one it is a single, plain regression.

use echoform_readout::{Readout, Ridge, RidgeFamily, RidgeSummary, RidgeTrainer};

use super::spec::EsnSpec;
use crate::error::{Result, check_size};
use crate::input::Series;
use crate::pipeline::network::Esn;
use crate::symmetry::sectors::Sectors;

/// One `P` for each regression.
#[derive(Debug, Clone)]
pub(crate) struct Tied<P> {
    sectors: Option<Sectors>,
    parts: Vec<P>,
}

impl EsnSpec {
    /// The regressions of a readout of `esn` with these many outputs, if there is a symmetry.
    pub(crate) fn sectors(&self, esn: &Esn, outputs: usize) -> Result<Option<Sectors>> {
        let actions = self.actions_on(outputs)?;
        Ok((!actions.is_empty()).then(|| Sectors::new(&actions, esn.width())))
    }
}

impl<P> Tied<P> {
    fn join(&self, solve: impl Fn(&P) -> echoform_readout::Result<Readout>) -> Result<Readout> {
        match &self.sectors {
            Some(sectors) => sectors.join(self.parts.iter().map(|part| Ok(solve(part)?))),
            None => Ok(solve(&self.parts[0])?),
        }
    }
}

impl Tied<RidgeTrainer> {
    pub fn new(spec: &EsnSpec, ridge: Ridge, esn: &Esn, outputs: usize) -> Result<Self> {
        let sectors = spec.sectors(esn, outputs)?;
        let shapes = match &sectors {
            Some(sectors) => sectors.all.iter().map(|sector| (sector.is_even(), sector.targets())).collect(),
            None => vec![(true, outputs)],
        };
        let parts = shapes.into_iter().map(|(even, targets)| {
            ridge.intercept(ridge.intercept && even).trainer_to_solve(esn.width(), targets)
        });
        Ok(Self { sectors, parts: parts.collect::<Result<_, _>>()? })
    }

    pub fn push(&mut self, features: Series, targets: Series) -> Result<()> {
        let Some(sectors) = &self.sectors else { return Ok(self.parts[0].push(features, targets)?) };
        for (sector, part) in sectors.all.iter().zip(&mut self.parts) {
            let [features, targets] = sector.fold(features, targets);
            part.push(&features, &targets)?;
        }
        Ok(())
    }

    pub fn summaries(&self) -> Result<Vec<RidgeSummary>> {
        Ok(self.parts.iter().map(RidgeTrainer::summary).collect::<Result<_, _>>()?)
    }

    pub fn merge(&mut self, summaries: &[RidgeSummary]) -> Result<()> {
        check_size("the shard's number of regressions", self.parts.len(), summaries.len())?;
        Ok(self.parts.iter_mut().zip(summaries).try_for_each(|(part, summary)| part.merge(summary))?)
    }

    pub fn is_empty(&self) -> bool {
        self.parts[0].samples() == 0
    }

    pub fn solve(&self) -> Result<Readout> {
        self.join(RidgeTrainer::solve)
    }

    pub fn family(&self) -> Result<Tied<RidgeFamily>> {
        Ok(Tied {
            sectors: self.sectors.clone(),
            parts: self.parts.iter().map(RidgeTrainer::family).collect::<Result<_, _>>()?,
        })
    }
}

impl Tied<RidgeFamily> {
    pub fn solve(&self, penalty: f64) -> Result<Readout> {
        self.join(|family| family.solve(penalty))
    }

    pub fn largest_penalty(&self) -> f64 {
        self.parts.iter().map(RidgeFamily::largest_penalty).fold(0.0, f64::max)
    }

    pub fn cross_validated_penalty(&self) -> f64 {
        shared_penalty(self.parts.iter().map(RidgeFamily::cross_validated_penalty).collect())
    }
}

/// The lower median of the regressions' own choices. One whose features all vanish chooses 0, and has no say.
pub(crate) fn shared_penalty(mut penalties: Vec<f64>) -> f64 {
    penalties.retain(|&penalty| penalty > 0.0);
    penalties.sort_by(f64::total_cmp);
    penalties.get(penalties.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
}
