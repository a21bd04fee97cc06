//! The filled cells of one sheet.

use std::io::Cursor;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

use calamine::{DataRef, Dimensions, ExcelDateTime, Reader, SheetType, Xlsx};
use hashbrown::HashSet;

use super::archive::{self, Survey, damaged};
use crate::cell::date;
use crate::read::ticks;
use crate::{Cell, ErrorKind, Excerpt, Finding, limits};

/// The size of a sheet in Excel.
const MOST_ROWS: u32 = 1 << 20;
const MOST_COLUMNS: u32 = 1 << 14;
/// The serial numbers of the years 1901 and 10000, near enough.
const FIRST_YEAR: f64 = 366.0;
const END: f64 = 2_958_466.0;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

#[derive(Default)]
pub(super) struct Sheet {
    /// Row by row.
    pub entries: Vec<Entry>,
    pub width: usize,
    pub merges: Vec<Dimensions>,
    pub awaits_calculation: bool,
}

/// A filled cell, whose place counts from 0.
pub(super) struct Entry {
    pub row: u32,
    pub column: u16,
    pub is_formula: bool,
    pub value: Value,
}

pub(super) enum Value {
    Number(f64),
    Date(f64),
    Time(f64),
    Text(Rc<str>),
    /// A formula that was saved with no result.
    Uncalculated,
}

impl Value {
    pub fn cell(&self) -> Cell<'_> {
        match *self {
            Self::Number(number) => Cell::Number(number),
            Self::Date(days) => Cell::Date(days),
            Self::Time(days) => Cell::Time(days),
            Self::Text(ref text) => Cell::Text((**text).into()),
            Self::Uncalculated => "#UNCALCULATED!".into(),
        }
    }
}

/// Reads the sheet called `wanted`, or else the only one with data.
pub(super) fn read(
    bytes: &[u8],
    wanted: Option<&str>,
    findings: &mut Vec<Finding>,
) -> Result<Sheet, ErrorKind> {
    let survey = archive::survey(bytes)?;
    // A damaged file must not take the caller down. calamine's one known panic needs a build with
    // overflow checks and 256 open brackets in a number format, more than Excel allows characters.
    panic::catch_unwind(AssertUnwindSafe(|| read_sheet(bytes, survey, wanted, findings)))
        .unwrap_or_else(|_| Err(damaged("its parts cannot be parsed")))
}

fn read_sheet(
    bytes: &[u8],
    Survey { has_merges, awaits_calculation }: Survey,
    wanted: Option<&str>,
    findings: &mut Vec<Finding>,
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
                return Err(ErrorKind::SeveralSheets(filled));
            }
            filled.pop().ok_or(ErrorKind::Empty)?
        }
    };
    if names.len() > 1 {
        findings.push(Finding::Sheet { name: Excerpt::new(&name) });
    }
    // The merges follow the cells, and calamine parses those again to get there.
    let merges = match has_merges {
        true => workbook.merge_cells_by_sheet_name(&name).map_err(damaged)?,
        false => Vec::new(),
    };
    Ok(Sheet { merges, awaits_calculation, ..cells(&mut workbook, &name)? })
}

fn find<'a>(names: &'a [String], wanted: &str) -> Result<&'a String, ErrorKind> {
    // Excel does not let two names differ only in case.
    let named =
        names.iter().find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
    named
        .or_else(|| names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?))
        .ok_or_else(|| ErrorKind::NoSheet { name: Excerpt::new(wanted), sheets: names.to_vec() })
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
fn cells(workbook: &mut Workbook, name: &str) -> Result<Sheet, ErrorKind> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let (mut sheet, mut texts) = (Sheet::default(), HashSet::<Rc<str>>::new());
    let (mut last, mut rows, mut text_bytes) = (None::<(u32, u32)>, 0_usize, 0);
    // Whole days in the first year are durations if their column has others, and otherwise dates.
    let (mut early, mut timed_columns) = (Vec::new(), HashSet::new());
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
        let ((row, column), is_formula) = (cell.pos, cell.formula.is_some());
        let mut text = |text: &str| {
            text_bytes += text.len() as u64;
            Value::Text(texts.get_or_insert_with(text.trim(), |text| text.into()).clone())
        };
        let value = match &cell.value {
            DataRef::Empty if is_formula => Value::Uncalculated,
            DataRef::Empty => continue,
            value if is_blank(value) => continue,
            DataRef::SharedString(it) => text(it),
            DataRef::String(it) | DataRef::DateTimeIso(it) | DataRef::DurationIso(it) => text(it),
            DataRef::Error(error) => text(&error.to_string()),
            DataRef::Bool(truth) => text(if *truth { "TRUE" } else { "FALSE" }),
            DataRef::Int(number) => Value::Number(*number as f64),
            DataRef::Float(number) => Value::Number(*number),
            DataRef::DateTime(moment) => {
                // `h:mm` past 24 hours has the serial number of a date in the first year.
                let (serial, is_early) = (moment.as_f64(), moment.as_f64().abs() < FIRST_YEAR);
                if (moment.is_duration() && serial.abs() < END) || (is_early && serial % 1.0 != 0.0)
                {
                    timed_columns.insert(column as u16);
                    time(serial)
                } else {
                    early.extend(is_early.then_some((sheet.entries.len(), serial)));
                    date(moment)
                }
            }
        };
        if row >= MOST_ROWS || column >= MOST_COLUMNS || Some((row, column)) <= last {
            return Err(damaged("a cell is out of place"));
        }
        rows += usize::from(last.replace((row, column)).is_none_or(|last| row > last.0));
        sheet.entries.push(Entry { row, column: column as u16, is_formula, value });
        sheet.width = sheet.width.max(column as usize + 1);
        if rows.saturating_mul(sheet.width) > (1 << 22) + 100 * sheet.entries.len() {
            return Err(ErrorKind::Sparse { columns: sheet.width });
        } else if text_bytes > limits::WORKBOOK_BYTES {
            return Err(limits::WORKBOOK_TOO_LARGE);
        }
    }
    for (index, serial) in early {
        let entry = &mut sheet.entries[index];
        if serial == 0.0 || timed_columns.contains(&entry.column) {
            entry.value = time(serial);
        }
    }
    Ok(sheet)
}

/// To the millisecond, as Excel has it.
fn time(serial: f64) -> Value {
    Value::Time(ticks::time((serial * 86_400_000.0).round() as i64, 1000))
}

/// A date that the calendar lacks is left as its serial number, and so is a stray cell.
fn date(moment: &ExcelDateTime) -> Value {
    let days = (0.0..END).contains(&moment.as_f64()).then(|| {
        let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
        let minutes = 60 * u32::from(hour) + u32::from(minute);
        let millis = 1000 * u32::from(second) + u32::from(milli);
        let seconds = f64::from(60 * minutes) + f64::from(millis) / 1e3;
        date::since_1970(year as i16, month as i8, day as i8, seconds)
    });
    days.flatten().map_or(Value::Number(moment.as_f64()), Value::Date)
}
