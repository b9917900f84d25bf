//! What an update keeps of the old state.

use std::sync::Arc;

use echoform_linalg::{Packed, Real};

use crate::error::{Result, check_size, require};

/// The first term of the update rule `r ← carry + leak·f(…)`.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Carry<T: Real = f64> {
    /// `(1 − leak)·r`: the leaky echo state network.
    #[default]
    Leaky,
    /// The same with one leak per node, in place of the common one.
    Leaks(Vec<f64>),
    /// `r`: a forward Euler step of length `leak`, as in the Euler state network.
    Whole,
    /// `(1 − leak)·O·r` with this matrix `O`, which in the edge of stability network (ES2N) is orthogonal.
    Mixed(Arc<Packed<T>>),
}

impl<T: Real> Carry<T> {
    pub(crate) fn validate(&self, nodes: usize) -> Result<()> {
        match self {
            Self::Leaky | Self::Whole => Ok(()),
            Self::Leaks(leaks) => {
                check_size("the number of leaks", nodes, leaks.len())?;
                let check =
                    |&leak: &f64| require(leak > 0.0 && leak <= 1.0, "leak", leak, "above 0 and at most 1");
                leaks.iter().try_for_each(check)
            }
            Self::Mixed(matrix) => {
                check_size("the carry matrix's row count", nodes, matrix.rows())?;
                check_size("the carry matrix's column count", nodes, matrix.columns())
            }
        }
    }
}
