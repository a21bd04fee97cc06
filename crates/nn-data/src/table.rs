//! A file read whole, by column.

use std::borrow::Cow;
use std::fmt::{Display, Write};
use std::path::Path;

use ndarray::{Array2, ArrayView1};

use crate::column::Column;
use crate::evidence::Context;
use crate::notation::{Fault, Notation};
use crate::rows::{LineNumbers, Rows, Selection};
use crate::spelling::Gap;
use crate::{
    Error, ErrorKind, Excerpt, Format, Header, Kind, Labels, Note, Options, Profile, Reader,
};
use crate::{Reading, Result, Sizes, Values, doubt, footer, infer, limits, parallel};

/// With fewer rows, judging the columns takes less time than starting threads for it.
const FEWEST_SHARED_ROWS: usize = 20_000;

/// The rows of a file, stored by column: 8 bytes a cell, and one copy of each different text.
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
/// assert_eq!(*table.values(2, Kind::Boolean)?.values, [1.0, 0.0]);
/// # Ok::<(), nn_data::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table {
    header: Header,
    rows: usize,
    lines: LineNumbers,
    columns: Vec<Column>,
    /// For each column of numbers such as `12 kg`, the same without its units.
    amounts: Vec<Option<Column>>,
    readings: Vec<Reading>,
    context: Context,
    notes: Vec<Note>,
}

impl Table {
    /// Reads the file at `path`.
    pub fn open(path: impl AsRef<Path>, options: impl Into<Options>) -> Result<Self> {
        Self::read(Reader::open(path, options)?)
    }

    /// Reads all rows, of which there may be none. Totals and footnotes at the foot are left out,
    /// and so is a column with neither a name nor a value.
    pub fn read(mut reader: Reader<'_>) -> Result<Self> {
        let parsed = Vec::from_iter(0..reader.header().names().len());
        let selection = Selection { parsed, verbatim: Vec::new() };
        let mut all = Rows::new(&selection, Vec::new);
        reader.read(&selection, usize::MAX, usize::MAX, &mut all)?;
        let has_foot = reader.header().format() == Format::Csv;
        let (rows, foot_notes) =
            if has_foot { footer::trim(&all) } else { (all.count, Vec::new()) };
        all.parsed.iter_mut().for_each(|column| column.seal(rows));
        let (kept, columns): (Vec<_>, Vec<_>) = (all.parsed.into_iter().enumerate())
            .filter(|(index, column)| !(reader.header().is_unnamed(*index) && column.is_blank()))
            .unzip();
        let header = reader.header().select(&kept)?;

        let mut notes = reader.notes;
        let above = notes.partition_point(|note| !matches!(note, Note::Footnote { .. }));
        notes.splice(above..above, foot_notes);
        Ok(Self {
            notes,
            ..Self::infer(header, rows, all.lines, columns, reader.context, reader.threads)
        })
    }

    /// A table of rows that are in memory, such as those of an array. Each cell is read from its
    /// displayed text as in a CSV file, but every row is data. Messages call the table `name`, and
    /// its first row line 2.
    ///
    /// ```
    /// use nn_data::{Kind, Table};
    ///
    /// let pets = Table::from_rows("pets", ["mass", "kind"], [["4.5", "cat"], ["", "dog"]])?;
    /// assert_eq!([pets.kind(0), pets.kind(1)], [Kind::Number, Kind::Category]);
    ///
    /// let points = ndarray::array![[0.1, 1.234], [1e-300, 5.0]];
    /// assert_eq!(Table::from_rows("points", ["x", "y"], points.rows())?.matrix(0..2)?, points);
    /// # Ok::<(), nn_data::Error>(())
    /// ```
    pub fn from_rows(
        name: &str,
        names: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Display>>,
    ) -> Result<Self> {
        let header =
            Header::new(name, 1, Format::Csv, names.into_iter().map(Into::into).collect())?;
        let mut columns = vec![Column::default(); header.names().len()];
        if columns.len() > limits::COLUMNS {
            return Err(Error::new(name, limits::TOO_WIDE));
        }
        let (mut count, mut lines, mut text) = (0, LineNumbers::default(), String::new());
        for (row, line) in rows.into_iter().zip(2..) {
            let (mut cells, mut found) = (row.into_iter(), 0);
            for (column, cell) in columns.iter_mut().zip(&mut cells) {
                text.clear();
                write!(text, "{cell}").expect("a string takes any text");
                if text.contains('\0') {
                    return Err(header.cell_error(line, found, ErrorKind::Encoding));
                }
                column.push(text.trim());
                found += 1;
            }
            found += cells.count();
            if found != columns.len() {
                return Err(header.ragged(line, found));
            }
            lines.push(count, line);
            count += 1;
            if count * found > limits::CELLS {
                return Err(Error::new(name, limits::TOO_LARGE));
            }
        }
        columns.iter_mut().for_each(|column| column.seal(count));
        let context = Context { separator: Some(b','), ..Context::default() };
        Ok(Self::infer(header, count, lines, columns, context, 1))
    }

