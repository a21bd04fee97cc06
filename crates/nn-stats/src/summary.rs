//! Descriptive statistics of one sample.

use std::fmt;

/// A sample of numbers and its statistics.
///
/// The values are kept, so quantiles are exact; each statistic takes time linear in the count.
/// An empty sample has no statistics but its sums. One NaN makes every statistic NaN, and
/// [`nan_count`](Self::nan_count) tells why.
///
/// ```
/// let mut summary: nn_stats::Summary = [4.0, -1.0, 2.0].into_iter().collect();
/// summary.insert(3.0);
/// assert_eq!((summary.min(), summary.median(), summary.mid()), (Some(-1.0), Some(2.5), Some(3.0)));
/// println!("{summary:.3}");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    values: Vec<f64>,
}

impl Summary {
    /// An empty sample.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a value.
    pub fn insert(&mut self, value: f64) {
        self.values.push(value);
    }

    /// Removes all values.
    pub fn clear(&mut self) {
        self.values.clear();
    }

    /// The number of values, NaNs included.
    pub fn count(&self) -> usize {
        self.values.len()
    }

    /// The number of values that are NaN.
    pub fn nan_count(&self) -> usize {
        self.iter().filter(|value| value.is_nan()).count()
    }

    /// The sum of the values.
    pub fn sum(&self) -> f64 {
        compensated_sum(self.iter())
    }

    /// The sum of the squared values.
    pub fn sum_of_squares(&self) -> f64 {
        compensated_sum(self.iter().map(|value| value * value))
    }

    /// The smallest value.
    pub fn min(&self) -> Option<f64> {
        self.iter().reduce(|min, value| if value < min || value.is_nan() { value } else { min })
    }

    /// The largest value.
    pub fn max(&self) -> Option<f64> {
        self.iter().reduce(|max, value| if value > max || value.is_nan() { value } else { max })
    }

    /// The arithmetic mean.
    pub fn mean(&self) -> Option<f64> {
        let (min, max) = (self.min()?, self.max()?);
        let count = self.count() as f64;
        let mut mean = self.sum() / count;
        if mean.is_infinite() {
            // The sum may overflow where the mean does not.
            mean = compensated_sum(self.iter().map(|value| value / count));
        }
        // Rounding must not move the mean of a constant off that constant.
        Some(if mean.is_nan() { mean } else { mean.clamp(min, max) })
    }

    /// The population standard deviation, `sqrt(mean((x - mean)^2))`.
    pub fn sigma(&self) -> Option<f64> {
        let mean = self.mean()?;
        self.iter().map(|value| value - mean).collect::<Self>().root_mean_square()
    }

    /// The sorted element at index `count / 2`: of two middle values, the upper one.
    pub fn mid(&self) -> Option<f64> {
        self.at_rank((self.count() / 2) as f64)
    }

    /// The middle value, or the mean of the two middle values.
    pub fn median(&self) -> Option<f64> {
        self.quantile(0.5)
    }

    /// The value at sorted position `q (count - 1)`, interpolated linearly as NumPy does.
    ///
    /// # Panics
    ///
    /// If `q` is not between 0 and 1.
    pub fn quantile(&self, q: f64) -> Option<f64> {
        assert!((0.0..=1.0).contains(&q), "a quantile is between 0 and 1, not {q}");
        self.at_rank(q * self.count().checked_sub(1)? as f64)
    }

    /// `sqrt(mean(x^2))`, scaled so that the squares neither overflow nor vanish.
    pub fn root_mean_square(&self) -> Option<f64> {
        let scale = self.max()?.abs().max(self.min()?.abs());
        if scale == 0.0 || !scale.is_finite() {
            return Some(scale);
        }
        let squares = compensated_sum(self.iter().map(|value| (value / scale).powi(2)));
        Some(scale * (squares / self.count() as f64).sqrt())
    }

    fn at_rank(&self, rank: f64) -> Option<f64> {
        if self.max()?.is_nan() {
            return Some(f64::NAN);
        }
        let mut values = self.values.clone();
        let (_, &mut low, above) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
        let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
        let t = rank.fract();
        Some(if t == 0.0 || low == high { low } else { (1.0 - t) * low + t * high })
    }

    fn iter(&self) -> impl Iterator<Item = f64> {
        self.values.iter().copied()
    }
}

/// Neumaier's summation: what each addition rounds away is added back at the end.
fn compensated_sum(values: impl Iterator<Item = f64>) -> f64 {
    let (mut sum, mut lost) = (0.0_f64, 0.0);
    for value in values {
        let next = sum + value;
        lost += if sum.abs() >= value.abs() { (sum - next) + value } else { (value - next) + sum };
        sum = next;
    }
    if sum.is_finite() { sum + lost } else { sum }
}

impl FromIterator<f64> for Summary {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self { values: values.into_iter().collect() }
    }
}

impl Extend<f64> for Summary {
    fn extend<I: IntoIterator<Item = f64>>(&mut self, values: I) {
        self.values.extend(values);
    }
}

/// One statistic to a line, with enough digits to read back. A precision, as in `{:.3}`, gives
/// scientific notation with that many decimals.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<16}{}", "count", self.count())?;
        if let nans @ 1.. = self.nan_count() {
            write!(f, " ({nans} NaN)")?;
        }
        for (name, value) in [
            ("sum", Some(self.sum())),
            ("sum of squares", Some(self.sum_of_squares())),
            ("min", self.min()),
            ("mid", self.mid()),
            ("median", self.median()),
            ("max", self.max()),
            ("mean", self.mean()),
            ("sigma", self.sigma()),
        ] {
            write!(f, "\n{name:<16}")?;
            match (value, f.precision()) {
                (Some(value), Some(decimals)) => write!(f, "{value:.decimals$e}")?,
                (Some(value), None) => write!(f, "{value:?}")?,
                (None, _) => f.write_str("undefined")?,
            }
        }
        Ok(())
    }
}
