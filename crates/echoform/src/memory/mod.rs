//! Pattern memories: one reservoir that stores many signals, and regenerates each under its conceptor
//! (Jaeger, 2014, arXiv:1403.3369). `docs/guides/conceptors.md` teaches them by example.
//!
//! | Need | Use |
//! |---|---|
//! | Store patterns, and learn how well each is recalled | [`Loading`], [`Memory::recall`] |
//! | Add a pattern later, without the others' data | [`Memory::add_pattern`], [`Memory::quota`] |
//! | Recall from a short cue | [`Memory::autoconceptor`], [`Memory::recognise`] |
//! | A vector per pattern instead of a matrix | [`FeatureLoading`] |
//! | Recall, blend or morph them | [`Memory::generate`], [`Memory::generate_morph`], [`Generator`] |
//! | Keep a morph up, or a pattern with nodes lost | [`Control`], [`ControlLoop`] |
//! | Judge an aperture without the pattern | [`Memory::attenuation`], [`Memory::optimal_aperture`] |
//! | Conceptors of signals, with no loading | [`Storing`] |
//! | A readout on conceptor-filtered states | [`Training`] |
#![doc = include_str!("method.md")]

mod adding;
mod aperture_search;
mod apertures;
mod autoconceptor;
mod blend;
mod blocked_matrix;
mod control;
mod cue;
mod delay_lines;
mod design;
mod drift;
mod drive;
mod driven;
mod features;
mod file;
mod free_run;
mod generate;
mod generator;
mod history;
mod loading;
mod matching;
mod morph;
mod patterns;
mod precision;
mod recall;
mod refit;
mod regression;
mod rollout;
mod steering;
mod storing;
mod sweep;
mod time_scales;
mod training;

use std::collections::BTreeMap;

pub use adding::{Added, Adding, Method};
pub use aperture_search::ApertureSearch;
pub use apertures::Apertures;
pub use autoconceptor::{Autoconceptor, Cueing};
pub use control::{Control, ControlLoop};
pub use cue::Recognised;
pub(crate) use design::gaussian;
use echoform_conceptor::Library;
use echoform_readout::Readout;
use echoform_reservoir::Reservoir;
pub use features::{FeatureFilter, FeatureLoading, FeatureMemory};
pub use generator::{Generated, Generator};
pub use loading::Loading;
pub use matching::recall_error;
use nalgebra::{DMatrix, DVector};
pub use recall::Recall;
pub(crate) use recall::first_good;
pub use rollout::{Filter, Rollout, Start};
pub use storing::Storing;
pub use training::Training;

pub use crate::Signal;
use crate::esn::Scaling;
use crate::{Real, Result};

/// A reservoir with patterns loaded into its recurrent weights, and a conceptor for each.
///
/// Under a conceptor `C` it runs with no input, where `a` is the reservoir's leak:
///
/// ```text
/// z(n) = (1 − a)·x(n−1) + a·f(W·x(n−1) + b),    x(n) = C·z(n),    y(n) = W_out·x(n) + c
/// ```
///
/// ```
/// use echoform::memory::{Loading, Rollout, recall_error};
///
/// let sine = |period: f64| (0..1500).map(|n| (n as f64 * std::f64::consts::TAU / period).sin()).collect();
/// let (slow, fast): (Vec<f64>, Vec<f64>) = (sine(12.3), sine(7.7));
///
/// let reservoir = Loading::reservoir(100, 1).seed(1).build(1)?;
/// let memory = Loading::default().load_patterns(&reservoir, [("slow", &slow), ("fast", &fast)])?;
/// let run = memory.generate("slow", Rollout::steps(500))?;
/// assert!(recall_error(&slow, &run.outputs)? < 0.02);
///
/// let blend = memory.library().morph([("slow", 0.3), ("fast", 0.7)])?;
/// assert_eq!(memory.generate(&blend, Rollout::steps(500))?.states()?.shape(), (100, 500));
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Memory<T: Real = f64> {
    reservoir: Reservoir<T>,
    scaling: Scaling,
    recurrent: DMatrix<T>,
    readout: Readout,
    library: Library<T>,
    /// The last state to which each named signal drove the reservoir.
    starts: BTreeMap<String, Vec<T>>,
    recall: Vec<Recall>,
    history: history::History,
}

impl<T: Real> Memory<T> {
    /// The number of nodes, N.
    pub fn nodes(&self) -> usize {
        self.reservoir.nodes()
    }

    /// The reservoir as it was before loading. Signals always drive this one.
    pub fn reservoir(&self) -> &Reservoir<T> {
        &self.reservoir
    }

    /// The loaded recurrent matrix `W`.
    pub fn recurrent_weights(&self) -> &DMatrix<T> {
        &self.recurrent
    }

    /// The map from states to outputs.
    pub fn readout(&self) -> &Readout {
        &self.readout
    }

    /// The named conceptors.
    pub fn library(&self) -> &Library<T> {
        &self.library
    }

    /// The named conceptors, to store further ones or to set the active one.
    pub fn library_mut(&mut self) -> &mut Library<T> {
        &mut self.library
    }

    /// How well each pattern was recalled when it was loaded, in the order given.
    /// It leaves out those loaded with a [`Loading::recall_steps`] of 0. [Adding](Self::add_pattern) updates it.
    pub fn recall(&self) -> &[Recall] {
        &self.recall
    }

    /// The last state to which the signal of this name drove the reservoir.
    pub fn last_state(&self, name: &str) -> Option<&[T]> {
        self.starts.get(name).map(Vec::as_slice)
    }

    /// The readout's weights, for outputs in the units that the reservoir gets.
    fn scaled_readout(&self) -> DMatrix<f64> {
        self.readout.weights().map_with_location(|channel, _, weight| weight / self.scaling.scale()[channel])
    }

    /// A signal as the reservoir gets it, after all checks.
    fn scaled(&self, signal: Signal<T>, washout: usize) -> Result<DMatrix<T>> {
        Ok(self
            .scaling
            .scaled(patterns::checked_signal(signal, Some(self.reservoir.inputs()), washout)?.view()))
    }
}

/// The readout into the signals' own units, from `weights` that give scaled values.
fn unscaled_readout(weights: &DMatrix<f64>, scaling: &Scaling) -> Result<Readout> {
    scaling.undo(&Readout::new(weights, DVector::zeros(weights.nrows()))?)
}
