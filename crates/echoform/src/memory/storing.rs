use echoform_conceptor::Library;
use echoform_reservoir::Reservoir;
use nalgebra::DMatrix;

use super::drive::correlate;
use super::patterns::{Patterns, named};
use super::{Apertures, Memory, Signal};
use crate::esn::Scaling;
use crate::recipe::recipe;
use crate::validation::try_each;
use crate::{Real, Result, setters};

recipe! {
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
    pub struct Storing {
        /// Default: 1 for all.
        pub aperture: Apertures = Apertures::Shared(1.0),
        /// The leading steps of each signal that are left out. Default: 0.
        pub washout: usize = 0,
        /// The state before each signal. Default: `None`, for rest.
        #[doc(alias = "init_carry")]
        pub start: Option<Vec<f64>> = None,
    }
}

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
        let mut library = Library::new();
        self.extend(&mut library, reservoir, &Scaling::identity(reservoir.inputs())?, signals)?;
        Ok(library)
    }

    /// Returns the last state of each signal.
    fn extend<'a, T: Real>(
        &self,
        library: &mut Library<T>,
        reservoir: &Reservoir<T>,
        scaling: &Scaling,
        signals: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Signal<'a, T>>)>,
    ) -> Result<Vec<(String, Vec<T>)>> {
        let patterns =
            Patterns::new(signals, Some(reservoir.inputs()), self.washout, |_| Ok(scaling.clone()))?;
        let derived = try_each(&patterns.signals, |(name, signal)| {
            let aperture = self.aperture.of(name)?;
            correlate(reservoir, self.start.as_deref(), signal.as_view(), self.washout)
                .and_then(|(states, last)| Ok((name.clone(), states.conceptor(aperture)?, aperture, last)))
                .map_err(named(name))
        })?;
        let store = |(name, conceptor, aperture, last)| {
            Ok(library.store(&name, conceptor, aperture).map(|()| (name, last))?)
        };
        derived.into_iter().map(store).collect()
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
        let mut library = self.library.clone();
        self.starts.extend(storing.extend(&mut library, &self.reservoir, &self.scaling, signals)?);
        self.library = library;
        Ok(())
    }

    /// The correlation matrix of the states to which `signal` drives the reservoir, after the washout.
    ///
    /// # Errors
    /// If the signal is empty, not finite, of the wrong width or no longer than the washout.
    pub fn correlation<'a>(&self, signal: impl Into<Signal<'a, T>>, washout: usize) -> Result<DMatrix<T>> {
        let signal = self.scaled(signal.into(), washout)?;
        Ok(correlate(&self.reservoir, None, signal.as_view(), washout)?.0.matrix()?)
    }
}
