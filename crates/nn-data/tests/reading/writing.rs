//! Answers as Parquet.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use nn_data::{Answers, Format, ParquetWriter, Reader};
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

use crate::columnar::{batch, forms};
use crate::{csv, read};

fn decoded(file: Vec<u8>) -> RecordBatch {
    ParquetRecordBatchReader::try_new(bytes::Bytes::from(file), 99)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
}

/// All columns of `input`, kept and written two rows at a time.
fn kept(input: &[u8]) -> RecordBatch {
    let (reader, mut file) = (Reader::new(input, "data", Format::Csv).unwrap(), Vec::new());
    let mut writer = ParquetWriter::new(&mut file, reader.header().names());
    let all = Vec::from_iter(0..reader.header().names().len());
    let mut stream = reader.stream(&[], &all);
    while let Some(block) = stream.next_block(2).unwrap() {
        writer.write(&Vec::from_iter(all.iter().map(|&at| Answers::Kept(block, at)))).unwrap();
    }
    writer.finish().unwrap();
    decoded(file)
}

#[test]
fn gaps_are_nulls() {
    let (labels, mut file) = (csv("a,b\ncat,1\n,2\n").labels(0), Vec::new());
    let mut writer = ParquetWriter::new(&mut file, &["y".into(), "kind".into()]);
    writer.write(&[Answers::Numbers(&[f64::NAN, 0.1]), Answers::Labels(&labels)]).unwrap();
    assert!(writer.write(&[Answers::Labels(&labels), Answers::Labels(&labels)]).is_err());
    assert!(writer.write(&[Answers::Numbers(&[1.0]), Answers::Labels(&labels)]).is_err());
    writer.finish().unwrap();
    let expected = batch! {
        "y": Float64Array::from(vec![None, Some(0.1)]),
        "kind": StringArray::from(vec![Some("cat"), None]),
    };
    assert_eq!(decoded(file).columns(), expected.columns());
}

#[test]
fn kept_columns_keep_their_types_and_values() {
    let kinds = [Some("a"), None, Some("b"), Some("a")];
    let plain = batch! {
        "id": Int64Array::from(vec![Some(i64::MAX), None, Some(1), Some(2)]),
        "at": TimestampNanosecondArray::from(vec![1, 2, 3, i64::MAX]).with_timezone("+02:00"),
        "code": StringArray::from(vec![" 007", "", "1.0", "x"]),
    };
    for bytes in forms(&plain, 3) {
        assert_eq!(kept(&bytes).columns(), plain.columns());
    }
    for bytes in forms(&batch! { "kind": DictionaryArray::<Int8Type>::from_iter(kinds) }, 3) {
        assert_eq!(
            kept(&bytes).columns(),
            batch! { "kind": StringArray::from_iter(kinds) }.columns()
        );
    }
    let typed = batch! { "id": StringArray::from(vec![Some("007"), None, Some("1.50")]) };
    assert_eq!(kept(b"id\n007\n\n1.50\n").columns(), typed.columns());
}

#[test]
fn a_kept_cell_has_all_its_digits_as_text() {
    let amount =
        Decimal128Array::from(vec![1_234_567_890_123_456_789_012]).with_precision_and_scale(30, 2);
    let rows = batch! { "at": TimestampNanosecondArray::from(vec![123_456_789]), "amount": amount.unwrap() };
    for bytes in forms(&rows, 1) {
        let mut stream = Reader::new(&bytes[..], "data", Format::Csv).unwrap().stream(&[], &[0, 1]);
        let block = stream.next_block(1).unwrap().unwrap();
        assert_eq!(
            [block.text(0, 0), block.text(0, 1)],
            ["1970-01-01T00:00:00.123456789", "12345678901234567890.12"]
        );
    }
}

#[test]
fn a_file_may_have_no_rows() {
    let mut file = Vec::new();
    ParquetWriter::new(&mut file, &["y".into()]).finish().unwrap();
    let table = read(file, Format::Csv).unwrap();
    assert_eq!((table.rows(), table.header().names()), (0, &["y".to_string()][..]));
}

#[test]
fn rows_reach_the_output_before_the_end() {
    let numbers = Vec::from_iter((0..100_000).map(f64::from));
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/answers.parquet");
    let file = std::fs::File::create(path).unwrap();
    let mut writer = ParquetWriter::new(&file, &["y".into()]);
    (0..3).for_each(|_| writer.write(&[Answers::Numbers(&numbers)]).unwrap());
    assert!(file.metadata().unwrap().len() > 0);
    writer.finish().unwrap();
    let table = nn_data::Table::open(path, Format::Csv).unwrap();
    assert!(*table.numbers(0).unwrap() == numbers.repeat(3));
}
