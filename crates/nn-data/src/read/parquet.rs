//! Parquet. Columns are stored apart, so each thread decodes its own, and no others are touched.

use std::sync::{Arc, OnceLock};

use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;

use super::arrays::{self, Filler};
use super::batches::{self, Batches, Fields, decode};
use super::stored::Stored;
use super::{Opened, Source};
use crate::table::column::Column;
use crate::{Error, Finding, Result, Table, parallel};

const FORMAT: &str = "Parquet";
/// The cells that are decoded at a time. They stay in the cache until they are stored.
const BATCH_CELLS: usize = 1 << 14;
const FEWEST_BATCH_ROWS: usize = 256;
/// Starting a decoder takes time for each column of the file, so in a wide one columns share them.
const MOST_DECODERS: usize = 64;

type Decoder = Batches<ParquetRecordBatchReader>;

struct ParquetSource {
    bytes: Stored,
    metadata: ArrowReaderMetadata,
    fields: Fields,
    rows: u64,
    /// One for each run of the chosen columns, once those are known.
    decoders: Vec<Decoder>,
}

pub(super) fn open<'a>(
    bytes: Stored,
    name: &str,
    findings: &mut Vec<Finding>,
) -> Result<Opened<'a>> {
    let load = || ArrowReaderMetadata::load(&bytes, ArrowReaderOptions::new());
    let declared = decode(FORMAT, name, load)?;
    let fields = Fields::new(declared.schema(), name, findings)?;
    let metadata = decode(FORMAT, name, || with_quickest_types(&declared)).unwrap_or(declared);
    let groups = metadata.metadata().row_groups().iter();
    let rows = groups.fold(0_u64, |rows, group| rows.saturating_add(group.num_rows() as u64));
    Ok(fields.opened(|fields| ParquetSource {
        bytes,
        metadata,
        fields,
        rows,
        decoders: Vec::new(),
    }))
}

/// Asks for text as a dictionary where it is stored as one, so that each text is looked up once and
/// not in every row. All else comes as plain values.
fn with_quickest_types(
    declared: &ArrowReaderMetadata,
) -> Result<ArrowReaderMetadata, ParquetError> {
    let (stored, fields) = (declared.metadata(), declared.schema().fields());
    let mut is_coded = vec![true; fields.len()];
    for group in stored.row_groups() {
        for (leaf, chunk) in group.columns().iter().enumerate() {
            // A text that is spelled out takes four bytes for its length alone.
            is_coded[declared.parquet_schema().get_column_root_idx(leaf)] &=
                chunk.uncompressed_size() / 4 < chunk.num_values();
        }
    }
    let retype = |(field, is_coded): (&Arc<Field>, bool)| {
        let plain = match field.data_type() {
            DataType::Dictionary(_, values) if arrays::is_flat(values) => values,
            other => other,
        };
        Field::clone(field).with_data_type(match is_coded && plain.is_string() {
            true => DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into()),
            false => plain.clone(),
        })
    };
    let schema = Schema::new(Vec::from_iter(fields.iter().zip(is_coded).map(retype)));
    let options = ArrowReaderOptions::new().with_schema(schema.into());
    ArrowReaderMetadata::try_new(stored.clone(), options)
}

impl ParquetSource {
    fn decoder(&self, columns: &[usize]) -> Result<Decoder, ParquetError> {
        let (bytes, metadata) = (self.bytes.clone(), self.metadata.clone());
        let mask = ProjectionMask::roots(metadata.parquet_schema(), self.fields.places(columns));
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes, metadata);
        let rows = (BATCH_CELLS / columns.len()).max(FEWEST_BATCH_ROWS);
        builder.with_projection(mask).with_batch_size(rows).build().map(Batches::new)
    }
}

impl Source for ParquetSource {
    fn read(
        &mut self,
        table: &mut Table,
        columns: &[usize],
        most: usize,
        _: usize,
    ) -> Result<bool> {
        self.fields.declare(table, columns);
        let count = (self.rows - self.fields.rows_read()).min(most as u64) as usize;
        if count == 0 {
            return Ok(false);
        }
        let (rows, run) = (table.rows.saturating_add(count), columns.len().div_ceil(MOST_DECODERS));
        table.reserve(rows, rows)?;
        let (threads, file) = (batches::threads(table, count), table.header.file());
        if self.decoders.is_empty() {
            let start = |run| decode(FORMAT, file, || self.decoder(run));
            self.decoders = columns.chunks(run.max(1)).map(start).collect::<Result<_>>()?;
        }
        // Each run keeps its own fault, so that the one reported does not depend on the threads.
        let faults = Vec::from_iter(self.decoders.iter().map(|_| OnceLock::<Error>::new()));
        let runs = table.columns.chunks_mut(run.max(1)).zip(&mut self.decoders).zip(&faults);
        parallel::for_each(threads, runs, |((columns, decoder), fault)| {
            if let Err(error) = decode(FORMAT, file, || fill(columns, decoder, count)) {
                fault.get_or_init(|| error);
            }
        });
        if let Some(error) = faults.into_iter().find_map(OnceLock::into_inner) {
            table.truncate(table.rows);
            return Err(error);
        }
        self.fields.end_rows(table, count);
        Ok(true)
    }
}

fn fill(
    columns: &mut [Column],
    decoder: &mut Decoder,
    mut rows: usize,
) -> Result<(), ParquetError> {
    let mut fillers = Vec::from_iter(columns.iter_mut().map(Filler::new));
    while rows > 0 {
        let short = || ParquetError::General("a column ends early".into());
        let batch = decoder.take(rows)?.ok_or_else(short)?;
        fillers.iter_mut().zip(batch.columns()).for_each(|(filler, array)| filler.add(array));
        rows -= batch.num_rows();
    }
    Ok(())
}
