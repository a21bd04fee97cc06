//! The everyday variants of each format give the model that the clean file does.

use std::fs;
use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use crate::{Folder, assert_has, table};

const ROWS: usize = 30;
const HEADER: [&str; 6] = ["price", "rate", "day", "open", "shop", "y"];

struct Sale {
    price: Option<f64>,
    percent: f64,
    day: u8,
    open: bool,
    shop: &'static str,
    y: f64,
}

fn sale(i: usize) -> Sale {
    Sale {
        price: (i % 9 != 4).then_some((i * 7 % 30) as f64 * 250.25),
        percent: (i % 8) as f64 * 12.5,
        day: 1 + (i * 11 % 28) as u8,
        open: i.is_multiple_of(3),
        shop: ["émeu", "north gate", "dock"][i % 7 % 3],
        y: (i * i % 17) as f64 - 3.5,
    }
}

fn clean_cells(it: &Sale) -> [String; 6] {
    [
        it.price.map_or(String::new(), |price| price.to_string()),
        (it.percent / 100.0).to_string(),
        format!("2024-03-{:02}", it.day),
        it.open.to_string(),
        it.shop.into(),
        it.y.to_string(),
    ]
}

/// The sales, with each row's clean cells changed by `edit`.
fn written(separator: &str, edit: impl Fn(&Sale, &mut [String; 6])) -> String {
    table(&HEADER.join(separator), ROWS, |i| {
        let mut cells = clean_cells(&sale(i));
        edit(&sale(i), &mut cells);
        cells.join(separator)
    })
}

