//! Errors of numeric predictions. Each is undefined for no rows.

use crate::{Summary, pairs};

/// The root mean squared error.
pub fn rmse(truth: &[f64], predicted: &[f64]) -> Option<f64> {
    absolute_errors(truth, predicted).root_mean_square()
}

/// The mean absolute error.
pub fn mae(truth: &[f64], predicted: &[f64]) -> Option<f64> {
    absolute_errors(truth, predicted).mean()
}

/// The largest absolute error.
pub fn max_error(truth: &[f64], predicted: &[f64]) -> Option<f64> {
    absolute_errors(truth, predicted).max()
}

/// The share of the truth's variance that is explained, `1 - (RMSE / sigma)^2`: 1 when perfect, 0
/// for always answering the mean. Undefined when the truth is constant.
///
/// ```
/// assert_eq!(nn_stats::r2(&[0.0, 4.0], &[1.0, 3.0]), Some(0.75));
/// ```
pub fn r2(truth: &[f64], predicted: &[f64]) -> Option<f64> {
    let error = rmse(truth, predicted)?;
    let sigma = truth.iter().copied().collect::<Summary>().sigma()?;
    (sigma != 0.0).then(|| 1.0 - (error / sigma).powi(2))
}

fn absolute_errors(truth: &[f64], predicted: &[f64]) -> Summary {
    pairs(truth, predicted).map(|(truth, predicted)| (predicted - truth).abs()).collect()
}
