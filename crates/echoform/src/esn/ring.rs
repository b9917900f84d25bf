//! A forecaster whose symmetry shifts many channels around a ring.

use echoform_readout::{Delays, Readout};
use nalgebra::{DMatrix, DVector};

use super::feedback_loop::FeedbackLoop;
use super::regressor::{Record, Regressor};
use super::spec::EsnSpec;
use super::warm_up::WarmUp;
use crate::error::Result;
use crate::input::{Series, has_gaps};
use crate::lattice::{Lattice, LatticeBlock, SHORTEST};
use crate::pipeline::layer::Layer;
use crate::pipeline::network::Esn;
use crate::pipeline::scaling::Scaling;
use crate::selection::report::FitReport;
use crate::selection::search::WINDOW;

impl EsnSpec {
    /// The lattice model that this recipe stands for, as a pipeline whose features are the next frame.
    ///
    /// `None` unless it is a forecaster's that sets nothing but its size, and its symmetry is that of a ring. One
    /// reservoir that reads every site of a large ring learns next to nothing.
    pub(crate) fn fit_ring(&self, pairs: &[[Series; 2]]) -> Result<Option<Regressor>> {
        if self.symmetry.is_none() || pairs.iter().any(|[inputs, _]| inputs.nrows() > 0) {
            return Ok(None);
        }
        let stretches = Vec::from_iter(pairs.iter().flat_map(|[_, series]| complete_stretches(series)));
        let Self { layers, symmetry, seed, gaps, feedback, divergence, choose, given, .. } = self.clone();
        let plain =
            Self { layers, symmetry, seed, gaps, feedback, divergence, choose, given, ..Self::default() };
        let open = self.may_drop_reservoir() && *self == plain;
        let suited = open && !stretches.is_empty();
        let ring = self.symmetry.as_ref().filter(|_| suited).and_then(Lattice::with_symmetry);
        let Some((ring, nodes)) = ring.zip(self.random_layers().next()) else { return Ok(None) };
        let values = pairs[0][1].nrows();
        self.actions_on(values)?;
        let model = ring.spec(nodes.nodes).seed(self.seed).fit_many(stretches)?;

        let (targets, reach) = model.extent(values);
        let range = |channel: usize| {
            [-1.0, 1.0]
                .map(|side| targets.offset()[channel] + side * reach[channel] * targets.scale()[channel])
        };
        let input_ranges = (0..values).map(range).collect();
        let linear_spec = Some(Esn::next_generation(model.warm_up(), 1).gaps(gaps));
        let report = Record(model.report().map(|report| FitReport { linear_spec, ..report.clone() }.into()));
        let warm_up = WarmUp { steps: model.warm_up(), taught: true };
        let block = Self::new(Layer::block(LatticeBlock::new(model, values)?)).delays(Delays::NONE);
        let network =
            FeedbackLoop::new(block.build(Scaling::identity(values)?)?, targets, true, self.divergence)?;
        let bare = Regressor::from_parts(
            network,
            Readout::new(&DMatrix::identity(values, values), DVector::zeros(values))?,
        )?;
        Ok(Some(Regressor { spec: self.clone(), reach, input_ranges, warm_up, report, ..bare }))
    }
}

/// The stretches between gaps that are long enough to learn from, within the steps that a fit from chunks keeps.
fn complete_stretches<'a>(series: &'a Series) -> Vec<Series<'a>> {
    let mut first = series.ncols().saturating_sub(WINDOW);
    let gaps = (first..series.ncols()).filter(|&step| has_gaps(series.columns(step, 1)));
    let stretches = gaps.chain([series.ncols()]).map(|end| std::mem::replace(&mut first, end + 1)..end);
    stretches.filter(|steps| steps.len() >= SHORTEST).map(|steps| series.columns_range(steps)).collect()
}
