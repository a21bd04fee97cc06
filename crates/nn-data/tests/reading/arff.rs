//! ARFF.

use std::io::Read;

use nn_data::{Format, Kind, Mark, Options, Reader};

use crate::{Silent, assert_refused, assert_streams_alike, contents, csv, gzip, read, shown};

const PLANTS: &[u8] = b"% Caf\xe9 plants\r\n\r\n@RELATION 'two words'\r\n\
    @Attribute 'leaf size' REAL % in cm\r\n\
    @attribute\tkind{fern,'a, b',\"it's\"}\r\n\
    @attribute note string\r\n\
    @attribute seen date \"dd/MM/yyyy'T'HH:mm\"\r\n\
    @attribute cut date\r\n\
    @DATA\r\n\
    1.234, fern, 'say \\'hi\\'', 03/04/2024T18:20, 2024-01-02T03:04:05\r\n\
    % none here\r\n\r\n\
    ?,'a, b','?',?,?\r\n\
    -2e1 \"it's\" 50% 04/04/2024T00:00 2024-01-03T00:00:00 % last\r\n";

#[test]
fn it_equals_the_same_table_as_csv() {
    let typed = csv("leaf size,kind,note,seen,cut\n\
        1.234,fern,say 'hi',2024-04-03 18:20,2024-01-02 03:04:05\n\
        ,\"a, b\",?,,\n-2e1,it's,50%,2024-04-04,2024-01-03\n");
    let comma = Options { decimal: Some(Mark::Comma), ..Options::default() };
    for table in [read(PLANTS, Format::Csv), read(gzip(PLANTS), comma)].map(Result::unwrap) {
        assert_eq!(contents(&table).unwrap(), contents(&typed).unwrap());
        assert_eq!([0, 1, 2].map(|row| table.line(row)), [10, 13, 14]);
    }
    assert_streams_alike(PLANTS);
}

const HEAD: &str = "@relation r\n@attribute x numeric\n@attribute class {7,3}\n@data\n";

#[test]
fn sparse_rows_leave_out_zeros_and_first_labels() {
    let table =
        read(format!("{HEAD}{{0 2.5}}\n{{1 3}}\n{{}}\n{{0 ?, 1 3}}\n"), Format::Csv).unwrap();
    assert_eq!(shown(&table, 0).unwrap(), "[2.5, 0.0, 0.0, NaN]");
    assert_eq!(table.kind(1), Kind::Category);
    assert_eq!(shown(&table, 1).unwrap(), r#"["7", "3", "7", "3"]"#);
}

#[test]
fn a_row_on_a_pipe_comes_at_once() {
    let sent = format!("{HEAD}007,3\n");
    let reader = Reader::new(sent.as_bytes().chain(Silent), "pipe", Format::Csv).unwrap();
    assert_eq!(reader.stream(&[], &[0]).next_arrived(99).unwrap().unwrap().text(0, 0), "007");
}

#[test]
fn faults_are_placed() {
    for (rows, expected) in [
        ("1", "line 5: this row has 1 value for 2 attributes"),
        ("1,'3", "line 5: a quote is not closed"),
        ("{2 1}", "line 5: this sparse row is malformed"),
        ("{0 1", "line 5: a brace is out of place"),
        ("1,3,{2}", "line 5: this row ends in a weight"),
    ] {
        assert_refused(format!("{HEAD}{rows}\n"), Format::Csv, expected);
    }
    let bags = HEAD.replace("numeric", "relational");
    assert_refused(bags, Format::Csv, "line 2, column `x`: a relational attribute");
    assert_refused(HEAD.replace("@data\n", ""), Format::Csv, "no line `@data`");
    for end in 0..PLANTS.len() {
        read(&PLANTS[..end], Format::Csv).ok();
    }
}

#[test]
fn text_that_only_starts_like_another_format_is_csv() {
    for name in ["%fat", "@relations", "PAR1", "ARROW1", "FEA1"] {
        assert_eq!(csv(&format!("{name},y\n1,2\n")).header().names(), [name, "y"]);
    }
}
