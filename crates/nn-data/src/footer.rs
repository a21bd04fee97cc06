//! Totals and footnotes that take the shape of rows at the foot of a table.

use crate::column::Column;
use crate::layout::Layout;
use crate::lines::Chunk;
use crate::rows::{Rows, is_prose};
use crate::{Excerpt, Note, record};

/// How many rows at the foot are looked at.
const SEARCHED_ROWS: usize = 20;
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

/// The number of rows above the foot, and notes on the rest from the top down.
pub(crate) fn trim(rows: &Rows) -> (usize, Vec<Note>) {
    let (mut count, mut notes) = (rows.count, Vec::new());
    while rows.parsed.len() > 1 && count > 2 && rows.count - count < SEARCHED_ROWS {
        let (row, line) = (count - 1, rows.lines.get(count - 1));
        if let Some(text) = footnote(&rows.parsed, row) {
            notes.pop_if(|below| matches!(below, Note::Footnote { .. }));
            notes.push(Note::Footnote { line, text: Excerpt::new(text) });
        } else if is_summary(&rows.parsed, row) {
            notes.push(Note::Totals { line });
        } else {
            break;
        }
        count = row;
    }
    notes.reverse();
    (count, notes)
}

/// For a stream, which cannot add the rows up: the line of the last row in `chunk`, if it is called
/// a total and no more. The outer `None` means that there was no row, or only remarks.
pub(crate) fn last_total(chunk: &Chunk, layout: &Layout) -> Option<Option<u64>> {
    chunk.records.iter().rev().take(SEARCHED_ROWS).find_map(|(range, line)| {
        let row = str::from_utf8(&chunk.bytes[range.clone()]).ok()?;
        let cells = record::cells(row, layout.separator).ok()?;
        let mut filled = cells.into_iter().map(record::text).filter(|cell| !cell.is_empty());
        let (name, _) = (filled.next()?.to_lowercase(), filled.next()?);
        Some(is_bare_total(&words(&name)).then_some(*line))
    })
}

fn words(name: &str) -> Vec<&str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

fn is_bare_total(words: &[&str]) -> bool {
    matches!(words, [total] | ["grand", total] if TOTALS.contains(total))
}

/// Whether the text in `row` occurs in no row above.
fn is_new(column: &Column, row: usize) -> bool {
    column.cells[..row].iter().all(|cell| cell.to_bits() != column.cells[row].to_bits())
}

/// The text of a row that has only a remark in it.
fn footnote(columns: &[Column], row: usize) -> Option<&str> {
    let mut filled = columns.iter().filter(|column| column.word(row) != Some(""));
    let (column, None) = (filled.next()?, filled.next()) else { return None };
    column.word(row).filter(|text| is_prose(&[text]) && is_new(column, row))
}

/// Whether `row` is called a total, is called a mean and holds one, or holds the sums of the rest.
fn is_summary(columns: &[Column], row: usize) -> bool {
    let name = columns.iter().find(|column| column.word(row) != Some(""));
    let name = name.and_then(|column| column.word(row).filter(|_| is_new(column, row)));
    let name = name.unwrap_or_default().to_lowercase();
    let words = words(&name);
    let mentions = |names: &[&str]| words.iter().any(|word| names.contains(word));
    let (mut numbers, mut sums, mut near) = (0, 0, 0);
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
        near += usize::from(is(sum, 5e-3) || is(sum / count as f64, 5e-3));
    }
    let has_blank =
        || columns.iter().any(|c| c.word(row) == Some("") && c.word(row - 1) != Some(""));
    // Few rows add up by chance, as 1, 2, 3 and 6 do.
    let adds_up =
        2 * sums > numbers && (has_blank() || (sums > 1 && (row > 8 || !name.is_empty())));
    adds_up
        || (mentions(&TOTALS) && (is_bare_total(&words) || 2 * near > numbers))
        || (mentions(&MEANS) && 2 * near > numbers)
}
