//! Rows, one at a time, from any format.

use std::io::Read;
use std::path::Path;

use crate::csv::Csv;
use crate::number::{self, Mark, Notation};
use crate::record::Record;
use crate::source::{self, Lines};
use crate::text::Text;
use crate::{ErrorKind, Excerpt, Header, Result};

/// How a file lays out its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A header, then cells separated by commas, semicolons, tabs or pipes.
    Csv,
    /// No header: inputs, named `x1`, `x2`, ..., then targets, named `y1`, `y2`, ...
    Text {
        /// The number of inputs in a row.
        inputs: usize,
        /// The number of targets, which may be 0. If it is given, line breaks carry no meaning and
        /// every value must be a number; if not, each line is a row as wide as the first.
        outputs: Option<usize>,
    },
}

/// Streams rows in constant memory, each as soon as its line has arrived.
///
/// ```
/// use nn_data::{Format, Reader};
///
/// let mut reader = Reader::new("a,b\n1,2\n\n3,4\n".as_bytes(), "input", Format::Csv)?;
/// let b = reader.header().find("b")?;
/// let mut seen = Vec::new();
/// while let Some(row) = reader.next_row()? {
///     seen.push((row.line(), row.number(b)?));
/// }
/// assert_eq!(seen, [(2, 2.0), (4, 4.0)]);
/// # Ok::<(), nn_data::Error>(())
/// ```
pub struct Reader<'a> {
    parser: Parser<'a>,
    record: Record,
    pub(crate) header: Header,
    pub(crate) notation: Notation,
    refuses_empty_rows: bool,
}

enum Parser<'a> {
    Csv(Csv<'a>),
    Text(Text<'a>),
}

impl<'a> Reader<'a> {
    /// Opens the file at `path`.
    pub fn open(path: impl AsRef<Path>, format: Format) -> Result<Self> {
        let (file, name) = source::open(path.as_ref())?;
        Self::new(file, &name, format)
    }

    /// Starts on `input`, which messages call `name`. This waits for the first row of data.
    pub fn new(input: impl Read + 'a, name: &str, format: Format) -> Result<Self> {
        let lines = Lines::new(input, name)?;
        let (parser, header) = match format {
            Format::Csv => Csv::new(lines).map(|(csv, header)| (Parser::Csv(csv), header))?,
            Format::Text { inputs, outputs } => {
                let (text, header) = Text::new(lines, inputs, outputs)?;
                (Parser::Text(text), header)
            }
        };
        let mut notation = Notation::default();
        notation.doubts_points = match &parser {
            Parser::Csv(csv) => csv.separator != b',' && header.names().len() > 1,
            Parser::Text(text) => text.separator.is_some_and(|separator| separator != b','),
        };
        Ok(Self { parser, header, record: Record::default(), notation, refuses_empty_rows: false })
    }

    /// Says which mark sets off decimals in a number such as `1.234`. `None` lets the file show it.
    pub fn decimal_mark(mut self, mark: Option<Mark>) -> Self {
        self.notation.stated = mark;
        self
    }

    /// Makes a row of only separators an error if data follows it, for when results must line up
    /// with the rows.
    pub fn refuse_empty_rows(mut self) -> Self {
        self.refuses_empty_rows = true;
        self
    }

    /// The columns.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The next row, which has a cell for each column, or `None` at the end.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        let Self { parser, record, header, notation, refuses_empty_rows } = self;
        let (found, lines) = match parser {
            Parser::Csv(csv) => (csv.next(header, record)?, &csv.lines),
            Parser::Text(text) => (text.next(header, record)?, &text.lines),
        };
        if !found {
            return Ok(None);
        }
        if let Some(line) =
            lines.empty_row.filter(|&line| *refuses_empty_rows && line < record.line)
        {
            return Err(lines.error(line, ErrorKind::EmptyRow));
        }
        notation.observe(record);
        if notation.taken.get().is_some_and(|mark| Some(mark) != notation.decimal_mark()) {
            return Err(lines.error(record.line, ErrorKind::MixedMarks));
        }
        Ok(Some(Row { header, record, notation }))
    }
}

/// One row of a [`Reader`]. Its methods panic on a column that the header lacks.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    header: &'a Header,
    pub(crate) record: &'a Record,
    notation: &'a Notation,
}

impl<'a> Row<'a> {
    /// The line on which the row starts, counted from 1.
    pub fn line(&self) -> u64 {
        self.record.line
    }

    /// A cell as typed, without its quotes and the spaces around it.
    #[inline]
    pub fn text(&self, column: usize) -> &'a str {
        self.record.cell(column)
    }

    /// A cell as a finite number. `1,234` is read only once this row or an earlier one has shown
    /// that the file has decimal commas, and likewise `1.234` between semicolons, tabs or pipes.
    #[inline]
    pub fn number(&self, column: usize) -> Result<f64> {
        if let Some(value) = self.record.short_number(column) {
            return Ok(value);
        }
        let cell = self.text(column);
        let kind = match number::parse(cell).filter(|value| value.is_finite()) {
            Some(value) => match Mark::if_ambiguous(cell) {
                None => return Ok(value),
                mark if mark == self.notation.decimal_mark() => {
                    self.notation.taken.set(mark);
                    return Ok(value);
                }
                _ => ErrorKind::AmbiguousNumber(Excerpt::new(cell)),
            },
            None => number::fault(cell),
        };
        Err(self.header.cell_error(self.line(), column, kind))
    }
}
