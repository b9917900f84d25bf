//! Conceptors that a memory finds for itself, from a cue (Jaeger, 2014, §3.14).

use echoform_conceptor::Conceptor;
use echoform_linalg::dense::{product, transposed};
use echoform_reservoir::{Distribution, Reservoir, State, random};
use nalgebra::{DMatrix, DMatrixView, DVector};
use rayon::prelude::*;

use super::cue::{SHIFTS, continuation};
use super::generator::cell;
use super::matching::best_match;
use super::{Cueing, Filter, Memory, Rollout, Signal, convert};
use crate::{Error, Real, Result};

/// The steps between the end of adaptation and the run that is compared with the cue.
const SETTLING: usize = 100;

/// A filter that a memory found from a cue. [`Memory::autoconceptor`] has an example.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Autoconceptor<T: Real = f64> {
    /// The adapted matrix. The rule does not keep it exactly symmetric.
    pub matrix: DMatrix<T>,
    /// The aperture that was chosen.
    pub aperture: f64,
    /// The NRMSE between the cue and the run under `matrix`, at the best shift. Far above the cue's own noise,
    /// it says that the recall has failed.
    pub mismatch: f64,
    state: Vec<f64>,
}

impl<T: Real> Autoconceptor<T> {
    /// A run of `steps` steps that goes on where the cue ended.
    pub fn rollout(&self, steps: usize) -> Rollout {
        continuation(&self.state, steps)
    }
}

impl<'a, T: Real> From<&'a Autoconceptor<T>> for Filter<'a, T> {
    fn from(found: &'a Autoconceptor<T>) -> Self {
        (&found.matrix).into()
    }
}

impl<T: Real> Memory<T> {
    /// Recalls a loaded pattern from a short cue, with no use of the library.
    ///
    /// The cue should cover a period of the pattern after the reservoir has settled: about two or three in all.
    ///
    /// ```
    /// use echoform::memory::{Cueing, Loading, recall_error};
    ///
    /// let (waltz, march) = ([0.9, -0.6, 0.1].repeat(300), [0.8, -0.9, 0.3, -0.2].repeat(200));
    /// let memory = Loading::default().fit([("waltz", &waltz), ("march", &march)])?;
    /// let found = memory.autoconceptor(&Cueing::default(), &march[..15])?;
    /// let run = memory.generate(&found, found.rollout(100))?;
    /// assert!(recall_error(&march, &run.outputs)? < 0.05);
    /// # Ok::<(), echoform::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a setting is out of range; the cue is not finite, of the wrong width, not from 2 to 10,000 steps long or
    /// no longer than the washout; every run diverges; or the readout was [replaced](Self::train_readout).
    pub fn autoconceptor<'a>(
        &self,
        cueing: &Cueing,
        cue: impl Into<Signal<'a, T>>,
    ) -> Result<Autoconceptor<T>> {
        cueing.validate()?;
        let cue = self.scaled_cue(cue.into(), cueing.washout.unwrap_or(0))?;
        let network = Network {
            cell: cell(&self.reservoir)?,
            recurrent: convert(&self.recurrent),
            readout: self.scaling.weights(&self.readout),
        };
        // A pattern is found only under the gain that it was loaded with.
        let drive =
            |gain| Ok(convert(&self.reservoir.run(&mut self.reservoir.state(), &(&cue * T::of(gain)))?));
        let states = self.history.gains().into_iter().map(drive).collect::<Result<Vec<_>>>()?;
        let Autoconceptor { matrix, aperture, mismatch, state } =
            network.search(cueing, &convert(&cue), &states)?;
        Ok(Autoconceptor { matrix: convert(&matrix), aperture, mismatch, state })
    }
}

/// A memory in `f64`, with outputs in scaled units.
struct Network {
    cell: Reservoir,
    recurrent: DMatrix<f64>,
    readout: DMatrix<f64>,
}

/// The span `U` of the cue's states. The rule never leaves it, so `C = U·c·Uᵀ` with a small `c`, and a step
/// costs `O(N·rank)`.
struct Span {
    axes: DMatrix<f64>,
    /// `W·U`.
    recurrent: DMatrix<f64>,
    /// The conceptor of the states at aperture 1.
    conceptor: Conceptor,
    /// Their coordinates.
    cue: DMatrix<f64>,
}

/// A free run in the coordinates of a span.
struct Run<'a> {
    cell: &'a Reservoir,
    span: &'a Span,
    filter: DMatrix<f64>,
    point: DVector<f64>,
    state: State,
    wide: DVector<f64>,
    narrow: DVector<f64>,
}

struct Outcome<'a> {
    run: Run<'a>,
    aperture: f64,
    mismatch: f64,
}

