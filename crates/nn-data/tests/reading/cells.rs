//! Numbers, dates, booleans and labels.

use std::borrow::Cow;

use nn_data::{DateOrder, Format, Gap, Kind, Mark, Options, Reading, Table, Tally, label};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::{assert_refused, csv, read, shown};

/// A file of the quoted `cells`, and a second column.
pub fn column(cells: &[&str]) -> String {
    cells.iter().fold("a,b\n".into(), |file, cell| format!("{file}\"{cell}\",0\n"))
}

pub fn table(cells: &[&str]) -> Table {
    csv(&column(cells))
}

pub fn reading(cells: &[&str]) -> Reading {
    table(cells).reading(0).clone()
}

fn value(cell: &str, kind: Kind) -> f64 {
    table(&[cell]).values(0, &kind.into()).unwrap().values[0]
}

#[test]
fn every_notation_gives_the_bits_of_the_plain_number() {
    for (expected, cells) in [
        (1234567.8, &["1,234,567.8", "1.234.567,8", "1 234 567,8", "12,34,567.8"][..]),
        (
            1234.0,
            &[
                "1'234",
                "1’234.00",
                "1\u{a0}234",
                "1\u{202f}234",
                "1,234e3",
                "CHF 1'234",
                "１２３４",
            ],
        ),
        (
            -1200.5,
            &["($1,200.50)", "-$1,200.50", "$-1200.5", "−1.200,5 €", "1200.50-", "$(1200.5)"],
        ),
        (384.752, &["3.84752D+02", "3.84752d2", "384752D-3"]),
        (0.073, &["7.3%", "7,3 %", "%7,3", "+73e-1%", ".073", "R$ 0,073"]),
        (0.12345678901234568, &["0,12345678901234568", "12.345678901234568%"]),
    ] {
        cells.iter().for_each(|cell| assert_eq!(value(cell, Kind::Number), expected, "{cell}"));
    }
    for cell in
        ["1,23,4", "1 23", "1.2.3", "--1", "$5%", "18-", "1-2", "12a", "3D5", "0 123", "$", "1_0"]
    {
        assert!(value(cell, Kind::Number).is_nan(), "{cell}");
    }
}

#[test]
fn numbers_agree_with_the_standard_parser_to_the_bit() {
    let mut rng = StdRng::seed_from_u64(0);
    let mut cell = |length| -> String {
        let bytes = b"00112233445566778899..-e:/";
        (0..length).map(|_| *bytes.choose(&mut rng).unwrap() as char).collect()
    };
    // Neighbours are of one length, since the longest among them decides how they are parsed.
    let mut cells = Vec::from_iter((0..104_000).map(|index| cell(1 + index / 4000)));
    for decimals in 0..22 {
        for _ in 0..4000 {
            let value = rng.random_range(-1.0..1.0) * 10_f64.powi(rng.random_range(-2..4));
            cells.push(format!("{value:.decimals$}"));
        }
    }
    // From 2^52 on, a half is a tie between two floats.
    cells.extend((0..200_u64).map(|step| format!("{}.5", (1 << 52) + step)));
    for (mark, decimal) in [(".", Mark::Point), (",", Mark::Comma)] {
        let file = format!("a;b\n1;2\n{};0\n", cells.join(";0\n").replace('.', mark));
        let table = read(file, Options { decimal: Some(decimal), ..Options::default() }).unwrap();
        let values = table.values(0, &Kind::Number.into()).unwrap().values;
        for (cell, value) in cells.iter().zip(&values[1..]) {
            match cell.parse::<f64>().ok().filter(|value| value.is_finite()) {
                Some(expected) => assert_eq!(value.to_bits(), expected.to_bits(), "{cell}"),
                None if cell.ends_with('-') || cell.matches('.').count() > 1 => {}
                None => assert!(value.is_nan(), "{cell}"),
            }
        }
    }
}

