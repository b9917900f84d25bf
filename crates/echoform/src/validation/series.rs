//! Validation in the order of time.

use std::ops::Range;

use echoform_linalg::Signal;
use echoform_readout::Penalty;
use echoform_reservoir::WiringCache;
use nalgebra::DMatrix;

use super::closed_loop::{HeldOutSteps, choose_penalty, loss};
use super::try_each;
use crate::error::{Result, check_length, require};
use crate::esn::feedback_loop::FeedbackLoop;
use crate::esn::spec::EsnSpec;
use crate::esn::trainer::{Trainer, washout_for};
use crate::esn::training_data::FirstPass;
use crate::input::Series;

const SHORTEST: usize = 8;
/// The training steps that the first fold aims for.
const AMPLE: f64 = 1000.0;

pub(crate) struct HoldOut {
    pub horizon: usize,
    /// If not given, it depends on the length.
    pub share: Option<f64>,
    pub folds: usize,
    pub window: usize,
}

impl Default for HoldOut {
    fn default() -> Self {
        Self { horizon: 100, share: None, folds: 3, window: 20_000 }
    }
}

pub(crate) struct Validation {
    series: [DMatrix<f64>; 2],
    first_pass: FirstPass,
    held_out: usize,
    horizon: usize,
    folds: usize,
}

impl HoldOut {
    pub fn validation(&self, series: [Series; 2]) -> Result<Validation> {
        let &Self { horizon, share, folds, window } = self;
        require(horizon >= 1, "horizon", 0.0, "at least 1")?;

        require((1..=100).contains(&folds), "folds", folds as f64, "from 1 to 100")?;
        require(window >= SHORTEST, "window", window as f64, "at least 8")?;
        let steps = series[1].ncols().min(window);
        check_length("the series to tune on", SHORTEST, steps)?;
        let mut first_pass = FirstPass::default();
        let [inputs, targets] =
            series.each_ref().map(|series| Signal::with_gaps(series.columns_range(series.ncols() - steps..)));
        let series = first_pass.push(Some(inputs), targets, 0)?.map(|latest| latest.view().into_owned());
        // Early folds show how a candidate copes with what it has not seen, but need enough to train on.
        let share = share.unwrap_or((1.0 - AMPLE / steps as f64).clamp(0.4, 0.7));
        require(share > 0.0 && share <= 0.9, "the validation share", share, "above 0 and at most 0.9")?;
        let held_out = (share * steps as f64).ceil().min(steps as f64 - 2.0) as usize;
        Ok(Validation { series, first_pass, held_out, horizon: horizon.min(steps / 4).min(held_out), folds })
    }
}

impl Validation {
    pub fn judge(&self, spec: EsnSpec, cache: &WiringCache) -> Result<(EsnSpec, f64)> {
        let ([inputs, targets], ridge) = (self.first_pass.scalings(spec.scale)?, spec.ridge()?);
        let network = FeedbackLoop::build(&spec, &inputs, &targets, cache)?;
        let washout = washout_for(&spec, &network, self.series[1].ncols());
        let steps = self.series[1].ncols();
        check_length("the series to tune on", washout.saturating_add(SHORTEST / 2), steps)?;
        // A long washout must leave the first fold something to learn from.
        let held_out = if steps - self.held_out > washout { self.held_out } else { (steps - washout) / 2 };
        let horizon = self.horizon.min(held_out);
        let mut trainer = Trainer::new(&spec.clone().washout(washout), network.clone(), ridge)?;

        let (mut trained, mut folds) = (0, Vec::new());
        for origins in self.folds(held_out, if spec.feedback { horizon } else { 1 }) {
            let [inputs, targets] =
                self.series.each_ref().map(|series| series.columns_range(trained..origins.start));
            trainer.push([inputs, targets])?;
            trainer.flush()?;
            trained = origins.start;
            folds.push((trainer.sums.clone(), origins));
        }
        // A thread that has run out of candidates helps with the folds of another's.
        let prepare = |origins: &Range<usize>| {
            let series = self.series.each_ref().map(|series| series.as_view());
            HeldOutSteps::new(&network, series, origins.clone(), horizon)
        };
        if let Penalty::Fixed(_) = ridge.penalty {
            let solved = try_each(&folds, |(sums, origins)| {
                Ok((prepare(origins)?, trainer.fitted.undo(&sums.solve()?)?))
            })?;
            return Ok((
                spec,
                loss(solved.iter().map(|(held_out, readout)| (held_out, Ok(readout.clone()))))?,
            ));
        }
        let (families, held_out): (Vec<_>, Vec<_>) =
            try_each(&folds, |(sums, origins)| Ok((sums.family()?, prepare(origins)?)))?.into_iter().unzip();
        // Held-out data may want a larger penalty than the training data suggest, but hardly a smaller one.
        let least = families[families.len() - 1].cross_validated_penalty();
        let (penalty, loss) =
            choose_penalty(&families.iter().zip(held_out).collect::<Vec<_>>(), &trainer.fitted, least)?;
        Ok((spec.penalty(penalty), loss))
    }

    /// The steps from which each fold predicts `horizon` steps ahead.
    fn folds(&self, held_out: usize, horizon: usize) -> impl Iterator<Item = Range<usize>> {
        let (first, count) = (self.series[1].ncols() - held_out, held_out + 1 - horizon);
        let edge = move |fold: usize| first + fold * count / self.folds;
        (0..self.folds).map(move |fold| edge(fold)..edge(fold + 1)).filter(|origins| !origins.is_empty())
    }
}