impl Network {
    fn search(&self, cueing: &Cueing, cue: &DMatrix<f64>, runs: &[DMatrix<f64>]) -> Result<Autoconceptor> {
        let steps = cue.ncols();
        let mut washouts =
            cueing.washout.map_or(vec![steps / 3, steps / 2, 2 * steps / 3], |given| vec![given]);
        washouts.dedup();
        let spans = runs
            .iter()
            .flat_map(|states| washouts.iter().map(|&washout| self.span(states.columns_range(washout..))));
        let spans = spans.collect::<Result<Vec<_>>>()?;
        let settings =
            spans.iter().flat_map(|span| cueing.apertures.iter().map(move |&aperture| (span, aperture)));
        let outcomes: Vec<_> = Vec::from_iter(settings)
            .into_par_iter()
            .map(|(span, aperture)| self.recall(cueing, cue, span, aperture))
            .collect();
        let outcomes = outcomes.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten();
        let best = outcomes.min_by(|a, b| a.mismatch.total_cmp(&b.mismatch));
        let Outcome { run, aperture, mismatch } =
            best.ok_or(Error::Unbounded { step: cueing.steps + SETTLING + SHIFTS + steps })?;
        let axes = &run.span.axes;
        let matrix = product(&product(axes, &run.filter)?, transposed(axes))?;
        Ok(Autoconceptor { matrix, aperture, mismatch, state: (axes * &run.point).data.into() })
    }

    fn span(&self, states: DMatrixView<f64>) -> Result<Span> {
        let conceptor = Conceptor::from_states(states, 1.0)?;
        let axes = conceptor.spectrum().axes().clone();
        Ok(Span {
            recurrent: product(&self.recurrent, &axes)?,
            cue: product(transposed(&axes), states)?,
            conceptor,
            axes,
        })
    }

    /// `None` if the run diverges.
    fn recall<'a>(
        &'a self,
        cueing: &Cueing,
        cue: &DMatrix<f64>,
        span: &'a Span,
        aperture: f64,
    ) -> Result<Option<Outcome<'a>>> {
        let (nodes, rank) = span.axes.shape();
        let mut run = Run {
            cell: &self.cell,
            span,
            filter: DMatrix::zeros(rank, rank),
            point: span.cue.column(span.cue.ncols() - 1).into(),
            state: self.cell.state(),
            wide: DVector::zeros(nodes),
            narrow: DVector::zeros(rank),
        };
        if let Some(rate) = cueing.cue_rate {
            for point in span.cue.column_iter() {
                run.point.copy_from(&point);
                run.adapt(rate, aperture);
            }
        } else {
            run.filter.set_partial_diagonal(span.conceptor.spectrum().adapted(aperture)?.values());
        }
        let Some(points) = run.finish(cueing, aperture, SHIFTS + cue.ncols()) else { return Ok(None) };
        let (mismatch, end) = best_match(cue, &product(&product(&self.readout, &span.axes)?, &points)?);
        run.point.copy_from(&points.column(end));
        Ok(mismatch.is_finite().then_some(Outcome { run, aperture, mismatch }))
    }
}

impl Run<'_> {
    /// Adapts, settles, and records `count` points.
    fn finish(&mut self, cueing: &Cueing, aperture: f64, count: usize) -> Option<DMatrix<f64>> {
        let mut rng = random::stream(cueing.seed, "noise");
        for _ in 0..cueing.steps {
            // White noise on the nodes is white noise of the same size on orthonormal axes.
            self.step(|| {
                if cueing.noise > 0.0 { cueing.noise * Distribution::Normal.sample(&mut rng) } else { 0.0 }
            })?;
            self.adapt(cueing.rate, aperture);
        }
        (0..SETTLING).try_for_each(|_| self.step(|| 0.0))?;
        let mut points = DMatrix::zeros(self.point.len(), count);
        for mut point in points.column_iter_mut() {
            self.step(|| 0.0)?;
            point.copy_from(&self.point);
        }
        Some(points)
    }

    /// `None` if it overflows.
    fn step(&mut self, mut noise: impl FnMut() -> f64) -> Option<()> {
        if self.cell.dynamics().leak < 1.0 {
            self.wide.gemv(1.0, &self.span.axes, &self.point, 0.0);
            self.state.set(self.wide.as_slice()).ok()?;
        }
        self.wide.gemv(1.0, &self.span.recurrent, &self.point, 0.0);
        self.cell.step(&mut self.state, self.wide.as_slice()).ok()?;
        self.wide.copy_from_slice(self.state.values());
        self.narrow.gemv_tr(1.0, &self.span.axes, &self.wide, 0.0);
        self.narrow.apply(|value| *value += noise());
        self.point.gemv(1.0, &self.filter, &self.narrow, 0.0);
        Some(())
    }

    fn adapt(&mut self, rate: f64, aperture: f64) {
        let rate = rate / self.wide.len() as f64;
        self.narrow.copy_from(&self.point);
        self.narrow.gemv(-1.0, &self.filter, &self.point, 1.0);
        self.filter.ger(rate, &self.narrow, &self.point, 1.0 - rate / (aperture * aperture));
    }
}
