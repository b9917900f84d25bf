//! The choice of an aperture by attenuation.

use echoform_conceptor::{Conceptor, check_aperture};
use nalgebra::DMatrixView;

use super::sweep::Sweep;
use super::{Memory, Rollout};
use crate::error::check_size;
use crate::validation::try_each;
use crate::{Error, Real, Result};

/// Candidates run in groups of this many, whatever the number of threads.
const GROUP: usize = 24;

/// The outcome of [`Memory::optimal_aperture`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ApertureSearch {
    /// The chosen aperture.
    pub aperture: f64,
    /// The attenuation under each candidate, in the order given. It is infinite where the run diverged or had
    /// no energy.
    pub attenuations: Vec<f64>,
    /// Whether the attenuation rises again at a wider candidate. If not, the grid may end too early.
    pub is_trough: bool,
}

impl<T: Real> Memory<T> {
    /// Picks the aperture, of candidates in any order, at the trough of the [attenuation](Self::attenuation).
    ///
    /// Attenuation falls as the aperture widens, jumps up where the run leaves the pattern, and falls to 0
    /// again as the conceptor nears `I`. So the choice is the lowest point that comes before a tenfold rise,
    /// or else before a doubling, or else the lowest of all. Rises that stay 100 times below the highest do not count.
    ///
    /// # Errors
    /// If there is no candidate or one is not finite and positive, as [`Conceptor::from_correlation`] and
    /// [`generate`](Self::generate), or if every run diverges or has no energy.
    pub fn optimal_aperture<'a>(
        &self,
        correlation: impl Into<DMatrixView<'a, T>>,
        apertures: &[f64],
        rollout: Rollout,
    ) -> Result<ApertureSearch> {
        let correlation = correlation.into();
        check_size("the correlation matrix's row count", self.nodes(), correlation.nrows())?;
        let middle = middle(apertures)?;
        self.search(None, &Conceptor::from_correlation(correlation, middle)?, middle, apertures, &rollout)
    }

    /// As [`optimal_aperture`](Self::optimal_aperture), for the correlation behind a stored conceptor.
    ///
    /// # Errors
    /// As [`optimal_aperture`](Self::optimal_aperture), or if the name is unknown.
    pub fn optimal_aperture_of(
        &self,
        name: &str,
        apertures: &[f64],
        rollout: Rollout,
    ) -> Result<ApertureSearch> {
        middle(apertures)?;
        let conceptor = self.library.require(name)?;
        self.search(Some(name), conceptor, self.library.aperture(name).unwrap_or(1.0), apertures, &rollout)
    }

    fn search(
        &self,
        name: Option<&str>,
        conceptor: &Conceptor<T>,
        own_aperture: f64,
        apertures: &[f64],
        rollout: &Rollout,
    ) -> Result<ApertureSearch> {
        rollout.validate(0)?;
        let start = self.start_state(&rollout.start, name, conceptor.matrix().as_view())?;
        let spectrum = conceptor.spectrum().with_rest_as_axes()?;
        let factors: Vec<f64> = apertures.iter().map(|aperture| aperture / own_aperture).collect();
        let run = |factors: &&[f64]| {
            Sweep::new(self, &spectrum, factors, &start, rollout.washout)?.attenuations(rollout.steps)
        };
        let mut results =
            Vec::from_iter(try_each(&Vec::from_iter(factors.chunks(GROUP)), run)?.into_iter().flatten());
        let attenuations =
            Vec::from_iter(results.iter().map(|result| *result.as_ref().unwrap_or(&f64::INFINITY)));
        let (best, is_trough) = choose(apertures, &attenuations);
        // The best run has failed only if all have.
        results.swap_remove(best)?;
        Ok(ApertureSearch { aperture: apertures[best], attenuations, is_trough })
    }
}

/// Checks the candidates, and returns their geometric mean.
fn middle(apertures: &[f64]) -> Result<f64> {
    if apertures.is_empty() {
        return Err(Error::Empty("the list of apertures"));
    }
    apertures.iter().try_for_each(|&aperture| check_aperture("a candidate aperture", aperture))?;
    Ok((apertures.iter().map(|aperture| aperture.ln()).sum::<f64>() / apertures.len() as f64).exp())
}

/// The position of the chosen candidate, and whether it is a trough.
fn choose(apertures: &[f64], attenuations: &[f64]) -> (usize, bool) {
    let mut order: Vec<usize> = (0..apertures.len()).collect();
    order.sort_by(|&a, &b| apertures[a].total_cmp(&apertures[b]));
    let curve: Vec<f64> = order.iter().map(|&at| attenuations[at]).collect();
    let lowest_before =
        |end: usize| (0..end).fold(0, |lowest, at| if curve[at] < curve[lowest] { at } else { lowest });
    let last_rise = |factor: f64| {
        let mut floor = f64::INFINITY;
        let rises = Vec::from_iter((0..curve.len()).filter(|&at| {
            floor = floor.min(curve[at]);
            curve[at] > factor * floor
        }));
        // Bumps on the final way down to 0 are far lower than the rise after a true trough.
        let highest = rises.iter().map(|&at| curve[at]).fold(0.0, f64::max).min(1.0);
        rises.into_iter().rfind(|&at| curve[at] >= highest / 100.0)
    };
    let rise = last_rise(10.0).or_else(|| last_rise(2.0));
    (order[lowest_before(rise.unwrap_or(curve.len()))], rise.is_some())
}

#[cfg(test)]
mod tests {
    use super::choose;

    #[test]
    fn the_deepest_trough_wins_and_the_final_descent_does_not() {
        let grid = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
        assert_eq!(choose(&grid, &[1e-3, 0.2, 1e-5, 1e-6, 0.1, 0.1]), (3, true));
        assert_eq!(choose(&grid, &[1e-3, 3e-3, 1e-6, 1e-1, 1e-9, 1e-8]), (2, true));
        assert_eq!(choose(&grid, &[1e-3, 1e-4, 3e-4, 1e-5, 1e-9, 1e-12]), (1, true));
        assert_eq!(choose(&grid, &[6.0, 5.0, 4.0, 3.0, 2.0, 1.0]), (5, false));
        assert_eq!(choose(&[3.0, 1.0, 4.0, 2.0], &[f64::INFINITY, 1e-2, 1e-9, 1e-4]), (3, true));
    }
}
