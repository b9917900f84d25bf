//! Dense products and checked factorisations in `f64`, computed by faer on nalgebra's storage.

mod cholesky;
mod eigen;
mod entries;
mod orthogonal;
mod pivoted;
mod product;
mod symmetric;
mod view;

pub use cholesky::{Cholesky, solve_ridge};
pub(crate) use eigen::svd;
pub use eigen::{dominant_eigen, symmetric_eigen, symmetric_eigenvalues};
pub use entries::{complement, largest_entry, mapped, shifted};
pub use orthogonal::{complement_basis, range_basis};
pub use pivoted::{PivotedCholesky, low_rank_factor};
pub use product::{Operand, add_gram, multiply_into, product, transposed};
pub use symmetric::symmetric_product;
pub(crate) use view::{view, view_mut};
