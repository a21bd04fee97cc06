//! A sheet of an .xlsx workbook as CSV, which is then read like any other.

use std::fmt::{Display, Write};
use std::io::{self, Cursor, Read};
use std::panic::{self, AssertUnwindSafe};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, Xlsx};

use crate::{ErrorKind, Exact, Excerpt, Note, limits, number};

/// The size of a sheet in Excel.
const MOST_ROWS: u32 = 1 << 20;
const MOST_COLUMNS: u32 = 1 << 14;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// A record for each row, which ends at its last value.
#[derive(Default)]
pub(crate) struct Sheet {
    pub csv: String,
    /// The most cells in a row.
    pub width: usize,
}

/// Reads the sheet called `wanted`, or else the only one with data.
pub(crate) fn read(
    bytes: &[u8],
    wanted: Option<&str>,
    notes: &mut Vec<Note>,
) -> Result<Sheet, ErrorKind> {
    check_size(bytes)?;
    // A damaged file must not take the caller down. calamine's one known panic needs a build with
    // overflow checks and 256 open brackets in a number format, more than Excel allows characters.
    panic::catch_unwind(AssertUnwindSafe(|| read_sheet(bytes, wanted, notes)))
        .unwrap_or_else(|_| Err(damaged("its parts cannot be parsed")))
}

fn read_sheet(
    bytes: &[u8],
    wanted: Option<&str>,
    notes: &mut Vec<Note>,
) -> Result<Sheet, ErrorKind> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let sheets =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names = Vec::from_iter(sheets.map(|sheet| sheet.name.clone()));
    let name = match wanted {
        Some(wanted) => find(&names, wanted)?.clone(),
        None => {
            let mut filled = Vec::new();
            for name in &names {
                filled.extend(has_data(&mut workbook, name)?.then(|| name.clone()));
            }
            if filled.len() > 1 {
                return Err(ErrorKind::SeveralSheets(Excerpt::list(&filled)));
            }
            filled.pop().ok_or(ErrorKind::Empty)?
        }
    };
    if names.len() > 1 {
        notes.push(Note::Sheet { name: Excerpt::new(&name) });
    }
    convert(&mut workbook, &name)
}

fn damaged(error: impl Display) -> ErrorKind {
    ErrorKind::Workbook(Excerpt::new(&error.to_string()))
}

/// Refuses a zip file that unpacks to too much, or to more than it says.
fn check_size(bytes: &[u8]) -> Result<(), ErrorKind> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut total = 0_u64;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let size = part.size();
        total = total.saturating_add(size);
        if total > limits::WORKBOOK_BYTES {
            return Err(limits::WORKBOOK_TOO_LARGE);
        }
        if io::copy(&mut part.take(size + 1), &mut io::sink()).map_err(damaged)? > size {
            return Err(damaged("a part is larger than it says"));
        }
    }
    Ok(())
}

fn find<'a>(names: &'a [String], wanted: &str) -> Result<&'a String, ErrorKind> {
    // Excel does not let two names differ only in case.
    let named =
        names.iter().find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
    named.or_else(|| names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?)).ok_or_else(|| {
        ErrorKind::NoSheet { name: Excerpt::new(wanted), sheets: Excerpt::list(names) }
    })
}

fn is_blank(value: &DataRef) -> bool {
    match value {
        DataRef::Empty => true,
        DataRef::String(text) => text.trim().is_empty(),
        DataRef::SharedString(text) => text.trim().is_empty(),
        _ => false,
    }
}

fn has_data(workbook: &mut Workbook, name: &str) -> Result<bool, ErrorKind> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    while let Some(cell) = cells.next_cell().map_err(damaged)? {
        if !is_blank(cell.get_value()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Takes the cells one at a time: calamine's ranges are dense, however far apart the cells are.
fn convert(workbook: &mut Workbook, name: &str) -> Result<Sheet, ErrorKind> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let mut sheet = Sheet::default();
    let (mut last, mut rows, mut filled) = (None, 0_usize, 0_usize);
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
        let ((row, column), mut value) = (cell.pos, cell.value);
        // Some libraries write formulas and leave their results for a spreadsheet to fill in.
        if value == DataRef::Empty && cell.formula.is_some() {
            value = DataRef::SharedString("#UNCALCULATED!");
        }
        if is_blank(&value) {
            continue;
        }
        if row >= MOST_ROWS || column >= MOST_COLUMNS || Some((row, column)) <= last {
            return Err(damaged("a cell is out of place"));
        }
        let (last_row, last_column) = last.unwrap_or_default();
        let commas = if row == last_row { column - last_column } else { column };
        sheet.csv.extend((last_row..row).map(|_| '\n').chain((0..commas).map(|_| ',')));
        write_cell(&value, &mut sheet.csv).expect("a string takes any text");
        rows += usize::from(last.is_none() || row > last_row);
        (last, filled) = (Some((row, column)), filled + 1);
        sheet.width = sheet.width.max(column as usize + 1);
        if rows.saturating_mul(sheet.width) > (1 << 22) + 100 * filled {
            return Err(ErrorKind::Sparse { columns: sheet.width });
        }
        if sheet.csv.len() as u64 > limits::WORKBOOK_BYTES {
            return Err(limits::WORKBOOK_TOO_LARGE);
        }
    }
    Ok(sheet)
}

fn write_cell(value: &DataRef, csv: &mut String) -> std::fmt::Result {
    let mut quoted = |text: &str| write!(csv, "\"{}\"", text.replace('"', "\"\""));
    match value {
        DataRef::Empty => Ok(()),
        DataRef::SharedString(text) => quoted(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            quoted(text)
        }
        DataRef::Error(error) => quoted(&error.to_string()),
        DataRef::Bool(truth) => csv.write_str(if *truth { "TRUE" } else { "FALSE" }),
        DataRef::Int(value) => write!(csv, "{value}"),
        DataRef::Float(value) => {
            let start = csv.len();
            write!(csv, "{}", Exact(*value))?;
            // A fourth decimal puts a stored 1.234 beyond doubt, whatever the decimal mark of text.
            let in_doubt = number::parse_plain(&csv[start..]).is_some_and(|n| n.doubt.is_some());
            csv.write_str(if in_doubt { "0" } else { "" })
        }
        DataRef::DateTime(moment) => write_moment(moment, csv),
    }
}

fn write_moment(moment: &ExcelDateTime, csv: &mut String) -> std::fmt::Result {
    /// The serial number of the year 10000.
    const END: f64 = 2_958_466.0;
    let days = moment.as_f64();
    if !(0.0..END).contains(&days) {
        return write!(csv, "{}", Exact(days));
    }
    if moment.is_duration() || days < 1.0 {
        let millis = (days * 86_400_000.0).round() as u64;
        let (minutes, seconds) = (millis / 60_000, (millis % 60_000) as f64 / 1e3);
        let zero = if seconds < 10.0 { "0" } else { "" };
        return write!(csv, "{:02}:{:02}:{zero}{seconds}", minutes / 60, minutes % 60);
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    write!(csv, "{year:04}-{month:02}-{day:02}")?;
    if (hour, minute, second, milli) != (0, 0, 0, 0) {
        write!(csv, " {hour:02}:{minute:02}:{second:02}")?;
    }
    if milli == 0 { Ok(()) } else { write!(csv, ".{milli:03}") }
}
