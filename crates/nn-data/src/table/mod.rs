//! Rows by column: numbers with their spellings, and text as it was typed. What the cells mean is
//! left to [`cell`](crate::cell) and [`infer`](crate::infer).

mod cell;
pub(crate) mod column;
pub(crate) mod header;
mod mask;
pub(crate) mod spelling;
mod store;
pub(crate) mod texts;

use std::borrow::Cow;
use std::sync::OnceLock;

pub use self::cell::Cell;
use self::column::Column;
use crate::infer::Dialect;
use crate::{Error, ErrorKind, Finding, Format, Header, Reading, Result, limits};

/// The rows of a file, of a block of a [`Stream`](crate::Stream), or in memory.
///
/// Reading accepts any cell, and any column can be asked for in any form. A column that is
/// ambiguous gives its error only then. Methods panic on a row or column index out of range.
///
/// ```
/// use nn_data::{Format, Kind, Reader, Table};
///
/// let file = "day,rain,wet\n2024-03-25,2.5 mm,yes\n2024-03-26,0 mm,no\n";
/// let table = Table::read(Reader::new(file.as_bytes(), "weather.csv", Format::Csv)?)?;
/// assert_eq!([0, 1, 2].map(|at| table.kind(at)), [Kind::Date, Kind::Number, Kind::Boolean]);
/// assert_eq!(*table.numbers(table.header().find("rain")?)?, [2.5, 0.0]);
/// assert_eq!(*table.values(2, &Kind::Boolean.into())?.values, [1.0, 0.0]);
/// # Ok::<(), nn_data::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) header: Header,
    pub(crate) rows: usize,
    pub(crate) lines: LineNumbers,
    pub(crate) columns: Vec<Column>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) dialect: Dialect,
    /// What each column seems to hold, once that has been asked.
    pub(crate) readings: OnceLock<Vec<Reading>>,
}

impl Table {
    /// No rows yet.
    pub(crate) fn empty(header: Header, dialect: Dialect) -> Self {
        Self {
            columns: header.names().iter().map(|_| Column::default()).collect(),
            header,
            rows: 0,
            lines: LineNumbers::default(),
            findings: Vec::new(),
            dialect,
            readings: OnceLock::new(),
        }
    }

    /// A table of rows that are in memory, such as those of an array. Every row is data. Messages
    /// call the table `name`, and its first row line 2.
    ///
    /// ```
    /// use nn_data::{Cell, Kind, Table};
    ///
    /// let rows = [[Cell::from(4.5), "cat".into()], [Cell::BLANK, "dog".into()]];
    /// let pets = Table::from_rows("pets", ["mass", "kind"], rows)?;
    /// assert_eq!([pets.kind(0), pets.kind(1)], [Kind::Number, Kind::Category]);
    ///
    /// let points = ndarray::array![[0.1, 1.234], [1e-300, 5.0]];
    /// assert_eq!(Table::from_rows("points", ["x", "y"], points.rows())?.matrix(0..2)?, points);
    /// # Ok::<(), nn_data::Error>(())
    /// ```
    pub fn from_rows<'a>(
        name: &str,
        names: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<Cell<'a>>>>,
    ) -> Result<Self> {
        let names = names.into_iter().map(Into::into).collect();
        let mut table = Self::empty(Header::new(name, 1, Format::Csv, names)?, Dialect::typed());
        for (row, line) in rows.into_iter().zip(2..) {
            let (mut cells, mut found) = (row.into_iter(), 0);
            for (column, cell) in table.columns.iter_mut().zip(&mut cells) {
                column.push(&cell.into());
                found += 1;
            }
            found += cells.count();
            if found != table.columns.len() {
                return Err(table.header.ragged(line, found));
            }
            table.end_row(line)?;
        }
        Ok(table)
    }

    /// Counts the row whose cells have just been added.
    #[inline]
    pub(crate) fn end_row(&mut self, line: u64) -> Result<()> {
        self.lines.push(self.rows, line);
        self.rows += 1;
        self.check_size(self.rows)
    }

    /// Refuses to grow to this many `rows`, if they are past the limit.
    #[inline]
    pub(crate) fn check_size(&self, rows: usize) -> Result<()> {
        match rows.saturating_mul(self.columns.len()) > limits::CELLS {
            true => Err(Error::new(self.header.file(), limits::TOO_LARGE)),
            false => Ok(()),
        }
    }

    /// Makes room for this many `rows`, and if it can for as many as are `expected` in the end.
    pub(crate) fn reserve(&mut self, rows: usize, expected: usize) -> Result<()> {
        self.check_size(rows)?;
        let expected = expected.min(limits::CELLS / self.columns.len().max(1)).max(rows);
        self.columns.iter_mut().for_each(|column| column.spellings.reserve(expected));
        match self.columns.iter_mut().all(|column| column.cells.reserve(rows, expected)) {
            true => Ok(()),
            false => Err(Error::new(self.header.file(), ErrorKind::Memory)),
        }
    }

    /// The columns.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// What was decided about the file.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The line of the file, or the row of the sheet, on which `row` starts.
    pub fn line(&self, row: usize) -> u64 {
        self.lines.get(row)
    }

    /// A cell as it was typed, without the quotes and spaces around it. Unless its column is
    /// [verbatim](crate::Reader::stream), wide characters have their usual forms, and decimals past
    /// the 15th significant digit are those of the nearest `f64`.
    pub fn text(&self, row: usize, column: usize) -> Cow<'_, str> {
        self.columns[column].text(row)
    }

    /// Each different text in `column` other than a number, and how many rows hold it.
    pub fn texts(&self, column: usize) -> impl Iterator<Item = (&str, usize)> {
        self.columns[column].used_texts().map(|(_, text, count)| (text, count))
    }

    /// Keeps at most the first `rows`.
    pub fn truncate(&mut self, rows: usize) {
        self.rows = self.rows.min(rows);
        self.columns.iter_mut().for_each(|column| column.truncate(self.rows));
        self.readings.take();
        self.dialect.file.take();
    }

    /// Refuses a column with a formula that has not been calculated.
    #[inline]
    pub(crate) fn check_formulas(&self, column: usize) -> Result<()> {
        self.columns[column].uncalculated.as_deref().cloned().map_or(Ok(()), |(line, cell)| {
            Err(self.header.cell_error(line, column, ErrorKind::Uncalculated { cell }))
        })
    }

    pub(crate) fn error(&self, row: usize, column: usize, kind: ErrorKind) -> Error {
        self.header.cell_error(self.line(row), column, kind)
    }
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

    /// Adds the lines of `below` after this many `rows`.
    pub fn append(&mut self, rows: usize, below: &Self) {
        below.0.iter().for_each(|&(row, line)| self.push(rows + row, line));
    }
}
