//! Parquet and Arrow.

use std::io::Read;
use std::sync::Arc;

use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use arrow_ipc::writer::{FileWriter, StreamWriter};
use nn_data::{Format, Kind, Options, Reader, Table};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use rand::{Rng, SeedableRng, rngs::StdRng};

use crate::{Silent, assert_refused, assert_streams_alike, contents, csv, findings, gzip, read};

macro_rules! batch {
    ($($name:literal: $array:expr),* $(,)?) => {
        RecordBatch::try_from_iter_with_nullable([$(($name, Arc::new($array) as ArrayRef, true)),*])
            .unwrap()
    };
}
pub(crate) use batch;

fn parquet(batch: &RecordBatch, group_rows: usize, codec: Compression) -> Vec<u8> {
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(group_rows));
    let properties = Some(properties.set_compression(codec).build());
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), properties).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

/// As Parquet, an Arrow file and an Arrow stream, each in parts of so many `rows`.
pub fn forms(batch: &RecordBatch, rows: usize) -> [Vec<u8>; 3] {
    let mut file = FileWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    let mut stream = StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    for start in (0..batch.num_rows()).step_by(rows) {
        let part = batch.slice(start, rows.min(batch.num_rows() - start));
        file.write(&part).and_then(|()| stream.write(&part)).unwrap();
    }
    let [file, stream] = [file.into_inner(), stream.into_inner()].map(Result::unwrap);
    [parquet(batch, rows, Compression::SNAPPY), file, stream]
}

fn every_type() -> (RecordBatch, Table) {
    let moments = vec![Some(1_712_168_405_123_000), None, Some(-1_500_000)];
    let amounts = [Some(1999), None, Some(123_456_789_012_345_678_901_234_567)];
    let batch = batch! {
        "small": Int8Array::from(vec![Some(-5), None, Some(7)]),
        "id": UInt64Array::from(vec![u64::MAX, u64::MAX - 1, 3]),
        "double": Float64Array::from(vec![0.1, f64::NAN, f64::INFINITY]),
        "single": Float32Array::from(vec![Some(0.5), Some(-2.25), None]),
        "amount": Decimal128Array::from_iter(amounts).with_precision_and_scale(30, 2).unwrap(),
        "open": BooleanArray::from(vec![Some(true), None, Some(false)]),
        "name": StringArray::from(vec![Some("NA"), None, Some("007")]),
        "large": LargeStringArray::from(vec!["2 kg", "3 kg", ""]),
        "view": StringViewArray::from(vec!["a text of over twelve bytes", "b", "b"]),
        "bytes": BinaryArray::from_vec(vec![b"a", b"\xff", b"a"]),
        "kind": DictionaryArray::<Int8Type>::from_iter([Some("cat"), None, Some("dog")]),
        "day": Date32Array::from(vec![Some(19_816), Some(-1), None]),
        "moment": TimestampMicrosecondArray::from(moments).with_timezone("Asia/Tokyo"),
        "time": Time32MillisecondArray::from(vec![30_000_100, 0, 61_000]),
        "lasted": DurationSecondArray::from(vec![-5400, 108_000, 1]),
        "nothing": NullArray::new(3),
    };
    let typed = csv(
        "small,id,double,single,amount,open,name,large,view,bytes,kind,day,moment,time,lasted,nothing\n\
         -5,18446744073709551615,0.1,0.5,19.99,true,NA,2 kg,a text of over twelve bytes,a,cat,\
         2024-04-03,2024-04-03T18:20:05.123Z,08:20:00.1,-01:30:00,\n\
         ,18446744073709551614,,-2.25,,,,3 kg,b,\u{fffd},,1969-12-31,,00:00:00,30:00:00,\n\
         7,3,inf,,1.23456789012345678901234567e24,false,007,,b,a,dog,,1969-12-31 23:59:58.5,\
         00:01:01,00:00:01,\n",
    );
    (batch, typed)
}

#[test]
fn each_form_equals_the_same_table_as_csv() {
    let (batch, typed) = every_type();
    for bytes in forms(&batch, 2) {
        for table in [read(&bytes, Format::Csv), read(gzip(&bytes), Format::Csv)] {
            let table = table.unwrap();
            assert_eq!(contents(&table).unwrap(), contents(&typed).unwrap());
            assert_eq!([0, 2].map(|row| table.line(row)), [1, 3]);
        }
        assert_streams_alike(&bytes);
    }
}

