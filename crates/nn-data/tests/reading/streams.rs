//! Streams, and that neither blocks, reads nor threads change a result.

use std::io::{self, Read};

use nn_data::{Finding, Format, Kind, Options, Parser, Reader, Stream, Table};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::{Silent, contents, csv, read, shown, streamed, text};

#[test]
fn a_row_is_returned_without_waiting_for_more_input() {
    for (start, format) in [
        ("1\n", text(1, None)),
        ("1\n", text(1, Some(0))),
        ("1 3 2\n", text(3, None)),
        ("a\n1\n", Format::Csv),
        ("\u{feff}a,b\r1,x\r", Format::Csv),
    ] {
        let reader = Reader::new(start.as_bytes().chain(Silent), "pipe", format).unwrap();
        let mut stream = reader.stream(&[0], &[]);
        assert_eq!(*stream.next_block(1).unwrap().unwrap().numbers(0).unwrap(), [1.0]);
    }
}

#[test]
fn a_row_of_text_is_returned_without_waiting_either() {
    for (start, expected) in [("a,b\nx y,\n", "x y"), ("a\n3 May 2024\n", "3 May 2024")] {
        let reader = Reader::new(start.as_bytes().chain(Silent), "pipe", Format::Csv).unwrap();
        assert_eq!(reader.stream(&[], &[0]).next_block(1).unwrap().unwrap().text(0, 0), expected);
    }
}

#[test]
fn the_rows_that_have_arrived_whole_come_in_one_block() {
    for (start, rest, format) in [
        ("a\n1\n2\n3", "4\n", Format::Csv),
        ("a,b\r\n1,x\r\n\r\n2,x\r\n34,\"y\r\n", "z\"", Format::Csv),
        ("1\n2\n3", "4", text(1, None)),
        ("1 0\n2\n0 34\n", "0\n", text(1, Some(1))),
        ("3 1 1\n1\n0\n2\n0\n34\n", "0\n", Format::Csv),
    ] {
        let open =
            |input: Box<dyn Read>| Reader::new(input, "pipe", format).unwrap().stream(&[0], &[]);
        let mut stream = open(Box::new(start.as_bytes().chain(Silent)));
        assert_eq!(*stream.next_arrived(99).unwrap().unwrap().numbers(0).unwrap(), [1.0, 2.0]);

        let mut stream = open(Box::new(start.as_bytes().chain(rest.as_bytes())));
        let next = || Some(stream.next_arrived(99).unwrap()?.numbers(0).unwrap().to_vec());
        let blocks = Vec::from_iter(std::iter::from_fn(next));
        assert_eq!(blocks, [vec![1.0, 2.0], vec![34.0]], "{start:?}");
    }
}

#[test]
fn the_rows_that_arrived_before_a_faulty_one_come_first() {
    for good in [2, 150] {
        let in_csv = [&b"3"[..], b"3,0,0", b"\"3,0", b"\xff,0"];
        let in_csv = in_csv.map(|bad| ("a,b\n", "1,1\n", bad, Format::Csv));
        let in_text = ("", "1 1\n", &b"3 x"[..], text(1, Some(1)));
        for (header, row, bad, format) in in_csv.into_iter().chain([in_text]) {
            let above = header.to_string() + &row.repeat(good);
            let file = [above.as_bytes(), bad, b"\n", row.as_bytes()].concat();
            let mut stream = Reader::new(&file[..], "pipe", format).unwrap().stream(&[0, 1], &[]);
            let block = stream.next_arrived(999).unwrap().unwrap();
            assert_eq!(block.rows(), good, "{}", bad.escape_ascii());
            (0..2).for_each(|place| assert_eq!(*block.numbers(place).unwrap(), vec![1.0; good]));
            let line = stream.next_arrived(999).unwrap_err().line();
            assert_eq!(line, Some(above.lines().count() as u64 + 1));
        }
    }
}

