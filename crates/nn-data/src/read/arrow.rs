//! Arrow IPC, as a file (which is also Feather 2) or as a stream.

use std::io::Read;

use arrow_array::RecordBatchReader;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::ArrowError;

use super::arrays::Filler;
use super::batches::{self, Batches, Fields, decode};
use super::stored::Stored;
use super::{Opened, Source};
use crate::{Finding, Result, Table, parallel};

const FORMAT: &str = "Arrow";

struct ArrowSource<'a> {
    fields: Fields,
    batches: Batches<Box<dyn RecordBatchReader + 'a>>,
}

pub(super) fn open_file<'a>(
    bytes: Stored,
    name: &str,
    findings: &mut Vec<Finding>,
) -> Result<Opened<'a>> {
    open(|| FileReader::try_new(bytes, None), name, findings)
}

pub(super) fn open_stream<'a>(
    bytes: impl Read + 'a,
    name: &str,
    findings: &mut Vec<Finding>,
) -> Result<Opened<'a>> {
    open(|| StreamReader::try_new(bytes, None), name, findings)
}

fn open<'a, R: RecordBatchReader + 'a>(
    start: impl FnOnce() -> Result<R, ArrowError>,
    name: &str,
    findings: &mut Vec<Finding>,
) -> Result<Opened<'a>> {
    let decoder: Box<dyn RecordBatchReader> = Box::new(decode(FORMAT, name, start)?);
    let fields = Fields::new(&decoder.schema(), name, findings)?;
    Ok(fields.opened(|fields| ArrowSource { fields, batches: Batches::new(decoder) }))
}

impl Source for ArrowSource<'_> {
    fn read(
        &mut self,
        table: &mut Table,
        columns: &[usize],
        most: usize,
        awaited: usize,
    ) -> Result<bool> {
        let (places, mut added) = (self.fields.places(columns), 0);
        self.fields.declare(table, columns);
        while added < most && (added < awaited || self.batches.has_rest()) {
            let take = || self.batches.take(most - added);
            let Some(batch) = decode(FORMAT, table.header.file(), take)? else { break };
            let (count, rows) = (batch.num_rows(), table.rows.saturating_add(batch.num_rows()));
            table.reserve(rows, rows)?;
            let threads = batches::threads(table, count);
            parallel::for_each(
                threads,
                table.columns.iter_mut().zip(&places),
                |(column, &place)| {
                    Filler::new(column).add(batch.column(place));
                },
            );
            self.fields.end_rows(table, count);
            added += count;
        }
        Ok(added > 0)
    }
}