#[test]
fn a_number_that_reads_both_ways_is_settled_or_refused() {
    let plain = csv("a,b\n1.234,1\nNA,2\n");
    assert!(matches!(plain.values(0, plain.reading(0)).unwrap().values, Cow::Borrowed(_)));
    for (file, expected) in [
        ("a,b\n1.234,1\n5,2\n", "[1.234, 5.0]"),
        ("a\tb\n1.234\t1\n5.000\t2\n", "[1.234, 5.0]"),
        ("a\n1.234\n5\n", "[1.234, 5.0]"),
        ("a;b\n1,234;2,5\n", "[1.234]"),
        ("a,b\n\"$665,461\",1\n", "[665461.0]"),
        ("a;b\n1.234;0.125\n", "[1.234]"),
        ("a;b\n1.234;1\n2,5;1\n", "[1234.0, 2.5]"),
        ("a;b\n1.234%;1\n1.234.567%;1\n", "[12.34, 12345.67]"),
        ("a,b\n\"1,234\",2.5\n987,1\n", "[1234.0, 987.0]"),
    ] {
        let table = csv(file);
        assert_eq!(shown(&table, 0).unwrap(), expected, "{file}");
    }
    for file in [
        "a,b\n\"1,234\",1\n",
        "a,b\n\"1,234\",2.5\n",
        "a;b\n1,234;1\n",
        "a,b\n\"1,234 €\",1\n",
        "a;b\n1.234;1\n",
        "a\tb\n1.234\t2,5\n",
        "a\tb\n1.234\t1\n987\t1\n",
        "a;b\n1.234;1\n2,5;1\n2.5;1\n",
    ] {
        assert_refused(file, Format::Csv, "line 2, column `a`: `1");
        assert_refused(file, Format::Csv, "`decimal: point` or `decimal: comma`");
        assert!(shown(&csv(file), 1).is_ok());
    }
    for (mark, expected) in [(Mark::Point, "[1234.0, 1.5]"), (Mark::Comma, "[1.234, 1500.0]")] {
        let options = Options { decimal: Some(mark), ..Options::default() };
        let table = read("a;b\n1,234;0\n1.500;0\n", options).unwrap();
        assert_eq!(shown(&table, 0).unwrap(), expected);
    }
}

#[test]
fn a_kept_decimal_mark_settles_files_that_are_written_alike() {
    let [plain, european, grouped] = &["2.5", "2,5", "1.200,5"].map(|cell| reading(&[cell]));
    for (reading, file, expected) in [
        (european, "a;b\n1,234;0\n", Some(1.234)),
        (european, "a,b\n1.234,0\n", Some(1.234)),
        (european, "a\n1.234\n", Some(1.234)),
        (european, "a;b\n1.234;0\n", None),
        (grouped, "a;b\n1.234;0\n", Some(1234.0)),
        (grouped, "a,b\n1.234,0\n", Some(1.234)),
        (plain, "a;b\n1,234;2,5\n", Some(1.234)),
        (plain, "a;b\n1,234;0\n", None),
        (plain, "a,b\n1.234,0\n\"2,5\",0\n", None),
        (european, "a;b\n1,234;0\n2.5;0\n", None),
        (plain, "a,b\n\"1,234\",2.5\n", Some(1234.0)),
    ] {
        let found = csv(file).values(0, reading).ok().map(|read| read.values[0]);
        assert_eq!(found, expected, "{reading:?} {file}");
    }
}

#[test]
fn gaps_and_strays_are_missing_and_counted() {
    let cells = ["1", "", "n/a", "12a", "NULL", "-Inf", "#DIV/0!", "2", "x5", "3", "nan", "4", "5"];
    let table = table(&cells);
    let read = table.values(0, table.reading(0)).unwrap();
    let tally =
        |(gap, it): &(Gap, Tally)| format!("{gap:?} {} {} {}", it.count, it.line, it.example);
    let tallies = Vec::from_iter(read.gaps.iter().map(tally));
    assert_eq!((table.kind(0), read.missing), (Kind::Number, 8));
    assert_eq!(tallies, ["Stray 2 5 `12a`", "NotFinite 2 7 `-Inf`", "FormulaError 1 8 `#DIV/0!`"]);
    assert_eq!(read.values.iter().filter(|value| value.is_finite()).sum::<f64>(), 15.0);
}

