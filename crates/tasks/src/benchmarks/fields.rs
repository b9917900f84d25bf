//! Closed-loop forecasts of fields.

use echoform::Lattice;
use echoform::esn::{Scale, Scaling};
use nalgebra::{DMatrix, DMatrixView};
use rustfft::FftPlanner;
use rustfft::num_complex::Complex64;

use super::scores::valid_time;
use super::valid_part;
use crate::error::Result;
use crate::systems::{Flow, GrayScott, KuramotoSivashinsky, Lorenz96, Sampling};

/// A field with a fixed protocol.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum FieldSystem {
    /// Sampled at 0.25.
    KuramotoSivashinsky(KuramotoSivashinsky),
    /// Integrated and sampled at 0.01.
    Lorenz96(Lorenz96),
    /// Sampled at 4.
    GrayScott(GrayScott),
}

const LORENZ_96: Sampling = Sampling { interval: 0.01, substeps: 1 };

impl FieldSystem {
    /// Its lattice, with no symmetry declared.
    pub fn lattice(&self) -> Lattice {
        match self {
            Self::GrayScott(GrayScott { shape, .. }) => Lattice::torus(shape[0], shape[1]).channels(2),
            _ => Lattice::ring(),
        }
    }

    /// The length of a step: in Lyapunov times, or for Gray-Scott in its own units.
    pub fn step(&self) -> f64 {
        match self {
            Self::KuramotoSivashinsky(_) => {
                KuramotoSivashinsky::SAMPLING.interval * KuramotoSivashinsky::LYAPUNOV_EXPONENT
            }
            Self::Lorenz96(_) => LORENZ_96.interval * Lorenz96::LYAPUNOV_EXPONENT,
            Self::GrayScott(_) => GrayScott::SAMPLING.interval,
        }
    }

    /// `steps` frames on the attractor.
    ///
    /// # Errors
    /// If a size is out of range.
    pub fn series(&self, steps: usize, seed: u64) -> Result<DMatrix<f64>> {
        match self {
            Self::KuramotoSivashinsky(system) => system.series(steps, seed),
            Self::Lorenz96(system) => system.trajectory(system.series(1, seed)?.as_slice(), LORENZ_96, steps),
            Self::GrayScott(system) => system.series(steps, seed),
        }
    }
}

/// One trajectory, whose first steps are for training. Forecasts start one after another in the rest.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct FieldForecast {
    /// The whole trajectory.
    pub frames: DMatrix<f64>,
    /// The step at which each forecast begins.
    pub origins: Vec<usize>,
    /// The steps of each.
    pub horizon: usize,
    training: usize,
    spreads: Vec<f64>,
    step: f64,
}

impl FieldForecast {
    /// The origins lie half a `horizon` apart.
    ///
    /// # Errors
    /// If a size is out of range.
    pub fn new(
        system: FieldSystem,
        training: usize,
        starts: usize,
        horizon: usize,
        seed: u64,
    ) -> Result<Self> {
        let gap = horizon.div_ceil(2);
        let frames = system
            .series(training.saturating_add(starts.saturating_mul(gap)).saturating_add(horizon), seed)?;
        let channels = system.lattice().site_channels();
        let sites = DMatrixView::from_slice(frames.as_slice(), channels, frames.len() / channels);
        let spreads = Scaling::learn(Scale::Standard, sites)?.scale().repeat(frames.nrows() / channels);
        let origins = (1..=starts).map(|start| training + start * gap).collect();
        Ok(Self { frames, origins, horizon, training, spreads, step: system.step() })
    }

    /// The frames to train on.
    pub fn training(&self) -> DMatrixView<'_, f64> {
        self.frames.columns(0, self.training)
    }

    /// The valid time from each origin, in the units of [`FieldSystem::step`]. `forecast` takes a history and a
    /// horizon. One that diverges counts up to there.
    ///
    /// # Errors
    /// Any other error of `forecast`.
    pub fn valid_times(
        &self,
        forecast: impl Fn(DMatrixView<f64>, usize) -> echoform::Result<DMatrix<f64>>,
    ) -> Result<Vec<f64>> {
        let from = |&origin: &usize| {
            let future = valid_part(forecast(self.frames.columns(0, origin), self.horizon))?;
            valid_time(&future, self.frames.columns(origin, self.horizon), &self.spreads, self.step)
        };
        self.origins.iter().map(from).collect()
    }

    /// The valid times of repeating the last frame.
    ///
    /// # Errors
    /// If the horizon is too long to hold.
    pub fn persistence(&self) -> Result<Vec<f64>> {
        self.valid_times(|history, horizon| Ok(history.select_columns(&vec![history.ncols() - 1; horizon])))
    }
}

/// The mean power of the frames of a ring at 1, 2, … waves around it.
pub fn spatial_spectrum(frames: DMatrixView<f64>) -> Vec<f64> {
    let (sites, mut power) = (frames.nrows(), vec![0.0; frames.nrows() / 2]);
    let transform = FftPlanner::new().plan_fft_forward(sites);
    for frame in frames.column_iter() {
        let mut modes = Vec::from_iter(frame.iter().map(|value| Complex64::from(value / sites as f64)));
        transform.process(&mut modes);
        power
            .iter_mut()
            .zip(modes.iter().skip(1))
            .for_each(|(power, mode)| *power += mode.norm_sqr() / frames.ncols() as f64);
    }
    power
}

/// The largest relative error of a spectrum among the strongest modes of the `truth`, which hold this `share` of its
/// energy.
pub fn spectrum_error(spectrum: &[f64], truth: &[f64], share: f64) -> f64 {
    let mut modes = Vec::from_iter(truth.iter().zip(spectrum));
    modes.sort_by(|one, other| other.0.total_cmp(one.0));
    let mut wanted = share * truth.iter().sum::<f64>();
    let strongest = modes.into_iter().take_while(|mode| {
        wanted -= mode.0;
        wanted + mode.0 > 0.0
    });
    strongest.map(|(truth, power)| (power / truth - 1.0).abs()).fold(0.0, f64::max)
}