/// As in `1,234.50`.
fn grouped(price: f64) -> String {
    match (price / 1000.0).floor() {
        0.0 => format!("{price:.2}"),
        thousands => format!("{thousands},{:06.2}", price % 1000.0),
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The sales on the last of these sheets.
fn workbook(sheets: &[&str]) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let style = |code| Format::new().set_num_format(code);
    for name in sheets {
        workbook.add_worksheet().set_name(*name).unwrap().write(0, 0, "Sales in March").unwrap();
    }
    let sheet = workbook.worksheet_from_index(sheets.len() - 1).unwrap();
    sheet.write_row(2, 0, HEADER).unwrap();
    for (row, it) in (3..).zip((0..ROWS).map(sale)) {
        let day = ExcelDateTime::from_ymd(2024, 3, it.day).unwrap();
        sheet.write(row, 0, it.price).unwrap();
        sheet.write_with_format(row, 1, it.percent / 100.0, &style("0%")).unwrap();
        sheet.write_with_format(row, 2, day, &style("dd/mm/yy")).unwrap();
        sheet.write(row, 3, it.open).unwrap().write(row, 4, it.shop).unwrap();
        sheet.write(row, 5, it.y).unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

#[test]
fn a_table_gives_the_same_answers_however_it_was_saved() {
    let clean = written(",", |_, _| {});
    let german = written(";", |it, cells| {
        let price = it.price.map(|price| grouped(price).replace('.', ";").replace(',', "."));
        cells[0] = price.map_or("-".into(), |price| price.replace(';', ",") + " €");
        cells[1] = format!("{} %", it.percent).replace('.', ",");
        cells[2] = format!("{:02}.03.2024", it.day);
        cells[3] = if it.open { "WAHR" } else { "FALSCH" }.into();
        cells[5] = cells[5].replace('.', ",");
    });
    let american = written(",", |it, cells| {
        cells[0] = it.price.map_or("N/A".into(), |price| format!("\"${}\"", grouped(price)));
        cells[1] = format!("{}%", it.percent);
        cells[2] = format!("3/{}/2024", it.day);
        cells[3] = if it.open { "Yes" } else { "No" }.into();
    });
    let quoted = written(",", |_, cells| *cells = cells.clone().map(|cell| format!("\"{cell}\"")));
    let texts = [
        format!("\u{feff}{}", german.replace('\n', "\r\n")),
        format!("Sales in March\n\n{}", american.replace('\n', "\n\n,,,,,\n")),
        quoted,
        clean.replace(',', "\t"),
        clean.replace(',', " | "),
        clean.replace('é', "e\u{301}").trim_end().into(),
    ];
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let binaries = [gzip(clean.as_bytes()), utf16, workbook(&["Sales"])];

    let folder = Folder::with(&clean);
    for recipe in ["auto --epochs 1", "plain --epochs 3"] {
        let train = |file| format!("train {file} --target y -o other.nn --recipe {recipe}");
        folder.train(&format!("--recipe {recipe}"));
        let expected = folder.ok("predict m.nn data.csv").out;
        folder.run(&train("-"), &clean, 0);
        assert_eq!(folder.ok("predict other.nn data.csv").out, expected);
        for bytes in texts.iter().map(String::as_bytes).chain(binaries.iter().map(Vec::as_slice)) {
            fs::write(folder.path("variant"), bytes).unwrap();
            folder.ok(&train("variant"));
            let shown = bytes.escape_ascii();
            assert_eq!(folder.ok("predict other.nn data.csv").out, expected, "{shown}");
            // At prediction, rows of only separators get answers too.
            if !bytes.starts_with(b"Sales") {
                assert_eq!(folder.ok("predict m.nn variant").out, expected, "{shown}");
            }
        }
    }
}

#[test]
fn rows_without_a_header_give_the_same_answers_however_they_are_laid_out() {
    let rows = |within: &str, after: &str| {
        let row = |i: usize| format!("{}.5{within}{}{after}{}.25\n", i % 5, i * i % 7, i % 4);
        String::from_iter((0..ROWS).map(row))
    };
    let (folder, clean) = (Folder::new(), rows(" ", " "));
    let answers = [
        (clean.clone().into_bytes(), "--inputs 2"),
        (gzip(clean.as_bytes()), "--inputs 2"),
        (rows("\t", "   ").replace('\n', "\r\n\r\n").into(), "--inputs 2"),
        (rows(",", ",").into(), "--inputs 2"),
        (rows(";", ";").replace('.', ",").into(), "--inputs 2"),
        (clean.replace('\n', " ").into(), "--inputs 2 --outputs 1"),
        (format!("{ROWS} 2 1\n{}", rows(" ", "\n")).into(), ""),
    ]
    .map(|(bytes, flags)| {
        fs::write(folder.path("rows"), bytes).unwrap();
        folder.ok(&format!("train rows -o m.nn --epochs 1 {flags}"));
        folder.ask(&clean)
    });
    assert_eq!(answers[0].lines().count(), ROWS);
    answers.iter().for_each(|found| assert_eq!(*found, answers[0]));
}

#[test]
fn one_of_several_sheets_must_be_chosen() {
    let folder = Folder::new();
    fs::write(folder.path("book.xlsx"), workbook(&["Notes", "Sales"])).unwrap();
    folder.refuses("train book.xlsx --target y", 1, "--sheet");
    let result = folder.json("train book.xlsx --target y --sheet Sales --epochs 1");
    assert_eq!(result["rows"], ROWS);
}

#[test]
fn what_is_not_data_is_reported_and_not_trained_on() {
    let clean = written(",", |_, _| {});
    let folder = Folder::with(&clean);
    folder.plain("--epochs 1");
    let expected = folder.read("m.nn");
    folder.write("data.csv", &format!("{clean}Total,,,,,90\n"));
    assert_has(&folder.plain("--epochs 1").err, "left out line 32, a row of totals");
    assert!(folder.read("m.nn") == expected);

    folder.write("data.csv", &format!("{clean}1,0,2024-03-01,true,dock,#DIV/0!\n"));
    assert_has(&folder.plain("--epochs 1").err, "formula's error");
    assert!(folder.read("m.nn") == expected);

    for (data, expected) in [
        (clean.repeat(2), "line 32: the header appears again"),
        (clean.replace("rate", "price"), "columns 1 and 2 have this name"),
    ] {
        Folder::with(&data).refuses("train data.csv --target y", 1, expected);
    }
}

#[test]
fn an_ambiguous_cell_needs_a_flag_which_the_model_remembers() {
    for (cells, flag, plain) in [
        (["03/04/2024", "05/06/2024"], "--date-order dmy", "2024-04-03"),
        (["03/04/2024", "05/06/2024"], "--date-order mdy", "2024-03-04"),
        (["\"1,234\"", "\"5,678\""], "--decimal point", "1234"),
        (["\"1,234\"", "\"5,678\""], "--decimal comma", "1.2340"),
    ] {
        let folder = Folder::with(&format!("x,y\n{},0.5\n{},2\n", cells[0], cells[1]));
        folder.refuses("train data.csv --target y", 1, flag.split(' ').next().unwrap());
        folder.plain(&format!("--epochs 1 {flag}"));
        let [as_typed, expected] = [cells[0], plain].map(|x| folder.ask(&format!("x,z\n{x},0\n")));
        assert_eq!(as_typed, expected, "{flag}");
    }
}

#[test]
fn a_quoted_line_break_stays_in_its_cell() {
    let folder = Folder::with("x,y\n\"two\nlines\",1.5\none,2\n");
    assert_eq!(folder.json("train data.csv --target y --recipe plain --epochs 1")["rows"], 2);
}
