//! From what the conceptors block of a sample to its evidence.
//!
//! The conceptor of `(1 − w)·R + w·z·zᵀ` blocks `zᵀ·¬C·z = α⁻²·q / (1 + w·q)` of a sample, with
//! `q = zᵀ·((1 − w)·R + α⁻²·I)⁻¹·z`. So the refined variant needs no factorisation per sample, and `w = 0` is
//! the basic one.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::samples::side_by_side;
use crate::{Error, Result};

/// The kind of evidence that decides the class.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rule {
    /// The mean of the other two.
    Combined,
    /// How much the sample is like the class.
    Positive,
    /// How much it is unlike the other classes.
    Negative,
}

/// The evidence for each class (a row) of each sample (a column).
///
/// A sample's positive and negative evidences `zᵀ·C·z` are each mapped onto [0, 1]: 1 for the best class and
/// 0 for the worst.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Evidence {
    /// From `C⁺`.
    pub positive: DMatrix<f64>,
    /// From `C⁻`.
    pub negative: DMatrix<f64>,
    /// The mean of the two.
    pub combined: DMatrix<f64>,
    /// For each sample, the least `zᵀ·¬C⁺·z` of any class: what even the best class cannot explain. It is
    /// scaled so that 1 in 20 held-out training samples was above 1.
    pub novelty: Vec<f64>,
}

impl Evidence {
    /// The evidence of one kind.
    pub fn of(&self, rule: Rule) -> &DMatrix<f64> {
        match rule {
            Rule::Combined => &self.combined,
            Rule::Positive => &self.positive,
            Rule::Negative => &self.negative,
        }
    }

    /// Each sample's class of most evidence. A tie goes to the positive evidence, and then to the lowest label.
    pub fn decide(&self, rule: Rule) -> Vec<usize> {
        let pairs = self.of(rule).column_iter().zip(self.positive.column_iter());
        let best = pairs.map(|(scores, positive)| {
            let rank = |class: usize| (scores[class], positive[class]);
            (1..scores.len()).fold(0, |best, class| if rank(class) > rank(best) { class } else { best })
        });
        best.collect()
    }

    /// From what each class's own conceptor blocks, and what that of the other classes does.
    pub(super) fn new(classes: &[[Blocked; 2]], calibration: &Calibration) -> Result<Self> {
        let samples = classes[0][0].amounts.len();
        let mut positive = DMatrix::zeros(classes.len(), samples);
        let (mut negative, mut novelty) = (positive.clone(), vec![f64::MAX; samples]);
        let refined =
            |blocked: f64, ridge: f64| (blocked.recip() + calibration.sample_weight / ridge).recip();
        for (class, [own, others]) in classes.iter().enumerate() {
            for (at, (&here, &there)) in own.amounts.iter().zip(&others.amounts).enumerate() {
                if !(here + there).is_finite() {
                    return Err(Error::Overflow("the evidence"));
                }
                // zᵀ·C⁺·z is zᵀ·z less what is blocked, and zᵀ·z is the same for all classes.
                positive[(class, at)] = -refined(here, own.ridge);
                negative[(class, at)] = refined(there, others.ridge);
                novelty[at] = novelty[at].min(here / calibration.novelty_unit);
            }
        }
        for mut scores in positive.column_iter_mut().chain(negative.column_iter_mut()) {
            let (low, range) = (scores.min(), scores.max() - scores.min());
            scores.apply(|score| *score = if range > 0.0 { (*score - low) / range } else { 1.0 });
        }
        Ok(Self { combined: (&positive + &negative) / 2.0, positive, negative, novelty })
    }

    pub(super) fn joined(classes: usize, blocks: &[Self]) -> Self {
        let join = |rule| side_by_side(classes, blocks.iter().map(|block| block.of(rule)));
        Self {
            positive: join(Rule::Positive),
            negative: join(Rule::Negative),
            combined: join(Rule::Combined),
            novelty: blocks.iter().flat_map(|block| block.novelty.iter().copied()).collect(),
        }
    }
}

/// What a fit settles once, and later classes share.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Calibration {
    /// Positive, then negative.
    pub apertures: [f64; 2],
    /// The weight `w` of the sample itself. One for all classes, since a larger one would favour small classes.
    pub sample_weight: f64,
    pub rule: Rule,
    pub novelty_unit: f64,
}

/// The basic `zᵀ·¬C·z` of each sample, under a conceptor with `α⁻² = ridge`.
pub(super) struct Blocked {
    pub amounts: Vec<f64>,
    pub ridge: f64,
}
