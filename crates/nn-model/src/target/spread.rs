//! How uncertain each row is: a power of its answer, times what small networks make of its inputs.

use ndarray::{Array2, ArrayRef1};
use serde::{Deserialize, Serialize};

use crate::model::predict::Blend;
use crate::{Cells, Link, Members, Model, Result, RowSet};

/// The log-likelihood that growth must gain over none.
const CLEAR_GAIN: f64 = 3.0;
/// The networks change a spread by at most this factor, either way.
const GREATEST_FACTOR: f64 = 30.0;

/// `(max(answer, 0) + floor)^power`. The errors of counts grow as their root, and those of prices
/// in proportion.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Growth {
    floor: f64,
    power: f64,
}

impl Growth {
    pub const NONE: Self = Self { floor: 1.0, power: 0.0 };

    /// The one under which the `errors` of these `answers` are likeliest, if each has a Laplace
    /// distribution of that width. An error may be blank.
    pub fn fit(answers: &ArrayRef1<f64>, errors: &ArrayRef1<f64>) -> Self {
        let rows = RowSet::All(answers.len()).sample(2000).filter(|row| !errors[row].is_nan());
        let mut sorted = Vec::from_iter(rows.iter().map(|row| answers[row]));
        sorted.sort_unstable_by(f64::total_cmp);
        if sorted.first().is_none_or(|&least| least < 0.0) {
            return Self::NONE;
        }
        let count = rows.len() as f64;
        let surprise = |growth: Self| {
            let spreads = rows.iter().map(|row| (errors[row].abs(), growth.at(answers[row])));
            let (ratios, logs) = spreads.fold((0.0, 0.0), |sums, (error, spread): (f64, f64)| {
                (sums.0 + error / spread, sums.1 + spread.ln())
            });
            count * (ratios / count).ln() + logs
        };
        let floors = [100, 10, 2].map(|part| sorted[sorted.len() / part]);
        let floors = floors.into_iter().chain([sorted.iter().sum::<f64>() / count]);
        let all = floors
            .filter(|&floor| floor > 0.0)
            .flat_map(|floor| [0.25, 0.5, 0.75, 1.0, 1.25, 1.5].map(|power| Self { floor, power }));
        let none = (surprise(Self::NONE) - CLEAR_GAIN, Self::NONE);
        let scored = all.map(|growth| (surprise(growth), growth));
        scored.fold(none, |best, next| if next.0 < best.0 { next } else { best }).1
    }

    pub fn at(self, answer: f64) -> f64 {
        (answer.max(0.0) + self.floor).powf(self.power)
    }
}

/// How the networks of a spread add up: `bias + Σ weight exp(member(x))`, which is 1 on average.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SpreadBlend {
    pub weights: Vec<f64>,
    pub bias: Vec<f64>,
}

impl SpreadBlend {
    pub const LINK: Link = Link::Log { knee: None };

    /// For these `rows` and each target of a `model`, whose networks for the spread are `members`.
    pub fn factors(
        &self,
        model: &Model,
        members: &Members,
        cells: &[Cells],
        rows: &RowSet,
    ) -> Result<Array2<f64>> {
        let (Self { weights, bias }, links) = (self, &vec![Self::LINK; self.weights.len()]);
        let blend = Blend { members, weights, links, bias, on_gpu: None, ..model.blend() };
        Ok(blend.sums(cells, rows)?.mapv_into(Self::bounded))
    }

    pub fn bounded(factor: f64) -> f64 {
        factor.clamp(GREATEST_FACTOR.recip(), GREATEST_FACTOR)
    }
}
