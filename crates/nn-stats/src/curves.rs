//! Curves that show how good the probabilities of one class are.

use crate::pairs;

/// The ROC curve: `(false positive rate, true positive rate)` as the threshold falls past each
/// distinct score, from `(0, 0)` to `(1, 1)`. Undefined unless both classes are present.
///
/// ```
/// let curve = nn_stats::roc(&[false, true, true], &[0.5, 0.9, 0.5]).unwrap();
/// assert_eq!(curve, [(0.0, 0.0), (0.0, 0.5), (1.0, 1.0)]);
/// ```
pub fn roc(positive: &[bool], scores: &[f64]) -> Option<Vec<(f64, f64)>> {
    let counts = passed(positive, scores)?;
    let (negatives, positives) = *counts.last()?;
    Some(counts.iter().map(|(wrong, found)| (wrong / negatives, found / positives)).collect())
}

/// The area under the [`roc`] curve: the chance that a positive row scores above a negative one,
/// with a tie counting half. Undefined unless both classes are present.
///
/// ```
/// assert_eq!(nn_stats::auc(&[false, true, true], &[0.5, 0.9, 0.5]), Some(0.75));
/// ```
pub fn auc(positive: &[bool], scores: &[f64]) -> Option<f64> {
    let counts = passed(positive, scores)?;
    let (negatives, positives) = *counts.last()?;
    // In counts, the trapezoids add up exactly.
    let trapezoid = |pair: &[(f64, f64)]| (pair[1].0 - pair[0].0) * (pair[0].1 + pair[1].1) / 2.0;
    Some(counts.windows(2).map(trapezoid).sum::<f64>() / (negatives * positives))
}

/// The numbers of negative and of positive rows that a falling threshold has passed, from none to
/// all, after each distinct score. Both classes must be present, and a NaN leaves one pair of NaNs.
fn passed(positive: &[bool], scores: &[f64]) -> Option<Vec<(f64, f64)>> {
    let mut rows: Vec<_> = pairs(positive, scores).collect();
    if !(positive.contains(&true) && positive.contains(&false)) {
        return None;
    }
    if scores.iter().any(|score| score.is_nan()) {
        return Some(vec![(f64::NAN, f64::NAN)]);
    }
    rows.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
    let (mut counts, mut all, mut found) = (vec![(0.0, 0.0)], 0, 0);
    for tied in rows.chunk_by(|a, b| a.1 == b.1) {
        all += tied.len();
        found += tied.iter().filter(|row| row.0).count();
        counts.push(((all - found) as f64, found as f64));
    }
    Some(counts)
}

/// Rows that were given about the same probability; see [`calibration`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CalibrationBin {
    /// How many there are.
    pub rows: usize,
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that are positive.
    pub observed: f64,
}

impl CalibrationBin {
    /// Wilson's 95% interval for the share that `observed` estimates.
    pub fn interval(&self) -> [f64; 2] {
        const Z: f64 = 1.959_963_984_540_054;
        let (share, pull) = (self.observed, Z * Z / self.rows as f64);
        let reach = (pull * share * (1.0 - share) + pull * pull / 4.0).sqrt();
        [-reach, reach].map(|side| ((share + pull / 2.0 + side) / (1.0 + pull)).clamp(0.0, 1.0))
    }
}

/// Sorts rows into `bins` equal ranges of probability, and gives those that have rows. As in
/// scikit-learn, a probability on an edge belongs to the lower bin.
///
/// ```
/// let bins = nn_stats::calibration(&[false, true, true, false], &[0.25, 0.75, 1.0, 0.5], 2);
/// assert_eq!((bins[1].rows, bins[1].predicted, bins[1].observed), (2, 0.875, 1.0));
/// ```
///
/// # Panics
///
/// If `bins` is 0.
pub fn calibration(positive: &[bool], probabilities: &[f64], bins: usize) -> Vec<CalibrationBin> {
    assert!(bins > 0, "calibration needs at least 1 bin, not 0");
    let edges = Vec::from_iter((1..bins).map(|edge| edge as f64 / bins as f64));
    let mut sums = vec![(0, 0.0, 0.0); bins];
    for (is_positive, probability) in pairs(positive, probabilities) {
        let (rows, predicted, found) = &mut sums[edges.partition_point(|&e| e < probability)];
        *rows += 1;
        *predicted += probability;
        *found += f64::from(is_positive);
    }
    let means = |(rows, predicted, found): (usize, f64, f64)| CalibrationBin {
        rows,
        predicted: predicted / rows as f64,
        observed: found / rows as f64,
    };
    sums.into_iter().filter(|sum| sum.0 > 0).map(means).collect()
}
