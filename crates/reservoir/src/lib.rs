//! Reservoirs: random or structured recurrent networks, and their dynamics.
//!
//! Every reservoir follows one update rule, applied `substeps` times to each input:
//!
//! ```text
//! r ← (1 − a)·r + a·f(g·W·r + W_in·u + b)
//! ```
//!
//! With one substep it is the leaky echo state network. With `a = γ·dt` it is Euler's method for
//! `ṙ = −γ·r + γ·f(g·W·r + W_in·u + b)`, Eq. (1) of Barbosa et al., *Symmetry-Aware Reservoir Computing* (2021).
//!
//! A [`Carry`] replaces the first term, for the networks of [`Variant`]. A [`Legendre`] memory has no activation.
//!
//! A [`ReservoirSpec`] builds an immutable [`Reservoir`], which advances a separate [`State`].
//! A [`Batch`] advances many sequences or many candidate reservoirs in the lanes of the SIMD registers.
//!
//! ```
//! use echoform_reservoir::ReservoirSpec;
//! use echoform_reservoir::nalgebra::DMatrix;
//!
//! let reservoir = ReservoirSpec::new(50).spectral_radius(0.8).seed(1).build(1)?;
//! let inputs = DMatrix::from_fn(1, 200, |_, step| (step as f64 / 5.0).sin());
//! let states = reservoir.run(&mut reservoir.state(), &inputs)?;
//! assert_eq!(states.shape(), (50, 200));
//! # Ok::<(), echoform_reservoir::Error>(())
//! ```

mod batch;
mod carry;
mod dynamics;
mod error;
mod input;
mod legendre;
mod many;
mod plasticity;
pub mod random;
mod reservoir;
mod run;
mod spec;
mod state;
mod topology;
mod update;
mod variant;
mod wiring;

pub use batch::Batch;
pub use carry::Carry;
pub use dynamics::{Activation, Dynamics};
pub use echoform_linalg::simd::Line;
pub use echoform_linalg::{Packed, Real, Signal};
pub use error::{Error, Result};
pub use input::InputScheme;
pub use legendre::Legendre;
pub use nalgebra;
pub use plasticity::IntrinsicPlasticity;
pub use random::Distribution;
pub use reservoir::Reservoir;
pub use spec::{Bias, ReservoirSpec};
pub use state::State;
pub use topology::Topology;
pub use update::UpdateRule;
pub use variant::Variant;
pub use wiring::WiringCache;
