//! Excel workbooks.

use std::io::{Cursor, Read, Write};

use nn_data::{Format, Kind, Mark, Options, Reader};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use rust_xlsxwriter::{ExcelDateTime, Formula, Workbook, Worksheet, XlsxError};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::{
    assert_refused, assert_streams_alike, contents, csv, findings, gzip, read, shown, text,
};

const SHEET: &str = "xl/worksheets/sheet1.xml";

fn workbook(fill: impl FnOnce(&mut Worksheet) -> Result<&mut Worksheet, XlsxError>) -> Vec<u8> {
    let mut workbook = Workbook::new();
    fill(workbook.add_worksheet()).unwrap();
    workbook.save_to_buffer().unwrap()
}

/// A table away from the corner, with a title, an empty row, totals and a footnote.
fn sales() -> Vec<u8> {
    let style = |code| rust_xlsxwriter::Format::new().set_num_format(code);
    let (day, percent) = (style("dd/mm/yy hh:mm"), style("0.0%"));
    let moment = |text| ExcelDateTime::parse_from_str(text).unwrap();
    workbook(|sheet| {
        sheet.write(0, 0, "Sales, 2024")?;
        sheet.write_row(2, 1, ["shop", "day", "rate", "open", "amount"])?;
        sheet.write_column(3, 1, ["a \"b\",\nc", "NA"])?.write(6, 1, "007")?;
        for (row, date, rate) in
            [(3, "2024-04-03", 0.073), (4, "2024-04-03 18:20:05", 0.125), (6, "1900-03-01", 1.0)]
        {
            sheet.write_with_format(row, 2, moment(date), &day)?;
            sheet.write_with_format(row, 3, rate, &percent)?.write(row, 4, row == 4)?;
        }
        sheet.write(3, 5, 1.234)?.write(4, 5, Formula::new("1/0").set_result("#DIV/0!"))?;
        sheet.write(6, 5, "2,5")?.write(7, 1, "Total")?.write(7, 5, 3.734)?;
        sheet.write(9, 1, "Source: the tills")
    })
}

