use nalgebra::DMatrix;

use crate::Result;
use crate::error::{check_size, require};

/// The share of labels that are right.
///
/// ```
/// assert_eq!(echoform::metrics::accuracy(&[0, 1, 1, 2], &[0, 1, 2, 2])?, 0.75);
/// # Ok::<(), echoform::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ or are 0.
pub fn accuracy(predicted: &[usize], truth: &[usize]) -> Result<f64> {
    check_size("the number of predictions", truth.len(), predicted.len())?;
    require(!truth.is_empty(), "the number of labels", 0.0, "at least 1")?;
    Ok(predicted.iter().zip(truth).filter(|(guess, label)| guess == label).count() as f64
        / truth.len() as f64)
}

/// The confusion matrix: how often the class of each row was taken for that of each column.
///
/// ```
/// use echoform::nalgebra;
/// use echoform::nalgebra::dmatrix;
///
/// assert_eq!(echoform::metrics::confusion(&[1, 1], &[0, 1], 2)?, dmatrix![0, 1; 0, 1]);
/// # Ok::<(), echoform::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ, a label is not below `classes`, or there are more than 10,000 classes.
pub fn confusion(predicted: &[usize], truth: &[usize], classes: usize) -> Result<DMatrix<usize>> {
    check_size("the number of predictions", truth.len(), predicted.len())?;
    require(classes <= 10_000, "the number of classes", classes as f64, "at most 10,000")?;
    let mut counts = DMatrix::zeros(classes, classes);
    for (&guess, &label) in predicted.iter().zip(truth) {
        require(
            guess.max(label) < classes,
            "a label",
            guess.max(label) as f64,
            "below the number of classes",
        )?;
        counts[(label, guess)] += 1;
    }
    Ok(counts)
}
