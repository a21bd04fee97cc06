//! CSV, the text format and FANN's, plain or packed: whole and streamed, each column in each form.
//!
//! The last three bytes choose the options, so any file with three more bytes is a seed.

#![no_main]

use std::fmt::Display;
use std::sync::LazyLock;

use nn_data::{
    DateOrder, Format, Kind, Labels, Mark, Options, Parser, Reader, Reading, Result, Stream, Table,
    Values,
};

const KINDS: [Kind; 6] =
    [Kind::Number, Kind::Boolean, Kind::Date, Kind::Time, Kind::Category, Kind::NumberAndWord];
/// Further columns would take time and reach nothing new.
const COLUMNS: usize = 8;
static KILOGRAMS: LazyLock<Reading> = LazyLock::new(|| {
    let reader = Reader::new(&b"mass\n2.5 kg\n"[..], "training", Format::Csv);
    reader.and_then(Table::read).unwrap().reading(0).clone()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((file, &choices)) = input.split_last_chunk::<3>() else { return };
    let (options, block_rows) = options(choices.map(usize::from));
    let open = || Reader::new(file, "data", &options);
    let table = open().and_then(Table::read).map(|table| check_table(&table));
    let stream =
        open().and_then(|reader| check_stream(reader, block_rows, usize::from(choices[2] >> 3)));
    [table, stream].into_iter().filter_map(Result::err).for_each(check_message);
});

fn options([layout, notation, rest]: [usize; 3]) -> (Options, usize) {
    let inputs = layout >> 2 & 3;
    let options = Options {
        format: match layout & 3 {
            0 | 1 => Format::Csv,
            2 => Format::Text { inputs, outputs: None },
            _ => Format::Text { inputs, outputs: Some(layout >> 4 & 3) },
        },
        decimal: [Mark::Point, Mark::Comma].get((notation & 3) ^ 3).copied(),
        date_order: [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd]
            .get((notation >> 2 & 3) ^ 3)
            .copied(),
        encoding: ["windows-1252", "utf-16le"].get((notation >> 4) ^ 15).map(|&name| name.into()),
        missing: if layout & 64 == 0 { vec![] } else { vec!["-1".into(), "x".into()] },
        names: if layout & 128 == 0 { vec![] } else { vec!["y".into(), "x*".into()] },
        sheet: None,
        keep_empty_rows: rest & 1 == 1,
        threads: 1,
    };
    (options, [1000, 1, 2, 7][rest >> 1 & 3])
}

fn check_table(table: &Table) {
    table.findings().iter().for_each(check_message);
    table.header().find("y").map_err(check_message).ok();
    for column in 0..table.header().names().len().min(COLUMNS) {
        table.numbers(column).map_err(check_message).ok();
        let kinds = KINDS.map(Reading::from);
        for reading in kinds.iter().chain([table.reading(column), &KILOGRAMS]) {
            match table.values(column, reading) {
                Ok(values) => check_values(&values, table.rows()),
                Err(error) => check_message(error),
            }
        }
        for labels in [table.labels(column), table.words(column)] {
            check_labels(&labels, table.rows());
        }
    }
}

/// The `choice` picks one reading, since a column that fails under any ends the stream, whether
/// blocks are waited for, and whether cells stay text.
fn check_stream(reader: Reader, block_rows: usize, choice: usize) -> Result<()> {
    let reading = KINDS.get(choice & 7).map_or(KILOGRAMS.clone(), |&kind| kind.into());
    let next = if choice & 8 == 0 { Stream::next_block } else { Stream::next_arrived };
    let columns = Vec::from_iter(0..reader.header().names().len().min(COLUMNS));
    let mut stream = reader.stream(&columns, if choice & 16 == 0 { &[] } else { &columns });
    let (mut parsers, mut line) = ([Parser::default(); COLUMNS], 0);
    while let Some(block) = next(&mut stream, block_rows)? {
        let last = block.rows() - 1;
        assert!(block.rows() <= block_rows && line <= block.line(0));
        line = block.line(last);
        for &column in &columns {
            check_values(&parsers[column].values(block, column, &reading)?, block.rows());
            check_labels(&block.labels_as_typed(column), block.rows());
            assert!(!block.text(last, column).contains('\0'));
        }
    }
    stream.findings().iter().for_each(check_message);
    Ok(())
}

fn check_values(read: &Values, rows: usize) {
    assert_eq!(read.values.len(), rows);
    assert_eq!(read.values.iter().filter(|value| value.is_nan()).count(), read.missing);
    assert!(!read.values.iter().any(|value| value.is_infinite()));
}

fn check_labels(labels: &Labels, rows: usize) {
    assert_eq!(labels.codes.len(), rows);
    assert!((0..rows).all(|row| labels.get(row).is_some() != (labels.codes[row] == Labels::BLANK)));
    labels.lookalikes();
}

/// Whatever it quotes from the file, a message is one short line that cannot steer a terminal.
fn check_message(message: impl Display) {
    let message = message.to_string();
    assert!(message.len() < 10_000 && !message.contains(char::is_control), "{message:?}");
}
