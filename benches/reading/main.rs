//! Reads one file, and prints the seconds taken and the rows found. `against_pandas.py` runs it.
//!
//! The arguments are `whole` or `streamed`, the number of threads and the file.

use std::env;
use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use nn_data::{Kind, Options, Reader, Table, Want};

/// The rows in a block, as in `against_pandas.py`.
const BLOCK_ROWS: usize = 1 << 16;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(env::args().skip(1).filter(|argument| argument != "--bench"));
    let [mode, threads, path] = &arguments[..] else {
        println!("benches/reading/against_pandas.py runs this benchmark");
        return Ok(());
    };
    let start = Instant::now();
    let reader = Reader::open(path, Options { threads: threads.parse()?, ..Options::default() })?;
    let rows = if mode == "whole" { whole(reader)? } else { streamed(reader)? };
    println!("{} {rows}", start.elapsed().as_secs_f64());
    Ok(())
}

fn whole(reader: Reader) -> nn_data::Result<usize> {
    let table = Table::read(reader)?;
    for column in 0..table.header().names().len() {
        match table.kind(column) {
            Kind::Category => drop(black_box(table.labels(column))),
            _ => drop(black_box(table.values(column, table.reading(column))?)),
        }
    }
    Ok(table.rows())
}

fn streamed(reader: Reader) -> nn_data::Result<usize> {
    let want = |name: &String| match name.starts_with("word") {
        true => Want::Labels(Kind::Category),
        false => Want::Values(Kind::Number.into()),
    };
    let wanted = Vec::from_iter(reader.header().names().iter().map(want).enumerate());
    let (mut stream, mut rows) = (reader.stream(wanted), 0);
    while let Some(block) = stream.next_block(BLOCK_ROWS)? {
        rows += black_box(block).rows();
    }
    Ok(rows)
}
