//! Cross-validation: it chooses the aperture and the rule, and finds how novel an ordinary sample looks.

use std::borrow::Cow;

use echoform_linalg::dense::{PivotedCholesky, symmetric_product, transposed};
use echoform_linalg::try_each;
use nalgebra::DMatrix;

use super::dual::Dual;
use super::embedding::Whitening;
use super::evidence::Calibration;
use super::filters::Filters;
use super::samples::{correlations, side_by_side};
use super::{Rule, VectorSpec};
use crate::Result;

const FOLDS: usize = 5;
/// In order of preference. Positive evidence does not depend on the other classes, so it best survives new ones.
const RULES: [Rule; 3] = [Rule::Positive, Rule::Combined, Rule::Negative];
/// No further fold is run once this many samples have been held out, and no fold holds out many more.
const ENOUGH: usize = 2000;
/// The share of held-out samples whose novelty is at most 1.
const FAMILIAR: f64 = 0.95;

/// What the held-out samples said of one pair of apertures.
#[derive(Clone, Default)]
struct Tally {
    errors: [usize; 3],
    novelty: Vec<f64>,
}

/// The best of the `candidates`, which are pairs of apertures in ascending order, and its error, if anything could
/// be held out. `energy` is the mean squared length of an embedded sample.
pub(super) fn calibrate(
    spec: &VectorSpec,
    classes: &[DMatrix<f64>],
    candidates: &[[f64; 2]],
    energy: f64,
) -> Result<(Calibration, Option<f64>)> {
    let mut tallies = vec![Tally::default(); candidates.len()];
    let spanned = in_own_span(classes)?;
    for fold in 0..FOLDS {
        if tallies[0].novelty.len() < ENOUGH {
            run_fold(spec, &spanned, classes[0].nrows(), fold, candidates, &mut tallies)?;
        }
    }
    // Counts of errors are noisy, so an aperture is judged together with its neighbours.
    let loss = |at: usize, rule: usize| -> usize {
        let neighbours = [at.saturating_sub(1), at, at, (at + 1).min(tallies.len() - 1)];
        neighbours.iter().map(|&at| tallies[at].errors[rule]).sum()
    };
    let rules = (0..RULES.len()).filter(|&rule| spec.rule.is_none_or(|fixed| fixed == RULES[rule]));
    let options = rules.flat_map(|rule| (0..candidates.len()).map(move |at| (at, rule)));
    let best = options.min_by_key(|&(at, rule)| (loss(at, rule), rule, at.abs_diff(candidates.len() / 2)));
    let (at, rule) = best.unwrap_or_default();

    let Tally { errors, mut novelty } = tallies.swap_remove(at);
    novelty.sort_by(f64::total_cmp);
    let count = novelty.len();
    let error = (count > 0).then(|| errors[rule] as f64 / count as f64);
    // With nothing held out, a sample is novel if a tenth of a typical one's length is unexplained.
    let novelty_unit = novelty
        .get((FAMILIAR * count as f64) as usize)
        .unwrap_or(&(energy / 100.0))
        .max(energy * f64::EPSILON);
    let sample_weight = spec.sample_weight(classes);
    Ok((Calibration { apertures: candidates[at], sample_weight, rule: RULES[rule], novelty_unit }, error))
}

fn run_fold(
    spec: &VectorSpec,
    classes: &[DMatrix<f64>],
    size: usize,
    fold: usize,
    candidates: &[[f64; 2]],
    tallies: &mut [Tally],
) -> Result<()> {
    let total: usize = classes.iter().map(DMatrix::ncols).sum();
    let stride = (total / (FOLDS * ENOUGH)).max(1);
    let (mut kept, mut held, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    for (label, class) in classes.iter().enumerate() {
        // Neighbouring samples are often alike, so they are held out together. A class's only sample stays in.
        let count = class.ncols();
        let (out, rest): (Vec<_>, Vec<_>) =
            (0..count).partition(|at| count > 1 && (at * FOLDS / count + label) % FOLDS == fold);
        let out: Vec<_> = out.into_iter().step_by(stride).collect();
        labels.resize(labels.len() + out.len(), label);
        held.push(class.select_columns(&out));
        kept.push(class.select_columns(&rest));
    }
    if labels.is_empty() {
        return Ok(());
    }
    let (whitening, kept) = Whitening::learn(spec.whiten, &kept, size)?;
    let held = whitening.apply(side_by_side(classes[0].nrows(), &held))?;
    let dual = Dual::suits(&kept, &held, candidates).then(|| Dual::new(&kept, &held)).transpose()?;
    let correlations = if dual.is_some() { Vec::new() } else { correlations(&kept)? };
    let sample_weight = spec.sample_weight(&kept);
    let judge = |&apertures: &[f64; 2]| -> Result<_> {
        let calibration = Calibration { apertures, sample_weight, rule: RULES[0], novelty_unit: 1.0 };
        match &dual {
            Some(dual) => dual.evidence(&calibration),
            None => Filters::new(&correlations, &calibration)?.evidence(&held, &calibration),
        }
    };
    // Large filters are made for one candidate at a time, and are parallel enough by themselves.
    let together = if correlations.len() * held.nrows().pow(2) < 1 << 22 { candidates.len() } else { 1 };
    for (candidates, tallies) in candidates.chunks(together).zip(tallies.chunks_mut(together)) {
        for (evidence, tally) in try_each(candidates, judge)?.into_iter().zip(tallies) {
            for (errors, rule) in tally.errors.iter_mut().zip(RULES) {
                *errors +=
                    evidence.decide(rule).iter().zip(&labels).filter(|(found, label)| found != label).count();
            }
            tally.novelty.extend(evidence.novelty);
        }
    }
    Ok(())
}

/// The samples in coordinates of their own span, where that is much the smaller space. No evidence changes.
fn in_own_span(classes: &[DMatrix<f64>]) -> Result<Cow<'_, [DMatrix<f64>]>> {
    let (size, total) = (classes[0].nrows(), classes.iter().map(DMatrix::ncols).sum::<usize>());
    if 5 * total > 4 * size {
        return Ok(classes.into());
    }
    let all = side_by_side(size, classes);
    let products = symmetric_product(transposed(&all), &all)?;
    let threshold = total as f64 * f64::EPSILON * products.diagonal().max();
    let coordinates = PivotedCholesky::new(&products, threshold, total)?.factor;
    let mut end = 0;
    let of_class = |class: &DMatrix<f64>| {
        end += class.ncols();
        coordinates.rows(end - class.ncols(), class.ncols()).transpose()
    };
    Ok(classes.iter().map(of_class).collect())
}
