//! Files as people save and type them, and answers written as Parquet.

mod arff;
mod cells;
mod columnar;
mod files;
mod headers;
mod labels;
mod streams;
mod units;
mod workbooks;
mod writing;

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use nn_data::{Format, Options, Parser, Reader, Reading, Result, Table};

fn read(bytes: impl AsRef<[u8]>, options: impl Into<Options>) -> Result<Table> {
    Table::read(Reader::new(bytes.as_ref(), "data", options)?)
}

#[track_caller]
fn csv(text: &str) -> Table {
    read(text, Format::Csv).unwrap()
}

fn text(inputs: usize, outputs: Option<usize>) -> Format {
    Format::Text { inputs, outputs }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A column as it was inferred. `Debug` prints each bit of a number, and all NaNs alike.
fn shown(table: &Table, column: usize) -> Result<String> {
    Ok(match table.kind(column) {
        nn_data::Kind::Category => {
            let labels = table.labels(column);
            format!("{:?}", Vec::from_iter((0..table.rows()).map(|r| labels.get(r).unwrap_or(""))))
        }
        _ => format!("{:?}", table.values(column, table.reading(column))?.values),
    })
}

/// Every name, kind and cell.
fn contents(table: &Table) -> Result<Vec<String>> {
    let column = |(at, name)| Ok(format!("{name} {:?} {}", table.kind(at), shown(table, at)?));
    table.header().names().iter().enumerate().map(column).collect()
}

fn findings(table: &Table) -> Vec<String> {
    table.findings().iter().map(ToString::to_string).collect()
}

/// Asserts that reading every column fails with a message that holds `expected`.
#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, options: impl Into<Options>, expected: &str) {
    let message = read(bytes, options).and_then(|table| contents(&table)).unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

/// The first column, streamed a row at a time.
fn streamed(file: &str, options: impl Into<Options>, reading: &Reading) -> Result<String> {
    let mut stream = Reader::new(file.as_bytes(), "data", options)?.stream(&[0], &[]);
    let (mut parser, mut values) = (Parser::default(), Vec::new());
    while let Some(block) = stream.next_block(1)? {
        values.extend_from_slice(&parser.values(block, 0, reading)?.values);
    }
    Ok(format!("{values:?}"))
}

/// Asserts that blocks of any size hold the lines and cells of the whole table, in all its columns
/// and in the last alone.
#[track_caller]
fn assert_streams_alike(bytes: &[u8]) {
    let whole = read(bytes, Format::Csv).unwrap();
    let all = Vec::from_iter(0..whole.header().names().len());
    let rows = |table: &Table, columns: &[usize]| {
        let cells = |row| Vec::from_iter(columns.iter().map(|&at| table.text(row, at).to_string()));
        Vec::from_iter((0..table.rows()).map(|row| (table.line(row), cells(row))))
    };
    for (size, columns) in [(1, &all[..]), (2, &all[all.len() - 1..]), (7777, &all[..])] {
        let mut stream = Reader::new(bytes, "data", Format::Csv).unwrap().stream(columns, &[]);
        let mut streamed = Vec::new();
        while let Some(block) = stream.next_block(size).unwrap() {
            assert!(block.rows() <= size);
            streamed.extend(rows(block, &all[..columns.len()]));
        }
        assert_eq!(streamed, rows(&whole, columns));
    }
}

/// The end of a pipe on which nothing more has been sent.
struct Silent;

impl std::io::Read for Silent {
    fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
        panic!("waited for more input")
    }
}
