//! Validation in the order of time.

use std::ops::Range;

use echoform_linalg::Signal;
use echoform_readout::{Penalty, Readout, RidgeFamily};
use echoform_reservoir::WiringCache;
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::across_values::arrange;
use super::held_out::{HeldOutSteps, Running, STARTS, Stretch, choose_penalty, loss};
use super::long_run::{Climate, LongRun};
use super::origins::try_each;
use super::time_scale::time_scale;
use crate::error::{Result, check_length, require};
use crate::esn::feedback_loop::FeedbackLoop;
use crate::esn::known::Known;
use crate::esn::spec::EsnSpec;
use crate::esn::tied::Tied;
use crate::esn::trainer::{Trainer, washout_for};
use crate::esn::training_data::FirstPass;
use crate::esn::warm_up::PATIENCE;
use crate::input::Series;
use crate::pipeline::scaling::{Scale, Scaling};
use crate::stats::percentiles;

const SHORTEST: usize = 8;
/// The share that a forecaster's plain fit holds out.
pub(crate) const FORECASTER_SHARE: f64 = 0.25;
/// The training steps that the first fold aims for.
const AMPLE: f64 = 1000.0;
/// The default horizon, in time scales: a good period. Further ahead, a damped forecast would beat one that is
/// right at first.
pub(crate) const HORIZON: f64 = 8.0;
/// A forecaster that does not sustain its long run loses to one with up to this many times its loss.
const HANDICAP: f64 = 10.0;
/// A candidate whose first fold is this many times worse than the leader's is not judged further.
const REJECTED: f64 = 3.0;

/// Which steps are held out. What is not given depends on the series.
pub(crate) struct HoldOut {
    pub horizon: Option<usize>,
    pub share: Option<f64>,
    pub folds: usize,
    pub window: usize,
}

/// What a candidate must beat to be worth judging in full.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Bar {
    pub merit: f64,
    pub first_fold: f64,
    /// The loss of ridge regression on lags. A good long run does not make up for losing to it.
    pub linear: f64,
}

/// How a recipe did in validation.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Judgement {
    /// The recipe, with the penalty that was chosen.
    pub spec: EsnSpec,
    /// Its loss.
    pub loss: f64,
    /// What candidates are ranked by: the loss, raised if a forecaster does not sustain its long run.
    pub(crate) merit: f64,
    /// The loss at the penalty that forecasts best, whatever its long run.
    pub(crate) least_loss: f64,
    pub(crate) first_fold: f64,
    /// The losses of predicting the last known target, and the mean.
    pub(crate) baselines: [f64; 2],
    /// For each output, the percentiles of its errors' size. Empty for forecasts.
    pub(crate) percentiles: Vec<Vec<f64>>,
}

impl Judgement {
    pub(crate) fn new(spec: EsnSpec, loss: f64) -> Self {
        Self {
            spec,
            loss,
            merit: loss,
            least_loss: loss,
            first_fold: loss,
            baselines: [loss; 2],
            percentiles: Vec::new(),
        }
    }

    pub(crate) fn bar(&self, linear: f64) -> Bar {
        Bar { merit: self.merit, first_fold: self.first_fold, linear }
    }
}

/// The latest steps of one or several series. They are held out from the end, as if the series were joined.
pub(crate) struct Validation {
    pairs: Vec<[DMatrix<f64>; 2]>,
    first_pass: FirstPass,
    spread: Scaling,
    pub forecasts: bool,
    /// Whether the held-out steps are at a value of the parameters that the others lack.
    pub extrapolates: bool,
    /// For a forecaster with no inputs but its parameters.
    pub climate: Option<Climate>,
    /// That of the targets, in steps.
    pub time_scale: f64,
    pub held_out: usize,
    pub horizon: usize,
    folds: usize,
    /// Whether a regressor must find its way from rest, with no teaching.
    pub untaught: bool,
}

