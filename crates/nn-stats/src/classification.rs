//! Scores of class predictions. Classes are indices from 0; each score is undefined for no rows.

use ndarray::ArrayView2;

use crate::{Summary, assert_same_length, pairs, share};

/// The share of rows whose class was predicted right.
///
/// ```
/// assert_eq!(nn_stats::accuracy(&[0, 2, 1, 1], &[0, 2, 1, 0]), Some(0.75));
/// ```
pub fn accuracy(truth: &[usize], predicted: &[usize]) -> Option<f64> {
    share(pairs(truth, predicted).filter(|(a, b)| a == b).count(), truth.len())
}

/// The mean of `-ln p(true class)`, from probabilities of shape rows x classes.
///
/// As in scikit-learn, a probability counts as at least [`f64::EPSILON`], so one confident
/// mistake costs about 36 and not infinity.
///
/// ```
/// let probabilities = ndarray::array![[0.5, 0.5], [0.5, 0.5]];
/// assert_eq!(nn_stats::log_loss(&[0, 1], probabilities.view()), Some(2_f64.ln()));
/// ```
pub fn log_loss(truth: &[usize], probabilities: ArrayView2<'_, f64>) -> Option<f64> {
    assert_same_length(truth.len(), probabilities.nrows());
    let losses = truth.iter().zip(probabilities.rows()).map(|(&class, row)| {
        assert!(class < row.len(), "class {class} among {} probabilities", row.len());
        0.0 - row[class].clamp(f64::EPSILON, 1.0).ln()
    });
    losses.collect::<Summary>().mean()
}
