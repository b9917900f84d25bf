//! The update rule for callers that form the weighted sums themselves.

use echoform_linalg::Real;
use echoform_linalg::simd::{Arch, Line, Simd, WithSimd, dispatch, flatten_mut};

use crate::dynamics::{Buffers, Dynamics, Rule};
use crate::error::{Result, check_count, check_size};
use crate::state::State;

/// One application of `r ← (1 − leak)·r + leak·f(gain·x + b)`, to sums `x` of your own.
///
/// It is the rule of every [`Reservoir`](crate::Reservoir), for networks whose sums are no fixed `W·r + W_in·u`.
///
/// ```
/// use echoform_reservoir::{Dynamics, UpdateRule};
///
/// let rule = UpdateRule::new(Dynamics { leak: 0.5, ..Dynamics::default() }, &[0.1, 0.0])?;
/// let mut state = rule.state();
/// rule.apply(&mut state, &[0.2, 0.0])?;
/// assert!((state.values()[0] - 0.5 * 0.3_f64.tanh()).abs() < 1e-15);
/// # Ok::<(), echoform_reservoir::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct UpdateRule<T: Real = f64> {
    rule: Rule<T>,
    bias: Vec<Line<T>>,
    nodes: usize,
    arch: Arch,
}

impl<T: Real> UpdateRule<T> {
    /// The rule for one node per value of `bias`. The caller repeats it for substeps.
    ///
    /// # Errors
    /// If there are no nodes, or `dynamics` is out of range.
    pub fn new(dynamics: Dynamics, bias: &[T]) -> Result<Self> {
        check_count("nodes", bias.len())?;
        dynamics.validate(bias.len())?;
        let (nodes, bias) = (bias.len(), Line::pack(bias));
        Ok(Self { rule: Rule::new(|_| dynamics, bias.len(), 1), bias, nodes, arch: Arch::new() })
    }

    /// A state with every node at 0.
    pub fn state(&self) -> State<T> {
        State::zeros(self.nodes)
    }

    /// Updates `state`, allocating nothing. Non-finite values pass through.
    ///
    /// # Errors
    /// Unless `state` and `sums` have one value per node.
    pub fn apply(&self, state: &mut State<T>, sums: &[T]) -> Result<()> {
        check_size("the state's length", self.nodes, state.values().len())?;
        check_size("the number of sums", self.nodes, sums.len())?;
        let buffers = &mut state.buffers;
        flatten_mut(&mut buffers.next)[..self.nodes].copy_from_slice(sums);
        buffers.drive.copy_from_slice(&self.bias);
        dispatch!(self.arch, Update<T> => (), Update(&self.rule, buffers));
        Ok(())
    }
}

struct Update<'a, T: Real>(&'a Rule<T>, &'a mut Buffers<T>);

impl<T: Real> WithSimd for &mut Update<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        self.0.update_all(simd, self.1);
        self.1.swap();
    }
}
