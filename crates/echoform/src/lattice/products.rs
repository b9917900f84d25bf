//! Choosing products of a patch's values by orthogonal matching pursuit (Pati, Rezaiifar and Krishnaprasad, 1993).
//!
//! A polynomial law has few terms among very many. Each round fits the terms so far, drops those that matter least,
//! and adds the multiples of the others that follow the residual most closely.

use std::collections::HashMap;

use echoform_linalg::dense::{multiply_into, transposed};
use echoform_readout::{Readout, Ridge};
use nalgebra::{DMatrix, DVector};

use super::fields::{Fields, Part};
use super::local::LocalPipeline;
use super::regression::samples_for;
use super::stencil::{Spot, Stencil};
use crate::error::Result;

/// The share by which a round enlarges the features, and the fewest that it adds.
const GROWTH: f64 = 0.25;
const FEWEST: usize = 8;
/// The share of the products that a round drops first.
const DROPPED: f64 = 0.3;
/// Only enough to make dependent products solvable.
const PENALTY: f64 = 1e-16;

/// The pipeline with up to `count` products.
pub(super) fn pursue(fields: &Fields, stencil: &Stencil, count: usize) -> Result<LocalPipeline> {
    let mut terms = Terms::new(stencil.len());
    loop {
        let pipeline = LocalPipeline::new(stencil.clone(), &fields.scaling, terms.products.clone(), None)?;
        let (known, features) = (terms.products.len(), pipeline.esn.features());
        let spots = fields.draw(stencil, Part::Training, [0; 2], samples_for(features), "products");
        // With too few samples the residual is one of chance.
        let room = count.min((spots.len() / 4).saturating_sub(stencil.len()));
        if known >= room {
            return Ok(pipeline);
        }
        let mut trainer = Ridge::fixed(PENALTY).trainer(features, stencil.channels)?;
        fields.samples(&pipeline, &spots, 0.0, |features, targets| Ok(trainer.push(&features, &targets)?))?;
        let (scores, sizes) = scores(fields, &pipeline, &spots, &trainer.solve()?)?;
        let scores = scores.select_rows(&terms.prune(sizes, (DROPPED * known as f64) as usize));
        let mut ranked = Vec::from_iter(0..scores.len());
        ranked.sort_by(|&one, &other| scores[other].total_cmp(&scores[one]));
        let wanted = room.min(known + FEWEST.max((GROWTH * features as f64) as usize));
        for (feature, multiplier) in
            ranked.into_iter().map(|index| (index % scores.nrows(), index / scores.nrows()))
        {
            let value = multiplier % stencil.len();
            (0..=multiplier / stencil.len()).fold(feature, |feature, _| terms.times(feature, value));
            if terms.products.len() >= wanted {
                break;
            }
        }
        // A small patch has fewer new multiples than a round drops.
        if terms.products.len() <= known {
            return Ok(pipeline);
        }
        terms.products.truncate(room);
    }
}

/// How much of the residual each feature (row) would explain, times each value of the patch and then times its square
/// (columns). Without the squares an odd law would have no way to its cubes. Also the size of each feature's part in
/// the outputs.
fn scores(
    fields: &Fields,
    pipeline: &LocalPipeline,
    spots: &[Spot],
    readout: &Readout,
) -> Result<(DMatrix<f64>, Vec<f64>)> {
    let values = pipeline.stencil.len();
    let mut norms = DMatrix::zeros(pipeline.esn.features(), 2 * values);
    let (mut overlaps, mut squares) = (vec![norms.clone(); readout.outputs()], DVector::zeros(norms.nrows()));
    fields.samples(pipeline, spots, 0.0, |features, targets| {
        let residuals = targets - readout.apply(&features)?;
        let mut multipliers = features.rows(0, values).resize_vertically(2 * values, 0.0);
        multipliers.rows_mut(values, values).copy_from(&features.rows(0, values).map(|value| value * value));
        for (residuals, overlap) in residuals.row_iter().zip(&mut overlaps) {
            let mut weighted = multipliers.clone();
            weighted.column_iter_mut().zip(&residuals).for_each(|(mut column, &residual)| column *= residual);
            multiply_into(overlap.as_view_mut(), 1.0, (&features).into(), transposed(&weighted))?;
        }
        let [features, multipliers] = [features, multipliers].map(|matrix| matrix.component_mul(&matrix));
        squares += features.column_sum();
        Ok(multiply_into(norms.as_view_mut(), 1.0, (&features).into(), transposed(&multipliers))?)
    })?;
    let weights = readout.weights();
    let sizes = weights.column_iter().zip(&squares).map(|(weights, square)| weights.norm() * square.sqrt());
    let scores = norms.map_with_location(|row, column, norm| {
        let explained = overlaps.iter().map(|overlap| overlap[(row, column)].powi(2)).sum::<f64>() / norm;
        if explained.is_finite() { explained } else { 0.0 }
    });
    Ok((scores, sizes.collect()))
}

/// The monomials so far, each once.
struct Terms {
    /// The sorted factors of each feature.
    factors: Vec<Vec<usize>>,
    features: HashMap<Vec<usize>, usize>,
    products: Vec<[usize; 2]>,
}

impl Terms {
    fn new(values: usize) -> Self {
        Self {
            factors: (0..values).map(|value| vec![value]).collect(),
            features: HashMap::new(),
            products: Vec::new(),
        }
    }

    /// Drops up to `count` products of the least `sizes`, but none that a larger one is built on. Returns the former
    /// places of the features that stay.
    fn prune(&mut self, mut sizes: Vec<f64>, count: usize) -> Vec<usize> {
        let values = sizes.len() - self.products.len();
        for (at, &[_, feature]) in (values..sizes.len()).zip(&self.products).rev() {
            sizes[feature] = sizes[feature].max(sizes[at]);
        }
        let mut kept = Vec::from_iter(0..sizes.len());
        // The sort is stable, so a product stays behind the one that it is built on.
        kept[values..].sort_by(|&one, &other| sizes[other].total_cmp(&sizes[one]));
        kept.truncate(sizes.len() - count);
        kept.sort_unstable();
        let all = std::mem::replace(self, Self::new(values));
        for [value, feature] in kept[values..].iter().map(|&at| all.products[at - values]) {
            self.times(kept.partition_point(|&other| other < feature), value);
        }
        kept
    }

    /// The feature that is this one times a value of the patch. It is added if it is new.
    fn times(&mut self, feature: usize, value: usize) -> usize {
        let mut factors = self.factors[feature].clone();
        factors.insert(factors.partition_point(|&factor| factor < value), value);
        *self.features.entry(factors).or_insert_with_key(|factors| {
            self.factors.push(factors.clone());
            self.products.push([value, feature]);
            self.factors.len() - 1
        })
    }
}
