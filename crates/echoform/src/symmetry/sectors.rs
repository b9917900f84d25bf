//! Splits the training of an equivariant readout into ordinary regressions.
//!
//! Let copy `c` of the reservoir hear `g_c·u` and give the features `φ_c`. Take one output `o` of each orbit.
//! An equivariant readout gives it one weight vector `w`, and if `g_c` moves output `j` to `o` with the
//! sign `s`, then `s·w·φ_c` is a term of output `j`. Each output of the orbit is thus one more sample for `w`.
//! For a sign flip this leaves two regressions: odd outputs on `φ₀ − φ₁`, and even ones on `φ₀ + φ₁`.

use echoform_readout::Readout;
use nalgebra::{DMatrix, DMatrixView, DVector};

use super::action::Action;
use crate::Result;

/// The regressions of one model.
#[derive(Debug, Clone)]
pub(crate) struct Sectors {
    pub all: Vec<Sector>,
    outputs: usize,
}

/// The orbits that the group moves in the same way, and that so share their features.
#[derive(Debug, Clone)]
pub(crate) struct Sector {
    /// For each copy, which member of the orbit it adds to, and with which sign.
    terms: Vec<(usize, f64)>,
    /// Each orbit's outputs.
    orbits: Vec<Vec<usize>>,
    /// The features of one copy.
    width: usize,
}

impl Sectors {
    /// For a group that acts on the outputs by `actions`, and copies of `width` features.
    pub fn new(actions: &[Action], width: usize) -> Self {
        let outputs = actions[0].channels();
        let (mut all, mut placed): (Vec<Sector>, _) = (Vec::new(), vec![false; outputs]);
        for output in 0..outputs {
            if placed[output] {
                continue;
            }
            let mut members = Vec::new();
            let terms = Vec::from_iter(actions.iter().map(|action| {
                let (source, negated) = action.sources()[output];
                if !std::mem::replace(&mut placed[source], true) {
                    members.push(source);
                }
                (
                    members.iter().take_while(|&&member| member != source).count(),
                    if negated { -1.0 } else { 1.0 },
                )
            }));
            match all.iter_mut().find(|sector| sector.terms == terms) {
                Some(sector) => sector.orbits.push(members),
                None => all.push(Sector { terms, orbits: vec![members], width }),
            }
        }
        Self { all, outputs }
    }

    /// The readout of all copies' features, from one readout per sector.
    pub fn join(&self, readouts: impl IntoIterator<Item = Result<Readout>>) -> Result<Readout> {
        let readouts = readouts.into_iter().collect::<Result<Vec<_>>>()?;
        let (copies, width) = (self.all[0].terms.len(), self.all[0].width);
        let (mut weights, mut intercept) =
            (DMatrix::zeros(self.outputs, copies * readouts[0].features()), DVector::zeros(self.outputs));
        for (sector, readout) in self.all.iter().zip(readouts) {
            for ((members, own), constant) in
                sector.orbits.iter().zip(readout.weights().row_iter()).zip(readout.intercept())
            {
                for (copy, &(member, sign)) in sector.terms.iter().enumerate() {
                    intercept[members[member]] = sign * constant;
                    for (feature, weight) in own.iter().enumerate() {
                        weights[(members[member], sector.row(copy, feature))] =
                            sign * weight * sector.share();
                    }
                }
            }
        }
        Ok(Readout::new(&weights, intercept)?.summed_by_size(copies, width)?)
    }
}

impl Sector {
    /// The number of targets of its regression.
    pub fn targets(&self) -> usize {
        self.orbits.len()
    }

    /// Whether it may have an intercept: no element maps one of its outputs to that output's negative.
    pub fn is_even(&self) -> bool {
        !self.terms.contains(&(0, -1.0))
    }

    /// Each output averages over the copies that add to it.
    fn share(&self) -> f64 {
        self.orbits[0].len() as f64 / self.terms.len() as f64
    }

    /// Where a copy's feature is among all features. Pooling repeats all copies for each of its parts.
    fn row(&self, copy: usize, feature: usize) -> usize {
        (feature / self.width * self.terms.len() + copy) * self.width + feature % self.width
    }

    /// The features and targets of its regression, with one sample per step and member of an orbit.
    pub fn fold(&self, features: DMatrixView<f64>, targets: DMatrixView<f64>) -> [DMatrix<f64>; 2] {
        let (members, height) = (self.orbits[0].len(), features.nrows() / self.terms.len());
        // Each member is turned so that its first term is positive, which gives all the same intercept.
        let turn = Vec::from_iter(
            (0..members)
                .map(|member| self.terms.iter().find(|term| term.0 == member).map_or(1.0, |term| term.1)),
        );
        let mut folded = DMatrix::zeros(height, members * features.ncols());
        for (samples, step) in
            folded.as_mut_slice().chunks_exact_mut(members * height).zip(features.column_iter())
        {
            for (block, values) in step.as_slice().chunks_exact(self.width).enumerate() {
                let (part, (member, sign)) = (block / self.terms.len(), self.terms[block % self.terms.len()]);
                let factor = sign * turn[member] * self.share();
                let sums = &mut samples[member * height + part * self.width..];
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
            }
        }
        let target = |orbit: usize, sample: usize| {
            turn[sample % members] * targets[(self.orbits[orbit][sample % members], sample / members)]
        };
        let targets = DMatrix::from_fn(self.targets(), folded.ncols(), target);
        [folded, targets]
    }
}
