//! A column as numbers.

use std::borrow::Cow;

use crate::Excerpt;

/// The cells of a column as numbers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Values<'a> {
    /// A finite number for each row, or NaN.
    pub values: Cow<'a, [f64]>,
    /// How many are NaN, for whatever reason.
    pub missing: usize,
    /// Among those, the cells that are neither of the kind asked for nor a spelling of missing.
    pub strays: Option<Tally>,
    /// Among those, the infinities and NaNs.
    pub non_finite: Option<Tally>,
    /// Among those, the errors of spreadsheet formulas.
    pub formula_errors: Option<Tally>,
}

impl Values<'_> {
    pub(crate) fn into_owned(self) -> Values<'static> {
        Values { values: Cow::Owned(self.values.into_owned()), ..self }
    }
}

/// Cells that deserve a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    /// How many there are; at least one.
    pub count: usize,
    /// The line of the first.
    pub line: u64,
    /// The text of the first.
    pub example: Excerpt,
}
