//! The shape of a file: its header, its rows and its foot.

use std::io;

use nn_data::{Format, Options, Reader, limits};

use crate::{assert_refused, contents, csv, findings, gzip, read, shown, text};

#[test]
fn everyday_variants_give_the_same_table() {
    let clean = "x,y,kind\n1.125,-2,émeu\n2.5,3,NA\n1200,7,cat\n";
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
        &format!("Birds,,\nSizes,,\n{clean}"),
        &format!("Birds;;\nYear;2024;\n{}", clean.replace(',', ";")),
        &format!("sep=,\n{clean}"),
        &format!("\u{feff}sep=:\r\n{}", clean.replace(',', ":")),
        &format!("{clean}Total,8,\n"),
        &format!("{clean}\nSource: a survey, 2024\n* rounded\n"),
        &format!("{clean},,\n1203.625,8,\nSource: a survey,,\n").replace("1203.625,8", "Sum,8"),
        "\"x\", \"y\" ,\"kind\"\n\"1,125\",\"-2\",\"émeu\"\n\"2,5\",3,NA\n\"1.200,0\",7,cat\n",
        ",x,y,kind\n,1.125,(2),émeu\n,2.5,+3,NA\n,\"1,200\",7e0,cat\n",
    ];
    let binaries = [
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        [gzip(&clean.as_bytes()[..12]), gzip(&clean.as_bytes()[12..])].concat(),
    ];
    let expected = [
        "x Number [1.125, 2.5, 1200.0]",
        "y Number [-2.0, 3.0, 7.0]",
        r#"kind Category ["émeu", "NA", "cat"]"#,
    ];
    for bytes in texts.map(Vec::from).iter().chain(&binaries) {
        let found = read(bytes, Format::Csv).and_then(|table| contents(&table));
        let found = found.unwrap_or_else(|error| vec![error.to_string()]);
        assert_eq!(found, expected, "{}", bytes.escape_ascii());
    }
}