impl HoldOut {
    pub fn validation(&self, series: &[[Series; 2]], known: Option<&Known>) -> Result<Validation> {
        let &Self { horizon, share, folds, window } = self;
        require(horizon != Some(0), "horizon", 0.0, "at least 1")?;
        require((1..=100).contains(&folds), "folds", folds as f64, "from 1 to 100")?;
        require(window >= SHORTEST, "window", window as f64, "at least 8")?;
        let arranged =
            known.filter(|known| known.parameters.channels() > 0).map(|known| arrange(series, known, window));
        let (series, share, folds) = match &arranged {
            // A later fold would train on the value that it is to extrapolate to.
            Some((series, own)) => (&series[..], share.or(*own).or(Some(FORECASTER_SHARE)), 1),
            None => (series, share, folds),
        };
        let (mut first_pass, mut pairs) = (FirstPass::default(), Vec::new());
        for pair in series.iter().rev().filter(|pair| pair[1].ncols() > 0) {
            let (length, room) = (pair[1].ncols(), window - first_pass.steps);
            // A stub of a series would be all washout.
            if room < length && room < window / 4 {
                break;
            }
            let latest = pair.each_ref().map(|series| series.columns_range(length.saturating_sub(room)..));
            first_pass.push(Some(Signal::with_gaps(latest[0])), Signal::with_gaps(latest[1]), 0)?;
            pairs.push(latest.map(|series| series.into_owned()));
        }
        pairs.reverse();
        let (steps, longest) = (first_pass.steps, pairs.iter().max_by_key(|pair| pair[1].ncols()));
        check_length("the series to tune on", SHORTEST, longest.map_or(0, |pair| pair[1].ncols()))?;
        let [inputs, targets] = longest.expect("it has steps");
        // Early folds show how a candidate copes with what it has not seen, but need enough to train on.
        let share = share.unwrap_or((1.0 - AMPLE / steps as f64).clamp(0.4, 0.7));
        require(share > 0.0 && share <= 0.9, "the validation share", share, "above 0 and at most 0.9")?;
        let held_out = (share * steps as f64).ceil().min(steps as f64 - 2.0) as usize;
        let time_scale = time_scale(targets.as_view());
        let horizon = horizon.unwrap_or(((HORIZON * time_scale) as usize).min(200).min(held_out.div_ceil(2)));
        Ok(Validation {
            horizon: horizon.min(targets.ncols() / 4).min(held_out),
            extrapolates: self.share.is_none() && arranged.as_ref().is_some_and(|found| found.1.is_some()),
            forecasts: inputs.nrows() == 0 || known.is_some(),
            climate: (inputs.nrows() == known.map_or(0, |known| known.parameters.channels()))
                .then(|| {
                    Climate::new(targets.as_view(), time_scale)
                        .map(|climate| climate.at(inputs.column(0).as_slice()))
                })
                .transpose()?,
            spread: first_pass.scalings(Scale::Standard)?[1].clone(),
            pairs,
            first_pass,
            time_scale,
            held_out,
            folds,
            untaught: false,
        })
    }
}

/// The series in which a fold begins, and its stretches.
type Stretches<'a> = (usize, Vec<Stretch<'a>>);

/// What is trained on all before one fold, and that fold.
struct Fold<'a> {
    /// For every penalty, or for the one that is fixed.
    readouts: std::result::Result<Tied<RidgeFamily>, Readout>,
    steps: HeldOutSteps<'a>,
}

impl Validation {
    pub fn steps(&self) -> usize {
        self.first_pass.steps
    }

    /// The numbers of inputs and of outputs.
    pub fn channels(&self) -> [usize; 2] {
        self.pairs[0].each_ref().map(DMatrix::nrows)
    }

