//! Rows in blocks, in constant memory.

use std::borrow::Cow;
use std::sync::mpsc::{self, Receiver, Sender};

use crate::evidence::Evidence;
use crate::notation::Notation;
use crate::rows::{LineNumbers, Rows, Selection};
use crate::words::Texts;
use crate::{Error, Header, Kind, Labels, Note, Reader, Reading, Result, Values};

/// The form in which a [`Stream`] gives a column.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Want {
    /// As [`Table::values`](crate::Table::values) does.
    Values(Reading),
    /// As [`Table::labels_as`](crate::Table::labels_as) does.
    Labels(Kind),
    /// As typed, without the quotes and spaces around each cell.
    Text,
}

/// Chosen columns of a file, a block of rows at a time.
///
/// A stream cannot look ahead, so it differs from a table in two ways. Only the rows up to the end
/// of a block can settle its ambiguous cells, and a later row that overturns their reading is an
/// error. And a row of totals is a row like any other, though a note at the end points it out.
///
/// ```
/// use nn_data::{Format, Kind, Reader, Want};
///
/// let reader = Reader::new("id,size\n007,2.5\n008,NA\n".as_bytes(), "input", Format::Csv)?;
/// let mut stream = reader.stream([(1, Want::Values(Kind::Number.into())), (0, Want::Text)]);
/// let block = stream.next_block(1)?.unwrap();
/// assert_eq!((block.values(0).values[0], block.text(1, 0), block.line(0)), (2.5, "007", 2));
/// assert_eq!(stream.next_block(1)?.unwrap().values(0).missing, 1);
/// assert!(stream.next_block(1)?.is_none());
/// # Ok::<(), nn_data::Error>(())
/// ```
pub struct Stream<'a> {
    reader: Reader<'a>,
    selection: Selection,
    forms: Vec<Form>,
    /// The vectors of dropped blocks. Fresh memory would cost as much as parsing the numbers in it.
    spare: (Sender<Vec<f64>>, Receiver<Vec<f64>>),
    /// The fault in the row after the last block.
    fault: Option<Error>,
}

enum Form {
    Values(usize, Notation),
    Labels(Kind),
    Text,
}

impl<'a> Stream<'a> {
    pub(crate) fn new(reader: Reader<'a>, wanted: impl IntoIterator<Item = (usize, Want)>) -> Self {
        let (mut selection, columns) = (Selection::default(), reader.header().names().len());
        let form = |(column, want)| {
            assert!(column < columns, "column {column} of {columns}");
            let (list, form) = match want {
                Want::Values(reading) => {
                    let notation = Notation::new(reading, Evidence::default());
                    (&mut selection.parsed, Form::Values(column, notation))
                }
                Want::Labels(kind) => (&mut selection.parsed, Form::Labels(kind)),
                Want::Text => (&mut selection.verbatim, Form::Text),
            };
            list.push(column);
            form
        };
        let forms = wanted.into_iter().map(form).collect();
        Self { reader, selection, forms, spare: mpsc::channel(), fault: None }
    }

    /// The columns of the file.
    pub fn header(&self) -> &Header {
        self.reader.header()
    }

    /// What has been decided about the file so far.
    pub fn notes(&self) -> &[Note] {
        self.reader.notes()
    }

    /// At least one row and at most `rows`, or `None` at the end. This waits for `rows` lines and
    /// no more; blank ones among them make the block shorter. Stop at the first error.
    pub fn next_block(&mut self, rows: usize) -> Result<Option<Block>> {
        self.next(rows.max(1), rows.max(1))
    }

    /// As [`Self::next_block`], but waits for one row only, and adds those that arrived whole with
    /// it. A line typed alone comes back at once, and a busy pipe in blocks. A faulty row ends its
    /// block, and the next call gives the error.
    ///
    /// ```
    /// use std::io::Read;
    /// use nn_data::{Format, Reader, Want};
    ///
    /// let pipe = "size\n1\n2\n3".as_bytes().chain("4\n".as_bytes());
    /// let mut stream = Reader::new(pipe, "pipe", Format::Csv)?.stream([(0, Want::Text)]);
    /// assert_eq!(stream.next_arrived(1000)?.unwrap().rows(), 2);
    /// assert_eq!(stream.next_arrived(1000)?.unwrap().text(0, 0), "34");
    /// # Ok::<(), nn_data::Error>(())
    /// ```
    pub fn next_arrived(&mut self, rows: usize) -> Result<Option<Block>> {
        self.next(rows.max(1), 1)
    }

