//! CSV and the text format, as people save and type them.

use std::io::{self, Read, Write};

use flate2::{Compression, write::GzEncoder};
use nn_data::{Format, Reader, Result, Table, limits};
use rand::{SeedableRng, rngs::StdRng, seq::IndexedRandom};

fn read(bytes: impl AsRef<[u8]>, format: Format) -> Result<Table> {
    Table::read(Reader::new(bytes.as_ref(), "data", format)?)
}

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

/// Asserts that reading every column as numbers fails with a message that holds `expected`.
#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, format: Format, expected: &str) {
    let matrix = read(bytes, format).and_then(|t| t.matrix(0..t.header().names().len()));
    let message = matrix.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn everyday_variants_give_the_same_table() {
    let clean = "x,y,kind\n1.125,-2,émeu\n2.5,3,NA\n";
    let texts = [
        clean,
        clean.trim_end(),
        &clean.replace('é', "e\u{301}"),
        &format!("\u{feff}{clean}"),
        &clean.replace('\n', "\r\n"),
        &clean.replace('\n', "\r"),
        &clean.replace(',', "\t"),
        &clean.replace(',', " | "),
        &clean.replace(',', ";").replace('.', ","),
        &clean.replace('\n', ",\n\n,,,\n"),
        &format!("Birds\n\n{clean}"),
        &format!("Birds, 2024\nCounted by hand\n{clean}"),
        &format!("Birds,,\n,,\n{clean}"),
        &format!("sep=,\n{clean}"),
        "\"x\", \"y\" ,\"kind\"\n\"1,125\",\"-2\",\"émeu\"\n\"2,5\",3,NA\n",
        ",x,y,kind\n,1.125,-2,émeu\n,2.5,3,NA\n",
    ];
    let binaries = [
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        [gzip(&clean.as_bytes()[..12]), gzip(&clean.as_bytes()[12..])].concat(),
    ];
    for bytes in texts.map(Vec::from).iter().chain(&binaries) {
        let table = read(bytes, Format::Csv).unwrap();
        assert_eq!(table.header().names(), ["x", "y", "kind"], "{}", bytes.escape_ascii());
        assert_eq!(table.matrix([0, 1]).unwrap(), ndarray::array![[1.125, -2.0], [2.5, 3.0]]);
        assert_eq!(table.labels(2).unwrap().names, ["NA", "émeu"]);
    }
}

#[test]
fn faults_are_named_with_their_place() {
    for (file, expected) in [
        ("\n\n", "data: the file is empty"),
        ("1,2\n3,4\n", "--inputs"),
        ("0.05 -1 1 -1\n", "line 1: the header is missing"),
        ("a,b,a\n1,2,3\n", "line 1, column `a`: columns 1 and 3"),
        ("a,b\r\n\r\n1,2\r\n3\r\n", "line 4: this row has 1 cell but line 1 has 2"),
        ("a,b\n1,5,2\n", "line 2: this row has 3 cells but line 1 has 2"),
        ("a,b\n1,2\na,b\n", "line 3: the header appears again"),
        ("a,b\n1,\"x\n2,y\n", "line 2: a quote in cell 2"),
        ("a,b\n1,2\n1,\"x\n2,\"y\n", "line 3: a quote in cell 2"),
        ("a,b\n1,2\n3,\x1b[0m\n", r"data, line 3, column `b`: `\u{1b}[0m` is not a number"),
        ("a,b\n1,\n", "line 2, column `b`: the cell is blank"),
        ("a,b\n1,2\n1e999,2\n", "line 3, column `a`: `1e999` is not a finite number"),
        ("a;b\n1,234;2\n", "`1,234` could have decimals or a thousands separator"),
        ("a;b\n1.234;2,5\n", "`1.234` could have decimals or a thousands separator"),
        ("a\n1\n\n2\n", "line 3, column `a`: the cell is blank"),
    ] {
        assert_refused(file, Format::Csv, expected);
    }
    assert_refused(b"a,b\n1,\xe9\n", Format::Csv, "line 2: this is not UTF-8");
    assert_refused(&gzip(b"a,b\n1,2\n")[..20], Format::Csv, "gzip data is cut short");
}

#[test]
fn input_past_a_limit_is_refused() {
    assert_refused("a,".repeat(limits::COLUMNS + 1), Format::Csv, "limit of 100000 columns");
    assert_refused("1", text(1, Some(usize::MAX)), "limit of 100000 columns");
    let endless = Reader::new(io::repeat(b'a'), "data", Format::Csv);
    assert!(endless.err().unwrap().to_string().contains("bytes in a row"));
}

#[test]
fn quoted_cells_hold_anything_and_keep_line_numbers_right() {
    let table = csv("\"a;\n\",b\n\"x,\n\"\"y\"\"\",1\n3\" nail,2\n");
    assert_eq!(table.labels(0).unwrap().names, ["3\" nail", "x,\n\"y\""]);
    assert_eq!((table.line(0), table.line(1)), (3, 5));
}

#[test]
fn separators_inside_names_do_not_mislead() {
    assert_eq!(csv("w, kg;h, cm\n1,5;2,5\n").header().names(), ["w, kg", "h, cm"]);
    assert_eq!(csv("a|b,c\n1,2\n").header().names(), ["a|b", "c"]);
    assert_eq!(csv("x\n1,5\n\n").numbers(0).unwrap(), [1.5]);
}