    /// With a `bar`, a poor candidate is rejected early, and a good forecaster's long run counts.
    pub fn judge(&self, spec: EsnSpec, bar: Option<Bar>, cache: &WiringCache) -> Result<Judgement> {
        let spec = spec.sized_for_series(self.channels(), cache)?;
        let ([inputs, targets], ridge) = (self.first_pass.scalings(spec.scale)?, spec.ridge()?);
        let network = FeedbackLoop::build(&spec, &inputs, &targets, cache)?;
        let (running, stretches) = self.folds(&spec, &network)?;
        let mut trainer = Trainer::new(&spec, network.clone(), ridge)?;
        let (mut position, mut trained) = ((0, 0), Vec::new());
        let prepare = |(sums, limits, stretches): &(Tied<_>, Vec<_>, Vec<Stretch>)| {
            let readouts =
                if ridge.penalty == Penalty::Auto { Ok(sums.family()?) } else { Err(sums.solve()?) };
            Ok(Fold { readouts, steps: HeldOutSteps::new(&network, limits.clone(), stretches, running)? })
        };
        let (mut folds, mut first_fold, count) = (Vec::new(), None, stretches.len());
        for (index, stretches) in stretches {
            self.train(&mut trainer, &spec, &mut position, (index, stretches[0].origins.start))?;
            trained.push((trainer.sums.clone(), trainer.limits()?, stretches));
            if let Some(bar) = bar.filter(|_| folds.is_empty() && count > 1) {
                folds.push(prepare(&trained.remove(0))?);
                let first = *first_fold.insert(self.best(&folds, &trainer.fitted)?.1);
                if first > REJECTED * bar.first_fold {
                    return Ok(Judgement::new(
                        spec,
                        bar.merit * first / bar.first_fold.max(f64::MIN_POSITIVE),
                    ));
                }
            }
        }
        // A thread that has run out of candidates helps with the folds of another's.
        folds.extend(try_each(&trained, prepare)?);
        let (fitted, forecasts) = (&trainer.fitted, folds[0].steps.forecasts());
        let (mut penalty, mut loss) = self.best(&folds, fitted)?;

        let (mut merit, least_loss) = (loss, loss);
        if let Some((climate, bar)) =
            self.climate.as_ref().zip(bar).filter(|found| forecasts && loss < found.1.merit)
        {
            merit *= HANDICAP;
            let (mut steadier, mut its_loss) = (penalty, loss);
            // The penalty that forecasts best may be too small to hold a long run.
            while its_loss < merit.min(bar.merit).min(bar.linear) {
                if climate.judge(&network, &folds[count - 1].readout(fitted, steadier)?)?
                    == LongRun::Sustained
                {
                    (penalty, loss, merit) = (steadier, its_loss, its_loss);
                    break;
                }
                if ridge.penalty != Penalty::Auto || steadier > 1e3 * penalty || penalty == 0.0 {
                    break;
                }
                steadier *= 100.0;
                its_loss = self.loss(&folds, fitted, steadier)?;
            }
        }
        let baseline = |constant| {
            let errors = Vec::from_iter(folds.iter().flat_map(|fold| fold.steps.baseline_errors(constant)));
            super::held_out::loss(&errors, self.spread.scale(), forecasts)
        };
        let errors = if forecasts { Vec::new() } else { errors(&folds, fitted, penalty)? };
        let percentiles = (0..network.outputs()).take_while(|_| !forecasts).map(|output| {
            let sizes = errors.iter().flat_map(|run| run.iter().skip(output).step_by(run.nrows()));
            percentiles(sizes.map(|error| error.abs().clamp(0.0, f64::MAX)))
        });
        Ok(Judgement {
            first_fold: first_fold.unwrap_or(loss),
            baselines: [baseline(None), baseline(Some(self.spread.offset()))],
            percentiles: percentiles.collect(),
            spec: if ridge.penalty == Penalty::Auto { spec.penalty(penalty) } else { spec },
            loss,
            merit,
            least_loss,
        })
    }

    /// The best penalty, unless it is fixed, and its loss.
    fn best(&self, folds: &[Fold], fitted: &Scaling) -> Result<(f64, f64)> {
        let loss = |penalty| self.loss(folds, fitted, penalty);
        // Held-out data may want a larger penalty than the training data suggest, but hardly a smaller one.
        match &folds[folds.len() - 1].readouts {
            Ok(family) => choose_penalty(family.cross_validated_penalty()..family.largest_penalty(), loss),
            Err(_) => Ok((0.0, loss(0.0)?)),
        }
    }

