//! Allocation within a limit.

use crate::Real;
use crate::error::{Result, check_limit};
use crate::simd::Line;

/// The most values that a packed matrix may hold, padding included.
pub(super) const MAX_VALUES: usize = 1 << 29;

pub(super) fn zero_lines<T: Real>(count: usize) -> Result<Vec<Line<T>>> {
    check_limit("the number of packed values", MAX_VALUES, count.saturating_mul(T::PER_LINE))?;
    Ok(vec![Line::zero(); count])
}