    fn next(&mut self, most: usize, awaited: usize) -> Result<Option<Block>> {
        self.fault.take().map_or(Ok(()), Err)?;
        let mut rows = Rows::new(&self.selection, || self.spare.1.try_recv().unwrap_or_default());
        let (defers_faults, mut fault) = (awaited < most, None);
        while rows.count == 0 {
            match self.reader.read(&self.selection, most, awaited, &mut rows) {
                Ok(true) => {}
                Ok(false) => {
                    let note = |line| Note::Kept { line, what: "totals" };
                    self.reader.notes.extend(self.reader.total.take().map(note));
                    return Ok(None);
                }
                Err(error) if defers_faults && rows.count > 0 => fault = Some(error),
                Err(error) => return Err(error),
            }
        }
        let context = &mut self.reader.context;
        let parsed = self.forms.iter_mut().filter(|form| !matches!(form, Form::Text));
        for (form, column) in parsed.zip(&mut rows.parsed) {
            let Form::Values(_, notation) = form else { continue };
            if notation.known.takes_units()
                && let Some(bare) = column.without_units(notation.known.unit)
            {
                *column = bare;
            }
            if notation.known.kind == Kind::Number {
                notation.evidence = notation.evidence.join(column.evidence);
                context.file = context.file.join(column.evidence);
            }
        }
        let mut read = loop {
            match self.read_values(&rows) {
                Ok(read) => break read.into_iter(),
                Err((row, error)) if defers_faults && row > 0 => {
                    rows.parsed.iter_mut().for_each(|column| column.seal(row));
                    (rows.count, fault) = (row, Some(error));
                }
                Err((_, error)) => return Err(error),
            }
        };
        self.fault = fault;
        let (mut parsed, mut verbatim) = (rows.parsed.drain(..), rows.verbatim.drain(..));
        let mut columns = Vec::with_capacity(self.forms.len());
        for form in &self.forms {
            columns.push(match form {
                Form::Text => Cells::Text(verbatim.next().unwrap_or_default()),
                Form::Labels(kind) => {
                    let column = parsed.next().unwrap_or_default();
                    let labels = Labels::of(&column, *kind);
                    self.spare.0.send(column.cells.into_vec()).ok();
                    Cells::Labels(labels)
                }
                Form::Values(..) => {
                    let column = parsed.next().unwrap_or_default();
                    let mut read = read.next().expect("each such column was read");
                    if let Cow::Borrowed(_) = read.values {
                        read.values = column.cells.into_vec().into();
                    }
                    Cells::Values(read)
                }
            });
        }
        Ok(Some(Block {
            rows: rows.count,
            lines: rows.lines,
            columns,
            spare: self.spare.0.clone(),
        }))
    }

    /// The columns that are wanted as values, or else the highest fault after its row. Values that
    /// are just the column's cells are left empty and borrowed, for those to be moved in.
    fn read_values(&mut self, rows: &Rows) -> Result<Vec<Values<'static>>, (usize, Error)> {
        let (mut all, mut faults) = (Vec::new(), Vec::new());
        let parsed = self.forms.iter_mut().filter(|form| !matches!(form, Form::Text));
        for (form, column) in parsed.zip(&rows.parsed) {
            let Form::Values(index, notation) = form else { continue };
            match notation.read(column, &self.reader.context, &rows.lines) {
                Ok(Values { values, missing, strays, non_finite, formula_errors }) => {
                    let values = match values {
                        Cow::Owned(changed) => Cow::Owned(changed),
                        Cow::Borrowed(_) => Cow::Borrowed(&[][..]),
                    };
                    all.push(Values { values, missing, strays, non_finite, formula_errors });
                }
                Err((row, kind)) => faults.push((row, *index, kind)),
            }
        }
        faults.into_iter().min_by_key(|fault| fault.0).map_or(Ok(all), |(row, index, kind)| {
            Err((row, self.reader.header().cell_error(rows.lines.get(row), index, kind)))
        })
    }
}

/// Consecutive rows of a [`Stream`].
///
/// A `place` is a position in the list given to [`Reader::stream`]. Methods panic if the column
/// there was asked for in another form.
#[derive(Debug)]
pub struct Block {
    rows: usize,
    lines: LineNumbers,
    columns: Vec<Cells>,
    spare: Sender<Vec<f64>>,
}

#[derive(Debug)]
enum Cells {
    Values(Values<'static>),
    Labels(Labels),
    Text(Texts),
}

impl Drop for Block {
    fn drop(&mut self) {
        for cells in self.columns.drain(..) {
            if let Cells::Values(read) = cells {
                self.spare.send(read.values.into_owned()).ok();
            }
        }
    }
}

impl Block {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The line of the file on which `row` starts.
    pub fn line(&self, row: usize) -> u64 {
        self.lines.get(row)
    }

    /// A column asked for with [`Want::Values`].
    pub fn values(&self, place: usize) -> &Values<'static> {
        let Cells::Values(values) = &self.columns[place] else { panic!("no values at {place}") };
        values
    }

    /// A column asked for with [`Want::Labels`]. The names are those in this block.
    pub fn labels(&self, place: usize) -> &Labels {
        let Cells::Labels(labels) = &self.columns[place] else { panic!("no labels at {place}") };
        labels
    }

    /// A cell of a column asked for with [`Want::Text`].
    pub fn text(&self, place: usize, row: usize) -> &str {
        let Cells::Text(texts) = &self.columns[place] else { panic!("no text at {place}") };
        texts.get(row)
    }
}
