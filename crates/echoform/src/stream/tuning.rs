//! Bayesian search over stream classifiers.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

use echoform_bayes::{Optimizer, Space, Trial};
use echoform_readout::{Readout, Separator};
use echoform_reservoir::WiringCache;
use nalgebra::DMatrixView;

use super::classifier::fit_together;
use super::encoder::{Encoder, encode_labelled};
use super::{Assessment, LabelledStream, StreamClassifier, StreamSpec};
use crate::error::require;
use crate::{Real, Result, Tuned, search};

/// How a [`StreamClassifier`] is tuned. The search minimises [`Assessment::loss`].
///
/// It runs on the calling thread. Candidates without a reset share the SIMD lanes where their
/// [reservoirs can](echoform_reservoir::Reservoir::batches_with).
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct StreamTuning {
    /// The most candidates to try. Default: 64.
    pub budget: usize,
    /// How many are proposed at once. Default: 16, which fills the `f32` lanes.
    pub batch: usize,
    /// How many of them fill the space before the optimizer's model guides the rest. Default: 16.
    pub initial_trials: usize,
    /// The optimizer's seed.
    pub seed: u64,
    /// The search ends once its best candidate has no errors and at least this [margin](Assessment::margin).
    /// Default: 0.5. Infinity spends the whole budget.
    pub safe_margin: f64,
    /// If above 0, a candidate with no errors is judged by its [`assess_robustly`](StreamClassifier::assess_robustly)
    /// at this relative change. Default: 0.
    pub perturbation: f64,
}

impl Default for StreamTuning {
    fn default() -> Self {
        Self { budget: 64, batch: 16, initial_trials: 16, seed: 0, safe_margin: 0.5, perturbation: 0.0 }
    }
}

type Candidate<T> = Result<(StreamClassifier<T>, Assessment)>;

impl StreamTuning {
    crate::setters!(budget: usize, batch: usize, initial_trials: usize, seed: u64, safe_margin: f64, perturbation: f64);

    /// Searches `space`, whose trials `spec_of` turns into recipes. Each is fitted on `train` and scored on
    /// `validation`. Leave that out only where `train` holds every case, up to the model's symmetries.
    ///
    /// # Errors
    /// If a setting or a recipe is out of range, a stream is shorter than a word or not finite, or no
    /// candidate can be trained.
    pub fn tune<T: Real>(
        &self,
        space: Space,
        spec_of: impl Fn(&Trial) -> StreamSpec,
        train: &LabelledStream<T>,
        validation: Option<&LabelledStream<T>>,
    ) -> Result<Tuned<StreamClassifier<T>>> {
        require(self.safe_margin >= 0.0, "safe_margin", self.safe_margin, "at least 0")?;
        require((0.0..=1.0).contains(&self.perturbation), "perturbation", self.perturbation, "from 0 to 1")?;
        let (cache, best) = (WiringCache::new(), Cell::new(None::<Assessment>));
        let judge = |candidate: Candidate<T>| {
            let (classifier, mut score) = candidate?;
            let leads = |score: Assessment| best.get().is_none_or(|best| score.loss() < best.loss());
            // The robust score is never better, so only a would-be leader needs it.
            if self.perturbation > 0.0 && score.errors == 0 && leads(score) {
                score = classifier.assess_robustly(validation.unwrap_or(train), self.perturbation)?;
            }
            if leads(score) {
                best.set(Some(score));
            }
            Ok((classifier, score.loss()))
        };
        let evaluate = |trials: &[Trial]| {
            let specs: Vec<_> = trials.iter().map(&spec_of).collect();
            Ok(try_all(&specs, &cache, train, validation)?.into_iter().map(judge).collect())
        };
        let optimizer = Optimizer::new(space).seed(self.seed).initial_trials(self.initial_trials);
        search(optimizer, self.budget, self.batch, evaluate, |_| match best.get() {
            Some(best) if best.errors == 0 && best.margin >= self.safe_margin => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        })
    }
}

/// Fits and scores every recipe, in as few passes as the lanes allow.
fn try_all<T: Real>(
    specs: &[StreamSpec],
    cache: &WiringCache<T>,
    train: &LabelledStream<T>,
    validation: Option<&LabelledStream<T>>,
) -> Result<Vec<Candidate<T>>> {
    let mut passes: Vec<Vec<(usize, Encoder<T>)>> = Vec::new();
    for (index, spec) in specs.iter().enumerate() {
        let encoder = spec.encoder(cache, train)?;
        match passes.iter_mut().find(|pass| pass.len() < T::PER_LINE && encoder.shares_lanes_with(&pass[0].1))
        {
            Some(pass) => pass.push((index, encoder)),
            None => passes.push(vec![(index, encoder)]),
        }
    }
    let mut candidates = BTreeMap::new();
    for pass in passes {
        let (encoders, separators): (Vec<_>, Vec<_>) =
            pass.iter().map(|(index, encoder)| (encoder, specs[*index].readout)).unzip();
        let outcomes = try_together(&encoders, &separators, train, validation)?;
        for ((index, encoder), outcome) in pass.into_iter().zip(outcomes) {
            candidates.insert(
                index,
                outcome.map(|(readout, score)| (StreamClassifier { encoder, readout }, score)),
            );
        }
    }
    Ok(candidates.into_values().collect())
}

/// Fits and scores encoders that share lanes. One's failure spares the others.
fn try_together<T: Real>(
    encoders: &[&Encoder<T>],
    separators: &[Separator],
    train: &LabelledStream<T>,
    validation: Option<&LabelledStream<T>>,
) -> Result<Vec<Result<(Readout, Assessment)>>> {
    // Scoring on the training stream reuses its features.
    let mut kept = Vec::new();
    let readouts = fit_together(encoders, separators, train, |lane, features, labels| {
        kept.extend(validation.is_none().then(|| (lane, features.into_owned(), labels.to_vec())));
    })?;
    let mut outcomes = Vec::from_iter(readouts.into_iter().map(|readout| Ok((readout?, Assessment::EMPTY))));
    let mut add = |lane: usize, features: DMatrixView<T>, labels: &[usize]| {
        if let Ok((readout, score)) = &mut outcomes[lane]
            && let Err(failure) = score.add(readout, features, labels)
        {
            outcomes[lane] = Err(failure);
        }
        Ok(())
    };
    match validation {
        Some(stream) => encode_labelled(encoders, stream, add)?,
        None => {
            kept.iter().try_for_each(|(lane, features, labels)| add(*lane, features.as_view(), labels))?
        }
    }
    Ok(outcomes)
}