#[test]
fn kinds_are_inferred() {
    let amounts = Vec::from_iter((0..30).map(|n| n.to_string()));
    let amounts = Vec::from_iter(amounts.iter().map(String::as_str).chain(["unknown"; 20]));
    for (kind, cells) in [
        (Kind::Number, &["0", "1", "NA"][..]),
        (Kind::Number, &amounts),
        (Kind::Boolean, &["Yes", "no", "TRUE", "?"]),
        (Kind::Boolean, &["t", "F"]),
        (Kind::Date, &["2024-01-01", "", "3 May 2024", "2024-02-02", "soon"]),
        (Kind::Category, &["NA", "EU", "AS"]),
        (Kind::Category, &["M", "F"]),
        (Kind::Category, &["N", "F"]),
        (Kind::Category, &["yes", "no", "yes", "no", "maybe"]),
        (Kind::Category, &["1", "2", "3+"].repeat(5)),
        (Kind::Category, &["1.2.10", "1.3.11"]),
    ] {
        assert_eq!(table(cells).kind(0), kind, "{cells:?}");
    }
    let read =
        |cells| format!("{:?}", table(cells).values(0, &Kind::Boolean.into()).unwrap().values);
    assert_eq!(read(&["Y", "false", "1", "0", "2"]), "[1.0, 0.0, 1.0, 0.0, NaN]");
}

#[test]
fn dates_are_days_since_1970() {
    // Python: datetime(2024, 3, 25, tzinfo=UTC).timestamp() / 86400.
    for (expected, cells) in [
        (
            19807.0,
            &["2024-03-25", "2024/3/25", "25/03/2024", "3/25/24", "25.03.24", "25-Mar-24"][..],
        ),
        (19807.0, &["March 25th, 2024", "Mon, 25 Mar 2024", "25. 3. 2024", "3/25/2024 12:00 AM"]),
        (19807.75, &["2024-03-25T18:00:00Z", "2024-03-25 20:00+02:00", "25/3/2024 6:00:00 pm"]),
        (19807.75, &["2024-03-25T12:30:00.000-0530", "Mar 25, 2024, 18:00 UTC"]),
        (19807.0, &["20240325", "20240325.0", "2024年3月25日", "２０２４／０３／２５"]),
        (19807.75, &["20240325T18:00", "２０２４年３月２５日　１８：００"]),
        (19783.0, &["2024-03", "Mar 2024", "Mar-24", "03/2024"]),
        (-1.0, &["31/12/1969", "1969-12-31"]),
    ] {
        cells.iter().for_each(|cell| assert_eq!(value(cell, Kind::Date), expected, "{cell}"));
    }
    for cell in ["2023-02-29", "13/13/2024", "2024-03-25 25:00", "December 28-29", "12:30:00"] {
        assert!(value(cell, Kind::Date).is_nan(), "{cell}");
    }
}

#[test]
fn the_order_of_dates_is_settled_or_refused() {
    let (april, march) = (19816.0, 19786.0);
    let first = |table: &Table, reading: &Reading| table.values(0, reading).unwrap().values[0];
    let [dmy, mdy] = ["13/04/2024", "04/13/2024"].map(|other| table(&["03/04/2024", other]));
    assert_eq!([first(&dmy, dmy.reading(0)), first(&mdy, mdy.reading(0))], [april, march]);
    let error = mdy.values(0, dmy.reading(0)).unwrap_err().to_string();
    assert!(error.contains("line 3, column `a`: `04/13/2024` is not written as"), "{error}");
    assert!(error.ends_with("`date_order: mdy` or `date_order: ymd`"), "{error}");
    assert_eq!(first(&table(&["03/04/2024"]), mdy.reading(0)), march);
    assert_eq!(first(&table(&["03.04.2024"]), &Kind::Date.into()), april);
    assert!(table(&["03.04.2024"]).values(0, mdy.reading(0)).is_err());
    assert_eq!(first(&table(&["03/04/24", "25/04/24"]), &Kind::Date.into()), april);
    assert_refused(column(&["24/04/03", "24/04/25"]), Format::Csv, "`date_order: dmy`");
    for cells in [&["03/04/2024"][..], &["03/04/24", "13/1/24", "1/13/24"], &["24-03-15"]] {
        assert_refused(column(cells), Format::Csv, "`date_order: dmy`");
    }
    let options = Options { date_order: Some(DateOrder::Ymd), ..Options::default() };
    let ymd = read(column(&["24/04/03"]), options).unwrap();
    assert_eq!(
        [first(&ymd, dmy.reading(0)), first(&table(&["24/04/03"]), ymd.reading(0))],
        [april; 2]
    );
}

