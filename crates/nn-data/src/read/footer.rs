//! Totals and footnotes that take the shape of rows at the foot of a table.

use crate::cell::is_value;
use crate::cell::unit::Amount;
use crate::table::column::Column;
use crate::{Excerpt, Finding, Table};

/// How many rows at the foot are looked at.
pub(super) const SEARCHED_ROWS: usize = 20;
const MANY_ROWS: usize = 10_000;
const TOTALS: [&str; 15] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "insgesamt",
    "totaal",
    "totale",
    "totaux",
    "suma",
    "итого",
    "合計",
    "合计",
    "总计",
];
/// These are also everyday categories.
const MEANS: [&str; 6] = ["average", "avg", "mean", "mittelwert", "durchschnitt", "moyenne"];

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

pub(super) fn is_bare_total(name: &str) -> bool {
    matches!(&words(&name.to_lowercase())[..], [total] | ["grand", total] if TOTALS.contains(total))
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
    let name = columns.iter().find(|column| column.word(row) != Some(""));
    let is_among_numbers = name.is_some_and(|column| column.numbers() > row / 2);
    let name = name.and_then(|column| column.word(row).filter(|_| is_new(column, row)));
    let name = name.unwrap_or_default().to_lowercase();
    let words = words(&name);
    let mentions = |names: &[&str]| words.iter().any(|word| names.contains(word));
    let (mut numbers, mut sums, mut near) = (0, 0, 0);
    let mut near_sums = 0;
    for column in columns.iter().filter(|column| !column.cells[row].is_nan()) {
        numbers += 1;
        // The sum of very many cells is larger than each, and this spares adding them up.
        let is_larger = |cell: &f64| cell.abs() > column.cells[row].abs();
        if row > MANY_ROWS && !mentions(&MEANS) && column.cells[..MANY_ROWS].iter().any(is_larger) {
            continue;
        }
        let above = column.cells[..row].iter().filter(|cell| !cell.is_nan());
        let add = |(sum, count, filled), &cell| {
            (sum + cell, count + 1, filled + usize::from(cell != 0.0))
        };
        let (sum, count, filled) = above.fold((0.0, 0_usize, 0), add);
        let is = |value: f64, slack: f64| (column.cells[row] - value).abs() < slack * value.abs();
        sums += usize::from(filled > 2 && is(sum, 1e-9));
        // The cells above may have been rounded for show.
        near_sums += usize::from(filled > 1 && is(sum, 5e-3));
        near += usize::from(is(sum, 5e-3) || is(sum / count as f64, 5e-3));
    }
    let has_blank =
        || columns.iter().any(|c| c.word(row) == Some("") && c.word(row - 1) != Some(""));
    // Few rows add up by chance, as 1, 2, 3 and 6 do.
    let adds_up =
        2 * sums > numbers && (has_blank() || (sums > 1 && (row > 8 || !name.is_empty())));
    adds_up
        || (is_bare_total(&name) && (near_sums > 0 || is_among_numbers || has_blank()))
        || ((mentions(&TOTALS) || mentions(&MEANS)) && 2 * near > numbers)
}
