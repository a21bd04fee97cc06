//! Files as people save and type them.

mod cells;
mod files;
mod headers;
mod labels;
mod streams;
mod units;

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