#[test]
fn each_row_in_is_a_row_out() {
    let lined_up = Options { keep_empty_rows: true, ..Options::default() };
    for (file, options) in [
        ("a\n1\n\n2\n", Format::Csv.into()),
        ("1\n\n2\n", text(1, None).into()),
        ("a,b\n1,\"1,234\"\n,\n\n2,€3\nSource: none\n", lined_up),
    ] {
        assert_eq!(streamed(file, options, &Kind::Number.into()).unwrap(), "[1.0, NaN, 2.0]");
    }
}

#[test]
fn a_later_row_cannot_change_a_reading_unnoticed() {
    for (trained, file, expected) in [
        ("2.5", "a\tb\n1.234\t0\n2,5\t0\n", "line 3, column `a`: the rows from here on contradict"),
        ("13/04/2024", "a\n03/04/2024\n04/13/2024\n", "with `date_order: dmy`"),
        ("2.5", "a\n$1\n£1\n", "both `$` and `£`"),
    ] {
        let reading = csv(&format!("a\n{trained}\n")).reading(0).clone();
        let message = streamed(file, Format::Csv, &reading).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

/// Gives its bytes in pieces of random sizes.
struct Pieces<'a>(&'a [u8], StdRng, usize);

impl Read for Pieces<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = self.1.random_range(1..=self.2).min(buffer.len());
        self.0.read(&mut buffer[..most])
    }
}

fn random_file(rng: &mut StdRng, rows: usize) -> String {
    let end = *["\n", "\r\n", "\r"].choose(rng).unwrap();
    let mut file = format!("\u{feff}amount;day;flag;word;id{end}1.000,5;31/1/2020;y;a;0{end}");
    for row in 1..rows {
        let amounts = [
            format!("{:.3}", rng.random_range(-2000.0..2000.0)).replace('.', ","),
            format!("{}.{:03} €", rng.random_range(1..1000), rng.random_range(0..1000)),
            rng.random::<f64>().to_string().replace('.', ","),
            ["", "NA", "#REF!", "inf", "7"].choose(rng).unwrap().to_string(),
        ];
        let amount = amounts.choose(rng).unwrap();
        let day = format!("{}/{}/2021", rng.random_range(1..29), rng.random_range(1..13));
        let flag = ["yes", "No", "?"].choose(rng).unwrap();
        let words = ["NA", "é", "e\u{301}", "\"a;\n\"\"b\"\"\"", "", "01", "1,0", "2,125", "3\" x"];
        let (word, gap) = (words.choose(rng).unwrap(), end.repeat(1 + row % 50 / 49));
        file += &format!("{amount};{day};{flag};{word};{row:07}{gap}");
    }
    file
}

#[test]
fn streams_and_tables_agree_however_the_work_is_cut() {
    let mut rng = StdRng::seed_from_u64(0);
    for (rows, piece, block) in [(200, 1, 1), (500, 7, 13), (40_000, 99_999, 17_001)] {
        let file = random_file(&mut rng, rows);
        let whole = read(&file, Options { threads: 1, ..Options::default() }).unwrap();
        let kinds = [Kind::Number, Kind::Date, Kind::Boolean, Kind::Category];
        assert_eq!(([0, 1, 2, 3].map(|c| whole.kind(c)), whole.rows()), (kinds, rows));
        for threads in 1..=3 {
            let open = || {
                let input = Pieces(file.as_bytes(), StdRng::seed_from_u64(threads as u64), piece);
                Reader::new(input, "data", Options { threads, ..Options::default() }).unwrap()
            };
            assert!(contents(&Table::read(open()).unwrap()).unwrap() == contents(&whole).unwrap());

            let mut stream = open().stream(&[0, 1, 2, 3], &[4]);
            let mut parsers = [Parser::default(); 3];
            let (mut values, mut labels) = ([vec![], vec![], vec![]], Vec::<String>::new());
            let next = if threads == 3 { Stream::next_arrived } else { Stream::next_block };
            while let Some(block) = next(&mut stream, block).unwrap() {
                let words = block.labels_as_typed(3);
                for row in 0..block.rows() {
                    assert_eq!(block.line(row), whole.line(labels.len()));
                    assert!(
                        labels.is_empty() || block.text(row, 4) == format!("{:07}", labels.len())
                    );
                    labels.push(words.get(row).unwrap_or("").into());
                }
                for (column, parser) in parsers.iter_mut().enumerate() {
                    let read = parser.values(block, column, whole.reading(column)).unwrap();
                    values[column].extend_from_slice(&read.values);
                }
            }
            (0..3).for_each(|c| assert!(format!("{:?}", values[c]) == shown(&whole, c).unwrap()));
            assert!(format!("{labels:?}") == shown(&whole, 3).unwrap());
        }
    }
}

