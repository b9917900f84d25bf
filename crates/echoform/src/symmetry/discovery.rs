//! Testing which candidate symmetries a data set has.

use nalgebra::{DMatrix, DMatrixView};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::action::Action;
use super::group::Symmetry;
use crate::error::{check_length, check_size, require};
use crate::input::checked;
use crate::{Error, Esn, EsnSpec, Result, Signal};

const MIN_STEPS: usize = 100;

/// A test of candidate symmetries against data.
///
/// A model with no constraint is fitted on the first two thirds of the data. A candidate holds if that model
/// does about as well on the candidate's image of the last third as on the third itself. Fitting an equivariant
/// model instead would prove nothing: it can also learn a false symmetry whose image lies apart from the data.
///
/// So the test finds symmetries of the data, and misses one of the system whose image the data never visit.
///
/// ```
/// use echoform::nalgebra::DMatrix;
/// use echoform::symmetry::{Action, Discovery, Symmetry};
///
/// let series = DMatrix::from_fn(2, 900, |channel, step| (step as f64 / 5.0).sin().powi(channel as i32 + 1));
/// let verdicts = Discovery::default().of_series(&series, Discovery::candidates(2)?)?;
/// assert_eq!(Symmetry::from_verdicts(&verdicts), Some(Symmetry::of_series([Action::flip(2, [0])?])?));
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Discovery {
    /// The model that judges. It is fitted as it stands, with no symmetry or feedback. Default: `Esn::spec(100)`.
    pub spec: EsnSpec,
}

impl Default for Discovery {
    fn default() -> Self {
        Self { spec: Esn::spec(100) }
    }
}

/// What the data say of one candidate.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// How the candidate acts on inputs.
    pub input: Action,
    /// How it acts on outputs.
    pub output: Action,
    /// The model's error on the image over that on the data. Of each output's median and mean absolute
    /// error, this is the one that stands highest against its limit.
    pub ratio: f64,
    /// The largest ratio that passes there: `1.25·s^¼`, where the model's error is s times below a naive guess's.
    /// A very precise model varies more between samples, and fails a false candidate by far more.
    pub limit: f64,
    /// Whether the ratio is within the limit.
    pub holds: bool,
}

impl Discovery {
    crate::setters!(spec: EsnSpec);

    /// The usual candidates. Up to 4 channels: every signed permutation. Beyond that: the cyclic shifts, the
    /// reversal, the flip of all channels and of each, and up to 8 channels every flip and every swap.
    ///
    /// # Errors
    /// Unless there are 1 to 256 channels.
    pub fn candidates(channels: usize) -> Result<Vec<Action>> {
        require((1..=256).contains(&channels), "the number of channels", channels as f64, "from 1 to 256")?;
        let all = 0..channels;
        let swap = |a: usize, b: usize| {
            Action::permutation(all.clone().map(|at| {
                if at == a {
                    b
                } else if at == b {
                    a
                } else {
                    at
                }
            }))
        };
        let mut actions = vec![Action::flip(channels, all.clone())?, Action::permutation(all.clone().rev())?];
        for at in all.clone() {
            actions.extend([Action::flip(channels, [at])?, Action::shift(channels, at)?]);
        }
        if channels <= 8 {
            for mask in 0..1 << channels {
                actions.push(Action::flip(channels, all.clone().filter(|at| mask >> at & 1 == 1))?);
            }
            for (a, b) in all.clone().flat_map(|a| (0..a).map(move |b| (a, b))) {
                actions.push(swap(a, b)?);
            }
        }
        if channels <= 4 {
            // Every tuple of signed sources, of which only the permutations are valid.
            let digit = move |code: usize, at: usize| code / (2 * channels).pow(at as u32) % (2 * channels);
            let tuple =
                |code| Action::new(all.clone().map(|at| (digit(code, at) / 2, digit(code, at) % 2 == 1)));
            actions.extend((0..(2 * channels).pow(channels as u32)).filter_map(|code| tuple(code).ok()));
        }
        let mut seen = std::collections::HashSet::from([Action::identity(channels)?]);
        actions.retain(|action| seen.insert(action.clone()));
        Ok(actions)
    }

    /// The usual candidates for a map: each of the [`candidates`](Self::candidates) for its inputs, with outputs
    /// that stay as they are, and with outputs that are all negated.
    ///
    /// # Errors
    /// Unless there are 1 to 256 inputs and at most 100,000 outputs.
    pub fn candidate_pairs(inputs: usize, outputs: usize) -> Result<Vec<(Action, Action)>> {
        let effects = [Action::identity(outputs)?, Action::flip(outputs, 0..outputs)?];
        let pairs = |input: Action| effects.clone().map(|output| (input.clone(), output));
        Ok(Self::candidates(inputs)?.into_iter().flat_map(pairs).collect())
    }