#[test]
fn times_are_fractions_of_a_day() {
    let times = table(&["06:00", "6:00 PM", "12:00 am", "36:00", "NA"]);
    assert_eq!(crate::shown(&times, 0).unwrap(), "[0.25, 0.75, 0.0, 1.5, NaN]");
    assert_eq!(value("0:00:01.5", Kind::Time), 1.5 / 86_400.0);
    assert!(value("08:15", Kind::Date).is_nan() && value("2024-03-25 08:15", Kind::Time).is_nan());
    for cells in [["16:9", "4:3"], ["1:02.5", "1:13.1"], ["59:30", "1:02:10"], ["8:75", "9:80"]] {
        assert_eq!(table(&cells).kind(0), Kind::Category, "{cells:?}");
    }
}

#[test]
fn eight_digits_are_dates_only_if_they_prevail() {
    let dates = table(&["20240325", "", "19691231", "2024-03-26"]);
    assert_eq!(shown(&dates, 0).unwrap(), "[19807.0, NaN, -1.0, 19808.0]");
    let dates = table(&["20240325", "20240229"]);
    assert_eq!(dates.kind(0), Kind::Date);
    assert_eq!(*dates.numbers(0).unwrap(), [20_240_325.0, 20_240_229.0]);
    for cells in [
        ["20240325", "20230229"],
        ["20240325", "20240325"],
        ["20240001", "20240002"],
        ["10010101", "10010102"],
        ["20240325", "20240325.5"],
        ["20,240,325", "20,240,326"],
        ["$20240325", "$20240326"],
    ] {
        assert_eq!(table(&cells).kind(0), Kind::Number, "{cells:?}");
    }
}

#[test]
fn placeholders_among_eight_digit_dates_are_strays() {
    let of = |cells: Vec<String>| csv(&format!("a\n{}\n", cells.join("\n")));
    let day = |row: usize| (20_230_101 + row % 12 * 100 + row % 28).to_string();
    for stray in ["0", "00000000", "99991231", "11111111", "-999", "2023011"] {
        for every in [400, 3] {
            let cell = |row| if row % every == 0 { stray.into() } else { day(row) };
            let table = of((0..400).map(cell).collect());
            assert_eq!(table.kind(0), Kind::Date, "{stray}");
            let read = table.values(0, table.reading(0)).unwrap();
            let strays = read.strays().unwrap();
            assert_eq!((strays.count, strays.line), (400_usize.div_ceil(every), 2));
        }
    }
    let one_impossible = (0..400).map(|row| if row == 7 { "20230230".into() } else { day(row) });
    assert_eq!(of(one_impossible.collect()).kind(0), Kind::Number);
    for (first, step, rows) in [(20_230_101, 1, 40), (20_230_001, 1, 400), (19_000_101, 4999, 400)]
    {
        let ids = (0..rows).map(|row| (first + step * row).to_string());
        assert_eq!(of(ids.collect()).kind(0), Kind::Number, "{first}");
    }
}

