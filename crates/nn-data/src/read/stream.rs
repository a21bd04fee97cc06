//! Rows in blocks, in constant memory.

use super::{Reader, Source};
use crate::table::LineNumbers;
use crate::{Error, Finding, Header, Result, Table};

/// Chosen columns of a file, a block of rows at a time. Each block is a [`Table`].
///
/// A stream cannot look ahead, so it differs from a whole table in two ways. Only the rows so far
/// can settle its ambiguous cells, for which a [`Parser`](crate::Parser) remembers them. And a row
/// of totals is a row like any other, though a finding at the end points it out.
///
/// ```
/// use nn_data::{Format, Reader};
///
/// let reader = Reader::new("id,size\n007,2.5\n008,NA\n".as_bytes(), "input", Format::Csv)?;
/// let mut stream = reader.stream(&[1], &[0]);
/// let block = stream.next_block(1)?.unwrap();
/// assert_eq!((&*block.text(0, 0), block.numbers(1)?[0], block.line(0)), ("007", 2.5, 2));
/// assert_eq!(stream.next_block(1)?.unwrap().values(1, &Default::default())?.missing, 1);
/// assert!(stream.next_block(1)?.is_none());
/// # Ok::<(), nn_data::Error>(())
/// ```
pub struct Stream<'a> {
    source: Box<dyn Source + 'a>,
    columns: Vec<usize>,
    /// The last block. The next one takes its memory, as fresh memory would cost as much as parsing
    /// the numbers in it.
    block: Table,
    /// The fault in the row after it.
    fault: Option<Error>,
}

impl<'a> Reader<'a> {
    /// Streams the columns in either list, in the order of the file, and parses no others. The cells
    /// of the `verbatim` ones all stay text, just as they were typed. Panics on a column that the
    /// header lacks.
    pub fn stream(self, parsed: &[usize], verbatim: &[usize]) -> Stream<'a> {
        let mut columns = [parsed, verbatim].concat();
        columns.sort_unstable();
        columns.dedup();
        let mut block = self.table(&columns);
        for place in verbatim.iter().filter_map(|column| columns.binary_search(column).ok()) {
            block.columns[place].is_verbatim = true;
        }
        Stream { source: self.file.source, columns, block, fault: None }
    }
}

impl Stream<'_> {
    /// The columns of each block.
    pub fn header(&self) -> &Header {
        &self.block.header
    }

    /// What has been decided about the file so far.
    pub fn findings(&self) -> &[Finding] {
        &self.block.findings
    }

    /// At least one row and at most `rows`, or `None` at the end. This waits for `rows` lines and
    /// no more; blank ones among them make the block shorter. Stop at the first error.
    pub fn next_block(&mut self, rows: usize) -> Result<Option<&mut Table>> {
        self.next(rows.max(1), rows.max(1))
    }

    /// As [`Self::next_block`], but waits for one row only, and adds those that arrived whole with
    /// it. A line typed alone comes back at once, and a busy pipe in blocks. A faulty row ends its
    /// block, and the next call gives the error.
    ///
    /// ```
    /// use std::io::Read;
    /// use nn_data::{Format, Reader};
    ///
    /// let pipe = "size\n1\n2\n3".as_bytes().chain("4\n".as_bytes());
    /// let mut stream = Reader::new(pipe, "pipe", Format::Csv)?.stream(&[0], &[]);
    /// assert_eq!(stream.next_arrived(1000)?.unwrap().rows(), 2);
    /// assert_eq!(stream.next_arrived(1000)?.unwrap().text(0, 0), "34");
    /// # Ok::<(), nn_data::Error>(())
    /// ```
    pub fn next_arrived(&mut self, rows: usize) -> Result<Option<&mut Table>> {
        self.next(rows.max(1), 1)
    }

    fn next(&mut self, most: usize, awaited: usize) -> Result<Option<&mut Table>> {
        self.fault.take().map_or(Ok(()), Err)?;
        let block = &mut self.block;
        for column in &mut block.columns {
            block.dialect.earlier = block.dialect.earlier.with_numbers(column);
            column.recycle(0);
        }
        block.truncate(0);
        block.lines = LineNumbers::default();
        while block.rows == 0 {
            match self.source.read(block, &self.columns, most, awaited) {
                Ok(true) => {}
                Ok(false) => return Ok(None),
                Err(error) if awaited < most && block.rows > 0 => self.fault = Some(error),
                Err(error) => return Err(error),
            }
        }
        (0..block.columns.len()).try_for_each(|column| block.check_formulas(column))?;
        block.blank_out_missing();
        Ok(Some(block))
    }
}