    /// Tests each candidate as a symmetry of the rule that takes a series one step on.
    ///
    /// # Errors
    /// If the series has 100 steps or fewer or is not finite, or a candidate does not fit its channels.
    pub fn of_series<'a>(
        &self,
        series: impl Into<Signal<'a>>,
        candidates: impl IntoIterator<Item = Action>,
    ) -> Result<Vec<Verdict>> {
        let series = checked("the value", series, None)?;
        let series = series.view();
        check_length("the series", MIN_STEPS + 1, series.ncols())?;
        let (now, next) = (series.columns(0, series.ncols() - 1), series.columns(1, series.ncols() - 1));
        // With the change as the target, the naive guess is the last value.
        let change = next - now;
        self.of_mapping(now, &change, candidates.into_iter().map(|action| (action.clone(), action)))
    }

    /// Tests each candidate, a pair of actions on `inputs` and on `targets`, as a symmetry of the map between them.
    ///
    /// # Errors
    /// As [`of_series`](Self::of_series).
    pub fn of_mapping<'a>(
        &self,
        inputs: impl Into<Signal<'a>>,
        targets: impl Into<Signal<'a>>,
        candidates: impl IntoIterator<Item = (Action, Action)>,
    ) -> Result<Vec<Verdict>> {
        let (inputs, targets) = (checked("the input", inputs, None)?, checked("the target", targets, None)?);
        self.judge(inputs.view(), targets.view(), candidates.into_iter().collect())
    }

    fn judge(
        &self,
        inputs: DMatrixView<f64>,
        targets: DMatrixView<f64>,
        candidates: Vec<(Action, Action)>,
    ) -> Result<Vec<Verdict>> {
        let steps = inputs.ncols();
        check_size("the number of target steps (columns)", steps, targets.ncols())?;
        check_length("the series", MIN_STEPS, steps)?;
        let split = 2 * steps / 3;
        let spec = EsnSpec { symmetry: None, feedback: false, ..self.spec.resolved() };
        let model = spec.fit_regressor(inputs.columns(0, split), targets.columns(0, split))?;

        let (heard, truth) = (inputs.columns_range(split - split.min(200)..), targets.columns_range(split..));
        let errors = |input: &Action, output: &Action| {
            let predicted = model.predict(&input.apply(heard)?)?;
            Ok::<_, Error>(typical_sizes(
                predicted.columns_range(heard.ncols() - truth.ncols()..) - output.apply(truth)?,
            ))
        };
        let own = errors(&Action::identity(inputs.nrows())?, &Action::identity(targets.nrows())?)?;
        let means = truth.column_mean();
        let naive = typical_sizes(truth.map_with_location(|channel, _, value| value - means[channel]));
        // Below this, errors are rounding.
        let floors = Vec::from_iter(truth.row_iter().map(|row| 1e-10 * row.amax() + f64::MIN_POSITIVE));

        let verdict = |(input, output): (Action, Action)| {
            let ratios = errors(&input, &output)?.into_iter().enumerate().map(|(channel, error)| {
                let own = own[channel].max(floors[channel / 2]);
                (error / own, 1.25 * (naive[channel] / own).max(1.0).powf(0.25))
            });
            let (ratio, limit) =
                ratios.max_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1))).unwrap_or((0.0, 1.0));
            Ok(Verdict { input, output, ratio, limit, holds: ratio <= limit })
        };
        candidates.into_par_iter().map(verdict).collect()
    }
}

/// The median and the mean absolute value of each row. The median is the steadier, but is blind to rare events.
fn typical_sizes(values: DMatrix<f64>) -> Vec<f64> {
    let median = |mut sizes: Vec<f64>| *sizes.select_nth_unstable_by(values.ncols() / 2, f64::total_cmp).1;
    values.abs().row_iter().flat_map(|row| [median(row.iter().copied().collect()), row.mean()]).collect()
}

impl Symmetry {
    /// The group of the candidates that hold, if any does. The best are taken first, and none that contradicts
    /// those or would make the group too large.
    pub fn from_verdicts(verdicts: &[Verdict]) -> Option<Self> {
        let mut holding: Vec<_> = verdicts.iter().filter(|verdict| verdict.holds).collect();
        holding.sort_by(|one, other| one.ratio.total_cmp(&other.ratio));
        holding.into_iter().fold(None, |group: Option<Self>, Verdict { input, output, .. }| {
            let (known, order) =
                group.as_ref().map_or((&[][..], 1), |group| (group.generators(), group.order()));
            let larger = Self::new(known.iter().cloned().chain([(input.clone(), output.clone())]));
            larger.ok().filter(|larger| larger.order() > order).or(group)
        })
    }
}
