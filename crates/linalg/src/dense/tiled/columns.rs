//! The product with a few vectors, which are read where they lie.

use nalgebra::DMatrixView;

use super::kernel::BAND;
use super::{SIDE, Tiled, copy_line};
use crate::error::{Result, check_size};
use crate::simd::{Arch, Simd, WithSimd, line_fits_register};
use crate::tile::weighted_sums;

impl Tiled {
    /// Writes `self·vectors` to `product`, column by column, and allocates nothing. A column's bits do not depend on
    /// the others.
    ///
    /// # Errors
    /// If a size does not match.
    pub fn multiply_columns(&self, vectors: DMatrixView<f64>, product: &mut [f64]) -> Result<()> {
        check_size("the vector's length", self.columns, vectors.nrows())?;
        check_size("the product's length", self.rows * vectors.ncols(), product.len())?;
        if vectors.is_empty() {
            product.fill(0.0);
        } else {
            Arch::new().dispatch(Multiply { matrix: self, vectors, product });
        }
        Ok(())
    }
}

pub(super) struct Multiply<'a, 'b> {
    pub matrix: &'a Tiled,
    pub vectors: DMatrixView<'b, f64>,
    pub product: &'a mut [f64],
}

impl WithSimd for Multiply<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let panels = self.matrix.panels();
        let banded = if line_fits_register::<S>() { panels - panels % BAND } else { 0 };
        for top in (0..banded).step_by(BAND) {
            self.panels::<S, BAND>(simd, top);
        }
        for top in banded..panels {
            self.panels::<S, 1>(simd, top);
        }
    }
}

impl Multiply<'_, '_> {
    #[inline(always)]
    fn panels<S: Simd, const HEIGHT: usize>(&mut self, simd: S, top: usize) {
        let (rows, (depth, count)) = (self.matrix.rows, self.vectors.shape());
        for first in (0..count).step_by(SIDE) {
            let mut views = [self.vectors.column(first); SIDE];
            (first..count).zip(&mut views).for_each(|(at, view)| *view = self.vectors.column(at));
            let mut columns = [&[][..]; SIDE];
            columns.iter_mut().zip(&views).for_each(|(column, view)| *column = &view.as_slice()[..depth]);
            let sums = weighted_sums::<S, HEIGHT>(
                simd,
                self.matrix.band(top, 0, depth),
                (depth, count - first),
                #[inline(always)]
                |at, column| columns[column][at],
            );
            for (at, sum) in (first..count).zip(&sums) {
                for (panel, line) in (top..).zip(&sum.lines) {
                    copy_line(line, &mut self.product[at * rows..][panel * SIDE..rows]);
                }
            }
        }
    }
}
