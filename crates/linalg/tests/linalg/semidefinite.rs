use echoform_linalg::dense::{
    PivotedCholesky, complement_basis, low_rank_factor, range_basis, symmetric_product, transposed,
};
use nalgebra::DMatrix;

use crate::random;

#[test]
fn pivoted_cholesky_reveals_the_rank() {
    for (size, rank) in
        [(1, 1), (5, 0), (33, 32), (33, 33), (100, 7), (100, 70), (64, 64), (65, 64), (200, 150)]
    {
        let root = random(size, rank, 1.0, 1);
        let matrix = symmetric_product(&root, transposed(&root)).unwrap();
        assert!((&matrix - &root * root.transpose()).norm() < 1e-12);
        let factor = PivotedCholesky::new(&matrix, 1e-11, size).unwrap().factor;
        assert_eq!(factor.ncols(), rank);
        assert!((&factor * factor.transpose() - &matrix).norm() < 1e-11);
        assert_eq!(low_rank_factor(&matrix, 1e-15, 10).unwrap().is_some(), (1..=10).contains(&rank));
    }
}

#[test]
fn an_asymmetric_matrix_has_no_factor() {
    assert_eq!(low_rank_factor(&nalgebra::dmatrix![1.0, 0.5; 0.0, 0.0], 1e-15, 2), Ok(None));
}

#[test]
fn range_and_complement_make_an_orthonormal_basis() {
    for (size, rank) in [(3, 0), (3, 3), (90, 1), (200, 120)] {
        let columns = random(size, rank, 1.0, 2);
        let (range, rest) =
            (range_basis(columns.clone()).unwrap(), complement_basis(columns.clone()).unwrap());
        let identity = &range * range.transpose() + &rest * rest.transpose();
        assert!((identity - DMatrix::identity(size, size)).norm() < 1e-13);
        assert!((rest.transpose() * columns).norm() < 1e-12);
    }
}
