//! From the records of a chunk to columns.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::layout::Layout;
use super::lines::{Boundary, Chunk, as_text};
use super::record;
use crate::cell::digits::{self, BATCH, Batch, Span};
use crate::cell::number::is_number;
use crate::read::footer::is_remark;
use crate::read::top;
use crate::table::LineNumbers;
use crate::table::column::Column;
use crate::{Error, ErrorKind, Excerpt, Format, Table, is_missing};

/// The memory for the texts that one chunk leaves to the next, over all columns.
const KEPT_TEXT_BYTES: usize = 2 << 20;

/// A line of prose that is too short for a row: a footnote, unless a row follows it.
#[derive(Clone, Debug)]
pub(super) struct Aside {
    pub line: u64,
    pub cells: usize,
    pub text: Excerpt,
}

/// The rows of one chunk.
#[derive(Debug, Default)]
pub(super) struct Parsed {
    pub count: usize,
    /// The lines with nothing in them, and those among them that are rows.
    pub blank_lines: usize,
    pub blank_rows: usize,
    pub lines: LineNumbers,
    pub columns: Vec<Column>,
    /// The first aside after the rows.
    pub aside: Option<Aside>,
    /// The fault that ended the rows.
    pub error: Option<Error>,
}

impl Parsed {
    /// The `chosen` columns of `chunk`, in the memory of these rows, which were those of an earlier
    /// chunk or none.
    pub fn parse(
        self,
        chunk: &Chunk,
        layout: &Layout,
        chosen: &[usize],
        verbatim: &[bool],
    ) -> Self {
        let mut rows = Self { columns: self.columns, ..Self::default() };
        rows.columns.extend(verbatim[rows.columns.len()..].iter().map(|&it| Column::new(it)));
        rows.columns.iter_mut().for_each(|column| column.recycle(KEPT_TEXT_BYTES / chosen.len()));
        rows.error =
            dispatch!(Level::new(), simd => rows.add_records(simd, chunk, layout, chosen)).err();
        rows
    }

    /// Adds these rows to `table`, and then gives the fault that ended them.
    pub fn append_to(&mut self, table: &mut Table) -> Result<(), Error> {
        table.lines.append(table.rows, &self.lines);
        table.columns.iter_mut().zip(&mut self.columns).for_each(|(own, below)| own.append(below));
        table.rows += self.count;
        self.error.take().map_or(Ok(()), Err)
    }

    /// Forgets the texts of earlier chunks, before the next are appended to another table.
    pub fn forget_texts(&mut self) {
        self.columns.iter_mut().for_each(|column| column.recycle(0));
    }

    #[inline(always)]
    fn add_records<S: Simd>(
        &mut self,
        simd: S,
        chunk: &Chunk,
        layout: &Layout,
        chosen: &[usize],
    ) -> Result<(), Error> {
        // The rows above a byte that is not text are still read, so that faults come in order.
        let text = as_text(&chunk.bytes).or_else(|end| as_text(&chunk.bytes[..end])).unwrap_or("");
        let names = layout.header.names();
        let (mut spans, mut cells, mut room) = (Vec::new(), Vec::new(), Batch::new());
        // Within a batch the work goes column by column, whose cells have much the same shape.
        for batch in chunk.records.chunks(BATCH) {
            spans.clear();
            let above = self.count;
            let mut ending = self.split_records(simd, text, batch, layout, &mut spans);
            if let Boundary::Values(_) = layout.boundary
                && let Err((row, error)) = check_values(text, &spans, batch, layout, &mut room)
            {
                (self.count, ending) = (above + row, Err(error));
            }
            spans.truncate((self.count - above) * names.len());
            let rows = spans.chunks_exact(names.len());
            for (column, &index) in self.columns.iter_mut().zip(chosen) {
                cells.clear();
                cells.extend(rows.clone().map(|row| row[index]));
                // Aligned numbers take the quick way once trimmed. A look at each cell would slow
                // all other files, and any that is missed here is trimmed later.
                if cells.first().is_some_and(|&cell| cell.trimmed(text) != cell) {
                    cells.iter_mut().for_each(|cell| *cell = cell.trimmed(text));
                }
                #[expect(clippy::redundant_closure, reason = "the function would not be inlined")]
                column.extend(
                    text,
                    &cells,
                    &mut room,
                    #[inline(always)]
                    |cell| record::text(cell),
                );
            }
            ending?;
        }
        Ok(())
    }

