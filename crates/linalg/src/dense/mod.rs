//! Dense products and checked factorisations in `f64`, computed by faer on nalgebra's storage.
//!
//! A chain of steps on symmetric matrices is faster in a [`TiledSymmetric`]. All run on the calling thread.
//!
//! ```
//! use echoform_linalg::dense::{Cholesky, product, transposed};
//! use echoform_linalg::nalgebra::{self, dmatrix};
//!
//! let root = dmatrix![2.0, 0.0; 1.0, 3.0];
//! let factor = Cholesky::new(product(&root, transposed(&root))?)?;
//! assert!((factor.lower() - root).amax() < 1e-14);
//! # Ok::<(), echoform_linalg::Error>(())
//! ```

mod cholesky;
mod eigen;
mod entries;
mod orthogonal;
mod pivoted;
mod product;
mod symmetric;
mod tiled;
mod view;

pub use cholesky::{Cholesky, solve_ridge};
pub(crate) use eigen::svd;
pub use eigen::{dominant_eigen, symmetric_eigen, symmetric_eigenvalues};
pub use entries::{complement, largest_entry, mapped, shifted};
pub use orthogonal::{complement_basis, range_basis};
pub use pivoted::{PivotedCholesky, has_rank_above, low_rank_factor};
pub use product::{Operand, add_gram, multiply_into, product, transposed};
pub use symmetric::symmetric_product;
pub use tiled::{Tiled, TiledCholesky, TiledSymmetric};
pub(crate) use view::{view, view_mut};
