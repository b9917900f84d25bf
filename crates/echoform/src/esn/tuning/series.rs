//! Validation in the order of time.

use std::ops::Range;

use echoform_readout::Penalty;
use echoform_reservoir::WiringCache;
use rayon::prelude::*;

use crate::error::require;
use crate::esn::circuit::Circuit;
use crate::esn::fit::FirstPass;
use crate::esn::rehearsal::{Rehearsal, choose_penalty, loss};
use crate::esn::trainer::{Trainer, washout_for};
use crate::esn::{EsnSpec, Series, check_pairs};
use crate::{Error, Result};

const SHORTEST: usize = 8;
/// The training steps that the first fold aims for.
const AMPLE: f64 = 1000.0;

pub(super) struct Plan {
    pub horizon: usize,
    /// If not given, it depends on the length.
    pub share: Option<f64>,
    pub folds: usize,
    pub window: usize,
}

impl Default for Plan {
    fn default() -> Self {
        Self { horizon: 100, share: None, folds: 3, window: 20_000 }
    }
}

pub(super) struct Validation<'a> {
    series: [Series<'a>; 2],
    first_pass: FirstPass,
    held_out: usize,
    horizon: usize,
    folds: usize,
}

impl Plan {
    pub fn validation<'a>(&self, series: &'a [Series; 2]) -> Result<Validation<'a>> {
        let &Self { horizon, share, folds, window } = self;
        require(horizon >= 1, "horizon", 0.0, "at least 1")?;

        require((1..=100).contains(&folds), "folds", folds as f64, "from 1 to 100")?;
        require(window >= SHORTEST, "window", window as f64, "at least 8")?;
        check_pairs(series[0], series[1], series.map(|series| series.nrows()), 0)?;
        let steps = series[1].ncols().min(window);
        if steps < SHORTEST {
            return Err(Error::TooShort { what: "the series to tune on", needed: SHORTEST, found: steps });
        }
        let series = series.each_ref().map(|series| series.columns_range(series.ncols() - steps..));
        let mut first_pass = FirstPass::default();
        first_pass.push(series[0], series[1])?;
        // Early folds show how a candidate copes with what it has not seen, but need enough to train on.
        let share = share.unwrap_or((1.0 - AMPLE / steps as f64).clamp(0.4, 0.7));
        require(share > 0.0 && share <= 0.9, "the validation share", share, "above 0 and at most 0.9")?;
        let held_out = (share * steps as f64).ceil().min(steps as f64 - 2.0) as usize;
        Ok(Validation { series, first_pass, held_out, horizon: horizon.min(steps / 4).min(held_out), folds })
    }
}

impl Validation<'_> {
    pub fn judge(&self, spec: EsnSpec, cache: &WiringCache) -> Result<(EsnSpec, f64)> {
        let ([inputs, targets], ridge) = (self.first_pass.scalings(spec.scale)?, spec.ridge()?);
        let circuit = Circuit::build(&spec, &inputs, &targets, cache)?;
        let washout = washout_for(&spec, &circuit, self.series[1].ncols());
        let steps = self.series[1].ncols();
        if washout.saturating_add(SHORTEST / 2) > steps {
            return Err(Error::TooShort {
                what: "the series to tune on",
                needed: washout.saturating_add(SHORTEST / 2),
                found: steps,
            });
        }
        // A long washout must leave the first fold something to learn from.
        let held_out = if steps - self.held_out > washout { self.held_out } else { (steps - washout) / 2 };
        let horizon = self.horizon.min(held_out);
        let mut trainer = Trainer::new(&spec.clone().washout(washout), circuit.clone(), ridge)?;

        let (mut trained, mut folds) = (0, Vec::new());
        for origins in self.folds(held_out, if spec.feedback { horizon } else { 1 }) {
            let [inputs, targets] =
                self.series.each_ref().map(|series| series.columns_range(trained..origins.start));
            trainer.push(inputs, targets)?;
            trainer.flush()?;
            trained = origins.start;
            folds.push((trainer.sums.clone(), origins));
        }
        // A thread that has run out of candidates helps with the folds of another's.
        let rehearse = |origins: &Range<usize>| {
            let series = self.series.each_ref().map(|series| series.as_view());
            Rehearsal::new(&circuit, series, origins.clone(), horizon)
        };
        if let Penalty::Fixed(_) = ridge.penalty {
            let solved = each(&folds, |(sums, origins)| {
                Ok((rehearse(origins)?, trainer.fitted.undo(&sums.solve()?)?))
            })?;
            return Ok((
                spec,
                loss(solved.iter().map(|(rehearsal, readout)| (rehearsal, Ok(readout.clone()))))?,
            ));
        }
        let (families, rehearsals): (Vec<_>, Vec<_>) =
            each(&folds, |(sums, origins)| Ok((sums.family()?, rehearse(origins)?)))?.into_iter().unzip();
        // Held-out data may want a larger penalty than the training data suggest, but hardly a smaller one.
        let least = families[families.len() - 1].cross_validated_penalty();
        let (penalty, loss) =
            choose_penalty(&families.iter().zip(rehearsals).collect::<Vec<_>>(), &trainer.fitted, least)?;
        Ok((spec.penalty(penalty), loss))
    }

    /// The steps from which each fold predicts `horizon` steps ahead.
    fn folds(&self, held_out: usize, horizon: usize) -> impl Iterator<Item = Range<usize>> {
        let (first, count) = (self.series[1].ncols() - held_out, held_out + 1 - horizon);
        let edge = move |fold: usize| first + fold * count / self.folds;
        (0..self.folds).map(move |fold| edge(fold)..edge(fold + 1)).filter(|origins| !origins.is_empty())
    }
}

/// Works on the folds in parallel. The first error in their order counts, whichever came first in time.
fn each<F: Sync, R: Send>(folds: &[F], work: impl Fn(&F) -> Result<R> + Sync + Send) -> Result<Vec<R>> {
    folds.par_iter().map(work).collect::<Vec<_>>().into_iter().collect()
}