#[test]
fn serial_numbers_in_place_of_dates_are_refused() {
    let error =
        table(&["", "45376", "45377"]).values(0, &Kind::Date.into()).unwrap_err().to_string();
    assert!(error.contains("line 3, column `a`: `45376` is a number where dates"), "{error}");
    assert_eq!(table(&["99991231", "0"]).values(0, &Kind::Date.into()).unwrap().missing, 2);
    assert_eq!(table(&["45376", "2024-03-25"]).values(0, &Kind::Date.into()).unwrap().missing, 1);
}

#[test]
fn the_width_of_characters_and_the_kind_of_space_change_nothing() {
    for (typed, clean) in [
        (["－１２．５", "ＮＡ", "＄１，２００．５"], ["-12.5", "NA", "$1,200.5"]),
        (["１２．５円", "￥", "３円"], ["12.5円", "￥", "3円"]),
        (["１２ｋｇ", "３．５　ｋｇ", "4 kg"], ["12 kg", "3.5 kg", "4 kg"]),
        (["ＹＥＳ", "ｎｏ", "？"], ["yes", "no", ""]),
        (["０６：００", "18:00", ""], ["06:00", "18:00", ""]),
        (["Ａ－１", "第１工場（東）", "ｶﾞｽ"], ["A-1", "第1工場（東）", "ガス"]),
        (["New\u{a0}York", "m²", "½"], ["New York", "m²", "½"]),
    ] {
        assert_eq!(shown(&table(&typed), 0).unwrap(), shown(&table(&clean), 0).unwrap());
    }
    assert_eq!(label("第１工場（東）").unwrap(), "第1工場（東）");
    assert_eq!(label("m²").unwrap(), "m²");
    assert_eq!(csv("a,ＢＭＩ\n1,2\n").header().find("bmi").unwrap(), 1);
    let names = ["体重（ｋｇ）", "体重(kg)", "体重（㎏）"];
    for (one, other) in names.iter().flat_map(|one| names.map(|other| (one, other))) {
        assert_eq!(csv(&format!("a,{one}\n1,2\n")).header().find(other).unwrap(), 1);
    }
    assert!(csv("a,x2\n1,2\n").header().find("x²").is_err());
}

#[test]
fn two_digit_years_take_the_century_that_keeps_them_together() {
    let days = |cells: &[&str], reading: &Reading| {
        table(cells).values(0, reading).unwrap().values.to_vec()
    };
    for (short, full) in [
        (
            &["20/01/45", "20/01/69", "20/01/99"][..],
            &["20/01/1945", "20/01/1969", "20/01/1999"][..],
        ),
        (&["20/01/98", "20/01/03"], &["20/01/1998", "20/01/2003"]),
        (&["20/01/10", "14/01/11"], &["20/01/2010", "14/01/2011"]),
        (&["20/01/45", "20/01/1925"], &["20/01/1945", "20/01/1925"]),
        (&["Dec-99", "Jan-15"], &["12/1999", "01/2015"]),
    ] {
        let (kept, expected) = (reading(short), days(full, &reading(full)));
        assert_eq!((kept.kind, days(short, &kept)), (Kind::Date, expected.clone()));
        assert_eq!(days(&short[..1], &kept), expected[..1], "alone, {}", short[0]);
    }
}

#[test]
fn further_spellings_of_missing_are_kept_with_the_reading() {
    let missing = vec!["-999".to_string(), "unknown".into()];
    let file = "a,b\n1,cat\n-999.0,Unknown\nunknown,dog\n-999,-999\n";
    let trained = read(file, Options { missing: missing.clone(), ..Options::default() }).unwrap();
    assert_eq!(shown(&trained, 0).unwrap(), "[1.0, NaN, NaN, NaN]");
    assert_eq!(trained.labels(1).names, ["cat", "dog"]);
    assert_eq!(trained.reading(0).missing, missing);
    for new in [table(&["-999.00", "2"]), Table::from_rows("new", ["a"], [[-999], [2]]).unwrap()] {
        let read = new.values(0, trained.reading(0)).unwrap();
        assert_eq!((read.missing, read.values[1], read.strays()), (1, 2.0, None));
    }
}
