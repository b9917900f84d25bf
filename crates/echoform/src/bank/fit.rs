//! Training a bank's models.

use std::collections::HashSet;

use echoform_linalg::Signal;
use echoform_readout::{Readout, class_targets};
use nalgebra::{DMatrix, DVector};

use super::draw::draw;
use super::regressor::SequenceRegressor;
use super::selection::Problem;
use super::spec::{Bank, Drawn};
use crate::error::{Result, check_size, require};
use crate::esn::calibration::{rare_class_shifts, sharpness};
use crate::esn::classifier::Classifier;
use crate::esn::examples::{Cases, Examples};
use crate::esn::separation::class_actions;
use crate::esn::spec::EsnSpec;
use crate::input::{checked, views};
use crate::pipeline::network::Esn;
use crate::pipeline::probe::FEATURES;
use crate::pipeline::scaling::{Scale, Scaling};
use crate::symmetry::action::Action;
use crate::symmetry::sectors::Sectors;
use crate::validation::strata::{pick, survey_first};

/// About so many samples choose among the groups of features, and are held out in turn.
const SURVEYED: usize = 1000;

struct Fitted {
    spec: EsnSpec,
    esn: Esn,
    drawn: Drawn,
    readout: Readout,
    /// The surveyed cases, and their held-out outputs.
    surveyed: Vec<usize>,
    held_out: DMatrix<f64>,
}

