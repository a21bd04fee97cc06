//! Intervals.
use crate::{Misuse, Model, Result};
use ndarray::Array2;
use serde::{Deserialize, Serialize};
/// The lower half of the probabilities at which errors are kept; the upper half mirrors it.
const LOWER: [f64; 13] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4];
/// With fewer rows in a band, its tails would be too uncertain.
const BAND_ROWS: usize = 400;
const MOST_BANDS: usize = 8;

/// Quantiles of `truth - answer` on held-out rows. Errors often grow with the answer, so rows are
/// sorted by it into bands of equal size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErrorQuantiles {
    rows_per_band: usize,
    /// Rising.
    probabilities: Vec<f64>,
    /// The bands of each target.
    targets: Vec<Vec<Band>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Band {
    /// The median answer.
    centre: f64,
    /// One for each probability.
    errors: Vec<f64>,
}

impl ErrorQuantiles {
    /// From each target's true values, and answers of shape rows x targets.
    pub(crate) fn new(truth: &[impl AsRef<[f64]>], answers: &Array2<f64>) -> Self {
        let rows = answers.nrows();
        let bands = (rows / BAND_ROWS).clamp(1, MOST_BANDS);
        let upper = LOWER.iter().rev().map(|p| 1.0 - p);
        let probabilities = Vec::from_iter(LOWER.into_iter().chain([0.5]).chain(upper));
        let band = |pairs: &[(f64, f64)]| {
            let mut errors = Vec::from_iter(pairs.iter().map(|(answer, truth)| truth - answer));
            errors.sort_unstable_by(f64::total_cmp);
            // A new error falls below the k-th of n with probability k / (n + 1).
            let place = |rank: usize| (rank + 1) as f64 / (errors.len() + 1) as f64;
            let points = Vec::from_iter(errors.iter().enumerate().map(|(k, &e)| (place(k), e)));
            let errors = probabilities.iter().map(|&p| interpolate(&points, p)).collect();
            Band { centre: pairs[pairs.len() / 2].0, errors }
        };
        let targets = truth.iter().zip(answers.columns()).map(|(truth, answers)| {
            let mut pairs =
                Vec::from_iter(answers.iter().copied().zip(truth.as_ref().iter().copied()));
            pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
            (0..bands).map(|k| band(&pairs[k * rows / bands..(k + 1) * rows / bands])).collect()
        });
        Self { rows_per_band: rows / bands, targets: targets.collect(), probabilities }
    }

    /// Whether it can serve a model of this many targets.
    pub(crate) fn fits(&self, targets: usize) -> bool {
        let is_whole = |band: &Band| band.errors.len() == self.probabilities.len();
        self.targets.len() == targets
            && !self.probabilities.is_empty()
            && self.targets.iter().all(|bands| !bands.is_empty() && bands.iter().all(is_whole))
    }
}

/// Intervals at one level; see [`Model::interval`].
#[derive(Clone, Debug)]
pub struct Interval {
    /// For each target and each end, the error at each band's centre.
    ends: Vec<[Vec<(f64, f64)>; 2]>,
}

impl Interval {
    /// The low and the high end around an `answer` for a target, counted from 0.
    pub fn around(&self, target: usize, answer: f64) -> [f64; 2] {
        self.ends[target].each_ref().map(|errors| answer + interpolate(errors, answer))
    }
}

impl Model {
    /// Intervals that hold the truth for a share `level` of rows like the held-out ones.
    pub fn interval(&self, level: f64) -> Result<Interval> {
        let Some(ErrorQuantiles { rows_per_band, probabilities, targets }) =
            &self.description.intervals
        else {
            return match self.description.schema.labels() {
                Some(_) => Misuse::IntervalOfClasses.refuse(),
                None => Misuse::IntervalWithoutValidation.refuse(),
            };
        };
        let highest = 1.0 - 2.0 * probabilities[0].max(1.0 / (*rows_per_band as f64 + 1.0));
        if !(level > 0.0 && level <= highest) {
            let highest = (highest * 1000.0).floor() / 1000.0;
            let allowed = format!(
                "takes a share above 0 and, with this model's held-out rows, up to {highest}"
            );
            return Misuse::out_of_range("interval", &allowed, level);
        }
        let end = |bands: &[Band], probability| {
            let error = |band: &Band| {
                let points = probabilities.iter().copied().zip(band.errors.iter().copied());
                (band.centre, interpolate(&Vec::from_iter(points), probability))
            };
            bands.iter().map(error).collect()
        };
        let tails = [(1.0 - level) / 2.0, (1.0 + level) / 2.0];
        Ok(Interval { ends: targets.iter().map(|bands| tails.map(|p| end(bands, p))).collect() })
    }
}

/// The broken line through `points`, level beyond the first and the last.
fn interpolate(points: &[(f64, f64)], x: f64) -> f64 {
    let after = points.partition_point(|point| point.0 <= x);
    let ((x0, y0), (x1, y1)) = (points[after.max(1) - 1], points[after.min(points.len() - 1)]);
    if x1 > x0 { y0 + (y1 - y0) * ((x - x0) / (x1 - x0)) } else { y0 }
}
