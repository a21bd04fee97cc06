//! Percentages beside bare numbers, whose scales may differ by a factor of 100.

use super::decimal::notation_in;
use crate::cell::number::Notation;
use crate::cell::values::Fault;
use crate::table::column::Column;
use crate::{ErrorKind, Exact, Excerpt, Reading, Table};

/// Bare numbers from this size on are not taken for shares of a whole.
const NO_SHARE: f64 = 2.0;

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
    /// Bare numbers that may be shares of a whole: the greatest.
    Shares(f32),
    /// Any other numbers.
    Amounts,
}

impl Sizes {
    /// `None` if the column has only zeros. `amounts` are the numbers in its texts.
    pub(super) fn of(
        column: &Column,
        amounts: &[Option<Notation>],
        reading: &Reading,
        has_thousands: bool,
    ) -> Option<Self> {
        if has_percent(column, amounts) {
            let values =
                column.cells.iter().copied().chain(amounts.iter().flatten().map(|it| it.value));
            let sizes =
                values.filter(|it| it.abs() > 0.0).map(|it| (it.abs() as f32).min(f32::MAX));
            return Some(Self::Percent([sizes.clone().reduce(f32::min)?, sizes.reduce(f32::max)?]));
        }
        if reading.unit.is_some() || has_thousands {
            return Some(Self::Amounts);
        }
        // Independent lanes, which the compiler keeps in vectors. NaN is never the greater.
        let mut greatest = [0.0; 16];
        for part in column.cells.chunks(4096) {
            let (chunks, rest) = part.as_chunks::<16>();
            let last = std::array::from_fn(|lane| *rest.get(lane).unwrap_or(&0.0));
            for chunk in chunks.iter().chain([&last]) {
                for (most, cell) in greatest.iter_mut().zip(chunk) {
                    *most = if cell.abs() > *most { cell.abs() } else { *most };
                }
            }
            if greatest.iter().any(|&size| size >= NO_SHARE) {
                return Some(Self::Amounts);
            }
        }
        Some(greatest.into_iter().fold(0.0, f64::max) as f32)
            .filter(|&it| it > 0.0)
            .map(Self::Shares)
    }
}

fn has_percent(column: &Column, amounts: &[Option<Notation>]) -> bool {
    let stored = column.spellings.used().filter_map(|it| column.spellings.notation(it));
    stored.chain(amounts.iter().flatten()).any(|number| number.percent)
}

/// What the numbers of one column have shown of their scale so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ScaleEvidence {
    /// The line and the value of a bare number, and of a percentage.
    bare: Option<(u64, f64)>,
    percent: Option<(u64, f64)>,
    greatest_percentage: f64,
}

impl ScaleEvidence {
    /// Fails if one of a column's `values` may be on another scale than the rest, or than those of
    /// the `known` reading. Zero is the same on both.
    pub fn check(
        &mut self,
        table: &Table,
        column: &Column,
        values: &[f64],
        amounts: &[Option<Notation>],
        known: &Reading,
    ) -> Result<(), Fault> {
        let is_percent = |&row: &usize| notation_in(column, amounts, row).percent;
        let rows = if has_percent(column, amounts) { 0..values.len() } else { 0..0 };
        let percent = rows.filter(|&row| !values[row].is_nan()).find(is_percent);
        let mut filled = (0..values.len()).filter(|&row| values[row].abs() > 0.0);
        let bare = filled.clone().find(|row| !is_percent(row));
        let place = |row: usize| (table.line(row), values[row]);
        self.bare = bare.map(place).or(self.bare);
        self.percent = percent.map(place).or(self.percent);
        let text = |row| Excerpt::new(&column.text(row));
        if let (Some((bare_line, number)), Some((percent_line, share))) = (self.bare, self.percent)
        {
            // The text of an earlier block is gone.
            let kind = ErrorKind::MixedPercent {
                bare: bare.map_or(Excerpt::new(&Exact(number).to_string()), text),
                bare_line,
                percent: percent
                    .map_or(Excerpt::new(&format!("{}%", (100.0 * share) as f32)), text),
                percent_line,
            };
            return Err((bare.max(percent).unwrap_or_default(), kind));
        }
        if percent.is_none() {
            return check_bare(column, values, known);
        }
        let is_too_small = match known.sizes {
            // Without their signs, the percentages would be far too large.
            Some(Sizes::Shares(size)) => {
                let sizes = values.iter().map(|value| value.abs());
                self.greatest_percentage = sizes.fold(self.greatest_percentage, f64::max);
                100.0 * self.greatest_percentage <= (2.0 * size).into()
            }
            sizes => sizes == Some(Sizes::Amounts),
        };
        let doubtful = filled.next().filter(|_| is_too_small);
        doubtful.map_or(Ok(()), |row| Err((row, ErrorKind::Percent(text(row)))))
    }
}

/// [`ScaleEvidence::check`] for a column with no percent sign.
#[inline]
pub(crate) fn check_bare(column: &Column, values: &[f64], known: &Reading) -> Result<(), Fault> {
    let Some(Sizes::Percent([least, greatest])) = known.sizes else { return Ok(()) };
    // A share may go well past the known ones. If it was typed, and not stored as a number, it must
    // also be too small for a percentage that lost its sign.
    let most = (10.0 * greatest).min(1.0).max(2.0 * greatest);
    let most = if column.spellings.are_stored() { most } else { most.min(100.0 * least / 2.0) };
    let doubtful = values.iter().position(|value| value.abs() >= most.into());
    doubtful.map_or(Ok(()), |row| Err((row, ErrorKind::NoPercent(Excerpt::new(&column.text(row))))))
}
