//! Dividing cases so that each part has its share of every class.

use echoform_reservoir::random;
use rand::seq::SliceRandom;

/// The cases of one class after those of another, shuffled within it.
fn by_class(labels: &[usize], seed: u64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.shuffle(&mut random::stream(seed, "folds"));
    order.sort_by_key(|&index| labels[index]);
    order
}

/// Deals the cases of each class, shuffled, to the folds in turn. Each fold is sorted.
pub(crate) fn folds(labels: &[usize], count: usize, seed: u64) -> Vec<Vec<usize>> {
    let mut folds = vec![Vec::new(); count.min(labels.len())];
    by_class(labels, seed).into_iter().enumerate().for_each(|(rank, index)| folds[rank % count].push(index));
    folds.iter_mut().for_each(|fold| fold.sort_unstable());
    folds
}

/// The cases that are not in a sorted `fold`.
pub(crate) fn others(fold: &[usize], cases: usize) -> Vec<usize> {
    (0..cases).filter(|index| fold.binary_search(index).is_err()).collect()
}

/// The `items` at these `positions`.
pub(crate) fn pick<T: Copy>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| items[position]).collect()
}

/// All cases, led by a sorted survey of about `size` of them with at least one of each class; and its size.
pub(crate) fn survey_first(labels: &[usize], size: usize, seed: u64) -> (Vec<usize>, usize) {
    let order = by_class(labels, seed);
    let classes = order.chunk_by(|&one, &other| labels[one] == labels[other]);
    let share = |class: &[usize]| class.len().saturating_mul(size).div_ceil(labels.len());
    let mut survey = Vec::from_iter(classes.flat_map(|class| class.iter().copied().take(share(class))));
    survey.sort_unstable();
    ([&survey[..], &others(&survey, labels.len())].concat(), survey.len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_fold_has_its_share_of_each_class() {
        let labels: Vec<_> = (0..30).map(|index| usize::from(index < 10)).collect();
        let folds = super::folds(&labels, 5, 1);
        assert!(
            folds.iter().all(|fold| fold.len() == 6 && fold.iter().filter(|&&index| index < 10).count() == 2)
        );
        let mut all = folds.concat();
        all.sort_unstable();
        assert!(all.into_iter().eq(0..30));
    }
}