#[test]
fn the_first_fault_is_the_one_reported_on_any_number_of_threads() {
    let rows = "1.5,2.5\n".repeat(50_000);
    for threads in 1..=3 {
        let file = format!("a,b\n{rows}a remark\n{}{rows}1,2,3\n", "\n".repeat(300_000));
        let error = read(file, Options { threads, ..Options::default() }).unwrap_err();
        assert_eq!(error.line(), Some(50_002));
    }
}

#[test]
fn a_long_column_survives_each_move() {
    let file = (0..700_000).fold(String::from("a\n"), |file, row| file + &row.to_string() + "\n");
    let table = csv(&file);
    assert!(table.numbers(0).unwrap().iter().copied().eq((0..700_000).map(f64::from)));
}

#[test]
fn progress_counts_the_bytes_of_the_file() {
    let path = format!("{}/progress.csv", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, "a,b\n1,2\n").unwrap();
    let reader = Reader::open(&path, Format::Csv).unwrap();
    let progress = reader.progress();
    Table::read(reader).unwrap();
    assert_eq!((progress.bytes(), progress.total()), (8, Some(8)));
}

#[test]
fn damaged_text_never_panics() {
    let mut rng = StdRng::seed_from_u64(0);
    let samples = [
        &random_file(&mut rng, 5),
        "Title,,\na,b,c\n\"($1,200.50)\",2024-03-25T18:00:00+02:00,5 %\n1,Mar 3rd 24,2\nTotal,,3\n",
        "2 2 1\n0 1\n1\n1 1\n0\n",
        "sep=;\nx\n1/2/03 4:05 pm\n",
    ];
    let pieces = ["\"", ",", ";", "\t", " ", "\n", "\r", "9999999999", ".", ":", "-", "é", "€", ""];
    for _ in 0..5000 {
        let mut file = samples.choose(&mut rng).unwrap().as_bytes().to_vec();
        for _ in 0..rng.random_range(1..5) {
            let at = rng.random_range(0..=file.len());
            let end = file.len().min(at + rng.random_range(0..4));
            file.splice(at..end, pieces.choose(&mut rng).unwrap().bytes());
        }
        for format in [Format::Csv, text(1, None), text(1, Some(1))] {
            let all_forms = |table: Table| {
                for column in 0..table.header().names().len() {
                    assert_eq!(table.labels(column).codes.len(), table.rows());
                    assert_eq!(table.words(column).codes.len(), table.rows());
                    for kind in [Kind::Boolean, Kind::Date, Kind::NumberAndWord, Kind::Number] {
                        assert!(
                            !table
                                .values(column, &kind.into())?
                                .values
                                .iter()
                                .any(|v| v.is_infinite())
                        );
                    }
                }
                Ok(())
            };
            if let Err(error) = read(&file, format).and_then(all_forms) {
                assert!(!error.to_string().contains(char::is_control));
            }
        }
    }
}

#[test]
fn units_and_totals_keep_their_rows_and_are_pointed_out() {
    let file = "id,a\n,kg\ntotal,1\nb,2\nGrand total,3\nSource: none,\n";
    let options = Options { keep_empty_rows: true, ..Options::default() };
    for block_rows in [1, 100] {
        let reader = Reader::new(file.as_bytes(), "data", &options).unwrap();
        let mut stream = reader.stream(&[], &[1]);
        let blocks = std::iter::from_fn(|| Some(stream.next_block(block_rows).unwrap()?.rows()));
        assert_eq!(blocks.sum::<usize>(), 5);
        let kept = |line, what| Finding::Kept { line, what };
        assert_eq!(stream.findings(), [kept(2, "units"), kept(5, "totals")]);
    }
}