#[test]
fn each_codec_is_read() {
    let (batch, typed) = every_type();
    for codec in ["uncompressed", "gzip(6)", "zstd(3)", "lz4", "lz4_raw", "brotli(1)"] {
        let table = read(parquet(&batch, 9, codec.parse().unwrap()), Format::Csv).unwrap();
        assert_eq!(contents(&table).unwrap(), contents(&typed).unwrap());
    }
}

#[test]
fn the_schema_tells_labels_nested_columns_and_an_index() {
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)]), None]);
    let grades = Arc::new(Int64Array::from(vec![10, 20]));
    let batch = batch! {
        "tags": lists.clone(),
        "grade": DictionaryArray::new(Int8Array::from(vec![1, 0]), grades),
        "digits": StringArray::from(vec!["10", "20"]),
        "__index_level_0__": Int64Array::from(vec![4, 9]),
    };
    for bytes in forms(&batch, 9) {
        let table = read(&bytes, Format::Csv).unwrap();
        assert_eq!(table.header().names(), ["grade", "digits", "(column 3)"]);
        assert_eq!([table.kind(0), table.kind(1)], [Kind::Category, Kind::Number]);
        assert_eq!(
            findings(&table),
            ["left out the column `tags`, whose cells are not single values"]
        );
        assert_streams_alike(&bytes);
    }
    for bytes in forms(&batch! { "tags": lists }, 9) {
        assert_refused(bytes, Format::Csv, "every column is nested");
    }
    for bytes in forms(&batch.slice(0, 0), 9) {
        assert_eq!(read(bytes, Format::Csv).unwrap().rows(), 0);
    }
}

#[test]
fn a_long_file_on_disk_is_the_same_on_any_threads() {
    let rows = || 0..60_000;
    let word = |row: i32| (row % 11 > 0).then(|| format!("{}w", row % 5 + row / 25_000));
    let batch = batch! {
        "x": Float64Array::from_iter(rows().map(|row| (row % 7 > 0).then_some(row.into()))),
        "word": StringArray::from_iter(rows().map(word)),
    };
    let [bytes, arrow, _] = forms(&batch, 25_000);
    let expected = contents(&read(&arrow, Format::Csv).unwrap()).unwrap();
    for (bytes, threads) in [(&bytes, 1), (&bytes, 3), (&gzip(&bytes), 2), (&arrow, 2)] {
        let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/long.parquet");
        std::fs::write(path, bytes).unwrap();
        let reader = Reader::open(path, Options { threads, ..Options::default() }).unwrap();
        let progress = reader.progress();
        assert!(contents(&Table::read(reader).unwrap()).unwrap() == expected);
        assert!(progress.bytes() > progress.total().unwrap() * 9 / 10);
    }
    assert_streams_alike(&bytes);
}

#[test]
fn the_columns_of_a_wide_file_stay_in_order() {
    let column =
        |at: i32| (format!("x{at}"), Arc::new(Int32Array::from(vec![at, -at])) as ArrayRef);
    let [bytes, ..] = forms(&RecordBatch::try_from_iter((0..150).map(column)).unwrap(), 1);
    let table = read(bytes, Format::Csv).unwrap();
    assert!((0..150).all(|at| *table.numbers(at).unwrap() == [at as f64, -(at as f64)]));
}

#[test]
fn a_batch_on_a_pipe_comes_at_once() {
    let [.., stream] = forms(&batch! { "x": Int32Array::from(vec![1, 2]) }, 9);
    // The last eight bytes mark the end.
    let pipe = stream[..stream.len() - 8].chain(Silent);
    let mut stream = Reader::new(pipe, "pipe", Format::Csv).unwrap().stream(&[0], &[]);
    assert_eq!(stream.next_arrived(99).unwrap().unwrap().rows(), 2);
}

#[test]
fn too_many_cells_are_refused_before_they_are_stored() {
    let batch = batch! { "x": NullArray::new(600_000_000) };
    let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(&batch).unwrap();
    assert_refused(writer.into_inner().unwrap(), Format::Csv, "limit of 500000000 cells");
}

#[test]
fn a_damaged_file_never_panics() {
    let mut rng = StdRng::seed_from_u64(0);
    for sound in forms(&every_type().0, 2) {
        assert_refused(&sound[..sound.len() - 20], Format::Csv, "cut short or damaged");
        for _ in 0..500 {
            let mut bytes = sound.clone();
            bytes[rng.random_range(0..sound.len())] = rng.random();
            read(bytes, Format::Csv).and_then(|table| contents(&table)).ok();
        }
    }
}
