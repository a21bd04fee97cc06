//! Summaries of samples, and regression and classification metrics, all in `f64`.
//!
//! ```
//! use nn_stats::{Summary, rmse};
//!
//! let losses: Summary = [0.5, 0.25, 0.75].into_iter().collect();
//! assert_eq!(losses.mean(), Some(0.5));
//! assert_eq!(rmse(&[1.0, 2.0], &[4.0, 5.0]), Some(3.0));
//! ```
//!
//! Throughout the crate:
//!
//! - The truth comes first and the prediction second, as in scikit-learn.
//! - A result that is undefined, such as the mean of nothing, is `None`.
//! - A NaN among the values makes the result NaN, so a broken model never gets a good score.
//! - Arguments of different lengths, or a class index out of range, are the caller's mistake and
//!   panic with both numbers.

mod classification;
mod confusion;
mod curves;
mod regression;
mod summary;

pub use classification::{accuracy, log_loss};
pub use confusion::ConfusionMatrix;
pub use curves::{CalibrationBin, auc, calibration, roc};
pub use regression::{deviance, mae, max_error, pinball, r2, rmse};
pub use summary::Summary;

/// Pairs each true value with its prediction.
#[track_caller]
fn pairs<'a, A: Copy, B: Copy>(
    truth: &'a [A],
    predicted: &'a [B],
) -> impl Iterator<Item = (A, B)> + 'a {
    assert_same_length(truth.len(), predicted.len());
    truth.iter().copied().zip(predicted.iter().copied())
}

#[track_caller]
fn assert_same_length(truth: usize, predicted: usize) {
    assert!(truth == predicted, "{truth} true values but {predicted} predictions");
}

/// `part / whole`, undefined when the whole is empty.
fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
