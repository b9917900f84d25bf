//! Exact error rates over all 2ⁿ words.

use echoform::Real;
use echoform::reservoir::InputScheme;
use echoform::stream::{LabelledStream, StreamClassifier};

use super::Parity;
use crate::Result;
use crate::error::require;

/// A classifier's result on all 2ⁿ words.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct WordCheck {
    /// How many cases were run: n + 1 sums for a fully symmetric classifier, else 2ⁿ words.
    pub cases: usize,
    /// How many of them were wrong.
    pub errors: usize,
    /// The share of all 2ⁿ words that are wrong. It is 0 only if `errors` is.
    pub error_rate: f64,
}

impl Parity {
    /// Tests every word.
    ///
    /// With n taps and a reset, a word's state depends only on its sum, so n + 1 runs decide all words.
    /// Any other classifier is run on a stream in which each word occurs once. If it has no reset, that
    /// tests each word after one history only.
    ///
    /// # Errors
    /// If the classifier does not take one channel, or needs all words run and n is above 24.
    pub fn check_every_word<T: Real>(self, classifier: &StreamClassifier<T>) -> Result<WordCheck> {
        let order = self.order();
        let symmetric = classifier.input() == InputScheme::parallel(order);
        let (stream, cases) = if symmetric {
            (self.rising(order), order + 1)
        } else {
            self.every_word(classifier.input().taps)?
        };
        let predicted = classifier.predict(stream.symbols())?;
        let pairs = predicted[predicted.len() - cases..]
            .iter()
            .zip(&stream.labels()[stream.labels().len() - cases..]);
        let wrong: Vec<usize> =
            pairs.enumerate().filter(|(_, (found, label))| found != label).map(|(case, _)| case).collect();

        let error_rate = if wrong.is_empty() {
            0.0
        } else if symmetric {
            let shares = binomial_shares(order);
            wrong.iter().map(|&ones| shares[ones]).sum::<f64>().clamp(f64::MIN_POSITIVE, 1.0)
        } else {
            wrong.len() as f64 / cases as f64
        };
        Ok(WordCheck { cases, errors: wrong.len(), error_rate })
    }

    /// A de Bruijn cycle, after enough of its own end to fill `taps` and settle a reservoir; and its length.
    fn every_word<T: Real>(self, taps: usize) -> Result<(LabelledStream<T>, usize)> {
        let order = self.order();
        require(order <= 24, "the parity order", order as f64, "at most 24 to run every word")?;
        // Martin's rule: append 1 unless that repeats a word. It ends on the word of zeros, where it began.
        let (mut seen, mut word) = (vec![false; 1 << order], 0);
        let cycle = Vec::from_iter((0..seen.len()).map(|_| {
            word = (word << 1) % seen.len();
            word += usize::from(!seen[word + 1]);
            seen[word] = true;
            word % 2 == 1
        }));
        let bits: Vec<bool> =
            cycle.iter().copied().cycle().take(cycle.len() + order.max(taps) + 20).collect();
        Ok((self.stream(&bits)?, cycle.len()))
    }
}

/// The share of words with 0, 1, … n ones.
fn binomial_shares(order: usize) -> Vec<f64> {
    let mut log_share = -(order as f64) * std::f64::consts::LN_2;
    Vec::from_iter((0..=order).map(|ones| {
        let share = log_share.exp();
        log_share += ((order - ones) as f64 / (ones + 1) as f64).ln();
        share
    }))
}
