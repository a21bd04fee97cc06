//! From records to columns. Tables and streams both get their cells here.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use crate::column::Column;
use crate::digits::{BATCH, Batch, OTHER};
use crate::layout::Layout;
use crate::lines::{Boundary, Chunk, as_text};
use crate::number::is_number;
use crate::record::Span;
use crate::unit::{self, Amounts};
use crate::words::Texts;
use crate::{Error, ErrorKind, Excerpt, Format, date, is_missing, record};

/// The memory for the words that one chunk leaves to the next, over all columns.
const KEPT_WORD_BYTES: usize = 2 << 20;

/// The columns to take from a file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub parsed: Vec<usize>,
    pub verbatim: Vec<usize>,
}

/// The line of each row, held as the rows whose line does not follow that of the row above.
#[derive(Clone, Debug, Default)]
pub(crate) struct LineNumbers(Vec<(usize, u64)>);

impl LineNumbers {
    pub fn get(&self, row: usize) -> u64 {
        let (first, line) = self.0[self.0.partition_point(|jump| jump.0 <= row) - 1];
        line + (row - first) as u64
    }

    #[inline]
    pub fn push(&mut self, row: usize, line: u64) {
        if self.0.last().is_none_or(|&(first, start)| start + (row - first) as u64 != line) {
            self.0.push((row, line));
        }
    }
}

/// A line of prose that is too short for a row: a footnote, unless a row follows it.
#[derive(Clone, Debug)]
pub(crate) struct Aside {
    pub line: u64,
    pub cells: usize,
    pub text: Excerpt,
}

/// Consecutive rows, by column in the order of a [`Selection`].
#[derive(Debug, Default)]
pub(crate) struct Rows {
    pub count: usize,
    pub lines: LineNumbers,
    pub parsed: Vec<Column>,
    pub verbatim: Vec<Texts>,
    /// The first aside after the rows.
    pub aside: Option<Aside>,
    /// The fault that ended the rows.
    pub error: Option<Error>,
}

impl Rows {
    /// No rows yet. Each column stores its cells in a vector from `room`.
    pub fn new(selection: &Selection, mut room: impl FnMut() -> Vec<f64>) -> Self {
        let parsed = selection.parsed.iter().map(|_| Column::new(room())).collect();
        let verbatim = vec![Texts::default(); selection.verbatim.len()];
        Self { parsed, verbatim, ..Self::default() }
    }

    /// The rows of `chunk`, in the memory of these, which were the rows of an earlier chunk or none.
    pub fn parse(self, chunk: &Chunk, layout: &Layout, selection: &Selection) -> Self {
        let mut parsed = self.parsed;
        parsed.resize_with(selection.parsed.len(), Column::default);
        parsed
            .iter_mut()
            .for_each(|column| column.recycle(KEPT_WORD_BYTES / selection.parsed.len()));
        let verbatim = vec![Texts::default(); selection.verbatim.len()];
        let mut rows = Self { parsed, verbatim, ..Self::default() };
        rows.error =
            dispatch!(Level::new(), simd => rows.add_records(simd, chunk, layout, selection)).err();
        rows
    }

    /// Forgets the words of earlier chunks, before the next are appended to other rows.
    pub fn forget_words(&mut self) {
        self.parsed.iter_mut().for_each(|column| column.recycle(0));
    }

    /// Adds the rows of `below`, but not its aside or its error.
    pub fn append(&mut self, below: &mut Self) {
        below.lines.0.iter().for_each(|&(row, line)| self.lines.push(self.count + row, line));
        self.parsed.iter_mut().zip(&mut below.parsed).for_each(|(own, below)| own.append(below));
        for (own, below) in self.verbatim.iter_mut().zip(&below.verbatim) {
            below.iter().for_each(|text| own.push(text));
        }
        self.count += below.count;
    }

    #[inline(always)]
    fn add_records<S: Simd>(
        &mut self,
        simd: S,
        chunk: &Chunk,
        layout: &Layout,
        selection: &Selection,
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
            for (column, &index) in self.parsed.iter_mut().zip(&selection.parsed) {
                cells.clear();
                cells.extend(rows.clone().map(|row| row[index]));
                column.extend(text, &cells, &mut room);
            }
            for (texts, &index) in self.verbatim.iter_mut().zip(&selection.verbatim) {
                rows.clone().for_each(|row| texts.push(&record::text(row[index].of(text))));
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
        let (found, width) = (cells.len(), record::width(cells));
        // With one column, a blank line is how a blank cell is written.
        if width == 0
            && names.len() > 1
            && !(layout.keeps_empty_rows && (found > 1 || layout.is_workbook))
        {
            return Ok(false);
        }
        let is_short = found < layout.least_cells && width > 0 && !layout.is_workbook;
        if is_short && header.format() == Format::Csv && is_prose(cells) {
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
        Ok(true)
    }
}

/// Whether some cell is neither blank nor the name of its column.
#[inline(always)]
fn has_data(text: &str, cells: &[Span], names: &[String]) -> bool {
    // Most rows show it in their first byte.
    let first = text.as_bytes()[cells[0].start as usize..cells[0].end as usize].first();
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

/// Whether the cells of a short row are a remark, and not the start of a row that was cut off.
pub(crate) fn is_prose(cells: &[&str]) -> bool {
    let first = cells[0].trim();
    let is_remark = (first.contains([' ', ':']) || first.starts_with(['*', '#']))
        && first.contains(char::is_alphabetic)
        && date::parse(first).is_none()
        && !is_number(first)
        && Amounts::default().parse(first).is_none_or(|(_, unit)| !unit::is_usual(unit));
    // A table copied from Markdown ends in a fence.
    is_remark || first == "```"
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
        room.parse(text.as_bytes(), cells);
        let is_stray = |(cell, shape): (&Span, u64)| {
            shape & OTHER != 0 && !is_number(cell.of(text)) && !is_missing(cell.of(text))
        };
        if let Some(lane) = cells.iter().zip(room.shapes).position(is_stray) {
            let (row, column) = ((start + lane) / width, (start + lane) % width);
            let (record, line) = &records[row];
            let breaks = text[record.start..cells[lane].start as usize].matches('\n').count();
            let kind = ErrorKind::NotANumber(Excerpt::new(cells[lane].of(text)));
            return Err((row, layout.header.cell_error(line + breaks as u64, column, kind)));
        }
    }
    Ok(())
}
