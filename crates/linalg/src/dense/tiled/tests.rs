use nalgebra::DMatrix;

use super::columns::Multiply;
use super::kernel::{Divide, Walk};
use super::{Tiled, TiledSymmetric};
use crate::simd::instruction_sets;

/// Every remainder of a tile and of a band.
const SIZES: [usize; 12] = [0, 1, 7, 8, 9, 16, 23, 24, 25, 44, 72, 83];

fn scattered(rows: usize, columns: usize) -> DMatrix<f64> {
    DMatrix::from_fn(rows, columns, |row, column| {
        (((row + 1) * (row + 3 * column + 2) * (column + 5)) as f64).sin()
    })
}

/// Its eigenvalues lie strictly between 0 and 1.
fn definite(size: usize) -> DMatrix<f64> {
    let root = scattered(size, size);
    (&root * root.transpose() + DMatrix::identity(size, size) * size as f64) / (8 * size) as f64
}

fn tiled(matrix: &DMatrix<f64>) -> TiledSymmetric {
    TiledSymmetric::new(matrix).unwrap()
}

#[track_caller]
fn assert_close(found: DMatrix<f64>, expected: DMatrix<f64>) {
    assert!((found - &expected).norm() <= 1e-14 * expected.norm(), "{:?}", expected.shape());
}

#[test]
fn each_step_agrees_with_nalgebra() {
    for (size, rows) in SIZES.into_iter().flat_map(|size| [0, 5, 30].map(|rows| (size, rows))) {
        let (matrix, x, identity) = (definite(size), scattered(rows, size), DMatrix::identity(size, size));
        let (factor, inverse) = (tiled(&matrix).cholesky().unwrap(), matrix.clone().try_inverse().unwrap());
        let whitened = factor.whiten(Tiled::new(&x)).unwrap();
        assert_close(whitened.gram().matrix(), &x * &inverse * x.transpose());
        assert_close(factor.inverse().matrix(), inverse);

        let updated = tiled(&matrix).complement().plus_gram(-2.0, &Tiled::new(&x).transposed()).unwrap();
        let sum = updated.plus(&tiled(&matrix).scaled(3.0)).unwrap().matrix();
        assert_eq!(sum, sum.transpose());
        assert_close(sum, &identity + &matrix * 2.0 - x.transpose() * &x * 2.0);
        let product = Tiled::new(&x).times_transposed(&tiled(&matrix).whole()).unwrap();
        assert_close(product.gram().matrix(), &x * &matrix * &matrix * x.transpose());

        for small in [1.0, 1e-30].map(|scale| &matrix * scale) {
            let expected = &small * (&identity - &small).try_inverse().unwrap();
            assert_close(tiled(&small).geometric_series().unwrap().matrix(), expected);
        }
    }
}

#[test]
fn definiteness_ends_at_the_least_eigenvalue() {
    for matrix in SIZES[1..].iter().map(|&size| definite(size)) {
        let least = matrix.symmetric_eigenvalues().min();
        assert!(tiled(&matrix).exceeds(least - 1e-12) && !tiled(&matrix).exceeds(least + 1e-12));
        for wild in [f64::NAN, f64::INFINITY] {
            let mut spoilt = matrix.clone();
            spoilt[(matrix.nrows() - 1, 0)] = wild;
            assert!(tiled(&spoilt).cholesky().is_err());
        }
    }
}

#[test]
fn every_instruction_set_factors_and_multiplies() {
    for ((_, arch), size) in instruction_sets().into_iter().flat_map(|set| SIZES.map(|size| (set, size))) {
        let (matrix, mut factor) = (definite(size), tiled(&definite(size)).0);
        arch.dispatch(Walk(Divide { matrix: &mut factor, factor: None })).unwrap();
        let mut root = Tiled::new(&matrix);
        arch.dispatch(Walk(Divide { matrix: &mut root, factor: Some(&factor) })).unwrap();
        assert_close(root.gram().matrix(), matrix);

        for count in [1, 4, 5, 8, 20] {
            let (matrix, vectors) = (scattered(size, 11), scattered(13, count));
            let (vectors, mut product) = (vectors.rows(1, 11), DMatrix::from_element(size, count, f64::NAN));
            arch.dispatch(Multiply {
                matrix: &Tiled::new(&matrix),
                vectors,
                product: product.as_mut_slice(),
            });
            assert_close(product, matrix * vectors);
        }
    }
}

#[test]
fn wrong_sizes_are_refused() {
    let (square, wide) = (tiled(&definite(3)), Tiled::new(&scattered(2, 4)));
    assert!(TiledSymmetric::new(&scattered(2, 4)).is_err());
    assert!(square.clone().plus(&tiled(&definite(4))).is_err());
    assert!(square.clone().plus_gram(1.0, &wide).is_err());
    assert!(wide.times_transposed(&square.whole()).is_err());
    assert!(wide.multiply_columns(scattered(3, 1).as_view(), &mut [0.0; 2]).is_err());
    assert!(wide.multiply_columns(scattered(4, 1).as_view(), &mut [0.0; 3]).is_err());
    assert!(square.cholesky().unwrap().whiten(wide).is_err());
}
