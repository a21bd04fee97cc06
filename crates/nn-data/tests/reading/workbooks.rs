//! Excel workbooks.

use std::io::{Cursor, Read, Write};

use nn_data::{Format, Kind, Mark, Options};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use rust_xlsxwriter::{ExcelDateTime, Formula, Workbook, Worksheet, XlsxError};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::{assert_refused, contents, csv, gzip, notes, read, shown, text};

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
    let reading = csv("rate\n0.1%\n15%\n").reading(0);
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
        assert_eq!(table.values(4, Kind::Number).unwrap().formula_errors.unwrap().line, 5);
        assert_eq!(notes(&table).len(), 3);
    }
}

#[test]
fn dates_may_count_from_1904() {
    let bytes =
        replaced(&sales(), "xl/workbook.xml", "<workbookPr ", "<workbookPr date1904=\"1\" ");
    let table = read(bytes, Format::Csv).unwrap();
    assert_eq!(table.values(1, Kind::Date).unwrap().values[0], 19816.0 + 1462.0);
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
fn a_formula_with_no_result_is_a_formula_error() {
    let bytes = workbook(|sheet| sheet.write(0, 0, "a")?.write(1, 0, Formula::new("1+1")));
    let table =
        read(replaced(&bytes, SHEET, "<v>0</v></c></row></s", "<v/></c></row></s"), Format::Csv)
            .unwrap();
    assert_eq!(table.values(0, Kind::Number).unwrap().formula_errors.unwrap().count, 1);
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
    assert_refused(&bytes, sheet("Nw"), "no sheet `Nw`; give --sheet one of `Old`, `Empty`, `New`");
    assert_refused(&bytes, sheet("Empty"), "empty");
    for name in ["new", "3"] {
        assert_eq!(read(&bytes, sheet(name)).unwrap().header().names(), ["b"]);
    }
    let table = read(book(&[("Empty", &[]), ("New", &["b", "2"])]), Format::Csv).unwrap();
    assert_eq!(notes(&table), ["read the sheet `New` (--sheet chooses another)"]);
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