impl Bank {
    /// Trains a classifier on sequences with one label each. The classes run from 0 to the highest label.
    ///
    /// Its [probabilities](Classifier::probabilities) are calibrated on held-out scores, and rare classes are
    /// favoured as far as that costs no held-out accuracy. Memory does not grow with the number of sequences,
    /// once they outnumber the features.
    ///
    /// # Errors
    /// If a setting is out of range, there is not one label below 10,000 per sequence, or a sequence is empty,
    /// not finite or has other channels than the first.
    pub fn fit_classifier<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Signal<'a>>>,
        labels: &'a [usize],
    ) -> Result<Classifier> {
        let Examples { cases, classes, .. } =
            Examples::new(sequences.into_iter().map(Into::into).collect(), labels)?;
        let actions = class_actions(self.symmetry.as_ref(), classes)?;
        let targets = |cases: &[usize]| Ok(class_targets(&pick(labels, cases), classes)?);
        let Fitted { spec, esn, drawn, readout, surveyed, mut held_out } =
            self.fit(&cases, labels, classes, &actions, targets)?;

        // Classes that the symmetry exchanges must be treated alike.
        let mut counts = DVector::zeros(classes);
        for &label in labels {
            counts[label] += f64::from(u8::from(actions.is_empty()));
            actions.iter().for_each(|action| counts[action.sources()[label].0] += 1.0);
        }
        let truth = pick(labels, &surveyed);
        let shifts = rare_class_shifts(&held_out, &truth, &counts);
        held_out.column_iter_mut().for_each(|mut scores| scores += &shifts);
        let readout = readout.rescaled(&vec![1.0; classes], shifts.as_slice())?;
        Ok(Classifier {
            spec,
            esn,
            readout,
            bank: Some(drawn),
            sharpness: has_repeats(labels).then(|| sharpness(&held_out, &truth)),
        })
    }

    /// Trains a map from sequences to numbers. `targets` has one column per sequence, or is a slice of them.
    ///
    /// # Errors
    /// If a setting is out of range, there is not one column of finite targets per sequence, or a sequence is
    /// empty, not finite or has other channels than the first.
    pub fn fit_regressor<'a, 'b>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Signal<'a>>>,
        targets: impl Into<Signal<'b>>,
    ) -> Result<SequenceRegressor> {
        let cases = Cases::new(sequences.into_iter().map(Into::into).collect())?;
        let targets = checked("the target", targets, None)?;
        let (targets, (outputs, count)) = (targets.view(), targets.view().shape());
        check_size("the number of targets (columns)", cases.sequences.len(), count)?;
        require(outputs > 0, "the number of outputs (rows)", 0.0, "at least 1")?;
        let actions =
            self.symmetry.as_ref().map_or(Ok(Vec::new()), |symmetry| symmetry.on_outputs(outputs))?;
        let scaling = Scaling::learn(Scale::Standard, targets)?.commuting_with(&actions);
        let scaled = |cases: &[usize]| Ok(scaling.scaled(targets.select_columns(cases).as_view()));
        let Fitted { esn, drawn, readout, .. } =
            self.fit(&cases, &vec![0; count], outputs, &actions, scaled)?;
        Ok(SequenceRegressor { esn, bank: drawn, readout: scaling.undo(&readout)? })
    }

    /// The survey has its share of each of the `strata`. `actions` are the symmetry's on the outputs, if any.
    fn fit(
        &self,
        cases: &Cases,
        strata: &[usize],
        outputs: usize,
        actions: &[Action],
        targets: impl Fn(&[usize]) -> Result<DMatrix<f64>>,
    ) -> Result<Fitted> {
        let sequences = views(&cases.sequences);
        let (spec, esn, drawn) = draw(self, cases.survey.scaling(Scale::Standard)?, &sequences)?;
        let layout = drawn.crossings.layout(&esn);
        let stretches = layout.pooled() - layout.probes.len() / 2 * FEATURES;
        let edges = [0, 2 * layout.nodes, 2 * layout.width, stretches, layout.pooled()];
        let alone = [Action::identity(outputs)?];
        let sectors = Sectors::new(if actions.is_empty() { &alone } else { actions }, layout.pooled());

        // Folding the outputs' own numbers tells which output each target of a sector is.
        let numbers = DMatrix::from_fn(outputs, 1, |output, _| output as f64);
        let blank = DMatrix::zeros(layout.copies * layout.pooled(), 1);
        let places =
            sectors.all.iter().map(|sector| sector.fold(blank.as_view(), numbers.as_view())[1].abs());
        let places = Vec::from_iter(places);
        let per_case = places.iter().map(DMatrix::ncols).fold(1, usize::max);
        let (mut order, surveyed) = survey_first(strata, SURVEYED.div_ceil(per_case), self.seed);

        let chooses = has_repeats(strata);
        let (mut readouts, mut held_out) = (Vec::new(), DMatrix::zeros(outputs, surveyed));
        for (sector, places) in sectors.all.iter().zip(&places) {
            let samples = |range: std::ops::Range<usize>| {
                let cases = &order[range];
                let pooled = drawn.crossings.pooled(&esn, &pick(&sequences, cases), Ok)?;
                let (pooled, targets) =
                    (DMatrix::from_vec(blank.len(), cases.len(), pooled.concat()), targets(cases)?);
                Ok(if actions.is_empty() {
                    [pooled, targets]
                } else {
                    sector.fold(pooled.as_view(), targets.as_view())
                })
            };
            let groups = std::array::from_fn(|group| edges[group]..edges[group + 1]);
            let (cases, per_case, intercept) = (order.len(), places.ncols(), sector.is_even());
            let (readout, outputs) =
                Problem { samples, cases, per_case, surveyed, groups, intercept, chooses }.solve()?;
            for (case, outputs) in outputs.as_slice().chunks_exact(places.len()).enumerate() {
                places
                    .iter()
                    .zip(outputs)
                    .for_each(|(&place, &output)| held_out[(place as usize, case)] = output);
            }
            readouts.push(Ok(readout));
        }
        let readout = if actions.is_empty() { readouts.remove(0)? } else { sectors.join(readouts)? };
        order.truncate(surveyed);
        Ok(Fitted { spec, esn, drawn, readout, surveyed: order, held_out })
    }
}

/// Whether some label occurs twice. A class's only case cannot be recognised once it is held out.
fn has_repeats(labels: &[usize]) -> bool {
    HashSet::<&usize>::from_iter(labels).len() < labels.len()
}
