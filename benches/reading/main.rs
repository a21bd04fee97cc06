//! Reads one file, and prints the seconds taken and the rows found. `against_pandas.py` runs it.
//!
//! The arguments are `whole` or `streamed`, the number of threads and the file. A file named `.txt`
//! is in the text format, and one named `.idx` is IDX.

use std::env;
use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use nn_data::{Format, Idx, Kind, Options, Parser, Reader, Reading, Table};

/// The rows in a block, as in `against_pandas.py`.
const BLOCK_ROWS: usize = 1 << 16;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(env::args().skip(1).filter(|argument| argument != "--bench"));
    let [mode, threads, path] = &arguments[..] else {
        println!("benches/reading/against_pandas.py runs this benchmark");
        return Ok(());
    };
    let text = Format::Text { inputs: 20, outputs: None };
    let format = if path.ends_with(".txt") { text } else { Format::Csv };
    let options = Options { format, threads: threads.parse()?, ..Options::default() };
    // A stream is told the readings, as a model tells it those of training.
    let kept = if mode == "streamed" { readings(&Table::open(path, &options)?) } else { vec![] };

    let start = Instant::now();
    let rows = if path.ends_with(".idx") {
        black_box(Idx::open(path)?.to_matrix(|pixel| pixel as f32 / 255.0)).nrows()
    } else if mode == "streamed" {
        streamed(Reader::open(path, options)?, &kept)?
    } else {
        whole(&Table::open(path, options)?)?
    };
    println!("{} {rows}", start.elapsed().as_secs_f64());
    Ok(())
}

fn readings(table: &Table) -> Vec<Reading> {
    (0..table.header().names().len()).map(|column| table.reading(column).clone()).collect()
}

fn whole(table: &Table) -> nn_data::Result<usize> {
    for column in 0..table.header().names().len() {
        match table.kind(column) {
            Kind::Category => drop(black_box(table.labels(column))),
            _ => drop(black_box(table.values(column, table.reading(column))?)),
        }
    }
    Ok(table.rows())
}

fn streamed(reader: Reader, readings: &[Reading]) -> nn_data::Result<usize> {
    let (categories, parsed): (Vec<_>, Vec<_>) =
        (0..readings.len()).partition(|&column| readings[column].kind == Kind::Category);
    let mut stream = reader.stream(&parsed, &categories);
    let (mut parsers, mut rows) = (vec![Parser::default(); readings.len()], 0);
    while let Some(block) = stream.next_block(BLOCK_ROWS)? {
        for &column in &categories {
            black_box(block.labels_as_typed(column));
        }
        for &column in &parsed {
            black_box(parsers[column].values(block, column, &readings[column])?);
        }
        rows += block.rows();
    }
    Ok(rows)
}
