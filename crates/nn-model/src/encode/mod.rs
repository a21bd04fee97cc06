//! Between the cells of a table and the numbers that a network sees.
//!
//! A cell first becomes a few *signals*, which are compact enough to hold for a whole table. Each
//! *feature* is a function of one signal, and is computed a batch at a time.

pub(crate) mod categories;
pub(crate) mod cells;
pub(crate) mod features;
pub(crate) mod inputs;
pub(crate) mod numbers;
pub(crate) mod scale;
pub(crate) mod signals;

use nn_data::{Kind, Reading};
use serde::{Deserialize, Serialize};

use crate::Scale;

/// A column of the training file, other than a target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Input {
    /// Its name in the header, or `x1`, `x2`, ... in the text format.
    pub name: String,
    /// How its cells become features.
    #[serde(flatten)]
    pub encoding: Encoding,
}

/// How a column's cells become features.
///
/// The features of a row are each column's own, in the order of the columns, and after all those
/// each column's [bins](Number::edges). A member reads as many, from the first, as it has inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "encoding", rename_all = "lowercase")]
pub enum Encoding {
    /// Numbers, booleans as 0 and 1, or dates as days since 1970.
    Number(Number),
    /// Names.
    Category(Category),
    /// The column is never read.
    Unused {
        /// Why not.
        reason: Unused,
    },
}

/// The encoding of numbers. Its features are `s`, the flag if any, and those of each cycle, where
///
/// ```text
/// z = ((x, or fill if x is missing) - offset) / unit
/// s = z, or if squashed z / sqrt(1 + (z / 3)²) with z cut off at ±1e6
/// ```
///
/// are computed in `f64`, and `s` is then rounded to the model's precision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Number {
    /// How the training file wrote the cells.
    pub reading: Reading,
    /// A value such as -999 that counts as missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing_code: Option<f64>,
    /// The least and the greatest value in training.
    pub range: [f64; 2],
    /// What stands in for a missing value.
    pub fill: f64,
    /// From `x` to `z`.
    #[serde(flatten)]
    pub scale: Scale,
    /// Whether a feature is 1 for a missing value and 0 otherwise.
    pub flagged: bool,
    /// Whether far values are drawn in.
    pub squashed: bool,
    /// For dates, the cycles that have features.
    pub cycles: Vec<Cycle>,
    /// Rising values of `s`, or none. Each pair of neighbours `(a, b)` makes a bin:
    ///
    /// ```text
    /// clamp((s - a) / (b - a), 0, 1) + (s - clamp(s, first, last)) / (last - first)
    /// ```
    ///
    /// The second term is 0 within the edges. Beyond them it continues the column's mean slope.
    pub edges: Vec<f64>,
}

impl Number {
    /// What a squashed `s` tends to.
    pub const SQUASH_LIMIT: f64 = 3.0;
    /// Where `z` is cut off before it is squashed, so that its square stays finite.
    pub const FARTHEST: f64 = 1e6;

    /// `s` for a value that is not missing.
    #[inline]
    pub(crate) fn scaled(&self, value: f64) -> f64 {
        let z = self.scale.apply()(value);
        if self.squashed { squash(z) } else { z }
    }
}

#[inline]
pub(crate) fn squash(z: f64) -> f64 {
    let z = z.clamp(-Number::FARTHEST, Number::FARTHEST);
    z / (1.0 + (z / Number::SQUASH_LIMIT).powi(2)).sqrt()
}

/// A period of the calendar. It is cut into `n` [parts](Self::parts), and a date `x` (or the fill)
/// has a feature for each `k` below `n`, which peaks where that part begins:
///
/// ```text
/// phase = n (t - floor(t)), where t = x / days, in f64
/// feature = max(0, 1 - min(|phase - k|, n - |phase - k|))
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cycle {
    /// The time of day.
    Day,
    /// The day of the week, from Thursday.
    Week,
    /// The season.
    Year,
}

impl Cycle {
    /// Its length.
    pub fn days(self) -> f64 {
        match self {
            Self::Day => 1.0,
            Self::Week => 7.0,
            Self::Year => 365.2425,
        }
    }

    /// The number of its features.
    pub fn parts(self) -> usize {
        match self {
            Self::Day => 24,
            Self::Week => 7,
            Self::Year => 12,
        }
    }

    pub(crate) fn phase(self, date: f64) -> f64 {
        let turns = date / self.days();
        self.parts() as f64 * (turns - turns.floor())
    }
}

/// The encoding of names: a feature for each level, 1 for the cell's own and 0 for the rest. All
/// are 0 for a name that was rare or absent in training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Category {
    /// The names that have a feature.
    pub levels: Vec<Level>,
    /// Whether the first level stands for missing cells, however they are spelled.
    pub has_missing: bool,
    /// Whether training had rare names. If not, all zeros act as the average of the levels.
    pub has_rare: bool,
}

/// One name among a [`Category`]'s.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Level {
    /// Its commonest spelling, as [`nn_data::label`] gives it; empty for a blank.
    pub name: String,
    /// Its other spellings in training.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
}

/// Why a column is not an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unused {
    /// The settings leave it out, or give it another role.
    Ignored,
    /// All its cells are alike.
    Constant,
    /// It only tells rows apart.
    Identifier,
    /// It is prose.
    FreeText,
}

impl Input {
    /// Whether the model reads this column.
    pub fn is_used(&self) -> bool {
        !matches!(self.encoding, Encoding::Unused { .. })
    }

    /// What its cells are taken for, if they are read.
    pub fn kind(&self) -> Option<Kind> {
        match &self.encoding {
            Encoding::Number(number) => Some(number.reading.kind),
            Encoding::Category(_) => Some(Kind::Category),
            Encoding::Unused { .. } => None,
        }
    }
}