    /// Counts the rows among `records` up to the first fault, and adds their cells to `spans`.
    #[inline(always)]
    fn split_records<S: Simd>(
        &mut self,
        simd: S,
        text: &str,
        records: &[(Range<usize>, u64)],
        layout: &Layout,
        spans: &mut Vec<Span>,
    ) -> Result<(), Error> {
        let fail = |line, kind| Error::new(layout.header.file(), kind).at_line(line);
        let names = layout.header.names();
        for &(ref record, line) in records {
            if record.end > text.len() {
                return Err(fail(line, ErrorKind::Encoding));
            }
            let before = spans.len();
            record::split(simd, text, record.clone(), layout.separator, spans)
                .map_err(|kind| fail(line, kind))?;
            let cells = &spans[before..];
            if let Boundary::Values(_) = layout.boundary {
                let found = cells.len();
                if found < names.len() {
                    return Err(fail(line, ErrorKind::ShortRow { found, expected: names.len() }));
                }
            } else if cells.len() != names.len()
                || self.aside.is_some()
                || !has_data(text, cells, names)
            {
                let cells = Vec::from_iter(cells.iter().map(|cell| cell.of(text)));
                let is_row = self.admit(&text[record.clone()], &cells, line, layout)?;
                spans.resize(before + if is_row { names.len() } else { 0 }, Span::default());
                if !is_row {
                    continue;
                }
            }
            self.lines.push(self.count, line);
            self.count += 1;
        }
        Ok(())
    }

    /// Whether the `cells` of an unusual record are a row.
    fn admit(
        &mut self,
        record: &str,
        cells: &[&str],
        line: u64,
        layout: &Layout,
    ) -> Result<bool, Error> {
        let (header, names) = (&layout.header, layout.header.names());
        let (found, width) = (cells.len(), top::width(cells));
        self.blank_lines += usize::from(width == 0);
        // With one column, a blank line is how a blank cell is written.
        if width == 0 && names.len() > 1 && !(layout.keeps_empty_rows && found > 1) {
            return Ok(false);
        }
        let is_short = found < layout.least_cells && width > 0;
        if is_short && header.format() == Format::Csv && is_remark(cells[0].trim()) {
            let text = Excerpt::new(record.trim());
            self.aside.get_or_insert(Aside { line, cells: found, text });
            return Ok(false);
        }
        if let Some(aside) = &self.aside {
            if width == 0 {
                return Ok(false);
            }
            return Err(header.ragged(aside.line, aside.cells));
        }
        if is_short || (found > names.len() && width > layout.least_cells) {
            return Err(header.ragged(line, found));
        }
        let is_name = |(column, name): (usize, &String)| {
            let text = without_mark(cells.get(column).unwrap_or(&""));
            text == *name || (text.is_empty() && header.is_unnamed(column))
        };
        if names.len() > 1 && names.iter().enumerate().all(is_name) {
            return Err(Error::new(header.file(), ErrorKind::RepeatedHeader).at_line(line));
        }
        self.blank_rows += usize::from(width == 0);
        Ok(true)
    }
}

/// Whether some cell is neither blank nor the name of its column.
#[inline(always)]
fn has_data(text: &str, cells: &[Span], names: &[String]) -> bool {
    // Most rows show it in their first byte.
    let first = cells[0].bytes(text).first();
    if first.is_some_and(u8::is_ascii_alphanumeric) && first != names[0].as_bytes().first() {
        return true;
    }
    cells.iter().zip(names).any(|(cell, name)| {
        let cell = without_mark(cell.of(text));
        !cell.is_empty() && cell != *name
    })
}

/// The text of a raw cell. Files that were joined end to end bring their byte-order marks along.
#[inline(always)]
fn without_mark(cell: &str) -> Cow<'_, str> {
    record::text(cell.strip_prefix('\u{feff}').unwrap_or(cell))
}

/// Where line breaks carry no meaning, a stray word would shift every row after it. The error
/// comes after the index of its record.
#[inline(always)]
fn check_values(
    text: &str,
    spans: &[Span],
    records: &[(Range<usize>, u64)],
    layout: &Layout,
    room: &mut Batch,
) -> Result<(), (usize, Error)> {
    let width = layout.header.names().len();
    for (start, cells) in (0..).step_by(BATCH).zip(spans.chunks(BATCH)) {
        let is_value = |cell| is_number(cell) || is_missing(cell);
        let mut others = digits::ones(room.parse(text, cells, |_, _| Some(0)).0);
        if let Some(lane) = others.find(|&lane| !is_value(cells[lane].of(text))) {
            let (row, column) = ((start + lane) / width, (start + lane) % width);
            let (record, line) = &records[row];
            let breaks = text[record.start..cells[lane].start as usize].matches('\n').count();
            let kind = ErrorKind::NotANumber(Excerpt::new(cells[lane].of(text)));
            return Err((row, layout.header.cell_error(line + breaks as u64, column, kind)));
        }
    }
    Ok(())
}