    fn loss(&self, folds: &[Fold], fitted: &Scaling, penalty: f64) -> Result<f64> {
        Ok(loss(&errors(folds, fitted, penalty)?, self.spread.scale(), folds[0].steps.forecasts()))
    }

    /// Trains from `position`, a series and a step of it, up to `end`.
    fn train(
        &self,
        trainer: &mut Trainer,
        spec: &EsnSpec,
        position: &mut (usize, usize),
        end: (usize, usize),
    ) -> Result<()> {
        for (index, pair) in self.pairs.iter().enumerate().take(end.0 + 1).skip(position.0) {
            let (first, length) = (if index == position.0 { position.1 } else { 0 }, pair[1].ncols());
            let steps = first..if index == end.0 { end.1 } else { length };
            trainer.set_washout(washout_for(spec, &trainer.network, length));
            trainer.push(pair.each_ref().map(|series| series.columns_range(steps.clone())))?;
            if index == end.0 { trainer.flush()? } else { trainer.end_series()? }
        }
        *position = end;
        Ok(())
    }

    /// How the model runs, and each fold.
    fn folds(&self, spec: &EsnSpec, network: &FeedbackLoop) -> Result<(Running, Vec<Stretches<'_>>)> {
        let washouts =
            Vec::from_iter(self.pairs.iter().map(|pair| washout_for(spec, network, pair[1].ncols())));
        let (steps, washout) = (self.steps(), washouts[0]);
        check_length("the series to tune on", washout.saturating_add(SHORTEST / 2), steps)?;
        // A long washout must leave the first fold something to learn from.
        let held_out = if steps - self.held_out > washout { self.held_out } else { (steps - washout) / 2 };
        // A plant that rings takes long to fall in with its data, however good the model.
        let lead_in = if spec.feedback { washout.max(PATIENCE) } else { washout };
        let untaught = (self.untaught && network.inputs() > 0).then_some(lead_in);
        let horizon = match (spec.feedback, untaught) {
            (false, _) => 1,
            // The runs then cover each fold.
            (true, Some(_)) => (held_out.div_ceil(self.folds * (STARTS - 1)))
                .max(self.horizon)
                .min(held_out.div_ceil(self.folds)),
            (true, None) => self.horizon.min(held_out),
        };
        let (first, count) = (steps - held_out, held_out + 1 - horizon);
        let stretches = |origins: Range<usize>| {
            let (mut passed, mut found) = (0, (0, Vec::new()));
            for (index, (pair, &washout)) in self.pairs.iter().zip(&washouts).enumerate() {
                let end =
                    origins.end.saturating_sub(passed).min((pair[1].ncols() + 1).saturating_sub(horizon));
                let own = origins.start.saturating_sub(passed).max(washout)..end;
                if !own.is_empty() {
                    found.0 = if found.1.is_empty() { index } else { found.0 };
                    found.1.push(Stretch {
                        series: pair.each_ref().map(|series| series.as_view()),
                        origins: own,
                    });
                }
                passed += pair[1].ncols();
            }
            found
        };
        let edge = |fold: usize| first + fold * count / self.folds;
        let folds = (0..self.folds).map(|fold| stretches(edge(fold)..edge(fold + 1)));
        let folds = Vec::from_iter(folds.filter(|fold| !fold.1.is_empty()));
        check_length("the held-out part of the series", 1, folds.len())?;
        Ok((Running { horizon, untaught }, folds))
    }
}

impl Fold<'_> {
    /// The readouts are of targets that are scaled by `fitted`.
    fn readout(&self, fitted: &Scaling, penalty: f64) -> Result<Readout> {
        self.steps.as_it_runs(match &self.readouts {
            Ok(family) => fitted.undo(&family.solve(penalty)?),
            Err(readout) => fitted.undo(readout),
        }?)
    }
}

fn errors(folds: &[Fold], fitted: &Scaling, penalty: f64) -> Result<Vec<DMatrix<f64>>> {
    let errors = folds.iter().map(|fold| fold.steps.errors(&fold.readout(fitted, penalty)?));
    Ok(errors.collect::<Result<Vec<_>>>()?.concat())
}