    /// Finds the reading of each of the sealed `columns`.
    fn infer(
        header: Header,
        rows: usize,
        lines: LineNumbers,
        mut columns: Vec<Column>,
        mut context: Context,
        threads: usize,
    ) -> Self {
        let threads = if rows < FEWEST_SHARED_ROWS { 1 } else { threads };
        let mut readings = vec![Reading::default(); columns.len()];
        let mut amounts = vec![None; columns.len()];
        let all_columns = columns.iter().zip(&mut readings).zip(&mut amounts);
        parallel::for_each(threads, all_columns, |((column, reading), amounts)| {
            *reading = infer::reading(column);
            if reading.kind == Kind::Number && reading.unit.is_some() {
                *amounts = column.without_units(reading.unit);
            }
        });
        let bare =
            amounts.iter_mut().zip(&mut columns).map(|(bare, own)| bare.as_mut().unwrap_or(own));
        let bare = Vec::from_iter(bare.zip(&mut readings));
        for (column, _) in bare.iter().filter(|(_, reading)| reading.kind == Kind::Number) {
            context.file = context.file.join(column.evidence);
        }
        parallel::for_each(threads, bare.into_iter(), |(column, reading)| {
            *reading = settle(column, *reading, &context);
        });
        Self { header, rows, lines, columns, amounts, readings, context, notes: Vec::new() }
    }

    /// The columns.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// What was decided about the file.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The line of the file, or the row of the sheet, on which `row` starts.
    pub fn line(&self, row: usize) -> u64 {
        self.lines.get(row)
    }

    /// What `column` seems to hold. One with no values at all counts as numbers.
    pub fn kind(&self, column: usize) -> Kind {
        self.readings[column].kind
    }

    /// The kind of `column` and the notation that it showed, to keep for reading other files.
    pub fn reading(&self, column: usize) -> Reading {
        self.readings[column]
    }

    /// Counts that tell categories from identifiers and free text. This sorts the column's numbers.
    pub fn profile(&self, column: usize) -> Profile {
        Profile::of(&self.columns[column], self.kind(column))
    }

    /// A column as numbers, booleans, dates or times, whatever it seemed to hold;
    /// [`Kind::Category`] is read as numbers. The values of a column of numbers are borrowed.
    ///
    /// It is an error if a cell reads in two ways and nothing settles it, if units differ from each
    /// other or from the reading's, if percent signs leave a number's scale in doubt, or if no cell
    /// has a value because all are in another form: amounts with a unit that the reading lacks, or
    /// numbers in place of dates.
    pub fn values(&self, column: usize, reading: impl Into<Reading>) -> Result<Values<'_>> {
        let (reading, own) = (reading.into(), &self.columns[column]);
        let read = |cells| self.read_cells(cells, reading);
        let values = match &self.amounts[column] {
            _ if !reading.takes_units() => read(own),
            Some(bare) => read(bare),
            None => match own.without_units(reading.unit) {
                Some(bare) => self.read_cells(&bare, reading).map(Values::into_owned),
                None => read(own),
            },
        };
        values.map_err(|(row, kind)| self.header.cell_error(self.line(row), column, kind))
    }

    fn read_cells<'a>(&self, cells: &'a Column, reading: Reading) -> Result<Values<'a>, Fault> {
        Notation::new(reading, cells.evidence).read(cells, &self.context, &self.lines)
    }

    /// A column as classes. `NA` is a label among categories, and missing among other kinds.
    pub fn labels(&self, column: usize) -> Labels {
        self.labels_as(column, self.kind(column))
    }

    /// A column as classes, with the cells blank that would be in a column of this kind.
    pub fn labels_as(&self, column: usize, kind: Kind) -> Labels {
        Labels::of(&self.columns[column], kind)
    }

    /// A column in which every cell must be a finite number.
    pub fn numbers(&self, column: usize) -> Result<Cow<'_, [f64]>> {
        let values =
            self.values(column, Reading { kind: Kind::Number, ..self.reading(column) })?.values;
        let Some(row) = values.iter().position(|value| value.is_nan()) else { return Ok(values) };
        let word = self.columns[column].word(row).unwrap_or_default();
        let kind = match Gap::of(word) {
            _ if word.is_empty() => ErrorKind::Blank,
            Some(Gap::NotFinite) => ErrorKind::NotFinite(Excerpt::new(word)),
            _ => ErrorKind::NotANumber(Excerpt::new(word)),
        };
        Err(self.header.cell_error(self.line(row), column, kind))
    }

    /// Columns of finite numbers as one array of shape rows x columns.
    pub fn matrix(&self, columns: impl IntoIterator<Item = usize>) -> Result<Array2<f64>> {
        let columns = Vec::from_iter(columns);
        let mut matrix = Array2::zeros((self.rows, columns.len()));
        for (mut cells, column) in matrix.columns_mut().into_iter().zip(columns) {
            cells.assign(&ArrayView1::from(&*self.numbers(column)?));
        }
        Ok(matrix)
    }
}

/// The reading that `column` shows. Its thousands are stored as such, so that they can be borrowed.
/// What stays ambiguous is no fault until the column is used.
fn settle(column: &mut Column, inferred: Reading, context: &Context) -> Reading {
    let mut notation = Notation::new(inferred, column.evidence);
    if inferred.kind == Kind::Date {
        notation.read_dates(column, context).ok();
    } else if inferred.kind == Kind::Number {
        let Ok(thousands) = notation.settle_marks(column, context) else { return inferred };
        doubt::reread(&mut column.cells, &column.doubts, column.as_thousands, thousands);
        column.as_thousands = thousands;
        notation.known.sizes = Sizes::of(column);
    }
    notation.reading(context)
}
