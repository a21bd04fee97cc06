//! From records to columns. Tables and streams both get their cells here.

use crate::column::Column;
use crate::layout::Layout;
use crate::lines::{Boundary, Chunk, as_text};
use crate::number::is_number;
use crate::words::Texts;
use crate::{Error, ErrorKind, Excerpt, Format, is_missing, record};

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
    fn push(&mut self, row: usize, line: u64) {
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
    pub fn new(selection: &Selection, capacity: usize) -> Self {
        let parsed = selection.parsed.iter().map(|_| Column::with_capacity(capacity)).collect();
        let verbatim = vec![Texts::default(); selection.verbatim.len()];
        Self { parsed, verbatim, ..Self::default() }
    }

    pub fn parse(chunk: &Chunk, layout: &Layout, selection: &Selection) -> Self {
        // Blank lines must not reserve a cell for each column.
        let most_rows = chunk.bytes.len() / layout.least_cells.max(1);
        let mut rows = Self::new(selection, chunk.records.len().min(most_rows));
        rows.error = rows.add_records(chunk, layout, selection).err();
        rows
    }

    /// Adds the rows of `below`, but not its aside or its error.
    pub fn append(&mut self, below: &Self) {
        below.lines.0.iter().for_each(|&(row, line)| self.lines.push(self.count + row, line));
        self.parsed.iter_mut().zip(&below.parsed).for_each(|(own, below)| own.append(below));
        for (own, below) in self.verbatim.iter_mut().zip(&below.verbatim) {
            below.iter().for_each(|text| own.push(text));
        }
        self.count += below.count;
    }

    fn add_records(
        &mut self,
        chunk: &Chunk,
        layout: &Layout,
        selection: &Selection,
    ) -> Result<(), Error> {
        let fail = |line, kind| Error::new(layout.header.file(), kind).at_line(line);
        // The rows above a byte that is not text are still read, so that faults come in order.
        let text = as_text(&chunk.bytes).or_else(|end| as_text(&chunk.bytes[..end])).unwrap_or("");
        let mut cells = Vec::new();
        for &(ref range, line) in &chunk.records {
            let record = text.get(range.clone()).ok_or_else(|| fail(line, ErrorKind::Encoding))?;
            record::split(record, layout.separator, &mut cells).map_err(|kind| fail(line, kind))?;
            if !self.admit(record, &mut cells, line, layout)? {
                continue;
            }
            for (column, &index) in self.parsed.iter_mut().zip(&selection.parsed) {
                column.push(cells[index]);
            }
            for (texts, &index) in self.verbatim.iter_mut().zip(&selection.verbatim) {
                texts.push(&record::text(cells[index]));
            }
            self.lines.push(self.count, line);
            self.count += 1;
        }
        Ok(())
    }

    /// Whether `cells` are a row. If so, they are made as many as the columns.
    #[inline]
    fn admit(
        &mut self,
        record: &str,
        cells: &mut Vec<&str>,
        line: u64,
        layout: &Layout,
    ) -> Result<bool, Error> {
        let (header, names) = (&layout.header, layout.header.names());
        if matches!(layout.boundary, Boundary::Values(_)) {
            return check_values(record, cells, line, layout).map(|()| true);
        }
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
        cells.resize(names.len(), "");
        // Files that were joined end to end bring their byte-order marks along.
        let is_name = |(column, cell): (usize, &&str)| {
            let text = record::text(cell.strip_prefix('\u{feff}').unwrap_or(cell));
            text == names[column] || (text.is_empty() && header.is_unnamed(column))
        };
        if names.len() > 1 && cells.iter().enumerate().rev().all(is_name) {
            return Err(Error::new(header.file(), ErrorKind::RepeatedHeader).at_line(line));
        }
        Ok(true)
    }
}

/// Whether the cells of a short row are a remark, and not the start of a row that was cut off.
pub(crate) fn is_prose(cells: &[&str]) -> bool {
    let first = cells[0].trim();
    (first.contains([' ', ':']) || first.starts_with(['*', '#']))
        && first.contains(char::is_alphabetic)
        && crate::date::parse(first).is_none()
        && !is_number(first)
}

/// Where line breaks carry no meaning, a stray word would shift every row after it.
fn check_values(record: &str, cells: &[&str], line: u64, layout: &Layout) -> Result<(), Error> {
    let header = &layout.header;
    if let Some(column) = cells.iter().position(|cell| !is_number(cell) && !is_missing(cell)) {
        let before = &record[..cells[column].as_ptr().addr() - record.as_ptr().addr()];
        let kind = ErrorKind::NotANumber(Excerpt::new(cells[column]));
        return Err(header.cell_error(line + before.matches('\n').count() as u64, column, kind));
    }
    let (found, expected) = (cells.len(), header.names().len());
    if found < expected {
        return Err(
            Error::new(header.file(), ErrorKind::ShortRow { found, expected }).at_line(line)
        );
    }
    Ok(())
}
