//! Finding the header among the lines that programs and people put around it.

use nn_data::{Format, Options};

use crate::{assert_refused, contents, csv, findings, read, text};

fn hinted(names: &[&str]) -> Options {
    Options { names: names.iter().map(|&name| name.into()).collect(), ..Options::default() }
}

#[test]
fn the_header_is_the_line_that_has_the_hinted_names() {
    let clean = "day,hour,out (W)\n1,2,3\n4,5,6\n";
    let settings = String::from_iter((0..30).map(|n| format!("Setting {n}:,{n},\n")));
    for above in [&*settings, "Site,Oslo,7\n", "Site,Oslo,north\n", "Unit:,out (W),\n", ""] {
        for names in [&["out (W)"][..], &["OUT*"], &["hour", "day", "absent"]] {
            let table = read(format!("{above}{clean}"), hinted(names)).unwrap();
            assert_eq!(
                contents(&table).unwrap(),
                contents(&csv(clean)).unwrap(),
                "{above} {names:?}"
            );
            assert_eq!(table.header().line() as usize, above.lines().count() + 1);
        }
    }
    assert_eq!(read("2019,2020\n1,2\n", hinted(&["2020"])).unwrap().rows(), 1);
}

#[test]
fn a_row_of_data_that_holds_a_hinted_name_is_no_header() {
    for file in ["x,kind\n1,dog\n2,cat\n3,dog\n", "Pets\nx,kind\nred,cat\ncyan,cow\nred,dog\n"] {
        for name in ["cat", "c*"] {
            assert_eq!(read(file, hinted(&[name])).unwrap().header().names(), ["x", "kind"]);
        }
    }
}

#[test]
fn tables_that_r_writes_read_as_their_csv_does() {
    let numbers = [["0.5", "8", "1.5"], ["1.5", "3", "2"], ["2", "4", "7"]];
    let words = [["red", "big", "cat"], ["red", "small", "dog"], ["blue", "big", "cat"]];
    for (rows, separator, quote) in [
        (numbers, "\t", "\""),
        (numbers, "\t", ""),
        (numbers, " ", "\""),
        (numbers, " ", ""),
        (numbers, ",", "\""),
        (words, "\t", "\""),
        (words, "\t", ""),
        (words, " ", "\""),
        (words, " ", ""),
    ] {
        let clean =
            rows.iter().fold("a,b,y\n".to_string(), |file, row| file + &row.join(",") + "\n");
        let quoted = |cell: &str| format!("{quote}{cell}{quote}");
        let cell =
            |it: &str| if it.starts_with(char::is_alphabetic) { quoted(it) } else { it.into() };
        for names in [None, Some(["1", "2", "3"]), Some(["Ann", "Bob", "Cy"])] {
            let mut file = ["a", "b", "y"].map(quoted).join(separator) + "\n";
            for (index, row) in rows.iter().enumerate() {
                file.extend(names.map(|names| quoted(names[index]) + separator));
                file += &(row.map(cell).join(separator) + "\n");
            }
            let table = read(&file, hinted(&["y"])).unwrap_or_else(|error| panic!("{file}{error}"));
            let columns = &contents(&table).unwrap()[usize::from(names.is_some())..];
            assert_eq!(columns, contents(&csv(&clean)).unwrap(), "{file}");
            assert_eq!(table.findings().len(), usize::from(names.is_some()));
        }
    }
    let blank_last = csv("\"a\"\t\"y\"\n\"1\"\t0.5\t\n\"2\"\t0.7\t\n");
    assert_eq!(contents(&blank_last).unwrap()[1..], ["a Number [0.5, 0.7]", "y Number [NaN, NaN]"]);
    assert_refused("a\ty\n1\t0.5\t\n2\t0.7\t\n", Format::Csv, "one more cell than the header");
}

#[test]
fn spaces_set_off_columns_unless_they_are_within_one() {
    let clean = contents(&csv("a,b,y\n1,2.5,cat\n3,4,big dog\n")).unwrap();
    assert_eq!(contents(&csv("a  b   y\n1  2.5 cat\n3  4   \"big dog\"\n")).unwrap(), clean);
    assert_eq!(
        contents(&csv("body mass\n12 kg\n3 kg\n")).unwrap(),
        ["body mass Number [12.0, 3.0]"]
    );
    assert_eq!(csv("full name\nAnn Lee\nBo Chen\n").header().names(), ["full name"]);
}

#[test]
fn several_rows_of_units_are_left_out() {
    let file =
        "TOA5,CR5000\nTIME,REC,flux\nTS,RN,W/m^2\n,,Smp\n2007-06-01,1,2.5\n2007-06-02,2,NAN\n";
    let table = read(file, hinted(&["flux"])).unwrap();
    assert_eq!((table.rows(), table.line(0)), (2, 5));
    assert_eq!(findings(&table)[1..], [3, 4].map(|n| format!("left out line {n}, a row of units")));
}

#[test]
fn rows_with_no_header_may_hold_any_text() {
    let table =
        read("8  307.0\t\"ford, the first\"  18\n4  97.5\t\"fiat\"  30\n", text(3, None)).unwrap();
    assert_eq!(table.labels(2).names, ["fiat", "ford, the first"]);
    assert_eq!(*table.numbers(3).unwrap(), [18.0, 30.0]);
    let table = read("'40-49','no','no'\n'50-59','yes','no'\n", text(2, None)).unwrap();
    assert_eq!((table.rows(), table.header().names().len()), (2, 3));
    assert_refused("low,no,no\nhigh,yes,no\n", Format::Csv, "if this line is data");
}
