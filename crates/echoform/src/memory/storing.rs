use echoform_conceptor::{Conceptor, Correlation, Library};
use echoform_reservoir::Reservoir;
use nalgebra::{DMatrix, DMatrixView};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::drive::{drive, wash_out};
use super::signal::{self, Scaling, Signal, named};
use super::{Apertures, Memory};
use crate::{Real, Result, setters};

/// The recipe for one conceptor per named signal, with no change to any weight.
///
/// ```
/// use echoform::memory::{Loading, Storing};
///
/// let sine = |rate: f64| (0..300).map(|n| (rate * n as f64).sin()).collect::<Vec<_>>();
/// let reservoir = Loading::reservoir(30, 1).build(1)?;
/// let signals = [("slow", &sine(0.2)), ("fast", &sine(1.1))];
/// let library = Storing::default().aperture(10.0).washout(20).store_conceptors(&reservoir, signals)?;
/// assert!(library.require("slow")?.similarity(library.require("fast")?)? < 0.95);
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Storing {
    /// Default: 1 for all.
    pub aperture: Apertures,
    /// The leading steps of each signal that are left out. Default: 0.
    pub washout: usize,
    /// The state before each signal. Default: `None`, for rest.
    #[doc(alias = "init_carry")]
    pub start: Option<Vec<f64>>,
}

impl Default for Storing {
    fn default() -> Self {
        Self { aperture: Apertures::Shared(1.0), washout: 0, start: None }
    }
}

/// A library with new conceptors, and the last state of each new signal.
type Extended<T> = (Library<T>, Vec<(String, Vec<T>)>);

impl Storing {
    /// Sets one aperture for all signals, as a number, or one for each, as `(name, aperture)` pairs.
    #[must_use]
    pub fn aperture(self, aperture: impl Into<Apertures>) -> Self {
        Self { aperture: aperture.into(), ..self }
    }

    setters!(washout: usize, start: Vec<f64>);

    /// The conceptor of the states to which each signal drives `reservoir`.
    ///
    /// # Errors
    /// If there is no signal; a name is repeated or has no valid aperture; a signal is empty, not finite, of
    /// the wrong width or no longer than the washout; or the start is not one finite value per node.
    pub fn store_conceptors<'a, T: Real>(
        &self,
        reservoir: &Reservoir<T>,
        signals: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Signal<'a, T>>)>,
    ) -> Result<Library<T>> {
        let signals = signal::collect(reservoir, signals, self.washout)?;
        Ok(self.extend(Library::new(), reservoir, &Scaling::identity(reservoir.inputs()), signals)?.0)
    }

    fn extend<T: Real>(
        &self,
        mut library: Library<T>,
        reservoir: &Reservoir<T>,
        scaling: &Scaling,
        signals: Vec<(String, DMatrixView<T>)>,
    ) -> Result<Extended<T>> {
        let apertures = signals.iter().map(|(name, _)| self.aperture.of(name)).collect::<Result<Vec<_>>>()?;
        let derive =
            |((_, signal), &aperture): (&(String, DMatrixView<T>), _)| -> Result<(Conceptor<T>, Vec<T>)> {
                let (correlation, last) =
                    correlate(reservoir, self.start.as_deref(), &scaling.apply(*signal), self.washout)?;
                Ok((correlation.conceptor(aperture)?, last))
            };
        let derived: Vec<_> = signals.par_iter().zip(&apertures).map(derive).collect();
        let mut starts = Vec::new();
        for (((name, _), aperture), derived) in signals.into_iter().zip(apertures).zip(derived) {
            let (conceptor, last) = derived.map_err(named(&name))?;
            library.store(&name, conceptor, aperture)?;
            starts.push((name, last));
        }
        Ok((library, starts))
    }
}

impl<T: Real> Memory<T> {
    /// Adds a conceptor for each signal to the library. The signals are not loaded, and no weight changes.
    ///
    /// # Errors
    /// As [`Storing::store_conceptors`], or if a name is taken. The memory is then left as it was.
    pub fn store_conceptors<'a>(
        &mut self,
        storing: &Storing,
        signals: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Signal<'a, T>>)>,
    ) -> Result<()> {
        let signals = signal::collect(&self.reservoir, signals, storing.washout)?;
        let (library, starts) =
            storing.extend(self.library.clone(), &self.reservoir, &self.scaling, signals)?;
        self.library = library;
        self.starts.extend(starts);
        Ok(())
    }

    /// The correlation matrix of the states to which `signal` drives the reservoir, after the washout.
    ///
    /// # Errors
    /// If the signal is empty, not finite, of the wrong width or no longer than the washout.
    pub fn correlation<'a>(&self, signal: impl Into<Signal<'a, T>>, washout: usize) -> Result<DMatrix<T>> {
        let Signal(signal) = signal.into();
        signal::check(&self.reservoir, signal, washout)?;
        Ok(correlate(&self.reservoir, None, &self.scaling.apply(signal), washout)?.0.matrix()?)
    }
}

/// The correlation of the driven states, and the last of them.
fn correlate<T: Real>(
    reservoir: &Reservoir<T>,
    start: Option<&[f64]>,
    signal: &DMatrix<T>,
    washout: usize,
) -> Result<(Correlation<T>, Vec<T>)> {
    let mut correlation = Correlation::new(reservoir.nodes())?;
    let (mut state, kept) = wash_out(reservoir, start, signal, washout)?;
    drive(reservoir, &mut state, kept, |_, states| Ok(correlation.push(states)?))?;
    Ok((correlation, state.values().to_vec()))
}
