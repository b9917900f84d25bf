//! A forecaster as a dynamical system. `docs/guides/dynamics.md` has the methods and their accuracy.
//!
//! | To get | Call |
//! |---|---|
//! | The Jacobian of the closed loop | [`Forecaster::closed_loop`](crate::Forecaster::closed_loop), then [`ClosedLoop::jacobian`] |
//! | Lyapunov exponents and the Kaplan-Yorke dimension | [`Forecaster::lyapunov_spectrum`](crate::Forecaster::lyapunov_spectrum), or [`Lyapunov`] for any map |
//! | Long-run statistics beside the data's | [`Forecaster::long_run_statistics`](crate::Forecaster::long_run_statistics), or [`Comparison::new`] for any run |
//! | A bifurcation diagram, and its crises | [`DrivenForecaster::bifurcation_diagram`](crate::DrivenForecaster::bifurcation_diagram) |
//!
//! ```
//! use echoform::Esn;
//!
//! // The logistic map at its largest rate doubles every difference.
//! let series = Vec::from_iter(std::iter::successors(Some(0.3), |x| Some(3.9999 * x * (1.0 - x))).take(2000));
//! let spectrum = Esn::spec(50).fit_forecaster(&series)?.lyapunov_spectrum(&series)?;
//! assert!((spectrum.exponents[0] - 2.0_f64.ln()).abs() < 0.02);
//! # Ok::<(), echoform::Error>(())
//! ```

mod bifurcation;
mod closed_loop;
mod crisis;
mod exponents;
mod lyapunov;
mod spectrum;
mod statistics;

pub use bifurcation::{Diagram, Section, Slice, Sweep};
pub use closed_loop::ClosedLoop;
pub use crisis::Fate;
pub(crate) use lyapunov::jacobian;
pub use lyapunov::{Lyapunov, TangentMap};
pub use spectrum::Spectrum;
pub(crate) use statistics::long_run_steps;
pub use statistics::{Comparison, Statistics};
