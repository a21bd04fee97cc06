//! A row of units under the header.

use crate::layout::Layout;
use crate::lines::{Lines, Place};
use crate::number::is_number;
use crate::{ErrorKind, Note, Result, date, is_missing, record, time};

/// How many rows below it must bear it out, if there are as many.
const SEARCHED_ROWS: usize = 20;

/// Notes a first row that has words over the columns of values and nothing over the others. It is
/// skipped, unless each row needs an answer.
pub(crate) fn skip(lines: &mut Lines<'_>, layout: &Layout, notes: &mut Vec<Note>) -> Result<()> {
    let (line, mut place) = (lines.here().line, lines.here());
    let Some(first) = next_row(lines, &mut place, layout)? else { return Ok(()) };
    if layout.header.names().len() < 2 || first.iter().any(|cell| is_value(cell)) {
        return Ok(());
    }
    // Whether each column has shown a value, and whether it has shown a word.
    let (mut shown, after) = (vec![[false; 2]; first.len()], place);
    for _ in 0..SEARCHED_ROWS {
        let Some(row) = next_row(lines, &mut place, layout)? else { break };
        for (cell, shown) in row.iter().zip(&mut shown).filter(|(cell, _)| !is_missing(cell)) {
            shown[usize::from(!is_value(cell))] = true;
        }
    }
    let is_bracketed = |cell: &str| cell.starts_with(['[', '(']) && cell.ends_with([']', ')']);
    let words = || first.iter().zip(&shown).filter(|(cell, _)| !is_missing(cell));
    if !words().any(|(_, shown)| *shown == [true, false])
        || words().any(|(cell, shown)| *shown != [true, false] && !is_bracketed(cell))
    {
        return Ok(());
    }
    if layout.keeps_empty_rows {
        notes.push(Note::Kept { line, what: "units" });
    } else {
        lines.skip_to(after);
        notes.push(Note::Units { line });
    }
    Ok(())
}

/// The cells of the next row, if it has begun to arrive: a pipe's first row must be answered before
/// its second is sent. A fault in the text is left for the reading proper to report in its turn;
/// a failed read would not happen again.
fn next_row(
    lines: &mut Lines<'_>,
    place: &mut Place,
    layout: &Layout,
) -> Result<Option<Vec<String>>> {
    if lines.arrived(*place).is_empty() {
        return Ok(None);
    }
    let row = match lines.peek(place, &layout.boundary) {
        Err(error) if matches!(error.kind(), ErrorKind::Encoding) => None,
        row => row?,
    };
    let cells = row.as_deref().and_then(|row| record::cells(row, layout.separator).ok());
    Ok(cells.map(|cells| cells.into_iter().map(|cell| record::text(cell).into()).collect()))
}

fn is_value(cell: &str) -> bool {
    !is_missing(cell)
        && (is_number(cell) || date::parse(cell).is_some() || time::clock(cell).is_some())
}
