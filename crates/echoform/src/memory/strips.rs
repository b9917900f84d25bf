//! A matrix that is multiplied by one vector after another, and may be too large for the cache.

use echoform_linalg::dense::low_rank_factor;
use echoform_reservoir::Packed;
use nalgebra::DMatrix;

use super::convert;
use crate::{Real, Result};

/// A strip takes about this many bytes: a fraction of a level-2 cache.
const STRIP_BYTES: usize = 128 << 10;

/// Strips of rows that are visited forwards and backwards in turn. A product thus starts with the strips that
/// the last one left in the cache, where a fixed order would find none. The order changes no bit.
#[derive(Debug, Clone)]
pub(super) struct Strips<T: Real> {
    height: usize,
    strips: Vec<Packed<T>>,
    backwards: bool,
}

impl<T: Real> Strips<T> {
    pub fn new(matrix: &DMatrix<T>) -> Result<Self> {
        // The kernel takes four lines of rows at a time.
        let height =
            (STRIP_BYTES / size_of::<T>() / matrix.ncols().max(1)).max(1).next_multiple_of(4 * T::PER_LINE);
        let strip = |top: usize| Packed::from_dense(matrix.rows(top, height.min(matrix.nrows() - top)));
        let strips = (0..matrix.nrows()).step_by(height).map(strip).collect::<std::result::Result<_, _>>()?;
        Ok(Self { height, strips, backwards: false })
    }

    pub fn multiply(&mut self, vector: &[T], product: &mut [T]) -> Result<()> {
        let mut parts = self.strips.iter().zip(product.chunks_mut(self.height));
        let multiply = |(strip, rows): (&Packed<T>, _)| strip.multiply(vector, rows);
        self.backwards = !self.backwards;
        Ok(if self.backwards { parts.rev().try_for_each(multiply) } else { parts.try_for_each(multiply) }?)
    }
}

/// `F` with `F·Fᵀ = filter` to the precision of `T`, if two products with it are cheaper than one with the filter.
pub(super) fn thin_root<T: Real>(filter: &DMatrix<f64>) -> Result<Option<DMatrix<f64>>> {
    Ok(low_rank_factor(filter, T::EPSILON / 2.0, filter.nrows() / 2)?)
}

/// A square matrix, applied through its [`thin_root`] where it has one.
pub(super) enum Factored<T: Real> {
    Whole(Strips<T>),
    Thin { down: Strips<T>, coordinates: Vec<T>, up: Strips<T> },
}

impl<T: Real> Factored<T> {
    pub fn new(filter: &DMatrix<T>) -> Result<Self> {
        let Some(root) = thin_root::<T>(&convert(filter))? else {
            return Ok(Self::Whole(Strips::new(filter)?));
        };
        let (root, coordinates): (DMatrix<T>, _) = (convert(&root), vec![T::zero(); root.ncols()]);
        Ok(Self::Thin { down: Strips::new(&root.transpose())?, coordinates, up: Strips::new(&root)? })
    }

    pub fn multiply(&mut self, vector: &[T], product: &mut [T]) -> Result<()> {
        match self {
            Self::Whole(matrix) => matrix.multiply(vector, product),
            Self::Thin { down, coordinates, up } => {
                down.multiply(vector, coordinates)?;
                up.multiply(coordinates, product)
            }
        }
    }
}
