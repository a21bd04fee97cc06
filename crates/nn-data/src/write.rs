//! Answers as a Parquet file.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Time32MillisecondType, Time32SecondType, TimestampMillisecondType, TimestampSecondType,
};
use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, RecordBatch, StringArray, new_empty_array,
};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use arrow_select::concat::concat;
use arrow_select::take::take;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::{Labels, Table};

/// A group of rows is held in memory until it has this many, or this many bytes.
const GROUP_ROWS: usize = 1 << 18;
const GROUP_BYTES: usize = 16 << 20;

/// One column of a block of answers.
#[derive(Clone, Copy, Debug)]
pub enum Answers<'a> {
    /// Doubles, with null for NaN.
    Numbers(&'a [f64]),
    /// True or false.
    Booleans(&'a [bool]),
    /// Strings, with null for a row that has no label.
    Labels(&'a Labels),
    /// A verbatim column of a block of a [`Stream`](crate::Stream). One from Parquet or Arrow keeps
    /// its type and its exact values. Any other is strings as typed, with null for a blank.
    Kept(&'a Table, usize),
}

/// Writes a Parquet file block by block, holding one group of rows at a time.
///
/// ```
/// use nn_data::{Answers, Format, ParquetWriter, Reader, Table};
///
/// let mut file = Vec::new();
/// let mut writer = ParquetWriter::new(&mut file, &["price".into()]);
/// writer.write(&[Answers::Numbers(&[2.5, 4.0])])?;
/// writer.write(&[Answers::Numbers(&[1.25])])?;
/// writer.finish()?;
///
/// let table = Table::read(Reader::new(&file[..], "answers.parquet", Format::Csv)?)?;
/// assert_eq!(*table.numbers(0)?, [2.5, 4.0, 1.25]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ParquetWriter<W: Write> {
    output: W,
    names: Vec<String>,
    /// Starts with the first block, which shows the types. It writes to memory, as it would need
    /// `output` to be `Send`.
    encoder: Option<(ArrowWriter<Vec<u8>>, Vec<DataType>)>,
}

impl<W: Write> ParquetWriter<W> {
    /// For columns with these `names`. The file is not valid until [`Self::finish`].
    pub fn new(output: W, names: &[String]) -> Self {
        Self { output, names: names.to_vec(), encoder: None }
    }

    /// Adds rows. There must be a column for each name, all equally long and each of the same type
    /// as in the first block.
    pub fn write(&mut self, columns: &[Answers]) -> io::Result<()> {
        let arrays = columns.iter().map(Answers::array).collect::<Result<_, _>>();
        self.write_arrays(arrays.map_err(io::Error::other)?)
    }

    /// Ends the file and flushes the output. If no block was written, the columns are of strings.
    pub fn finish(mut self) -> io::Result<()> {
        if self.encoder.is_none() {
            self.write_arrays(vec![new_empty_array(&DataType::Utf8); self.names.len()])?;
        }
        if let Some((encoder, _)) = self.encoder {
            self.output.write_all(&encoder.into_inner()?)?;
        }
        self.output.flush()
    }

    fn write_arrays(&mut self, arrays: Vec<ArrayRef>) -> io::Result<()> {
        let types = Vec::from_iter(arrays.iter().map(|array| array.data_type().clone()));
        if types.len() != self.names.len() || self.encoder.as_ref().is_some_and(|it| it.1 != types)
        {
            let fault = "the columns differ from their names, or from those of the first block";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, fault));
        }
        let columns = self.names.iter().zip(arrays).map(|(name, array)| (name, array, true));
        let batch = RecordBatch::try_from_iter_with_nullable(columns)
            .map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
        let (encoder, _) = match &mut self.encoder {
            Some(started) => started,
            none => {
                let properties = WriterProperties::builder()
                    .set_compression(Compression::SNAPPY)
                    .set_coerce_types(true)
                    .set_max_row_group_row_count(Some(GROUP_ROWS))
                    .set_max_row_group_bytes(Some(GROUP_BYTES));
                let encoder =
                    ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build()))?;
                none.insert((encoder, types))
            }
        };
        encoder.write(&batch)?;
        self.output.write_all(&std::mem::take(encoder.inner_mut()))
    }
}

impl Answers<'_> {
    fn array(&self) -> Result<ArrayRef, ArrowError> {
        Ok(match *self {
            Self::Numbers(numbers) => {
                let numbers = numbers.iter().map(|&number| (!number.is_nan()).then_some(number));
                Arc::new(Float64Array::from_iter(numbers))
            }
            Self::Booleans(values) => Arc::new(BooleanArray::from(values.to_vec())),
            Self::Labels(labels) => {
                Arc::new(StringArray::from_iter((0..labels.codes.len()).map(|row| labels.get(row))))
            }
            Self::Kept(table, column) if table.columns[column].arrays.is_empty() => {
                let texts = (0..table.rows()).map(|row| table.text(row, column));
                Arc::new(StringArray::from_iter(texts.map(|it| (!it.is_empty()).then_some(it))))
            }
            Self::Kept(table, column) => {
                let parts = table.columns[column].arrays.iter().map(storable);
                let parts = parts.collect::<Result<Vec<_>, _>>()?;
                concat(&Vec::from_iter(parts.iter().map(AsRef::as_ref)))?.slice(0, table.rows())
            }
        })
    }
}

/// The same values with no dictionary, which may differ from block to block, and not in seconds,
/// which Parquet lacks.
fn storable(array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    if let Some(dictionary) = array.as_any_dictionary_opt() {
        return storable(&take(dictionary.values(), dictionary.keys(), None)?);
    }
    Ok(match array.data_type() {
        DataType::Timestamp(TimeUnit::Second, zone) => {
            let seconds = array.as_primitive::<TimestampSecondType>();
            let millis = seconds.unary::<_, TimestampMillisecondType>(|it| it.saturating_mul(1000));
            Arc::new(millis.with_timezone_opt(zone.clone()))
        }
        DataType::Time32(TimeUnit::Second) => {
            let seconds = array.as_primitive::<Time32SecondType>();
            Arc::new(seconds.unary::<_, Time32MillisecondType>(|it| it.saturating_mul(1000)))
        }
        _ => array.clone(),
    })
}
