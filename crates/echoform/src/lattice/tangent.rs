//! A lattice model on its own feedback, as a map with a derivative.

use std::collections::BTreeMap;

use echoform_linalg::Signal;
use echoform_linalg::dense::{multiply_into, product, transposed};
use nalgebra::{DMatrix, DVectorViewMut};

use super::geometry::{Grid, Point};
use super::model::LatticeForecaster;
use super::stencil::Spot;
use crate::dynamics::{Comparison, Lyapunov, Spectrum, TangentMap, jacobian, long_run_steps};
use crate::error::Result;
use crate::input::{checked, zeros};

/// The sites whose features are held at once.
const CHUNK: usize = 256;

/// A lattice model that runs on from a history, as a map of the frames that it reads: the newest first, and scaled.
///
/// A site's derivative is found once, backwards through its pipeline, so further tangents cost little.
#[derive(Debug, Clone)]
pub struct LatticeLoop<'a> {
    model: &'a LatticeForecaster,
    grid: Grid,
    /// The oldest first, as in a history.
    frames: DMatrix<f64>,
    /// For each overhang, the weights of the features (rows) in each output.
    weights: BTreeMap<Point, DMatrix<f64>>,
    /// Those of the nodes' inputs.
    input_weights: DMatrix<f64>,
    step: usize,
}

impl LatticeForecaster {
    /// The closed loop at the last frame of `history`.
    ///
    /// # Errors
    /// If [`forecast`](Self::forecast) would refuse the history.
    pub fn closed_loop<'h>(&self, history: impl Into<Signal<'h>>) -> Result<LatticeLoop<'_>> {
        let ((grid, frames), interior) = (self.start(history.into())?, self.readout().weights().transpose());
        let mut weights = BTreeMap::new();
        for (&overhang, edge) in &self.readouts.edges {
            let own = edge.weights().transpose();
            let (of_outputs, of_features) = own.rows_range_pair(..grid.channels, grid.channels..);
            let corrected = &interior + product(&interior, &of_outputs.into_owned())?;
            weights.insert(overhang, corrected + of_features.resize_vertically(interior.nrows(), 0.0));
        }
        weights.insert([0; 2], interior);
        let nodes = self.esn().reservoirs().first();
        let input_weights =
            nodes.map_or(DMatrix::zeros(0, self.esn().inputs()), |nodes| nodes.input_weights().to_dense());
        Ok(LatticeLoop { model: self, grid, frames, weights, input_weights, step: 0 })
    }

    /// The Lyapunov exponents per step of a run that continues `history`. For other settings, give its
    /// [`closed_loop`](Self::closed_loop) to [`Lyapunov::of_map`].
    ///
    /// # Errors
    /// As [`forecast`](Self::forecast).
    pub fn lyapunov_spectrum<'h>(&self, history: impl Into<Signal<'h>>) -> Result<Spectrum> {
        Lyapunov::default().of_map(&mut self.closed_loop(history)?)
    }

    /// The statistics of each value of `data` beside those of a run that continues it. By default that has 50,000
    /// `steps`, or as many as 2²⁴ values hold.
    ///
    /// # Errors
    /// As [`forecast`](Self::forecast) and [`Comparison::new`].
    pub fn long_run_statistics<'h>(
        &self,
        data: impl Into<Signal<'h>>,
        steps: Option<usize>,
    ) -> Result<Comparison> {
        let data = checked("the value", data, None)?;
        let steps = steps.unwrap_or(long_run_steps(data.view().nrows()));
        Comparison::new(data.view(), &self.forecast(data.view(), steps)?)
    }
}

