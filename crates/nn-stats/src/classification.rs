//! Scores of class predictions. Classes are indices from 0; each score is undefined for no rows.

use ndarray::ArrayView2;

use crate::{Summary, assert_same_length, pairs, share};

/// The share of rows whose class was predicted right.
pub fn accuracy(truth: &[usize], predicted: &[usize]) -> Option<f64> {
    share(pairs(truth, predicted).filter(|(a, b)| a == b).count(), truth.len())
}

/// The mean of `-ln p(true class)`, from probabilities of shape rows x classes.
///
/// As in scikit-learn, a probability counts as at least [`f64::EPSILON`], so one confident
/// mistake costs about 36 and not infinity.
pub fn log_loss(truth: &[usize], probabilities: ArrayView2<'_, f64>) -> Option<f64> {
    assert_same_length(truth.len(), probabilities.nrows());
    let losses = truth.iter().zip(probabilities.rows()).map(|(&class, row)| {
        assert!(class < row.len(), "class {class} among {} probabilities", row.len());
        0.0 - row[class].clamp(f64::EPSILON, 1.0).ln()
    });
    losses.collect::<Summary>().mean()
}

/// The area under the ROC curve: the chance that a positive row scores above a negative one,
/// with a tie counting half. Undefined unless both classes are present.
///
/// ```
/// assert_eq!(nn_stats::auc(&[false, true, true], &[0.5, 0.9, 0.5]), Some(0.75));
/// ```
pub fn auc(positive: &[bool], scores: &[f64]) -> Option<f64> {
    let mut rows: Vec<_> = pairs(positive, scores).collect();
    rows.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
    let (mut wins, mut positives, mut negatives) = (0.0, 0.0, 0.0);
    for tied in rows.chunk_by(|a, b| a.1 == b.1) {
        let tied_positives = tied.iter().filter(|row| row.0).count() as f64;
        let tied_negatives = tied.len() as f64 - tied_positives;
        wins += tied_positives * (negatives + tied_negatives / 2.0);
        positives += tied_positives;
        negatives += tied_negatives;
    }
    if scores.iter().any(|score| score.is_nan()) {
        wins = f64::NAN;
    }
    (positives > 0.0 && negatives > 0.0).then(|| wins / (positives * negatives))
}
