//! Aperture adaptation, of one singular value and of a whole conceptor.

use echoform_linalg::Real;

use crate::check::require;
use crate::{Conceptor, Result};

/// One singular value `s`, with `1 − s` to full relative accuracy.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Level {
    pub passed: f64,
    pub blocked: f64,
}

impl Level {
    pub const CLOSED: Self = Self { passed: 0.0, blocked: 1.0 };
    pub const OPEN: Self = Self { passed: 1.0, blocked: 0.0 };

    pub fn new(value: f64) -> Self {
        Self { passed: value, blocked: 1.0 - value }
    }

    /// `s = g² / (1 + g²)`, for `g` from 0 to ∞. In a conceptor, `g = α·√λ`.
    pub fn of_gain(gain: f64) -> Self {
        if gain > 1.0 {
            return Self::of_gain(gain.recip()).negated();
        }
        let odds = gain * gain;
        Self { passed: odds / (1.0 + odds), blocked: 1.0 / (1.0 + odds) }
    }

    pub fn negated(self) -> Self {
        Self { passed: self.blocked, blocked: self.passed }
    }

    pub fn adapted(self, factor: f64) -> Self {
        if self.passed == 0.0 || self.blocked == 0.0 || factor == 1.0 {
            return self;
        }
        Self::of_gain(self.passed.sqrt() / self.blocked.sqrt() * factor)
    }
}

/// Checks that an aperture is finite and positive, for code that takes one long before it is used.
///
/// # Errors
/// If it is not. The error calls it `name`.
pub fn check_aperture(name: &'static str, value: f64) -> Result<()> {
    require(value.is_finite() && value > 0.0, name, value, "finite and above 0")
}

pub(crate) fn check_factor(name: &'static str, value: f64) -> Result<()> {
    require(value >= 0.0, name, value, "from 0 to infinity")
}

/// The singular value `s / (s + (1 − s) / γ²)` that `s` becomes when the aperture is multiplied by `γ`.
///
/// The values 0 and 1 are fixed for every factor, 0 and ∞ included.
///
/// ```
/// use echoform_conceptor::adapt_singular_value;
///
/// assert_eq!(adapt_singular_value(0.5, 2.0)?, 0.8);
/// assert_eq!(adapt_singular_value(1.0_f32, 0.0)?, 1.0);
/// # Ok::<(), echoform_conceptor::Error>(())
/// ```
///
/// # Errors
/// If the factor is negative or NaN, or the value is outside `[0, 1]` by more than rounding.
pub fn adapt_singular_value<T: Real>(singular_value: T, factor: f64) -> Result<T> {
    check_factor("the aperture factor", factor)?;
    let value = singular_value.widen();
    let slack = crate::check::slack(1, T::EPSILON);
    require((-slack..=1.0 + slack).contains(&value), "the singular value", value, "from 0 to 1")?;
    Ok(T::of(Level::new(value.clamp(0.0, 1.0)).adapted(factor).passed))
}

impl<T: Real> Conceptor<T> {
    /// The conceptor with its aperture multiplied by `factor`: `C·(C + γ⁻²·(I − C))⁻¹`.
    ///
    /// The axes stay, and each singular value moves as in [`adapt_singular_value`]. An infinite factor gives
    /// the projector onto the range of `C`, and 0 the projector onto the directions that `C` leaves unchanged.
    ///
    /// ```
    /// use echoform_conceptor::nalgebra;
    /// use echoform_conceptor::nalgebra::dmatrix;
    /// # use echoform_conceptor::Conceptor;
    /// let line = Conceptor::from_states(&dmatrix![3.0; 4.0], 0.01)?;
    /// assert_eq!(line.adapt_aperture(f64::INFINITY)?.singular_values().as_slice(), [1.0, 0.0]);
    /// # Ok::<(), echoform_conceptor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `factor` is negative or NaN.
    #[doc(alias = "aperture_adapt")]
    pub fn adapt_aperture(&self, factor: f64) -> Result<Self> {
        if factor == 1.0 {
            return Ok(self.clone());
        }
        Self::from_spectrum(self.spectrum().adapted(factor)?)
    }

    /// The conceptor at aperture `to`, given that it was formed at aperture `from`.
    ///
    /// # Errors
    /// If `from` is not finite and positive, or `to` is negative or NaN. `to` may be 0 or infinite.
    pub fn reaperture(&self, from: f64, to: f64) -> Result<Self> {
        check_aperture("the current aperture", from)?;
        check_factor("the target aperture", to)?;
        self.adapt_aperture(to / from)
    }
}
