//! Percentages beside bare numbers, whose scales may differ by a factor of 100.

use crate::column::Column;
use crate::notation::Fault;
use crate::rows::LineNumbers;
use crate::{ErrorKind, Exact, Excerpt, Reading};

/// How many numbers at each end of a bare column stand for it, which spares a pass over them all.
const SAMPLED: usize = 64;
/// Bare numbers from this size on are not taken for shares of a whole.
const NO_SHARE: f32 = 2.0;

/// Whether a column's numbers were percentages, and their absolute values, zeros aside.
///
/// A spreadsheet stores `20%` as 0.2, and a person may type it as 20. These sizes tell which is
/// meant in a file that differs from the first in its percent signs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Sizes {
    /// Percentages: the least and the greatest, with 1 for `100%`.
    Percent([f32; 2]),
    /// Bare numbers that may be shares of a whole: about the greatest.
    Shares(f32),
    /// Any other numbers.
    Amounts,
}

impl Sizes {
    /// `None` if `column` has only zeros.
    pub(crate) fn of(column: &Column) -> Option<Self> {
        let size = |cell: &f64| (cell.abs() as f32).min(f32::MAX);
        let sizes = column.cells.iter().filter(|cell| cell.abs() > 0.0).map(size);
        if column.percents.contains(&true) {
            return Some(Self::Percent([sizes.clone().reduce(f32::min)?, sizes.reduce(f32::max)?]));
        }
        let ends = sizes.clone().take(SAMPLED).chain(sizes.rev().take(SAMPLED));
        let greatest = ends.reduce(f32::max)?;
        Some(if column.units.is_empty() { Self::of_bare(greatest) } else { Self::Amounts })
    }

    pub(crate) fn of_bare(greatest: f32) -> Self {
        if greatest < NO_SHARE { Self::Shares(greatest) } else { Self::Amounts }
    }
}

/// What a column has shown of percent signs so far. Zero is the same on both scales.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Signs {
    /// The line and value of the first bare number, and of the first percentage.
    first: [Option<(u64, f64)>; 2],
    greatest_percentage: f64,
}

impl Signs {
    /// These signs and those of `column`, unless one of its `values` may be on another scale.
    pub fn join(
        mut self,
        column: &Column,
        values: &[f64],
        known: &Reading,
        is_workbook: bool,
        lines: &LineNumbers,
    ) -> Result<Self, Fault> {
        let is_percent = |row: usize| column.percents.get(row) == Some(&true);
        let bare = || (0..values.len()).filter(|&row| values[row].abs() > 0.0 && !is_percent(row));
        let percentages =
            (0..column.percents.len()).filter(|&row| is_percent(row) && values[row] != 0.0);
        // `0%` shows that the column's bare numbers may lack a sign.
        let rows = [bare().next(), column.percents.iter().position(|&it| it)];
        for (first, row) in self.first.iter_mut().zip(rows) {
            *first = first.or(row.map(|row| (lines.get(row), values[row])));
        }
        if let [Some((bare_line, bare)), Some((percent_line, percent))] = self.first {
            let row = rows[usize::from(percent_line > bare_line)].unwrap_or_default();
            let (bare, percent) = (spell(bare, false), spell(percent, true));
            return Err((row, ErrorKind::MixedPercent { bare, bare_line, percent, percent_line }));
        }
        let sizes = percentages.clone().map(|row| values[row].abs());
        self.greatest_percentage = sizes.fold(self.greatest_percentage, f64::max);
        let doubtful = match known.sizes {
            Some(Sizes::Percent([least, greatest])) => {
                // A share may go well past the known ones. Outside a workbook, where shares are
                // the rule, it must also be too small for a percentage that lost its sign.
                let most = (10.0 * greatest).min(1.0).max(2.0 * greatest);
                let most = if is_workbook { most } else { most.min(100.0 * least / 2.0) };
                bare().find(|&row| values[row].abs() >= most.into())
            }
            // Without their signs, the percentages would be far too large.
            Some(Sizes::Shares(size)) if 100.0 * self.greatest_percentage > (2.0 * size).into() => {
                None
            }
            Some(Sizes::Shares(_) | Sizes::Amounts) => percentages.clone().next(),
            None => None,
        };
        let Some(row) = doubtful else { return Ok(self) };
        let kind = if is_percent(row) { ErrorKind::Percent } else { ErrorKind::NoPercent };
        Err((row, kind(spell(values[row], is_percent(row)))))
    }
}

fn spell(value: f64, is_percent: bool) -> Excerpt {
    // Moving the exponent keeps the digits, where multiplying by 100 would not.
    let hundredths = format!("{value}e2").parse().unwrap_or(value);
    Excerpt::new(&if is_percent {
        format!("{}%", Exact(hundredths))
    } else {
        Exact(value).to_string()
    })
}
