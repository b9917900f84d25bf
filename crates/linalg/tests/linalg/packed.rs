use echoform_linalg::{Error, Packed, Real};
use nalgebra::DMatrix;

use crate::random;

/// Random entries, and whole diagonals `spacing` apart.
fn banded(rows: usize, columns: usize, density: f64, spacing: usize, seed: u64) -> DMatrix<f64> {
    let (full, thin) = (random(rows, columns, 1.0, seed + 50), random(rows, columns, density, seed));
    thin.map_with_location(|row, column, value| {
        if (rows + column - row).is_multiple_of(spacing) { full[(row, column)] } else { value }
    })
}

fn check_products<T: Real>() {
    for (seed, (rows, columns)) in (0..).zip([(1, 1), (3, 40), (17, 5), (70, 70), (133, 97), (4, 0), (0, 4)])
    {
        for (density, spacing) in [(0.0, 0), (0.1, 0), (0.0, 11), (0.05, 11), (1.0, 0)] {
            let matrix = banded(rows, columns, density, spacing, seed).map(T::of);
            let x = random(columns, 15, 1.0, seed + 100).map(T::of);
            let packed = Packed::from_dense(&matrix).unwrap();
            let mut products = DMatrix::from_element(rows, 15, T::one());
            packed.multiply_columns(x.as_view(), products.as_view_mut()).unwrap();
            let truth = matrix.map(T::widen) * x.map(T::widen);
            assert!(products.iter().zip(&truth).all(|(a, b)| (a.widen() - b).abs() < 100.0 * T::EPSILON));
            for at in 0..15 {
                let mut product = vec![T::one(); rows];
                packed.multiply(&x.as_slice()[at * columns..][..columns], &mut product).unwrap();
                assert_eq!(product, products.as_slice()[at * rows..][..rows]);
            }
            assert_eq!(packed.to_dense(), matrix);
            assert_eq!(Packed::from_entries(rows, columns, packed.entries()).unwrap(), packed);
        }
    }
}

#[test]
fn products_match_brute_force_in_both_layouts() {
    check_products::<f32>();
    check_products::<f64>();
}

#[test]
fn entries_at_one_position_add_up() {
    let packed = Packed::from_entries(2, 2, [(1, 0, 1.0), (0, 0, 2.0), (1, 0, 3.0), (0, 0, -2.0)]).unwrap();
    assert_eq!(packed.entries().collect::<Vec<_>>(), [(1, 0, 4.0)]);
}

#[test]
fn bad_entries_and_lengths_are_refused() {
    assert!(matches!(Packed::from_entries(2, 2, [(0, 2, 1.0)]), Err(Error::OutOfBounds { column: 2, .. })));
    assert!(matches!(Packed::from_entries(2, 2, [(1, 0, f64::NAN)]), Err(Error::NonFinite { row: 1, .. })));
    assert!(matches!(Packed::<f64>::from_entries(usize::MAX, 2, []), Err(Error::TooLarge { .. })));
    let packed = Packed::from_entries(2, 2, [(0, 0, 1.0)]).unwrap();
    assert!(matches!(packed.multiply(&[1.0], &mut [0.0; 2]), Err(Error::Size { found: 1, .. })));
}
