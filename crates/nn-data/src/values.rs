//! A column as numbers.

use std::borrow::Cow;

use crate::column::{self, Column};
use crate::rows::LineNumbers;
use crate::spelling::Gap;
use crate::{Exact, Excerpt};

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

impl<'a> Values<'a> {
    /// Counts the gaps in the `values` of `column`, given those of its words. Unless it
    /// `takes_numbers`, the cells that are stored as numbers may be gaps too.
    pub(crate) fn new(
        values: Cow<'a, [f64]>,
        column: &Column,
        word_values: &[f64],
        takes_numbers: bool,
        lines: &LineNumbers,
    ) -> Self {
        let gap =
            |(word, value): (_, &f64)| value.is_nan().then(|| Gap::of(word).unwrap_or(Gap::Stray));
        let gaps = Vec::from_iter(column.words().iter().zip(word_values).map(gap));
        let gap_in = |row: usize| match column::code(column.cells[row]) {
            Some(code) => gaps[code],
            None => values[row].is_nan().then_some(Gap::Stray),
        };
        let mut counts = [0; 4];
        for (gap, count) in gaps.iter().zip(column.word_counts()) {
            gap.iter().for_each(|&gap| counts[gap as usize] += count);
        }
        if !takes_numbers && column.numbers() > 0 {
            let missing = values.iter().filter(|value| value.is_nan()).count();
            counts[Gap::Stray as usize] += missing - counts.iter().sum::<usize>();
        }
        let tally = |gap: Gap| {
            let count = Some(counts[gap as usize]).filter(|&count| count > 0)?;
            let row = (0..values.len()).find(|&row| gap_in(row) == Some(gap))?;
            let number = || Exact(column.cells[row]).to_string();
            let example = Excerpt::new(&column.word(row).map_or_else(number, String::from));
            Some(Tally { count, line: lines.get(row), example })
        };
        let [strays, non_finite, formula_errors] =
            [Gap::Stray, Gap::NotFinite, Gap::FormulaError].map(tally);
        Self { values, missing: counts.iter().sum(), strays, non_finite, formula_errors }
    }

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
