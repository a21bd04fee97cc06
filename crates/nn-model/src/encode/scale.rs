//! Standardising a column of numbers.

use serde::{Deserialize, Serialize};

/// The network sees `(value - offset) / unit`, computed in `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    /// The column's centre, or 0 where it is not scaled.
    pub offset: f64,
    /// The column's spread, or 1 where it is not scaled.
    pub unit: f64,
}

impl Scale {
    pub(crate) const NONE: Self = Self { offset: 0.0, unit: 1.0 };

    /// The function from a value to what the network sees.
    pub(crate) fn apply(self) -> impl Fn(f64) -> f64 + Copy {
        let factor = self.unit.recip();
        move |value| (value - self.offset) * factor
    }

    pub(crate) fn is_finite(self) -> bool {
        self.offset.is_finite() && self.unit.is_finite()
    }
}

/// What one pass over some values finds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spread {
    /// The mean and the deviation, which is 0 if the values differ by no more than rounding.
    pub scale: Scale,
    pub range: [f64; 2],
}

impl Spread {
    /// Of one or more finite values.
    pub fn of(values: &[f64]) -> Self {
        let (mut moments, range) = relative_moments(values, 1.0);
        let mut size = 1.0;
        if !(1e-200..1e200).contains(&moments[1]) {
            // The squares left the range of f64; measure in units of the largest value.
            size = range[0].abs().max(range[1].abs()).max(f64::MIN_POSITIVE);
            moments = relative_moments(values, size.recip()).0;
        }
        let [mean, mean_square] = moments;
        let offset = values[0] + mean * size;
        let deviation = (mean_square - mean * mean).max(0.0).sqrt() * size;
        let is_noise = deviation < f64::MIN_POSITIVE.max(f64::EPSILON * offset.abs());
        Self { scale: Scale { offset, unit: if is_noise { 0.0 } else { deviation } }, range }
    }
}

/// The mean and the mean square of `factor (value - first value)`, and the range of the values.
/// Counting from one of them keeps a large offset from cancelling the variance.
fn relative_moments(values: &[f64], factor: f64) -> ([f64; 2], [f64; 2]) {
    // Independent tallies, which the compiler keeps in vectors.
    const LANES: usize = 8;
    let (mut sums, mut squares, origin) = ([0.0; LANES], [0.0; LANES], values[0] * factor);
    let (mut least, mut greatest) = ([values[0]; LANES], [values[0]; LANES]);
    // The first value fills up the last chunk, and changes no tally.
    let (chunks, rest) = values.as_chunks::<LANES>();
    let last = std::array::from_fn(|lane| *rest.get(lane).unwrap_or(&values[0]));
    for chunks in [chunks, &[last]] {
        for chunk in chunks {
            for (lane, &value) in chunk.iter().enumerate() {
                let distance = value * factor - origin;
                sums[lane] += distance;
                squares[lane] += distance * distance;
                least[lane] = if least[lane] < value { least[lane] } else { value };
                greatest[lane] = if greatest[lane] > value { greatest[lane] } else { value };
            }
        }
    }
    let mean = |lanes: [f64; LANES]| lanes.iter().sum::<f64>() / values.len() as f64;
    let least = least.into_iter().fold(f64::INFINITY, f64::min);
    ([mean(sums), mean(squares)], [least, greatest.into_iter().fold(least, f64::max)])
}