/// `bytes` with one part changed.
fn edited(bytes: &[u8], name: &str, mut edit: impl FnMut(&mut Vec<u8>)) -> Vec<u8> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).unwrap();
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let mut part = Vec::new();
    archive.by_name(name).unwrap().read_to_end(&mut part).unwrap();
    edit(&mut part);
    writer.start_file(name, SimpleFileOptions::default()).unwrap();
    writer.write_all(&part).unwrap();
    let changed = archive.index_for_name(name);
    for index in (0..archive.len()).filter(|&index| Some(index) != changed) {
        writer.raw_copy_file(archive.by_index(index).unwrap()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn replaced(bytes: &[u8], name: &str, from: &str, to: &str) -> Vec<u8> {
    edited(bytes, name, |part| *part = str::from_utf8(part).unwrap().replace(from, to).into())
}

#[test]
fn stored_shares_stand_for_percentages() {
    let training = csv("rate\n0.1%\n15%\n");
    let reading = training.reading(0);
    let rates = |stored: f64| {
        let bytes = workbook(|sheet| sheet.write(0, 0, "rate")?.write(1, 0, stored));
        read(bytes, Format::Csv)?.values(0, reading).map(|read| read.values[0])
    };
    assert_eq!([0.1, 0.6].map(|stored| rates(stored).unwrap()), [0.1, 0.6]);
    assert!(rates(12.0).unwrap_err().to_string().contains("`12` has no percent sign"));
}

#[test]
fn a_sheet_equals_the_same_table_as_csv() {
    let saved = csv("shop,day,rate,open,amount\n\"a \"\"b\"\",\nc\",2024-04-03,7.3%,FALSE,1.234\n\
                     NA,2024-04-03T18:20:05,12.5%,TRUE,#DIV/0!\n007,1900-03-01,100%,FALSE,2.5\n");
    let comma = Options { decimal: Some(Mark::Comma), ..Options::default() };
    for table in [read(sales(), Format::Csv), read(gzip(&sales()), comma)].map(Result::unwrap) {
        assert_eq!(contents(&table).unwrap(), contents(&saved).unwrap());
        assert_eq!([0, 1, 2].map(|row| table.line(row)), [4, 5, 7]);
        assert_eq!(table.values(4, &Kind::Number.into()).unwrap().gaps[0].1.line, 5);
        assert_eq!(findings(&table).len(), 3);
    }
}

#[test]
fn dates_may_count_from_1904() {
    let bytes =
        replaced(&sales(), "xl/workbook.xml", "<workbookPr ", "<workbookPr date1904=\"1\" ");
    let table = read(bytes, Format::Csv).unwrap();
    assert_eq!(table.values(1, &Kind::Date.into()).unwrap().values[0], 19816.0 + 1462.0);
}

#[test]
fn serial_numbers_skip_the_leap_day_of_1900_and_may_be_times() {
    let days = |code: &str, serials: &[f64]| {
        let style = rust_xlsxwriter::Format::new().set_num_format(code);
        let bytes = workbook(|sheet| {
            sheet.set_column_format(0, &style)?.write(0, 0, "a")?;
            sheet.write_column(1, 0, serials.iter().copied())
        });
        shown(&read(bytes, Format::Csv).unwrap(), 0).unwrap()
    };
    // 1900-01-01, 1900-02-28, 1900-03-01, 1970-01-01 and 9999-12-31.
    let dates = days("yyyy-mm-dd", &[1.0, 59.0, 61.0, 25_569.0, 2_958_465.0]);
    assert_eq!(dates, "[-25567.0, -25509.0, -25508.0, 0.0, 2932896.0]");
    assert_eq!(days("hh:mm", &[0.0, 0.34375]), "[0.0, 0.34375]");
    assert_eq!(days("[h]:mm:ss.0", &[1.5, 0.5 / 86_400.0]), format!("{:?}", [1.5, 0.5 / 86_400.0]));
}

#[test]
fn durations_may_be_negative_or_pass_a_day() {
    for code in ["h:mm", "[h]:mm"] {
        let style = rust_xlsxwriter::Format::new().set_num_format(code);
        let bytes = workbook(|sheet| {
            sheet.set_column_format(0, &style)?.write(0, 0, "a")?;
            sheet.write_column(1, 0, [2.0, 1.25, -0.5, -1.0])
        });
        let typed = csv("a\n48:00\n30:00\n-12:00\n-24:00\n");
        assert_eq!(
            contents(&read(bytes, Format::Csv).unwrap()).unwrap(),
            contents(&typed).unwrap()
        );
    }
}

#[test]
fn uncalculated_formulas_are_refused_where_they_are_read() {
    let book = |results: [&str; 2]| {
        workbook(|sheet| {
            sheet.write_row(0, 0, ["a", "b"])?.write_column(1, 0, [1, 2])?;
            sheet.write_column(1, 1, results.map(|it| Formula::new("A2-1").set_result(it)))
        })
    };
    let (zeros, message) = (book(["0", "0"]), "column `b`: the formula in cell B2 has not been");
    let table = read(&zeros, Format::Csv).unwrap();
    assert!(
        table.numbers(0).is_ok() && table.numbers(1).unwrap_err().to_string().contains(message)
    );
    let mut other = Reader::new(&zeros[..], "data", Format::Csv).unwrap().stream(&[0], &[]);
    assert_eq!(other.next_block(9).unwrap().unwrap().rows(), 2);
    assert!(read(book(["0", "1"]), Format::Csv).unwrap().numbers(1).is_ok());

    let saved = replaced(&zeros, "xl/workbook.xml", "fullCalcOnLoad=\"1\"", "");
    assert_eq!(shown(&read(&saved, Format::Csv).unwrap(), 1).unwrap(), "[0.0, 0.0]");
    let blank = read(replaced(&saved, SHEET, "</f><v>0</v>", "</f><v/>"), Format::Csv).unwrap();
    assert!(blank.numbers(1).unwrap_err().to_string().contains(message));
    let empty_text = replaced(&saved, SHEET, "><f>A2-1</f><v>0</v>", " t=\"str\"><f>A2</f><v></v>");
    assert_eq!(read(empty_text, Format::Csv).unwrap().text(0, 1), "");
}

#[test]
fn a_merge_fills_its_rows_and_beside_other_cells_its_columns() {
    let plain = rust_xlsxwriter::Format::new();
    let bytes = workbook(|sheet| {
        sheet.merge_range(0, 0, 0, 2, "Sites in 2024", &plain)?.write_row(1, 0, ["a", "b", "n"])?;
        sheet.merge_range(2, 0, 3, 0, "north", &plain)?.write_column(2, 1, ["x", "y"])?;
        sheet.merge_range(4, 0, 5, 1, "none", &plain)?.write_column(2, 2, [1, 5, 2, 7])?;
        sheet.merge_range(6, 0, 7, 2, "Source: the survey", &plain)
    });
    let table = read(bytes, Format::Csv).unwrap();
    let typed = csv("a,b,n\nnorth,x,1\nnorth,y,5\nnone,none,2\nnone,none,7\n");
    assert_eq!(contents(&table).unwrap(), contents(&typed).unwrap());
    assert_eq!(findings(&table).len(), 2);
}

#[test]
fn units_blank_rows_and_repeated_headers_are_as_in_csv() {
    let book = |last: [&str; 2]| {
        workbook(|sheet| {
            sheet.write_row(0, 0, ["mass", "speed"])?.write_row(1, 0, ["kg", "m/s"])?;
            sheet.write_row(2, 0, [1.5, 2.5])?.write_row(4, 0, [3, 9])?.write_row(5, 0, last)
        })
    };
    let bytes = book(["8", "1"]);
    let table = read(&bytes, Format::Csv).unwrap();
    assert_eq!(findings(&table), ["left out line 2, a row of units"]);
    assert_eq!(shown(&table, 0).unwrap(), "[1.5, 3.0, 8.0]");
    assert_streams_alike(&bytes);
    let keeping = Options { keep_empty_rows: true, ..Options::default() };
    assert_eq!(read(&bytes, keeping).unwrap().rows(), 5);
    assert_refused(book(["mass", "speed"]), Format::Csv, "line 6: the header appears again");
}

#[test]
fn other_zip_files_are_named() {
    for (part, expected) in
        [("data.csv", "a zip archive; unpack it"), ("META-INF/manifest.xml", "such as .ods")]
    {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        writer.start_file(part, SimpleFileOptions::default()).unwrap();
        assert_refused(writer.finish().unwrap().into_inner(), Format::Csv, expected);
    }
}

#[test]
fn stored_numbers_do_not_settle_typed_ones() {
    let bytes = workbook(|sheet| sheet.write(0, 0, "a")?.write(1, 0, 2.5)?.write(2, 0, "1,234"));
    assert_refused(bytes, Format::Csv, "line 3, column `a`: `1,234` could have decimals");
}

#[test]
fn a_sheet_needs_no_header_under_the_text_format() {
    let bytes = workbook(|sheet| sheet.write_row(0, 0, [1, 5])?.write_row(1, 0, [2, 6]));
    assert_eq!(shown(&read(bytes, text(1, None)).unwrap(), 1).unwrap(), "[5.0, 6.0]");
}

#[test]
fn one_of_several_sheets_is_never_chosen_silently() {
    let book = |sheets: &[(&str, &[&str])]| {
        let mut workbook = Workbook::new();
        for &(name, cells) in sheets {
            let sheet = workbook.add_worksheet().set_name(name).unwrap();
            sheet.write_column(0, 0, cells.iter().copied()).unwrap();
        }
        workbook.save_to_buffer().unwrap()
    };
    let sheet = |name: &str| Options { sheet: Some(name.into()), ..Options::default() };
    let bytes = book(&[("Old", &["a", "1"]), ("Empty", &[]), ("New", &["b", "2"])]);
    assert_refused(&bytes, Format::Csv, "several sheets hold data: `Old`, `New`; choose one with");
    assert_refused(&bytes, sheet("Nw"), "no sheet `Nw`; choose one of `Old`, `Empty`, `New`");
    assert_refused(&bytes, sheet("Empty"), "empty");
    for name in ["new", "3"] {
        assert_eq!(read(&bytes, sheet(name)).unwrap().header().names(), ["b"]);
    }
    let table = read(book(&[("Empty", &[]), ("New", &["b", "2"])]), Format::Csv).unwrap();
    assert_eq!(findings(&table), ["read the sheet `New` (`sheet` chooses another)"]);
}

#[test]
fn what_is_not_a_usable_workbook_is_refused() {
    assert_refused(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", Format::Csv, "old .xls workbook");
    assert_refused(&sales()[..900], Format::Csv, "not a readable .xlsx workbook");
    let far = workbook(|sheet| sheet.write_column(0, 0, 0..999)?.write(1_048_575, 16_383, 1));
    assert_refused(far, Format::Csv, "reaches to column 16384 but is nearly empty");

    // The unpacked size of a part is 24 bytes into its entry in the zip file's directory.
    let mut bytes = sales();
    let entry = bytes.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    for (size, expected) in [(3_u32 << 30, "unpacked bytes in a workbook"), (9, "not a readable")] {
        bytes[entry + 24..][..4].copy_from_slice(&size.to_le_bytes());
        assert_refused(&bytes, Format::Csv, expected);
    }
}

#[test]
fn a_damaged_workbook_never_panics() {
    let (mut rng, sound) = (StdRng::seed_from_u64(0), sales());
    let parts = [SHEET, SHEET, "xl/workbook.xml", "xl/styles.xml", "xl/sharedStrings.xml"];
    let pieces = ["", "9", "0", "99999999999", "e308", "-", "Z", "<", "\"", "é"];
    let mut refused = 0;
    for round in 0..1000 {
        let (name, at) = (*parts.choose(&mut rng).unwrap(), rng.random::<f64>());
        let mut damage = |bytes: &mut Vec<u8>| {
            let at = (at * bytes.len() as f64) as usize;
            bytes.splice(at..=at, pieces.choose(&mut rng).unwrap().bytes());
        };
        let mut bytes = sound.clone();
        if round % 5 == 0 {
            damage(&mut bytes)
        } else {
            bytes = edited(&sound, name, damage)
        }
        if let Err(error) = read(bytes, Format::Csv).and_then(|table| contents(&table)) {
            // A panic that is caught has still printed its message.
            assert!(!error.to_string().contains("its parts cannot be parsed"), "round {round}");
            refused += 1;
        }
    }
    assert!((1..1000).contains(&refused));
}
