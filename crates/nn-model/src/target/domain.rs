//! The values that a target of numbers can take.

use serde::{Deserialize, Serialize};

use super::task::are_whole;
use crate::encode::scale::Spread;

/// Values that come within this many deviations of 0 and never cross it are held back by it.
const NEAR: f64 = 0.75;
/// So are those within this many, if their tail is on the other side: a skewness over `SKEWED`.
const WITHIN_REACH: f64 = 2.5;
const SKEWED: f64 = 0.5;
/// Readings on a scale that runs through 0 seldom pass this, while prices and populations do.
const LARGE: f64 = 200.0;
/// Whole numbers up to this count something.
const SMALL_COUNT: f64 = 12.0;
/// Values that all lie under this are more likely small amounts than shares.
const SMALL: f64 = 0.1;

/// The values that a target can take. Answers and intervals are cut off at its ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Domain {
    /// Any number.
    #[default]
    Any,
    /// An amount or a count: 0 or more.
    Amount,
    /// A share or a probability: from 0 to 1.
    Share,
    /// A share from 0 to 100.
    Percentage,
}

impl Domain {
    /// The one that these finite `values` show. That they are all positive is not enough, since a
    /// summer's temperatures are too.
    pub(crate) fn of(values: &[f64]) -> Self {
        let Spread { scale, range: [least, greatest] } = Spread::of(values);
        let cubes = values.iter().map(|&value| scale.apply()(value).powi(3));
        let is_skewed = || cubes.sum::<f64>() > SKEWED * values.len() as f64;
        let is_count = || greatest <= SMALL_COUNT && are_whole(values);
        // Values spread evenly up to 100 have as many just under it as a little lower down.
        let within = |low, high| values.iter().filter(|&&it| low < it && it <= high).count();
        let is_full = || within(98.0, 100.0) >= 3 + within(90.0, 98.0) / 3;
        if least < 0.0 || scale.unit == 0.0 {
            Self::Any
        } else if (SMALL..=1.0).contains(&greatest) {
            Self::Share
        } else if greatest <= 100.0 && is_full() {
            Self::Percentage
        } else if least < NEAR * scale.unit
            || (least < WITHIN_REACH * scale.unit && is_skewed())
            || greatest > LARGE
            || is_count()
        {
            Self::Amount
        } else {
            Self::Any
        }
    }

    /// The least and the greatest value, which may be infinite.
    pub fn ends(self) -> [f64; 2] {
        match self {
            Self::Any => [f64::NEG_INFINITY, f64::INFINITY],
            Self::Amount => [0.0, f64::INFINITY],
            Self::Share => [0.0, 1.0],
            Self::Percentage => [0.0, 100.0],
        }
    }

    /// The narrowest that holds both this one and `value`.
    pub(crate) fn holding(self, value: f64) -> Self {
        match value {
            ..0.0 => Self::Any,
            _ if value > self.ends()[1] => Self::Amount,
            _ => self,
        }
    }

    /// The nearest value within it. NaN stays NaN.
    #[inline]
    pub(crate) fn nearest(self, value: f64) -> f64 {
        let [least, greatest] = self.ends();
        value.clamp(least, greatest)
    }
}