#[test]
fn other_encodings_are_named_and_never_guessed() {
    let (file, named) = (b"t \xb0C,b\n1,\xe9\n", |name: &str| Options {
        encoding: Some(name.into()),
        ..Options::default()
    });
    let table = read(file, named("Latin1")).unwrap();
    assert_eq!(contents(&table).unwrap(), ["t °C Number [1.0]", r#"b Category ["é"]"#]);
    assert_refused(file, Format::Csv, "line 1: this is not UTF-8");
    assert_refused(b"a,b\n1,2\n1,\xe9\n", named("utf-8"), "line 3: this is not UTF-8");
    assert_refused(b"a\0,\0b\0", Format::Csv, "`encoding: windows-1252`");
    assert_refused(file, named("ansi"), "`ansi` is not an encoding");
}

#[test]
fn faults_are_named_with_their_place() {
    for (file, expected) in [
        ("\n\n", "data: the file is empty"),
        ("1,2\n3,4\n", "`inputs`"),
        ("0.05 -1 1 -1\n", "line 1: the header is missing"),
        ("a,b,a\n1,2,3\n", "line 1, column `a`: columns 1 and 3"),
        ("a,b\r\n\r\n1,2\r\n3\r\n", "line 4: this row has 1 cell but line 1 has 2"),
        ("a,b\n1,2\ncat\n", "line 3: this row has 1 cell but line 1 has 2"),
        ("a,b\n1,2\nsecond part\n3,4\n", "line 3: this row has 1 cell but line 1 has 2"),
        ("a,b\n1,5,2\n", "line 2: this row has 3 cells but line 1 has 2"),
        ("a,b,\n1,2,\n1,5,2,\n", "line 3: this row has 4 cells"),
        ("a,b\n1,2\n\u{feff}a,b\n", "line 3: the header appears again"),
        ("a,b\n1,\"x\n2,y\n", "line 2: a quote in cell 2"),
        ("a,b\n1,2\n1,\"x\n2,\"y\n", "line 3: a quote in cell 2"),
    ] {
        assert_refused(file, Format::Csv, expected);
    }
    assert_refused(&gzip(b"a,b\n1,2\n")[..20], Format::Csv, "gzip data is cut short");
    for (file, expected) in [
        ("a,b\n1,2\n3,\x1b[0m\n", r"data, line 3, column `b`: `\u{1b}[0m` is not a number"),
        ("a,b\n1,\n", "line 2, column `b`: the cell is blank"),
        ("a,b\n1,2\n1e999,2\n", "line 3, column `a`: `1e999` is not a finite number"),
    ] {
        let message = csv(file).matrix([0, 1]).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    assert_refused("a,".repeat(limits::COLUMNS + 1), Format::Csv, "limit of 100000 columns");
    assert_refused("1", text(1, Some(usize::MAX)), "limit of 100000 columns");
    assert_refused("1 9999999 1\n", Format::Csv, "limit of 100000 columns");
    let endless = Reader::new(io::repeat(b'a'), "data", Format::Csv);
    assert!(endless.err().unwrap().to_string().contains("bytes in a row"));
    let endless = Reader::new(io::repeat(b'\n'), "data", Format::Csv);
    assert!(endless.err().unwrap().to_string().contains("empty"));
}

#[test]
fn titles_totals_and_footnotes_are_reported() {
    let table = csv("Sales,,\nshop,a,b\nx,1,10\ny,2,20\nz,4,40\nAll shops,7,70\n\nSee page 2\n");
    assert_eq!(table.rows(), 3);
    assert_eq!(
        findings(&table),
        [
            "the header is on line 2; skipped `Sales` above it",
            "left out line 6, a row of totals",
            "left out the text below the table, from line 8: `See page 2`",
        ]
    );
    assert_eq!(table.labels(0).names, ["x", "y", "z"]);
    let rows = |last: &str| csv(&format!("k,a,b\nx,1,10\ny,2,20\nz,6,30\n{last}\n")).rows();
    for foot in ["Grand total,,1", "Average,3,20", ",9,60", "Total (3 shops),9,60", "* net,,"] {
        assert_eq!(rows(foot), 3, "{foot}");
    }
    for row in ["Average,8,8", "Total Recall,5,5", "x,9,60", "w,,"] {
        assert_eq!(rows(row), 4, "{row}");
    }
}

#[test]
fn quoted_cells_hold_anything_and_keep_line_numbers_right() {
    let table = csv("\"a;\n\",b\n\"x,\r\n\"\"y\"\"\",1\n3\" nail,2\n");
    assert_eq!(table.labels(0).names, ["3\" nail", "x,\n\"y\""]);
    assert_eq!((table.line(0), table.line(1)), (3, 5));
}

#[test]
fn separators_inside_names_do_not_mislead() {
    assert_eq!(csv("w, kg;h, cm\n1,5;2,5\n").header().names(), ["w, kg", "h, cm"]);
    assert_eq!(csv("a|b,c\n1,2\n").header().names(), ["a|b", "c"]);
    assert_eq!(csv("a,b,\n1,2,3\n").header().names(), ["a", "b", "(column 3)"]);
    assert_eq!(shown(&csv("x\n\n1,5\n\n2\n"), 0).unwrap(), "[NaN, 1.5, NaN, 2.0]");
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
    for (file, format) in [
        ("0.5 1 2\n\n 3\t4  5 \n", text(1, None)),
        ("0,5 1 2\n3 4 5\n", text(1, None)),
        ("0.5, 1, 2\n3, 4, 5\n", text(1, None)),
        ("0.5\n1 2 3\n4\n5", text(1, Some(2))),
        ("2 1 2\n0.5\n1 2\n3\n4 5\n", Format::Csv),
        ("2 1 2 \r\n0.5 1 2 3 4 5", Format::Csv),
        ("2 1 2\n0.5\n1 2\n3\n4 5\n", text(1, None)),
        ("2 1 2\n0.5\n1 2\n3\n4 5\n", text(1, Some(2))),
    ] {
        let table = read(file, format).unwrap();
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
fn the_counts_of_a_fann_file_are_checked() {
    let table = csv("2 2 1\n0 1\n1\n1 1\n0\n");
    assert_eq!((table.header().format(), table.line(1)), (text(2, Some(1)), 4));
    assert_eq!(findings(&table), ["read as FANN training data (inputs: 2, outputs: 1)"]);
    assert_refused("3 2 1\n0 1\n1\n", Format::Csv, "promises 3 rows of FANN training data but");
    assert_refused("1 2 1\n0 1\n1\n1 1\n0\n", Format::Csv, "but there are more");
    assert_eq!(read("1 2 1\n0 1 1\n", text(2, None)).unwrap().rows(), 2);
}

#[test]
fn wide_rows_are_cut_at_every_separator() {
    let line = |prefix| (0..300).map(|i| format!("{prefix}{i}")).collect::<Vec<_>>().join(",");
    let table = csv(&format!("{}\n{}\n", line("c"), line("")));
    assert!(table.matrix(0..300).unwrap().into_iter().eq((0..300).map(f64::from)));
}

#[test]
fn a_row_of_units_is_left_out_but_a_row_of_data_never_is() {
    let rows = "1.5,2024-03-25,cat\n2,2024-03-26,dog\n";
    for units in ["kg,,", "m/s,yyyy-mm-dd,-", "[kg],[UTC],[name]"] {
        let table = csv(&format!("a,day,y\n{units}\n{rows}"));
        assert_eq!(contents(&table).unwrap(), contents(&csv(&format!("a,day,y\n{rows}"))).unwrap());
        assert_eq!(findings(&table), ["left out line 2, a row of units"]);
        assert_eq!(table.line(0), 3);
    }
    for rows in ["unknown,cat\n2,dog\n3,cat", "J,K\n2,3\nQ,A", "NA,?\n1,2\n3,4", "low,5\n1,2\n3,4"]
    {
        assert_eq!(csv(&format!("a,y\n{rows}\n")).rows(), 3, "{rows}");
    }
}

#[test]
fn a_packed_file_cut_at_any_byte_is_refused() {
    let packed = gzip(b"a,y\nred,cat\nblue,dog\ngreen,emu");
    assert!((0..packed.len()).all(|cut| read(&packed[..cut], Format::Csv).is_err()));
}

#[test]
fn a_markdown_fence_is_no_part_of_the_table() {
    let fenced = csv("```csv\na,b\n1,2\n```\n");
    assert_eq!(contents(&fenced).unwrap(), contents(&csv("a,b\n1,2\n")).unwrap());
}

#[test]
fn rows_in_memory_equal_the_same_cells_in_a_file() {
    let rows = [["1.234", " cat", "2024-03-25", "2 kg"], ["NA", "a, b", "", "3.5 kg"]];
    let table = nn_data::Table::from_rows("pets", ["a", "b", "c", "d"], rows).unwrap();
    let saved = csv("a,b,c,d\n1.234,cat,2024-03-25,2 kg\nNA,\"a, b\",,3.5 kg\n");
    assert_eq!(contents(&table).unwrap(), contents(&saved).unwrap());
    for (row, expected) in [(vec![3], "line 3: this row has 1 cell"), (vec![3; 3], "has 3 cells")] {
        let error = nn_data::Table::from_rows("pets", ["a", "b"], [vec![1, 2], row]).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn lone_quotes_do_not_swallow_the_rows_between_them() {
    let file = "item,x\npipe,1\n\",2\npipe,3\n\",4\npipe,5\n";
    assert_refused(file, Format::Csv, "line 3: a lone quote here and one on line 5");
    assert_refused(
        "item,x\n\",2\n\",4\n",
        Format::Csv,
        "line 2: a lone quote here and one on line 3",
    );
    assert_eq!(csv("item,x\n\"one, two\nthree\",1\n").rows(), 1);
}

#[test]
fn a_last_row_called_total_may_be_plain_data() {
    let rows = |last: &str| csv(&format!("name,a,b\nx,1,10\ny,2,20\nz,6,30\n{last}\n")).rows();
    assert_eq!(["Total,3,15", "Total,9,60"].map(rows), [4, 3]);
}

#[test]
fn other_formats_are_named() {
    for format in [Format::Csv, text(2, None)] {
        assert_refused("+1 1:0.7 4:-0.3\n-1 2:1\n", format, "this is LIBSVM data");
        assert_refused(b"\xfd7zXZ\0\0\x04", format, "this is packed with xz");
        assert_refused(gzip(b"\0\0\x08\x01\0\0\0\x01\x07"), format, "this is an IDX array");
    }
    assert_eq!(read("7 8:15 9:30\n", text(2, None)).unwrap().rows(), 1);
}

#[test]
fn zeros_may_pad_a_packed_file() {
    let padded = [gzip(b"a,b\n1,2\n"), vec![0; 100_000]].concat();
    assert_eq!(read(padded, Format::Csv).unwrap().rows(), 1);
}

#[test]
fn endless_blank_lines_are_refused() {
    for (start, format, expected) in [
        ("a,b\n1,2\n", Format::Csv, "blank lines"),
        ("a\n1\n", Format::Csv, "blank lines"),
        ("", text(1, None), "blank lines"),
        ("1 2\n", text(1, None), "blank lines"),
        ("1 2\n", text(1, Some(1)), "bytes in a row"),
    ] {
        let endless = io::Read::chain(start.as_bytes(), io::repeat(b'\n'));
        let error =
            Reader::new(endless, "data", format).and_then(nn_data::Table::read).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn a_few_blank_lines_for_each_row_have_no_limit() {
    let rows = limits::BLANK_LINES / 3 + 1000;
    assert_eq!(csv(&format!("a,b\n{}", "1,2\n\n\n\n".repeat(rows))).rows(), rows);
}
