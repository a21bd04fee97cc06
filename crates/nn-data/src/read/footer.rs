//! Totals and footnotes that take the shape of rows at the foot of a table.

use crate::cell::is_value;
use crate::cell::unit::Amount;
use crate::table::column::Column;
use crate::{Excerpt, Finding, Table};

/// How many rows at the foot are looked at.
pub(super) const SEARCHED_ROWS: usize = 20;
const MANY_ROWS: usize = 10_000;
const TOTALS: &str = "total totals subtotal sum summe gesamt insgesamt totaal totale totaux suma итого 合計 合计 总计";
/// These are also everyday categories.
const MEANS: &str = "average avg mean mittelwert durchschnitt moyenne";

/// Leaves out the foot of `table`, and says so.
pub(super) fn trim(table: &mut Table) {
    let (mut count, mut found) = (table.rows, Vec::new());
    while table.columns.len() > 1 && count > 2 && table.rows - count < SEARCHED_ROWS {
        let (row, line) = (count - 1, table.line(count - 1));
        if let Some(text) = footnote(&table.columns, row) {
            found.pop_if(|below| matches!(below, Finding::Footnote { .. }));
            found.push(Finding::Footnote { line, text: Excerpt::new(text) });
        } else if is_summary(&table.columns, row) {
            found.push(Finding::Totals { line });
        } else {
            break;
        }
        count = row;
    }
    table.truncate(count);
    let above = table.findings.partition_point(|it| !matches!(it, Finding::Footnote { .. }));
    table.findings.splice(above..above, found.into_iter().rev());
}

/// Whether the trimmed first cell of a short row is a remark, and not the start of a row that was
/// cut off.
pub(super) fn is_remark(first: &str) -> bool {
    let is_prose = (first.contains([' ', ':']) || first.starts_with(['*', '#']))
        && first.contains(char::is_alphabetic)
        && !is_value(first)
        && Amount::parse(first).is_none_or(|amount| !amount.has_unit());
    // A table copied from Markdown ends in a fence.
    is_prose || first == "```"
}

fn words(name: &str) -> Vec<&str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// Whether a word of `name` is in the `list`.
fn mentions(name: &str, list: &str) -> bool {
    words(&name.to_lowercase()).iter().any(|word| list.split(' ').any(|known| known == *word))
}

pub(super) fn is_bare_total(name: &str) -> bool {
    matches!(words(&name.to_lowercase())[..], [total] | ["grand", total] if mentions(total, TOTALS))
}

/// Whether the text in `row` occurs in no row above.
fn is_new(column: &Column, row: usize) -> bool {
    column.cells[..row].iter().all(|cell| cell.to_bits() != column.cells[row].to_bits())
}

/// The text of a row that has only a remark in it.
fn footnote(columns: &[Column], row: usize) -> Option<&str> {
    let mut filled = columns.iter().filter(|column| column.word(row) != Some(""));
    let (column, None) = (filled.next()?, filled.next()) else { return None };
    column.word(row).filter(|text| is_remark(text) && is_new(column, row))
}

/// Whether `row` holds the sums of the rest, or is called a total or a mean and is unlike a row of
/// data. A product may be called Total too.
fn is_summary(columns: &[Column], row: usize) -> bool {
    let first = columns.iter().find(|column| column.word(row) != Some(""));
    let name = first.and_then(|column| column.word(row).filter(|_| is_new(column, row)));
    let name = name.unwrap_or_default();
    let numbers = Vec::from_iter(columns.iter().filter(|column| !column.cells[row].is_nan()));
    let fits = numbers.iter().map(|column| Fit::of(&column.cells[..=row], mentions(name, MEANS)));
    let fits = Vec::from_iter(fits);
    let count = |least: Fit| fits.iter().filter(|&&fit| fit >= least).count();
    let has_blank = columns.iter().any(|c| c.word(row) == Some("") && c.word(row - 1) != Some(""));
    let is_among_numbers = || first.is_some_and(|column| column.numbers() > row / 2);
    // Few rows add up by chance, as 1, 2, 3 and 6 do.
    let is_no_chance = has_blank || (count(Fit::Sum) > 1 && (row > 8 || !name.is_empty()));
    let is_named = mentions(name, TOTALS) || mentions(name, MEANS);
    (2 * count(Fit::Sum) > fits.len() && is_no_chance)
        || (is_bare_total(name) && (count(Fit::NearSum) > 0 || has_blank || is_among_numbers()))
        || (is_named && 2 * count(Fit::NearMean) > fits.len())
}

/// What the last number of a column is to those above it, which may have been rounded for show.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Fit {
    None,
    NearMean,
    NearSum,
    Sum,
}

impl Fit {
    fn of(cells: &[f64], may_be_mean: bool) -> Self {
        let [above @ .., last] = cells else { return Self::None };
        // The sum of very many cells is larger than each, and this spares adding them up.
        let is_smaller = |many: &[f64]| many.iter().any(|cell| cell.abs() > last.abs());
        if !may_be_mean && above.get(..MANY_ROWS).is_some_and(is_smaller) {
            return Self::None;
        }
        let above = above.iter().filter(|cell| !cell.is_nan());
        let sum = above.clone().sum::<f64>();
        let is = |value: f64, slack: f64| (last - value).abs() < slack * value.abs();
        match above.clone().filter(|&&cell| cell != 0.0).take(3).count() {
            3 if is(sum, 1e-9) => Self::Sum,
            2.. if is(sum, 5e-3) => Self::NearSum,
            _ if is(sum, 5e-3) || is(sum / above.count() as f64, 5e-3) => Self::NearMean,
            _ => Self::None,
        }
    }
}
