//! What Parquet and Arrow share: a schema, and rows that are decoded in batches.

use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

use arrow_array::RecordBatch;
use arrow_schema::{ArrowError, DataType, Schema};

use super::{Opened, Source, arrays};
use crate::{Error, ErrorKind, Excerpt, Finding, Format, Header, Result, Table};

/// With fewer cells, filling the columns takes less time than starting threads for it.
const FEWEST_SHARED_CELLS: usize = 100_000;

/// Runs a decoder of this `format`. A damaged file can make it panic, which must not take the caller
/// down.
pub(super) fn decode<T, E: Display>(
    format: &'static str,
    file: &str,
    work: impl FnOnce() -> Result<T, E>,
) -> Result<T> {
    let cause = match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(decoded)) => return Ok(decoded),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its parts do not fit together".into(),
    };
    // The libraries start with the kind of their error, once for each layer that it has passed.
    let cause = cause.rsplit_once("error: ").map_or(&*cause, |it| it.1);
    Err(Error::new(file, ErrorKind::Damaged { format, cause: Excerpt::new(cause) }))
}

/// The fields of a schema that are columns.
pub(super) struct Fields {
    header: Header,
    /// For each column, its place in the schema and whether that declares it a dictionary.
    fields: Vec<(usize, bool)>,
    rows_read: u64,
}

impl Fields {
    pub fn new(schema: &Schema, file: &str, findings: &mut Vec<Finding>) -> Result<Self> {
        let (mut names, mut fields) = (Vec::new(), Vec::new());
        for (place, field) in schema.fields().iter().enumerate() {
            let name = field.name().trim();
            if !arrays::is_flat(field.data_type()) {
                findings.push(Finding::Nested { name: Excerpt::new(name) });
                continue;
            }
            // That is what pandas calls an index with no name.
            let level = name.strip_prefix("__index_level_").and_then(|it| it.strip_suffix("__"));
            let is_unnamed = name.is_empty() || level.is_some_and(|it| it.parse::<u32>().is_ok());
            names.push(if is_unnamed { Header::placeholder(names.len()) } else { name.into() });
            fields.push((place, matches!(field.data_type(), DataType::Dictionary(..))));
        }
        match (names.is_empty(), schema.fields().is_empty()) {
            (true, true) => Err(Error::new(file, ErrorKind::Empty)),
            (true, false) => Err(Error::new(file, ErrorKind::AllNested)),
            _ => {
                Ok(Self { header: Header::new(file, 1, Format::Csv, names)?, fields, rows_read: 0 })
            }
        }
    }

    pub fn opened<'a, S: Source + 'a>(self, source: impl FnOnce(Self) -> S) -> Opened<'a> {
        let header = self.header.clone();
        Opened {
            header,
            source: Box::new(source(self)),
            separator: Some(b','),
            may_have_foot: false,
        }
    }

    /// The places in the schema of these `columns`.
    pub fn places(&self, columns: &[usize]) -> Vec<usize> {
        columns.iter().map(|&column| self.fields[column].0).collect()
    }

    pub fn rows_read(&self) -> u64 {
        self.rows_read
    }

    /// Marks the dictionaries among the `columns` of `table`.
    pub fn declare(&self, table: &mut Table, columns: &[usize]) {
        for (column, &index) in table.columns.iter_mut().zip(columns) {
            column.is_declared_labels = self.fields[index].1;
        }
    }

    /// Counts the rows whose cells have just been added.
    pub fn end_rows(&mut self, table: &mut Table, count: usize) {
        table.lines.push(table.rows, self.rows_read + 1);
        table.rows += count;
        self.rows_read += count as u64;
    }
}

/// The threads among which to share the filling of so many `rows`.
pub(super) fn threads(table: &Table, rows: usize) -> usize {
    match rows * table.columns.len() < FEWEST_SHARED_CELLS {
        true => 1,
        false => table.dialect.threads.min(table.columns.len()),
    }
}

/// Batches, cut to the sizes that are asked for.
pub(super) struct Batches<I> {
    decoder: I,
    /// What is left of the last one.
    rest: Option<RecordBatch>,
}

impl<I: Iterator<Item = Result<RecordBatch, ArrowError>>> Batches<I> {
    pub fn new(decoder: I) -> Self {
        Self { decoder, rest: None }
    }

    /// Whether the next rows have been decoded already.
    pub fn has_rest(&self) -> bool {
        self.rest.is_some()
    }

    /// At least one row and at `most` so many, or `None` at the end.
    pub fn take(&mut self, most: usize) -> Result<Option<RecordBatch>, ArrowError> {
        let has_rows =
            |batch: &Result<RecordBatch, _>| !matches!(batch, Ok(it) if it.num_rows() == 0);
        let next = self.rest.take().map(Ok).or_else(|| self.decoder.find(has_rows));
        Ok(next.transpose()?.map(|batch| {
            let count = batch.num_rows().min(most);
            let left = batch.num_rows() - count;
            self.rest = (left > 0).then(|| batch.slice(count, left));
            batch.slice(0, count)
        }))
    }
}
