//! From scores to decisions and probabilities, by what held-out scores say of them.

use echoform_readout::decide;
use nalgebra::{DMatrix, DVector};

/// For a model that was not calibrated. A perfect score in two classes is then a probability of 0.98.
pub(crate) const USUAL_SHARPNESS: f64 = 2.0;

/// Turns one sequence's scores into probabilities.
pub(crate) fn softmax(scores: &mut [f64], sharpness: f64) {
    let best = scores[decide(scores)];
    scores.iter_mut().for_each(|score| *score = (sharpness * (*score - best)).exp());
    let sum: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= sum);
}

/// The factor on the scores that makes the `truth` likeliest: temperature scaling. As in Platt's method, each
/// label is doubted by the rule of succession, so that a few right answers give no certainty.
pub(crate) fn sharpness(held_out: &DMatrix<f64>, truth: &[usize]) -> f64 {
    let doubt = (truth.len() as f64 + 2.0).recip();
    let aim = |(scores, &label): (&[f64], &usize)| {
        let others = (scores.iter().sum::<f64>() - scores[label]) / (scores.len() - 1).max(1) as f64;
        (1.0 - doubt) * scores[label] + doubt * others
    };
    let cases = || held_out.as_slice().chunks_exact(held_out.nrows());
    let (aimed, mut chances) = (cases().zip(truth).map(aim).sum::<f64>(), vec![0.0; held_out.nrows()]);
    // The likelihood is greatest where the expected score, which rises with the factor, is the one aimed at.
    let (mut low, mut high) = (0.25_f64, 256.0);
    for _ in 0..10 {
        let middle = (low * high).sqrt();
        let expected = |scores: &[f64]| {
            chances.copy_from_slice(scores);
            softmax(&mut chances, middle);
            chances.iter().zip(scores).map(|(chance, score)| chance * score).sum::<f64>()
        };
        (low, high) = if cases().map(expected).sum::<f64>() < aimed { (middle, high) } else { (low, middle) };
    }
    (low * high).sqrt()
}

/// What to add to each class's score, given how many `counts` it has in training.
///
/// Regression pulls each score towards its class's share, so that a rare class may never win. This takes back
/// the part of that share which gives the best mean recall, among those that lose no held-out accuracy.
pub(crate) fn rare_class_shifts(
    held_out: &DMatrix<f64>,
    truth: &[usize],
    counts: &DVector<f64>,
) -> DVector<f64> {
    let whole =
        counts.map(|count| if count > 0.0 { 2.0 * (counts.max() - count) / counts.sum() } else { 0.0 });
    let outcome = |part: f64| {
        let shifts = &whole * part;
        let cases = held_out.column_iter().zip(truth);
        let right = cases.filter(|(scores, label)| decide((scores + &shifts).as_slice()) == **label);
        right.fold((0, 0.0), |(number, recall), (_, &label)| (number + 1, recall + counts[label].recip()))
    };
    let plain = outcome(0.0);
    let mut best = (0.0, plain.1);
    for part in (1..=10).map(|tenths| f64::from(tenths) / 10.0) {
        let (right, recall) = outcome(part);
        if right >= plain.0 && recall > best.1 * (1.0 + 1e-9) {
            best = (part, recall);
        }
    }
    whole * best.0
}
