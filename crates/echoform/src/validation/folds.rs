//! Stratified cross-validation.

use echoform_readout::{HeldOut, Penalty, Pooling, Ridge, Separator, class_targets};
use echoform_reservoir::WiringCache;
use nalgebra::DMatrix;

use super::strata::{folds, others, pick, survey_first};
use crate::error::Result;
use crate::esn::examples::Examples;
use crate::esn::separation::separate;
use crate::esn::spec::EsnSpec;

/// The number of folds where each one costs a fit.
const REFITS: usize = 5;
/// A pooling is chosen on about this many examples at most.
const SURVEYED: usize = 2000;
/// The lead over the best wrong class, out of an ideal 2, across which an error fades to none.
const SOFTNESS: f64 = 0.25;

pub(crate) fn judge(examples: &Examples, spec: EsnSpec, cache: &WiringCache) -> Result<(EsnSpec, f64)> {
    let spec = examples.sized(&spec, cache)?;
    let ((esn, samples), &Examples { labels, classes, .. }) = (examples.encode(&spec, cache)?, examples);
    let mut sum = 0.0;
    match spec.readout {
        Separator::Ridge(ridge) if ridge.penalty == Penalty::Auto && spec.symmetry.is_none() => {
            let targets = class_targets(labels, classes)?;
            let problem = HeldOut::new(&samples, &targets, ridge.intercept)?;
            let penalty = problem.best_penalty()?;
            // Folds cost next to nothing here, so each leaves out about one sequence per class.
            for fold in folds(labels, (labels.len() / classes).max(REFITS), spec.seed) {
                sum += soft_errors(&problem.predict(penalty, &fold)?, &fold, labels);
            }
        }
        _ => {
            for fold in folds(labels, REFITS, spec.seed) {
                let others = others(&fold, labels.len());
                let known = pick(labels, &others);
                let readout = separate(&spec, &esn, &samples.select_columns(&others), &known, classes)?.1;
                sum += soft_errors(&readout.apply(&samples.select_columns(&fold))?, &fold, labels);
            }
        }
    }
    Ok((spec, sum / labels.len() as f64))
}

/// A count of errors would be flat, and tie many candidates at 0.
fn soft_errors(scores: &DMatrix<f64>, fold: &[usize], labels: &[usize]) -> f64 {
    let errors = scores.column_iter().zip(fold).map(|(scores, &index)| {
        let wrong = scores.iter().enumerate().filter(|(class, _)| *class != labels[index]);
        let lead = scores[labels[index]] - wrong.fold(-1.0, |best: f64, (_, &score)| best.max(score));
        1.0 / (1.0 + (lead / SOFTNESS).exp())
    });
    errors.sum()
}

/// That of an error rate over this many examples.
pub(crate) fn standard_error(rate: f64, examples: usize) -> f64 {
    (rate * (1.0 - rate) / examples as f64).sqrt()
}

/// `spec` with a pooling. A mean over time cannot tell shapes apart that differ only in where things happen.
pub(crate) fn with_pooling(examples: &Examples, spec: &EsnSpec) -> Result<EsnSpec> {
    // Fewer examples cannot support a choice.
    if spec.pooling.is_some() || examples.labels.len() < 10 {
        return Ok(spec.clone());
    }
    let (cache, (order, count)) = (WiringCache::new(), survey_first(examples.labels, SURVEYED, spec.seed));
    let labels = pick(examples.labels, &order[..count]);
    let examples = &examples.part(&order[..count], &labels);
    let loss = |pooling| {
        judge(examples, spec.clone().pooling(pooling).readout(Ridge::default()), &cache)
            .map(|judged| judged.1)
    };
    let mut best = (Pooling::Both, loss(Pooling::Both)?);
    for pooling in [Pooling::Segments(4), Pooling::Segments(16)] {
        // Nothing can gain a standard error on a loss this low. Segments that are too large to try do not count.
        if best.1 > standard_error(best.1, count)
            && let Ok(loss) = loss(pooling)
            && loss + standard_error(best.1, count) < best.1
        {
            best = (pooling, loss);
        }
    }
    Ok(spec.clone().pooling(best.0))
}
