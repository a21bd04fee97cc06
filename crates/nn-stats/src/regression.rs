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

/// The mean deviance of a Tweedie distribution whose `power` is from 1, which is Poisson's, to under
/// 2. It is undefined for negative values. A mean of 0 counts as the least positive `f32`, so that
/// the result is finite.
///
/// ```
/// assert_eq!(nn_stats::deviance(&[0.0, 2.0], &[1.0, 2.0], 1.0), Some(1.0));
/// assert_eq!(nn_stats::deviance(&[0.0], &[4.0], 1.5), Some(8.0));
/// ```
pub fn deviance(truth: &[f64], means: &[f64], power: f64) -> Option<f64> {
    let (a, b) = (1.0 - power, 2.0 - power);
    let half = |(y, mean): (f64, f64)| match mean.max(f32::MIN_POSITIVE.into()) {
        m if y == 0.0 => m.powf(b) / b,
        m if power == 1.0 => y * (y / m).ln() - y + m,
        m => y.powf(b) / (a * b) - y * m.powf(a) / a + m.powf(b) / b,
    };
    let is_defined = truth.iter().chain(means).all(|&value| value >= 0.0);
    pairs(truth, means).map(|it| 2.0 * half(it)).collect::<Summary>().mean().filter(|_| is_defined)
}

/// The mean pinball loss, which is least where a share `level` of the truth is below its prediction.
///
/// ```
/// assert_eq!(nn_stats::pinball(&[0.0, 8.0], &[4.0, 4.0], 0.75), Some(2.0));
/// ```
pub fn pinball(truth: &[f64], predicted: &[f64], level: f64) -> Option<f64> {
    let loss =
        |(y, predicted): (f64, f64)| (level * (y - predicted)).max((level - 1.0) * (y - predicted));
    pairs(truth, predicted).map(loss).collect::<Summary>().mean()
}

fn absolute_errors(truth: &[f64], predicted: &[f64]) -> Summary {
    pairs(truth, predicted).map(|(truth, predicted)| (predicted - truth).abs()).collect()
}