impl LatticeLoop<'_> {
    /// The derivative of the next frames by the present ones, in the data's units.
    ///
    /// # Errors
    /// If the next step diverges, or the matrix would have more than 2³⁰ values.
    pub fn jacobian(&self) -> Result<DMatrix<f64>> {
        let scales = self.model.pipeline.scaling.scale();
        jacobian(self.clone(), |coordinate| scales[coordinate % scales.len()])
    }

    /// The derivative of one output by each value of the patch (rows), for the `features` of these spots.
    fn gradients(&self, spots: &[Spot], features: &DMatrix<f64>, output: usize) -> Result<DMatrix<f64>> {
        let pipeline = &self.model.pipeline;
        let (values, first_node) = (pipeline.stencil.len(), pipeline.stencil.len() + pipeline.products.len());
        let mut slopes = DMatrix::zeros(features.nrows(), spots.len());
        for ((mut slopes, features), spot) in slopes.column_iter_mut().zip(features.column_iter()).zip(spots)
        {
            let overhang = pipeline.stencil.overhang(&self.grid, spot.point, spot.image);
            slopes.copy_from(&self.weights.get(&overhang).unwrap_or(&self.weights[&[0; 2]]).column(output));
            let (slopes, features) = (slopes.as_mut_slice(), features.as_slice());
            for (at, &[value, feature]) in (values..first_node).zip(&pipeline.products).rev() {
                slopes[value] += slopes[at] * features[feature];
                slopes[feature] += slopes[at] * features[value];
            }
            slopes
                .iter_mut()
                .zip(features)
                .skip(first_node)
                .for_each(|(slope, node)| *slope *= 1.0 - node * node);
        }
        let mut gradients = slopes.rows(0, values).into_owned();
        let of_nodes = slopes.view_range(first_node.., ..);
        multiply_into(gradients.as_view_mut(), 1.0, transposed(&self.input_weights), of_nodes.into())?;
        Ok(gradients)
    }
}

impl TangentMap for LatticeLoop<'_> {
    fn dimension(&self) -> usize {
        self.frames.len()
    }

    fn advance(&mut self, tangents: &mut DMatrix<f64>) -> Result<()> {
        crate::error::check_size("the tangents' length", self.dimension(), tangents.nrows())?;
        let (Self { grid, frames, .. }, pipeline) = (&*self, &self.model.pipeline);
        let (stencil, values) = (&pipeline.stencil, frames.nrows());
        // Each coordinate's tangents then lie together.
        let (before, mut after) = (tangents.transpose(), zeros(tangents.ncols(), values)?);
        let spots = Vec::from_iter((0..stencil.images.len()).flat_map(|image| {
            (0..grid.sites()).map(move |site| Spot {
                series: 0,
                step: stencil.taps,
                point: grid.point(site),
                image,
            })
        }));
        for spots in spots.chunks(CHUNK) {
            let features = pipeline.features(spots.len(), |index, patch, lane| {
                stencil
                    .gather(grid, frames.as_view(), &spots[index], |place, value| patch[place][lane] = value);
            })?;
            for output in 0..grid.channels {
                for (spot, gradient) in
                    spots.iter().zip(self.gradients(spots, &features, output)?.column_iter())
                {
                    let (channel, negated) = stencil.images[spot.image].on_channels.sources()[output];
                    let share = if negated { -1.0 } else { 1.0 } / stencil.images.len() as f64;
                    let mut sum: DVectorViewMut<f64> =
                        after.column_mut(grid.site(spot.point) * grid.channels + channel);
                    stencil.visit(grid, spot.point, spot.image, |place, tap, row, sign| {
                        sum.axpy(share * sign * gradient[place], &before.column(tap * values + row), 1.0);
                    });
                }
            }
        }
        let next = self.model.continued(frames.into(), 1).map_err(|error| error.diverged_at(self.step))?;
        tangents.rows_range_mut(values..).tr_copy_from(&before.columns(0, before.ncols() - values));
        tangents.rows_mut(0, values).tr_copy_from(&after);
        self.frames.as_mut_slice().copy_within(values.., 0);
        self.frames.set_column(stencil.taps - 1, &next.column(0));
        self.step += 1;
        Ok(())
    }
}