#[test]
fn labels_compare_by_value_and_blanks_stay_apart() {
    let table = csv("a,b\n10,Nan\n2.0,1.0\n,EU\n02,\ninf,01\n");
    let (a, b) = (table.labels(0).unwrap(), table.labels(1).unwrap());
    assert_eq!(a.names, ["2", "10"]);
    assert_eq!(a.classes, [Some(1), Some(0), None, Some(0), None]);
    assert_eq!(b.names, ["1", "EU", "Nan"]);
    assert_eq!(b.classes, [Some(2), Some(0), Some(1), None, Some(0)]);
    assert_eq!([0, 1].map(|c| (table.is_text(c), table.count_numbers(c))), [(false, 3), (true, 2)]);
    assert!(table.numbers_with_gaps(0).unwrap()[2].is_nan());
}

#[test]
fn a_mistyped_name_gets_a_suggestion() {
    let table = csv("Price,area\n");
    let message = |name| table.header().find(name).unwrap_err().to_string();
    assert_eq!(table.header().find("AREA").unwrap(), 1);
    assert!(csv("Ab,aB\n").header().find("ab").is_err());
    assert!(message("pirce").ends_with("did you mean `Price`?"));
    assert!(message("b").ends_with("no column `b`; the columns are `Price`, `area`"));
}

#[test]
fn text_rows_are_lines_unless_both_widths_are_known() {
    for (file, outputs) in [
        ("0.5 1 2\n\n 3\t4  5 \n", None),
        ("0,5 1 2\n3 4 5\n", None),
        ("0.5, 1, 2\n3, 4, 5\n", None),
        ("0.5\n1 2 3\n4\n5", Some(2)),
    ] {
        let table = read(file, text(1, outputs)).unwrap();
        assert_eq!(table.header().names(), ["x1", "y1", "y2"]);
        assert_eq!(table.matrix(0..3).unwrap(), ndarray::array![[0.5, 1., 2.], [3., 4., 5.]]);
    }
    assert_refused("1 2\n3\n", text(1, None), "line 2: this row has 1 cell but line 1 has 2");
    assert_refused("1 2\n", text(3, None), "has 2 values but needs 3");
    assert_refused("1 2\n3", text(1, Some(1)), "line 2: this row has 1 value but needs 2");
    assert_refused("1\nx", text(1, Some(1)), "line 2, column `y1`: `x` is not a number");
    assert_refused("0,5\n", text(1, None), "`0,5` could be one number or two");
}

#[test]
fn a_row_is_returned_without_waiting_for_more_input() {
    struct Silent;
    impl Read for Silent {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            panic!("a pipe would block here")
        }
    }
    for (start, format) in [
        ("1\n", text(1, None)),
        ("1\n", text(1, Some(0))),
        ("a\n1\n", Format::Csv),
        ("\u{feff}a,b\r1,x\r", Format::Csv),
    ] {
        let mut reader = Reader::new(start.as_bytes().chain(Silent), "pipe", format).unwrap();
        assert_eq!(reader.next_row().unwrap().unwrap().number(0).unwrap(), 1.0);
    }
}

#[test]
fn numbers_agree_with_the_standard_parser_to_the_bit() {
    let mut rng = StdRng::seed_from_u64(0);
    let mut cell = |length| -> String {
        (0..length).map(|_| *b"00123456789..-e:/".choose(&mut rng).unwrap() as char).collect()
    };
    let cells: Vec<_> = (0..30_000).map(|index| cell(1 + index % 11)).collect();
    let file = format!("a,b\n1,2\n{},12345678\n", cells.join(",12345678\n"));
    let mut reader = Reader::new(file.as_bytes(), "data", Format::Csv).unwrap();
    reader.next_row().unwrap();
    for cell in &cells {
        let read = reader.next_row().unwrap().unwrap().number(0).ok();
        let expected = cell.parse::<f64>().ok().filter(|value| value.is_finite());
        assert_eq!(read.map(f64::to_bits), expected.map(f64::to_bits), "{cell}");
    }
}

#[test]
fn wide_rows_are_cut_at_every_separator() {
    let line = |prefix| (0..300).map(|i| format!("{prefix}{i}")).collect::<Vec<_>>().join(",");
    let table = csv(&format!("{}\n{}\n", line("c"), line("")));
    assert!(table.matrix(0..300).unwrap().into_iter().eq((0..300).map(f64::from)));
}

#[test]
fn arbitrary_text_never_panics() {
    let pieces = ["\"", "\"\"", ",", ";", "\t", " ", "\n", "\r", "1", ".", "a", "é", "\u{a0}"];
    let mut rng = StdRng::seed_from_u64(0);
    for _ in 0..3000 {
        let file: String = (0..12).map(|_| *pieces.choose(&mut rng).unwrap()).collect();
        for format in [Format::Csv, text(1, None), text(1, Some(1))] {
            match read(&file, format) {
                Ok(table) => assert!(table.rows() <= 12),
                Err(error) => assert!(!error.to_string().contains(char::is_control)),
            }
        }
    }
}
