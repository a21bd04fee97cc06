//! A file read whole, by column.

use std::path::Path;

use ndarray::{Array2, ArrayView1};

use crate::column::{Column, Numbers};
use crate::number::{self, Mark};
use crate::{Error, ErrorKind, Excerpt, Format, Header, Labels, Reader, Result, limits};

/// The rows of a file, stored by column: 8 bytes a number, 4 bytes a cell of text.
///
/// Reading accepts any cell. Asking for a column in a form that it does not have gives an error
/// that names the cell in the way. Methods panic on a row or column index out of range.
#[derive(Clone, Debug)]
pub struct Table {
    header: Header,
    columns: Vec<Column>,
    lines: Vec<u64>,
    decimal_mark: Option<Mark>,
}

impl Table {
    /// Reads the file at `path`.
    pub fn open(path: impl AsRef<Path>, format: Format) -> Result<Self> {
        Self::read(Reader::open(path, format)?)
    }

    /// Reads the remaining rows, of which there may be none. A column with neither a name nor a
    /// value is left out.
    pub fn read(mut reader: Reader<'_>) -> Result<Self> {
        let mut columns = vec![Column::Numbers(Numbers::default()); reader.header.names().len()];
        let mut lines = Vec::new();
        while let Some(row) = reader.next_row()? {
            lines.push(row.line());
            if lines.len() * columns.len() > limits::CELLS {
                return Err(Error::new(reader.header.file(), limits::TOO_LARGE));
            }
            for (index, column) in columns.iter_mut().enumerate() {
                if let Column::Numbers(numbers) = column
                    && let Some(value) = row.record.short_number(index)
                {
                    numbers.values.push(value);
                } else {
                    column.push(row.text(index));
                }
            }
        }
        let (kept, columns): (Vec<_>, _) = (columns.into_iter().enumerate())
            .filter(|(index, column)| !(reader.header.is_unnamed(*index) && column.is_blank()))
            .unzip();
        let header = reader.header.select(&kept)?;
        Ok(Self { header, columns, lines, decimal_mark: reader.notation.decimal_mark() })
    }

    /// The columns.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// The line of the file on which `row` starts.
    pub fn line(&self, row: usize) -> u64 {
        self.lines[row]
    }

    /// Whether some cell of `column` is neither blank nor a number.
    pub fn is_text(&self, column: usize) -> bool {
        matches!(self.columns[column], Column::Text { .. })
    }

    /// How many cells of `column` are finite numbers. This tells numbers with a few stray cells
    /// from labels.
    pub fn count_numbers(&self, column: usize) -> usize {
        match &self.columns[column] {
            Column::Numbers(numbers) => numbers.values.iter().filter(|x| !x.is_nan()).count(),
            Column::Text { words, .. } => words.count_numbers(),
        }
    }

    /// A cell, in a column of numbers, that must be a finite number.
    pub fn number(&self, row: usize, column: usize) -> Result<f64> {
        let numbers = self.numeric(column)?;
        match numbers.values[row] {
            value if value.is_nan() => {
                Err(self.error(row, column, number::fault(numbers.gap(row))))
            }
            value => Ok(value),
        }
    }

    /// A column in which every cell must be a finite number.
    pub fn numbers(&self, column: usize) -> Result<&[f64]> {
        let values = self.numbers_with_gaps(column)?;
        if let Some(row) = values.iter().position(|value| value.is_nan()) {
            self.number(row, column)?;
        }
        Ok(values)
    }

    /// A column of numbers, with NaN where a cell is blank or not finite.
    pub fn numbers_with_gaps(&self, column: usize) -> Result<&[f64]> {
        Ok(&self.numeric(column)?.values)
    }

    /// Columns of finite numbers as one array of shape rows x columns.
    pub fn matrix(&self, columns: impl IntoIterator<Item = usize>) -> Result<Array2<f64>> {
        let columns: Vec<_> =
            columns.into_iter().map(|c| self.numbers(c)).collect::<Result<_>>()?;
        let mut matrix = Array2::zeros((self.rows(), columns.len()));
        for (mut column, values) in matrix.columns_mut().into_iter().zip(columns) {
            column.assign(&ArrayView1::from(values));
        }
        Ok(matrix)
    }

    /// A column of text or numbers as classes. In text, `nan` and a spreadsheet's error cells count
    /// as blank, and `NA` is a label; among numbers, any cell that is not finite counts as blank.
    pub fn labels(&self, column: usize) -> Result<Labels> {
        let labels = match &self.columns[column] {
            Column::Text { words, .. } => words.to_labels(),
            Column::Numbers(_) => self.numeric(column)?.to_labels(),
        };
        // From 2^53 on, different whole numbers share an `f64`.
        let is_huge = |value: f64| value.is_finite() && value.abs() >= (1_u64 << 53) as f64;
        let huge = labels.names.iter().position(|name| name.parse().is_ok_and(is_huge));
        let Some(class) = huge else { return Ok(labels) };
        let row = labels.classes.iter().position(|&found| found == huge).unwrap_or_default();
        Err(self.error(row, column, ErrorKind::HugeLabel(Excerpt::new(&labels.names[class]))))
    }

    /// Whether no value occurs twice in `column`.
    pub fn is_distinct(&self, column: usize) -> bool {
        match &self.columns[column] {
            Column::Text { words, .. } => words.are_distinct(),
            Column::Numbers(numbers) => numbers.are_distinct(),
        }
    }

    fn numeric(&self, column: usize) -> Result<&Numbers> {
        let doubted =
            [Mark::Point, Mark::Comma].into_iter().filter(|&m| Some(m) != self.decimal_mark);
        let (cell, kind): (_, fn(_) -> _) = match &self.columns[column] {
            Column::Text { first_text, .. } => (first_text, ErrorKind::NotANumber),
            Column::Numbers(numbers) => {
                match doubted.flat_map(|m| &numbers.ambiguous[m as usize]).next() {
                    Some(cell) => (cell, ErrorKind::AmbiguousNumber),
                    None => return Ok(numbers),
                }
            }
        };
        Err(self.error(cell.row, column, kind(Excerpt::new(&cell.text))))
    }

    fn error(&self, row: usize, column: usize, kind: ErrorKind) -> Error {
        self.header.cell_error(self.lines[row], column, kind)
    }
}
