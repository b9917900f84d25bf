//! Every public call on extreme sizes and values: an error or a finite result, and never a panic.

use echoform_linalg::{Gram, Moments, Packed, StreamingQr, spectral_radius};
use nalgebra::DMatrix;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn value() -> impl Strategy<Value = f64> {
    let finite = select(&[0.0, 1.0, -1.0, 0.3, 1e-300, 5e-324, 1e150, -1e300, f64::MAX]);
    prop_oneof![60 => finite, 1 => select(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY])]
}

fn size() -> impl Strategy<Value = usize> {
    prop_oneof![9 => 0..4usize, 1 => select(&[1 << 40, usize::MAX])]
}

fn matrix() -> impl Strategy<Value = DMatrix<f64>> {
    (0..4usize, 0..4usize, prop::collection::vec(value(), 9)).prop_map(|(rows, columns, values)| {
        DMatrix::from_column_slice(rows, columns, &values[..rows * columns])
    })
}

fn finite(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_finite())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn packing(rows in size(), columns in size(), entries in prop::collection::vec((size(), size(), value()), 0..4), dense in matrix()) {
        for packed in [Packed::from_entries(rows, columns, entries), Packed::from_dense(&dense)].into_iter().flatten() {
            prop_assert!(finite(packed.to_dense().as_slice()));
            prop_assert!(spectral_radius(&packed).ok().is_none_or(|radius| radius.is_finite() && radius >= 0.0));
            let fits = (packed.rows(), packed.columns()) == (2, dense.len());
            prop_assert_eq!(packed.multiply(dense.as_slice(), &mut [0.0; 2]).is_ok(), fits);
        }
    }

    #[test]
    fn least_squares(features in size(), targets in size(), intercept: bool, x in matrix(), y in matrix(), penalty in value()) {
        let sized = [StreamingQr::new(features, targets, intercept), StreamingQr::new(x.nrows(), x.nrows(), intercept)];
        for mut problem in sized.into_iter().flatten() {
            let taken = [&y, &x].map(|y| problem.push(x.as_view(), y.as_view()).map_or(0, |()| x.ncols()));
            prop_assert_eq!(problem.samples(), taken[0] + taken[1]);
            let results = [problem.factor(), problem.solve(penalty), problem.path().and_then(|path| path.solve(penalty))];
            prop_assert!(results.iter().flatten().all(|result| finite(result.as_slice())));
        }
    }

    #[test]
    fn sums(width in size(), x in matrix()) {
        if let Ok(mut gram) = Gram::new(width) {
            prop_assert_eq!(gram.push(&[x.as_view()]).is_ok(), x.nrows() == width && finite(x.as_slice()));
            prop_assert!(gram.sum().ok().is_none_or(|sum| finite(sum.as_slice())));
        }
        if let Ok(mut moments) = Moments::new(width) {
            prop_assert_eq!(moments.push(x.as_view()).is_ok(), x.nrows() == width && finite(x.as_slice()));
            prop_assert!(finite(moments.mean().as_slice()));
            prop_assert!(moments.variance().iter().all(|&variance| variance >= 0.0));
        }
    }
}
