//! Standardising a column of numbers.

use serde::{Deserialize, Serialize};

/// The network sees `(value - offset) / unit`, computed in `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    /// The column's mean, or 0 where it is not scaled.
    pub offset: f64,
    /// The column's standard deviation, or 1 where it is not scaled.
    pub unit: f64,
}

impl Scale {
    pub(crate) const NONE: Self = Self { offset: 0.0, unit: 1.0 };

    /// The mean and deviation of one or more values, in one pass. The unit is 0 if they differ by
    /// no more than rounding, and NaN if one is NaN.
    pub(crate) fn of(values: &[f64]) -> Self {
        let (mut size, mut moments) = (1.0, relative_moments(values, 1.0));
        if !(1e-200..1e200).contains(&moments.1) {
            // The squares left the range of f64; measure in units of the largest value.
            size = values.iter().fold(f64::MIN_POSITIVE, |size, value| size.max(value.abs()));
            moments = relative_moments(values, size.recip());
        }
        let (mean, mean_square) = moments;
        let offset = values[0] + mean * size;
        let deviation = (mean_square - mean * mean).sqrt() * size;
        let is_noise = deviation < f64::MIN_POSITIVE.max(f64::EPSILON * offset.abs());
        Self { offset, unit: if is_noise { 0.0 } else { deviation } }
    }
}

/// The mean and the mean square of `factor (value - first value)`. Counting from one of the values
/// keeps a large offset from cancelling the variance.
fn relative_moments(values: &[f64], factor: f64) -> (f64, f64) {
    // Independent sums, which the compiler keeps in vectors.
    const LANES: usize = 8;
    let (mut sums, mut squares, origin) = ([0.0; LANES], [0.0; LANES], values[0] * factor);
    let mut add = |chunk: &[f64]| {
        for ((sum, square), value) in sums.iter_mut().zip(&mut squares).zip(chunk) {
            let distance = value * factor - origin;
            *sum += distance;
            *square += distance * distance;
        }
    };
    let (chunks, rest) = values.as_chunks::<LANES>();
    chunks.iter().for_each(|chunk| add(chunk));
    add(rest);
    let mean = |lanes: [f64; LANES]| lanes.iter().sum::<f64>() / values.len() as f64;
    (mean(sums), mean(squares))
}
